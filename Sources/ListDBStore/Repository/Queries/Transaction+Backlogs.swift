/// Noting each edit in the backlogs of the queries that start from its list, and of those that go through a reference to it.
///
/// A query of rows notes keys, and reads their items later. `Transaction+Tallying` has what totals do in place of that.
extension Transaction {
  /// An item of a query's source, with its flat index.
  private typealias Referrer = (key: ItemKey, index: Int)

  func noteForQueries(_ edit: ResolvedEdit, keys: [ItemKey], in source: Session.List) throws {
    // A rename sees to its queries itself.
    guard !isRenaming else { return }
    func note(for target: Target) throws {
      for query in try catalog.queries(from: target) {
        try noting(for: query) { evaluator in
          guard !query.hasTotals else { return try tallyEdit(edit, keys: keys, in: source, for: query) }
          try query.backlog.note(edit, keys: keys, for: evaluator, in: source)
        }
      }
    }
    try note(for: Target(list: source.rows.name))
    if let section = edit.section {
      try note(for: Target(list: source.rows.name, part: .section(section)))
    }
    try noteForJoins(edit, keys: keys, in: source.rows.name)
  }

  private func noting(for query: StoredQuery, _ body: (QueryEvaluator) throws -> Void) throws {
    let (evaluator, wasEmpty): (QueryEvaluator, Bool) = (try query.evaluator(at: now()), query.backlog.isEmpty)
    try recordTime(of: evaluator)
    guard !query.backlog.isOverflowing else { return }
    try body(evaluator)
    if wasEmpty && !query.backlog.isEmpty { queriesBehind[Key(query.name)] = query }
  }

  /// An edit of a list concerns each item from which a join leads to one that it changes.
  private func noteForJoins(_ edit: ResolvedEdit, keys: [ItemKey], in list: String) throws {
    guard case let queries = try catalog.queries(joining: list), !queries.isEmpty else { return }
    // Nothing refers to a new item, unless some id has been dangling.
    let changes: [ItemChange] = edit.itemChanges(keys: keys).filter { $0.old != nil || suspects != nil }
    guard !changes.isEmpty else { return }
    // Queries that go the same way share its referrers.
    var known: [[Int]: [Referrer]] = [:]
    for query in queries {
      try noting(for: query) { evaluator in
        let source: Session.List = try session.list(query.source)
        let range: Range<Int> = source.editor.layout.indices(of: evaluator.query.source.part)
        var concerned: [ItemKey: Int] = [:]
        for join in evaluator.bound.joins
        where join.list.hasSameBytes(as: list) && changes.contains(where: join.notices) {
          let path: [Int] = evaluator.bound.joins.chain(from: join).map(\.reference)
          guard let referrers = try known[path] ?? referrers(to: changes, through: path, in: source) else {
            query.backlog.isOverflowing = true
            return
          }
          known[path] = referrers
          for (key, index) in referrers where range.contains(index) { concerned[key] = index }
        }
        guard query.hasTotals else { return query.backlog.note(referrers: concerned.keys) }
        // The edit's own items have been tallied already.
        for key in keys { concerned[key] = nil }
        try retally(concerned, of: source, after: changes, in: list, for: query)
      }
    }
  }

  /// `path` has the references from the changed items back to the source. `nil` if they are too many to hold.
  private func referrers(to changes: [ItemChange], through path: [Int], in source: Session.List) throws -> [Referrer]? {
    var (ids, keys): ([Key], [ItemKey]) = (changes.map(\.id.linkID), [])
    for (step, reference) in path.enumerated() {
      if step > 0 { ids = try session.items.ids(of: keys).map(\.linkID) }
      guard let found = try session.referenceTable.referrers(toAny: ids, in: reference, limit: QueryBacklog.itemLimit)
      else { return nil }
      keys = Array(found)
    }
    return try keys.compactMap { key in liftedKeys.contains(key) ? nil : try source.index(ofKey: key).map { (key, $0) }
    }
  }
}
