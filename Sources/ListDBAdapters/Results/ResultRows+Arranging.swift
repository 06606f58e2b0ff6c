/// Asking the rules of every row again, when they have changed.
extension ResultRows {
  /// A section that is being put together.
  private struct Bucket {
    let heading: Heading
    /// The keys that stay in it, in their order, and those that come, in the base's.
    var staying: [Int] = []
    var arriving: [Int] = []
  }

  /// Unless `resorting`, rows that stay shown keep their order, so only those that come are sorted. A search that
  /// narrows as the user types sorts nothing.
  func arrange(resorting: Bool, in base: Layout) -> Difference {
    let (inBaseOrder, old, oldSections): ([Int], [Int], [SectionInfo]) = (
      all[0..<all.count], shown[0..<count], layout.sectionInfos
    )
    let (baseIndices, oldIndices): ([Int], [Int]) = (positions(of: inBaseOrder), positions(of: old))
    var passes: [Bool] = passing()
    if rules.keepsAncestors { addAncestors(to: &passes, among: inBaseOrder) }

    var buckets: [Bucket] = oldSections.map { section in
      Bucket(heading: section.heading, staying: resorting ? [] : old[section.range].filter { passes[$0] })
    }
    distribute(inBaseOrder.filter { passes[$0] && (resorting || oldIndices[$0] < 0) }, among: &buckets, from: base) {
      key in
      oldIndices[key] < 0 ? nil : oldSections.partitionPoint { $0.range.upperBound > oldIndices[key] }
    }
    buckets = inOrder(buckets, ofWhichAreOld: oldSections.count, from: base)
    var new: [Int] = []
    for bucket in buckets {
      new += Self.merge(bucket.staying, sorted(bucket.arriving)) {
        (order($0, $1), baseIndices[$0]) < (0, baseIndices[$1])
      }
    }
    show(new, in: buckets.map { ($0.heading, $0.staying.count + $0.arriving.count) })

    var effect: NetEffect = .init()
    effect.compareSections(old: oldSections.map(\.heading), new: buckets.map(\.heading)) { _ in false }
    let set: ChangeSet = .init(origins: new.map { oldIndices[$0] }, oldCount: old.count, keptOrder: !resorting)
    let changes: NetEffect.Changes = .init(
      set: set, items: items(at: set.insertions, of: new, in: layout.sectionInfos),
      removed: items(at: set.removals.filter { !passes[old[$0]] }, of: old, in: oldSections))
    return (effect, changes)
  }

  /// For each key, whether its row passes the filter.
  private func passing() -> [Bool] {
    var passes: [Bool] = []
    passes.reserveCapacity(rows.count)
    let rules: ResultRules<Item> = rules
    for (row, home) in zip(rows, homes) { passes.append(row.map { rules.picks($0, in: home) } ?? false) }
    return passes
  }

  /// For each key, its position among some, or -1.
  private func positions(of keys: [Int]) -> [Int] {
    var positions: [Int] = .init(repeating: -1, count: rows.count)
    for (position, key) in keys.enumerated() { positions[key] = position }
    return positions
  }

  /// A row that is shown already keeps its section, which `present` gives. New sections go last.
  private func distribute(_ keys: [Int], among buckets: inout [Bucket], from base: Layout, present: (Int) -> Int?) {
    guard let grouping = rules.grouping else {
      buckets[0].arriving = keys
      return
    }
    var known: [Key: Int] = .init(buckets.indices.map { (buckets[$0].heading.id, $0) }) { $1 }
    for key in keys {
      let own: Heading? = present(key).map { buckets[$0].heading }
      guard let heading = own ?? rows[key].map({ grouping.heading($0, homes[key], base) }) else { continue }
      let position: Int = known[heading.id] ?? buckets.count
      if position == buckets.count {
        known[heading.id] = position
        buckets.append(Bucket(heading: heading))
      }
      buckets[position].arriving.append(key)
    }
  }

  /// Drops the groups that have no rows left, and puts the new ones among the rest.
  private func inOrder(_ buckets: [Bucket], ofWhichAreOld oldCount: Int, from base: Layout) -> [Bucket] {
    guard rules.grouping != nil else { return buckets }
    samples = [:]
    for bucket in buckets {
      samples[bucket.heading.id] = (bucket.staying.first ?? bucket.arriving.first).flatMap { rows[$0]?.value }
    }
    func comesFirst(_ left: Int, _ right: Int) -> Bool {
      precedes(buckets[left].heading, buckets[right].heading, in: base)
    }
    let kept: [Int] = (0..<oldCount).filter { samples[buckets[$0].heading.id] != nil }
    return Self.merge(kept, (oldCount..<buckets.count).sorted(by: comesFirst), by: comesFirst).map { buckets[$0] }
  }

  func precedes(_ left: Heading, _ right: Heading, in base: Layout) -> Bool {
    guard let first = samples[left.id], let second = samples[right.id] else { return false }
    return rules.grouping?.precedes((left, first), (right, second), base) == true
  }

  /// Stable. The items are copied side by side first, since each is compared many times.
  private func sorted(_ keys: [Int]) -> [Int] {
    guard let sort = rules.sort else {
      guard rules.sortsByQuery else { return keys }
      let sortKeys: [[UInt8]] = keys.map { key in rows[key].map { rules.sortKey(of: $0, in: homes[key]) } ?? [] }
      return keys.indices.sorted { sortKeys[$0].compare(sortKeys[$1]) < 0 }.map { keys[$0] }
    }
    // Only as `inout` do they reach the closure without being copied again each time.
    @inline(never) func precedes(_ left: inout Item, _ right: inout Item) -> Bool { sort(left, right) }
    var items: [Item] = []
    items.reserveCapacity(keys.count)
    for key in keys { if let row = rows[key] { items.append(row.value) } }
    return items.withUnsafeMutableBufferPointer { buffer in
      guard let first = buffer.baseAddress else { return [] }
      return keys.indices.sorted { precedes(&first[$0], &first[$1]) }.map { keys[$0] }
    }
  }

  /// Each of the two keeps its own order, whatever `precedes` says.
  private static func merge(_ first: [Int], _ second: [Int], by precedes: (Int, Int) -> Bool) -> [Int] {
    var (merged, taken): ([Int], Int) = ([], 0)
    merged.reserveCapacity(first.count + second.count)
    for element in second {
      while taken < first.count && !precedes(element, first[taken]) {
        merged.append(first[taken])
        taken += 1
      }
      merged.append(element)
    }
    return merged + first[taken...]
  }

  /// `positions` ascend.
  private func items(at positions: [Int], of keys: [Int], in sections: [SectionInfo]) -> [StoredItem] {
    var (items, section): ([StoredItem], Int) = ([], 0)
    items.reserveCapacity(positions.count)
    for position in positions {
      while sections[section].range.upperBound <= position { section += 1 }
      guard let row = rows[keys[position]] else { continue }
      items.append(StoredItem(index: position, section: sections[section].id, record: row.record))
    }
    return items
  }
}
