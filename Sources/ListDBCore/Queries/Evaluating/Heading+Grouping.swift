/// The section that a value is grouped into: its id is the value's text, and its header is the value.
///
/// Ids must be unique, so values with one text share a section. Null and empty text do, without a header. So do the
/// number 1 and the text `1`, and the header is then the one that is not text. A UUID is in capitals, as `Codable` has it.
extension Heading {
  init(grouping value: FieldValue) {
    var header: JSON? = value.json.nonNull
    if case .text(let text) = value, text.isEmpty || text.isUUID {
      header = text.isEmpty ? nil : JSON(string: String(decoding: text, as: UTF8.self).uppercased())
    }
    self.init(id: Self.id(for: header.map { $0.string ?? $0.text } ?? ""), header: header)
  }

  /// The id alone, which for plain text takes no JSON.
  static func id(grouping value: FieldValue) -> Key {
    guard case .text(let text) = value, !text.isUUID else { return Heading(grouping: value).id }
    return id(for: String(decoding: text, as: UTF8.self))
  }

  package init(grouping value: JSON) { self = FieldValue.read(value, Heading.init(grouping:)) }

  /// Whether another value's heading, with the same id, would take its place.
  var mayGiveWay: Bool { header?.firstByte == .quote }

  /// Bytes that sort as the groups of a plain, ascending query do.
  package var groupKey: [UInt8] { SortKeyWriter(ListSort(ListField(root: .value)), in: .utc).key(ofGroup: self) }

  /// A text that is too long for an id must not fail the write that brings it, so it is cut and told apart by a hash.
  private static func id(for text: String) -> Key {
    guard text.utf8.count > Limits.nameBytes else { return Key(text) }
    let hash: UInt64 = text.withBytes { $0.fingerprint(seed: 0) }
    return Key(String(String.UnicodeScalarView(text.unicodeScalars.prefix(200))) + "…" + String(hash, radix: 16))
  }
}
