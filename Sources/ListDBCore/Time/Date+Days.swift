#if canImport(FoundationEssentials)
  import FoundationEssentials
#else
  import Foundation
#endif

extension Date {
  /// How many days after today it is, in this process's time zone. In a query's `#Predicate` it goes by the query's zone, and
  /// keeps up with the calendar, as `timeIntervalSinceNow` keeps up with the clock: `$0.due.daysFromToday <= 7`.
  public var daysFromToday: Int {
    let zone: Zone = .current
    return zone.day(of: Timestamp(instant: timeIntervalSinceReferenceDate))
      - zone.day(of: Timestamp(instant: currentTime()))
  }
}
