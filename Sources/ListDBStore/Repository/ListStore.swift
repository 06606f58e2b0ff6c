/// One SQLite file with many named lists, shared safely among threads and processes.
///
/// ```swift
/// let store = try ListStore(path: "music.db")
/// try store.write { try $0.insert([NewItem(id: "a", value: ["title": "Aria"])], into: "queue") }
/// let length = try store.read { try $0.count(of: "queue") }
/// ```
public final class ListStore: Sendable {
  /// The version of ListDB.
  public static let version: String = "2.0.0"

  /// The name that this store's commits carry.
  public let author: String
  let sessions: SessionPool
  /// Where listeners hear of this store's commits.
  let channel: String
  let weakFollower: Locked<Weak<AnyObject>> = .init(Weak(object: nil))
  let undoLedgers: Locked<[Weak<UndoLedger>]> = .init([])
  let upkeep: Locked<Upkeep> = .init(Upkeep())
  private let listeners: Wakeups.Group = .init()

  /// The database file's absolute path, or `nil` for a store in memory.
  public var path: String? { sessions.file?.path }

  /// Opens a store.
  ///
  /// - Parameters:
  ///   - path: The database file. Its folder must exist.
  ///   - author: The name that commits carry; by default, the process's.
  ///   - durability: Whether a commit waits for the disk.
  ///   - timeout: How many seconds a write waits for the lock before it throws ``ListDBError/Code/busy``.
  ///   - readOnly: Refuse edits, and create nothing. Stored queries are still kept up to date, if the file can be written.
  ///   - create: Whether to create the store if it is missing.
  /// - Throws: ``ListDBError``. A file that is not a store that this version can read is left untouched.
  public convenience init(
    path: String, author: String? = nil, durability: Durability = .full, timeout: Double = 10, readOnly: Bool = false,
    create: Bool = true
  ) throws {
    try self.init(
      path: path, author: author, durability: durability, timeout: timeout, readOnly: readOnly, create: create,
      onUpgrade: nil)
  }

  /// `onUpgrade` hears how far the upgrade of an older store has got, from 0 to 1.
  package convenience init(
    path: String, author: String?, durability: Durability, timeout: Double, readOnly: Bool, create: Bool,
    onUpgrade: (@Sendable (Double) -> Void)?
  ) throws {
    guard timeout >= 0 else { throw ListDBError(.invalidInput, "the time-out must be 0 or more, not \(timeout)") }
    var file: StoreFile = try StoreFile(path: path)
    (file.durability, file.timeout, file.isReadOnly, file.mayCreate) = (
      durability, timeout, readOnly, create && !readOnly
    )
    file.migrator.onProgress = onUpgrade
    try self.init(file: file, author: author)
  }

  init(file: StoreFile, author: String? = nil) throws {
    if let author { try Limits.check(name: author, "author") }
    self.author = author ?? ThisProcess.name
    channel = file.signalPath
    sessions = SessionPool(file: file)
    try sessions.open(file)
  }

  /// An empty store in memory. With `refusal`, every write throws that.
  package init(refusal: ListDBError? = nil) {
    author = ThisProcess.name
    channel = generateID()
    sessions = SessionPool(file: nil, refusal: refusal)
  }

  /// A new, empty store that lives in memory and behaves like any other.
  public static func inMemory() -> ListStore { ListStore() }

  /// For a store of an older format that was opened read-only, an upgraded copy in a temporary file. Edits can be tried
  /// out there, where opening the store itself for writing would upgrade it for good.
  package func copyIfOutdated() throws -> ListStore? {
    try sessions.withReader { session in
      guard session.db !== session.fileConnection?.db else { return nil }
      return try ListStore.temporary(copying: session.db)
    }
  }

  /// A new, empty store in a file without a name, which goes when the store does.
  package static func temporary() throws -> ListStore { try temporary(copying: Session.inMemory().db) }

  private static func temporary(copying db: Connection) throws -> ListStore {
    let store: ListStore = .init()
    store.sessions.adopt(Session(db: try db.copy(at: ""), fileConnection: nil))
    return store
  }

  /// Reads any lists at one revision, without loading them. Writers carry on meanwhile.
  ///
  /// - Parameters:
  ///   - revision: A past revision to read, if it is still kept; by default, the latest.
  ///   - body: The reading. Keep it short: the WAL cannot shrink while it runs.
  /// - Returns: What `body` returns.
  /// - Throws: ``ListDBError``, or what `body` throws.
  public func read<Value>(atRevision revision: Int? = nil, _ body: (ListReader) throws -> Value) throws -> Value {
    try readOnTime { session, overdue in
      try session.refresh()
      let reader: ListReader = try ListReader(session: session, atRevision: revision)
      defer { reader.end() }
      if let overdue, revision == nil { try reader.makeUp(for: overdue) }
      return try body(reader)
    }
  }

  /// Edits any lists in one transaction, which commits whole or not at all. Reads in it see the latest commit.
  ///
  /// On the main actor, the store's adapters show the commit when it returns. It cannot be part of their batch.
  ///
  /// - Parameters:
  ///   - revision: Throw ``ListDBError/Code/conflict`` if a list that `body` uses has changed after this revision or
  ///     cursor.
  ///   - body: The edits. It runs under the write lock, so it must not wait for anything slow.
  /// - Returns: What `body` returns.
  /// - Throws: ``ListDBError``, or what `body` throws. Nothing has changed then.
  @discardableResult
  public func write<Value>(ifRevision revision: (any CursorConvertible)? = nil, _ body: (ListWriter) throws -> Value)
    throws -> Value
  {
    try transact(ifRevision: revision, body).value
  }

  /// Like `write`, but says what the transaction did.
  ///
  /// - Parameters:
  ///   - revision: Throw ``ListDBError/Code/conflict`` if a list that `body` uses has changed after this revision or
  ///     cursor.
  ///   - target: The target whose change set the receipt should carry.
  ///   - dryRun: Roll the transaction back instead of committing it.
  ///   - body: The edits.
  /// - Returns: The receipt.
  /// - Throws: ``ListDBError``, or what `body` throws. Nothing has changed then.
  @discardableResult
  public func commit(
    ifRevision revision: (any CursorConvertible)? = nil, reporting target: (any TargetConvertible)? = nil,
    dryRun: Bool = false,
    _ body: (ListWriter) throws -> Void
  ) throws -> Receipt {
    try transact(ifRevision: revision, reporting: target?.target, dryRun: dryRun, body).receipt
  }

  /// Aborts the reads and writes in progress, closes the store's files and stops watching them. When it returns, the
  /// store holds no lock, even if the closure of a transaction is still running on another thread.
  ///
  /// Call it before an app is suspended. Until ``resume()``, reads and writes throw ``ListDBError/Code/suspended``,
  /// as do the aborted ones, which change nothing. Adapters and feeds wait.
  public func suspend() {
    listeners.setPaused(true)
    sessions.suspend()
  }

  /// Ends ``suspend()``. Adapters and feeds catch up.
  public func resume() {
    resumeFiles()
    if let follower, isOnMainActor { MainActor.assumeIsolated { follower.storeDidResume() } }
  }

  /// Resumes without calling any subscriber, so it can run under a lock. Adapters catch up on the main actor's next turn.
  package func resumeFiles() {
    sessions.resume()
    listeners.setPaused(false)
    Wakeups.poke(channel)
  }

  package var isSuspended: Bool { sessions.isSuspended }

  package var refusal: ListDBError? { sessions.refusal }

  /// Suspends the store unless that would abort a read or write, and returns whether it did.
  package func suspendIfIdle() -> Bool {
    guard sessions.refuseCallsIfIdle() else { return false }
    suspend()
    return true
  }

  /// Has each read or write that finds the store suspended call `request`, and go on if the store has resumed by then.
  /// Returns false, and does nothing, if the store has such a request already.
  package func setResumeRequest(_ request: @escaping @Sendable () -> Void) -> Bool {
    sessions.setResumeRequest(request)
  }

  /// Tells an observer, which is held weakly, when the store may have changed, for as long as the result is kept.
  package func listen(to wakeups: Wakeups, with observer: any WakeupObserver) -> Wakeups.Listener {
    listeners.add(Wakeups.Listener(to: wakeups, channel: channel, isFile: sessions.file != nil, observer: observer))
  }

  /// The way of every write: waits for its turn and the lock, runs `body` in a ``Transaction``, commits, and tells followers.
  package func transact<Value>(
    ifRevision revision: (any CursorConvertible)? = nil, reporting target: Target? = nil, dryRun: Bool = false,
    _ body: (ListWriter) throws -> Value
  ) throws -> (value: Value, receipt: Receipt) {
    // An errand's commit is shown by the call that it is run for.
    let follower: (any MainActorFollower)? = follower.flatMap {
      isOnMainActor && !sessions.commits.isWorkingOnThisThread ? $0 : nil
    }
    if let follower { try MainActor.assumeIsolated { try follower.storeWillWrite() } }
    renewLeases()
    var (isSweepDue, concernsOutbox): (Bool, Bool) = (false, false)
    let result: (value: Value, receipt: Receipt) = try sessions.withWriter { session in
      let transaction: Transaction = try Transaction(session: session, author: author)
      defer { transaction.end() }
      isSweepDue = !dryRun && needsSweep(in: session)
      let writer: ListWriter = try ListWriter(transaction: transaction, ifRevision: revision?.feedCursor)
      defer { writer.end() }
      let ledgers: [UndoLedger] = dryRun ? [] : undoLedgers.withLock { $0.compactMap(\.object) }
      transaction.undoRecorder = UndoRecorder(for: ledgers, revision: transaction.cursor.revision)
      let value: Value = try body(writer)
      let receipt: Receipt = try transaction.finish(for: writer, reporting: target, dryRun: dryRun)
      transaction.undoRecorder?.finish(receipt, in: session)
      concernsOutbox = !dryRun && (transaction.isFromElsewhere || !transaction.allDrafts.isEmpty)
      return (value, receipt)
    }
    if result.receipt.changed || concernsOutbox { Wakeups.poke(channel, unlessWatched: true) }
    if isSweepDue { catchUpWithTime() }
    if let follower, !dryRun {
      MainActor.assumeIsolated { [receipt = result.receipt] in follower.storeDidWrite(receipt) }
    }
    return result
  }

  /// Makes `count` commits, each with its own revision, in one SQLite transaction: all of them, or none. That spares
  /// each its own writes to the disk. Undo stacks do not hear of them.
  package func commitGroup(count: Int, _ body: (_ number: Int, ListWriter) throws -> Void) throws {
    try sessions.withWriter { session in
      for number in 0..<count {
        let transaction: Transaction = try .init(
          session: session, author: author, place: .init(isFirst: number == 0, isLast: number == count - 1))
        defer { transaction.end() }
        let writer: ListWriter = try .init(transaction: transaction, ifRevision: nil)
        defer { writer.end() }
        try body(number, writer)
        _ = try transaction.finish(for: writer, reporting: nil, dryRun: false)
      }
    }
    Wakeups.poke(channel, unlessWatched: true)
  }
}
