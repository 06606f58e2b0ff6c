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

/// A field, made ready to be read from many items.
struct FieldReader {
  /// A key as compact JSON spells it, and as an index into an array.
  private typealias Step = (literal: [UInt8], index: Int?)

  let root: ListField.Root
  private let steps: [Step]

  init(_ field: ListField) {
    root = field.root
    steps = field.keys.map { (Array(JSON(string: $0.text).text.utf8), Int($0.text)) }
  }

  @inline(__always)
  func read<Result>(from item: BorrowedItem, in section: Key, _ body: (FieldValue) -> Result) -> Result {
    switch root {
    case .id: return body(.text(item.id))
    case .kind: return body(item.kind.map(FieldValue.text) ?? .null)
    case .section: return section.text.withBytes { body(.text($0)) }
    case .value:
      guard let json = part(of: item.value) else { return body(.null) }
      return FieldValue.read(json, body)
    }
  }

  func part(of value: Bytes) -> Bytes? {
    var current: Bytes = value
    for step in steps {
      guard let next = step.literal.withUnsafeBufferPointer({ Self.part(of: current, at: $0, or: step.index) }) else {
        return nil
      }
      current = next
    }
    return current
  }

  /// As everywhere, the last of an object's members with one key counts.
  private static func part(of parent: Bytes, at literal: Bytes, or index: Int?) -> Bytes? {
    guard parent[0] == .openBrace || (parent[0] == .openBracket && index != nil) else { return nil }
    var found: Bytes?
    var position: Int = 0
    JSON.forEachPart(of: parent) { key, value in
      if key.isEmpty ? position == index : sameBytes(key, literal) { found = value }
      position += 1
    }
    return found
  }
}

extension ListField {
  /// What an item has in this field, or `nil` if it is missing.
  package func value(in item: StoredItem) -> JSON? {
    switch root {
    case .id: JSON(string: item.id)
    case .kind: item.kind.map { JSON(string: $0) }
    case .section: JSON(string: item.section)
    case .value: item.value.text.withBytes { FieldReader(self).part(of: $0).map { JSON(trusted: $0) } }
    }
  }
}
