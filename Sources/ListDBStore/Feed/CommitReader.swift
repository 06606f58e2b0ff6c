/// Reads the commits to some lists from a place in the feed on. It is a value, so any thread can read from a copy.
package struct CommitReader: Sendable, Equatable {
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
  package var watches: [Key: Watch] = [:]
  /// The lists of which it tells only that a commit changed them, unless they are watched too.
  package var namedLists: Set<Key> = []
  /// A later place that the reader went back from, if the store could not be asked then whether it still has it.
  private var unconfirmed: Cursor?

  package init(after cursor: Cursor) { self.cursor = cursor }

  package mutating func follow(_ list: String, watching watch: Watch?) {
    if let watch { watches[Key(list), default: Watch()].formUnion(watch) } else { namedLists.insert(Key(list)) }
  }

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
    try store.readOnTime(forFollower: true) { session, _ in
      do {
        return try nextBatch(in: session)
      } catch ListDBError.Code.corrupt {
        // The rows are still right if a feed entry is damaged.
        return .reset(to: try session.feed.head().cursor)
      }
    }
  }

  /// The announced commit without reading the store, if that is the next one.
  package func batch(announcedBy announcement: Announcement) -> Batch? {
    guard cursor == announcement.previous,
      let commit = try? announcement.content.withUnsafeBufferPointer(SmallCommit.init)
    else {
      return nil
    }
    return batch(of: announcement.info, commit)
  }

  /// A commit that this process has just made, if that is the next one and small.
  package func batch(committedWith receipt: Receipt) -> Batch? {
    guard let (commit, previous) = receipt.entry, let small = receipt.small, cursor.matches(previous) else {
      return nil
    }
    return batch(of: commit.info, small)
  }

  private func nextBatch(in session: Session) throws -> Batch? {
    let feed: FeedTable = session.feed
    if let unconfirmed, try feed.resolve(unconfirmed) == nil { return .reset(to: try feed.head().cursor) }
    guard let (commits, end, isCaughtUp) = try feed.batch(after: cursor) else {
      return .reset(to: try feed.head().cursor)
    }
    guard !commits.isEmpty else { return nil }
    var (read, bytes): ([ListCommit], Int) = ([], 0)
    for commit in commits {
      for part in try listCommits(of: commit, in: session) {
        read.append(part)
        bytes += part.byteCount
      }
      read += bareCommits(of: commit.info, to: commit.lists.map(\.name))
      if bytes >= FeedTable.batchBytes && commit.revision < end.revision {
        return Batch(end: commit.info.cursor, commits: read, isCaughtUp: false)
      }
    }
    return Batch(end: end, commits: read, isCaughtUp: isCaughtUp)
  }

  /// What a rename means depends on the follower, so of a list that has one it tells only that.
  private func listCommits(of commit: Commit, in session: Session) throws -> [ListCommit] {
    let renames: [Rename] =
      commit.isSmall
      ? [] : try session.renameTable.renames(after: commit.revision - 1, through: commit.revision).map(\.rename)
    guard !renames.isEmpty else { return try session.listCommits(of: commit, watching: watches) }
    let renamed: Set<Key> = .init(renames.flatMap { [Key($0.old.list), Key($0.new.list)] })
    let others: [ListCommit] = try session.listCommits(
      of: commit, watching: watches.filter { !renamed.contains($0.key) })
    return commit.lists.compactMap { list, _ in
      guard renamed.contains(list) && watches[list] != nil else { return others.first { $0.list == list } }
      return ListCommit(list: list, info: commit.info, hasRenames: true)
    }
  }

  /// `nil` leaves it to the feed.
  private func batch(of info: CommitInfo, _ commit: SmallCommit) -> Batch? {
    guard unconfirmed == nil,
      let commits = try? ListCommit.all(of: info, commit, watching: watches, reading: commit.items)
    else { return nil }
    return Batch(end: info.cursor, commits: commits + bareCommits(of: info, to: commit.edits.lazy.map(\.list)))
  }

  private func bareCommits(of info: CommitInfo, to lists: @autoclosure () -> some Sequence<Key>) -> [ListCommit] {
    guard !namedLists.isEmpty else { return [] }
    return Set(lists()).filter { namedLists.contains($0) && watches[$0] == nil }.map {
      ListCommit(list: $0, info: info)
    }
  }
}
