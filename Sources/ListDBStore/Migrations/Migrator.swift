/// Brings a database up to the current format.
struct Migrator: Sendable {
  /// "LsDB", in the file's header.
  static let applicationID: Int = 0x4C73_4442

  var scripts: [String] = migrationScripts
  /// Called now and then during an upgrade, with how much of it is done, and with 1 when all is.
  var onProgress: (@Sendable (Double) -> Void)?

  /// About how many steps SQLite's virtual machine takes to upgrade an item, from format 1 and from any later one.
  private static let stepsPerItem: (first: Int, later: Int) = (75, 34)

  var currentFormat: Int { scripts.count }

  func refuse(ifNewer format: Int, path: String) throws {
    guard format > currentFormat || format < 0 else { return }
    throw ListDBError(
      .newerFormat,
      "\(quoted(path)) was written by a newer version of ListDB (format \(format); this version reads up to \(currentFormat))"
    )
  }

  /// All pending scripts run in one transaction. The format is read inside it, so that of several processes that
  /// start at once, only the first finds anything to do.
  func migrate(_ db: Connection, path: String) throws {
    defer { db.rollBack() }
    try db.execute("BEGIN IMMEDIATE")
    let format: Int = try db.format()
    try refuse(ifNewer: format, path: path)
    guard format < currentFormat else { return }
    if format > 0, let onProgress { try estimateProgress(on: db, from: format, onProgress) }
    defer { if exchange(&db.onProgress, with: nil) != nil { onProgress?(1) } }
    for next in format + 1...currentFormat {
      try db.execute(scripts[next - 1])
      if next == 3 && format > 0 { try Format3Upgrade(db: db).run() }
    }
    try db.execute("PRAGMA application_id = \(Migrator.applicationID); PRAGMA user_version = \(currentFormat)")
    try db.commit()
  }

  /// Whether an upgrade has left space to give back. If damage hides that, whatever needs the table will tell.
  static func needsVacuum(_ db: Connection) -> Bool { (try? db.sql("SELECT needs_vacuum FROM store").number()) == 1 }

  /// Gives that space back. If there is no room to do so, it is left for ``ListStore/compact(keepingCommits:)``.
  static func vacuum(_ db: Connection) throws {
    try? db.vacuum()
    try db.sql("UPDATE store SET needs_vacuum = 0").run()
  }

  private func estimateProgress(on db: Connection, from format: Int, _ report: @escaping (Double) -> Void) throws {
    let itemCount: Int = try db.sql("SELECT sum(count) FROM nodes WHERE id IN (SELECT root FROM sections)").number()
    let total: Int = (format == 1 ? Self.stepsPerItem.first : Self.stepsPerItem.later) * (itemCount + 1)
    var steps: Int = 0
    db.onProgress = {
      steps += $0
      report(min(0.99, Double(steps) / Double(total)))
    }
  }
}
