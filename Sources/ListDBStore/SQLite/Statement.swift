import ListDBSQLite

/// A prepared statement on its way to being run: `try db.sql("…").bind(a).bind(b).run()`.
///
/// It holds its connection's mutex for as long as it lives, so no other thread can close the connection under it.
/// Every way to run a statement resets it.
package struct Statement: ~Copyable {
  private let handle: OpaquePointer
  private let db: Connection
  private var position: Int32 = 1
  private var failure: Int32 = SQLITE_OK

  /// `SQLITE_TRANSIENT`: SQLite copies what is bound.
  private static var copying: sqlite3_destructor_type { unsafeBitCast(-1, to: sqlite3_destructor_type.self) }

  /// Takes over a hold on the connection's mutex.
  init(handle: OpaquePointer, of db: Connection) {
    self.handle = handle
    self.db = db
  }

  deinit { db.mutex.unlock() }

  package consuming func bind(_ value: Int?) -> Statement {
    let (handle, position): (OpaquePointer, Int32) = (handle, position)
    return advanced(
      value.map { sqlite3_bind_int64(handle, position, Int64($0)) } ?? sqlite3_bind_null(handle, position))
  }

  consuming func bind(time: Double) -> Statement {
    let (handle, position): (OpaquePointer, Int32) = (handle, position)
    return advanced(sqlite3_bind_double(handle, position, time))
  }

  package consuming func bind(_ text: String?) -> Statement {
    let (handle, position): (OpaquePointer, Int32) = (handle, position)
    guard let text else { return advanced(sqlite3_bind_null(handle, position)) }
    return advanced(
      text.withCString { sqlite3_bind_text(handle, position, $0, Int32(clamping: text.utf8.count), Statement.copying) })
  }

  /// The bytes are not copied, so they must last until the statement has run, and be bound afresh for each run.
  consuming func bind(borrowing text: Bytes?) -> Statement {
    guard let text else { return bind(Int?.none) }
    let (handle, position): (OpaquePointer, Int32) = (handle, position)
    guard let start = UnsafeRawPointer(text.baseAddress) else { return bind("") }
    return advanced(
      sqlite3_bind_text(handle, position, start.assumingMemoryBound(to: CChar.self), Int32(clamping: text.count), nil))
  }

  consuming func bind(blob bytes: [UInt8]?) -> Statement {
    guard let bytes else { return bind(Int?.none) }
    let (handle, position): (OpaquePointer, Int32) = (handle, position)
    if bytes.isEmpty { return advanced(sqlite3_bind_zeroblob(handle, position, 0)) }
    return advanced(sqlite3_bind_blob64(handle, position, bytes, UInt64(bytes.count), Statement.copying))
  }

  package func run() throws {
    defer { sqlite3_reset(handle) }
    while try step() {}
  }

  package func first<Value>(_ read: (SQLRow) throws -> Value) throws -> Value? {
    defer { sqlite3_reset(handle) }
    return try step() ? read(SQLRow(handle: handle)) : nil
  }

  package func each(_ read: (SQLRow) throws -> Void) throws {
    try eachWhile {
      try read($0)
      return true
    }
  }

  func eachWhile(_ read: (SQLRow) throws -> Bool) throws {
    defer { sqlite3_reset(handle) }
    while try step(), try read(SQLRow(handle: handle)) {}
  }

  func all<Value>(_ read: (SQLRow) throws -> Value) throws -> [Value] {
    var values: [Value] = []
    try each { values.append(try read($0)) }
    return values
  }

  /// The first column of the first row, or 0 if there is none.
  package func number() throws -> Int { try first { try $0.number(0) } ?? 0 }

  private consuming func advanced(_ result: Int32) -> Statement {
    position += 1
    if result != SQLITE_OK { failure = result }
    return self
  }

  private func step() throws -> Bool {
    let result: Int32 = failure == SQLITE_OK ? sqlite3_step(handle) : failure
    guard result == SQLITE_ROW || result == SQLITE_DONE else { throw db.error(result) }
    return result == SQLITE_ROW
  }
}

/// The current row of a statement. It must not outlive the closure that it is given to.
package struct SQLRow {
  let handle: OpaquePointer

  func isNull(_ column: Int32) -> Bool { sqlite3_column_type(handle, column) == SQLITE_NULL }

  func int(_ column: Int32) -> Int { Int(sqlite3_column_int64(handle, column)) }

  func time(_ column: Int32) -> Double? { isNull(column) ? nil : sqlite3_column_double(handle, column) }

  /// A count, key or revision, checked so that arithmetic on it cannot overflow.
  package func number(_ column: Int32) throws -> Int {
    let value: Int = int(column)
    guard value >= 0 && value < 1 << 56 else { throw ListDBError.corrupt("a stored number is out of range: \(value)") }
    return value
  }

  func bytes(_ column: Int32) -> Bytes {
    let start: UnsafeRawPointer? = sqlite3_column_blob(handle, column)
    return Bytes(
      start: start?.assumingMemoryBound(to: UInt8.self),
      count: start == nil ? 0 : Int(sqlite3_column_bytes(handle, column)))
  }

  package func text(_ column: Int32) -> String { String(decoding: bytes(column), as: UTF8.self) }

  func optionalText(_ column: Int32) -> String? { isNull(column) ? nil : text(column) }

  /// A bookmark or a row of the outbox may have values wrapped in it.
  func json(_ column: Int32) throws -> JSON {
    guard let json = try? JSON(stored: bytes(column), envelope: Limits.envelopeDepth) else {
      throw ListDBError.corrupt("a stored value is not JSON")
    }
    return json
  }

  func optionalJSON(_ column: Int32) throws -> JSON? { isNull(column) ? nil : try json(column) }
}
