/// Bytes to look for, at a cost that follows the text's length whatever they are (Knuth, Morris and Pratt).
struct BytePattern: Sendable {
  let bytes: [UInt8]
  /// For each number of bytes that have matched, how many still do once the next has not.
  private var fallbacks: [Int] = [0, 0]

  init(_ bytes: [UInt8]) {
    self.bytes = bytes
    for byte in bytes.dropFirst() { fallbacks.append(advance(fallbacks[fallbacks.count - 1], by: byte)) }
  }

  /// Whether it stands in a text at some offset that passes a test.
  func occurs(in text: Bytes, at isAllowed: (Int) -> Bool = { _ in true }) -> Bool {
    guard let first = bytes.first else { return true }
    var matched: Int = 0
    for offset in text.indices where matched > 0 || text[offset] == first {
      matched = advance(matched, by: text[offset])
      guard matched == bytes.count else { continue }
      if isAllowed(offset + 1 - matched) { return true }
      matched = fallbacks[matched]
    }
    return false
  }

  private func advance(_ matched: Int, by byte: UInt8) -> Int {
    var matched: Int = matched
    while matched > 0 && bytes[matched] != byte { matched = fallbacks[matched] }
    return bytes[matched] == byte ? matched + 1 : 0
  }
}
