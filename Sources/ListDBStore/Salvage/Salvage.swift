/// Reads what it can of a store's tables, however damaged. Nothing here throws for damage: it is passed over, and
/// counted in ``damagedTables``.
final class Salvage {
  struct List {
    let name: String
    let isDropped: Bool
    /// Whether it has a header that cannot be read.
    var lostHeader: Bool = false
    var header: JSON?
  }

  struct Section {
    let root: Int
    let next: Int
    var heading: Heading
    /// Whether it has a header or footer that cannot be read.
    let lostDecoration: Bool
  }

  struct Node {
    let parent: Int
    let isLeaf: Bool
    private(set) var children: [Int] = []

    /// The children that are spelled rightly are kept, whatever has become of the rest.
    init(parent: Int, height: Int, children text: some Collection<UInt8>) {
      (self.parent, isLeaf) = (parent, height == 0)
      Array(text).withUnsafeBufferPointer { _ = ChildrenText.read($0, into: &children) }
    }
  }

  struct Item {
    typealias Columns = (id: [UInt8], kind: [UInt8]?, value: [UInt8], checksum: Int)

    let id: String
    /// `nil` if nothing of it can be saved.
    private(set) var record: Record?
    /// Whether it reads as an item, but is not what was written. Its value is then wrapped as a damaged one.
    private(set) var failsChecksum: Bool = false

    init(_ columns: Columns, hasChecksum: Bool) {
      id = String(decoding: columns.id, as: UTF8.self)
      guard String(exactly: columns.id) != nil else { return }
      let all: [UInt8] = columns.id + (columns.kind ?? []) + columns.value
      all.withUnsafeBufferPointer { all in
        let valueStart: Int = all.count - columns.value.count
        let stored: StoredValue = .init(text: all.part(valueStart..<all.count), checksum: columns.checksum)
        withValueBuffer { buffer in
          let (item, isSound): (BorrowedItem, Bool) = stored.item(
            id: all.part(0..<columns.id.count), kind: columns.kind.map { _ in all.part(columns.id.count..<valueStart) },
            using: buffer)
          guard (try? JSON(bytes: item.value)) != nil else { return }
          failsChecksum = hasChecksum && !isSound
          record = ItemRows.Row(key: 0, item: item, isSound: !failsChecksum).record
          if !hasChecksum, let value = record?.value { record?.value = value.markedAsLegacy() }
        }
      }
      if (try? record?.validate()) == nil { record = nil }
    }
  }

  /// One end of a slice: its rank among its section's marks, and its distance from the mark before.
  typealias Mark = (name: Key, rank: Int, gap: Int)

  private let db: Connection
  private let fileSize: Int
  private lazy var isOfVersion1: Bool = (try? db.format()).map { $0 < 3 } ?? false
  private(set) var damagedTables: [String] = []
  /// Looked for only once a table has turned out to be damaged.
  private(set) var cutOff: CutOffRows?

  init(db: Connection, fileSize: Int) {
    self.db = db
    self.fileSize = fileSize
  }

  func lists() throws -> [Int: List] {
    var lists: [Int: List] = [:]
    try scan("lists", "SELECT id, name, dropped, header FROM lists WHERE id >= ? ORDER BY id") { row in
      let header: JSON? = value(row, 3)
      lists[row.int(0)] = List(
        name: row.text(1), isDropped: row.int(2) != 0, lostHeader: header == nil && !row.isNull(3), header: header)
    }
    // The index of names may have what the table has lost.
    try tolerate("lists") {
      try db.sql("SELECT id, name FROM lists INDEXED BY sqlite_autoindex_lists_1 ORDER BY name").each { row in
        lists[row.int(0)] = lists[row.int(0)] ?? List(name: row.text(1), isDropped: false)
      }
    }
    return lists
  }

  /// A list's sections, in no order.
  func sections(of list: Int) throws -> [Section] {
    var sections: [Section] = []
    try scan(
      "sections",
      "SELECT root, next, name, header, footer, collapsed FROM sections WHERE root >= ? AND list = ? ORDER BY root",
      list
    ) { row in
      let heading: Heading = .init(
        id: Key(row.text(2)), header: value(row, 3), footer: value(row, 4),
        isCollapsed: row.int(5) != 0)
      let lostDecoration: Bool = (heading.header == nil && !row.isNull(3)) || (heading.footer == nil && !row.isNull(4))
      sections.append(Section(root: row.int(0), next: row.int(1), heading: heading, lostDecoration: lostDecoration))
    }
    return sections
  }

  /// The marks of a list's slices, by the root of their section.
  func marks(of list: Int) throws -> [Int: [Mark]] {
    var marks: [Int: [Mark]] = [:]
    try tolerate("slices") {
      try db.sql("SELECT name, section, open_rank, open_gap, close_rank, close_gap FROM slices WHERE list = ?")
        .bind(list).each { row in
          let name: Key = .init(row.text(0))
          marks[row.int(1), default: []] += [(name, row.int(2), row.int(3)), (name, row.int(4), row.int(5))]
        }
    }
    return marks
  }

  func nodes() throws -> [Int: Node] {
    var nodes: [Int: Node] = [:]
    try scan("nodes", "SELECT id, parent, height, children FROM nodes WHERE id >= ? ORDER BY id") { row in
      nodes[row.int(0)] = Node(parent: row.int(1), height: row.int(2), children: row.bytes(3))
    }
    return try nodes.merging(cutOffRows(of: "nodes")?.nodes ?? [:]) { reached, _ in reached }
  }

  /// Visits the place that each item's own row claims for it.
  func forEachItem(_ body: (_ key: Int, _ list: Int, _ leaf: Int) -> Void) throws {
    try scan("items", "SELECT key, list, leaf FROM items WHERE key >= ? ORDER BY key") {
      body($0.int(0), $0.int(1), $0.int(2))
    }
    for (key, item) in try cutOffRows(of: "items")?.items.sorted(by: { $0.key < $1.key }) ?? [] {
      body(key, item.list, item.leaf)
    }
  }

  /// `nil` if its row cannot be read.
  func item(_ key: Int) throws -> Item? {
    let hasChecksum: Bool = try db.format() >= 3
    if let row = cutOff?.item(key) { return Item(row, hasChecksum: hasChecksum) }
    return try tolerate("items") {
      try db.sql("SELECT * FROM items WHERE key = ?").bind(key).first { row in
        let kind: [UInt8]? = row.isNull(4) ? nil : Array(row.bytes(4))
        return Item(
          (Array(row.bytes(3)), kind, Array(row.bytes(5)), hasChecksum ? row.int(6) : 0), hasChecksum: hasChecksum)
      }
    } ?? nil
  }

  /// Visits a list's ids by their index, which knows of items whose rows are lost.
  func forEachID(of list: Int, _ body: (_ key: Int, _ id: String) -> Void) throws {
    let query: StaticString =
      try db.format() > 1
      ? "SELECT key, id FROM item_ids WHERE list = ?"
      : "SELECT key, id FROM items INDEXED BY sqlite_autoindex_items_1 WHERE list = ?"
    try tolerate("item_ids") { try db.sql(query).bind(list).each { body($0.int(0), $0.text(1)) } }
  }

  /// Each bookmark, with `nil` for a value that cannot be read.
  func bookmarks() throws -> [(name: String, value: JSON?)] {
    var bookmarks: [(name: String, value: JSON?)] = []
    try tolerate("bookmarks") {
      try db.sql("SELECT name, value FROM bookmarks").each { bookmarks.append(($0.text(0), value($0, 1))) }
    }
    return bookmarks
  }

  /// The stored queries, and the search indexes. Format 1 has neither.
  func catalog() throws -> (queries: [(name: String, text: QueryText)], indexes: [(list: String, fields: String)]) {
    guard try db.format() > 1 else { return ([], []) }
    let table: CatalogTable = .init(db: db)
    let queries: [(name: String, text: QueryText)]? = try tolerate("queries") {
      // The empty texts take the place of the columns that format 2 lacks.
      try db.sql("SELECT *, '', '', '', '', '' FROM queries ORDER BY name").all(CatalogTable.query)
    }
    return (queries ?? [], try tolerate("search_indexes", table.indexes) ?? [])
  }

  /// The edits of an outbox that can be read, by their numbers.
  func edits(inOutboxOf replica: String) throws -> [Int: (row: OutboxTable.Row, edit: JSON)] {
    var edits: [Int: (row: OutboxTable.Row, edit: JSON)] = [:]
    try scan(
      "outbox",
      """
      SELECT id - ?2, sender, digest, revision, total_bytes, on_record, run_ends, edit FROM outbox
      WHERE id BETWEEN ?1 + ?2 AND ?2 + (1 << 32) ORDER BY id
      """, OutboxTable(db: db, replica: replica).firstID
    ) { if let row = try? OutboxTable.row(from: $0), let edit = try? $0.json(7) { edits[row.number] = (row, edit) } }
    return edits
  }

  /// Formats 1 and 2 have none.
  func references() throws -> [ListReference] {
    try db.format() > 2 ? tolerate("refs", ReferenceTable(db: db).all)?.all.map(\.definition) ?? [] : []
  }

  /// A header or bookmark, with the mark that an upgrade would have given it.
  private func value(_ row: SQLRow, _ column: Int32) -> JSON? {
    (try? row.optionalJSON(column))?.markedAsLegacy(if: isOfVersion1)
  }

  func retention() throws -> Retention? { try tolerate("store") { try FeedTable(db: db).base().retention } }

  func identity() throws -> Int? { try tolerate("store", FeedTable(db: db).identity) }

  func revision() throws -> Int? { try tolerate("commits") { try FeedTable(db: db).head().cursor.revision } }

  private func cutOffRows(of table: String) throws -> CutOffRows? {
    guard damagedTables.contains(table) else { return nil }
    if cutOff == nil { cutOff = try CutOffRows(db: db, fileSize: fileSize) }
    return cutOff
  }

  @discardableResult
  private func tolerate<Value>(_ table: String, _ body: () throws -> Value) throws -> Value? {
    do {
      return try body()
    } catch let error as ListDBError where error.code == .corrupt || error.code == .io {
      if !damagedTables.contains(table) { damagedTables.append(table) }
      return nil
    }
  }

  /// Visits the rows of a query whose first column ascends from its first parameter. After damage it tries again
  /// further on, a row at a time at first. Then the steps grow, by a thousandth of the way that they have come.
  private func scan(_ table: String, _ query: StaticString, _ filter: Int? = nil, _ body: (SQLRow) -> Void) throws {
    var next: Int = 0
    var skipped: Int = 0
    func readOn() throws {
      let statement: Statement = try filter == nil ? db.sql(query).bind(next) : db.sql(query).bind(next).bind(filter)
      try statement.each { row in
        body(row)
        // A damaged key may be anything, and must not make us skip what follows it.
        if (next..<next + 1 << 32).contains(row.int(0)) { (next, skipped) = (row.int(0) + 1, 0) }
      }
    }
    while try tolerate(table, readOn) == nil, next < 1 << 40 {
      let step: Int = 1 + skipped / 1000
      (next, skipped) = (next + step, skipped + step)
    }
  }
}
