/// A store's changes as they are committed, by any process.
///
/// It reads the feed only when asked for more, so a slow consumer costs no memory. One that falls behind the
/// store's retention gets a change whose ``ListChange/isReset`` is set. It ends when its task is cancelled.
///
/// The feed is read on a thread of the library's own, never on the one that runs the task.
///
/// ```swift
/// for try await change in store.changes(in: "queue") {
///   print(change.revision, change.insertions, change.removals)
/// }
/// ```
public struct ListChanges: AsyncSequence, Sendable {
  let store: ListStore
  let target: Target?
  let start: Result<Cursor, any Error>

  /// Reads the changes in order.
  public struct AsyncIterator: AsyncIteratorProtocol {
    /// Unchecked because it is handed to one thread at a time, and given up if that is not waited for.
    private struct Reading: @unchecked Sendable {
      var feed: ListFeed?
      var transientErrors: TransientErrorFilter = .init()
    }

    private let store: ListStore
    private let target: Target?
    private var waiter: AsyncWaiter
    private var reading: Reading = .init()
    /// The place after `batch`.
    private var cursor: Result<Cursor, any Error>
    private var batch: ArraySlice<ListChange> = []
    private var shouldWait: Bool = false

    init(_ sequence: ListChanges) {
      (store, target, cursor) = (sequence.store, sequence.target, sequence.start)
      waiter = AsyncWaiter(store: sequence.store)
    }

    /// The next change, or `nil` if the task is cancelled.
    public mutating func next() async throws -> ListChange? {
      while !Task.isCancelled {
        if let change = batch.popFirst() { return change }
        if shouldWait, await !waiter.wait() { break }
        do {
          try await readBatch()
        } catch is CancellationError {
          break
        }
      }
      return nil
    }

    private mutating func readBatch() async throws {
      let (store, target, start): (ListStore, Target?, Cursor) = (store, target, try cursor.get())
      let before: Reading = exchange(&reading, with: Reading())
      shouldWait = false
      let changes: [ListChange]?
      (reading, changes) = try await store.start(.reading) {
        let feed: ListFeed = try before.feed ?? ListFeed(store: store, target: target, resuming: start)
        var after: Reading = .init(feed: feed, transientErrors: before.transientErrors)
        let changes: [ListChange]? = try after.transientErrors.filter(feed.poll)
        return (after, changes)
      }.value
      batch = ArraySlice(changes ?? [])
      cursor = .success(reading.feed?.cursor ?? start)
      shouldWait = changes == nil || reading.feed?.isCaughtUp == true
    }
  }

  /// Starts reading from the sequence's beginning.
  public func makeAsyncIterator() -> AsyncIterator { AsyncIterator(self) }
}

extension ListStore {
  /// The changes to a target, or to every list, after a cursor or a revision, or else from now on.
  public func changes(in target: (any TargetConvertible)? = nil, after start: (any CursorConvertible)? = nil)
    -> ListChanges
  {
    let target: Target? = target?.target
    return ListChanges(store: self, target: target, start: Result { try start?.feedCursor ?? latestCursor() })
  }
}
