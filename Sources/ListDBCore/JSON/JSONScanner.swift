/// Validates JSON text (RFC 8259) without building a tree, and without recursion.
struct JSONScanner {
  private let bytes: Bytes
  private var offset: Int = 0
  private var isCompact: Bool = true

  /// Checks that `bytes` is one JSON value, and says whether it is in our compact spelling already.
  static func scan(_ bytes: Bytes, maximumDepth: Int) throws -> Bool {
    var scanner: JSONScanner = JSONScanner(bytes: bytes)
    // Bit n says whether the container at depth n is an object. It is on the stack, so small values allocate nothing.
    var objects: SIMD4<UInt64> = .zero
    var depth: Int = 0
    while true {
      let first: UInt8 = scanner.peek()
      if first == .openBrace || first == .openBracket {
        guard depth < min(maximumDepth, 256) else { throw Limits.tooDeep }
        scanner.offset += 1
        if scanner.peek() != (first == .openBrace ? .closeBrace : .closeBracket) {
          let bit: UInt64 = 1 << UInt64(depth & 63)
          if first == .openBrace { objects[depth >> 6] |= bit } else { objects[depth >> 6] &= ~bit }
          depth += 1
          if first == .openBrace { try scanner.key() }
          continue
        }
        scanner.offset += 1
      } else {
        try scanner.scalar(first)
      }
      while true {
        let next: UInt8 = scanner.peek()
        if depth == 0 {
          guard scanner.offset == bytes.count else { throw scanner.failure("the end of the text") }
          return scanner.isCompact
        }
        let isObject: Bool = objects[(depth - 1) >> 6] >> UInt64((depth - 1) & 63) & 1 == 1
        if next == .comma {
          scanner.offset += 1
          if scanner.peek() == (isObject ? .closeBrace : .closeBracket) { throw ListDBError.trailingComma() }
          if isObject { try scanner.key() }
          break
        }
        guard next == (isObject ? .closeBrace : .closeBracket) else {
          throw scanner.failure(isObject ? "',' or '}'" : "',' or ']'")
        }
        scanner.offset += 1
        depth -= 1
      }
    }
  }

  private var current: UInt8 { offset < bytes.count ? bytes[offset] : 0 }

  private mutating func peek() -> UInt8 {
    while current.isJSONSpace {
      offset += 1
      isCompact = false
    }
    return current
  }

  private mutating func key() throws {
    guard peek() == .quote else { throw failure("a key in double quotes") }
    try string()
    guard peek() == .colon else { throw failure("':'") }
    offset += 1
  }

  private mutating func scalar(_ first: UInt8) throws {
    switch first {
    case .quote: try string()
    case UInt8(ascii: "t"): try word("true")
    case UInt8(ascii: "f"): try word("false")
    case UInt8(ascii: "n"): try word("null")
    case .minus, UInt8(ascii: "0")...UInt8(ascii: "9"): try number()
    default: throw failure("a value")
    }
  }

  private mutating func word(_ word: String) throws {
    guard bytes[offset...].starts(with: word.utf8) else { throw failure("a value") }
    offset += word.utf8.count
  }

  private mutating func number() throws {
    if current == .minus { offset += 1 }
    if current == UInt8(ascii: "0") { offset += 1 } else { try digits() }
    if current == UInt8(ascii: ".") {
      offset += 1
      try digits()
    }
    if current.lowerCased == UInt8(ascii: "e") {
      offset += 1
      if current == .minus || current == UInt8(ascii: "+") { offset += 1 }
      try digits()
    }
  }

  private mutating func digits() throws {
    guard current.isDigit else { throw failure("a digit") }
    while current.isDigit { offset += 1 }
  }

  private mutating func string() throws {
    offset += 1
    while true {
      let byte: UInt8 = current
      guard byte >= 0x20 else { throw failure("a closing quote") }
      offset += 1
      if byte == .quote { return }
      guard byte == .backslash else { continue }
      if current == UInt8(ascii: "u") {
        guard JSONString.codeUnit(bytes, at: offset + 1) != nil else { throw failure("four hexadecimal digits") }
        isCompact = false
        offset += 5
      } else {
        guard JSONString.unescaped(current) != nil else { throw failure("an escape such as \\n") }
        if current == UInt8(ascii: "/") { isCompact = false }
        offset += 1
      }
    }
  }

  private func failure(_ expected: String) -> ListDBError {
    let found: String =
      offset < bytes.count ? quoted(String(decoding: bytes[offset...].prefix(16), as: UTF8.self)) : "the end"
    return ListDBError(.invalidJSON, "invalid JSON: expected \(expected) at byte \(offset + 1), but found \(found)")
  }
}

extension ListDBError {
  package static func trailingComma(line: Int? = nil) -> ListDBError {
    ListDBError(.invalidJSON, "invalid JSON: there is a trailing comma after a value; take it out", line: line)
  }
}
