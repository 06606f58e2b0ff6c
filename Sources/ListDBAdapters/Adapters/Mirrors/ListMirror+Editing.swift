/// What a mirror adds to an ``AdapterBatch`` and an ``AdapterCommit``: a draft, and its unnamed slices.
extension ListMirror {
  func batch(animated: Bool, completion: (@MainActor () -> Void)?, _ body: () throws -> Void) throws {
    try refuseReentry()
    func updates() throws {
      try body()
      if let completion { draft?.completions.append(completion) }
    }
    if let outer = openBatch() { return try outer.attempt(updates) }
    try router.prepareToWrite()
    let batch: AdapterBatch = .init(through: router, animated: animated)
    batch.join(self)
    _ = try batch.run(updates, then: router.commit)
  }

  func beginDraft() -> Draft? {
    draft = Draft(on: editor, slices: slices)
    return draft
  }

  func endDraft() { exchange(&draft, with: nil)?.rollBack(to: nil) }

  func cut(_ range: Range<Int>, from parent: AdapterCore) throws -> Scope {
    try refuseReentry()
    let cut: SliceCut = try .init(id: slices.makeID(), range: range, from: parent, among: slices.shown)
    slices.shown.add(try cut.slice(shownAt: EditSite(of: parent, in: editor, unnamed: slices.shown)))
    // In a batch the range refers to the draft, so the slice is cut again when that commits.
    try group.batch?.add(EditStep(source: self, adapter: parent, edit: { _ in }, cut: cut))
    return .unnamed(id: cut.id, parent: parent.scope.part)
  }

  /// Only a commit that goes through an unnamed slice, or cuts one, needs to know where they stand in the store.
  func prepare(_ share: inout CommitShare, for steps: [EditStep], in writer: ListWriter) throws {
    guard steps.contains(where: { $0.source === self && $0.concernsUnnamedSlices }) else { return }
    let recorder: SliceRouteRecorder = .init(
      list: Key(target.list), from: try slices.lookahead(in: writer, past: queue))
    writer.add(recorder)
    share.slices = recorder
  }

  func didCommit(_ share: CommitShare, with receipt: Receipt) {
    if let recorder = share.slices { slices.remember(recorder.lookahead(after: receipt)) }
    noteOwnCommit(share, with: receipt)
  }

  func didQueue(_ share: CommitShare, with receipt: Receipt) {
    guard !receipt.changes(target.list) else { return }
    queue.addRegrouping(to: share.slices?.unnamed, after: receipt.revision, completion: share.completion)
  }
}
