/// The zone that a query is in, and the time at which it is being evaluated.
final class QueryClock {
  /// What a time is compared with.
  enum Span {
    case instant(Double)
    /// Whole days in the zone, by their numbers. Any time within them is equal to them.
    case days(ClosedRange<Int>)
    case now(Double)
    case today(Int)
  }

  let zone: Zone
  var now: Double { didSet { knownToday = nil } }
  private var knownToday: Int?

  init(zone: Zone, now: Double) { (self.zone, self.now) = (zone, now) }

  /// What a literal means beside a time, if anything. A number of four digits is a year, and any other is seconds since
  /// 2001, as in the queries that version 1 stored.
  func span(of literal: Literal) -> Span? {
    func days(from first: CalendarDate, before next: CalendarDate) -> Span { .days(first.number...next.number - 1) }
    switch literal {
    case .exact: return nil
    case .now(let offset): return .now(offset)
    case .today(let offset): return .today(offset)
    case .value(let json):
      if let year = Int(json.string ?? json.text), CalendarDate.literalYears.contains(year) {
        return days(
          from: CalendarDate(year: year, month: 1, day: 1), before: CalendarDate(year: year + 1, month: 1, day: 1))
      }
      guard let time = FieldValue.read(json, { $0.time(isLegacy: true) }) else { return nil }
      let day: Int = zone.day(of: time)
      switch time.form {
      case .instant, .local: return .instant(zone.instant(of: time))
      case .day: return .days(day...day)
      case .month:
        let first: CalendarDate = .init(number: day)
        return days(from: first, before: CalendarDate(year: first.year, month: first.month + 1, day: 1))
      }
    }
  }

  /// Negative if a time is before a span, and 0 if it is within it.
  func order(of time: Timestamp, to span: Span) -> Int {
    func order(_ left: Double, _ right: Double) -> Int { left < right ? -1 : left > right ? 1 : 0 }
    switch span {
    case .instant(let other): return order(zone.instant(of: time), other)
    case .now(let offset): return order(zone.instant(of: time) - offset, now)
    case .today(let offset): return zone.day(of: time) - offset - today
    case .days(let days):
      let day: Int = zone.day(of: time)
      return day < days.lowerBound ? -1 : day > days.upperBound ? 1 : 0
    }
  }

  /// The values of `now` at which that order changes.
  func changes(of time: Timestamp, to span: Span) -> [Double] {
    switch span {
    case .instant, .days: return []
    case .now(let offset):
      let moment: Double = zone.instant(of: time) - offset
      return [moment, moment.nextUp]
    case .today(let offset): return [0, 1].map { zone.start(ofDay: zone.day(of: time) - offset + $0) }
    }
  }

  private var today: Int {
    if knownToday == nil { knownToday = zone.day(of: Timestamp(instant: now)) }
    return knownToday ?? 0
  }
}
