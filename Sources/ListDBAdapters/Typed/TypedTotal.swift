/// A figure to work out from a query's items, and the property of another model that it goes into.
///
/// ```swift
/// struct Shelf: ListItem {
///   let id: String  // the group
///   var count: Int
///   var first: String?
/// }
/// let shelves = TypedList<Track>("library").query(groupedBy: .initial(\.title))
///   .totals(Shelf.self, .count(as: \.count), .min(\.title, as: \.first))
/// ```
///
/// Each passes over `nil` and empty text, and takes every element of an array.
public struct TypedTotal<Item: ListItem, Row: ListItem>: Sendable, ExpressibleByStringLiteral {
  /// Its field is the model's, unless it was given as text.
  fileprivate let totals: Result<[ListTotal], any Error>
  fileprivate let isText: Bool

  /// Totals as ``ListTotal/parse(_:)`` reads them, by stored keys. They can go through an array of references, as no key path can.
  public init(stringLiteral text: String) { (totals, isText) = (Result { try ListTotal.parse(text) }, true) }

  private init(_ function: ListTotal.Function, of property: PartialKeyPath<Item>?, as result: PartialKeyPath<Row>) {
    (totals, isText) = (Result { [try ListTotal(function, of: property, as: result)] }, false)
  }

  /// The number of items, or of the values that they have in a property.
  public static func count(_ property: PartialKeyPath<Item>? = nil, as result: KeyPath<Row, Int>) -> TypedTotal {
    TypedTotal(.count, of: property, as: result)
  }

  /// The exact sum of some numbers, or 0. Of a `Bool`, it is how many are true.
  public static func sum(_ property: PartialKeyPath<Item>, as result: KeyPath<Row, some Numeric>) -> TypedTotal {
    TypedTotal(.sum, of: property, as: result)
  }

  /// The least of some numbers, texts or dates, or `nil` if there are none.
  public static func min<Value>(_ property: PartialKeyPath<Item>, as result: KeyPath<Row, Value?>) -> TypedTotal {
    TypedTotal(.min, of: property, as: result)
  }

  /// The greatest of some numbers, texts or dates, or `nil` if there are none.
  public static func max<Value>(_ property: PartialKeyPath<Item>, as result: KeyPath<Row, Value?>) -> TypedTotal {
    TypedTotal(.max, of: property, as: result)
  }

  /// The mean of some numbers, or `nil` if there are none.
  public static func avg(_ property: PartialKeyPath<Item>, as result: KeyPath<Row, Double?>) -> TypedTotal {
    TypedTotal(.avg, of: property, as: result)
  }
}

extension TypedQueryConvertible where Item: ListItem {
  /// A query of totals, with a row for each group, or one in all if there is no group. A row's id is its group's, as text.
  ///
  /// Under `"$section"`, an empty section has its row too. An item that is grouped by an array counts for each element.
  public func totals<Row: ListItem>(_ row: Row.Type, _ first: TypedTotal<Item, Row>, _ others: TypedTotal<Item, Row>...)
    -> TypedQuery<Row>
  {
    let rows: TypedQuery<Item> = typedQuery
    return TypedQuery(codec: .codable, source: rows.source) {
      try rows.definition { query in
        query.totals = try ([first] + others).flatMap { given in
          try given.totals.get().map { total in
            var stored: ListTotal = total
            if !given.isText { stored.field = try total.field.map(rows.stored) }
            return stored
          }
        }
        // A search of whole rows goes on looking at what they had included.
        if !query.include.isEmpty && query.searchFields.isEmpty && !query.search.isEmpty {
          query.searchFields = [ListField(keys: [])] + query.include
        }
        (query.include, query.sort) = ([], [])
      }
    }
  }
}
