import ListDBSQLite

/// The arguments of one call of `listdb_visit`. They must not outlive the closure that they are given to.
struct SQLArguments {
  fileprivate let values: UnsafeMutablePointer<OpaquePointer?>

  func int(_ position: Int) -> Int { Int(sqlite3_value_int64(values[position])) }

  /// Empty for `NULL`.
  func bytes(_ position: Int) -> Bytes {
    let start: UnsafeRawPointer? = sqlite3_value_blob(values[position])
    return Bytes(
      start: start?.assumingMemoryBound(to: UInt8.self),
      count: start == nil ? 0 : Int(sqlite3_value_bytes(values[position])))
  }
}

/// It is wrapped, because a bare closure that is read through a pointer gets a thunk allocated, here for every row.
struct RowVisitor {
  /// Returns whether it wants more rows.
  let visit: (SQLArguments) -> Bool
}

/// Reading many rows through an SQL function. Stepping out of a statement for each row, and asking for each column, takes
/// half as long again.
extension Connection {
  /// `statement` is to run `SELECT 1 FROM … WHERE … AND listdb_visit(…) LIMIT 1`, which calls `body` with that function's
  /// arguments until `body` returns false. It must not use this connection.
  func visit(by statement: () throws -> Void, _ body: (SQLArguments) throws -> Bool) throws {
    var failure: (any Error)?
    try withoutActuallyEscaping(body) { body in
      visitor.pointee = RowVisitor { arguments in
        do {
          return try body(arguments)
        } catch {
          failure = error
          return false
        }
      }
      defer { visitor.pointee = nil }
      try statement()
    }
    if let failure { throw failure }
  }

  /// Only our own statements can call it, and none that is part of a file's schema.
  func addVisitFunction(to handle: OpaquePointer) {
    sqlite3_create_function(
      handle, "listdb_visit", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY, visitor,
      { context, _, values in
        let visitor: RowVisitor? = sqlite3_user_data(context).assumingMemoryBound(to: RowVisitor?.self).pointee
        // Its result is NULL unless one is set, and the statement then goes on to the next row.
        if values.flatMap({ visitor?.visit(SQLArguments(values: $0)) }) != true { sqlite3_result_int(context, 1) }
      }, nil, nil)
  }
}
