/// What the rows of a stored query include. It knows lists by their rows in `lists`, which a rename leaves as they are.
struct Inclusion: Equatable {
  /// Each has the number of that row for its list's name.
  fileprivate let joins: [Join]

  /// `nil` if the query includes nothing.
  init?(of query: BoundQuery, listID: (String) throws -> Int?) rethrows {
    joins = try query.joins.neededToShow.map { join in
      Self.join(
        join.name, parent: join.parent, field: join.field, list: try listID(join.list) ?? 0, isIncluded: join.isIncluded
      )
    }
    guard !joins.isEmpty else { return nil }
  }

  fileprivate init?(_ json: JSON) throws {
    joins = try (json.elements ?? []).map { part in
      guard let name = part["name"]?.string, let field = part["field"]?.string, let list = part["list"]?.int else {
        throw ListDBError.corrupt("what a query includes is malformed")
      }
      return Self.join(
        Key(name), parent: part["parent"]?.string.map(Key.init), field: ListField(field), list: list,
        isIncluded: part["included"] == true)
    }
    guard !joins.isEmpty else { return nil }
  }

  fileprivate var json: JSON {
    JSON(
      elements: joins.map { join in
        [
          "name": JSON(string: join.name.text), "parent": join.parent.map { JSON(string: $0.text) },
          "field": JSON(string: join.field.description), "list": JSON(trusted: join.list),
          "included": JSON(bool: join.isIncluded),
        ]
      })
  }

  /// What adds the included items to rows, as they were at a revision or else are now.
  func joiner(reading items: ItemRows, at revision: Int?, allowingDamage: Bool) -> Joiner? {
    Joiner(joins) { items.lookup(inList: Int($0.list), at: revision, allowingDamage: allowingDamage) }
  }

  private static func join(_ name: Key, parent: Key?, field: ListField, list: Int, isIncluded: Bool) -> Join {
    var join: Join = .init(name: name, parent: parent, field: field, reference: 0, list: String(list))
    join.isIncluded = isIncluded
    return join
  }
}

/// The `inclusions` table.
struct InclusionTable {
  unowned let db: Connection

  func inclusion(of query: String, at revision: Int?) throws -> Inclusion? {
    try db.sql("SELECT joins FROM inclusions WHERE query = ? AND since <= ? ORDER BY since DESC LIMIT 1").bind(query)
      .bind(revision ?? .max).first { try Inclusion($0.json(0)) } ?? nil
  }

  /// The rows of `lists` that any query's rows include, now or in the history.
  func lists() throws -> Set<Int> {
    let inclusions: [Inclusion?] = try db.sql("SELECT DISTINCT joins FROM inclusions").all {
      try? Inclusion($0.json(0))
    }
    return Set(inclusions.flatMap { $0?.joins ?? [] }.compactMap { Int($0.list) })
  }

  func set(_ inclusion: Inclusion?, of query: String, since revision: Int) throws {
    try db.sql("REPLACE INTO inclusions VALUES (?, ?, ?)").bind(query).bind(revision).bind((inclusion?.json ?? []).text)
      .run()
    try forgetOutdated()
  }

  /// Deletes what holds for no revision that is kept.
  func forgetOutdated() throws {
    try db.sql(
      """
      DELETE FROM inclusions WHERE since <= (SELECT oldest_revision FROM store) AND (joins = '[]' OR EXISTS (
        SELECT 1 FROM inclusions AS later, store
        WHERE later.query = inclusions.query AND later.since > inclusions.since AND later.since <= oldest_revision
      ))
      """
    ).run()
  }
}
