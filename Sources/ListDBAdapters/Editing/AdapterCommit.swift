/// The edits through adapters that are to be one commit: a single one, or a batch's.
///
/// Any thread can merge them into a transaction. Only two things take the main actor: `modifyItem`'s closure, if its item
/// is no longer the one that it ran on, and finding unnamed slices when the feed does not lead to them.
struct AdapterCommit: Sendable {
  /// The attempt is rolled back, since the main actor has work to do first.
  private struct NeedsMainActor: Error {
    /// The modifications to run again, by the number of their step, with the items as they are stored.
    var modifications: [(step: Int, stored: Record)] = []
    var outdatedIDs: Set<Key> = []
    var mirror: ListMirror?
  }

  /// The main actor's part in an attempt that is made there.
  private struct MainActorHelp {
    let modify: (inout EditStep.Modification, Record) throws -> Void
    let findSlices: (ListMirror, ListReader) throws -> Lookahead
  }

  private typealias Recorder = (mirror: ListMirror, recorder: SliceRouteRecorder)

  private let steps: [EditStep]
  private let hints: LocalCommits.Hints?
  private let router: CommitRouter

  /// An async commit that has lost so many races for an item is made on the main actor, where it cannot lose.
  private static let backgroundAttempts: Int = 3

  init(_ steps: [EditStep] = [], hints: LocalCommits.Hints? = nil, through router: CommitRouter) {
    (self.steps, self.hints, self.router) = (steps, hints, router)
  }

  /// Commits behind all that is queued, and delivers. `makeSteps` adds steps under the lock, given the latest commit.
  @MainActor
  func commit(adding makeSteps: (_ head: Cursor) throws -> [EditStep] = { _ in [] }) throws {
    let isShownLater: Bool = router.isBusy
    _ = try router.holdingCommits {
      try attempt(with: Self.help) { head in
        let all: [EditStep] = try steps + makeSteps(head)
        try share(all, areShownLater: isShownLater)
        return all
      }
    }
  }

  /// Takes a place in the store's queue. The call gives the receipt, which is yet to be delivered. The batch counts
  /// as unshown until then.
  @MainActor
  func enqueue() throws -> BackgroundCall<Receipt> {
    try share(steps, areShownLater: true)
    router.unshown.batchCount += 1
    return router.store.start(.writing, commitInBackground)
  }

  @Sendable private func commitInBackground() throws -> Receipt {
    let store: ListStore = router.store
    var (steps, attemptCount): ([EditStep], Int) = (steps, 0)
    while true {
      do {
        return try attempt(with: nil) { _ in steps }
      } catch let need as NeedsMainActor {
        attemptCount += 1
        do {
          guard attemptCount < Self.backgroundAttempts else {
            return try store.askMainActor { [steps] in try attempt(with: Self.help) { _ in steps } }
          }
          steps = try store.askMainActor { [steps] in try Self.prepare(steps, for: need, in: store) }
        } catch ListDBError.Code.busy where store.asyncCallHasTime {
          // The main actor does not wait for the lock, so this thread does that again.
        }
      }
    }
  }

  @MainActor
  private func share(_ steps: [EditStep], areShownLater: Bool) throws {
    for mirror in Self.slicedMirrors(of: steps) { mirror.shareSlices() }
    for step in areShownLater ? steps : [] { try router.unshown.add(step.edit) }
  }

  @MainActor
  private static var help: MainActorHelp {
    MainActorHelp(modify: { try $0.run(on: $1) }, findSlices: { try $0.lookahead(in: $1) })
  }

  @MainActor
  private static func prepare(_ steps: [EditStep], for need: NeedsMainActor, in store: ListStore) throws -> [EditStep] {
    if let mirror = need.mirror { mirror.storedSlices.latest = try store.read(mirror.lookahead) }
    var (steps, modified): ([EditStep], [Key: Record]) = (steps, [:])
    for (number, stored) in need.modifications {
      try steps[number].modification?.run(on: modified[Key(stored.id)] ?? stored)
      modified[Key(stored.id)] = steps[number].modification?.result?.new
    }
    return steps
  }

  private static func slicedMirrors(of steps: [EditStep]) -> [ListMirror] {
    var mirrors: [ListMirror] = []
    for step in steps where step.slice != nil {
      if let mirror = step.mirror, !mirrors.contains(where: { $0 === mirror }) { mirrors.append(mirror) }
    }
    return mirrors
  }

  /// One transaction.
  private func attempt(with help: MainActorHelp?, steps makeSteps: (_ head: Cursor) throws -> [EditStep]) throws
    -> Receipt
  {
    var (cursor, recorders, receipt): (Cursor?, [Recorder], Receipt?) = (nil, [], nil)
    defer { if let cursor { didAttempt(at: cursor, with: receipt, recorders: recorders) } }
    let done: Receipt = try router.store.commit { writer in
      let steps: [EditStep] = try makeSteps(writer.cursor)
      cursor = writer.nextCursor
      if let hints { router.localCommits[writer.nextCursor] = hints }
      for mirror in Self.slicedMirrors(of: steps) {
        recorders.append((mirror, try recordSlices(of: mirror, for: steps, in: writer, help: help)))
      }
      try merge(steps, into: writer, recorders: recorders, help: help)
    }
    receipt = done
    return done
  }

  private func recordSlices(of mirror: ListMirror, for steps: [EditStep], in writer: ListWriter, help: MainActorHelp?)
    throws
    -> SliceRouteRecorder
  {
    let needed: [Int] = steps.filter { $0.mirror === mirror }.flatMap {
      [$0.slice?.through, $0.cut?.id].compactMap { $0 }
    }
    guard let start = try mirror.storedSlices.lookahead(for: needed, in: writer) ?? help?.findSlices(mirror, writer)
    else {
      throw NeedsMainActor(mirror: mirror)
    }
    let recorder: SliceRouteRecorder = .init(from: start, for: mirror.storedSlices)
    writer.add(recorder)
    return recorder
  }

  private func merge(_ steps: [EditStep], into writer: ListWriter, recorders: [Recorder], help: MainActorHelp?) throws {
    let merger: Merger = .init(into: writer, onClash: .editWins)
    var (steps, need): ([EditStep], NeedsMainActor) = (steps, .init())
    if steps.contains(where: { $0.edit.isStale(at: writer.revision) }) {
      for (number, edit) in try merger.rebased(steps.map(\.edit)).enumerated() { steps[number].edit = edit }
    }
    do {
      for (number, var step) in steps.enumerated() {
        let slice: Merger.Site? = try route(step, among: recorders, in: writer)
        guard step.cut == nil else { continue }
        if var modification = step.modification,
          let found = try merger.find(modification.item, for: step.edit, within: slice)
        {
          if modification.result?.old != found.record || need.outdatedIDs.contains(Key(found.record.id)) {
            guard let help else {
              need.outdatedIDs.insert(Key(found.record.id))
              need.modifications.append((number, found.record))
              continue
            }
            try help.modify(&modification, found.record)
          }
          step.edit.action = .update([
            (Edit.Item(found.record, at: found.spot.index), modification.result?.new ?? found.record)
          ])
        }
        try step.arrivals?.add(writer.newIDs(of: step.edit), at: writer.nextCursor.revision)
        try writer.withUndoScopes(step.undoScopes) { try merger.apply(step.edit, within: slice) }
      }
    } catch is ListDBError where !need.modifications.isEmpty {
      // A modification that was passed over may have caused this error. The next attempt will tell.
    }
    if !need.modifications.isEmpty { throw need }
  }

  /// Tells the recorders which unnamed slice a step goes through or cuts, and returns where the former stands.
  private func route(_ step: EditStep, among recorders: [Recorder], in writer: ListWriter) throws -> Merger.Site? {
    // Two mirrors of one list hear each other's edits, which go through none of their own slices.
    for (mirror, recorder) in recorders { recorder.through = mirror === step.mirror ? step.slice?.through : nil }
    guard let recorder = recorders.first(where: { $0.mirror === step.mirror })?.recorder else { return nil }
    let (target, editor): (Target, ListEditor) = (step.edit.target, try writer.editor(step.edit.target.list))
    let slice: Merger.Site? = try step.slice?.site(in: editor, cutFrom: target, among: recorder.unnamed)
    if let cut = step.cut {
      try recorder.didCut(cut.slice(at: slice ?? Merger.Site(target.part, of: editor), in: editor))
    }
    return slice
  }

  /// Leaves what the router is to do after the commit. `receipt` is `nil` if that failed.
  private func didAttempt(
    at cursor: Cursor, with receipt: Receipt?, recorders: [Recorder]
  ) {
    let local: LocalCommits = router.localCommits
    for (mirror, recorder) in recorders {
      guard let regrouped = recorder.finish(at: cursor, with: receipt) else { continue }
      local.run(after: regrouped.cursor.revision) { mirror.regroup(as: regrouped) }
    }
    guard let hints else { return }
    local.run(after: receipt?.revision ?? 0) {
      local[cursor] = nil
      if receipt != nil { hints.completion?.leave() }
    }
  }
}

extension ListWriter {
  /// The ids that an edit is about to bring to its list.
  fileprivate func newIDs(of edit: Edit) throws -> [Key] {
    let editor: ListEditor = try editor(edit.target.list)
    return try edit.itemIDs.filter { try editor.table.index(of: $0, in: editor.layout) == nil }.map(Key.init)
  }
}
