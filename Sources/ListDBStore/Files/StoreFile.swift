/// Whether an acknowledged commit survives the loss of power.
public enum Durability: String, Sendable, CaseIterable {
  /// It survives power loss: each commit waits for the disk. On Apple platforms the system's SQLite is reported to
  /// only keep the writes in order, so the last commits may be lost there.
  case full
  /// It survives the crash of a process. After power loss the store is whole, but may lack its last commits.
  case normal
}

/// A store's files on disk, and what can be learnt of them without running SQL.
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

  static let sideSuffixes: [String] = ["-wal", "-shm", "-journal", "-lock", "-signal", "-claims"]

  let walPath: String
  let indexPath: String
  var journalPath: String { path + "-journal" }
  var lockPath: String { path + "-lock" }
  var signalPath: String { path + "-signal" }
  var claimsPath: String { path + "-claims" }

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

  func sides() throws -> Sides { try Sides(wal: FileIdentity(path: walPath), index: index()) }

  /// An index that has been cut short counts as gone: to touch what is mapped of it would kill the process.
  func index() throws -> FileIdentity? {
    try FileIdentity(path: indexPath, leastSize: Int64(Connection.indexBlockSize))
  }

  /// Opening the database or its `-shm` file outside SQLite, even to read it, would drop this process's locks.
  package static func refuse(_ other: String, ownedByStoreAt store: String, as role: String) throws {
    let (resolved, status): (String?, FileStatus?) = (try? Files.resolve(other), try FileStatus(path: other))
    let base: String = try Files.resolve(store)
    for name in ([""] + sideSuffixes).map({ base + $0 })
    where try name == resolved || status?.isSameFile(as: FileStatus(path: name)) == true {
      throw ListDBError(.invalidInput, "\(quoted(other)) is one of the store's own files, and cannot be its \(role)")
    }
  }

  /// Makes a new database at `path` from the store at `source`. `fill` writes it under another name, so that it gets
  /// its own only when it is whole. `role` says what it is, as in "backup".
  static func create(_ path: String, from source: String?, as role: String, fill: (_ draft: String) throws -> Void)
    throws
  {
    let destination: String = try Files.resolve(path)
    if let source { try refuse(destination, ownedByStoreAt: source, as: role) }
    guard try FileStatus(path: destination) == nil else {
      throw ListDBError(.alreadyExists, "\(quoted(path)) exists, and a \(role) never overwrites a file")
    }
    try withDraft(beside: destination) { draft in
      try fill(draft)
      try OpenFile(path: draft, .read).sync()
      _ = try OpenFile(path: destination, .createNew)
      try Files.move(draft, to: destination)
      try OpenFile(path: Files.split(destination).folder, .read).sync()
    }
  }

  /// Gives `body` the path of a new, empty file in another's folder, and then deletes what is left of it.
  static func withDraft<Value>(beside path: String, _ body: (_ draft: String) throws -> Value) throws -> Value {
    let folder: String = Files.split(path).folder
    guard try FileStatus(path: folder) != nil else {
      throw ListDBError(.notFound, "there is no folder \(quoted(folder))")
    }
    let draft: String = "\(folder)/.listdb-draft-\(generateID())"
    _ = try OpenFile(path: draft, .createNew)
    defer { for suffix in [""] + sideSuffixes { Files.remove(draft + suffix) } }
    return try body(draft)
  }

  /// Gives the database and its WAL another name, under the writer lock, and returns that. `nil` if there is nothing to
  /// keep.
  func setAsideAsDamaged() throws -> String? {
    guard try FileStatus(path: path)?.size ?? 0 > 0 else { return nil }
    let name: String = try Files.unusedPath(path + ".damaged")
    for suffix in ["", "-wal"] where try FileStatus(path: path + suffix) != nil {
      try Files.move(path + suffix, to: name + suffix)
    }
    return name
  }

  /// Moves a database that has no WAL over this one, under the writer lock. It gets the mode and owners of `model`.
  func replaceDatabase(with draft: String, accessLike model: String) throws {
    if let status = try FileStatus(path: model) { Files.copyAccess(from: status, to: draft) }
    try OpenFile(path: draft, .read).sync()
    try Files.move(draft, to: path)
    try OpenFile(path: Files.split(path).folder, .read).sync()
    // These go last, since the old database needs them for as long as a power cut could bring it back.
    for side in [walPath, indexPath, journalPath] { Files.remove(side) }
  }

  func header(of db: Connection, size: Int) throws -> Header {
    let bytes: [UInt8] = try db.fileBytes(100, at: 0)
    if size == 0 { return Header(format: 0, isWAL: false) }
    guard bytes.starts(with: "SQLite format 3\0".utf8) else {
      if wasBeingCreated { return Header(format: 0, isWAL: false) }
      throw ListDBError(.notADatabase, "\(quoted(path)) is not a database")
    }
    let format: Int = bytes.bigEndian(at: 60)
    guard size >= 100 else { throw ListDBError.corrupt("\(quoted(path)) is cut short") }
    guard bytes.bigEndian(at: 68) == Migrator.applicationID else {
      throw ListDBError(.foreignDatabase, "\(quoted(path)) is another program's SQLite database, not a ListDB store")
    }
    try migrator.refuse(ifNewer: format, path: path)
    guard format > 0 else { throw ListDBError.corrupt("\(quoted(path)) has no format version") }
    return Header(format: format, isWAL: bytes[18] == 2)
  }

  /// Whether the WAL is known to belong to a database other than the one that this connection has open.
  func isWALOfAnotherDatabase(than db: Connection) -> Bool {
    (try? WriterLock.pairing(of: self)?.rulesOut(db, for: WriteAheadLog(path: walPath))) ?? false
  }

  /// Whether a power cut caught the file's first transaction. Its journal then says that the file had no pages before,
  /// and SQLite empties it again.
  private var wasBeingCreated: Bool {
    guard let header = try? OpenFile(path: journalPath, .readAtOnce).read(upTo: 20), header.count == 20 else {
      return false
    }
    return header.starts(with: [0xD9, 0xD5, 0x05, 0xF9, 0x20, 0xA1, 0x63, 0xD7]) && header.bigEndian(at: 16) == 0
  }

  /// The writer's settings. The benchmarks give their baselines the same.
  package static func settings(for durability: Durability) -> String {
    """
    PRAGMA synchronous = \(durability.rawValue); PRAGMA fullfsync = \(durability == .full); PRAGMA secure_delete = OFF;
    \(Connection.cacheSettings); PRAGMA journal_size_limit = 8388608
    """
  }
}
