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
    var slices: UnnamedSlices = UnnamedSlices()
    let isTracking: Bool = steps.contains { $0.adapter.through != nil || $0.cut != nil }
    let wasBusy: Bool = exchange(&isBusy, with: true)
    defer {
      isBusy = wasBusy
      drain()
    }
    let receipt: Receipt = try store.transact { writer in
      isEditing = true
      defer { isEditing = false }
      if isTracking { slices = try unnamedAtHead(in: writer) }
      var replayed: [ResolvedEdit] = []
      defer { replay(replayed.reversed().map(\.inverse)) }
      var number: Int = 0
      for step in steps {
        let through: Int? = step.adapter.through
        writer.transaction.observer = { edit in
          if let through { local.through[number] = through }
          slices.apply(edit, through: through)
          number += 1
        }
        try writer.edit(target.list) { editor in
          let site: EditSite = try site(for: step.adapter, in: editor, unnamed: slices)
          try step.edit(site)
          guard let cut = try step.cut?(site) else { return }
          slices.place(cut.id, in: cut.section, rows: cut.rows, slot: cut.slot)
          local.cuts[number, default: []].append(cut)
        }
        replay(step.drafted)
        replayed += step.drafted
      }
    }.receipt
    if receipt.changed && (isTracking || !animated || completion != nil) { hints[receipt.revision] = local }
    if receipt.changed || isTracking { ahead = isTracking ? (receipt.revision, slices) : nil }
    hub.deliver(through: receipt)
    // An item can pass from one unnamed slice to the next without the store changing.
    if !receipt.changed { enqueue(regrouping: isTracking ? slices : nil, at: receipt.cursor, completion: completion) }
  }

  /// Cuts an unnamed slice from a range of an adapter's indices.
  func cut(_ range: Range<Int>, from parent: AdapterCore) throws -> Scope {
    try refuseReentry()
    lastUnnamedID += 1
    let id: Int = lastUnnamedID
    let ancestors: [Int] = parent.through.map { [$0] + (unnamed[$0]?.ancestors ?? []) } ?? []
    func slice(over range: Range<Int>, at site: EditSite) throws -> UnnamedSlices.Slice {
      let layout: Layout = site.editor.layout
      guard !layout.sections.isEmpty, let region = layout.region(of: site.part) else {
        return UnnamedSlices.Slice(id: id, ancestors: ancestors, section: site.part.sectionID, rows: 0..<0, slot: 0)
      }
      if !range.isEmpty { _ = try layout.section(holding: range) }
      let spot: Spot = layout.landing(at: range.lowerBound, through: region)
      return UnnamedSlices.Slice(
        id: id, ancestors: ancestors, section: spot.section, rows: spot.row..<spot.row + range.count, slot: spot.slot)
    }
    let here: EditSite = try site(for: parent, in: editor, unnamed: unnamed)
    unnamed.add(try slice(over: range.shifted(by: here.range.lowerBound), at: here))
    ahead = nil
    if draft != nil {
      // The range refers to the draft, so it is found again, by ids, when the batch commits.
      let shown: ShownRows = parent.shown
      draft?.steps.append(
        Draft.Step(adapter: parent, edit: { _ in }, cut: { try slice(over: shown.locate(range, at: $0), at: $0) }))
    }
    return .unnamed(id: id, parent: parent.scope.part)
  }

  /// The unnamed slices as they will be once the commits that this mirror has not shown yet are applied.
  private func unnamedAtHead(in writer: ListWriter) throws -> UnnamedSlices {
    let start: (revision: Int, unnamed: UnnamedSlices) =
      ahead.flatMap { $0.revision >= seen ? $0 : nil } ?? (seen, unnamed)
    var slices: UnnamedSlices = start.unnamed
    let session: Session = try writer.session()
    guard
      let commits = try session.commits(of: writer.list(target.list), after: start.revision, while: { _, _ in true })
    else { return try locateUnnamed(in: writer.editor(target.list)) }
    for commit in commits {
      var edits: [ResolvedEdit] = []
      try session.feed.forEachEdit(of: commit) { if $0 == Key(target.list) { edits.append($1) } }
      (hints[commit.revision] ?? Hints()).advance(&slices, by: edits)
    }
    return slices
  }

  /// For when the commits in between are no longer kept: each unnamed slice spans what is left of its items.
  private func locateUnnamed(in stored: ListEditor) throws -> UnnamedSlices {
    var slices: UnnamedSlices = unnamed
    let shown: ShownRows = ShownRows(mirror: self, range: 0..<rows.count, target: target)
    for slice in unnamed.slices {
      guard let section = slice.section, let home = stored.layout.region(of: .section(section))?.range else { continue }
      let site: EditSite = EditSite(editor: stored, part: .section(section), range: home)
      let range: Range<Int> = try shown.locate(heldRange(of: .unnamed(id: slice.id, parent: .whole)), at: site)
      slices.place(slice.id, in: section, rows: range.shifted(by: -home.lowerBound), slot: slice.slot)
    }
    return slices
  }

  private func undo(_ edits: [ResolvedEdit], restoring saved: UnnamedSlices) {
    let inverses: [ResolvedEdit] = edits.reversed().map(\.inverse)
    replay(inverses)
    // A slice that was cut in the draft has no earlier range to go back to, so it follows the rollback.
    for edit in inverses where unnamed.slices.count > saved.slices.count { unnamed.apply(edit, through: nil) }
    for slice in saved.slices { unnamed.place(slice.id, in: slice.section, rows: slice.rows, slot: slice.slot) }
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
