/// A store's queries and search indexes, as a writer remembers them between transactions.
struct Catalog {
  let version: Int
  let queries: [Key: StoredQuery]
  /// By the name of the list that they start from.
  let queriesBySource: [Key: [StoredQuery]]
  let indexedLists: Set<Key>

  /// Those of `earlier`'s queries that are still the same are kept, with their backlogs.
  init(from table: CatalogTable, after earlier: Catalog?) throws {
    let all: [StoredQuery] = try table.queries().map { name, text in
      earlier?.queries[Key(name)].flatMap { $0.text == text ? $0 : nil } ?? StoredQuery(name: name, text: text)
    }
    version = try table.version()
    queries = Dictionary(all.map { (Key($0.name), $0) }) { $1 }
    queriesBySource = Dictionary(grouping: all) { Key($0.source) }
    indexedLists = Set(try table.indexedLists())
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
  private let compiled: Result<QueryEvaluator, any Error>

  init(name: String, text: QueryText) {
    self.name = name
    self.text = text
    source = text.sourceList
    compiled = Result { try QueryEvaluator(text.definition(of: name)) }
  }

  var evaluator: QueryEvaluator { get throws { try compiled.get() } }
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
