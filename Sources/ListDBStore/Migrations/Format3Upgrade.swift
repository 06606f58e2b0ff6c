/// What SQL cannot do of the upgrade to format 3. It runs after that format's script and in its transaction, and holds only
/// a page of rows or a chunk of the feed at a time.
///
/// 1. Each value gets its checksum, and the mark of a legacy value.
/// 2. Each stored query takes its source's keys in the place of its copies.
/// 3. ``HistoryUpgrade`` rewrites the feed to name items by their keys.
/// 4. Leaves are written again, with their runs of keys joined.
/// 5. Search indexes are made again, since words are found otherwise now.
///
/// It uses today's types for the tables. A later format that changes those must leave this step a way to write format 3.
struct Format3Upgrade {
  private let db: Connection
  private let nodes: NodeTable
  private let ids: IDTable
  private let items: ItemRows

  init(db: Connection) { (self.db, nodes, ids, items) = (db, NodeTable(db: db), IDTable(db: db), ItemRows(db: db)) }

  func run() throws {
    try addChecksums()
    for (name, text) in try CatalogTable(db: db).queries() {
      do {
        try shareItems(ofQuery: name, with: text.sourceList)
      } catch let error as ListDBError where error.code == .corrupt {
        throw ListDBError(.corrupt, "stored query \(quoted(name)) cannot be upgraded: \(error.message)")
      }
    }
    try nodes.save()
    try HistoryUpgrade(db: db, openList: list).run()
    try joinRunsInLeaves()
    try SearchTable(db: db).drop()
    for (name, _) in try CatalogTable(db: db).indexes() {
      try SearchTable(db: db).addAll(of: list(name), in: .wholeValue)
    }
    try db.sql("UPDATE queries SET zone = ?").bind(Zone.currentName).run()
    try db.sql("UPDATE store SET needs_vacuum = 1").run()
  }

  private func list(_ name: String) throws -> ListRows {
    let rows: ListRows = .init(name: name, db: db, nodes: nodes, ids: ids)
    try rows.loadSummary(head: 0)
    return rows
  }

  /// A value that is no JSON gets a checksum that it does not match.
  private func addChecksums() throws {
    var last: ItemKey = 0
    while true {
      var (page, bytes): ([(key: ItemKey, record: Record?)], Int) = ([], 0)
      try db.sql("SELECT key, id, kind, value FROM items WHERE key > ? ORDER BY key").bind(last).eachWhile { row in
        page.append(
          (
            row.int(0),
            (try? row.json(3)).map { Record(id: row.text(1), kind: row.optionalText(2), value: $0.markedAsLegacy()) }
          ))
        bytes += row.bytes(3).count + 64
        return bytes < ListEditor.runBytes
      }
      guard let end = page.last?.key, end > last else { return }
      for (key, record) in page {
        try record.map { try items.overwrite(key, with: $0) }
          ?? db.sql("UPDATE items SET checksum = 1 << 24 WHERE key = ?").bind(key).run()
      }
      last = end
    }
  }

  private func shareItems(ofQuery name: String, with sourceName: String) throws {
    let (query, source): (ListRows, ListRows) = try (list(name), list(sourceName))
    // An index goes by keys, so the source's serves its queries from now on.
    try db.sql("UPDATE OR REPLACE search_indexes SET list = ? WHERE list = ?").bind(sourceName).bind(name).run()
    guard query.exists else { return }
    let layout: Layout = try query.loadLayout()
    let rows: QueryRows = .init(of: query)
    try rows.apply(.create)
    for (position, section) in layout.sections.enumerated() {
      let root: Int = try query.root(of: section.heading.id)
      var row: Int = 0
      while row < section.count {
        try nodes.trimCache()
        let leaf: OrderNode = try query.tree.leaf(at: row, under: root).leaf
        leaf.children = try leaf.children.map { try key(in: source, replacing: $0) }
        nodes.changed(leaf, .all)
        try rows.setLeaf(of: leaf.children, to: leaf.id)
        row += leaf.count
      }
      try rows.addSection(section.heading, root: root, at: position)
    }
    try rows.save()
    try db.sql("DELETE FROM item_ids WHERE list = ?").bind(query.id).run()
  }

  /// A copy of an item that the source lacks stays, for `check` to tell of.
  private func key(in source: ListRows, replacing copy: ItemKey) throws -> ItemKey {
    guard let list = source.id, let key = try ids.key(of: items.ids(of: [copy])[0], in: list) else { return copy }
    try items.delete(copy)
    return key
  }

  private func joinRunsInLeaves() throws {
    var last: Int = 0
    while let id = try db.sql("SELECT id FROM nodes WHERE id > ? AND height = 0 LIMIT 1").bind(last).first({ $0.int(0) }
    ), id > last {
      try nodes.trimCache()
      // One that is damaged stays as it is.
      if let leaf = try? nodes.node(id) { nodes.changed(leaf, .all) }
      last = id
    }
    try nodes.save()
  }
}
