/// A source that shows its list's commits one at a time, as the ``CommitRouter`` hands them over.
@MainActor
protocol CommitFollower: StoredRowSource {
  var queue: CommitQueue { get set }
  /// The parts whose items it needs a commit to list.
  var watch: Watch { get }
}

extension CommitFollower {
  func refresh() throws { try router.catchUp() }

  func front(of site: EditSite) -> Int { site.range.lowerBound }

  func noteOwnCommit(_ share: CommitShare, with receipt: Receipt) {
    guard share.slices != nil || !share.isAnimated || share.completion != nil, receipt.changes(target.list) else {
      return
    }
    let route: SliceRoute = share.slices?.route ?? SliceRoute()
    queue.note(
      OwnCommit(route: route, isAnimated: share.isAnimated, completion: share.completion), at: receipt.revision)
  }

  /// Takes the turns that are waiting. The group is busy meanwhile.
  func takeTurns(_ take: (CommitQueue.Turn) throws -> Void) {
    group.isBusy = true
    defer { group.isBusy = false }
    while let turn = queue.next() {
      do {
        try take(turn)
      } catch {
        // A commit that does not fit is made up for by a reset. A reset that fails is tried again with the next commit.
        let wasResetting: Bool = queue.needsReset
        queue.requireReset()
        if !(error is CommitIsGone) { group.report(ListDBError(wrapping: error)) }
        if wasResetting { return }
      }
    }
  }

  /// The commit with all the items that are needed now, which may be more than when it was read.
  func completed(_ commit: ListCommit) throws -> ListCommit {
    guard !commit.serves(watch) else { return commit }
    router.widenWatch(for: self)
    let again: ListCommit? = try store.read { try $0.commit(at: commit.info.cursor, of: target.list, watching: watch) }
    guard let again else { throw CommitIsGone() }
    return again
  }
}

/// The history no longer has a commit. That calls for a reset, and is no error.
private struct CommitIsGone: Error {}
