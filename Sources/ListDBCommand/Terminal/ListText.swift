import ListDB
import ListDBCommandLine

/// The margin that shows which slices each row is in. Rows must be asked for in ascending order.
struct SliceMargin {
  /// How many levels of nesting are drawn.
  let width: Int
  private var waiting: ArraySlice<SliceInfo>
  private var open: [SliceInfo] = []

  /// `range` holds the flat indices of the rows that will be drawn.
  init(slices: [SliceInfo], range: Range<Int>) {
    waiting = slices.filter { $0.range.overlaps(range) && !$0.range.isEmpty }[...]
    width = min(6, waiting.map { $0.depth + 1 }.max() ?? 0)
  }

  /// The brackets for the row at a flat index, and the names of the slices that begin there or before, once.
  mutating func row(at index: Int) -> (brackets: String, names: String) {
    open.removeAll { $0.range.upperBound <= index }
    var names: [String] = []
    while let next = waiting.first, next.range.lowerBound <= index {
      waiting.removeFirst()
      guard next.range.upperBound > index else { continue }
      open.append(next)
      names.append("@" + next.name.escaped())
    }
    let brackets: [String] = open.prefix(width).map { slice in
      switch CardPosition(row: index - slice.range.lowerBound, count: slice.range.count) {
      case .single: "["
      case .top: "┌"
      case .middle: "│"
      case .bottom: "└"
      }
    }
    return (brackets.joined().padded(to: width), names.joined(separator: " "))
  }
}

/// A list for people: aligned rows under their section headings, with slices marked.
@MainActor
struct ListText {
  let console: Console
  /// The fields to lay out as a table. Without them, a terminal gets all that fit.
  var columns: [ListField]?

  func write(_ target: Target, range: Range<Int>, in reader: ListReader) throws {
    let paint: Palette = console.palette
    let whole: Range<Int> = try reader.range(of: target)
    let flat: Range<Int> = range.shifted(by: whole.lowerBound)
    let isEverything: Bool = range.count == whole.count
    var sections: ArraySlice<SectionInfo> = try reader.sections(of: target.list).filter { section in
      guard target.isList else { return target.section.map(Key.init) == Key(section.id) }
      return section.range.isEmpty
        ? isEverything || flat.contains(section.range.lowerBound) : section.range.overlaps(flat)
    }[...]
    let hasHeadings: Bool = sections.needHeadings
    let slices: [SliceInfo] = try reader.slices(of: target.list)
    var margin: SliceMargin = SliceMargin(slices: slices, range: flat)
    let empties: [Key: [SliceInfo]] = Dictionary(grouping: slices.filter(\.range.isEmpty)) { Key($0.section) }
    let indent: String = hasHeadings ? "  " : ""
    var rows: RowText = .init(
      console: console, reader: reader, target: target, start: whole.lowerBound, indent: indent,
      indexWidth: String(max(0, range.upperBound - 1)).count, marginWidth: margin.width)
    let named: [SliceInfo] = slices.filter { $0.range.overlaps(flat) }
    rows.sliceNameWidth = min(20, named.map { $0.name.escaped().cellWidth + 3 }.max() ?? 0)
    try rows.measure(reader.listing(of: target), at: range, columns: columns)

    if target.isList, let header = try reader.header(of: target.list) { try console.line(paint(header.display, .bold)) }
    try rows.writeTitles()
    if target.slice != nil { try rows.write(flat, empties: [], margin: &margin) }
    while let section = sections.popFirst() {
      let state: String = section.isCollapsed ? " (collapsed)" : section.count == 0 ? " (empty)" : ""
      if hasHeadings { try console.line(heading(of: section) + paint(state, .dim)) }
      try rows.write(section.range.clamped(to: flat), empties: empties[Key(section.id)] ?? [], margin: &margin)
      if let footer = section.footer { try console.line(indent + paint(footer.display, .dim)) }
    }
    try rows.writeHiddenColumns()
  }

  /// What a query picks, under the headings of a list's sections unless a sort mixes those.
  func write(_ items: Listing, at positions: Range<Int>, of query: ListQuery, in reader: ListReader) throws {
    let sections: [SectionInfo] =
      query.keepsOrder && query.source.isList ? try reader.sections(of: query.source.list) : []
    var waiting: ArraySlice<SectionInfo> = sections.needHeadings ? sections[...] : []
    var rows: RowText = .init(
      console: console, reader: reader, target: query.source, start: 0, indent: waiting.isEmpty ? "" : "  ",
      indexWidth: String(max(0, try reader.count(of: query.source) - 1)).count, marginWidth: 0)
    try rows.measure(items, at: positions, columns: columns)
    try rows.writeTitles()
    try items.visit(at: positions) { item in
      let reached: ArraySlice<SectionInfo> = waiting.prefix { $0.range.lowerBound <= item.index }
      waiting.removeFirst(reached.count)
      if let section = reached.last { try console.line(heading(of: section)) }
      try rows.write(item)
    }
    try rows.writeHiddenColumns()
  }

  private func heading(of section: SectionInfo) -> String {
    console.palette(section.title.isEmpty ? "(no section)" : section.title, .bold)
  }
}

extension Collection<SectionInfo> {
  /// A flat list has one section, without a title.
  fileprivate var needHeadings: Bool { count > 1 || first?.title.isEmpty == false }
}
