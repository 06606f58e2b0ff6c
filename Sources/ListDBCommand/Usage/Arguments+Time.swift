import ListDB
import ListDBCommandLine

#if canImport(Darwin)
  import Darwin
#else
  import Glibc
#endif

extension Arguments {
  /// An option's value in milliseconds since 1970: the whole day, minute or second that it names.
  func time(_ name: String) throws -> ClosedRange<Int>? {
    guard let text = text(name) else { return nil }
    let now: Int = wallClockMilliseconds()
    if let age = Self.age(text.trimmed) { return now - age...now - age }
    let today: Substring = timestamp(milliseconds: now, isLocal: true).prefix(10)
    guard let time = Self.date(text.trimmed) ?? Self.date("\(today) \(text.trimmed)") else {
      throw UsageError(
        "--\(name) takes an age such as 90s, 10m, 2h, 3d or 1w, or a time such as 14:30, 2026-12-25 or "
          + "'2026-12-25 14:30:00', not \(quoted(text))")
    }
    return time
  }

  /// In milliseconds, of text such as `10m` or `1h30m`.
  private static func age(_ text: String) -> Int? {
    guard text.wholeMatch(of: /(?:[0-9]{1,9}[smhdw]){1,5}/) != nil else { return nil }
    let seconds: [Substring: Int] = ["s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800]
    return text.matches(of: /([0-9]+)([a-z])/).reduce(0) { $0 + (Int($1.1) ?? 0) * (seconds[$1.2] ?? 0) * 1000 }
  }

  /// A date as `log` prints it, in text or in JSON. Without a zone, it is local.
  private static func date(_ text: String) -> ClosedRange<Int>? {
    guard let date = text.wholeMatch(of: /([0-9]{4})-([0-9]{2})-([0-9]{2})(?:[T ](.+))?/) else { return nil }
    var parts: tm = .init()
    (parts.tm_year, parts.tm_mon, parts.tm_mday) = (number(date.1) - 1900, number(date.2) - 1, number(date.3))
    guard let clock = date.4 else {
      guard let start = milliseconds(at: parts, zone: nil) else { return nil }
      (parts.tm_hour, parts.tm_min, parts.tm_sec) = (23, 59, 59)
      return milliseconds(at: parts, zone: nil).map { start...max(start, $0 + 999) }
    }
    guard let time = clock.wholeMatch(of: /([0-9]{1,2}):([0-9]{2})(?::([0-9]{2})(?:[.,]([0-9]+))?)? ?(.+)?/) else {
      return nil
    }
    (parts.tm_hour, parts.tm_min, parts.tm_sec) = (number(time.1), number(time.2), number(time.3))
    let fraction: Int = .init(number(((time.4 ?? "") + "000").prefix(3)))
    let length: Int = time.3 == nil ? 60_000 : time.4 == nil ? 1000 : 1
    return milliseconds(at: parts, zone: time.5).map { $0 + fraction...$0 + fraction + length - 1 }
  }

  /// `nil` if the calendar has no such day or time, or the zone is neither `Z` nor an offset.
  private static func milliseconds(at given: tm, zone: Substring?) -> Int? {
    var parts: tm = given
    let utc: Int = .init(timegm(&parts))
    // The C library carries 31 February over into March.
    guard [\tm.tm_mon, \.tm_mday, \.tm_hour, \.tm_min].allSatisfy({ parts[keyPath: $0] == given[keyPath: $0] }) else {
      return nil
    }
    guard let zone else {
      parts.tm_isdst = -1
      return Int(mktime(&parts)) * 1000
    }
    guard let offset = zone.wholeMatch(of: /Z|UTC|([+-])([0-9]{2}):?([0-9]{2})?/) else { return nil }
    let minutes: Int = .init(number(offset.2) * 60 + number(offset.3))
    return (utc - (offset.1 == "-" ? -minutes : minutes) * 60) * 1000
  }

  private static func number(_ digits: Substring?) -> Int32 { digits.flatMap { Int32($0) } ?? 0 }
}
