/// Reading an outline. ``ListEntry`` has each row's parent, depth and fold.
extension ListAdapterOutput {
  /// The item that an item is a child of. It is `nil` at the top level, and if the item is not in this adapter. O(log n).
  ///
  /// A parent that a slice, window or query does not show is read from the store.
  public func parent(of id: Item.ID) -> Item? {
    guard let parent = handle.index(of: id.idText).flatMap(handle.row)?.nesting.parent else { return nil }
    if let row = handle.source.rows.row(id: parent) { return row.item() }
    do {
      let stored: Record? = try handle.router.store.read { reader in
        try reader.editor(reader.listWithItems(of: handle.target)).outgoingRecord(id: parent)
      }
      return stored.flatMap { handle.codec.hold($0).item() }
    } catch {
      handle.router.whenIdle { [handle] in handle.source.report(ListDBError(wrapping: error)) }
      return nil
    }
  }

  /// Those of an item's children that are in this adapter, folded or not. O(log n) each, but O(n) in a query or in results
  /// that keep no ancestors.
  public func children(of id: Item.ID) -> [Item] {
    if handle.source.layout.isOutline, let index = handle.index(of: id.idText) {
      return ((try? handle.children(at: index)) ?? []).compactMap { handle.row(at: $0)?.item() }
    }
    let own: Range<Int> = handle.held
    let mayHaveOrphans: Bool =
      handle.source.layout.isOutline
      ? handle.target.slice != nil || !handle.source.showsWholeTarget
      : handle.derivedSource != nil || (try? handle.storedQuery()) != nil
    return mayHaveOrphans
      ? handle.source.rows[own].filter { $0.nesting.isUnder(id.idText) }.compactMap { $0.item() } : []
  }
}

/// Changing levels and folds. The position `.under(id)` inserts or moves an item under any other.
extension ListAdapterEditing {
  /// Makes an item the last child of the sibling that is shown before it. It throws if there is none.
  public func indentItem(id: Item.ID) throws { try handle.indent(id.idText) }

  /// Makes an item the next sibling of its parent. Its later siblings stay where they are. It throws at the top level.
  public func outdentItem(id: Item.ID) throws { try handle.outdent(id.idText) }

  /// Indents a selection in one commit. Neighbours stay siblings, and an item that cannot be indented stays as it is.
  public func indentItems(ids: some Sequence<Item.ID>) throws { try handle.indent(selection: ids.map(\.idText)) }

  /// Outdents a selection in one commit. Siblings keep their order, and an item at the top level stays as it is.
  public func outdentItems(ids: some Sequence<Item.ID>) throws { try handle.outdent(selection: ids.map(\.idText)) }

  /// Has views hide an item's descendants, in every process. The adapter still has them. O(log n), however many they are.
  public func foldItem(id: Item.ID) throws { try handle.setCollapsed(true, of: id.idText) }

  /// Has views show an item's children again. Those that are folded themselves stay so.
  public func unfoldItem(id: Item.ID) throws { try handle.setCollapsed(false, of: id.idText) }
}
