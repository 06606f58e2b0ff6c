/// Puts a copy's waiting edits on top of the home's news, within one transaction.
///
/// 1. ``rewind(from:)`` takes back all that lies on top, exactly, and follows the deferred commits. The lists are then the home's.
/// 2. The caller follows the news. A snapshot needs no first step, since it makes the home's lists out of any.
/// 3. ``replay(in:after:)`` merges each edit that still waits, as the home will, and keeps its new effect.
struct Rebase {
  /// The lists are not as the outbox says, which only damage can cause. A snapshot mends them.
  struct Misfit: Error {
    let cause: ListDBError
  }

  let lists: CopiedLists
  let table: OutboxTable

  private var writer: ListWriter { lists.writer }

  func rewind(from state: OutboxState) throws {
    let commits: [OutboxTable.DeferredCommit] = try table.deferredCommits()
    (writer.transaction.mayEditCopies, writer.transaction.sender) = (true, DevicePresent.ownSender)
    do {
      for layer in Layer.all(editsAfter: state.rebased, through: try table.last()?.number ?? 0, commits: commits)
        .reversed()
      {
        switch layer {
        case .edit(let number): try takeBack([RecordedEdit](effect: table.effect(number)["steps"]))
        case .commit(let commit): try takeBack([RecordedEdit](effect: table.effect(of: commit)))
        }
      }
      // A list that only the edits had made is no copy by itself.
      for list in writer.editedLists where try !writer.exists(Target(list: list.text)) {
        writer.transaction.setCopyMark(nil, of: list.text)
      }
      for commit in commits { try lists.follow(table.lines(of: commit).elements?.map(FeedLine.Contents.reading) ?? []) }
    } catch let error as ListDBError where error.code == .corrupt || !error.isAboutStore {
      throw Misfit(cause: error)
    }
  }

  /// `news` is what the home's commits have done in this transaction, if that is known.
  func replay(in state: inout OutboxState, after news: [RecordedEdit]) throws {
    (writer.transaction.mayEditCopies, writer.transaction.sender) = (true, DevicePresent.ownSender)
    // An edit may bring a list back, or rename one. That is a copy too, and gets its mark once the edit has succeeded.
    var freeNames: Set<Key> = []
    func mayEdit(_ list: String) throws -> Bool {
      if try writer.copyMark(of: list) == nil && !writer.exists(Target(list: list)) { freeNames.insert(Key(list)) }
      return try freeNames.contains(Key(list)) || lists.isCopy(list)
    }
    let merge: DeviceMerge = .init()
    let present: DevicePresent = .init(
      writer: writer, sender: DevicePresent.ownSender, mayEdit: mayEdit, uncommitted: news)
    var effects: [(number: Int, effect: JSON)] = []
    var rows: [OutboxTable.Row] = []
    while let row = try table.row(state.settled + rows.count + 1) { rows.append(row) }
    var edits: [OutboxEdit] = try rows.map { try OutboxEdit($0.number, in: table) }
    edits.cancelUndoneEdits()
    for (row, edit) in zip(rows, edits) {
      var (_, effect, error): ([Loss], [RecordedEdit], (any Error)?) = merge.merge(
        edit, madeAt: row.revision, into: present, settling: mayEdit)
      if let error {
        // The home will refuse it too, and put it on record. Until then it is not shown.
        guard (error as? ListDBError)?.isAboutStore == false else { throw error }
        writer.transaction.clearFailure()
        try takeBack(exchange(&effect, with: []))
      }
      for list in effect.lists where try writer.copyMark(of: list.text) == nil {
        writer.transaction.setCopyMark(lists.mark, of: list.text)
      }
      effects.append((row.number, ["steps": effect.json]))
    }
    state.rebased = state.settled
    let settled: OutboxTable.Row? = try table.row(state.settled)
    writer.transaction.bookmarks.attachments.append { [replica = table.replica] db in
      let table: OutboxTable = .init(db: db, replica: replica)
      for (number, effect) in effects { try table.setEffect(effect, of: number) }
      try table.clearDeferredCommits()
      try settled.map(table.trim)
    }
  }

  private func takeBack(_ steps: [RecordedEdit]) throws {
    for step in steps.reversed() {
      switch step.edit {
      case .rename(let old, let new): try writer.rename(new, to: old.ownName.text)
      case .setReferences: try writer.transaction.setReferences(step.formerReferences, of: step.list.text)
      default: try writer.edit(step.list.text) { try $0.takeBack(step.edit) }
      }
    }
  }
}
