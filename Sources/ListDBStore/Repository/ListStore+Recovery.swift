/// What ``ListStore/recover(_:to:)`` saved, and what it could not.
public struct RecoveryReport: Sendable {
  /// How many lists the new store has.
  public internal(set) var lists: Int = 0
  /// How many items they have.
  public internal(set) var items: Int = 0
  /// A sentence for each thing that was lost, or saved in another place or under another name.
  public internal(set) var problems: [String] = []
}

extension ListStore {
  /// Copies all that can be read of a damaged store into a new one: its lists with their items in order, their
  /// sections, slices and headers, and the bookmarks. Queries and search indexes are made afresh. The history is not
  /// copied, and revisions go on from the last.
  ///
  /// ```swift
  /// let report = try ListStore.recover("music.db", to: "recovered.db")
  /// for problem in report.problems { print(problem) }
  /// ```
  ///
  /// - Parameters:
  ///   - path: The damaged store, which need not be one that opens. It is not changed.
  ///   - destination: Where to make the new store. It never overwrites a file.
  /// - Returns: What was saved, and what was not.
  /// - Throws: ``ListDBError``, if not even the file's first page can be read, or the new store cannot be written.
  @discardableResult
  public static func recover(_ path: String, to destination: String) throws -> RecoveryReport {
    let file: StoreFile = try .init(path: path)
    let connection: FileConnection = try file.connectReader(
      for: StoreCall(timeout: file.timeout), toleratingDamage: true)
    // Nothing is to be written to a damaged file, not even its own WAL.
    defer { connection.close(checkpointing: false) }
    // An older format is read as it is, since damage could fail its upgrade.
    let source: Session = .init(over: connection)
    try source.beginReading()
    var report: RecoveryReport = .init()
    try StoreFile.create(destination, from: file.path, as: "recovered copy") { draft in
      let salvage: Salvage = .init(db: source.db, fileSize: connection.status.size)
      report = try Recovery(from: salvage).fill(storeAt: draft)
      try connection.confirmRead()
    }
    return report
  }
}
