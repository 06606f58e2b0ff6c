/// Noting each edit in the backlogs of the queries that start from its list, and of those that go through a reference to it.
///
/// A query of rows notes keys, and reads their items later. Totals could then no longer tell what an item had added to them,
/// so they take its old share out and put its new one in at once.
extension Transaction {
  /// An item of a query's source, with its flat index.
  private typealias Referrer = (key: ItemKey, index: Int)

  func noteForQueries(_ edit: ResolvedEdit, keys: [ItemKey], in source: Session.List) throws {
    // A rename sees to its queries itself.
    guard !isRenaming else { return }
    func note(for target: Target) throws {
      for query in try catalog.queries(from: target) {
        try noting(for: query) { evaluator in
          guard !query.hasTotals else { return try tally(edit, keys: keys, in: source, for: query) }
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

  /// Moves the items whose alarms are due into some totals or out of them. It has to come before any edit.
  func tallyOverdueItems(of query: StoredQuery, at now: Double) throws {
    let (keys, source): ([ItemKey], Session.List) = (query.backlog.takeKeys(), try session.list(query.source))
    let rules: StoredQueryRules = try .init(of: query.evaluator, from: source)
    for key in keys {
      guard let index = try source.index(ofKey: key), let alarm = try session.alarms.time(of: key, in: query.name)
      else { continue }
      let (record, section): (Record, Key) = (try rules.record(ofKey: key), source.editor.layout.heading(at: index).id)
      query.backlog.tally(record, in: section, sign: -1, for: try query.evaluator(at: alarm.nextDown))
      try recordTime(of: query.evaluator(at: now))
      try tally(key, from: nil, to: record, in: section, for: query)
    }
    if query.backlog.isEmpty { queriesBehind[Key(query.name)] = nil }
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
    var known: [[Int]: [Referrer]?] = [:]
    for query in queries {
      try noting(for: query) { evaluator in
        let source: Session.List = try session.list(query.source)
        let range: Range<Int> = source.editor.layout.indices(of: evaluator.query.source.part)
        var concerned: [ItemKey: Int] = [:]
        for join in evaluator.bound.joins
        where join.list.hasSameBytes(as: list) && changes.contains(where: join.notices) {
          let path: [Int] = evaluator.bound.joins.chain(from: join).map(\.reference)
          if known[path] == nil { known[path] = .some(try referrers(to: changes, through: path, in: source)) }
          guard case let referrers?? = known[path] else {
            query.backlog.isOverflowing = true
            return
          }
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

  // MARK: Totals

  /// Follows an edit of the totals' own source.
  private func tally(_ edit: ResolvedEdit, keys: [ItemKey], in source: Session.List, for query: StoredQuery) throws {
    let evaluator: QueryEvaluator = try query.evaluator
    let part: Part = evaluator.query.source.part
    switch edit {
    case .addSlice(let span), .removeSlice(let span):
      if part == .slice(span.name) { query.backlog.isOverflowing = true }
    case .addSection(_, let heading), .removeSection(_, let heading):
      if evaluator.keepsSections { query.backlog.sections[heading.id] = true }
    case .moveSection(let move): if evaluator.keepsSections { query.backlog.sections[move.id] = true }
    default: break
    }
    guard let spot = edit.growth?.spot, Watch([part]).includes(spot, in: source.editor.layout) else { return }
    let (before, after): (Joiner?, Joiner?) = try joiners(
      of: evaluator, around: edit.itemChanges(keys: keys), in: source.rows.name)
    for change in edit.itemChanges(keys: keys, withMoves: true) {
      try tally(
        change.key, from: change.old.map { try before?.withTargets($0) ?? $0 },
        to: change.new.map { try after?.withTargets($0) ?? $0 },
        in: spot.section, for: query)
    }
  }

  /// Follows changes to what some items of the totals' source lead to.
  private func retally(
    _ indices: [ItemKey: Int], of source: Session.List, after changes: [ItemChange], in list: String,
    for query: StoredQuery
  )
    throws
  {
    guard !indices.isEmpty, case let (before?, after?) = try joiners(of: query.evaluator, around: changes, in: list)
    else { return }
    for (key, index) in indices {
      let record: Record = try source.record(ofKey: key)
      try tally(
        key, from: before.withTargets(record), to: after.withTargets(record),
        in: source.editor.layout.heading(at: index).id, for: query)
    }
  }

  private func tally(_ key: ItemKey, from old: Record?, to new: Record?, in section: Key, for query: StoredQuery) throws
  {
    let evaluator: QueryEvaluator = try query.evaluator
    if let old { query.backlog.tally(old, in: section, sign: -1, for: evaluator) }
    if let new { query.backlog.tally(new, in: section, sign: 1, for: evaluator) }
    guard evaluator.usesClock else { return }
    try session.alarms.set(
      key, in: query.name, to: new.flatMap { evaluator.withFields(of: $0, in: section, evaluator.nextChange) })
  }

  /// A query's joins as they were before some changes to a list, and as they are.
  private func joiners(of evaluator: QueryEvaluator, around changes: [ItemChange], in list: String) throws -> (
    Joiner?, Joiner?
  ) {
    guard !evaluator.bound.joins.isEmpty else { return (nil, nil) }
    let table: ListRows = try session.list(list).rows
    let former: [Key: Record?] = .init(changes.map { ($0.id.linkID, $0.old) }) { first, _ in first }
    let before: Joiner? = try .init(evaluator.bound.joins) { join in
      let present: ItemLookup = try table.lookup(in: join.list, at: nil, allowingDamage: true)
      return join.list.hasSameBytes(as: list) ? { try former[$0.linkID] ?? present($0) } : present
    }
    return (before, try evaluator.joiner(in: table, allowingDamage: true))
  }
}
