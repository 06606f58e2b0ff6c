/// Edits of single items, which lists, sections, slices, windows and lazy adapters all take.
///
/// An edit blocks until it is committed, then delivers all earlier commits and its own. Inside a callback it commits
/// at once, and shows in its turn. An index means the item that the adapter shows there, even if another process has
/// changed the list since.
@MainActor
public protocol ListAdapterEditing<Item>: ListAdapterOutput {}

extension ListAdapterEditing {
  /// Inserts an item after the one shown before `index`. `policy` applies if the list has its id already. O(log n).
  public func insertItem(_ item: Item, at index: Int, ifExists policy: ExistingItemPolicy = .fail) throws {
    try handle.insert([item], at: index, ifExists: policy)
  }

  /// Inserts items side by side after the one shown before `index`. `policy` applies to those whose ids the list has.
  ///
  /// An item that is updated stays where it stands in the list, and keeps the fields that the model lacks.
  public func insertItems(_ items: [Item], at index: Int, ifExists policy: ExistingItemPolicy = .fail) throws {
    try handle.insert(items, at: index, ifExists: policy)
  }

  /// Adds an item at the true end. `policy` applies if the list has its id already. O(log n).
  public func appendItem(_ item: Item, ifExists policy: ExistingItemPolicy = .fail) throws {
    try handle.insert([item], at: nil, ifExists: policy)
  }

  /// Adds items at the true end. `policy` applies to those whose ids the list has, as when a server's pages overlap.
  public func appendItems(_ items: [Item], ifExists policy: ExistingItemPolicy = .fail) throws {
    try handle.insert(items, at: nil, ifExists: policy)
  }

  /// Deletes the rows of its list, section or slice that cannot be decoded, shown or not. O(n).
  ///
  /// Those may be rows that only a newer version of the app can read.
  public func removeUndecodableItems() throws { try handle.deleteUndecodable() }

  /// Deletes the item shown at an index, unless it is gone already. O(log n).
  public func deleteItem(at index: Int) throws { try handle.delete(at: [index]) }

  /// Deletes the item with an id, if it is there. O(log n).
  public func deleteItem(id: Item.ID) throws { try handle.delete(id: id.idText) }

  /// Deletes the items shown at these indices.
  public func deleteItems(at indices: some Sequence<Int>) throws { try handle.delete(at: indices) }

  /// Deletes the items shown from an index on.
  public func deleteItems(at tail: PartialRangeFrom<Int>) throws {
    try handle.shown.check(position: tail.lowerBound)
    try handle.delete(at: tail.lowerBound..<count)
  }

  /// Deletes the item shown at an index, if the index is in range.
  public func deleteItemsIfNeeded(at index: Int) throws {
    if index >= 0 && index < count { try deleteItem(at: index) }
  }

  /// Deletes the items shown at those of the indices that are in range.
  public func deleteItemsIfNeeded(at range: some RangeExpression<Int>) throws {
    let indices: [Int] = (0..<count).filter(range.contains)
    if !indices.isEmpty { try handle.delete(at: indices) }
  }

  /// Replaces the item shown at an index. An item with another id takes its exact place. O(log n).
  ///
  /// If the item differs from the stored one, its encoding replaces the whole value, including fields that the model
  /// lacks; ``modifyItem(id:_:)`` keeps those. If it does not differ, nothing is written.
  public func updateItem(_ item: Item, at index: Int) throws { try handle.replace([(index, item)]) }

  /// Changes the stored item under the write lock, so that no other process's change to it is lost. O(log n).
  ///
  /// Only what `change` changes is written. Fields that the model lacks stay, and a field that is set to `nil` goes.
  /// In a batch, `change` runs on the draft, and once more at the commit if the stored item differs by then.
  public func modifyItem(id: Item.ID, _ change: @escaping @MainActor (inout Item) throws -> Void) throws {
    try handle.modify(id: id.idText, change)
  }

  /// Moves the item shown at an index to the index that it has afterwards. O(log n).
  public func moveItem(at source: Int, to destination: Int) throws { try handle.move(at: source, to: destination) }

  /// Moves an item to another adapter of the store, of any list, to an index there or else to its end.
  ///
  /// The item goes as it is stored at the commit, with the fields that the model lacks. If it is gone by then, this throws.
  /// It is a batch of the store's, or part of one, and so cannot be part of an adapter's.
  public func moveItem(id: Item.ID, into other: some ListAdapterEditing<Item>, at index: Int? = nil) throws {
    try handle.move(id: id, into: other.handle, at: index)
  }

  /// Moves items as SwiftUI's `onMove` asks: the offset counts before the move.
  public func move(fromOffsets sources: some Sequence<Int>, toOffset destination: Int) throws {
    try handle.move(sources, before: destination)
  }

  /// Deletes items as SwiftUI's `onDelete` asks.
  public func remove(atOffsets offsets: some Sequence<Int>) throws { try handle.delete(at: offsets) }
}

/// All that a list, a section and a slice have in common.
@MainActor
public protocol ListAdapterInput<Item>: ListAdapterEditing {}

extension ListAdapterInput {
  /// Replaces the contents by comparing ids with the store's, and writes only what differs, with the fewest moves.
  ///
  /// An item that differs replaces the whole stored value, and one that does not keeps its stored form.
  /// Rows that cannot be decoded survive. A list with several sections is reloaded with `setSections` instead.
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
    try handle.replace(zip(indices, items).map { ($0, $1) })
  }

  /// Replaces the items shown at these indices.
  public func reloadItems(_ replacements: [(index: Int, element: Item)]) throws { try handle.replace(replacements) }

  /// Makes one commit of the edits to this adapter and to any others cut from the same one.
  ///
  /// For the adapters of several lists, or not to block, use the ``ListStore``'s `performBatchUpdates`.
  ///
  /// - Parameters:
  ///   - animated: A hint that reaches this process's views with the change.
  ///   - updates: The edits. They change a draft, which reads see. If it throws, or the commit fails, nothing changes.
  ///   - completion: Called once the commit is delivered and attached views have finished with it.
  /// - Throws: ``ListDBError``, or what `updates` throws.
  public func performBatchUpdates(
    animated: Bool = true, _ updates: (Self) throws -> Void, completion: (@MainActor () -> Void)? = nil
  ) throws {
    try handle.batchingSource().batch(animated: animated, completion: completion) { try updates(self) }
  }

  /// An unnamed slice: a live range that this process keeps. It must lie within one section.
  public subscript(range: Range<Int>) -> ListSliceAdapter<Item> {
    get throws { ListSliceAdapter(handle: try handle.unnamedSlice(range)) }
  }

  /// An unnamed slice over a closed range.
  public subscript(range: ClosedRange<Int>) -> ListSliceAdapter<Item> {
    get throws {
      try handle.shown.check(index: range.upperBound)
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
