/// Keeping stored queries in step with a transaction's edits.
///
/// Each edit is only noted in the backlogs of its list's queries. A query follows its backlog when the caller next uses
/// it, or else just before the commit, so many edits to one item cost it one.
extension Transaction {
  func noteForQueries(_ edit: ResolvedEdit, in source: ListEditor) throws {
    for query in session.catalog?.queriesBySource[Key(source.name)] ?? [] {
      try query.backlog.note(edit, for: query.evaluator, in: source)
    }
  }

  /// Runs edits of a stored query's list. They reach the feed like any others, but are not the caller's.
  func derive(_ name: String, _ body: (ListEditor) throws -> Void) throws {
    try atomically {
      let list: Session.List = try session.list(name)
      let (isFirst, before): (Bool, Int) = (try touch(list, asQuery: true), list.editor.editCount)
      let link: (any QueryLink)? = exchange(&list.editor.link, with: nil)
      isDeriving = true
      defer { (list.editor.link, isDeriving) = (link, false) }
      try body(list.editor)
      if isFirst && list.editor.editCount != before { changedQueries.append(list) }
    }
  }

  /// Changes the stored queries or the search indexes. `query` is the name of a query that is to come, change or go.
  func changeCatalog(for query: String? = nil, _ body: (CatalogTable) throws -> Void) throws {
    guard reverts == 0 else { throw Transaction.revertsAlone }
    if let query { _ = try touch(session.list(query), asQuery: true) }
    try atomically {
      hasChangedCatalog = true
      try body(session.catalogTable)
      try session.loadCatalog()
    }
  }

  func catchUpQueries(on list: Session.List) throws {
    for query in session.catalog?.queriesBySource[Key(list.rows.name)] ?? [] { try catchUp(query) }
  }

  func catchUp(_ query: StoredQuery) throws {
    guard !query.backlog.isEmpty else { return }
    let backlog: QueryBacklog = exchange(&query.backlog, with: QueryBacklog())
    try update(query) { try $0.follow(backlog) }
  }

  func update(_ query: StoredQuery, _ body: (inout QueryUpdate) throws -> Void) throws {
    try derive(query.name) { result in
      var update: QueryUpdate = try .init(of: result, by: query.evaluator, from: session.list(query.source).editor)
      try body(&update)
    }
  }

  /// Has the stored queries and the search index of a target follow it to its new name.
  func repointCatalog(from old: Target, to new: Target) throws {
    for query in session.catalog?.queriesBySource[Key(old.list)] ?? [] {
      let source: Target = .init(query.text.source)
      guard old.isList || source == old else { continue }
      var text: QueryText = query.text
      text.source = (old.isList ? Target(list: new.list, part: source.part) : new).description
      try define(query.name, as: text)
    }
    guard old.isList, let indexed = session.catalog?.indexedLists, indexed.contains(Key(old.list)) else { return }
    try changeCatalog { table in
      if !indexed.contains(Key(new.list)) { try table.addIndex(of: session.list(new.list).rows) }
      try table.removeIndex(of: session.list(old.list).rows)
    }
  }

  /// Stores a query's definition, and brings its list in line with it.
  func define(_ name: String, as text: QueryText) throws {
    try changeCatalog(for: name) { try $0.setQuery(name, to: text) }
    if let stored = session.catalog?.queries[Key(name)] { try update(stored) { try $0.rebuild() } }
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
