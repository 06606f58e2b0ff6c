/// The items and order nodes that are still in a damaged file, but that SQLite can no longer reach.
struct CutOffRows {
  private let pages: LeafPages
  private(set) var nodes: [Int: Salvage.Node] = [:]
  /// Their values stay in the file until they are asked for.
  private(set) var items: [Int: (list: Int, leaf: Int, cell: LeafPages.Cell)] = [:]

  /// Tells the two tables' rows from all others by the types of their columns.
  init(db: Connection, fileSize: Int) throws {
    pages = try LeafPages(db: db, fileSize: fileSize)
    var (nodes, items): ([Int: Salvage.Node], [Int: (list: Int, leaf: Int, cell: LeafPages.Cell)]) = ([:], [:])
    // Where SQLite can look a key up, its answer holds, even if that is that the row was deleted.
    func isCutOff(_ key: Int, _ query: StaticString) -> Bool { (try? db.sql(query).bind(key).run()) == nil }
    try pages.forEachRow { key, values, cell in
      // Format 3 added a column to the items, and two to the nodes.
      guard (6...8).contains(values.count) else { return }
      switch (values[1], values[2], values[3], values[5]) {
      case (.int(let list), .int(let leaf), .text, .text) where isCutOff(key, "SELECT leaf FROM items WHERE key = ?"):
        items[key] = (list, leaf, cell)
      case (.int(let parent), .int(let height), .int, .text(let children))
      where isCutOff(key, "SELECT parent FROM nodes WHERE id = ?"):
        nodes[key] = Salvage.Node(parent: parent, height: height, children: children)
      default: break
      }
    }
    (self.nodes, self.items) = (nodes, items)
  }

  /// The stored text of an item's columns.
  func item(_ key: Int) -> Salvage.Item.Columns? {
    guard let cell = items[key]?.cell, let values = pages.values(in: cell), values.count >= 6,
      case (.text(let id), .text(let value)) = (values[3], values[5])
    else { return nil }
    let kind: [UInt8]? = if case .text(let kind) = values[4] { kind } else { nil }
    let checksum: Int = if case .int(let checksum)? = values.last { checksum } else { 0 }
    return (id, kind, value, checksum)
  }
}
