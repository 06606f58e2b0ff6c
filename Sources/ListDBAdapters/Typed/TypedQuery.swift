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
  /// Those that its condition was made from.
  private(set) var predicates: [Predicate<Item>]
  private var definition: Result<ListQuery, ListDBError>

  init(codec: RowCodec<Item>, predicates: [Predicate<Item>] = [], _ define: () throws -> ListQuery) {
    (self.codec, self.predicates) = (codec, predicates)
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
  public func filter(_ condition: ListCondition) -> TypedQuery {
    narrowed { try ListQuery(from: "", where: condition).resolved(in: Item.self).condition }
  }

  /// The same query, of the items that have words which start so, in some properties or else in any.
  public func search(_ words: String, in properties: [PartialKeyPath<Item>] = []) -> TypedQuery {
    changing { ($0.search, $0.searchFields) = (words, try properties.map(ListField.init)) }
  }

  /// The same query with its days, and `today`, in another zone than this process's.
  public func timeZone(_ zone: TimeZone) -> TypedQuery { changing { $0.timeZoneName = zone.identifier } }

  /// Has the store keep it, and gives the list that it is there.
  func open(in store: ListStore) throws -> (list: TypedList<Item>, lease: QueryLease) {
    // It is checked even if the store has it already, since that may be for another version of the model.
    let lease: QueryLease = try store.lease(store.read(query(for:)))
    return (TypedList(target: Target(list: lease.name), codec: codec), lease)
  }

  func open(in store: ListStore) async throws -> (list: TypedList<Item>, lease: QueryLease) {
    try await store.start(.writing) { try open(in: store) }.value
  }

  private func narrowed(by condition: () throws -> ListCondition?) -> TypedQuery {
    changing { $0.condition = .all(try [$0.condition, condition()].compactMap { $0 }) }
  }

  private func changing(_ change: (inout ListQuery) throws -> Void) -> TypedQuery {
    TypedQuery(codec: codec, predicates: predicates) {
      var query: ListQuery = try definition.get()
      try change(&query)
      return query
    }
  }
}

extension TypedQuery where Item: ListItem {
  /// The same query, of the items of which a predicate is true as well.
  public func filter(_ predicate: Predicate<Item>) -> TypedQuery {
    var query: TypedQuery = narrowed { ListCondition(predicate) }
    query.predicates.append(predicate)
    return query
  }
}
