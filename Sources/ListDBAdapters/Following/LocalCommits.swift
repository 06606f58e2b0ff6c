/// What only this process knows of its commits. The thread that commits leaves it here for the ``CommitRouter``.
final class LocalCommits: Sendable {
  /// What a batch says to the views that show it.
  struct Hints {
    var isAnimated: Bool = true
    var completion: Completion?
  }

  private let hints: Locked<[Cursor: Hints]> = .init([:])
  /// In the order of the commits.
  private let actions: Locked<[(revision: Int, run: @MainActor () -> Void)]> = .init([])

  /// They are set before the commit, since the router may hear of it before its own thread goes on.
  subscript(commit: Cursor) -> Hints? {
    get { hints.withLock { $0.isEmpty ? nil : $0[commit] } }
    set { hints.withLock { $0[commit] = newValue } }
  }

  /// Has an action run once the commits up to a revision are shown, and before any later one is.
  func run(after revision: Int, _ action: @escaping @MainActor () -> Void) {
    actions.withLock { $0.append((revision, action)) }
  }

  func nextAction(upTo revision: Int) -> (@MainActor () -> Void)? {
    actions.withLock { $0.first?.revision ?? .max <= revision && !$0.isEmpty ? $0.removeFirst().run : nil }
  }
}
