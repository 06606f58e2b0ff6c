/// Items kept compactly until they are needed, such as those of a file until a transaction takes them.
package final class ItemSpool: ItemSource {
  private let spool: Spool
  private let allowsEmptyID: Bool
  private var offsets: [Int] = [0]
  private var encoder: EditEncoder = EditEncoder()
  private var block: (offset: Int, bytes: [UInt8]) = (0, [])

  package init(memoryLimit: Int = 1 << 20, allowsEmptyID: Bool = false) {
    (spool, self.allowsEmptyID) = (Spool(memoryLimit: memoryLimit), allowsEmptyID)
  }

  package private(set) var hasNesting: Bool = false
  package var count: Int { offsets.count - 1 }

  package func append(_ item: NewItem) throws {
    if let id = item.id { try Limits.check(name: id, "item id", mayBeEmpty: allowsEmptyID) }
    if let kind = item.kind { try Limits.check(name: kind, "kind") }
    if let section = item.section { try Limits.check(name: section, "section id", mayBeEmpty: true) }
    try Limits.check(value: item.value)
    encoder.put(optional: item.id)
    encoder.put(optional: item.kind)
    encoder.put(optional: item.section)
    encoder.put(item.line ?? 0)
    encoder.put(item.value.text)
    encoder.put(item.value.isLegacy ? 1 : 0)
    if item.parent != nil || item.depth != nil || item.isCollapsed != nil {
      encoder.put(optional: item.parent)
      for number in [item.depth, item.isCollapsed.map { $0 ? 1 : 0 }] {
        encoder.put(number.map { min($0, 1 << 40) + 1 } ?? 0)
      }
      encoder.put(item.mayLackParent ? 1 : 0)
      if item.isNested { hasNesting = true }
    }
    try encoder.drain(spool.append)
    offsets.append(spool.count)
  }

  package func item(at position: Int) throws -> NewItem {
    try withBytes(at: position) { bytes in
      var decoder: EditDecoder = EditDecoder(bytes)
      let (id, kind, section): (String?, String?, String?) = try (
        decoder.optionalText(), decoder.optionalText(), decoder.optionalText()
      )
      let line: Int = try decoder.number()
      let value: JSON = try JSON(trusted: decoder.key().text).markedAsLegacy(if: decoder.number() == 1)
      var item: NewItem = NewItem(id: id, section: section, kind: kind, value: value)
      (item.line, item.isIDSettled) = (line > 0 ? line : nil, true)
      guard !decoder.isAtEnd else { return item }
      item.parent = try decoder.optionalText()
      let (depth, fold): (Int, Int) = try (decoder.number(), decoder.number())
      (item.depth, item.isCollapsed) = (depth == 0 ? nil : depth - 1, fold == 0 ? nil : fold == 2)
      item.mayLackParent = try decoder.number() == 1
      return item
    }
  }

  /// Whether another spool has the very same bytes for the item at a position.
  func hasSameBytes(at position: Int, as other: ItemSpool) throws -> Bool {
    try withBytes(at: position) { own in try other.withBytes(at: position) { sameBytes(own, $0) } }
  }

  private func withBytes<Result>(at position: Int, _ body: (Bytes) throws -> Result) throws -> Result {
    let range: Range<Int> = offsets[position]..<offsets[position + 1]
    if range.lowerBound < block.offset || range.upperBound > block.offset + block.bytes.count {
      // Reading ahead pays only while the reader goes on in one direction.
      let goesOn: Bool = range.lowerBound >= block.offset && range.lowerBound <= block.offset + block.bytes.count
      let start: Int = range.upperBound == block.offset ? max(0, range.lowerBound - 1 << 16) : range.lowerBound
      block = (start, try spool.read(at: start, length: max(range.upperBound - start, goesOn ? 1 << 16 : 0)))
    }
    // A block that holds one large item is of no use for the next.
    defer { if range.count > 1 << 16 { block = (range.upperBound, []) } }
    return try block.bytes.withUnsafeBufferPointer { try body($0.part(range.shifted(by: -block.offset))) }
  }
}

/// Saving a spool. A chunk is a count, each item's length, and then the items as the spool has them, which makes that a stored format.
extension ItemSpool {
  /// Visits each chunk's items, with its hash. An item's own bytes decide whether one ends there, so an edit changes few of them.
  func forEachChunk(_ body: (_ hash: Int, _ items: Range<Int>) throws -> Void) throws {
    var (start, hash): (Int, UInt64) = (0, 0)
    for position in 0..<count {
      let own: UInt64 = try withBytes(at: position) { $0.fingerprint(seed: 0) }
      hash = withUnsafeBytes(of: own.littleEndian) { $0.bindMemory(to: UInt8.self).fingerprint(seed: hash) }
      let size: Int = offsets[position + 1] - offsets[start]
      guard position == count - 1 || size >= 1 << 20 || (size >= 1 << 14 && own >> 54 == 0) else { continue }
      try body(Int(truncatingIfNeeded: exchange(&hash, with: 0)), exchange(&start, with: position + 1)..<position + 1)
    }
  }

  func chunk(of items: Range<Int>) throws -> [UInt8] {
    var lengths: EditEncoder = .init()
    lengths.put(items.count)
    for position in items { lengths.put(offsets[position + 1] - offsets[position]) }
    let start: Int = offsets[items.lowerBound]
    return try lengths.bytes + spool.read(at: start, length: offsets[items.upperBound] - start)
  }

  func append(chunk: [UInt8]) throws {
    let length: Int = try chunk.withUnsafeBufferPointer { bytes in
      var decoder: EditDecoder = .init(bytes)
      for _ in 0..<(try decoder.number()) {
        offsets.append(try offsets[count] + decoder.number())
        guard offsets[count] <= spool.count + decoder.remainingCount else { throw EditDecoder.malformed }
      }
      return decoder.remainingCount
    }
    try spool.append(chunk.suffix(length))
  }
}
