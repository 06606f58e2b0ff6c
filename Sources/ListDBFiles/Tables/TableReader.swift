/// Reads the rows of a CSV or TSV file (RFC 4180, with any delimiter and line ending).
struct TableReader {
  struct Row {
    let line: Int
    var cells: [String] = []
    var hasQuotes: Bool = false

    /// A row of nothing but delimiters, as spreadsheets write for an empty row. `""` is a cell on purpose.
    var isBlank: Bool { !hasQuotes && cells.allSatisfy { $0.utf8.allSatisfy(\.isJSONSpace) } }
    var filled: Int { cells.count { !$0.utf8.allSatisfy(\.isJSONSpace) } }
    /// Whether a space belongs to each delimiter, as a header such as "id, name" shows.
    var hasSpacedDelimiters: Bool {
      !hasQuotes && cells.count > 1 && cells[0].utf8.first != .space && cells.allSatisfy { $0.utf8.last != .space }
        && cells.dropFirst().allSatisfy { $0.utf8.first == .space }
    }
    /// The code fence that is all that the row has.
    var fence: CodeFence? { cells.count == 1 && !hasQuotes ? CodeFence(cells[0].utf8.drop { $0 == .space }) : nil }
  }

  let reader: ByteReader
  let delimiter: UInt8
  let usesQuotes: Bool
  let allowsStrayQuotes: Bool
  let names: OptionNames
  /// Whether one space after a delimiter belongs to it.
  var skipsSpaces: Bool = false
  /// How many spaces at the start of a row are no part of it.
  var indentation: Int = 0

  func next() throws -> Row? {
    try reader.finishLineEnd()
    guard try reader.peek() != nil else { return nil }
    var row: Row = Row(line: reader.line)
    row.cells.reserveCapacity(8)
    var size: Int = 0
    for _ in 0..<indentation { guard try reader.skip(if: .space) else { break } }
    repeat {
      if skipsSpaces && !row.cells.isEmpty { _ = try reader.skip(if: .space) }
      var cell: [UInt8] = try reader.readWithinLine(upTo: delimiter, or: usesQuotes ? .quote : nil)
      if usesQuotes, try reader.peek() == .quote {
        // A quote opens a cell, also after stray spaces. Anywhere else it is text, as in 5" nails.
        if cell.allSatisfy({ $0 == .space }) {
          cell = try quotedCell()
          row.hasQuotes = true
        } else {
          cell += try reader.readWithinLine(upTo: delimiter)
        }
      }
      // An empty cell costs memory too.
      size += cell.count + 64
      guard size <= Limits.lineBytes else { throw ByteReader.tooLong(at: row.line) }
      row.cells.append(String(decoding: cell, as: UTF8.self))
    } while try reader.skip(if: delimiter)
    if try reader.peek() != nil { reader.advance() }
    return row
  }

  private func quotedCell() throws -> [UInt8] {
    let (line, ifPlain): (Int, String) = (reader.line, "give \(names.noQuotes) if quotes are plain text")
    var (cell, isInStrayQuotes): ([UInt8], Bool) = ([], false)
    reader.advance()
    while true {
      cell += try reader.readAcrossLines(upTo: .quote)
      guard cell.count <= Limits.lineBytes else { throw ByteReader.tooLong(at: line) }
      guard try reader.skip(if: .quote) else {
        throw ListDBError(.invalidInput, "a quote opens here and never closes; close it, or \(ifPlain)", line: line)
      }
      let isDoubled: Bool = try reader.skip(if: .quote)
      if isDoubled { cell.append(.quote) }
      // In "Sam "Keys"", the last two end the name and the cell.
      guard !isDoubled || isInStrayQuotes else { continue }
      let rest: [UInt8] = try reader.readWithinLine(upTo: delimiter, or: .quote)
      let isAtQuote: Bool = try reader.peek() == .quote
      if !isAtQuote && rest.allSatisfy({ $0 == .space }) { return cell }
      guard allowsStrayQuotes else {
        let closesLater: Bool =
          try isAtQuote || reader.readWithinLine(upTo: .quote).isEmpty == false && reader.peek() == .quote
        let advice: String = closesLater ? "give \(names.strayQuotes)" : ifPlain
        throw ListDBError(
          .invalidInput, "there is text after a closing quote; double each quote in a cell, or \(advice)",
          line: reader.line)
      }
      cell += (isDoubled ? [] : [.quote]) + rest
      if !isDoubled { isInStrayQuotes.toggle() }
    }
  }
}

/// Keeps a spreadsheet from running a cell as a formula, by putting an apostrophe before it. An import takes the
/// apostrophe off again. A cell that would look guarded is guarded too, so that the round trip is exact.
enum FormulaGuard {
  static func protect(_ cell: String) -> String {
    cell.utf8.first?.isAlphanumeric == false && isDangerous(cell.utf8[...]) ? "'" + cell : cell
  }

  static func restore(_ cell: String) -> String {
    guard cell.utf8.first == UInt8(ascii: "'"), isDangerous(cell.utf8.dropFirst()) else { return cell }
    return String(decoding: cell.utf8.dropFirst(), as: UTF8.self)
  }

  private static func isDangerous(_ cell: Substring.UTF8View) -> Bool {
    let bare: Substring.UTF8View = cell.drop { $0 == UInt8(ascii: "'") }
    if bare.first == .tab || bare.first == .carriageReturn { return true }
    let text: Substring.UTF8View = bare.drop(while: \.isJSONSpace)
    guard let first = text.first else { return false }
    // Some spreadsheets also take the full-width forms of these signs.
    if first == 0xEF { return ["＝", "＋", "－", "＠"].contains { text.starts(with: $0.utf8) } }
    return "=+-@".utf8.contains(first) && !(first == .minus && isNumber(text.dropFirst()))
  }

  /// Digits with decimal or group marks, and perhaps an exponent.
  private static func isNumber(_ text: Substring.UTF8View) -> Bool {
    let mantissa: Substring.UTF8View = text.prefix { $0.isDigit || $0 == UInt8(ascii: ".") || $0 == .comma }
    var rest: Substring.UTF8View = text.dropFirst(mantissa.count)
    guard mantissa.contains(where: \.isDigit) else { return false }
    guard let letter = rest.popFirst() else { return true }
    if rest.first == .minus || rest.first == UInt8(ascii: "+") { rest.removeFirst() }
    return letter.lowerCased == UInt8(ascii: "e") && !rest.isEmpty && rest.allSatisfy(\.isDigit)
  }
}
