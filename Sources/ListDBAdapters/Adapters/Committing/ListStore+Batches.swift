/// Batches that span a store's adapters.
extension ListStore {
  /// Makes one commit of the edits through any of this store's adapters, of any lists.
  ///
  /// ```swift
  /// try store.performBatchUpdates {
  ///   try queue.deleteItem(id: track.id)
  ///   try todos.appendItem(track)
  /// }
  /// ```
  ///
  /// Reads of lists, sections and slices see the edits so far. Windows, lazy adapters and live results show none until the
  /// commit, so their indices stay the same throughout.
  ///
  /// - Parameters:
  ///   - animated: A hint that reaches the views of the adapters that were edited.
  ///   - updates: The edits. If it throws, or the commit fails, nothing changes.
  /// - Throws: ``ListDBError``, or what `updates` throws.
  @MainActor
  public func performBatchUpdates(animated: Bool = true, _ updates: () throws -> Void) throws {
    let router: CommitRouter = .of(self)
    if let outer = router.batch { return try outer.attempt(updates) }
    guard router.openBatchCount == 0 else {
      throw ListDBError(.misuse, "a store's batch cannot start inside an adapter's; put the store's on the outside")
    }
    try router.prepareToWrite()
    let batch: AdapterBatch = .init(through: router, animated: animated)
    _ = try batch.run({ try router.gatheringEdits(in: batch, updates) }, then: router.commit)
  }

  /// The same without blocking the main actor: waiting for the lock and for the disk happens on another thread.
  ///
  /// `updates` runs at once, so its indices mean the rows that are shown now, whatever is shown by the time that it commits.
  /// The adapters show the edits when this returns. Batches commit in the order of the calls, and an edit that blocks
  /// first commits those that are waiting. A task that is cancelled before its batch commits changes nothing.
  @MainActor
  public func performBatchUpdates(animated: Bool = true, _ updates: () throws -> Void) async throws {
    let router: CommitRouter = .of(self)
    let batch: AdapterBatch = .init(through: router, animated: animated, isLate: true)
    // It takes its place in the order before the end of the batch can call a subscriber, who may edit.
    let turn: PendingCommits.Turn? = try batch.run(
      { try router.gatheringEdits(in: batch, updates) }, then: router.pending.add)
    if let turn { try await router.pending.commit(turn) }
  }
}

extension CommitRouter {
  /// Commits now, behind all that is pending, and delivers.
  @discardableResult
  func commit(_ commit: AdapterCommit) throws -> Receipt {
    try prepareToWrite()
    return try commit.holdingCommits {
      let receipt: Receipt = try store.commit { try commit.run(in: $0) }
      commit.didCommit(with: receipt)
      commit.deliver(receipt)
      return receipt
    }
  }

  /// Called before any edit that blocks, and before its draft begins.
  func prepareToWrite() throws {
    guard !isInTransaction else { throw AdapterCommit.reentry }
    pending.commitAll()
  }

  fileprivate func gatheringEdits(in batch: AdapterBatch, _ body: () throws -> Void) rethrows {
    self.batch = batch
    defer { self.batch = nil }
    try body()
  }
}
