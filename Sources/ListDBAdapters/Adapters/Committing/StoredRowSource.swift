/// A source that has its rows from the store itself, and so takes part in the transactions that edit through it.
@MainActor
protocol StoredRowSource: RowSource {
  var router: CommitRouter { get }
  /// The list as it is shown.
  var listState: ListRevision { get }

  /// Called under the write lock, before any step has run. `steps` may be other sources' too.
  func prepare(_ share: inout CommitShare, for steps: [EditStep], in writer: ListWriter) throws
  /// Called before the commit is delivered, to note what the feed will not tell.
  func didCommit(_ share: CommitShare, with receipt: Receipt)
  /// Called once the commits up to this one are in its queue.
  func didQueue(_ share: CommitShare, with receipt: Receipt)
}

extension StoredRowSource {
  func perform(_ edit: @escaping AdapterEdit, for adapter: AdapterCore) throws {
    try refuseReentry()
    let step: EditStep = .init(source: self, adapter: adapter, edit: edit)
    if let batch = openBatch() { return try batch.add(step) }
    try router.commit(AdapterCommit([step], of: [CommitShare(source: self)], through: router))
  }

  /// The batch that its edits are to join: the store's, or else its own.
  func openBatch() -> AdapterBatch? {
    router.batch?.join(self)
    return group.batch
  }

  func refuseReentry() throws { if group.isEditing { throw AdapterCommit.reentry } }

  func prepare(_ share: inout CommitShare, for steps: [EditStep], in writer: ListWriter) throws {}

  func didQueue(_ share: CommitShare, with receipt: Receipt) {}
}

/// One source's part in a transaction.
@MainActor
struct CommitShare {
  let source: any StoredRowSource
  var isAnimated: Bool = true
  var completion: Completion?
  /// For a mirror whose unnamed slices the steps go through.
  var slices: SliceRouteRecorder?
  /// For a window.
  var arrivals: WindowArrivals?
}
