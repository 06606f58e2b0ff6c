/// What the cells of a table's column become. In any but a column of text, a blank cell is `null`.
public enum ColumnType: String, CaseIterable, Sendable {
  /// Strings, as they are.
  case text
  /// Numbers, with whichever decimal mark the table shows.
  case number
  /// `true` and `false`, in any letter case.
  case boolean
  /// ISO 8601 text, from dates in whichever order the table shows.
  case date
  /// Any JSON, as an export writes arrays and objects.
  case json
  /// Numbers such as `1,250.5`.
  case decimalPoint = "decimal-point"
  /// Numbers such as `1.250,5`.
  case decimalComma = "decimal-comma"
  /// Dates such as `25/1/2027`.
  case dayFirst = "day-first"
  /// Dates such as `1/25/2027`.
  case monthFirst = "month-first"

  /// The type that a stored field has, unless it is empty.
  init?(of field: JSON) {
    guard !field.isBlank else { return nil }
    let isDate: Bool = field.string.map { ColumnType.dayFirst.read($0) == field } ?? false
    self =
      field.isNumber
      ? .number : field.bool != nil ? .boolean : isDate ? .date : field.firstByte == .quote ? .text : .json
  }

  /// The ways in which it can be written.
  var spellings: [ColumnType] {
    self == .number ? [.decimalPoint, .decimalComma] : self == .date ? [.dayFirst, .monthFirst] : [self]
  }

  /// A cell's value in this spelling, if it fits.
  func read(_ cell: String) -> JSON? {
    switch self {
    case .decimalPoint, .decimalComma:
      cell.withBytes { JSON(writtenNumber: $0, hasDecimalComma: self == .decimalComma) }
    case .dayFirst, .monthFirst:
      cell.withBytes { WrittenDate($0, isDayFirst: self == .dayFirst) }.map { JSON(string: $0.text) }
    case .boolean:
      (4...5).contains(cell.utf8.count) ? (Bool(cell) ?? Bool(cell.lowercased())).map(JSON.init(bool:)) : nil
    case .json: try? JSON(parsing: cell)
    case .text, .number, .date: JSON(string: cell)
    }
  }
}
