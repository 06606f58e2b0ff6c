/// The edits that lists, sections, slices, windows, lazy adapters and live results all take.
///
/// An edit blocks until it is committed, then delivers all earlier commits and its own. Inside a callback it commits
/// at once, and shows in its turn. An index means the item that the adapter shows there, or the gap in front of it, even
/// if another process has changed the list since.
///
/// Indices count all rows, also those that cannot be decoded. If `items` has left such a row out, an edit refuses an
/// index that can only have come from `items`, and not from `entries`, a subscript, `index(of:)` or an attached view.
@MainActor
public protocol ListAdapterEditing<Item>: ListAdapterOutput {}

extension ListAdapterEditing {
  /// Inserts an item at an index, or at a position such as `.after(id)`. `policy` applies if the list has its id already.
  /// O(log n).
  public func insertItem(
    _ item: Item, at position: some PositionConvertible, ifExists policy: ExistingItemPolicy = .fail
  ) throws {
    try handle.insert([item], at: position.position, ifExists: policy)
  }

  /// Inserts items side by side. `policy` applies to those whose ids the list has.
  ///
  /// An item that is updated stays where it stands in the list, and keeps the fields that the model lacks.
  public func insertItems(
    _ items: [Item], at position: some PositionConvertible, ifExists policy: ExistingItemPolicy = .fail
  ) throws {
    try handle.insert(items, at: position.position, ifExists: policy)
  }

  /// Adds an item at the true end. `policy` applies if the list has its id already. O(log n).
  public func appendItem(_ item: Item, ifExists policy: ExistingItemPolicy = .fail) throws {
    try handle.insert([item], at: .end, ifExists: policy)
  }

  /// Adds items at the true end. `policy` applies to those whose ids the list has, as when a server's pages overlap.
  public func appendItems(_ items: [Item], ifExists policy: ExistingItemPolicy = .fail) throws {
    try handle.insert(items, at: .end, ifExists: policy)
  }

  /// Deletes those of the undecodable rows of its list, section or slice, shown or not, that `isUnwanted` picks. O(n).
  ///
  /// A row that this version cannot read may be a newer version's, so look at its ``ListEntry/value`` or error.
  ///
  /// Their children stay.
  public func removeUndecodableItems(where isUnwanted: @escaping @Sendable (ListEntry<Item>) -> Bool) throws {
    try handle.perform([handle.step(handle.codec.removalOfUndecodable(where: isUnwanted))])
  }

  /// Deletes the item shown at an index, unless it is gone already. O(log n).
  public func deleteItem(at index: Int) throws { try deleteItems(at: [index]) }

  /// Deletes the item with an id, if it is there. O(log n).
  ///
  /// As with every deletion, its descendants go too, unless `keepingChildren` has its children take its place. Those that another
  /// process has added, and that the adapter has yet to show, always stay.
  public func deleteItem(id: Item.ID, keepingChildren: Bool = false) throws {
    try handle.delete(ids: [id], keepingChildren: keepingChildren)
  }

  /// Deletes those of the items with these ids that are there.
  public func deleteItems(ids: some Sequence<Item.ID>, keepingChildren: Bool = false) throws {
    try handle.delete(ids: ids, keepingChildren: keepingChildren)
  }

  /// Deletes the items shown at these indices.
  public func deleteItems(at indices: some Sequence<Int>) throws {
    try handle.delete(at: handle.requireTrueIndices(indices))
  }

  /// Deletes the items shown from an index on.
  public func deleteItems(at tail: PartialRangeFrom<Int>) throws {
    try handle.check(position: tail.lowerBound)
    // Both numberings mean the same rows if they agree on the last that stays.
    if tail.lowerBound > 0 { _ = try handle.requireTrueIndices([tail.lowerBound - 1]) }
    try handle.delete(at: Array(tail.lowerBound..<count))
  }

  /// Deletes the item shown at an index, if the index is in range.
  public func deleteItemsIfNeeded(at index: Int) throws {
    if index >= 0 && index < count { try deleteItem(at: index) }
  }

  /// Deletes the items shown at those of the indices that are in range.
  public func deleteItemsIfNeeded(at range: some RangeExpression<Int>) throws {
    let indices: [Int] = (0..<count).filter(range.contains)
    if !indices.isEmpty { try deleteItems(at: indices) }
  }

  /// Changes the item shown at an index into this one. An item with another id takes its exact place. O(log n).
  ///
  /// Only what differs from the row that is shown is written. So fields that the model lacks stay, and so do those that
  /// another process has changed since.
  ///
  /// In an outline, an item with another id also takes over the children.
  public func updateItem(_ item: Item, at index: Int) throws {
    try handle.update([(handle.requireTrueIndices([index])[0], item)])
  }

  /// Changes the item with this item's id into this one, writing only what differs from the row that is shown. O(log n).
  public func updateItem(_ item: Item) throws { try handle.update([item]) }

  /// Changes the items with these items' ids, writing only what differs from the rows that are shown.
  public func updateItems(_ items: [Item]) throws { try handle.update(items) }

  /// Changes an item as it is stored at the commit, so that increments from two processes both count. O(log n).
  ///
  /// Only what `change` changes is written. Fields that the model lacks stay, and a field that is set to `nil` goes.
  /// In a batch, `change` runs on the row that is shown, and again if the stored item differs by the commit.
  public func modifyItem(id: Item.ID, _ change: @escaping @MainActor (inout Item) throws -> Void) throws {
    try handle.modify(ids: [id], change)
  }

  /// Changes each of some items as ``modifyItem(id:_:)`` does, in one commit.
  public func modifyItems(ids: some Sequence<Item.ID>, _ change: @escaping @MainActor (inout Item) throws -> Void)
    throws
  {
    try handle.modify(ids: ids, change)
  }

  /// Moves the item shown at an index to the index that it has afterwards. O(log n).
  public func moveItem(at source: Int, to destination: Int) throws {
    _ = try handle.requireTrueIndices([destination, source])
    let offset: Int = destination > source ? try destination + handle.subtree(at: source).count : destination
    try handle.move([source], before: min(offset, handle.rowCount))
  }

  /// Moves an item to the index that it has afterwards, or to a position such as `.under(id)`. O(log n).
  ///
  /// As with every move, its descendants go along, unless `keepingChildren` has its children take its place.
  public func moveItem(id: Item.ID, to position: some PositionConvertible, keepingChildren: Bool = false) throws {
    try moveItems(ids: [id], to: position, keepingChildren: keepingChildren)
  }

  /// Moves items so that they stand side by side, in the order that they have. An index is the first one's afterwards.
  public func moveItems(
    ids: some Sequence<Item.ID>, to position: some PositionConvertible, keepingChildren: Bool = false
  ) throws {
    try handle.move(ids: ids.map(\.idText), to: position.position, keepingChildren: keepingChildren)
  }

  /// Moves an item to another adapter of the store, of any list, to an index or position there or else to its end.
  ///
  /// The item goes as it is stored at the commit, with the fields that the model lacks. If it is gone by then, this throws.
  public func moveItem(
    id: Item.ID, into other: some ListAdapterEditing<Item>, at position: some PositionConvertible = Position.end
  ) throws {
    try moveItems(ids: [id], into: other, at: position)
  }

  /// Moves items to another adapter of the store, where they stand side by side in the order that they have.
  public func moveItems(
    ids: some Sequence<Item.ID>, into other: some ListAdapterEditing<Item>,
    at position: some PositionConvertible = Position.end
  ) throws {
    try handle.move(ids: ids.map(\.idText), to: position.position, into: other.handle)
  }

  /// Deletes items as SwiftUI's `onDelete` asks, of a view of either `items` or `entries`.
  ///
  /// If the app reads both, and a row that cannot be decoded makes the offsets differ, it throws and deletes nothing.
  public func remove(atOffsets offsets: some Sequence<Int>) throws {
    try handle.delete(at: handle.indices(atOffsets: offsets).rows)
  }
}

/// All that a list, a section and a slice have in common.
@MainActor
public protocol ListAdapterInput<Item>: ListAdapterEditing {}

extension ListAdapterInput {
  /// Replaces the contents by comparing ids, and writes only what differs from the rows that are shown, with the fewest
  /// moves.
  ///
  /// Fields that the model lacks stay. So do rows that cannot be decoded, and what another writer has done since.
  /// A list with several sections is reloaded with `setSections` instead.
  ///
  /// Reloading a section or slice throws `duplicate_id` if one of the items is elsewhere in the list, even if it has
  /// only just moved there. In an outline, a known item keeps its parent, siblings get the order in which they are
  /// given, and the children of an item that is dropped take its place.
  public func reload(items: [Item]) throws { try handle.reload(items) }

  /// Reloads the items from an index on.
  public func reloadItems(_ items: [Item], at tail: PartialRangeFrom<Int>) throws {
    try handle.reload(items, from: tail.lowerBound)
  }

  /// Replaces the items shown at these indices, one for one.
  public func reloadItems(_ items: [Item], at indices: [Int]) throws {
    guard items.count == indices.count else {
      throw ListDBError(.invalidInput, "\(counted(items.count, "item")) cannot replace \(indices.count)")
    }
    try handle.update(zip(handle.requireTrueIndices(indices), items).map { ($0, $1) })
  }

  /// Replaces the items shown at these indices.
  public func reloadItems(_ replacements: [(index: Int, element: Item)]) throws {
    try reloadItems(replacements.map(\.element), at: replacements.map(\.index))
  }

  /// Makes one commit of the edits through this adapter and any other of its store.
  ///
  /// It is the ``ListStore``'s `performBatchUpdates`, with a completion.
  ///
  /// - Parameters:
  ///   - animated: A hint that reaches this process's views with the change.
  ///   - updates: The edits. They change a draft, which reads see. If it throws, or the commit fails, nothing changes.
  ///   - completion: Called once the commit is delivered and attached views have finished with it.
  /// - Throws: ``ListDBError``, or what `updates` throws.
  public func performBatchUpdates(
    animated: Bool = true, _ updates: (Self) throws -> Void, completion: (@MainActor () -> Void)? = nil
  ) throws {
    try AdapterBatch.run(through: handle.router, animated: animated) { batch in
      try updates(self)
      if let completion { batch.completions.append(completion) }
    } then: {
      try $0.commit()
    }
  }

  /// An unnamed slice: a live range that this process keeps. It must lie within one section.
  public subscript(range: Range<Int>) -> ListSliceAdapter<Item> {
    get throws { ListSliceAdapter(handle: try handle.unnamedSlice(range)) }
  }

  /// An unnamed slice over a closed range.
  public subscript(range: ClosedRange<Int>) -> ListSliceAdapter<Item> {
    get throws {
      try handle.check(index: range.upperBound)
      return try self[Range(range)]
    }
  }

  /// An unnamed slice over the items from an index on.
  public subscript(tail: PartialRangeFrom<Int>) -> ListSliceAdapter<Item> {
    get throws { try self[tail.lowerBound..<max(tail.lowerBound, count)] }
  }

  /// A named slice, which is stored and is the same in every process. `range` is used only if the slice is new.
  public func slice(named name: String, range: Range<Int>) throws -> ListSliceAdapter<Item> {
    ListSliceAdapter(handle: try handle.namedSlice(name, range: range))
  }
}
