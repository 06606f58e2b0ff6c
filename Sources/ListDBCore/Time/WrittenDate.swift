/// A date as people write it, such as `25.01.2027`, `1/25/27 2:30 PM`, `25-Jan-2027` or `2027/01/25`.
package struct WrittenDate {
  /// As ISO 8601, with as much of the time as was written.
  package let text: String
  /// Whether the century was left out. It is then taken to be from 1969 to 2068.
  package let hasShortYear: Bool

  private static let months: [String] = [
    "january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november",
    "december",
  ]

  /// The number of the month that an English name, or the start of one, stands for.
  package static func month(named name: some Collection<UInt8>) -> Int? {
    guard name.count >= 3 else { return nil }
    return months.firstIndex { $0.utf8.starts(with: name) { $0 == $1.lowerCased } }.map { $0 + 1 }
  }

  /// `nil` unless the calendar has it. `isDayFirst` counts where the year comes last and the month is a number.
  package init?(_ written: Bytes, isDayFirst: Bool) {
    let isISO: Bool = written.count == 10 || (written.count > 10 && written[10] == UInt8(ascii: "T"))
    if isISO && Timestamp(written) != nil {
      (text, hasShortYear) = (String(decoding: written, as: UTF8.self), false)
      return
    }
    var rest: Slice<Bytes> = written[...]
    func take(while test: (UInt8) -> Bool) -> Bytes {
      let run: Bytes = .init(rebasing: rest.prefix(while: test))
      rest.removeFirst(run.count)
      return run
    }
    func gap() -> Bytes { take { $0 == .minus || $0 == .space || $0 == .comma || $0 == .dot || $0 == .slash } }
    let (first, before, second): (Bytes, Bytes, Bytes) = (
      take(while: \.isAlphanumeric), gap(), take(while: \.isAlphanumeric)
    )
    let (after, third): (Bytes, Bytes) = (gap(), take(while: \.isDigit))
    guard let last = third.shortInteger, let mark = before.first, !after.isEmpty else { return nil }
    let hasName: Bool = first.first?.isLetter == true || second.first?.isLetter == true
    let isYearFirst: Bool = first.count == 4 && first[0].isDigit
    let startsWithDay: Bool = hasName ? first.first?.isDigit == true : isDayFirst
    let (day, month): (Bytes, Bytes) = isYearFirst ? (third, second) : startsWithDay ? (first, second) : (second, first)
    hasShortYear = !isYearFirst && third.count == 2
    // Such as 1.2.10 is a version, and 12-11-10 a code.
    let mayBeShort: Bool = hasName || mark == .slash || (mark == .dot && day.count + month.count == 4)
    guard isYearFirst || third.count == 4 || (hasShortYear && mayBeShort), day.count <= 2,
      hasName || (sameBytes(before, after) && mark != .space && mark != .comma && month.count <= 2),
      let year = isYearFirst ? first.shortInteger : hasShortYear ? last + (last < 69 ? 2000 : 1900) : last,
      let month = hasName ? Self.month(named: month) : month.shortInteger, let day = day.shortInteger
    else { return nil }
    guard let time = rest.isEmpty ? "" : Self.time(rest) else { return nil }
    text = CalendarDate(year: year, month: month, day: day).text + time
    guard text.withBytes(Timestamp.init) != nil else { return nil }
  }

  /// What follows the date, with two digits for the hour, and on the 24-hour clock.
  private static func time(_ written: Slice<Bytes>) -> String? {
    let clock: Slice<Bytes> = written.drop { $0 == .space || $0 == .comma || $0 == UInt8(ascii: "T") }
    let digits: Bytes = .init(rebasing: clock.prefix(while: \.isDigit))
    guard var hour = digits.shortInteger else { return nil }
    var rest: String = .init(decoding: clock.dropFirst(digits.count), as: UTF8.self)
    if let half = ["AM", "PM"].firstIndex(of: rest.suffix(2).uppercased()), hour <= 12 {
      (hour, rest) = (hour % 12 + 12 * half, String(rest.dropLast(2)).trimmed)
    }
    return "T" + hour.padded(to: 2) + rest
  }
}
