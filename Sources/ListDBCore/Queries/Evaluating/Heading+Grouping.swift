/// The section that a value is grouped into: its id is the value's text, and its header is the value.
///
/// Ids must be unique, so values with one text share a section. Null and empty text do, without a header. So do the
/// number 1 and the text `1`, and the header is then the one that is not text.
extension Heading {
  init(grouping value: FieldValue) {
    let header: JSON? =
      switch value {
      case .null: nil
      case .bool(let isTrue): JSON(bool: isTrue)
      case .number(let number): number.json
      case .text(let text): text.isEmpty ? nil : JSON(string: String(decoding: text, as: UTF8.self))
      case .compound(let json): (try? JSON(bytes: json)).map { JSON(trusted: $0.sortedText) }
      }
    self.init(id: Self.id(for: header.map { $0.string ?? $0.text } ?? ""), header: header)
  }

  package init(grouping value: JSON) { self = value.text.withBytes { FieldValue.read($0, Heading.init(grouping:)) } }

  /// Whether another value's heading, with the same id, would take its place.
  var mayGiveWay: Bool { header?.firstByte == .quote }

  /// Bytes that sort as the groups do.
  package var groupKey: [UInt8] {
    var key: [UInt8] = []
    (header ?? .null).text.withBytes { FieldValue.read($0) { $0.appendKey(to: &key) } }
    // Arrays and objects tie, but their sections need an order.
    if header?.firstByte == .openBrace || header?.firstByte == .openBracket { key.append(id.text) }
    return key
  }

  /// A text that is too long for an id must not fail the write that brings it, so it is cut and told apart by a hash.
  private static func id(for text: String) -> Key {
    guard text.utf8.count > Limits.nameBytes else { return Key(text) }
    let hash: UInt64 = text.withBytes { $0.fingerprint(seed: 0) }
    return Key(String(String.UnicodeScalarView(text.unicodeScalars.prefix(200))) + "…" + String(hash, radix: 16))
  }
}
