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
    case .csv, .tsv:
      let style: TableStyle = .init(
        idColumn: options.idColumn, sectionColumn: options.sectionColumn,
        delimiter: options.format == .tsv ? .tab : .comma)
      if items.count > 0 {
        notes = try TableWriter(for: items, style: style, addsPlaces: false).write(
          items, names: options.names, to: write)
      }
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

  /// Whether a table shows it as an empty cell.
  var isBlank: Bool { isNull || (firstByte == .quote && text.utf8.count == 2) }

  var cellText: String { nonNull?.lineText ?? "" }

  /// The value by column. One that is not an object has the column `value`.
  var fields: [(key: String, value: JSON)] { members ?? [("value", self)] }
}

extension StoredItem {
  var fields: [(key: String, value: JSON)] { record.included == nil ? value.fields : value.fields + includedFields }
}

extension ListReader {
  /// What a target's items become when they are exported as Markdown and imported again, however much the format leaves out or has to
  /// adjust. It is `nil` if that export is past the limits of an import, and then no file is that export.
  func readBack(_ target: Target, like example: JSON?) throws -> ImportedItems? {
    var options: ImportOptions = .init(format: .markdown)
    let text: Spool = .init()
    options.example = example
    do {
      try export(target, options: ExportOptions(format: .markdown), write: text.append)
      return try ImportedItems(options: options, source: text.chunks())
    } catch let error as ListDBError where error.code == .limitExceeded || error.code == .invalidInput {
      return nil
    }
  }

  /// For ``ImportOptions/example``: a target's first value, with the keys that it lacks or has empty taken from the next 1,000.
  package func example(of target: Target) throws -> JSON? {
    guard try exists(target), let first = try? items(in: target, range: 0..<1).first?.value else { return nil }
    var (fields, known): ([(key: String, value: JSON?)], [Key: Int]) = ([], [:])
    // A damaged item must not keep a file from replacing it.
    try? forEachItem(in: target, range: 0..<1000) { item in
      for (key, field) in item.value.members ?? [] {
        let rank: Int = known[Key(key)] ?? fields.count
        if known.updateValue(rank, forKey: Key(key)) == nil { fields.append((key, .null)) }
        if fields[rank].value?.isBlank == true { fields[rank].value = field }
      }
    }
    return first.members == nil ? first : JSON(members: fields)
  }
}
