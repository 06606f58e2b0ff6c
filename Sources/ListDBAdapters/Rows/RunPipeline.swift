import Dispatch

/// Decodes or encodes runs of items. Once thousands of items are waiting, another thread works on them while more are added.
///
/// That runs users' code, which may itself read the store, and so must not run on a thread that is in the middle of a scan.
/// So ``add(_:)`` never runs any, and may be called from a scan. ``finish(count:_:)`` does, and is called after it. The helper
/// is one of Dispatch's threads, since it only computes, and is not waited for unless it has begun.
final class RunPipeline<Run: Sendable, Output: Sendable>: Sendable {
  private struct State {
    var waiting: ArraySlice<Run?> = []
    /// For the runs that have been taken, in order. Each is `nil` while it is being worked on.
    var outputs: [Output?] = []
    var busyCount: Int = 0
    var hasHelper: Bool = false
  }

  private let work: @Sendable (Run) -> Output
  private let state: Monitor<State> = .init(State())

  /// Fewer runs are done before a thread has started.
  private static var runsWorthAThread: Int { 32 }

  init(_ work: @escaping @Sendable (Run) -> Output) { self.work = work }

  /// A run has at most ``ListEditor/runLength`` items.
  func add(_ run: Run) {
    let needsHelper: Bool = state.withLock { state in
      state.waiting.append(run)
      return state.waiting.count >= Self.runsWorthAThread && !exchange(&state.hasHelper, with: true)
    }
    guard needsHelper else { return }
    DispatchQueue.global(qos: .userInitiated).async {
      self.workOnWaiting()
      self.state.withLock { $0.hasHelper = false }
    }
  }

  /// All the runs' elements, in order. `count` is how many they are.
  func finish<Element>(count: Int, _ elements: (Output) throws -> [Element]) rethrows -> [Element] {
    let shares: Int = state.withLock { $0.waiting.count } / Self.runsWorthAThread
    if shares > 1 { DispatchQueue.concurrentPerform(iterations: shares) { _ in workOnWaiting() } }
    workOnWaiting()
    _ = state.wait(until: Deadline(seconds: .infinity)) { $0.busyCount == 0 }
    var (outputs, all): ([Output?], [Element]) = (state.withLock { exchange(&$0.outputs, with: []) }, [])
    all.reserveCapacity(count)
    // Each is let go of as it is taken, so that they are not all held twice.
    for position in outputs.indices { all += try exchange(&outputs[position], with: nil).map(elements) ?? [] }
    return all
  }

  private func workOnWaiting() {
    while let (run, position) = takeRun() {
      let output: Output = work(run)
      state.publish { ($0.outputs[position], $0.busyCount) = (output, $0.busyCount - 1) }
    }
  }

  private func takeRun() -> (run: Run, position: Int)? {
    state.withLock { state in
      // An `ArraySlice` retains its whole buffer, so the run is taken out of that.
      guard !state.waiting.isEmpty, let run = exchange(&state.waiting[state.waiting.startIndex], with: nil) else {
        return nil
      }
      state.waiting.removeFirst()
      state.outputs.append(nil)
      state.busyCount += 1
      return (run, state.outputs.count - 1)
    }
  }
}
