/// A list's items at a past revision: today's rows, patched with what the feed says has changed since.
final class PastItems: ItemTable {
  private let present: ListEditor
  private let former: FormerItems
  private let pieces: [PieceTable.Piece]
  /// The index at which each piece starts.
  private var starts: [Int] = []

  /// For each list, a read-only editor over it as it was, and the last revision that had changed it by then.
  /// Each commit is read once, however many of the lists it spans.
  static func rewind(_ names: [Key], to revision: Int, in session: Session) throws -> [Key: (
    editor: ListEditor, revision: Int
  )] {
    let former: FormerItems = .init()
    var rewinders: [Key: Rewinder] = try session.layouts(of: names).mapValues {
      Rewinder(from: $0, keepingItemsIn: former)
    }
    let latest: [Key: Int] = try session.rewind(names, to: revision) { _, name, edit in
      try rewinders[name]?.takeBack(edit)
    }
    var states: [Key: (editor: ListEditor, revision: Int)] = [:]
    for (name, rewinder) in rewinders {
      states[name] = (editor(over: try session.list(name.text).editor, rewoundBy: rewinder), latest[name] ?? 0)
    }
    return states
  }

  /// A read-only editor over a list as it was before a transaction that is still open.
  static func rewind(_ present: ListEditor, toBefore transaction: Transaction) throws -> ListEditor {
    var rewinder: Rewinder = .init(from: present.layout, keepingItemsIn: FormerItems())
    try transaction.rewind(Key(present.name)) { try rewinder.takeBack($0) }
    return editor(over: present, rewoundBy: rewinder)
  }

  private static func editor(over present: ListEditor, rewoundBy rewinder: Rewinder) -> ListEditor {
    ListEditor(name: present.name, layout: rewinder.layout, table: PastItems(present: present, rewinder: rewinder))
  }

  private init(present: ListEditor, rewinder: Rewinder) {
    (self.present, former, pieces) = (present, rewinder.former, rewinder.pieces)
    var start: Int = 0
    for piece in pieces {
      starts.append(start)
      start += piece.length
    }
  }

  /// A run ends with its piece, at the latest.
  func records(at spot: Spot, count: Int) throws -> [Record] {
    try former.records(of: piece(from: spot.index), count: count, base: present, allowingDamage: false)
  }

  func outgoingRecords(at spot: Spot, count: Int) throws -> [Record] {
    try former.records(of: piece(from: spot.index), count: count, base: present, allowingDamage: true)
  }

  func index(of id: String, in layout: Layout) throws -> Int? {
    let today: Int? = try present.table.index(of: id, in: present.layout)
    for (start, piece) in zip(starts, pieces) {
      if let origin = piece.origin, let today, (origin..<origin + piece.length).contains(today) {
        return start + today - origin
      }
      if let first = piece.known, let found = try former.position(of: id, among: first..<first + piece.length) {
        return start + found - first
      }
    }
    return nil
  }

  func record(id: String) throws -> Record? { throw PastItems.readOnly }

  func apply(_ edit: ResolvedEdit, layout: Layout) throws { throw PastItems.readOnly }

  private func piece(from index: Int) -> PieceTable.Piece {
    let position: Int = starts.partitionPoint { $0 > index } - 1
    return pieces[position].dropFirst(index - starts[position])
  }

  private static var readOnly: ListDBError { ListDBError(.readOnly, "a past revision cannot be edited") }
}
