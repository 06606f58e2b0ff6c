import Dispatch

/// The work that stored queries need as time passes: items fall due, and automatic queries expire.
///
/// No process has to be running for it. Whichever next reads the store does it first, as a commit of its own, and one that has
/// followers wakes them at the next alarm, so that they read. A reader that cannot write just then works out the queries that
/// are behind for itself.
extension ListStore {
  struct Upkeep {
    /// The time for which a wake-up is on its way.
    var wake: Double = .infinity
    /// After a failure, reads do not wait for the lock again at once.
    var retry: Deadline = .init(seconds: 0)
    /// When a write next looks for expired queries, for a program that never reads.
    var sweep: Deadline = .init(seconds: 0)
    var leases: [Weak<QueryLease>] = []
  }

  // All in seconds.
  /// How long upkeep waits for the write lock, and how long it is left alone if it fails.
  private static let patience: Double = 0.1
  private static let retryDelay: Double = 0.5
  private static let sweepInterval: Double = 60
  /// Alarms that follow each other closely make one commit.
  private static let shortestSleep: Double = 0.01
  /// A timer does not count the time that the machine sleeps, so the clock is looked at this often.
  private static let longestSleep: Double = 60
  /// A timer may be this much off.
  private static let timerSlack: Double = 0.001

  /// Reads once the upkeep is done. `body` is given the schedule if it could not be.
  func readOnTime<Value>(forFollower: Bool = false, _ body: (Session, AlarmSchedule?) throws -> Value) throws -> Value {
    func read(_ session: Session, by schedule: AlarmSchedule?) throws -> Value {
      if forFollower, let schedule { wakeFollowers(by: schedule) }
      return try body(session, schedule?.isDue == true ? schedule : nil)
    }
    renewLeases()
    var due: AlarmSchedule?
    let value: Value? = try sessions.read { session in
      // Damage to the alarms must not keep the lists from being read.
      let schedule: AlarmSchedule? = try? .init(in: session)
      guard schedule?.isDue == true && session.isOnStore && !isBackingOff else {
        return .some(try read(session, by: schedule))
      }
      due = schedule
      return nil
    }
    if let value { return value }
    catchUpWithTime()
    return try sessions.read { session in
      let schedule: AlarmSchedule? = try? .init(in: session)
      if schedule?.next == due?.next { backOff() }
      return try read(session, by: schedule)
    }
  }

  /// Whether a write is to be followed by ``catchUpWithTime()``.
  func needsSweep(in session: Session) -> Bool {
    let isTime: Bool = upkeep.withLock { upkeep in
      guard upkeep.sweep.hasPassed else { return false }
      upkeep.sweep = Deadline(seconds: Self.sweepInterval)
      return true
    }
    return isTime && (try? AlarmSchedule(in: session))?.isDue == true
  }

  /// Brings the queries up to the present, and drops those that have expired and that this process does not hold.
  func catchUpWithTime() {
    tryUpkeep { writer in
      for lease in leases where try lease.needsRenewal(in: writer.session()) { try lease.renew(with: writer) }
      var expired: [String] = []
      try writer.transaction.session.alarms.forEachDue(by: writer.transaction.now()) {
        if $1 == AlarmTable.expiry { expired.append($0) }
      }
      for name in expired { try writer.transaction.removeQuery(name) }
    }
  }

  /// This comes before any read or write, so that a query which has expired while this process slept is back by then.
  func renewLeases() {
    for lease in leases where !isBackingOff && lease.takeTurnToRenew() {
      let needsRenewal: Bool = (try? sessions.read(lease.needsRenewal)) ?? true
      if needsRenewal && !tryUpkeep(lease.renew) { lease.giveBackTurn() }
    }
  }

  /// Writes only what the store derives from its lists. So it need not wait its turn behind the app's writes, no undo stack
  /// hears of it, and a store that was opened read-only does it too if the file allows.
  func performUpkeep(_ body: (ListWriter) throws -> Void) throws {
    let receipt: Receipt = try sessions.withWriter(isUpkeep: true) { session in
      let transaction: Transaction = try .init(session: session, author: author)
      defer { transaction.end() }
      let writer: ListWriter = try .init(transaction: transaction, ifRevision: nil)
      defer { writer.end() }
      transaction.isUpkeep = true
      try body(writer)
      return try transaction.finish(for: writer, reporting: nil, dryRun: false)
    }
    if receipt.changed { Wakeups.poke(channel, unlessWatched: true) }
  }

  private var leases: [QueryLease] { upkeep.withLock { $0.leases.compactMap(\.object) } }
  private var isBackingOff: Bool { upkeep.withLock { !$0.retry.hasPassed } }

  private func backOff() { upkeep.withLock { $0.retry = Deadline(seconds: Self.retryDelay) } }

  /// Returns whether it was done.
  @discardableResult
  private func tryUpkeep(_ body: (ListWriter) throws -> Void) -> Bool {
    do {
      try sessions.serve(StoreCall(timeout: Self.patience, parent: sessions.asyncCall)) { try performUpkeep(body) }
      return true
    } catch {
      backOff()
      return false
    }
  }

  private func wakeFollowers(by schedule: AlarmSchedule) {
    guard schedule.next.isFinite else { return }
    let soonest: Double = schedule.isDue && isBackingOff ? Self.retryDelay : Self.shortestSleep
    let (now, delay): (Double, Double) = (
      currentTime(), min(max(schedule.next - schedule.now, soonest), Self.longestSleep)
    )
    let isEarlier: Bool = upkeep.withLock { upkeep in
      guard now + delay < upkeep.wake - Self.timerSlack || upkeep.wake < now else { return false }
      upkeep.wake = now + delay
      return true
    }
    guard isEarlier else { return }
    DispatchQueue.global().asyncAfter(deadline: .now() + delay + Self.timerSlack) { [channel] in Wakeups.poke(channel) }
  }
}
