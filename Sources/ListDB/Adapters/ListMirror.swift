/// A list, section or named slice held whole, and kept in step with the feed one commit at a time.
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
      let rows: RowTable = RowTable(part: target.part, hold: hold)
      var records: [Record] = []
      (cursor, listRevision, layout) = try store.read { reader in
        let editor: ListEditor = try reader.editor(target.list)
        let range: Range<Int> = editor.layout.region(of: target.part)?.range ?? 0..<0
        rows.base = range.lowerBound
        try editor.forEachRun(in: range) { records += $1 }
        return (reader.cursor, try reader.revision(of: target.list), editor.layout)
      }
      // Decoding runs users' code, so it waits until the transaction is over.
      for record in records { rows.insert(hold(record), at: rows.count) }
      self.rows = rows
    }

    /// A store in memory that nothing has been written to.
    init(emptyWith hold: @escaping @Sendable (Record) -> HeldRow) {
      (cursor, listRevision, layout, rows) = (Cursor(revision: 0), 0, Layout(), RowTable(part: .whole, hold: hold))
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
      guard !unnamed.isEmpty else { return }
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

  let editor: ListEditor
  var unnamed: UnnamedSlices = UnnamedSlices()
  var lastUnnamedID: Int = 0
  var draft: Draft?
  /// Whether an edit is running, and may be calling out to `modifyItem`'s closure.
  var isEditing: Bool = false
  var hasDraftViews: Bool = false
  var nestedCompletions: [@MainActor () -> Void] = []
  var hints: [Int: Hints] = [:]
  /// The unnamed slices after an own commit that is still waiting for its turn.
  var ahead: (revision: Int, unnamed: UnnamedSlices)?
  /// The store's revision up to which all commits are applied.
  private(set) var seen: Int
  private var queue: ArraySlice<(info: CommitInfo, event: Event)> = []
  private var needsReset: Bool = false

  init(store: ListStore, target: Target, contents: Contents) {
    editor = ListEditor(name: target.list, layout: contents.layout, table: contents.rows)
    seen = contents.cursor.revision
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
    guard let id = scope.unnamedID else { return editor.layout.range(of: scope.part, within: target.part) }
    guard let slice = unnamed[id], let section = slice.section,
      let home = editor.layout.region(of: .section(section))?.range
    else { return unnamed[id]?.section == nil && editor.layout.exists ? 0..<0 : nil }
    let range: Range<Int> = slice.rows.shifted(by: home.lowerBound).clamped(to: home)
    return target.isList ? range : editor.layout.region(of: target.part).map { range.clamped(to: $0.range) }
  }

  override func heldRange(of scope: Scope) -> Range<Int> {
    flatRange(of: scope)?.shifted(by: -rows.base).clamped(to: 0..<rows.count) ?? 0..<0
  }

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

  override func drain() {
    guard !isBusy else { return }
    isBusy = true
    defer { isBusy = false }
    while needsReset || !queue.isEmpty {
      do {
        if needsReset {
          try reset()
          continue
        }
        switch queue.popFirst() {
        case (let info, .commit(let edits))? where info.cursor.revision > seen:
          try apply(info, edits)
        case (let info, .regrouping(let slices, let completion))?:
          if let slices, info.cursor.revision >= seen { try regroup(to: slices) }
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
    ahead = nil
  }

  /// Where each adapter stands now, in the order of `adapters`.
  private func adapterRanges() -> [Range<Int>?] { adapters.map { $0.object.flatMap { flatRange(of: $0.scope) } } }

  private func apply(_ info: CommitInfo, _ edits: [ResolvedEdit]) throws {
    let before: [Range<Int>?] = adapterRanges()
    let rootBefore: Range<Int>? = flatRange(of: .part(target.part))
    var tracker: ChangeTracker = ChangeTracker(from: editor.layout)
    for (number, edit) in edits.enumerated() {
      do {
        try tracker.apply(edit, to: &editor.layout)
      } catch {
        for done in edits[..<number].reversed() { try? editor.layout.apply(done.inverse) }
        throw error
      }
    }
    let local: Hints = (hints.isEmpty ? nil : hints.removeValue(forKey: info.cursor.revision)) ?? Hints()
    local.advance(&unnamed, by: edits)
    seen = info.cursor.revision
    completion = local.completion
    publish(tracker.finish(at: editor.layout), info: info, before: before, rootBefore: rootBefore) {
      $0.animated = local.animated
    }
    exchange(&completion, with: nil)?.leave()
  }

  /// Recovers from lost continuity by comparing what is held with the store.
  private func reset() throws {
    let before: [Range<Int>?] = adapterRanges()
    let rootBefore: Range<Int>? = flatRange(of: .part(target.part))
    let old: [StoredItem] = try editor.items(in: rootBefore ?? 0..<0)
    let (cursor, listRevision, layout, new): (Cursor, Int, Layout, [StoredItem]) = try store.read { reader in
      let stored: ListEditor = try reader.editor(target.list)
      let items: [StoredItem] = try stored.items(in: stored.layout.region(of: target.part)?.range ?? 0..<0)
      return (reader.cursor, try reader.revision(of: target.list), stored.layout, items)
    }
    let effect: NetEffect = NetEffect(old: old, oldLayout: editor.layout, new: new, newLayout: layout)
    relocateUnnamed(by: effect, from: rootBefore ?? 0..<0, in: layout)
    editor.layout = layout
    let waiting: [Completion] = hints.values.compactMap(\.completion)
    (seen, needsReset, hints, ahead) = (cursor.revision, false, [:], nil)
    let info: CommitInfo = CommitInfo(
      cursor: Cursor(revision: listRevision, token: listRevision == seen ? cursor.token : nil))
    publish(effect, info: info, before: before, rootBefore: rootBefore) { $0.isReset = true }
    for completion in waiting { completion.leave() }
  }

  /// Gives unnamed slices new ranges while the items stay as they are.
  private func regroup(to slices: UnnamedSlices) throws {
    let before: [Range<Int>?] = adapterRanges()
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
    let items: [StoredItem] = try touched.sorted().flatMap { try editor.items(in: $0..<$0 + 1) }
    let effect: NetEffect = NetEffect(old: items, new: items, stayed: items.map { _ in true })
    let info: CommitInfo = CommitInfo(cursor: Cursor(revision: revision), process: ThisProcess.key)
    publish(revision: revision) { position, adapter in
      guard adapter.scope.unnamedID != nil, case let after = flatRange(of: adapter.scope), after != before[position]
      else { return (false, nil) }
      return (
        true, effect.change(of: adapter.target, from: before[position], to: after, layout: editor.layout, info: info)
      )
    }
  }

  /// Without the edits in between, an unnamed slice spans those of its items that did not move within their section.
  private func relocateUnnamed(by effect: NetEffect, from held: Range<Int>, in layout: Layout) {
    var sections: [Key: ChangeSet] = [:]
    for slice in unnamed.slices {
      let section: Key? = slice.section ?? layout.sections.first?.heading.id
      guard let section, let home = layout.region(of: .section(section)),
        let old = editor.layout.region(of: .section(section))?.range.clamped(to: held),
        let range = flatRange(of: .unnamed(id: slice.id, parent: .whole))?.shifted(by: -old.lowerBound)
      else {
        unnamed.place(slice.id, in: section, rows: 0..<0, slot: 0)
        continue
      }
      let new: Range<Int> = home.range.clamped(to: layout.region(of: target.part)?.range ?? 0..<0)
      let changes: ChangeSet = sections[section] ?? effect.changes(from: old, to: new, spansSections: false).set
      sections[section] = changes
      func survivors(before index: Int) -> Int { index - changes.removals.partitionPoint { $0 >= index } }
      func newIndex(_ rank: Int) -> Int {
        new.lowerBound + ChangeSet.index(ofSurvivor: rank, among: changes.insertions)
      }
      let (first, last): (Int, Int) = (survivors(before: range.lowerBound), survivors(before: range.upperBound))
      let end: Int = last == 0 ? new.lowerBound : newIndex(last - 1) + 1
      let rows: Range<Int> = ((first < last ? newIndex(first) : end)..<end).clamped(to: home.range)
      let slot: Int = layout.landing(at: rows.lowerBound, through: home).slot
      unnamed.place(slice.id, in: section, rows: rows.shifted(by: -home.range.lowerBound), slot: slot)
    }
  }

  private func publish(
    _ effect: NetEffect, info: CommitInfo, before: [Range<Int>?], rootBefore: Range<Int>?,
    finish: (inout ListChange) -> Void
  ) {
    let rootAfter: Range<Int>? = flatRange(of: .part(target.part))
    let root: ListChange? = effect.change(
      of: target, from: rootBefore, to: rootAfter, layout: editor.layout, info: info)
    if let root { rows.apply(root) }
    rows.base = rootAfter?.lowerBound ?? 0
    publish(revision: info.cursor.revision) { position, adapter in
      let after: Range<Int>? = flatRange(of: adapter.scope)
      var change: ListChange? = root
      if adapter.scope.unnamedID != nil || adapter.target.part != target.part {
        change = effect.change(of: adapter.target, from: before[position], to: after, layout: editor.layout, info: info)
      }
      if var finished = change {
        finish(&finished)
        change = finished
      }
      return (before[position] != after, change)
    }
  }
}
