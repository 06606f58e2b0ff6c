/// A mirror's part of a batch in progress. The edits are applied to the mirror so that reads see them, and taken back before
/// they commit.
@MainActor
final class Draft {
  struct Savepoint {
    fileprivate let editCount: Int
    fileprivate let slices: UnnamedSlices
  }

  /// Notes a step's edits, and takes the unnamed slices through them.
  private final class Journal: EditJournal {
    private(set) var edits: [ResolvedEdit] = []
    private let slices: UnnamedSliceTracker
    private let through: Int?

    init(slices: UnnamedSliceTracker, through: Int?) {
      self.slices = slices
      self.through = through
    }

    func record(_ edit: ResolvedEdit, in list: Key) {
      edits.append(edit)
      slices.shown.apply(edit, through: through)
    }
  }

  /// Those of the batches nested in it.
  var completions: [@MainActor () -> Void] = []
  /// The views that were attached meanwhile, and so show edits that may never be committed.
  var views: [(view: Weak<AnyObject>, adapter: Weak<AdapterCore>)] = []
  private let editor: ListEditor
  private let slices: UnnamedSliceTracker
  private var edits: [ResolvedEdit] = []
  private let start: Savepoint

  init(on editor: ListEditor, slices: UnnamedSliceTracker) {
    self.editor = editor
    self.slices = slices
    slices.shown.beginCommit()
    start = Savepoint(editCount: 0, slices: slices.shown)
  }

  var savepoint: Savepoint { Savepoint(editCount: edits.count, slices: slices.shown) }

  /// Applies a step, whole or not at all, and returns what it did.
  func apply(_ step: EditStep) throws -> (editor: ListEditor, edits: [ResolvedEdit]) {
    // A cut has been made already, and edits nothing.
    guard step.cut == nil else { return (editor, []) }
    let (journal, before): (Journal, Savepoint) = (Journal(slices: slices, through: step.adapter.through), savepoint)
    editor.journal = journal
    let outcome: Result<Void, any Error> = .init {
      try step.edit(EditSite(of: step.adapter, in: editor, unnamed: slices.shown))
    }
    editor.journal = nil
    edits += journal.edits
    if case .failure = outcome { rollBack(to: before) }
    try outcome.get()
    return (editor, journal.edits)
  }

  /// The ids that its edits have inserted, even if later ones removed them.
  var insertedIDs: Set<Key> {
    Set(edits.flatMap { if case .insert(_, let records, _) = $0 { records.map { Key($0.id) } } else { [Key]() } })
  }

  /// Runs `body` on the rows as they are without the draft.
  func setAside<Value>(_ body: () throws -> Value) rethrows -> Value {
    editor.replay(edits.inverses)
    defer { editor.replay(edits) }
    return try body()
  }

  /// `nil` leaves the mirror as it was before the batch.
  func rollBack(to savepoint: Savepoint?) {
    let savepoint: Savepoint = savepoint ?? start
    let inverses: [ResolvedEdit] = Array(edits[savepoint.editCount...]).inverses
    edits.removeSubrange(savepoint.editCount...)
    editor.replay(inverses)
    // A slice that was cut in the draft has no earlier range to go back to, so it follows the rollback.
    if slices.shown.slices.count > savepoint.slices.slices.count {
      for edit in inverses { slices.shown.apply(edit, through: nil) }
    }
    slices.shown.restore(savepoint.slices)
  }
}

extension [ResolvedEdit] {
  /// The edits that take these back.
  var inverses: [ResolvedEdit] { reversed().map(\.inverse) }
}

extension ListEditor {
  /// Applies edits of a draft, or their inverses, to the very state that they were made on.
  func replay(_ edits: [ResolvedEdit]) {
    do {
      for edit in edits {
        try layout.apply(edit)
        try table.apply(edit, layout: layout)
      }
    } catch {
      preconditionFailure("a draft's edits no longer fit it: \(error)")
    }
  }
}
