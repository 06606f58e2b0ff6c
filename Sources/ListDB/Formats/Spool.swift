/// Bytes kept for later: in memory while they are few, and in a temporary file past that.
///
/// It stands between a transaction and anything slow, such as a pipe.
package final class Spool {
  private var file: OpenFile?
  private var written: Int = 0
  private var buffer: [UInt8] = []
  private let memoryLimit: Int

  package init(memoryLimit: Int = 1 << 20) { self.memoryLimit = memoryLimit }

  package var count: Int { written + buffer.count }

  package func append(_ bytes: [UInt8]) throws {
    guard buffer.count + bytes.count >= memoryLimit else { return buffer.append(contentsOf: bytes) }
    let file: OpenFile = try self.file ?? .temporary()
    self.file = file
    try file.write(buffer, at: written)
    try file.write(bytes, at: count)
    written = count + bytes.count
    buffer.removeAll(keepingCapacity: true)
  }

  /// Up to `length` bytes from `offset` on. Fewer come back only at the end.
  package func read(at offset: Int, length: Int) throws -> [UInt8] {
    var bytes: [UInt8] = []
    while let file, offset + bytes.count < min(written, offset + length) {
      let part: [UInt8] = try file.read(upTo: min(written - offset, length) - bytes.count, at: offset + bytes.count)
      guard !part.isEmpty else { throw ListDBError(.io, "a temporary file was cut short") }
      if bytes.isEmpty { bytes = part } else { bytes += part }
    }
    bytes += buffer.dropFirst(max(0, offset - written)).prefix(length - bytes.count)
    return bytes
  }

  /// A source for a ``ByteReader``.
  package func chunks() -> () throws -> [UInt8] { Spool.chunks(from: read) }

  static func chunks(from read: @escaping (_ offset: Int, _ length: Int) throws -> [UInt8]) -> () throws -> [UInt8] {
    var offset: Int = 0
    return {
      let chunk: [UInt8] = try read(offset, ByteReader.chunkSize)
      offset += chunk.count
      return chunk
    }
  }
}

/// Items kept compactly until they are needed, such as those of a file until a transaction takes them.
final class ItemSpool: ItemSource {
  private let spool: Spool
  private var offsets: [Int] = [0]
  private var encoder: EditEncoder = EditEncoder()
  private var block: (offset: Int, bytes: [UInt8]) = (0, [])

  init(memoryLimit: Int = 1 << 20) { spool = Spool(memoryLimit: memoryLimit) }

  var count: Int { offsets.count - 1 }

  func append(_ item: NewItem) throws {
    for (name, role) in [(item.id, "item id"), (item.kind, "kind"), (item.section, "section id")] {
      if let name { try Limits.check(name: name, role, mayBeEmpty: role == "section id") }
      encoder.put(optional: name)
    }
    try Limits.check(value: item.value)
    encoder.put(item.line ?? 0)
    encoder.put(item.value.text)
    try encoder.drain(spool.append)
    offsets.append(spool.count)
  }

  func item(at position: Int) throws -> NewItem {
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
      var item: NewItem = NewItem(id: id, section: section, kind: kind, value: JSON(trusted: try decoder.key().text))
      (item.line, item.isIDSettled) = (line > 0 ? line : nil, true)
      return item
    }
  }
}
