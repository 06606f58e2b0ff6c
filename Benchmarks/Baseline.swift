import Foundation
import ListDB
import ListDBSQLite

/// Bare SQLite with ListDB's settings, through prepared statements and the C interface alone.
final class Baseline {
  private var db: OpaquePointer?
  private var insertion: OpaquePointer?
  private var newest: OpaquePointer?
  private var selection: OpaquePointer?

  init(path: String, durability: Durability = .normal) throws {
    sqlite3_open_v2(path, &db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nil)
    try execute("PRAGMA journal_mode = WAL; \(StoreFile.settings(for: durability))")
    try execute(
      "CREATE TABLE IF NOT EXISTS rows (key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, value TEXT NOT NULL)")
    sqlite3_prepare_v2(db, "INSERT INTO rows (id, value) VALUES (?, ?)", -1, &insertion, nil)
    sqlite3_prepare_v2(db, "SELECT key, id, value FROM rows ORDER BY key DESC LIMIT 1", -1, &newest, nil)
    sqlite3_prepare_v2(db, "SELECT id, value FROM rows WHERE key = ?", -1, &selection, nil)
  }

  deinit {
    sqlite3_finalize(insertion)
    sqlite3_finalize(newest)
    sqlite3_finalize(selection)
    sqlite3_close(db)
  }

  func execute(_ sql: String) throws {
    guard sqlite3_exec(db, sql, nil, nil, nil) == SQLITE_OK else { throw failure }
  }

  /// The floor: outside a transaction, one committed insert of a bare row with a unique id.
  func insert(_ item: NewItem) throws {
    // The strings outlive the step, so SQLite need not copy them.
    try (item.id ?? "").withCString { id in
      try item.value.text.withCString { value in
        sqlite3_bind_text(insertion, 1, id, -1, nil)
        sqlite3_bind_text(insertion, 2, value, -1, nil)
        defer { sqlite3_reset(insertion) }
        guard sqlite3_step(insertion) == SQLITE_DONE else { throw failure }
      }
    }
  }

  func load(_ items: some Sequence<NewItem>) throws {
    try execute("\(bulkCacheSettings); BEGIN")
    for item in items { try insert(item) }
    try execute("COMMIT; \(StoreFile.settings(for: .normal))")
  }

  func newestKey() -> Int {
    defer { sqlite3_reset(newest) }
    return sqlite3_step(newest) == SQLITE_ROW ? Int(sqlite3_column_int64(newest, 0)) : 0
  }

  /// Outside a transaction, one row by its row id.
  func row(_ key: Int) -> (id: String, value: String)? {
    defer { sqlite3_reset(selection) }
    sqlite3_bind_int64(selection, 1, Int64(key))
    guard sqlite3_step(selection) == SQLITE_ROW else { return nil }
    return (String(cString: sqlite3_column_text(selection, 0)), String(cString: sqlite3_column_text(selection, 1)))
  }

  private var failure: ListDBError { ListDBError(.io, String(cString: sqlite3_errmsg(db))) }
}

/// What the benchmarks store: a random UUID for an id, and a value of 70 bytes.
struct Track: ListItem {
  let id: String
  let title: String
}

/// An endless seeded run of items.
struct Items: Sequence, IteratorProtocol, RandomNumberGenerator {
  private var state: UInt64

  init(seed: UInt64) { state = seed &* 0xD134_2543_DE82_EF95 }

  mutating func next() -> UInt64 {
    state &+= 0x9E37_79B9_7F4A_7C15
    let mixed: UInt64 = (state ^ state >> 31) &* 0xD6E8_FEB8_6659_FD93
    return (mixed ^ mixed >> 32) &* 0xD6E8_FEB8_6659_FD93 >> 1 ^ mixed
  }

  mutating func below(_ count: Int) -> Int { Int.random(in: 0..<count, using: &self) }

  mutating func id() -> String {
    let words: (UInt64, UInt64) = (next(), next())
    return String(unsafeUninitializedCapacity: 36) { text in
      var digit: Int = 0
      for place in 0..<36 {
        let nibble: UInt8 = UInt8((digit < 16 ? words.0 : words.1) >> UInt64(4 * (digit & 15)) & 15)
        let isDash: Bool = place == 8 || place == 13 || place == 18 || place == 23
        text[place] = isDash ? .minus : nibble + (nibble < 10 ? 48 : 55)
        if !isDash { digit += 1 }
      }
      return 36
    }
  }

  mutating func item() -> NewItem {
    let id: String = id()
    return NewItem(id: id, value: JSON(trusted: "{\"id\":\"" + id + "\",\"title\":\"Track of a day\"}"))
  }

  mutating func next() -> NewItem? { item() }
}
