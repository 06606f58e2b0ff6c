/// What a check of the store asks of its tables, beyond what reading the lists and the feed shows.
struct TableAudit {
  /// An item's row, by what it says of itself.
  struct Item {
    let id: String
    let list: Int
    let leaf: Int

    let isFoundByID: Bool
  }

  unowned let db: Connection

  /// Visits what SQLite finds wrong with the file.
  func forEachIntegrityProblem(_ body: (String) -> Void) throws {
    try db.sql("PRAGMA integrity_check").each { if $0.text(0) != "ok" { body($0.text(0)) } }
  }

  func item(_ key: Int) throws -> Item? {
    try db.sql(
      """
      SELECT id, list, leaf, key = (SELECT key FROM item_ids WHERE (list, id) = (items.list, items.id))
      FROM items WHERE key = ?
      """
    ).bind(key).first { Item(id: $0.text(0), list: $0.int(1), leaf: $0.int(2), isFoundByID: $0.int(3) == 1) }
  }

  /// How many rows of each table nothing refers to, given how many items, rows of queries and nodes the order trees lead to.
  func strayRows(besidesItems items: Int, queryRows: Int, nodes: Int) throws -> [(table: String, count: Int)] {
    func count(_ query: StaticString) throws -> Int { try db.sql(query).number() }
    return try [
      ("items", count("SELECT count(*) FROM items") - items),
      ("item_ids", count("SELECT count(*) FROM item_ids") - items),
      ("query_rows", count("SELECT count(*) FROM query_rows") - queryRows),
      ("former_items", count("SELECT count(*) FROM former_items, store WHERE until <= oldest_revision")),
      ("nodes", count("SELECT count(*) FROM nodes") - nodes),
      ("sections", count("SELECT count(*) FROM sections WHERE list NOT IN (SELECT id FROM lists WHERE NOT dropped)")),
      ("slices", count("SELECT count(*) FROM slices WHERE list NOT IN (SELECT id FROM lists WHERE NOT dropped)")),
      ("commit_chunks", count("SELECT count(*) FROM commit_chunks") - count("SELECT sum(chunks) FROM commits")),
    ]
  }

  /// Whether the feed's rows all come after `base`, and end with `head`.
  func commitsRun(after base: Int, through head: Int) throws -> Bool {
    // Erasing the history leaves a row without edits for the base, so only a new store has no row at all.
    let early: Int = try db.sql(
      "SELECT count(*) FROM commits WHERE revision < ?1 OR revision = ?1 AND length(edits) > 0"
    )
    .bind(base).number()
    return try early == 0 && (head == 0 || db.sql("SELECT max(revision) FROM commits").number() == head)
  }
}
