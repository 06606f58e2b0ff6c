/// A gap between two drawn rows of an outline, and the levels at which other rows can go there.
@MainActor
struct OutlineGap {
  private let below: HeldRow?
  /// The row above, and then its ancestors, as far as the adapter has them.
  private let above: [(id: String, depth: Int)]
  private let depths: ClosedRange<Int>
  /// That of the first row that moves.
  private let own: Nesting

  init<Item>(before path: RowPath, in data: ListData<Item>, moving ids: [String], of adapter: AdapterCore) throws {
    guard data.sections.indices.contains(path.section), case let rows = data.sections[path.section].base.rows,
      rows.indices.touches(path.row)
    else { throw path.noSuchDrop }
    let indices: [Int] = try ids.map(adapter.existingIndex)
    let moving: IndexRuns = .init(try indices.map(adapter.subtree(at:)))
    // A row that another process has removed since it was drawn is passed over too.
    func nearest(_ drawn: some Sequence<Int>) -> (row: HeldRow, index: Int)? {
      drawn.lazy.compactMap { adapter.index(of: rows[$0].id) }.first { !moving.contains($0..<$0 + 1) }
        .flatMap { index in adapter.row(at: index).map { ($0, index) } }
    }
    below = nearest(path.row..<rows.count)?.row
    own = indices.min().flatMap(adapter.row(at:))?.nesting ?? .top
    guard let (row, index) = nearest((0..<path.row).reversed()) else {
      (above, depths) = ([], (below?.nesting.depth ?? 0)...(below?.nesting.depth ?? 0))
      return
    }
    let depth: Int = row.nesting.depth
    let known: [String] = [row.id] + adapter.ancestorIDs(ofRow: index).prefix { adapter.index(of: $0) != nil }
    above = known.enumerated().map { ($1, depth - $0) }
    let least: Int = below?.nesting.depth ?? depth + 1 - known.count
    let hidesChildren: Bool = row.nesting.isCollapsed && adapter.hasChildren(row, at: index)
    depths = least...max(least, hidesChildren ? depth : depth + 1)
  }

  func depth(near wanted: Int?) -> Int {
    if let wanted { return min(max(wanted, depths.lowerBound), depths.upperBound) }
    let keepsParent: Bool = above.contains { own.isUnder($0.id) && depths.contains($0.depth + 1) }
    return keepsParent ? own.depth : depths.lowerBound
  }

  /// `nil` if no other row is drawn in the section.
  func position(near wanted: Int?) -> Position? {
    let depth: Int = depth(near: wanted)
    if let sibling = above.first(where: { $0.depth == depth }) { return .after(sibling.id) }
    if let below, below.nesting.depth >= depth || above.isEmpty { return .before(below.id) }
    return above.first.map { $0.depth < depth ? .under($0.id) : .after(above[above.count - 1].id) }
  }
}
