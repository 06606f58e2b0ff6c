/// Folds a target's changes, one after another, into one that leads from before the first to after the last.
///
/// It sees only change sets, and no old values. So a row that was changed and changed back still counts as updated, and
/// one that was moved and moved back as moved.
package struct ChangeFold {
  private let first: ListChange
  private var last: ListChange?
  private var items: RowFold = .init()
  private var sections: RowFold = .init()
  /// What the changes so far say about all but the rows.
  private var header: JSON??
  private var isReset: Bool = false
  private var isAnimated: Bool = true

  package init(_ first: ListChange) { self.first = first }

  package mutating func add(_ change: ListChange) {
    // Most folds are of one change, which needs no work.
    if exchange(&last, with: change) == nil { take(first) }
    take(change)
  }

  /// `nil` if the changes cancel out. `current` gives the target's sections, whose ranges any change may have shifted.
  package func result(withSections current: @autoclosure () -> [SectionInfo]) -> ListChange? {
    guard let last else { return first }
    var change: ListChange = .init(target: last.target, info: last.info, count: last.count)
    (change.changeSet, change.items, change.removed) = items.result
    (change.isCreated, change.isDropped) = (first.isCreated && !last.isDropped, !first.isCreated && last.isDropped)
    let (sectionChanges, _, removedSections): (ChangeSet, [StoredItem], [StoredItem]) = sections.result
    (change.sectionChanges, change.removedSections) = (sectionChanges, removedSections.map(\.id))
    if !sectionChanges.isEmpty { change.sections = current() }
    (change.headerChanged, change.header) = (header != nil, header ?? nil)
    (change.isReset, change.animated, change.totalCount) = (isReset, isAnimated, last.totalCount)
    change.isOfOutline = last.isOfOutline
    return change.isEmpty && !isReset ? nil : change
  }

  private mutating func take(_ change: ListChange) {
    items.add(change.changeSet, newCount: change.count, arrivals: change.items, departures: change.removed)
    if change.headerChanged { header = .some(change.header) }
    (isReset, isAnimated) = (isReset || change.isReset, isAnimated && change.animated)
    guard let infos = change.sections else { return }
    // Sections are folded as rows that have only an id, and differ when they come back.
    func row(_ id: String, at index: Int, _ value: JSON) -> StoredItem {
      StoredItem(index: index, section: "", record: Record(id: id, value: value))
    }
    let set: ChangeSet = change.sectionChanges
    let moved: Set<Int> = .init(set.moves.map(\.from))
    sections.add(
      set, newCount: infos.count,
      arrivals: Set(set.insertions + set.updates).sorted().map { row(infos[$0].id, at: $0, true) },
      departures: zip(change.removedSections, set.removals.filter { !moved.contains($0) }).map {
        row($0, at: $1, false)
      })
  }
}

/// Folds the change sets of one run of rows. O(log changes) for each row that they touch.
private struct RowFold {
  private struct Row {
    /// Its index before the first change, if it was there.
    var origin: Int?
    var item: StoredItem
    var isUpdated: Bool = false
    var hasMoved: Bool = false
  }

  private var table: PieceTable?
  private var known: [Row] = []
  /// The first indices of all the rows that have been touched.
  private var origins: Set<Int> = []
  /// The rows that were there at first and are gone, by id.
  private var gone: [Key: Row] = [:]

  /// `arrivals` has the item at each index that is inserted or updated, and `departures` those that go, if that is known.
  mutating func add(_ set: ChangeSet, newCount: Int, arrivals: [StoredItem], departures: [StoredItem]) {
    if table == nil { table = PieceTable(count: newCount - set.insertions.count + set.removals.count) }
    var lifted: [Int: (origin: Int?, isUpdated: Bool)] = [:]
    for index in set.removals.reversed() { lifted[index] = lift(at: index).map { ($0.origin, $0.isUpdated) } }
    for item in departures {
      guard case (let origin?, let isUpdated)? = lifted[item.index] else { continue }
      gone[Key(item.id)] = Row(origin: origin, item: item.at(origin), isUpdated: isUpdated)
    }
    let sources: [Int: Int] = .init(set.moves.map { ($0.to, $0.from) }) { $1 }
    let (insertions, updates): (Set<Int>, Set<Int>) = (Set(set.insertions), Set(set.updates))
    for item in arrivals {
      var row: Row = .init(item: item, hasMoved: true)
      if !insertions.contains(item.index), let there = lift(at: item.index) {
        (row.origin, row.hasMoved) = (there.origin, there.hasMoved)
      } else if let moved = sources[item.index].flatMap({ lifted[$0] }) {
        (row.origin, row.isUpdated) = moved
      } else if let former = gone.removeValue(forKey: Key(item.id)) {
        (row.origin, row.isUpdated) = (former.origin, former.isUpdated || former.item.record != item.record)
      }
      if updates.contains(item.index) { row.isUpdated = true }
      table?.insert([PieceTable.Piece(origin: nil, known: known.count, length: 1)], at: item.index)
      known.append(row)
    }
  }

  var result: (set: ChangeSet, items: [StoredItem], removed: [StoredItem]) {
    var (rows, index): ([Row], Int) = ([], 0)
    for piece in table?.pieces ?? [] {
      if let position = piece.known {
        rows.append(known[position])
        rows[rows.count - 1].item.index = index
      }
      index += piece.length
    }
    let old: [Int] = origins.sorted()
    let set: ChangeSet = .init(
      oldIndices: old, newIndices: rows.map(\.item.index),
      origins: rows.map { row in row.origin.map { origin in old.partitionPoint { $0 >= origin } } ?? -1 },
      role: { rows[$0].hasMoved ? .moved : .stayed }, differs: { rows[$1].isUpdated })
    return (set, rows.map(\.item), gone.values.map(\.item).sorted { $0.index < $1.index })
  }

  /// Takes a row out, and returns what is known of it.
  private mutating func lift(at index: Int) -> (origin: Int?, isUpdated: Bool, hasMoved: Bool)? {
    guard let piece = table?.remove(index..<index + 1).first else { return nil }
    if let origin = piece.origin { origins.insert(origin) }
    return piece.known.map { (known[$0].origin, known[$0].isUpdated, known[$0].hasMoved) } ?? (
      piece.origin, false, false
    )
  }
}
