#if canImport(FoundationEssentials)
  import FoundationEssentials
#else
  import Foundation
#endif

/// A `Codable` type with a coding of its own, which holds wherever ListDB codes it: alone, in an array or in another model.
/// Every `ListItem` is one.
public protocol ListCodable: Codable {
  /// How it is written as JSON, and how older values are brought up to date. Declare it as a `static let`.
  static var listCoding: ListCoding { get }
}

extension ListCodable {
  /// Keys as they are declared, and dates as ISO 8601. Inside another model, whatever that has.
  public static var listCoding: ListCoding { .standard }
}

/// How a model is written as JSON, and how values that an older version of it wrote are brought up to date.
///
/// ```swift
/// struct Episode: ListItem {
///   static let listCoding = ListCoding(keys: .snakeCase, defaults: ["priority": 0])
///
///   let id: String
///   var published: Date
///   var priority = 0  // added after the first rows were stored
/// }
/// ```
///
/// A nested type takes the styles that it does not state from the model around it. ISO 8601 is read with any offset. A
/// date without a time or an offset is no `Date`: keep it as a `String`, which queries still treat as a date.
///
/// A default stands for a missing field, not for `null`, so an optional that has one is stored as `null` when it is
/// `nil`. Opening an adapter or running a query throws if a default is missing, or if a field has another type in every
/// row. A lazy adapter tries only its first and last row, and a query those of its source.
public struct ListCoding: Sendable {
  /// How a `Date` is spelled.
  public struct Dates: Sendable {
    let encoding: JSONEncoder.DateEncodingStrategy
    let decoding: JSONDecoder.DateDecodingStrategy

    /// Any of Foundation's strategies. The one must read what the other writes.
    public init(encoding: JSONEncoder.DateEncodingStrategy, decoding: JSONDecoder.DateDecodingStrategy) {
      (self.encoding, self.decoding) = (encoding, decoding)
    }

    /// Seconds since 2001, as `Codable` has it.
    public static let secondsSince2001: Dates = .init(encoding: .deferredToDate, decoding: .deferredToDate)
    /// Unix time, with any fraction.
    public static let secondsSince1970: Dates = .init(encoding: .secondsSince1970, decoding: .secondsSince1970)
    /// Whole milliseconds since 1970, as JavaScript and Java have it.
    public static let millisecondsSince1970: Dates = .init(
      encoding: .custom { try ($0.timeIntervalSince1970 * 1000).rounded().encode(to: $1) },
      decoding: .millisecondsSince1970)
    /// Text such as `2026-12-25T10:00:00.000Z`, to the millisecond. It is read with any offset, and without a fraction.
    public static let iso8601: Dates = .init(
      encoding: .custom { try $0.isoText(toMilliseconds: true).encode(to: $1) },
      decoding: .custom { try Date(isoTextIn: $0) })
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
    ///
    /// Capitals in a row are one word, so `imageURL` is `image_url`.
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

  /// A style that is `nil` is that of the model around it, or else the default.
  private(set) var dates: Dates?
  private(set) var data: Binary?
  private(set) var keys: Keys?
  private(set) var nonFiniteNumbers: NonFiniteNumbers?
  /// By their stored names. One that cannot be encoded fails each use of the coding.
  private(set) var defaults: Result<[(key: String, value: JSON)], any Error> = .success([])
  private let declaredDefaults: NamedProperties
  private(set) var upgrade: (@Sendable (JSON) throws -> JSON)?
  let hasUpgradeOrDefaults: Bool
  /// Whether it is used for a legacy value, in which a bare number may be a date, and a nested model has the styles of the
  /// outermost.
  var isForLegacyValue: Bool = false
  /// Whether it is used to find out how a model is stored, in which no `upgrade` has a part.
  var skipsUpgrades: Bool = false

  /// Makes a coding.
  ///
  /// - Parameters:
  ///   - dates: How a `Date` is spelled. By default it is ISO 8601 text, with all the digits that it has.
  ///   - data: How `Data` is spelled.
  ///   - keys: How the names of properties are spelled.
  ///   - nonFiniteNumbers: What becomes of infinity and NaN.
  ///   - defaults: The values of the model's own properties, by their coding keys, for stored values that lack them.
  ///   - upgrade: Brings any stored value up to date before the defaults fill it. It is called each time that a value is
  ///     read, on any thread, so it must leave one that is up to date as it is.
  public init(
    dates: Dates? = nil, data: Binary? = nil, keys: Keys? = nil,
    nonFiniteNumbers: NonFiniteNumbers? = nil, defaults: [String: any Encodable] = [:],
    upgrade: (@Sendable (_ stored: JSON) throws -> JSON)? = nil
  ) {
    (self.dates, self.data, self.keys, self.nonFiniteNumbers) = (dates, data, keys, nonFiniteNumbers)
    (self.upgrade, hasUpgradeOrDefaults) = (upgrade, upgrade != nil || !defaults.isEmpty)
    declaredDefaults = NamedProperties(values: defaults)
    encodeDefaults()
  }

  var isSnakeCase: Bool { keys?.isSnakeCase == true }
  private var hasStyles: Bool { dates != nil || data != nil || keys != nil || nonFiniteNumbers != nil }

  /// The coding of a type that stands within this one's, or `nil` if it has none of its own.
  func coding(ofNested type: any Any.Type, isOutermost: Bool) -> ListCoding? {
    guard var own = (type as? any ListCodable.Type)?.listCoding, own.hasStyles || own.hasUpgradeOrDefaults else {
      return nil
    }
    let isOverruled: Bool = isForLegacyValue && !isOutermost
    if isOverruled { (own.dates, own.data, own.keys, own.nonFiniteNumbers) = (nil, nil, nil, nil) }
    (own.dates, own.data, own.keys) = (own.dates ?? dates, own.data ?? data, own.keys ?? keys)
    own.nonFiniteNumbers = own.nonFiniteNumbers ?? nonFiniteNumbers
    (own.isForLegacyValue, own.skipsUpgrades) = (isForLegacyValue, skipsUpgrades)
    if skipsUpgrades { own.upgrade = nil }
    if hasStyles || isOverruled { own.encodeDefaults() }
    return own
  }

  private mutating func encodeDefaults() {
    guard !declaredDefaults.values.isEmpty else { return }
    defaults = Result { try encode(declaredDefaults).members ?? [] }
  }
}

extension Date {
  func isoText(toMilliseconds: Bool = false) throws -> String {
    guard let text = Timestamp.text(of: timeIntervalSinceReferenceDate, toMilliseconds: toMilliseconds) else {
      throw ListDBError(.invalidInput, "ISO 8601 has no spelling for a date \(timeIntervalSince1970) seconds from 1970")
    }
    return text
  }

  init(isoTextIn decoder: any Decoder) throws {
    let text: String = try .init(from: decoder)
    let time: Timestamp? = text.withBytes(Timestamp.init)
    guard let time, time.form == .instant else {
      let cause: String =
        time == nil ? "is not an ISO 8601 date and time" : "has no offset, such as Z, and so is no Date"
      throw DecodingError.dataCorrupted(
        DecodingError.Context(codingPath: decoder.codingPath, debugDescription: "\(quoted(text)) \(cause)"))
    }
    self.init(timeIntervalSinceReferenceDate: time.seconds)
  }
}
