/// Reads what ``EditEncoder`` wrote. Any other bytes give an error.
struct EditDecoder {
  private let bytes: Bytes
  private var offset: Int = 0
  init(_ bytes: Bytes) { self.bytes = bytes }

  /// Checks a sealed blob's checksum and reads what precedes it.
  init(sealed: Bytes, revision: Int, number: Int) throws {
    bytes = sealed.part(0..<max(0, sealed.count - 8))
    guard sealed.count >= 8,
      UnsafeRawBufferPointer(sealed).loadUnaligned(fromByteOffset: bytes.count, as: UInt64.self).littleEndian
        == EditEncoder.checksum(of: bytes, revision: revision, number: number)
    else { throw ListDBError.corrupt("the feed entry of revision \(revision) fails its checksum") }
  }

  var isAtEnd: Bool { offset == bytes.count }

  var remainingCount: Int { bytes.count - offset }

  static var malformed: ListDBError { .corrupt("a feed entry is malformed") }

  /// `other` reads an entry whose tag is not in today's format, and gives its edit if it is one.
  mutating func edits<Item: EncodableItem>(
    other: (_ tag: Int, inout EditDecoder) throws -> ListEdit<Item>? = { _, _ in throw malformed }
  ) throws -> [(list: Key, edit: ListEdit<Item>)] {
    var edits: [(list: Key, edit: ListEdit<Item>)] = []
    var list: Key?
    while !isAtEnd {
      let tag: Int = try number()
      if tag == EditEncoder.Tag.list.rawValue {
        list = try key()
      } else if let edit: ListEdit<Item> = try EditEncoder.Tag(rawValue: tag).map({ try edit($0) }) ?? other(tag, &self)
      {
        guard let list else { throw EditDecoder.malformed }
        edits.append((list, edit))
      }
    }
    return edits
  }

  /// At most seven bytes, so that sums of numbers cannot overflow.
  mutating func number() throws -> Int {
    var value: Int = 0
    for shift in stride(from: 0, to: 49, by: 7) where offset < bytes.count {
      value |= Int(bytes[offset] & 0x7F) << shift
      offset += 1
      if bytes[offset - 1] < 0x80 { return value }
    }
    throw EditDecoder.malformed
  }

  mutating func key() throws -> Key { Key(String(decoding: try take(number()), as: UTF8.self)) }

  mutating func optionalText() throws -> String? { try optionalBytes().map { String(decoding: $0, as: UTF8.self) } }

  /// An undo step and the feed of format 2 can leave a value out, which makes it a placeholder.
  mutating func record() throws -> Record {
    let (id, kind): (String, String?) = try (key().text, optionalText())
    let (nesting, value): (Bytes, Bytes) = Nesting.split(try take(number()))
    let record: Record =
      value.isEmpty ? Record(placeholderFor: id) : Record(id: id, kind: kind, value: try EditDecoder.json(value))
    return record.nested(Nesting(stored: nesting))
  }

  private mutating func edit<Item: EncodableItem>(_ tag: EditEncoder.Tag) throws -> ListEdit<Item> {
    switch tag {
    case .list: throw EditDecoder.malformed
    case .create: return .create
    case .drop: return .drop
    case .setHeader: return try .setHeader(old: optionalJSON(), new: optionalJSON())
    case .insert: return try .insert(spot(), Item.read(from: &self), motion())
    case .remove: return try .remove(spot(), Item.read(from: &self), motion())
    case .update:
      let (spot, pair): (Spot, [Item]) = try (spot(), Item.read(from: &self))
      guard pair.count == 2 else { throw EditDecoder.malformed }
      return .update(spot, old: pair[0], new: pair[1])
    case .grow, .shrink:
      let (spot, count): (Spot, Int) = try (spot(), number())
      guard (1..<1 << 31).contains(count) else { throw EditDecoder.malformed }
      return .resize(spot, by: tag == .grow ? count : -count)
    case .addSection: return try .addSection(number(), heading())
    case .removeSection: return try .removeSection(number(), heading())
    case .setSection: return try .setSection(old: heading(), new: heading())
    case .moveSection:
      return try .moveSection(
        SectionMove(id: key(), from: number(), to: number(), start: number(), newStart: number(), count: number()))
    case .addSlice: return try .addSlice(span())
    case .removeSlice: return try .removeSlice(span())
    case .rename: return try .rename(from: Target(key().text), to: Target(key().text))
    case .setReferences:
      guard let references = try [ListReference](json: Self.json(take(number()))) else { throw EditDecoder.malformed }
      return .setReferences(references)
    case .setOutline: return try .setOutline(number() != 0)
    }
  }

  private mutating func take(_ length: Int) throws -> Bytes {
    guard length <= bytes.count - offset else { throw EditDecoder.malformed }
    offset += length
    return bytes.part(offset - length..<offset)
  }

  private mutating func optionalBytes() throws -> Bytes? {
    let length: Int = try number()
    return length == 0 ? nil : try take(length - 1)
  }

  private static func json(_ bytes: Bytes) throws -> JSON {
    guard let json = try? JSON(stored: bytes) else { throw malformed }
    return json
  }

  private mutating func optionalJSON() throws -> JSON? { try optionalBytes().map(EditDecoder.json) }

  mutating func motion() throws -> Motion {
    guard let motion = try Motion(rawValue: number()) else { throw EditDecoder.malformed }
    return motion
  }

  mutating func spot() throws -> Spot {
    try Spot(section: key(), row: number(), slot: number(), index: number())
  }

  private mutating func heading() throws -> Heading {
    try Heading(id: key(), header: optionalJSON(), footer: optionalJSON(), isCollapsed: number() != 0)
  }

  private mutating func span() throws -> SliceSpan {
    let (name, section, start): (Key, Key, Int) = try (key(), key(), number())
    return try SliceSpan(name: name, section: section, rows: start..<start + number(), open: number(), close: number())
  }
}
