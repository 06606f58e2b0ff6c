/// The lock that every process holds around a write or a checkpoint, and the notes that writers leave each other.
///
/// The lock is a `flock` on the lock file and another on the WAL. The first is there before the store is. The second
/// still holds if someone deletes the first.
///
/// `flock` has no time-out, so it is polled, and polling alone would let a busy writer starve the rest. So a writer
/// that has to wait books the next turn, and whoever has just written must then queue like everyone else. A booking
/// is a time in the lock file, and lapses unless it is renewed: a process that is stopped holds up nobody. Bookings
/// can race, which costs only fairness.
final class WriterLock {
  /// Where each note is in the lock file.
  private enum Offset {
    static let booking: Int = 0
    static let walEnd: Int = 16
    static let pairing: Int = 32
    /// A word for each outbox, by a hash of its name.
    static let outboxes: Int = 128
  }

  private static let bookingMicroseconds: Int = 20_000
  private let lock: OpenFile
  private let signal: OpenFile
  private var hasAnnounced: Bool = false
  private let path: String
  /// Tells this lock file from any copy of it.
  private lazy var identity: UInt64 = path.withBytes { $0.fingerprint(seed: lock.status?.inode ?? 0) }

  init(file: StoreFile) throws {
    (path, lock) = (file.lockPath, try OpenFile(path: file.lockPath, .sideFile))
    signal = try OpenFile(path: file.signalPath, .sideFile)
  }

  /// The signal file outlives a store that is deleted, so no item is left in it.
  deinit { if hasAnnounced { try? eraseAnnouncement() } }

  /// Whether the store's paths still lead to the files that are open.
  func isCurrent(for file: StoreFile) throws -> Bool {
    try lock.status?.isSameFile(as: FileStatus(path: file.lockPath)) == true
      && signal.status?.isSameFile(as: FileStatus(path: file.signalPath)) == true
  }

  /// Waits for the lock. `wal` is `nil` for a store that is not ready to be written.
  func acquire(for call: StoreCall, wal: WriteAheadLog?) throws {
    var booking: [Int]?
    defer { if let booking, (try? lock.words(2, at: Offset.booking)) == booking { book([0, 0]) } }
    var attempts: Int = 0
    while true {
      try call.throwIfStopped()
      let now: Int = .init(monotonicSeconds() * 1e6)
      let booked: [Int] = try lock.words(2, at: Offset.booking)
      // A time far ahead is from before the machine started.
      let isInForce: Bool = (now..<now + 2 * WriterLock.bookingMicroseconds).contains(booked[1])
      let hasTurn: Bool = !isInForce || booked == booking
      if hasTurn || call.deadline.hasPassed, try tryLock(wal: wal) { return }
      guard !call.deadline.hasPassed else { throw WriterLock.busy }
      if hasTurn && (!isInForce || booked[1] - now < WriterLock.bookingMicroseconds / 2) {
        booking = book([Int(truncatingIfNeeded: nextRandom()), now + WriterLock.bookingMicroseconds])
      }
      attempts = hasTurn ? attempts + 1 : 0
      // Those without the turn all poll at one rate, so a long wait is no handicap.
      pause(microseconds: hasTurn ? min(20 * attempts, 2000) : 500 + Int(nextRandom() % 1000))
    }
  }

  func release(wal: WriteAheadLog?) {
    wal?.file.unlock()
    lock.unlock()
  }

  /// Wakes followers. It is only a hint, so a failure is ignored: their slow poll finds the commit.
  func announce(_ info: CommitInfo, _ commit: SmallCommit?, after previous: Cursor) {
    try? signal.write(Announcement.signal(for: info, commit, after: previous), at: 0)
    hasAnnounced = true
  }

  /// Wakes followers for something that took no revision.
  func announce(noCommitAfter head: Cursor) { announce(CommitInfo(cursor: head), nil, after: head) }

  /// The stamp stays, for followers that poll and have not seen it yet.
  func eraseAnnouncement() throws {
    try signal.write(
      [UInt8](repeating: 0, count: Announcement.size - Announcement.stampSize), at: Announcement.stampSize)
  }

  /// Where the WAL ended after the last write, if that has been noted.
  var walEnd: WALPosition? {
    get { (try? lock.words(2, at: Offset.walEnd)).map { WALPosition(salts: $0[0], frames: $0[1]) } }
    set { try? lock.write(words: [newValue?.salts ?? 0, newValue?.frames ?? 0], at: Offset.walEnd) }
  }

  /// Notes which database the WAL belongs to, or with `nil` that this is not known.
  func note(_ pairing: WALPairing?) {
    try? lock.write(words: pairing?.words ?? Array(repeating: 0, count: WALPairing.wordCount), at: Offset.pairing)
  }

  /// Reads that note, which takes no lock and no right to write.
  static func pairing(of file: StoreFile) -> WALPairing? {
    let words: [Int]? = try? OpenFile(path: file.lockPath, .readAtOnce).words(WALPairing.wordCount, at: Offset.pairing)
    return words.flatMap(WALPairing.init)
  }

  /// Notes the digest of an outbox's latest edit, outside the database.
  func recordLastEdit(_ digest: String, in outbox: String) {
    try? lock.write(words: [word(for: digest)], at: Self.offset(of: outbox))
  }

  /// False if the database has been restored, cloned or moved since that edit, or has lost later ones in a power cut.
  func matchesLastEdit(_ digest: String, in outbox: String) -> Bool {
    (try? lock.words(1, at: Self.offset(of: outbox))) == [word(for: digest)]
  }

  static var busy: ListDBError {
    ListDBError(.busy, "the store is busy: another writer held its lock past the time-out")
  }

  private func word(for digest: String) -> Int {
    Int(truncatingIfNeeded: digest.withBytes { $0.fingerprint(seed: identity) })
  }

  private static func offset(of outbox: String) -> Int {
    Offset.outboxes + 8 * Int(outbox.withBytes { $0.fingerprint(seed: 0) } % 256)
  }

  private func tryLock(wal: WriteAheadLog?) throws -> Bool {
    guard try lock.tryLock() else { return false }
    var hasBoth: Bool = false
    defer { if !hasBoth { lock.unlock() } }
    hasBoth = try wal?.file.tryLock() ?? true
    return hasBoth
  }

  /// A booking is a random number, and the time on the monotonic clock at which it lapses.
  @discardableResult
  private func book(_ booking: [Int]) -> [Int] {
    try? lock.write(words: booking, at: Offset.booking)
    return booking
  }
}
