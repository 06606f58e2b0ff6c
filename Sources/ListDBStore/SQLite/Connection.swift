import ListDBSQLite

/// One SQLite connection. One thread uses it at a time, but any thread may close it.
///
/// ``mutex`` is held around each use of the handle, and never while a caller's code runs. So ``close()`` waits for
/// one statement at most, and the thread that was using the connection gets an error from its next.
package final class Connection {
  let mutex: RecursiveLock = .init()
  /// `nil` once closed.
  private var handle: OpaquePointer?
  /// Keyed by the address of the SQL literal. That the SQL is a literal keeps users' text out of it.
  private var statements: [Int: OpaquePointer] = [:]
  /// The call that is being served. Stopping it stops the SQL, and its deadline ends waits for SQLite's locks.
  var call: StoreCall?
  /// Whether the page cache has been enlarged for a large transaction.
  var hasLargeCache: Bool = false
  /// Called as SQL runs, with how many more steps its virtual machine has taken.
  var onProgress: ((Int) -> Void)?
  /// What `listdb_visit` calls. It is on the heap, where the function finds it for each row without going through this object.
  let visitor: UnsafeMutablePointer<RowVisitor?> = .allocate(capacity: 1)
  private var isStoppable: Bool = true
  /// Takes the place of the call's deadline during a checkpoint.
  private var checkpointDeadline: Deadline?

  /// How many steps of SQLite's virtual machine pass between two looks at whether the call has been stopped.
  private static let stepsPerCheck: Int32 = 10_000

  package init(path: String, flags: Int32 = SQLITE_OPEN_READWRITE) throws {
    visitor.initialize(to: nil)
    var handle: OpaquePointer?
    let result: Int32 = sqlite3_open_v2(path, &handle, flags | SQLITE_OPEN_NOMUTEX, nil)
    guard result == SQLITE_OK, let handle else {
      defer { sqlite3_close(handle) }
      throw Connection.error(result, of: handle, action: "open \(quoted(path))")
    }
    self.handle = handle
    sqlite3_extended_result_codes(handle, 1)
    // Apple's SQLite starts in defensive mode, so using it everywhere lets the tests on Linux meet the same restrictions.
    set(SQLITE_DBCONFIG_DEFENSIVE, to: true)
    // The handle is closed before this object goes, so the handlers need not keep it alive.
    let context: UnsafeMutableRawPointer = Unmanaged.passUnretained(self).toOpaque()
    sqlite3_busy_handler(handle, { Connection.from($0)?.waitForLock(attempt: Int($1)) == true ? 1 : 0 }, context)
    sqlite3_progress_handler(
      handle, Connection.stepsPerCheck, { Connection.from($0)?.goesOn() == false ? 1 : 0 }, context)
    addVisitFunction(to: handle)
  }

  deinit {
    close()
    visitor.deallocate()
  }

  /// Rolls back any transaction, and closes the files.
  func close() {
    withHandle { handle in
      for statement in exchange(&statements, with: [:]).values { sqlite3_finalize(statement) }
      sqlite3_close(handle)
      self.handle = nil
    }
  }

  /// Keeps other threads from closing the connection while `body` runs.
  func exclusively<Value>(_ body: () throws -> Value) rethrows -> Value {
    mutex.lock()
    defer { mutex.unlock() }
    return try body()
  }

  /// `nil` if the connection is closed.
  @discardableResult
  func withHandle<Value>(_ body: (OpaquePointer) throws -> Value) rethrows -> Value? {
    try exclusively { try handle.map(body) }
  }

  var isOpen: Bool { withHandle { _ in } != nil }
  var isInTransaction: Bool { withHandle(sqlite3_get_autocommit) == 0 }
  /// How many rows the last statement inserted, updated or deleted.
  var changeCount: Int { Int(withHandle(sqlite3_changes) ?? 0) }
  var lastRowID: Int { Int(withHandle(sqlite3_last_insert_rowid) ?? 0) }

  /// Throws why the connection cannot be used, if it is closed or its call has been stopped.
  func checkUsable() throws { _ = try exclusively(usableHandle) }

  /// Runs our own SQL once, without parameters.
  package func execute(_ script: String) throws {
    try exclusively {
      let result: Int32 = sqlite3_exec(try usableHandle(), script, nil, nil, nil)
      if result != SQLITE_OK { throw error(result) }
    }
  }

  package func sql(_ text: StaticString) throws -> Statement {
    mutex.lock()
    do {
      return Statement(handle: try prepared(text), of: self)
    } catch {
      mutex.unlock()
      throw error
    }
  }

  /// Commits, unless the call has been stopped. Once begun it runs to its end: SQLite can report an interruption
  /// after the commit has been made.
  func commit() throws {
    try exclusively {
      try checkUsable()
      try unstoppably { try sql("COMMIT").run() }
    }
  }

  func rollBack() {
    if isInTransaction { try? unstoppably { try sql("ROLLBACK").run() } }
  }

  /// Runs work that must be finished even if the call has been stopped.
  func unstoppably<Value>(_ body: () throws -> Value) rethrows -> Value {
    try exclusively {
      let wasStoppable: Bool = exchange(&isStoppable, with: false)
      defer { isStoppable = wasStoppable }
      return try body()
    }
  }

  /// Copies the WAL into the database, and says how many of its frames are still only in the WAL: `nil` after an error.
  func checkpoint(_ mode: Int32, waiting seconds: Double) -> Int? {
    withHandle { handle -> Int? in
      checkpointDeadline = Deadline(seconds: seconds)
      defer { checkpointDeadline = nil }
      var (frames, copied): (Int32, Int32) = (-1, -1)
      let result: Int32 = sqlite3_wal_checkpoint_v2(handle, nil, mode, &frames, &copied)
      return (result == SQLITE_OK || result == SQLITE_BUSY) && frames >= 0 ? Int(frames - copied) : nil
    } ?? nil
  }

  /// Changes with every commit, by any connection. It is current while a lock is held.
  var dataVersion: UInt32 {
    var version: UInt32 = 0
    withHandle { sqlite3_file_control($0, nil, SQLITE_FCNTL_DATA_VERSION, &version) }
    return version
  }

  func forgetCachedPages() { withHandle(sqlite3_db_release_memory) }

  /// Whether closing the last connection folds the WAL into the database and deletes it.
  func setCheckpointOnClose(_ isEnabled: Bool) { set(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, to: !isEnabled) }

  /// Lets SQLite read a file that is shorter than its header says, or whose schema is partly unreadable. It does that
  /// only while the schema is writable, which defensive mode overrules.
  func tolerateDamage() {
    set(SQLITE_DBCONFIG_DEFENSIVE, to: false)
    set(SQLITE_DBCONFIG_WRITABLE_SCHEMA, to: true)
  }

  /// A copy of the whole database: at `:memory:`, or for an empty path in a temporary file that SQLite deletes.
  func copy(at path: String) throws -> Connection {
    let copy: Connection = try .init(path: path, flags: SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE)
    copy.call = call
    try exclusively {
      let backup: OpaquePointer? = try sqlite3_backup_init(copy.usableHandle(), "main", usableHandle(), "main")
      var result: Int32 = backup == nil ? SQLITE_ERROR : SQLITE_OK
      while result == SQLITE_OK && call?.stopReason == nil { result = sqlite3_backup_step(backup, 1024) }
      sqlite3_backup_finish(backup)
      if result != SQLITE_DONE { throw copy.error(result) }
    }
    return copy
  }

  /// Bytes of the database file itself, whatever the WAL says of them, read through SQLite's own descriptor and
  /// without a lock. A short file is padded with zeros.
  func fileBytes(_ count: Int, at offset: Int) throws -> [UInt8] {
    var bytes: [UInt8] = .init(repeating: 0, count: count)
    let result: Int32 = withFile { $0.pointee.pMethods?.pointee.xRead($0, &bytes, Int32(count), Int64(offset)) }
    guard result == SQLITE_OK || result == SQLITE_IOERR | 2 << 8 else { throw Connection.error(result, of: nil) }
    return bytes
  }

  /// Calls a method of SQLite's object for the database file, which lives as long as the connection is open.
  func withFile(_ method: (UnsafeMutablePointer<sqlite3_file>) -> Int32?) -> Int32 {
    withHandle { handle in
      var file: UnsafeMutablePointer<sqlite3_file>?
      sqlite3_file_control(handle, "main", SQLITE_FCNTL_FILE_POINTER, &file)
      return file.flatMap(method) ?? SQLITE_IOERR
    } ?? SQLITE_IOERR
  }

  /// What to throw for a result of SQLite's, which knows a stopped call only as interrupted or busy.
  func error(_ result: Int32) -> any Error { stopReason ?? Connection.error(result, of: handle) }

  private func set(_ option: Int32, to isOn: Bool) { withHandle { listdb_set_option($0, option, isOn ? 1 : 0) } }

  private var stopReason: (any Error)? { isStoppable ? call?.stopReason : nil }

  private func goesOn() -> Bool {
    onProgress?(Int(Connection.stepsPerCheck))
    return stopReason == nil
  }

  private static func from(_ context: UnsafeMutableRawPointer?) -> Connection? {
    context.map { Unmanaged<Connection>.fromOpaque($0).takeUnretainedValue() }
  }

  private func usableHandle() throws -> OpaquePointer {
    if let stopReason { throw stopReason }
    guard let handle else { throw ListDBError.filesReplaced }
    return handle
  }

  private func prepared(_ text: StaticString) throws -> OpaquePointer {
    let handle: OpaquePointer = try usableHandle()
    let key: Int = .init(bitPattern: text.utf8Start)
    if let statement = statements[key] { return statement }
    var prepared: OpaquePointer?
    let result: Int32 = text.utf8Start.withMemoryRebound(to: CChar.self, capacity: text.utf8CodeUnitCount + 1) {
      sqlite3_prepare_v3(handle, $0, -1, UInt32(SQLITE_PREPARE_PERSISTENT), &prepared, nil)
    }
    guard result == SQLITE_OK, let prepared else { throw error(result) }
    statements[key] = prepared
    return prepared
  }

  /// Pauses, and returns whether SQLite should try again for a lock that another connection has.
  private func waitForLock(attempt: Int) -> Bool {
    guard let deadline = checkpointDeadline ?? call?.deadline, !deadline.hasPassed, call?.stopReason == nil else {
      return false
    }
    pause(microseconds: 100 * min(attempt + 1, 50))
    return true
  }
}

extension ListDBError {
  static var filesReplaced: ListDBError {
    ListDBError(.busy, "a file of the store was deleted or replaced while it was in use; try again")
  }
}
