import Dispatch
import Observation

/// What an Undo button needs: the edits that are made through one ``ListStore``, to take back and make again.
///
/// ```swift
/// let history = ListUndoStack(store: store)
/// try history.group("Shuffle") {
///   try queue.moveItem(at: 0, to: 2)
///   try queue.moveItem(at: 1, to: 0)
/// }
/// if history.canUndo { try history.undo() }
/// ```
///
/// Each commit is a step, whether it came through an adapter or a writer. A step is reversed by ids, and an update only in
/// the fields that it changed, so what other processes have written since stays. It needs nothing from the store's history.
/// The stack records for as long as it is kept. Any thread may use it, and its observers are told on the main actor.
///
/// A part of a step that clashes with a later edit is left as it is. So an item that the step added stays if someone
/// has changed it since, or has come to refer to it. An item that it removed comes back without its references to what
/// has gone since, or stays away if their rule is not `clear`. An undo never cascades into what others have written.
///
/// A step past a megabyte waits in a temporary file. A commit with several groups is a step for each. To the `undo` of
/// a writer or of `listdb`, a stack's undo or a revert is an ordinary commit.
public final class ListUndoStack: Observable, Sendable {
  private let store: ListStore
  private let ledger: UndoLedger
  private let changes: Changes

  /// Tells observers of changes that happen under the write lock, on any thread.
  private final class Changes: Observable, Sendable {
    private let registrar: ObservationRegistrar = .init()
    private let isAnnounced: Locked<Bool> = .init(false)

    var steps: Void { registrar.access(self, keyPath: \.steps) }

    @Sendable func announce() {
      guard !isAnnounced.withLock({ exchange(&$0, with: true) }) else { return }
      DispatchQueue.main.async {
        self.isAnnounced.withLock { $0 = false }
        self.registrar.withMutation(of: self, keyPath: \.steps) {}
      }
    }
  }

  /// Starts recording.
  ///
  /// - Parameters:
  ///   - store: The store whose commits are the steps. Another `ListStore` on the same file counts as another process.
  ///   - lists: Record only the commits that edit any of these lists. A section stands for its list, and a stored
  ///     query for its source.
  ///   - limit: How many steps to keep.
  public init(store: ListStore, lists: [any TargetConvertible]? = nil, limit: Int = 100) {
    (self.store, changes) = (store, Changes())
    ledger = UndoLedger(of: store, lists: lists?.map(\.target), limit: limit, didChange: changes.announce)
  }

  /// Whether there is a step to undo.
  public var canUndo: Bool { observed.count(.undo) > 0 }

  /// Whether there is a step to redo. A new step clears them all.
  public var canRedo: Bool { observed.count(.redo) > 0 }

  /// The name of the group that would be undone, for a menu.
  public var undoName: String? { observed.nextName(.undo) }

  /// The name of the group that would be redone.
  public var redoName: String? { observed.nextName(.redo) }

  /// Reverses the latest step in one commit, which the store's adapters show when this returns.
  ///
  /// It returns false if others had left nothing of the step to reverse. With no step, it throws
  /// ``ListDBError/Code/nothingToUndo``. After any error, the step is still there.
  ///
  /// A step of which nothing was left is used up, and there is none to redo.
  @MainActor @discardableResult
  public func undo() throws -> Bool { try ledger.reverseStep(.undo, in: store).changed }

  /// Reverses the latest undo.
  @MainActor @discardableResult
  public func redo() throws -> Bool { try ledger.reverseStep(.redo, in: store).changed }

  /// Undoes without blocking the main actor, behind the writes that are waiting.
  @MainActor @discardableResult
  public func undo() async throws -> Bool { try await reverseInBackground(.undo) }

  /// Redoes without blocking the main actor, behind the writes that are waiting.
  @MainActor @discardableResult
  public func redo() async throws -> Bool { try await reverseInBackground(.redo) }

  /// Makes one step of the edits that `body` makes, inside a batch or write or around any. It is no transaction.
  ///
  /// It covers the current task and those that it starts, and not what other tasks or threads commit meanwhile.
  public func group<Value>(_ name: String? = nil, _ body: () throws -> Value) rethrows -> Value {
    try UndoLedger.scopes.withValue(ledger.scopes(entering: .group(.init(name: name))), operation: body)
  }

  /// Makes one step of the edits that async work makes, in the current task and those that it starts.
  public func group<Value>(
    _ name: String? = nil, isolation: isolated (any Actor)? = #isolation, _ body: () async throws -> Value
  ) async rethrows -> Value {
    try await UndoLedger.scopes.withValue(
      ledger.scopes(entering: .group(.init(name: name))), operation: body)
  }

  /// Leaves out the edits that `body` makes, such as a sync with a server. They count as another process's.
  public func ignoring<Value>(_ body: () throws -> Value) rethrows -> Value {
    try UndoLedger.scopes.withValue(ledger.scopes(entering: .ignored), operation: body)
  }

  /// Leaves out the edits that async work makes, in the current task and those that it starts.
  public func ignoring<Value>(isolation: isolated (any Actor)? = #isolation, _ body: () async throws -> Value)
    async rethrows -> Value
  {
    try await UndoLedger.scopes.withValue(ledger.scopes(entering: .ignored), operation: body)
  }

  /// Forgets all steps.
  public func removeAll() { ledger.removeAll() }

  var observed: UndoLedger {
    changes.steps
    return ledger
  }

  @MainActor
  private func reverseInBackground(_ direction: UndoLedger.Direction) async throws -> Bool {
    let receipt: Receipt = try await store.start(.writing) { [store, ledger] in
      try ledger.reverseStep(direction, in: store)
    }.value
    await store.follower?.catchUp(with: receipt)
    return receipt.changed
  }
}
