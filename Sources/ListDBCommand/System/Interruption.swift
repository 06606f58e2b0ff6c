import ListDB

#if canImport(Darwin)
  import Darwin
#else
  import Glibc
#endif

/// What Ctrl-C or `kill` must see to before it ends the process, once `closeWhenInterrupted` has been called.
enum Interruption {
  /// Set while an item is out of its list and not yet printed. The signal then waits, but only for a moment.
  static let isHeldOff: Monitor<Bool> = .init(false)
  /// A command of the user's that is running, and must not outlive us.
  static let child: Locked<pid_t?> = .init(nil)

  fileprivate static func prepare(for number: Int32) {
    _ = isHeldOff.wait(until: Deadline(seconds: 2)) { !$0 }
    child.withLock { if let child = $0 { kill(child, number) } }
  }
}

extension ListStore {
  /// Closes the store before Ctrl-C or `kill` ends the process, so that the last one out folds the WAL into the
  /// database. It must be called on the main thread.
  ///
  /// A signal handler could not do that safely. So the signals are blocked, and a thread waits for one, suspends the
  /// store and raises the signal again. The main thread, whose call then fails as suspended, only waits for the end.
  func closeWhenInterrupted() {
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
