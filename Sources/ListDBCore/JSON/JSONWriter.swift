/// Writes nested JSON in one pass. Building it from ``JSON`` values would copy each part again at every level.
package struct JSONWriter {
  private var bytes: [UInt8] = []

  package static func json(_ body: (inout JSONWriter) -> Void) -> JSON {
    var writer: JSONWriter = .init()
    writer.bytes.reserveCapacity(1024)
    body(&writer)
    return JSON(trusted: writer.bytes)
  }

  /// Each of these writes a member if it has a key, and else an element. A `nil` is left out.
  package mutating func add(_ key: StaticString? = nil, string: String?) {
    guard let string else { return }
    begin(key)
    JSONString.append(string, to: &bytes)
  }

  package mutating func add(_ key: StaticString? = nil, json: JSON?) {
    guard let json else { return }
    begin(key)
    bytes.append(json.text)
  }

  package mutating func add(_ key: StaticString? = nil, int: Int?) { add(key, json: int.map(JSON.init(int:))) }

  /// Only `true` is written.
  package mutating func add(_ key: StaticString, flag: Bool) { if flag { add(key, json: true) } }

  package mutating func object(_ key: StaticString? = nil, _ members: (inout JSONWriter) -> Void) {
    begin(key)
    bytes.append(.openBrace)
    members(&self)
    bytes.append(.closeBrace)
  }

  package mutating func array(_ key: StaticString? = nil, _ elements: (inout JSONWriter) -> Void) {
    begin(key)
    bytes.append(.openBracket)
    elements(&self)
    bytes.append(.closeBracket)
  }

  private mutating func begin(_ key: StaticString?) {
    if let last = bytes.last, last != .openBrace, last != .openBracket { bytes.append(.comma) }
    guard let key else { return }
    bytes.append(.quote)
    key.withUTF8Buffer { bytes.append(contentsOf: $0) }
    bytes.append(.quote)
    bytes.append(.colon)
  }
}
