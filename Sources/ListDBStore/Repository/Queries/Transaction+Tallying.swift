/// Following edits in the backlog of a query with totals.
///
/// Later, nothing could tell what an item had added to its groups. So its old share is taken out and its new one put in at each edit.
extension Transaction {
  /// So many joined items cost too little to ask whether a fresh run would be cheaper.
  private static let cheapRejoining: Int = 1 << 14

  /// Follows an edit of the totals' own source.
  func tallyEdit(_ edit: ResolvedEdit, keys: [ItemKey], in source: Session.List, for query: StoredQuery) throws {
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
  func retally(
    _ indices: [ItemKey: Int], of source: Session.List, after changes: [ItemChange], in list: String,
    for query: StoredQuery
  )
    throws
  {
    guard !indices.isEmpty, case let (before?, after?) = try joiners(of: query.evaluator, around: changes, in: list)
    else { return }
    for (key, index) in indices {
      guard !query.backlog.isOverflowing, case let record = try source.record(ofKey: key) else { return }
      let (old, new): (Record, Record) = try (before.withTargets(record), after.withTargets(record))
      try tally(key, from: old, to: new, in: source.editor.layout.heading(at: index).id, for: query)
      try countRejoining(of: new, from: source, for: query)
    }
  }

  /// Each change to one of a long array's items joins the whole array again. Once that has cost more than a fresh run would, the
  /// query gets one. The links are counted only when the cost has doubled, and no further than that.
  private func countRejoining(of record: Record, from source: Session.List, for query: StoredQuery) throws {
    let before: Int = query.backlog.rejoinedCount
    let cost: Int = record.included?.fields.reduce(before) { $0 + $1.items.count } ?? before
    query.backlog.rejoinedCount = cost
    guard cost > source.editor.layout.count, cost > Self.cheapRejoining,
      cost.leadingZeroBitCount != before.leadingZeroBitCount
    else { return }
    let links: Int = try query.evaluator.bound.joins.reduce(0) {
      try $0 + session.referenceTable.linkCount(in: $1.reference, limit: cost)
    }
    if links < cost { query.backlog.isOverflowing = true }
  }

  /// Moves the items whose alarms are due into some totals or out of them. It has to come before any edit.
  func tallyOverdueItems(of query: StoredQuery, at now: Double) throws {
    let (keys, source): ([ItemKey], Session.List) = (query.backlog.takeKeys(), try session.list(query.source))
    let rules: StoredQueryRules = try .init(of: query.evaluator, from: source)
    for key in keys {
      guard let index = try source.index(ofKey: key), let alarm = try session.alarms.time(of: key, in: query.name)
      else { continue }
      let (record, section): (Record, Key) = (try rules.record(ofKey: key), source.editor.layout.heading(at: index).id)
      query.backlog.addShare(of: record, in: section, sign: -1, for: try query.evaluator(at: alarm.nextDown))
      try recordTime(of: query.evaluator(at: now))
      try tally(key, from: nil, to: record, in: section, for: query)
    }
    if query.backlog.isEmpty { queriesBehind[Key(query.name)] = nil }
  }

  private func tally(_ key: ItemKey, from old: Record?, to new: Record?, in section: Key, for query: StoredQuery) throws
  {
    let evaluator: QueryEvaluator = try query.evaluator
    if let old { query.backlog.addShare(of: old, in: section, sign: -1, for: evaluator) }
    if let new { query.backlog.addShare(of: new, in: section, sign: 1, for: evaluator) }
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
