/// A mirror's part of a batch in progress. The edits are applied to the mirror so that reads see them, and taken back
/// when the batch's closure has returned.
@MainActor
final class Draft {
  struct Savepoint {
    fileprivate let editCount: Int
    fileprivate let slices: UnnamedSlices
  }

  /// Notes the resolved edits, and takes the unnamed slices through them.
  private final class Journal: EditJournal {
    var edits: [ResolvedEdit] = []
    var through: Int?
    let slices: UnnamedSliceTracker

    init(slices: UnnamedSliceTracker) { self.slices = slices }

    func record(_ edit: ResolvedEdit, keys: [ItemKey], in editor: ListEditor) {
      edits.append(edit)
      slices.shown.apply(edit, through: through)
    }
  }

  private let editor: ListEditor
  private let journal: Journal
  private let start: Savepoint

  init(on editor: ListEditor, slices: UnnamedSliceTracker) {
    (self.editor, journal) = (editor, Journal(slices: slices))
    slices.shown.beginCommit()
    start = Savepoint(editCount: 0, slices: slices.shown)
  }

  var savepoint: Savepoint { Savepoint(editCount: journal.edits.count, slices: journal.slices.shown) }

  /// If it throws, part of the edit may have been applied.
  func apply(_ edit: Edit, through slice: UnnamedSliceUse?) throws {
    (editor.journal, journal.through) = (journal, slice?.through)
    defer { editor.journal = nil }
    try Merger(into: editor, onClash: .editWins)
      .apply(edit, within: slice?.site(in: editor, cutFrom: edit.target, among: journal.slices.shown))
  }

  /// The ids that its edits have inserted, even if later ones removed them.
  var insertedIDs: Set<Key> {
    Set(
      journal.edits.flatMap { if case .insert(_, let records, _) = $0 { records.map { Key($0.id) } } else { [Key]() } })
  }

  /// Runs `body` on the rows as they are without the draft.
  func setAside<Value>(_ body: () throws -> Value) rethrows -> Value {
    applyAsResolved(journal.edits.reversed().map(\.inverse))
    defer { applyAsResolved(journal.edits) }
    return try body()
  }

  /// `nil` leaves the mirror as it was before the batch.
  func rollBack(to savepoint: Savepoint?) {
    let (savepoint, slices): (Savepoint, UnnamedSliceTracker) = (savepoint ?? start, journal.slices)
    let inverses: [ResolvedEdit] = journal.edits[savepoint.editCount...].reversed().map(\.inverse)
    journal.edits.removeSubrange(savepoint.editCount...)
    applyAsResolved(inverses)
    // A slice that was cut in the draft has no earlier range to go back to, so it follows the rollback.
    if slices.shown.slices.count > savepoint.slices.slices.count {
      for edit in inverses { slices.shown.apply(edit, through: nil) }
    }
    slices.shown.restore(savepoint.slices)
  }

  private func applyAsResolved(_ edits: [ResolvedEdit]) {
    do {
      for edit in edits {
        try editor.layout.apply(edit)
        try editor.table.apply(edit, layout: editor.layout)
      }
    } catch {
      preconditionFailure("a draft's edits no longer fit it: \(error)")
    }
  }
}
