/// The shape of a list without its items: sections, their sizes, and the marks where named slices open and close.
///
/// A section reads like `a [b [c]] [] d`. Because its marks keep a total order, nesting and the order of empty
/// slices need no special cases.
package struct Layout: Sendable {
  package struct Slice: Sendable {
    package let name: Key
    package let sectionHandle: Int
    /// The ranks of its marks.
    var open: Int
    var close: Int
  }

  /// Where a target stands.
  package struct Region {
    package let range: Range<Int>
    package var section: Int?
    package var slice: Int?
  }

  package var exists: Bool = false
  /// Set from when an item is first nested or folded until the list is dropped. Any other list is spared all searches of levels.
  package var isOutline: Bool = false
  package var header: JSON?
  package var sections: SectionList = SectionList()

  // A handle is a slice's index in `slices`, which stays the same while its marks move.
  package var sliceHandles: [Key: Int] = [:]
  package var slices: [Slice] = []
  var freeSliceHandles: [Int] = []

  package init() {}

  package var count: Int { sections.itemCount }

  package func position(ofSection id: Key) -> Int? { sections.position(of: id) }

  /// The heading of the section that has the item at a flat index.
  package func heading(at index: Int) -> Heading { sections[sections.locate(index).position].heading }

  /// A section that is missing has a plain one.
  package func heading(ofSection id: Key) -> Heading {
    position(ofSection: id).map { sections[$0].heading } ?? Heading(id: id)
  }

  func range(ofSection position: Int) -> Range<Int> {
    (0..<sections[position].count).shifted(by: sections.start(of: position))
  }

  func rows(ofSlice handle: Int) -> Range<Int> {
    let rows: [Int] = sections[handle: slices[handle].sectionHandle].markRows
    return rows[slices[handle].open]..<rows[slices[handle].close]
  }

  package func region(of part: Part) -> Region? {
    guard exists else { return nil }
    switch part {
    case .whole:
      return Region(range: 0..<count)
    case .section(let id):
      return position(ofSection: id).map { Region(range: range(ofSection: $0), section: $0) }
    case .slice(let name):
      guard let handle = sliceHandles[name] else { return nil }
      let position: Int = sections.position(ofHandle: slices[handle].sectionHandle)
      return Region(
        range: rows(ofSlice: handle).shifted(by: sections.start(of: position)), section: position, slice: handle)
    }
  }

  /// The flat indices of a part. One that is missing has none.
  package func indices(of part: Part) -> Range<Int> { region(of: part)?.range ?? 0..<0 }

  /// The place of the item at a flat index, and how many items from there on share its section and slot.
  package func run(at index: Int) -> (spot: Spot, length: Int) {
    let (position, row): (Int, Int) = sections.locate(index)
    let section: SectionList.Section = sections[position]
    let slot: Int = section.markRows.partitionPoint { $0 > row }
    let end: Int = slot < section.markRows.count ? section.markRows[slot] : section.count
    return (Spot(section: section.heading.id, row: row, slot: slot, index: index), end - row)
  }

  package func span(ofSlice handle: Int) -> SliceSpan {
    let slice: Slice = slices[handle]
    return SliceSpan(
      name: slice.name, section: sections[handle: slice.sectionHandle].heading.id,
      rows: rows(ofSlice: handle),
      open: slice.open, close: slice.close)
  }

  /// The flat indices that a slice has, or would have.
  package func range(of span: SliceSpan) throws -> Range<Int> {
    span.rows.shifted(by: sections.start(of: try existingSection(span.section)))
  }

  /// A section's slices in order of position, outer first.
  func spans(inSection position: Int) -> [SliceSpan] {
    sections[position].markSlices.enumerated().filter { slices[$1].open == $0 }.map { span(ofSlice: $1) }
  }

  package func sectionInfo(at position: Int) -> SectionInfo {
    SectionInfo(index: position, range: range(ofSection: position), heading: sections[position].heading)
  }

  package var sectionInfos: [SectionInfo] { sections.indices.map(sectionInfo) }

  package var sliceInfos: [SliceInfo] {
    guard !sliceHandles.isEmpty else { return [] }
    var infos: [SliceInfo] = []
    var start: Int = 0
    for section in sections {
      var depth: Int = 0
      for (rank, handle) in section.markSlices.enumerated() {
        if slices[handle].open == rank {
          let range: Range<Int> = rows(ofSlice: handle).shifted(by: start)
          infos.append(
            SliceInfo(name: slices[handle].name.text, section: section.heading.id.text, range: range, depth: depth))
        }
        depth += slices[handle].open == rank ? 1 : -1
      }
      start += section.count
    }
    return infos
  }
}
