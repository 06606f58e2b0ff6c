/// Keeping stored queries in step with a transaction's edits.
///
/// `Transaction+Backlogs` only notes each edit for the queries that it concerns. A query follows its backlog when the caller next uses
/// it, or else just before the commit, so many edits to one item cost it one.
extension Transaction {
  /// Runs edits of a stored query's list. They reach the feed like any others, but are not the caller's.
  func derive(_ name: String, from source: String?, _ body: (inout StoredResult) throws -> Void) throws {
    try atomically {
      let list: Session.List = try session.list(name, loading: false)
      try touch(list, asQuery: true)
      (list.rows.contents.source, session.nodes.isSearched) = (source, true)
      var result: StoredResult = .init(list, in: self)
      try body(&result)
      try result.rows.save()
    }
  }

  /// The same for a query with totals, whose list has items of its own.
  private func deriveTotals(_ name: String, _ body: (Session.List) throws -> Void) throws {
    try atomically {
      let list: Session.List = try session.list(name)
      try touch(list, asQuery: true)
      (list.editor.journal, list.editor.takesAnyID) = (self, true)
      (list.rows.contents.source, list.rows.allowsBothUUIDCases) = (nil, true)
      try body(list)
      try list.rows.saveLayout(list.editor.layout)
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
    guard !query.hasTotals else {
      var isFollowed: Bool = true
      try updateTotals(of: query) { isFollowed = try $0.follow($1) }
      return isFollowed ? () : try rebuild(query)
    }
    try update(query) { update, rules, backlog in
      try update.follow(backlog)
      guard try query.evaluator.usesClock else { return }
      for key in backlog.items.keys { try session.alarms.set(key, in: query.name, to: rules.nextChange(of: key)) }
    }
  }

  /// Runs a query afresh, and writes the difference.
  func rebuild(_ query: StoredQuery) throws {
    if query.hasTotals {
      try updateTotals(of: query) { update, _ in try update.rebuild() }
    } else {
      session.nodes.forgetFirstRecords()
      // Past its limit, a backlog no longer hears of the items that rows include.
      query.backlog.mayIncludeChanges = try query.evaluator.bound.joins.contains {
        touched[Key($0.list)]?.hasChanged == true
      }
      try update(query) { update, rules, _ in try update.rebuild(as: rules.freshResult()) }
    }
    try atomically {
      try session.alarms.clear(query.name)
      guard try query.evaluator.usesClock else { return }
      for (key, time) in try StoredQueryRules(of: query.evaluator, from: session.list(query.source)).nextChanges() {
        try session.alarms.set(key, in: query.name, to: time)
      }
    }
  }

  /// Stores a query's definition, and brings its list in line with it.
  func define(_ name: String, as text: QueryText) throws {
    let changesKind: Bool = try catalog.query(named: name).map { $0.hasTotals != !text.totals.isEmpty } ?? false
    try changeCatalog(for: name) { try $0.setQuery(name, to: text) }
    if changesKind { try dropResult(of: name) }
    try catalog.query(named: name).map(rebuild)
  }

  func removeQuery(_ name: String) throws {
    try changeCatalog(for: name) { table in
      try table.setQuery(name, to: nil)
      try session.alarms.clear(name)
      try session.alarms.set(AlarmTable.expiry, in: name, to: nil)
    }
    try dropResult(of: name)
  }

  /// Has a stored query's rows include something else from this commit on.
  func setInclusion(_ inclusion: Inclusion?, of list: Session.List) throws {
    list.rows.contents.inclusion = inclusion
    try session.inclusions.set(inclusion, of: list.rows.name, since: cursor.revision)
    entry.leaveToFeed()
    hasSetInclusion = true
  }

  private func dropResult(of name: String) throws {
    let list: Session.List = try session.list(name, loading: false)
    guard list.rows.exists && list.rows.contents.groupRoot == nil else {
      return try derive(name, from: nil) { result in
        try result.drop()
        if list.rows.inclusion != nil { try setInclusion(nil, of: list) }
      }
    }
    try deriveTotals(name) { list in
      try TallyTable(db: session.db, list: list.rows.id).removeAll()
      try list.editor.drop()
    }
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
    for query in queriesBehind.values where query.hasTotals { try tallyOverdueItems(of: query, at: schedule.now) }
  }

  /// Whatever a query has decided by the clock has to be decided again if that is set back.
  func recordTime(of evaluator: QueryEvaluator) throws {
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
      let rules: StoredQueryRules = try .init(of: evaluator, from: session.list(query.source))
      result.joiner = rules.joiner
      result.inclusionChange = try refreshInclusion(of: query, mayIncludeChanges: backlog.mayIncludeChanges)
      var update: QueryUpdate = .init(of: result, by: rules)
      try body(&update, rules, backlog)
      try recordTime(of: evaluator)
    }
  }

  private func updateTotals(of query: StoredQuery, _ body: (TotalsUpdate, QueryBacklog) throws -> Void) throws {
    let evaluator: QueryEvaluator = try query.evaluator(at: now())
    let backlog: QueryBacklog = exchange(&query.backlog, with: QueryBacklog())
    queriesBehind[Key(query.name)] = nil
    try deriveTotals(query.name) { list in
      try TotalsUpdate(of: list, by: evaluator, from: session.list(query.source).editor).map { try body($0, backlog) }
      try recordTime(of: evaluator)
    }
  }

  /// Brings what a query's rows include in line with its definition, and with the lists that there are now. Returns `nil` if it
  /// is certain that no row includes anything new.
  private func refreshInclusion(of query: StoredQuery, mayIncludeChanges: Bool) throws -> StoredResult.InclusionChange?
  {
    let list: Session.List = try session.list(query.name, loading: false)
    let inclusion: Inclusion? = try .init(of: query.evaluator.bound) { try session.list($0, loading: false).rows.id }
    let isChanged: Bool = inclusion != list.rows.inclusion
    if isChanged { try setInclusion(inclusion, of: list) }
    guard isChanged || mayIncludeChanges && inclusion != nil else { return nil }
    return (
      hasSetInclusion ? try session.inclusions.inclusion(of: query.name, at: cursor.revision - 1) : inclusion, inclusion
    )
  }

  /// Runs one of the caller's edits on a query's list, which passes it on to the source.
  func edit<Value>(_ list: Session.List, through query: StoredQuery, _ body: (ListEditor) throws -> Value) throws
    -> Value
  {
    guard !query.hasTotals else {
      throw ListDBError(
        .invalidInput, "totals cannot be edited, only the items that they are of, in \(quoted(query.text.source))")
    }
    return try edit(session.list(query.source)) { source in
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
