/// Batches, which make one commit of the edits through any of a store's adapters.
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
  /// A list, section or slice shows the edits so far that went through it, or through an adapter that was cut from the same
  /// one. Windows, lazy adapters and live results show none until the commit, so their indices stay the same throughout.
  /// A `write` or an undo in `updates` throws ``ListDBError/Code/misuse``.
  ///
  /// Batches nest. In an async function or a task, Swift picks the async form, but at the top level of `main.swift` it
  /// picks this one, which blocks.
  ///
  /// - Parameters:
  ///   - animated: A hint that reaches this store's views with the change.
  ///   - updates: The edits. If it throws, or the commit fails, nothing changes.
  /// - Throws: ``ListDBError``, or what `updates` throws.
  @MainActor
  public func performBatchUpdates(animated: Bool = true, _ updates: () throws -> Void) throws {
    try AdapterBatch.run(through: .of(self), animated: animated, { _ in try updates() }, then: { try $0.commit() })
  }

  /// Makes one commit of the edits through any of this store's adapters, without blocking the main actor: waiting for the
  /// lock, merging and writing happen on another thread.
  ///
  /// `updates` runs at once, so its indices mean the rows that are shown now, whatever is shown by the time that it commits.
  /// The adapters show the edits when this returns. A store's batches and writes commit in the order of their calls. A
  /// task that is cancelled before its batch commits changes nothing.
  ///
  /// The time-out counts from the call, and a batch that fails does not hold up later ones. A batch may name an id that
  /// an earlier one is still adding. If other writers change an item that it modifies three times in a row before it
  /// can commit, the main actor makes the commit itself.
  @MainActor
  public func performBatchUpdates(animated: Bool = true, _ updates: () throws -> Void) async throws {
    let router: CommitRouter = .of(self)
    let call: BackgroundCall<Receipt>? = try AdapterBatch.run(through: router, animated: animated) { _ in
      try updates()
    } then: { commit in
      try commit.enqueue()
    }
    guard let call else { return }
    defer { router.holdingCommits { router.unshown.batchCount -= 1 } }
    await router.catchUp(with: try await call.value)
  }
}
