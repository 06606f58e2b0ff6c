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
    let loaded: OrderNode? = try db.sql("SELECT parent, height, count, counts, children FROM nodes WHERE id = ?")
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
    let last: Int = try lastItemKey ?? db.sql("SELECT max(key) FROM items").number()
    lastItemKey = last + count
    return last + 1
  }

  func discard(_ node: OrderNode) throws {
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
      let counts: [UInt8] = node.counts.map { UInt32(truncatingIfNeeded: $0).littleEndian }.withUnsafeBytes {
        Array($0)
      }
      if node.staleness == .counts {
        try db.sql("UPDATE nodes SET count = ?, counts = ? WHERE id = ?").bind(node.count).bind(blob: counts).bind(
          node.id
        ).run()
      } else {
        NodeTable.format(node.children, into: &text)
        let sql: StaticString =
          node.staleness == .new
          ? "INSERT INTO nodes (parent, height, count, counts, children, id) VALUES (?, ?, ?, ?, ?, ?)"
          : "UPDATE nodes SET parent = ?, height = ?, count = ?, counts = ?, children = ? WHERE id = ?"
        try db.sql(sql).bind(node.parent).bind(node.height).bind(node.count).bind(blob: counts).bind(text: text).bind(
          node.id
        ).run()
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

  func forget() {
    if !cache.isEmpty { cache = [:] }
    stale = []
    (lastID, lastItemKey) = (nil, nil)
  }

  private static func node(_ id: Int, from row: SQLRow) throws -> OrderNode {
    let node: OrderNode = try OrderNode(id: id, parent: row.number(0), height: row.number(1))
    node.count = try row.number(2)
    let counts: UnsafeRawBufferPointer = UnsafeRawBufferPointer(row.bytes(3))
    node.counts = (0..<counts.count / 4).map {
      Int(counts.loadUnaligned(fromByteOffset: 4 * $0, as: UInt32.self).littleEndian)
    }
    let isWhole: Bool = parse(row.bytes(4), into: &node.children)
    guard isWhole, node.hasConsistentCounts, node.height < 16, node.count < 1 << 31 else {
      throw node.damage("has counts that do not match its children")
    }
    return node
  }

  /// Reads a JSON array of positive integers.
  private static func parse(_ text: Bytes, into keys: inout [Int]) -> Bool {
    guard text.count >= 2, text[0] == .openBracket, text[text.count - 1] == .closeBracket else { return false }
    guard text.count > 2 else { return true }
    var isWhole: Bool = true
    // A key takes at least a digit and a comma, so `count` stays in bounds.
    withUnsafeTemporaryAllocation(of: Int.self, capacity: text.count / 2) { buffer in
      var (key, count): (Int, Int) = (0, 0)
      for offset in 1..<text.count {
        let digit: UInt8 = text[offset] &- 0x30
        if digit < 10 && key < 1 << 52 {
          key = key &* 10 &+ Int(digit)
          continue
        }
        isWhole = key > 0 && (text[offset] == .comma || offset == text.count - 1)
        guard isWhole else { return }
        buffer[count] = key
        (key, count) = (0, count &+ 1)
      }
      keys.reserveCapacity(count + 8)
      keys.append(contentsOf: UnsafeBufferPointer(rebasing: buffer[..<count]))
    }
    return isWhole
  }

  private static func format(_ keys: [Int], into text: inout [UInt8]) {
    // Written backwards, as digits come. A key takes at most 19 digits and a comma, so `start` stays in bounds.
    withUnsafeTemporaryAllocation(of: UInt8.self, capacity: 20 * keys.count + 2) { buffer in
      var start: Int = buffer.count - 1
      buffer[start] = .closeBracket
      for key in keys.reversed() {
        var rest: UInt = UInt(truncatingIfNeeded: key)
        repeat {
          start &-= 1
          buffer[start] = 0x30 &+ UInt8(truncatingIfNeeded: rest % 10)
          rest /= 10
        } while rest > 0
        start &-= 1
        buffer[start] = .comma
      }
      if keys.isEmpty { start -= 1 }
      buffer[start] = .openBracket
      text.removeAll(keepingCapacity: true)
      text.append(contentsOf: Bytes(rebasing: buffer[start...]))
    }
  }
}
