import Dispatch

/// Turns runs of records into rows. Once they are thousands, another thread decodes them while more are being read.
///
/// Decoding runs users' code, which the thread that reads must not do inside its transaction. So it only joins in at
/// ``finish()``, and never waits for a helper that has not begun.
final class RowLoader: Sendable {
  private enum Run {
    case packed(PackedRecords)
    case loose([Record])

    var count: Int {
      switch self {
      case .packed(let records): records.count
      case .loose(let records): records.count
      }
    }
  }

  private struct State {
    var waiting: ArraySlice<Run> = []
    /// Those of the runs that have been taken. They are vacant while they are being decoded.
    var rows: [HeldRow] = []
    var busyCount: Int = 0
    var hasHelper: Bool = false
  }

  private let decoder: any RowDecoder

  private let state: Monitor<State> = .init(State())

  /// Fewer runs are decoded before a thread has started.
  private static let runsWorthAThread: Int = 32

  init(count: Int, for decoder: any RowDecoder) {
    self.decoder = decoder
    state.withLock { $0.rows.reserveCapacity(count) }
  }

  /// `records` are at most ``ListEditor/runLength``.
  func add(_ records: ArraySlice<Record>) {
    let isLarge: Bool = records.reduce(0) { $0 + $1.byteCount } > HeldRow.sharedBytes
    add(isLarge ? .loose(Array(records)) : .packed(PackedRecords(records)))
  }

  func add(_ records: PackedRecords) { add(.packed(records)) }

  private func add(_ run: Run) {
    let needsHelper: Bool = state.withLock { state in
      state.waiting.append(run)
      return state.waiting.count >= Self.runsWorthAThread && !exchange(&state.hasHelper, with: true)
    }
    guard needsHelper else { return }
    DispatchQueue.global(qos: .userInitiated).async {
      self.decodeWaiting()
      self.state.withLock { $0.hasHelper = false }
    }
  }

  /// All the rows, in order.
  func finish() -> [HeldRow] {
    let shares: Int = state.withLock { $0.waiting.count } / Self.runsWorthAThread
    if shares > 1 { DispatchQueue.concurrentPerform(iterations: shares) { _ in decodeWaiting() } }
    decodeWaiting()
    _ = state.wait(until: Deadline(seconds: .infinity)) { $0.busyCount == 0 }
    return state.withLock { exchange(&$0.rows, with: []) }
  }

  private func decodeWaiting() {
    while let (run, start) = takeRun() {
      let rows: [HeldRow] =
        switch run {
        case .packed(let records): decoder.hold(records)
        case .loose(let records): records.map(decoder.hold)
        }
      state.publish { state in
        state.rows.replaceSubrange(start..<start + run.count, with: rows)
        state.busyCount -= 1
      }
    }
  }

  private func takeRun() -> (run: Run, start: Int)? {
    state.withLock { state in
      guard !state.waiting.isEmpty else { return nil }
      // An `ArraySlice` retains its whole buffer, so the run is taken out of that.
      let run: Run = exchange(&state.waiting[state.waiting.startIndex], with: .loose([]))
      state.waiting.removeFirst()
      state.rows += repeatElement(.vacant, count: run.count)
      state.busyCount += 1
      return (run, state.rows.count - run.count)
    }
  }
}
