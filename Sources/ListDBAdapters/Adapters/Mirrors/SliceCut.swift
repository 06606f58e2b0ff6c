/// The cutting of an unnamed slice from a range of an adapter's indices.
@MainActor
struct SliceCut {
  let id: Int
  private let ancestors: [Int]
  private let isOfList: Bool
  private let range: Range<Int>
  private let shown: ShownRows

  init(id: Int, range: Range<Int>, from parent: AdapterCore, among unnamed: UnnamedSlices) throws {
    self.id = id
    self.range = range
    ancestors = parent.through.map { [$0] + (unnamed[$0]?.ancestors ?? []) } ?? []
    isOfList = parent.scope.part == .whole
    shown = parent.shown
    try shown.check(range)
  }

  /// The slice among the rows that are shown, where the range means what it says.
  func slice(shownAt site: EditSite) throws -> UnnamedSlices.Slice {
    try slice(over: range.shifted(by: site.range.lowerBound), at: site)
  }

  /// The slice in the store, which may be further on, so that its range is found again by ids.
  func slice(storedAt site: EditSite) throws -> UnnamedSlices.Slice {
    try slice(over: shown.locate(range, at: site), at: site)
  }

  private func slice(over flat: Range<Int>, at site: EditSite) throws -> UnnamedSlices.Slice {
    let layout: Layout = site.editor.layout
    guard !layout.sections.isEmpty, let region = layout.region(of: site.part) else {
      return .init(id: id, ancestors: ancestors, isOfList: isOfList, section: site.part.sectionID, rows: 0..<0, slot: 0)
    }
    // This throws if the range crosses sections.
    if !flat.isEmpty { _ = try layout.section(holding: flat) }
    let spot: Spot = layout.landing(at: flat.lowerBound, through: region)
    let rows: Range<Int> = spot.row..<spot.row + flat.count
    return .init(id: id, ancestors: ancestors, isOfList: isOfList, section: spot.section, rows: rows, slot: spot.slot)
  }
}
