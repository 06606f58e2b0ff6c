/// Running a query once, and reading what is stored of queries and search indexes.
extension ListReader {
  /// The items that a query picks, in its order, and at most `limit` of them. O(source), and less with a search index.
  ///
  /// An item's `index` is its index in the source. If the query has a group, its `section` is the group's id. If it has totals, the items are those.
  public func items(matching query: ListQuery, limit: Int? = nil) throws -> [StoredItem] {
    var items: [StoredItem] = []
    try forEachItem(matching: query, limit: limit) { items.append($0) }
    return items
  }

  /// Visits the same items, holding only one value at a time.
  public func forEachItem(matching query: ListQuery, limit: Int? = nil, _ body: (StoredItem) throws -> Void) throws {
    try listing(of: query, limit: limit).visit(body)
  }

  /// The number of items that a query picks or, if it has totals, gives.
  public func count(matching query: ListQuery) throws -> Int {
    guard query.totals.isEmpty else { return try listing(of: query, limit: nil).count }
    return try editor(query.source.list).countMatches(of: evaluator(for: query), in: range(of: query.source))
  }

  /// Every stored query, ordered by the bytes of its name. Definitions have no history.
  public func queries() throws -> [(name: String, query: ListQuery)] {
    try queryTexts().map { ($0, try $1.definition(of: $0)) }
  }

  /// The definition of a stored query, or `nil` if there is none of that name.
  public func query(named name: String) throws -> ListQuery? { try queryText(named: name)?.definition(of: name) }

  /// Whether a list has a search index.
  public func hasSearchIndex(_ list: some TargetConvertible) throws -> Bool {
    try indexScope(of: list.wholeList()) != nil
  }

  func indexScope(of list: String) throws -> SearchScope? {
    try session().catalogTable.indexScope(of: listWithItems(of: Target(list: list)))
  }

  /// Throws if a query compares a field with a type that no item of its list has in it. That would find nothing, or under
  /// `!=` everything.
  package func refuseMismatch(in query: ListQuery) throws { _ = try evaluator(for: query) }

  func evaluator(for query: ListQuery) throws -> QueryEvaluator {
    let evaluator: QueryEvaluator = try .init(bind(query))
    try editor(listWithItems(of: query.source)).refuseTypeMismatch(in: evaluator)
    return evaluator
  }

  /// Matches a query's fields with the references of the list that has its items. One that starts from a stored query includes what
  /// that does, unless it says otherwise.
  package func bind(_ given: ListQuery) throws -> BoundQuery {
    var query: ListQuery = given
    if query.totals.isEmpty && query.include.isEmpty {
      query.include = try self.query(named: query.source.list)?.include ?? []
    }
    let (session, references): (Session, ReferenceSet) = try (session(), session().references())
    let isPast: Bool = revision < session.head.cursor.revision
    let renames: [Rename] = isPast ? try session.renameTable.renames(after: revision).map(\.rename) : []
    let list: String = try listWithItems(of: Target(list: query.source.list).following(renames))
    var bound: BoundQuery = try .init(query, on: list, through: references)
    if let field = bound.strayIncludes.first {
      throw ListDBError(
        .invalidInput,
        "\(field) cannot be included, because it is no reference of \(quoted(list)); "
          + (bound.joins.isEmpty
            ? "add that first"
            : "those that the query goes through are \(bound.joins.map(\.name.text).joined(separator: ", "))"))
    }
    guard isPast else { return bound }
    if let late = references.all.first(where: { reference in
      reference.since > revision && bound.joins.contains { $0.reference == reference.id }
    }) {
      throw ListDBError(
        .historyUnavailable,
        "the reference \(late.definition.field) of \(quoted(late.definition.list)) holds only since revision \(late.since)"
      )
    }
    bound.revision = revision
    return bound
  }

  /// The result of a query that has totals, and nothing for any other. A source that is missing counts as empty.
  package func totals(of query: ListQuery) throws -> [StoredItem] {
    try editor(query.source.list).totals(of: evaluator(for: query)).enumerated().map {
      StoredItem(index: $0, section: "", record: $1)
    }
  }

  package func queryTexts() throws -> [(name: String, text: QueryText)] { try session().catalogTable.queries() }

  package func queryText(named name: String) throws -> QueryText? { try session().catalogTable.query(named: name) }

  /// The list that keeps a target's items: its own, or for a stored query of rows its source.
  package func listWithItems(of target: Target) throws -> String {
    try queryText(named: target.list)?.holder ?? target.list
  }

  /// All of a target's items, with its sections if it is a list.
  package func listing(of target: Target) throws -> Listing {
    try Listing(
      count: count(of: target), sections: target.isList ? sections(of: target.list) : [],
      isOutline: editor(target.list).layout.isOutline
    ) {
      try self.forEachItem(in: target, range: $0, $1)
    }
  }

  /// The items that a query picks, with its groups.
  package func listing(of query: ListQuery, limit: Int?) throws -> Listing {
    if let limit, limit < 0 { throw ListDBError(.outOfRange, "the limit must be 0 or more, not \(limit)") }
    guard query.totals.isEmpty else {
      _ = try range(of: query.source)
      let items: ArraySlice<StoredItem> = try totals(of: query).prefix(limit ?? .max)
      return Listing(count: items.count, sections: [], isOutline: false) { try items[$0].forEach($1) }
    }
    let editor: ListEditor = try editor(query.source.list)
    let selection: Selection = try .init(
      evaluator(for: query), over: range(of: query.source), in: editor, limit: limit ?? .max)
    let reorderCount: Int = editor.reorderCount
    return Listing(
      count: selection.count, sections: selection.groups, isOutline: editor.layout.isOutline && query.keepsAncestors
    ) { positions, body in
      for position in positions {
        try body(selection.storedItem(at: position))
        guard editor.reorderCount == reorderCount else { throw ListReader.reorderedDuringVisit }
      }
    }
  }
}

/// Items in an order, for code that shows or exports a target and a query's result alike. It works only as long as the
/// reader that made it.
package struct Listing {
  package let count: Int
  /// With ranges among the items. A flat listing may have none.
  package let sections: [SectionInfo]
  /// Whether they stand in depth-first order, each under its parent if that is among them.
  package let isOutline: Bool
  fileprivate let read: (Range<Int>, (StoredItem) throws -> Void) throws -> Void

  package func visit(_ body: (StoredItem) throws -> Void) throws { try read(0..<count, body) }

  /// The same listing from a copy of its items, which is faster to read again. They have no nesting.
  package func reading(_ copy: ItemSpool) -> Listing {
    Listing(count: count, sections: sections, isOutline: false) { positions, body in
      for position in positions {
        let item: NewItem = try copy.item(at: position)
        try body(
          StoredItem(index: position, section: item.section ?? "", record: Record(id: item.id ?? "", value: item.value))
        )
      }
    }
  }

  package func visit(at positions: Range<Int>, _ body: (StoredItem) throws -> Void) throws {
    try read(positions.clamped(to: 0..<count), body)
  }
}
