/// Finding items by their ids, for a join. It runs in the middle of a scan, and so has statements of its own.
extension ItemRows {
  /// `list` is a row of `lists`. For a revision, references have to have led to that list since, and to each id then.
  func lookup(inList list: Int?, at revision: Int?, allowingDamage: Bool) -> ItemLookup {
    { id in
      guard
        let (record, isSound) = try revision.map({ try item(id: id, in: list, at: $0) })
          ?? presentItem(id: id, in: list)
      else {
        return nil
      }
      guard isSound || allowingDamage else {
        throw ListDBError.corrupt(
          "item \(quoted(record.id)), which a reference leads to, does not match its checksum; replace its value")
      }
      return record
    }
  }

  /// The key of the first item with an id that a commit after some revision removed from a list that references lead to.
  func firstRemovedKey(id: String, from list: Int?, after revision: Int) throws -> ItemKey? {
    try db.sql(
      """
      SELECT key FROM former_items INDEXED BY former_items_by_id WHERE list = ? AND id IN (?, ?) AND until > ?
      ORDER BY until, rowid LIMIT 1
      """
    ).bind(list).bind(id).bind(id.otherUUIDCase).bind(revision).first { $0.int(0) }
  }

  private func presentItem(id: String, in list: Int?) throws -> (record: Record, isSound: Bool)? {
    try id.inEitherCase { id in
      try db.sql(
        """
        SELECT items.id, kind, value, checksum FROM item_ids CROSS JOIN items USING (key)
        WHERE item_ids.list = ? AND item_ids.id = ?
        """
      ).bind(list).bind(id).first(Self.item)
    }
  }

  /// Of all the items that have had the id, the one that had it then is the first to have been removed since, or else the one
  /// that has it now.
  private func item(id: String, in list: Int?, at revision: Int) throws -> (record: Record, isSound: Bool)? {
    let key: ItemKey? =
      try firstRemovedKey(id: id, from: list, after: revision)
      ?? id.inEitherCase { id in
        try db.sql("SELECT key FROM item_ids WHERE list = ? AND id = ?").bind(list).bind(id).first { $0.int(0) }
      }
    guard let key else { return nil }
    return try db.sql(
      "SELECT id, kind, value, checksum FROM former_items WHERE key = ? AND until > ? ORDER BY until, rowid LIMIT 1"
    )
    .bind(key).bind(revision).first(Self.item)
      ?? db.sql("SELECT id, kind, value, checksum FROM items WHERE key = ?").bind(key).first(Self.item)
  }

  private static func item(from row: SQLRow) -> (record: Record, isSound: Bool) {
    withValueBuffer { buffer in
      let (item, isSound): (BorrowedItem, Bool) = StoredValue(text: row.bytes(2), checksum: row.int(3))
        .item(id: row.bytes(0), kind: row.isNull(1) ? nil : row.bytes(1), using: buffer)
      return (Row(key: 0, item: item, isSound: isSound).record, isSound)
    }
  }
}
