/// The `synced_items` table.
struct SyncedItemTable {
  unowned let db: Connection

  func chunk(_ hash: Int, of file: String) throws -> [UInt8]? {
    try db.sql("SELECT items FROM synced_items WHERE file = ? AND hash = ?").bind(file).bind(hash)
      .first { Array($0.bytes(0)) }
  }

  /// Leaves a file with just these chunks, and asks only for those that it lacks.
  func keep(_ hashes: Set<Int>, of file: String, chunk: (_ hash: Int) throws -> [UInt8]?) throws {
    let stored: [Int] = try db.sql("SELECT hash FROM synced_items WHERE file = ?").bind(file).all { $0.int(0) }
    for hash in stored where !hashes.contains(hash) {
      try db.sql("DELETE FROM synced_items WHERE file = ? AND hash = ?").bind(file).bind(hash).run()
    }
    for hash in hashes.subtracting(stored) {
      try db.sql("INSERT INTO synced_items VALUES (?, ?, ?)").bind(file).bind(hash).bind(blob: chunk(hash)).run()
    }
  }
}
