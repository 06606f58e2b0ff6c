/// A store's connections: one that writes, and as many as there are threads reading.
///
/// Unchecked because `writer` is touched only under `writerTurn`, and a reader belongs to the one thread that took it.
final class SessionPool: @unchecked Sendable {
  private struct State {
    var idle: [Session] = []
    var activeReads: Int = 0
    var isSuspended: Bool = false
  }

  /// `nil` for a store in memory, whose one connection both reads and writes.
  let file: StoreFile?
  private let timeout: Double
  private let state: Locked<State> = Locked(State())
  private let writerTurn: FairLock = FairLock()
  private var writer: Session?

  init(file: StoreFile?) {
    self.file = file
    timeout = file?.timeout ?? 60
  }

  /// Opens the first connection, so that a bad file is refused at once.
  func open(_ file: StoreFile) throws {
    if file.isReadOnly { return try withReader { _ in } }
    writer = Session(link: try file.connectWriter(until: Deadline(seconds: timeout)))
  }

  /// Runs `body` in a read transaction.
  func read<Value>(_ body: (Session) throws -> Value) throws -> Value {
    try withReader { session in
      try session.db.sql("BEGIN").run()
      defer {
        session.db.rollBack()
        session.relieve()
      }
      let value: Value = try body(session)
      if let link = session.link, link.isFrozen, try link.wasWrittenTo() {
        throw ListDBError(.busy, "the store changed while it was being read without write access; try again")
      }
      return value
    }
  }

  func withReader<Value>(_ body: (Session) throws -> Value) throws -> Value {
    guard let file else { return try withWriter(body) }
    var session: Session? = try state.withLock { state in
      if state.isSuspended { throw SessionPool.suspended }
      state.activeReads += 1
      return state.idle.popLast()
    }
    defer {
      state.withLock { if let kept = session, !$0.isSuspended, $0.idle.count < 4 { $0.idle.append(kept) } }
      session = nil
      state.publish { $0.activeReads -= 1 }
    }
    if try session?.link?.isCurrent() != true {
      session = nil
      closeOutdated()
    }
    let current: Session = try session ?? Session(link: file.connectReader())
    session = current
    return try body(current)
  }

  /// Runs `body` under the writer lock, outside any transaction. All waits share one deadline.
  func withWriter<Value>(_ body: (Session) throws -> Value) throws -> Value {
    if let file, file.isReadOnly { throw ListDBError(.readOnly, "the store \(quoted(file.path)) was opened read-only") }
    guard !writerTurn.isHeldByThisThread else {
      throw ListDBError(.misuse, "a transaction cannot start inside another on the same store; use the outer one")
    }
    let deadline: Deadline = Deadline(seconds: timeout)
    guard writerTurn.acquire(until: deadline) else { throw WriterLock.busy }
    defer { writerTurn.release() }
    if isSuspended { throw SessionPool.suspended }
    let session: Session = try lockedWriter(until: deadline)
    defer { session.link?.lock?.release() }
    session.link?.recordPairing()
    // Only a program that ignores our lock can make SQLite wait.
    session.db.waitForLocks(seconds: deadline.remaining)
    return try body(session)
  }

  func suspend() {
    state.withLock { $0.isSuspended = true }
    let deadline: Deadline = Deadline(seconds: timeout)
    _ = state.wait(until: deadline) { $0.activeReads == 0 }
    state.withLock { $0.idle = [] }
    guard file != nil, !writerTurn.isHeldByThisThread, writerTurn.acquire(until: deadline) else { return }
    writer = nil
    writerTurn.release()
  }

  var isSuspended: Bool { state.withLock { $0.isSuspended } }

  func resume() { state.withLock { $0.isSuspended = false } }

  private static var suspended: ListDBError { ListDBError(.suspended, "the store is suspended; call resume() first") }

  private func lockedWriter(until deadline: Deadline) throws -> Session {
    while true {
      let session: Session =
        try writer ?? file.map { Session(link: try $0.connectWriter(until: deadline)) } ?? .inMemory()
      writer = session
      guard let link = session.link else { return session }
      try link.lock?.acquire(until: deadline)
      if (try? link.isCurrent()) == true { return session }
      link.lock?.release()
      writer = nil
      state.withLock { $0.idle = [] }
      if deadline.hasPassed && timeout > 0 { throw WriterLock.busy }
    }
  }

  /// Closes the idle connections to files that the path no longer leads to.
  private func closeOutdated() {
    state.withLock { $0.idle.removeAll { (try? $0.link?.isCurrent()) != true } }
    guard !writerTurn.isHeldByThisThread, writerTurn.acquire(until: Deadline(seconds: 0)) else { return }
    if (try? writer?.link?.isCurrent()) != true { writer = nil }
    writerTurn.release()
  }
}
