/// A set of ids in about five bytes each. It never misses an id that it has, and takes at most one in ten million others
/// for one.
///
/// It keeps half of each hash, in a place that the other half chooses. So a table cannot be rearranged to grow, and
/// another is begun when it is full.
struct IDFilter {
  /// The most ids that are worth their memory.
  static let capacity: Int = 10 << 20

  private(set) var count: Int = 0
  /// Open addressing. No entry is 0.
  private var tables: [[UInt32]] = []
  private var room: Int = 0

  private static let firstSize: Int = 1 << 16
  private static let laterSize: Int = 1 << 21

  static func hash(_ id: Bytes, in list: Int) -> UInt64 {
    let seed: UInt64 = hashSeed &+ UInt64(truncatingIfNeeded: list) &* 0x9E37_79B9_7F4A_7C15
    guard id.isUUID else { return id.fingerprint(seed: seed) }
    // Both cases of a UUID have one hash. Its digits and hyphens have this bit already.
    return withUnsafeTemporaryAllocation(of: UInt8.self, capacity: id.count) { lowerCase in
      for offset in id.indices { lowerCase[offset] = id[offset] | 0x20 }
      return Bytes(rebasing: lowerCase[..<id.count]).fingerprint(seed: seed)
    }
  }

  static func hash(_ id: String, in list: Int) -> UInt64 { id.withBytes { hash($0, in: list) } }

  func mayContain(_ hash: UInt64) -> Bool { tables.contains { $0[Self.slot(for: hash, in: $0)] != 0 } }

  /// Returns false if it may have had the id already.
  mutating func insert(_ hash: UInt64) -> Bool {
    guard !mayContain(hash) else { return false }
    if room == 0 {
      let size: Int = tables.isEmpty ? Self.firstSize : Self.laterSize
      tables.append([UInt32](repeating: 0, count: size))
      // Every search goes through the first, so it is kept quick. The rest are what takes the memory.
      room = tables.count == 1 ? size * 3 / 4 : size * 7 / 8
    }
    let last: Int = tables.count - 1
    tables[last][Self.slot(for: hash, in: tables[last])] = Self.entry(for: hash)
    (count, room) = (count + 1, room - 1)
    return true
  }

  private static func entry(for hash: UInt64) -> UInt32 { UInt32(hash >> 32) | 1 }

  /// Where the hash is, or else the free slot where it would go.
  private static func slot(for hash: UInt64, in table: [UInt32]) -> Int {
    var slot: Int = Int(truncatingIfNeeded: hash) & (table.count - 1)
    while table[slot] != 0 && table[slot] != entry(for: hash) { slot = (slot + 1) & (table.count - 1) }
    return slot
  }
}
