import ListDB
import ListDBGTK
import Observation

/// What waits in a copy's outbox, and the conflicts, for widgets to observe. Any process may change them.
@MainActor
@Observable
final class SyncState {
  private(set) var outbox: OutboxStatus = .init()
  private(set) var conflicts: [ListConflict] = []

  func follow(_ store: ListStore) async throws {
    for try await status in store.outboxStatuses() {
      let latest: [ListConflict] = try await store.read { try $0.conflicts(in: Todo.all) }
      outbox = status
      if latest.map(\.id) != conflicts.map(\.id) { conflicts = latest }
    }
  }
}

/// Under the tasks: the oldest conflict, to apply again or dismiss, and how many edits wait. It is empty in a store that is alone.
final class SyncBar: Slot {
  init(_ sync: SyncState, store: ListStore) {
    super.init()
    let conflict: Slot = Slot().observe { slot in
      slot.content = sync.conflicts.first.map { Self.row(for: $0, among: sync.conflicts.count, in: store) }
    }
    let waiting: Label = Label("").styled("dim-label", "waiting-count").observe { label in
      label.isVisible = sync.outbox.count > 0
      label.text = sync.outbox.count == 1 ? "1 edit is waiting" : "\(sync.outbox.count) edits are waiting"
    }
    content = Box.column(conflict, waiting)
  }

  private static func row(for conflict: ListConflict, among count: Int, in store: ListStore) -> Widget {
    let kept: String? = conflict.value.flatMap { ($0["text"] ?? $0).string }
    let fate: String =
      switch conflict.reason {
      case .overwritten: "was overwritten on another device"
      case .removed: "was changed on one device, and removed on another"
      case .moved: "was moved to two places"
      case .passedOver, .refused, .lost, .uncertain: "did not get through"
      }
    let text: String = kept.map { "“\($0)” \(fate)" } ?? conflict.message
    return Box.row(
      Label(text).wrapping(lines: 2).expanding().tooltip(conflict.message),
      count > 1 ? Label("1 of \(count)").styled("dim-label") : nil,
      Button("Apply Again") { try store.write { try $0.applyAgain(conflict.id) } },
      Button("Dismiss") { try store.write { try $0.dismiss(conflict.id) } }
    ).styled("conflict")
  }
}
