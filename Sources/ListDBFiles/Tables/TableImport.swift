/// Turns a table's rows into objects of strings, keyed by its header. Cells stay text.
struct TableImport {
  private struct Column {
    let name: String
    /// A column without a name counts only where it has text.
    let isNamed: Bool
  }

  private var columns: [Column] = []
  private var idColumn: Int?
  private var sectionColumn: Int?
  /// The one column that is the whole value, when the list holds plain strings.
  private var valueColumn: Int?

  static func read(_ text: TextInput, format: FileFormat, options: ImportOptions, into items: ImportedItems) throws {
    let shape: TableShape = try TableShape(text, format: format, options: options)
    var table: TableReader = try TableShape.reader(
      of: text, delimiter: shape.delimiter, options: options, at: shape.headerLine)
    var names: [String] = (0..<shape.filledWidth).map { "column \($0 + 1)" }
    if options.hasHeader {
      guard let header = try table.next(), !header.isBlank, !(shape.isFenced && header.fence != nil) else {
        guard let line = options.headerLine else { return }
        throw ListDBError(.invalidInput, "there is no header on this line", line: line)
      }
      (names, table.skipsSpaces) = (header.cells, header.hasSpacedDelimiters)
      // Code within a list item is indented as a whole.
      if shape.isFenced { table.indentation = header.cells[0].utf8.prefix { $0 == .space }.count }
      for note in shape.notes(options: options) { items.note(note) }
    }
    var layout: TableImport = try atLine(shape.headerLine) {
      try TableImport(header: names, options: options, notes: items)
    }
    if let unnamed = layout.columns.firstIndex(where: { !$0.isNamed }),
      layout.columns[unnamed...].contains(where: \.isNamed)
    {
      items.note(
        "column \(unnamed + 1) has no name; if line \(shape.headerLine) is not the header, give \(options.names.headerLine)"
      )
    }
    try layout.readRows(of: table, below: names, shape: shape, options: options, into: items)
    items.columns = TableColumns(
      names: Set(layout.columns.filter(\.isNamed).map { Key($0.name) }),
      id: items.wantsIDs ? layout.idColumn.map { Key(layout.columns[$0].name) } : nil,
      section: layout.sectionColumn.map { Key(layout.columns[$0].name) })
  }

  private mutating func readRows(
    of table: TableReader, below header: [String], shape: TableShape, options: ImportOptions, into items: ImportedItems
  ) throws {
    let width: Int = columns.lastIndex(where: \.isNamed).map { $0 + 1 } ?? 0
    var isSpanNoted: Bool = shape.delimiter != .tab
    var (blanks, short, repeated): (Int, Tally<Int>, Int?) = (0, .init(), nil)
    var last: TableReader.Row?
    while let row = try table.next() {
      if row.isBlank {
        blanks += 1
        continue
      }
      // In a table of one column, a fence that none has opened may well be a cell.
      if shape.isFenced || width > 1, row.fence != nil {
        items.noteOnce(try shape.isFenced ? CodeFence.note(passingOver: table.reader) : "passed over a code fence")
        continue
      }
      if row.cells.count < width { short.add(row.line) }
      if width > 1 && repeated == nil && row.cells == header { repeated = row.line }
      if !isSpanNoted && table.reader.line > row.line + 1 {
        items.note(
          "a quoted cell on line \(row.line) spans lines; if quotes are plain text, give \(options.names.noQuotes)")
        isSpanNoted = true
      }
      while !options.hasHeader && columns.count < row.cells.count {
        columns.append(Column(name: "column \(columns.count + 1)", isNamed: false))
      }
      try items.add(atLine(row.line) { try item(from: row.cells, names: options.names) }, line: row.line)
      last = row
    }
    if blanks > 0 { items.note("passed over \(counted(blanks, "blank row"))") }
    if let first = short.first {
      items.note("filled \(counted(short.count, "short row")) with empty cells, the first on line \(first)")
    }
    if let repeated { items.note("line \(repeated) repeats the header, and was imported as an item") }
    if let last, items.count > 2, TableHints.isTotal(last.cells) {
      items.note("line \(last.line) looks like a row of totals, and was imported as an item")
    }
  }

  private init(header: [String], options: ImportOptions, notes: ImportedItems) throws {
    let known: [String] = options.example?.members?.map(\.key) ?? []
    let given: Set<Key> = Set(header.map(Key.init))
    var taken: Set<Key> = []
    var repeats: [Key: Int] = [:]
    for (position, cell) in header.enumerated() {
      let written: String = FormulaGuard.restore(cell)
      var name: String = written.trimmed.isEmpty ? "column \(position + 1)" : written.trimmed
      if let existing = known.first(where: { Key($0) == Key(written) })
        ?? known.first(where: { $0.resembles(name) && !given.contains(Key($0)) })
      {
        if existing.trimmed != name { notes.note("took column \(quoted(name)) for the list's \(quoted(existing))") }
        name = existing
      }
      let base: Key = Key(name)
      while !taken.insert(Key(name)).inserted {
        repeats[base, default: 1] += 1
        name = "\(base.text) \(repeats[base] ?? 0)"
      }
      if Key(name) != base && repeats[base] == 2 {
        notes.note("column \(quoted(base.text)) repeats, so it is numbered, as \(quoted(name))")
      }
      columns.append(Column(name: name, isNamed: !written.trimmed.isEmpty))
    }
    idColumn = try options.idColumn.map(position(of:)) ?? (try? position(of: "id"))
    let candidates: [String] = columns.map(\.name).filter { $0.resembles("id") }
    if idColumn == nil && candidates.count > 1 && notes.wantsIDs {
      let choices: String = candidates.map(quoted).joined(separator: " or ")
      notes.note("the ids could be in column \(choices), so neither was used; \(options.names.idColumn) chooses one")
    }
    sectionColumn = try options.sectionColumn.map(position(of:))
    if sectionColumn == nil, options.example != nil, !known.contains(where: { $0.resembles("section") }),
      let column = columns.first(where: { $0.name.resembles("section") })
    {
      notes.note(
        "column \(quoted(column.name)) goes into the values; if it holds sections, give \(options.names.sectionColumn)")
    }
    let others: [Int] = columns.indices.filter { $0 != idColumn && $0 != sectionColumn && columns[$0].isNamed }
    if options.wantsStrings, others.count == 1, columns[others[0]].name.resembles("value"),
      columns.allSatisfy(\.isNamed)
    {
      valueColumn = others[0]
    }
  }

  private func position(of name: String) throws -> Int {
    if let exact = columns.firstIndex(where: { Key($0.name) == Key(name) }) { return exact }
    let similar: [Int] = columns.indices.filter { columns[$0].name.resembles(name) }
    guard similar.count == 1 else {
      let names: String = columns.prefix(30).map { quoted($0.name) }.joined(separator: ", ")
      throw ListDBError(
        .invalidInput,
        "\(similar.isEmpty ? "no" : "more than one") column is called \(quoted(name)); the header has \(names)")
    }
    return similar[0]
  }

  private func item(from cells: [String], names: OptionNames) throws -> NewItem {
    guard cells.dropFirst(columns.count).allSatisfy({ $0.trimmed.isEmpty }) else {
      throw ListDBError(
        .invalidInput,
        "this row has \(cells.count) cells, but the header has \(columns.count); quote cells that hold the delimiter, "
          + "or give \(names.delimiter) or \(names.headerLine)"
      )
    }
    func cell(_ position: Int) -> String { position < cells.count ? FormulaGuard.restore(cells[position]) : "" }
    let value: JSON =
      valueColumn.map { JSON(string: cell($0)) }
      ?? JSON(
        members: columns.indices.map {
          (columns[$0].name, columns[$0].isNamed || !cell($0).isEmpty ? JSON(string: cell($0)) : nil)
        })
    return NewItem(
      id: idColumn.map(cell).flatMap { $0.isEmpty ? nil : $0 }, section: sectionColumn.map(cell), value: value)
  }
}
