/// A batch in progress. Its edits are applied to the mirror so that reads see them, and taken back before it commits.
struct Draft {
  struct Step {
    let adapter: AdapterCore
    let edit: Mirror.Edit
    /// An unnamed slice that this step cuts, given where its range is at the site.
    var cut: (@MainActor (EditSite) throws -> UnnamedSlices.Slice)?
    /// What the step did to the draft.
    var drafted: [ResolvedEdit] = []
  }

  var steps: [Step] = []
}

extension ListMirror {
  func batch(animated: Bool, completion: (@MainActor () -> Void)?, _ body: () throws -> Void) throws {
    try refuseReentry()
    let isNested: Bool = draft != nil
    let (wasBusy, firstStep, saved): (Bool, Int, UnnamedSlices) = (isBusy, draft?.steps.count ?? 0, unnamed)
    defer { if draft == nil && exchange(&hasDraftViews, with: false) { subscribers.send { _ in [.draftEnded] } } }
    if !isNested { unnamed.beginCommit() }
    draft = draft ?? Draft()
    isBusy = true
    func takeBack() -> [Draft.Step] {
      let steps: [Draft.Step] = Array(draft?.steps[firstStep...] ?? [])
      draft?.steps.removeSubrange(firstStep...)
      undo(steps.flatMap(\.drafted), restoring: saved)
      if !isNested { draft = nil }
      isBusy = wasBusy
      return steps
    }
    do {
      try body()
    } catch {
      _ = takeBack()
      if !isNested { nestedCompletions = [] }
      drain()
      throw error
    }
    if isNested {
      if let completion { nestedCompletions.append(completion) }
      return
    }
    let actions: [@MainActor () -> Void] = exchange(&nestedCompletions, with: []) + (completion.map { [$0] } ?? [])
    defer { drain() }
    try commit(
      takeBack(), animated: animated,
      completion: actions.isEmpty ? nil : Completion { for action in actions { action() } })
  }

  func refuseReentry() throws {
    if isEditing { throw ListDBError(.misuse, "an adapter cannot be edited from inside modifyItem's closure") }
  }

  /// Applies a step to the draft, whole or not at all.
  func add(_ step: Draft.Step) throws {
    var step: Draft.Step = step
    let saved: UnnamedSlices = unnamed
    editor.journal = { [unowned self] edit in
      step.drafted.append(edit)
      unnamed.apply(edit, through: step.adapter.through)
    }
    isEditing = true
    defer {
      editor.journal = { _ in }
      isEditing = false
    }
    do {
      try step.edit(site(for: step.adapter, in: editor, unnamed: unnamed))
    } catch {
      undo(step.drafted, restoring: saved)
      throw error
    }
    draft?.steps.append(step)
  }

  /// Runs the steps against the store. Each sees the mirror as it was when the caller made it, which is how an
  /// index keeps meaning what the caller saw.
  func commit(_ steps: [Draft.Step], animated: Bool = true, completion: Completion? = nil) throws {
    guard !steps.isEmpty else { return completion?.leave() ?? () }
    var local: Hints = Hints(animated: animated, completion: completion)
    // Where the unnamed slices stand in the store. Only a commit that goes through one, or cuts one, needs to know.
    var head: Lookahead?
    var edits: [ResolvedEdit] = []
    let isTracking: Bool = steps.contains { $0.adapter.through != nil || $0.cut != nil }
    let wasBusy: Bool = exchange(&isBusy, with: true)
    defer {
      isBusy = wasBusy
      drain()
    }
    let receipt: Receipt = try store.transact { writer in
      isEditing = true
      defer { isEditing = false }
      if isTracking { head = try lookahead(in: writer) }
      head?.unnamed.beginCommit()
      var replayed: [ResolvedEdit] = []
      defer { replay(replayed.reversed().map(\.inverse)) }
      for step in steps {
        let through: Int? = step.adapter.through
        writer.transaction.observer = { edit in
          guard isTracking else { return }
          if let through { local.through[edits.count] = through }
          head?.unnamed.apply(edit, through: through)
          edits.append(edit)
        }
        try writer.edit(target.list) { editor in
          let site: EditSite = try site(for: step.adapter, in: editor, unnamed: head?.unnamed ?? UnnamedSlices())
          try step.edit(site)
          guard let cut = try step.cut?(site) else { return }
          head?.unnamed.place(cut.id, in: cut.section, rows: cut.rows, slot: cut.slot)
          local.cuts[edits.count, default: []].append(cut)
        }
        replay(step.drafted)
        replayed += step.drafted
      }
    }.receipt
    if receipt.changed && (isTracking || !animated || completion != nil) { hints[receipt.revision] = local }
    head?.pass(receipt.changed ? edits : [], to: receipt.cursor)
    ahead = head ?? ahead
    hub.deliver(through: receipt)
    // An item can pass from one unnamed slice to the next without the store changing.
    if !receipt.changed { enqueue(regrouping: head?.unnamed, at: receipt.cursor, completion: completion) }
  }

  /// Cuts an unnamed slice from a range of an adapter's indices.
  func cut(_ range: Range<Int>, from parent: AdapterCore) throws -> Scope {
    try refuseReentry()
    lastUnnamedID += 1
    let id: Int = lastUnnamedID
    let ancestors: [Int] = parent.through.map { [$0] + (unnamed[$0]?.ancestors ?? []) } ?? []
    let isOfList: Bool = parent.scope.part == .whole
    func slice(over range: Range<Int>, at site: EditSite) throws -> UnnamedSlices.Slice {
      let layout: Layout = site.editor.layout
      guard !layout.sections.isEmpty, let region = layout.region(of: site.part) else {
        return UnnamedSlices.Slice(
          id: id, ancestors: ancestors, isOfList: isOfList, section: site.part.sectionID, rows: 0..<0, slot: 0)
      }
      if !range.isEmpty { _ = try layout.section(holding: range) }
      let spot: Spot = layout.landing(at: range.lowerBound, through: region)
      return UnnamedSlices.Slice(
        id: id, ancestors: ancestors, isOfList: isOfList, section: spot.section,
        rows: spot.row..<spot.row + range.count, slot: spot.slot)
    }
    let here: EditSite = try site(for: parent, in: editor, unnamed: unnamed)
    unnamed.add(try slice(over: range.shifted(by: here.range.lowerBound), at: here))
    if draft != nil {
      // The range refers to the draft, so it is found again, by ids, when the batch commits.
      let shown: ShownRows = parent.shown
      draft?.steps.append(
        Draft.Step(adapter: parent, edit: { _ in }, cut: { try slice(over: shown.locate(range, at: $0), at: $0) }))
    }
    return .unnamed(id: id, parent: parent.scope.part)
  }

  /// Runs `body` on the mirror as it is without the batch that is being drafted, if there is one.
  func withoutDraft<Value>(_ body: () throws -> Value) rethrows -> Value {
    let drafted: [ResolvedEdit] = draft?.steps.flatMap(\.drafted) ?? []
    replay(drafted.reversed().map(\.inverse))
    defer { replay(drafted) }
    return try body()
  }

  private func undo(_ edits: [ResolvedEdit], restoring saved: UnnamedSlices) {
    let inverses: [ResolvedEdit] = edits.reversed().map(\.inverse)
    replay(inverses)
    // A slice that was cut in the draft has no earlier range to go back to, so it follows the rollback.
    for edit in inverses where unnamed.slices.count > saved.slices.count { unnamed.apply(edit, through: nil) }
    unnamed.restore(saved)
  }

  private func replay(_ edits: [ResolvedEdit]) {
    do {
      for edit in edits {
        try editor.layout.apply(edit)
        try rows.apply(edit, layout: editor.layout)
      }
    } catch {
      preconditionFailure("a draft's edits no longer fit it: \(error)")
    }
  }
}

extension Part {
  var sectionID: Key? { if case .section(let id) = self { id } else { nil } }
}
