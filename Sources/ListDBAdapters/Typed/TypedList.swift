/// A list, section, slice or stored query together with the type of its items. It loads nothing, and belongs to no store.
///
/// Give it to a reader, a writer or a feed, on any thread:
///
/// ```swift
/// let (waiting, played) = (TypedList<Track>("queue"), TypedList<Track>("played"))
/// try store.write { writer in
///   if let next = try writer[waiting].popFirst() { try writer[played].insert(next) }
/// }
/// let titles = try store.read { try $0[played].items() }.map(\.title)
/// ```
public struct TypedList<Item: ListElement>: TargetConvertible {
  /// What it stands for.
  public let target: Target
  let codec: RowCodec<Item>

  /// One of its list's sections.
  public func section(_ id: String) -> TypedList {
    TypedList(target: Target(list: target.list, section: id), codec: codec)
  }

  /// The section that is named after an item, as a playlist's is.
  public func section(_ id: some ListItemID) -> TypedList { section(id.idText) }

  /// One of its list's named slices.
  public func slice(named name: String) -> TypedList {
    TypedList(target: Target(list: target.list, slice: name), codec: codec)
  }
}

extension TypedList where Item: ListItem {
  /// Names a target whose items are of one model.
  public init(_ target: some TargetConvertible) { self.init(target: target.target, codec: .codable) }
}

extension ListReader {
  /// A target's items as models. A ``ListWriter`` has its own subscript, which also edits.
  @_disfavoredOverload
  public subscript<Item>(list: TypedList<Item>) -> TypedListReader<Item> { TypedListReader(of: list, in: self) }
}

/// Reads a ``TypedList``. It works only as long as its ``ListReader``.
///
/// A target that does not exist is empty. Reading a row that cannot be decoded throws ``ListDBError/Code/undecodable``
/// and names it, except through ``entries(in:)``.
public class TypedListReader<Item: ListElement> {
  let target: Target
  let codec: RowCodec<Item>
  let reader: ListReader
  /// For reading items one at a time.
  private lazy var decoder: RowCodec<Item>.Decoder = codec.makeDecoder()

  init(of list: TypedList<Item>, in reader: ListReader) {
    (target, codec, self.reader) = (list.target, list.codec, reader)
  }

  var list: TypedList<Item> { TypedList(target: target, codec: codec) }

  /// The number of rows, decodable or not.
  public var count: Int { get throws { try flatRange?.count ?? 0 } }

  /// The first item, if there is one. O(log n).
  public var first: Item? { get throws { try item(at: 0) } }

  /// The last item, if there is one. O(log n).
  public var last: Item? { get throws { try item(at: count - 1) } }

  /// The item at an index, or `nil` if that is out of range. O(log n).
  public func item(at index: Int) throws -> Item? {
    guard let whole = try flatRange, (0..<whole.count).contains(index) else { return nil }
    let editor: ListEditor = try reader.editor(target.list)
    let spot: Spot = editor.layout.run(at: whole.lowerBound + index).spot
    return try codec.items(of: editor.table.packedRecords(at: spot, count: 1), by: decoder).first
  }

  /// The item with an id, if it is here. O(log n).
  public func item(id: Item.ID) throws -> Item? { try index(of: id).flatMap(item(at:)) }

  /// Those of the items with these ids that are here, in the order of the ids. O(log n) each.
  public func items(ids: some Sequence<Item.ID>) throws -> [Item] { try ids.compactMap(item(id:)) }

  /// The index of the item with an id, if it is here. O(log n).
  public func index(of id: Item.ID) throws -> Int? {
    try flatRange == nil ? nil : reader.index(of: id.idText, in: target)
  }

  /// All the items.
  public func items() throws -> [Item] { try items(in: 0..<Int.max) }

  /// The items in a range, which is clamped.
  public func items(in range: Range<Int>) throws -> [Item] {
    guard let whole = try flatRange else { return [] }
    return try codec.items(
      in: range.clamped(to: 0..<whole.count).shifted(by: whole.lowerBound), of: reader.editor(target.list))
  }

  /// Visits all the items, or those in a range, holding only a few at a time.
  public func forEachItem(in range: Range<Int>? = nil, _ body: (Item) throws -> Void) throws {
    if try flatRange != nil { try reader.forEachItem(in: target, range: range) { try body(decode($0)) } }
  }

  /// All the rows, or those in a range, each with its item or the reason why it has none.
  public func entries(in range: Range<Int>? = nil) throws -> [ListEntry<Item>] {
    guard let whole = try flatRange, case let editor = try reader.editor(target.list) else { return [] }
    return try reader.items(in: target, range: range).map {
      let hasChildren: Bool = try editor.hasChildren(at: whole.lowerBound + $0.index, before: editor.layout.count)
      return ListEntry(row: codec.hold($0.record).withChildren(hasChildren))
    }
  }

  /// The item that an item is a child of, wherever in the list that is. It throws if the item is not here. O(log n).
  public func parent(of id: Item.ID) throws -> Item? { try reader.parent(of: .id(id), in: target).map(decode) }

  /// An item's children, wherever in the list they are. It throws if the item is not here. O(log n) each.
  public func children(of id: Item.ID) throws -> [Item] { try reader.children(of: .id(id), in: target).map(decode) }

  var flatRange: Range<Int>? { get throws { try reader.editor(target.list).layout.region(of: target.part)?.range } }

  private func decode(_ row: StoredItem) throws -> Item { try codec.item(of: row.record) }
}
