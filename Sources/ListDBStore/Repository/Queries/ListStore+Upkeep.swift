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

  /// How long a read waits for the write lock.
  private static let patience: Double = 0.1

  /// Reads once the upkeep is done. `body` is given the schedule if it could not be.
  func readOnTime<Value>(forFollower: Bool = false, _ body: (Session, AlarmSchedule?) throws -> Value) throws -> Value {
    var mayWrite: Bool = upkeep.withLock { $0.retry.hasPassed }
    var attempted: Double?
    if mayWrite { renewLeases() }
    while true {
      let value: Value? = try sessions.read { session in
        // Damage to the alarms must not keep the lists from being read.
        guard let schedule = try? AlarmSchedule(in: session) else { return .some(try body(session, nil)) }
        if schedule.isDue && mayWrite && session.isOnStore {
          attempted = schedule.next
          return nil
        }
        if schedule.next == attempted { backOff() }
        if forFollower { wakeFollowers(at: max(schedule.next, schedule.now + (schedule.isDue ? Self.patience : 0.01))) }
        return .some(try body(session, schedule.isDue ? schedule : nil))
      }
      if let value { return value }
      catchUpWithTime()
      mayWrite = false
    }
  }

  /// Whether a write is to be followed by ``catchUpWithTime()``.
  func needsSweep(in session: Session) -> Bool {
    let isTime: Bool = upkeep.withLock { upkeep in
      guard upkeep.sweep.hasPassed else { return false }
      upkeep.sweep = Deadline(seconds: 60)
      return true
    }
    return isTime && (try? AlarmSchedule(in: session))?.isDue == true
  }

  func catchUpWithTime() {
    renewLeases()
    tryUpkeep { writer in
      var expired: [String] = []
      try writer.transaction.session.alarms.forEachDue(by: writer.transaction.now()) {
        if $1 == AlarmTable.expiry { expired.append($0) }
      }
      for name in expired { try writer.transaction.removeQuery(name) }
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

  private func tryUpkeep(_ body: (ListWriter) throws -> Void) {
    do {
      try sessions.serve(StoreCall(timeout: Self.patience, parent: sessions.asyncCall)) { try performUpkeep(body) }
    } catch {
      backOff()
    }
  }

  private func backOff() { upkeep.withLock { $0.retry = Deadline(seconds: 5 * Self.patience) } }

  /// This comes before any follower reads, so that a query which has expired while this process slept is back by then.
  private func renewLeases() {
    for lease in upkeep.withLock({ $0.leases.compactMap(\.object) }) where lease.takeTurnToRenew() {
      if (try? sessions.read(lease.needsRenewal)) == true { tryUpkeep(lease.renew) }
    }
  }

  private func wakeFollowers(at time: Double) {
    guard time.isFinite else { return }
    // A timer does not count the time that the machine sleeps.
    let (now, time): (Double, Double) = (currentTime(), min(time, currentTime() + 60))
    let isEarlier: Bool = upkeep.withLock { upkeep in
      guard time < upkeep.wake - 0.001 || upkeep.wake < now else { return false }
      upkeep.wake = time
      return true
    }
    guard isEarlier else { return }
    DispatchQueue.global().asyncAfter(deadline: .now() + (time - now + 0.001)) { [channel] in Wakeups.poke(channel) }
  }
}
