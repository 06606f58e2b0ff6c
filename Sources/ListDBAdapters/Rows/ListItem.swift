#if canImport(FoundationEssentials)
  import FoundationEssentials
#else
  import Foundation
#endif

/// An id that can be stored as text.
public protocol ListItemID: Hashable, Sendable {
  /// The id as the store and the command line see it.
  var idText: String { get }
}

extension String: ListItemID {
  /// The string itself.
  public var idText: String { self }
}

extension ListItemID where Self: BinaryInteger {
  /// The decimal digits.
  public var idText: String { String(self) }
}

extension Int: ListItemID {}
extension Int32: ListItemID {}
extension Int64: ListItemID {}
extension UInt32: ListItemID {}
extension UInt64: ListItemID {}

extension UUID: ListItemID {
  /// The UUID in capitals, as `Codable` writes it.
  public var idText: String { uuidString }
}

/// What an adapter can show: a ``ListItem``, or the ``AnyListItem`` of a mixed list.
public protocol ListElement: Equatable, Identifiable, Sendable where ID: ListItemID {}

/// A type whose values an adapter stores as JSON.
///
/// ```swift
/// struct Track: ListItem {  // Codable, Equatable, Identifiable and Sendable
///   let id: String
///   var title: String
/// }
/// ```
public protocol ListItem: ListElement, ListCodable {}

/// A row of an adapter: its item, or the reason why it could not be decoded.
public struct ListEntry<Item: ListElement>: Identifiable, Sendable {
  let row: HeldRow

  /// The stored id. It is empty if a ``LazyListAdapter`` could not read the row.
  public var id: String { row.id }
  /// The item, or `nil` if the row could not be decoded.
  public var item: Item? { row.item() }
  /// Why the row could not be decoded, or read.
  public var error: ListDBError? { row.error }
  /// The stored id of the item that it is a child of, or `nil` at the top level.
  public var parent: String? { row.nesting.parent }
  /// How many ancestors it has.
  public var depth: Int { row.nesting.depth }
  /// Whether it is folded, so that views hide its descendants.
  public var isCollapsed: Bool { row.nesting.isCollapsed }
  /// Whether it has children among the rows that it was read with.
  public var hasChildren: Bool { row.hasChildren }
  /// The stored kind.
  public var kind: String? { row.record.kind }
  /// The stored value.
  public var value: JSON { row.record.value }
}
