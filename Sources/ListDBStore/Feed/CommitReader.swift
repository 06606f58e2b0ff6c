/// One commit's edits to one list.
package struct ListCommit: Sendable {
  package let list: Key
  package let info: CommitInfo
  package let edits: [ResolvedEdit]
}

/// Reads the resolved edits of some lists from a place in the feed on. It is a value, so any thread can read from a copy.
package struct CommitReader: Sendable {
  /// What follows the reader's place.
  package struct Batch: Sendable {
    /// The place after the batch.
    package let end: Cursor
    package fileprivate(set) var commits: [ListCommit] = []
    /// Whether the feed does not lead to `end`, so that the lists must be read again.
    package fileprivate(set) var isReset: Bool = false
    package fileprivate(set) var isCaughtUp: Bool = true

    package static func reset(to end: Cursor) -> Batch { Batch(end: end, isReset: true) }
  }

  package private(set) var cursor: Cursor
  package var lists: Set<Key> = []
  /// A later place that the reader went back from, if the store could not be asked then whether it still has it.
  private var unconfirmed: Cursor?

  package init(after cursor: Cursor) { self.cursor = cursor }

  package mutating func advance(past batch: Batch) { (cursor, unconfirmed) = (batch.end, nil) }

  /// Goes back to an earlier place, and returns whether the store is known to have lost the one that it leaves: that
  /// is the only sign of its having been replaced by an older one. If the store cannot be read, the next batch tells.
  package mutating func goBack(to earlier: Cursor, in store: ListStore) -> Bool {
    let later: Cursor = exchange(&cursor, with: earlier)
    do {
      return try store.sessions.read { try $0.feed.resolve(later) } == nil
    } catch {
      unconfirmed = unconfirmed ?? later
      return false
    }
  }

  /// The next commits in the feed, or `nil` if there are none.
  package func nextBatch(in store: ListStore) throws -> Batch? {
    try store.sessions.read { session in
      do {
        return try nextBatch(in: session.feed)
      } catch ListDBError.Code.corrupt {
        // The rows are still right if a feed entry is damaged.
        return .reset(to: try session.feed.head().cursor)
      }
    }
  }

  /// The same without reading the store, if the announced commit is the next one.
  package func batch(announcedBy announcement: Announcement) -> Batch? {
    cursor == announcement.previous ? batch(of: announcement.info, onlyChunk: announcement.chunk) : nil
  }

  /// The same for a commit that this process has just made.
  package func batch(committedWith receipt: Receipt) -> Batch? {
    guard let (commit, previous) = receipt.entry, cursor.matches(previous), commit.chunkCount == 0 else { return nil }
    return batch(of: commit.info, onlyChunk: commit.lastChunk)
  }

  private func nextBatch(in feed: FeedTable) throws -> Batch? {
    if let unconfirmed, try feed.resolve(unconfirmed) == nil { return .reset(to: try feed.head().cursor) }
    guard let (commits, end, isCaughtUp) = try feed.batch(after: cursor) else {
      return .reset(to: try feed.head().cursor)
    }
    guard !commits.isEmpty else { return nil }
    var batch: Batch = .init(end: end, isCaughtUp: isCaughtUp)
    for commit in commits where commit.lists.contains(where: { lists.contains($0.name) }) {
      batch.commits += try listCommits(of: commit.info) { try feed.forEachEdit(of: commit, $0) }
    }
    return batch
  }

  /// `nil` leaves it to the feed.
  private func batch(of info: CommitInfo, onlyChunk chunk: [UInt8]) -> Batch? {
    guard unconfirmed == nil,
      let edits = try? chunk.withUnsafeBufferPointer({ try FeedTable.decode($0, info.cursor.revision, 0) })
    else { return nil }
    return Batch(
      end: info.cursor, commits: listCommits(of: info) { take in for (list, edit) in edits { take(list, edit) } })
  }

  /// Sorts the edits that `visitEdits` gives by their lists, and keeps those of ours. A query comes after its source.
  private func listCommits(of info: CommitInfo, _ visitEdits: (_ take: (Key, ResolvedEdit) -> Void) throws -> Void)
    rethrows -> [ListCommit]
  {
    var (order, edits): ([Key], [Key: [ResolvedEdit]]) = ([], [:])
    try visitEdits { list, edit in
      guard lists.contains(list) else { return }
      if edits[list] == nil { order.append(list) }
      edits[list, default: []].append(edit)
    }
    return order.map { ListCommit(list: $0, info: info, edits: edits[$0] ?? []) }
  }
}
