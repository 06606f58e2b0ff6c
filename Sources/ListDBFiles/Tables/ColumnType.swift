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

  /// What spreadsheets in other languages make of `true` and `false`.
  private static let booleans: [String: Bool] = .init(
    ("WAHR FALSCH VRAI FAUX VERDADERO FALSO VERDADEIRO FALSO VERO FALSO WAAR ONWAAR SANT FALSKT SAND FALSK SANN USANN TOSI EPÄTOSI "
      + "PRAWDA FAŁSZ PRAVDA NEPRAVDA IGAZ HAMIS DOĞRU YANLIŞ ИСТИНА ЛОЖЬ").split(separator: " ").enumerated().map {
        (String($1), $0 % 2 == 0)
      }
  ) { $1 }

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
    case .boolean: (Bool(cell) ?? Self.booleans[cell] ?? Bool(cell.prefix(6).lowercased())).map(JSON.init(bool:))
    case .json: try? JSON(parsing: cell)
    case .text: JSON(string: cell)
    case .number, .date: spellings.lazy.compactMap { $0.read(cell) }.first
    }
  }
}
