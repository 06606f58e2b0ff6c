#if canImport(FoundationEssentials)
  import FoundationEssentials
#else
  import Foundation
#endif

/// What to pick from a ``TypedList``, and in which order. It is a value, and belongs to no store.
///
/// ```swift
/// let named = TypedList<Track>("library").query(where: #Predicate { !$0.title.isEmpty }, sortedBy: \.title)
/// let rows = try LazyListAdapter(store: store, query: named)  // stays up to date
/// let first = try store.read { try $0.items(matching: named, limit: 10) }
/// ```
///
/// It follows the model's `CodingKeys`, key style, dates and defaults. Making one never throws: what cannot be translated is
/// reported, with the reason, when it is used.
///
/// A `#Predicate` means what it does in Swift, and may use:
///
/// - stored properties that are compared with values, and ranges;
/// - `&&`, `||`, `!`, `?:`, `?.`, `??` and `if let`;
/// - enums, and what they compute;
/// - `contains`, `contains(where:)`, `allSatisfy`, `isEmpty`, `count`, subscripts and `starts(with:)`, and on Apple
///   platforms `localizedStandardContains`;
/// - the clock, as in `$0.due.timeIntervalSinceNow < 0` and `$0.due.daysFromToday <= 7`. A captured `Date` stays fixed.
///
/// Computed properties, arithmetic and comparing two properties are not translated. Nor is a property that
/// `init(from:)` trims, clamps or also reads under another key. To find a model's keys, its defaults and an enum's case
/// for unknown values, the query tries `init(from:)` on made-up values, so that has to throw on one that it rejects,
/// and not trap.
public struct TypedQuery<Item: ListElement>: Sendable, Equatable {
  let codec: RowCodec<Item>
  /// The model of the rows that it picks, which is its own unless it has totals.
  var source: SourceModel
  /// What Swift says of the predicates that its condition was made from.
  var predicates: [@Sendable (Item) -> Bool] = []
  private var definition: Result<ListQuery, ListDBError>

  init(codec: RowCodec<Item>, source: SourceModel? = nil, _ define: () throws -> ListQuery) {
    (self.codec, self.source) = (codec, source ?? SourceModel(codec: codec))
    definition = Result(catching: define).mapError(ListDBError.init(wrapping:))
  }

  /// The query as the store and the command line run it.
  public var listQuery: ListQuery {
    get throws {
      let query: ListQuery = try definition.get()
      if let failure = query.condition?.failure { throw failure }
      return query
    }
  }

  /// Compares definitions.
  public static func == (left: TypedQuery, right: TypedQuery) -> Bool { left.definition == right.definition }

  /// The same query, of the items that also meet a condition. Its fields are the model's properties or their stored keys.
  ///
  /// A field that the model lacks is an error.
  public func filter(_ condition: ListCondition) -> TypedQuery {
    narrowed { try ListQuery(from: "", where: condition).resolved(in: Item.self).condition }
  }

  /// The same query, of the items that have words which start so, in some properties or else in any.
  public func search(_ words: String, in properties: [PartialKeyPath<Item>] = []) -> TypedQuery {
    changingRows { ($0.search, $0.searchFields) = (words, try properties.map { try stored(ListField($0)) }) }
  }

  /// The same query with the ancestors of the items that it picks, which makes it an outline. It then takes no sort.
  public func keepingAncestors() -> TypedQuery { changingRows { $0.keepsAncestors = true } }

  /// The same query in another order. Totals are sorted by their own properties.
  public func sorted(by sort: TypedSort<Item>...) -> TypedQuery { sorted(by: sort) }

  /// The same query in the order of one property.
  public func sorted(by property: PartialKeyPath<Item>, order: SortOrder = .forward) -> TypedQuery {
    sorted(by: [TypedSort(property, order: order)])
  }

  /// The same query with a section for each group, or for totals an item. `"$section"` keeps the source's sections.
  public func grouped(by group: TypedSort<Item>) -> TypedQuery {
    changingRows { $0.group = try stored(group.sort(isGroup: true)) }
  }

  /// The same query with a group for each value of a property.
  public func grouped(by property: PartialKeyPath<Item>) -> TypedQuery { grouped(by: .ascending(property)) }

  /// The same query with its days, and `today`, in another zone than this process's.
  public func timeZone(_ zone: TimeZone) -> TypedQuery { changing { $0.timeZoneName = zone.identifier } }

  func sorted(by sort: [TypedSort<Item>]) -> TypedQuery {
    changing { $0.sort = try sort.map { try stored($0.sort(isGroup: false)) } }
  }

  /// The definition, once it has passed the checks of its source's model.
  func query(for reader: ListReader) throws -> ListQuery {
    try source.check(listQuery, in: reader)
    return try listQuery
  }

  /// Whether a row that the store has picked may be removed: it is not a newer version's, and Swift agrees.
  func confirms(_ record: Record, in query: ListQuery) -> Bool {
    guard let item = try? codec.read(record) else { return false }
    // Swift would count days in this process's zone, which need not be the query's.
    return query.usesClock || predicates.allSatisfy { $0(item) }
  }

  /// Has the store keep it, and gives the list that it is there.
  func open(in store: ListStore) throws -> (list: TypedList<Item>, lease: QueryLease) {
    // It is checked even if the store has it already, since that may be for another version of the model.
    opened(by: try store.lease(store.read(query(for:))))
  }

  func open(in store: ListStore) async throws -> (list: TypedList<Item>, lease: QueryLease) {
    // The check may take a pass over the source, which writes should not have to wait behind.
    let checked: ListQuery = try await store.read { try query(for: $0) }
    return opened(by: try await store.start(.writing) { try store.lease(checked) }.value)
  }

  /// A field of its model as the source's items have it.
  func stored(_ field: ListField) throws -> ListField {
    guard Item.self is any JoinedRow.Type else { return field }
    return try field.unjoined(source.references.map(\.field), hasTextID: isTextID(Item.ID.self))
  }

  /// The definition with a change that is about the rows which it picks.
  func definition(changingRows change: (inout ListQuery) throws -> Void) throws -> ListQuery {
    var query: ListQuery = try definition.get()
    guard query.totals.isEmpty else {
      throw ListDBError(
        .invalidInput,
        "filter, search, group and include before taking totals; to filter those, use an adapter's results(where:)")
    }
    try change(&query)
    return query
  }

  private func opened(by lease: QueryLease) -> (list: TypedList<Item>, lease: QueryLease) {
    (TypedList(target: Target(list: lease.name), codec: codec), lease)
  }

  private func stored(_ sort: ListSort) throws -> ListSort {
    var stored: ListSort = sort
    stored.field = try self.stored(sort.field)
    return stored
  }

  private func narrowed(by condition: () throws -> ListCondition?) -> TypedQuery {
    changingRows {
      $0.condition = .all(try [$0.condition, condition()?.replacingFields(with: stored)].compactMap { $0 })
    }
  }

  private func changingRows(_ change: (inout ListQuery) throws -> Void) -> TypedQuery {
    changing { $0 = try definition(changingRows: change) }
  }

  private func changing(_ change: (inout ListQuery) throws -> Void) -> TypedQuery {
    var changed: TypedQuery = self
    changed.definition = Result {
      var query: ListQuery = try definition.get()
      try change(&query)
      return query
    }.mapError(ListDBError.init(wrapping:))
    return changed
  }
}

extension TypedQuery where Item: ListItem {
  /// The same query, of the items of which a predicate is true as well.
  public func filter(_ predicate: Predicate<Item>) -> TypedQuery {
    var query: TypedQuery = narrowed { ListCondition(predicate) }
    query.predicates.append { (try? predicate.evaluate($0)) == true }
    return query
  }
}
