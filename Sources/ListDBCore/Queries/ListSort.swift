/// One field to sort or group by.
///
/// Ascending order is false, true, numbers and times, text, UUIDs, and then arrays and objects, which tie. Text is in Unicode's
/// default order, with runs of digits by their value, and the same in every locale. Null and empty come last either way.
///
/// ```swift
/// let order: [ListSort] = [.descending("due"), "title"]
/// let same = try ListSort.parse("due desc, title")
/// ```
///
/// Text ignores case and accents. The default order covers Latin, Greek and Cyrillic letters, and others go by their
/// code points. Texts that then tie are in the order of their bytes.
public struct ListSort: Sendable, Hashable, CustomStringConvertible, ExpressibleByStringLiteral {
  /// The field.
  public var field: ListField
  /// Whether the greatest comes first.
  public var isDescending: Bool
  /// Whether text that is spelled as a JSON number counts as that number, as an imported cell should. Other text then
  /// follows the numbers in both directions.
  public var isNumeric: Bool
  /// Whether null and empty values come first.
  public var hasNullsFirst: Bool = false
  /// Whether text sorts by its bytes, as a ULID, a hash or a fractional index should.
  public var isExact: Bool = false
  /// Values that come in this order, before any others: an enum's cases.
  var order: [JSON] = []

  /// Makes a sort.
  public init(_ field: ListField, descending: Bool = false, numeric: Bool = false) {
    self.field = field
    isDescending = descending
    isNumeric = numeric
  }

  /// A field, which may be followed by `desc`, `numeric`, `exactly` and `nulls first`.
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
  public var description: String {
    let words: [String?] = [
      field.description, order.isEmpty ? nil : "in (\(order.map(QueryParser.spelling(of:)).joined(separator: ", ")))",
      isNumeric ? "numeric" : nil, isExact ? "exactly" : nil, isDescending ? "desc" : nil,
      hasNullsFirst ? "nulls first" : nil,
    ]
    return words.compactMap { $0 }.joined(separator: " ")
  }
}
