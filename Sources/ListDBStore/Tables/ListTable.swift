/// The `lists` table as a whole. ``ListRows`` has the rows of one list.
struct ListTable {
  unowned let db: Connection

  /// Every list that has a row, dropped or not, ordered by the bytes of its name.
  func names() throws -> [Key] { try db.sql("SELECT name FROM lists ORDER BY name").all { Key($0.text(0)) } }

  func id(of name: String) throws -> Int? {
    try db.sql("SELECT id FROM lists WHERE name = ?").bind(name).first { $0.int(0) }
  }

  /// The lists that the newest commit changed. This takes a look at every list.
  func namesChangedByHead() throws -> [Key] {
    try db.sql("SELECT name FROM lists WHERE revision IS NULL").all { Key($0.text(0)) }
  }

  /// Marks the lists of a new commit, and gives those of the one before it, `head`, their revision.
  ///
  /// The lists of the newest commit have a NULL revision, so rows change only when the set of lists does.
  func advanceHead(from head: Int, whichChanged previous: [Key], to changed: [ListRows]) throws {
    if previous.elementsEqual(changed, by: { $0 == Key($1.name) }) { return }
    for name in previous {
      try db.sql("UPDATE lists SET revision = ? WHERE name = ?").bind(head).bind(name.text).run()
    }
    for list in changed { try db.sql("UPDATE lists SET revision = NULL WHERE id = ?").bind(list.id).run() }
  }
}
