/// The bookmarks that a transaction is to save. They wait for its end, because it rolls back if its edits cancel out.
struct PendingBookmarks {
  /// `nil` for those to delete.
  var values: [Key: JSON?] = [:]
  /// Those whose value is made from the revision at which the transaction leaves the store.
  var byRevision: [(name: String, value: (_ revision: Int) -> JSON)] = []
  /// Writes the rows of other tables that a bookmark refers to.
  var attachments: [(Connection) throws -> Void] = []

  var isEmpty: Bool { values.isEmpty && byRevision.isEmpty }

  func value(of name: String, in table: BookmarkTable) throws -> JSON? {
    try values[Key(name)] ?? table.value(of: name)
  }

  func save(in table: BookmarkTable, at revision: Int) throws {
    for (name, value) in values { try table.set(name.text, to: value) }
    for (name, value) in byRevision { try table.set(name, to: value(revision)) }
    for write in attachments { try write(table.db) }
  }
}
