/// What a spreadsheet makes of a cell that nobody has touched: it reads a number or a date into it, and saves that in its own way.
extension TableColumn {
  /// Whether a stored field stays as it is. One that is not of the stated type is read again.
  func keeps(_ field: JSON, for cell: JSON) -> Bool {
    if isStated, let own = ColumnType(of: field), let type, !own.spellings.contains(type.spellings[0]) { return false }
    // Nearly every cell has the field's very JSON, or has that between its quotes.
    let isSame: Bool = cell.text.withBytes { cell in
      field.text.withBytes { sameBytes($0, cell) || sameBytes($0, cell.part(1..<cell.count - 1)) }
    }
    return isSame ? !field.isNull : shows(field, as: cell.string ?? "")
  }

  /// Whether a cell still says what a stored field does.
  func shows(_ field: JSON, as cell: String) -> Bool {
    let (old, new): (String, String) = (field.cellText, cell.trimmed)
    guard !old.hasSameBytes(as: cell) else { return true }
    if let flag = ColumnType.boolean.read(old) { return flag == ColumnType.boolean.read(new) }
    let units: [String] = [old, new].map { $0.filter { $0.isCurrencySymbol || $0 == "%" } }
    let hasUnit: Bool = !units[0].isEmpty && units[0] == units[1]
    if let number = field.isNumber ? field : (hasUnit ? old.bareNumber : old).asSpreadsheetNumber {
      // In other text, only what a spreadsheet drops is no edit: 007 becomes 7, but 7 never 007, nor 1.1 1.10.
      guard field.isNumber || hasUnit || new.utf8.count <= old.utf8.count || new.isScientific else { return false }
      if meanings(of: hasUnit ? new.bareNumber : new, as: .number).contains(where: { number.isShown(as: $0) }) {
        return true
      }
    }
    // A time alone is read on some day.
    let day: String = old.utf8.prefix(3).contains(.colon) ? "2001-01-01 " : ""
    for spelling in ColumnType.date.spellings.first(where: preferred.contains).map({ [$0] })
      ?? ColumnType.date.spellings
    {
      guard let date = spelling.read(day + old)?.string, let other = spelling.read(day + new)?.string else { continue }
      let start: Int = new.hasShortYear ? 2 : 0
      let (stored, shown): (Substring, Substring) = (
        date.withoutZeroTime.dropFirst(start), other.withoutZeroTime.dropFirst(start)
      )
      let losesSeconds: Bool = day.isEmpty && shown.contains("T") && !new.contains("T") && stored.hasPrefix(shown)
      if stored == shown || losesSeconds { return true }
    }
    // 1-2, SEPT2 and 2027-01 come back as 2-Jan, 2-Sep and Jan-27.
    let (before, after): (DateParts, DateParts) = (old.dateParts, new.dateParts)
    return new.contains("-") && after.month != nil && before.month ?? after.month == after.month
      && after.numbers.count == 2
      && before.numbers == after.numbers
  }
}

/// A text's numbers without centuries, and its words as the numbers of months or as -1, in ascending order; and the month that it names.
private typealias DateParts = (numbers: [Int], month: Int?)

extension JSON {
  /// Whether a number is this one, but for the digits that a spreadsheet or `jq` cannot hold or has no room for.
  func isShown(as other: JSON) -> Bool {
    guard let old = canonicalNumber, let new = other.canonicalNumber else { return false }
    let isCut: Bool = other.text.isScientific || old.precision > 15 || (new.precision >= 9 && int == nil)
    let precision: Int = max(new.precision, other.text.isScientific ? 3 : 9)
    guard old.value != new.value else { return true }
    guard isCut, precision < old.precision, precision <= 17, let left = Double(text), let right = Double(other.text)
    else { return false }
    // It may have been rounded or cut, so the two are less than one in the last digit apart.
    let leading: Double = Double("0." + new.value.text.prefix { $0 != "e" }.filter(\.isNumber).drop { $0 == "0" }) ?? 1
    return abs(left - right) <= abs(right) / leading * (Double("1e-\(precision)") ?? 0)
  }

  /// A filter's value with the numbers that it has only respelled, as `jq` does long ones, as they were.
  func keepingDigits(of old: JSON?) -> JSON {
    guard let old, old.firstByte == firstByte || isNumber, old != self else { return self }
    if let members {
      let before: [String: JSON] = .init((old.members ?? []).map { ($0, $1) }) { $1 }
      return JSON(members: members.map { ($0, $1.keepingDigits(of: before[$0])) })
    }
    if let elements, let before = old.elements {
      return JSON(elements: elements.enumerated().map { $1.keepingDigits(of: before.dropFirst($0).first) })
    }
    return isNumber && Double(text) == Double(old.text) && old.isShown(as: self) ? old : self
  }
}

extension String {
  var isScientific: Bool { contains("E+") || contains("E-") || contains("e+") || contains("e-") }

  /// The number that a spreadsheet takes it for, with a plus sign or zeros in front.
  var asSpreadsheetNumber: JSON? {
    ColumnType.number.read(trimmed)
      ?? (allSatisfy { "+.,0123456789".contains($0) } ? ColumnType.number.read(bareNumber) : nil)
  }

  /// The same for an id and for what a spreadsheet may have made of it, with so many digits. `nil` if it would leave it alone.
  func spreadsheetKey(digits: Int) -> String? {
    guard let number = asSpreadsheetNumber.flatMap({ Double($0.text) }), number.isNormal, abs(number) < 1e300 else {
      return dateParts.numbers.count > 1 && dateParts.numbers[0] >= 0
        ? "\(dateParts.numbers)" : asSpreadsheetNumber?.text
    }
    let unit: Double = Double("1e\(String(Int(min(abs(number), 9e18))).utf8.count - digits)") ?? 1
    return "\((number / unit).rounded()) \(unit)"
  }

  /// An ISO 8601 time without the seconds, or the whole time, if those are 0.
  fileprivate var withoutZeroTime: Substring {
    let minutes: Substring = utf8.count == 19 && hasSuffix(":00") ? dropLast(3) : self[...]
    return minutes.hasSuffix("T00:00") ? minutes.dropLast(6) : minutes
  }

  fileprivate var dateParts: DateParts {
    let names: [Int] = utf8.split { !$0.isLetter }.map { WrittenDate.month(named: $0) ?? -1 }
    let numbers: [Int] = split { !$0.isNumber }.map { Int($0.suffix(2)) ?? -1 }
    return ((names + numbers).sorted(), names.first { $0 > 0 })
  }
}
