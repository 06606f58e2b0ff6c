/// The `queries` and `search_indexes` tables: what a writer must keep in step with the lists that it edits.
struct CatalogTable {
  unowned let db: Connection

  /// Changes whenever either table does.
  func version() throws -> Int { try db.sql("SELECT catalog FROM store").first { $0.int(0) } ?? 0 }

  /// Ordered by the bytes of their names.
  func queries() throws -> [(name: String, text: QueryText)] {
    try db.sql("SELECT name, source, condition, search, sort, grouping FROM queries ORDER BY name").all(Self.query)
  }

  func query(named name: String) throws -> QueryText? {
    try db.sql("SELECT name, source, condition, search, sort, grouping FROM queries WHERE name = ?").bind(name)
      .first(Self.query)?.text
  }

  /// The queries that start from exactly this target or, with `slices`, from it or any slice of that list.
  func queries(from target: Target, orItsSlices slices: Bool) throws -> [(name: String, text: QueryText)] {
    try db.sql("SELECT name, source, condition, search, sort, grouping FROM queries WHERE source = ?").bind(
      target.description
    ).all(Self.query) + (slices ? queries(under: target.list, "@") : [])
  }

  /// The queries that start from a list or any part of it.
  func queries(fromAnyPartOf list: String) throws -> [(name: String, text: QueryText)] {
    try queries(from: Target(list: list), orItsSlices: true) + queries(under: list, "/")
  }

  /// `nil` deletes the query.
  func setQuery(_ name: String, to text: QueryText?) throws {
    try changeVersion()
    guard let text else { return try db.sql("DELETE FROM queries WHERE name = ?").bind(name).run() }
    try db.sql("REPLACE INTO queries VALUES (?, ?, ?, ?, ?, ?)").bind(name).bind(text.source).bind(text.condition)
      .bind(text.search).bind(text.sort).bind(text.group).run()
  }

  func indexedLists() throws -> [Key] {
    try db.sql("SELECT list FROM search_indexes ORDER BY list").all { Key($0.text(0)) }
  }

  func isIndexed(_ list: String) throws -> Bool {
    try db.sql("SELECT count(*) FROM search_indexes WHERE list = ?").bind(list).number() > 0
  }

  func addIndex(of list: ListRows) throws {
    try changeVersion()
    try db.sql("INSERT INTO search_indexes VALUES (?)").bind(list.name).run()
    try SearchTable(db: db).addAll(of: list)
  }

  func removeIndex(of list: ListRows) throws {
    try changeVersion()
    try db.sql("DELETE FROM search_indexes WHERE list = ?").bind(list.name).run()
    try indexedLists().isEmpty ? SearchTable(db: db).drop() : SearchTable(db: db).removeAll(of: list)
  }

  /// The index goes by its items' keys, so only its name changes.
  func renameIndex(of old: String, to new: String) throws {
    try changeVersion()
    try db.sql("UPDATE search_indexes SET list = ? WHERE list = ?").bind(new).bind(old).run()
  }

  /// Leaves no word of a removed item in the index, and no name of a dropped list. Until then a dropped list keeps its
  /// index, for an undo to fill again.
  func erase() throws {
    guard try !indexedLists().isEmpty else { return }
    try changeVersion()
    try db.sql("DELETE FROM search_indexes WHERE list NOT IN (SELECT name FROM lists WHERE NOT dropped)").run()
    try indexedLists().isEmpty ? SearchTable(db: db).drop() : SearchTable(db: db).rebuild()
  }

  /// Those whose source is the list, the separator and any name.
  private func queries(under list: String, _ separator: String) throws -> [(name: String, text: QueryText)] {
    try db.sql(
      "SELECT name, source, condition, search, sort, grouping FROM queries WHERE source >= ?1 AND source < ?1 || CAST(x'ff' AS TEXT)"
    ).bind(list + separator).all(Self.query)
  }

  private func changeVersion() throws { try db.sql("UPDATE store SET catalog = random()").run() }

  private static func query(from row: SQLRow) -> (name: String, text: QueryText) {
    (
      row.text(0),
      QueryText(source: row.text(1), condition: row.text(2), search: row.text(3), sort: row.text(4), group: row.text(5))
    )
  }
}
