/// A place among the children of a parent, or among a section's top-level items. Whatever is put there adopts nothing.
package struct Seat {
  /// The flat index, which counts any rows that are about to move there.
  var index: Int
  /// The section and slice to land through.
  var region: Layout.Region
  var parent: String?
  var depth: Int = 0
}

/// Finding one's way in an outline. A list that is none has only leaves at the top level, and reads nothing to say so.
extension ListEditor: OutlineRows {
  package func visitSummaries(of range: Range<Int>, backwards: Bool, _ visit: OutlineVisitor) throws -> Bool {
    guard layout.isOutline else { return try FlatRows().visitSummaries(of: range, backwards: backwards, visit) }
    try checkBounds(of: range)
    var rest: Range<Int> = range
    while let next = backwards ? rest.last : rest.first {
      let part: Range<Int> = sectionRange(at: next).clamped(to: rest)
      let spot: Spot = layout.run(at: part.lowerBound).spot
      guard try table.visitSummaries(at: spot, count: part.count, backwards: backwards, visit) else { return false }
      rest = backwards ? rest.dropLast(part.count) : rest.dropFirst(part.count)
    }
    return true
  }

  /// Whether an edit to a position has to go by levels, here or in a query's source.
  func isOutline(for position: Position) -> Bool {
    if case .under = position { true } else { (link?.source ?? self).layout.isOutline }
  }

  /// The flat indices of the section that has a row.
  package func sectionRange(at index: Int) -> Range<Int> {
    layout.range(ofSection: layout.sections.locate(index).position)
  }

  /// A row and its descendants.
  package func subtree(at index: Int) throws -> Range<Int> {
    layout.isOutline ? try subtree(at: index, before: layout.count) : index..<index + 1
  }

  /// Some rows and all their descendants.
  package func subtrees(of indices: IndexRuns) throws -> IndexRuns {
    layout.isOutline ? try subtrees(of: indices, before: layout.count) : indices
  }

  /// That of the row at an index. One at the top level is not read, and so counts as open.
  func parentage(at index: Int) throws -> Nesting {
    try depth(at: index) == 0 ? .top : outgoingItem(at: index).record.nesting
  }

  /// An item's nesting. If its row is damaged, that is taken from the order tree.
  func soundNesting(of item: (spot: Spot, record: Record)) throws -> Nesting {
    guard item.record.value.text.withBytes(JSON.standsForDamage) else { return item.record.nesting }
    let parent: String? = try parent(of: item.spot.index, from: 0).map(id(at:))
    return Nesting(parent: parent, depth: try depth(at: item.spot.index), isCollapsed: item.record.nesting.isCollapsed)
  }

  /// Throws unless a row's parent and depth agree with the rows before it.
  package func checkNesting(at index: Int) throws {
    let (record, start): (Record, Int) = (try outgoingItem(at: index).record, sectionRange(at: index).lowerBound)
    let parent: Int? = try parent(of: index, from: start)
    guard try record.nesting.isUnder(parent.map(id(at:))),
      try record.nesting.depth == parent.map(depth(at:)).map({ $0 + 1 }) ?? 0
    else { throw ListDBError(.invalidInput, "item \(quoted(record.id)) does not stand under its parent") }
  }

  /// The seat that a position names.
  func seat(at position: Position, in part: Part) throws -> Seat {
    let (index, region): (Int, Layout.Region) = try destination(position, in: part, lifting: nil)
    guard isOutline(for: position) else { return Seat(index: index, region: region) }
    guard let id = position.neighbour?.id else { return try seat(pushingDown: index, through: region) }
    let anchor: Int = try self.index(of: .id(id), in: part)
    guard case .under = position else {
      let sibling: Nesting = try parentage(at: anchor)
      return Seat(index: index, region: region, parent: sibling.parent, depth: sibling.depth)
    }
    return Seat(index: index, region: region, parent: try self.id(at: anchor), depth: try depth(at: anchor) + 1)
  }

  /// The seat at an index, which has the level of the row there. Each section begins at the top level, and so ends there too.
  func seat(pushingDown index: Int, through region: Layout.Region) throws -> Seat {
    let sibling: Nesting = index < layout.count ? try parentage(at: index) : .top
    return Seat(index: index, region: region, parent: sibling.parent, depth: sibling.depth)
  }

  /// The seat among a row's children that is nearest to an index, or without a parent the one at the top level of a section.
  func seat(near index: Int, under parent: Int?, inSection position: Int) throws -> Seat {
    let section: Int = parent.map { layout.sections.locate($0).position } ?? position
    let region: Layout.Region = .init(range: layout.range(ofSection: section), section: section)
    let family: Range<Int> = try parent.map { try subtree(at: $0).dropFirst() } ?? region.range
    let depth: Int = try parent.map { try self.depth(at: $0) + 1 } ?? 0
    let start: Int = min(max(index, family.lowerBound), family.upperBound)
    let next: Int = try row(in: start..<family.upperBound, noDeeperThan: depth) ?? family.upperBound
    return Seat(index: next, region: region, parent: try parent.map(id(at:)), depth: depth)
  }
}

extension OutlineRows {
  /// Some rows and all their descendants before `end`.
  package func subtrees(of indices: IndexRuns, before end: Int) throws -> IndexRuns {
    IndexRuns(
      try indices.ranges.map { range in
        range.lowerBound..<(try row(in: range.upperBound..<end, noDeeperThan: leastDepth(in: range)) ?? end)
      })
  }
}
