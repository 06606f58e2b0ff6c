/// A flat change set restated in a view's terms: sections, and rows that are visible.
struct ViewDiff {
  /// The most rows that a section can have for its fold to name each of them.
  static let animatedFoldLimit: Int = 256

  let sections: ChangeSet
  /// The old index of each new section, and the new index of each old one.
  let origins: [Int?]
  private(set) var destinations: [Int?]
  /// For each surviving section whose visible rows changed, by new index: the rows that leave and arrive.
  private(set) var rows: [Int: ChangeSet] = [:]
  /// Everything but reloads.
  private(set) var structure: BatchUpdates = BatchUpdates()
  /// The rows that stay visible and have a new value.
  private(set) var updated: [BatchUpdates.Move] = []

  /// The difference that an adapter's change makes. `set` is what it does to the rows that folded items leave.
  init(old: [SectionInfo], new: [SectionInfo], change: ListChange, shownAs set: ChangeSet) {
    let movers: Set<Key> = Set(change.sectionChanges.moves.compactMap { change.sections?[$0.to].heading.id })
    self.init(old: old, new: new, change: set, movers: movers, hidesRows: \.isCollapsed)
  }

  /// The difference between any two states of a view, by ids. O(n log n).
  init(from old: [ViewSection], to new: [ViewSection]) {
    func flatten(_ sections: [ViewSection]) -> (infos: [SectionInfo], items: [StoredItem]) {
      var (infos, items): ([SectionInfo], [StoredItem]) = ([], [])
      for section in sections {
        let range: Range<Int> = section.rows.indices.shifted(by: items.count)
        infos.append(SectionInfo(index: infos.count, range: range, heading: section.heading))
        items += zip(range, section.rows).map {
          StoredItem(index: $0, section: section.heading.id.text, record: $1.record)
        }
      }
      return (infos, items)
    }
    let (oldInfos, oldItems): ([SectionInfo], [StoredItem]) = flatten(old)
    let (newInfos, newItems): ([SectionInfo], [StoredItem]) = flatten(new)
    var effect: NetEffect = .init(old: oldItems, new: newItems, stayed: newItems.map { _ in false })
    effect.compareSections(old: old.map(\.heading), new: new.map(\.heading)) { _ in true }
    let set: ChangeSet = effect.changes(from: oldItems.indices, to: newItems.indices, spansSections: true).set
    let oldParents: Set<Key> = .init(old.lazy.flatMap(\.rows).filter(\.hasChildren).map { Key($0.id) })
    let redrawn: [Int] = zip(new.lazy.flatMap(\.rows), newItems).compactMap { row, item in
      row.hasChildren == (!oldParents.isEmpty && oldParents.contains(Key(item.id))) ? nil : item.index
    }
    let change: ChangeSet = .init(
      removals: set.removals, insertions: set.insertions, moves: set.moves, updates: Set(set.updates + redrawn).sorted()
    )
    // These rows are all visible, even one that was dropped into a collapsed section.
    self.init(old: oldInfos, new: newInfos, change: change, movers: effect.movedSections) { _ in false }
  }

  private init(
    old: [SectionInfo], new: [SectionInfo], change: ChangeSet, movers: Set<Key>, hidesRows: (SectionInfo) -> Bool
  ) {
    // 1. Sections. Where either of two could be called the mover, the change set says which it was.
    let isSameOrder: Bool = old.elementsEqual(new) { $0.heading.id == $1.heading.id }
    let matches: [Int] = isSameOrder ? Array(old.indices) : matchIDs(old: old.map(\.id), new: new.map(\.id))
    sections = ChangeSet(
      oldIndices: old.indices, newIndices: new.indices, origins: matches,
      role: { isSameOrder ? .stayed : movers.contains(new[$0].heading.id) ? .moved : .mayStay },
      differs: { old[$0].heading != new[$1].heading })
    origins = matches.map { $0 < 0 ? nil : $0 }
    destinations = [Int?](repeating: nil, count: old.count)
    for (index, origin) in matches.enumerated() where origin >= 0 { destinations[origin] = index }
    structure.deletedSections = old.indices.filter { destinations[$0] == nil }
    structure.insertedSections = new.indices.filter { origins[$0] == nil }
    structure.movedSections = sections.moves

    // 2. Rows count only in sections that are open before and after. The others come, go or fold as a whole.
    let open: [Bool] = zip(new, matches).map { $1 >= 0 && !hidesRows(old[$1]) && !hidesRows($0) }
    func isOpen(_ index: Int?) -> Bool { index.map { open[$0] } ?? false }
    func path(_ index: Int, in sections: [SectionInfo]) -> RowPath {
      let section: Int = sections.partitionPoint { $0.range.upperBound > index }
      return RowPath(section: section, row: index - sections[section].range.lowerBound)
    }
    var leaving: [Int: [Int]] = [:]
    var arriving: [Int: [Int]] = [:]
    var sources: [RowPath: RowPath] = [:]
    for from in change.removals.map({ path($0, in: old) }) where isOpen(destinations[from.section]) {
      leaving[destinations[from.section] ?? 0, default: []].append(from.row)
    }
    for to in change.insertions.map({ path($0, in: new) }) where isOpen(to.section) {
      arriving[to.section, default: []].append(to.row)
    }
    for move in change.moves {
      let (from, to): (RowPath, RowPath) = (path(move.from, in: old), path(move.to, in: new))
      if isOpen(destinations[from.section]) && isOpen(to.section) { sources[to] = from }
    }
    for (index, origin) in matches.enumerated() where origin >= 0 && hidesRows(old[origin]) != hidesRows(new[index]) {
      // The section is reloaded in any case, so its rows are named only for the sake of the animation.
      guard max(old[origin].count, new[index].count) <= ViewDiff.animatedFoldLimit else { continue }
      if hidesRows(new[index]) {
        leaving[index] = Array(0..<old[origin].count)
      } else {
        arriving[index] = Array(0..<new[index].count)
      }
    }

    // 3. A moved section's items are moves in a change set, but a view carries them along by itself.
    for section in Set(leaving.keys).union(arriving.keys) {
      let (gone, come): ([Int], [Int]) = (leaving[section] ?? [], arriving[section] ?? [])
      let pairs: [Int] = come.map { row in
        guard let from = sources[RowPath(section: section, row: row)], from.section == matches[section] else {
          return -1
        }
        return gone.partitionPoint { $0 >= from.row }
      }
      rows[section] = ChangeSet(
        oldIndices: gone, newIndices: come, origins: pairs, role: { _ in .mayStay }, differs: { _, _ in false })
    }
    for section in rows.keys.sorted() {
      for to in rows[section]?.insertions.map({ RowPath(section: section, row: $0) }) ?? [] {
        if let from = sources[to] {
          structure.movedRows.append(BatchUpdates.Move(from: from, to: to))
        } else {
          structure.insertedRows.append(to)
        }
      }
      structure.deletedRows += rows[section]?.removals.map { RowPath(section: matches[section], row: $0) } ?? []
    }
    let moved: Set<RowPath> = Set(structure.movedRows.map(\.from))
    structure.deletedRows.removeAll(where: moved.contains)

    // 4. Updates. A row that arrives as an insertion brings its new value with it.
    for to in change.updates.map({ path($0, in: new) }) where isOpen(to.section) {
      rows[to.section] = rows[to.section] ?? ChangeSet()
      if let from = sources[to] ?? source(ofUnmoved: to) { updated.append(BatchUpdates.Move(from: from, to: to)) }
    }
  }

  /// The final paths of the surviving rows whose card position changed. Only rows that moved, or are or were at an
  /// end of their section, can have.
  func redrawn(old: [ViewSection], new: [ViewSection]) -> [RowPath] {
    var candidates: [BatchUpdates.Move] = structure.movedRows
    for (section, changes) in rows {
      guard let origin = origins[section] else { continue }
      let plain: ChangeSet = ChangeSet(removals: changes.removals, insertions: changes.insertions)
      let formerEnds: [Int] = [old[origin].rows.indices.first, old[origin].rows.indices.last].compactMap {
        $0.flatMap(plain.newIndex)
      }
      for row in formerEnds + [new[section].rows.indices.first, new[section].rows.indices.last].compactMap({ $0 }) {
        let to: RowPath = RowPath(section: section, row: row)
        if let from = source(ofUnmoved: to) { candidates.append(BatchUpdates.Move(from: from, to: to)) }
      }
    }
    func position(_ path: RowPath, in sections: [ViewSection]) -> CardPosition {
      CardPosition(row: path.row, count: sections[path.section].rows.count)
    }
    return Set(candidates.filter { position($0.from, in: old) != position($0.to, in: new) }.map(\.to)).sorted()
  }

  private func source(ofUnmoved path: RowPath) -> RowPath? {
    guard let origin = origins[path.section], let changes = rows[path.section] else { return nil }
    return ChangeSet(removals: changes.insertions, insertions: changes.removals).newIndex(forOld: path.row).map {
      RowPath(section: origin, row: $0)
    }
  }
}
