/// The `items` and `former_items` tables: each item by its key, as it is now and as it was at any revision that is kept.
///
/// A commit that overwrites or removes an item moves what it was into `former_items`. So an item's value at a revision is the
/// first that lasted beyond that revision, or else the present one.
struct ItemRows {
  /// A row that has been read. It must not outlive the closure that it is given to.
  struct Row {
    let key: ItemKey
    let item: BorrowedItem
    /// Whether it matches its checksum.
    let isSound: Bool

    /// With ``JSON/init(damaged:)`` for a value that is not sound.
    var record: Record {
      var record: Record = item.record
      if !isSound { record.value = JSON(damaged: item.value) }
      return record
    }
  }

  unowned let db: Connection

  /// What a former item costs besides its text, for retention by bytes.
  static let formerOverhead: Int = 32
  static var missing: ListDBError { .corrupt("an item is missing") }

  static func damage(toFormer id: String) -> String {
    "a former value of item \(quoted(id)) does not match its checksum; compact --keep 0 erases the history"
  }

  /// The highest key that anything may still name.
  func lastKey() throws -> ItemKey {
    try max(db.sql("SELECT max(key) FROM items").number(), db.sql("SELECT max(key) FROM former_items").number())
  }

  func leaf(of key: ItemKey) throws -> Int? {
    try db.sql("SELECT leaf FROM items WHERE key = ?").bind(key).first { $0.int(0) }
  }

  /// Visits items in the order of `keys`, as they were at a revision or else are now, until `body` returns false.
  func visit(_ keys: [ItemKey], at revision: Int? = nil, _ body: (Row) throws -> Bool) throws {
    var (next, wantsMore): (Int, Bool) = (0, true)
    while next < keys.count && wantsMore {
      let (start, first): (Int, ItemKey) = (next, keys[next])
      func take(_ row: Row) throws -> Bool {
        guard row.key == first + next - start else { throw Self.missing }
        (wantsMore, next) = (try body(row), next + 1)
        return wantsMore
      }
      let changed: (key: ItemKey, row: Int)? = try revision.flatMap {
        try firstFormerRow(from: first, lastingBeyond: $0)
      }
      var count: Int = 1
      if let changed, changed.key == first {
        try visitSoundFormer(changed.row, take)
      } else {
        // Items that were written together have consecutive keys, and one scan reads them all.
        while start + count < keys.count, keys[start + count] == first + count, first + count != changed?.key {
          count += 1
        }
        try visitPresent(first...first + count - 1, take)
      }
      guard next == start + count || !wantsMore else { throw Self.missing }
    }
  }

  /// Those that are damaged now too.
  func records(of keys: [ItemKey], at revision: Int? = nil) throws -> [Record] {
    var records: [Record] = []
    records.reserveCapacity(keys.count)
    try visit(keys, at: revision) {
      records.append($0.record)
      return true
    }
    return records
  }

  /// `nil` if there is no such item now.
  func presentRecord(of key: ItemKey) throws -> Record? {
    var record: Record?
    try visitPresent(key...key) {
      record = $0.record
      return true
    }
    return record
  }

  func ids(of keys: [ItemKey], at revision: Int? = nil) throws -> [String] {
    guard revision != nil else {
      // This spares reading the values, which may be large.
      var (ids, rest): ([String], ArraySlice<ItemKey>) = ([], keys[...])
      while let first = rest.first {
        let count: Int = 1 + zip(rest, rest.dropFirst()).prefix { $1 == $0 &+ 1 }.count
        try db.sql("SELECT id FROM items WHERE key BETWEEN ? AND ? ORDER BY key").bind(first).bind(first + (count - 1))
          .each {
            ids.append($0.text(0))
          }
        rest.removeFirst(count)
      }
      guard ids.count == keys.count else { throw Self.missing }
      return ids
    }
    var ids: [String] = []
    try visit(keys, at: revision) {
      ids.append(String(decoding: $0.item.id, as: UTF8.self))
      return true
    }
    return ids
  }

  /// An item as a commit left it or, if the commit removed it, as it was then.
  func lastRecord(of key: ItemKey, in revision: Int) throws -> Record {
    guard try !outlasts(key, revision) else { return try records(of: [key], at: revision)[0] }
    let row: Int = try db.sql("SELECT max(rowid) FROM former_items WHERE key = ? AND until = ?").bind(key).bind(
      revision
    ).number()
    var record: Record?
    try visitSoundFormer(row) {
      record = $0.record
      return false
    }
    guard let record else { throw Self.missing }
    return record
  }

  /// The nestings that an item had during a commit, in order. The last is the one that it was left or removed with.
  func nestings(of key: ItemKey, in revision: Int) throws -> [Nesting] {
    var nestings: [Nesting] = []
    for row in try db.sql("SELECT rowid FROM former_items WHERE key = ? AND until = ? ORDER BY rowid").bind(key).bind(
      revision
    )
    .all({ $0.int(0) }) {
      try visitSoundFormer(row) {
        nestings.append(Nesting(stored: $0.item.nesting))
        return false
      }
    }
    return try outlasts(key, revision) ? nestings + [records(of: [key], at: revision)[0].nesting] : nestings
  }

  /// Whether a commit overwrote or removed an item.
  func isRetired(_ key: ItemKey, by revision: Int) throws -> Bool {
    try db.sql("SELECT 1 FROM former_items WHERE key = ? AND until = ? LIMIT 1").bind(key).bind(revision).number() == 1
  }

  /// Visits the items that have some keys, of any list, in the order of their keys.
  @inline(__always)
  func visitPresent(_ keys: ClosedRange<ItemKey>, _ body: (Row) throws -> Bool) throws {
    try visit(
      "SELECT 1 FROM items WHERE key BETWEEN ? AND ? AND listdb_visit(key, id, kind, value, checksum) LIMIT 1", keys,
      body)
  }

  /// Visits former items by the numbers of their rows.
  func visitFormer(_ rows: ClosedRange<Int>, _ body: (Row) throws -> Bool) throws {
    try visit(
      "SELECT 1 FROM former_items WHERE rowid BETWEEN ? AND ? AND listdb_visit(key, id, kind, value, checksum) LIMIT 1",
      rows, body)
  }

  func insert(_ record: Record, key: ItemKey, list: Int?, leaf: Int) throws {
    try write(record, by: "INSERT INTO items VALUES (?5, ?6, ?7, ?1, ?2, ?3, ?4)") {
      $0.bind(key).bind(list).bind(leaf)
    }
  }

  /// Adds items with consecutive keys, eight rows to a statement. Their number is a multiple of that.
  func load(_ records: [Record], firstKey: ItemKey, list: Int?, leaves: [Int]) throws {
    var (stored, checksums): (PackedRecords, [Int]) = (PackedRecords(count: records.count), [])
    withValueBuffer { buffer in
      for record in records {
        record.borrowedAsStored { item in
          let value: StoredValue = .init(of: item, using: buffer)
          stored.append(BorrowedItem(id: item.id, kind: item.kind, value: value.text))
          checksums.append(value.checksum)
        }
      }
    }
    try stored.withItems { item in
      for start in stride(from: 0, to: records.count, by: 8) {
        var statement: Statement = try db.sql(
          """
          INSERT OR FAIL INTO items VALUES (?2, ?1, ?, ?, ?, ?, ?), (?2 + 1, ?1, ?, ?, ?, ?, ?), (?2 + 2, ?1, ?, ?, ?, ?, ?),
            (?2 + 3, ?1, ?, ?, ?, ?, ?), (?2 + 4, ?1, ?, ?, ?, ?, ?), (?2 + 5, ?1, ?, ?, ?, ?, ?), (?2 + 6, ?1, ?, ?, ?, ?, ?),
            (?2 + 7, ?1, ?, ?, ?, ?, ?)
          """
        ).bind(list).bind(firstKey + start)
        for slot in start..<start + 8 {
          let row: BorrowedItem = item(slot)
          // The buffer has each nesting just in front of its value.
          let text: Bytes = .init(start: row.nesting.baseAddress, count: row.nesting.count + row.value.count)
          statement = statement.bind(leaves[slot]).bind(borrowing: row.id).bind(borrowing: row.kind).bind(
            borrowing: text
          )
          .bind(checksums[slot])
        }
        try statement.run()
      }
    }
  }

  /// Overwrites an item's row, and keeps nothing of what it had.
  func overwrite(_ key: ItemKey, with record: Record) throws {
    try write(record, by: "UPDATE items SET id = ?1, kind = ?2, value = ?3, checksum = ?4 WHERE key = ?5") {
      $0.bind(key)
    }
  }

  func delete(_ key: ItemKey) throws { try db.sql("DELETE FROM items WHERE key = ?").bind(key).run() }

  /// Keeps what an item was until a commit overwrote or removed it. With a list, its id still finds it there.
  func keep(_ record: Record, of key: ItemKey, until revision: Int, removedFrom list: Int? = nil) throws {
    try write(record, by: "INSERT INTO former_items VALUES (?5, ?6, ?1, ?2, ?4, ?7, ?3)") {
      $0.bind(key).bind(revision).bind(list)
    }
  }

  /// Forgets what the commits up to a revision overwrote or removed.
  func forget(through revision: Int) throws {
    let kept: Int? = try db.sql("SELECT rowid FROM former_items WHERE +until > ? ORDER BY rowid LIMIT 1").bind(revision)
      .first { $0.int(0) }
    try db.sql("DELETE FROM former_items WHERE rowid < ?").bind(kept ?? .max).run()
  }

  private func outlasts(_ key: ItemKey, _ revision: Int) throws -> Bool {
    try leaf(of: key) != nil || firstFormerRow(from: key, lastingBeyond: revision)?.key == key
  }

  /// A damaged one is refused like a damaged feed entry, so that no undo or copy takes it for what the item was.
  private func visitSoundFormer(_ number: Int, _ body: (Row) throws -> Bool) throws {
    try visitFormer(number...number) { row in
      guard row.isSound else { throw ListDBError.corrupt(Self.damage(toFormer: row.record.id)) }
      return try body(row)
    }
  }

  /// The first former item from a key on. If it has that very key, it is the first that lasted beyond the revision.
  private func firstFormerRow(from key: ItemKey, lastingBeyond revision: Int) throws -> (key: ItemKey, row: Int)? {
    try db.sql("SELECT key, rowid FROM former_items WHERE (key, until) > (?, ?) ORDER BY key, until, rowid LIMIT 1")
      .bind(key).bind(revision).first { ($0.int(0), $0.int(1)) }
  }

  @inline(__always)
  private func visit(_ sql: StaticString, _ bounds: ClosedRange<Int>, _ body: (Row) throws -> Bool) throws {
    try withValueBuffer { buffer in
      try db.visit(by: { try db.sql(sql).bind(bounds.lowerBound).bind(bounds.upperBound).run() }) { columns in
        let (id, kind): (Bytes, Bytes) = (columns.bytes(1), columns.bytes(2))
        let (item, isSound): (BorrowedItem, Bool) = StoredValue(text: columns.bytes(3), checksum: columns.int(4))
          .item(id: id, kind: kind.isEmpty ? nil : kind, using: buffer)
        return try body(Row(key: columns.int(0), item: item, isSound: isSound))
      }
    }
  }

  /// Runs a statement whose first parameters are an id, a kind, a value and a checksum.
  private func write(_ record: Record, by sql: StaticString, binding others: (consuming Statement) -> Statement) throws
  {
    try withValueBuffer { buffer in
      try record.borrowedAsStored { item in
        let value: StoredValue = .init(of: item, using: buffer)
        try others(
          db.sql(sql).bind(borrowing: item.id).bind(borrowing: item.kind).bind(borrowing: value.text).bind(
            value.checksum)
        ).run()
      }
    }
  }
}
