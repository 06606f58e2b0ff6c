/// Brings a stored query's list, the *result*, up to date with its source. It makes no edit that is not needed.
///
/// The rows of the result that are not in the backlog are *settled*: they are right, and in the right order. So each
/// item of the backlog is placed among them by a binary search, and moves only if it is not there already. A row is
/// always found by its id, so one that is misplaced can never be lost or repeated.
package struct QueryUpdate {
  /// An item of the backlog that the query picks.
  private struct Entry {
    let sourceIndex: Int
    let key: [UInt8]
    let heading: Heading
    /// Where the result has it now.
    var held: Spot?
    var isChanged: Bool = false
    /// Whether it is known to sort where it did.
    var keepsPlace: Bool = false
    /// How many settled rows of its section come before it.
    var gap: Int = 0
  }

  private let evaluator: QueryEvaluator
  private let source: ListEditor
  private let result: ListEditor
  private let sourceRange: Range<Int>
  /// The flat indices of the result's rows that are in the backlog, ascending.
  private var unsettled: [Int] = []
  /// By the section that they belong in, and in their order there.
  private var entries: [[Entry]] = []

  package init(of result: ListEditor, by evaluator: QueryEvaluator, from source: ListEditor) {
    self.evaluator = evaluator
    self.source = source
    self.result = result
    sourceRange = source.layout.region(of: evaluator.query.source.part)?.range ?? 0..<0
  }

  /// O(log n) for each item of the backlog.
  package mutating func follow(_ backlog: QueryBacklog) throws {
    guard !backlog.isOverflowing else { return try rebuild() }
    try findEntries(for: backlog)
    for group in entries.indices { try findGaps(ofGroup: group) }
    let staying: Set<Int> = .init(entries.flatMap(rowsInPlace))
    let sections: QuerySections = .init(evaluator: evaluator, source: source, result: result)
    let touched: [Key] = evaluator.query.group == nil ? [] : unsettled.map(result.section(at:))

    try updateAndLift(leaving: staying)
    try sections.removeEmpty(among: touched, keeping: entries.map { $0[0].heading.id })
    if backlog.changesSections { try sections.followSource(moving: backlog.liftedSections) }
    for group in entries {
      try sections.ensure(group[0].heading)
      try putDown(group, leaving: staying)
    }
    try sections.settleHeaders(of: touched, after: entries.joined().map(\.heading))
  }

  /// Runs the query afresh, and writes the difference with the fewest moves. O(source).
  package func rebuild() throws {
    let selection: Selection = try .init(evaluator, over: sourceRange, in: source)
    let sections: [SectionInfo] = selection.sectionsOfList(for: evaluator.query)
    try result.ensure(.whole)
    if result.layout.count > 0 {
      try Reload.run(selection, in: .whole, sections: sections.map(\.heading.id), prune: true, editor: result)
    } else {
      // With nothing to compare, each item is read once and not twice.
      try result.arrangeSections(sections.map(\.heading.id), prune: true)
      for section in sections {
        var positions: Range<Int> = section.range
        try result.insert(into: .section(section.heading.id), at: .end) { try positions.popFirst().map(selection.item) }
      }
    }
    for section in sections { try result.updateSection(section.heading.id) { $0 = section.heading } }
  }

  /// What a fresh run of the query has that the result does not, if anything. O(source).
  package func firstDifference() throws -> String? {
    let selection: Selection = try .init(evaluator, over: sourceRange, in: source)
    guard selection.count == result.layout.count else {
      return "it has \(counted(result.layout.count, "item")), and should have \(selection.count)"
    }
    guard result.layout.sectionInfos == selection.sectionsOfList(for: evaluator.query) else {
      return "it has other sections than it should"
    }
    var difference: String?
    try result.forEachRun(in: 0..<selection.count) { spot, records in
      for (index, record) in zip(spot.index..., records)
      where try difference == nil && selection.record(at: index) != record {
        difference =
          "at index \(index) it differs from item \(quoted(try selection.record(at: index).id)) of its source"
      }
    }
    return difference
  }

  /// 1. Finds each item of the backlog in the result and in the source, and sorts those that the query picks.
  private mutating func findEntries(for backlog: QueryBacklog) throws {
    var groups: [Key: [Entry]] = [:]
    for (id, wasLifted) in backlog.items {
      let heldIndex: Int? = try result.table.index(of: id.text, in: result.layout)
      if let heldIndex { unsettled.append(heldIndex) }
      guard let index = try source.index(of: id.text, within: sourceRange) else { continue }
      let (spot, record): (Spot, Record) = try source.outgoingItem(at: index)
      guard record.borrowed({ evaluator.matches($0, in: spot.section) }) else { continue }
      var entry: Entry = .init(
        sourceIndex: index, key: key(of: record, in: spot.section),
        heading: record.borrowed { evaluator.heading(of: $0, in: spot.section, of: source.layout) })
      if let (held, copy) = try heldIndex.map(result.outgoingItem(at:)) {
        (entry.held, entry.isChanged) = (held, copy != record)
        entry.keepsPlace =
          !wasLifted && held.section == entry.heading.id && key(of: copy, in: spot.section) == entry.key
      }
      groups[entry.heading.id, default: []].append(entry)
    }
    unsettled.sort()
    entries = groups.values.map { $0.sorted { ($0.key.compare($1.key), $0.sourceIndex) < (0, $1.sourceIndex) } }
    // A dictionary's order differs from run to run, and the feed should not.
    entries.sort { $0[0].sourceIndex < $1[0].sourceIndex }
  }

  /// 2. Places a section's entries among its settled rows.
  private mutating func findGaps(ofGroup group: Int) throws {
    guard let rows = result.layout.region(of: .section(entries[group][0].heading.id))?.range else { return }
    let first: Int = settledCount(before: rows.lowerBound)
    var ranks: Range<Int> = first..<settledCount(before: rows.upperBound)
    for (position, entry) in entries[group].enumerated() {
      let known: Int? = entry.keepsPlace ? entry.held.map { settledCount(before: $0.index) } : nil
      let rank: Int = try known ?? rank(of: entry, among: ranks)
      ranks = max(rank, ranks.lowerBound)..<ranks.upperBound
      entries[group][position].gap = ranks.lowerBound - first
    }
  }

  /// 3. Of a section's rows that are in the right gap, the most that are also in the right order stay.
  private func rowsInPlace(among group: [Entry]) -> [Int] {
    longestIncreasingSubsequence(
      of: group.compactMap { entry in
        guard let held = entry.held, held.section == entry.heading.id else { return nil }
        let gap: Int = settledCount(before: held.index) - settledCount(before: held.index - held.row)
        return gap == entry.gap ? held.index : nil
      })
  }

  /// 4. Gives rows their new values, and takes out those that go or move.
  private func updateAndLift(leaving staying: Set<Int>) throws {
    var picked: Set<Int> = []
    for entry in entries.joined() {
      guard let held = entry.held else { continue }
      picked.insert(held.index)
      if entry.isChanged { try result.update(at: held.index, to: source.outgoingItem(at: entry.sourceIndex).record) }
    }
    for index in unsettled.reversed() where !staying.contains(index) {
      try result.remove(index..<index + 1, motion: picked.contains(index) ? .move : .plain)
    }
  }

  /// 5. Puts a section's new and lifted rows in their places, from the first on.
  private func putDown(_ group: [Entry], leaving staying: Set<Int>) throws {
    let section: Key = group[0].heading.id
    let start: Int = try result.region(of: .section(section)).range.lowerBound
    for (position, entry) in group.enumerated() where !(entry.held.map { staying.contains($0.index) } ?? false) {
      let spot: Spot = .init(section: section, row: entry.gap + position, slot: 0, index: start + entry.gap + position)
      let record: Record = try source.outgoingItem(at: entry.sourceIndex).record
      try result.emit(.insert(spot, [record], entry.held == nil ? .plain : .move))
    }
  }

  private func settledCount(before index: Int) -> Int { index - unsettled.partitionPoint { $0 >= index } }

  /// An entry's place among some settled rows. Finding a row in the source is the costly part, and only ties need that.
  private func rank(of entry: Entry, among ranks: Range<Int>) throws -> Int {
    func sourceIndex(of record: Record) throws -> Int? { try source.table.index(of: record.id, in: source.layout) }
    var search: RankSearch = .init(
      among: ranks, forIndex: entry.sourceIndex, within: sourceRange, allTie: entry.key.isEmpty)
    while !search.rest.isEmpty {
      let (rank, record): (Int, Record) = try search.guess.map(settledRow(at:)) ?? settledRow(inMiddleOf: search.rest)
      let section: Key? = evaluator.sortsBySection ? try sourceIndex(of: record).map(source.section(at:)) : nil
      switch entry.key.compare(key(of: record, in: section ?? Key(""))) {
      case 0: search.narrow(at: rank, tyingAtIndex: try sourceIndex(of: record) ?? 0)
      case let order: search.narrow(at: rank, itemComesFirst: order < 0)
      }
    }
    return search.rest.lowerBound
  }

  private func settledRow(at rank: Int) throws -> (rank: Int, record: Record) {
    (rank, try result.outgoingItem(at: ChangeSet.index(ofSurvivor: rank, among: unsettled)).record)
  }

  /// One that the table has at hand, if that is near enough.
  private func settledRow(inMiddleOf ranks: Range<Int>) throws -> (rank: Int, record: Record) {
    let middle: Int = ranks.lowerBound + ranks.count / 2
    let spot: Spot = result.layout.run(at: ChangeSet.index(ofSurvivor: middle, among: unsettled)).spot
    guard let (index, record) = try result.table.landmark(near: spot, within: ranks.count / 2),
      case let rank = settledCount(before: index), ranks.contains(rank), settledCount(before: index + 1) > rank
    else { return try settledRow(at: middle) }
    return (rank, record)
  }

  private func key(of record: Record, in section: Key) -> [UInt8] {
    var key: [UInt8] = []
    record.borrowed { evaluator.appendKey(of: $0, in: section, to: &key) }
    return key
  }
}

extension Selection {
  /// The sections of a list that holds it. A flat one has its one section even while it is empty.
  fileprivate func sectionsOfList(for query: ListQuery) -> [SectionInfo] {
    query.group == nil ? [SectionInfo(index: 0, range: 0..<count, heading: Heading(id: Key("")))] : groups
  }
}
