/// The rows that a source shows, by position and by id.
protocol RowLookup: AnyObject {
  /// Changes whenever the rows do.
  var version: Int { get }

  subscript(positions: Range<Int>) -> [HeldRow] { get }
  func position(of id: String) -> Int?
  /// The row with an id, if it is at hand.
  func row(id: String) -> HeldRow?
}

extension RowLookup {
  subscript(position: Int) -> HeldRow { self[position..<position + 1][0] }
}

/// The rows that an adapter holds in memory.
final class RowTable: RowLookup, ItemTable {
  private let decoder: any RowDecoder
  /// Where the rows stand in the list. A window keeps that for itself, and leaves this empty.
  private(set) var indices: IndexRuns = .init()
  private(set) var count: Int = 0
  private(set) var version: Int = 0
  private let order: KeyOrder = .init()
  private var rows: [HeldRow?] = []
  private var freeKeys: [Int] = []
  private var keys: [Key: Int] = [:]
  /// Rows between the two halves of a move.
  private var lifted: [Key: HeldRow] = [:]

  init(decoder: any RowDecoder) { self.decoder = decoder }

  /// Holds the records at a range of flat indices.
  convenience init(_ records: [Record], at range: Range<Int>, decoder: any RowDecoder) {
    self.init(decoder: decoder)
    for record in records { insert(decoder.hold(record), at: count) }
    indices = IndexRuns([range])
  }

  subscript(range: Range<Int>) -> [HeldRow] { order[range].compactMap { rows[$0] } }

  func row(id: String) -> HeldRow? { keys[Key(id)].flatMap { rows[$0] } }

  func position(of id: String) -> Int? { keys[Key(id)].flatMap(order.position(of:)) }

  private func insert(_ row: HeldRow, at index: Int) {
    let key: Int = freeKeys.popLast() ?? rows.count
    if key == rows.count { rows.append(row) } else { rows[key] = row }
    keys[Key(row.record.id)] = key
    order.insert(key, at: index)
    count += 1
    version += 1
  }

  @discardableResult
  private func remove(_ range: Range<Int>) -> [HeldRow] {
    guard !range.isEmpty else { return [] }
    count -= range.count
    version += 1
    return order.remove(range).compactMap { key in
      guard let row = exchange(&rows[key], with: nil) else { return nil }
      keys[Key(row.record.id)] = nil
      freeKeys.append(key)
      return row
    }
  }

  /// Applies a change set whose indices are positions in the table.
  func apply(_ change: ListChange) {
    var moved: [Int: HeldRow] = [:]
    for move in change.moves { moved[move.to] = self[move.from] }
    for index in change.updates { moved[index] = nil }
    for index in change.removals.reversed() { remove(index..<index + 1) }
    var insertions: ArraySlice<Int> = change.insertions[...]
    for item in change.items {
      if insertions.first == item.index { insertions.removeFirst() } else { remove(item.index..<item.index + 1) }
      insert(moved[item.index] ?? decoder.hold(item.record), at: item.index)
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
    let had: IndexRuns = indices.removing { index in effect.old.partitionPoint { $0.index >= index } }
    let kept: IndexRuns = wanted.removing { index in effect.new.partitionPoint { $0.index >= index } }
    guard kept.ranges.allSatisfy(had.contains) else {
      throw ListDBError.corrupt("a commit brings an item into a section or slice without listing it")
    }
    var touched: [Key: HeldRow] = [:]
    for item in effect.old.reversed() {
      for row in remove(indices.positions(of: item.index..<item.index + 1)) { touched[Key(item.id)] = row }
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

  func record(id: String) -> Record? { (row(id: id) ?? lifted[Key(id)])?.record }

  func index(of id: String, in layout: Layout) -> Int? { position(of: id).map(indices.index(at:)) }

  /// Applies an edit of a draft, which touches only rows that are held.
  func apply(_ edit: ResolvedEdit, layout: Layout) throws {
    switch edit {
    case .insert(let spot, let records, let motion):
      let start: Int = indices.position(of: spot.index)
      for (offset, record) in records.enumerated() {
        let key: Key = Key(record.id)
        if keys[key] != nil || (!motion.keepsItem && lifted[key] != nil) {
          remove((0..<offset).shifted(by: start))
          throw ListEditor.duplicate(record.id)
        }
        insert(lifted.removeValue(forKey: key) ?? decoder.hold(record), at: start + offset)
      }
      indices.insertRows(at: records.indices.shifted(by: spot.index))
    case .remove(let spot, let records, let motion):
      let gone: Range<Int> = records.indices.shifted(by: spot.index)
      for row in remove(indices.positions(of: gone)) where motion.keepsItem { lifted[Key(row.record.id)] = row }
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
  }
}
