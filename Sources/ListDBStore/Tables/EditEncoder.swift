/// What an edit can have of its items when it is written as bytes.
protocol EncodableItem: EditedItem {
  static func put(_ items: [Self], to encoder: inout EditEncoder)
  /// There is at least one.
  static func read(from decoder: inout EditDecoder) throws -> [Self]
}

/// Writes edits in the feed's binary format, which docs/architecture.md describes.
struct EditEncoder {
  /// The first byte of an entry. The raw values are part of the file format, in which 7 and 14 were once used.
  enum Tag: Int {
    case list = 0
    case create = 1
    case drop = 2
    case setHeader = 3
    case insert = 4
    case remove = 5
    case update = 6

    case addSection = 8
    case removeSection = 9
    case setSection = 10
    case moveSection = 11
    case addSlice = 12
    case removeSlice = 13
    case rename = 15
    case grow = 16
    case shrink = 17
    case setReferences = 18
    case setOutline = 19
  }

  private(set) var bytes: [UInt8] = []
  private var list: Key?

  init() { bytes.reserveCapacity(256) }

  static func checksum(of bytes: Bytes, revision: Int, number: Int) -> UInt64 {
    bytes.fingerprint(seed: UInt64(truncatingIfNeeded: revision) &* 0x1_0000_0001 &+ UInt64(truncatingIfNeeded: number))
  }

  /// Ends the blob with its checksum, which also ties it to its place in the feed, and starts a new one.
  mutating func seal(revision: Int, number: Int) -> [UInt8] {
    let checksum: UInt64 = bytes.withUnsafeBufferPointer {
      EditEncoder.checksum(of: $0, revision: revision, number: number)
    }
    withUnsafeBytes(of: checksum.littleEndian) { bytes.append(contentsOf: $0) }
    defer { (bytes, list) = ([], nil) }
    return bytes
  }

  /// Hands over what was written, without a checksum.
  mutating func drain(_ body: ([UInt8]) throws -> Void) rethrows {
    try body(bytes)
    bytes.removeAll(keepingCapacity: bytes.count < ListEditor.runBytes)
  }

  mutating func add<Item: EncodableItem>(_ edit: ListEdit<Item>, in name: Key) {
    if list != name {
      put(.list)
      put(name.text)
      list = name
    }
    switch edit {
    case .create: put(.create)
    case .drop: put(.drop)
    case .setHeader(let old, let new):
      put(.setHeader)
      put(optional: old?.storedText)
      put(optional: new?.storedText)
    case .insert(let spot, let items, let motion):
      put(.insert, spot)
      Item.put(items, to: &self)
      put(motion.rawValue)
    case .remove(let spot, let items, let motion):
      put(.remove, spot)
      Item.put(items, to: &self)
      put(motion.rawValue)
    case .update(let spot, let old, let new):
      put(.update, spot)
      Item.put([old, new], to: &self)
    case .resize(let spot, let delta):
      put(delta < 0 ? .shrink : .grow, spot)
      put(abs(delta))
    case .addSection(let position, let heading):
      put(.addSection)
      put(position)
      put(heading)
    case .removeSection(let position, let heading):
      put(.removeSection)
      put(position)
      put(heading)
    case .setSection(let old, let new):
      put(.setSection)
      put(old)
      put(new)
    case .moveSection(let move):
      put(.moveSection)
      put(move.id.text)
      for number in [move.from, move.to, move.start, move.newStart, move.count] { put(number) }
    case .addSlice(let span): put(.addSlice, span)
    case .removeSlice(let span): put(.removeSlice, span)
    case .rename(let old, let new):
      put(.rename)
      put(old.description)
      put(new.description)
    case .setReferences(let references):
      put(.setReferences)
      put(JSON(elements: references.map(\.json)).text)
    case .setOutline(let isSet):
      put(.setOutline)
      put(isSet ? 1 : 0)
    }
  }

  mutating func put(_ number: Int) {
    var rest: UInt = UInt(number)
    while rest >= 0x80 {
      bytes.append(UInt8(truncatingIfNeeded: rest) | 0x80)
      rest >>= 7
    }
    bytes.append(UInt8(rest))
  }

  mutating func put(_ text: String) {
    put(text.utf8.count)
    bytes.append(text)
  }

  mutating func put(optional text: String?) {
    put(text.map { $0.utf8.count + 1 } ?? 0)
    if let text { bytes.append(text) }
  }

  mutating func put(_ record: Record) {
    put(record.id)
    put(optional: record.kind)
    put(record.storedText)
  }

  mutating func reserveRoom(for count: Int) { bytes.reserveCapacity(bytes.count + count) }

  private mutating func put(_ tag: Tag) { put(tag.rawValue) }

  private mutating func put(_ tag: Tag, _ spot: Spot) {
    put(tag)
    put(spot.section.text)
    put(spot.row)
    put(spot.slot)
    put(spot.index)
  }

  private mutating func put(_ heading: Heading) {
    put(heading.id.text)
    put(optional: heading.header?.storedText)
    put(optional: heading.footer?.storedText)
    put(heading.isCollapsed ? 1 : 0)
  }

  private mutating func put(_ tag: Tag, _ span: SliceSpan) {
    put(tag)
    put(span.name.text)
    put(span.section.text)
    for number in [span.rows.lowerBound, span.rows.count, span.open, span.close] { put(number) }
  }
}
