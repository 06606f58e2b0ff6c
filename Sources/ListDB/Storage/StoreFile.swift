import CSQLite

/// Whether an acknowledged commit survives the loss of power.
public enum Durability: String, Sendable, CaseIterable {
  /// It survives power loss: each commit waits for the disk.
  case full
  /// It survives the crash of a process. After power loss the store is whole, but may lack its last commits.
  case normal
}

/// A store's files on disk, and the one way to open them.
///
/// A WAL that outlives its database (deleted, or replaced by a backup) would be replayed into whichever file now has
/// that name, and ruin it. So such a WAL is recognized and set aside before SQLite sees it.
package struct StoreFile: Sendable {
  /// Absolute and free of links, so that every process finds the same side files.
  let path: String
  /// The absolute path as it was given, links and all.
  let givenPath: String
  var durability: Durability = .full
  var timeout: Double = 10
  var isReadOnly: Bool = false
  var mayCreate: Bool = true
  var migrator: Migrator = Migrator()

  static let sideSuffixes: [String] = ["-wal", "-shm", "-journal", "-lock", "-signal"]

  let walPath: String
  let indexPath: String
  var lockPath: String { path + "-lock" }
  var signalPath: String { path + "-signal" }

  init(path given: String) throws {
    path = try Files.resolve(given)
    givenPath = given.utf8.first == UInt8(ascii: "/") ? given : try Files.resolve(".") + "/" + given
    (walPath, indexPath) = (path + "-wal", path + "-shm")
  }

  /// What the first bytes of the database file say.
  struct Header: Equatable {
    /// 0 for an empty file.
    let format: Int
    let isWAL: Bool
  }

  /// The WAL and its index, of which a store that is not in WAL mode has neither.
  struct Sides: Equatable {
    var wal: FileIdentity?
    var index: FileIdentity?
  }

  var missing: ListDBError {
    let isEmpty: Bool = (try? FileStatus(path: path))?.size == 0
    return ListDBError(.storeMissing, "there is no store at \(quoted(path))\(isEmpty ? ": the file is empty" : "")")
  }

  func sides() throws -> Sides { try Sides(wal: FileIdentity(path: walPath), index: FileIdentity(path: indexPath)) }

  /// Opening the database or its `-shm` file outside SQLite, even to read it, would drop this process's locks.
  package static func refuse(_ other: String, ownedByStoreAt store: String, as role: String) throws {
    let (resolved, status): (String?, FileStatus?) = (try? Files.resolve(other), try FileStatus(path: other))
    let base: String = try Files.resolve(store)
    for name in ([""] + sideSuffixes).map({ base + $0 })
    where try name == resolved || status?.isSameFile(as: FileStatus(path: name)) == true {
      throw ListDBError(.invalidInput, "\(quoted(other)) is one of the store's own files, and cannot be its \(role)")
    }
  }

  func connectReader() throws -> FileLink {
    let deadline: Deadline = Deadline(seconds: timeout)
    guard var found = try inspect(), found.header.format > 0 else { throw missing }
    if try hasOrphanedWAL(found.header) {
      let lock: WriterLock = try WriterLock(file: self)
      try lock.acquire(until: deadline)
      defer { lock.release() }
      try setAsideOrphanedWAL(lock)
      guard let again = try inspect() else { throw missing }
      found = again
    }
    // SQLite cannot read a WAL database without its side files, unless it is told that nothing will change. A user
    // who may only read must not make them, since the owner could not write to them.
    let isFrozen: Bool =
      try FileStatus(path: walPath) == nil && !(Files.isWritable(path) && Files.isWritable(Files.split(path).folder))
    let link: FileLink = try FileLink(
      isFrozen ? connectFrozen() : found.db, to: self, status: found.status, lock: nil, isFrozen: isFrozen)
    let format: Int = try Migrator.format(of: link.db)
    try migrator.refuse(ifNewer: format, path: path)
    guard format > 0 else { throw missing }
    guard format == migrator.currentFormat else {
      throw ListDBError(.readOnly, "\(quoted(path)) has format \(format); open it for writing once to upgrade it")
    }
    copyAccess(from: found.status)
    return link
  }

  func connectWriter(until deadline: Deadline) throws -> FileLink {
    // A file that is not ours is refused here, before any side file is made.
    let found: Inspection? = try inspect()
    if found?.header.format ?? 0 == 0 && !mayCreate { throw missing }
    if found != nil && !Files.isWritable(path) {
      throw ListDBError(.readOnly, "cannot write \(quoted(path)): it is read-only")
    }
    guard try FileStatus(path: Files.split(path).folder) != nil else {
      throw ListDBError(.notFound, "cannot create the store: there is no folder \(quoted(Files.split(path).folder))")
    }
    if let found { copyAccess(from: found.status) }
    let lock: WriterLock = try WriterLock(file: self)
    if let found, found.header == Header(format: migrator.currentFormat, isWAL: true), try !hasOrphanedWAL(found.header)
    {
      return try finish(found, lock: lock)
    }
    try lock.acquire(until: deadline)
    defer { lock.release() }
    try setAsideOrphanedWAL(lock)
    // Safe to open and close: no connection of ours reads an empty file without the writer lock.
    if try FileStatus(path: path) == nil { _ = try OpenFile(path: path, .createNew) }
    guard let prepared = try inspect() else { throw missing }
    try FileLink.refuseIfOverwritten(prepared.status, of: self)
    prepared.db.waitForLocks(seconds: deadline.remaining)
    try migrator.migrate(prepared.db, path: path)
    try enableWAL(prepared.db, until: deadline)
    return try finish(prepared, lock: lock)
  }

  /// Identifies the database and its WAL. Birth times guard against reused inode numbers.
  func pairing() -> [UInt8]? {
    var words: [Int] = []
    for name in [walPath, path] {
      guard let status = try? FileStatus(path: name), case let born = Files.birthTime(name), born != 0 else {
        return nil
      }
      words += [Int(truncatingIfNeeded: status.inode), born]
    }
    return words.withUnsafeBytes { Array($0) }
  }

  func header(of db: Connection, size: Int) throws -> Header {
    let bytes: [UInt8] = try db.fileHeader()
    if size == 0 { return Header(format: 0, isWAL: false) }
    guard bytes.starts(with: "SQLite format 3\0".utf8) else {
      throw ListDBError(.notADatabase, "\(quoted(path)) is not a database")
    }
    func word(at offset: Int) -> Int { bytes[offset..<offset + 4].reduce(0) { $0 << 8 | Int($1) } }
    guard size >= 100 else { throw ListDBError.corrupt("\(quoted(path)) is cut short") }
    guard word(at: 68) == Migrator.applicationID else {
      throw ListDBError(.foreignDatabase, "\(quoted(path)) is another program's SQLite database, not a ListDB store")
    }
    try migrator.refuse(ifNewer: word(at: 60), path: path)
    guard word(at: 60) > 0 else { throw ListDBError.corrupt("\(quoted(path)) has no format version") }
    return Header(format: word(at: 60), isWAL: bytes[18] == 2)
  }

  private typealias Inspection = (db: Connection, status: FileStatus, header: Header)

  /// Opens the file and reads its header, but runs no SQL, which could write to another program's database.
  private func inspect() throws -> Inspection? {
    guard try Key(Files.resolve(givenPath)) == Key(path) else {
      throw ListDBError(.io, "\(quoted(givenPath)) no longer leads to \(quoted(path)); open the store again")
    }
    guard let status = try FileStatus(path: path) else { return nil }
    guard status.isRegular else {
      throw ListDBError(.notADatabase, "\(quoted(path)) is not a database: it is not a file")
    }
    let db: Connection = try Connection(path: path)
    db.setCheckpointOnClose(false)
    db.waitForLocks(seconds: timeout)
    return (db, status, try header(of: db, size: status.size))
  }

  private func finish(_ found: Inspection, lock: WriterLock) throws -> FileLink {
    let link: FileLink = try FileLink(found.db, to: self, status: found.status, lock: lock, isFrozen: false)
    try migrator.refuse(ifNewer: Migrator.format(of: link.db), path: path)
    try link.db.execute(StoreFile.settings(for: durability))
    link.takeOverCheckpoints()
    copyAccess(from: found.status)
    return link
  }

  /// The writer's settings. The benchmarks give their baselines the same.
  package static func settings(for durability: Durability) -> String {
    """
    PRAGMA synchronous = \(durability.rawValue); PRAGMA fullfsync = \(durability == .full); PRAGMA secure_delete = OFF;
    \(cacheSettings); PRAGMA journal_size_limit = 8388608
    """
  }

  static let cacheSettings: String = "PRAGMA cache_size = -8192"
  /// A transaction that outgrows one chunk of the feed revisits pages of the id index, so it gets a larger cache.
  package static let bulkSettings: String = "PRAGMA cache_size = -49152"

  private func copyAccess(from status: FileStatus) {
    for suffix in StoreFile.sideSuffixes { Files.copyAccess(from: status, to: path + suffix) }
  }

  private func connectFrozen() throws -> Connection {
    let escaped: String = path.utf8.map { "%" + String(0x100 + Int($0), radix: 16).dropFirst() }.joined()
    return try Connection(path: "file:\(escaped)?immutable=1", flags: SQLITE_OPEN_READONLY | SQLITE_OPEN_URI)
  }

  /// This pragma ignores the busy time-out, so it is retried.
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

  private func hasOrphanedWAL(_ header: Header?) throws -> Bool {
    guard try sides() != Sides() else { return false }
    // A new store and a backup are not in WAL mode, so no WAL is theirs.
    guard header?.isWAL == true else { return true }
    guard let current = pairing(), let recorded = try? OpenFile(path: lockPath, .read).read(upTo: current.count) else {
      return false
    }
    return recorded.prefix(16) == current.prefix(16) && recorded != current
  }

  private func setAsideOrphanedWAL(_ lock: WriterLock) throws {
    guard try hasOrphanedWAL(inspect()?.header) else { return }
    if try FileStatus(path: walPath)?.size ?? 0 > 0 {
      let name: String = walPath + ".orphaned"
      try Files.move(walPath, to: FileStatus(path: name) == nil ? name : "\(name)-\(generateID())")
    }
    Files.remove(walPath)
    Files.remove(indexPath)
    lock.record([UInt8](repeating: 0, count: 32))
  }
}
