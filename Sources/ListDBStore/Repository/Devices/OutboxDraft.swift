/// What a transaction is doing to one replica's editable copies. It goes into the outbox as the transaction commits.
final class OutboxDraft {
  let replica: String
  let state: OutboxState
  var recorder: StepRecorder
  var referents: Set<Clash.Subject> = []
  var dismissed: [Key] = []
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
  func queue(in transaction: Transaction, withSteps: Bool) throws {
    let steps: [RecordedEdit] = withSteps ? recorder.steps : []
    guard !steps.isEmpty || !dismissed.isEmpty else { return }
    let session: Session = transaction.session
    let edit: JSON = OutboxEdit(
      base: base, author: transaction.author, steps: steps, referents: withSteps ? try referentSteps(in: session) : [],
      dismissed: dismissed
    ).json
    try checkLimits(for: edit.text.utf8.count)
    let digest: String = .init(nextRandom(), radix: 16)
    let row: OutboxTable.Row = .init(
      number: (last?.number ?? state.settled) + 1, sender: ownSender(in: session) ?? digest, digest: digest,
      revision: transaction.cursor.revision, totalBytes: totalBytes + edit.text.utf8.count,
      runEnds: JSON(keys: recorder.runEnds))
    transaction.bookmarks.attachments.append { [replica] db in
      try OutboxTable(db: db, replica: replica).append(row, edit: edit.text)
      session.fileConnection?.lock?.vouch(for: digest, in: replica)
    }
  }

  private var totalBytes: Int { last?.totalBytes ?? state.settledBytes }

  /// `nil` if the file has to begin as a new sender, since another may go on from the same edit: the one that it is a backup or a
  /// clone of. The new sender is named by its first edit's digest.
  private func ownSender(in session: Session) -> String? {
    guard let last, last.sender != state.retiredSender, session.isAuthor(of: last, in: replica) else { return nil }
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

/// Letting a transaction edit copies, through their outboxes.
extension Transaction {
  /// Called before a list's first edit. It throws for a copy that cannot be edited.
  func admitEdits(of list: String) throws {
    guard drafts[Key(list)] == nil, let mark = try copyMark(of: list) ?? markIfClaimed(list) else { return }
    guard !mark.isReleased else { return setCopyMark(nil, of: list) }
    guard !mark.isQuery, let draft = try draft(for: mark.replica) else {
      throw ListDBError(
        .readOnly,
        "list \(quoted(list)) is a copy \(mark.isQuery ? "of a query " : "")from \(mark.source); edit it there, or make it this "
          + "store's own with listdb detach")
    }
    drafts[Key(list)] = draft
  }

  /// A list that is made under one of a home's names is a copy from the start.
  private func markIfClaimed(_ list: String) throws -> CopyMark? {
    guard !isRenaming, try !session.list(list).rows.exists else { return nil }
    for (replica, json) in try session.bookmarks.values(withPrefix: OutboxState.bookmarkPrefix) {
      guard let state = try OutboxState(json), state.claims(Key(list)) else { continue }
      let mark: CopyMark = .init(replica: replica, source: state.sourceName)
      setCopyMark(mark, of: list)
      return mark
    }
    return nil
  }

  /// `nil` unless the replica's copies may be edited.
  func draft(for replica: String) throws -> OutboxDraft? {
    if let known = allDrafts.first(where: { $0.replica.hasSameBytes(as: replica) }) { return known }
    let draft: OutboxDraft? = try .init(for: replica, in: self)
    if let draft { allDrafts.append(draft) }
    return draft
  }

  /// A copy stays one under its new name, and no other list can come to stand for one.
  func admitRename(of old: String, to new: String) throws {
    for list in [old, new] { try admitEdits(of: list) }
    let (origin, destination): (OutboxDraft?, OutboxDraft?) = (drafts[Key(old)], drafts[Key(new)])
    guard destination == nil || destination === origin else {
      throw ListDBError(
        .conflict, "the name \(quoted(new)) is that of a copy, until its home has heard that it is gone")
    }
    guard let origin else { return }
    guard origin.state.lists?.contains(Key(new)) ?? true else {
      throw ListDBError(
        .readOnly, "list \(quoted(old)) is a copy that its home publishes by this name, so it can be renamed only there"
      )
    }
    setCopyMark(try copyMark(of: old), of: new)
    drafts[Key(new)] = origin
  }

  /// Called before a list's references change. A copy's can lead only to lists of the same home.
  func admitReferences(_ wanted: [ListReference], replacing present: [ListReference], of list: String) throws {
    tape?.recordReferences(of: list, from: present, to: wanted)
    guard !mayEditCopies else { return }
    try admitEdits(of: list)
    guard let draft = drafts[Key(list)] else { return }
    for reference in wanted where try copyMark(of: reference.target)?.replica != draft.replica {
      throw ListDBError(
        .readOnly,
        "list \(quoted(list)) is a copy, so it cannot refer to \(quoted(reference.target)), which its home does not have"
      )
    }
    draft.recorder.recordReferences(of: list, from: present, to: wanted)
  }
}
