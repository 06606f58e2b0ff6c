import CSQLite

/// One SQLite connection, used by one thread at a time.
package final class Connection {
  let handle: OpaquePointer
  /// Keyed by the address of the SQL literal. That the SQL is a literal keeps users' text out of it.
  private var statements: [Int: OpaquePointer] = [:]

  package init(path: String, flags: Int32 = SQLITE_OPEN_READWRITE) throws {
    var handle: OpaquePointer?
    let result: Int32 = sqlite3_open_v2(path, &handle, flags | SQLITE_OPEN_NOMUTEX, nil)
    guard result == SQLITE_OK, let handle else {
      defer { sqlite3_close(handle) }
      throw Connection.error(result, of: handle, action: "open \(quoted(path))")
    }
    self.handle = handle
    sqlite3_extended_result_codes(handle, 1)
  }

  deinit {
    for statement in statements.values { sqlite3_finalize(statement) }
    sqlite3_close(handle)
  }

  var isInTransaction: Bool { sqlite3_get_autocommit(handle) == 0 }
  var lastRowID: Int { Int(sqlite3_last_insert_rowid(handle)) }

  /// Runs our own SQL once, without parameters.
  package func execute(_ script: String) throws {
    let result: Int32 = sqlite3_exec(handle, script, nil, nil, nil)
    if result != SQLITE_OK { throw Connection.error(result, of: handle) }
  }

  package func sql(_ text: StaticString) throws -> Statement {
    let key: Int = Int(bitPattern: text.utf8Start)
    if let statement = statements[key] { return Statement(handle: statement) }
    var prepared: OpaquePointer?
    let result: Int32 = text.utf8Start.withMemoryRebound(to: CChar.self, capacity: text.utf8CodeUnitCount + 1) {
      sqlite3_prepare_v3(handle, $0, -1, UInt32(SQLITE_PREPARE_PERSISTENT), &prepared, nil)
    }
    guard result == SQLITE_OK, let prepared else { throw Connection.error(result, of: handle) }
    statements[key] = prepared
    return Statement(handle: prepared)
  }

  /// Changes with every commit, by any connection. It is current while a lock is held.
  var dataVersion: UInt32 {
    var version: UInt32 = 0
    sqlite3_file_control(handle, nil, SQLITE_FCNTL_DATA_VERSION, &version)
    return version
  }

  func rollBack() {
    if isInTransaction { try? sql("ROLLBACK").run() }
  }

  func waitForLocks(seconds: Double) { sqlite3_busy_timeout(handle, Int32(max(0, min(seconds, 1e6)) * 1000)) }

  func forgetCachedPages() { sqlite3_db_release_memory(handle) }

  /// Whether closing the last connection folds the WAL into the database and deletes it.
  func setCheckpointOnClose(_ isEnabled: Bool) { listdb_checkpoint_on_close(handle, isEnabled ? 1 : 0) }

  /// The first bytes of the database file, read through SQLite's own descriptor and without a lock. A short file
  /// is padded with zeros.
  func fileHeader() throws -> [UInt8] {
    var file: UnsafeMutablePointer<sqlite3_file>?
    sqlite3_file_control(handle, "main", SQLITE_FCNTL_FILE_POINTER, &file)
    var header: [UInt8] = [UInt8](repeating: 0, count: 100)
    // The file belongs to this connection and lives as long as it does.
    let result: Int32 = file?.pointee.pMethods?.pointee.xRead(file, &header, 100, 0) ?? SQLITE_IOERR
    guard result == SQLITE_OK || result == SQLITE_IOERR | 2 << 8 else { throw Connection.error(result, of: nil) }
    return header
  }

  /// A failed `COMMIT` leaves its errno with the WAL file, and not with the connection.
  private static func systemError(of handle: OpaquePointer, result: Int32) -> Int32 {
    var number: Int32 = sqlite3_system_errno(handle)
    guard result == SQLITE_IOERR | 3 << 8, number == 0 else { return number }
    var file: UnsafeMutablePointer<sqlite3_file>?
    sqlite3_file_control(handle, "main", SQLITE_FCNTL_JOURNAL_POINTER, &file)
    _ = file?.pointee.pMethods?.pointee.xFileControl(file, SQLITE_FCNTL_LAST_ERRNO, &number)
    return number
  }

  static func error(_ result: Int32, of handle: OpaquePointer?, action: String = "use the store") -> ListDBError {
    let detail: String = String(cString: handle == nil ? sqlite3_errstr(result) : sqlite3_errmsg(handle))
    func make(_ code: ListDBError.Code, _ message: String) -> ListDBError {
      ListDBError(code, message, sqliteCode: result)
    }
    switch result & 0xFF {
    case SQLITE_BUSY, SQLITE_LOCKED, SQLITE_PROTOCOL:
      return make(.busy, "the store is busy: \(detail)")
    case SQLITE_FULL:
      return make(.diskFull, "cannot write the store: \(detail)")
    case SQLITE_READONLY, SQLITE_PERM:
      return make(.readOnly, "the store or its folder is read-only: \(detail)")
    case SQLITE_TOOBIG:
      return make(.limitExceeded, detail)
    case SQLITE_CORRUPT, SQLITE_NOTADB, SQLITE_ERROR, SQLITE_CONSTRAINT, SQLITE_MISMATCH:
      // Our SQL is fixed, so it can only fail like this on tables that are not as we left them.
      return make(.corrupt, ListDBError.corrupt(detail).message)
    default:
      let number: Int32 = handle.map { systemError(of: $0, result: result) } ?? 0
      let system: ListDBError = ListDBError(errno: number, action, sqliteCode: result)
      // SQLite keeps whatever errno was last set, which for an I/O error may be stale.
      if number != 0 && (result & 0xFF == SQLITE_CANTOPEN || system.code == .diskFull) { return system }
      return make(.io, "cannot \(action): \(detail) (SQLite code \(result))")
    }
  }
}
