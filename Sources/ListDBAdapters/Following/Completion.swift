/// Calls a batch's completion once the commit is delivered and every view that took it has finished.
@MainActor
final class Completion {
  private var waits: Int = 1
  private var actions: [@MainActor () -> Void]

  /// `nil` if there is nothing to call.
  init?(_ actions: [@MainActor () -> Void]) {
    guard !actions.isEmpty else { return nil }
    self.actions = actions
  }

  func enter() { waits += 1 }

  func leave() {
    waits -= 1
    guard waits == 0 else { return }
    for action in exchange(&actions, with: []) { action() }
  }
}
