/// Finds out which item of a base each item of a new version stands for, in passes that each go by some key.
///
/// A pass sees only the items that are still unpaired, and a key of `nil` keeps one out of it. It holds hashes, and no keys.
package struct Pairing {
  package typealias Keys = (_ position: Int) throws -> String?

  /// For each new item, the position of its old one, or -1.
  package private(set) var origins: [Int32]
  package private(set) var isTaken: [Bool]

  package init(newCount: Int, oldCount: Int) {
    (origins, isTaken) = (Array(repeating: -1, count: newCount), Array(repeating: false, count: oldCount))
  }

  package mutating func pair(_ new: Int, with old: Int) { (origins[new], isTaken[old]) = (Int32(old), true) }

  /// Pairs from the front for as long as the keys agree, and then from the back. That tells equal items apart by where they stand.
  package mutating func matchEnds(new: Keys, old: Keys) rethrows {
    func agree(_ position: Int, _ origin: Int) throws -> Bool {
      guard let key = try new(position) else { return false }
      return try old(origin)?.hasSameBytes(as: key) == true
    }
    for (position, origin) in zip(origins.indices, isTaken.indices) where origins[position] < 0 {
      guard !isTaken[origin], try agree(position, origin) else { break }
      pair(position, with: origin)
    }
    for (position, origin) in zip(origins.indices.reversed(), isTaken.indices.reversed()) where origins[position] < 0 {
      guard !isTaken[origin], try agree(position, origin) else { break }
      pair(position, with: origin)
    }
  }

  /// Pairs the items that have the same key in their order, if `accepts` does. It is given the positions on each side.
  package mutating func match(
    new: Keys, old: Keys, if accepts: (_ new: [Int], _ old: [Int]) throws -> Bool = { _, _ in true }
  ) rethrows {
    guard origins.contains(-1), isTaken.contains(false) else { return }
    var ours: ArraySlice<Entry> = try Self.entries(
      at: origins.indices.lazy.filter { [origins] in origins[$0] < 0 }, new)
    guard !ours.isEmpty else { return }
    var theirs: ArraySlice<Entry> = try Self.entries(at: isTaken.indices.lazy.filter { [isTaken] in !isTaken[$0] }, old)
    while let hash = ours.first?.hash {
      theirs = theirs.drop { $0.hash < hash }
      let left: [Int] = ours.prefix { $0.hash == hash }.map { Int($0.position) }
      let right: [Int] = theirs.prefix { $0.hash == hash }.map { Int($0.position) }
      ours.removeFirst(left.count)
      guard !right.isEmpty, try accepts(left, right) else { continue }
      for (position, origin) in zip(left, right) { pair(position, with: origin) }
    }
  }

  /// Pairs by ids, of which a UUID may be in the other case. One that the new version has twice is left unpaired.
  package mutating func matchIDs(new: any ItemSource, old: any ItemSource) throws {
    try matchEnds(new: { try new.item(at: $0).id }, old: { try old.item(at: $0).id })
    try match(new: { try new.item(at: $0).id }, old: { try old.item(at: $0).id }, if: { new, _ in new.count == 1 })
    try match(new: { try new.item(at: $0).id?.otherUUIDCase }, old: { try old.item(at: $0).id })
  }

  /// Each run of unpaired new items, with the unpaired old ones in the same place: behind the same item, or else in front of the same.
  package var gaps: [(new: Range<Int>, old: Range<Int>)] {
    IndexRuns(rows: origins.indices.filter { origins[$0] < 0 }).ranges.map { run in
      let start: Int = run.lowerBound == 0 ? 0 : Int(origins[run.lowerBound - 1]) + 1
      let behind: Range<Int> = start..<(isTaken[start...].firstIndex(of: true) ?? isTaken.count)
      let end: Int = run.upperBound == origins.count ? isTaken.count : Int(origins[run.upperBound])
      return (run, behind.isEmpty ? (isTaken[..<end].lastIndex(of: true) ?? -1) + 1..<end : behind)
    }
  }

  private typealias Entry = (hash: UInt64, position: Int32)

  private static func entries(at positions: some Sequence<Int>, _ keys: Keys) rethrows -> ArraySlice<Entry> {
    var entries: [Entry] = []
    for position in positions {
      guard let key = try keys(position) else { continue }
      entries.append((key.withBytes { $0.fingerprint(seed: hashSeed) }, Int32(position)))
    }
    entries.sort(by: <)
    return entries[...]
  }
}
