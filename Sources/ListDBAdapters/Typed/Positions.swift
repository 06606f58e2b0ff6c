#if canImport(FoundationEssentials)
  import FoundationEssentials
#else
  import Foundation
#endif

/// A ``Position``, or an index as an `Int`.
public protocol PositionConvertible: Sendable {
  /// The position that it stands for.
  var position: Position { get }
}

extension Position: PositionConvertible {
  /// The position itself.
  public var position: Position { self }
}

extension Int: PositionConvertible {
  /// The position of this index.
  public var position: Position { .index(self) }
}

extension Optional: PositionConvertible where Wrapped == Int {
  /// The position of this index, or else the end.
  public var position: Position { map(Position.index) ?? .end }
}

/// These yield to the cases of the same names.
extension PositionConvertible where Self == Position {
  /// After the last item.
  @_disfavoredOverload
  public static var end: Position { Position.end }
  /// The index that the item has afterwards.
  @_disfavoredOverload
  public static func index(_ index: Int) -> Position { index.position }
  /// Just before the item with a model's id, as its sibling.
  @_disfavoredOverload
  public static func before(_ id: some ListItemID) -> Position { Position.before(id.idText) }
  /// Just after the item with a model's id and all its descendants, as its next sibling.
  @_disfavoredOverload
  public static func after(_ id: some ListItemID) -> Position { Position.after(id.idText) }
  /// As the last child of the item with a model's id.
  @_disfavoredOverload
  public static func under(_ id: some ListItemID) -> Position { Position.under(id.idText) }
}

extension ListItemID {
  /// What it takes to remove its item. A store of version 1 may have a `UUID` in both cases, and both are this id.
  var spellings: [String] { [idText] + [self is UUID ? idText.otherUUIDCase : nil].compactMap { $0 } }
}

extension ItemReference {
  /// The item with a model's id.
  @_disfavoredOverload
  public static func id(_ id: some ListItemID) -> ItemReference { .id(id.idText) }
}

extension WindowExtent {
  /// So many rows around the item with a model's id.
  @_disfavoredOverload
  public static func around(id: some ListItemID, count: Int) -> WindowExtent { around(id: id.idText, count: count) }
}

extension ListReader {
  /// The index of the item with a model's id in a target, or `nil` if it is not there. O(log n).
  public func index(of id: some ListItemID, in target: some TargetConvertible) throws -> Int? {
    try index(of: id.idText, in: target)
  }
}

extension ListStore {
  /// Visits the kept changes that inserted, moved, updated or removed the item with a model's id, oldest first.
  @_disfavoredOverload
  public func history(
    of target: (any TargetConvertible)? = nil, id: some ListItemID, author: String? = nil, last: Int? = nil,
    _ body: (ListChange) throws -> Void
  ) throws {
    try history(of: target, id: Optional(id.idText), author: author, last: last, body)
  }
}
