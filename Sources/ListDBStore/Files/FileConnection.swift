/// A connection and the files that it opened, so that it can tell when the store's path has come to mean others.
///
/// Any thread may close it, so the connection's mutex guards all that changes here.
final class FileConnection {
  /// How a connection shares the store with others.
  enum Sharing {
    /// Through the WAL's index, as SQLite means it to.
    case normal
    /// Not at all: it reads without locks or a WAL, on the promise that the file does not change.
    case frozen
    /// Through an index in its own memory, because there is no room for one on the disk.
    case privateIndex
  }

  let db: Connection
  let file: StoreFile
  let sharing: Sharing
  let sides: StoreFile.Sides
  /// The database file as it was opened, and as it was last seen.
  private let opened: FileStatus
  var status: FileStatus
  /// `nil` for a connection that only reads, or is closed.
  var writing: Writing?

  /// Every connection in this process that has a WAL open.
  private static let open: Locked<[ObjectIdentifier: Weak<FileConnection>]> = .init([:])

  init(_ db: Connection, to file: StoreFile, status: FileStatus, sharing: Sharing = .normal) throws {
    try FileConnection.closeOutdated(connectionsTo: status, of: file)
    // The first read opens the WAL, which from then on stays until this connection closes.
    try file.migrator.refuse(ifNewer: db.format(), path: file.path)
    self.db = db
    self.file = file
    self.sharing = sharing
    (opened, self.status) = (status, status)
    sides = sharing == .frozen ? StoreFile.Sides() : try file.sides()
    if sides.wal != nil { FileConnection.open.withLock { $0[ObjectIdentifier(self)] = Weak(object: self) } }
  }

  deinit { close() }

  /// Ends any transaction, lets go of the writer lock, and closes the files.
  func close(checkpointing: Bool = true) {
    db.exclusively {
      guard db.isOpen else { return }
      db.rollBack()
      try? unlock()
      writing = nil
      // SQLite checkpoints on close only if it can lock out every other connection, so this races with no commit.
      db.setCheckpointOnClose(checkpointing && isCurrent)
      db.close()
    }
    FileConnection.open.withLock { $0[ObjectIdentifier(self)] = nil }
  }

  /// SQLite shares one WAL index among a process's connections to a file, so none may open a new WAL or index while
  /// another still has the old.
  static func closeOutdated(connectionsTo status: FileStatus, of file: StoreFile) throws {
    for connection in all where try connection.opened.isSameFile(as: status) && connection.sides != file.sides() {
      connection.close()
    }
  }

  /// Refuses a file of any store that this process has open.
  static func refuseIfOpen(_ path: String) throws {
    for store in Set(all.map(\.file.path)) { try StoreFile.refuse(path, ownedByStoreAt: store, as: "input") }
  }

  /// Whether the connection is open, and the path still leads to its files.
  var isCurrent: Bool {
    db.exclusively {
      guard db.isOpen, let now = try? FileStatus(path: file.givenPath), now.isSameFile(as: status),
        (try? file.sides()) == sides
      else { return false }
      if now == status || sharing == .frozen { return now == status }
      // Another process checkpointed, or something wrote over the file.
      guard let header = try? file.header(of: db, size: now.size), header.format > 0,
        header.isWAL == (sides.wal != nil), !file.isWALOfAnotherDatabase(than: db)
      else { return false }
      db.forgetCachedPages()
      status = now
      return true
    }
  }

  /// Throws unless the read that has just ended saw one revision. Writers wait only for the readers that they know
  /// of, which are those that share their index.
  func confirmRead() throws {
    if sharing == .frozen, try FileStatus(path: file.path) != opened {
      throw ListDBError(.busy, "the store changed while it was being read without write access; try again")
    }
    if sides.wal != nil, try file.index() != sides.index, try FileIdentity(path: file.walPath) == sides.wal {
      throw ListDBError.filesReplaced
    }
  }

  /// They are released outside the lock, which closing one takes.
  private static var all: [FileConnection] { open.withLock { $0.values.compactMap(\.object) } }
}

extension OpenFile {
  /// Opens a file that a user has named, unless it belongs to a store that this process has open.
  package static func input(at path: String) throws -> OpenFile {
    try FileConnection.refuseIfOpen(path)
    return try OpenFile(path: path, .read)
  }
}
