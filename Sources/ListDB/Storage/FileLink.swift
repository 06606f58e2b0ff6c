import CSQLite

/// A connection and the files that it opened, so that it can tell when the store's path has come to mean others.
final class FileLink {
  let db: Connection
  let lock: WriterLock?
  private let file: StoreFile
  /// Whether it reads without locks, on the promise that the file does not change.
  let isFrozen: Bool
  private let sides: StoreFile.Sides
  private var status: FileStatus
  private var hasRecordedPairing: Bool = false
  /// The length of the WAL, which SQLite reports after each commit. On the heap so that C can hold its address.
  private let walFrames: UnsafeMutablePointer<Int> = .allocate(capacity: 1)
  private var nextForcedCheckpoint: Int = FileLink.forcedCheckpointFrames

  private static let checkpointFrames: Int = 1000
  private static let forcedCheckpointFrames: Int = 3000
  /// The files of every link in this process.
  private static let open: Locked<[ObjectIdentifier: (path: String, db: FileStatus, sides: StoreFile.Sides)]> =
    Locked([:])

  init(_ db: Connection, to file: StoreFile, status: FileStatus, lock: WriterLock?, isFrozen: Bool) throws {
    try FileLink.refuseIfOverwritten(status, of: file)
    // The first read opens the WAL, which from then on stays until this connection closes.
    _ = try Migrator.format(of: db)
    self.db = db
    self.file = file
    self.lock = lock
    self.isFrozen = isFrozen
    self.status = status
    sides = isFrozen ? StoreFile.Sides() : try file.sides()
    walFrames.initialize(to: 0)
    if sides.wal != nil { FileLink.open.withLock { $0[ObjectIdentifier(self)] = (file.path, status, sides) } }
  }

  deinit {
    FileLink.open.withLock { $0[ObjectIdentifier(self)] = nil }
    sqlite3_wal_hook(db.handle, nil, nil)
    walFrames.deallocate()
    // SQLite checkpoints on close only if it can lock out every other connection, so this races with no commit.
    db.setCheckpointOnClose((try? isCurrent()) == true)
  }

  /// SQLite shares one WAL index among a process's connections to a file, so none may open a new WAL while another
  /// still has the old.
  static func refuseIfOverwritten(_ status: FileStatus, of file: StoreFile) throws {
    // Looked at under the lock, so that no link comes or goes in between.
    let isShared: Bool = try open.withLock { links in
      try links.values.contains { try $0.db.isSameFile(as: status) && $0.sides != file.sides() }
    }
    guard isShared else { return }
    throw ListDBError(
      .busy, "\(quoted(file.path)) or its WAL was replaced while open, and this process still has the old one open")
  }

  /// Refuses a file of any store that this process has open.
  static func refuseIfOpen(_ path: String) throws {
    for store in Set(open.withLock { $0.values.map(\.path) }) {
      try StoreFile.refuse(path, ownedByStoreAt: store, as: "input")
    }
  }

  /// Whether the path still leads to the files that the connection has open.
  func isCurrent() throws -> Bool {
    guard let now = try FileStatus(path: file.givenPath), now.isSameFile(as: status),
      try sides == file.sides()
    else { return false }
    if now == status || isFrozen { return now == status }
    // Another process checkpointed, or something wrote over the file.
    guard let header = try? file.header(of: db, size: now.size), header.format > 0, header.isWAL == (sides.wal != nil)
    else { return false }
    db.forgetCachedPages()
    status = now
    return true
  }

  func wasWrittenTo() throws -> Bool { try FileStatus(path: file.path) != status }

  /// Replaces SQLite's automatic checkpoint with ``checkpointIfDue()``, which runs after followers are woken.
  func takeOverCheckpoints() {
    sqlite3_wal_hook(
      db.handle,
      { frames, _, _, count in
        frames?.storeBytes(of: Int(count), as: Int.self)
        return SQLITE_OK
      }, walFrames)
  }

  /// Called under the writer lock, before the first write.
  func recordPairing() {
    guard !hasRecordedPairing else { return }
    hasRecordedPairing = true
    if let pairing = file.pairing() { lock?.record(pairing) }
  }

  /// Called under the writer lock. A failure loses nothing: the commits stay in the WAL for the next checkpoint.
  func checkpointIfDue() {
    let frames: Int = walFrames.move()
    walFrames.initialize(to: 0)
    if frames < FileLink.forcedCheckpointFrames { nextForcedCheckpoint = FileLink.forcedCheckpointFrames }
    guard frames >= FileLink.checkpointFrames else { return }
    // Followers are nearly always reading when writers are busy, and the WAL starts over only when none is. So
    // from time to time they are waited for, briefly, because one may be a long read.
    let isForced: Bool = frames >= nextForcedCheckpoint
    if isForced { nextForcedCheckpoint = frames + FileLink.checkpointFrames / 2 }
    checkpoint(isForced ? SQLITE_CHECKPOINT_RESTART : SQLITE_CHECKPOINT_PASSIVE, waiting: 0.1)
  }

  /// Called under the writer lock.
  func truncateWAL() { checkpoint(SQLITE_CHECKPOINT_TRUNCATE, waiting: min(file.timeout, 2)) }

  private func checkpoint(_ mode: Int32, waiting seconds: Double) {
    db.waitForLocks(seconds: seconds)
    sqlite3_wal_checkpoint_v2(db.handle, nil, mode, nil, nil)
    db.waitForLocks(seconds: file.timeout)
    if let now = try? FileStatus(path: file.path), now.isSameFile(as: status) { status = now }
  }
}
