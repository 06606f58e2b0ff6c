/// Finds a row's key by its id, in twelve bytes a row, where a dictionary would take over a hundred. It holds no id, so
/// its caller says which of the keys with an id's hash is the one.
struct KeysByID {
  /// By key.
  private var hashes: [UInt32] = []
  /// Open addressing, at most half full. An entry is a key, or -1.
  private var slots: [Int32] = [-1]

  /// For keys that count up from 0.
  init(hashes: [UInt32]) {
    self.hashes = hashes
    rebuild(with: hashes.indices)
  }

  static func hash(_ id: Bytes) -> UInt32 { UInt32(truncatingIfNeeded: id.fingerprint(seed: hashSeed)) }

  func key(of id: String, where hasID: (Int) -> Bool) -> Int? {
    let hash: UInt32 = id.withBytes(Self.hash)
    let slot: Int = probe(from: hash) { hashes[$0] == hash && hasID($0) }
    return slots[slot] < 0 ? nil : Int(slots[slot])
  }

  /// `key` has been removed, or is the next that was never used.
  mutating func insert(_ key: Int, hash: UInt32) {
    if key == hashes.count { hashes.append(hash) } else { hashes[key] = hash }
    if 2 * hashes.count > slots.count { rebuild(with: slots.filter { $0 >= 0 }.lazy.map(Int.init)) }
    place(key)
  }

  mutating func remove(_ key: Int) {
    var slot: Int = probe(from: hashes[key]) { $0 == key }
    slots[slot] = -1
    // The keys that follow may have been pushed past this one, and a search would now stop short of them.
    while case let next = (slot + 1) & (slots.count - 1), slots[next] >= 0 {
      place(Int(exchange(&slots[next], with: -1)))
      slot = next
    }
  }

  /// The first slot that is free or has a key that `stops` accepts.
  private func probe(from hash: UInt32, until stops: (Int) -> Bool) -> Int {
    var slot: Int = Int(hash) & (slots.count - 1)
    while slots[slot] >= 0 && !stops(Int(slots[slot])) { slot = (slot + 1) & (slots.count - 1) }
    return slot
  }

  private mutating func place(_ key: Int) { slots[probe(from: hashes[key]) { _ in false }] = Int32(key) }

  private mutating func rebuild(with keys: some Sequence<Int>) {
    slots = Array(repeating: -1, count: 1 << (Int.bitWidth - (2 * hashes.count).leadingZeroBitCount))
    for key in keys { place(key) }
  }
}
