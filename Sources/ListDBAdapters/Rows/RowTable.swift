/// The rows that a source shows, by position and by id. Their levels count only if the source's layout is an outline's.
protocol RowLookup: AnyObject, OutlineRows {
  /// Changes whenever the rows do.
  var version: Int { get }
  /// Whether rows are read from the store when they are asked for, so that nobody should ask for more than it needs.
  var isLazy: Bool { get }

  subscript(positions: Range<Int>) -> [HeldRow] { get }
  subscript(position: Int) -> HeldRow { get }
  /// The ids alone, which an edit needs of its neighbours.
  func ids(at positions: Range<Int>) throws -> [String]
  func position(of id: String) -> Int?
  /// The row with an id.
  func row(id: String) -> HeldRow?
  /// Whether it is certain that no row has an id. It is not if a read fails.
  func lacks(_ id: String) -> Bool
}

extension RowLookup {
  var isLazy: Bool { false }
  func ids(at positions: Range<Int>) -> [String] { self[positions].map(\.id) }

  func lacks(_ id: String) -> Bool { position(of: id) == nil }

  subscript(position: Int) -> HeldRow { self[position..<position + 1][0] }
}

/// The rows that an adapter holds in memory.
final class RowTable: RowLookup, ItemTable {
  private let decoder: any RowDecoder
  /// Where the rows stand in the list. A window keeps that for itself, and leaves this empty.
  private(set) var indices: IndexRuns = .init()
  private(set) var count: Int = 0
  private(set) var version: Int = 0
  private let order: KeyOrder
  /// By key.
  private var rows: [HeldRow]
  private var freeKeys: [Int] = []
  private var keys: KeysByID
  /// Rows between the two halves of a move.
  private var lifted: [Key: HeldRow] = [:]

  /// Holds the rows at a range of flat indices. O(n).
  init(_ held: [HeldRow] = [], at range: Range<Int> = 0..<0, decoder: any RowDecoder) {
    (self.decoder, rows, count, indices) = (decoder, held, held.count, IndexRuns([range]))
    keys = KeysByID(hashes: held.map(\.idHash))
    order = KeyOrder(Array(held.indices))
    if held.contains(where: { !$0.nesting.isPlain }) { order.setLevels(held.map(\.nesting.level), at: 0) }
  }

  subscript(range: Range<Int>) -> [HeldRow] { order[range].map { rows[$0] } }

  func row(id: String) -> HeldRow? { id.inEitherCase(key).map { rows[$0] } }

  func position(of id: String) -> Int? { id.inEitherCase(key).flatMap(order.position(of:)) }

  func visitSummaries(of positions: Range<Int>, backwards: Bool, _ visit: OutlineVisitor) throws -> Bool {
    try order.outline.visitSummaries(of: positions, backwards: backwards, visit)
  }

  private func key(of id: String) -> Int? { keys.key(of: id) { rows[$0].id.hasSameBytes(as: id) } }

  private func insert(_ row: HeldRow, at index: Int) {
    let key: Int = freeKeys.popLast() ?? rows.count
    if key == rows.count { rows.append(row) } else { rows[key] = row }
    keys.insert(key, hash: row.idHash)
    order.insert(key, at: index)
    if case let nesting = row.nesting, !nesting.isPlain { order.setLevels([nesting.level], at: index) }
    count += 1
    version += 1
  }

  @discardableResult
  private func remove(_ range: Range<Int>) -> [HeldRow] {
    guard !range.isEmpty else { return [] }
    count -= range.count
    version += 1
    return order.remove(range).map { key in
      keys.remove(key)
      freeKeys.append(key)
      return exchange(&rows[key], with: .vacant)
    }
  }

  /// Applies a change set whose indices are positions in the table.
  func apply(_ change: ListChange) {
    var moved: [Int: HeldRow] = [:]
    for move in change.moves { moved[move.to] = self[move.from] }
    for index in change.updates { moved[index] = nil }
    for index in change.removals.reversed() { remove(index..<index + 1) }
    var insertions: ArraySlice<Int> = change.insertions[...]
    let unknown: [Record] = change.items.compactMap { moved[$0.index] == nil ? $0.record : nil }
    var fresh: ArraySlice<HeldRow> = decoder.hold(unknown)[...]
    for item in change.items {
      if insertions.first == item.index { insertions.removeFirst() } else { remove(item.index..<item.index + 1) }
      insert(moved[item.index] ?? fresh.removeFirst(), at: item.index)
    }
  }

  /// Takes in the items that it lacks to hold `wanted`, which covers all that it holds. They ascend by flat index.
  func hold(_ items: [StoredItem], toCover wanted: IndexRuns) {
    for item in items { insert(decoder.hold(item.record), at: wanted.position(of: item.index)) }
    indices = wanted
  }

  /// Takes the rows through a commit, after which it holds `wanted`. It throws, unchanged, if that takes a row that
  /// it does not have and the commit does not list.
  ///
  /// `own` is the change of the mirror's target, with that target's old and new range.
  func follow(
    _ effect: NetEffect, holding wanted: IndexRuns, own: (change: ListChange?, old: Range<Int>, new: Range<Int>)
  ) throws {
    if indices.equals(own.old) && wanted.equals(own.new) {
      if let change = own.change { apply(change) }
      indices = wanted
      return
    }
    // Without the rows that the commit touched, the list is the same before and after, and so indices compare.
    let had: IndexRuns = indices.removing { effect.touchedCount(beforeOld: $0) }
    let kept: IndexRuns = wanted.removing { effect.touchedCount(beforeNew: $0) }
    guard kept.ranges.allSatisfy(had.contains),
      effect.unlisted.new.ranges.allSatisfy({ wanted.positions(of: $0).isEmpty })
    else {
      throw ListDBError.corrupt("a commit brings an item into a section or slice without listing it")
    }
    var touched: [Key: HeldRow] = [:]
    for range in IndexRuns(effect.old.map { $0.index..<$0.index + 1 } + effect.unlisted.old.ranges).ranges.reversed() {
      for row in remove(indices.positions(of: range)) { touched[Key(row.id)] = row }
    }
    for unwanted in had.ranges.flatMap(kept.gaps(in:)).reversed() { remove(had.positions(of: unwanted)) }
    for item in effect.new where wanted.contains(item.index..<item.index + 1) {
      let known: HeldRow? = touched[Key(item.id)].flatMap { $0.record == item.record ? $0 : nil }
      insert(known ?? decoder.hold(item.record), at: wanted.position(of: item.index))
    }
    indices = wanted
  }

  func records(at spot: Spot, count: Int) throws -> [Record] {
    let positions: Range<Int> = indices.positions(of: spot.index..<spot.index + count)
    guard positions.count == count else {
      throw ListDBError.corrupt("an edit reaches index \(spot.index), outside the rows that the adapter holds")
    }
    return self[positions].map(\.record)
  }

  /// To a draft, a row that is not held is at the top level, and so ends any subtree.
  func visitSummaries(at spot: Spot, count: Int, backwards: Bool, _ visit: OutlineVisitor) throws -> Bool {
    let range: Range<Int> = spot.index..<spot.index + count
    let parts: [Range<Int>] = (indices.parts(in: range) + indices.gaps(in: range)).sorted {
      $0.lowerBound < $1.lowerBound
    }
    return try parts.allSatisfy(backwards: backwards) { part in
      guard case let positions = indices.positions(of: part), !positions.isEmpty else {
        return try FlatRows().visitSummaries(of: part, backwards: backwards, visit)
      }
      return try visitSummaries(
        of: positions, shiftedBy: part.lowerBound - positions.lowerBound, backwards: backwards, visit)
    }
  }

  func record(id: String) -> Record? { (row(id: id) ?? lifted[Key(id)])?.record }

  func index(of id: String, in layout: Layout) -> Int? { position(of: id).map(indices.index(at:)) }

  /// Applies an edit of a draft, which touches only rows that are held.
  func apply(_ edit: ResolvedEdit, layout: Layout) throws -> [ItemKey] {
    switch edit {
    case .insert(let spot, let records, let motion):
      let start: Int = indices.position(of: spot.index)
      for (offset, record) in records.enumerated() {
        let key: Key = Key(record.id)
        let known: Int? =
          record.value.isLegacy || motion.keepsItem ? self.key(of: record.id) : record.id.inEitherCase(self.key)
        if known != nil || (!motion.keepsItem && lifted[key] != nil) {
          remove((0..<offset).shifted(by: start))
          throw ListEditor.duplicate(record.id)
        }
        insert(lifted.removeValue(forKey: key) ?? decoder.hold(record), at: start + offset)
      }
      indices.insertRows(at: records.indices.shifted(by: spot.index))
    case .remove(let spot, let records, let motion):
      let gone: Range<Int> = records.indices.shifted(by: spot.index)
      for row in remove(indices.positions(of: gone)) where motion.keepsItem { lifted[Key(row.id)] = row }
      indices.removeRows(at: gone)
    case .update(let spot, _, let new):
      let position: Int = indices.position(of: spot.index)
      remove(position..<position + 1)
      insert(decoder.hold(new), at: position)
    case .moveSection(let move):
      // Only a whole list moves sections, and its positions are flat indices.
      for (offset, row) in remove(move.start..<move.start + move.count).enumerated() {
        insert(row, at: move.newStart + offset)
      }
    default: break
    }
    return []
  }
}
