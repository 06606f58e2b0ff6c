/// A store's batches and undos that are waiting to commit without blocking the main actor, in the order of their calls.
///
/// The first goes through three stages:
/// 1. Another thread waits for the write lock, and then lends its writer to the main actor by a ``WriterLoan``.
/// 2. The main actor runs the steps, which hold its closures. That is work in memory and the page cache.
/// 3. The other thread commits. Until the main actor has noted how that went, no news may be shown, since it could be
///    that very commit.
///
/// An edit that blocks must not overtake them, and cannot wait for stage 2. So it commits them itself. Either way, each is
/// delivered by the task that made the call, unless a later commit has delivered it already.
@MainActor
final class PendingCommits {
  /// A call's place in the order.
  @MainActor
  final class Turn {
    fileprivate let commit: AdapterCommit
    fileprivate let deadline: Deadline
    fileprivate let scopes: [ObjectIdentifier: UndoLedger.Scope] = UndoLedger.scopes.get()
    /// It ends when the call is the first, or has been committed for it.
    fileprivate let wait: (stream: AsyncStream<Never>, continuation: AsyncStream<Never>.Continuation) =
      AsyncStream.makeStream()
    fileprivate var loan: WriterLoan?
    fileprivate var outcome: Result<Receipt, any Error>?

    fileprivate init(_ commit: AdapterCommit, deadline: Deadline) { (self.commit, self.deadline) = (commit, deadline) }
  }

  private let store: ListStore
  private var turns: [Turn] = []

  /// How long the lock is first kept for a main actor that is busy. Each further attempt doubles it.
  private static let patience: Double = 0.05

  init(of store: ListStore) { self.store = store }

  var isEmpty: Bool { turns.isEmpty }

  /// Whether the first is at stage 3.
  var isCommitting: Bool { turns.first?.loan?.isRepaid == true }

  func add(_ commit: AdapterCommit) -> Turn {
    let turn: Turn = .init(commit, deadline: store.writeDeadline)
    turns.append(turn)
    return turn
  }

  /// Commits and delivers.
  @discardableResult
  func commit(_ turn: Turn) async throws -> Receipt {
    if turns.first !== turn { for await _ in turn.wait.stream {} }
    if Task.isCancelled { finish(turn, with: .failure(CancellationError())) }
    // In memory there is no lock or disk to wait for, and a read in a step would need the very connection that is lent.
    if store.path == nil { commitAll() }
    var patience: Double = Self.patience
    while true {
      if let receipt = try turn.outcome?.get() {
        turn.commit.holdingCommits { turn.commit.deliver(receipt) }
        return receipt
      }
      await attempt(turn, patience: patience)
      patience *= 2
    }
  }

  /// Blocks until all have committed or failed, and delivers nothing.
  func commitAll() {
    // Inside a transaction they could only fail, as the caller's own edit is about to.
    guard !turns.isEmpty, !store.isWritingOnThisThread else { return }
    settle()
    while let turn = turns.first {
      turn.loan?.withdraw()
      let outcome: Result<Receipt, any Error> = .init {
        try UndoLedger.scopes.withValue(turn.scopes) { try store.commit { try turn.commit.run(in: $0) } }
      }
      finish(turn, with: outcome)
    }
  }

  /// Waits out stage 3.
  func settle() {
    if isCommitting, let turn = turns.first, let outcome = turn.loan?.awaitOutcome() { finish(turn, with: outcome) }
  }

  private func attempt(_ turn: Turn, patience: Double) async {
    let loan: WriterLoan = .init { [commit = turn.commit] in try commit.run(in: $0) }
    turn.loan = loan
    do {
      let receipt: Receipt = try await store.inBackground(.writing, until: turn.deadline) { [store] in
        try loan.commit(in: store, patience: patience)
      }
      finish(turn, with: .success(receipt))
    } catch is WriterLoan.Lapse {
    } catch {
      finish(turn, with: .failure(error))
    }
  }

  private func finish(_ turn: Turn, with outcome: Result<Receipt, any Error>) {
    guard let position = turns.firstIndex(where: { $0 === turn }) else { return }
    turns.remove(at: position)
    turn.outcome = outcome
    if case .success(let receipt) = outcome { turn.commit.didCommit(with: receipt) }
    turn.wait.continuation.finish()
    turns.first?.wait.continuation.finish()
  }
}
