/// The edits that this process has made and its adapters do not show yet: async batches, edits made in a callback, and a
/// batch's through windows and lazy adapters.
///
/// A later edit comes after those, whatever it was shown. They are forgotten together, once none is left.
struct UnshownEdits {
  var batchCount: Int = 0
  private var ids: Set<Key> = []
  /// Whether any is about more than the items that it names, as a reload or an edit of sections is.
  private var hasWiderEdit: Bool = false
  private var updates: [Clash.Subject: Record] = [:]

  /// How often each id has been removed in the current callback or batch.
  private var removalCounts: [Key: Int] = [:]

  /// No program means to remove one item so often. It is in a loop that waits for the row to go.
  private static let removalLimit: Int = 100

  var isEmpty: Bool { !hasWiderEdit && ids.isEmpty }

  /// Whether any of them may have added, removed or moved an item.
  func concern(_ id: String) -> Bool { hasWiderEdit || ids.contains(Key(id)) }

  /// Whether an edit that fails on the rows that are shown may succeed after them.
  func mayDecide(_ edit: Edit) -> Bool {
    guard !isEmpty else { return false }
    let neighbour: String? = if case .position(let position, _) = edit.place { position.neighbour?.id } else { nil }
    return hasWiderEdit || (edit.itemIDs + [neighbour].compactMap { $0 }).contains(where: concern)
  }

  /// What the last of them made of an item.
  func update(of id: String, in list: String) -> Record? {
    updates.isEmpty ? nil : updates[Clash.Subject(item: id, of: list)]
  }

  mutating func add(_ edit: Edit) throws {
    if case .remove(let items) = edit.action, let id = items.first?.id { try countRemoval(of: id) }

    ids.formUnion(edit.itemIDs.map(Key.init))
    if edit.itemIDs.isEmpty { hasWiderEdit = true }
    guard case .update(let changes) = edit.action else { return }
    for (_, new) in changes where !new.isPlaceholder {
      updates[Clash.Subject(item: new.id, of: edit.target.list)] = new
    }
  }

  /// Called before each round, since its callbacks may repeat what earlier ones did.
  mutating func forgetRemovals() { removalCounts = [:] }

  /// Called when no commit is waiting to be shown.
  mutating func forgetUnlessQueued() { if batchCount == 0 { self = UnshownEdits() } else { forgetRemovals() } }

  private mutating func countRemoval(of id: String) throws {
    removalCounts[Key(id), default: 0] += 1
    guard removalCounts[Key(id)] ?? 0 > Self.removalLimit else { return }
    throw ListDBError(
      .misuse,
      "item \(quoted(id)) is being deleted over and over: the adapter shows it until this callback or batch ends, "
        + "so delete a range of rows instead of waiting for the count to fall")
  }
}
