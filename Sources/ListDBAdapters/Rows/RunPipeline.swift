import Dispatch

/// Decodes or encodes runs of items. Once thousands of items are waiting, another thread works on them while more are added.
///
/// That runs users' code, which may itself read the store, and so must not run on a thread that is in the middle of a scan.
/// So ``add(_:)`` never runs any, and may be called from a scan. ``finish()`` does, and is called after it. The helper
/// is one of Dispatch's threads, since it only computes, and is not waited for unless it has begun.
final class RunPipeline<Run: Sendable, Element: Sendable, Failure: Error>: Sendable {
  typealias Output = Result<[Element], Failure>

  private struct State {
    var waiting: ArraySlice<Run?> = []
    /// How many runs have been taken, and how many of those, from the first on, have been gathered.
    var takenCount: Int = 0
    var gatheredCount: Int = 0
    var gathered: [Element] = []
    var firstFailure: Failure?
    /// By their numbers, the runs that are done before an earlier one.
    var early: [Int: Output] = [:]
    var hasHelper: Bool = false

    mutating func gather(_ output: Output, ofRun number: Int) {
      early[number] = output
      while let next = early.removeValue(forKey: gatheredCount) {
        switch next {
        case .success(let elements): gathered += elements
        case .failure(let error): firstFailure = firstFailure ?? error
        }
        gatheredCount += 1
      }
    }
  }

  private let work: @Sendable (Run) -> Output
  private let state: Monitor<State> = .init(State())

  /// Fewer runs are done before a thread has started.
  private static var runsWorthAThread: Int { 32 }

  /// `count` is how many elements all the runs should give. A damaged store may claim any number, so room is made for only
  /// so many.
  init(count: Int, _ work: @escaping @Sendable (Run) -> Output) {
    self.work = work
    state.withLock { $0.gathered.reserveCapacity(min(count, 1 << 24)) }
  }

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

  /// All the runs' elements in order, or the first failure.
  func finish() -> Output {
    let shares: Int = state.withLock { $0.waiting.count } / Self.runsWorthAThread
    if shares > 1 { DispatchQueue.concurrentPerform(iterations: shares) { _ in workOnWaiting() } }
    workOnWaiting()
    _ = state.wait(until: Deadline(seconds: .infinity)) { $0.gatheredCount == $0.takenCount }
    return state.withLock { $0.firstFailure.map(Output.failure) ?? .success(exchange(&$0.gathered, with: [])) }
  }

  private func workOnWaiting() {
    while let (run, number) = takeRun() {
      let output: Output = work(run)
      state.publish { $0.gather(output, ofRun: number) }
    }
  }

  private func takeRun() -> (run: Run, number: Int)? {
    state.withLock { state in
      // An `ArraySlice` retains its whole buffer, so the run is taken out of that.
      guard !state.waiting.isEmpty, let run = exchange(&state.waiting[state.waiting.startIndex], with: nil) else {
        return nil
      }
      state.waiting.removeFirst()
      state.takenCount += 1
      return (run, state.takenCount - 1)
    }
  }
}
