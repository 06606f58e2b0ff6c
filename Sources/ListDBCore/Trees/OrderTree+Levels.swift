/// The levels of an outline's rows, and their summaries in the nodes above.
///
/// A node has a summary for each child, or none at all if every row below it is open and at the top level. Each is counted
/// behind the fold that the node's earlier children leave open. So a fold writes no row but its own, and an edit has to look
/// into at most two children of each node on its path: the one that it changed, and the one in which a fold ends.
extension OrderTree {
  /// One tree, with its rows by their indices.
  package struct Rows: OutlineRows {
    fileprivate let tree: OrderTree
    fileprivate let root: Int

    package func visitSummaries(of range: Range<Int>, backwards: Bool, _ visit: OutlineVisitor) throws -> Bool {
      try range.isEmpty || tree.visit(range, in: tree.root(root), from: 0, backwards: backwards, visit)
    }
  }

  package func rows(under root: Int) -> Rows { Rows(tree: self, root: root) }

  /// Sets the levels of the rows from an index on. A row is inserted with a plain one.
  package func setLevels(_ levels: [OutlineSummary], at index: Int, under root: Int) throws {
    var rest: ArraySlice<OutlineSummary> = levels[...]
    while !rest.isEmpty {
      let (leaf, offset): (OrderNode, Int) = try leaf(at: index + rest.startIndex, under: root)
      let part: ArraySlice<OutlineSummary> = rest.prefix(leaf.count - offset)
      rest = rest.dropFirst(part.count)
      guard !leaf.summaries.isEmpty || !part.allSatisfy(\.isPlain) else { continue }
      try climb(from: leaf.children[offset], inLeaf: leaf.id) { node, position in
        node.summaries = node.allSummaries
        node.summaries[position] = .outdated
        store.changed(node, .counts)
      }
      leaf.summaries.replaceSubrange(offset..<offset + part.count, with: part)
    }
    try refreshSummaries(in: self.root(root))
  }

  /// Works out the summaries that an edit has outdated, and those that it has put behind another fold.
  func refreshSummaries(in node: OrderNode) throws {
    guard node.height > 0 else { return }
    var fold: UInt8 = OutlineSummary.noFold
    for position in node.summaries.indices {
      var summary: OutlineSummary = node.summaries[position]
      if summary == .outdated {
        let child: OrderNode = try child(position, of: node)
        try refreshSummaries(in: child)
        summary = try self.summary(of: child, behind: fold)
      } else if summary.foldBefore != fold {
        summary = try summary.behind(fold) ?? self.summary(of: child(position, of: node), behind: fold)
      }
      node.summaries[position] = summary
      fold = summary.foldAfter
    }
  }

  /// Throws unless a node has the right summary of one of its children.
  func checkSummary(of child: OrderNode, at position: Int, in node: OrderNode) throws {
    let known: OutlineSummary = node.summary(at: position)
    guard try known == summary(of: child, behind: known.foldBefore), child.summaries.isEmpty || !node.summaries.isEmpty
    else { throw child.damage("has other levels than its parent says") }
  }

  private func summary(of node: OrderNode, behind fold: UInt8) throws -> OutlineSummary {
    var total: OutlineSummary = .init(flatRows: node.summaries.isEmpty ? node.count : 0)
    total.foldBefore = fold
    guard let first = node.summaries.first else { return total }
    (total.firstDepth, total.leastDepth, total.foldAfter) = (first.firstDepth, first.leastDepth, fold)
    for (position, part) in node.summaries.enumerated() {
      total.append(try part.behind(total.foldAfter) ?? summary(of: child(position, of: node), behind: total.foldAfter))
    }
    return total
  }

  /// `start` is the index of the node's first row.
  private func visit(_ range: Range<Int>, in node: OrderNode, from start: Int, backwards: Bool, _ body: OutlineVisitor)
    throws -> Bool
  {
    let wanted: Range<Int> = range.clamped(to: start..<start + node.count)
    guard !node.summaries.isEmpty else { return try FlatRows().visitSummaries(of: wanted, backwards: backwards, body) }
    guard node.height > 0 else {
      return try node.summaries.visitSummaries(
        of: wanted.shifted(by: -start), shiftedBy: start, backwards: backwards, body)
    }
    var edge: Int = backwards ? start + node.count : start
    return try node.counts.indices.allSatisfy(backwards: backwards) { position in
      let rows: Range<Int> = backwards ? edge - node.counts[position]..<edge : edge..<edge + node.counts[position]
      edge = backwards ? rows.lowerBound : rows.upperBound
      guard rows.overlaps(wanted) else { return true }
      let step: OutlineStep = try rows.clamped(to: wanted) == rows ? body(rows, node.summaries[position]) : .enter
      guard step == .enter else { return step == .pass }
      return try visit(wanted, in: child(position, of: node), from: rows.lowerBound, backwards: backwards, body)
    }
  }
}

extension OrderNode {
  /// One for each child, also where it keeps none.
  var allSummaries: [OutlineSummary] { summaries.isEmpty ? children.indices.map(summary(at:)) : summaries }

  package func summary(at position: Int) -> OutlineSummary {
    summaries.isEmpty ? OutlineSummary(flatRows: height == 0 ? 1 : counts[position]) : summaries[position]
  }

  /// Makes room for the levels of rows that a leaf is about to get.
  func insertPlainLevels(_ count: Int, at offset: Int) {
    guard !summaries.isEmpty else { return }
    summaries.insert(contentsOf: repeatElement(OutlineSummary(flatRows: 1), count: count), at: offset)
  }

  /// Notes that the children at some positions are now so many others.
  func outdateSummaries(at positions: Range<Int>, count: Int) {
    if !summaries.isEmpty { summaries.replaceSubrange(positions, with: repeatElement(.outdated, count: count)) }
  }
}
