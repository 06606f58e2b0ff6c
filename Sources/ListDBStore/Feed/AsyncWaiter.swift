/// Suspends a task until a store may have changed. It keeps one wake-up that comes while the task is busy.
struct AsyncWaiter {
  private final class Signal: WakeupObserver {
    private let continuation: AsyncStream<Void>.Continuation

    init(_ continuation: AsyncStream<Void>.Continuation) { self.continuation = continuation }

    func storeMayHaveChanged(announcing announcement: Announcement?) -> Wakeups.Delivery? {
      continuation.yield()
      return nil
    }
  }

  private let signal: Signal
  private let listener: Wakeups.Listener
  private var signals: AsyncStream<Void>.Iterator

  init(store: ListStore) {
    let (stream, continuation): (AsyncStream<Void>, AsyncStream<Void>.Continuation) =
      AsyncStream.makeStream(bufferingPolicy: .bufferingNewest(1))
    (signals, signal) = (stream.makeAsyncIterator(), Signal(continuation))
    listener = store.listen(to: .forThreads, with: signal)
  }

  /// Returns false if the task is cancelled.
  mutating func wait() async -> Bool { await signals.next() != nil }
}
