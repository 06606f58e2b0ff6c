/// Finding one's way among an adapter's rows, by its own indices. A relative that it does not have is not found.
extension AdapterCore {
  /// By the source's positions.
  var outline: any OutlineRows { source.layout.isOutline ? source.rows : FlatRows() }

  /// A row and its descendants.
  func subtree(at index: Int) throws -> Range<Int> {
    let own: Range<Int> = source.positions(of: scope)
    return try outline.subtree(at: own.lowerBound + index, before: own.upperBound).shifted(by: -own.lowerBound)
  }

  func withDescendants(_ indices: [Int]) throws -> Set<Int> {
    guard source.layout.isOutline else { return Set(indices) }
    let own: Range<Int> = source.positions(of: scope)
    let all: IndexRuns = try outline.subtrees(
      of: IndexRuns(rows: indices.map { own.lowerBound + $0 }), before: own.upperBound)
    return Set(all.ranges.joined().map { $0 - own.lowerBound })
  }

  func children(at index: Int) throws -> [Int] {
    let start: Int = source.positions(of: scope).lowerBound
    return try outline.roots(in: subtree(at: index).dropFirst().shifted(by: start)).map { $0 - start }
  }

  /// The first row after one that is at the top level, or else the end.
  func topLevelRow(after index: Int) throws -> Int {
    let own: Range<Int> = source.positions(of: scope)
    return try (outline.row(in: own.dropFirst(index + 1), noDeeperThan: 0) ?? own.upperBound) - own.lowerBound
  }

  /// The sibling that is shown before a row.
  func previousSibling(of index: Int) throws -> HeldRow? {
    let own: Range<Int> = source.positions(of: scope)
    let section: Range<Int> = source.sections(of: scope).first { $0.range.contains(index) }?.range ?? 0..<0
    guard
      let position = try outline.previousSibling(of: own.lowerBound + index, from: own.lowerBound + section.lowerBound),
      case let sibling = source.rows[position]
    else { return nil }
    return sibling.nesting.isUnder(source.rows[own.lowerBound + index].nesting.parent) ? sibling : nil
  }

  /// Nearest first. The last may be one whose own row it lacks.
  func ancestorIDs(ofRow index: Int) -> [String] {
    var (ids, row): ([String], HeldRow?) = ([], source.rows[source.positions(of: scope).lowerBound + index])
    while let parent = row?.nesting.parent, ids.count < Limits.outlineLevels {
      ids.append(parent)
      row = source.rows.row(id: parent)
    }
    return ids
  }

  /// A window that skips what is folded cannot tell whether a folded row has any children, and takes it that it has.
  func hasChildren(_ row: HeldRow, at index: Int) -> Bool {
    guard source.layout.isOutline else { return false }
    let own: Range<Int> = source.positions(of: scope)
    return (try? outline.hasChildren(at: own.lowerBound + index, before: own.upperBound)) == true
      || !source.showsWholeTarget && row.nesting.isCollapsed
  }

  /// Has each of some neighbouring rows say whether it has children.
  func markingParents(_ rows: [HeldRow], at start: Int) -> [HeldRow] {
    guard source.layout.isOutline else { return rows }
    return rows.enumerated().map { offset, row in
      guard offset + 1 < rows.count, source.showsWholeTarget else {
        return row.withChildren(hasChildren(row, at: start + offset))
      }
      return row.withChildren(rows[offset + 1].nesting.depth > row.nesting.depth)
    }
  }

  /// Some items with the descendants that it shows, for the draft of another list.
  func subtreesToInsert(of items: [Edit.Item]) throws -> [NewItem] {
    let start: Int = source.positions(of: scope).lowerBound
    var (new, end): ([NewItem], Int) = ([], 0)
    for item in items {
      guard let base = item.base, case let index = index(of: item.id), index ?? end >= end else { continue }
      new.append(NewItem(base))
      new[new.count - 1].parent = nil
      guard let rows = try index.map(subtree(at:)), rows.count > 1 else { continue }
      new += source.rows[rows.dropFirst().shifted(by: start)].map { NewItem($0.record) }
      end = rows.upperBound
    }
    return new
  }
}
