/// Makes a transaction's reversals for the store's undo stacks, from its edits as they are applied.
final class UndoRecorder {
  private struct Recording {
    let ledger: UndoLedger
    /// A transaction is one step, unless it has edits of several groups.
    var steps: [UndoLedger.Step] = []
  }

  /// What the transaction is to a stack whose step it reverses.
  private var reversing: (direction: UndoLedger.Direction, takenNames: Set<Clash.Subject>)?
  /// Set once the caller's edits are done. What references then add belongs wherever the last of those does.
  var isSettlingReferences: Bool = false
  private var scopes: UndoLedger.Scopes = [:]
  private var recordings: [Recording]
  private let revision: Int
  private var rename: RenameSpan = .init()

  init?(for ledgers: [UndoLedger], revision: Int) {
    guard !ledgers.isEmpty else { return nil }
    (recordings, self.revision) = (ledgers.map { Recording(ledger: $0) }, revision)
  }

  /// Makes the transaction the reversal of a stack's top step. To the store's other stacks it is no edit of the user's.
  func reverse(
    _ step: UndoLedger.Step, of ledger: UndoLedger, _ direction: UndoLedger.Direction,
    sparing spared: Set<Clash.Subject>, in writer: ListWriter
  )
    throws
  {
    (recordings, reversing) = ([Recording(ledger: ledger)], (direction, []))
    let merger: Merger = .init(into: writer, onClash: .presentWins)
    (merger.takenNames, merger.spared) = (step.takenNames, spared)
    try writer.transaction.sparingLinkedItems { try merger.apply(step.reversals.reversed()) }
    reversing = (direction, merger.takenNames)
  }

  /// `editor` has just applied the edit.
  func record(_ edit: ResolvedEdit, in editor: ListEditor) throws {
    guard !rename.contains(edit), !edit.isNotice, !edit.onlyFollowsAncestor else { return }
    if reversing == nil && !isSettlingReferences { scopes = UndoLedger.scopes.get() }
    var gaps: [Gap]?
    let subtreeCount: Int? = try editor.subtreeCount(movedBy: edit)
    for number in recordings.indices {
      let scope: UndoLedger.Scope? = scopes[ObjectIdentifier(recordings[number].ledger)]
      if case .ignored = scope { continue }
      gaps =
        try gaps
        ?? RecordedEdit.gaps(for: edit.inverse, in: editor.layout, subtreeCount: subtreeCount, ids: editor.ids(at:))
      try reversal(of: &recordings[number], in: scope)
        .add(RecordedEdit(list: Key(editor.name), edit: edit.inverse, gaps: gaps ?? []))
    }
  }

  /// Called under the write lock, once the transaction has committed or turned out to change nothing.
  func finish(_ receipt: Receipt, in session: Session) {
    for recording in recordings {
      if let reversing {
        let reversal: Reversal? = receipt.changed ? recording.steps.first?.reversals.first : nil
        recording.ledger.didReverse(reversing.direction, into: reversal, adding: reversing.takenNames)
      } else if receipt.changed {
        for step in recording.steps { recording.ledger.add(step, in: session) }
      }
    }
  }

  /// An edit outside any group belongs to the step that the transaction has anyway.
  private func reversal(of recording: inout Recording, in scope: UndoLedger.Scope?) -> Reversal {
    let group: UndoLedger.Group? = if case .group(let group) = scope { group } else { nil }
    var step: UndoLedger.Step? = recording.steps.last
    if let earlier = step?.group, let group, earlier.id != group.id { step = nil }
    if step == nil { recording.steps.append(UndoLedger.Step(reversals: [Reversal(base: revision)])) }
    if let group { recording.steps[recording.steps.count - 1].group = group }
    return recording.steps[recording.steps.count - 1].reversals[0]
  }
}
