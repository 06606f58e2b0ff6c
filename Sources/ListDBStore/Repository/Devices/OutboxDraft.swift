/// What a transaction is doing to one replica's editable copies. It goes into the outbox as the transaction commits.
final class OutboxDraft {
  let replica: String
  let state: OutboxState
  var recorder: StepRecorder
  var referents: Set<Clash.Subject> = []
  var dismissed: [Key] = []
  /// Whether its steps make a list that the store already has, and so are to be sent though nothing has changed.
  var sharesList: Bool = false
  private let base: Cursor
  private let last: OutboxTable.Row?
  /// No more than the size that its steps will have.
  private var leastBytes: Int = 0

  /// `nil` unless the replica's copies may be edited.
  init?(for replica: String, in transaction: Transaction) throws {
    let session: Session = transaction.session
    guard let saved = try transaction.bookmarks.value(of: OutboxState.bookmarkPrefix + replica, in: session.bookmarks)
    else {
      return nil
    }
    if session.lastOutboxState?.text != Key(saved.text) {
      session.lastOutboxState = try OutboxState(saved).map { (Key(saved.text), $0) }
    }
    guard let state = session.lastOutboxState?.state, state.isEditable, let base = state.base else { return nil }
    (self.replica, self.state, self.base) = (replica, state, base)
    last = try session.outbox(of: replica).last()
    recorder = StepRecorder(goingOnFrom: last?.runEnds.keys ?? [], areConfirmed: last?.number ?? 0 <= state.settled)
  }

  func record(_ edit: ResolvedEdit, in editor: ListEditor) throws {
    let count: Int = recorder.steps.count
    recorder.record(edit, in: editor)
    leastBytes += recorder.steps[count...].reduce(0) { $0 + $1.edit.byteCount + 16 * $1.edit.items.count }
    try checkLimits(for: leastBytes)
  }

  /// Has the edit saved with the transaction. If that has changed nothing in the end, only its dismissals are.
  func queue(in transaction: Transaction, hasNetEffect: Bool) throws {
    let withSteps: Bool = hasNetEffect || sharesList
    let steps: [RecordedEdit] = withSteps ? recorder.steps : []
    guard !steps.isEmpty || !dismissed.isEmpty else { return }
    let session: Session = transaction.session
    let edit: JSON = OutboxEdit(
      base: base, author: transaction.author, steps: steps, referents: withSteps ? try referentSteps(in: session) : [],
      dismissed: dismissed
    ).json
    try checkLimits(for: edit.text.utf8.count)
    let digest: String = OutboxEdit.newDigest()
    let row: OutboxTable.Row = .init(
      number: (last?.number ?? state.settled) + 1, sender: ownSender(in: session) ?? digest, digest: digest,
      revision: transaction.cursor.revision, totalBytes: totalBytes + edit.text.utf8.count,
      runEnds: JSON(keys: recorder.runEnds))
    transaction.bookmarks.attachments.append { [replica] db in
      try OutboxTable(db: db, replica: replica).append(row, edit: edit.text)
      session.fileConnection?.lock?.recordLastEdit(digest, in: replica)
    }
  }

  private var totalBytes: Int { last?.totalBytes ?? state.settledBytes }

  /// `nil` if the file has to begin as a new sender, since another may go on from the same edit: the one that it is a backup or a
  /// clone of. The new sender is named by its first edit's digest.
  private func ownSender(in session: Session) -> String? {
    guard let last, last.sender != state.retiredSender, session.isUnforked(since: last, in: replica) else { return nil }
    return last.sender
  }

  private func referentSteps(in session: Session) throws -> [RecordedEdit] {
    try referents.compactMap { item in
      let editor: ListEditor = try session.list(item.list.text).editor
      return try editor.table.index(of: item.itemID ?? "", in: editor.layout).map {
        try editor.step(inserting: $0, motion: .plain)
      }
    }
  }

  private func checkLimits(for bytes: Int) throws {
    guard bytes <= Limits.sentEditBytes else {
      throw ListDBError(
        .limitExceeded,
        "a transaction can send at most \(Limits.sentEditBytes >> 20) MiB of edits to the home; make this one in parts, or at the home"
      )
    }
    guard totalBytes - state.settledBytes + bytes <= Limits.outboxBytes else {
      throw ListDBError(
        .limitExceeded,
        "the outbox is full: \(Limits.outboxBytes >> 20) MiB of edits wait for the home, which has to get them first")
    }
  }
}
