/// A JSON value, kept as text so that key order and the digits of numbers survive.
///
/// Two values are equal if they differ only in key order, white space or the spelling of escapes.
/// A string literal makes a JSON string; use ``init(parsing:)`` for JSON text.
///
/// ```swift
/// let track: JSON = ["id": "a", "title": "Aria", "plays": 3]
/// let title = track["title"]?.string
/// let model = try track.decode(Track.self)
/// ```
public struct JSON: Sendable, Hashable, CustomStringConvertible {
  /// Equality is declared here, out of sight. As a member of `JSON`, which any literal can be, it would let `"a" == 5` compile.
  @usableFromInline
  struct Storage: Sendable, Hashable {
    @usableFromInline let text: String
    @usableFromInline var isLegacy: Bool = false

    @usableFromInline
    static func == (left: Storage, right: Storage) -> Bool {
      if left.text.utf8.count != right.text.utf8.count { return false }
      if left.text.hasSameBytes(as: right.text) { return true }
      let (left, right): (JSON, JSON) = (JSON(trusted: left.text), JSON(trusted: right.text))
      return left.byteSum == right.byteSum && left.sortedText.hasSameBytes(as: right.sortedText)
    }

    @usableFromInline
    func hash(into hasher: inout Hasher) { hasher.combine(Key(JSON(trusted: text).sortedText)) }
  }

  @usableFromInline var storage: Storage

  /// The value as compact JSON text. It is always valid.
  @inlinable public var text: String { storage.text }

  /// JSON's `null`.
  public static let null: JSON = JSON(trusted: "null")

  /// Parses JSON text.
  public init(parsing text: String) throws { self = try text.withBytes { try JSON(bytes: $0) } }

  /// A JSON string.
  public init(string: String) {
    // Short text that needs no escape fits in a `String` itself, which spares two allocations.
    if string.utf8.count <= 13, string.utf8.allSatisfy({ $0 >= .space && $0 != .quote && $0 != .backslash }) {
      self.init(trusted: "\"" + string + "\"")
      return
    }
    var bytes: [UInt8] = []
    bytes.reserveCapacity(string.utf8.count + 2)
    JSONString.append(string, to: &bytes)
    self.init(trusted: bytes)
  }

  /// A JSON number.
  public init(int: Int) { self.init(trusted: String(int)) }

  /// `true` or `false`.
  public init(bool: Bool) { self.init(trusted: bool ? "true" : "false") }

  /// A JSON array.
  public init(elements: [JSON]) { self.init(trusted: "[" + elements.map(\.text).joined(separator: ",") + "]") }

  /// A JSON object with its keys in this order. A member whose value is `nil` is left out.
  public init(members: [(key: String, value: JSON?)]) {
    var bytes: [UInt8] = []
    bytes.reserveCapacity(members.reduce(2) { $0 + $1.key.utf8.count + ($1.value?.text.utf8.count ?? 0) + 4 })
    bytes.append(.openBrace)
    for (key, value) in members {
      guard let value else { continue }
      if bytes.count > 1 { bytes.append(.comma) }
      JSONString.append(key, to: &bytes)
      bytes.append(.colon)
      bytes.append(value.text)
    }
    bytes.append(.closeBrace)
    self.init(trusted: bytes)
  }

  /// Parses UTF-8. `envelope` is the depth allowed on top of a value's, for the edit or record around it.
  package init(bytes: Bytes, envelope: Int = 0) throws {
    let isCompact: Bool = try JSONScanner.scan(bytes, maximumDepth: Limits.valueDepth + envelope)
    guard let text = isCompact ? String(exactly: bytes) : String(exactly: JSONString.compact(bytes)) else {
      throw ListDBError(.invalidJSON, "invalid JSON: the text is not UTF-8")
    }
    self.init(trusted: text)
  }

  /// Whether bytes are a value in our own spelling, but for their encoding. It makes no copy of them.
  package static func isCompact(_ bytes: Bytes) -> Bool {
    (try? JSONScanner.scan(bytes, maximumDepth: Limits.valueDepth)) == true
  }

  /// Whether bytes may be what ``init(damaged:)`` made.
  package static func standsForDamage(_ bytes: Bytes) -> Bool { bytes.starts(with: #"{"damaged":"#.utf8) }

  /// What stands in the feed for a stored value that is not JSON: `{"damaged":TEXT}`. Undo brings this back.
  package init(damaged bytes: Bytes) {
    // An escape takes up to six bytes, and the result must be within the limit.
    let text: String = .init(decoding: bytes.prefix(Limits.valueBytes / 8), as: UTF8.self)
    self.init(members: [("damaged", JSON(string: text))])
  }

  package init(trusted text: String) { storage = Storage(text: text) }

  package init(trusted bytes: some Collection<UInt8>) { self.init(trusted: String(decoding: bytes, as: UTF8.self)) }

  /// The same as ``text``.
  public var description: String { text }

  /// Another order of the same parts has the same sum, so this tells most values apart without sorting them.
  package var byteSum: Int { text.withBytes { $0.reduce(0) { $0 &+ Int($1) } } }

  /// The text with every object's keys in byte order.
  package var sortedText: String {
    guard text.utf8.contains(.openBrace), firstByte != .quote else { return text }
    return text.withBytes { bytes in
      var output: [UInt8] = []
      output.reserveCapacity(bytes.count)
      JSON.appendSorted(bytes, depth: 0, to: &output)
      return String(decoding: output, as: UTF8.self)
    }
  }

  private static func appendSorted(_ bytes: Bytes, depth: Int, to output: inout [UInt8]) {
    let isObject: Bool = bytes[0] == .openBrace
    guard isObject || bytes[0] == .openBracket, depth <= Limits.valueDepth else {
      return output.append(contentsOf: bytes)
    }
    var parts: [(key: Bytes, value: Bytes)] = []
    forEachPart(of: bytes) { parts.append(($0, $1)) }
    if isObject { parts.sort { $0.key.lexicographicallyPrecedes($1.key) } }
    output.append(bytes[0])
    for (number, part) in parts.enumerated() {
      if number > 0 { output.append(.comma) }
      output.append(contentsOf: part.key)
      if isObject { output.append(.colon) }
      appendSorted(part.value, depth: depth + 1, to: &output)
    }
    output.append(bytes[bytes.count - 1])
  }
}

extension JSON: ExpressibleByStringInterpolation, ExpressibleByIntegerLiteral, ExpressibleByBooleanLiteral,
  ExpressibleByArrayLiteral, ExpressibleByDictionaryLiteral
{
  /// A JSON string.
  public init(stringLiteral value: String) { self.init(string: value) }

  /// A JSON number.
  public init(integerLiteral value: Int) { self.init(int: value) }

  /// `true` or `false`.
  public init(booleanLiteral value: Bool) { self.init(bool: value) }

  /// A JSON array.
  public init(arrayLiteral elements: JSON...) { self.init(elements: elements) }

  /// A JSON object with its keys in this order. A member whose value is `nil` is left out.
  public init(dictionaryLiteral members: (String, JSON?)...) { self.init(members: members) }
}
