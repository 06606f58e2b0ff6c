/// One query's rows of `tallies` and `occurrences`, from which each group's totals follow without a look at its items.
struct TallyTable {
  unowned let db: Connection
  /// The query's row in `lists`.
  let list: Int?

  /// All of a group's tally but its occurrences.
  func counts(of group: Key) throws -> JSON? {
    try db.sql("SELECT tally FROM tallies WHERE list = ? AND name = ?").bind(list).bind(group.text).first {
      (try? $0.json(0)) ?? .null
    }
  }

  /// A group without items has no row.
  func setCounts(of group: Key, to tally: Tally) throws {
    guard tally.itemCount > 0 else {
      return try db.sql("DELETE FROM tallies WHERE list = ? AND name = ?").bind(list).bind(group.text).run()
    }
    try db.sql("REPLACE INTO tallies VALUES (?, ?, ?)").bind(list).bind(group.text).bind(tally.json.text).run()
  }

  /// How often the value with a rank occurs.
  func count(ofRank rank: [UInt8], column: Int, in group: Key) throws -> Int {
    try db.sql("SELECT count FROM occurrences WHERE (list, name, field, rank) = (?, ?, ?, ?)").bind(list).bind(
      group.text
    )
    .bind(column).bind(blob: rank).number()
  }

  func setCount(of value: Key, rank: [UInt8], column: Int, in group: Key, to count: Int) throws {
    guard count > 0 else {
      return try db.sql("DELETE FROM occurrences WHERE (list, name, field, rank) = (?, ?, ?, ?)").bind(list).bind(
        group.text
      )
      .bind(column).bind(blob: rank).run()
    }
    try db.sql("REPLACE INTO occurrences VALUES (?, ?, ?, ?, ?, ?)").bind(list).bind(group.text).bind(column).bind(
      blob: rank
    )
    .bind(value.text).bind(count).run()
  }

  func extreme(ofColumn column: Int, in group: Key, isGreatest: Bool) throws -> JSON? {
    let sql: StaticString =
      isGreatest
      ? "SELECT value FROM occurrences WHERE (list, name, field) = (?, ?, ?) ORDER BY rank DESC LIMIT 1"
      : "SELECT value FROM occurrences WHERE (list, name, field) = (?, ?, ?) ORDER BY rank LIMIT 1"
    return try db.sql(sql).bind(list).bind(group.text).bind(column).first { try $0.json(0) }
  }

  func rowCount() throws -> Int {
    try db.sql(
      "SELECT (SELECT count(*) FROM tallies WHERE list = ?1) + (SELECT count(*) FROM occurrences WHERE list = ?1)"
    )
    .bind(list).number()
  }

  func removeAll() throws {
    try db.sql("DELETE FROM tallies WHERE list = ?").bind(list).run()
    try db.sql("DELETE FROM occurrences WHERE list = ?").bind(list).run()
  }
}
