import ListDBSQLite

/// A writer's turn: ``lock(for:)``, transactions, ``unlock()``.
///
/// SQLite appends to the WAL where its index (the `-shm` file) says that the WAL ends. If that file is deleted or
/// replaced, two processes can have different indexes, and one would write over the other's commits. The index can
/// always be rebuilt from the WAL, so a writer deletes one that may be wrong, and everyone then connects again:
/// - at the start of its turn, if the index does not end where the WAL does;
/// - at the end, if the index at the path is not its own, and so was built without what it has just written.
extension FileConnection {
  /// What a connection needs in order to write.
  struct Writing {
    fileprivate(set) var lock: WriterLock
    fileprivate let wal: WriteAheadLog
    /// Where the WAL ended when the lock was taken. `nil` while it is not held.
    fileprivate var start: WALPosition?
    /// When to look again whether the lock's files have been deleted. Nothing is lost meanwhile.
    fileprivate var nextLook: Deadline = .init(seconds: 1)
  }

  func enableWriting(with lock: WriterLock) throws {
    // Checkpoints are ours to make, after followers have been woken. Two more threads help to sort a load's ids.
    try db.execute("\(StoreFile.settings(for: file.durability)); PRAGMA wal_autocheckpoint = 0; PRAGMA threads = 2")
    writing = Writing(lock: lock, wal: try WriteAheadLog(path: file.walPath))
  }

  var lock: WriterLock? { db.exclusively { writing?.lock } }

  /// Takes the writer lock. Returns false, without it, if this connection is outdated and another must be made.
  func lock(for call: StoreCall) throws -> Bool {
    guard let writing = try db.exclusively(currentWriting) else { return false }
    try writing.lock.acquire(for: call, wal: writing.wal)
    var isReady: Bool = false
    defer { if !isReady { writing.lock.release(wal: writing.wal) } }
    try db.exclusively {
      guard isCurrent else { return }
      // Reading makes SQLite rebuild an index that it cannot use.
      if db.indexedPosition == nil { _ = try db.format() }
      guard let end = db.indexedPosition, try isEndOfWAL(end, writing) else { return try deleteIndex(writing) }
      self.writing?.start = end
      isReady = true
    }
    return isReady
  }

  /// Commits the transaction, unless something has written over the index that it was found through.
  func commit() throws {
    try db.exclusively {
      try db.checkUsable()
      if let writing, db.indexedPosition == nil {
        try deleteIndex(writing)
        throw ListDBError.filesReplaced
      }
      try db.commit()
    }
  }

  /// Makes sure that others will find what was written, checkpoints if that is due, and lets go of the lock. A write
  /// is acknowledged only after this.
  func unlock() throws {
    try db.exclusively {
      guard let writing, let start = writing.start else { return }
      defer {
        self.writing?.start = nil
        writing.lock.release(wal: writing.wal)
      }
      guard try file.index() == sides.index else {
        guard try FileIdentity(path: file.walPath) == sides.wal else { throw ListDBError.filesReplaced }
        return try deleteIndex(writing)
      }
      guard let end = db.indexedPosition, end != start else { return }
      writing.lock.walEnd = end
      guard end.frames > 0 else { return }
      func notePairing() { writing.lock.note(try? db.unstoppably { try WALPairing(salts: end.salts, db: db) }) }
      if start.frames == 0 || start.salts != end.salts { notePairing() }
      // A failure loses nothing: the commits stay in the WAL for the next checkpoint.
      if checkpointIfDue(from: start, to: end) { notePairing() }
    }
  }

  /// Copies the whole WAL into the database and empties it, under the lock. Returns false if a reader was in the way.
  @discardableResult
  func truncateWAL(waiting seconds: Double) -> Bool {
    db.exclusively {
      guard (try? file.index()) == sides.index else { return false }
      _ = checkpoint(SQLITE_CHECKPOINT_TRUNCATE, waiting: seconds)
      guard db.indexedPosition?.frames == 0 else { return false }
      writing?.lock.note(nil)
      return true
    }
  }

  private func currentWriting() throws -> Writing? {
    guard let known = writing, known.nextLook.hasPassed else { return writing }
    guard try known.lock.isCurrent(for: file) else { return nil }
    writing?.nextLook = Deadline(seconds: 1)
    return writing
  }

  private func isEndOfWAL(_ end: WALPosition, _ writing: Writing) throws -> Bool {
    let salts: Int = try writing.wal.salts()
    let indexed: Int = end.salts == salts ? end.frames : 0
    let isOfOldWAL: Bool = end.frames > 0 && end.salts != salts
    let isBehind: Bool = writing.lock.walEnd.map { $0.salts == salts && $0.frames > indexed } ?? false
    // A program that ignores our lock may have written between these looks.
    return !(isOfOldWAL || isBehind) || db.indexedPosition != end
  }

  private func deleteIndex(_ writing: Writing) throws {
    // After a power cut the note may be ahead of the WAL itself, and must not condemn the next index too.
    writing.lock.walEnd = nil
    guard Files.remove(file.indexPath) else {
      throw ListDBError(
        .io, "\(quoted(file.indexPath)) was replaced and cannot be deleted, so the last write may not be kept")
    }
  }

  /// Returns whether the database now has all that is in the WAL.
  private func checkpointIfDue(from start: WALPosition, to end: WALPosition) -> Bool {
    // The first commit goes into the database at once. From then on, no earlier copy of it can pass for it.
    guard start.frames > 0 else { return checkpoint(SQLITE_CHECKPOINT_FULL, waiting: 0.01) == 0 }
    guard let plan = CheckpointPlan(framesBefore: start.salts == end.salts ? start.frames : 0, after: end.frames),
      let left = checkpoint(SQLITE_CHECKPOINT_PASSIVE, waiting: 0)
    else { return false }
    guard plan.waitsForReaders(behindBy: left) else { return left == 0 }
    return checkpoint(SQLITE_CHECKPOINT_RESTART, waiting: 0.03) == 0
  }

  private func checkpoint(_ mode: Int32, waiting seconds: Double) -> Int? {
    let left: Int? = db.checkpoint(mode, waiting: seconds)
    if let now = try? FileStatus(path: file.path), now.isSameFile(as: status) { status = now }
    return left
  }
}
