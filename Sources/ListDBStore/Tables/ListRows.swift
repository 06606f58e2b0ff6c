/// One list's rows in SQLite: its items and their order trees.
final class ListRows: ItemTable {
  unowned let db: Connection
  let nodes: NodeTable
  let ids: IDTable
  let tree: OrderTree
  let name: String
  /// The list's row in `lists`, or `nil` if it never had one.
  var id: Int?
  /// The revision of the last commit that changed the list.
  var revision: Int = 0
  var roots: [Key: Int] = [:]
  var sectionsByRoot: [Int: Key] = [:]
  /// The sections and slices that have rows to write.
  var staleSections: Set<Key> = []
  var staleSlices: Set<Key> = []
  /// Whether the list has a search index to keep up to date. A transaction sets it before it edits.
  var isIndexed: Bool = false
  /// The item that a move has just lifted, which saves looking it up to put it back.
  private var lifted: (id: Key, key: Int)?

  init(name: String, db: Connection, nodes: NodeTable, ids: IDTable) {
    self.name = name
    self.db = db
    self.nodes = nodes
    self.ids = ids
    tree = OrderTree(store: nodes)
  }

  func records(at spot: Spot, count: Int) throws -> [Record] { try run(at: spot, count: count, allowsDamage: false) }

  func outgoingRecords(at spot: Spot, count: Int) throws -> [Record] {
    try run(at: spot, count: count, allowsDamage: true)
  }

  func ids(at spot: Spot, count: Int) throws -> [String] {
    try nodes.trimCache()
    return try tree.keys(in: spot.row..<spot.row + count, under: root(of: spot.section)).map { key in
      let found: String? = try db.sql("SELECT id FROM items WHERE key = ? AND +list = ?").bind(key).bind(id).first {
        $0.text(0)
      }
      guard let found else { throw missingItem }
      return found
    }
  }

  /// The first item of a leaf, which stays in the cache with it if it is small. So once the cache is warm, a binary
  /// search reads no row until it is down to one leaf.
  func landmark(near spot: Spot, within distance: Int) throws -> (index: Int, record: Record)? {
    let (leaf, offset): (OrderNode, Int) = try tree.leaf(at: spot.row, under: root(of: spot.section))
    guard offset <= distance else { return nil }
    let record: Record = try leaf.firstRecord ?? outgoingRecords(at: spot.advanced(by: -offset), count: 1)[0]
    if record.byteCount <= 1024 { leaf.firstRecord = record }
    return (spot.index - offset, record)
  }

  func record(id itemID: String) throws -> Record? {
    guard let key = try key(of: itemID) else { return nil }
    return try db.sql("SELECT id, kind, value FROM items WHERE key = ?").bind(key).first {
      try record(from: $0, allowsDamage: false)
    }
  }

  func index(of itemID: String, in layout: Layout) throws -> Int? {
    try nodes.trimCache()
    guard let (key, leaf) = try id.flatMap({ try ids.place(of: itemID, in: $0) }) else { return nil }
    guard let leaf else { throw missingItem }
    guard let index = try index(ofKey: key, inLeaf: leaf, of: layout) else {
      throw ListDBError.corrupt("item \(quoted(itemID)) is in no section of list \(quoted(name))")
    }
    return index
  }

  /// `nil` only if the store is damaged.
  func index(ofKey key: Int, inLeaf leaf: Int, of layout: Layout) throws -> Int? {
    let (root, row): (Int, Int) = try tree.locate(key, inLeaf: leaf)
    guard let section = sectionsByRoot[root], let range = layout.region(of: .section(section))?.range, row < range.count
    else { return nil }
    return range.lowerBound + row
  }

  func apply(_ edit: ResolvedEdit, layout: Layout) throws {
    try nodes.trimCache()
    switch edit {
    case .insert(let spot, let records, let motion):
      if motion.keepsItem { try putBack(records, at: spot) } else { try insert(records, at: spot, of: layout) }
    case .remove(let spot, let records, let motion):
      let keys: [Int] = try remove(records.count, at: spot, keepingRows: motion.keepsItem)
      lifted = motion.keepsItem ? (Key(records[0].id), keys[0]) : nil
    case .update(let spot, _, let new):
      let (leaf, offset): (OrderNode, Int) = try tree.leaf(at: spot.row, under: root(of: spot.section))
      let key: Int = leaf.children[offset]
      leaf.firstRecord = nil
      try db.sql("UPDATE items SET kind = ?, value = ? WHERE key = ?").bind(new.kind).bind(new.value.text).bind(key)
        .run()
      if isIndexed { try SearchTable(db: db).set(new.value, for: key) }
    default: break
    }
    try applyToStructure(edit, layout: layout)
  }

  func root(of section: Key) throws -> Int {
    guard let root = roots[section] else { throw damage("section \(quoted(section.text)) has no order tree") }
    return root
  }

  func damage(_ cause: String) -> ListDBError { .corrupt("in list \(quoted(name)), \(cause)") }

  /// The keys of its items, ascending.
  func keys() throws -> [Int] { try id.map(ids.keys) ?? [] }

  private func key(of itemID: String) throws -> Int? { try id.flatMap { try ids.key(of: itemID, in: $0) } }

  private func insert(_ records: [Record], at spot: Spot, of layout: Layout) throws {
    let root: Int = try root(of: spot.section)
    let firstKey: Int = try nodes.makeKeys(count: records.count)
    if records.count == ListEditor.runLength, !isIndexed, ids.deferAll(of: records, firstKey: firstKey, to: id ?? 0) {
      return try load(records, firstKey: firstKey, at: spot.row, under: root)
    }
    for (offset, record) in records.enumerated() {
      let key: Int = firstKey + offset
      guard try ids.add(record.id, key: key, to: id ?? 0, listCount: layout.count) else {
        _ = try remove(offset, at: spot, keepingRows: false)
        throw ListEditor.duplicate(record.id)
      }
      let leaf: Int = try tree.insert(key, at: spot.row + offset, under: root)
      try db.sql("INSERT INTO items VALUES (?, ?, ?, ?, ?, ?)").bind(key).bind(id).bind(leaf).bind(record.id)
        .bind(record.kind).bind(record.value.text).run()
      if isIndexed { try SearchTable(db: db).set(record.value, for: key) }
    }
  }

  /// Adds a full run of items whose ids are taken care of, eight rows to a statement.
  private func load(_ records: [Record], firstKey: Int, at row: Int, under root: Int) throws {
    let leaves: [Int] = try tree.insert(records.indices.shifted(by: firstKey), at: row, under: root)
    for start in stride(from: 0, to: records.count, by: 8) {
      var statement: Statement = try db.sql(
        """
        INSERT OR FAIL INTO items VALUES (?2, ?1, ?, ?, ?, ?), (?2 + 1, ?1, ?, ?, ?, ?), (?2 + 2, ?1, ?, ?, ?, ?),
          (?2 + 3, ?1, ?, ?, ?, ?), (?2 + 4, ?1, ?, ?, ?, ?), (?2 + 5, ?1, ?, ?, ?, ?), (?2 + 6, ?1, ?, ?, ?, ?),
          (?2 + 7, ?1, ?, ?, ?, ?)
        """
      ).bind(id).bind(firstKey + start)
      for (leaf, record) in zip(leaves[start...], records[start..<start + 8]) {
        statement = statement.bind(leaf).bind(record.id).bind(record.kind).bind(record.value.text)
      }
      try statement.run()
    }
  }

  private func putBack(_ records: [Record], at spot: Spot) throws {
    for (offset, record) in records.enumerated() {
      let known: Int? = exchange(&lifted, with: nil).flatMap { $0.id == Key(record.id) ? $0.key : nil }
      guard let key = try known ?? key(of: record.id) else {
        throw damage("item \(quoted(record.id)), which is being moved, has no row")
      }
      let leaf: Int = try tree.insert(key, at: spot.row + offset, under: root(of: spot.section))
      try nodes.setLeaf(of: [key], to: leaf)
    }
  }

  private func remove(_ count: Int, at spot: Spot, keepingRows: Bool) throws -> [Int] {
    let keys: [Int] = try tree.remove(spot.row..<spot.row + count, under: root(of: spot.section))
    for key in keys where !keepingRows {
      try ids.remove(key: key)
      try db.sql("DELETE FROM items WHERE key = ?").bind(key).run()
      if isIndexed { try SearchTable(db: db).remove(key) }
    }
    return keys
  }

  private func run(at spot: Spot, count: Int, allowsDamage: Bool) throws -> [Record] {
    try nodes.trimCache(isScanning: count >= ListEditor.runLength / 2)
    let keys: [Int] = try tree.keys(in: spot.row..<spot.row + count, under: root(of: spot.section))
    var records: [Record] = []
    records.reserveCapacity(count)
    var bytes: Int = 0
    // Items that were written together have consecutive keys, and one scan reads them all.
    for last in keys.indices where last == count - 1 || keys[last + 1] != keys[last] + 1 {
      try db.sql("SELECT id, kind, value, key FROM items WHERE key BETWEEN ? AND ? AND +list = ?")
        .bind(keys[records.count]).bind(keys[last]).bind(id).eachWhile { row in
          guard row.int(3) == keys[records.count] else { throw missingItem }
          let record: Record = try record(from: row, allowsDamage: allowsDamage)
          records.append(record)
          bytes += record.byteCount
          return records.count <= last && bytes < ListEditor.runBytes
        }
      if bytes >= ListEditor.runBytes { break }
      guard records.count == last + 1 else { throw missingItem }
    }
    return records
  }

  var missingItem: ListDBError { .corrupt("an item of list \(quoted(name)) is missing") }

  func record(from row: SQLRow, allowsDamage: Bool) throws -> Record {
    let (itemID, value): (String, JSON?) = (row.text(0), try? row.json(2))
    guard value != nil || allowsDamage else {
      throw ListDBError.corrupt(
        "the value of item \(quoted(itemID)) of list \(quoted(name)) is not JSON; remove the item or replace its value")
    }
    return Record(id: itemID, kind: row.optionalText(1), value: value ?? JSON(damaged: row.bytes(2)))
  }
}
