/// A column of a table that is being read. It counts which types and spellings its cells fit, and then turns them into values.
struct TableColumn {
  let name: String
  /// A column without a name counts only where it has text.
  let isNamed: Bool
  /// Unless the user has stated it, this is the type that the list has under its name, or else what ``settle`` finds.
  var type: ColumnType? { didSet { if type != oldValue { sureSpelling = nil } } }
  var isStated: Bool = false
  /// The spellings to read a cell in that fits several.
  private(set) var preferred: [ColumnType] = []
  /// One that cannot misread any of its cells.
  private var sureSpelling: ColumnType?
  private static let spellings: [ColumnType] = [.decimalPoint, .decimalComma, .dayFirst, .monthFirst, .boolean]
  private var counts: [Int] = .init(repeating: 0, count: 6)
  private var (filled, misfitCount): (Int, Int) = (0, 0)
  /// The first cell that has two meanings or no century, and the first that is only text.
  private var (doubt, misfit): ((text: String, line: Int)?, (text: String, line: Int)?)

  init(name: String, isNamed: Bool) { (self.name, self.isNamed) = (name, isNamed) }

  mutating func count(_ cell: String, line: Int) {
    // Counting ends once a column is plainly text, or its type is known and its spelling has plainly shown.
    let lead: Int = abs(counts[0] - counts[1]) + abs(counts[2] - counts[3])
    guard type == nil ? misfitCount < 100 + filled / 2 : type != .text && type != .boolean && lead < 100,
      case let text = cell.trimmed, !text.isEmpty
    else { return }
    filled += 1
    // Both spellings read a whole number alike, and a date that starts with its year.
    let isWhole: Bool = !text.utf8.contains { $0 == .dot || $0 == .comma }
    let startsWithYear: Bool = text.utf8.prefix(4).allSatisfy(\.isDigit)
    if (type == .number && isWhole) || (type == .date && startsWithYear) { return }
    if count(text, at: line, as: .decimalPoint, or: isWhole ? nil : .decimalComma) { return }
    if count(text, at: line, as: .dayFirst, or: startsWithYear ? nil : .monthFirst) {
      if doubt == nil && !startsWithYear && text.hasShortYear { doubt = (text, line) }
      return
    }
    if count(text, at: line, as: .boolean, or: nil) { return }
    misfitCount += 1
    misfit = misfit ?? (text, line)
  }

  /// Returns whether the text fits a type's first spelling or its `other`, which is `nil` if that cannot differ.
  private mutating func count(_ text: String, at line: Int, as spelling: ColumnType, or other: ColumnType?) -> Bool {
    let (first, rank): (JSON?, Int) = (spelling.read(text), Self.spellings.firstIndex(of: spelling) ?? 0)
    let second: JSON? = other.map { $0.read(text) } ?? first
    if first != nil { counts[rank] += 1 }
    if second != nil { counts[rank + 1] += 1 }
    if doubt == nil, let first, let second, first != second { doubt = (text, line) }
    return first != nil || second != nil
  }

  /// Gives each column its type and spellings, and returns notes. Where a column's own cells do not show the spelling, the others do.
  static func settle(_ columns: inout [TableColumn], delimiter: UInt8, options: ImportOptions) throws -> [String] {
    let names: OptionNames = options.names
    let hadComma: Bool = options.syncedTable?.hasDecimalComma == true && options.syncedTable?.delimiter == delimiter
    let inferred: [Int] = columns.indices.filter { columns[$0].type == nil }
    for position in inferred {
      let own: TableColumn = columns[position]
      columns[position].type =
        [.number, .date, .boolean].first { own.filled > 0 && own.fits($0) == own.filled } ?? .text
    }
    for type in [ColumnType.number, .date] {
      let common: ColumnType? = spelling(of: type, in: columns.filter { $0.type == type })
      for (position, column) in columns.enumerated() {
        // Dates with dots have the day first, and a table has semicolons where the comma is the decimal mark.
        let hasDot: Bool = column.doubt?.text.utf8.contains(.dot) == true
        let hasPoint: Bool =
          (delimiter == .comma && columns.count > 1) || (delimiter == .tab && !inferred.contains(position))
        let usual: ColumnType? = !hasDot ? nil : type == .date ? .dayFirst : hasPoint ? .decimalPoint : nil
        if let spelling = spelling(of: type, in: [column]) ?? common
          ?? (hadComma && type == .number ? .decimalComma : usual)
        {
          columns[position].preferred.append(spelling)
        }
      }
    }
    for (position, column) in columns.enumerated() {
      guard let spellings = column.type?.spellings, column.type != .json else { continue }
      columns[position].sureSpelling =
        spellings.first(where: column.preferred.contains) ?? (column.doubt == nil ? spellings[0] : nil)
    }
    return try inferred.map { columns[$0] }.compactMap { column in
      if let (text, line) = column.doubt, column.type != .text {
        try atLine(line) {
          if text.hasShortYear { throw column.unclear(text, as: .date, names: names) }
          _ = try column.value(of: text, names: names)
        }
      }
      // Amounts such as $9.50 would sort as text, but a code such as 007 is meant to be that.
      let misfit: String = column.misfit?.text ?? ""
      let isAmount: Bool =
        misfit.contains { $0.isCurrencySymbol || "%−".contains($0) } && misfit.bareNumber.asSpreadsheetNumber != nil
      guard column.type == .text, misfit.asSpreadsheetNumber == nil,
        let type = isAmount ? .number : [.number, .date].first(where: { 2 * column.fits($0) > column.filled })
      else { return nil }
      let cause: String =
        column.misfit.map { "line \($0.line) has \(quoted($0.text))" } ?? "its \(type)s are not written alike"
      return
        "column \(quoted(column.name)) is text, since \(cause); for \(type)s, give \(names.type(column.name, type))"
    }
  }

  /// The spelling that more of some columns' cells fit.
  static func spelling(of type: ColumnType, in columns: [TableColumn]) -> ColumnType? {
    let lead: Int = columns.reduce(0) { $0 + $1.fits(type.spellings[0]) - $1.fits(type.spellings[1]) }
    return lead == 0 ? nil : type.spellings[lead > 0 ? 0 : 1]
  }

  /// The value of a cell, in the type of the stored field that it replaces, if it fits that. Otherwise it is a string.
  func value(of cell: String, replacing old: JSON? = nil, names: OptionNames) throws -> JSON {
    let type: ColumnType = (isStated ? nil : old.flatMap(ColumnType.init)) ?? self.type ?? .text
    guard type != .text else { return JSON(string: cell) }
    let text: String = cell.trimmed
    // Nearly every cell is of its column's type, in the spelling that all the others have.
    if type == self.type, let value = sureSpelling?.read(text) { return value }
    let meanings: [JSON] = meanings(of: text, as: type)
    if meanings.count > 1 && meanings[0] != meanings[1] { throw unclear(text, as: type, names: names) }
    if let value = meanings.first, isStated || type != .json || [.openBracket, .openBrace].contains(value.firstByte) {
      return value
    }
    if text.isEmpty || (isStated && text.standsForNull) {
      return .null
    }
    guard isStated else { return JSON(string: cell) }
    if ColumnType.number.spellings.contains(type.spellings[0]), text.bareNumber != text {
      return try value(of: text.bareNumber, names: names)
    }
    throw ListDBError(.invalidInput, "\(quoted(cell)) in column \(quoted(name)) does not fit \(names.type(name, type))")
  }

  /// What a cell could be as a type: one value if the table has decided.
  func meanings(of text: String, as type: ColumnType) -> [JSON] {
    let spellings: [ColumnType] = type.spellings
    return spellings.first(where: preferred.contains)?.read(text).map { [$0] } ?? spellings.compactMap { $0.read(text) }
  }

  private func fits(_ type: ColumnType) -> Int {
    type.spellings.compactMap(Self.spellings.firstIndex).map { counts[$0] }.max() ?? 0
  }

  private func unclear(_ text: String, as type: ColumnType, names: OptionNames) -> ListDBError {
    let choices: String = type.spellings.compactMap { spelling in
      spelling.read(text).map { "\(names.type(name, spelling)) for \($0.lineText), " }
    }.joined()
    return ListDBError(
      .invalidInput,
      "nothing says how to read \(quoted(text)) in column \(quoted(name)); give \(choices)or \(names.type(name, .text))"
    )
  }
}

extension String {
  var standsForNull: Bool { utf8.count <= 4 && ["na", "n/a", "#n/a", "nan", "null", "-"].contains(lowercased()) }

  /// Without what stands around a number's digits or between them: a currency, a percent or plus sign, spaces, and zeros in front.
  var bareNumber: String {
    let bare: String = String(map { $0 == "−" ? "-" : $0 }).filter {
      !$0.isCurrencySymbol && !$0.isWhitespace && $0 != "%" && $0 != "+"
    }
    return String(bare.dropFirst(zip(bare, bare.dropFirst()).prefix { $0 == "0" && $1.isNumber }.count))
  }

  var hasShortYear: Bool {
    withBytes { (WrittenDate($0, isDayFirst: true) ?? WrittenDate($0, isDayFirst: false))?.hasShortYear ?? false }
  }
}
