/// The `renames` table.
struct RenameTable {
  unowned let db: Connection

  /// Older ones are forgotten once their commits are.
  private static let limit: Int = 10_000

  /// Oldest first, and without those that a sender has made itself.
  func renames(after revision: Int, through last: Int = .max, except sender: String? = nil) throws -> [(
    revision: Int, rename: Rename
  )] {
    var found: [(revision: Int, rename: Rename)] = []
    try db.sql(
      """
      SELECT revision, old, new FROM renames
      WHERE revision > ? AND revision <= ? AND (sender = ?) IS NOT TRUE ORDER BY revision, rowid
      """
    )
    .bind(revision).bind(last).bind(sender).each {
      found.append(($0.int(0), Rename(from: Target($0.text(1)), to: Target($0.text(2)))))
    }
    return found
  }

  func add(_ rename: Rename, at revision: Int, by sender: String?) throws {
    try db.sql("INSERT INTO renames VALUES (?, ?, ?, ?)")
      .bind(revision).bind(rename.old.description).bind(rename.new.description).bind(sender).run()
    try db.sql(
      "DELETE FROM renames WHERE revision <= (SELECT oldest_revision FROM store) AND +rowid <= last_insert_rowid() - ?"
    ).bind(Self.limit).run()
  }

  func erase() throws { try db.sql("DELETE FROM renames").run() }
}
