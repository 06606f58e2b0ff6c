/// Brings a database up to the current format.
struct Migrator: Sendable {
  /// "LsDB", in the file's header.
  static let applicationID: Int = 0x4C73_4442

  var scripts: [String] = migrationScripts
  /// Called now and then during an upgrade, with how much of it is done, and with 1 when all is.
  var onProgress: (@Sendable (Double) -> Void)?

  /// About how many steps SQLite's virtual machine takes to upgrade an item.
  private static let stepsPerItem: Int = 41

  var currentFormat: Int { scripts.count }

  static func format(of db: Connection) throws -> Int { try db.sql("PRAGMA user_version").first { $0.int(0) } ?? 0 }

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
    let format: Int = try Migrator.format(of: db)
    try refuse(ifNewer: format, path: path)
    guard format < currentFormat else { return }
    if format > 0, let onProgress { try estimateProgress(on: db, onProgress) }
    defer { if exchange(&db.onProgress, with: nil) != nil { onProgress?(1) } }
    for script in scripts[format...] { try db.execute(script) }
    try db.execute("PRAGMA application_id = \(Migrator.applicationID); PRAGMA user_version = \(currentFormat)")
    try db.commit()
  }

  private func estimateProgress(on db: Connection, _ report: @escaping (Double) -> Void) throws {
    let itemCount: Int = try db.sql("SELECT sum(count) FROM nodes WHERE id IN (SELECT root FROM sections)").number()
    var steps: Int = 0
    db.onProgress = {
      steps += $0
      report(min(0.99, Double(steps) / Double(Migrator.stepsPerItem * (itemCount + 1))))
    }
  }
}
