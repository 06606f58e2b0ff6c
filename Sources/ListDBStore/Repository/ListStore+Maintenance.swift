/// A store's size and history.
public struct StoreInfo: Sendable {
  /// The latest commit.
  public let cursor: Cursor
  /// The lowest revision that a feed can start after.
  public let oldestRevision: Int
  /// How much history the store keeps.
  public let retention: Retention
  /// The size of the history that is kept, in bytes.
  public let feedBytes: Int
  /// The size of the database, in bytes.
  public let bytes: Int
  /// The part of `bytes` that ``ListStore/compact(keepingCommits:)`` would give back.
  public let freeBytes: Int
  /// The version of the file format.
  public let format: Int
  /// The version of SQLite in use.
  public let sqliteVersion: String
}

extension ListStore {
  /// Reads the store's size and history.
  public func info() throws -> StoreInfo {
    try sessions.read { session in
      let head: FeedTable.Mark = try session.feed.head()
      let (base, retention): (FeedTable.Mark, Retention) = try session.feed.base()
      let size: (total: Int, free: Int) = try session.db.size()
      return try StoreInfo(
        cursor: head.cursor, oldestRevision: base.cursor.revision, retention: retention,
        feedBytes: head.totalBytes - base.totalBytes, bytes: size.total, freeBytes: size.free,
        format: (session.fileConnection?.db ?? session.db).format(), sqliteVersion: session.db.sqliteVersion()
      )
    }
  }

  /// Sets how much history the store keeps, for every process, and trims what is past it. It takes no revision.
  public func setRetention(commits: Int? = nil, bytes: Int? = nil) throws {
    for limit in [commits, bytes] { try ListStore.check(limit: limit) }
    let current: Retention = try read { try $0.retention() }
    try trim(to: Retention(commits: commits ?? current.commits, bytes: bytes ?? current.bytes)) { feed in
      try feed.setRetention(commits: commits, bytes: bytes)
    }
  }

  /// Drops all but the last commits, if a number is given, and gives free space back to the file system.
  ///
  /// Readers carry on meanwhile. Writers wait while the file is rebuilt, which needs room for two more copies of it.
  ///
  /// Keeping 0 commits erases: no byte of removed data is left in the database or its side files, but for what conflicts
  /// and waiting edits have. A read that began earlier holds the old bytes in place, so it is waited for, and past the time-out this throws
  /// ``ListDBError/Code/busy``.
  public func compact(keepingCommits count: Int? = nil) throws {
    if let count {
      guard count >= 0 else { throw ListDBError(.invalidInput, "cannot keep \(count) commits") }
      if count == 0, try !read({ try $0.bookmarks(withPrefix: SyncRecord.bookmarkPrefix) }).isEmpty {
        try write { try ErasedText.eraseFromBases(ofStoreAt: path, in: $0) }
      }
      try trim(to: Retention(commits: max(1, count), bytes: .max)) { feed in
        guard count == 0 else { return }
        try feed.erase()
        try CatalogTable(db: feed.db).erase()
        try RenameTable(db: feed.db).erase()
        try InclusionTable(db: feed.db).forgetOutdated()
        for (replica, state) in try OutboxState.all(in: BookmarkTable(db: feed.db)) {
          try OutboxTable(db: feed.db, replica: replica).erase(through: state.rebased)
        }
      }
    }
    try sessions.withWriter { session in
      try session.checkFormat()
      try session.db.vacuum()
      guard let connection = session.fileConnection else { return }
      let isEmptied: Bool = connection.truncateWAL(waiting: count == 0 ? sessions.timeout : min(sessions.timeout, 2))
      guard count == 0 else { return }
      try connection.lock?.eraseAnnouncement()
      guard isEmptied else {
        throw ListDBError(
          .busy,
          "the history is gone, but its bytes are still in the files, because a reader is using them or the disk is full;"
            + " compact again")
      }
    }
  }

  /// Verifies the file and every invariant of the lists and the feed. Returns what is broken: nothing, if all is well.
  public func check() throws -> [String] {
    do {
      return try sessions.read { session in
        guard session.enclosingWrite == nil else {
          throw ListDBError(.misuse, "a store in memory cannot be checked in the middle of a write")
        }
        session.forget()
        session.db.forgetCachedPages()
        return try StoreCheck(session: session).run()
      }
    } catch let error as ListDBError where error.code == .corrupt {
      return [error.message]
    }
  }

  private static func check(limit: Int?) throws {
    if let limit, limit < 1 { throw ListDBError(.invalidInput, "retention must be 1 or more, not \(limit)") }
  }

  /// Trims in steps, so that other writers get their turns. `last` runs in the final step's transaction.
  private func trim(to retention: Retention, last: (FeedTable) throws -> Void) throws {
    var isDone: Bool = false
    while !isDone {
      try sessions.withWriter { session in
        let base: FeedTable.Mark = try session.beginWriting().mark
        defer {
          session.db.rollBack()
          session.forget()
        }
        let head: FeedTable.Mark = session.head
        let step: Retention = Retention(
          commits: max(retention.commits, head.cursor.revision - base.cursor.revision - 20_000), bytes: retention.bytes)
        _ = try session.feed.trim(to: step, base: base, head: head, isExact: true)
        isDone = step == retention
        if isDone { try last(session.feed) }
        try session.commit()
      }
    }
  }
}
