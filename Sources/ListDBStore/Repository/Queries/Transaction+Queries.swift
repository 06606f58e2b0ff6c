/// Keeping stored queries in step with a transaction's edits.
///
/// Each edit is only noted in the backlogs of its list's queries. A query follows its backlog when the caller next uses
/// it, or else just before the commit, so many edits to one item cost it one.
extension Transaction {
  func noteForQueries(_ edit: ResolvedEdit, keys: [ItemKey], in source: Session.List) throws {
    // A rename sees to its queries itself.
    guard !isRenaming else { return }
    func note(for target: Target) throws {
      for query in try catalog.queries(from: target) {
        let (evaluator, wasEmpty): (QueryEvaluator, Bool) = (try query.evaluator(at: now()), query.backlog.isEmpty)
        try recordTime(of: evaluator)
        try query.backlog.note(edit, keys: keys, for: evaluator, in: source)
        if wasEmpty && !query.backlog.isEmpty { queriesBehind[Key(query.name)] = query }
      }
    }
    try note(for: Target(list: source.rows.name))
    if let section = edit.section {
      try note(for: Target(list: source.rows.name, part: .section(section)))
    }
  }

  /// Runs edits of a stored query's list. They reach the feed like any others, but are not the caller's.
  func derive(_ name: String, from source: String?, _ body: (StoredResult) throws -> Void) throws {
    try atomically {
      let list: Session.List = try session.list(name, loading: false)
      try touch(list, asQuery: true)
      (list.rows.contents.source, session.nodes.isSearched) = (source, true)
      let result: StoredResult = .init(list, in: self)
      try body(result)
      try result.rows.save()
    }
  }

  /// Changes the stored queries or the search indexes. `query` is the name of a query that is to come, change or go.
  func changeCatalog(for query: String? = nil, _ body: (CatalogTable) throws -> Void) throws {
    guard reverts == 0 else { throw Transaction.revertsAlone }
    if let query { try touch(session.list(query, loading: false), asQuery: true) }
    try atomically {
      hasChangedCatalog = true
      try body(session.catalogTable)
      try catalog.didChange(query: query)
    }
  }

  /// In the order of their names, so that the feed does not depend on that of the edits.
  func catchUpQueries() throws {
    for query in queriesBehind.values.sorted(by: { $0.name.utf8.lexicographicallyPrecedes($1.name.utf8) }) {
      try catchUp(query)
    }
  }

  func catchUp(_ query: StoredQuery) throws {
    guard !query.backlog.isEmpty else { return }
    query.backlog.overflowIfLarge(forSourceOf: try session.list(query.source).editor.layout.count)
    guard !query.backlog.isOverflowing else { return try rebuild(query) }
    try update(query) { update, rules, backlog in
      try update.follow(backlog)
      guard try query.evaluator.usesClock else { return }
      for key in backlog.items.keys { try session.alarms.set(key, in: query.name, to: rules.nextChange(of: key)) }
    }
  }

  /// Runs a query afresh, and writes the difference.
  func rebuild(_ query: StoredQuery) throws {
    try update(query) { update, rules, _ in
      try update.rebuild(as: rules.freshResult())
      try session.alarms.clear(query.name)
      guard try query.evaluator.usesClock else { return }
      for (key, time) in try rules.nextChanges() { try session.alarms.set(key, in: query.name, to: time) }
    }
  }

  /// Stores a query's definition, and brings its list in line with it.
  func define(_ name: String, as text: QueryText) throws {
    try changeCatalog(for: name) { try $0.setQuery(name, to: text) }
    try catalog.query(named: name).map(rebuild)
  }

  func removeQuery(_ name: String) throws {
    try changeCatalog(for: name) { table in
      try table.setQuery(name, to: nil)
      try session.alarms.clear(name)
      try session.alarms.set(AlarmTable.expiry, in: name, to: nil)
    }
    try derive(name, from: nil) { try $0.drop() }
  }

  /// The time that its queries go by. The first call puts the items whose alarms are due by then into the backlogs, so that
  /// whatever else a query has is right at that time.
  func now() throws -> Double {
    if let knownTime { return knownTime }
    let schedule: AlarmSchedule = try .init(in: session)
    knownTime = schedule.now
    if schedule.isDue { try noteOverdueItems(of: schedule) }
    return schedule.now
  }

  private func noteOverdueItems(of schedule: AlarmSchedule) throws {
    if schedule.isSetBack { try session.alarms.setClock(to: schedule.now) }
    try schedule.forEachOverdueItem(in: session) { name, key in
      guard let query = try catalog.query(named: name), (try? query.evaluator) != nil else { return }
      query.backlog.note(key)
      if key == AlarmTable.rebuild {
        query.backlog.isOverflowing = true
      } else {
        query.backlog.overflowIfLarge(forSourceOf: .max)
      }
      queriesBehind[Key(name)] = query
    }
  }

  /// Whatever a query has decided by the clock has to be decided again if that is set back.
  private func recordTime(of evaluator: QueryEvaluator) throws {
    guard evaluator.usesClock, exchange(&recordedTime, with: evaluator.now) != evaluator.now else { return }
    try session.alarms.setClock(to: evaluator.now)
  }

  /// `body` takes the query's backlog with it.
  private func update(_ query: StoredQuery, _ body: (inout QueryUpdate, StoredQueryRules, QueryBacklog) throws -> Void)
    throws
  {
    let evaluator: QueryEvaluator = try query.evaluator(at: now())
    let backlog: QueryBacklog = exchange(&query.backlog, with: QueryBacklog())
    queriesBehind[Key(query.name)] = nil
    try derive(query.name, from: query.source) { result in
      let rules: StoredQueryRules = .init(of: evaluator, from: try session.list(query.source))
      var update: QueryUpdate = .init(of: result, by: rules)
      try body(&update, rules, backlog)
      try recordTime(of: evaluator)
    }
  }

  /// Runs one of the caller's edits on a query's list, which passes it on to the source.
  func edit<Value>(_ list: Session.List, through query: StoredQuery, _ body: (ListEditor) throws -> Value) throws
    -> Value
  {
    try edit(session.list(query.source)) { source in
      let link: Link = .init(query: try query.evaluator.query, source: source, stored: query, transaction: self)
      let outer: (any QueryLink)? = exchange(&list.editor.link, with: link)
      defer {
        list.editor.link = outer
        if exchange(&list.editor.mayCancelOut, with: false) { source.mayCancelOut = true }
      }
      return try body(list.editor)
    }
  }

  private struct Link: QueryLink {
    let query: ListQuery
    let source: ListEditor
    let stored: StoredQuery
    let transaction: Transaction

    func catchUp() throws { try transaction.catchUp(stored) }
  }
}
