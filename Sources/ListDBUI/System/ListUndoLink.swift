#if canImport(SwiftUI)
  import Foundation

  /// Puts the steps of a `ListUndoStack` in an `UndoManager`, under their names, for as long as it is kept.
  ///
  /// ```swift
  /// @MainActor func offerUndo(of store: ListStore, in manager: UndoManager) -> ListUndoLink {
  ///   ListUndoLink(ListUndoStack(store: store), to: manager)
  /// }
  /// ```
  ///
  /// A step appears on the main actor's next turn after its commit. The stack's own `undo()` and `redo()` may still be used.
  ///
  /// After a failed undo, or one that went past the manager, the steps are put on top of the manager's other actions,
  /// and those lose their redo.
  @MainActor
  public final class ListUndoLink {
    private let registry: Registry
    private let mirror: UndoMirror

    /// Links a stack to a manager.
    ///
    /// `onError` hears why an undo or redo failed, and the step is then still there. Without it, that goes to standard error.
    public init(_ stack: ListUndoStack, to manager: UndoManager, onError: (@MainActor (ListDBError) -> Void)? = nil) {
      registry = Registry(manager: manager)
      mirror = UndoMirror(stack, in: registry, onError: onError)
    }

    /// The manager does not retain the target of its actions, so the task keeps that until they are gone.
    deinit { Task { @MainActor [registry] in registry.removeActions() } }
  }

  @MainActor
  private final class Registry: UndoRegistry {
    private let manager: UndoManager

    init(manager: UndoManager) { self.manager = manager }

    var isAtRest: Bool {
      manager.groupingLevel == 0 && manager.isUndoRegistrationEnabled && !manager.isUndoing && !manager.isRedoing
    }

    func add(named name: String?, _ action: @escaping @MainActor () -> Void) {
      func register() {
        // Older SDKs do not declare the handler's isolation. It runs on the thread that undoes.
        manager.registerUndo(withTarget: self) { _ in MainActor.assumeIsolated(action) }
        if let name { manager.setActionName(name) }
      }
      guard isAtRest else { return register() }
      // Grouping by event would make one command of all the steps that are added in this pass of the run loop.
      let groupsByEvent: Bool = exchange(&manager.groupsByEvent, with: false)
      manager.beginUndoGrouping()
      register()
      manager.endUndoGrouping()
      manager.groupsByEvent = groupsByEvent
    }

    func undoLatest() { if manager.canUndo { manager.undo() } }

    func removeActions() { manager.removeAllActions(withTarget: self) }
  }
#endif
