#if canImport(Darwin)
  import Darwin
#else
  import Glibc
#endif

extension Bytes {
  var isASCII: Bool { reduce(0, |) < 0x80 }

  /// Negative if these bytes sort first, and 0 if they are the same.
  func compare(_ other: Bytes) -> Int {
    guard let left = baseAddress, let right = other.baseAddress else { return count - other.count }
    let order: Int32 = memcmp(left, right, Swift.min(count, other.count))
    return order == 0 ? count - other.count : Int(order)
  }

}

extension [UInt8] {
  /// Negative if these bytes sort first, and 0 if they are the same.
  package func compare(_ other: [UInt8]) -> Int {
    withUnsafeBufferPointer { left in other.withUnsafeBufferPointer(left.compare) }
  }

  /// UTF-8 has no byte 255, so adding 1 to each frees 0 to mark the end.
  mutating func append(terminated text: Bytes) {
    let start: Int = count
    append(contentsOf: text)
    withUnsafeMutableBufferPointer { bytes in
      for offset in start..<bytes.count { bytes[offset] &+= 1 }
    }
    append(0)
  }

  /// Reverses the order in which the bytes from an offset on sort.
  mutating func invert(from start: Int) {
    for offset in start..<count { self[offset] = ~self[offset] }
  }
}
