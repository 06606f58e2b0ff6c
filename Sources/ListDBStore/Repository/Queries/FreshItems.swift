/// A stored query as a fresh run gives it, for a reader that has found it behind the clock and could not bring it up to date.
final class FreshItems: KeyedTable {
  let name: String
  private let source: Session.List
  private let result: FreshResult
  private lazy var indices: [ItemKey: Int] = .init(zip(result.keys, 0...)) { $1 }

  init(of query: StoredQuery, at now: Double, in session: Session) throws {
    (name, source) = (query.name, try session.list(query.source))
    result = try StoredQueryRules(of: query.evaluator(at: now), from: source).freshResult()
  }

  var items: ItemRows { source.rows.items }
  var pastRevision: Int? { nil }

  func editor() throws -> ListEditor {
    ListEditor(name: name, layout: try Layout(sections: result.sections.map { ($0.heading, $0.count) }), table: self)
  }

  func keys(at spot: Spot, count: Int) -> [ItemKey] { Array(result.keys[spot.index...].prefix(count)) }

  func index(of id: String, in layout: Layout) throws -> Int? {
    try source.rows.id.flatMap { try source.rows.ids.key(of: id, in: $0) }.flatMap { indices[$0] }
  }

  func record(id: String) throws -> Record? { try source.rows.record(id: id) }

  func apply(_ edit: ResolvedEdit, layout: Layout) throws -> [ItemKey] {
    throw ListDBError(.readOnly, "a reader cannot edit")
  }
}
