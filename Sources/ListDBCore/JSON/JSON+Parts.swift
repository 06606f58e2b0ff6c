extension JSON {
  /// The text of a string, or `nil` for any other value.
  public var string: String? { firstByte == .quote ? text.withBytes(JSONString.decode) : nil }

  /// A number that is written as an integer and fits in `Int`, or `nil` for any other value.
  public var int: Int? { Int(text) }

  /// A Boolean, or `nil` for any other value.
  public var bool: Bool? { Bool(text) }

  /// Whether this is `null`.
  public var isNull: Bool { firstByte == UInt8(ascii: "n") }

  /// The elements of an array, or `nil` for any other value. O(n).
  public var elements: [JSON]? {
    guard firstByte == .openBracket else { return nil }
    var elements: [JSON] = []
    elements.reserveCapacity(8)
    text.withBytes { JSON.forEachPart(of: $0) { _, value in elements.append(part(value)) } }
    return elements
  }

  /// The members of an object in their order, or `nil` for any other value. O(n).
  public var members: [(key: String, value: JSON)]? {
    guard firstByte == .openBrace else { return nil }
    var members: [(key: String, value: JSON)] = []
    members.reserveCapacity(8)
    text.withBytes { JSON.forEachPart(of: $0) { members.append((JSONString.decode($0), part($1))) } }
    return members
  }

  /// An object's last member with this key. O(n).
  public subscript(key: String) -> JSON? {
    guard firstByte == .openBrace else { return nil }
    var found: JSON?
    text.withBytes { bytes in
      JSON.forEachPart(of: bytes) { if JSONString.decode($0).hasSameBytes(as: key) { found = part($1) } }
    }
    return found
  }

  /// The result of applying `patch` as a JSON merge patch (RFC 7386). Keys that stay keep their order.
  public func merging(_ patch: JSON) -> JSON {
    guard let changes = patch.members else { return patch }
    var result: [(key: String, value: JSON?)] = []
    // Within `JSON`, a bare `Key` may be that of its dictionary literals.
    var positions: [ListDBCore.Key: Int] = [:]
    func position(of key: String) -> Int {
      if let known = positions[.init(key)] { return known }
      positions[.init(key)] = result.count
      result.append((key, nil))
      return result.count - 1
    }
    for (key, value) in members ?? [] { result[position(of: key)].value = value }
    for (key, change) in changes {
      let index: Int = position(of: key)
      result[index].value = change.isNull ? nil : (result[index].value ?? .null).merging(change)
    }
    return JSON(members: result).markedAsLegacy(if: isLegacy || patch.isLegacy)
  }

  private func part(_ bytes: Bytes) -> JSON { JSON(trusted: bytes).markedAsLegacy(if: isLegacy) }

  package var firstByte: UInt8 { text.utf8.first ?? 0 }

  /// The value as an id: a string's text, or an integer's digits.
  package var idText: String? { string ?? (text.utf8.allSatisfy { $0.isDigit || $0 == .minus } ? text : nil) }

  package var isNumber: Bool { firstByte.isDigit || firstByte == .minus }

  /// `nil` for `null`, which is how edits say "no header".
  package var nonNull: JSON? { isNull ? nil : self }

  /// Visits the parts of a compact array or object. An array's keys are empty.
  @inline(__always)
  static func forEachPart(of bytes: Bytes, _ body: (_ key: Bytes, _ value: Bytes) -> Void) {
    forEachPartRange(of: bytes) { body(bytes.part($0), bytes.part($1)) }
  }

  /// Visits where those parts lie. Even in bytes that are no JSON, each is within them, and no value is empty.
  @inline(__always)
  static func forEachPartRange(of bytes: Bytes, _ body: (_ key: Range<Int>, _ value: Range<Int>) -> Void) {
    let isObject: Bool = bytes.first == .openBrace
    var start: Int = 1
    while start < bytes.count &- 1 {
      let keyEnd: Int = isObject ? JSONString.end(ofLiteralAt: start, in: bytes) : start
      let valueStart: Int = isObject ? keyEnd &+ 1 : start
      let valueEnd: Int = end(ofValueAt: valueStart, in: bytes)
      guard valueEnd > valueStart else { return }
      body(start..<keyEnd, valueStart..<valueEnd)
      start = valueEnd &+ 1
    }
  }

  /// The offset of the comma or the closing bracket that follows a value.
  @inline(__always)
  private static func end(ofValueAt start: Int, in bytes: Bytes) -> Int {
    var (offset, depth): (Int, Int) = (start, 0)
    while offset < bytes.count {
      let byte: UInt8 = bytes[offset]
      // A brace and its bracket differ only in this bit.
      let bracket: UInt8 = byte & ~0x20
      if depth == 0 && (byte == .comma || bracket == .closeBracket) { break }
      if bracket == .openBracket { depth &+= 1 } else if bracket == .closeBracket { depth &-= 1 }
      offset = byte == .quote ? JSONString.end(ofLiteralAt: offset, in: bytes) : offset &+ 1
    }
    return offset
  }
}
