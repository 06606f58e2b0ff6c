#if canImport(FoundationEssentials)
  import FoundationEssentials
#else
  import Foundation
#endif

/// A time, or what ISO 8601 text says of one.
struct Timestamp {
  enum Form {
    /// `2026-12`, from 1900 to 2099. Other such text is more likely to be a part number.
    case month
    case day
    /// A time of day without an offset, which is the time on a clock in the query's zone.
    case local
    case instant
  }

  /// Since 2001: in UTC for an instant, and otherwise on the local clock.
  let seconds: Double
  let form: Form

  init(instant: Double) { (seconds, form) = (instant, .instant) }

  /// `nil` unless the whole text is a month, a date, or a date and a time that the calendar has.
  init?(_ text: Bytes) {
    guard text.count >= 7, text[4] == .minus else { return nil }
    var offset: Int = 0
    func take(_ byte: Unicode.Scalar) -> Bool {
      guard offset < text.count, text[offset].lowerCased == UInt8(ascii: byte) else { return false }
      offset += 1
      return true
    }
    func number(_ range: ClosedRange<Int>, digits: Int = 2) -> Int? {
      guard offset + digits <= text.count, text[offset].isDigit else { return nil }
      offset += digits
      return text.part(offset - digits..<offset).shortInteger.flatMap { range.contains($0) ? $0 : nil }
    }
    guard let year = number(1...9999, digits: 4), take("-"), let month = number(1...12) else { return nil }
    let isMonth: Bool = offset == text.count && (1900...2099).contains(year)
    guard let day = isMonth ? 1 : take("-") ? number(1...31) : nil,
      case let date = CalendarDate(year: year, month: month, day: day),
      day <= 28 || CalendarDate(number: date.number) == date
    else { return nil }
    let midnight: Int = date.number * 86_400
    guard offset < text.count else {
      (seconds, form) = (Double(midnight), isMonth ? .month : .day)
      return
    }
    guard take("t") || take(" "), let hour = number(0...24), take(":"), let minute = number(0...59),
      let second = take(":") ? number(0...60) : 0
    else { return nil }
    var fraction: Double = 0
    if take(".") || take(",") {
      let digits: Bytes = .init(rebasing: text[offset...].prefix(while: \.isDigit))
      guard let value = Self.fraction(digits) else { return nil }
      (fraction, offset) = (value, offset + digits.count)
    }
    form = offset < text.count ? .instant : .local
    var zone: Int = 0
    if form == .instant && !take("z") {
      _ = take(" ")
      guard let sign = take("+") ? 1 : take("-") ? -1 : nil, let hours = number(0...23),
        let minutes = take(":") || offset < text.count ? number(0...59) : 0
      else { return nil }
      zone = sign * (3600 * hours + 60 * minutes)
    }
    guard offset == text.count else { return nil }
    seconds = Double(midnight + 3600 * hour + 60 * minute + second - zone) + fraction
  }

  /// A time in UTC, with as many digits as it takes to read the very same `Double` back, and at least milliseconds. `nil`
  /// if it is beyond the calendar.
  static func text(of time: Double, toMilliseconds: Bool = false) -> String? {
    let time: Double = toMilliseconds ? (time * 1000).rounded() / 1000 : time
    guard CalendarDate.times.contains(time) else { return nil }
    let (whole, day): (Double, Int) = (time.rounded(.down), CalendarDate.number(at: time.rounded(.down)))
    var digits: String = ""
    for length in stride(from: 3, through: 18, by: 3) {
      let scale: Double = powersOfTen[length]
      digits = Int(min(((time - whole) * scale).rounded(), scale.nextDown)).padded(to: length)
      if toMilliseconds || digits.withBytes(fraction).map({ whole + $0 }) == time { break }
    }
    let second: Int = Int(whole) - day * 86_400
    let clock: [String] = [second / 3600, second / 60 % 60, second % 60].map { $0.padded(to: 2) }
    return "\(CalendarDate(number: day).text)T\(clock.joined(separator: ":")).\(digits)Z"
  }

  private static let powersOfTen: [Double] = Array(sequence(first: 1) { $0 * 10 }.prefix(19))

  private static func fraction(_ digits: Bytes) -> Double? {
    let kept: Bytes = .init(rebasing: digits.prefix(18))
    return kept.shortInteger.map { Double($0) / powersOfTen[kept.count] }
  }
}

/// The time now, in seconds since 2001.
package func currentTime() -> Double { Date().timeIntervalSinceReferenceDate }
