extension ListStore {
  /// Writes a consistent copy of the store, while others use it. It never overwrites a file.
  ///
  /// It then checks the copy. One that is damaged is kept, and this throws ``ListDBError/Code/corrupt``.
  public func backup(to path: String) throws {
    try ListStore.backup(self.path, to: path, copyRows: copyDatabase)
  }

  /// The same for a store that may be too damaged to be opened.
  package static func backup(_ source: String?, to path: String, copyRows: (_ draft: String) throws -> Void) throws {
    try StoreFile.create(path, from: source, as: "backup") { draft in
      do {
        try copyRows(draft)
      } catch let error as ListDBError where error.code == .corrupt {
        guard let source else { throw error }
        try copyPages(of: StoreFile(path: source), to: draft)
      }
    }
    guard let damage = try damage(at: path) else { return }
    throw ListDBError(
      .corrupt, "the backup is kept at \(quoted(path)), but it is damaged, as the store is: \(damage)")
  }

  /// Makes a store what a backup has, while others use it. Their feeds and adapters get a reset.
  ///
  /// The store goes on from a revision that it has never had, at which every list counts as changed. So no revision
  /// or cursor from before passes for the present. The backup's history is not taken along.
  ///
  /// ```swift
  /// try ListStore.restore("backup.db", to: "music.db")
  /// ```
  ///
  /// - Parameters:
  ///   - backup: The backup, which is checked first and is not changed.
  ///   - path: The store, which may be damaged or missing. A damaged one is kept, with `.damaged` behind its name.
  ///   - force: Whether to replace what is not known to be the backup's own store: another store's lists, or a file
  ///     that is no database.
  ///   - timeout: How many seconds to wait for the write lock.
  /// - Returns: The place from which the store goes on.
  /// - Throws: ``ListDBError``. The store is then as it was.
  @discardableResult
  public static func restore(_ backup: String, to path: String, force: Bool = false, timeout: Double = 10) throws
    -> Cursor
  {
    try restoreAndReport(backup, to: path, force: force, timeout: timeout).cursor
  }

  /// It also says where a damaged store has been kept.
  package static func restoreAndReport(_ backup: String, to path: String, force: Bool, timeout: Double) throws -> (
    cursor: Cursor, keptAt: String?
  ) {
    var file: StoreFile = try .init(path: path)
    file.timeout = timeout
    try StoreFile.refuse(backup, ownedByStoreAt: path, as: "backup")
    if let damage = try damage(at: backup) {
      throw ListDBError(.corrupt, "the backup \(quoted(backup)) is damaged, so nothing was restored: \(damage)")
    }
    let outcome: (cursor: Cursor, keptAt: String?) = try StoreFile.withDraft(beside: file.path) { draft in
      try ListStore(path: backup, readOnly: true).copyDatabase(to: draft)
      return try Restoration(of: file, force: force).replace(with: draft)
    }
    Wakeups.poke(file.signalPath)
    return outcome
  }

  /// Drops the history and goes on from a later revision, with another identity if one is given.
  func restart(at revision: Int, as identity: Int?) throws {
    try sessions.withWriter { session in
      defer { session.forget() }
      try session.feed.restart(at: revision)
      try identity.map(session.feed.setIdentity)
    }
  }

  /// Closes a store that nobody else has open, and leaves it as a backup is: one file, which needs no WAL.
  func closeAsOneFile() throws {
    suspend()
    try path.map { try Connection(path: $0).leaveWALMode() }
  }

  package func copyDatabase(to path: String) throws {
    try sessions.withReader { session in
      try session.checkFormat()
      try (session.fileConnection?.db ?? session.db).vacuum(into: path)
    }
  }

  /// Copies a store as it is, when it is too damaged to be read row by row.
  private static func copyPages(of file: StoreFile, to draft: String) throws {
    let connection: FileConnection = try file.connectReader(
      for: StoreCall(timeout: file.timeout), toleratingDamage: true)
    defer { connection.close(checkpointing: false) }
    try connection.db.copy(at: draft).close()
  }

  /// What `check` finds first in a store, with what to do about it.
  static func damage(at path: String) throws -> String? {
    let problem: String?
    do {
      problem = try ListStore(path: path, readOnly: true).check().first
    } catch let error as ListDBError where error.code == .corrupt {
      problem = error.message
    }
    return problem.map { "\($0); listdb recover saves what is left" }
  }
}
