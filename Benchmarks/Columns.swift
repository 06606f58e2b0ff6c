import ListDB
import ListDBSQLite

/// A model with a short id and three fields, whose JSON has about 63 bytes.
struct Chore: ListItem {
  let id: String
  var title: String
  var day: Int
  var done: Bool

  static let dayCount: Int = 3650
}

extension Chore {
  /// Each number has its own id, and the ids are in no order.
  init(number: Int) {
    var random: Items = .init(seed: UInt64(number))
    let scrambled: UInt32 = UInt32(number) &* 0x9E37_79B1
    self.init(
      id: String(String(UInt64(scrambled) | 1 << 32, radix: 16).dropFirst()), title: "Chore \(number)",
      day: random.below(Self.dayCount), done: random.below(2) == 0)
  }
}

/// Chores as plain SQLite columns, with a fractional position and no history. It has ListDB's settings and prepared
/// statements, and no library between, so it is faster than an app would be.
final class Columns {
  private let db: Connection

  init(path: String) throws {
    db = try Connection(path: path, flags: SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE)
    try db.execute("PRAGMA journal_mode = WAL; \(StoreFile.settings(for: .normal))")
  }

  func load(_ chores: [Chore]) throws {
    try db.execute(
      """
      \(bulkCacheSettings); BEGIN;
      CREATE TABLE chores (key INTEGER PRIMARY KEY, id TEXT, title TEXT, day INTEGER, done INTEGER, position REAL)
      """)
    for (index, chore) in chores.enumerated() {
      try db.sql("INSERT INTO chores VALUES (NULL, ?, ?, ?, ?, ?)").bind(chore.id).bind(chore.title).bind(chore.day)
        .bind(chore.done ? 1 : 0).bind(index).run()
    }
    try db.execute(
      """
      CREATE UNIQUE INDEX by_id ON chores (id); CREATE INDEX by_position ON chores (position);
      COMMIT; \(StoreFile.settings(for: .normal))
      """)
  }

  /// Until something is inserted, positions are indices.
  func chores(from index: Int, count: Int) throws -> [Chore] {
    try read(
      db.sql("SELECT id, title, day, done FROM chores WHERE position >= ? ORDER BY position LIMIT ?").bind(index)
        .bind(count))
  }

  func countOpen(before day: Int) throws -> Int {
    try db.sql("SELECT count(*) FROM chores WHERE done = 0 AND day < ?").bind(day).number()
  }

  func firstOpenByDay(_ count: Int) throws -> [Chore] {
    try read(
      db.sql("SELECT id, title, day, done FROM chores WHERE done = 0 ORDER BY day, position LIMIT ?").bind(count))
  }

  /// What a live view needs at the least: an index, and the keys in order, to compare with after each commit.
  func keysOfOpenByDay() throws -> [Int] {
    try db.execute("CREATE INDEX IF NOT EXISTS open_by_day ON chores (done, day, position) WHERE done = 0")
    return try keys(db.sql("SELECT key FROM chores WHERE done = 0 ORDER BY day, position"))
  }

  func allKeys() throws -> [Int] { try keys(db.sql("SELECT key FROM chores ORDER BY position")) }

  func insert(_ chore: Chore, after id: String) throws {
    try db.sql(
      """
      INSERT INTO chores SELECT NULL, ?, ?, ?, ?, avg(position) FROM (
        SELECT position FROM chores WHERE position >= (SELECT position FROM chores WHERE id = ?) ORDER BY position LIMIT 2
      )
      """
    ).bind(chore.id).bind(chore.title).bind(chore.day).bind(chore.done ? 1 : 0).bind(id).run()
  }

  func setDay(_ day: Int, of id: String) throws {
    try db.sql("UPDATE chores SET day = ? WHERE id = ?").bind(day).bind(id).run()
  }

  private func read(_ statement: consuming Statement) throws -> [Chore] {
    var chores: [Chore] = []
    try statement.each {
      chores.append(Chore(id: $0.text(0), title: $0.text(1), day: try $0.number(2), done: try $0.number(3) != 0))
    }
    return chores
  }

  private func keys(_ statement: consuming Statement) throws -> [Int] {
    var keys: [Int] = []
    try statement.each { keys.append(try $0.number(0)) }
    return keys
  }
}
