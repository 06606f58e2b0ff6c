/// The spelling of JSON strings. Ours escapes only what it must, so equal strings have equal bytes.
package enum JSONString {
  package static func append(_ text: String, to output: inout [UInt8]) {
    output.append(.quote)
    text.withBytes { bytes in
      var start: Int = 0
      for offset in bytes.indices where needsEscape(bytes[offset]) {
        output.append(contentsOf: bytes.part(start..<offset))
        appendEscape(UInt32(bytes[offset]), to: &output)
        start = offset + 1
      }
      output.append(contentsOf: bytes.part(start..<bytes.count))
    }
    output.append(.quote)
  }

  /// The text of a quoted string. Half of a surrogate pair becomes U+FFFD.
  static func decode(_ literal: Bytes) -> String {
    let body: Bytes = inside(literal)
    guard body.contains(.backslash) else { return String(decoding: body, as: UTF8.self) }
    var output: [UInt8] = []
    var offset: Int = 0
    while offset < body.count {
      if body[offset] == .backslash {
        UTF8.encode(Unicode.Scalar(readEscape(body, at: &offset)) ?? "\u{FFFD}") { output.append($0) }
      } else {
        output.append(body[offset])
        offset += 1
      }
    }
    return String(decoding: output, as: UTF8.self)
  }

  /// The same as bytes, which are copied only if they have escapes.
  @inline(__always)
  static func withText<Result>(of literal: Bytes, _ body: (Bytes) -> Result) -> Result {
    let text: Bytes = inside(literal)
    return text.contains(.backslash) ? decode(literal).withBytes(body) : body(text)
  }

  /// The offset just past the string whose opening quote is at `start`, or the end if it is never closed.
  @inline(__always)
  static func end(ofLiteralAt start: Int, in bytes: Bytes) -> Int {
    var offset: Int = start &+ 1
    while offset < bytes.count {
      if offset &+ 8 <= bytes.count {
        let plainCount: Int = countBeforeQuoteOrBackslash(in: bytes.word(at: offset))
        offset &+= plainCount
        if plainCount == 8 { continue }
      }
      let byte: UInt8 = bytes[offset]
      offset &+= 1
      if byte == .quote { return offset }
      if byte == .backslash { offset &+= 1 }
    }
    return bytes.count
  }

  /// Looks at eight bytes at once. Subtracting 1 from each sets the top bit of the first that is 0.
  @inline(__always)
  private static func countBeforeQuoteOrBackslash(in word: UInt64) -> Int {
    let ones: UInt64 = 0x0101_0101_0101_0101
    let (quotes, backslashes): (UInt64, UInt64) = (
      word ^ ones &* UInt64(UInt8.quote), word ^ ones &* UInt64(UInt8.backslash)
    )
    return ((((quotes &- ones) & ~quotes) | ((backslashes &- ones) & ~backslashes)) & (ones << 7)).trailingZeroBitCount
      / 8
  }

  @inline(__always)
  private static func inside(_ literal: Bytes) -> Bytes {
    literal.part(literal.count < 2 ? 0..<0 : 1..<literal.count - 1)
  }

  /// Rewrites valid JSON without white space, and with our spelling of escapes.
  static func compact(_ bytes: Bytes) -> [UInt8] {
    var output: [UInt8] = []
    output.reserveCapacity(bytes.count)
    var offset: Int = 0
    var isInString: Bool = false
    while offset < bytes.count {
      let byte: UInt8 = bytes[offset]
      if byte == .backslash {
        let code: UInt32 = readEscape(bytes, at: &offset)
        if let scalar = Unicode.Scalar(code), code > 0x7F || !needsEscape(UInt8(code)) {
          UTF8.encode(scalar) { output.append($0) }
        } else {
          appendEscape(code, to: &output)
        }
        continue
      }
      if byte == .quote { isInString.toggle() }
      if isInString || !byte.isJSONSpace { output.append(byte) }
      offset += 1
    }
    return output
  }

  static func codeUnit(_ bytes: Bytes, at offset: Int) -> UInt32? {
    guard offset + 4 <= bytes.count else { return nil }
    var unit: UInt32 = 0
    for byte in bytes[offset..<offset + 4] {
      guard byte.isDigit || byte.lowerCased &- 0x61 < 6 else { return nil }
      unit = unit << 4 | UInt32(byte.isDigit ? byte - 0x30 : byte.lowerCased - 0x57)
    }
    return unit
  }

  static func unescaped(_ letter: UInt8) -> UInt8? {
    letter == UInt8(ascii: "/") ? letter : shortEscapes.first { $0.letter == letter }?.byte
  }

  private static let shortEscapes: [(byte: UInt8, letter: UInt8)] = Array(
    zip("\"\\\n\r\t\u{8}\u{C}".utf8, "\"\\nrtbf".utf8))

  static func needsEscape(_ byte: UInt8) -> Bool { byte < 0x20 || byte == .quote || byte == .backslash }

  private static func appendEscape(_ code: UInt32, to output: inout [UInt8]) {
    output.append(.backslash)
    if let short = shortEscapes.first(where: { $0.byte == code }) {
      output.append(short.letter)
    } else {
      output.append("u" + String(0x10000 + code, radix: 16).dropFirst())
    }
  }

  /// Reads the escape at `offset`, joining a surrogate pair. One that is not valid gives 0.
  private static func readEscape(_ bytes: Bytes, at offset: inout Int) -> UInt32 {
    guard offset + 1 < bytes.count else {
      offset += 1
      return 0
    }
    guard bytes[offset + 1] == UInt8(ascii: "u"), let unit = codeUnit(bytes, at: offset + 2) else {
      offset += 2
      return UInt32(unescaped(bytes[offset - 1]) ?? 0)
    }
    offset += 6
    guard unit & 0xFC00 == 0xD800, bytes[offset...].starts(with: "\\u".utf8),
      let low = codeUnit(bytes, at: offset + 2), low & 0xFC00 == 0xDC00
    else { return unit }
    offset += 6
    return 0x10000 + (unit & 0x3FF) << 10 + (low & 0x3FF)
  }
}
