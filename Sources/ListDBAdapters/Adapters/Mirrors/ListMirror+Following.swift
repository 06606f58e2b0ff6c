/// Taking the rows through the queue's turns, and telling each adapter what that did to it.
extension ListMirror {
  /// Where an adapter stands.
  private struct Standing {
    let adapter: AdapterCore
    let range: Range<Int>?
    /// The section of a slice that has no rows, since no change set tells when that becomes another.
    let vacantSection: Key?
  }

  /// One step of the rows, which they have taken.
  private struct Step {
    let effect: NetEffect
    let info: CommitInfo
    /// The change of the mirror's own target.
    var own: ListChange?
    /// For each unnamed slice that the commit cut, its own effect. Such a slice is placed afresh, and so may take in or
    /// let go of rows that no edit touched.
    var effectsOnCuts: [Int: NetEffect] = [:]
    var isAnimated: Bool = true
    var isReset: Bool = false
  }

  func deliverWaiting() {
    takeTurns { turn in
      switch turn {
      case .commit(let commit): try show(completed(commit))
      case .reset: try reset()
      case .regrouping(let unnamed, let completion):
        defer { completion?.leave() }
        if let unnamed { try regroup(as: unnamed) }
      }
    }
    // A lookahead outlasts the queue only while it is ahead, as when our commit could not be delivered.
    if !queue.needsReset { slices.forgetLookahead(upTo: queue.shown.revision) }
  }

  private func show(_ commit: ListCommit) throws {
    let revision: Int = commit.info.cursor.revision
    let own: OwnCommit = queue.ownCommit(at: revision)
    let news: [AdapterNews] = try news { try apply(commit, own) }
    queue.didShow(commit.info.cursor)
    slices.forgetLookahead(upTo: revision - 1)
    group.completion = own.completion
    publish(news, revision: revision)
    exchange(&group.completion, with: nil)?.leave()
  }

  /// Recovers from lost continuity by comparing what is held with the store.
  private func reset() throws {
    var (cursor, listRevision): (Cursor, Int) = (queue.shown, 0)
    let news: [AdapterNews] = try news {
      let step: Step
      (step, cursor) = try reload()
      listRevision = step.info.cursor.revision
      return step
    }
    let completions: [Completion] = queue.didReset(to: cursor)
    slices.forgetLookahead()
    publish(news, revision: listRevision)
    for completion in completions { completion.leave() }
  }

  /// Gives unnamed slices new ranges while the items stay as they are.
  private func regroup(as unnamed: UnnamedSlices) throws {
    let news: [AdapterNews] = try news {
      let saved: UnnamedSlices = slices.shown
      let touched: [Int] = slices.regroup(as: unnamed)
      guard !touched.isEmpty else { return nil }
      guard touched.allSatisfy({ rows.indices.contains($0..<$0 + 1) }) else {
        slices.shown = saved
        throw ListDBError.corrupt("an unnamed slice has taken in an item that no commit listed")
      }
      let items: [StoredItem] = try touched.flatMap { try editor.items(in: $0..<$0 + 1) }
      return Step(
        effect: NetEffect(old: items, new: items, stayed: items.map { _ in true }),
        info: CommitInfo(cursor: Cursor(revision: group.revision), process: CommitInfo.thisProcess))
    }
    if !news.isEmpty { publish(news, revision: group.revision) }
  }

  /// Takes the layout, the slices and the rows through a commit, or throws and leaves them as they were.
  private func apply(_ commit: ListCommit, _ own: OwnCommit) throws -> Step {
    let oldRange: Range<Int>? = flatRange(of: .part(target.part))
    // Only a mirror that holds part of its list can turn out to lack a row.
    let saved: UnnamedSlices? = target.isList ? nil : slices.shown
    let cuts: [(id: Int, old: [StoredItem])] = try own.route.cutIDs.map { ($0, try items(ofSlice: $0)) }
    var step: Step = .init(
      effect: try editor.layout.follow(commit.edits), info: commit.info, isAnimated: own.isAnimated)
    do {
      own.route.advance(&slices.shown, by: commit.edits)
      try updateRows(for: &step, from: oldRange)
      for (id, old) in cuts { step.effectsOnCuts[id] = step.effect.listing(old: old, new: try items(ofSlice: id)) }
      return step
    } catch {
      editor.layout.takeBack(commit.edits)
      if let saved { slices.shown = saved }
      throw error
    }
  }

  /// Takes them to the store's latest commit, which it also returns.
  private func reload() throws -> (Step, Cursor) {
    let oldRange: Range<Int>? = flatRange(of: .part(target.part))
    let old: [StoredItem] = try rows.indices.ranges.flatMap(editor.items(in:))
    let (oldLayout, oldSlices): (Layout, UnnamedSlices) = (editor.layout, slices.shown)
    let (cursor, listRevision, new): (Cursor, Int, [StoredItem])
    do {
      (cursor, listRevision, new) = try store.read { reader in
        let stored: ListEditor = try reader.editor(target.list)
        try slices.skip(to: reader, past: queue)
        // Which rows to read depends on where the adapters stand now.
        editor.layout = stored.layout
        return try (reader.cursor, reader.revision(of: target.list), wantedIndices.ranges.flatMap(stored.items(in:)))
      }
    } catch {
      (editor.layout, slices.shown) = (oldLayout, oldSlices)
      throw error
    }
    var step: Step = .init(
      effect: NetEffect(old: old, oldLayout: oldLayout, new: new, newLayout: editor.layout),
      info: CommitInfo(cursor: listRevision == cursor.revision ? cursor : Cursor(revision: listRevision)), isReset: true
    )
    try updateRows(for: &step, from: oldRange)
    return (step, cursor)
  }

  /// Brings the rows to the layout and slices that a step has led to, and works out the change of the mirror's target.
  private func updateRows(for step: inout Step, from oldRange: Range<Int>?) throws {
    let newRange: Range<Int>? = flatRange(of: .part(target.part))
    step.own = step.effect.change(of: target, from: oldRange, to: newRange, layout: editor.layout, info: step.info)
    try rows.follow(step.effect, holding: wantedIndices, own: (step.own, oldRange ?? 0..<0, newRange ?? 0..<0))
  }

  /// What the step that `takeStep` takes, if any, does to the adapters.
  private func news(of takeStep: () throws -> Step?) rethrows -> [AdapterNews] {
    var before: [Standing] = []
    for adapter in group.adapters { before.append(standing(of: adapter)) }
    guard let step = try takeStep() else { return [] }
    var news: [AdapterNews] = []
    for old in before {
      let new: Standing = standing(of: old.adapter)
      let notice: SubscriberTable.Notice? = notice(of: step, from: old, to: new)
      if notice != nil || old.range != new.range { news.append(AdapterNews(adapter: old.adapter, notice: notice)) }
    }
    return news
  }

  private func notice(of step: Step, from old: Standing, to new: Standing) -> SubscriberTable.Notice? {
    let adapter: AdapterCore = old.adapter
    func change(by effect: NetEffect) -> ListChange? {
      effect.change(of: adapter.target, from: old.range, to: new.range, layout: editor.layout, info: step.info)
    }
    let result: ListChange? =
      switch adapter.scope {
      case .part(target.part): step.own
      case .unnamed(let id, _) where !step.effectsOnCuts.isEmpty: change(by: step.effectsOnCuts[id] ?? step.effect)
      default: change(by: step.effect)
      }
    guard var change = result else { return old.vacantSection == new.vacantSection ? nil : .sectionsChanged }
    (change.animated, change.isReset) = (step.isAnimated, step.isReset)
    return .change(change)
  }

  private func items(ofSlice id: Int) throws -> [StoredItem] { try editor.items(in: slices.flatRange(of: id) ?? 0..<0) }

  private func standing(of adapter: AdapterCore) -> Standing {
    let range: Range<Int>? = flatRange(of: adapter.scope)
    guard range?.isEmpty == true, case .slice = adapter.target.part else {
      return Standing(adapter: adapter, range: range, vacantSection: nil)
    }
    return Standing(adapter: adapter, range: range, vacantSection: section(ofSlice: adapter.scope))
  }

  private func section(ofSlice scope: Scope) -> Key? {
    if let id = scope.unnamedID { return slices.shown[id]?.section }
    return layout.region(of: scope.part)?.section.map { layout.sections[$0].heading.id }
  }
}
