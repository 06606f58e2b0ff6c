/// The items that a query picks from a list, in the query's order. It holds a few numbers for each, and reads their
/// values only when they are asked for.
package struct Selection {
  /// The result's sections, with ranges among its items. There are none if the query has no group.
  package private(set) var groups: [SectionInfo] = []
  private(set) var places: [ItemPlace] = []
  private let editor: ListEditor
  /// Set if its rows include anything.
  private let joiner: Joiner?
  /// The flat index of the source's first item.
  private let start: Int

  /// Runs a query on the flat indices `range`. O(range), and O(log n) more for each item that it sorts.
  package init(_ evaluator: QueryEvaluator, over range: Range<Int>, in editor: ListEditor, limit: Int = .max) throws {
    self.editor = editor
    start = range.lowerBound
    let (query, bound, now): (ListQuery, BoundQuery, Double) = (evaluator.query, evaluator.bound, evaluator.now)
    joiner = query.include.isEmpty ? nil : try evaluator.joiner(in: editor.table)
    // With ancestors, the first rows are still among those of the first matches.
    var collector: MatchCollector = .init(limit: limit)
    // Without an order of its own it can stop at the limit, so it looks at ever larger parts.
    var rest: Range<Int> = range
    var length: Int = query.keepsOrder && limit < range.count && evaluator.narrowing == nil ? 1024 : .max
    while !rest.isEmpty, !(query.keepsOrder && collector.count >= limit) {
      let parts: [MatchCollector] = try editor.table.divide(
        rest.prefix(length), of: editor, narrowedBy: evaluator.narrowing
      ) {
        try MatchCollector(running: QueryEvaluator(bound, now: now), over: $1, in: $0, limit: limit)
      }
      for part in parts { collector.merge(part) }
      (rest, length) = (rest.dropFirst(length), min(length, range.count) * 4)
    }
    (places, groups) = collector.finish(orderingGroupsBy: evaluator, in: editor.layout)
    if query.keepsAncestors && editor.layout.isOutline { try addAncestors(limit: limit) }
  }

  /// Each group has its matches in the order of the source.
  private mutating func addAncestors(limit: Int) throws {
    var (all, sections): ([ItemPlace], [SectionInfo]) = ([], [])
    for group in groups.isEmpty ? [nil] : groups.map(Optional.init) where all.count < limit {
      let first: Int = all.count
      // Those before the previous match are its ancestors too.
      var unseen: Int = start
      for place in places[group?.range ?? places.indices] {
        let ancestors: [Int] = try editor.ancestors(of: place.index, from: unseen)
        all += try ancestors.reversed().map { try editor.table.place(at: editor.layout.run(at: $0).spot) } + [place]
        unseen = place.index + 1
      }
      all.removeLast(max(0, all.count - limit))
      if let group {
        sections.append(SectionInfo(index: group.index, range: first..<all.count, heading: group.heading))
      }
    }
    (places, groups) = (all, sections)
  }

  package var count: Int { places.count }

  /// An item with its index in the source, and with its group's id or else its own section.
  package func storedItem(at position: Int) throws -> StoredItem {
    let index: Int = places[position].index
    let section: String = groupID(at: position) ?? editor.section(at: index).text
    let record: Record = try record(at: position)
    return StoredItem(index: index - start, section: section, record: try joiner?.withIncluded(record) ?? record)
  }

  func record(at position: Int) throws -> Record { try editor.table.record(at: places[position], in: editor.layout) }

  private func groupID(at position: Int) -> String? {
    groups.isEmpty ? nil : groups[groups.partitionPoint { $0.range.upperBound > position }].id
  }
}

/// As the new contents of a reload. They can be read while it runs, even if it moves the very items.
extension Selection: ItemSource {
  package var hasNesting: Bool { false }

  package func item(at position: Int) throws -> NewItem {
    NewItem(try record(at: position).nested(.top), section: groupID(at: position) ?? "")
  }
}
