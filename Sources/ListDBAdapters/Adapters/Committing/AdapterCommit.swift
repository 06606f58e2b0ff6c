/// One edit through an adapter, on its way to the store.
@MainActor
struct EditStep {
  let source: any StoredRowSource
  let adapter: AdapterCore
  let edit: AdapterEdit
  /// An unnamed slice that a batch cut at this point.
  var cut: SliceCut?
  /// What the step did to a draft, if the steps after it need to see that.
  var drafted: (editor: ListEditor, edits: [ResolvedEdit])?

  var concernsUnnamedSlices: Bool { adapter.through != nil || cut != nil }
}

/// One transaction of edits through adapters: a single one, a batch, or an undo.
///
/// An edit's indices refer to the rows that were shown. So either no commit is shown between the call and the
/// transaction, or the commit `isLate`, and its steps have pinned the rows that they mean.
@MainActor
final class AdapterCommit {
  private let steps: [EditStep]
  private var shares: [CommitShare]
  private let router: CommitRouter
  private let isLate: Bool
  /// Work that goes through no adapter, and is only to reach them as their own edits do.
  private let body: ((ListWriter) throws -> Void)?

  static var reentry: ListDBError {
    ListDBError(.misuse, "an adapter cannot be edited from inside modifyItem's closure")
  }

  static var reversalInBatch: ListDBError { ListDBError(.misuse, "an undo or redo cannot be part of a batch") }

  init(
    _ steps: [EditStep] = [], of shares: [CommitShare] = [], through router: CommitRouter, isLate: Bool = false,
    body: ((ListWriter) throws -> Void)? = nil
  ) {
    (self.steps, self.shares, self.router, self.isLate, self.body) = (steps, shares, router, isLate, body)
  }

  /// Keeps its sources' rows as they are while `work` runs. What comes meanwhile, its own commit included, waits.
  func holdingCommits<Value>(_ work: () throws -> Value) rethrows -> Value {
    var sources: [any RowSource] = []
    for share in shares { sources.append(share.source) }
    return try sources.holdingCommits(work)
  }

  /// Runs the steps against the store. Their drafts are replayed beside them, so that each sees its mirror as it was when
  /// the caller made it. That is how an index keeps meaning what the caller saw.
  func run(in writer: ListWriter) throws {
    var replayed: [(editor: ListEditor, edits: [ResolvedEdit])] = []
    setEditing(true)
    defer {
      for (editor, edits) in replayed.reversed() { editor.replay(edits.inverses) }
      setEditing(false)
    }
    try body?(writer)
    for position in shares.indices { try shares[position].source.prepare(&shares[position], for: steps, in: writer) }
    for step in steps {
      try run(step, in: writer)
      guard let drafted = step.drafted else { continue }
      drafted.editor.replay(drafted.edits)
      replayed.append(drafted)
    }
  }

  func didCommit(with receipt: Receipt) { for share in shares { share.source.didCommit(share, with: receipt) } }

  /// Called inside ``holdingCommits(_:)``.
  func deliver(_ receipt: Receipt) {
    router.deliver(through: receipt)
    for share in shares { share.source.didQueue(share, with: receipt) }
  }

  private func run(_ step: EditStep, in writer: ListWriter) throws {
    var recorder: SliceRouteRecorder?
    for share in shares {
      // Two mirrors of one list hear each other's edits, which go through none of their own slices.
      share.slices?.through = share.source === step.source ? step.adapter.through : nil
      if share.source === step.source { recorder = share.slices }
    }
    try writer.edit(step.source.target.list) { stored in
      var site: EditSite = try .init(of: step.adapter, in: stored, unnamed: recorder?.unnamed)
      if steps.count == 1 && !isLate { try site.compare(with: step.source.listState, in: writer) }
      try step.edit(site)
      if let cut = step.cut { try recorder?.didCut(cut.slice(storedAt: site)) }
    }
  }

  private func setEditing(_ isEditing: Bool) {
    router.isInTransaction = isEditing
    for share in shares { share.source.group.isEditing = isEditing }
  }
}
