/// One figure that a ``ListQuery`` works out for each group, or for all that it picks.
///
/// ```swift
/// let lengths = ListQuery(from: "entries", groupedBy: "$section", totals: [.count(), .sum("track.seconds", as: "seconds")])
/// let same = try ListTotal.parse("count, sum(track.seconds) as seconds")
/// ```
///
/// Each passes over null and empty values, and takes every element of an array.
///
/// Text that is spelled as a number counts as one. Under `$section` each section has a row, also an empty one. An item
/// that is grouped by an array counts for each element, and grouped by `lines.product`, `sum(lines.qty)` takes each
/// line for its own product. A stored query of totals keeps no items: only each group's counts and sums, and for `min`
/// and `max` how often each value occurs.
public struct ListTotal: Sendable, Equatable, CustomStringConvertible {
  package enum Function: String, Sendable, CaseIterable {
    case count, sum, min, max, avg

    var adds: Bool { self == .sum || self == .avg }
    var orders: Bool { self == .min || self == .max }
  }

  let function: Function
  /// `nil` for the count of the items themselves.
  package var field: ListField?
  /// Its key in the result's values. By default that is its function's name.
  public let name: String

  package init(_ function: Function, of field: ListField?, as name: String?) {
    (self.function, self.field, self.name) = (function, field, name ?? function.rawValue)
  }

  /// The number of items, or of the values that they have in a field.
  public static func count(_ field: String? = nil, as name: String? = nil) -> ListTotal {
    ListTotal(.count, of: field.map { ListField($0) }, as: name)
  }

  /// The exact sum of a field's numbers, or 0 if there are none. `true` counts as 1.
  public static func sum(_ field: String, as name: String? = nil) -> ListTotal {
    ListTotal(.sum, of: ListField(field), as: name)
  }
  /// The first of a field's values in a numeric sort, or null.
  public static func min(_ field: String, as name: String? = nil) -> ListTotal {
    ListTotal(.min, of: ListField(field), as: name)
  }
  /// The last of them, or null.
  public static func max(_ field: String, as name: String? = nil) -> ListTotal {
    ListTotal(.max, of: ListField(field), as: name)
  }
  /// The mean of a field's numbers, or null.
  public static func avg(_ field: String, as name: String? = nil) -> ListTotal {
    ListTotal(.avg, of: ListField(field), as: name)
  }

  /// Reads totals that commas separate. An error gives the column and the cause.
  public static func parse(_ text: String) throws -> [ListTotal] { try QueryParser.totals(text) }

  /// The total as text that ``parse(_:)`` reads.
  public var description: String {
    function.rawValue + (field.map { "(\($0))" } ?? "")
      + (name == function.rawValue ? "" : " as " + QueryParser.spelling(ofKey: name))
  }
}
