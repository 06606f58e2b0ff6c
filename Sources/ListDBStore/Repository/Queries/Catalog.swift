/// A store's queries, search indexes and references, as a writer remembers them between transactions. It reads each when it is first
/// asked for, so that a write pays only for the queries on what it edits.
final class Catalog {
  private(set) var version: Int
  private(set) var references: ReferenceSet
  private(set) var hasTotals: Bool
  private var includedLists: Set<Int>
  private let table: CatalogTable
  /// `nil` for a name that is no query's.
  private var byName: [Key: StoredQuery?] = [:]
  private var bySource: [Target: [StoredQuery]] = [:]
  private var byJoinedList: [Key: [StoredQuery]] = [:]
  private var indexed: [Key: SearchScope?] = [:]

  init(in table: CatalogTable) throws {
    self.table = table
    (version, references, hasTotals) = try (table.version(), ReferenceTable(db: table.db).all(), table.hasTotals())
    includedLists = try InclusionTable(db: table.db).lists()
  }

  /// Whether an item that is removed from a list has to stay findable by its id. Past rows of a query may still include it after
  /// their reference has gone.
  func isReferredTo(_ list: ListRows) -> Bool {
    !references.to(list.name).isEmpty || list.id.map(includedLists.contains) == true
  }

  func query(named name: String) throws -> StoredQuery? {
    if let known = byName[Key(name)] { return known }
    let query: StoredQuery? = try table.query(named: name).map {
      StoredQuery(name: name, text: $0, references: references)
    }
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

  /// The queries that go through a reference to a list.
  func queries(joining list: String) throws -> [StoredQuery] {
    guard !references.to(list).isEmpty else { return [] }
    if let known = byJoinedList[Key(list)] { return known }
    let queries: [StoredQuery] = try references.lists(reaching: list).flatMap {
      try self.queries(fromAnyPartOf: $0.text)
    }
    .filter { (try? $0.evaluator)?.bound.joins.contains { $0.list.hasSameBytes(as: list) } == true }
    byJoinedList[Key(list)] = queries
    return queries
  }

  /// Those whose definitions can be read.
  func allQueries() throws -> [(query: StoredQuery, bound: BoundQuery)] {
    try table.queries().map(remember).compactMap { query in (try? query.evaluator).map { (query, $0.bound) } }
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
    (version, hasTotals) = try (table.version(), table.hasTotals())
    (bySource, byJoinedList, indexed) = ([:], [:], [:])
  }

  /// Called when this writer has changed the references, while no query has a backlog. All are bound afresh.
  func didChangeReferences() throws {
    (references, byName) = (try ReferenceTable(db: table.db).all(), [:])
    includedLists = try InclusionTable(db: table.db).lists()
    try didChange(query: nil)
  }

  /// Bounds what it remembers. Called between transactions, when no query has a backlog.
  func trimCache() {
    if byName.count + bySource.count + indexed.count > 1 << 16 {
      (byName, bySource, byJoinedList, indexed) = ([:], [:], [:], [:])
    }
  }

  /// A name has one object, which has the backlog.
  private func remember(_ name: String, _ text: QueryText) -> StoredQuery {
    let query: StoredQuery =
      byName[Key(name)].flatMap { $0 } ?? StoredQuery(name: name, text: text, references: references)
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
  private lazy var compiled: Result<QueryEvaluator, any Error> = .init {
    try QueryEvaluator(BoundQuery(text.definition(of: name), on: source, through: references))
  }
  private let references: ReferenceSet

  init(name: String, text: QueryText, references: ReferenceSet) {
    (self.name, self.text, source, self.references) = (name, text, text.sourceList, references)
  }

  var hasTotals: Bool { !text.totals.isEmpty }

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
