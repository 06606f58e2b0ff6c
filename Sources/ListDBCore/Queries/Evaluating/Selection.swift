/// The items that a query picks from a list, in the query's order. It holds a few numbers for each, and reads their
/// values only when they are asked for.
package struct Selection {
  fileprivate struct Match {
    let place: ItemPlace
    var group: Int32
    /// Where its sort key is among the collector's.
    var keyLength: Int32
    var keyStart: Int
  }

  /// The result's sections, with ranges among its items. There are none if the query has no group.
  package private(set) var groups: [SectionInfo] = []
  private var places: [ItemPlace] = []
  private let editor: ListEditor
  /// The flat index of the source's first item.
  private let start: Int

  /// Runs a query on the flat indices `range`. O(range), and O(log n) more for each item that it sorts.
  package init(_ evaluator: QueryEvaluator, over range: Range<Int>, in editor: ListEditor, limit: Int = .max) throws {
    self.editor = editor
    start = range.lowerBound
    var collector: Collector = .init(evaluator: evaluator, layout: editor.layout, limit: limit)
    // Without an order of its own it can stop at the limit, so it looks at ever larger parts.
    var rest: Range<Int> = range
    var length: Int = evaluator.query.keepsOrder && limit < range.count && evaluator.search == nil ? 1024 : .max
    while !rest.isEmpty, !(evaluator.query.keepsOrder && collector.matches.count >= limit) {
      try editor.forEachMatch(of: evaluator, in: rest.prefix(length)) { collector.add($0, $1, in: $2) }
      (rest, length) = (rest.dropFirst(length), min(length, range.count) * 4)
    }
    (places, groups) = collector.finish()
  }

  package var count: Int { places.count }

  /// An item with its index in the source, and with its group's id or else its own section.
  package func storedItem(at position: Int) throws -> StoredItem {
    let index: Int = places[position].index
    let section: String = groupID(at: position) ?? editor.section(at: index).text
    return StoredItem(index: index - start, section: section, record: try record(at: position))
  }

  func record(at position: Int) throws -> Record { try editor.table.record(at: places[position], in: editor.layout) }

  private func groupID(at position: Int) -> String? {
    groups.isEmpty ? nil : groups[groups.partitionPoint { $0.range.upperBound > position }].id
  }
}

/// As the new contents of a reload. They can be read while it runs, even if it moves the very items.
extension Selection: ItemSource {
  package func item(at position: Int) throws -> NewItem {
    NewItem(try record(at: position), section: groupID(at: position) ?? "")
  }
}

/// Gathers matches as a scan finds them, in any order, and sorts them.
private struct Collector {
  let evaluator: QueryEvaluator
  let layout: Layout
  let limit: Int
  private(set) var matches: [Selection.Match] = []
  /// All sort keys, end to end.
  private var keys: [UInt8] = []
  private var headings: [Heading] = []
  private var groups: [Key: Int32] = [:]

  init(evaluator: QueryEvaluator, layout: Layout, limit: Int) {
    self.evaluator = evaluator
    self.layout = layout
    self.limit = limit
  }

  mutating func add(_ place: ItemPlace, _ item: BorrowedItem, in section: Key) {
    let keyStart: Int = keys.count
    evaluator.appendKey(of: item, in: section, to: &keys)
    let group: Int32 =
      evaluator.query.group == nil ? 0 : group(for: evaluator.heading(of: item, in: section, of: layout))
    matches.append(
      Selection.Match(place: place, group: group, keyLength: Int32(clamping: keys.count - keyStart), keyStart: keyStart)
    )
    // Without groups, whose order a later item can change, what is past the limit now stays past it.
    if headings.isEmpty && (matches.count - 1024) / 2 > limit { dropPastLimit() }
  }

  mutating func finish() -> ([ItemPlace], [SectionInfo]) {
    let groupKeys: [[UInt8]] = headings.map { evaluator.groupKey(of: $0, in: layout) }
    let order: [Int] = headings.indices.sorted { evaluator.precedes(groupKeys[$0], groupKeys[$1]) }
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
    keys.withUnsafeBufferPointer { keys in
      matches.sort { left, right in
        guard left.group == right.group else { return left.group < right.group }
        let order: Int = keys.part(left.keyRange).compare(keys.part(right.keyRange))
        return order == 0 ? left.place.index < right.place.index : order < 0
      }
    }
    matches.removeLast(max(0, matches.count - limit))
  }

  private mutating func dropPastLimit() {
    sortUpToLimit()
    let old: [UInt8] = exchange(&keys, with: [])
    for position in matches.indices {
      let range: Range<Int> = matches[position].keyRange
      matches[position].keyStart = keys.count
      keys += old[range]
    }
  }
}

extension Selection.Match {
  fileprivate var keyRange: Range<Int> { keyStart..<keyStart + Int(keyLength) }
}
