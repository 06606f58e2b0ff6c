/// Gathers neighbouring insertions into bounded resolved edits.
package struct InsertionRun {
  private let editor: ListEditor
  private let motion: Motion
  private var start: Spot?
  private var records: [Record] = []
  private var lines: [Int?] = []
  private var bytes: Int = 0

  package init(editor: ListEditor, motion: Motion = .plain) { (self.editor, self.motion) = (editor, motion) }

  /// `spot` is just behind the previous record's, unless the run was flushed in between.
  package mutating func add(_ record: Record, at spot: Spot, line: Int?) throws {
    if start == nil { start = spot }
    records.append(record)
    if line != nil { lines.append(line) }
    bytes += record.byteCount
    if records.count == ListEditor.runLength || bytes >= ListEditor.runBytes { try flush() }
  }

  package mutating func flush() throws {
    guard let start else { return }
    do {
      try editor.emit(.insert(start, records, motion))
    } catch let error as ListDBError where error.code == .duplicateID && lines.count == records.count {
      var seen: Set<Key> = []
      let culprit: Int? = try records.firstIndex {
        try !seen.insert(Key($0.id)).inserted || $0.id.otherUUIDCase.map { seen.contains(Key($0)) } == true
          || editor.table.index(of: $0.id, in: editor.layout) != nil
      }
      throw ListDBError(error.code, error.message, line: culprit.flatMap { lines[$0] })
    }
    self = InsertionRun(editor: editor, motion: motion)
  }
}

/// Inserts rows in depth-first order from a ``Seat`` on, and works out their depths.
struct NestedRun {
  let seat: Seat
  /// Where the next row goes.
  private(set) var next: Spot
  private var run: InsertionRun
  /// The last row that was added and its ancestors among those, outermost first.
  private var path: [String] = []

  init(at seat: Seat, spot: Spot, editor: ListEditor, motion: Motion = .plain) {
    (self.seat, next, run) = (seat, spot, InsertionRun(editor: editor, motion: motion))
  }

  /// The last row that it has added under the seat's parent.
  var lastRoot: String? { path.first }

  /// Whether a child of this parent can be the next row. `nil` is the top level.
  func continues(under parent: String?) -> Bool { pathLength(under: parent) != nil }

  /// The parent is one that it ``continues(under:)``.
  mutating func add(_ record: Record, under parent: String?, isCollapsed: Bool, line: Int? = nil) throws {
    path.removeLast(path.count - (pathLength(under: parent) ?? 0))
    let depth: Int = seat.depth + path.count
    try Limits.check(depth: depth, of: record.id)
    let nesting: Nesting = .init(parent: path.last ?? seat.parent, depth: depth, isCollapsed: isCollapsed)
    try run.add(record.nested(nesting), at: next, line: line)
    path.append(record.id)
    next = next.advanced(by: 1)
  }

  mutating func flush() throws { try run.flush() }

  private func pathLength(under parent: String?) -> Int? {
    Nesting.isSame(parent, seat.parent) ? 0 : path.lastIndex { Nesting.isSame(parent, $0) }.map { $0 + 1 }
  }
}
