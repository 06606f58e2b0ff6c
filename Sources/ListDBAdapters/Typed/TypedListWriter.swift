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
  let writer: ListWriter

  fileprivate init(of list: TypedList<Item>, in writer: ListWriter) {
    self.writer = writer
    super.init(of: list, in: writer)
  }

  /// Inserts an item, creating the list and section if they are missing.
  public func insert(
    _ item: Item, at position: some PositionConvertible = Position.end, ifExists policy: ExistingItemPolicy = .fail
  ) throws {
    try insert([item], at: position, ifExists: policy)
  }

  /// Inserts items side by side, creating the list and section if they are missing.
  public func insert(
    _ items: [Item], at position: some PositionConvertible = Position.end, ifExists policy: ExistingItemPolicy = .fail
  ) throws {
    try apply(.insert(codec.newItems(for: items), ifExists: policy), at: position)
  }

  /// Updates the item with this item's id where it stands in the list, but for the properties in `keeping`, or else inserts it.
  public func upsert(
    _ item: Item, at position: some PositionConvertible = Position.end, keeping kept: [PartialKeyPath<Item>] = []
  )
    throws
  {
    try upsert([item], at: position, keeping: kept)
  }

  /// Updates the items that the list has where they stand, and inserts the others side by side.
  ///
  /// An update leaves the properties in `keeping` as they are stored, so that a server's page does not reset what only this
  /// device knows: `upsert(page, keeping: [\.isRead])`. Each has to be a `var`.
  ///
  /// A stored row that cannot be decoded is replaced whole, or throws if some properties are to be kept.
  public func upsert(
    _ items: [Item], at position: some PositionConvertible = Position.end, keeping kept: [PartialKeyPath<Item>] = []
  )
    throws
  {
    guard !kept.isEmpty else { return try insert(items, at: position, ifExists: .update) }
    let paths: [any SettableKeyPath] = try kept.map { path in
      guard let settable = path as? any SettableKeyPath else {
        throw ListDBError(.invalidInput, "\(path.title) cannot be kept, because it cannot be set; declare it with var")
      }
      return settable
    }
    // The item may be anywhere in the list, or in a query's source.
    let holder: ListEditor = try writer.editor(writer.listWithItems(of: target))
    let merged: [Item] = try items.map { given in
      guard let stored = try holder.outgoingRecord(id: given.id.idText).map(codec.item(of:)) else { return given }
      return paths.reduce(into: given) { $1.copyValue(from: stored, to: &$0) }
    }
    try insert(merged, at: position, ifExists: .update)
  }

  /// Replaces the contents by comparing ids, with the fewest moves, and writes only what differs. Fields that the model lacks
  /// stay, and so do rows that it cannot decode. A list with several sections is reloaded a section at a time.
  public func reload(_ items: [Item]) throws {
    try apply(.reload(Edit.Contents(items.map { NewItem(try codec.coding.encode($0)) })))
  }

  /// Changes the item with this item's id into this one. It throws ``ListDBError/Code/notFound`` if that is not here.
  public func update(_ item: Item) throws { try update([item]) }

  /// Changes the items with these items' ids, which must all be here.
  public func update(_ items: [Item]) throws {
    try apply(.update(items.map { (Edit.Item(id: $0.id.idText), try codec.coding.encode($0)) }))
  }

  /// Changes an item, and returns it as it is then. It throws ``ListDBError/Code/notFound`` if the item is not here.
  @discardableResult
  public func modify(id: Item.ID, _ change: (inout Item) throws -> Void) throws -> Item {
    let editor: ListEditor = try writer.editor(target.list)
    var old: (spot: Spot, record: Record) = try editor.item(
      at: editor.index(of: .id(id.idText), in: target.part))
    let editCount: Int = writer.editCount
    let new: Record = try codec.record(modifying: old.record, change)
    // `change` may have used the writer too.
    if writer.editCount != editCount {
      let present: (spot: Spot, record: Record) = try writer.editor(target.list).outgoingItem(
        at: editor.index(of: .id(old.record.id), in: .whole))
      guard present.record == old.record else {
        throw ListDBError(
          .misuse, "item \(quoted(old.record.id)) was updated from inside its own modify, which would undo that")
      }
      old = present
    }
    if new.id.isSameID(as: old.record.id) {
      try writer.edit(target.list) { try $0.update(old, to: new) }
    } else {
      try apply(.update([(Edit.Item(old.record, at: old.spot.index), new)]))
    }
    return try codec.hold(new).item() ?? codec.item(of: new)
  }

  /// Changes each of some items, which must all be here.
  public func modify(ids: some Sequence<Item.ID>, _ change: (inout Item) throws -> Void) throws {
    var seen: Set<Item.ID> = []
    for id in ids where seen.insert(id).inserted { try modify(id: id, change) }
  }

  /// Removes the item with an id, decodable or not, and returns whether it was here.
  ///
  /// Its descendants go too, unless `keepingChildren` has its children take its place.
  @discardableResult
  public func remove(id: Item.ID, keepingChildren: Bool = false) throws -> Bool {
    try remove(ids: [id], keepingChildren: keepingChildren) > 0
  }

  /// Removes those of the items with these ids that are here, and returns how many rows went.
  @discardableResult
  public func remove(ids: some Sequence<Item.ID>, keepingChildren: Bool = false) throws -> Int {
    try countingRemovals {
      try apply(.remove(ids.flatMap(\.spellings).map { Edit.Item(id: $0) }), keepingChildren: keepingChildren)
    }
  }

  /// Removes and returns the first item, if there is one. Its children stay. A row that cannot be decoded throws, and stays.
  ///
  /// It passes over the items that `listdb pop` is running a command for.
  public func popFirst() throws -> Item? {
    guard try flatRange != nil, let stored = try writer.firstFreeItem(of: target).item,
      let item = try item(at: stored.index)
    else { return nil }
    try writer.remove(.index(stored.index), from: target, keepingChildren: true)
    return item
  }

  /// Moves an item within the target, with its descendants, unless `keepingChildren` has its children take its place.
  public func move(id: Item.ID, to position: some PositionConvertible, keepingChildren: Bool = false) throws {
    try move(ids: [id], to: position, keepingChildren: keepingChildren)
  }

  /// Moves items so that they stand side by side, in the order that they have. An index is the first one's afterwards.
  public func move(ids: some Sequence<Item.ID>, to position: some PositionConvertible, keepingChildren: Bool = false)
    throws
  {
    try apply(moving(ids), at: position, motion: .move, keepingChildren: keepingChildren)
  }

  /// Makes an item the last child of the sibling before it. It throws if there is none.
  public func indent(id: Item.ID) throws { try writer.indent([.id(id)], in: target) }

  /// Makes an item the next sibling of its parent. It throws for one at the top level.
  public func outdent(id: Item.ID) throws { try writer.outdent([.id(id)], in: target) }

  /// Has views hide an item's descendants.
  public func fold(id: Item.ID) throws { try writer.fold([.id(id)], in: target) }

  /// Has views show an item's children again.
  public func unfold(id: Item.ID) throws { try writer.unfold([.id(id)], in: target) }

  /// Moves an item, just as it is stored, into another list, section or slice.
  public func move(id: Item.ID, into destination: TypedList<Item>, at position: some PositionConvertible = Position.end)
    throws
  {
    try move(ids: [id], into: destination, at: position)
  }

  /// Moves items, just as they are stored, into another list, section or slice, in the order that they have.
  public func move(
    ids: some Sequence<Item.ID>, into destination: TypedList<Item>, at position: some PositionConvertible = Position.end
  ) throws {
    try writer[destination].apply(moving(ids), at: position, motion: .transfer)
  }

  /// Removes those of the undecodable rows that `isUnwanted` picks, and returns their number. O(n).
  ///
  /// A row that this version cannot read may be a newer version's, so look at its ``ListEntry/value`` or error.
  @discardableResult
  public func removeUndecodableItems(where isUnwanted: @escaping @Sendable (ListEntry<Item>) -> Bool) throws -> Int {
    try countingRemovals { try apply(codec.removalOfUndecodable(where: isUnwanted)) }
  }

  private func moving(_ ids: some Sequence<Item.ID>) -> Edit.Action {
    .move(ids.map { Edit.Item(id: $0.idText) }, from: target, base: nil)
  }

  private func countingRemovals(_ remove: () throws -> Void) throws -> Int {
    let before: Int = try count
    if before > 0 { try remove() }
    return try before - count
  }

  private func apply(
    _ action: Edit.Action, at position: some PositionConvertible = Position.end, motion: Motion = .plain,
    keepingChildren: Bool = false
  ) throws {
    var edit: Edit = .init(action, in: target, at: .position(position.position), motion: motion, model: codec)
    edit.keepsChildren = keepingChildren
    try writer.apply(edit: edit)
  }
}

extension TypedListWriter where Item: ListItem {
  /// Stores each value as the model's ``ListCodable/listCoding`` upgrades it, and returns how many that changed. O(n).
  ///
  /// Reading needs none of this. Other programs do, and so do queries of a field that `upgrade` changes.
  ///
  /// Running or opening a query of a model with an `upgrade` takes a pass over the source, and throws if that changes
  /// its answer. After this call, older versions of the app have to write the new form too. A query also asks for this
  /// call if ListDB 1 stored a nested model that has styles of its own, since it used those of the outer one.
  @discardableResult
  public func storeUpgrades() throws -> Int {
    guard let range = try flatRange else { return 0 }
    var count: Int = 0
    try writer.edit(target.list) { editor in
      try editor.inSource(at: range) { source, indices in
        for index in indices {
          let old: (spot: Spot, record: Record) = try source.outgoingItem(at: index)
          guard let new = codec.upgraded(old.record), codec.isDecodable(old.record) else { continue }
          try source.update(old, to: new, droppingLegacyMark: !new.value.isLegacy)
          count += 1
        }
      }
    }
    return count
  }
}
