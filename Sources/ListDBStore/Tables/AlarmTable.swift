/// The `alarms` table: the times at which a stored query needs work though nobody has edited its source.
struct AlarmTable {
  unowned let db: Connection

  /// The keys that stand for the query itself: its expiry, and its having to be run again.
  static let expiry: ItemKey = 0
  static let rebuild: ItemKey = -1

  /// The earliest alarm, and the latest time that any query has gone by.
  func schedule() throws -> (next: Double, clock: Double) {
    try db.sql("SELECT (SELECT min(time) FROM alarms), clock FROM store").first {
      ($0.time(0) ?? .infinity, $0.time(1) ?? 0)
    } ?? (.infinity, 0)
  }

  func setClock(to time: Double) throws { try db.sql("UPDATE store SET clock = ?").bind(time: time).run() }

  func forEachDue(by time: Double, _ body: (_ query: String, ItemKey) throws -> Void) throws {
    try db.sql("SELECT query, key FROM alarms WHERE time <= ?").bind(time: time).each {
      try body($0.text(0), $0.int(1))
    }
  }

  func time(of key: ItemKey, in query: String) throws -> Double? {
    try db.sql("SELECT time FROM alarms WHERE query = ? AND key = ?").bind(query).bind(key).first { $0.time(0) } ?? nil
  }

  /// The first time at which the query's rows are no longer right.
  func earliestChange(in query: String) throws -> Double? {
    try db.sql("SELECT min(time) FROM alarms WHERE query = ? AND key != ?").bind(query).bind(Self.expiry).first {
      $0.time(0)
    } ?? nil
  }

  func set(_ key: ItemKey, in query: String, to time: Double?) throws {
    guard let time else {
      return try db.sql("DELETE FROM alarms WHERE query = ? AND key = ?").bind(query).bind(key).run()
    }
    try db.sql("REPLACE INTO alarms VALUES (?, ?, ?)").bind(query).bind(key).bind(time: time).run()
  }

  /// Leaves only its expiry.
  func clear(_ query: String) throws {
    try db.sql("DELETE FROM alarms WHERE query = ? AND key != ?").bind(query).bind(Self.expiry).run()
  }

  func rename(_ old: String, to new: String) throws {
    try db.sql("UPDATE alarms SET query = ? WHERE query = ? AND key != ?").bind(new).bind(old).bind(Self.expiry).run()
  }
}
