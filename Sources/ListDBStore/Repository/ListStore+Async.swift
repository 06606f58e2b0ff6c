import Dispatch

/// The async forms of reading and writing.
///
/// Their work blocks, so it runs on other threads: reads side by side on a ``WorkQueue``, and a store's writes one after
/// another in its ``CommitQueue``. Only the write at the head of that queue has a thread. The others end when their time
/// is up or their task is cancelled, and are passed over when their turn comes.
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
    try await start(.reading) { try self.read(atRevision: revision, body) }.value
  }

  /// Writes on another thread, behind the writes that were asked for earlier. It holds no thread while it waits, and the
  /// time-out counts from this call. On the main actor, the store's adapters show the commit when it returns.
  ///
  /// A task that is cancelled before the transaction commits changes nothing, and throws `CancellationError`: at once
  /// if it is waiting, or else from the next use of the writer.
  @discardableResult
  public func write<Value: Sendable>(
    ifRevision revision: (any CursorConvertible)? = nil, isolation: isolated (any Actor)? = #isolation,
    _ body: @escaping @Sendable (ListWriter) throws -> Value
  ) async throws -> Value {
    let result: (value: Value, receipt: Receipt) = try await start(.writing) {
      try self.transact(ifRevision: revision, body)
    }.value
    if isolation === MainActor.shared { await follower?.catchUp(with: result.receipt) }
    return result.value
  }

  /// Whether the async call that this thread is working for may still wait.
  package var asyncCallHasTime: Bool { sessions.asyncCall?.deadline.hasPassed == false }

  /// Begins blocking work on this store off the cooperative thread pool. A write has its place in the queue on return.
  package func start<Value>(_ access: Access, _ work: @escaping @Sendable () throws -> Value) -> BackgroundCall<Value> {
    let call: StoreCall = .init(timeout: access == .writing ? sessions.timeout : .infinity)
    let pending: BackgroundCall<Value> = .init(call, access, in: sessions)
    let scopes: UndoLedger.Scopes = UndoLedger.scopes.get()
    @Sendable func serve() {
      pending.run { try UndoLedger.scopes.withValue(scopes) { try sessions.serve(call, work) } }
    }
    if Task.isCancelled { pending.cancel() }
    let hasToWait: Bool =
      access == .writing
      ? sessions.commits.submit(serve, then: pending.send) : WorkQueue.reads.submit(serve, then: pending.send)
    // Dispatch cannot count as far as every time-out.
    guard hasToWait, call.deadline.remaining < 1e6 else { return pending }
    DispatchQueue.global().asyncAfter(deadline: .now() + call.deadline.remaining) { [weak pending] in
      pending?.fail(with: WriterLock.busy, evenIfRunning: false)
    }
    return pending
  }

  /// For an async write that holds no lock: has the main actor do some work, and waits for that. Whatever the work writes
  /// takes this write's turn, and waits for the lock only for a moment.
  package func askMainActor<Value: Sendable>(_ work: @escaping @MainActor () throws -> Value) throws -> Value {
    let call: StoreCall = sessions.asyncCall ?? StoreCall(timeout: sessions.timeout)
    let result: Locked<Result<Value, any Error>?> = .init(nil)
    _ = sessions.commits.runOnMainActor(for: call) { [sessions] in
      let outcome: Result<Value, any Error> = .init { try sessions.serve(StoreCall(timeout: 0.05, parent: call), work) }
      result.withLock { $0 = outcome }
    }
    guard let outcome = result.withLock({ $0 }) else { throw call.stopReason ?? WriterLock.busy }
    return try outcome.get()
  }
}

/// Work on another thread. The work, a time-out and a cancellation race to answer its caller, and the first one does.
package final class BackgroundCall<Value: Sendable>: Sendable {
  private struct State {
    /// `nil` until the caller waits, and again once it has been answered.
    var caller: CheckedContinuation<Value, any Error>?
    var isRunning: Bool = false
    var result: Result<Value, any Error>?
  }

  private let state: Locked<State> = .init(State())
  private let call: StoreCall
  private let access: ListStore.Access
  private let sessions: SessionPool

  fileprivate init(_ call: StoreCall, _ access: ListStore.Access, in sessions: SessionPool) {
    (self.call, self.access, self.sessions) = (call, access, sessions)
  }

  package var value: Value {
    get async throws {
      // If the answer came before the task could suspend, the runtime carries on with only an atomic load, which
      // ThreadSanitizer cannot see. Without passing through the lock, it would call any use of the value a race.
      defer { state.withLock { _ in } }
      return try await withTaskCancellationHandler {
        try await withCheckedThrowingContinuation { caller in
          state.withLock { $0.caller = caller }
          send()
        }
      } onCancel: {
        cancel()
      }
    }
  }

  /// Runs the work, unless the call has failed already.
  fileprivate func run(_ work: () throws -> Value) {
    let isWanted: Bool = state.withLock { state in
      state.isRunning = state.result == nil
      return state.isRunning
    }
    guard isWanted else { return }
    let result: Result<Value, any Error> = .init(catching: work)
    state.withLock { $0.result = $0.result ?? result }
  }

  fileprivate func cancel() {
    sessions.stop(call, with: CancellationError())
    // Only a write itself can say whether it had committed.
    fail(with: CancellationError(), evenIfRunning: access == .reading)
  }

  fileprivate func fail(with error: any Error, evenIfRunning: Bool) {
    state.withLock { if evenIfRunning || !$0.isRunning { $0.result = $0.result ?? .failure(error) } }
    send()
  }

  /// Answers the caller, if there is an answer and that has not been done.
  @Sendable fileprivate func send() {
    let answer: (caller: CheckedContinuation<Value, any Error>?, result: Result<Value, any Error>)? = state.withLock {
      guard let result = $0.result else { return nil }
      return (exchange(&$0.caller, with: nil), result)
    }
    if let answer { answer.caller?.resume(with: answer.result) }
  }
}
