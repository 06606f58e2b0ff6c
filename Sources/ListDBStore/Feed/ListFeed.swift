/// Reads a store's feed a bounded batch at a time, for code that may block. In async code, use
/// ``ListChanges``.
///
/// One thread may use it at a time.
///
/// ```swift
/// let feed = try ListFeed(store: store, target: "queue")
/// for change in try feed.next(timeout: 5) { print(change.revision, change.count) }
/// ```
public final class ListFeed {
  /// The place after the last batch. At first, where the feed starts.
  public private(set) var cursor: Cursor
  /// Whether the place that was asked for could not be served, so that the feed starts at the latest commit.
  public let startedWithReset: Bool
  /// Whether the last ``poll()`` reached the latest commit.
  public private(set) var isCaughtUp: Bool = false
  /// For a feed without a target, the only lists to follow.
  package var lists: Set<Key>?
  /// Whether a commit that changes none of the lists gives an empty change, if it has a note for their copies.
  package var isForCopies: Bool = false
  /// The relay's stream that those copies follow, if any.
  package var stream: String?
  /// About the most memory that one commit's changes may take. A larger commit comes as a reset, with its author.
  package var commitLimit: Int = .max
  /// Whether changes are to know their items' other places. That takes reading a commit's edits to other targets too.
  package var findsTransfers: Bool = false
  private let store: ListStore
  private let target: Target?
  private var followers: [Key: TargetFollower] = [:]
  private var waiter: Waiter?

  private struct CommitTooLarge: Error {}
  /// What an item of a change takes in memory, besides its text.
  private static let itemOverhead: Int = 256

  /// Starts after `start`, or else after the latest commit. Without a target, it follows every list.
  public init(store: ListStore, target: (any TargetConvertible)? = nil, after start: Cursor? = nil) throws {
    let target: Target? = target?.target
    if let target { try Limits.check(listName: target.list) }
    self.store = store
    self.target = target
    (cursor, startedWithReset) = try store.readOnTime { session, _ in
      let resolved: Cursor? = try start.flatMap(session.feed.resolve)
      return (try resolved ?? session.feed.head().cursor, start != nil && resolved == nil)
    }
  }

  /// Starts at a cursor without looking at it. If it cannot be served, the first batch is a reset.
  package init(store: ListStore, target: Target?, resuming cursor: Cursor) throws {
    if let target { try Limits.check(listName: target.list) }
    self.store = store
    self.target = target
    self.cursor = cursor
    startedWithReset = false
  }

  /// The next changes, without waiting. It may be empty before ``isCaughtUp``, if other lists' commits came first.
  public func poll() throws -> [ListChange] {
    let start: Cursor = cursor
    do {
      return try store.readOnTime(forFollower: true) { session, _ in try readBatch(in: session) }
    } catch {
      // Followers may be half-way through the batch, or through all of one that is not to be trusted.
      (cursor, followers, isCaughtUp) = (start, [:], false)
      throw error
    }
  }

  /// The next changes, after waiting up to `timeout` seconds for some.
  public func next(timeout: Double = .infinity) throws -> [ListChange] {
    let waiter: Waiter = self.waiter ?? Waiter(store: store)
    self.waiter = waiter
    return try waiter.next(timeout: timeout) { (try poll(), isCaughtUp) }
  }

  /// The change that tells of lost continuity.
  private func reset(at info: CommitInfo, in session: Session) throws -> ListChange {
    let count: Int =
      try target.flatMap { try session.list($0.list).editor.layout.region(of: $0.part)?.range.count } ?? 0
    var change: ListChange = .init(target: target ?? Target(list: ""), info: info, count: count)
    change.isReset = true
    return change
  }

  private func readBatch(in session: Session) throws -> [ListChange] {
    guard let (commits, end, isAtHead) = try session.feed.batch(after: cursor) else {
      try session.refresh()
      let change: ListChange = try reset(at: CommitInfo(cursor: session.head.cursor), in: session)
      (cursor, followers, isCaughtUp) = (change.cursor, [:], true)
      return [change]
    }

    let audience: Audience = .init(lists: target.map { [Key($0.list)] } ?? lists, stream: stream)
    if followers.count > 4096 { followers = [:] }
    let notes: [CommitNote?] = commits.map { target?.isList == false ? nil : $0.note.flatMap(CommitNote.init) }
    let carriers: [Key?] = notes.map { isForCopies ? $0?.carrier(for: audience) : nil }
    let named: [Key] = commits.flatMap(\.lists).map(\.name) + carriers.compactMap { $0 }
    let unknown: Set<Key> = .init(named.filter { audience.follows($0) && followers[$0] == nil })
    if !unknown.isEmpty {
      try session.refresh()
      for (name, past) in try session.rewinders(of: Array(unknown), at: cursor.revision, tracksOrder: false).lists {
        followers[name] = TargetFollower(target: target ?? Target(list: name.text), layout: past.layout)
      }
    }
    var (changes, bytes): ([ListChange], Int) = ([], 0)
    for (commit, (note, carrier)) in zip(commits, zip(notes, carriers))
    where carrier != nil || commit.lists.contains(where: { audience.follows($0.name) }) {
      do {
        var own: [ListChange] = try read(commit, in: session, addingTo: &bytes)
        if own.isEmpty, let carrier, let follower = followers[carrier] {
          own = [ListChange(target: Target(list: carrier.text), info: commit.info, count: follower.count)]
        }
        if let last = own.indices.last, target?.isList != false {
          own[last].notes += try renames(in: commit, for: audience, in: session) + (note?.members(for: audience) ?? [])
        }
        changes += own
      } catch is CommitTooLarge {
        (cursor, followers, isCaughtUp) = (commit.info.cursor, [:], false)
        try session.refresh()
        return changes + [try reset(at: commit.info, in: session)]
      }
      guard bytes >= FeedTable.batchBytes, commit.revision < end.revision else { continue }
      (cursor, isCaughtUp) = (commit.info.cursor, false)
      return changes
    }
    (cursor, isCaughtUp) = (end, isAtHead)
    return changes
  }

  /// A copy renames what its source has, so that its own queries and its waiting edits go along.
  private func renames(in commit: Commit, for audience: Audience, in session: Session) throws
    -> [(key: String, value: JSON?)]
  {
    guard !commit.isSmall else { return [] }
    let renames: [JSON] = try session.renameTable.renames(after: commit.revision - 1, through: commit.revision)
      .filter { audience.follows(Key($0.rename.old.list)) && audience.follows(Key($0.rename.new.list)) }
      .map { ["from": JSON(string: $0.rename.old.description), "to": JSON(string: $0.rename.new.description)] }
    return [("renames", JSON(ifAny: renames))]
  }

  /// Takes the followers through a commit, and adds the size of the items that it reads to `bytes`.
  private func read(_ commit: Commit, in session: Session, addingTo bytes: inout Int) throws -> [ListChange] {
    var (size, count): (Int, Int) = (0, 0)
    func checkSize(items: Int) throws { if size + items * Self.itemOverhead > commitLimit { throw CommitTooLarge() } }
    let edited: Set<Key> = .init(commit.editedLists.map(\.name))
    var transfers: TransferFinder? =
      findsTransfers && (edited.count > 1 || target?.isList == false) ? TransferFinder() : nil
    try session.feed.forEachEdit(of: commit) { list, edit in
      if target?.isList != false && followers[list] != nil { count += edit.items.count }
      try checkSize(items: count)
      try followers[list]?.apply(edit)
      if edited.contains(list) {
        try transfers?.note(edit, in: list) { try session.withValues(edit, ofCommit: commit.revision).items }
      }
    }
    // Only a commit that is not small can need the lists themselves.
    if !commit.isSmall { try session.refresh() }
    count = 0
    var changes: [ListChange] = try commit.lists.compactMap { list, _ in
      let history: RevisionSpan = .init(of: commit, list: list, in: session)
      history.transform = { record in
        (size, count) = (size + record.byteCount, count + 1)
        try checkSize(items: count)
        return record
      }
      return try followers[list]?.finish(commit.info, ofQuery: !edited.contains(list), reading: history)
    }
    for position in changes.indices {
      changes[position].isLast = position == changes.count - 1
      transfers?.annotate(&changes[position])
      if changes[position].isCreated, !edited.contains(Key(changes[position].target.list)) {
        changes[position].notes = [("query", true)]
      }
    }
    bytes += size
    return changes
  }
}
