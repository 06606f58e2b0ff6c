/// A large transaction revisits pages of the id index, so it gets a larger cache.
package let bulkCacheSettings: String = "PRAGMA cache_size = -49152"

/// The SQL that is about a whole database, and none of its tables.
extension Connection {
  static let cacheSettings: String = "PRAGMA cache_size = -8192"

  /// An empty database in memory, or a copy of one.
  static func inMemory(copying original: Connection?) throws -> Connection {
    let db: Connection = try original?.copy(at: ":memory:") ?? Connection(path: ":memory:")
    try db.execute("PRAGMA secure_delete = OFF")
    return db
  }

  /// The version of the store's format, or 0 for a database that is no store yet.
  func format() throws -> Int { try sql("PRAGMA user_version").first { $0.int(0) } ?? 0 }

  func beginReading() throws { try sql("BEGIN").run() }

  func beginWriting() throws { try sql("BEGIN IMMEDIATE").run() }

  /// Changes with every commit by another connection. Unlike ``dataVersion``, it needs no lock to be current.
  func readDataVersion() throws -> Int? { try sql("PRAGMA data_version").first { $0.int(0) } }

  func sqliteVersion() throws -> String { try sql("SELECT sqlite_version()").first { $0.text(0) } ?? "" }

  /// The size of the database in bytes, and how many of them are on free pages.
  func size() throws -> (total: Int, free: Int) {
    let pageSize: Int = try sql("PRAGMA page_size").number()
    return try (pageSize * sql("PRAGMA page_count").number(), pageSize * sql("PRAGMA freelist_count").number())
  }

  func enlargeCache() throws {
    if !exchange(&hasLargeCache, with: true) { try execute(bulkCacheSettings) }
  }

  func restoreCache() throws {
    if exchange(&hasLargeCache, with: false) { try execute("\(Self.cacheSettings); PRAGMA shrink_memory") }
  }

  /// SQLite sorts in runs the size of the page cache, and is a quarter faster with runs that fit the processor's.
  func sortingMuch(_ body: () throws -> Void) throws {
    try restoreCache()
    try execute("PRAGMA cache_size = -2048")
    defer { try? unstoppably { try execute(Self.cacheSettings) } }
    try body()
  }

  func vacuum() throws { try execute("VACUUM") }

  func vacuum(into path: String) throws { try sql("VACUUM INTO ?").bind(path).run() }

  /// Makes the database one file that needs no WAL, as a backup is.
  func leaveWALMode() throws { try execute("PRAGMA journal_mode = DELETE") }
}
