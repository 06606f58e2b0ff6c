/// The `renames` table.
struct RenameTable {
  unowned let db: Connection

  /// Older ones are forgotten.
  private static let limit: Int = 10_000

  /// Oldest first.
  func renames(after revision: Int) throws -> [(revision: Int, rename: Rename)] {
    var found: [(revision: Int, rename: Rename)] = []
    try db.sql("SELECT revision, old, new FROM renames WHERE revision > ? ORDER BY revision, rowid").bind(revision).each
    {
      found.append(($0.int(0), Rename(from: Target($0.text(1)), to: Target($0.text(2)))))
    }
    return found
  }

  func add(_ rename: Rename, at revision: Int) throws {
    try db.sql("INSERT INTO renames VALUES (?, ?, ?)")
      .bind(revision).bind(rename.old.description).bind(rename.new.description).run()
    try db.sql("DELETE FROM renames WHERE rowid <= last_insert_rowid() - ?").bind(Self.limit).run()
  }

  func erase() throws { try db.sql("DELETE FROM renames").run() }
}
