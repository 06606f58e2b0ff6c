/// How an edit goes through an unnamed slice. The store knows nothing of those, so this is no part of the ``Edit``.
struct UnnamedSliceUse: Sendable {
  /// The slice that the edit's adapter is, or `nil` if that is a named one which was cut from `through`.
  let id: Int?
  /// The slice that what it inserts joins.
  let through: Int?
  /// Whether the section that the slice was cut from has been there. One that never was is made by adding to it.
  let hasExisted: Bool

  /// Where the slice is in a list. `parent` is the named target that it was cut from.
  func site(in editor: ListEditor, cutFrom parent: Target, among unnamed: UnnamedSlices) throws -> Merger.Site? {
    guard let id else { return nil }
    let region: Layout.Region? = editor.layout.region(of: parent.part)
    if let slice = unnamed[id], let section = slice.section, region != nil || parent.part != .section(section) {
      let home: Layout.Region = try editor.region(of: .section(section))
      let rows: Range<Int> = slice.rows.shifted(by: home.range.lowerBound).clamped(to: home.range)
      // It outlives the named slice that it was cut from, but not its section.
      let isInParent: Bool = region.map { $0.section == home.section && rows.clamped(to: $0.range) == rows } ?? false
      return Merger.Site(unnamedSliceAt: rows, in: isInParent ? parent.part : .section(section))
    }
    guard region != nil || parent.isList || (parent.section != nil && !hasExisted) else { throw parent.missing }
    return Merger.Site(unnamedSliceAt: region?.range.prefix(0) ?? 0..<0, in: parent.part)
  }
}

/// The cutting of an unnamed slice from a range of an adapter's rows.
struct SliceCut: Sendable {
  let id: Int
  let ancestors: [Int]
  let isOfList: Bool
  /// The gaps in front of its first row and behind its last.
  let start: Gap
  let end: Gap

  /// The slice in a list that may have changed since. `site` is where its parent is there.
  func slice(at site: Merger.Site, in editor: ListEditor) throws -> UnnamedSlices.Slice {
    let layout: Layout = editor.layout
    guard !layout.sections.isEmpty, let region = layout.region(of: site.part), let range = site.range else {
      let section: Key? = if case .section(let id) = site.part { id } else { nil }
      return .init(id: id, ancestors: ancestors, isOfList: isOfList, section: section, rows: 0..<0, slot: 0)
    }
    let first: Int = try editor.index(of: start, within: range)
    let flat: Range<Int> = try first..<max(first, editor.index(of: end, within: range))
    // This throws if the range crosses sections.
    if !flat.isEmpty { _ = try layout.section(holding: flat) }
    let spot: Spot = layout.landing(at: flat.lowerBound, through: region)
    let rows: Range<Int> = spot.row..<spot.row + flat.count
    return .init(id: id, ancestors: ancestors, isOfList: isOfList, section: spot.section, rows: rows, slot: spot.slot)
  }
}
