#if canImport(Darwin)
  import Darwin
#else
  import Glibc
#endif

/// An id or name that compares by its bytes, as SQLite does. `String` would equate `é` with `e` + `◌́`.
@usableFromInline
package struct Key: Hashable, Sendable {
  @usableFromInline package let text: String

  @inlinable package init(_ text: String) { self.text = text }

  @inlinable package static func == (left: Key, right: Key) -> Bool { left.text.hasSameBytes(as: right.text) }

  @usableFromInline
  package func hash(into hasher: inout Hasher) {
    text.withBytes { hasher.combine(bytes: UnsafeRawBufferPointer($0)) }
  }
}

/// Bytes that are borrowed for the length of a call, and never stored beyond it.
@usableFromInline
package typealias Bytes = UnsafeBufferPointer<UInt8>

extension String {
  @inlinable @inline(__always)
  package func withBytes<Result>(_ body: (Bytes) throws -> Result) rethrows -> Result {
    var copy: String = self
    return try copy.withUTF8(body)
  }

  @inlinable
  package func hasSameBytes(as other: String) -> Bool {
    withBytes { left in other.withBytes { right in sameBytes(left, right) } }
  }

  /// Fails, rather than repairs, if `bytes` is not UTF-8.
  package init?(exactly bytes: Bytes) {
    self.init(decoding: bytes, as: UTF8.self)
    guard withBytes({ sameBytes($0, bytes) }) else { return nil }
  }

  package init?(exactly bytes: [UInt8]) {
    guard let text = bytes.withUnsafeBufferPointer({ String(exactly: $0) }) else { return nil }
    self = text
  }
}

@inlinable @inline(__always)
package func sameBytes(_ left: Bytes, _ right: Bytes) -> Bool {
  guard left.count == right.count else { return false }
  // Keys and ids are mostly short, and calling out would take longer than comparing them.
  if left.count <= 8 { return left.indices.allSatisfy { left[$0] == right[$0] } }
  guard let first = left.baseAddress, let second = right.baseAddress else { return true }
  return memcmp(first, second, left.count) == 0
}

extension Bytes {
  @inlinable package func part(_ range: Range<Int>) -> Bytes { Bytes(rebasing: self[range]) }

  /// Eight bytes that it has, with the first as the lowest.
  @inlinable package func word(at offset: Int) -> UInt64 {
    UnsafeRawBufferPointer(self).loadUnaligned(fromByteOffset: offset, as: UInt64.self).littleEndian
  }

  @inlinable package func firstOffset(of byte: UInt8) -> Int? {
    baseAddress.flatMap { start in
      memchr(start, Int32(byte), count).map { UnsafeRawPointer($0) - UnsafeRawPointer(start) }
    }
  }

  /// A quick hash, eight bytes at a time. Stored checksums depend on it, so it must never change.
  @inlinable @inline(__always)
  package func fingerprint(seed: UInt64) -> UInt64 {
    @inline(__always) func mix(_ state: UInt64, _ word: UInt64) -> UInt64 {
      let product: (high: UInt64, low: UInt64) = (state ^ word).multipliedFullWidth(by: 0x9E37_79B9_7F4A_7C15)
      return (product.high ^ product.low) &+ state
    }

    var state: UInt64 = mix(seed, UInt64(count) &+ 1)
    var offset: Int = 0
    while offset + 8 <= count {
      state = mix(state, word(at: offset))
      offset += 8
    }
    var tail: UInt64 = 0
    if offset < count && count >= 8 {
      // The same as the loop gives, without a branch for each byte.
      tail = word(at: count - 8).byteSwapped & ~(.max &<< UInt64(8 * (count - offset)))
      offset = count
    }
    while offset < count {
      tail = tail << 8 | UInt64(self[offset])
      offset += 1
    }
    return mix(state, tail)
  }
}

extension [UInt8] {
  @inlinable package mutating func append(_ text: String) { text.withBytes { append(contentsOf: $0) } }
}

extension String {
  /// Without white space at either end.
  package var trimmed: String {
    if utf8.first?.isAlphanumeric == true && utf8.last?.isAlphanumeric == true { return self }
    let scalars: UnicodeScalarView = unicodeScalars
    guard let first = scalars.firstIndex(where: { !$0.properties.isWhitespace }),
      let last = scalars.lastIndex(where: { !$0.properties.isWhitespace })
    else { return "" }
    return String(scalars[first...last])
  }
}
