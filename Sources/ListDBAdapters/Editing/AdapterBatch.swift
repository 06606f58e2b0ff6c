/// A batch in progress: the edits that its closure has made so far, through any of a store's adapters.
///
/// A mirror gets a ``Draft`` with its first edit, so that reads see the edits. Other sources show none until the commit.
@MainActor
final class AdapterBatch {
  /// Those of the batches nested in it.
  var completions: [@MainActor () -> Void] = []
  private let router: CommitRouter
  private var steps: [EditStep] = []
  private var drafted: [ListMirror] = []

  /// By router, for as long as their closures run.
  private static var open: [ObjectIdentifier: AdapterBatch] = [:]

  private init(through router: CommitRouter) { self.router = router }

  static func current(of router: CommitRouter) -> AdapterBatch? { open.isEmpty ? nil : open[ObjectIdentifier(router)] }

  /// Runs `body` as part of the batch in progress, or else as a new one, which it hands to `commit` if it has edits.
  static func run<Value>(
    through router: CommitRouter, animated: Bool, _ body: (AdapterBatch) throws -> Void,
    then commit: (AdapterCommit) throws -> Value
  ) throws -> Value? {
    try router.refuseInsideModification()
    if let outer = current(of: router) {
      try outer.attempt { try body(outer) }
      return nil
    }
    let batch: AdapterBatch = .init(through: router)
    defer { batch.tellThoseWhoSawDrafts() }
    // The commit takes its place in the order before any subscriber, who may edit, is called.
    return try router.holdingCommits {
      try router.restricted(by: .batch) { try batch.gatherEdits(of: body) }
      let hints: LocalCommits.Hints = .init(isAnimated: animated, completion: Completion(batch.completions))
      guard batch.steps.isEmpty else { return try commit(AdapterCommit(batch.steps, hints: hints, through: router)) }
      hints.completion?.leave()
      return nil
    }
  }

  /// Adds steps, all or none. `drafts` are what the mirrors are to show of them, if that is not their own edits.
  func add(_ new: [EditStep], showing drafts: [EditStep]? = nil) throws {
    try attempt {
      var new: [EditStep] = new
      for number in new.indices { try runModification(of: &new[number]) }
      for step in drafts ?? new where step.cut == nil { try draft(step) }
      steps += new
    }
  }

  /// Runs `modifyItem`'s closure on the row that is shown. If it refuses a row that is out of date, the commit decides.
  private func runModification(of step: inout EditStep) throws {
    guard let item = step.modification?.item, let shown = item.base else { return }
    do {
      try step.modification?.run(on: shown)
    } catch {
      let isOutdated: Bool = try router.store.read { [edit = step.edit] reader in
        try edit.isStale(at: reader.revision) && reader.editor(edit.target.list).outgoingRecord(id: item.id) != shown
      }
      guard isOutdated || router.unshown.concern(item.id) else { throw error }
    }
    step.edit.action = .update([(item, step.modification?.result?.new ?? shown)])
  }

  private func draft(_ step: EditStep) throws {
    guard let mirror = step.mirror else { return try router.unshown.add(step.edit) }
    if mirror.draft == nil {
      mirror.draft = Draft(on: mirror.editor, slices: mirror.slices)
      drafted.append(mirror)
    }
    let savepoint: Draft.Savepoint? = router.unshown.mayDecide(step.edit) ? mirror.draft?.savepoint : nil
    do {
      try mirror.draft?.apply(step.edit, through: step.slice)
    } catch let error as ListDBError where [.notFound, .duplicateID].contains(error.code) && savepoint != nil {
      // An earlier edit that is not shown yet may add or remove what it names, so only the store can tell.
      mirror.draft?.rollBack(to: savepoint)
    }
  }

  /// Takes back the steps that `body` added, if it throws.
  private func attempt(_ body: () throws -> Void) rethrows {
    let (stepCount, savepoints): (Int, [Draft.Savepoint?]) = (steps.count, drafted.map { $0.draft?.savepoint })
    do {
      try body()
    } catch {
      steps.removeSubrange(stepCount...)
      for (position, mirror) in drafted.enumerated() {
        mirror.draft?.rollBack(to: position < savepoints.count ? savepoints[position] : nil)
      }
      throw error
    }
  }

  /// Leaves all mirrors as they were.
  private func gatherEdits(of body: (AdapterBatch) throws -> Void) throws {
    Self.open[ObjectIdentifier(router)] = self
    defer {
      Self.open[ObjectIdentifier(router)] = nil
      for mirror in drafted { exchange(&mirror.draft, with: nil)?.rollBack(to: nil) }
    }
    try body(self)
  }

  private func tellThoseWhoSawDrafts() {
    router.holdingCommits { for mirror in drafted { mirror.group.subscribers.draftDidEnd() } }
  }
}
