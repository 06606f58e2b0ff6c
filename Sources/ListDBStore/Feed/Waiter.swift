/// Blocks a thread until a store has news.
///
/// The wake-up thread raises a flag, and the waiting thread lowers it just before it polls. So a commit that comes
/// during a poll leaves the flag up, and is never slept through.
package final class Waiter {
  private final class Flag: WakeupObserver {
    let isRaised: Monitor<Bool> = .init(true)

    func storeMayHaveChanged(announcing announcement: Announcement?) -> Wakeups.Delivery? {
      isRaised.publish { $0 = true }
      return nil
    }
  }

  private let flag: Flag = .init()
  private let listener: Wakeups.Listener
  private var transientErrors: TransientErrorFilter = .init()

  package init(store: ListStore) { listener = store.listen(to: .forThreads, with: flag) }

  /// Has the next wait begin with a poll, for news that no wake-up tells of.
  package func pollAgain() { flag.isRaised.withLock { $0 = true } }

  /// The first news that `poll` finds, or none after `timeout` seconds.
  package func next<News>(timeout: Double, poll: () throws -> (news: [News], isCaughtUp: Bool)) throws -> [News] {
    let deadline: Deadline = .init(seconds: timeout)
    while flag.isRaised.wait(until: deadline, { exchange(&$0, with: false) }) {
      do {
        let (news, isCaughtUp): ([News], Bool) = try transientErrors.filter(poll) ?? ([], true)
        if !isCaughtUp { pollAgain() }
        if !news.isEmpty { return news }
      } catch {
        pollAgain()
        throw error
      }
    }
    return []
  }
}
