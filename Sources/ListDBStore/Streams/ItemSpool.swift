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
    for (name, role) in [(item.id, "item id"), (item.kind, "kind"), (item.section, "section id")] {
      if let name {
        try Limits.check(name: name, role, mayBeEmpty: role == "section id" || role == "item id" && allowsEmptyID)
      }
      encoder.put(optional: name)
    }
    try Limits.check(value: item.value)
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
    let range: Range<Int> = offsets[position]..<offsets[position + 1]
    if range.lowerBound < block.offset || range.upperBound > block.offset + block.bytes.count {
      // Reading ahead pays only while the reader goes forwards.
      let isSequential: Bool = range.lowerBound >= block.offset && range.lowerBound <= block.offset + block.bytes.count
      block = (
        range.lowerBound, try spool.read(at: range.lowerBound, length: max(range.count, isSequential ? 1 << 16 : 0))
      )
    }
    // A block that holds one large item is of no use for the next.
    defer { if range.count > 1 << 16 { block = (range.upperBound, []) } }
    return try block.bytes.withUnsafeBufferPointer { bytes in
      var decoder: EditDecoder = EditDecoder(bytes.part(range.shifted(by: -block.offset)))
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
}
