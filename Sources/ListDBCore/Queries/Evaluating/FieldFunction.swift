#if canImport(FoundationEssentials)
  import FoundationEssentials
#else
  import Foundation
#endif

/// What a query can make of a field's value. The raw value is its name there. It gives null for a value of another type.
enum FieldFunction: String {
  /// Of a time, in the query's zone: `2026-12-25`, `2026-12` and the number 2026.
  case day, month, year
  /// The capital of a text's first letter, without its accent, or `#`.
  case initial
  /// The number of an array's elements, an object's members or a text's characters.
  case length
  /// The time that a number stands for. They leave ISO 8601 text as it is.
  case seconds1970, milliseconds1970, seconds2001

  var usesZone: Bool { self == .day || self == .month || self == .year }

  func apply(to value: FieldValue, isLegacy: Bool, in zone: Zone) -> JSON {
    switch (self, value) {
    case (.day, _), (.month, _), (.year, _):
      guard let time = value.time(isLegacy: isLegacy) else { return .null }
      let date: CalendarDate = .init(number: zone.day(of: time))
      return self == .year ? JSON(int: date.year) : JSON(string: String(date.text.prefix(self == .day ? 10 : 7)))
    case (.initial, .text(let text)): return text.isEmpty ? .null : JSON(string: Collation.initial(of: text))
    case (.initial, .number): return "#"
    case (.length, .text(let text)): return JSON(int: String(decoding: text, as: UTF8.self).count)
    case (.length, .compound(let json)):
      var count: Int = 0
      JSON.forEachPartRange(of: json) { _, _ in count += 1 }
      return JSON(int: count)
    case (.initial, _), (.length, _): return .null
    default:
      guard case .number(let number) = value.numeric else {
        return value.time(isLegacy: false) == nil ? .null : value.json
      }
      let time: Double? = number.double.map { date(of: $0).timeIntervalSinceReferenceDate }
      return time.flatMap { Timestamp.text(of: $0) }.map(JSON.init(string:)) ?? .null
    }
  }

  /// As a model's decoder works it out, so that the two are equal to the last bit.
  func date(of number: Double) -> Date {
    self == .seconds2001
      ? Date(timeIntervalSinceReferenceDate: number)
      : Date(timeIntervalSince1970: self == .seconds1970 ? number : number / 1000)
  }
}
