#if canImport(FoundationEssentials)
  import FoundationEssentials
#else
  import Foundation
#endif

/// How a model is written as JSON, and how values that an older version of it wrote are brought up to date.
///
/// ```swift
/// struct Episode: ListItem {
///   static let listCoding = ListCoding(dates: .iso8601, defaults: ["priority": 0])
///
///   let id: String
///   var published: Date
///   var priority = 0  // added after the first rows were stored
/// }
/// ```
public struct ListCoding: Sendable {
  /// How a `Date` is spelled.
  public struct Dates: Sendable {
    let encoding: JSONEncoder.DateEncodingStrategy
    let decoding: JSONDecoder.DateDecodingStrategy

    /// Any of Foundation's strategies. The one must read what the other writes.
    public init(encoding: JSONEncoder.DateEncodingStrategy, decoding: JSONDecoder.DateDecodingStrategy) {
      (self.encoding, self.decoding) = (encoding, decoding)
    }

    /// Seconds since 2001, as `Codable` has it. This is the default.
    public static let secondsSince2001: Dates = .init(encoding: .deferredToDate, decoding: .deferredToDate)
    /// Unix time, with any fraction.
    public static let secondsSince1970: Dates = .init(encoding: .secondsSince1970, decoding: .secondsSince1970)
    /// Whole milliseconds since 1970, as JavaScript and Java have it.
    public static let millisecondsSince1970: Dates = .init(
      encoding: .custom { try ($0.timeIntervalSince1970 * 1000).rounded().encode(to: $1) },
      decoding: .millisecondsSince1970)
    /// Text such as `2026-12-25T10:00:00.000Z`, to the millisecond. It is read with any offset, and without a fraction.
    public static let iso8601: Dates = .init(encoding: .custom(writeISO8601), decoding: .custom(readISO8601))
  }

  /// How `Data` is spelled.
  public struct Binary: Sendable {
    let encoding: JSONEncoder.DataEncodingStrategy
    let decoding: JSONDecoder.DataDecodingStrategy

    /// Any of Foundation's strategies. The one must read what the other writes.
    public init(encoding: JSONEncoder.DataEncodingStrategy, decoding: JSONDecoder.DataDecodingStrategy) {
      (self.encoding, self.decoding) = (encoding, decoding)
    }

    /// Base64 text. This is the default.
    public static let base64: Binary = .init(encoding: .base64, decoding: .base64)
    /// An array of numbers.
    public static let bytes: Binary = .init(encoding: .deferredToData, decoding: .deferredToData)
  }

  /// How the names of properties are spelled.
  public struct Keys: Sendable {
    let isSnakeCase: Bool

    /// As the model's `CodingKeys` have them. This is the default.
    public static let asDeclared: Keys = .init(isSnakeCase: false)
    /// `playCount` is stored as `play_count`.
    public static let snakeCase: Keys = .init(isSnakeCase: true)
  }

  /// What becomes of infinity and NaN, for which JSON has no number.
  public struct NonFiniteNumbers: Sendable {
    let spelling: (infinity: String, negativeInfinity: String, nan: String)?

    /// Writing one is an error. This is the default.
    public static let refused: NonFiniteNumbers = .init(spelling: nil)

    /// They are stored as these strings.
    public static func strings(
      infinity: String = "Infinity", negativeInfinity: String = "-Infinity", nan: String = "NaN"
    )
      -> NonFiniteNumbers
    {
      NonFiniteNumbers(spelling: (infinity, negativeInfinity, nan))
    }
  }

  /// What a model has unless it says otherwise.
  public static let standard: ListCoding = .init()

  let dates: Dates
  let data: Binary
  let keys: Keys
  let nonFiniteNumbers: NonFiniteNumbers
  /// By their stored names. One that cannot be encoded fails each use of the coding.
  private(set) var defaults: Result<[(key: String, value: JSON)], any Error> = .success([])
  let upgrade: (@Sendable (JSON) throws -> JSON)?
  /// Whether it has either of those.
  let hasUpgrades: Bool

  /// Makes a coding.
  ///
  /// - Parameters:
  ///   - dates: How a `Date` is spelled.
  ///   - data: How `Data` is spelled.
  ///   - keys: How the names of properties are spelled.
  ///   - nonFiniteNumbers: What becomes of infinity and NaN.
  ///   - defaults: The values of the model's own properties, by their coding keys, for stored values that lack them.
  ///   - upgrade: Brings any stored value up to date before the defaults fill it. It is called each time that a value is
  ///     read, on any thread, so it must leave one that is up to date as it is.
  public init(
    dates: Dates = .secondsSince2001, data: Binary = .base64, keys: Keys = .asDeclared,
    nonFiniteNumbers: NonFiniteNumbers = .refused, defaults: [String: any Encodable] = [:],
    upgrade: (@Sendable (_ stored: JSON) throws -> JSON)? = nil
  ) {
    (self.dates, self.data, self.keys, self.nonFiniteNumbers) = (dates, data, keys, nonFiniteNumbers)
    (self.upgrade, hasUpgrades) = (upgrade, upgrade != nil || !defaults.isEmpty)
    self.defaults = Result { try encodePart(NamedProperties(values: defaults)).members ?? [] }
  }
}

@Sendable private func writeISO8601(_ date: Date, to encoder: any Encoder) throws {
  // From `Date.distantPast`, in the year 1, to the end of 9999. Foundation writes others as text that means another date.
  guard (-62_135_769_600..<253_402_300_799).contains(date.timeIntervalSince1970) else {
    throw ListDBError(
      .invalidInput, "ISO 8601 has no spelling for a date \(date.timeIntervalSince1970) seconds from 1970")
  }
  // Foundation cuts the fraction off, so a date that was read as .123 could be written back as .122.
  let rounded: Date = date.addingTimeInterval(0.0005)
  try Date.ISO8601FormatStyle(includingFractionalSeconds: true).format(rounded).encode(to: encoder)
}

@Sendable private func readISO8601(from decoder: any Decoder) throws -> Date {
  let text: String = try .init(from: decoder)
  guard let date = try? Date.ISO8601FormatStyle(includingFractionalSeconds: text.contains(".")).parse(text) else {
    throw DecodingError.dataCorrupted(
      DecodingError.Context(
        codingPath: decoder.codingPath, debugDescription: "\(quoted(text)) is not an ISO 8601 date and time"))
  }
  return date
}
