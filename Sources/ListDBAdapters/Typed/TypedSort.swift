#if canImport(FoundationEssentials)
  import FoundationEssentials
#else
  import Foundation
#endif

/// A property of a model to sort or group by. Where one ascending property is enough, its key path does as well.
///
/// ```swift
/// let byTitle = TypedList<Track>("library").query(sortedBy: [.descending(\.title), .ascending(\.id)], groupedBy: .initial(\.title))
/// ```
///
/// Text is in the order of a ``ListSort``, and `nil` comes last. An enum is in the order of its `<`, or else of its integer raw
/// values, or else of its cases.
public struct TypedSort<Item: ListElement>: Sendable, ExpressibleByStringLiteral {
  /// A group's property may be of a type that has no order.
  private var asSort: Result<ListSort, any Error>
  private var asGroup: Result<ListSort, any Error>

  /// A field as a ``ListSort`` spells it, by the property's name or its stored key.
  public init(stringLiteral text: String) {
    asSort = Result {
      try ListQuery(from: "", sortedBy: [ListSort(stringLiteral: text)]).resolved(in: Item.self).sort[0]
    }
    asGroup = asSort
  }

  init(_ property: PartialKeyPath<Item>, order: SortOrder) {
    self = order == .reverse ? .descending(property) : .ascending(property)
  }

  private init(_ property: PartialKeyPath<Item>, function: String? = nil) {
    asSort = Result { try ListSort(property, function: function, isGroup: false) }
    asGroup = asSort.flatMapError { _ in Result { try ListSort(property, function: function, isGroup: true) } }
  }

  /// The least first.
  public static func ascending(_ property: PartialKeyPath<Item>) -> TypedSort { TypedSort(property) }
  /// The greatest first.
  public static func descending(_ property: PartialKeyPath<Item>) -> TypedSort { TypedSort(property).descending }
  /// A date's day in the query's time zone. Its section's id is like `2026-12-25`.
  public static func day(_ date: PartialKeyPath<Item>) -> TypedSort { TypedSort(date, function: "day") }
  /// A date's month, like `2026-12`.
  public static func month(_ date: PartialKeyPath<Item>) -> TypedSort { TypedSort(date, function: "month") }
  /// A date's year.
  public static func year(_ date: PartialKeyPath<Item>) -> TypedSort { TypedSort(date, function: "year") }
  /// A text's first letter, as a capital without its accent, or `#`.
  public static func initial(_ text: PartialKeyPath<Item>) -> TypedSort { TypedSort(text, function: "initial") }

  /// The same with the greatest first.
  public var descending: TypedSort { setting(\.isDescending) }
  /// The same with `nil` and empty text first.
  public var nullsFirst: TypedSort { setting(\.hasNullsFirst) }
  /// The same with text in the order of its bytes, as a ULID or a fractional index needs.
  public var exactly: TypedSort { setting(\.isExact) }

  func sort(isGroup: Bool) throws -> ListSort { try (isGroup ? asGroup : asSort).get() }

  private func setting(_ flag: WritableKeyPath<ListSort, Bool>) -> TypedSort {
    func set(_ sort: ListSort) -> ListSort {
      var changed: ListSort = sort
      changed[keyPath: flag] = true
      return changed
    }
    var changed: TypedSort = self
    (changed.asSort, changed.asGroup) = (asSort.map(set), asGroup.map(set))
    return changed
  }
}
