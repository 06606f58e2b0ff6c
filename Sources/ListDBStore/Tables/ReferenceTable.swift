/// The `refs` and `links` tables: the store's references, and for each id in one the keys of the items that have it.
///
/// Ids are given as their ``Swift/String/linkID``.
struct ReferenceTable {
  unowned let db: Connection

  /// Ordered by the bytes of their lists and fields.
  func all() throws -> ReferenceSet {
    ReferenceSet(
      try db.sql("SELECT id, since, list, field, target, on_remove FROM refs ORDER BY list, field").all { row in
        guard let rule = ListReference.Rule(rawValue: row.text(5)) else {
          throw ListDBError.corrupt("a reference of list \(quoted(row.text(2))) has the rule \(quoted(row.text(5)))")
        }
        return StoredReference(
          id: row.int(0), since: row.int(1),
          ListReference(from: row.text(2), field: row.text(3), to: row.text(4), onRemove: rule))
      })
  }

  /// Without an `id` it adds a reference, which has no links yet.
  @discardableResult
  func save(_ reference: ListReference, id: Int?, since revision: Int) throws -> StoredReference {
    try CatalogTable(db: db).changeVersion()
    try db.sql("REPLACE INTO refs VALUES (?, ?, ?, ?, ?, ?)").bind(id).bind(revision).bind(reference.list)
      .bind(reference.field.description).bind(reference.target).bind(reference.onRemove.rawValue).run()
    return StoredReference(id: id ?? db.lastRowID, since: revision, reference)
  }

  func remove(_ reference: Int) throws {
    try CatalogTable(db: db).changeVersion()
    try db.sql("DELETE FROM refs WHERE id = ?").bind(reference).run()
    try db.sql("DELETE FROM links WHERE ref = ?").bind(reference).run()
  }

  func link(_ key: ItemKey, to id: Key, in reference: Int) throws {
    try db.sql("INSERT OR IGNORE INTO links VALUES (?, ?, ?)").bind(reference).bind(id.text).bind(key).run()
  }

  func unlink(_ key: ItemKey, from id: Key, in reference: Int) throws {
    try db.sql("DELETE FROM links WHERE (ref, target, key) = (?, ?, ?)").bind(reference).bind(id.text).bind(key).run()
  }

  /// For an item whose value is damaged. O(links).
  func unlinkAll(_ key: ItemKey, in reference: Int) throws {
    try db.sql("DELETE FROM links WHERE ref = ? AND +key = ?").bind(reference).bind(key).run()
  }

  /// The keys of the items that refer to an id, ascending.
  func referrers(to id: Key, in reference: Int, after last: ItemKey = 0, limit: Int) throws -> [ItemKey] {
    try db.sql("SELECT key FROM links WHERE ref = ? AND target = ? AND key > ? ORDER BY key LIMIT ?").bind(reference)
      .bind(id.text).bind(last).bind(limit).all { try $0.number(0) }
  }

  /// The same for several ids, in no order, or `nil` if they are more than `limit`.
  func referrers(toAny ids: some Sequence<Key>, in reference: Int, limit: Int) throws -> Set<ItemKey>? {
    var keys: Set<ItemKey> = []
    for id in ids {
      keys.formUnion(try referrers(to: id, in: reference, limit: limit + 1))
      guard keys.count <= limit else { return nil }
    }
    return keys
  }

  func hasLink(from key: ItemKey, to id: Key, in reference: Int) throws -> Bool {
    try referrers(to: id, in: reference, after: key - 1, limit: 1) == [key]
  }

  func linkCount(in reference: Int, limit: Int) throws -> Int {
    try db.sql("SELECT count(*) FROM (SELECT 1 FROM links WHERE ref = ? LIMIT ?)").bind(reference).bind(limit).number()
  }

  func linkCount() throws -> Int { try db.sql("SELECT count(*) FROM links").number() }
}
