/// The rows that an adapter holds in memory, in the same counted tree that orders them on disk.
final class RowTable: ItemTable {
  private final class Nodes: NodeStore {
    /// Element 0 is unused, and element 1 is the root.
    var nodes: [OrderNode?] = [nil, OrderNode(id: 1, parent: 0, height: 0)]
    var freeIDs: [Int] = []
    /// The leaf of each key.
    var leaves: [Int] = []

    func node(_ id: Int) -> OrderNode {
      guard let node = nodes[id] else { preconditionFailure("a discarded node is still linked") }
      return node
    }

    func makeNode(parent: Int, height: Int) -> OrderNode {
      let node: OrderNode = OrderNode(id: freeIDs.popLast() ?? nodes.count, parent: parent, height: height)
      if node.id == nodes.count { nodes.append(node) } else { nodes[node.id] = node }
      return node
    }

    func discard(_ node: OrderNode) {
      nodes[node.id] = nil
      freeIDs.append(node.id)
    }

    func changed(_ node: OrderNode, _ staleness: OrderNode.Staleness) {}

    func setLeaf(of keys: some Sequence<Int>, to leaf: Int) { for key in keys { leaves[key] = leaf } }
  }

  /// The part of the list that is held.
  let part: Part
  let hold: @Sendable (Record) -> HeldRow
  /// The flat index of the first row.
  var base: Int = 0
  private(set) var count: Int = 0
  /// Changes whenever the rows do.
  private(set) var version: Int = 0
  private let tree: OrderTree<Nodes> = OrderTree(store: Nodes())
  private var rows: [HeldRow?] = []
  private var freeKeys: [Int] = []
  private var keys: [Key: Int] = [:]
  /// Rows between the two halves of a move.
  private var lifted: [Key: HeldRow] = [:]

  init(part: Part, hold: @escaping @Sendable (Record) -> HeldRow) {
    self.part = part
    self.hold = hold
  }

  subscript(index: Int) -> HeldRow { self[index..<index + 1][0] }

  subscript(range: Range<Int>) -> [HeldRow] { inTree { try $0.keys(in: range, under: 1) }.compactMap { rows[$0] } }

  func row(id: String) -> HeldRow? { keys[Key(id)].flatMap { rows[$0] } }

  func index(of id: String) -> Int? {
    keys[Key(id)].map { key in inTree { try $0.locate(key, inLeaf: $0.store.leaves[key]).index } }
  }

  func insert(_ row: HeldRow, at index: Int) {
    let key: Int = freeKeys.popLast() ?? rows.count
    if key == rows.count {
      rows.append(nil)
      tree.store.leaves.append(0)
    }
    rows[key] = row
    keys[Key(row.record.id)] = key
    let leaf: Int = inTree { try $0.insert(key, at: index, under: 1) }
    tree.store.leaves[key] = leaf
    count += 1
    version += 1
  }

  @discardableResult
  func remove(_ range: Range<Int>) -> [HeldRow] {
    count -= range.count
    version += 1
    return inTree { try $0.remove(range, under: 1) }.compactMap { key in
      guard let row = exchange(&rows[key], with: nil) else { return nil }
      keys[Key(row.record.id)] = nil
      freeKeys.append(key)
      return row
    }
  }

  /// Applies the change set of the part that is held.
  func apply(_ change: ListChange) {
    var moved: [Int: HeldRow] = [:]
    for move in change.moves { moved[move.to] = self[move.from] }
    for index in change.updates { moved[index] = nil }
    for index in change.removals.reversed() { remove(index..<index + 1) }
    var insertions: ArraySlice<Int> = change.insertions[...]
    for item in change.items {
      if insertions.first == item.index { insertions.removeFirst() } else { remove(item.index..<item.index + 1) }
      insert(moved[item.index] ?? hold(item.record), at: item.index)
    }
  }

  func records(at spot: Spot, count: Int) throws -> [Record] {
    guard spot.index >= base, spot.index - base + count <= self.count else { throw Layout.misfit }
    return self[(0..<count).shifted(by: spot.index - base)].map(\.record)
  }

  func record(id: String) -> Record? { (row(id: id) ?? lifted[Key(id)])?.record }

  func index(of id: String, in layout: Layout) -> Int? { index(of: id).map { $0 + base } }

  /// Applies an edit of a draft, which stays within the part that is held.
  func apply(_ edit: ResolvedEdit, layout: Layout) throws {
    base = layout.region(of: part)?.range.lowerBound ?? 0
    switch edit {
    case .insert(let spot, let records, let motion):
      for (offset, record) in records.enumerated() {
        let key: Key = Key(record.id)
        if keys[key] != nil || (!motion.keepsItem && lifted[key] != nil) {
          remove((0..<offset).shifted(by: spot.index - base))
          throw ListEditor.duplicate(record.id)
        }
        insert(lifted.removeValue(forKey: key) ?? hold(record), at: spot.index - base + offset)
      }
    case .remove(let spot, let records, let motion):
      for row in remove(records.indices.shifted(by: spot.index - base)) where motion.keepsItem {
        lifted[Key(row.record.id)] = row
      }
    case .update(let spot, _, let new):
      remove((0..<1).shifted(by: spot.index - base))
      insert(hold(new), at: spot.index - base)
    case .moveSection(let move):
      for (offset, row) in remove(move.start..<move.start + move.count).enumerated() {
        insert(row, at: move.newStart + offset)
      }
    default: break
    }
  }

  /// The tree throws only for damaged nodes, and nothing can damage these.
  private func inTree<Value>(_ body: (OrderTree<Nodes>) throws -> Value) -> Value {
    do {
      return try body(tree)
    } catch {
      preconditionFailure("an adapter's order tree is inconsistent: \(error)")
    }
  }
}
