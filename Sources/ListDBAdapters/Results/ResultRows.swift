/// The rows of live results. They follow the base's changes as a stored query does, by a ``QueryUpdate``.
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
  /// By section, an item that is in it or was, to tell where other sections go.
  var samples: [Key: Item] = [:]
  /// By key, if ancestors are kept.
  private var levels: [OutlineSummary] = []
  private var freeKeys: [Int] = []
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

  func visitSummaries(of positions: Range<Int>, backwards: Bool, _ visit: OutlineVisitor) throws -> Bool {
    try shown.outline.visitSummaries(of: positions, backwards: backwards, visit)
  }

  /// Takes in all of the base's rows, and shows none yet.
  func load(_ baseRows: [HeldRow], in sections: [SectionInfo], of base: Layout) {
    rows = baseRows.map(DecodedRow.init)
    homes = sections.flatMap { repeatElement($0.heading.id, count: $0.count) }
    (all, keysByID) = (KeyOrder(Array(rows.indices)), nil)
    guard rules.keepsAncestors else { return }
    levels = baseRows.map { Self.level(of: $0, in: base) }
    all.setLevels(levels, at: 0)
  }

  /// Replaces all that is shown.
  func show(_ keys: [Int], in sections: [(heading: Heading, count: Int)]) {
    (shown, layout) = (KeyOrder(keys), Self.assumingItFits { try Layout(sections: sections) })
    layout.isOutline = rules.keepsAncestors
    showLevels(of: keys, at: 0)
    version += 1
  }

  /// Each row that a change of the base touches goes, and comes back under a new key. The net effect has only what is left of
  /// that. `baseRow` gives the row that the base now has at an index.
  func follow(_ change: ListChange, in base: Layout, baseRow: (Int) -> HeldRow) -> NetEffect {
    var gone: [Int] = change.removals.reversed().map(forget)
    var (backlog, insertions): (QueryBacklog, ArraySlice<Int>) = (.init(), change.insertions[...])
    for item in change.items {
      if insertions.first == item.index { insertions.removeFirst() } else { gone.append(forget(at: item.index)) }
      backlog.note(learn(baseRow(item.index), at: item.index, in: Key(item.section), of: base))
    }
    for key in gone { backlog.note(key) }
    if case .bySection = rules.grouping?.kind, let sections = change.sections {
      for position in change.sectionChanges.updates { backlog.sections[sections[position].heading.id] = false }
      for position in change.sectionChanges.insertions { backlog.sections[sections[position].heading.id] = true }
    }
    let following: ResultUpdate<Item> = .init(of: self, in: base)
    defer {
      for key in gone { rows[key] = nil }
      freeKeys += gone
    }
    return Self.assumingItFits { try following.follow(backlog) }
  }

  /// Applies an edit whose items are keys.
  func apply(_ edit: FeedEdit, noting tracker: inout ChangeTracker) throws {
    try tracker.apply(edit, to: &layout)
    switch edit {
    case .insert(let spot, let keys, _):
      for (index, key) in zip(spot.index..., keys) { shown.insert(key, at: index) }
      showLevels(of: keys, at: spot.index)
    case .remove(let spot, let keys, _): shown.remove(keys.indices.shifted(by: spot.index))
    default: break
    }
    version += 1
  }

  private func key(of id: String) -> Int? {
    if keysByID == nil {
      keysByID = Dictionary(rows.indices.compactMap { key in rows[key].map { (Key($0.held.id), key) } }) { $1 }
    }
    return id.inEitherCase { keysByID?[Key($0)] }
  }

  private func learn(_ row: HeldRow, at index: Int, in section: Key, of base: Layout) -> Int {
    let key: Int = freeKeys.popLast() ?? rows.count
    if key == rows.count {
      rows.append(nil)
      homes.append(section)
    }
    (rows[key], homes[key]) = (DecodedRow(row), section)
    if rows[key] != nil { keysByID?[Key(row.id)] = key }
    all.insert(key, at: index)
    guard rules.keepsAncestors else { return key }
    let level: OutlineSummary = Self.level(of: row, in: base)
    if key == levels.count { levels.append(level) } else { levels[key] = level }
    all.setLevels([level], at: index)
    return key
  }

  private func showLevels(of keys: [Int], at index: Int) {
    if rules.keepsAncestors { shown.setLevels(keys.map { levels[$0] }, at: index) }
  }

  /// The rows of a query that is no outline may have parents that it lacks.
  private static func level(of row: HeldRow, in base: Layout) -> OutlineSummary {
    (base.isOutline ? row.nesting : .top).level
  }

  /// Has the ancestors of the rows that pass, by key, pass too. `keys` are in the base's order.
  func addAncestors(to passes: inout [Bool], among keys: [Int]) {
    // Going backwards, the next row that is shallower than the last to pass is its parent.
    var depth: UInt8 = 0
    for key in keys.reversed() where passes[key] || levels[key].firstDepth < depth {
      (passes[key], depth) = (rows[key] != nil, levels[key].firstDepth)
    }
  }

  /// Takes a row out of the base's order, and returns its key. Its item stays until the change has been followed.
  private func forget(at index: Int) -> Int {
    let key: Int = all.remove(index..<index + 1)[0]
    if let id = rows[key]?.held.id, keysByID?[Key(id)] == key { keysByID?[Key(id)] = nil }
    return key
  }

  /// Negative if the row with one key sorts before that with another, and 0 for a tie.
  @inline(__always)
  func order(_ left: Int, _ right: Int) -> Int {
    guard let first = rows[left], let second = rows[right] else { return 0 }
    guard let sort = rules.sort else {
      return rules.sortKey(of: first, in: homes[left]).compare(rules.sortKey(of: second, in: homes[right]))
    }
    return sort(first.value, second.value) ? -1 : sort(second.value, first.value) ? 1 : 0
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
