/// Small integers in an order, in the same counted tree that orders items on disk: key ↔ position in O(log n).
package final class KeyOrder {
  private final class Nodes: NodeStore {
    /// Element 0 is unused, and element 1 is the root.
    var nodes: [OrderNode?] = [nil, OrderNode(id: 1, parent: 0, height: 0)]
    var freeIDs: [Int] = []
    /// The leaf of each key, or 0 if the key is not in the order.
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

    func setLeaf(of keys: ArraySlice<Int>, to leaf: Int) {
      leaves.withUnsafeMutableBufferPointer { leaves in for key in keys { leaves[key] = leaf } }
    }

    func makeRoom(for key: Int) { leaves += repeatElement(0, count: max(0, key + 1 - leaves.count)) }
  }

  private let nodes: Nodes = .init()
  private let tree: OrderTree

  /// Builds the tree from its leaves up, in O(n). Like appending, it leaves the nodes three quarters full.
  package init(_ keys: [Int] = []) {
    tree = OrderTree(store: nodes)
    nodes.makeRoom(for: keys.max() ?? -1)
    var (level, height): ([Int], Int) = (keys, 0)
    while case let width = OrderTree.limit(atHeight: height, isAppend: true), level.count > width {
      level = stride(from: 0, to: level.count, by: width).map {
        fill(nodes.makeNode(parent: 0, height: height), with: level[$0...].prefix(width))
      }
      height += 1
    }
    nodes.node(1).height = height
    fill(nodes.node(1), with: level[...])
  }

  package var count: Int { nodes.node(1).count }

  package subscript(positions: Range<Int>) -> [Int] { inTree { try $0.keys(in: positions, under: 1) } }

  package subscript(position: Int) -> Int {
    let (leaf, offset): (OrderNode, Int) = inTree { try $0.leaf(at: position, under: 1) }
    return leaf.children[offset]
  }

  /// `nil` if the key is not in the order.
  package func position(of key: Int) -> Int? {
    guard key < nodes.leaves.count, nodes.leaves[key] != 0 else { return nil }
    return inTree { try $0.locate(key, inLeaf: nodes.leaves[key]).index }
  }

  package func insert(_ key: Int, at position: Int) {
    nodes.makeRoom(for: key)
    let leaf: Int = inTree { try $0.insert(key, at: position, under: 1) }
    nodes.leaves[key] = leaf
  }

  /// Sets the levels of the keys from a position on. A key is inserted with a plain one.
  package func setLevels(_ levels: [OutlineSummary], at position: Int) {
    inTree { try $0.setLevels(levels, at: position, under: 1) }
  }

  /// Its keys as an outline, by their positions.
  package var outline: some OutlineRows { tree.rows(under: 1) }

  @discardableResult
  package func remove(_ positions: Range<Int>) -> [Int] {
    let keys: [Int] = inTree { try $0.remove(positions, under: 1) }
    nodes.setLeaf(of: keys[...], to: 0)
    return keys
  }

  @discardableResult
  private func fill(_ node: OrderNode, with children: ArraySlice<Int>) -> Int {
    node.children = Array(children)
    if node.height == 0 {
      nodes.setLeaf(of: children, to: node.id)
    } else {
      for child in children { nodes.node(child).parent = node.id }
      node.counts = children.map { nodes.node($0).count }
    }
    node.count = node.height == 0 ? children.count : node.counts.reduce(0, +)
    return node.id
  }

  /// The tree throws only for damaged nodes, and nothing can damage these.
  private func inTree<Value>(_ body: (OrderTree) throws -> Value) -> Value {
    do {
      return try body(tree)
    } catch {
      preconditionFailure("an order tree in memory is inconsistent: \(error)")
    }
  }
}
