/// How to write a list to a file.
public struct ExportOptions: Sendable {
  /// The format.
  public var format: FileFormat
  /// In a table, the name of a column for the items' ids.
  public var idColumn: String?
  /// In a table, the name of a column for the items' sections.
  public var sectionColumn: String?
  package var names: OptionNames = .init()

  /// Options for a format.
  public init(format: FileFormat = .jsonLines) { self.format = format }

  /// The same with a column of ids in a table of totals, whose ids are all that tells their groups.
  fileprivate func naming(groups: Bool) -> ExportOptions {
    var options: ExportOptions = self
    if groups && format.isTable { options.idColumn = idColumn ?? "id" }
    return options
  }
}

extension ListReader {
  /// Writes a target's items, a few at a time, and returns notes on whatever the format could not hold.
  ///
  /// `write` runs inside the read transaction, so it should go to a file or memory, and not to a pipe that may block.
  @discardableResult
  public func export(
    _ target: some TargetConvertible, options: ExportOptions = ExportOptions(), write: ([UInt8]) throws -> Void
  ) throws
    -> [String]
  {
    let hasTotals: Bool = try queryText(named: target.target.list)?.totals.isEmpty == false
    return try export(listing(of: target.target), options: options.naming(groups: hasTotals), write: write)
  }

  /// Writes the items that a query picks, and at most `limit` of them, as ``export(_:options:write:)`` does a target's.
  @discardableResult
  public func export(
    matching query: ListQuery, limit: Int? = nil, options: ExportOptions = ExportOptions(),
    write: ([UInt8]) throws -> Void
  ) throws -> [String] {
    try export(
      listing(of: query.keepingSections, limit: limit), options: options.naming(groups: !query.totals.isEmpty),
      write: write)
  }

  private func export(_ items: Listing, options: ExportOptions, write: ([UInt8]) throws -> Void) throws -> [String] {
    let isTable: Bool = options.format.isTable
    guard isTable || (options.idColumn ?? options.sectionColumn) == nil else {
      throw ListDBError(.invalidInput, "the format \(options.format.rawValue) has no columns to put ids or sections in")
    }
    var notes: [String] = []
    switch options.format {
    case .csv, .tsv: notes = try exportTable(items, options: options, write: write)
    case .markdown: notes = try exportMarkdown(items, write: write)
    case .lines:
      var blanks: Int = 0
      try items.visit { item in
        let line: [UInt8] = try ListReader.line(for: item)
        if line.allSatisfy(\.isJSONSpace) { blanks += 1 }
        try write(line)
      }
      if blanks > 0 { notes.append("\(counted(blanks, "value")) gave a blank line, which import passes over") }
    case .json:
      try write([.openBracket])
      var separator: String = "\n"
      try items.visit { try write(Array((exchange(&separator, with: ",\n") + $0.json.text).utf8)) }
      try write(Array("\n]\n".utf8))
    default: try items.visit { try write($0.jsonBytes + [.lineFeed]) }
    }
    if items.sections.contains(where: { !$0.id.isEmpty }),
      options.format == .lines || (isTable && options.sectionColumn == nil)
    {
      let remedy: String = isTable ? "; \(options.names.exportedSectionColumn) adds them" : ""
      notes.append("sections are not in this export" + remedy)
    }
    if items.isOutline && (isTable || options.format == .lines) {
      notes.append("parents are not in this export; jsonl and markdown have them")
    }
    return notes
  }

  private static func line(for item: StoredItem) throws -> [UInt8] {
    let bytes: [UInt8] = Array(item.value.lineText.utf8)
    guard !bytes.contains(where: \.isLineEnd) else {
      throw ListDBError(
        .invalidInput, "item \(quoted(item.id)) has a line break, which the format lines cannot hold; use jsonl or csv")
    }
    return bytes + [.lineFeed]
  }

  /// The columns are the keys of all the values, in the order in which they first appear.
  private func exportTable(_ items: Listing, options: ExportOptions, write: ([UInt8]) throws -> Void) throws -> [String]
  {
    var names: [String] = []
    var positions: [Key: Int] = [:]
    func add(_ name: String) {
      guard positions[Key(name)] == nil else { return }
      positions[Key(name)] = names.count
      names.append(name)
    }
    try items.visit { for (key, _) in $0.cells { add(key) } }
    let extras: [String?] = [options.idColumn, options.sectionColumn].map { wanted in
      wanted.map { name in names.first { $0.resembles(name) } ?? name }
    }
    let own: [String] = exchange(&names, with: [])
    positions = [:]
    for name in extras.compactMap({ $0 }).filter({ !own.contains($0) }) + own { add(name) }
    guard items.count > 0 else { return [] }
    // Import takes a column of this name for the ids.
    let ownID: Int? = options.idColumn == nil ? names.firstIndex { $0.resembles("id") } : nil
    var (hidden, misleading): (Int, Int) = (0, 0)
    if names.isEmpty { add("value") }
    let delimiter: UInt8 = options.format == .tsv ? .tab : .comma
    try write(ListReader.row(names, delimiter: delimiter))
    try items.visit { item in
      var row: [String] = [String](repeating: "", count: names.count)
      for (key, text) in item.cells { row[positions[Key(key)] ?? 0] = text }
      for case (let name?, let text) in zip(extras, [item.id, item.section]) {
        let own: String = exchange(&row[positions[Key(name)] ?? 0], with: text)
        if !own.isEmpty && Key(own) != Key(text) { hidden += 1 }
      }
      if let ownID, !row[ownID].isEmpty, Key(row[ownID]) != Key(item.id) { misleading += 1 }
      try write(ListReader.row(row, delimiter: delimiter))
    }
    var notes: [String] = []
    if hidden > 0 {
      notes.append("ids or sections took the place of \(counted(hidden, "cell")); give their column another name")
    }
    if let ownID, misleading > 0 {
      notes.append(
        "column \(quoted(names[ownID])) is not the item's id in \(counted(misleading, "row")); "
          + "to keep the ids, import this with \(options.names.noIDs)")
    }
    return notes
  }

  private static func row(_ cells: [String], delimiter: UInt8) -> [UInt8] {
    // Without quotes, a row of empty cells would read as a blank one.
    let isBlank: Bool = cells.allSatisfy { $0.utf8.allSatisfy(\.isJSONSpace) }
    var bytes: [UInt8] = []
    for cell in cells.map(FormulaGuard.protect) {
      // Any delimiter is quoted, since a spreadsheet that splits at another could start a cell with a formula.
      let isSpecial: (UInt8) -> Bool = { $0 == delimiter || $0 == .quote || $0.isLineEnd || ",;\t|".utf8.contains($0) }
      let isMistakable: Bool =
        cell.prefix(4).lowercased() == "sep=" || (cells.count == 1 && CodeFence(cell.utf8) != nil)
      if isBlank || cell.utf8.contains(where: isSpecial) || isMistakable {
        bytes.append(.quote)
        for byte in cell.utf8 { bytes += byte == .quote ? [.quote, .quote] : [byte] }
        bytes.append(.quote)
      } else {
        bytes.append(cell)
      }
      bytes.append(delimiter)
    }
    bytes[bytes.count - 1] = .lineFeed
    return bytes
  }

  private func exportMarkdown(_ items: Listing, write: ([UInt8]) throws -> Void) throws
    -> [String]
  {
    var others: Int = 0
    try withoutActuallyEscaping(write) { write in
      var writer: MarkdownWriter = .init(write: write)
      func add(_ positions: Range<Int>) throws {
        others += try writer.add { visit in try items.visit(at: positions) { try visit($0.record) } }
      }
      if items.sections.isEmpty { try add(0..<items.count) }
      for section in items.sections {
        let header: MarkdownHeader = .init(section.heading)
        if !section.id.isEmpty || section.index > 0 { try writer.add(heading: header.title, level: header.level) }
        try add(section.range)
        try writer.add(links: header.links)
      }
      try writer.finish()
    }
    return others == 0 ? [] : ["\(counted(others, "value")) had more than Markdown can hold; jsonl keeps everything"]
  }
}

/// What the text formats show of a value.
extension JSON {
  var lineText: String { string ?? text }

  var cellText: String { nonNull?.lineText ?? "" }

  /// The value by column. One that is not an object has the column `value`.
  var fields: [(key: String, value: JSON)] { members ?? [("value", self)] }

  var cells: [(key: String, text: String)] { fields.map { ($0, $1.cellText) } }
}

extension StoredItem {
  fileprivate var cells: [(key: String, text: String)] { value.cells + includedFields.map { ($0, $1.cellText) } }
}
