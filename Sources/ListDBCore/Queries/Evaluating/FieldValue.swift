/// What an item has in a field. Its bytes are borrowed.
enum FieldValue {
  case null
  case bool(Bool)
  case number(DecimalNumber)
  /// Without quotes or escapes.
  case text(Bytes)
  /// An array or an object, as JSON.
  case compound(Bytes)

  /// Reads compact JSON.
  @inline(__always)
  static func read<Result>(_ json: Bytes, _ body: (FieldValue) -> Result) -> Result {
    switch json[0] {
    case .quote: JSONString.withText(of: json) { body(.text($0)) }
    case .openBrace, .openBracket: body(.compound(json))
    case UInt8(ascii: "t"), UInt8(ascii: "f"): body(.bool(json[0] == UInt8(ascii: "t")))
    default: body(DecimalNumber(json).map(FieldValue.number) ?? .null)
    }
  }

  static func read<Result>(_ json: JSON, _ body: (FieldValue) -> Result) -> Result {
    json.text.withBytes { read($0, body) }
  }

  /// The same, or a number if it is text that is spelled as one.
  var numeric: FieldValue {
    if case .text(let text) = self, let number = DecimalNumber(text) { .number(number) } else { self }
  }

  /// Null, empty text, `[]` and `{}`.
  var isEmpty: Bool {
    switch self {
    case .null: true
    case .text(let text): text.isEmpty
    case .compound(let json): json.count <= 2
    case .bool, .number: false
    }
  }

  /// A number is a time only in a legacy value, where it is seconds since 2001.
  func time(isLegacy: Bool) -> Timestamp? {
    switch self {
    case .text(let text): Timestamp(text)
    case .number(let number) where isLegacy: number.double.map(Timestamp.init(instant:))
    default: nil
    }
  }

  /// One spelling for all that are the same.
  var json: JSON {
    switch self {
    case .null: .null
    case .bool(let isTrue): JSON(bool: isTrue)
    case .number(let number): number.json
    case .text(let text): JSON(string: String(decoding: text, as: UTF8.self))
    case .compound(let json): (try? JSON(bytes: json)).map { JSON(trusted: $0.sortedText) } ?? .null
    }
  }

  /// For messages.
  var typeName: String {
    switch self {
    case .null: "null"
    case .bool: "a Boolean"
    case .number: "a number"
    case .text(let text): Timestamp(text) == nil ? "text" : "a date"
    case .compound(let json): json[0] == .openBracket ? "an array" : "an object"
    }
  }
}
