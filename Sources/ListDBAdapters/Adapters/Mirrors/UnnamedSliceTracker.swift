/// A mirror's unnamed slices: where they stand among the rows that it shows, and where in the store, which may be
/// further on. ``Lookahead`` says how the second follows from the first.
final class UnnamedSliceTracker {
  var shown: UnnamedSlices
  /// Where they stand after an own commit that is still waiting for its turn.
  private var ahead: Lookahead?
  private var lastID: Int = 0
  private let target: Target
  /// The mirror's.
  private let editor: ListEditor
  private let rows: RowTable

  init(of target: Target, editor: ListEditor, rows: RowTable) {
    self.target = target
    self.editor = editor
    self.rows = rows
    shown = UnnamedSlices(sectionCount: editor.layout.sections.count)
  }

  func makeID() -> Int {
    lastID += 1
    return lastID
  }

  /// The flat indices of a slice, or `nil` if it has gone with its section.
  func flatRange(of id: Int) -> Range<Int>? {
    guard let slice = shown[id], let section = slice.section else { return editor.layout.exists ? 0..<0 : nil }
    guard let home = editor.layout.region(of: .section(section))?.range else { return nil }
    return slice.rows.shifted(by: home.lowerBound).clamped(to: home)
  }

  /// The sections that the slices are in. One that has none yet may get any.
  var parts: [Part] { shown.slices.map { $0.section.map(Part.section) ?? .whole } }

  /// Forgets all slices but these, and those that they were cut from.
  func keep(_ ids: [Int]) {
    let needed: Set<Int> = .init(ids + ids.flatMap { shown[$0]?.ancestors ?? [] })
    shown.keep(where: needed.contains)
  }

  /// Gives the slices the places that they have in another state of the same rows. Returns the flat indices, ascending,
  /// that have joined or left any.
  func regroup(as other: UnnamedSlices) -> [Int] {
    var touched: Set<Int> = []
    for slice in other.slices {
      let old: Range<Int> = flatRange(of: slice.id) ?? 0..<0
      shown.place(slice.id, in: slice.section, rows: slice.rows, slot: slice.slot)
      let new: Range<Int> = flatRange(of: slice.id) ?? 0..<0
      if new != old { touched.formUnion(Set(old).symmetricDifference(new)) }
    }
    return touched.sorted()
  }

  /// Moves the slices to the commit that is being read, for a mirror that is about to read its rows again.
  func skip(to reader: ListReader, past queue: CommitQueue) throws {
    guard !shown.isEmpty else {
      shown = UnnamedSlices(sectionCount: try reader.editor(target.list).layout.sections.count)
      return
    }
    shown.restore(try lookahead(in: reader, past: queue).unnamed)
  }

  func remember(_ lookahead: Lookahead) { ahead = lookahead }

  func forgetLookahead(upTo revision: Int = .max) {
    if let known = ahead?.cursor, known.revision <= revision { ahead = nil }
  }

  /// The slices as they stand at the commit that is being read.
  func lookahead(in reader: ListReader, past queue: CommitQueue) throws -> Lookahead {
    let start: Lookahead = .init(cursor: queue.shown, unnamed: shown)
    guard let ahead else { return try advance(start, in: reader, past: queue) }
    let known: Lookahead = try advance(ahead, in: reader, past: queue)
    if shown.slices.allSatisfy({ known.unnamed[$0.id] != nil }) { return known }
    // Some slices were cut after our commit, from what is shown.
    var all: Lookahead = try advance(start, in: reader, past: queue)
    all.unnamed.restore(known.unnamed)
    try all.restart(at: reader.cursor, in: reader.editor(target.list))
    return all
  }

  /// Goes through the commits that are waiting, and then by the feed or, failing that, by landmarks.
  private func advance(_ start: Lookahead, in reader: ListReader, past queue: CommitQueue) throws -> Lookahead {
    var next: Lookahead = start
    for commit in queue.commits where commit.info.cursor.revision > next.cursor.revision {
      // It may have been read before a slice was cut.
      guard commit.serves(Watch(parts)) else { break }
      follow(commit, with: &next, queue: queue)
    }
    if next.cursor == reader.cursor { return next }
    if let followed = try followFeed(from: next, in: reader, queue: queue) { return followed }
    let stored: ListEditor = try reader.editor(target.list)
    try landmarks(of: next, queue: queue).relocate(&next.unnamed, in: stored, heldAround: target.part)
    try next.restart(at: reader.cursor, in: stored)
    return next
  }

  /// `nil` if the feed does not lead from `start` to the commit that is being read.
  private func followFeed(from start: Lookahead, in reader: ListReader, queue: CommitQueue) throws -> Lookahead? {
    var next: Lookahead = start
    do {
      guard let commits = try reader.commits(of: target.list, after: start.cursor.revision, watching: Watch(parts))
      else { return nil }
      for commit in commits { follow(commit, with: &next, queue: queue) }
      next.pass([], to: reader.cursor)
      if try !queue.needsReset && reader.continues(from: start.cursor) { return next }
      // Other lists' commits may merely have pushed ours out of the history, or the store may be another one.
      return try landmarks(of: next, queue: queue).match(reader.editor(target.list)) ? next : nil
    } catch ListDBError.Code.corrupt {
      // Edits that cannot be read, or that do not fit, are as good as lost.
      return nil
    }
  }

  private func follow(_ commit: ListCommit, with lookahead: inout Lookahead, queue: CommitQueue) {
    queue.ownCommit(at: commit.info.cursor.revision).route.advance(&lookahead.unnamed, by: commit.edits)
    lookahead.pass(commit.edits, to: commit.info.cursor)
  }

  private func landmarks(of lookahead: Lookahead, queue: CommitQueue) throws -> Landmarks {
    try lookahead.landmarks(
      from: { try Landmarks(around: shown, in: editor, among: rows.indices) }, at: queue.shown.revision)
  }
}
