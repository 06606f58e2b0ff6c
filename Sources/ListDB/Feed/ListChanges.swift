/// A store's changes as they are committed, by any process.
///
/// It reads the feed only when asked for more, so a slow consumer costs no memory. One that falls behind the
/// store's retention gets a change whose ``ListChange/isReset`` is set. It ends when its task is cancelled.
public struct ListChanges: AsyncSequence, Sendable {
  let store: ListStore
  let target: Target?
  let start: Result<Cursor, any Error>

  /// Reads the changes in order.
  public struct AsyncIterator: AsyncIteratorProtocol {
    private let sequence: ListChanges
    private let listener: Wakeups.Listener
    private var signals: AsyncStream<Void>.Iterator
    private var feed: ListFeed?
    private var batch: ArraySlice<ListChange> = []
    private var patience: Patience = Patience()
    private var shouldWait: Bool = false

    init(_ sequence: ListChanges) {
      let (stream, continuation): (AsyncStream<Void>, AsyncStream<Void>.Continuation) =
        AsyncStream.makeStream(bufferingPolicy: .bufferingNewest(1))
      self.sequence = sequence
      signals = stream.makeAsyncIterator()
      listener = sequence.store.listen { continuation.yield() }
    }

    /// The next change, or `nil` if the task is cancelled.
    public mutating func next() async throws -> ListChange? {
      while !Task.isCancelled {
        if let change = batch.popFirst() { return change }
        if shouldWait, await signals.next() == nil { break }
        var patience: Patience = self.patience
        defer { self.patience = patience }
        shouldWait = try patience.tolerate { try readBatch() } ?? true
      }
      return nil
    }

    /// Returns whether the feed is caught up.
    private mutating func readBatch() throws -> Bool {
      let feed: ListFeed =
        try self.feed ?? ListFeed(store: sequence.store, target: sequence.target, resuming: sequence.start.get())
      self.feed = feed
      batch = try feed.poll()[...]
      return feed.isCaughtUp
    }
  }

  /// Starts reading from the sequence's beginning.
  public func makeAsyncIterator() -> AsyncIterator { AsyncIterator(self) }
}

extension ListStore {
  /// The changes to a target, or to every list, after a cursor or else from now on.
  public func changes(in target: Target? = nil, after cursor: Cursor? = nil) -> ListChanges {
    ListChanges(
      store: self, target: target, start: Result { try cursor ?? sessions.read { try $0.feed.head().cursor } })
  }

  /// The changes to a target, or to every list, after a revision.
  public func changes(in target: Target? = nil, after revision: Int) -> ListChanges {
    changes(in: target, after: Cursor(revision: revision))
  }

  /// The changes to a target that is given as text, after a revision.
  public func changes(in target: String, after revision: Int) -> ListChanges {
    changes(in: Target(target), after: revision)
  }

  /// The changes to a target that is given as text, after a cursor or else from now on.
  public func changes(in target: String, after cursor: Cursor? = nil) -> ListChanges {
    changes(in: Target(target), after: cursor)
  }
}
