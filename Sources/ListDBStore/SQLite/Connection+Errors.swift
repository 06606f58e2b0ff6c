import ListDBSQLite

/// SQLite's result codes as our errors.
extension Connection {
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
