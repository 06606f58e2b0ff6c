/// How a synced table is written, so that it comes back in the way that it was saved.
struct TableStyle: Codable {
  /// The columns, in order. Any other key of the values gets one behind them.
  var columns: [String] = []
  var idColumn: String?
  var sectionColumn: String?
  var delimiter: UInt8 = .comma
  var hasDecimalComma: Bool = false
  var lineEnd: String = "\n"
  /// The lines above the header.
  var preamble: String = ""
}

extension TableStyle {
  init(of table: Table, shape: TableShape, in text: TextInput) throws {
    guard !shape.isFenced else {
      throw ListDBError(.invalidInput, "a table between code fences cannot be synced; take them out")
    }
    columns = table.columns.filter(\.isNamed).map(\.name)
    (idColumn, sectionColumn) = (
      table.idColumn.map { table.columns[$0].name }, table.sectionColumn.map { table.columns[$0].name }
    )
    let numbers: [TableColumn] = table.columns.filter { $0.type == .number }
    let mark: ColumnType? = table.columns.compactMap(\.type).first(where: ColumnType.number.spellings.contains)
    hasDecimalComma =
      (mark ?? TableColumn.spelling(of: .number, in: numbers)).map { $0 == .decimalComma }
      ?? (shape.delimiter == .semicolon)
    let reader: ByteReader = text.reader()
    (delimiter, lineEnd) = (
      shape.delimiter, try text.read(at: 0, length: 1 << 16).contains(.carriageReturn) ? "\r\n" : "\n"
    )
    for _ in 1..<shape.headerLine { preamble += String(decoding: try reader.readLine() ?? [], as: UTF8.self) + lineEnd }
  }
}

/// Writes items as rows. The columns are the keys of all the values, in the order in which they first appear.
struct TableWriter {
  private(set) var style: TableStyle
  private var positions: [Key: Int] = [:]

  /// For a sync, `addsPlaces` gives the ids and sections columns that hide no field.
  init(for items: Listing, style given: TableStyle, addsPlaces: Bool) throws {
    var (keys, seen): ([String], Set<Key>) = ([], [])
    style = given
    if addsPlaces {
      style.idColumn = given.idColumn ?? "id"
      if items.sections.contains(where: { !$0.id.isEmpty }) { style.sectionColumn = given.sectionColumn ?? "section" }
    }
    var places: (id: String?, section: String?) = (style.idColumn, style.sectionColumn)
    try items.visit { item in
      for (rank, (key, field)) in item.fields.enumerated() {
        if rank >= keys.count || !keys[rank].hasSameBytes(as: key), seen.insert(Key(key)).inserted { keys.append(key) }
        func hides(_ column: String?, _ text: String) -> Bool {
          addsPlaces && column?.utf8.count == key.utf8.count && column?.resembles(key) == true
            && !field.cellText.isSameID(as: text)
        }
        if hides(places.id, item.id) { places.id = "$id" }
        if hides(places.section, item.section) { places.section = "$section" }
      }
    }
    (style.idColumn, style.sectionColumn) = places
    for place in [\TableStyle.idColumn, \.sectionColumn] {
      if let name = style[keyPath: place] {
        style[keyPath: place] = (given.columns + keys).first { $0.resembles(name) } ?? name
      }
    }
    let added: [String] = [style.idColumn, style.sectionColumn].compactMap { $0 }.filter {
      !(given.columns + keys).contains($0)
    }
    style.columns = []
    for name in added + given.columns + keys where positions[Key(name)] == nil {
      positions[Key(name)] = style.columns.count
      style.columns.append(name)
    }
    if style.columns.isEmpty { style.columns = ["value"] }
  }

  /// Returns notes.
  func write(_ items: Listing, names: OptionNames, to write: ([UInt8]) throws -> Void) throws -> [String] {
    // Import takes a column of this name for the ids.
    let ownID: Int? = style.idColumn == nil ? style.columns.firstIndex { $0.resembles("id") } : nil
    let places: [Int?] = [style.idColumn, style.sectionColumn].map { $0.flatMap { positions[Key($0)] } }
    var (hidden, misleading): (Int, Int) = (0, 0)
    try write(Array(style.preamble.utf8) + row(style.columns))
    try items.visit { item in
      var (cells, next): ([String], Int) = (Array(repeating: "", count: style.columns.count), 0)
      for (key, field) in item.fields {
        if next == cells.count || !style.columns[next].hasSameBytes(as: key) { next = positions[Key(key)] ?? 0 }
        cells[next] =
          style.hasDecimalComma && field.isNumber ? String(field.text.map { $0 == "." ? "," : $0 }) : field.cellText
        next += 1
      }
      for case (let position?, let text) in zip(places, [item.id, item.section]) {
        let own: String = exchange(&cells[position], with: text)
        if !own.isEmpty && Key(own) != Key(text) { hidden += 1 }
      }
      if let ownID, !cells[ownID].isEmpty, Key(cells[ownID]) != Key(item.id) { misleading += 1 }
      try write(row(cells))
    }
    let advice: String = "to keep the ids, import this with \(names.noIDs)"
    return
      (hidden > 0
      ? ["ids or sections took the place of \(counted(hidden, "cell")); give their column another name"] : [])
      + (misleading > 0
        ? [
          "column \(quoted(style.columns[ownID ?? 0])) is not the item's id in \(counted(misleading, "row")); \(advice)"
        ] : [])
  }

  private func row(_ cells: [String]) -> [UInt8] {
    // Without quotes, a row of empty cells would read as a blank one.
    let isBlank: Bool = cells.allSatisfy { $0.utf8.allSatisfy(\.isJSONSpace) }
    var bytes: [UInt8] = []
    bytes.reserveCapacity(32 * cells.count)
    for cell in cells {
      FormulaGuard.protect(cell).withBytes { text in
        // Any delimiter is quoted, since a spreadsheet that splits at another could start a cell with a formula.
        let isSpecial: Bool = text.contains {
          !$0.isAlphanumeric
            && ($0 == style.delimiter || $0 == .quote || $0.isLineEnd || $0 == .comma || $0 == .semicolon || $0 == .tab
              || $0 == .bar)
        }
        let isMistakable: Bool =
          text.starts(with: "sep=".utf8) { $0.lowerCased == $1 } || (cells.count == 1 && CodeFence(text) != nil)
        var isPlainNumber: Bool {
          style.delimiter == .semicolon && JSON(writtenNumber: text, hasDecimalComma: true) != nil
        }
        guard isBlank || (isSpecial && !isPlainNumber) || isMistakable else {
          bytes += text
          return
        }
        bytes += [.quote] + text.flatMap { repeatElement($0, count: $0 == .quote ? 2 : 1) } + [.quote]
      }
      bytes.append(style.delimiter)
    }
    bytes.removeLast()
    bytes.append(style.lineEnd)
    return bytes
  }
}
