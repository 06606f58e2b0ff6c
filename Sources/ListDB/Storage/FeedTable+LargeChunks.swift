import CSQLite

extension FeedTable {
  /// Past this size, a chunk goes to ``append(largeChunk:revision:number:)``.
  static let largeChunkBytes: Int = 1 << 20

  /// Writes a chunk straight into its row's pages. Binding it would make SQLite copy it twice, and a chunk can hold
  /// the old and the new value of the largest item.
  func append(largeChunk chunk: [UInt8], revision: Int, number: Int) throws {
    try db.sql("INSERT INTO commit_chunks VALUES (?, ?, zeroblob(?))").bind(revision).bind(number).bind(chunk.count)
      .run()
    // The connection's handle is valid for as long as one of its rows is.
    try db.sql("SELECT last_insert_rowid()").each { row in
      let connection: OpaquePointer? = sqlite3_db_handle(row.handle)
      var blob: OpaquePointer?
      func check(_ result: Int32) throws {
        if result != SQLITE_OK { throw Connection.error(result, of: connection) }
      }
      try check(sqlite3_blob_open(connection, "main", "commit_chunks", "edits", Int64(row.int(0)), 1, &blob))
      // Inside a transaction, closing commits nothing and so has no failure of its own.
      defer { sqlite3_blob_close(blob) }
      try check(sqlite3_blob_write(blob, chunk, Int32(chunk.count), 0))
    }
  }
}
