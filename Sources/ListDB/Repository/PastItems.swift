/// A list's items at a past revision: today's rows, patched with what the feed says has changed since.
final class PastItems: ItemTable {
  private let present: ListEditor
  private let known: [Record]
  private let pieces: [PieceTable.Piece]
  /// The index at which each piece starts.
  private var starts: [Int] = []

  /// A read-only editor over the list as it was, and the last revision that had changed it by then.
  static func rewind(_ list: Session.List, to revision: Int, in session: Session) throws -> (ListEditor, Int) {
    var layout: Layout = list.editor.layout
    var table: PieceTable = PieceTable(count: layout.count)
    var known: [Record] = []
    func place(_ records: [Record], at index: Int) {
      table.insert([PieceTable.Piece(origin: nil, known: known.count, length: records.count)], at: index)
      known += records
    }
    let name: Key = Key(list.rows.name)
    let latest: [Key: Int] = try session.rewind([name], to: revision) { _, edit in
      try layout.apply(edit.inverse)
      switch edit {
      case .insert(let spot, let records, _):
        _ = table.remove(spot.index..<spot.index + records.count)
      case .remove(let spot, let records, _):
        place(records, at: spot.index)
      case .update(let spot, let old, _):
        _ = table.remove(spot.index..<spot.index + 1)
        place([old], at: spot.index)
      case .moveSection(let move):
        table.insert(table.remove(move.newStart..<move.newStart + move.count), at: move.start)
      default: break
      }
    }
    let items: PastItems = PastItems(present: list.editor, known: known, pieces: table.pieces)
    return (ListEditor(name: name.text, layout: layout, table: items), latest[name] ?? 0)
  }

  private init(present: ListEditor, known: [Record], pieces: [PieceTable.Piece]) {
    self.present = present
    self.known = known
    self.pieces = pieces
    var start: Int = 0
    for piece in pieces {
      starts.append(start)
      start += piece.length
    }
  }

  func records(at spot: Spot, count: Int) throws -> [Record] {
    var records: [Record] = []
    while records.count < count {
      let index: Int = spot.index + records.count
      let position: Int = starts.partitionPoint { $0 > index } - 1
      let piece: PieceTable.Piece = pieces[position].dropFirst(index - starts[position])
      let length: Int = min(piece.length, count - records.count)
      if let first = piece.known { records += known[first..<first + length] }
      if let origin = piece.origin { try present.forEachRun(in: origin..<origin + length) { records += $1 } }
    }
    return records
  }

  func index(of id: String, in layout: Layout) throws -> Int? {
    let today: Int? = try present.table.index(of: id, in: present.layout)
    for (start, piece) in zip(starts, pieces) {
      if let origin = piece.origin, let today, (origin..<origin + piece.length).contains(today) {
        return start + today - origin
      }
      if let first = piece.known,
        let found = known[first..<first + piece.length].firstIndex(where: { Key($0.id) == Key(id) })
      {
        return start + found - first
      }
    }
    return nil
  }

  func record(id: String) throws -> Record? { throw PastItems.readOnly }

  func apply(_ edit: ResolvedEdit, layout: Layout) throws { throw PastItems.readOnly }

  private static var readOnly: ListDBError { ListDBError(.readOnly, "a past revision cannot be edited") }
}
