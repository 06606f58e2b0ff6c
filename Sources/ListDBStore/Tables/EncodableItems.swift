/// In the feed: their number, and then each run of consecutive keys. That is twice its first key, plus one if its length follows.
extension ItemKey: EncodableItem {
  static func put(_ keys: [ItemKey], to encoder: inout EditEncoder) {
    encoder.put(keys.count)
    keys.forEachRun { run in
      encoder.put(2 * run.lowerBound + (run.count > 1 ? 1 : 0))
      if run.count > 1 { encoder.put(run.count) }
    }
  }

  static func read(from decoder: inout EditDecoder) throws -> [ItemKey] {
    let count: Int = try decoder.number()
    guard (1...ListEditor.runLength).contains(count) else { throw EditDecoder.malformed }
    var keys: [ItemKey] = []
    keys.reserveCapacity(count)
    while keys.count < count {
      let (first, isRun): (Int, Int) = try decoder.number().quotientAndRemainder(dividingBy: 2)
      let length: Int = try isRun == 1 ? decoder.number() : 1
      guard (1...count - keys.count).contains(length) else { throw EditDecoder.malformed }
      keys += first..<first + length
    }
    return keys
  }
}

/// In an undo step, and in the feed of formats 1 and 2: their number, and then each one's id, kind and value.
extension Record: EncodableItem {
  static func put(_ records: [Record], to encoder: inout EditEncoder) {
    encoder.put(records.count)
    // Growing for the few bytes that follow a large value would copy it into a buffer of twice its size.
    let size: Int = records.reduce(16) { $0 + $1.byteCount + 16 }
    if size >= ListEditor.runBytes { encoder.reserveRoom(for: size) }
    for record in records { encoder.put(record) }
  }

  static func read(from decoder: inout EditDecoder) throws -> [Record] {
    let count: Int = try decoder.number()
    guard count > 0, count <= decoder.remainingCount else { throw EditDecoder.malformed }
    return try (0..<count).map { _ in try decoder.record() }
  }
}
