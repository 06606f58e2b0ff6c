/// Reads a table's header and rows. The rows are kept as text, since a column's type is known only at its end.
struct TableImport {
  private var table: Table
  private let options: ImportOptions
  private let items: ImportedItems
  private var names: OptionNames { options.names }

  static func read(_ text: TextInput, format: FileFormat, options: ImportOptions, into items: ImportedItems) throws
    -> Table?
  {
    let shape: TableShape = try TableShape(text, format: format, options: options)
    var reader: TableReader = try TableShape.reader(
      of: text, delimiter: shape.delimiter, options: options, at: shape.headerLine)
    var header: [String] = (0..<shape.filledWidth).map { "column \($0 + 1)" }
    if options.hasHeader {
      guard let row = try reader.next(), !row.isBlank, !(shape.isFenced && row.fence != nil) else {
        guard let line = options.headerLine else { return nil }
        throw ListDBError(.invalidInput, "there is no header on this line", line: line)
      }
      (header, reader.skipsSpaces) = (row.cells, row.hasSpacedDelimiters)
      // Code within a list item is indented as a whole.
      if shape.isFenced { reader.indentation = row.cells[0].utf8.prefix { $0 == .space }.count }
      try shape.notes(options: options).forEach(items.note)
    }
    var reading: TableImport = .init(
      table: Table(names: options.names, refusesRetyping: options.syncedTable != nil), options: options, items: items)
    try atLine(shape.headerLine) { try reading.name(header, line: shape.headerLine) }
    try reading.readRows(of: reader, below: header, shape: shape)
    var table: Table = reading.table
    try TableColumn.settle(&table.columns, delimiter: shape.delimiter, options: options).forEach(items.note)
    if options.syncedTable != nil { table.style = try TableStyle(of: table, shape: shape, in: text) }
    return table
  }

  private mutating func readRows(of reader: TableReader, below header: [String], shape: TableShape) throws {
    let width: Int = table.columns.lastIndex(where: \.isNamed).map { $0 + 1 } ?? 0
    var isSpanNoted: Bool = shape.delimiter != .tab
    var (blanks, short, repeated): (Int, Tally, Int?) = (0, .init(), nil)
    // The last few rows, and the row after a gap for as long as it could start a second table.
    var (recent, isAfterGap, suspect): ([[String]], Bool, TableReader.Row?) = ([], false, nil)
    var lastLine: Int = 0
    while let row = try reader.next() {
      defer { isAfterGap = row.isBlank }
      if row.isBlank {
        blanks += 1
      } else if shape.isFenced || width > 1, row.fence != nil {
        // In a table of one column, a fence that none has opened may well be a cell.
        items.note(try shape.isFenced ? CodeFence.note(passingOver: reader.reader) : "passed over a code fence")
      } else if width > 1 && options.hasHeader && row.cells == header {
        repeated = repeated ?? row.line
      } else {
        if let first = exchange(&suspect, with: nil) {
          if startsTable(first.cells, above: row.cells, below: recent.dropLast()) {
            throw TableHints.secondTable(at: first.line, below: shape.headerLine, names: names)
          }
          try checkWidth(of: first)
        }
        // A title may come between the gap and the header.
        if isAfterGap && width > 1 && !recent.isEmpty && options.headerLine == nil && options.hasHeader {
          suspect = row
        }
        if suspect == nil { try checkWidth(of: row) }
        if row.cells.count < width { short.add("line \(row.line)", line: row.line) }
        if !isSpanNoted && reader.reader.line > row.line + 1 {
          items.note("a quoted cell on line \(row.line) spans lines; if quotes are plain text, give \(names.noQuotes)")
          isSpanNoted = true
        }
        try add(row)
        if recent.count == 8 { recent.removeFirst() }
        recent.append(row.cells)
        lastLine = row.line
      }
    }
    if let suspect {
      if suspect.filled > 1 && TableHints.isHeader(suspect.cells, beside: recent.dropLast()) {
        throw TableHints.secondTable(at: suspect.line, below: shape.headerLine, names: names)
      }
      try checkWidth(of: suspect)
    }
    if blanks > 0 { items.note("passed over \(counted(blanks, "blank row"))") }
    if let first = short.first {
      items.note("filled \(counted(short.count, "short row")) with empty cells, the first on \(first)")
    }
    if let repeated { items.note("line \(repeated) repeats the header, and was passed over") }
    if options.headerLine == nil, options.hasHeader, let last = recent.last, items.count > 2, TableHints.isTotal(last) {
      throw shape.noItem("a row of totals", at: lastLine, names: names)
    }
  }

  /// Whether a row after a gap is a header or a title: it has words where the rows around it have none, has another width, or is written
  /// like the first header or with one of its names.
  private func startsTable(_ row: [String], above next: [String], below previous: [[String]]) -> Bool {
    func isLowercase(_ cells: [String]) -> Bool { cells.allSatisfy { $0.first?.isLowercase == true } }
    let isTitle: Bool = row.count { !$0.isEmpty } == 1
    guard !isTitle else { return TableHints.isHeader(next, beside: previous) }
    return TableHints.isHeader(row, beside: previous) || TableHints.isHeader(row, beside: [next])
      || (row.count != previous.last?.count && row.count == next.count) || row.count > table.columns.count
      || (isLowercase(row) && isLowercase(table.columns.map(\.name))
        && !(previous + [next]).contains(where: isLowercase))
      || zip(row, table.columns).contains { $0.resembles($1.name) }
  }

  private func checkWidth(of row: TableReader.Row) throws {
    guard options.hasHeader, !row.cells.dropFirst(table.columns.count).allSatisfy(\.trimmed.isEmpty) else { return }
    let advice: String = "quote cells that hold the delimiter, or give \(names.delimiter) or \(names.headerLine)"
    throw ListDBError(
      .invalidInput, "this row has \(row.cells.count) cells, but the header has \(table.columns.count); \(advice)",
      line: row.line)
  }

  private mutating func add(_ row: TableReader.Row) throws {
    while !options.hasHeader && table.columns.count < row.cells.count {
      addColumn("column \(table.columns.count + 1)", isNamed: false)
    }
    func cell(_ position: Int) -> String { position < row.cells.count ? FormulaGuard.restore(row.cells[position]) : "" }
    var cells: [UInt8] = []
    cells.reserveCapacity(32 * table.columns.count)
    for position in table.columns.indices {
      cells.append(position == 0 ? .openBracket : .comma)
      let text: String = cell(position)
      JSONString.append(text, to: &cells)
      table.columns[position].count(text, line: row.line)
    }
    cells.append(.closeBracket)
    let id: String? = table.idColumn.map(cell).flatMap { $0.isEmpty ? nil : $0 }
    try items.add(NewItem(id: id, section: table.sectionColumn.map(cell), value: JSON(trusted: cells)), line: row.line)
  }

  private mutating func addColumn(_ name: String, isNamed: Bool) {
    var column: TableColumn = .init(name: name, isNamed: isNamed)
    let stated: ColumnType? = options.types[name] ?? options.types.first { $0.key.resembles(name) }?.value
    column.isStated = stated != nil || options.keepsText
    let known: JSON? = options.wantsStrings && name.resembles("value") ? options.example : options.example?[name]
    column.type = stated ?? (options.keepsText ? .text : known.flatMap(ColumnType.init))
    table.add(column)
  }

  private mutating func name(_ header: [String], line: Int) throws {
    let known: [String] = options.example?.members?.map(\.key) ?? []
    let given: Set<Key> = Set(header.map(Key.init))
    var (taken, repeats): (Set<Key>, [Key: Int]) = ([], [:])
    for (position, cell) in header.enumerated() {
      let written: String = FormulaGuard.restore(cell)
      var name: String = written.trimmed.isEmpty ? "column \(position + 1)" : written.trimmed
      if let existing = known.first(where: { Key($0) == Key(written) })
        ?? known.first(where: { $0.resembles(name) && !given.contains(Key($0)) })
      {
        if existing.trimmed != name { items.note("took column \(quoted(name)) for the list's \(quoted(existing))") }
        name = existing
      }
      let base: Key = Key(name)
      while !taken.insert(Key(name)).inserted {
        repeats[base, default: 1] += 1
        name = "\(base.text) \(repeats[base] ?? 0)"
      }
      if Key(name) != base && repeats[base] == 2 {
        items.note("column \(quoted(base.text)) repeats, so it is numbered, as \(quoted(name))")
      }
      addColumn(name, isNamed: !written.trimmed.isEmpty)
    }
    let columns: [TableColumn] = table.columns
    if let unnamed = columns.firstIndex(where: { !$0.isNamed }), columns[unnamed...].contains(where: \.isNamed) {
      items.note("column \(unnamed + 1) has no name; if line \(line) is not the header, give \(names.headerLine)")
    }
    for name in options.types.keys.sorted() { _ = try position(of: name) }
    try findPlaces(among: columns, known: known)
  }

  /// Finds the columns of ids and sections, which stay text.
  private mutating func findPlaces(among columns: [TableColumn], known: [String]) throws {
    if items.wantsIDs {
      table.idColumn =
        try options.idColumn.map(position(of:)) ?? (try? position(of: "$id")) ?? (try? position(of: "id"))
    }
    if options.idColumn == nil, let name = options.syncedTable?.idColumn {
      table.idColumn = try? position(of: name)
      guard table.idColumn != nil else {
        throw ListDBError(
          .invalidInput,
          "no column is called \(quoted(name)); put it back, or name the column of ids with \(names.idColumn)")
      }
    }
    let candidates: [String] = columns.map(\.name).filter { $0.resembles("id") }
    if table.idColumn == nil && candidates.count > 1 && items.wantsIDs {
      let choices: String = candidates.map(quoted).joined(separator: " or ")
      items.note("the ids could be in column \(choices), so neither was used; \(names.idColumn) chooses one")
    }
    let likely: Int? = known.contains { $0.resembles("section") } ? nil : try? position(of: "section")
    let usual: Int? = ["$section", options.syncedTable?.sectionColumn].lazy.compactMap { [self] in
      try? $0.map(position(of:))
    }
    .first
    table.sectionColumn = try options.sectionColumn.map(position(of:)) ?? usual
    if table.sectionColumn == nil, options.example != nil, let likely {
      items.note(
        "column \(quoted(columns[likely].name)) goes into the values; if it holds sections, give \(names.sectionColumn)"
      )
    }
    for case let position? in [table.idColumn, table.sectionColumn] {
      if !columns[position].isStated { table.columns[position].type = table.columns[position].type ?? .text }
      let isAdded: Bool = options.syncedTable != nil && (options.example != nil || position == table.sectionColumn)
      if columns[position].name.hasPrefix("$") || (isAdded && !known.contains(columns[position].name)) {
        table.addedColumns.insert(position)
      }
    }
    let others: [Int] = columns.indices.filter { $0 != table.idColumn && $0 != table.sectionColumn }
    if options.wantsStrings, others.count == 1, columns[others[0]].name.resembles("value") {
      table.valueColumn = others[0]
    }
  }

  private func position(of name: String) throws -> Int {
    let columns: [TableColumn] = table.columns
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
}
