/// What this process has sent to a store, and its adapters do not show yet: async batches, and edits made in a callback.
///
/// A later edit comes after those, whatever it was shown. They are forgotten together, once none is left.
struct UnshownEdits {
  var batchCount: Int = 0
  private var ids: Set<Key> = []
  /// Whether any is about more than the items that it names, as a reload or an edit of sections is.
  private var hasWiderEdit: Bool = false
  private var updates: [Clash.Subject: Record] = [:]

  /// Whether any of them may have added, removed or moved an item.
  func concern(_ id: String) -> Bool { hasWiderEdit || ids.contains(Key(id)) }

  /// Whether an edit that fails on the rows that are shown may succeed after them.
  func mayDecide(_ edit: Edit) -> Bool {
    guard hasWiderEdit || !ids.isEmpty else { return false }
    let neighbour: String? = if case .position(let position, _) = edit.place { position.neighbour?.id } else { nil }
    return hasWiderEdit || (edit.itemIDs + [neighbour].compactMap { $0 }).contains(where: concern)
  }

  /// What the last of them made of an item.
  func update(of id: String, in list: String) -> Record? {
    updates.isEmpty ? nil : updates[Clash.Subject(item: id, of: list)]
  }

  mutating func add(_ edit: Edit) {
    ids.formUnion(edit.itemIDs.map(Key.init))
    if edit.itemIDs.isEmpty { hasWiderEdit = true }
    guard case .update(let changes) = edit.action else { return }
    for (_, new) in changes where !new.isHollow { updates[Clash.Subject(item: new.id, of: edit.target.list)] = new }
  }

  /// Called when no commit is waiting to be shown.
  mutating func forgetUnlessQueued() { if batchCount == 0 && (hasWiderEdit || !ids.isEmpty) { self = UnshownEdits() } }
}
