/// A store's queries and search indexes, as a writer remembers them between transactions. It reads each when it is first
/// asked for, so that a write pays only for the queries on what it edits.
final class Catalog {
  private(set) var version: Int
  private let table: CatalogTable
  /// `nil` for a name that is no query's.
  private var byName: [Key: StoredQuery?] = [:]
  private var bySource: [Target: [StoredQuery]] = [:]
  private var indexed: [Key: SearchScope?] = [:]

  init(in table: CatalogTable) throws { (self.table, version) = (table, try table.version()) }

  func query(named name: String) throws -> StoredQuery? {
    if let known = byName[Key(name)] { return known }
    let query: StoredQuery? = try table.query(named: name).map { StoredQuery(name: name, text: $0) }
    byName[Key(name)] = .some(query)
    return query
  }

  /// The queries that start from a section or else from a whole list, which takes in those that start from its slices.
  func queries(from target: Target) throws -> [StoredQuery] {
    if let known = bySource[target] { return known }
    let queries: [StoredQuery] = try table.queries(from: target, orItsSlices: target.isList).map(remember)
    bySource[target] = queries
    return queries
  }

  func queries(fromAnyPartOf list: String) throws -> [StoredQuery] {
    try table.queries(fromAnyPartOf: list).map(remember)
  }

  func indexScope(of list: String) throws -> SearchScope? {
    if let known = indexed[Key(list)] { return known }
    let scope: SearchScope? = try table.indexScope(of: list)
    indexed[Key(list)] = .some(scope)
    return scope
  }

  /// Called when this writer has changed the tables. `query` is the name of one that came, changed or went.
  func didChange(query: String?) throws {
    if let query { byName.removeValue(forKey: Key(query))??.backlog = QueryBacklog() }
    (version, bySource, indexed) = (try table.version(), [:], [:])
  }

  /// Bounds what it remembers. Called between transactions, when no query has a backlog.
  func trimCache() {
    if byName.count + bySource.count + indexed.count > 1 << 16 { (byName, bySource, indexed) = ([:], [:], [:]) }
  }

  /// A name has one object, which has the backlog.
  private func remember(_ name: String, _ text: QueryText) -> StoredQuery {
    let query: StoredQuery = byName[Key(name)].flatMap { $0 } ?? StoredQuery(name: name, text: text)
    byName[Key(name)] = query
    return query
  }
}

/// A stored query, ready to be kept up to date.
final class StoredQuery {
  let name: String
  let text: QueryText
  /// The name of its source's list.
  let source: String
  /// What the open transaction has done to the source, and the query's list does not show yet.
  var backlog: QueryBacklog = .init()
  /// A definition that is damaged fails only the work that needs it, so it can still be replaced or removed.
  private lazy var compiled: Result<QueryEvaluator, any Error> = .init { try QueryEvaluator(text.definition(of: name)) }

  init(name: String, text: QueryText) { (self.name, self.text, source) = (name, text, text.sourceList) }

  var evaluator: QueryEvaluator { get throws { try compiled.get() } }

  func evaluator(at now: Double) throws -> QueryEvaluator {
    try evaluator.now = now
    return try evaluator
  }
}

extension QueryText {
  /// Parses what was stored, and so was valid then.
  func definition(of name: String) throws -> ListQuery {
    do {
      return try parse()
    } catch {
      throw ListDBError.corrupt("query \(quoted(name)) has an \(error); set it again, or remove it")
    }
  }
}
