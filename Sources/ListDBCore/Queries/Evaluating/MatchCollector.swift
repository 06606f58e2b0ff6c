/// Gathers a query's matches as a scan finds them, in any order, and sorts them. Several that have each scanned a part can
/// be merged.
struct MatchCollector: Sendable {
  private struct Match {
    let place: ItemPlace
    /// The first eight bytes of its sort key, which settle most comparisons.
    let head: UInt64
    var group: Int32
    /// Where the rest of its sort key is among the collector's.
    let tailLength: Int32
    var tailStart: Int

    var tail: Range<Int> { tailStart..<tailStart + Int(tailLength) }
  }

  private let limit: Int
  private var matches: [Match] = []
  /// End to end.
  private var tails: [UInt8] = []
  private var headings: [Heading] = []
  private var groups: [Key: Int32] = [:]
  /// Once there are more matches than the limit, the head of the last one within it.
  private var lastHead: UInt64 = .max

  init(limit: Int) { self.limit = limit }

  init(running evaluator: QueryEvaluator, over range: Range<Int>, in editor: ListEditor, limit: Int) throws {
    self.limit = limit
    let (layout, isGrouped): (Layout, Bool) = (editor.layout, evaluator.query.group != nil)
    var key: [UInt8] = []
    try editor.forEachMatch(of: evaluator, in: range) { place, fields in
      key.removeAll(keepingCapacity: true)
      evaluator.appendKey(of: fields, to: &key)
      let group: Int32 = isGrouped ? group(for: evaluator.heading(of: fields, from: layout)) : 0
      key.withUnsafeBufferPointer { add(place, key: $0, group: group) }
    }
    // Sorting here shares the work among the threads, and leaves the last sort only runs to merge.
    if !isGrouped { dropPastLimit() }
  }

  var count: Int { matches.count }

  mutating func merge(_ other: MatchCollector) {
    guard count > 0 else {
      self = other
      return
    }
    let renumbered: [Int32] = other.headings.map { group(for: $0) }
    matches.reserveCapacity(count + other.count)
    for var match in other.matches {
      match.tailStart += tails.count
      if !renumbered.isEmpty { match.group = renumbered[Int(match.group)] }
      matches.append(match)
    }
    tails += other.tails
  }

  /// The matches in order, and the groups with their ranges among them.
  mutating func finish(orderingGroupsBy evaluator: QueryEvaluator, in layout: Layout) -> ([ItemPlace], [SectionInfo]) {
    let groupKeys: [[UInt8]] = headings.map { evaluator.groupKey(of: $0, in: layout) }
    let order: [Int] = headings.indices.sorted { groupKeys[$0].compare(groupKeys[$1]) < 0 }
    var ranks: [Int32] = .init(repeating: 0, count: max(1, order.count))
    for (rank, group) in order.enumerated() { ranks[group] = Int32(rank) }
    for position in matches.indices { matches[position].group = ranks[Int(matches[position].group)] }
    sortUpToLimit()
    var sections: [SectionInfo] = []
    for (rank, group) in order.enumerated() {
      let range: Range<Int> = (sections.last?.range.upperBound ?? 0)..<matches.partitionPoint { $0.group > rank }
      if !range.isEmpty { sections.append(SectionInfo(index: rank, range: range, heading: headings[group])) }
    }
    return (matches.map(\.place), sections)
  }

  private mutating func add(_ place: ItemPlace, key: Bytes, group: Int32) {
    // No key starts another, so filling a short one up with zeros changes no order.
    var head: UInt64 = 0
    for offset in 0..<min(8, key.count) {
      head |= UInt64(key[offset]) &<< UInt64(truncatingIfNeeded: 56 &- 8 &* offset)
    }
    guard head <= lastHead else { return }
    let tail: Bytes = key.part(min(8, key.count)..<key.count)
    matches.append(
      Match(place: place, head: head, group: group, tailLength: Int32(clamping: tail.count), tailStart: tails.count))
    if !tail.isEmpty { tails.append(contentsOf: tail) }
    // Without groups, whose order a later item can change, what is past the limit now stays past it.
    if headings.isEmpty && (matches.count - 1024) / 2 > limit { dropPastLimit() }
  }

  private mutating func group(for heading: Heading) -> Int32 {
    guard let known = groups[heading.id] else {
      groups[heading.id] = Int32(headings.count)
      headings.append(heading)
      return Int32(headings.count - 1)
    }
    if !heading.mayGiveWay { headings[Int(known)] = heading }
    return known
  }

  private mutating func sortUpToLimit() {
    tails.withUnsafeBufferPointer { tails in
      matches.sort { left, right in
        guard left.group == right.group else { return left.group < right.group }
        guard left.head == right.head else { return left.head < right.head }
        let order: Int =
          left.tailLength | right.tailLength == 0 ? 0 : tails.part(left.tail).compare(tails.part(right.tail))
        return order == 0 ? left.place.index < right.place.index : order < 0
      }
    }
    matches.removeLast(max(0, matches.count - limit))
  }

  private mutating func dropPastLimit() {
    sortUpToLimit()
    guard matches.count == limit else { return }
    lastHead = matches.last?.head ?? 0
    let old: [UInt8] = exchange(&tails, with: [])
    for position in matches.indices {
      let range: Range<Int> = matches[position].tail
      matches[position].tailStart = tails.count
      tails += old[range]
    }
  }
}
