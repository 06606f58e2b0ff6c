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
public struct TypedQuery<Item: ListElement>: Sendable, Equatable {
  let codec: RowCodec<Item>
  private var definition: Result<ListQuery, ListDBError>

  init(codec: RowCodec<Item>, _ define: () throws -> ListQuery) {
    (self.codec, definition) = (codec, Result(catching: define).mapError(ListDBError.init(wrapping:)))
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
  public func filter(_ condition: ListCondition) -> TypedQuery {
    narrowed { try ListQuery(from: "", where: condition).resolved(in: Item.self).condition }
  }

  /// The same query, of the items that have words which start so, in some properties or else in any.
  public func search(_ words: String, in properties: [PartialKeyPath<Item>] = []) -> TypedQuery {
    changing { ($0.search, $0.searchFields) = (words, try properties.map(ListField.init)) }
  }

  /// The same query with its days, and `today`, in another zone than this process's.
  public func timeZone(_ zone: TimeZone) -> TypedQuery { changing { $0.timeZoneName = zone.identifier } }

  /// The definition, once it is known that the rows as they are stored give the answer that their models would.
  func query(for reader: ListReader) throws -> ListQuery {
    let query: ListQuery = try listQuery
    guard (Item.self as? any ListCodable.Type)?.listCoding.hasUpgrade == true else { return query }
    let (evaluator, editor): (QueryEvaluator, ListEditor) = try (
      QueryEvaluator(query), reader.editor(query.source.list)
    )
    try editor.forEachRun(in: editor.layout.region(of: query.source.part)?.range ?? 0..<0) { spot, records in
      for record in records { try requireUpgraded(record, in: spot.section, of: editor.layout, for: evaluator) }
    }
    return query
  }

  func requireUpgraded(_ stored: Record, in section: Key, of layout: Layout, for evaluator: QueryEvaluator) throws {
    guard let value = try? (Item.self as? any ListCodable.Type)?.listCoding.upgraded(stored.value),
      value != stored.value
    else { return }
    let upgraded: Record = .init(
      id: stored.id, kind: stored.kind, value: value.markedAsLegacy(if: stored.value.isLegacy))
    guard !evaluator.treatsAlike(stored, upgraded, in: section, of: layout), codec.isDecodable(stored) else { return }
    throw ListDBError(
      .invalidInput,
      "a query sees values as they are stored, and the upgrade of \(Item.self) changes what it reads of item "
        + "\(quoted(stored.id)); call storeUpgrades() first")
  }

  /// Has the store keep it, and gives the list that it is there.
  func open(in store: ListStore) throws -> (list: TypedList<Item>, lease: QueryLease) {
    let lease: QueryLease = try store.lease(listQuery) { _ = try query(for: $0) }
    return (TypedList(target: Target(list: lease.name), codec: codec), lease)
  }

  func open(in store: ListStore) async throws -> (list: TypedList<Item>, lease: QueryLease) {
    try await store.start(.writing) { try open(in: store) }.value
  }

  private func narrowed(by condition: () throws -> ListCondition?) -> TypedQuery {
    changing { $0.condition = .all(try [$0.condition, condition()].compactMap { $0 }) }
  }

  private func changing(_ change: (inout ListQuery) throws -> Void) -> TypedQuery {
    TypedQuery(codec: codec) {
      var query: ListQuery = try definition.get()
      try change(&query)
      return query
    }
  }
}

extension TypedQuery where Item: ListItem {
  /// The same query, of the items of which a predicate is true as well.
  public func filter(_ predicate: Predicate<Item>) -> TypedQuery { narrowed { ListCondition(predicate) } }
}

extension TypedList {
  /// A query whose fields are written as text, by the model's property names or its stored keys.
  @_disfavoredOverload
  public func query(
    where condition: ListCondition?, search: String = "", sortedBy sort: [ListSort] = [],
    groupedBy group: ListSort? = nil
  ) -> TypedQuery<Item> {
    TypedQuery(codec: codec) {
      try ListQuery(from: target, where: condition, search: search, sortedBy: sort, groupedBy: group).resolved(
        in: Item.self)
    }
  }
}

extension TypedList where Item: ListItem {
  /// The items of which a predicate is true and that have a search's words, in an order, with a section for each group.
  public func query(
    where predicate: Predicate<Item>? = nil, search: String = "", sortedBy sort: [TypedSort<Item>] = [],
    groupedBy group: TypedSort<Item>? = nil
  ) -> TypedQuery<Item> {
    TypedQuery(codec: codec) {
      try ListQuery(
        from: target, where: predicate.map(ListCondition.init), search: search,
        sortedBy: sort.map { try $0.sort(isGroup: false) },
        groupedBy: group?.sort(isGroup: true))
    }
  }

  /// A query that is sorted by one property.
  public func query(
    where predicate: Predicate<Item>? = nil, search: String = "", sortedBy sort: PartialKeyPath<Item>,
    groupedBy group: TypedSort<Item>? = nil
  ) -> TypedQuery<Item> {
    query(where: predicate, search: search, sortedBy: [.ascending(sort)], groupedBy: group)
  }

  /// A query with a section for each value of a property.
  public func query(
    where predicate: Predicate<Item>? = nil, search: String = "", sortedBy sort: [TypedSort<Item>] = [],
    groupedBy group: PartialKeyPath<Item>
  ) -> TypedQuery<Item> {
    query(where: predicate, search: search, sortedBy: sort, groupedBy: .ascending(group))
  }

  /// A query that is sorted by one property, with a section for each value of another.
  public func query(
    where predicate: Predicate<Item>? = nil, search: String = "", sortedBy sort: PartialKeyPath<Item>,
    groupedBy group: PartialKeyPath<Item>
  ) -> TypedQuery<Item> {
    query(where: predicate, search: search, sortedBy: [.ascending(sort)], groupedBy: .ascending(group))
  }
}
