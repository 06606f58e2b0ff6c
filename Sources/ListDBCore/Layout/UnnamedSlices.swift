/// The ranges of a list's unnamed slices, which only the adapter that cut them knows of.
///
/// They may overlap, so they cannot be marks in one order as named slices are. Each decides for itself whether an
/// item joins it.
package struct UnnamedSlices: Sendable {
  package struct Slice: Sendable {
    package let id: Int
    /// The unnamed slices that it was cut from.
    package let ancestors: [Int]
    /// Whether it was cut from the list itself. A flat list never sees its section, so such a slice outlives it.
    let isOfList: Bool
    /// `nil` while the list has no section.
    package var section: Key?
    package var rows: Range<Int>
    /// While it is empty, where it stands among the named slices' marks.
    package var slot: Int

    package init(id: Int, ancestors: [Int], isOfList: Bool, section: Key?, rows: Range<Int>, slot: Int) {
      self.id = id
      self.ancestors = ancestors
      self.isOfList = isOfList
      self.section = section
      self.rows = rows
      self.slot = slot
    }
  }

  /// In order of position at the time that each was cut, which settles the order of empty neighbours.
  package private(set) var slices: [Slice] = []
  private var positions: [Int: Int] = [:]
  /// The slices that a lifted item was in, by its identity, and those that a replaced item was in, by its old flat index.
  private var movedFrom: [Key: [Int]] = [:]
  private var replacedIn: [Int: [Int]] = [:]
  private var sectionCount: Int
  /// Whether the list had at most one section when the current commit began.
  private var wasFlat: Bool = true

  /// Whether the edits are those between the two marks of a section's rename, which leave every row where it is.
  private var isRenaming: Bool = false

  package init(sectionCount: Int = 0) { self.sectionCount = sectionCount }

  package var isEmpty: Bool { slices.isEmpty }

  /// The sections that the slices are in. One that has none yet may get any.
  package var parts: [Part] { slices.map { $0.section.map(Part.section) ?? .whole } }

  package subscript(id: Int) -> Slice? { positions[id].map { slices[$0] } }

  package mutating func add(_ new: Slice) {
    // An empty slice goes where an item inserted there would go: behind the empty ones, before one with items.
    func follows(_ other: Slice) -> Bool {
      guard other.section == new.section, !new.ancestors.contains(other.id) else { return false }
      let startsAtSameRow: Bool = other.rows.lowerBound == new.rows.lowerBound
      return other.rows.lowerBound > new.rows.lowerBound || (startsAtSameRow && !other.rows.isEmpty)
    }
    let position: Int = slices.firstIndex(where: follows) ?? slices.count
    slices.insert(new, at: position)
    for later in position..<slices.count { positions[slices[later].id] = later }
  }

  package mutating func keep(where isKept: (Int) -> Bool) {
    slices.removeAll { !isKept($0.id) }
    positions = Dictionary(uniqueKeysWithValues: slices.enumerated().map { ($1.id, $0) })
  }

  package mutating func place(_ id: Int, in section: Key?, rows: Range<Int>, slot: Int) {
    guard let position = positions[id] else { return }
    (slices[position].section, slices[position].rows, slices[position].slot) = (section, rows, slot)
  }

  /// Takes over the places of the slices that another state has.
  package mutating func restore(_ other: UnnamedSlices) {
    for slice in other.slices { place(slice.id, in: slice.section, rows: slice.rows, slot: slice.slot) }
    sectionCount = other.sectionCount
  }

  /// Called before the first edit of a commit. One that removes several sections does not make the list flat on the way.
  package mutating func beginCommit() { wasFlat = sectionCount <= 1 }

  /// Settles each slice's section when the edits that led to these sections are not known.
  package mutating func skip(toSections sections: [Key]) {
    if sections.isEmpty && sectionCount == 1 { releaseFlatSection() }
    if let first = sections.first { adopt(first) }
    sectionCount = sections.count
  }

  /// `through` is the unnamed slice that the edit was made through.
  package mutating func apply(_ edit: ListEdit<some EditedItem>, through: Int?) {
    switch edit {
    case .rename(let old, let new):
      guard let from = old.section, let to = new.section else { return }
      isRenaming.toggle()
      if isRenaming { renameSection(Key(from), to: Key(to)) }
    case _ where isRenaming: break
    case .insert(let spot, let records, let motion) where !isEmpty:
      for (offset, record) in records.enumerated() {
        let place: Spot = spot.advanced(by: offset)
        insert(at: place, through: through, returningTo: takeFormerSlices(of: record, at: place, motion: motion))
      }
    case .remove(let spot, let records, let motion):
      remove(records, at: spot, motion: motion)
    case .addSection(_, let heading):
      sectionCount += 1
      adopt(heading.id)
    case .removeSection(_, let heading):
      sectionCount -= 1
      if heading.id == Key("") && sectionCount == 0 && wasFlat { releaseFlatSection() }
    case .addSlice(let span): makeRoom(forMarksOf: span)
    case .removeSlice(let span): closeUp(afterMarksOf: span)
    default: break
    }
  }

  package mutating func renameSection(_ old: Key, to new: Key) {
    for position in slices.indices where slices[position].section == old { slices[position].section = new }
  }

  /// Counts a new named slice's marks into the slots of the slices that they come before.
  private mutating func makeRoom(forMarksOf span: SliceSpan) {
    for position in slices.indices where slices[position].section == span.section {
      let (slot, row): (Int, Int) = (slices[position].slot, slices[position].rows.lowerBound)
      // Slots decide, and within one slot, rows do. A slice with items ends before a place on its last edge.
      let opensBefore: Bool = (span.open, span.rows.lowerBound) < (slot, row)
      let closesBefore: Bool = (span.close - 1, span.rows.upperBound) < (slot, span.rows.isEmpty ? row : row + 1)
      if opensBefore { slices[position].slot += 1 }
      if closesBefore { slices[position].slot += 1 }
    }
  }

  private mutating func closeUp(afterMarksOf span: SliceSpan) {
    for position in slices.indices where slices[position].section == span.section {
      let slot: Int = slices[position].slot
      if span.open < slot { slices[position].slot -= 1 }
      if span.close < slot { slices[position].slot -= 1 }
    }
  }

  /// Gives a section to the slices that were cut while the list had none.
  private mutating func adopt(_ section: Key) {
    for position in slices.indices where slices[position].section == nil { slices[position].section = section }
  }

  /// Lets the slices of a flat list outlive its only section.
  private mutating func releaseFlatSection() {
    for position in slices.indices where slices[position].isOfList && slices[position].section == Key("") {
      slices[position].section = nil
    }
  }

  /// The slices that an arriving item stays in if it lands on their edge: its own before a move, or those of the item
  /// that it replaces.
  private mutating func takeFormerSlices(of record: some EditedItem, at spot: Spot, motion: Motion) -> [Int] {
    if motion == .replacement { return replacedIn.removeValue(forKey: spot.index) ?? [] }
    let before: [Int] = movedFrom.removeValue(forKey: record.identity) ?? []
    return motion.keepsToSlices ? before : []
  }

  /// An item joins the slices that it lands inside. Of those on whose edge it lands, it joins only the one that it is
  /// inserted through and those that it returns to, with the slices that they were cut from.
  private mutating func insert(at spot: Spot, through: Int?, returningTo former: [Int]) {
    let claimants: [Int] = positions(ofClaimants: former + (through.map { [$0] } ?? []), at: spot)
    // The slices that began at the item's row, and now begin behind it.
    var displaced: [Int] = []
    for position in slices.indices {
      let rows: Range<Int> = slices[position].rows
      guard rows.upperBound >= spot.row, slices[position].section == spot.section else { continue }
      let isInside: Bool = rows.lowerBound < spot.row && spot.row < rows.upperBound
      if isInside || (rows.touches(spot.row) && claimants.contains(position)) {
        slices[position].rows = rows.lowerBound..<rows.upperBound + 1
        continue
      }
      var followsItem: Bool = rows.lowerBound >= spot.row
      if rows.isEmpty && rows.lowerBound == spot.row {
        followsItem = emptySlice(at: position, follows: spot, claimants: claimants, displaced: displaced)
        let slot: Int = slices[position].slot
        slices[position].slot = followsItem ? max(slot, spot.slot) : min(slot, spot.slot)
      }
      guard followsItem else { continue }
      if rows.lowerBound == spot.row { displaced.append(slices[position].id) }
      slices[position].rows = rows.shifted(by: 1)
    }
  }

  /// The positions of those of some slices that a spot touches, and of their ancestors.
  private func positions(ofClaimants ids: [Int], at spot: Spot) -> [Int] {
    var claimants: [Int] = []
    for id in ids {
      guard let slice = self[id], slice.section == spot.section, slice.rows.touches(spot.row) else { continue }
      claimants += [id] + slice.ancestors
    }
    return claimants.compactMap { positions[$0] }
  }

  /// Whether an empty slice ends up behind an item that lands at its row and does not join it. Usually it does not.
  private func emptySlice(at position: Int, follows spot: Spot, claimants: [Int], displaced: [Int]) -> Bool {
    let slice: Slice = slices[position]
    if slice.ancestors.contains(where: displaced.contains) { return true }
    let neighbours: [Int] = claimants.filter { !slice.ancestors.contains(slices[$0].id) }
    // If the item joins a neighbour, their order decides. Otherwise the named slices' marks do.
    return neighbours.isEmpty ? slice.slot > spot.slot : neighbours.contains { $0 < position }
  }

  private mutating func remove(_ records: [some EditedItem], at spot: Spot, motion: Motion) {
    let gone: Range<Int> = records.indices.shifted(by: spot.row)
    func newRow(_ row: Int) -> Int { row - gone.clamped(to: 0..<row).count }
    for position in slices.indices {
      let (id, rows): (Int, Range<Int>) = (slices[position].id, slices[position].rows)
      guard rows.upperBound > spot.row, slices[position].section == spot.section else { continue }
      slices[position].rows = newRow(rows.lowerBound)..<newRow(rows.upperBound)
      let hasBeenEmptied: Bool = !rows.isEmpty && slices[position].rows.isEmpty
      if hasBeenEmptied { slices[position].slot = spot.slot }
      for offset in gone.clamped(to: rows).shifted(by: -spot.row) {
        if motion.keepsToSlices { movedFrom[records[offset].identity, default: []].append(id) }
        if motion == .replacement { replacedIn[spot.index + offset, default: []].append(id) }
      }
    }
  }
}
