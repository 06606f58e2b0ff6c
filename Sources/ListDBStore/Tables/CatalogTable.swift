/// The `queries` and `search_indexes` tables: what a writer must keep in step with the lists that it edits.
struct CatalogTable {
  unowned let db: Connection

  /// Changes whenever either table does, or `refs`.
  func version() throws -> Int { try db.sql("SELECT catalog FROM store").first { $0.int(0) } ?? 0 }

  /// Ordered by the bytes of their names.
  func queries() throws -> [(name: String, text: QueryText)] {
    try db.sql("SELECT * FROM queries ORDER BY name").all(Self.query)
  }

  func query(named name: String) throws -> QueryText? {
    try db.sql("SELECT * FROM queries WHERE name = ?").bind(name)
      .first(Self.query)?.text
  }

  /// The queries that start from exactly this target or, with `slices`, from it or any slice of that list.
  func queries(from target: Target, orItsSlices slices: Bool) throws -> [(name: String, text: QueryText)] {
    try db.sql("SELECT * FROM queries WHERE source = ?").bind(
      target.description
    ).all(Self.query) + (slices ? queries(under: target.list, "@") : [])
  }

  /// The queries that start from a list or any part of it.
  func queries(fromAnyPartOf list: String) throws -> [(name: String, text: QueryText)] {
    try queries(from: Target(list: list), orItsSlices: true) + queries(under: list, "/")
  }

  func hasTotals() throws -> Bool { try db.sql("SELECT 1 FROM queries WHERE totals != '' LIMIT 1").number() == 1 }

  /// `nil` deletes the query.
  func setQuery(_ name: String, to text: QueryText?) throws {
    try changeVersion()
    guard let text else { return try db.sql("DELETE FROM queries WHERE name = ?").bind(name).run() }
    var statement: Statement = try db.sql("REPLACE INTO queries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)").bind(name)
    for part in text.parts { statement = statement.bind(part) }
    try statement.run()
  }

  /// The name of the automatic query that has this definition.
  func automaticQuery(definedAs text: QueryText) throws -> String? {
    var statement: Statement = try db.sql(
      """
      SELECT name FROM queries INDEXED BY queries_by_source WHERE name GLOB ? || '*'
        AND (source, condition, search, sort, grouping, search_fields, zone, include, totals, ancestors) = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
      """
    ).bind(Target.automaticQueryPrefix)
    for part in text.parts { statement = statement.bind(part) }
    return try statement.first { $0.text(0) }
  }

  /// The table of format 2 has no column for the fields, so the empty text takes its place.
  func indexes() throws -> [(list: String, fields: String)] {
    try db.sql("SELECT *, '' FROM search_indexes ORDER BY list").all { ($0.text(0), $0.text(1)) }
  }

  /// What a list's search index has, or `nil` if there is none.
  func indexScope(of list: String) throws -> SearchScope? {
    try db.sql("SELECT fields FROM search_indexes WHERE list = ?").bind(list).first { $0.text(0) }.map { fields in
      guard let scope = try? SearchScope([ListField](parsing: fields)) else {
        throw ListDBError.corrupt("the search index of list \(quoted(list)) has the fields \(quoted(fields))")
      }
      return scope
    }
  }

  /// Replaces any that the list has.
  func addIndex(of list: ListRows, in scope: SearchScope) throws {
    try changeVersion()
    try db.sql("REPLACE INTO search_indexes VALUES (?, ?)").bind(list.name).bind(scope.fields.text).run()
    try SearchTable(db: db).addAll(of: list, in: scope)
  }

  func removeIndex(of list: ListRows) throws {
    try changeVersion()
    try db.sql("DELETE FROM search_indexes WHERE list = ?").bind(list.name).run()
    try indexes().isEmpty ? SearchTable(db: db).drop() : SearchTable(db: db).removeAll(of: list)
  }

  /// The index goes by its items' keys, so only its name changes.
  func renameIndex(of old: String, to new: String) throws {
    try changeVersion()
    try db.sql("UPDATE search_indexes SET list = ? WHERE list = ?").bind(new).bind(old).run()
  }

  /// Leaves no word of a removed item in the index, and no name of a dropped list. Until then a dropped list keeps its
  /// index, for an undo to fill again.
  func erase() throws {
    guard try !indexes().isEmpty else { return }
    try changeVersion()
    try db.sql("DELETE FROM search_indexes WHERE list NOT IN (SELECT name FROM lists WHERE NOT dropped)").run()
    try indexes().isEmpty ? SearchTable(db: db).drop() : SearchTable(db: db).rebuild()
  }

  /// Those whose source is the list, the separator and any name.
  private func queries(under list: String, _ separator: String) throws -> [(name: String, text: QueryText)] {
    try db.sql(
      "SELECT * FROM queries WHERE source >= ?1 AND source < ?1 || CAST(x'ff' AS TEXT)"
    ).bind(list + separator).all(Self.query)
  }

  func changeVersion() throws { try db.sql("UPDATE store SET catalog = random()").run() }

  static func query(from row: SQLRow) -> (name: String, text: QueryText) {
    (
      row.text(0),
      QueryText(
        source: row.text(1), condition: row.text(2), search: row.text(3), searchFields: row.text(6), sort: row.text(4),
        group: row.text(5), zone: row.text(7), include: row.text(8), totals: row.text(9),
        keepsAncestors: !row.text(10).isEmpty)
    )
  }
}
