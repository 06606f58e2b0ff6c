/// Takes a source's commits and snapshots into one transaction of a copy, under any edits that wait there.
final class Intake {
  /// How it deals with those edits.
  enum Mode {
    /// It throws ``EditsWait`` if there are any.
    case expectingNone
    /// It leaves them where they are, by way of an ``Overlay``, or else throws ``NeedsRebase``.
    case deferring(known: Overlay?)
    case rebasing
  }

  struct EditsWait: Error {}
  struct NeedsRebase: Error {}

  let writer: ListWriter
  /// `nil` if the copies have never been editable.
  var state: OutboxState?
  /// Set once it has deferred a commit.
  private(set) var overlay: Overlay?
  private let replica: String
  private let mode: Mode
  private let table: OutboxTable
  private let last: OutboxTable.Row?
  /// Set once the lists are the home's, and the edits have to be put on top again.
  private var rebase: Rebase?
  /// What those commits have done that span lists, and so may have moved items between them.
  private var news: [RecordedEdit] = []

  /// A commit of more items than this is not kept aside, nor looked through for moves.
  private static let itemLimit: Int = 10_000
  /// Deferred commits may come to so many times the size of the edits that wait. A rebase then costs each of them little.
  private static let deferralFactor: Int = 8

  init(for replica: String, _ mode: Mode, in writer: ListWriter) throws {
    (self.replica, self.mode, self.writer) = (replica, mode, writer)
    (state, table) = try (OutboxState(of: replica, in: writer), writer.session().outbox(of: replica))
    last = state == nil ? nil : try table.last()
    writer.transaction.isFromElsewhere = true
    if case .expectingNone = mode, hasEditsOnTop { throw EditsWait() }
  }

  var hasEditsOnTop: Bool { last?.number ?? 0 > state?.rebased ?? 0 }
  var waitingBytes: Int { (last?.totalBytes ?? 0) - (state?.settledBytes ?? 0) }

  /// Returns whether the commit is of one of the copy's own edits.
  func follow(_ lines: [FeedLine], with lists: CopiedLists) throws -> Bool {
    let (commit, notes): ([FeedLine.Contents], FeedLine.Contents) = (
      lines.map(\.contents), lines[lines.count - 1].contents
    )
    let renames: [Rename] = try notes.renames()
    if hasEditsOnTop, case .deferring(let known) = mode, let before = state {
      let confirmsOwnEdit: Bool = try hear(notes)
      // An edit of its own that met no clash has done what is shown. Anything else that settles edits changes what is.
      guard case let count = (state?.settled ?? 0) - before.settled, renames.isEmpty,
        count == 0 || (count == 1 && confirmsOwnEdit && notes.conflicts.isEmpty)
      else { throw NeedsRebase() }
      let overlay: Overlay = try overlay ?? .current(known, of: table, in: before)
      self.overlay = overlay
      try deferCommit(commit.filter { !$0.changesNothing }, confirmsOwnEdit: count == 1, by: overlay, with: lists)
      return confirmsOwnEdit
    }
    if hasEditsOnTop, rebase == nil, let state {
      rebase = Rebase(lists: lists, table: table)
      try rebase?.rewind(from: state)
    }
    let confirmsOwnEdit: Bool = try hear(notes)
    writer.transaction.sender = confirmsOwnEdit ? DevicePresent.ownSender : nil
    if rebase != nil, commit.count > 1, Self.isSmall(commit) {
      news += try writer.transaction.effect { try lists.follow(commit, renaming: renames) }
    } else {
      try lists.follow(commit, renaming: renames)
    }
    return confirmsOwnEdit
  }

  /// Returns the copies that it lacks, and that are now the store's own.
  func applySnapshot(of line: FeedLine, isNewSource: Bool, with lists: CopiedLists) throws -> [String] {
    if hasEditsOnTop, case .deferring = mode { throw NeedsRebase() }
    let released: [String] = try lists.applySnapshot(of: line, isNewSource: isNewSource)
    if hasEditsOnTop { rebase = Rebase(lists: lists, table: table) }

    let marks: SenderLedger = .init(copiedBy: replica)
    try marks.trim(to: 0, in: writer)
    for mark in try Self.marks(in: line.contents) { try marks.saveAtOwnRevision(mark, in: writer) }
    let known: [ListConflict] = try ListConflict.all(in: writer).filter { $0.replica == replica }
    for conflict in known { writer.transaction.forgetConflict(conflict.id) }
    try withSettlement { try isNewSource ? $0.abandonHome(&$1) : $0.hearSnapshot(&$1) }
    let dismissed: Set<String> = waitingBytes > 0 ? Set(known.filter(\.isDismissed).map(\.id)) : []
    try keep(line.contents.conflicts, dismissed: dismissed.contains)
    return released
  }

  /// Called after the last line, with where the copy has got to.
  func finish(at progress: ReplicaProgress) throws {
    guard var state else { return }
    try rebase?.replay(in: &state, after: news)
    if let overlay {
      guard overlay.deferredBytes <= Self.deferralFactor * waitingBytes else { throw NeedsRebase() }
      try writer.transaction.forEachBrokenLink { _ in throw NeedsRebase() }
    }
    if overlay != nil || rebase != nil { state.version = Int(nextRandom() >> 12) }
    overlay?.version = state.version
    try state.noteGone(writer.transaction.touched.keys.filter { try !writer.exists(Target(list: $0.text)) })
    (state.base, state.source) = (progress.cursor, progress.source.id ?? state.source)
    state.heard = wallClockMilliseconds()
    try state.save(as: replica, in: writer)
    self.state = state
  }

  private func deferCommit(
    _ commit: [FeedLine.Contents], confirmsOwnEdit: Bool, by overlay: Overlay, with lists: CopiedLists
  )
    throws
  {
    guard Self.isSmall(commit) else { throw NeedsRebase() }
    var (kept, effect): ([JSON], [RecordedEdit]) = ([], [])
    for change in commit {
      guard try overlay.covers(change.list()) else {
        // The list is the home's as it stands.
        if confirmsOwnEdit { throw NeedsRebase() }
        try lists.follow([change])
        continue
      }
      kept.append(try change.json)
      guard !confirmsOwnEdit else {
        try overlay.noteConfirmedEdit(change)
        continue
      }
      guard let shown = try overlay.translate(change, in: writer.editor(change.list().text)) else {
        throw NeedsRebase()
      }
      do {
        effect += try writer.transaction.effect { try lists.follow([shown]) }
      } catch let error as ListDBError where !error.isAboutStore {
        // An edit has taken an id that the commit inserts, for one.
        throw NeedsRebase()
      }
    }
    guard !kept.isEmpty else { return }
    let (lines, shown): (JSON, JSON) = (JSON(elements: kept), confirmsOwnEdit ? .null : effect.json)
    overlay.deferredBytes += lines.text.utf8.count
    writer.transaction.bookmarks.attachments.append { [replica, after = last?.number ?? 0] in
      try OutboxTable(db: $0, replica: replica).deferCommit(lines: lines, effect: shown, after: after)
    }
  }

  /// Takes in what a commit's last line says of devices and conflicts.
  private func hear(_ notes: FeedLine.Contents) throws -> Bool {
    var confirmsOwnEdit: Bool = false
    for mark in try Self.marks(in: notes) {
      try SenderLedger(copiedBy: replica).saveAtOwnRevision(mark, in: writer)
      try withSettlement { confirmsOwnEdit = try $0.hear(mark, &$1) }
    }
    // A snapshot has the conflicts of the present, so one may come again.
    try keep(notes.conflicts) { try writer.conflict($0)?.isDismissed == true }
    for id in notes.fields["dismissed"]?.keys ?? [] where try writer.conflict(id.text)?.replica == replica {
      writer.transaction.forgetConflict(id.text)
    }
    return confirmsOwnEdit
  }

  private func keep(_ records: [JSON], dismissed isDismissed: (_ id: String) throws -> Bool) throws {
    for record in records {
      var conflict: ListConflict = try .init(record: record)
      (conflict.replica, conflict.isDismissed) = (replica, try isDismissed(conflict.id))
      writer.transaction.save(conflict)
    }
  }

  private func withSettlement(_ body: (Settlement, inout OutboxState) throws -> Void) throws {
    guard var changed = state, last != nil else { return }
    try body(Settlement(writer: writer, table: table, marks: SenderLedger(copiedBy: replica)), &changed)
    state = changed
  }

  private static func isSmall(_ commit: [FeedLine.Contents]) -> Bool {
    commit.reduce(0) { $0 + $1.itemCount } <= itemLimit
  }

  private static func marks(in contents: FeedLine.Contents) throws -> [SenderMark] {
    try contents.fields.array("devices")?.compactMap(SenderMark.init(json:)) ?? []
  }
}
