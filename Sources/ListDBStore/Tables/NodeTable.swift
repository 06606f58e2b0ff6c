/// The `nodes` table behind a cache. Changes are written once, when the transaction ends or the cache is full.
final class NodeTable: NodeStore {
  private unowned let db: Connection
  private var cache: [Int: OrderNode] = [:]
  private var stale: [OrderNode] = []
  private var lastID: Int?
  private var lastItemKey: Int?
  private var text: [UInt8] = []
  /// The ids that were last evicted are those with this remainder.
  private var evictedQuarter: Int = 0

  /// Whether edits search whole trees, as those of stored queries do. The cache then has room for a million items and a
  /// query of them, at about a kilobyte a node.
  var isSearched: Bool = false

  init(db: Connection) { self.db = db }

  func node(_ id: Int) throws -> OrderNode {
    if let node = cache[id] { return node }
    let loaded: OrderNode? = try db.sql(
      "SELECT parent, height, count, counts, children, weights, levels FROM nodes WHERE id = ?"
    )
    .bind(id).first { try NodeTable.node(id, from: $0) }
    guard let loaded else { throw ListDBError.corrupt("node \(id) of the order tree is missing") }
    cache[id] = loaded
    return loaded
  }

  func makeNode(parent: Int, height: Int) throws -> OrderNode {
    let id: Int = try (lastID ?? db.sql("SELECT max(id) FROM nodes").number()) + 1
    lastID = id
    let node: OrderNode = OrderNode(id: id, parent: parent, height: height)
    cache[id] = node
    changed(node, .new)
    return node
  }

  /// The first of some consecutive keys for new items.
  func makeKeys(count: Int) throws -> Int {
    let last: Int = try lastItemKey ?? ItemRows(db: db).lastKey()
    lastItemKey = last + count
    return last + 1
  }

  func discard(_ node: OrderNode) throws {
    // A large removal never fills the cache, so no save would let go of the nodes that it has emptied.
    if node.staleness != .none, let place = stale.lastIndex(where: { $0 === node }) { stale.remove(at: place) }
    node.staleness = .none
    cache[node.id] = nil
    try db.sql("DELETE FROM nodes WHERE id = ?").bind(node.id).run()
  }

  func changed(_ node: OrderNode, _ staleness: OrderNode.Staleness) {
    node.firstRecord = nil
    if node.staleness == .none { stale.append(node) }
    if node.staleness.rawValue < staleness.rawValue { node.staleness = staleness }
  }

  func setLeaf(of keys: ArraySlice<Int>, to leaf: Int) throws {
    for key in keys { try db.sql("UPDATE items SET leaf = ? WHERE key = ?").bind(leaf).bind(key).run() }
  }

  func save() throws {
    for node in stale where node.staleness != .none {
      let (counts, weights): ([UInt8], [UInt8]?) = (
        Self.blob(node.counts), node.weights.isEmpty ? nil : Self.blob(node.weights)
      )
      let levels: [UInt8]? = LevelsBlob.bytes(of: node)
      if node.staleness == .counts {
        try db.sql("UPDATE nodes SET count = ?, counts = ?, weights = ?, levels = ? WHERE id = ?").bind(node.count)
          .bind(blob: counts).bind(blob: weights).bind(blob: levels).bind(node.id).run()
      } else {
        // The view of all items takes runs only in a leaf.
        ChildrenText.write(node.children, joiningRuns: node.height == 0, into: &text)
        let sql: StaticString =
          node.staleness == .new
          ? "INSERT INTO nodes (parent, height, count, counts, weights, levels, children, id) VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
          : "UPDATE nodes SET parent = ?, height = ?, count = ?, counts = ?, weights = ?, levels = ?, children = ? WHERE id = ?"
        try text.withUnsafeBufferPointer { text in
          try db.sql(sql).bind(node.parent).bind(node.height).bind(node.count).bind(blob: counts).bind(blob: weights)
            .bind(blob: levels).bind(borrowing: text).bind(node.id).run()
        }
      }
      node.staleness = .none
    }
    stale.removeAll(keepingCapacity: true)
  }

  /// Bounds the cache. Called between tree operations, when nobody holds a node. A reader that is going through a
  /// list will not come back to its leaves, so few are kept.
  func trimCache(isScanning: Bool = false) throws {
    let cacheLimit: Int = isSearched ? 24_576 : isScanning && stale.isEmpty ? 512 : 5120
    guard cache.count > cacheLimit else { return }
    try save()
    let keepsInnerNodes: Bool = cache.values.count { $0.height > 0 } <= cacheLimit / 2
    // A quarter goes at a time, so that reads at random still find most of what they could.
    while cache.count > cacheLimit * 7 / 8 {
      evictedQuarter = (evictedQuarter + 1) % 4
      let victims: [Int] = cache.compactMap {
        $0 & 3 == evictedQuarter && ($1.height == 0 || !keepsInnerNodes) ? $0 : nil
      }
      for id in victims { cache[id] = nil }
    }
  }

  /// Called when a query is run afresh, since any of its rows may then sort otherwise.
  func forgetFirstRecords() { for node in cache.values { node.firstRecord = nil } }

  func forget() {
    if !cache.isEmpty { cache = [:] }
    stale = []
    (lastID, lastItemKey) = (nil, nil)
  }

  private static func node(_ id: Int, from row: SQLRow) throws -> OrderNode {
    let node: OrderNode = try OrderNode(id: id, parent: row.number(0), height: row.number(1))
    node.count = try row.number(2)
    (node.counts, node.weights) = (numbers(in: row.bytes(3)), numbers(in: row.bytes(5)))
    guard let summaries = LevelsBlob.summaries(in: row.bytes(6), ofLeaf: node.height == 0) else {
      throw node.damage("has levels that do not match their checksum")
    }
    node.summaries = summaries
    let isWhole: Bool = ChildrenText.read(row.bytes(4), into: &node.children)
    guard isWhole, node.hasConsistentCounts, node.height < 16, node.count < 1 << 31 else {
      throw node.damage("has counts that do not match its children")
    }
    return node
  }

  private static func blob(_ numbers: [Int]) -> [UInt8] {
    numbers.isEmpty ? [] : numbers.map { UInt32(truncatingIfNeeded: $0).littleEndian }.withUnsafeBytes { Array($0) }
  }

  private static func numbers(in blob: Bytes) -> [Int] {
    (0..<blob.count / 4).map {
      Int(UnsafeRawBufferPointer(blob).loadUnaligned(fromByteOffset: 4 * $0, as: UInt32.self).littleEndian)
    }
  }
}

/// The same nodes for a tree whose keys have their leaves noted elsewhere than in `items`.
final class NodesWithOwnLeaves: NodeStore {
  private let nodes: NodeTable
  private let note: (ArraySlice<Int>, _ leaf: Int) throws -> Void

  init(_ nodes: NodeTable, noting note: @escaping (ArraySlice<Int>, _ leaf: Int) throws -> Void) {
    (self.nodes, self.note) = (nodes, note)
  }

  func node(_ id: Int) throws -> OrderNode { try nodes.node(id) }
  func makeNode(parent: Int, height: Int) throws -> OrderNode { try nodes.makeNode(parent: parent, height: height) }
  func discard(_ node: OrderNode) throws { try nodes.discard(node) }
  func changed(_ node: OrderNode, _ staleness: OrderNode.Staleness) { nodes.changed(node, staleness) }
  func setLeaf(of keys: ArraySlice<Int>, to leaf: Int) throws { try note(keys, leaf) }
}
