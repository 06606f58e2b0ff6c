/// Reads what ``EditEncoder`` wrote. Any other bytes give an error.
struct EditDecoder {
  private let bytes: Bytes
  private var offset: Int = 0
  /// By their number. A few bytes stand for a whole run of a load, so the runs share them.
  private var standIns: [Int: [Record]] = [:]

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

  private static var malformed: ListDBError { .corrupt("a feed entry is malformed") }

  mutating func edits() throws -> [(list: Key, edit: ResolvedEdit)] {
    var edits: [(list: Key, edit: ResolvedEdit)] = []
    var list: Key?
    while !isAtEnd {
      guard let tag = try EditEncoder.Tag(rawValue: number()) else { throw EditDecoder.malformed }
      if tag == .list {
        list = try key()
      } else if tag == .listing {
        _ = try (spot(), records())
      } else {
        guard let list else { throw EditDecoder.malformed }
        edits.append((list, try edit(tag)))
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

  private mutating func edit(_ tag: EditEncoder.Tag) throws -> ResolvedEdit {
    switch tag {
    case .list, .listing: throw EditDecoder.malformed
    case .create: return .create
    case .drop: return .drop
    case .setHeader: return try .setHeader(old: optionalJSON(), new: optionalJSON())
    case .insert: return try .insert(spot(), records(), motion())
    case .remove: return try .remove(spot(), records(), motion())
    case .hollowInsert:
      let (spot, count): (Spot, Int) = try (spot(), number())
      guard (1...ListEditor.runLength).contains(count) else { throw EditDecoder.malformed }
      let records: [Record] = standIns[count] ?? Record.unknown(count: count)
      standIns[count] = records
      return try .insert(spot, records, motion())
    case .update:
      let (spot, pair): (Spot, [Record]) = try (spot(), records())
      guard pair.count == 2, !pair[0].isHollow else { throw EditDecoder.malformed }
      return .update(spot, old: pair[0], new: pair[1])
    case .addSection: return try .addSection(number(), heading())
    case .removeSection: return try .removeSection(number(), heading())
    case .setSection: return try .setSection(old: heading(), new: heading())
    case .moveSection:
      return try .moveSection(
        SectionMove(id: key(), from: number(), to: number(), start: number(), newStart: number(), count: number()))
    case .addSlice: return try .addSlice(span())
    case .removeSlice: return try .removeSlice(span())
    case .rename: return try .rename(from: Target(key().text), to: Target(key().text))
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
    guard let json = try? JSON(bytes: bytes) else { throw malformed }
    return json
  }

  private mutating func optionalJSON() throws -> JSON? { try optionalBytes().map(EditDecoder.json) }

  private mutating func motion() throws -> Motion {
    guard let motion = try Motion(rawValue: number()) else { throw EditDecoder.malformed }
    return motion
  }

  private mutating func spot() throws -> Spot {
    try Spot(section: key(), row: number(), slot: number(), index: number())
  }

  private mutating func records() throws -> [Record] {
    let count: Int = try number()
    guard count > 0, count <= bytes.count - offset else { throw EditDecoder.malformed }
    return try (0..<count).map { _ in
      let (id, kind, value): (String, String?, Bytes) = try (key().text, optionalText(), take(number()))
      return value.isEmpty ? Record(hollow: id) : Record(id: id, kind: kind, value: try EditDecoder.json(value))
    }
  }

  private mutating func heading() throws -> Heading {
    try Heading(id: key(), header: optionalJSON(), footer: optionalJSON(), isCollapsed: number() != 0)
  }

  private mutating func span() throws -> SliceSpan {
    let (name, section, start): (Key, Key, Int) = try (key(), key(), number())
    return try SliceSpan(name: name, section: section, rows: start..<start + number(), open: number(), close: number())
  }
}
