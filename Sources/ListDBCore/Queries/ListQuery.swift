/// Picks, orders and groups the items of one list, section or named slice.
///
/// Run it once through a reader, or store it under a name, and it is a list that stays up to date:
///
/// ```swift
/// let unplayed = ListQuery(from: "library", where: ListField("played") == false, sortedBy: [.descending("day")])
/// let newest = try store.read { try $0.items(matching: unplayed, limit: 20) }
/// try store.write { try $0.setQuery("unplayed", to: unplayed) }
/// ```
public struct ListQuery: Sendable, Equatable {
  /// Where its items come from.
  public var source: Target
  /// What must be true of an item.
  public var condition: ListCondition?
  /// Words, each of which must start some word in some string of an item's value, ignoring case and accents. No
  /// character is special, so it can be whatever a user typed. If it is blank, it picks every item.
  public var search: String
  /// The order. Ties keep the source's.
  public var sort: [ListSort]
  /// The field that has a section for each of its values, and their order. `$section` keeps the source's sections.
  public var group: ListSort?

  /// Makes a query.
  public init(
    from source: some TargetConvertible, where condition: ListCondition? = nil, search: String = "",
    sortedBy sort: [ListSort] = [],
    groupedBy group: ListSort? = nil
  ) {
    self.source = source.target
    self.condition = condition
    self.search = search
    self.sort = sort
    self.group = group
  }

  /// Whether its items stand as they do in the source, without sections.
  package var keepsOrder: Bool { sort.isEmpty && group == nil }

  /// The paths into the value that it reads, each once.
  package var paths: [ListField] {
    var seen: Set<ListField> = []
    let fields: [ListField] = (condition?.fields ?? []) + sort.map(\.field) + [group?.field].compactMap { $0 }
    return fields.filter { !$0.keys.isEmpty && seen.insert($0).inserted }
  }

  /// The same items in the same order, under their list's sections unless a sort or a group takes them out of those.
  package var keepingSections: ListQuery {
    guard keepsOrder, source.isList else { return self }
    return ListQuery(from: source, where: condition, search: search, groupedBy: ListSort(ListField(root: .section)))
  }
}

/// One field to sort or group by.
///
/// Ascending order is null, false, true, numbers, text, and then arrays and objects, which tie. Text sorts ignoring case
/// and accents, then by its bytes, and the same in every locale.
///
/// ```swift
/// let order: [ListSort] = [.descending("due"), "title"]
/// let same = try ListSort.parse("due desc, title")
/// ```
public struct ListSort: Sendable, Hashable, CustomStringConvertible, ExpressibleByStringLiteral {
  /// The field.
  public var field: ListField
  /// Whether the greatest comes first.
  public var isDescending: Bool
  /// Whether text that is spelled as a JSON number counts as that number, as an imported cell should.
  public var isNumeric: Bool

  /// Makes a sort.
  public init(_ field: ListField, descending: Bool = false, numeric: Bool = false) {
    self.field = field
    isDescending = descending
    isNumeric = numeric
  }

  /// A field, which may be followed by `desc` and `numeric`.
  public init(stringLiteral text: String) { self = (try? QueryParser.group(text)) ?? .ascending(text) }

  /// The least first.
  public static func ascending(_ field: String, numeric: Bool = false) -> ListSort {
    ListSort(ListField(field), numeric: numeric)
  }

  /// The greatest first.
  public static func descending(_ field: String, numeric: Bool = false) -> ListSort {
    ListSort(ListField(field), descending: true, numeric: numeric)
  }

  /// Reads fields that commas separate, such as `due desc, title`. An error gives the column and the cause.
  public static func parse(_ text: String) throws -> [ListSort] { try QueryParser.sort(text) }

  /// The sort as text that ``parse(_:)`` reads.
  public var description: String { field.description + (isNumeric ? " numeric" : "") + (isDescending ? " desc" : "") }
}

/// A query as the store keeps it and the command line gives it. A part that is left out is empty.
package struct QueryText: Equatable, Sendable {
  package var source: String
  package var condition: String
  package var search: String
  package var sort: String
  package var group: String

  package init(source: String, condition: String = "", search: String = "", sort: String = "", group: String = "") {
    self.source = source
    self.condition = condition
    self.search = search
    self.sort = sort
    self.group = group
  }

  package init(_ query: ListQuery) {
    self.init(
      source: query.source.description, condition: query.condition?.description ?? "", search: query.search,
      sort: query.sort.map(\.description).joined(separator: ", "), group: query.group?.description ?? "")
  }

  package var sourceList: String { Target(source).list }

  package func parse() throws -> ListQuery {
    try ListQuery(
      from: Target(source), where: condition.isBlank ? nil : QueryParser.condition(condition), search: search,
      sortedBy: sort.isBlank ? [] : QueryParser.sort(sort), groupedBy: group.isBlank ? nil : QueryParser.group(group))
  }

  package static func == (left: QueryText, right: QueryText) -> Bool { left.parts == right.parts }

  private var parts: [Key] { [source, condition, search, sort, group].map(Key.init) }
}

extension String {
  package var isBlank: Bool { unicodeScalars.allSatisfy(\.properties.isWhitespace) }
}
