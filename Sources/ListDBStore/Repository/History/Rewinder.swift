/// Takes a list back through its edits, newest first. It reads no item: it only keeps track of where each can be found.
///
/// A piece's `origin` is an index of the list where the rewinding began, and its `known` one of ``former``.
struct Rewinder {
  private(set) var layout: Layout
  let former: FormerItems
  private var table: PieceTable
  /// The items that are between the two halves of a move.
  private var lifted: [Key: PieceTable.Piece] = [:]
  /// The edits that the layout has been taken back through, and the table has not.
  private var skipped: UnlistedEdits = .init()

  init(from layout: Layout, keepingItemsIn former: FormerItems) {
    self.layout = layout
    self.former = former
    table = PieceTable(count: layout.count)
  }

  var pieces: [PieceTable.Piece] { table.pieces }

  mutating func pieces(in range: Range<Int>) -> [PieceTable.Piece] {
    let pieces: [PieceTable.Piece] = table.remove(range)
    table.insert(pieces, at: range.lowerBound)
    return pieces
  }

  /// Takes back an edit of items at no cost in memory, by losing track of all that are in its segment.
  mutating func skip(_ edit: ResolvedEdit) throws {
    try layout.apply(edit.inverse)
    if let (spot, delta) = edit.growth { skipped.add(at: spot, growing: delta) }
    // An item that is moved out of the segment may have been changed in it, so what it became says nothing of what it was.
    guard case .remove(_, let records, let motion) = edit, motion.keepsItem, !lifted.isEmpty else { return }
    for record in records { lifted[Key(record.id)] = nil }
  }

  /// Returns the items of the edit: for an update, the old and then the new.
  @discardableResult
  mutating func takeBack(_ edit: ResolvedEdit) throws -> [PieceTable.Piece] {
    if skipped.count > 0 { try forgetSkippedSegments() }
    try layout.apply(edit.inverse)
    switch edit {
    case .insert(let spot, let records, let motion):
      let pieces: [PieceTable.Piece] = table.remove(records.indices.shifted(by: spot.index))
      if motion.keepsItem { noteLifted(records, in: pieces) }
      return pieces
    case .remove(let spot, let records, let motion):
      let pieces: [PieceTable.Piece] = try motion.keepsItem ? records.map { try takeLifted($0) } : [former.add(records)]
      table.insert(pieces, at: spot.index)
      return pieces
    case .update(let spot, let old, _):
      let pieces: [PieceTable.Piece] = try [former.add([old])] + table.remove(spot.index..<spot.index + 1)
      table.insert([pieces[0]], at: spot.index)
      return pieces
    case .moveSection(let move):
      table.insert(table.remove(move.newStart..<move.newStart + move.count), at: move.start)
      return []
    default: return []
    }
  }

  /// From the first on, so that the table agrees with the layout up to each.
  private mutating func forgetSkippedSegments() throws {
    let segments: [(range: Range<Int>, growth: Int)] = try exchange(&skipped, with: UnlistedEdits()).growth.map {
      (try layout.range(of: $0), $1)
    }
    for (range, growth) in segments.sorted(by: {
      ($0.range.lowerBound, $0.range.count) < ($1.range.lowerBound, $1.range.count)
    }) {
      _ = table.remove(range.lowerBound..<range.upperBound + growth)
      table.insert([.unknown(length: range.count)], at: range.lowerBound)
    }
  }

  private mutating func noteLifted(_ records: [Record], in pieces: [PieceTable.Piece]) {
    var rest: ArraySlice<Record> = records[...]
    for piece in pieces {
      for offset in 0..<piece.length {
        var single: PieceTable.Piece = piece.dropFirst(offset)
        single.length = 1
        lifted[Key(rest.removeFirst().id)] = single
      }
    }
  }

  /// The second half of the move may have been skipped, or in an open transaction be yet to come.
  private mutating func takeLifted(_ record: Record) throws -> PieceTable.Piece {
    try lifted.removeValue(forKey: Key(record.id)) ?? (record.isHollow ? .unknown(length: 1) : former.add([record]))
  }
}
