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
  }

  package static let state: Monitor<State> = .init(State())
  /// Puts back an item that is taken and not yet printed. Whoever runs it holds the lock meanwhile.
  package static let rescue: Locked<(@Sendable () -> ListDBError)?> = .init(nil)

  /// How long the end waits for the item to be printed, or for the command to clean up.
  private static let graceSeconds: Double = 2

  /// Runs the rescue unless another thread has, and returns what to tell the user.
  package static func runRescue() -> ListDBError? { rescue.withLock { exchange(&$0, with: nil)?() } }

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
    var signals: sigset_t = sigset_t()
    sigemptyset(&signals)
    for number in [SIGINT, SIGTERM, SIGHUP] {
      // One that the shell told us to ignore stays ignored.
      if signal(number, SIG_IGN) == nil {
        signal(number, SIG_DFL)
        sigaddset(&signals, number)
      }
    }
    let isWaiting: Bool = detachThread { [signals, weak self] in
      var (signals, number): (sigset_t, Int32) = (signals, 0)
      sigwait(&signals, &number)
      // Suspending comes first, so that nothing more is taken out of a list. A commit that is under way ends whole.
      self?.suspend()
      Interruption.prepare(for: number)
      pthread_sigmask(SIG_UNBLOCK, &signals, nil)
      raise(number)
    }
    if isWaiting { pthread_sigmask(SIG_BLOCK, &signals, nil) }
  }
}
