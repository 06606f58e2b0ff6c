/// The order of a list's items after some edits, as runs of the list that it started from and of items that the edits named.
/// Each edit costs O(log edits), however long the list is. To go back in time, give it their inverses.
package struct ItemOrder<Item: EditedItem>: Sendable {
  package enum Run {
    /// Flat indices in the list that it started from.
    case original(Range<Int>)
    case named(ArraySlice<Item>)
    /// So many items that came without being named.
    case unknown(Int)

    package var count: Int {
      switch self {
      case .original(let indices): indices.count
      case .named(let items): items.count
      case .unknown(let count): count
      }
    }
  }

  private var table: PieceTable
  private var named: [Item] = []
  /// Whether the edits are those of a section's rename, which leave every item where it is.
  private var isRenamingSection: Bool = false

  package init(count: Int) { table = PieceTable(count: count) }

  package var runs: [Run] { table.pieces.map(run) }

  package func runs(in range: Range<Int>) -> [Run] { table.pieces(in: range).map(run) }

  /// The list's layout must have accepted the edit. In an outline an update can change a row's level, so it names its item.
  package mutating func apply(_ edit: ListEdit<Item>, inOutline isOutline: Bool = false) {
    switch edit {
    case .rename(let old, _): if old.section != nil { isRenamingSection.toggle() }
    case _ where isRenamingSection: break
    case .insert(let spot, let items, _): insert([.named(items[...])], at: spot.index)
    case .remove(let spot, let items, _): _ = table.remove(items.indices.shifted(by: spot.index))
    case .update(let spot, let old, let new) where old != new || isOutline:
      _ = table.remove(spot.index..<spot.index + 1)
      insert([.named([new])], at: spot.index)
    case .resize(let spot, let delta) where delta < 0: _ = table.remove(spot.index..<spot.index - delta)
    case .resize(let spot, let delta): insert([.unknown(delta)], at: spot.index)
    case .moveSection(let move): table.insert(table.remove(move.start..<move.start + move.count), at: move.newStart)
    default: break
    }
  }

  /// The same order in terms of another list. `start` is the order of the one that it started from, in those terms.
  package func rebased(on start: ItemOrder) -> ItemOrder {
    var result: ItemOrder = .init(count: 0)
    result.insert(runs.flatMap { if case .original(let indices) = $0 { start.runs(in: indices) } else { [$0] } }, at: 0)
    return result
  }

  private func run(of piece: PieceTable.Piece) -> Run {
    if let origin = piece.origin { return .original(origin..<origin + piece.length) }
    return piece.known.map { .named(named[$0..<$0 + piece.length]) } ?? .unknown(piece.length)
  }

  private mutating func insert(_ runs: [Run], at index: Int) {
    let pieces: [PieceTable.Piece] = runs.map { run in
      switch run {
      case .original(let indices):
        return PieceTable.Piece(origin: indices.lowerBound, known: nil, length: indices.count)
      case .unknown(let count): return .unknown(length: count)
      case .named(let items):
        named += items
        return PieceTable.Piece(origin: nil, known: named.count - items.count, length: items.count)
      }
    }
    table.insert(pieces, at: index)
  }
}
