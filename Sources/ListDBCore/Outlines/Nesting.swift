/// Where an item stands in an outline: its parent, its depth, and whether it is folded.
///
/// It is kept as the text that stands in front of the item's value wherever that is stored, which is empty for an open item
/// at the top level. So the items of a flat list take no byte for it. Any other has the byte 2, or 3 if it is folded, three
/// digits of depth, its parent's id as a JSON string, and a line feed. No JSON starts so, and none that is compact has a line feed.
@usableFromInline
package struct Nesting: Sendable, Equatable {
  @usableFromInline package let text: String

  /// An open item at the top level.
  package static var top: Nesting { Nesting(stored: Bytes(start: nil, count: 0)) }

  private static let openMark: UInt8 = 2
  private static let collapsedMark: UInt8 = 3
  private static let parentOffset: Int = 4

  /// `depth` is 0 without a parent, and within ``Limits/outlineLevels``.
  package init(parent: String?, depth: Int, isCollapsed: Bool = false) {
    guard parent != nil || isCollapsed else {
      self = .top
      return
    }
    var bytes: [UInt8] = [isCollapsed ? Self.collapsedMark : Self.openMark]
    for place in [100, 10, 1] { bytes.append(UInt8(ascii: "0") + UInt8(depth / place % 10)) }
    if let parent { JSONString.append(parent, to: &bytes) }
    bytes.append(.lineFeed)
    text = String(decoding: bytes, as: UTF8.self)
  }

  package init(stored bytes: Bytes) { text = bytes.isEmpty ? "" : String(decoding: bytes, as: UTF8.self) }

  /// Parts an item's stored text into its nesting and the rest.
  @inline(__always)
  package static func split(_ stored: Bytes) -> (nesting: Bytes, rest: Bytes) {
    var length: Int = 0
    if stored.first == openMark || stored.first == collapsedMark, let end = stored.firstOffset(of: .lineFeed),
      end >= parentOffset
    {
      length = end + 1
    }
    return (stored.part(0..<length), stored.part(length..<stored.count))
  }

  /// Whatever damage has done to the digits, it is within the limit.
  package static func depth(in stored: Bytes) -> Int {
    guard !stored.isEmpty else { return 0 }
    return min(stored[1..<parentOffset].reduce(0) { $0 * 10 + Int($1 & 0x0F) }, Limits.outlineLevels - 1)
  }

  /// The parent's id as a JSON string, which is empty at the top level.
  static func parentJSON(in stored: Bytes) -> Bytes {
    stored.isEmpty ? stored : stored.part(parentOffset..<stored.count - 1)
  }

  package static func level(in stored: Bytes) -> OutlineSummary {
    OutlineSummary(rowAt: depth(in: stored), isCollapsed: stored.first == collapsedMark)
  }

  /// Whether it is what every item of a flat list has.
  package var isPlain: Bool { text.isEmpty }
  package var depth: Int { text.withBytes(Self.depth) }
  package var isCollapsed: Bool { text.utf8.first == Self.collapsedMark }
  package var parent: String? { isPlain ? nil : text.withBytes { try? JSON(bytes: Self.parentJSON(in: $0)) }?.string }
  /// What an order tree keeps of it.
  package var level: OutlineSummary { text.withBytes(Self.level) }

  package func collapsed(_ isCollapsed: Bool) -> Nesting {
    Nesting(parent: parent, depth: depth, isCollapsed: isCollapsed)
  }

  /// Whether its parent has this id, or with `nil` whether it has none.
  package func isUnder(_ id: String?) -> Bool { Self.isSame(parent, id) }

  /// Compares two parents, where `nil` is the top level.
  package static func isSame(_ left: String?, _ right: String?) -> Bool {
    guard let left, let right else { return left == nil && right == nil }
    return left.isSameID(as: right)
  }

  @usableFromInline
  package static func == (left: Nesting, right: Nesting) -> Bool { left.text.hasSameBytes(as: right.text) }
}

extension Record {
  package func nested(_ nesting: Nesting) -> Record {
    var record: Record = self
    record.nesting = nesting
    return record
  }

  /// Whether the two are equal, wherever each stands in an outline.
  package func hasSameContent(as other: Record) -> Bool { nested(other.nesting) == other }

  /// Its nesting and its value, for a table or an undo step.
  package var storedText: String { nesting.isPlain ? value.storedText : nesting.text + value.storedText }
}
