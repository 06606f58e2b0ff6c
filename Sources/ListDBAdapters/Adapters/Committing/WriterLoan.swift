import Dispatch

/// One attempt at a transaction that another thread begins and commits, and whose edits the main actor makes.
///
/// That thread touches the writer only before it offers it and after it has it back. It never waits long for a main actor
/// that has not begun, which may itself be waiting for the lock.
final class WriterLoan: Sendable {
  /// The main actor did not take the writer, and nothing was done.
  struct Lapse: Error {}

  private struct State {
    var offered: ListWriter?
    var isWithdrawn: Bool = false
    /// How the edits went, and then the transaction.
    var edits: Result<Void, any Error>?
    var outcome: Result<Receipt, any Error>?
  }

  private let state: Monitor<State> = .init(State())
  private let edit: @MainActor (ListWriter) throws -> Void

  init(_ edit: @escaping @MainActor (ListWriter) throws -> Void) { self.edit = edit }

  var isRepaid: Bool { state.withLock { $0.edits != nil } }

  func commit(in store: ListStore, patience: Double) throws -> Receipt {
    let outcome: Result<Receipt, any Error> = .init { try store.commit { try lend($0, patience: patience) } }
    state.publish { $0.outcome = outcome }
    return try outcome.get()
  }

  @MainActor
  func withdraw() { state.publish { $0.isWithdrawn = true } }

  func awaitOutcome() -> Result<Receipt, any Error>? {
    _ = state.wait(until: Deadline(seconds: .infinity)) { $0.outcome != nil }
    return state.withLock { $0.outcome }
  }

  private func lend(_ writer: ListWriter, patience: Double) throws {
    state.withLock { $0.offered = writer }
    DispatchQueue.main.async { self.borrow() }
    _ = state.wait(until: Deadline(seconds: patience)) { $0.edits != nil || $0.isWithdrawn }
    guard state.withLock({ exchange(&$0.offered, with: nil) == nil }) else { throw Lapse() }
    _ = state.wait(until: Deadline(seconds: .infinity)) { $0.edits != nil }
    try state.withLock { $0.edits }?.get()
  }

  @MainActor
  private func borrow() {
    guard let writer = state.withLock({ $0.isWithdrawn ? nil : exchange(&$0.offered, with: nil) }) else { return }
    let edits: Result<Void, any Error> = .init { try edit(writer) }
    state.publish { $0.edits = edits }
  }
}
