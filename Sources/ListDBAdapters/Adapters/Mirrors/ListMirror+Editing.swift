/// Drafting edits, and committing them.
///
/// An edit's indices refer to the rows that are shown, so no commit may be shown between the call and its transaction.
/// The group is therefore busy while a batch is drafted and while steps are committed, and what comes meanwhile, our own
/// commit included, waits in the queue until the end.
extension ListMirror {
  func perform(_ edit: @escaping AdapterEdit, for adapter: AdapterCore) throws {
    try refuseReentry()
    guard let draft else { return try commit([EditStep(adapter: adapter, edit: edit)]) }
    try editing { try draft.add(edit, for: adapter) }
  }

  func batch(animated: Bool, completion: (@MainActor () -> Void)?, _ body: () throws -> Void) throws {
    try refuseReentry()
    if let outer = draft {
      try outer.attempt(body)
      if let completion { outer.completions.append(completion) }
      return
    }
    let draft: Draft = .init(on: editor, slices: slices)
    defer { tellViews(attachedTo: draft) }
    defer { drain() }
    let steps: [EditStep] = try collectSteps(in: draft, body)
    if let completion { draft.completions.append(completion) }
    try commit(steps, animated: animated, completion: Completion(draft.completions))
  }

  func cut(_ range: Range<Int>, from parent: AdapterCore) throws -> Scope {
    try refuseReentry()
    let cut: SliceCut = .init(id: slices.makeID(), range: range, from: parent, among: slices.shown)
    slices.shown.add(try cut.slice(shownAt: EditSite(of: parent, in: editor, unnamed: slices.shown)))
    // In a batch the range refers to the draft, so the slice is cut again when that commits.
    draft?.add(cut, from: parent)
    return .unnamed(id: cut.id, parent: parent.scope.part)
  }

  /// Makes one commit of some steps, and delivers it.
  func commit(_ steps: [EditStep], animated: Bool = true, completion: Completion? = nil) throws {
    guard !steps.isEmpty else { return completion?.leave() ?? () }
    try holdingCommits {
      // Only a commit that goes through an unnamed slice, or cuts one, needs to know where they stand in the store.
      var recorder: SliceRouteRecorder?
      let receipt: Receipt = try store.commit { writer in
        try editing {
          if steps.contains(where: { $0.concernsUnnamedSlices }) { recorder = try recordRoute(in: writer) }
          try run(steps, in: writer, recorder: recorder)
        }
      }
      if let recorder { slices.remember(recorder.lookahead(after: receipt)) }
      if receipt.changed && (recorder != nil || !animated || completion != nil) {
        let own: OwnCommit = .init(route: recorder?.route ?? SliceRoute(), isAnimated: animated, completion: completion)
        queue.note(own, at: receipt.revision)
      }
      router.deliver(through: receipt)
      if !receipt.changed {
        queue.addRegrouping(to: recorder?.unnamed, after: receipt.revision, completion: completion)
      }
    }
  }

  func refuseReentry() throws {
    if isEditing { throw ListDBError(.misuse, "an adapter cannot be edited from inside modifyItem's closure") }
  }

  /// Runs a batch's closure on a draft, and leaves the mirror as it was. Commits that come meanwhile go on waiting,
  /// since the steps refer to what is shown.
  private func collectSteps(in draft: Draft, _ body: () throws -> Void) rethrows -> [EditStep] {
    let wasBusy: Bool = exchange(&group.isBusy, with: true)
    self.draft = draft
    defer {
      draft.takeBack()
      self.draft = nil
      group.isBusy = wasBusy
    }
    try body()
    return draft.steps
  }

  /// No other view may hear of it: inside a callback, one that is still to get the current commit would show it twice.
  private func tellViews(attachedTo draft: Draft) {
    for (view, adapter) in draft.views {
      guard let view = view.object, let adapter = adapter.object else { continue }
      holdingCommits { _ = group.subscribers.send(.draftEnded, toView: view, of: adapter) }
    }
  }

  private func editing(_ body: () throws -> Void) rethrows {
    isEditing = true
    defer { isEditing = false }
    try body()
  }

  private func recordRoute(in writer: ListWriter) throws -> SliceRouteRecorder {
    let recorder: SliceRouteRecorder = .init(
      list: Key(target.list), from: try slices.lookahead(in: writer, past: queue))
    writer.add(recorder)
    return recorder
  }

  /// Runs the steps against the store. The draft is replayed beside them, so that each sees the mirror as it was when
  /// the caller made it. That is how an index keeps meaning what the caller saw.
  private func run(_ steps: [EditStep], in writer: ListWriter, recorder: SliceRouteRecorder?) throws {
    var replayed: [ResolvedEdit] = []
    defer { editor.replay(replayed.inverses) }
    for step in steps {
      recorder?.through = step.adapter.through
      try writer.edit(target.list) { stored in
        var site: EditSite = try .init(of: step.adapter, in: stored, unnamed: recorder?.unnamed)
        if steps.count == 1 { try site.compare(with: listState, in: writer) }
        try step.edit(site)
        if let cut = step.cut { try recorder?.didCut(cut.slice(storedAt: site)) }
      }
      editor.replay(step.drafted)
      replayed += step.drafted
    }
  }
}
