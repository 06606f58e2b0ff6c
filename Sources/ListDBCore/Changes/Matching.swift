/// Drawn once per process, so that no file can be made to collide in ``matchIDs(old:new:)``.
package let hashSeed: UInt64 = UInt64.random(in: .min ... .max)

/// For each new id, the position of the old id with the same bytes, or -1. No old id is matched twice. O(n).
package func matchIDs(old: [String], new: [String]) -> [Int] {
  guard !old.isEmpty && !new.isEmpty else { return [Int](repeating: -1, count: new.count) }
  // Open addressing. An entry holds the hash's upper half and the position plus one, so most misses compare no bytes.
  let mask: Int = 1 << (Int.bitWidth - (2 * old.count - 1).leadingZeroBitCount) - 1
  let seed: UInt64 = hashSeed
  let lowHalf: UInt64 = 0xFFFF_FFFF
  var table: [UInt64] = [UInt64](repeating: 0, count: mask + 1)
  // Hashing in a pass of its own lets the processor overlap the cache misses of the probes.
  let oldHashes: [UInt64] = old.map { id in id.withBytes { $0.fingerprint(seed: seed) } }
  for (position, hash) in oldHashes.enumerated() {
    var bucket: Int = Int(truncatingIfNeeded: hash) & mask
    while table[bucket] != 0 { bucket = (bucket + 1) & mask }
    table[bucket] = hash & ~lowHalf | UInt64(position + 1)
  }
  var isTaken: [Bool] = [Bool](repeating: false, count: old.count)
  let newHashes: [UInt64] = new.map { id in id.withBytes { $0.fingerprint(seed: seed) } }
  return new.indices.map { index in
    var bucket: Int = Int(truncatingIfNeeded: newHashes[index]) & mask
    while table[bucket] != 0 {
      let position: Int = Int(table[bucket] & lowHalf) - 1
      if (table[bucket] ^ newHashes[index]) & ~lowHalf == 0, !isTaken[position],
        old[position].hasSameBytes(as: new[index])
      {
        isTaken[position] = true
        return position
      }
      bucket = (bucket + 1) & mask
    }
    return -1
  }
}

/// The same for items, whose ids may be UUIDs in the other case.
package func matchItemIDs(old: [String], new: [String]) -> [Int] {
  var origins: [Int] = matchIDs(old: old, new: new)
  let others: [(position: Int, id: String)] = new.indices.compactMap { position in
    origins[position] < 0 ? new[position].otherUUIDCase.map { (position, $0) } : nil
  }
  guard !others.isEmpty else { return origins }
  let taken: Set<Int> = .init(origins)
  for (other, origin) in zip(others, matchIDs(old: old, new: others.map(\.id))) where !taken.contains(origin) {
    origins[other.position] = origin
  }
  return origins
}

/// The elements of a longest strictly increasing subsequence. O(n log n), and O(n) for input that is nearly sorted.
package func longestIncreasingSubsequence(of values: [Int]) -> [Int] {
  guard values.count > 1 else { return values }
  // tails[n] is the position of the smallest value that ends a subsequence of length n + 1.
  var tails: [Int32] = []
  var previous: [Int32] = [Int32](repeating: -1, count: values.count)
  for (position, value) in values.enumerated() {
    let extendsLongest: Bool = tails.last.map { values[Int($0)] < value } ?? true
    let length: Int = extendsLongest ? tails.count : tails.partitionPoint { values[Int($0)] >= value }
    if length > 0 { previous[position] = tails[length - 1] }
    if extendsLongest { tails.append(Int32(position)) } else { tails[length] = Int32(position) }
  }
  var result: [Int] = [Int](repeating: 0, count: tails.count)
  var position: Int = Int(tails[tails.count - 1])
  for index in result.indices.reversed() {
    result[index] = values[position]
    position = Int(previous[position])
  }
  return result
}
