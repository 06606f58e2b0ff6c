/// Notes which of the lists that were edited in the copy lose something to a snapshot.
final class OverwrittenEdits: TransactionObserver {
  private(set) var lists: Set<Key> = []
  private var wasCopied: [Key: Bool] = [:]

  func watch(_ list: Key, wasCopied: Bool) { self.wasCopied[list] = wasCopied }

  func transactionDidApply(_ edit: ResolvedEdit, in list: Key) {
    // Adding to a list that was never copied loses nothing. Adding to one that was can undo a removal.
    if let wasCopied = wasCopied[list], wasCopied || !edit.onlyAdds { lists.insert(list) }
  }
}

extension ResolvedEdit {
  /// Whether all that was there before is still there afterwards.
  fileprivate var onlyAdds: Bool {
    switch self {
    case .create, .insert, .addSection, .addSlice, .setHeader(old: nil, _): true
    case .setSection(let old, _): old == Heading(id: old.id)
    default: false
    }
  }
}
