/// A stored query as a fresh run gives it, for a reader that has found it behind the clock and could not bring it up to date.
final class FreshItems: KeyedTable {
  let name: String
  let inclusion: Inclusion?
  private let source: Session.List
  private let result: FreshResult
  private let isOutline: Bool
  private lazy var indices: [ItemKey: Int] = .init(zip(result.keys, 0...)) { $1 }

  init(of query: StoredQuery, at now: Double, in session: Session) throws {
    (name, source, isOutline) = (query.name, try session.list(query.source), query.text.keepsAncestors)
    result = try StoredQueryRules(of: query.evaluator(at: now), from: source).freshResult()
    inclusion = try Inclusion(of: query.evaluator.bound, listID: session.listTable.id)
  }

  var items: ItemRows { source.rows.items }
  var pastRevision: Int? { nil }

  func editor() throws -> ListEditor {
    var layout: Layout = try .init(sections: result.sections.map { ($0.heading, $0.count) })
    layout.isOutline = isOutline
    return ListEditor(name: name, layout: layout, table: self)
  }

  func keys(at spot: Spot, count: Int) -> [ItemKey] { Array(result.keys[spot.index...].prefix(count)) }

  func index(of id: String, in layout: Layout) throws -> Int? {
    try source.rows.id.flatMap { try source.rows.ids.key(of: id, in: $0) }.flatMap { indices[$0] }
  }

  func record(id: String) throws -> Record? {
    try source.rows.record(id: id).map { try joiner(allowingDamage: false)?.withIncluded($0) ?? $0 }
  }

  func apply(_ edit: ResolvedEdit, layout: Layout) throws -> [ItemKey] {
    throw ListDBError(.readOnly, "a reader cannot edit")
  }
}

/// The same for a query with totals.
final class FreshTotals: ItemTable {
  private let items: [Record]
  private lazy var indices: [Key: Int] = .init(zip(items.map { Key($0.id) }, 0...)) { $1 }

  init(_ items: [Record]) { self.items = items }

  func editor(named name: String) throws -> ListEditor {
    ListEditor(name: name, layout: try Layout(sections: [(Heading(id: Key("")), items.count)]), table: self)
  }

  func records(at spot: Spot, count: Int) -> [Record] { Array(items[spot.index...].prefix(count)) }
  func index(of id: String, in layout: Layout) -> Int? { id.inEitherCase { indices[Key($0)] } }
  func record(id: String) -> Record? { index(of: id, in: Layout()).map { items[$0] } }

  func apply(_ edit: ResolvedEdit, layout: Layout) throws -> [ItemKey] {
    throw ListDBError(.readOnly, "a reader cannot edit")
  }
}

extension StoredQuery {
  func freshEditor(at now: Double, in session: Session) throws -> ListEditor {
    guard hasTotals else { return try FreshItems(of: self, at: now, in: session).editor() }
    return try FreshTotals(session.list(source).editor.totals(of: evaluator(at: now))).editor(named: name)
  }
}
