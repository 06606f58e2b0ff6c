import ListDB

/// One run of a command: its arguments, its output and the way to its store.
@MainActor
struct Invocation {
  enum Access {
    case read
    /// Change a store that must exist.
    case write
    case create
    /// Read, creating the store if it is missing.
    case follow
  }

  let arguments: Arguments
  let console: Console
  let precondition: Int?
  private let durability: Durability
  private let timeout: Double

  init(arguments: Arguments, console: Console) throws {
    self.arguments = arguments
    self.console = console
    console.wantsJSON = arguments.has("json")
    precondition = try arguments.count("if-revision")
    durability = try arguments.choice("durability") ?? .full
    guard let timeout = Double(arguments.text("timeout") ?? "10"), timeout >= 0 else {
      throw UsageError("--timeout must be a number of seconds, not \(quoted(arguments.text("timeout") ?? ""))")
    }
    self.timeout = timeout
  }

  var positionals: [String] { arguments.positionals }
  var target: Target { Target(positionals[0]) }

  func storePath() throws -> String { try chosenPath ?? defaultFolder() + "/lists.db" }

  func store(_ access: Access) throws -> ListStore {
    if access == .follow {
      do {
        return try store(.read)
      } catch ListDBError.Code.storeMissing {
        return try store(.create)
      }
    }
    if access != .read, arguments.has("dry-run"), let copy = try store(.read).copyIfOutdated() { return copy }
    if access == .create && chosenPath == nil { try Files.makeFolders(defaultFolder()) }
    return try ListStore(
      path: storePath(), author: arguments.text("author") ?? environment("LISTDB_AUTHOR"), durability: durability,
      timeout: timeout,
      readOnly: access == .read, create: access == .create, onUpgrade: UpgradeProgress().show)
  }

  /// A file to read, or standard input for `-`.
  func input(_ path: String) throws -> OpenFile {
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

  /// Commits an edit, unless `--dry-run` is given, and prints what it did to `target`.
  func edit(_ target: Target?, _ access: Access = .write, _ body: (ListWriter) throws -> Void) throws {
    let isDryRun: Bool = arguments.has("dry-run")
    let receipt: Receipt = try store(access).commit(ifRevision: precondition, reporting: target, dryRun: isDryRun, body)
    try report(receipt, isDryRun: isDryRun)
  }

  /// Status 1 would say that nothing changed, so failing to print a commit is only remarked on.
  func report(_ receipt: Receipt, isDryRun: Bool = false) throws {
    do {
      try console.receipt(receipt, isDryRun: isDryRun)
      try console.flush()
    } catch  where receipt.changed && !isDryRun {
      console.note("committed revision \(receipt.revision), but \(error)")
    }
  }

  /// Reads the store, and holds the output back until the transaction is over, so that a slow pipe cannot keep it open.
  func read(atRevision revision: Int?, _ body: (ListReader) throws -> Void) throws {
    try console.spooling { try store(.read).read(atRevision: revision, body) }
  }

  /// The same at the revision given by `--at-revision`, for the commands that have it, or else at the latest.
  func read(_ body: (ListReader) throws -> Void) throws { try read(atRevision: arguments.count("at-revision"), body) }

  /// The item named by `--id`, or else by the argument after the target; and the arguments after that.
  func item(followedBy extra: Int = 0) throws -> (item: ItemReference, rest: [String]) {
    let id: String? = arguments.text("id")
    guard positionals.count == (id == nil ? 2 : 1) + extra else {
      throw UsageError(
        "name the item by an index or by --id; usage: listdb \(arguments.command.map { "\($0.name) \($0.usage)" } ?? "")"
      )
    }
    return (
      try id.map(ItemReference.id) ?? .index(Arguments.index(positionals[1], for: "the index")),
      positionals.suffix(extra)
    )
  }

  /// The items named by each `--id`, and by the indices and ranges after the target.
  func items() throws -> (items: [ItemReference], ranges: [Range<Int>]) {
    var items: [ItemReference] = arguments.texts("id").map(ItemReference.id)
    var ranges: [Range<Int>] = []
    for word in positionals.dropFirst() {
      if word.contains(".") {
        ranges.append(try Arguments.range(word))
      } else {
        items.append(.index(try Arguments.index(word, for: "an index")))
      }
    }
    return (items, ranges)
  }

  /// The position given by `--before`, `--after` or the option called `name`.
  func position(_ name: String) throws -> Position? {
    try arguments.exclude(name, "before", "after")
    return try arguments.text(name).map { $0 == "end" ? .end : .index(try Arguments.index($0, for: "--\(name)")) }
      ?? arguments.text("before").map(Position.before) ?? arguments.text("after").map(Position.after)
  }

  /// Prints rows as JSON Lines or as a table.
  func table<Row>(_ rows: [Row], json: (Row) -> JSON, cells: (Row) -> [String]) throws {
    if console.wantsJSON {
      for row in rows { try console.json(json(row)) }
    } else {
      for line in aligned(rows.map(cells)) { try console.line(line) }
    }
  }

  func value(_ text: String) throws -> JSON {
    arguments.has("value-json") || arguments.has("merge") ? try JSON(parsing: text) : JSON(string: text)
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
