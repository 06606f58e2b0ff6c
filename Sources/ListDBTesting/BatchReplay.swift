import ListDB

/// Checks one batch against the rules, and replays it. It shares no code with what makes batches.
struct BatchReplay<Item: ListElement> {
  let old: ListData<Item>
  let new: ListData<Item>
  let updates: BatchUpdates

  /// One level's operations: on sections, or on rows.
  private struct Level<Index: Hashable> {
    let deleted: [Index]
    let reloaded: [Index]
    let sources: [Index]
    let inserted: [Index]
    let destinations: [Index]
  }

  func verify() throws(BatchViolation) {
    try check(
      Level(
        deleted: updates.deletedSections, reloaded: updates.reloadedSections,
        sources: updates.movedSections.map(\.from),
        inserted: updates.insertedSections, destinations: updates.movedSections.map(\.to)),
      isOld: old.sections.indices.contains, isNew: new.sections.indices.contains)
    try check(
      Level(
        deleted: updates.deletedRows, reloaded: updates.reloadedRows, sources: updates.movedRows.map(\.from),
        inserted: updates.insertedRows, destinations: updates.movedRows.map(\.to)),
      isOld: { old[$0] != nil }, isNew: { new[$0] != nil })
    try checkCombinations()
    try replay()
  }

  private func require(_ condition: Bool, _ rule: BatchViolation.Rule, _ detail: @autoclosure () -> String)
    throws(BatchViolation)
  {
    if !condition { throw BatchViolation(rule: rule, description: "\(detail()) in \(updates)") }
  }

  private func check<Index>(_ level: Level<Index>, isOld: (Index) -> Bool, isNew: (Index) -> Bool)
    throws(BatchViolation)
  {
    for (position, indices) in [level.deleted, level.reloaded, level.sources, level.inserted, level.destinations]
      .enumerated()
    {
      try require(
        position < 3 ? indices.allSatisfy(isOld) : indices.allSatisfy(isNew), .badIndex,
        "one of \(indices) is out of range")
      try require(Set(indices).count == indices.count, .badIndex, "one of \(indices) is named twice")
    }
    let pairs: [([Index], [Index])] = [
      (level.deleted, level.sources), (level.reloaded, level.sources), (level.reloaded, level.deleted),
      (level.inserted, level.destinations),
    ]
    for (first, second) in pairs {
      try require(Set(first).isDisjoint(with: second), .conflictingOperations, "\(first) and \(second) overlap")
    }
  }

  private func checkCombinations() throws(BatchViolation) {
    let (deleted, inserted): (Set<Int>, Set<Int>) = (Set(updates.deletedSections), Set(updates.insertedSections))
    for move in updates.movedRows {
      try require(
        !deleted.contains(move.from.section) && !inserted.contains(move.to.section), .moveAcrossSectionChange,
        "the row moves from \(move.from) to \(move.to)")
    }
    var others: BatchUpdates = updates
    (others.reloadedRows, others.reloadedSections) = ([], [])
    try require(others.isEmpty || others == updates, .reloadWithOtherOperations, "the reloads are not alone")
    let vacated: Set<Int> = Set(updates.movedRows.map(\.from.section))
    let losing: Set<Int> = vacated.union(updates.deletedRows.map(\.section))
    let gaining: Set<Int> = Set((updates.insertedRows + updates.movedRows.map(\.to)).map(\.section))
    for move in updates.movedSections {
      try require(
        move.from != move.to || !vacated.contains(move.from), .sectionMovedOntoItself,
        "section \(move.from) moves onto itself while a row moves out of it")
      try require(
        !losing.contains(move.from) && !gaining.contains(move.to), .rowChangeInMovedSection,
        "section \(move.from) moves")
    }
  }

  /// Places what arrives, and fills the rest with the survivors in their old order. `nil` is something inserted.
  private func arrange<Source>(survivors: [Source], arrivals: [Int: Source?], count: Int, of what: String)
    throws(BatchViolation) -> [Source?]
  {
    try require(
      survivors.count + arrivals.count == count, .wrongCount,
      "\(what) should number \(survivors.count + arrivals.count), not \(count)")
    var remaining: IndexingIterator<[Source]> = survivors.makeIterator()
    return (0..<count).map { arrivals[$0] ?? remaining.next() }
  }

  private func replay() throws(BatchViolation) {
    let leavingSections: Set<Int> = Set(updates.deletedSections + updates.movedSections.map(\.from))
    let arrivingSections: [(Int, Int?)] =
      updates.insertedSections.map { ($0, nil) } + updates.movedSections.map { ($0.to, $0.from) }
    let origins: [Int?] = try arrange(
      survivors: old.sections.indices.filter { !leavingSections.contains($0) },
      arrivals: Dictionary(uniqueKeysWithValues: arrivingSections),
      count: new.sections.count, of: "the sections")
    let leaving: Set<RowPath> = Set(updates.deletedRows + updates.movedRows.map(\.from))
    let reloaded: Set<RowPath> = Set(updates.reloadedRows)
    var arriving: [Int: [Int: RowPath?]] = [:]
    for path in updates.insertedRows { arriving[path.section, default: [:]][path.row] = .some(nil) }
    for move in updates.movedRows { arriving[move.to.section, default: [:]][move.to.row] = move.from }

    var sources: [(path: RowPath, from: RowPath)] = []
    var kept: [(was: ListData<Item>.Section, now: ListData<Item>.Section)] = []
    for case (let index, let origin?) in origins.enumerated() {
      let (was, now): (ListData<Item>.Section, ListData<Item>.Section) = (old.sections[origin], new.sections[index])
      try require(
        was.id.utf8.elementsEqual(now.id.utf8), .wrongData, "section \(index) is \(was.id), but the data has \(now.id)")
      guard !updates.reloadedSections.contains(origin) else { continue }
      kept.append((was, now))
      let rows: [RowPath?] = try arrange(
        survivors: was.indices.map { RowPath(section: origin, row: $0) }.filter { !leaving.contains($0) },
        arrivals: arriving[index] ?? [:],
        count: now.count, of: "the rows of section \(index)")
      for case (let row, let from?) in rows.enumerated() { sources.append((RowPath(section: index, row: row), from)) }
    }
    for (was, now) in kept {
      try require(
        was.header == now.header && was.footer == now.footer && was.isCollapsed == now.isCollapsed, .wrongData,
        "section \(now.id) changed without a reload")
    }
    for (path, from) in sources {
      let (was, now): (ListEntry<Item>, ListEntry<Item>) = (
        old.sections[from.section][from.row], new.sections[path.section][path.row]
      )
      // A lazy adapter's row that cannot be read, as once its revision has left the history, has no id to compare.
      guard !was.id.isEmpty && !now.id.isEmpty else { continue }
      try require(
        was.id.utf8.elementsEqual(now.id.utf8), .wrongData,
        "the row at \(path) is \(was.id), but the data has \(now.id)")
      try require(
        reloaded.contains(from) || was.looksLike(now), .wrongData,
        "row \(now.id) changed without a reload")
    }
  }
}

extension ListEntry {
  fileprivate func looksLike(_ other: ListEntry) -> Bool {
    value == other.value && kind == other.kind
      && (depth, isCollapsed, hasChildren) == (other.depth, other.isCollapsed, other.hasChildren)
  }
}
