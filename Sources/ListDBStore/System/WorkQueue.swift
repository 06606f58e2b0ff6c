import Dispatch

/// Runs work that may block, in order, on threads of its own. Blocking Dispatch's threads would stall unrelated tasks.
///
/// Work that waits for its turn holds no thread. A thread is started only if none is free, and ends when it has had
/// nothing to do for a moment. Both are decided under `state`'s lock, together with the count of threads, so no job is
/// left without one.
package final class WorkQueue: Sendable {
  /// The work, and what to do once the queue counts it as finished.
  private typealias Job = (work: @Sendable () -> Void, then: @Sendable () -> Void)

  private struct State {
    var waiting: ArraySlice<Job?> = []
    /// The jobs that are waiting or running.
    var unfinished: Int = 0
    var threads: Int = 0
  }

  /// For the reads of all stores. None waits for another process, so they can share.
  package static let reads: WorkQueue = .init(width: 32)

  private static let idleSeconds: Double = 0.5
  private let width: Int
  private let state: Monitor<State> = .init(State())

  /// `width` is the most jobs that run at once.
  init(width: Int) { self.width = width }

  /// Returns whether the work has to wait for other work.
  @discardableResult
  package func submit(_ work: @escaping @Sendable () -> Void, then: @escaping @Sendable () -> Void = {}) -> Bool {
    var (needsThread, hasToWait): (Bool, Bool) = (false, false)
    state.publish { state in
      state.waiting.append((work, then))
      state.unfinished += 1
      hasToWait = state.unfinished > width
      needsThread = state.threads < min(state.unfinished, width)
      if needsThread { state.threads += 1 }
    }
    if needsThread && !detachThread(serve) { DispatchQueue.global().async(execute: serve) }
    return hasToWait
  }

  @Sendable private func serve() {
    while let job = nextJob() {
      job.work()
      state.withLock { $0.unfinished -= 1 }
      job.then()
    }
  }

  /// `nil` means that this thread is no longer counted, and must end.
  private func nextJob() -> Job? {
    _ = state.wait(until: Deadline(seconds: WorkQueue.idleSeconds)) { !$0.waiting.isEmpty }
    return state.withLock { state in
      guard !state.waiting.isEmpty else {
        state.threads -= 1
        return nil
      }
      defer { state.waiting.removeFirst() }
      // An `ArraySlice` retains its whole buffer, and a job may hold a store.
      return exchange(&state.waiting[state.waiting.startIndex], with: nil)
    }
  }
}
