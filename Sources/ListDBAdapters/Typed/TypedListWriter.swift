extension ListWriter {
  /// A target's items as models, to read and edit in this transaction.
  @_nonoverride
  public subscript<Item>(list: TypedList<Item>) -> TypedListWriter<Item> { TypedListWriter(of: list, in: self) }
}

/// Reads and edits a ``TypedList`` in a transaction. It works only as long as its ``ListWriter``.
///
/// An update writes only what has changed, so fields that the model lacks stay. Each edit of one item is O(log n).
///
/// ```swift
/// let tracks = TypedList<Track>("library")
/// try store.write { writer in
///   try writer[tracks].upsert(Track(id: "a", title: "Aria"))
///   try writer[tracks].modify(id: "a") { $0.title += " (live)" }
///   try writer[tracks].move(id: "a", into: TypedList("archive"))
/// }
/// ```
public final class TypedListWriter<Item: ListElement>: TypedListReader<Item> {
  private let writer: ListWriter

  fileprivate init(of list: TypedList<Item>, in writer: ListWriter) {
    self.writer = writer
    super.init(of: list, in: writer)
  }

  /// Inserts an item, creating the list and section if they are missing.
  public func insert(_ item: Item, at position: Position = .end, ifExists policy: ExistingItemPolicy = .fail) throws {
    try insert([item], at: position, ifExists: policy)
  }

  /// Inserts items side by side, creating the list and section if they are missing.
  public func insert(_ items: [Item], at position: Position = .end, ifExists policy: ExistingItemPolicy = .fail) throws
  {
    let place: Position = try stored(position)
    try edit { editor in
      try codec.insert(
        items, as: codec.newRecords(for: items), ifExists: policy, into: target.part, at: place, of: editor)
    }
  }

  /// Updates the item with this item's id where it stands in the list, or else inserts it.
  public func upsert(_ item: Item, at position: Position = .end) throws { try upsert([item], at: position) }

  /// Updates the items that the list has where they stand, and inserts the others side by side.
  public func upsert(_ items: [Item], at position: Position = .end) throws {
    try insert(items, at: position, ifExists: .update)
  }

  /// Changes an item, and returns it as it is then. It throws ``ListDBError/Code/notFound`` if the item is not here.
  @discardableResult
  public func modify(id: Item.ID, _ change: (inout Item) throws -> Void) throws -> Item {
    let old: Record = try writer.item(.id(storedID(for: id.idText)), in: target).record
    defer { codec.forgetCheckedRows() }
    // `change` may use the writer too, so it runs before the edit begins.
    let new: Record = try codec.record(modifying: old, in: writer.editor(target.list).outgoingRecord(id:), change)
    try edit { editor in
      let index: Int = try editor.index(of: .id(old.id), in: .whole)
      guard try editor.outgoingItem(at: index).record == old else {
        throw ListDBError(
          .misuse, "item \(quoted(old.id)) was updated from inside its own modify, which would undo that")
      }
      try editor.replace([(index, new)])
    }
    return try codec.item(of: new)
  }

  /// Removes the item with an id, decodable or not, and returns whether it was here.
  @discardableResult
  public func remove(id: Item.ID) throws -> Bool {
    guard let index = try index(of: id) else { return false }
    try writer.remove(.index(index), from: target)
    return true
  }

  /// Removes and returns the first item, if there is one. A row that cannot be decoded throws, and stays.
  ///
  /// It passes over the items that `listdb pop` is running a command for.
  public func popFirst() throws -> Item? {
    guard try flatRange != nil, let stored = try writer.firstFreeItem(of: target).item,
      let item = try item(at: stored.index)
    else { return nil }
    try writer.remove(.index(stored.index), from: target)
    return item
  }

  /// Moves an item within the target.
  public func move(id: Item.ID, to position: Position) throws {
    try writer.move(.id(storedID(for: id.idText)), in: target, to: stored(position))
  }

  /// Moves an item, just as it is stored, into another list, section or slice.
  public func move(id: Item.ID, into destination: TypedList<Item>, at position: Position = .end) throws {
    let other: TypedListWriter = writer[destination]
    if Key(other.target.list) != Key(target.list), case let taken = try other.storedID(for: id.idText),
      try writer.editor(other.target.list).outgoingRecord(id: taken) != nil
    {
      throw ListEditor.duplicate(taken)
    }
    try writer.move(.id(storedID(for: id.idText)), in: target, to: other.stored(position), into: other.target)
  }

  /// Removes the rows that cannot be decoded, and returns their number. O(n).
  ///
  /// Those may be rows that only a newer version of the app can read.
  @discardableResult
  public func removeUndecodableItems() throws -> Int {
    guard let range = try flatRange else { return 0 }
    return try edit { try $0.remove(in: range) { !codec.isDecodable($0) } }
  }

  private func edit<Value>(_ body: (ListEditor) throws -> Value) throws -> Value {
    defer { codec.forgetCheckedRows() }
    return try writer.edit(target.list, body)
  }

  /// The position with its id spelled as it is stored.
  private func stored(_ position: Position) throws -> Position {
    switch position {
    case .before(let id): .before(try storedID(for: id))
    case .after(let id): .after(try storedID(for: id))
    case .index, .end: position
    }
  }
}

extension TypedListWriter where Item: ListItem {
  /// Stores each value as the model's ``ListItem/listCoding`` upgrades it, and returns how many that changed. O(n).
  ///
  /// Reading needs none of this. Queries and other programs do, since they see values as they are stored.
  @discardableResult
  public func storeUpgrades() throws -> Int {
    guard let range = try flatRange else { return 0 }
    var count: Int = 0
    try edit { editor in
      try editor.inSource(at: range) { source, indices in
        for index in indices {
          let old: (spot: Spot, record: Record) = try source.outgoingItem(at: index)
          guard let value = try? Item.listCoding.upgraded(old.record.value), value != old.record.value,
            codec.isDecodable(old.record)
          else { continue }
          try source.update(old, to: Record(id: old.record.id, kind: old.record.kind, value: value))
          count += 1
        }
      }
    }
    return count
  }
}
