/// Puts a database in the place of a store, which may be in use, damaged or missing.
///
/// It renames the one over the other under the writer lock. Each process finds before its next transaction that the
/// path leads to another file, and connects to that.
struct Restoration {
  /// What can be read of the store that is being replaced.
  private struct Present {
    let identity: Int
    let revision: Int
    /// Whether the backup was made of it.
    let isOriginal: Bool
    let hasLists: Bool
  }

  private let file: StoreFile
  private let force: Bool

  init(of file: StoreFile, force: Bool) { (self.file, self.force) = (file, force) }

  /// `draft` is a copy of the backup, in the store's folder. Returns where the store has been kept, if it was damaged.
  func replace(with draft: String) throws -> (cursor: Cursor, keptAt: String?) {
    let store: ListStore = try .init(path: draft)
    let (backup, identity): (Cursor, Int) = try store.sessions.read { try ($0.feed.head().cursor, $0.feed.identity()) }
    // These take long, and so come before the lock.
    try store.compact(keepingCommits: 0)
    let failsCheck: Bool = !force && (try? ListStore.damage(at: file.path)) != nil

    let call: StoreCall = .init(timeout: file.timeout)
    let connection: FileConnection? = try connect(for: call)
    defer { connection?.close(checkpointing: false) }
    let (lock, wal): (WriterLock, WriteAheadLog?) = (try WriterLock(file: file), try? WriteAheadLog(path: file.walPath))
    try lock.acquire(for: call, wal: wal)
    defer { lock.release(wal: wal) }

    let present: Present? = try connection.flatMap { try read($0, comparingWith: backup, identity: identity) }
    guard force || present.map({ $0.isOriginal || !$0.hasLists }) ?? true else {
      throw ListDBError(
        .conflict,
        "this is no known backup of \(quoted(file.path)), whose lists it would replace; if that is meant, give --force")
    }
    let original: Present? = present?.isOriginal == true ? present : nil
    let lastUsed: Int = max(backup.revision, present?.revision ?? 0, original == nil ? Self.revisionByClock : 0)
    try store.restart(at: lastUsed + 1, as: original?.identity)
    let cursor: Cursor = try store.read(\.cursor)
    try store.closeAsOneFile()
    // The backup may be another store's, or a recovery that saved little. Then this file is all that is left.
    let keptAt: String? = try failsCheck || (present == nil && !force) ? file.setAsideAsDamaged() : nil
    try file.replaceDatabase(with: draft, accessLike: keptAt ?? file.path)
    // That wakes followers, and the commit that the signal file has is no longer the store's.
    try? lock.eraseAnnouncement()
    return (cursor, keptAt)
  }

  /// Stands for the last revision of a store that is lost. It counts 100,000 a second, which no store keeps up with.
  private static var revisionByClock: Int { wallClockNanoseconds() / 10_000 }

  /// `nil` if there is no store that can be read.
  private func connect(for call: StoreCall) throws -> FileConnection? {
    do {
      return try file.connectReader(for: call, toleratingDamage: true)
    } catch let error as ListDBError where error.code == .notADatabase && !force {
      throw ListDBError(error.code, "\(error.message); to replace it all the same, give --force")
    } catch let error as ListDBError where [.storeMissing, .corrupt, .notADatabase].contains(error.code) {
      return nil
    }
  }

  /// `nil` if damage is in the way.
  private func read(_ connection: FileConnection, comparingWith backup: Cursor, identity: Int) throws -> Present? {
    guard connection.isCurrent else { throw ListDBError.filesReplaced }
    let feed: FeedTable = .init(db: connection.db)
    do {
      let own: Int = try feed.identity()
      // A backup of an older format has no identity of its own, but may end with a commit that the store still has.
      return try Present(
        identity: own, revision: feed.head().cursor.revision,
        isOriginal: own == identity || feed.resolve(backup) != nil,
        hasLists: !ListTable(db: connection.db).names().isEmpty)
    } catch ListDBError.Code.corrupt {
      return nil
    }
  }
}
