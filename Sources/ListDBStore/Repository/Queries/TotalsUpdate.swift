/// Brings the list of a query with totals up to date: first the tallies of its groups, and then the items that show them.
struct TotalsUpdate {
  private let list: Session.List
  private let evaluator: QueryEvaluator
  private let totals: TotalsEvaluator
  private let source: ListEditor

  /// `nil` if the query has no totals.
  init?(of list: Session.List, by evaluator: QueryEvaluator, from source: ListEditor) {
    guard let totals = evaluator.totals else { return nil }
    (self.list, self.evaluator, self.totals, self.source) = (list, evaluator, totals, source)
  }

  private var editor: ListEditor { list.editor }
  private var table: TallyTable { TallyTable(db: list.rows.db, list: list.rows.id) }

  /// O(log n) for each group and value that has changed. Returns false if the stored tallies do not fit the backlog, and then has
  /// to be followed by ``rebuild()``.
  func follow(_ backlog: QueryBacklog) throws -> Bool {
    let changed: Set<Key> = .init(backlog.tallies.filter { !$0.value.isZero }.keys).union(backlog.sections.keys)
    var items: [(group: Key, item: Record?)] = []
    // A dictionary's order differs from run to run, and the feed should not.
    for group in changed.sorted(by: Self.precedes) {
      guard let tally = try add(backlog.tallies[group] ?? totals.emptyTally, to: group) else { return false }
      let isShown: Bool = tally.itemCount > 0 || totals.isAlwaysShown(group, in: source.layout)
      items.append((group, isShown ? try item(for: group, tally) : nil))
    }
    // All that may be out of place are taken out first, so that each can be placed among items that are in order.
    let unplaced: [(item: Record, motion: Motion)] = try items.compactMap { group, item in
      try show(item, for: group, mayMove: totals.isSorted || backlog.sections[group] != nil)
    }
    for (item, motion) in unplaced { try place(item, by: motion) }
    return true
  }

  /// Tallies the source afresh, and writes the difference.
  func rebuild() throws {
    let tallies: Tallies = try source.tallies(of: evaluator)
    try editor.ensure(.section(Key("")))
    try table.removeAll()
    var items: [Record] = []
    for (group, tally) in tallies.sorted(by: { Self.precedes($0.key, $1.key) }) {
      try table.setCounts(of: group, to: tally)
      for (column, ranked) in rankedValues(of: tally).enumerated() {
        for (value, rank, count) in ranked {
          try table.setCount(of: value, rank: rank, column: column, in: group, to: count)
        }
      }
      items.append(try item(for: group, tally))
    }
    try Reload.run(totals.result(of: items, in: source.layout).map { NewItem($0) }, in: .whole, editor: editor)
  }

  /// What a fresh run of the query has that the store does not, if anything.
  func firstDifference() throws -> String? {
    let tallies: Tallies = try source.tallies(of: evaluator)
    let (shown, wanted): ([Record], [Record]) = (
      try editor.items(in: 0..<editor.layout.count).map(\.record), totals.items(of: tallies, in: source.layout)
    )
    guard shown.count == wanted.count else {
      return "it has \(counted(shown.count, "item")), and should have \(wanted.count)"
    }
    if let (_, right) = zip(shown, wanted).first(where: !=) {
      return "its item \(quoted(right.id)) should be \(right.value.excerpt)"
    }
    var rowCount: Int = tallies.count
    for (group, tally) in tallies {
      var isRight: Bool = try table.counts(of: group) == tally.json
      for (column, ranked) in rankedValues(of: tally).enumerated() {
        isRight =
          try isRight && ranked.allSatisfy { try table.count(ofRank: $0.rank, column: column, in: group) == $0.count }
        rowCount += ranked.count
      }
      guard isRight else { return "its tally of \(quoted(group.text)) is wrong" }
    }
    return try table.rowCount() == rowCount ? nil : "it has tallies of items that are gone"
  }

  private static func precedes(_ left: Key, _ right: Key) -> Bool {
    left.text.utf8.lexicographicallyPrecedes(right.text.utf8)
  }

  /// For each column, its values in the table's order.
  private func rankedValues(of tally: Tally) -> [[(value: Key, rank: [UInt8], count: Int)]] {
    tally.columns.map { column in
      column.occurrences.map { ($0, totals.sortKey(ofValue: $0), $1) }.sorted { $0.1.compare($1.1) < 0 }
    }
  }

  /// Returns the group's new counts, or `nil` if they cannot be right.
  private func add(_ change: Tally, to group: Key) throws -> Tally? {
    guard var tally = try table.counts(of: group).map(totals.storedTally) ?? totals.emptyTally else { return nil }
    tally.addCounts(of: change)
    guard !tally.isImpossible else { return nil }
    try table.setCounts(of: group, to: tally)
    for (column, ranked) in rankedValues(of: change).enumerated() {
      for (value, rank, difference) in ranked {
        guard case let count = try table.count(ofRank: rank, column: column, in: group) + difference, count >= 0 else {
          return nil
        }
        try table.setCount(of: value, rank: rank, column: column, in: group, to: count)
      }
    }
    return tally
  }

  private func item(for group: Key, _ tally: Tally) throws -> Record {
    try totals.item(for: group, tally) { try table.extreme(ofColumn: $0, in: group, isGreatest: $1) }
  }

  /// Updates or removes a group's item. Returns it if it is new or has been lifted, and so needs a place.
  private func show(_ item: Record?, for group: Key, mayMove: Bool) throws -> (item: Record, motion: Motion)? {
    // Two sections may have one UUID in either case for their ids.
    guard let index = try editor.table.index(of: group.text, in: editor.layout), try Key(editor.id(at: index)) == group
    else {
      return item.map { ($0, .plain) }
    }
    if let item { try editor.update(at: index, to: item) }
    if item == nil || mayMove { try editor.takeOut(index..<index + 1, motion: item == nil ? .plain : .move) }
    return mayMove ? item.map { ($0, .move) } : nil
  }

  private func place(_ item: Record, by motion: Motion) throws {
    let key: [UInt8] = totals.sortKey(of: item, in: source.layout)
    let index: Int = try (0..<editor.layout.count).partitionPoint {
      try key.compare(totals.sortKey(of: editor.outgoingItem(at: $0).record, in: source.layout)) < 0
    }
    try editor.emit(.insert(Spot(section: Key(""), row: index, slot: 0, index: index), [item], motion))
  }
}
