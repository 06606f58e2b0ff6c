import ListDB
import ListDBCommandLine

/// Writes runs of a target's rows in aligned columns.
@MainActor
struct RowText {
  let console: Console
  let reader: ListReader
  let target: Target
  /// The flat index of the target's first item.
  let start: Int
  let indent: String
  let indexWidth: Int
  let marginWidth: Int
  /// The cells to keep free after a table, for the names of slices.
  var sliceNameWidth: Int = 0
  var idWidth: Int = 0
  var kindWidth: Int = 0
  var table: ValueTable?
  var isOutline: Bool = false

  /// The cells before a row's value.
  private var valueStart: Int {
    indent.count + indexWidth + 2 + (marginWidth > 0 ? marginWidth + 1 : 0) + idWidth + 2
      + (kindWidth > 0 ? kindWidth + 2 : 0)
  }

  /// A table looks at every row first, since a field that it had not seen would not be shown.
  mutating func measure(_ items: Listing, at positions: Range<Int>, columns: [ListField]?) throws {
    isOutline = items.isOutline
    let wantsTable: Bool = console.isTerminal || columns != nil
    var (measured, widestKind): (ValueTable, Int) = (.init(fields: columns), 0)
    try items.visit(at: positions.prefix(wantsTable ? .max : 200)) { item in
      idWidth = max(idWidth, min(40, item.id.escaped().cellWidth))
      widestKind = max(widestKind, item.kind.map { min(40, $0.escaped().cellWidth + 2) } ?? 0)
      if wantsTable { measured.measure(item, margin: isOutline ? item.margin : "") }
    }
    guard wantsTable, !positions.isEmpty else { return }
    kindWidth = widestKind
    let fitted: ValueTable = measured.fitted(
      to: console.isTerminal ? Console.terminalSize.columns - valueStart - sliceNameWidth : nil, omitsID: true)
    if fitted.header.isEmpty { kindWidth = 0 } else { table = fitted }
  }

  func writeTitles() throws {
    if let table { try console.line("".padded(to: valueStart) + console.palette(table.header, .dim)) }
  }

  func writeHiddenColumns() throws {
    guard let hidden = table?.hidden, !hidden.isEmpty else { return }
    let names: String = hidden.joined(separator: ", ").clipped(to: 400)
    try console.line(
      console.palette("… \(counted(hidden.count, "more field")), which --columns can pick: \(names)", .dim))
  }

  /// An empty slice has no row to be marked on, so it gets a line of its own.
  func write(_ flat: Range<Int>, empties: [SliceInfo], margin: inout SliceMargin) throws {
    var next: Int = flat.lowerBound
    for slice in empties where next <= slice.range.lowerBound && slice.range.lowerBound <= flat.upperBound {
      try write(next..<slice.range.lowerBound, margin: &margin)
      try console.line(
        indent + "".padded(to: indexWidth + 2) + console.palette("[] @\(slice.name.escaped())", .magenta))
      next = slice.range.lowerBound
    }
    try write(next..<flat.upperBound, margin: &margin)
  }

  private func write(_ flat: Range<Int>, margin: inout SliceMargin) throws {
    try reader.forEachItem(in: target, range: flat.shifted(by: -start)) { item in
      try write(item, slices: margin.row(at: item.index + start))
    }
  }

  func write(_ item: StoredItem, slices: (brackets: String, names: String) = ("", "")) throws {
    let paint: Palette = console.palette
    let (brackets, names): (String, String) = slices
    let margin: String = isOutline ? item.margin : ""
    let value: String = table?.row(for: item, margin: margin) ?? margin + item.rowDisplay
    let cells: [String] = [
      paint(String(item.index).padded(to: indexWidth, onLeft: true), .dim),
      (brackets.isEmpty ? "" : paint(brackets, .magenta) + " ") + paint(item.id.escaped().padded(to: idWidth), .cyan),
      paint((item.kind.map { "(\($0.escaped()))" } ?? "").padded(to: kindWidth), .dim),
      value.padded(to: names.isEmpty ? 0 : table?.width ?? 0), paint(names, .magenta),
    ]
    try console.line(indent + cells.filter { !$0.isEmpty }.joined(separator: "  "))
  }
}
