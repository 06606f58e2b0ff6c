/// The ids that a transaction may have left dangling: each was in some link, and not in its list, at some time. They are in
/// the order in which that happened, and wait on disk once they are many.
final class Suspects {
  private let spool: Spool = .init()

  /// Enough for many ids, and for the longest.
  private static let blockSize: Int = 1 << 16

  /// Where the next one goes.
  var end: Int { spool.count }

  func add(_ id: Key, in reference: Int) throws {
    var encoder: EditEncoder = .init()
    encoder.put(reference)
    encoder.put(id.text)
    try spool.append(encoder.bytes)
  }

  /// Visits them from a place on, also those that `body` adds.
  func forEach(from start: Int = 0, _ body: (_ id: Key, _ reference: Int) throws -> Void) throws {
    var offset: Int = start
    while offset < end {
      var block: [(id: Key, reference: Int)] = []
      try spool.read(at: offset, length: Self.blockSize).withUnsafeBufferPointer { bytes in
        var decoder: EditDecoder = .init(bytes)
        let first: Int = offset
        // The last one may be cut off, and then begins the next block.
        while let reference = try? decoder.number(), let id = try? decoder.key() {
          block.append((id, reference))
          offset = first + bytes.count - decoder.remainingCount
        }
      }
      guard !block.isEmpty else { throw ListDBError(.io, "a temporary file was cut short") }
      for (id, reference) in block { try body(id, reference) }
    }
  }
}
