/// Editing what a query picks.
///
/// So that an empty search box cannot wipe a list, a query with neither a condition nor a word to search for is refused.
/// So is one that picks items only because they lack a field that no item has, as a mistyped name does, unless it asks
/// for that with `isNull`.
extension ListWriter {
  /// Removes the items that a query picks, and returns how many they were. It needs a condition or a search.
  ///
  /// Their descendants go too, unless `keepingChildren` has their children take their places.
  @discardableResult
  public func remove(matching query: ListQuery, keepingChildren: Bool = false) throws -> Int {
    try editMatches(of: query) { editor, indices in
      try editor.remove(indices.map { $0..<$0 + 1 }, keepingChildren: keepingChildren)
    }
  }

  /// Applies a JSON merge patch (RFC 7386) to each item that a query picks, and returns how many they were. It needs a
  /// condition or a search.
  @discardableResult
  public func merge(_ patch: JSON, matching query: ListQuery) throws -> Int {
    try Limits.check(value: patch)
    return try editMatches(of: query) { editor, indices in
      for index in indices { try editor.merge(patch, at: index) }
    }
  }

  /// Reorders a target for good, each section and each item's children on their own, with the fewest moves. Ties keep their order.
  public func sort(_ target: some TargetConvertible, by order: [ListSort]) throws {
    let target: Target = target.target
    let evaluator: QueryEvaluator = try evaluator(for: ListQuery(from: target, sortedBy: order))
    try edit(target.list) { editor in
      try editor.refuseIfQuery()
      _ = try editor.region(of: target.part)
      for part in target.isList ? editor.layout.sections.map({ Part.section($0.heading.id) }) : [target.part] {
        try Reload.run(Selection(evaluator, over: editor.region(of: part).range, in: editor), in: part, editor: editor)
      }
    }
  }

  /// All matches are found before any is edited. If the source is a stored query, `body` gets that query's own source.
  private func editMatches(of query: ListQuery, _ body: (ListEditor, [Int]) throws -> Void) throws -> Int {
    let evaluator: QueryEvaluator = try evaluator(for: query)
    try query.requireConditionOrSearch()
    return try edit(query.source.list) { editor in
      var indices: [Int] = []
      try editor.forEachMatch(of: evaluator, in: editor.region(of: query.source.part).range) { place, _ in
        indices.append(place.index)
      }
      try refuseBlindPicks(of: query, count: indices.count)
      try editor.inSource(at: indices.sorted(), body)
      return indices.count
    }
  }

  /// Throws if a query picks some items only because no item has a field, or the stored query that it starts from
  /// does. `count` is how many matches there are, if that is known.
  package func refuseBlindPicks(of query: ListQuery, count: Int? = nil) throws {
    guard count != 0 else { return }
    if let stored = try self.query(named: query.source.list), stored.totals.isEmpty { try refuseBlindPicks(of: stored) }
    let list: String = try listWithItems(of: query.source)
    guard let (field, remaining) = try editor(list).negatedMissingField(of: QueryEvaluator(bind(query))) else { return }
    var sighted: ListQuery = query
    sighted.condition = remaining
    guard try self.count(matching: sighted) < count ?? self.count(matching: query) else { return }
    throw ListDBError(
      .invalidInput,
      "no item of \(quoted(list)) has the field \(field), and the condition picks items only because they lack "
        + "it; correct the name, or ask for that with: \(field) is null")
  }
}

/// Storing queries and search indexes. Neither is an edit that ``undo(_:)`` reverses.
extension ListWriter {
  /// Stores a query, or changes the one of that name. From then on it is a list, which every commit to its source keeps
  /// up to date. O(source), unless the definition is the same, which commits nothing.
  ///
  /// It throws if a list has the name, or if the source is missing or is a query.
  public func setQuery(_ name: String, to query: ListQuery) throws {
    let present: QueryText? = try queryText(named: name)
    // A query outlives its source, and can be changed meanwhile.
    if present.map({ Key($0.source) }) != Key(query.source.description) {
      _ = try session().list(query.source.list).editor.region(of: query.source.part)
    }
    if present != QueryText(query) {
      _ = try Zone(named: query.timeZoneName)
      try refuseMismatch(in: query)
      try Target(list: name).refuseAutomaticQueryName()
    }
    try store(query, as: name)
  }

  /// Removes a stored query. Its source stays as it is.
  public func removeQuery(_ name: String) throws {
    _ = try existingQuery(name)
    try transaction.removeQuery(name)
  }

  /// Gives a list an index of the words in some fields, or else in all, unless it has that one. Searches give the same results
  /// as before. Those within its fields no longer look at the items that lack a rare word. Each edit keeps it up to date.
  ///
  /// A stored query shares its source's index.
  public func addSearchIndex(_ list: some TargetConvertible, of fields: [ListField] = []) throws {
    let (list, scope): (String, SearchScope) = try (list.wholeList(), SearchScope(fields))
    _ = try range(of: Target(list: list))
    guard try queryText(named: list)?.totals.isEmpty != false else {
      throw ListDBError(.invalidInput, "\(quoted(list)) has totals, which have no search index")
    }
    guard try indexScope(of: list)?.fields != fields else { return }
    try transaction.changeCatalog {
      try $0.addIndex(of: self.list(listWithItems(of: Target(list: list))).rows, in: scope)
    }
  }

  /// Removes a list's search index, if it has one.
  public func removeSearchIndex(_ list: some TargetConvertible) throws {
    let list: String = try list.wholeList()
    guard try hasSearchIndex(list) else {
      _ = try range(of: Target(list: list))
      return
    }
    try transaction.changeCatalog { try $0.removeIndex(of: self.list(listWithItems(of: Target(list: list))).rows) }
  }

  package func existingQuery(_ name: String) throws -> QueryText {
    let isList: Bool = try exists(Target(list: name))
    if let text = try queryText(named: name) { return text }
    throw ListDBError(
      .notFound, isList ? "\(quoted(name)) is a list, not a query" : "there is no query \(quoted(name))")
  }

  /// Like ``setQuery(_:to:)``, but a missing source counts as empty.
  func store(_ query: ListQuery, as name: String) throws {
    _ = try QueryEvaluator(query)
    let text: QueryText = .init(query)
    // Every writer will read it from its text, which has limits of its own.
    _ = try text.parse()
    try checkNames(ofQuery: name, from: query.source)
    guard case let present = try queryText(named: name), present != text else { return }
    // Followers hear of rows, and none would tell them that the same rows are now to be read as an outline.
    guard present?.keepsAncestors ?? text.keepsAncestors == text.keepsAncestors else {
      throw ListDBError(
        .invalidInput, "query \(quoted(name)) cannot start or stop keeping ancestors; remove it and add it again")
    }
    try transaction.define(name, as: text)
  }

  func checkNames(ofQuery name: String, from source: Target) throws {
    try Limits.check(listName: source.list)
    if try exists(Target(list: name)), try queryText(named: name) == nil {
      throw ListDBError(.alreadyExists, "there is already a list \(quoted(name)), so a query cannot have that name")
    }
    if let other = try transaction.catalog.queries(fromAnyPartOf: name).first {
      throw ListDBError(
        .alreadyExists, "the name \(quoted(name)) is taken by the source of query \(quoted(other.name))")
    }
    if let reference = (transaction.catalog.references.from(name) + transaction.catalog.references.to(name)).first?
      .definition
    {
      throw ListDBError(
        .alreadyExists,
        "the name \(quoted(name)) is taken by the reference \(reference.field) of \(quoted(reference.list))")
    }
    if let inner = try queryText(named: source.list) {
      throw ListDBError(
        .invalidInput,
        "\(quoted(source.list)) is a query, which no stored query can start from; start from \(quoted(inner.source))")
    }
    if Key(source.list) == Key(name) { throw ListDBError(.invalidInput, "query \(quoted(name)) starts from itself") }
  }
}

extension ListQuery {
  package func requireConditionOrSearch() throws {
    guard totals.isEmpty else {
      throw ListDBError(.invalidInput, "totals cannot be edited, only the items that they are of")
    }
    guard condition == nil && TextSearch(search) == nil else { return }
    throw ListDBError(
      .invalidInput, "the query has no condition and no search; to edit every item, give it the condition .all([])")
  }
}
