/// A row of the feed.
struct Commit: Sendable {
  let info: CommitInfo
  /// The size of the feed up to and including this commit, counted from the store's creation.
  let totalBytes: Int
  /// How many chunks precede `lastChunk`.
  let chunkCount: Int
  /// The lists that it changed, each with the revision that changed it before. These links let a list's history be
  /// walked without reading other lists' commits.
  let lists: [(name: Key, previous: Int)]
  let lastChunk: [UInt8]
  /// How many of `lists`, at its end, are stored queries. Their edits only follow the user's.
  var queryCount: Int = 0
  /// Whether it touched only a few small items, all of which it names. Each follower is then given them all.
  var isSmall: Bool = false
  /// A ``CommitNote``.
  var note: JSON?

  var revision: Int { info.cursor.revision }

  /// The lists that the user edited.
  var editedLists: ArraySlice<(name: Key, previous: Int)> { lists.dropLast(queryCount) }

  /// The stored queries that followed.
  var queries: [Key] { lists.suffix(queryCount).map(\.name) }

  func previous(of list: Key) -> Int? { lists.first { $0.name == list }?.previous }

  /// The error for a list whose history leads here, though this commit did not change it.
  func lacking(_ list: Key) -> ListDBError {
    .corrupt("the history of list \(quoted(list.text)) leads to revision \(revision), which did not change it")
  }
}

/// How much history a store keeps. The oldest commits go first, and the newest always stays.
public struct Retention: Sendable, Equatable {
  /// The most commits to keep.
  public var commits: Int
  /// The most bytes of feed to keep.
  public var bytes: Int

  /// Makes a setting. A new store has 100,000 commits and 256 MiB.
  public init(commits: Int, bytes: Int) {
    self.commits = commits
    self.bytes = bytes
  }
}

/// The `commits`, `commit_chunks` and `store` tables.
struct FeedTable {
  /// A point in the feed, with the feed's size up to there.
  struct Mark {
    let cursor: Cursor
    let totalBytes: Int
  }

  unowned let db: Connection

  /// A batch of commits ends once it has this much. Readers count the items that they look up too.
  static let batchBytes: Int = 1 << 20

  /// The point just before the oldest commit, and the setting that moves it.
  typealias Base = (mark: Mark, retention: Retention)

  func base() throws -> Base {
    // The columns go by their places, which are the same in the older formats that a recovery reads.
    let base: Base? = try db.sql("SELECT * FROM store").first { row in
      (try FeedTable.mark(from: row, at: 1), Retention(commits: max(1, row.int(4)), bytes: max(1, row.int(5))))
    }
    guard let base else { throw Self.noSettings }
    return base
  }

  /// What tells the store, with its backups, from all others. In an older format, it is what the upgrade will take.
  func identity() throws -> Int {
    guard try db.format() >= 3 else { return try base().mark.cursor.token ?? 0 }
    guard let identity = try db.sql("SELECT identity FROM store").first({ $0.int(0) }) else { throw Self.noSettings }
    return identity
  }

  func setIdentity(_ identity: Int) throws { try db.sql("UPDATE store SET identity = ?").bind(identity).run() }

  /// Changes the limits that are given.
  func setRetention(commits: Int?, bytes: Int?) throws {
    try db.sql("UPDATE store SET keep_commits = coalesce(?, keep_commits), keep_bytes = coalesce(?, keep_bytes)")
      .bind(commits).bind(bytes).run()
  }

  func head() throws -> Mark {
    try db.sql("SELECT revision, token, total_bytes FROM commits ORDER BY revision DESC LIMIT 1").first(FeedTable.mark)
      ?? base().mark
  }

  /// The full cursor for one that the feed can go on from, or `nil`.
  func resolve(_ cursor: Cursor) throws -> Cursor? {
    let actual: Cursor = try (mark(at: cursor.revision) ?? base().mark).cursor
    return cursor.matches(actual) ? actual : nil
  }

  /// The last revision that was committed before a time in milliseconds, or else the base. It is a binary search, and
  /// so takes the clock never to have been set back.
  func lastRevision(before time: Int) throws -> Int {
    var (low, high): (Int, Int) = try (base().mark.cursor.revision, head().cursor.revision)
    while low < high {
      let middle: Int = high - (high - low) / 2
      let committed: Int? = try db.sql("SELECT time FROM commits WHERE revision = ?").bind(middle).first { $0.int(0) }
      guard let committed else { throw FeedTable.gap(at: middle) }
      if committed < time { low = middle } else { high = middle - 1 }
    }
    return low
  }

  /// The next commits: at most 256, and about a megabyte. A commit in chunks ends the batch.
  ///
  /// `nil` if the feed cannot go on from `cursor`. One query both checks the cursor's own commit and reads on.
  func batch(after cursor: Cursor) throws -> (commits: [Commit], end: Cursor, isCaughtUp: Bool)? {
    var commits: [Commit] = []
    var start: Cursor?
    var (bytes, isCaughtUp): (Int, Bool) = (0, true)
    try db.sql("SELECT * FROM commits WHERE revision >= ? ORDER BY revision").bind(cursor.revision).eachWhile { row in
      if start == nil {
        let isOwnRow: Bool = row.int(0) == cursor.revision
        start = try isOwnRow ? FeedTable.mark(from: row).cursor : base().mark.cursor
        guard let start, cursor.matches(start) else { return false }
        if isOwnRow { return true }
      }
      let endsInChunks: Bool = (commits.last?.chunkCount ?? 0) > 0
      isCaughtUp = commits.count < 256 && bytes < FeedTable.batchBytes && !endsInChunks
      guard isCaughtUp else { return false }
      let (commit, expected): (Commit, Int) = (try FeedTable.commit(from: row), cursor.revision + commits.count + 1)
      guard commit.revision == expected else { throw FeedTable.gap(at: expected) }
      commits.append(commit)
      bytes += commit.lastChunk.count + (commit.note?.text.utf8.count ?? 0)
      return true
    }
    let actual: Cursor = try start ?? base().mark.cursor
    return cursor.matches(actual) ? (commits, commits.last?.info.cursor ?? actual, isCaughtUp) : nil
  }

  /// `nil` if it is no longer kept.
  func commit(_ revision: Int) throws -> Commit? {
    let commit: Commit? = try db.sql("SELECT * FROM commits WHERE revision = ? AND length(edits) > 0").bind(revision)
      .first(FeedTable.commit)
    if let commit { return commit }
    guard try revision <= base().mark.cursor.revision else { throw FeedTable.gap(at: revision) }
    return nil
  }

  /// `nil` if it is no longer kept, or damaged: for those who can do without it.
  func soundCommit(_ revision: Int) throws -> Commit? {
    do {
      guard let commit = try commit(revision) else { return nil }
      _ = try commit.lastChunk.withUnsafeBufferPointer {
        try EditDecoder(sealed: $0, revision: revision, number: commit.chunkCount)
      }
      return commit
    } catch ListDBError.Code.corrupt {
      return nil
    }
  }

  /// Visits a commit's edits as they are stored, holding one chunk at a time.
  func forEachEdit(of commit: Commit, reversed: Bool = false, _ body: (Key, FeedEdit) throws -> Void) throws {
    for step in 0...commit.chunkCount {
      let number: Int = reversed ? commit.chunkCount - step : step
      let edits: [(list: Key, edit: FeedEdit)] = try read(chunk: number, of: commit) { try $0.edits() }
      for (list, edit) in reversed ? edits.reversed() : edits { try body(list, edit) }
    }
  }

  func read<Value>(chunk number: Int, of commit: Commit, by read: (inout EditDecoder) throws -> Value) throws -> Value {
    func decode(_ chunk: Bytes) throws -> Value {
      var decoder: EditDecoder = try .init(sealed: chunk, revision: commit.revision, number: number)
      return try read(&decoder)
    }
    guard number < commit.chunkCount else { return try commit.lastChunk.withUnsafeBufferPointer(decode) }
    let value: Value? = try db.sql("SELECT edits FROM commit_chunks WHERE revision = ? AND number = ?").bind(
      commit.revision
    ).bind(number)
      .first { try decode($0.bytes(0)) }
    guard let value else { throw ListDBError.corrupt("the feed entry of revision \(commit.revision) lacks a chunk") }
    return value
  }

  func append(_ commit: Commit) throws {
    let info: CommitInfo = commit.info
    try db.sql(
      """
      INSERT INTO commits (revision, token, total_bytes, time, author, pid, process, reverts, chunks, lists, edits, small, note)
      VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
      """
    )
    .bind(commit.revision).bind(info.cursor.token).bind(commit.totalBytes).bind(info.time).bind(info.author)
    .bind(info.pid).bind(info.process).bind(info.reverts).bind(commit.chunkCount)
    .bind(blob: FeedTable.encodeLists(of: commit)).bind(blob: commit.lastChunk).bind(commit.isSmall ? 1 : 0).bind(
      commit.note?.text
    ).run()
  }

  /// Stores a chunk that comes before its commit's last.
  func append(chunk: [UInt8], revision: Int, number: Int) throws {
    try db.sql("INSERT INTO commit_chunks VALUES (?, ?, ?)").bind(revision).bind(number).bind(blob: chunk).run()
  }

  /// Drops old commits if the feed is past `retention`. Unless `isExact`, it drops up to 1% more, so that most
  /// commits need not trim at all. Returns the new base.
  func trim(to retention: Retention, base: Mark, head: Mark, isExact: Bool = false) throws -> Mark {
    var last: Int = base.cursor.revision
    if head.cursor.revision - last > retention.commits {
      last = head.cursor.revision - retention.commits + (isExact ? 0 : min(64, retention.commits / 100))
    }
    if head.totalBytes - base.totalBytes > retention.bytes {
      let wanted: Int = head.totalBytes - retention.bytes + (isExact ? 0 : min(1 << 14, retention.bytes / 100))
      last = max(
        last,
        try db.sql("SELECT revision FROM commits WHERE total_bytes >= ? ORDER BY revision LIMIT 1").bind(wanted)
          .number())
    }
    last = min(last, head.cursor.revision - 1)
    guard last > base.cursor.revision else { return base }
    // A commit that damage has taken away must not stop every write that would trim it.
    let mark: Mark? = try db.sql(
      "SELECT revision, token, total_bytes FROM commits WHERE revision <= ? ORDER BY revision DESC LIMIT 1"
    ).bind(last).first(FeedTable.mark)
    guard let mark else { return base }
    try moveBase(to: mark)
    return mark
  }

  /// Drops every commit, and all trace of the lists that have been dropped.
  func erase() throws {
    let head: Mark = try head()
    guard head.cursor.revision > 0 else { return }
    try db.sql("DELETE FROM lists WHERE dropped").run()
    try moveBase(to: head)
    try db.sql("UPDATE store SET erasure = ?").bind(Int.random(in: 1..<1 << 53)).run()
    // The newest commit leaves a row without edits, since a ``WALPairing`` knows the database by that row's token.
    try append(
      Commit(
        info: CommitInfo(cursor: head.cursor), totalBytes: head.totalBytes, chunkCount: 0, lists: [], lastChunk: []))
  }

  /// A number that changes whenever the history is erased, or 0 if it never was.
  func erasure() throws -> Int { try db.sql("SELECT erasure FROM store").number() }

  /// Drops every commit, and goes on from a later revision, which counts as having changed every list.
  func restart(at revision: Int) throws {
    let cursor: Cursor = .init(revision: revision, token: Int(truncatingIfNeeded: nextRandom()))
    try moveBase(to: Mark(cursor: cursor, totalBytes: head().totalBytes))
    try db.sql("UPDATE lists SET revision = NULL").run()
    try erase()
  }

  static func gap(at revision: Int) -> ListDBError { .corrupt("the feed lacks revision \(revision)") }

  private static var noSettings: ListDBError { .corrupt("its settings are missing") }

  /// Drops the commits up to a mark.
  func moveBase(to mark: Mark) throws {
    let last: Int = mark.cursor.revision
    try db.sql("UPDATE store SET oldest_revision = ?, base_token = ?, base_bytes = ?").bind(last).bind(
      mark.cursor.token
    )
    .bind(mark.totalBytes).run()
    try db.sql("DELETE FROM commits WHERE revision <= ?").bind(last).run()
    try db.sql("DELETE FROM commit_chunks WHERE revision <= ?").bind(last).run()
    try ItemRows(db: db).forget(through: last)
    try db.sql("DELETE FROM lists WHERE dropped AND revision <= ?").bind(last).run()
  }

  /// If there are queries among them, an empty name with their number comes last.
  private static func encodeLists(of commit: Commit) -> [UInt8] {
    var encoder: EditEncoder = .init()
    for (name, number) in commit.queryCount == 0 ? commit.lists : commit.lists + [(Key(""), commit.queryCount)] {
      encoder.put(name.text)
      encoder.put(number)
    }
    return encoder.seal(revision: commit.revision, number: -1)
  }

  private func mark(at revision: Int) throws -> Mark? {
    try db.sql("SELECT revision, token, total_bytes FROM commits WHERE revision = ?").bind(revision).first(
      FeedTable.mark)
  }

  private static func mark(from row: SQLRow) throws -> Mark { try mark(from: row, at: 0) }

  private static func mark(from row: SQLRow, at column: Int32) throws -> Mark {
    let cursor: Cursor = .init(revision: try row.number(column), token: row.int(column + 1))
    // The size only steers retention, so a damaged one is no reason to fail.
    return Mark(cursor: cursor, totalBytes: max(0, min(row.int(column + 2), 1 << 55)))
  }

  private static func commit(from row: SQLRow) throws -> Commit {
    let mark: Mark = try mark(from: row)
    let revision: Int = mark.cursor.revision
    let info: CommitInfo = try CommitInfo(
      cursor: mark.cursor, time: row.number(3), author: row.text(4), pid: row.int(5), process: row.int(6),
      reverts: row.int(7))
    var decoder: EditDecoder = try EditDecoder(sealed: row.bytes(9), revision: revision, number: -1)
    var lists: [(name: Key, previous: Int)] = []
    while !decoder.isAtEnd { lists.append(try (decoder.key(), decoder.number())) }
    let queryCount: Int = lists.last?.name.text.isEmpty == true ? lists.removeLast().previous : 0
    // Links point backwards only, so no walk of the history can loop.
    guard lists.allSatisfy({ $0.previous < revision }), info.reverts.magnitude < revision else {
      throw ListDBError.corrupt("the feed entry of revision \(revision) points forwards")
    }
    return try Commit(
      info: info, totalBytes: mark.totalBytes, chunkCount: row.number(8), lists: lists, lastChunk: Array(row.bytes(10)),
      queryCount: queryCount, isSmall: row.int(11) != 0, note: row.optionalJSON(12))
  }
}
