import ListDBSQLite

/// The one way to open a store's files.
///
/// A WAL that outlives its database (deleted, or replaced by a backup) would be replayed into whichever file now has
/// that name, and ruin it. So such a WAL is recognized and set aside before SQLite sees it.
extension StoreFile {
  private typealias Inspection = (db: Connection, status: FileStatus, header: Header)

  /// The store may be of an older format. With `toleratingDamage`, it may also be cut short.
  func connectReader(for call: StoreCall, toleratingDamage: Bool = false) throws -> FileConnection {
    guard var found = try inspect(for: call), found.header.format > 0 else { throw missing }
    if try hasOrphanedWAL(found) {
      try withLock(WriterLock(file: self), for: call) { try setAsideOrphanedWAL(for: call) }
      guard let again = try inspect(for: call) else { throw missing }
      found = again
    }
    func connect(_ sharing: FileConnection.Sharing) throws -> FileConnection {
      let db: Connection = sharing == .normal ? found.db : try connectUnshared(sharing, for: call)
      if toleratingDamage { db.tolerateDamage() }
      let connection: FileConnection = try .init(db, to: self, status: found.status, sharing: sharing)
      guard try db.format() > 0 else { throw missing }
      copyAccess(from: found.status)
      return connection
    }
    // SQLite cannot read a WAL database without its side files, unless it is told that nothing will change. A user
    // who may only read must not make them, since the owner could not write to them.
    let mayMakeSides: Bool = Files.isWritable(path) && Files.isWritable(Files.split(path).folder)
    guard try mayMakeSides || FileStatus(path: walPath) != nil else { return try connect(.frozen) }
    do {
      return try connect(.normal)
    } catch let error as ListDBError where error.code == .diskFull || error.sqliteCode == SQLITE_CANTOPEN {
      // There is no room for the side files, and so nobody can be writing.
      found.db.close()
      return try connect(isWALEmpty() ? .frozen : .privateIndex)
    }
  }

  /// Creates the store if it is missing and may be, and upgrades it if it is of an older format.
  func connectWriter(for call: StoreCall) throws -> FileConnection {
    while true {
      let connection: FileConnection = try connectWriterInAnyFormat(for: call)
      guard try connection.db.format() < migrator.currentFormat || Migrator.needsVacuum(connection.db) else {
        return connection
      }
      guard try connection.lock(for: call) else { continue }
      try migrator.migrate(connection.db, path: path)
      if Migrator.needsVacuum(connection.db) {
        // The upgrade is safe by now. What follows only gives space back, and is tried again if it is cut short.
        connection.truncateWAL(waiting: 0)
        try? Migrator.vacuum(connection.db)
        connection.truncateWAL(waiting: 0)
      }
      try connection.unlock()
      return connection
    }
  }

  private func connectWriterInAnyFormat(for call: StoreCall) throws -> FileConnection {
    // A file that is not ours is refused here, before any side file is made.
    var found: Inspection? = try inspect(for: call)
    let isStore: Bool = (found?.header.format ?? 0) > 0
    if !isStore && !mayCreate { throw missing }
    if found != nil && !Files.isWritable(path) {
      throw ListDBError(.readOnly, "cannot write \(quoted(path)): it is read-only")
    }
    guard try FileStatus(path: Files.split(path).folder) != nil else {
      throw ListDBError(.notFound, "cannot create the store: there is no folder \(quoted(Files.split(path).folder))")
    }
    if let found { copyAccess(from: found.status) }
    let lock: WriterLock = try .init(file: self)
    // A journal is what is left of a change that SQLite is about to take back, so the header is not to be trusted.
    if try found?.header.isWAL != true || FileStatus(path: journalPath) != nil || hasOrphanedWAL(found) {
      found = try withLock(lock, for: call) { try prepare(for: call) }
    }
    guard let found else { throw missing }
    let connection: FileConnection = try .init(found.db, to: self, status: found.status)
    try connection.enableWriting(with: lock)
    copyAccess(from: found.status)
    return connection
  }

  /// Makes the file a store in WAL mode, with no other database's WAL beside it.
  private func prepare(for call: StoreCall) throws -> Inspection {
    try setAsideOrphanedWAL(for: call)
    // Safe to open and close: no connection of ours reads an empty file without the writer lock.
    if try FileStatus(path: path) == nil { _ = try OpenFile(path: path, .createNew) }
    guard let found = try inspect(for: call) else { throw missing }
    try FileConnection.closeOutdated(connectionsTo: found.status, of: self)
    let format: Int = try found.db.format()
    try migrator.refuse(ifNewer: format, path: path)
    if format == 0 { try migrator.migrate(found.db, path: path) }
    try enableWAL(found.db, until: call.deadline)
    return found
  }

  /// Opens the file and reads its header, but runs no SQL, which could write to another program's database.
  private func inspect(for call: StoreCall) throws -> Inspection? {
    guard try Key(Files.resolve(givenPath)) == Key(path) else {
      throw ListDBError(.io, "\(quoted(givenPath)) no longer leads to \(quoted(path)); open the store again")
    }
    guard let status = try FileStatus(path: path) else { return nil }
    guard status.isRegular else {
      throw ListDBError(.notADatabase, "\(quoted(path)) is not a database: it is not a file")
    }
    let db: Connection = try .init(path: path)
    db.setCheckpointOnClose(false)
    db.call = call
    return (db, status, try header(of: db, size: status.size))
  }

  private func withLock<Value>(_ lock: WriterLock, for call: StoreCall, _ body: () throws -> Value) throws -> Value {
    try lock.acquire(for: call, wal: nil)
    defer { lock.release(wal: nil) }
    return try body()
  }

  private func copyAccess(from status: FileStatus) {
    for suffix in StoreFile.sideSuffixes { Files.copyAccess(from: status, to: path + suffix) }
  }

  private func connectUnshared(_ sharing: FileConnection.Sharing, for call: StoreCall) throws -> Connection {
    let escaped: String = path.utf8.map { "%" + String(0x100 + Int($0), radix: 16).dropFirst() }.joined()
    let db: Connection = try .init(
      path: "file:\(escaped)?\(sharing == .frozen ? "immutable" : "readonly_shm")=1",
      flags: SQLITE_OPEN_READONLY | SQLITE_OPEN_URI)
    db.call = call
    return db
  }

  /// This pragma does not wait for locks, so it is retried.
  private func enableWAL(_ db: Connection, until deadline: Deadline) throws {
    while true {
      do {
        guard try db.sql("PRAGMA journal_mode = WAL").first({ $0.text(0) }) == "wal" else {
          throw ListDBError(.io, "cannot use \(quoted(path)): its file system does not support SQLite's WAL mode")
        }
        return
      } catch ListDBError.Code.busy where !deadline.hasPassed {
        pause(microseconds: 1000)
      }
    }
  }

  /// One that is missing counts as empty, and so does one with only its header, as a power cut can leave beside a new store.
  private func isWALEmpty() throws -> Bool { try (FileStatus(path: walPath)?.size ?? 0) <= WriteAheadLog.headerSize }

  private func hasOrphanedWAL(_ found: Inspection?) throws -> Bool {
    guard try sides() != Sides() else { return false }
    // A new store and a backup are not in WAL mode, so no WAL is theirs.
    guard let found, found.header.isWAL else { return true }
    return isWALOfAnotherDatabase(than: found.db)
  }

  /// Called under the writer lock, where no checkpoint of ours can make a WAL look orphaned.
  private func setAsideOrphanedWAL(for call: StoreCall) throws {
    guard try hasOrphanedWAL(inspect(for: call)) else { return }
    if try !isWALEmpty() { try Files.move(walPath, to: Files.unusedPath(walPath + ".orphaned")) }
    Files.remove(walPath)
    Files.remove(indexPath)
  }
}
