import ListDB

#if canImport(Darwin)
  import Darwin
#else
  import Glibc
#endif

extension ListStore {
  /// Closes the store before Ctrl-C or `kill` ends the process, so that the last one out folds the WAL into the
  /// database. It must be called on the main thread.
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
      self?.suspend()
      pthread_sigmask(SIG_UNBLOCK, &signals, nil)
      raise(number)
    }
    if isWaiting { pthread_sigmask(SIG_BLOCK, &signals, nil) }
  }
}
