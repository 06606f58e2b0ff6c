/// Brings a stored query's list or live results, the *result*, up to date with the source. It makes no edit that is not needed.
///
/// The rows of the result that are not in the backlog are *settled*: they are right, and in the right order. So each
/// item of the backlog is placed among them by a binary search, and moves only if it is not there already. A row is
/// always found by its key, so one that is misplaced can never be lost or repeated.
package struct QueryUpdate {
  /// An item of the backlog that the query picks, or may have to show as an ancestor.
  private struct Entry {
    let sortable: Sortable
    let sourceIndex: Int
    let heading: Heading
    let isPicked: Bool
    /// Where the result has it now.
    let held: Spot?
    /// Whether it is known to sort where it did.
    let keepsPlace: Bool
    /// How many settled rows of its section come before it.
    var gap: Int = 0

    var key: ItemKey { sortable.key }
  }

  /// A settled row, with the number of settled rows before it in the whole result.
  private typealias Probe = (rank: Int, key: ItemKey, record: Record?)

  let rules: any QueryRules
  let result: any QueryResult
  /// The result's rows that are in the backlog, and their flat indices, ascending.
  private var unsettledRows: [(key: ItemKey, spot: Spot)] = []
  private var unsettled: [Int] = []
  /// By the section that they belong in, and in their order there.
  private var entries: [[Entry]] = []

  package init(of result: any QueryResult, by rules: any QueryRules) { (self.result, self.rules) = (result, rules) }

  var sections: QuerySections { QuerySections(rules: rules, result: result) }

  /// O(log n) for each item of the backlog, which must not have overflowed.
  package mutating func follow(_ backlog: QueryBacklog) throws {
    try findEntries(for: withAncestors(backlog.items))
    for group in entries.indices { try findGaps(ofGroup: group) }
    try dropNeedlessAncestors()
    let staying: Set<Int> = .init(entries.flatMap(rowsInPlace))
    let touched: [Key] = rules.grouping == .flat ? [] : unsettledRows.map(\.spot.section)
    try updateAndLift(leaving: staying)
    try sections.removeEmpty(among: touched, keeping: entries.map { $0[0].heading.id })
    try sections.followSource(in: backlog.sections)
    for group in entries {
      try sections.ensure(group[0].heading)
      try putDown(group, leaving: staying)
    }
    try sections.settleHeaders(of: touched, after: entries.joined().map(\.heading))
  }

  /// 1. Finds each item of the backlog in the result and in the source, and sorts those that the query picks.
  private mutating func findEntries(for items: [ItemKey: Bool]) throws {
    var groups: [Key: [Entry]] = [:]
    for (key, mayMove) in items {
      let held: Spot? = try result.spot(ofKey: key)
      if let held { unsettledRows.append((key, held)) }
      guard let index = try rules.sourceIndex(of: key), rules.sourceRange.contains(index),
        let (heading, sortable, isPicked) = try rules.standing(of: key, at: index)
      else { continue }
      groups[heading.id, default: []].append(
        Entry(
          sortable: sortable, sourceIndex: index, heading: heading, isPicked: isPicked, held: held,
          keepsPlace: !mayMove && held?.section == heading.id))
    }
    unsettledRows.sort { $0.spot.index < $1.spot.index }
    unsettled = unsettledRows.map(\.spot.index)
    entries = groups.values.map {
      $0.sorted { (rules.order($0.sortable, $1.sortable), $0.sourceIndex) < (0, $1.sourceIndex) }
    }
    // A dictionary's order differs from run to run, and the feed should not.
    entries.sort { $0[0].sourceIndex < $1[0].sourceIndex }
  }

  /// 2. Places a section's entries among its settled rows.
  private mutating func findGaps(ofGroup group: Int) throws {
    guard let section = try result.section(entries[group][0].heading.id) else { return }
    let first: Int = settledCount(before: section.range.lowerBound)
    var ranks: Range<Int> = first..<settledCount(before: section.range.upperBound)
    for (position, entry) in entries[group].enumerated() {
      let known: Int? = entry.keepsPlace ? entry.held.map { settledCount(before: $0.index) } : nil
      let rank: Int = try known ?? rank(of: entry, among: ranks, of: section)
      ranks = min(max(rank, ranks.lowerBound), ranks.upperBound)..<ranks.upperBound
      entries[group][position].gap = ranks.lowerBound - first
    }
  }

  /// If ancestors are kept, those that the items had in the result and have in the source may come or go with them.
  private func withAncestors(_ items: [ItemKey: Bool]) throws -> [ItemKey: Bool] {
    guard let source = rules.sourceOutline else { return items }
    var (all, pending): ([ItemKey: Bool], [ItemKey]) = (items, Array(items.keys))
    while let key = pending.popLast() {
      var parents: [ItemKey] = []
      if let index = try rules.sourceIndex(of: key), let parent = try source.parent(of: index, from: 0) {
        parents.append(try rules.sourceKey(at: parent))
      }
      if let spot = try result.spot(ofKey: key), case let (rows, start) = try result.outline(of: spot.section),
        let parent = try rows.parent(of: start + spot.row, from: start)
      {
        parents += try result.keys(at: (parent..<parent + 1).shifted(by: -start), in: spot.section)
      }
      for parent in parents where all[parent] == nil {
        all[parent] = true
        pending.append(parent)
      }
    }
    return all
  }

  /// An entry that is not picked is shown only if the next row that is shown is one of its descendants.
  private mutating func dropNeedlessAncestors() throws {
    guard let source = rules.sourceOutline else { return }
    entries = try entries.map { group in
      let section: SectionInfo? = try result.section(group[0].heading.id)
      let ranks: Range<Int> =
        section.map { settledCount(before: $0.range.lowerBound)..<settledCount(before: $0.range.upperBound) } ?? 0..<0
      var kept: [Entry] = []
      for entry in group.reversed() {
        var next: Int = kept.last?.sourceIndex ?? .max
        if !entry.isPicked, let section, entry.gap < ranks.count {
          next = min(
            next, try rules.sourceIndex(of: settledRow(at: ranks.lowerBound + entry.gap, of: section).key) ?? .max)
        }
        if try entry.isPicked
          || source.subtree(at: entry.sourceIndex, before: rules.sourceRange.upperBound).contains(next)
        {
          kept.append(entry)
        }
      }
      return kept.reversed()
    }.filter { !$0.isEmpty }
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

  /// 4. Tells of the rows that have new values, and takes out those that go or move.
  private func updateAndLift(leaving staying: Set<Int>) throws {
    var picked: Set<Int> = []
    for entry in entries.joined() {
      guard let held = entry.held else { continue }
      picked.insert(held.index)
      if try result.isOutdated(entry.key) { try result.apply(.update(held, old: entry.key, new: entry.key)) }
    }
    for (key, spot) in unsettledRows.reversed() where !staying.contains(spot.index) {
      try result.apply(.remove(spot, [key], picked.contains(spot.index) ? .move : .plain))
    }
  }

  /// 5. Puts a section's new and lifted rows in their places, from the first on.
  private func putDown(_ group: [Entry], leaving staying: Set<Int>) throws {
    let section: SectionInfo = try result.existingSection(group[0].heading.id)
    for (position, entry) in group.enumerated() where !(entry.held.map { staying.contains($0.index) } ?? false) {
      try result.apply(
        .insert(section.spot(ofRow: entry.gap + position), [entry.key], entry.held == nil ? .plain : .move))
    }
  }

  private func settledCount(before index: Int) -> Int { index - unsettled.partitionPoint { $0 >= index } }

  /// An entry's place among some settled rows. Finding a row in the source is the costly part, and only ties need that.
  private func rank(of entry: Entry, among ranks: Range<Int>, of section: SectionInfo) throws -> Int {
    var search: RankSearch = .init(
      among: ranks, forIndex: entry.sourceIndex, within: rules.sourceRange, allTie: !rules.isSorted)
    while !search.rest.isEmpty {
      let row: Probe =
        try search.guess.map { try settledRow(at: $0, of: section) } ?? settledRow(inMiddleOf: search.rest, of: section)
      switch rules.order(entry.sortable, try rules.sortable(ofShown: row.key, record: row.record)) {
      case 0: search.narrow(at: row.rank, tyingAtIndex: try rules.sourceIndex(of: row.key) ?? 0)
      case let order: search.narrow(at: row.rank, itemComesFirst: order < 0)
      }
    }
    return search.rest.lowerBound
  }

  private func row(ofRank rank: Int, in section: SectionInfo) -> Int {
    ChangeSet.index(ofSurvivor: rank, among: unsettled) - section.range.lowerBound
  }

  private func settledRow(at rank: Int, of section: SectionInfo) throws -> Probe {
    let row: Int = row(ofRank: rank, in: section)
    return (rank, try result.keys(at: row..<row + 1, in: section.heading.id)[0], nil)
  }

  /// One that the result has at hand, if that is near enough.
  private func settledRow(inMiddleOf ranks: Range<Int>, of section: SectionInfo) throws -> Probe {
    let middle: Int = ranks.lowerBound + ranks.count / 2
    guard
      let found = try result.landmark(
        near: row(ofRank: middle, in: section), in: section.heading.id, within: ranks.count / 2),
      case let index = section.range.lowerBound + found.row, case let rank = settledCount(before: index),
      ranks.contains(rank), settledCount(before: index + 1) > rank
    else { return try settledRow(at: middle, of: section) }
    return (rank, found.key, found.record)
  }
}
