/// How to keep a file in step with a list.
public struct SyncOptions: Sendable {
  /// How to read the file. Its format, and a table's columns of ids and sections, are remembered for the next time.
  public var file: ImportOptions = .init()
  /// The side that wins a clash. Without one, a clash throws ``ListDBError/Code/conflict``.
  public var preference: SyncSide?
  /// Whether a file from which all items have been deleted may empty the list.
  public var allowsEmpty: Bool = false
  /// Whether to only report what would happen.
  public var isDryRun: Bool = false
  package var precondition: Cursor?

  /// Options that leave all to be worked out.
  public init() {}
}

/// What a sync did, or in a dry run would do.
public struct SyncReport: Sendable {
  /// What it did to the list.
  public let receipt: Receipt
  /// Whether it wrote the file.
  public var wroteFile: Bool
  /// Whatever was passed over or assumed, in sentences for the user.
  public let notes: [String]
}

extension ListStore {
  /// Merges what has been changed in a file and in a target since the last call, in one commit, and rewrites the file if it has to.
  ///
  /// The first call writes the file, or reads it into an empty target. It may be CSV, TSV, Markdown or JSON Lines.
  ///
  /// ```swift
  /// let report = try store.sync("todo", withFileAt: "TODO.md")
  /// if report.wroteFile { print("TODO.md has the store's changes.") }
  /// ```
  @discardableResult
  public func sync(_ target: some TargetConvertible, withFileAt path: String, options: SyncOptions = SyncOptions())
    throws -> SyncReport
  {
    // An earlier attempt may have committed, and only been kept from replacing the file.
    var (options, committed): (SyncOptions, SyncReport?) = (options, nil)
    for _ in 0..<20 {
      let file: SyncedFile = try .init(path: path, target: target.target, in: self)
      do {
        let report: SyncReport = try FileSync(of: file, in: self, options: options).merge()
        if committed?.receipt.changed != true { committed = report }
        committed?.wroteFile = report.wroteFile
        options.precondition = nil
        if !options.isDryRun { try file.finish() }
        return committed ?? report
      } catch {
        file.abandon()
        guard error is SyncedFile.Overtaken else { throw error }
      }
    }
    throw ListDBError(.busy, "\(quoted(path)) keeps changing while it is synced; try again")
  }
}
