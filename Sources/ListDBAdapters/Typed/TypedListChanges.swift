/// A ``ListChange`` with its items decoded. It also has that change's own members, such as `cursor` and `isReset`.
@dynamicMemberLookup
public struct TypedListChange<Item: ListElement>: Sendable {
  /// The change as it is stored, with its indices.
  public let change: ListChange
  /// The items that are new to the target, in order.
  public private(set) var inserted: [Item] = []
  /// The items whose value changed, moved or not, as they are now.
  public private(set) var updated: [Item] = []
  /// The items that moved, changed or not, as they are now.
  public private(set) var moved: [Item] = []
  /// The items that are gone, as they were.
  public private(set) var removed: [Item] = []
  /// One error for each row that is left out of the others, because it could not be decoded.
  public private(set) var errors: [ListDBError] = []

  /// Decodes a change, such as one from a ``ListFeed`` or an adapter.
  public init(_ change: ListChange, of list: TypedList<Item>) {
    self.change = change
    let (updates, moves): (Set<Int>, Set<Int>) = (Set(change.updates), Set(change.moves.map(\.to)))
    let rows: [HeldRow] = list.codec.hold((change.items + change.removed).map(\.record))
    errors = rows.compactMap(\.error)
    removed = rows.suffix(change.removed.count).compactMap { $0.item() }
    for (index, row) in zip(change.items.map(\.index), rows) {
      guard let item: Item = row.item() else { continue }
      if updates.contains(index) { updated.append(item) }
      if moves.contains(index) { moved.append(item) }
      if !updates.contains(index) && !moves.contains(index) { inserted.append(item) }
    }
  }

  /// A member of ``change``.
  public subscript<Value>(dynamicMember member: KeyPath<ListChange, Value>) -> Value { change[keyPath: member] }
}

/// A ``TypedList``'s changes as they are committed, by any process. It reads the feed as ``ListChanges`` does.
///
/// ```swift
/// for try await change in store.changes(in: TypedList<Track>("queue")) {
///   for track in change.inserted { print(change.revision, track.title) }
/// }
/// ```
public struct TypedListChanges<Item: ListElement>: AsyncSequence, Sendable {
  fileprivate let list: TypedList<Item>
  fileprivate let changes: ListChanges
  /// What keeps the query in the store, if it is of one.
  fileprivate var lease: QueryLease?

  /// Reads the changes in order.
  public struct AsyncIterator: AsyncIteratorProtocol {
    fileprivate let list: TypedList<Item>
    fileprivate var changes: ListChanges.AsyncIterator
    fileprivate let lease: QueryLease?

    /// The next change, or `nil` if the task is cancelled.
    public mutating func next() async throws -> TypedListChange<Item>? {
      try await changes.next().map { TypedListChange($0, of: list) }
    }
  }

  /// Starts reading from the sequence's beginning.
  public func makeAsyncIterator() -> AsyncIterator {
    AsyncIterator(list: list, changes: changes.makeAsyncIterator(), lease: lease)
  }
}

extension ListStore {
  /// The decoded changes to a target, after a cursor or a revision, or else from now on.
  public func changes<Item>(in list: TypedList<Item>, after start: (any CursorConvertible)? = nil) -> TypedListChanges<
    Item
  > {
    TypedListChanges(list: list, changes: changes(in: list.target, after: start))
  }

  /// The decoded changes to what a query picks, from now on. The store keeps the query, as it does for an adapter.
  public func changes<Item>(in query: TypedQuery<Item>) throws -> TypedListChanges<Item> {
    let (list, lease): (TypedList<Item>, QueryLease) = try query.open(in: self)
    return TypedListChanges(list: list, changes: changes(in: list.target), lease: lease)
  }
}
