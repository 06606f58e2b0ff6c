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
///
/// A value that has no `id`, such as one from a script, decodes with its item's id if the model's type can hold it. An
/// item whose id is a UUID keeps the case that it was first stored with. If an edit changes the id, the item is
/// replaced.
///
/// Large reads and writes are coded on several threads, so `init(from:)` and `encode(to:)` must not wait for the main
/// actor.
///
/// A write stores only what encodes differently; the model's `==` plays no part, and neither does the order of a set or
/// a dictionary. So an `encode(to:)` that copies a set into an array should sort it. Of the stored value:
///
/// - Unknown fields stay, in nested objects too, and unchanged fields keep their order and spelling. What a default or
///   an upgrade supplied is not written.
/// - A field that is set to `nil` goes with all that is in it, and so does the old case of an enum.
/// - An element of a collection keeps its unknown fields if it has the same `id` or dictionary key. Elements that the
///   decoder passes over stay too.
/// - Array elements without an `id` are matched by value, and then by place. `[1, 2]` becoming `[2, 3]` is taken as a
///   removal and an addition, and replacing an element as editing it, so unknown fields can go or land on another
///   element.
/// - An unknown field goes if the decoder would read it in place of the change, as it may a field's former name.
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
