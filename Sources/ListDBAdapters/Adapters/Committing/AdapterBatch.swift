/// A batch in progress: the edits that its closure has made so far, through one source or through any of a store's.
///
/// A source joins with its first edit, and its group is busy from then on, since the steps refer to what it shows. A
/// mirror also gets a ``Draft``, so that reads see the edits. Other sources show none until the commit.
@MainActor
final class AdapterBatch {
  private struct Member {
    let source: any StoredRowSource
    let draft: Draft?
    let wasBusy: Bool
  }

  /// Whether it is to commit after its closure's caller has given up the main actor.
  let isLate: Bool
  private let router: CommitRouter
  private let isAnimated: Bool
  private var members: [Member] = []
  private var steps: [EditStep] = []
  private var isAddingStep: Bool = false

  init(through router: CommitRouter, animated: Bool, isLate: Bool = false) {
    (self.router, isAnimated, self.isLate) = (router, animated, isLate)
  }

  func join(_ source: any StoredRowSource) {
    guard source.group.batch !== self else { return }
    let wasBusy: Bool = exchange(&source.group.isBusy, with: true)
    source.group.batch = self
    members.append(Member(source: source, draft: source.batching?.beginDraft(), wasBusy: wasBusy))
  }

  /// Adds an edit of a source that has joined, whole or not at all.
  func add(_ step: EditStep) throws {
    guard !isAddingStep else { throw AdapterCommit.reentry }
    var step: EditStep = step
    (isAddingStep, step.source.group.isEditing) = (true, true)
    defer { (isAddingStep, step.source.group.isEditing) = (false, false) }
    do {
      let drafted: (editor: ListEditor, edits: [ResolvedEdit])? = try step.source.batching?.draft?.apply(step)
      if !isLate { step.drafted = drafted }
    } catch let error as ListDBError where [.notFound, .duplicateID].contains(error.code) && !router.pending.isEmpty {
      // An earlier batch that is yet to commit may add or remove that id, so only the store can tell.
    }
    steps.append(step)
  }

  /// Takes back the steps that `body` added, if it throws.
  func attempt(_ body: () throws -> Void) rethrows {
    let (stepCount, savepoints): (Int, [Draft.Savepoint?]) = (steps.count, members.map { $0.draft?.savepoint })
    do {
      try body()
    } catch {
      steps.removeSubrange(stepCount...)
      for (position, member) in members.enumerated() {
        member.draft?.rollBack(to: position < savepoints.count ? savepoints[position] : nil)
      }
      throw error
    }
  }

  /// Runs the caller's closure, leaves all sources as they were, and hands the steps to `commit`, if there are any.
  func run<Value>(_ body: () throws -> Void, then commit: (AdapterCommit) throws -> Value) throws -> Value? {
    defer {
      for member in members { member.source.drain() }
      for member in members { tellViews(attachedTo: member) }
    }
    do {
      router.openBatchCount += 1
      defer { disband() }
      try body()
    }
    let shares: [CommitShare] = members.map {
      CommitShare(source: $0.source, isAnimated: isAnimated, completion: Completion($0.draft?.completions ?? []))
    }
    guard steps.isEmpty else { return try commit(AdapterCommit(steps, of: shares, through: router, isLate: isLate)) }
    for share in shares { share.completion?.leave() }
    return nil
  }

  /// Commits that came meanwhile go on waiting.
  private func disband() {
    router.openBatchCount -= 1
    for member in members {
      member.source.batching?.endDraft()
      (member.source.group.batch, member.source.group.isBusy) = (nil, member.wasBusy)
    }
  }

  /// No other view may hear of it: inside a callback, one that is still to get the current commit would show it twice.
  private func tellViews(attachedTo member: Member) {
    for (view, adapter) in member.draft?.views ?? [] {
      guard let view = view.object, let adapter = adapter.object else { continue }
      member.source.holdingCommits { _ = member.source.group.subscribers.send(.draftEnded, to: view, of: adapter) }
    }
  }
}
