/// What a field is compared with.
enum Literal: Equatable, Sendable {
  /// Text, a number or a Boolean.
  case value(JSON)
  /// Text that stands for nothing else, and is compared as Swift compares strings.
  case exact(String)
  /// So many seconds from now.
  case now(Double)
  /// The day that is so many days from today.
  case today(Int)

  /// The units of an offset, from the largest down, in seconds.
  static let units: KeyValuePairs<String, Double> = ["w": 604_800, "d": 86_400, "h": 3600, "m": 60, "s": 1]
  /// An offset is less than this many seconds, which is more than the calendar has.
  static let offsetLimit: Double = 1e12

  var usesClock: Bool {
    switch self {
    case .now, .today: true
    case .value, .exact: false
    }
  }

  /// Whether it is a time, whatever it is compared with.
  var isTime: Bool { usesClock || json?.string?.withBytes(Timestamp.init) != nil }

  var json: JSON? { if case .value(let json) = self { json } else { nil } }

  /// Its text, if it is text.
  var string: String? { if case .exact(let text) = self { text } else { json?.string } }

  /// As a condition spells it.
  var text: String {
    switch self {
    case .value(let json): QueryParser.spelling(of: json)
    case .exact(let text): "exactly " + QueryParser.spelling(of: JSON(string: text))
    case .now(let seconds): "now" + Self.spelling(ofOffset: seconds)
    case .today(let days): "today" + Self.spelling(ofOffset: Double(days) * CalendarDate.secondsPerDay)
    }
  }

  private static func spelling(ofOffset seconds: Double) -> String {
    guard seconds != 0 else { return "" }
    let whole: String? = units.first { seconds.truncatingRemainder(dividingBy: $0.value) == 0 }.map {
      "\(Int(abs(seconds) / $0.value))\($0.key)"
    }
    return (seconds < 0 ? " - " : " + ") + (whole ?? "\(abs(seconds))s")
  }
}
