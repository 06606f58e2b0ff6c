/// A list, section or named slice held whole, with the slices cut from it, and kept in step with the feed one commit at a time.
@MainActor
final class ListMirror: Mirror {
  /// A target as it was read at one revision.
  ///
  /// Unchecked because the thread that loaded `rows` hands them over and never touches them again.
  struct Contents: @unchecked Sendable {
    let cursor: Cursor
    let listRevision: Int
    let layout: Layout
    let rows: RowTable

    init(store: ListStore, target: Target, hold: @escaping @Sendable (Record) -> HeldRow) throws {
      var records: [Record] = []
      (cursor, listRevision, layout) = try store.read { reader in
        let editor: ListEditor = try reader.editor(target.list)
        let range: Range<Int> = editor.layout.region(of: target.part)?.range ?? 0..<0
        try editor.forEachRun(in: range) { records += $1 }
        return (reader.cursor, try reader.revision(of: target.list), editor.layout)
      }
      // Decoding runs users' code, so it waits until the transaction is over.
      rows = RowTable(records, at: layout.region(of: target.part)?.range ?? 0..<0, hold: hold)
    }

    /// A store in memory that nothing has been written to.
    init(emptyWith hold: @escaping @Sendable (Record) -> HeldRow) {
      (cursor, listRevision, layout, rows) = (Cursor(revision: 0), 0, Layout(), RowTable(hold: hold))
    }
  }

  /// What only this process knows of one of its commits.
  struct Hints {
    /// The unnamed slice that each edit went through, by the edit's number in the commit.
    var through: [Int: Int] = [:]
    /// Unnamed slices that were cut in the batch, by the number of the edit that followed.
    var cuts: [Int: [UnnamedSlices.Slice]] = [:]
    var animated: Bool = true
    var completion: Completion?

    func advance(_ unnamed: inout UnnamedSlices, by edits: [ResolvedEdit]) {
      unnamed.beginCommit()
      for number in 0...edits.count {
        for cut in cuts[number] ?? [] { unnamed.place(cut.id, in: cut.section, rows: cut.rows, slot: cut.slot) }
        if number < edits.count { unnamed.apply(edits[number], through: through[number]) }
      }
    }
  }

  private enum Event {
    case commit([ResolvedEdit])
    /// A batch that left the store as it was, and perhaps changed the unnamed slices.
    case regrouping(UnnamedSlices?, Completion?)
  }

  /// Where an adapter stands.
  private struct Place {
    let range: Range<Int>?
    /// The section of a slice that has no rows, since no change set tells when that becomes another.
    let vacantSection: Key?
  }

  let editor: ListEditor
  var unnamed: UnnamedSlices
  var lastUnnamedID: Int = 0
  var draft: Draft?
  /// Whether an edit is running, and may be calling out to `modifyItem`'s closure.
  var isEditing: Bool = false
  var hasDraftViews: Bool = false
  var nestedCompletions: [@MainActor () -> Void] = []
  var hints: [Int: Hints] = [:]
  /// The unnamed slices after an own commit that is still waiting for its turn.
  var ahead: Lookahead?
  /// The store's commit up to which all are applied.
  private(set) var seen: Cursor
  private var queue: ArraySlice<(info: CommitInfo, event: Event)> = []
  private(set) var needsReset: Bool = false

  init(store: ListStore, target: Target, contents: Contents) {
    editor = ListEditor(name: target.list, layout: contents.layout, table: contents.rows)
    unnamed = UnnamedSlices(sectionCount: contents.layout.sections.count)
    seen = contents.cursor
    super.init(store: store, target: target, rows: contents.rows, revision: contents.listRevision)
    hub.attach(self, loadedAt: contents.cursor)
  }

  convenience init(store: ListStore, target: Target, hold: @escaping @Sendable (Record) -> HeldRow) throws {
    self.init(store: store, target: target, contents: try Contents(store: store, target: target, hold: hold))
  }

  static func open(store: ListStore, target: Target, hold: @escaping @Sendable (Record) -> HeldRow) async throws
    -> ListMirror
  {
    ListMirror(
      store: store, target: target,
      contents: try await store.inBackground(.reading) { try Contents(store: store, target: target, hold: hold) })
  }

  override var layout: Layout { editor.layout }

  override func flatRange(of scope: Scope) -> Range<Int>? {
    guard let id = scope.unnamedID else { return editor.layout.region(of: scope.part)?.range }
    guard let slice = unnamed[id], let section = slice.section,
      let home = editor.layout.region(of: .section(section))?.range
    else { return unnamed[id]?.section == nil && editor.layout.exists ? 0..<0 : nil }
    return slice.rows.shifted(by: home.lowerBound).clamped(to: home)
  }

  override func heldRange(of scope: Scope) -> Range<Int> { flatRange(of: scope).map(rows.indices.positions) ?? 0..<0 }

  override func sections(of scope: Scope) -> [SectionInfo] {
    guard let range = flatRange(of: scope) else { return [] }
    guard let id = scope.unnamedID else { return editor.layout.sections(in: scope.part, range: range) }
    return unnamed[id]?.section.map { [SectionInfo(index: 0, range: 0..<range.count, heading: Heading(id: $0))] } ?? []
  }

  override func perform(for adapter: AdapterCore, _ edit: @escaping Edit) throws {
    try refuseReentry()
    let step: Draft.Step = Draft.Step(adapter: adapter, edit: edit)
    if draft == nil { try commit([step]) } else { try add(step) }
  }

  override func forgetReleasedAdapters() {
    super.forgetReleasedAdapters()
    guard !unnamed.isEmpty else { return }
    let live: Set<Int> = Set(adapters.compactMap { $0.object?.through })
    let ancestors: Set<Int> = Set(live.flatMap { unnamed[$0]?.ancestors ?? [] })
    unnamed.keep { live.contains($0) || ancestors.contains($0) }
  }

  /// The commits that lead on from what is shown, and wait for their turn.
  var waitingCommits: [(info: CommitInfo, edits: [ResolvedEdit])] {
    needsReset
      ? [] : queue.compactMap { info, event in if case .commit(let edits) = event { (info, edits) } else { nil } }
  }

  func enqueue(_ info: CommitInfo, edits: [ResolvedEdit]) { queue.append((info, .commit(edits))) }

  func enqueue(regrouping slices: UnnamedSlices?, at cursor: Cursor, completion: Completion?) {
    let position: Int = queue.partitionPoint { $0.info.cursor.revision > cursor.revision }
    queue.insert((CommitInfo(cursor: cursor, process: ThisProcess.key), .regrouping(slices, completion)), at: position)
  }

  func enqueueReset() {
    needsReset = true
    // The reset stands in for all that is waiting, but a batch's completion must still be called.
    queue =
      queue.compactMap { info, event in
        if case .regrouping(_, let completion?) = event { (info, .regrouping(nil, completion)) } else { nil }
      }[...]
  }

  override func deliverWaiting() {
    isBusy = true
    defer { isBusy = false }
    while needsReset || !queue.isEmpty {
      do {
        if needsReset {
          try reset()
          continue
        }
        switch queue.popFirst() {
        case (let info, .commit(let edits))? where info.cursor.revision > seen.revision:
          try apply(info, edits)
        case (let info, .regrouping(let slices, let completion))?:
          if let slices, info.cursor.revision >= seen.revision { try regroup(to: slices) }
          completion?.leave()
        default: break
        }
      } catch {
        // A commit that does not fit is made up for by a reset. A reset that fails is tried again with the next commit.
        let wasResetting: Bool = needsReset
        enqueueReset()
        report(ListDBError(wrapping: error))
        if wasResetting { return }
      }
    }
    queue = []
    // A lookahead outlasts the queue only while it is ahead, as when our commit could not be delivered.
    if let last = ahead?.cursor, last.revision <= seen.revision { ahead = nil }
  }

  private func place(of adapter: AdapterCore) -> Place {
    let range: Range<Int>? = flatRange(of: adapter.scope)
    guard range?.isEmpty == true, case .slice = adapter.target.part else {
      return Place(range: range, vacantSection: nil)
    }
    guard let id = adapter.scope.unnamedID else {
      let position: Int? = layout.region(of: adapter.scope.part)?.section
      return Place(range: range, vacantSection: position.map { layout.sections[$0].heading.id })
    }
    return Place(range: range, vacantSection: unnamed[id]?.section)
  }

  /// Where each adapter stands now, in the order of `adapters`.
  private func adapterPlaces() -> [Place?] { adapters.map { $0.object.map(place) } }

  private func apply(_ info: CommitInfo, _ edits: [ResolvedEdit]) throws {
    let before: [Place?] = adapterPlaces()
    let rootBefore: Range<Int>? = flatRange(of: .part(target.part))
    // Only a mirror that holds part of its list can turn out to lack a row.
    let saved: UnnamedSlices? = target.isList ? nil : unnamed
    let local: Hints = (hints.isEmpty ? nil : hints[info.cursor.revision]) ?? Hints()
    var tracker: ChangeTracker = ChangeTracker(from: editor.layout)
    var appliedCount: Int = 0
    let effect: NetEffect
    let root: ListChange?
    do {
      for edit in edits {
        try tracker.apply(edit, to: &editor.layout)
        appliedCount += 1
      }
      local.advance(&unnamed, by: edits)
      effect = tracker.finish(at: editor.layout)
      root = try updateRows(by: effect, info: info, rootBefore: rootBefore)
    } catch {
      for done in edits[..<appliedCount].reversed() { try? editor.layout.apply(done.inverse) }
      if let saved { unnamed = saved }
      throw error
    }
    seen = info.cursor
    if !hints.isEmpty { hints[seen.revision] = nil }
    if let last = ahead?.cursor, last.revision < seen.revision { ahead = nil }
    completion = local.completion
    publish(effect, root: root, info: info, before: before) { $0.animated = local.animated }
    exchange(&completion, with: nil)?.leave()
  }

  /// Recovers from lost continuity by comparing what is held with the store.
  private func reset() throws {
    let before: [Place?] = adapterPlaces()
    let rootBefore: Range<Int>? = flatRange(of: .part(target.part))
    let old: [StoredItem] = try rows.indices.ranges.flatMap(editor.items(in:))
    let (oldLayout, oldUnnamed): (Layout, UnnamedSlices) = (editor.layout, unnamed)
    let (cursor, listRevision, new): (Cursor, Int, [StoredItem])
    do {
      (cursor, listRevision, new) = try store.read { reader in
        let stored: ListEditor = try reader.editor(target.list)
        if unnamed.isEmpty {
          unnamed = UnnamedSlices(sectionCount: stored.layout.sections.count)
        } else {
          unnamed.restore(try lookahead(in: reader).unnamed)
        }
        // Which rows to read depends on where the adapters stand now.
        editor.layout = stored.layout
        return try (reader.cursor, reader.revision(of: target.list), wantedIndices.ranges.flatMap(stored.items(in:)))
      }
    } catch {
      (editor.layout, unnamed) = (oldLayout, oldUnnamed)
      throw error
    }
    let effect: NetEffect = NetEffect(old: old, oldLayout: oldLayout, new: new, newLayout: editor.layout)
    let waiting: [Completion] = hints.values.compactMap(\.completion)
    let info: CommitInfo = CommitInfo(
      cursor: Cursor(revision: listRevision, token: listRevision == cursor.revision ? cursor.token : nil))
    let root: ListChange? = try updateRows(by: effect, info: info, rootBefore: rootBefore)
    (seen, needsReset, hints, ahead) = (cursor, false, [:], nil)
    publish(effect, root: root, info: info, before: before) { $0.isReset = true }
    for completion in waiting { completion.leave() }
  }

  /// Gives unnamed slices new ranges while the items stay as they are.
  private func regroup(to slices: UnnamedSlices) throws {
    let (before, saved): ([Place?], UnnamedSlices) = (adapterPlaces(), unnamed)
    var touched: Set<Int> = []
    for slice in slices.slices {
      let scope: Scope = .unnamed(id: slice.id, parent: .whole)
      let old: Range<Int> = flatRange(of: scope) ?? 0..<0
      unnamed.place(slice.id, in: slice.section, rows: slice.rows, slot: slice.slot)
      if case let new = flatRange(of: scope) ?? 0..<0, new != old {
        touched.formUnion(Set(old).symmetricDifference(new))
      }
    }
    guard !touched.isEmpty else { return }
    guard touched.allSatisfy({ rows.indices.contains($0..<$0 + 1) }) else {
      unnamed = saved
      throw Layout.misfit
    }
    let items: [StoredItem] = try touched.sorted().flatMap { try editor.items(in: $0..<$0 + 1) }
    let effect: NetEffect = NetEffect(old: items, new: items, stayed: items.map { _ in true })
    let info: CommitInfo = CommitInfo(cursor: Cursor(revision: revision), process: ThisProcess.key)
    publish(effect, root: nil, info: info, before: before) { _ in }
  }

  /// Brings the rows to the layout and slices that an effect has led to, and returns the change of the mirror's target.
  private func updateRows(by effect: NetEffect, info: CommitInfo, rootBefore: Range<Int>?) throws -> ListChange? {
    let rootAfter: Range<Int>? = flatRange(of: .part(target.part))
    let root: ListChange? = effect.change(
      of: target, from: rootBefore, to: rootAfter, layout: editor.layout, info: info)
    try rows.follow(effect, holding: wantedIndices, own: (root, rootBefore ?? 0..<0, rootAfter ?? 0..<0))
    return root
  }

  private func publish(
    _ effect: NetEffect, root: ListChange?, info: CommitInfo, before: [Place?], finish: (inout ListChange) -> Void
  ) {
    publish(revision: info.cursor.revision) { position, adapter in
      let (old, new): (Place?, Place) = (before[position], place(of: adapter))
      var change: ListChange? = root
      if adapter.scope.unnamedID != nil || adapter.target.part != target.part {
        change = effect.change(of: adapter.target, from: old?.range, to: new.range, layout: editor.layout, info: info)
      }
      if var finished = change {
        finish(&finished)
        change = finished
      }
      return News(
        change: change, hasShifted: old?.range != new.range, hasOtherSections: old?.vacantSection != new.vacantSection)
    }
  }
}
