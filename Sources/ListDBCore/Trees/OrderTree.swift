/// A counted B-tree of item keys: index → key and key → index in O(log n). A root keeps its id for life.
///
/// Nodes may come from a damaged file, so each step checks the child against its parent, and heights fall by one:
/// no walk can loop.
///
/// In a *weighted* tree each key also has a weight, and the sum of those before a key costs O(log n) too. A key weighs
/// nothing when it is inserted, and must weigh nothing when it is removed. `OrderTree+Levels` has what an outline adds.
package struct OrderTree {
  // Not a generic parameter, which other modules could not specialize.
  let store: any NodeStore

  private let isWeighted: Bool

  package init(store: any NodeStore, isWeighted: Bool = false) { (self.store, self.isWeighted) = (store, isWeighted) }

  /// Sized so that a million items need three levels, and a node is a small part of a page.
  static func capacity(atHeight height: Int) -> Int { height == 0 ? 128 : 160 }

  /// An append leaves nodes three quarters full, so a list that was loaded in bulk has room for later edits.
  static func limit(atHeight height: Int, isAppend: Bool) -> Int { capacity(atHeight: height) * (isAppend ? 3 : 4) / 4 }

  /// Visits every node under a root, parents first, and throws at the first that breaks an invariant. O(n).
  package func checkInvariants(under root: Int, visiting body: (OrderNode) throws -> Void = { _ in }) throws {
    func check(_ node: OrderNode) throws {
      guard node.parent == 0 || node.count > 0 else { throw node.damage("is empty") }
      guard Set(node.children).count == node.children.count else { throw node.damage("repeats a child") }
      guard node.children.count <= Self.capacity(atHeight: node.height) else { throw node.damage("is overfull") }
      guard node.hasConsistentCounts else { throw node.damage("has counts that do not match its children") }
      try body(node)
      for position in node.counts.indices {
        let child: OrderNode = try child(position, of: node)
        guard !isWeighted || child.weight == node.weights[position] else { throw child.damage("has the wrong weight") }
        try checkSummary(of: child, at: position, in: node)
        try check(child)
      }
    }
    try check(self.root(root))
  }

  @inline(__always)
  private func node(_ id: Int) throws -> OrderNode {
    let node: OrderNode = try store.node(id)
    guard !isWeighted || node.weights.count == node.children.count else {
      throw node.damage("lacks its children's weights")
    }
    return node
  }

  func child(_ position: Int, of node: OrderNode) throws -> OrderNode {
    let child: OrderNode = try self.node(node.children[position])
    guard child.parent == node.id, child.height == node.height - 1, child.count == node.counts[position] else {
      throw child.damage("does not match what its parent says of it")
    }
    return child
  }

  func root(_ id: Int) throws -> OrderNode {
    let node: OrderNode = try self.node(id)
    guard node.parent == 0 else { throw node.damage("is a root, but has a parent") }
    return node
  }

  package func keys(in range: Range<Int>, under root: Int) throws -> [Int] {
    var keys: [Int] = []
    keys.reserveCapacity(range.count)
    while keys.count < range.count {
      let (leaf, offset): (OrderNode, Int) = try leaf(at: range.lowerBound + keys.count, under: root)
      keys.append(contentsOf: leaf.children[offset...].prefix(range.count - keys.count))
    }
    return keys
  }

  /// The leaf that holds the item at an index, and the item's offset there.
  package func leaf(at index: Int, under root: Int) throws -> (leaf: OrderNode, offset: Int) {
    let (leaf, offset): (OrderNode, Int) = try descend(from: root, to: index, adding: 0)
    guard offset < leaf.count else { throw leaf.damage("has fewer items than are read from it") }
    return (leaf, offset)
  }

  package func locate(_ key: Int, inLeaf leaf: Int) throws -> (root: Int, index: Int) {
    var (root, index): (Int, Int) = (leaf, 0)
    try climb(from: key, inLeaf: leaf) { node, position in
      root = node.id
      index += node.height == 0 ? position : node.counts[..<position].reduce(0, +)
    }
    return (root, index)
  }

  /// The sum of the weights of the keys before one.
  package func weight(before key: Int, inLeaf leaf: Int) throws -> Int {
    var sum: Int = 0
    try climb(from: key, inLeaf: leaf) { node, position in sum += node.weights[..<position].reduce(0, +) }
    return sum
  }

  package func add(_ delta: Int, toWeightOf key: Int, inLeaf leaf: Int) throws {
    try climb(from: key, inLeaf: leaf) { node, position in
      node.weights[position] += delta
      store.changed(node, .counts)
    }
  }

  /// Visits the nodes from a key's leaf up to the root, each with the position of the child that leads to the key.
  @inline(__always)
  func climb(from key: Int, inLeaf leaf: Int, _ visit: (OrderNode, Int) -> Void) throws {
    var node: OrderNode = try self.node(leaf)
    guard node.height == 0, let offset = node.children.firstIndex(of: key) else {
      throw node.damage("lacks an item that names it as its leaf")
    }
    visit(node, offset)
    while node.parent != 0 {
      let parent: OrderNode = try self.node(node.parent)
      guard parent.height == node.height + 1, let position = parent.children.firstIndex(of: node.id),
        parent.counts[position] == node.count
      else { throw node.damage("does not match what its parent says of it") }
      visit(parent, position)
      node = parent
    }
  }

  /// Inserts a key and returns its leaf. The caller records that leaf; other keys' leaves go through the store.
  package func insert(_ key: Int, at index: Int, under root: Int) throws -> Int {
    let top: OrderNode = try self.node(root)
    let isAppend: Bool = index == top.count
    let (leaf, offset): (OrderNode, Int) = try descend(from: root, to: index, adding: 1)
    leaf.insertPlainLevels(1, at: offset)
    leaf.children.insert(key, at: offset)
    if isWeighted { leaf.weights.insert(0, at: offset) }
    var home: OrderNode = leaf
    var node: OrderNode = leaf
    while node.children.count > Self.limit(atHeight: node.height, isAppend: isAppend) {
      let isLeaf: Bool = node.height == 0
      if node.parent == 0 { node = try pushDown(node) }
      let cut: Int = isAppend ? node.children.count - 1 : node.children.count / 2
      let sibling: OrderNode = try split(node, at: cut)
      if isLeaf { home = offset < cut ? node : sibling }
      node = try self.node(node.parent)
    }
    try refreshSummaries(in: top)
    return home.id
  }

  /// Inserts keys into a tree without weights, as many at a time as a leaf has room for, and returns the leaf of each.
  package func insert(_ keys: [Int], at index: Int, under root: Int) throws -> [Int] {
    guard keys.count > 1 else { return try keys.map { try insert($0, at: index, under: root) } }
    var rest: ArraySlice<Int> = keys[...]
    while let key = rest.first {
      let next: Int = index + rest.startIndex
      let limit: Int = Self.limit(atHeight: 0, isAppend: try next == self.node(root).count)
      let fitting: ArraySlice<Int> = rest.prefix(max(0, limit - (try descend(from: root, to: next, adding: 0).0.count)))
      if fitting.isEmpty {
        _ = try insert(key, at: next, under: root)
      } else {
        let (leaf, offset): (OrderNode, Int) = try descend(from: root, to: next, adding: fitting.count)
        leaf.insertPlainLevels(fitting.count, at: offset)
        leaf.children.insert(contentsOf: fitting, at: offset)
      }
      rest = rest.dropFirst(max(1, fitting.count))
    }
    try refreshSummaries(in: self.node(root))
    // A split may have moved a key since it was inserted.
    var leaves: [Int] = []
    while leaves.count < keys.count {
      let (leaf, offset): (OrderNode, Int) = try leaf(at: index + leaves.count, under: root)
      leaves += repeatElement(leaf.id, count: min(leaf.count - offset, keys.count - leaves.count))
    }
    return leaves
  }

  package func remove(_ range: Range<Int>, under root: Int) throws -> [Int] {
    var keys: [Int] = []
    while keys.count < range.count {
      let (leaf, offset): (OrderNode, Int) = try descend(from: root, to: range.lowerBound, adding: 0)
      let length: Int = min(range.count - keys.count, leaf.count - offset)
      guard length > 0 else { throw leaf.damage("has fewer items than are removed from it") }
      _ = try descend(from: root, to: range.lowerBound, adding: -length)
      keys.append(contentsOf: leaf.children[offset..<offset + length])
      leaf.children.removeSubrange(offset..<offset + length)
      if isWeighted { leaf.weights.removeSubrange(offset..<offset + length) }
      leaf.outdateSummaries(at: offset..<offset + length, count: 0)
      try shrink(from: leaf)
    }
    try refreshSummaries(in: self.node(root))
    return keys
  }

  /// Finds the leaf that holds `index`, or the last leaf for the end, and adds `delta` to the counts on the way.
  private func descend(from root: Int, to index: Int, adding delta: Int) throws -> (OrderNode, Int) {
    var node: OrderNode = try self.root(root)
    guard index >= 0, index <= node.count else { throw node.damage("has no index \(index)") }
    var offset: Int = index
    while true {
      var next: OrderNode?
      if node.height > 0 {
        let position: Int = Self.position(of: &offset, in: node.counts, total: node.count)
        next = try child(position, of: node)
        if delta != 0 {
          node.counts[position] += delta
          node.outdateSummaries(at: position..<position + 1, count: 1)
        }
      }
      if delta != 0 {
        node.count += delta
        store.changed(node, next == nil ? .all : .counts)
      }
      guard let next else { return (node, offset) }
      node = next
    }
  }

  private static func position(of offset: inout Int, in counts: [Int], total: Int) -> Int {
    let last: Int = counts.count - 1
    if offset >= total - counts[last] {
      offset -= total - counts[last]
      return last
    }
    var position: Int = 0
    while offset >= counts[position] {
      offset -= counts[position]
      position += 1
    }
    return position
  }

  /// Moves children, from `first` on, to the end of another node of the same height.
  private func transfer(from source: OrderNode, startingAt first: Int, to destination: OrderNode) throws {
    let moved: Int = source.height == 0 ? source.children.count - first : source.counts[first...].reduce(0, +)
    if !source.summaries.isEmpty || !destination.summaries.isEmpty {
      destination.summaries = destination.allSummaries + source.allSummaries[first...]
      source.outdateSummaries(at: first..<source.children.count, count: 0)
    }
    if source.height == 0 {
      try store.setLeaf(of: source.children[first...], to: destination.id)
    } else {
      for position in first..<source.children.count {
        let child: OrderNode = try child(position, of: source)
        child.parent = destination.id
        store.changed(child, .all)
      }
      destination.counts.append(contentsOf: source.counts[first...])
      source.counts.removeSubrange(first...)
    }
    if isWeighted {
      destination.weights.append(contentsOf: source.weights[first...])
      source.weights.removeSubrange(first...)
    }
    destination.children.append(contentsOf: source.children[first...])
    source.children.removeSubrange(first...)
    destination.count += moved
    source.count -= moved
    store.changed(source, .all)
    store.changed(destination, .all)
  }

  private func pushDown(_ root: OrderNode) throws -> OrderNode {
    let node: OrderNode = try store.makeNode(parent: root.id, height: root.height)
    try transfer(from: root, startingAt: 0, to: node)
    root.height += 1
    root.children = [node.id]
    root.counts = [node.count]
    if isWeighted { root.weights = [node.weight] }
    if !node.summaries.isEmpty { root.summaries = [.outdated] }
    root.count = node.count
    return node
  }

  private func parent(of node: OrderNode) throws -> (OrderNode, Int) {
    let parent: OrderNode = try self.node(node.parent)
    guard let position = parent.children.firstIndex(of: node.id) else {
      throw node.damage("is not among its parent's children")
    }
    return (parent, position)
  }

  private func split(_ node: OrderNode, at cut: Int) throws -> OrderNode {
    let (parent, position): (OrderNode, Int) = try parent(of: node)
    let sibling: OrderNode = try store.makeNode(parent: parent.id, height: node.height)
    try transfer(from: node, startingAt: cut, to: sibling)
    parent.counts[position] = node.count
    parent.children.insert(sibling.id, at: position + 1)
    parent.counts.insert(sibling.count, at: position + 1)
    if isWeighted { parent.weights.replaceSubrange(position...position, with: [node.weight, sibling.weight]) }
    parent.outdateSummaries(at: position..<position + 1, count: 2)
    store.changed(parent, .all)
    return sibling
  }

  /// Drops empty nodes, merges thin ones with a neighbour, and lowers a root that has one child.
  private func shrink(from leaf: OrderNode) throws {
    var node: OrderNode = leaf
    while node.parent != 0 {
      let capacity: Int = Self.capacity(atHeight: node.height)
      guard node.children.count < capacity / 4 else { return }
      let (parent, position): (OrderNode, Int) = try parent(of: node)
      var emptied: Int? = node.children.isEmpty ? position : nil
      for left in [position - 1, position] where emptied == nil && left >= 0 && left + 1 < parent.children.count {
        let (first, second): (OrderNode, OrderNode) = try (child(left, of: parent), child(left + 1, of: parent))
        guard first !== second else { throw parent.damage("repeats a child") }
        guard first.children.count + second.children.count <= capacity * 7 / 8 else { continue }
        try transfer(from: second, startingAt: 0, to: first)
        parent.counts[left] = first.count
        if isWeighted { parent.weights[left] = first.weight }
        parent.outdateSummaries(at: left..<left + 1, count: 1)
        emptied = left + 1
      }
      guard let emptied else { return }
      try store.discard(self.node(parent.children.remove(at: emptied)))
      parent.counts.remove(at: emptied)
      if isWeighted { parent.weights.remove(at: emptied) }
      parent.outdateSummaries(at: emptied..<emptied + 1, count: 0)
      store.changed(parent, .all)
      node = parent
    }
    while node.height > 0 && node.children.count <= 1 {
      let only: OrderNode? = node.children.isEmpty ? nil : try child(0, of: node)
      (node.height, node.children, node.counts, node.weights, node.count) = (only?.height ?? 0, [], [], [], 0)
      node.summaries = []
      guard let only else { return }
      try transfer(from: only, startingAt: 0, to: node)
      try store.discard(only)
    }
  }
}
