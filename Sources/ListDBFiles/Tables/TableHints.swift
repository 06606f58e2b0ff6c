/// Tells the rows that are probably not what their place in a table makes them. Nothing is decided by it: each hint
/// leads to an error that names a way past it.
enum TableHints {
  /// What a cell's text looks like.
  private enum Look {
    case word, year, number, date, address
  }

  /// Whether the row that was taken as the header looks like the rows below it.
  static func isData(header: [String], above rows: [[String]]) -> Bool {
    // Columns that are numbered from 0, or behind a column of names, are a header of numbers.
    let numbers: [Int?] = header.map { Int($0.trimmed) }
    let isNumbered: Bool = header.count > 2 && numbers.indices.dropFirst().allSatisfy { numbers[$0] == $0 }
    guard !isNumbered else { return false }
    var isAlike: Bool = false
    let others: [[String]] = rows.filter { $0 != header }
    for (column, cell) in header.prefix(100).enumerated() {
      guard let own = look(of: cell) else { continue }
      let below: Set<Look> = looks(in: column, of: rows)
      // A word above numbers or dates is a name.
      if own == .word && !below.isEmpty && !below.contains(.word) { return false }
      let recurs: Bool = header.count > 1 && others.contains { $0.dropFirst(column).first == cell }
      let fits: Bool = own == .year ? below == [.year] : below.contains(own) || rows.isEmpty
      if recurs || (own != .word && fits) { isAlike = true }
    }
    return isAlike
  }

  /// Whether a row has only words, also in a column where some other rows have none.
  static func isHeader(_ row: [String], beside rows: [[String]]) -> Bool {
    row.allSatisfy { look(of: $0) ?? .word == .word }
      && row.indices.prefix(100).contains { column in
        let others: Set<Look> = looks(in: column, of: rows)
        return look(of: row[column]) != nil && !others.isEmpty && !others.contains(.word)
      }
  }

  static func secondTable(at line: Int, below headerLine: Int, names: OptionNames) -> ListDBError {
    let advice: String =
      "put each in a file of its own, or give \(names.headerLine) \(headerLine) for one table from there to the end"
    return ListDBError(.invalidInput, "this looks like the header of a second table; \(advice)", line: line)
  }

  /// Whether the first row is a line of dashes, or has nothing but units above columns of numbers.
  static func isPartOfHeader(_ row: [String], above rows: [[String]]) -> Bool {
    let filled: [Int] = row.indices.filter { look(of: row[$0]) != nil }
    guard row.count > 1, !filled.isEmpty else { return false }
    if filled.allSatisfy({ Array(row[$0].trimmed.utf8)[...].isTableRule && row[$0].utf8.count > 2 }) { return true }
    return rows.count > 1 && filled.allSatisfy { look(of: row[$0]) == .word && looks(in: $0, of: rows) == [.number] }
  }

  /// Whether the last row is a spreadsheet's row of sums.
  static func isTotal(_ row: [String]) -> Bool {
    let filled: [String] = row.map { $0.trimmed.lowercased() }.filter { !$0.isEmpty }
    guard let label = filled.first, filled.count > 1 else { return false }
    return ["total", "totals", "grand total", "sum"].contains(label.hasSuffix(":") ? String(label.dropLast()) : label)
      && filled.dropFirst().allSatisfy { look(of: $0) != .word }
  }

  private static func looks(in column: Int, of rows: [[String]]) -> Set<Look> {
    Set(rows.compactMap { $0.dropFirst(column).first.flatMap(look) })
  }

  /// It is `nil` for a cell that has no value.
  private static func look(of cell: String) -> Look? {
    let text: String = cell.trimmed
    guard !text.isEmpty, !text.standsForNull else { return nil }
    let isMail: Bool = text.utf8.dropFirst().drop { $0 != UInt8(ascii: "@") }.contains(UInt8(ascii: "."))
    if text.hasPrefix("http://") || text.hasPrefix("https://") || (isMail && !text.utf8.contains(.space)) {
      return .address
    }
    // The letters of a time stamp, as in 2026-03-01T10:00Z, do not make it a word.
    let isStamp: Bool = text.utf8.prefix(11).map { $0.isDigit ? UInt8(ascii: "0") : $0 }.elementsEqual(
      "0000-00-00T".utf8)
    guard text.utf8.contains(where: \.isDigit), isStamp || !text.contains(where: \.isLetter) else { return .word }
    if let year = Int(text), (1800...2200).contains(year) { return .year }
    let hasParts: Bool =
      text.utf8.dropFirst().dropLast().contains(where: "/-:".utf8.contains) || text.count { $0 == "." } > 1
    return hasParts ? .date : .number
  }
}
