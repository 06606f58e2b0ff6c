import ListDB

/// One run of a command: its arguments, its output and the way to its store.
@MainActor
package struct Invocation {
  package enum Access {
    case read
    /// Change a store that must exist.
    case write
    case create
  }

  package let arguments: Arguments
  package let console: Console
  package let precondition: Cursor?
  private let durability: Durability
  package let timeout: Double

  package init(arguments: Arguments, console: Console) throws {
    self.arguments = arguments
    self.console = console
    console.wantsJSON = arguments.has("json")
    precondition = try arguments.cursor("if-revision")
    durability = try arguments.choice("durability") ?? .full
    guard let timeout = Double(arguments.text("timeout") ?? "10"), timeout >= 0 else {
      throw UsageError("--timeout must be a number of seconds, not \(quoted(arguments.text("timeout") ?? ""))")
    }
    self.timeout = timeout
  }

  package var positionals: [String] { arguments.positionals }

  /// The name that `--author` or the environment gives.
  package var author: String? { arguments.text("author") ?? environment("LISTDB_AUTHOR") }

  package func storePath() throws -> String { try chosenPath ?? defaultFolder() + "/lists.db" }

  package func store(_ access: Access) throws -> ListStore {
    if access != .read, arguments.has("dry-run"), let copy = try store(.read).copyIfOutdated() { return copy }
    if access == .create { try makeDefaultFolder() }
    return try ListStore(
      path: storePath(), author: author, durability: durability,
      timeout: timeout,
      readOnly: access == .read, create: access == .create, onUpgrade: UpgradeProgress().show)
  }

  /// Opens the store without creating it. If it is missing, this says so and waits until another process has made it.
  package func awaitStore(_ access: Access) throws -> (store: ListStore, wasMissing: Bool) {
    var wasMissing: Bool = false
    while true {
      do {
        return (try store(access), wasMissing)
      } catch let error as ListDBError where error.code == .storeMissing && !console.isClosed {
        if !exchange(&wasMissing, with: true) { console.note("\(error.message); waiting for one") }
        pause(microseconds: 50_000)
      }
    }
  }

  /// Makes the folder for the store, unless the user has chosen its path.
  package func makeDefaultFolder() throws { if chosenPath == nil { try Files.makeFolders(defaultFolder()) } }

  /// A file to read, or standard input for `-`.
  package func input(_ path: String) throws -> OpenFile {
    guard path != "-" else {
      // The shell has it open already, so reading it is harmless to the locks, but never what was meant.
      if try OpenFile.standardInput.status?.isSameFile(as: FileStatus(path: storePath())) == true {
        throw ListDBError(.invalidInput, "standard input is the store itself")
      }
      return .standardInput
    }
    try StoreFile.refuse(path, ownedByStoreAt: storePath(), as: "input")
    return try OpenFile(path: path, .read)
  }

  private var chosenPath: String? { arguments.text("db") ?? environment("LISTDB_PATH") }

  private func defaultFolder() throws -> String {
    // The XDG specification says to ignore a relative path.
    if let data = environment("XDG_DATA_HOME"), data.hasPrefix("/") { return data + "/listdb" }
    guard let home = environment("HOME") else {
      throw UsageError("there is no HOME to keep the store in; give --db or set LISTDB_PATH")
    }
    return home + "/.local/share/listdb"
  }
}
