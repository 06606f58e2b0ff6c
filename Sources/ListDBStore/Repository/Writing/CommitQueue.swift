import Dispatch

/// A store's writes, in the order of their calls.
///
/// The async ones run on the queue's own thread, one after another. One that blocks waits until those before it are done,
/// and then runs on its caller's thread.
///
/// An async write may find that it needs the main actor, as for a closure of the app's. It then gives up the write lock,
/// keeps its place, and leaves an *errand*. The main actor runs that when it is free, or while it waits in this queue.
final class CommitQueue: Sendable {
  typealias Errand = @MainActor () -> Void

  private struct State {
    var submitted: Int = 0
    var finished: Int = 0
    /// The thread that is working for the first write: the queue's own, or the one that runs its errand.
    var worker: UInt?
    var errand: Errand?
    var isErrandDone: Bool = false
  }

  private let state: Monitor<State> = .init(State())
  private let thread: WorkQueue = .init(width: 1)

  var isWorkingOnThisThread: Bool { state.withLock { $0.worker == currentThread } }

  /// Returns whether the write has to wait for others.
  func submit(_ write: @escaping @Sendable () -> Void, then: @escaping @Sendable () -> Void) -> Bool {
    // Counting and submitting are one step, so that the writes finish in the order in which they were counted.
    state.withLock { counts in
      counts.submitted += 1
      return thread.submit(
        { [state] in
          state.withLock { $0.worker = currentThread }
          write()
          state.publish { ($0.worker, $0.finished) = (nil, $0.finished + 1) }
        }, then: then)
    }
  }

  /// Returns false if the call runs out of time, or is stopped. Whoever stops it calls ``wakeWaiters()``.
  func waitForEarlierWrites(for call: StoreCall) -> Bool {
    guard let last = state.withLock({ $0.finished == $0.submitted || $0.worker == currentThread ? nil : $0.submitted })
    else { return true }
    let runsErrands: Bool = isOnMainActor
    while state.wait(
      until: call.deadline, { $0.finished >= last || call.stopReason != nil || runsErrands && $0.errand != nil }),
      call.stopReason == nil
    {
      if state.withLock({ $0.finished >= last }) { return true }
      MainActor.assumeIsolated { runErrand() }
    }
    return false
  }

  /// Called by the first write. Returns false, without having run it, if the call runs out of time or is stopped.
  func runOnMainActor(for call: StoreCall, _ errand: @escaping Errand) -> Bool {
    state.publish { ($0.errand, $0.isErrandDone) = (errand, false) }
    DispatchQueue.main.async { self.runErrand() }
    _ = state.wait(until: call.deadline) { $0.isErrandDone || call.stopReason != nil }
    let hasBegun: Bool = state.withLock { exchange(&$0.errand, with: nil) == nil }
    return hasBegun && state.wait(until: Deadline(seconds: .infinity)) { $0.isErrandDone }
  }

  func wakeWaiters() { state.publish { _ in } }

  @MainActor
  private func runErrand() {
    guard let errand = state.withLock({ exchange(&$0.errand, with: nil) }) else { return }
    let owner: UInt? = state.withLock { exchange(&$0.worker, with: currentThread) }
    errand()
    state.publish { ($0.worker, $0.isErrandDone) = (owner, true) }
  }
}
