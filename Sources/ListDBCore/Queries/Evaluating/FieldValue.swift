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

  /// The same, or a number if it is text that is spelled as one.
  var numeric: FieldValue {
    if case .text(let text) = self, let number = DecimalNumber(text) { .number(number) } else { self }
  }

  /// Appends bytes that sort as the values do. No key starts another, so those of several fields can be joined.
  func appendKey(to key: inout [UInt8]) {
    switch self {
    case .null: key.append(0)
    case .bool(let isTrue): key.append(isTrue ? 2 : 1)
    case .number(let number):
      key.append(3)
      number.appendKey(to: &key)
    case .text(let text):
      key.append(4)
      Self.appendTerminated(to: &key) { TextFolding.append(text, to: &$0) }
      Self.appendTerminated(to: &key) { $0.append(contentsOf: text) }
    case .compound: key.append(5)
    }
  }

  /// UTF-8 has no byte 255, so adding 1 to each frees 0 to mark the end.
  private static func appendTerminated(to key: inout [UInt8], _ appendText: (inout [UInt8]) -> Void) {
    let start: Int = key.count
    appendText(&key)
    key.withUnsafeMutableBufferPointer { bytes in
      for offset in start..<bytes.count { bytes[offset] &+= 1 }
    }
    key.append(0)
  }
}
