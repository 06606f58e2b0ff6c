/// The time now, beside what the stored queries were last brought up to.
struct AlarmSchedule {
  /// The clock's time, unless that has slipped back a little.
  let now: Double
  /// The earliest alarm.
  let next: Double
  /// Whether the clock has been set back, so that the queries which use it have gone too far.
  let isSetBack: Bool

  /// A clock that goes back by fewer seconds than this is waited for.
  private static let tolerance: Double = 1

  init(in session: Session) throws {
    let (next, clock): (Double, Double) = try session.alarms.schedule()
    let time: Double = currentTime()
    (self.next, isSetBack) = (next, time < clock - Self.tolerance)
    now = isSetBack ? time : max(time, clock)
  }

  var isDue: Bool { next <= now || isSetBack }

  /// Visits the items that a query may have wrongly, or lack. ``AlarmTable/rebuild`` stands for all.
  func forEachOverdueItem(in session: Session, _ body: (_ query: String, ItemKey) throws -> Void) throws {
    try session.alarms.forEachDue(by: now) { if $1 != AlarmTable.expiry { try body($0, $1) } }
    guard isSetBack else { return }
    for (name, text) in try session.catalogTable.queries() where (try? text.parse())?.usesClock == true {
      try body(name, AlarmTable.rebuild)
    }
  }
}
