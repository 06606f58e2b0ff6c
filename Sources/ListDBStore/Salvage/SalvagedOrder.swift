/// The order of a damaged store's items, from what is left of its trees. It holds a few numbers for each item.
///
/// Order is recorded twice: a node lists its children, and each child or item names its parent. The lists give the
/// order where they can be read. What names a parent that does not list it follows its siblings, by age.
struct SalvagedOrder {
  /// The nodes and the items that have not been taken yet.
  private var nodes: [Int: Salvage.Node]
  private var items: [Int: (list: Int, leaf: Int)] = [:]
  private var taken: Set<Int> = []
  /// The nodes, and the items, that name a node as their parent.
  private var childNodes: [Int: [Int]] = [:]
  private var childItems: [Int: [Int]] = [:]
  /// The keys of the items whose rows can be read.
  private(set) var keysByList: [Int: [Int]] = [:]

  init(from salvage: Salvage) throws {
    nodes = try salvage.nodes()
    for (id, node) in nodes.sorted(by: { $0.key < $1.key }) { childNodes[node.parent, default: []].append(id) }
    try salvage.forEachItem { key, list, leaf in
      guard items.updateValue((list, leaf), forKey: key) == nil else { return }
      keysByList[list, default: []].append(key)
      childItems[leaf, default: []].append(key)
    }
  }

  func hasTaken(_ key: Int) -> Bool { taken.contains(key) }

  /// The top of the tree that an item is in, unless the item has been taken.
  func root(above key: Int) -> Int? {
    guard var top = items[key]?.leaf else { return nil }
    var seen: Set<Int> = [top]
    while let parent = nodes[top]?.parent, parent != 0, childNodes[parent] != nil, seen.insert(parent).inserted {
      top = parent
    }
    return top
  }

  /// The keys of a list's items under a node, in order, those without rows included. No key is given twice.
  mutating func take(under root: Int, of list: Int) -> (keys: [Int], isInOrder: Bool) {
    var (keys, isInOrder): ([Int], Bool) = ([], true)
    var pending: [Int] = [root]
    while let id = pending.popLast() {
      let node: Salvage.Node? = nodes.removeValue(forKey: id)
      let listedKeys: [Int] = node?.isLeaf == true ? node?.children ?? [] : []
      let listedNodes: [Int] = node?.isLeaf == false ? node?.children.filter { isListedOnly($0, by: id) } ?? [] : []
      let strayNodes: [Int] = SalvagedOrder.strays(childNodes.removeValue(forKey: id), besides: listedNodes)
        .filter { nodes[$0] != nil }
      let strayKeys: [Int] = SalvagedOrder.strays(childItems[id], besides: listedKeys).filter {
        items[$0]?.list == list
      }
      if !strayNodes.isEmpty || !strayKeys.isEmpty { isInOrder = false }
      pending += (listedNodes + strayNodes).reversed()
      for key in listedKeys + strayKeys where belongs(key, to: list, inLeaf: id) {
        items[key] = nil
        taken.insert(key)
        keys.append(key)
      }
    }
    return (keys, isInOrder)
  }

  private static func strays(_ claimants: [Int]?, besides listed: [Int]) -> [Int] {
    let listed: Set<Int> = .init(listed)
    return claimants?.filter { !listed.contains($0) } ?? []
  }

  /// False if the parent that the child names is another, and lists it too.
  private func isListedOnly(_ child: Int, by parent: Int) -> Bool {
    guard let named = nodes[child]?.parent, named != parent, let other = nodes[named] else { return true }
    return other.isLeaf || !other.children.contains(child)
  }

  /// False if the item is another list's, or the leaf that it names is another and lists it too.
  private func belongs(_ key: Int, to list: Int, inLeaf leaf: Int) -> Bool {
    guard let item = items[key] else { return !taken.contains(key) }
    return item.list == list && (item.leaf == leaf || nodes[item.leaf]?.children.contains(key) != true)
  }
}
