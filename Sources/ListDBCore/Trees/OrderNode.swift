/// A node of an ``OrderTree``.
///
/// Other modules can see its fields, so each access would be checked for exclusivity at run time. That is safe to leave
/// out, since no access to a field lasts across a call that could reach the node.
package final class OrderNode {
  package let id: Int
  /// 0 for a root.
  @exclusivity(unchecked) package var parent: Int
  /// 0 for a leaf, whose children are the keys of items.
  @exclusivity(unchecked) package var height: Int
  @exclusivity(unchecked) package var children: [Int] = []
  /// The number of items under each child. A leaf has none.
  @exclusivity(unchecked) package var counts: [Int] = []
  @exclusivity(unchecked) package var count: Int = 0
  /// In a weighted tree, the weight of each child: for an inner node, the sum of all the keys' under it.
  @exclusivity(unchecked) package var weights: [Int] = []
  /// In an outline, the summary of each child's rows: in a leaf, their levels. Empty stands for open rows at the top level.
  @exclusivity(unchecked) package var summaries: [OutlineSummary] = []
  /// What has changed since the node was last saved.
  @exclusivity(unchecked) package var staleness: Staleness = .none
  /// A leaf's first item, if a search has read it since the leaf or any of its items last changed.
  @exclusivity(unchecked) package var firstRecord: Record?

  package enum Staleness: Int {
    case none
    case counts
    case all
    /// It has never been saved.
    case new
  }

  package init(id: Int, parent: Int, height: Int) {
    self.id = id
    self.parent = parent
    self.height = height
  }

  package var hasConsistentCounts: Bool {
    guard summaries.isEmpty || summaries.count == children.count else { return false }
    guard height > 0 else { return counts.isEmpty && count == children.count }
    return !counts.isEmpty && counts.count == children.count && counts.reduce(0, +) == count
  }

  package var weight: Int { weights.reduce(0, +) }

  package func damage(_ cause: String) -> ListDBError { .corrupt("node \(id) of the order tree \(cause)") }
}

/// Where an ``OrderTree`` keeps its nodes: in SQLite, or in memory.
package protocol NodeStore: AnyObject {
  func node(_ id: Int) throws -> OrderNode
  func makeNode(parent: Int, height: Int) throws -> OrderNode
  func discard(_ node: OrderNode) throws
  func changed(_ node: OrderNode, _ staleness: OrderNode.Staleness)
  func setLeaf(of keys: ArraySlice<Int>, to leaf: Int) throws
}
