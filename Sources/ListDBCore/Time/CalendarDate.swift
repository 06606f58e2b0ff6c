/// A date as Foundation counts them: Gregorian from 15 October 1582, and Julian before.
///
/// Throughout ListDB, a *day number* counts from 1 January 2001, and a time is seconds since then, as in a `Date`.
struct CalendarDate: Equatable {
  let year: Int
  let month: Int
  let day: Int

  /// The numbers that a query takes for years beside a date.
  static let literalYears: ClosedRange<Int> = 1000...9999
  static let secondsPerDay: Double = 86_400
  /// From the year 1 to the year 9999, which is what ISO 8601 can spell.
  static let times: Range<Double> =
    Double(CalendarDate(year: 1, month: 1, day: 1).number) * secondsPerDay..<Double(
      CalendarDate(year: 10_000, month: 1, day: 1).number) * secondsPerDay

  private static let firstGregorianDay: Int = -152_750
  /// The day numbers of 1 March of the year -400. A year that starts in March has its leap day last.
  private static let origin: (gregorian: Int, julian: Int) = (-876_888, -876_893)

  /// A month of 13 is the next year's January.
  init(year: Int, month: Int, day: Int) { (self.year, self.month, self.day) = (year, month, day) }

  init(number: Int) {
    let isGregorian: Bool = number >= Self.firstGregorianDay
    var days: Int = number - (isGregorian ? Self.origin.gregorian : Self.origin.julian)
    if isGregorian {
      // With the leap days that it leaves out put back, it counts as the Julian calendar does.
      let centuries: Int = (4 * days + 3) / 146_097
      days += centuries - centuries / 4
    }
    let years: Int = (4 * days + 3) / 1461
    let dayOfYear: Int = days - 1461 * years / 4
    let months: Int = (5 * dayOfYear + 2) / 153
    (year, month, day) = (years - 400 + months / 10, (months + 2) % 12 + 1, dayOfYear - (153 * months + 2) / 5 + 1)
  }

  var number: Int {
    let (years, months): (Int, Int) = (year + 400 - (month < 3 ? 1 : 0), (month + 9) % 12)
    let days: Int = 1461 * years / 4 + (153 * months + 2) / 5 + day - 1
    let gregorian: Int = Self.origin.gregorian + days - years / 100 + years / 400
    return gregorian >= Self.firstGregorianDay ? gregorian : Self.origin.julian + days
  }

  /// As in `2026-12-25`.
  var text: String { "\(year.padded(to: 4))-\(month.padded(to: 2))-\(day.padded(to: 2))" }

  /// The number of the day that a time falls in. One that is beyond the calendar counts as its first or last.
  static func number(at time: Double) -> Int {
    Int((min(max(time, times.lowerBound), times.upperBound.nextDown) / secondsPerDay).rounded(.down))
  }
}

extension Int {
  func padded(to width: Int) -> String {
    String(repeating: "0", count: Swift.max(0, width - String(self).utf8.count)) + String(self)
  }
}
