import ListDBSQLite

/// Writing the chunks of a feed entry that come before its last.
extension FeedTable {
  /// Binding a chunk makes SQLite copy it twice, and one can hold the old and the new value of the largest item. So
  /// past this size it is written straight into its row's pages.
  static let largeChunkBytes: Int = 1 << 20

  func append(chunk: [UInt8], revision: Int, number: Int) throws {
    guard chunk.count > FeedTable.largeChunkBytes else {
      return try db.sql("INSERT INTO commit_chunks VALUES (?, ?, ?)").bind(revision).bind(number).bind(blob: chunk)
        .run()
    }
    // The connection must not be closed between adding the row and filling it.
    try db.exclusively {
      try db.sql("INSERT INTO commit_chunks VALUES (?, ?, zeroblob(?))").bind(revision).bind(number).bind(chunk.count)
        .run()
      try db.withHandle { try fillLastRow(with: chunk, through: $0) }
    }
  }

  private func fillLastRow(with chunk: [UInt8], through handle: OpaquePointer) throws {
    func check(_ result: Int32) throws { if result != SQLITE_OK { throw db.error(result) } }
    var blob: OpaquePointer?
    try check(sqlite3_blob_open(handle, "main", "commit_chunks", "edits", Int64(db.lastRowID), 1, &blob))
    // Inside a transaction, closing commits nothing and so has no failure of its own.
    defer { sqlite3_blob_close(blob) }
    try check(sqlite3_blob_write(blob, chunk, Int32(chunk.count), 0))
  }
}
