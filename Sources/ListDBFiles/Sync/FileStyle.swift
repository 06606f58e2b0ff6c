/// What is remembered of a synced file besides its items, so that it is written in the way that it was saved.
struct FileStyle: Codable {
  typealias Write = ([UInt8]) throws -> Void

  let format: String
  var encoding: String = TextEncoding.utf8.rawValue
  var hasMark: Bool = false
  var table: TableStyle?
  /// Whether JSON Lines has values that carry their own ids, and not the records of an export.
  var hasBareValues: Bool = false
  var headings: [HeadingMark] = []

  mutating func follow(_ file: ImportedItems) {
    (encoding, hasMark, table) = (file.encoding.name.rawValue, file.encoding.hasMark, file.table?.style ?? table)
    if file.count > 0 { hasBareValues = file.hasIDs && !file.hasEnvelopes }
    headings = HeadingMark.all(of: file)
  }

  /// The bytes of a file with the text that `body` writes.
  mutating func contents(_ body: (inout FileStyle, Write) throws -> Void) throws -> Spool {
    // Excel takes a CSV without the mark for another encoding.
    if format == FileFormat.csv.rawValue { (encoding, hasMark) = (TextEncoding.utf8.rawValue, true) }
    let (text, encoded): (Spool, Spool) = (Spool(), Spool())
    if hasMark { try text.append(Array("\u{FEFF}".utf8)) }
    try body(&self) { bytes in
      guard !bytes.contains(0) else {
        throw ListDBError(.invalidInput, "an item has the character U+0000, which only jsonl can hold")
      }
      try text.append(bytes)
    }
    guard let other = TextEncoding(rawValue: encoding), other != .utf8 else { return text }
    let result: (text: [UInt8], rest: [UInt8], isValid: Bool) =
      try TextConverter(from: .utf8, to: other).convert(text.read(at: 0, length: text.count), isLast: true)
    guard result.isValid else {
      throw ListDBError(.invalidInput, "the list has text that \(encoding) cannot hold; save the file as UTF-8")
    }
    try encoded.append(result.text)
    return encoded
  }

  /// Writes a table or JSON Lines.
  mutating func write(_ list: Listing, options: ImportOptions, to write: Write) throws {
    guard options.format?.isTable == true else {
      return try list.visit { [hasBareValues] item in
        let isFlat: Bool = item.kind == nil && item.record.nesting.isPlain && item.section.isEmpty
        let isBare: Bool =
          hasBareValues && isFlat && item.value[options.idColumn ?? "id"]?.idText == item.id
          && item.value["value"] == nil
        try write((isBare ? Array(item.value.text.utf8) : item.jsonBytes) + [.lineFeed])
      }
    }
    var first: TableStyle = .init(idColumn: options.idColumn, sectionColumn: options.sectionColumn)
    first.delimiter = options.delimiter?.asciiValue ?? (options.format == .tsv ? .tab : .comma)
    first.hasDecimalComma = first.delimiter == .semicolon
    let writer: TableWriter = try .init(for: list, style: table ?? first, addsPlaces: true)
    _ = try writer.write(list, names: options.names, to: write)
    table = writer.style
  }
}
