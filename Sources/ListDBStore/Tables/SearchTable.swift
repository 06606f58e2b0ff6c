/// The FTS5 table `search_terms`, with a row for each item of a list that has a search index, under the item's key.
///
/// The terms are those of ``SearchScope``, so FTS5 only has to split them at spaces. It keeps a copy of them, and so
/// takes out exactly what was put in, even if the process that removes an item would fold its letters otherwise.
struct SearchTable {
  unowned let db: Connection

  /// More terms would narrow little more, and each costs a pass over the items that have it.
  private static let termLimit: Int = 16

  func set(_ value: JSON, in scope: SearchScope, for key: Int) throws {
    try set(terms: value.text.withBytes(scope.terms), for: key)
  }

  func remove(_ key: Int) throws { try db.sql("DELETE FROM search_terms WHERE rowid = ?").bind(key).run() }

  /// Makes the table if it is missing. FTS5 is fastest with ascending keys.
  func addAll(of list: ListRows, in scope: SearchScope) throws {
    try db.execute(
      "CREATE VIRTUAL TABLE IF NOT EXISTS search_terms USING fts5(terms, tokenize=ascii, detail=none, columnsize=0)")
    for key in try list.keys() { try set(terms: terms(ofItem: key, in: scope), for: key) }
  }

  func removeAll(of list: ListRows) throws { for key in try list.keys() { try remove(key) } }

  func drop() throws { try db.execute("DROP TABLE IF EXISTS search_terms") }

  /// FTS5 only marks a removed row's terms as deleted. This writes the index afresh without them.
  func rebuild() throws { try db.execute("INSERT INTO search_terms (search_terms) VALUES ('rebuild')") }

  /// The items of a list that a search may find, or `nil` if the index cannot tell or gives more than `limit`.
  func candidates(for search: TextSearch, in list: Int?, limit: Int) throws -> [ItemKey]? {
    // A term has no quote or other ASCII punctuation, so nothing in it is syntax to FTS5.
    let prefixes: String = search.terms.prefix(Self.termLimit).map { "\"\($0)\"*" }.joined(separator: " ")
    guard !prefixes.isEmpty else { return nil }
    let found: [ItemKey] = try db.sql(
      """
      SELECT key FROM search_terms CROSS JOIN items ON key = search_terms.rowid
      WHERE search_terms MATCH ? AND +list = ? LIMIT ?
      """
    )
    .bind(prefixes).bind(list).bind(limit + 1).all { try $0.number(0) }
    return found.count > limit ? nil : found
  }

  /// How many items of a list have other terms in the index than they should.
  func countStale(of list: ListRows, in scope: SearchScope) throws -> Int {
    try list.keys().count { key in
      let kept: String? = try db.sql("SELECT terms FROM search_terms WHERE rowid = ?").bind(key).first { $0.text(0) }
      return try kept.map(Key.init) != Key(terms(ofItem: key, in: scope))
    }
  }

  func count() throws -> Int { try db.sql("SELECT count(*) FROM search_terms").number() }

  /// A damaged value has none.
  private func terms(ofItem key: Int, in scope: SearchScope) throws -> String {
    var terms: String = ""
    try ItemRows(db: db).visit([key]) { row in
      if row.isSound { terms = scope.terms(in: row.item.value) }
      return true
    }
    return terms
  }

  private func set(terms: String, for key: Int) throws {
    try db.sql("REPLACE INTO search_terms (rowid, terms) VALUES (?, ?)").bind(key).bind(terms).run()
  }
}
