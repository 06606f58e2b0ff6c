/// An item's value as its row has it, with the row's checksum.
///
/// A model's value repeats its id, so in a small value the member `"id":"…"` is replaced by one byte that no JSON has. That
/// is done to the text alone, wherever it stands, and SQL's `replace` undoes it. Any ``Nesting`` stands in front.
struct StoredValue {
  let text: Bytes
  let checksum: Int

  /// The largest value whose id is left out. Past it, the saving is not worth a copy at each read.
  static let abridgedLimit: Int = 1024
  private static let idMark: UInt8 = 1
  private static var idPrefix: StaticString { #""id":""# }

  /// `buffer` has room for ``abridgedLimit`` bytes. The result borrows it, or else the item.
  init(of item: BorrowedItem, using buffer: UnsafeMutableBufferPointer<UInt8>) {
    if let member = Self.idMember(of: item) {
      var end: Int = Self.copy(item.value.part(0..<member.lowerBound), to: buffer, at: 0)
      buffer[end] = Self.idMark
      end = Self.copy(item.value.part(member.upperBound..<item.value.count), to: buffer, at: end + 1)
      text = Bytes(rebasing: buffer[..<end])
    } else {
      text = item.value
    }
    checksum = Self.checksum(id: item.id, kind: item.kind, text: text)
  }

  init(text: Bytes, checksum: Int) { (self.text, self.checksum) = (text, checksum) }

  /// The item, and whether its row matches the checksum. It borrows `buffer`, which is as for ``init(of:using:)``, or the row.
  @inline(__always)
  func item(id: Bytes, kind: Bytes?, using buffer: UnsafeMutableBufferPointer<UInt8>) -> (
    item: BorrowedItem, isSound: Bool
  ) {
    let isSound: Bool = !self.text.isEmpty && checksum == Self.checksum(id: id, kind: kind, text: self.text)
    let (nesting, marked): (Bytes, Bytes) = Nesting.split(self.text)
    let isLegacy: Bool = marked.first == .space
    let text: Bytes = isLegacy ? marked.part(1..<marked.count) : marked
    guard text.count + Self.idPrefix.utf8CodeUnitCount + id.count <= Self.abridgedLimit,
      let mark = text.firstOffset(of: Self.idMark)
    else {
      return (BorrowedItem(id: id, kind: kind, value: text, isLegacy: isLegacy, nesting: nesting), isSound)
    }
    var end: Int = Self.copy(text.part(0..<mark), to: buffer, at: 0)
    let idStart: Int = Self.copy(Self.prefixBytes, to: buffer, at: end)
    end = Self.copy(id, to: buffer, at: idStart)
    buffer[end] = .quote
    end = Self.copy(text.part(mark + 1..<text.count), to: buffer, at: end + 1)
    let value: Bytes = .init(rebasing: buffer[..<end])
    return (
      BorrowedItem(
        id: value.part(idStart..<idStart + id.count), kind: kind, value: value, isLegacy: isLegacy, nesting: nesting),
      isSound
    )
  }

  /// Signed 24 bits, which SQLite stores in three bytes. Damage goes unnoticed once in 16 million times.
  @inline(__always)
  private static func checksum(id: Bytes, kind: Bytes?, text: Bytes) -> Int {
    Int(Int64(bitPattern: text.fingerprint(seed: id.fingerprint(seed: kind?.fingerprint(seed: 1) ?? 0))) >> 40)
  }

  private static var prefixBytes: Bytes { Bytes(start: idPrefix.utf8Start, count: idPrefix.utf8CodeUnitCount) }

  private static func idMember(of item: BorrowedItem) -> Range<Int>? {
    let (value, length): (Bytes, Int) = (item.value, prefixBytes.count + item.id.count + 1)
    guard value.count <= abridgedLimit, value.count >= length else { return nil }
    for start in 0..<value.count - length + 1
    where value[start + 1] == prefixBytes[1] && value[start + length - 1] == .quote {
      let idStart: Int = start + prefixBytes.count
      if sameBytes(value.part(start..<idStart), prefixBytes)
        && sameBytes(value.part(idStart..<start + length - 1), item.id)
      {
        return start..<start + length
      }
    }
    return nil
  }

  /// Returns the offset behind the copy. Both callers have made sure that the whole value fits.
  @inline(__always)
  private static func copy(_ bytes: Bytes, to buffer: UnsafeMutableBufferPointer<UInt8>, at offset: Int) -> Int {
    UnsafeMutableRawBufferPointer(UnsafeMutableBufferPointer(rebasing: buffer[offset...])).copyMemory(
      from: UnsafeRawBufferPointer(bytes))
    return offset + bytes.count
  }
}

extension Record {
  /// Lends it with its nesting and the mark of a legacy value in front of its text, as ``StoredValue/init(of:using:)`` takes it.
  @inline(__always)
  func borrowedAsStored(_ body: (BorrowedItem) throws -> Void) rethrows {
    try (value.isLegacy || !nesting.isPlain ? Record(id: id, kind: kind, value: JSON(trusted: storedText)) : self)
      .borrowed(body)
  }
}

/// Lends a buffer for ``StoredValue``.
@inline(__always)
func withValueBuffer<Result>(_ body: (UnsafeMutableBufferPointer<UInt8>) throws -> Result) rethrows -> Result {
  try withUnsafeTemporaryAllocation(of: UInt8.self, capacity: StoredValue.abridgedLimit, body)
}
