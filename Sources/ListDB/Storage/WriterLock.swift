/// The lock that every process holds around a write or a checkpoint, and the signal that follows a commit.
///
/// `flock` has no time-out, so it is polled, and polling alone would let a busy writer starve the rest. So a writer
/// first takes a turnstile (a lock on the signal file) and holds it while it waits: whoever has just written must
/// then queue like everyone else.
final class WriterLock {
  private let lock: OpenFile
  private let signal: OpenFile
  private var hasAnnounced: Bool = false

  init(file: StoreFile) throws {
    lock = try OpenFile(path: file.lockPath, .sideFile)
    signal = try OpenFile(path: file.signalPath, .sideFile)
  }

  /// The signal file outlives a store that is deleted, so no item is left in it. The stamp stays, for followers that
  /// poll and have not seen it yet.
  deinit {
    guard hasAnnounced else { return }
    try? signal.write(
      [UInt8](repeating: 0, count: Announcement.size - Announcement.stampSize), at: Announcement.stampSize)
  }

  func acquire(until deadline: Deadline) throws {
    var hasTurn: Bool = false
    defer { if hasTurn { signal.unlock() } }
    var attempts: Int = 0
    while true {
      if !hasTurn, try signal.tryLock() { (hasTurn, attempts) = (true, 0) }
      // Whoever has the turn may be a stopped process, so now and then it is passed by.
      if hasTurn || attempts % 128 == 127 || deadline.hasPassed, try lock.tryLock() { return }
      guard !deadline.hasPassed else { throw WriterLock.busy }
      attempts += 1
      // Those without the turn all poll at one rate, so a long wait is no handicap.
      pause(microseconds: hasTurn ? min(20 * attempts, 2000) : 500 + Int(nextRandom() % 1000))
    }
  }

  func release() { lock.unlock() }

  /// Wakes followers. It is only a hint, so a failure is ignored: their slow poll finds the commit.
  func announce(_ commit: Commit, after previous: Cursor) {
    try? signal.write(Announcement.signal(for: commit, after: previous), at: 0)
    hasAnnounced = true
  }

  /// Notes which database the WAL belongs to; see ``StoreFile``.
  func record(_ pairing: [UInt8]) { try? lock.write(pairing, at: 0) }

  static var busy: ListDBError {
    ListDBError(.busy, "the store is busy: another writer held its lock past the time-out")
  }
}
