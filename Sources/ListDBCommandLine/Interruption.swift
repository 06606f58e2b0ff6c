import ListDB

#if canImport(Darwin)
  import Darwin
#else
  import Glibc
#endif

/// What Ctrl-C or `kill` must see to before it ends the process, once `closeWhenInterrupted` has been called.
package enum Interruption {
  package struct State {
    package var hasBegun: Bool = false
    /// Set while an item is being taken out of its list and printed.
    package var isTakingItem: Bool = false
    /// A command of the user's that is running, and must not outlive us.
    package var child: pid_t?
    /// The thread that waits for a signal.
    fileprivate var listener: pthread_t?
    /// Set from when the listener is sent a `probe` until it has answered that no signal has come.
    fileprivate var isProbing: Bool = false
  }

  package static let state: Monitor<State> = .init(State())
  /// Puts back an item that is taken and not yet printed. Whoever runs it holds the lock meanwhile.
  package static let rescue: Locked<(@Sendable () -> ListDBError)?> = .init(nil)

  /// How long the end waits for the item to be printed, or for the command to clean up.
  private static let graceSeconds: Double = 2

  /// Sent to the listener alone, to ask whether a signal has come.
  private static let probe: Int32 = SIGUSR1

  /// Whether a signal has been sent by now. `hasBegun` alone cannot tell, for the listener may not have run yet.
  package static func hasCome() -> Bool {
    state.withLock { state in
      guard let listener = state.listener else { return }
      state.isProbing = pthread_kill(listener, probe) == 0
    }
    _ = state.wait(until: Deadline(seconds: .infinity)) { $0.hasBegun || !$0.isProbing }
    return state.withLock { $0.hasBegun }
  }

  /// Runs the rescue unless another thread has, and returns what to tell the user.
  package static func runRescue() -> ListDBError? { rescue.withLock { exchange(&$0, with: nil)?() } }

  /// Makes this thread the listener, and returns the first of the signals that comes.
  fileprivate static func listen(for numbers: [Int32]) -> Int32 {
    state.publish { $0.listener = pthread_self() }
    var (awaited, pending): (sigset_t, sigset_t) = (signalSet(numbers + [probe]), signalSet([]))
    var number: Int32 = 0
    while true {
      sigwait(&awaited, &number)
      guard number == probe else { return number }
      // A probe may overtake a signal that was sent before it.
      sigpending(&pending)
      if !numbers.contains(where: { sigismember(&pending, $0) == 1 }) { state.publish { $0.isProbing = false } }
    }
  }

  fileprivate static func prepare(for number: Int32) {
    state.publish { state in
      state.hasBegun = true
      if let child = state.child { kill(child, number) }
    }
    _ = state.wait(until: Deadline(seconds: graceSeconds)) { !$0.isTakingItem && $0.child == nil }
    if let error = runRescue() {
      try? OpenFile.standardError.write(Array("listdb: \(error)".escaped().utf8) + [.lineFeed])
    }
  }
}

extension ListStore {
  /// Closes the store before Ctrl-C or `kill` ends the process, so that the last one out folds the WAL into the
  /// database. It must be called on the main thread.
  ///
  /// A signal handler could not do that safely. So the signals are blocked, and a thread waits for one, suspends the
  /// store and raises the signal again. The main thread, whose call then fails as suspended, only waits for the end.
  package func closeWhenInterrupted() {
    // One that the shell told us to ignore stays ignored.
    let numbers: [Int32] = [SIGINT, SIGTERM, SIGHUP].filter { signal($0, SIG_IGN) == nil }
    for number in numbers { signal(number, SIG_DFL) }
    let hasListener: Bool = detachThread { [weak self] in
      let number: Int32 = Interruption.listen(for: numbers)
      // Suspending comes first, so that nothing more is taken out of a list. A commit that is under way ends whole.
      self?.suspend()
      Interruption.prepare(for: number)
      pthread_sigmask(SIG_UNBLOCK, [signalSet(numbers)], nil)
      raise(number)
    }
    guard hasListener else { return }
    pthread_sigmask(SIG_BLOCK, [signalSet(numbers)], nil)
    _ = Interruption.state.wait(until: Deadline(seconds: .infinity)) { $0.listener != nil }
  }
}

package func signalSet(_ numbers: [Int32]) -> sigset_t {
  var signals: sigset_t = .init()
  sigemptyset(&signals)
  for number in numbers { sigaddset(&signals, number) }
  return signals
}
