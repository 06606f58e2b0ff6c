/// The rows of live results, and how they follow the base's changes.
///
/// Each of the base's rows has a small integer here, its *key*. One tree has all keys in the base's order, which settles
/// ties, and another those that are shown, in theirs. So neither an edit nor a new filter has to look up an id.
///
/// It is used on the main actor alone, but is not bound to it, so that its loops need not check that.
final class ResultRows<Item: ListElement>: RowLookup {
  /// The change of the sections, and that of the rows.
  typealias Difference = (effect: NetEffect, changes: NetEffect.Changes)

  var rules: ResultRules<Item>
  private(set) var version: Int = 0
  private(set) var layout: Layout = .init()
  /// By key: the row, unless it cannot be decoded, and its section in the base.
  private(set) var rows: [DecodedRow<Item>?] = []
  private(set) var homes: [Key] = []
  private(set) var all: KeyOrder = .init()
  private(set) var shown: KeyOrder = .init()
  private var freeKeys: [Int] = []
  /// The groups that the change being followed has left without rows, for now.
  private var emptied: [Key] = []
  /// Made when a row is first asked for by its id.
  private var keysByID: [Key: Int]?

  init(rules: ResultRules<Item>) {
    self.rules = rules
    show([], in: rules.grouping == nil ? [(Heading(id: Key("")), 0)] : [])
  }

  var count: Int { shown.count }

  subscript(positions: Range<Int>) -> [HeldRow] { shown[positions].compactMap { rows[$0]?.held } }

  func position(of id: String) -> Int? { key(of: id).flatMap(shown.position(of:)) }

  /// Any of the base's rows that can be decoded, shown or not.
  func row(id: String) -> HeldRow? { key(of: id).flatMap { rows[$0]?.held } }

  /// Takes in all of the base's rows, and shows none yet.
  func load(_ baseRows: [HeldRow], in sections: [SectionInfo]) {
    rows = baseRows.map(DecodedRow.init)
    homes = sections.flatMap { repeatElement($0.heading.id, count: $0.count) }
    (all, keysByID) = (KeyOrder(Array(rows.indices)), nil)
  }

  /// Replaces all that is shown.
  func show(_ keys: [Int], in sections: [(heading: Heading, count: Int)]) {
    var fresh: Layout = .init()
    fresh.exists = true
    for (position, section) in sections.enumerated() {
      Self.assumingItFits {
        try fresh.apply(FeedEdit.addSection(position, section.heading))
        try fresh.fill(section: position, count: section.count, marks: [])
      }
    }
    (shown, layout) = (KeyOrder(keys), fresh)
    version += 1
  }

  /// Takes out every row that a change of the base touches, and puts back those that belong, where they now do. The
  /// net effect has only what is left of that. `baseRow` gives the row that the base now has at an index.
  func follow(_ change: ListChange, in base: Layout, baseRow: (Int) -> HeldRow) -> NetEffect {
    var tracker: ResultTracker = .init(from: layout)
    for index in change.removals.reversed() { forget(at: index, noting: &tracker) }
    var insertions: ArraySlice<Int> = change.insertions[...]
    var arrivals: [Int] = []
    for item in change.items {
      if insertions.first == item.index { insertions.removeFirst() } else { forget(at: item.index, noting: &tracker) }
      arrivals.append(learn(baseRow(item.index), at: item.index, in: Key(item.section)))
    }
    if rules.grouping?.followsSections == true && !change.sectionChanges.isEmpty {
      // A section that has moved is among them, and comes back in its new place.
      removeEmptyGroups(noting: &tracker)
      for old in layout.sections.map(\.heading) where old != base.heading(ofSection: old.id) {
        apply(.setSection(old: old, new: base.heading(ofSection: old.id)), noting: &tracker)
      }
    }
    for key in arrivals { place(key, from: base, noting: &tracker) }
    removeEmptyGroups(noting: &tracker)
    return Self.assumingItFits { try tracker.finish(at: layout) }
  }

  private func key(of id: String) -> Int? {
    if keysByID == nil {
      keysByID = Dictionary(rows.indices.compactMap { key in rows[key].map { (Key($0.held.id), key) } }) { $1 }
    }
    return keysByID?[Key(id)]
  }

  private func learn(_ row: HeldRow, at index: Int, in section: Key) -> Int {
    let key: Int = freeKeys.popLast() ?? rows.count
    if key == rows.count {
      rows.append(nil)
      homes.append(section)
    }
    (rows[key], homes[key]) = (DecodedRow(row), section)
    if rows[key] != nil { keysByID?[Key(row.id)] = key }
    all.insert(key, at: index)
    return key
  }

  private func forget(at index: Int, noting tracker: inout ResultTracker) {
    let key: Int = all.remove(index..<index + 1)[0]
    freeKeys.append(key)
    guard let record = exchange(&rows[key], with: nil)?.record else { return }
    keysByID?[Key(record.id)] = nil
    guard let position = shown.position(of: key) else { return }
    let (spot, length): (Spot, Int) = layout.run(at: position)
    shown.remove(position..<position + 1)
    apply(.remove(spot, [record], .plain), noting: &tracker)
    if rules.grouping != nil && spot.row == 0 && length == 1 { emptied.append(spot.section) }
  }

  /// It is put off because a change of sections costs O(sections), and an updated row usually comes back to its own.
  private func removeEmptyGroups(noting tracker: inout ResultTracker) {
    for id in exchange(&emptied, with: []) {
      guard let position = layout.position(ofSection: id), layout.sections[position].count == 0 else { continue }
      apply(.removeSection(position, layout.sections[position].heading), noting: &tracker)
    }
  }

  private func place(_ key: Int, from base: Layout, noting tracker: inout ResultTracker) {
    guard let row = rows[key], rules.filter?(row.value) != false else { return }
    let heading: Heading = rules.grouping?.heading(row.value, homes[key], base) ?? Heading(id: Key(""))
    if let grouping = rules.grouping, layout.position(ofSection: heading.id) == nil {
      removeEmptyGroups(noting: &tracker)
      let position: Int = layout.sections.indices.partitionPoint { position in
        let other: SectionInfo = layout.sectionInfo(at: position)
        guard let first = rows[shown[other.range.lowerBound]] else { return false }
        return grouping.precedes((heading, row.value), (other.heading, first.value), base)
      }
      apply(.addSection(position, heading), noting: &tracker)
    }
    let range: Range<Int> = layout.region(of: .section(heading.id))?.range ?? 0..<0
    let index: Int = range.partitionPoint { precedes(key, shown[$0]) { all.position(of: $0) ?? 0 } }
    shown.insert(key, at: index)
    let spot: Spot = .init(section: heading.id, row: index - range.lowerBound, slot: 0, index: index)
    apply(.insert(spot, [row.record], .plain), noting: &tracker)
  }

  /// Whether one row comes before another of its section. `baseIndex` settles a tie.
  @inline(__always)
  func precedes(_ key: Int, _ other: Int, baseIndex: (Int) -> Int) -> Bool {
    if let sort = rules.sort, let left = rows[key]?.value, let right = rows[other]?.value {
      if sort(left, right) { return true }
      if sort(right, left) { return false }
    }
    return baseIndex(key) < baseIndex(other)
  }

  private func apply(_ edit: ResolvedEdit, noting tracker: inout ResultTracker) {
    Self.assumingItFits { try tracker.apply(edit, to: &layout) }
    version += 1
  }

  /// A layout refuses only edits that do not fit it, and ours are read off it.
  private static func assumingItFits<Value>(_ edit: () throws -> Value) -> Value {
    do {
      return try edit()
    } catch {
      preconditionFailure("the sections of live results are inconsistent: \(error)")
    }
  }
}
