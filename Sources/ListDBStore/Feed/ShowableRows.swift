/// The rows of a target that a window could show: all of them, or those that no folded section or item hides. Side by side, each
/// has a *position*.
struct ShowableRows {
  /// Stretches of flat indices, each with the positions of those of its rows that are showable. No fold reaches from one into the next.
  private var stretches: [(indices: Range<Int>, positions: Range<Int>)] = []
  private let outline: any OutlineRows

  init(of part: Part, in editor: ListEditor, skippingCollapsed: Bool) throws {
    let layout: Layout = editor.layout
    outline = skippingCollapsed ? editor : FlatRows()
    guard let region = layout.region(of: part) else { return }
    let goesBySections: Bool =
      skippingCollapsed && region.slice == nil
      && (layout.isOutline || layout.sections.contains(where: \.heading.isCollapsed))
    let open: [Range<Int>] =
      goesBySections
      ? layout.sectionInfos.filter { !$0.isCollapsed }.map { $0.range.clamped(to: region.range) } : [region.range]
    for indices in open { stretches.append((indices, (0..<(try outline.shownCount(in: indices))).shifted(by: count))) }
  }

  var count: Int { stretches.last?.positions.upperBound ?? 0 }
  /// The flat index behind them all.
  var end: Int { stretches.last?.indices.upperBound ?? 0 }

  /// The position of the row at a flat index, or of the next that is showable.
  func position(of index: Int) throws -> Int {
    guard let stretch = stretches.dropFirst(stretches.partitionPoint { $0.indices.upperBound > index }).first else {
      return count
    }
    return stretch.positions.lowerBound
      + (try outline.shownCount(in: stretch.indices.prefix(max(0, index - stretch.indices.lowerBound))))
  }

  func contains(_ index: Int) throws -> Bool { try position(of: index + 1) > position(of: index) }

  func flatIndices(of positions: Range<Int>) throws -> [Range<Int>] {
    try stretches.flatMap { stretch -> [Range<Int>] in
      let ranks: Range<Int> = positions.clamped(to: stretch.positions).shifted(by: -stretch.positions.lowerBound)
      guard let last = ranks.last, let start = try outline.shownRow(atRank: ranks.lowerBound, in: stretch.indices),
        let end = try outline.shownRow(atRank: last, in: stretch.indices), start <= end
      else { return [] }
      return try outline.shownRows(in: start..<end + 1).ranges
    }
  }
}
