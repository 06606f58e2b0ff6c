import Dispatch

/// The async forms of reading and writing.
///
/// Their work blocks, so it runs on a ``WorkQueue``: reads side by side, and a store's writes one after another. Only
/// the write at the head of that queue has a thread. The others end when their time is up or their task is cancelled,
/// and are passed over when their turn comes.
extension ListStore {
  package enum Access {
    case reading
    case writing
  }

  /// Reads on another thread. Cancelling the task throws `CancellationError` at once, and `body` gets the same from
  /// its reader.
  public func read<Value: Sendable>(
    atRevision revision: Int? = nil, _ body: @escaping @Sendable (ListReader) throws -> Value
  ) async throws -> Value {
    try await inBackground(.reading) { try self.read(atRevision: revision, body) }
  }

  /// Writes on another thread. It holds no thread while it waits, and the time-out counts from this call.
  ///
  /// A task that is cancelled before the transaction commits changes nothing, and throws `CancellationError`: at once
  /// if it is waiting, or else from the next use of the writer.
  @discardableResult
  public func write<Value: Sendable>(
    ifRevision revision: (any CursorConvertible)? = nil, _ body: @escaping @Sendable (ListWriter) throws -> Value
  ) async throws -> Value {
    try await inBackground(.writing) { try self.write(ifRevision: revision, body) }
  }

  /// When a write that is asked for now gives up waiting.
  package var writeDeadline: Deadline { Deadline(seconds: sessions.timeout) }

  /// Runs blocking work on this store off the cooperative thread pool.
  package func inBackground<Value: Sendable>(
    _ access: Access, until deadline: Deadline? = nil, _ work: @escaping @Sendable () throws -> Value
  ) async throws -> Value {
    let call: StoreCall = .init(timeout: access == .writing ? max(0, (deadline ?? writeDeadline).remaining) : .infinity)
    let scopes: [ObjectIdentifier: UndoLedger.Scope] = UndoLedger.scopes.get()
    @Sendable func serve() throws -> Value {
      try UndoLedger.scopes.withValue(scopes) { try sessions.serve(call, work) }
    }
    let reply: Reply<Value> = .init()
    defer { reply.acknowledge() }
    return try await withTaskCancellationHandler {
      try await withCheckedThrowingContinuation { continuation in
        guard reply.expect(continuation) else { return continuation.resume(throwing: CancellationError()) }
        let queue: WorkQueue = access == .writing ? asyncWrites : .reads
        let hasToWait: Bool = queue.submit({ reply.run(serve) }, then: reply.send)
        // Dispatch cannot count as far as every time-out.
        guard hasToWait, call.deadline.remaining < 1e6 else { return }
        DispatchQueue.global().asyncAfter(deadline: .now() + call.deadline.remaining) { [weak reply] in
          reply?.fail(with: WriterLock.busy, evenIfRunning: false)
        }
      }
    } onCancel: {
      sessions.stop(call, with: CancellationError())
      // Only a write itself can say whether it had committed.
      reply.fail(with: CancellationError(), evenIfRunning: access == .reading)
    }
  }
}

/// The answer to an async call. The work, a time-out and a cancellation race to give it, and the first one does.
private final class Reply<Value: Sendable>: Sendable {
  private struct State {
    /// `nil` until the caller waits, and again once it has been answered.
    var caller: CheckedContinuation<Value, any Error>?
    var isRunning: Bool = false
    var result: Result<Value, any Error>?
  }

  private let state: Locked<State> = .init(State())

  /// Returns false if the task was cancelled before it could wait.
  func expect(_ caller: CheckedContinuation<Value, any Error>) -> Bool {
    state.withLock { state in
      if state.result == nil { state.caller = caller }
      return state.result == nil
    }
  }

  /// Runs the work, unless the call has failed already.
  func run(_ work: () throws -> Value) {
    let isWanted: Bool = state.withLock { state in
      state.isRunning = state.result == nil
      return state.isRunning
    }
    guard isWanted else { return }
    let result: Result<Value, any Error> = .init(catching: work)
    state.withLock { $0.result = $0.result ?? result }
  }

  func fail(with error: any Error, evenIfRunning: Bool) {
    state.withLock { if evenIfRunning || !$0.isRunning { $0.result = $0.result ?? .failure(error) } }
    send()
  }

  /// Passes through the lock once the caller has its answer. If that came before the task could suspend, the runtime
  /// carries on with only an atomic load, which ThreadSanitizer cannot see; it would call any use of the value a race.
  func acknowledge() { state.withLock { _ in } }

  /// Answers the caller, if there is an answer and that has not been done.
  @Sendable func send() {
    let answer: (caller: CheckedContinuation<Value, any Error>?, result: Result<Value, any Error>)? = state.withLock {
      guard let result = $0.result else { return nil }
      return (exchange(&$0.caller, with: nil), result)
    }
    if let answer { answer.caller?.resume(with: answer.result) }
  }
}
