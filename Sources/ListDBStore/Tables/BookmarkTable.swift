/// The `bookmarks` table.
struct BookmarkTable {
  unowned let db: Connection

  func value(of name: String) throws -> JSON? {
    try db.sql("SELECT value FROM bookmarks WHERE name = ?").bind(name).first { try $0.json(0) }
  }

  /// Those whose names start so, by the rest of their names.
  func values(withPrefix prefix: String) throws -> [(name: String, value: JSON)] {
    var found: [(name: String, value: JSON)] = []
    try db.sql(
      """
      SELECT substr(name, length(?1) + 1), value FROM bookmarks
      WHERE name >= ?1 AND name < ?1 || CAST(x'ff' AS TEXT) ORDER BY name
      """
    )
    .bind(prefix).each { found.append(try ($0.text(0), $0.json(1))) }
    return found
  }

  /// `nil` deletes the bookmark.
  func set(_ name: String, to value: JSON?) throws {
    guard let value else { return try db.sql("DELETE FROM bookmarks WHERE name = ?").bind(name).run() }
    try db.sql("REPLACE INTO bookmarks VALUES (?, ?)").bind(name).bind(value.storedText).run()
  }
}
