import Observation

/// Reading and subscribing, which every adapter has. Reads are observable, and only a ``LazyListAdapter``'s touch the
/// store.
///
/// Subscribers are called in the order in which they subscribed, never under a lock, when the adapter shows the state
/// after exactly that commit. An owner is held weakly, and subscribing again replaces its earlier callback.
///
/// Keep a reference to an adapter that you subscribe to, since a released one is silent. A callback that captures its
/// adapter keeps it alive until about a second after the owner is released. Whoever subscribes inside a batch first
/// gets the change from what it saw there, also if the batch fails.
@MainActor
public protocol ListAdapterOutput<Item>: AnyObject, Observable, Sendable {
  /// The type of the rows.
  associatedtype Item: ListElement

  /// For ListDB's own use. No other type can conform to this protocol.
  var _handle: AnyObject { get }
}

extension ListAdapterOutput {
  /// A requirement of a public protocol is public too, so `_handle` is untyped to keep the handle's class internal.
  var handle: AdapterHandle<Item> { _handle as! AdapterHandle<Item> }

  /// The items in order, without the rows that cannot be decoded. O(n) after a change, and O(1) until the next.
  public var items: [Item] { handle.items }

  /// Iterates over ``items`` as they are now, whatever is edited meanwhile. A lazy adapter reads them as they are reached.
  public func makeIterator() -> AnyIterator<Item> {
    guard let rows = handle.source.rows as? LazyRows else { return AnyIterator(items.makeIterator()) }
    func item(at position: Int) -> Item? {
      let row: HeldRow = rows[position]
      if row.error != nil { handle.didLeaveOut(row) }
      return row.item()
    }
    return AnyIterator(handle.held.lazy.compactMap(item).makeIterator())
  }

  /// Every row in order, decoded or not, so that indices line up. O(n) after a change, and O(1) until the next.
  public var entries: [ListEntry<Item>] { handle.entries }

  /// The number of rows, decoded or not. Its observers hear only of commits that change it.
  public var count: Int { handle.count }

  /// Whether there are no rows.
  public var isEmpty: Bool { count == 0 }

  /// The revision of the last commit to the list that the adapter has applied.
  public var revision: Int { handle.source.group.revision }

  /// The sections that the adapter shows, with ranges in its own indices.
  public var sections: [SectionInfo] { handle.sections }

  /// The item at an index, or `nil` if the index is out of range or the row cannot be decoded. O(log n).
  public subscript(index: Int) -> Item? { entry(at: index)?.item }

  /// The row at an index, or `nil` if the index is out of range. O(log n).
  public func entry(at index: Int) -> ListEntry<Item>? { handle.entry(at: index) }

  /// The item with an id, if it is in this adapter. O(log n).
  public func item(id: Item.ID) -> Item? { handle.index(of: id.idText).flatMap(handle.row)?.item() }

  /// The index of the item with an id, if it is in this adapter. O(log n).
  public func index(of id: Item.ID) -> Int? { handle.tellIndex(of: id.idText) }

  /// The index of the item with this item's id, if it is in this adapter. O(log n).
  public func index(of item: Item) -> Int? { index(of: item.id) }

  /// Calls back with the indices inserted (new) and removed (old) by each commit that has any.
  public func subscribe(
    _ owner: AnyObject, onResize: @escaping @MainActor (_ insertions: [Int], _ removals: [Int]) -> Void
  ) {
    handle.subscribe(owner, to: .resize) {
      if !$0.insertions.isEmpty || !$0.removals.isEmpty { onResize($0.insertions, $0.removals) }
    }
  }

  /// Calls back with the change set of each commit that changes the adapter.
  ///
  /// `folding` is for a subscriber that is slower than the writers: all the commits that are waiting come as one change
  /// set, which has the last one's revision and author.
  ///
  /// A folded change set is correct, but not always the smallest: a row that was changed and then put back is still
  /// listed.
  public func subscribe(_ owner: AnyObject, folding: Bool = false, onChange: @escaping @MainActor (ListChange) -> Void)
  {
    unsubscribe(fromChange: owner)
    if folding {
      handle.subscribe(owner, onFoldedChange: onChange)
    } else {
      handle.subscribe(owner, to: .change, onChange: onChange)
    }
  }

  /// Calls back for each row that cannot be decoded, those there already included, and when the feed cannot be read.
  /// A ``LazyListAdapter`` tells of rows as it reads them.
  ///
  /// Without such a subscriber, a row that is left out of `items` is reported once on standard error.
  public func subscribe(_ owner: AnyObject, onError: @escaping @MainActor (ListDBError) -> Void) {
    handle.source.group.subscribers.add(owner, to: handle, topic: .error) {
      if case .error(let error) = $0 { onError(error) }
    }
    guard !handle.source.rows.isLazy else { return }
    for row in handle.source.rows[handle.held] { if let error = row.error { onError(error) } }
  }

  /// Calls back once, when the adapter's list, section or slice first exists: at once if it does already.
  public func subscribe(_ owner: AnyObject, onReady: @escaping @MainActor () -> Void) {
    guard !handle.hasExisted else { return onReady() }
    handle.subscribe(owner, to: .ready) { [weak owner, weak handle] _ in
      guard let owner, let handle, handle.hasExisted else { return }
      handle.unsubscribe(owner, from: .ready)
      onReady()
    }
  }

  /// Calls back with whether the adapter is empty: at once, and whenever that changes.
  public func subscribe(_ owner: AnyObject, onEmpty: @escaping @MainActor (_ isEmpty: Bool) -> Void) {
    var wasEmpty: Bool = isEmpty
    handle.subscribe(owner, to: .empty) {
      if exchange(&wasEmpty, with: $0.count == 0) != wasEmpty { onEmpty(wasEmpty) }
    }
    onEmpty(wasEmpty)
  }

  /// Ends all of an owner's subscriptions to this adapter.
  public func unsubscribe(_ owner: AnyObject) {
    handle.unsubscribe(owner, from: .resize, .change, .foldedChange, .error, .ready, .empty, .batches, .event, .select)
  }

  /// Ends an owner's `onResize` subscription.
  public func unsubscribe(fromResize owner: AnyObject) { handle.unsubscribe(owner, from: .resize) }

  /// Ends an owner's `onChange` subscription.
  public func unsubscribe(fromChange owner: AnyObject) { handle.unsubscribe(owner, from: .change, .foldedChange) }

  /// Ends an owner's `onError` subscription.
  public func unsubscribe(fromError owner: AnyObject) { handle.unsubscribe(owner, from: .error) }

  /// Ends an owner's `onReady` subscription.
  public func unsubscribe(fromReady owner: AnyObject) { handle.unsubscribe(owner, from: .ready) }

  /// Ends an owner's `onEmpty` subscription.
  public func unsubscribe(fromEmpty owner: AnyObject) { handle.unsubscribe(owner, from: .empty) }

  /// Delivers every commit made so far, now, instead of when the main actor next has a moment.
  public func refresh() throws {
    try handle.router.catchUp()
  }
}
