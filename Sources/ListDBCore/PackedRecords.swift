/// An item whose bytes are borrowed, so that a scan or a decoder makes no strings of it.
@usableFromInline
package struct BorrowedItem {
  @usableFromInline package let id: Bytes
  @usableFromInline package let kind: Bytes?
  /// Compact JSON, unless a file was made to deceive: only a checksum may have been looked at. Whatever reads it has to
  /// stay within it in any case.
  @usableFromInline package let value: Bytes
  @usableFromInline package let isLegacy: Bool
  /// The text of its ``Nesting``.
  @usableFromInline package let nesting: Bytes
  /// Borrowed like the bytes, so that copying an item counts no references. Whoever lends it keeps it alive.
  @usableFromInline package unowned(unsafe) let included: Included?

  @inlinable package init(
    id: Bytes, kind: Bytes?, value: Bytes, isLegacy: Bool = false, nesting: Bytes = Bytes(start: nil, count: 0),
    included: Included? = nil
  ) {
    (self.id, self.kind, self.value, self.isLegacy, self.nesting) = (id, kind, value, isLegacy, nesting)
    self.included = included
  }

  /// A value that is no item's.
  init(value: Bytes) { self.init(id: Bytes(start: nil, count: 0), kind: nil, value: value) }

  /// Lends the same item with what it includes.
  package func including<Result>(_ included: Included?, _ body: (BorrowedItem) throws -> Result) rethrows -> Result {
    defer { withExtendedLifetime(included) {} }
    return try body(
      BorrowedItem(id: id, kind: kind, value: value, isLegacy: isLegacy, nesting: nesting, included: included))
  }

  @inlinable package var byteCount: Int { id.count + (kind?.count ?? 0) + value.count }

  /// Copies it. A value that is no JSON is taken as a damaged one.
  package var record: Record {
    Record(
      id: String(decoding: id, as: UTF8.self), kind: kind.map { String(decoding: $0, as: UTF8.self) },
      value: (try? JSON(bytes: value))?.markedAsLegacy(if: isLegacy) ?? JSON(damaged: value)
    ).nested(Nesting(stored: nesting)).including(included)
  }
}

extension Record {
  @inlinable @inline(__always)
  package func borrowed<Result>(_ body: (BorrowedItem) throws -> Result) rethrows -> Result {
    let (isLegacy, included): (Bool, Included?) = (value.isLegacy, included)
    defer { withExtendedLifetime(included) {} }
    return try id.withBytes { id in
      try value.text.withBytes { value in
        guard kind != nil || !nesting.text.isEmpty else {
          return try body(BorrowedItem(id: id, kind: nil, value: value, isLegacy: isLegacy, included: included))
        }
        return try (kind ?? "").withBytes { kind in
          try nesting.text.withBytes { nesting in
            try body(
              BorrowedItem(
                id: id, kind: kind.isEmpty ? nil : kind, value: value, isLegacy: isLegacy, nesting: nesting,
                included: included))
          }
        }
      }
    }
  }
}

/// A run of records in one buffer, where a string each would double their memory and take longer than decoding them.
package struct PackedRecords: RandomAccessCollection, Sendable {
  /// A record's nesting and value start where the record before it ends. Its kind follows those, and is never empty. Its id is within
  /// the value, or else comes last.
  private struct Slot {
    let valueEnd: UInt32
    let kindEnd: UInt32
    let id: Range<UInt32>

    var end: UInt32 { Swift.max(kindEnd, id.upperBound) }
  }

  private var bytes: [UInt8] = []
  private var slots: [Slot] = []
  /// By slot, as far as the last legacy value. Most stores have none.
  private var areLegacy: [Bool] = []
  /// By slot, as far as the last row that includes anything.
  private var included: [Included?] = []
  private var includedBytes: Int = 0

  /// `count` is how many it is expected to get.
  package init(count: Int) { slots.reserveCapacity(count) }

  package init(_ records: some Collection<Record>) {
    self.init(count: records.count)
    for record in records { record.borrowed { append($0) } }
  }

  package var startIndex: Int { 0 }
  package var endIndex: Int { slots.count }
  package var byteCount: Int { bytes.count + includedBytes }

  package subscript(slot: Int) -> Record { withItem(at: slot, \.record) }

  package mutating func append(_ item: BorrowedItem) {
    // The items of a run tend to be of one size.
    if slots.isEmpty { bytes.reserveCapacity(Swift.min(slots.capacity * (item.value.count + 4), ListEditor.runBytes)) }
    func add(_ part: Bytes?) -> Range<UInt32> {
      let start: UInt32 = .init(bytes.count)
      if let part { bytes.append(contentsOf: part) }
      return start..<UInt32(bytes.count)
    }
    if !item.nesting.isEmpty { bytes.append(contentsOf: item.nesting) }
    let (value, kind): (Range<UInt32>, Range<UInt32>) = (add(item.value), add(item.kind))
    let offset: Int = Int(bitPattern: item.id.baseAddress) &- Int(bitPattern: item.value.baseAddress)
    let id: Range<UInt32> =
      offset >= 0 && offset + item.id.count <= item.value.count
      ? value.dropFirst(offset).prefix(item.id.count) : add(item.id)
    if item.isLegacy { areLegacy += repeatElement(false, count: slots.count - areLegacy.count) + [true] }
    if let own = item.included {
      included += repeatElement(nil, count: slots.count - included.count) + [own]
      includedBytes += own.byteCount
    }
    slots.append(Slot(valueEnd: value.upperBound, kindEnd: kind.upperBound, id: id))
  }

  /// A copy without the buffer's spare room, which may be half of it, for records that are kept for long.
  package func trimmed() -> PackedRecords {
    var copy: PackedRecords = self
    copy.bytes = bytes.withUnsafeBufferPointer(Array.init)
    return copy
  }

  package func withItem<Result>(at slot: Int, _ body: (BorrowedItem) throws -> Result) rethrows -> Result {
    defer { withExtendedLifetime(included) {} }
    return try bytes.withUnsafeBufferPointer { try body(item(at: slot, in: $0)) }
  }

  /// Lends all the items at once, by their slots.
  package func withItems(_ body: ((Int) -> BorrowedItem) throws -> Void) rethrows {
    defer { withExtendedLifetime(included) {} }
    try bytes.withUnsafeBufferPointer { bytes in try body { item(at: $0, in: bytes) } }
  }

  private func item(at slot: Int, in bytes: Bytes) -> BorrowedItem {
    func part(_ range: Range<UInt32>) -> Bytes { bytes.part(Int(range.lowerBound)..<Int(range.upperBound)) }
    let (start, place): (UInt32, Slot) = (slot == 0 ? 0 : slots[slot - 1].end, slots[slot])
    let kind: Range<UInt32> = place.valueEnd..<place.kindEnd
    let (nesting, value): (Bytes, Bytes) = Nesting.split(part(start..<place.valueEnd))
    return BorrowedItem(
      id: part(place.id), kind: kind.isEmpty ? nil : part(kind), value: value,
      isLegacy: slot < areLegacy.count && areLegacy[slot], nesting: nesting,
      included: slot < included.count ? included[slot] : nil)
  }
}
