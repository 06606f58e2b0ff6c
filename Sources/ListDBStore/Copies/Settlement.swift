/// Tells from the home's marks what has become of an outbox's edits.
///
/// Nearly always a mark has the digest of the edit with its number, and so confirms all up to that. The rest is for files that go back:
///
/// | What has happened | How it shows | What is done |
/// |---|---|---|
/// | The home has lost edits that it had | A snapshot's mark is behind them | They go on record as `lost`. To send them again would undo the restore |
/// | This file was restored or cloned | The lock file does not match its last edit | Its next edit begins a new sender. The old one's mark may pass its edits, which it shares |
/// | The same, with its lock file | The mark has another digest | If that is at the first waiting edit, none has been applied, and they get a new sender. Otherwise they go on record as `uncertain` |
struct Settlement {
  let writer: ListWriter
  let table: OutboxTable
  let marks: SenderLedger

  private static let lossByHome: String = "the home had this edit, and has been restored or replaced since"

  /// Takes in the mark that a commit has brought. Returns whether the commit is of one of the outbox's own edits.
  func hear(_ mark: SenderMark, _ state: inout OutboxState) throws -> Bool {
    let own: OutboxTable.Row? = try table.row(mark.number).flatMap { $0.digest == mark.digest ? $0 : nil }
    if let own, own.isKeptAsConflict {
      // It was still on its way when the home seemed to have lost it.
      writer.transaction.forgetConflict(ListConflict.id(ofEdit: own.digest))
      try write { try $0.setKeptAsConflict(false, own.number) }
    }
    for numbers in mark.skipped { try keepAsConflicts(numbers, of: mark.key, .lost, Self.lossByHome) }
    if try [table.row(state.settled + 1), table.last()].contains(where: { $0?.sender == mark.key }) {
      try settleWaitingEdits(&state, afterSnapshot: false)
    }
    return own != nil
  }

  /// Goes by all the marks anew.
  func hearSnapshot(_ state: inout OutboxState) throws {
    for (sender, _) in try table.senders() {
      let mark: SenderMark? = try marks.mark(of: sender, in: writer)
      let unknown: Range<Int> = min(mark?.number ?? 0, state.settled) + 1..<state.settled + 1
      for numbers in (mark?.skipped ?? []) + [unknown] {
        try keepAsConflicts(numbers, of: sender, .lost, Self.lossByHome)
      }
    }
    try settleWaitingEdits(&state, afterSnapshot: true)
  }

  /// For a copy that takes another store as its home, which has nothing of the edits so far.
  func abandonHome(_ state: inout OutboxState) throws {
    guard let last = try table.last() else { return }
    for (sender, _) in try table.senders() {
      try keepAsConflicts(
        state.settled + 1..<last.number + 1, of: sender, .lost, "this edit was made for the copy's former home")
    }
    settle(through: last, &state)
    state.retiredSender = last.sender
    try write { try $0.erase(through: last.number) }
  }

  private func settleWaitingEdits(_ state: inout OutboxState, afterSnapshot: Bool) throws {
    while let first = try table.row(state.settled + 1), let mark = try marks.mark(of: first.sender, in: writer),
      mark.number >= first.number
    {
      if let row = try table.row(mark.number), row.digest == mark.digest {
        // The mark is at one of our edits, so all up to that are confirmed.
        settle(through: row, &state)
      } else if first.sender == first.digest {
        // A sender begins with the edit that it is named by.
        settle(through: first, &state)
      } else if mark.number == first.number {
        // Another file used this number first, so none of the waiting edits was applied. They go on as a new sender, for which
        // any clone that has them chooses the same name.
        try write { try $0.changeSender(first.sender, to: first.digest, from: first.number) }
      } else {
        try settleUnseenFork(from: first, passedBy: mark, &state, mayBeShared: afterSnapshot)
      }
    }
    // If nothing waits, and another file has gone on as our sender, our next edit has to begin a new one.
    guard let last = try table.last(), last.number == state.settled,
      let mark = try marks.mark(of: last.sender, in: writer),
      mark.number >= last.number, mark.digest != last.digest
    else { return }
    state.retiredSender = last.sender
  }

  /// The mark is further on than a sender's first waiting edit, and at an edit that this file does not have.
  private func settleUnseenFork(
    from first: OutboxTable.Row, passedBy mark: SenderMark, _ state: inout OutboxState, mayBeShared: Bool
  ) throws {
    guard let number = try table.senders().first(where: { $0.sender == first.sender })?.last,
      let end = try table.row(number),
      let last = try table.last()
    else { throw OutboxTable.lacksEdit }
    // Edits from before the file was restored or cloned are those of the file that went on.
    let isShared: Bool =
      try mayBeShared && mark.number > end.number
      && (last.sender != first.sender || !writer.session().isUnforked(since: last, in: table.replica))
    if !isShared {
      try keepAsConflicts(
        first.number..<end.number + 1, of: first.sender, .uncertain,
        "this copy was restored or cloned, and it is not known whether the home has this edit")
    }
    settle(through: end, &state)
  }

  private func settle(through row: OutboxTable.Row, _ state: inout OutboxState) {
    (state.settled, state.settledBytes) = (row.number, row.totalBytes)
  }

  private func keepAsConflicts(
    _ numbers: Range<Int>, of sender: String, _ reason: ListConflict.Reason, _ message: String
  )
    throws
  {
    for number in try table.numbers(in: numbers, of: sender) {
      guard let row = try table.row(number), try table.edit(number) != OutboxTable.erased else { continue }
      try ListConflict(OutboxEdit(number, in: table), digest: row.digest, reason, message: message).map(
        writer.transaction.save)
      try write { try $0.setKeptAsConflict(true, number) }
    }
  }

  /// Writes at once, for the reads that follow, and again at the commit, since a transaction that changes no list is rolled back first.
  private func write(_ change: @escaping (OutboxTable) throws -> Void) throws {
    try change(table)
    writer.transaction.bookmarks.attachments.append { [replica = table.replica] in
      try change(OutboxTable(db: $0, replica: replica))
    }
  }
}
