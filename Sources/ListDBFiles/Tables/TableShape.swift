/// Works out a table's delimiter and header line from its first rows.
struct TableShape {
  let delimiter: UInt8
  let headerLine: Int
  /// The rows above the header that have text, a `sep=` line aside.
  private let titles: [TableReader.Row]
  /// Whether a code fence opens above the header. The next one then ends the table.
  let isFenced: Bool
  /// The first rows from the header on, with long cells cut down.
  private let firstRows: [TableReader.Row]

  /// The number of columns up to the last that has text in the first rows.
  var filledWidth: Int { firstRows.compactMap { $0.cells.lastIndex { !$0.isEmpty } }.max().map { $0 + 1 } ?? 1 }

  /// The first rows as one delimiter reads them.
  private struct Sample {
    let delimiter: UInt8
    var rows: [TableReader.Row] = []
    /// The commonest number of cells, and how many rows have it.
    var width: Int = 1
    var votes: Int = 0

    init(_ text: TextInput, delimiter: UInt8, options: ImportOptions, from firstLine: Int, isFenced: Bool) throws {
      self.delimiter = delimiter
      let table: TableReader = try TableShape.reader(of: text, delimiter: delimiter, options: options, at: firstLine)
      // The wrong delimiter can make quotes look misplaced. If it is the right one, the import itself will say so.
      while rows.count < 200, let row = try? table.next(), !(isFenced && row.fence != nil) {
        if !row.isBlank { rows.append(row.outline) }
      }
      // A fence says nothing about the table's width.
      let rows: [TableReader.Row] = rows.filter { $0.fence == nil }
      let tally: [Int: Int] = Dictionary(rows.map { ($0.cells.count, 1) }, uniquingKeysWith: +)
      if let best = tally.max(by: { ($0.value, $0.key) < ($1.value, $1.key) }) {
        (width, votes) = (best.key, best.value)
      }
      // Titles can outnumber the rows of a short table.
      if width == 1, let last = rows.last?.cells.count, last > 1,
        case let run = rows.reversed().prefix(while: { $0.cells.count == last }).count, run > 1
      {
        (width, votes) = (last, run)
      }
    }
  }

  static func reader(of text: TextInput, delimiter: UInt8, options: ImportOptions, at line: Int) throws -> TableReader {
    let reader: ByteReader = text.reader()
    while reader.line < line, try reader.readLine() != nil {}
    return TableReader(
      reader: reader, delimiter: delimiter, usesQuotes: options.usesQuotes,
      allowsStrayQuotes: options.allowsStrayQuotes, names: options.names)
  }

  init(_ text: TextInput, format: FileFormat, options: ImportOptions) throws {
    let declared: UInt8? = try TableShape.declaredDelimiter(in: text)
    let (top, fence): (ByteReader, CodeFence?) = try text.readerPastFence()
    let startsWithFence: Bool = fence != nil && top.line <= options.headerLine ?? .max
    let firstLine: Int = options.headerLine ?? (startsWithFence ? top.line : declared == nil ? 1 : 2)
    var stated: UInt8? = declared
    if let given = options.delimiter {
      guard let byte = given.asciiValue, !byte.isLineEnd, byte != .quote else {
        throw ListDBError(
          .invalidInput, "the delimiter must be one ASCII character other than a quote, not \(quoted(String(given)))")
      }
      stated = byte
    }
    let candidates: [UInt8] =
      stated.map { [$0] } ?? (format == .tsv ? [.tab] : []) + ",;\t|".utf8.filter { format != .tsv || $0 != .tab }
    let samples: [Sample] = try candidates.map {
      try Sample(text, delimiter: $0, options: options, from: firstLine, isFenced: startsWithFence)
    }
    let sample: Sample = try TableShape.choose(among: samples, isTSV: format == .tsv, names: options.names)
    delimiter = sample.delimiter
    let header: Int =
      options.headerLine == nil && options.hasHeader ? try TableShape.header(of: sample, names: options.names) : 0
    headerLine = sample.rows.isEmpty ? firstLine : sample.rows[header].line
    titles = Array(sample.rows.prefix(header))
    isFenced = startsWithFence || sample.rows.prefix(header).contains { $0.fence != nil }
    firstRows = sample.rows.dropFirst(header).filter { $0.fence == nil }
  }

  /// What was assumed about the header. It throws if that could lose a row, or make an item of what is none.
  func notes(options: ImportOptions) throws -> [String] {
    let (cells, names): ([[String]], OptionNames) = (firstRows.map(\.cells), options.names)
    // What follows a blank line may be another table.
    let blockEnd: Int =
      firstRows.indices.dropFirst(2).first { firstRows[$0].line > firstRows[$0 - 1].line + 1 } ?? cells.count
    let isKnown: Bool = options.headerLine != nil || cells.first?.contains { options.example?[$0] != nil } == true
    if !isKnown, let header = cells.first,
      TableHints.isData(header: header, above: Array(cells[..<blockEnd].dropFirst()))
    {
      throw ListDBError(
        .invalidInput, "this line looks like data; give \(names.noHeader), or \(names.headerLine) if it is the header",
        line: headerLine)
    }
    if titles.count > 1, titles[0].filled > 1,
      titles.allSatisfy({ $0.filled == titles[0].filled })
        || TableHints.isHeader(titles[0].cells, beside: titles.dropFirst().map(\.cells))
    {
      throw TableHints.secondTable(at: headerLine, below: headerLine, names: names)
    }
    if options.headerLine == nil, cells.count > 1, TableHints.isPartOfHeader(cells[1], above: Array(cells.dropFirst(2)))
    {
      throw noItem("part of the header", at: firstRows[1].line, names: names)
    }
    let passed: String =
      "took line \(headerLine) as the header and passed over \(counted(titles.count, "line")) above it"
    return titles.isEmpty ? [] : ["\(passed); \(names.headerLine) overrides that"]
  }

  func noItem(_ likeness: String, at line: Int, names: OptionNames) -> ListDBError {
    let advice: String = "take it out, or to import every row give \(names.headerLine) \(headerLine)"
    return ListDBError(.invalidInput, "this looks like \(likeness), and not like an item; \(advice)", line: line)
  }

  /// Excel's `sep=;` first line.
  private static func declaredDelimiter(in text: TextInput) throws -> UInt8? {
    let line: [UInt8] = try text.read(at: 0, length: 16).prefix { !$0.isLineEnd }.filter { $0 != .quote }
    guard line.count >= 5, String(decoding: line[..<4], as: UTF8.self).lowercased() == "sep=", line[4] < 0x80,
      line[5...].allSatisfy({ $0 == line[4] || $0 == .space })
    else { return nil }
    return line[4]
  }

  private static func choose(among samples: [Sample], isTSV: Bool, names: OptionNames) throws -> Sample {
    // A file that is called TSV and whose first row has no other delimiter is not split at the commas in its text.
    let splitting: [Sample] = samples.filter {
      $0.width > 1 && (!isTSV || $0.delimiter == .tab || $0.rows[0].cells.count > 1)
    }
    guard let most = splitting.map(\.votes).max() else { return samples[0] }
    let best: [Sample] = splitting.filter { $0.votes == most }
    if best.count == 1 || (isTSV && best[0].delimiter == .tab) { return best[0] }
    // Where quotes were used, they were used for the true delimiter.
    if best[0].rows.contains(where: \.hasQuotes) && best[0].width > best[1].width { return best[0] }
    let candidates: String = best.map { quoted(String(Unicode.Scalar($0.delimiter))) }.joined(separator: " or ")
    throw ListDBError(
      .invalidInput, "cells could be separated by \(candidates); give \(names.delimiter)", line: best[0].rows[0].line)
  }

  /// The position of the header among the sample's rows. A row above it is a title if it has just one cell, at the
  /// left, or if a blank line follows it.
  private static func header(of sample: Sample, names: OptionNames) throws -> Int {
    let rows: [TableReader.Row] = sample.rows
    func unclear(_ position: Int, _ other: Int) -> ListDBError {
      ListDBError(
        .invalidInput,
        "the header could be this line or line \(rows[other].line); give \(names.headerLine), "
          + "or quote the cells that hold the delimiter",
        line: rows[position].line)
    }
    func hasGap(after position: Int) -> Bool { rows[position + 1].line > rows[position].line + 1 }
    guard sample.width > 1 else {
      if rows.count > 2 && hasGap(after: 0) && !hasGap(after: 1) { throw unclear(0, 1) }
      return 0
    }
    // Delimiters at the ends of the rows do not make them wider than the header.
    let first: Int = rows[0].cells.count
    if first > 1 && rows[0].filled == first && rows.allSatisfy({ $0.cells.dropFirst(first).allSatisfy(\.isEmpty) }) {
      return 0
    }
    func isTitle(_ row: TableReader.Row) -> Bool { row.filled == 1 && !row.cells[0].trimmed.isEmpty }
    let isFull: (TableReader.Row) -> Bool = {
      !isTitle($0) && $0.cells.count >= sample.width && 2 * $0.filled >= sample.width
    }
    guard var header = rows.firstIndex(where: isFull) else { return 0 }
    // A line of metadata padded to the table's width has gaps that a header does not.
    while header + 2 < rows.count, rows[header].filled < sample.width, rows[header].cells.last?.trimmed.isEmpty == true,
      let full = rows[header...].prefix(8).firstIndex(where: { $0.filled == sample.width }), hasGap(after: full - 1)
    {
      header = full
    }
    guard header > 0 else { return 0 }
    if let wide = rows[..<header].firstIndex(where: { !isTitle($0) }), !hasGap(after: header - 1) {
      throw unclear(wide, header)
    }
    // One column of prose, such as "Smith, John", looks like a title above a table.
    let isProse: Bool = rows[header...].allSatisfy { $0.cells.dropFirst().allSatisfy { $0.utf8.first == .space } }
    if header == 1 && isProse && !hasGap(after: 0) { throw unclear(0, 1) }
    return header
  }
}

extension TableReader.Row {
  /// The row with its long cells cut down to what a shape depends on: how each starts, and whether it has text.
  fileprivate var outline: TableReader.Row {
    var row: TableReader.Row = self
    row.cells = cells.map { cell in
      guard cell.utf8.count > 256 else { return cell }
      return String(cell.unicodeScalars.prefix(1)) + String(cell.trimmed.unicodeScalars.prefix(1))
    }
    return row
  }
}
