import ListDB
import ListDBCommandLine

/// What the commands of `listdb` have in common.
extension Invocation {
  var target: Target { Target(positionals[0]) }

  /// Commits an edit, unless `--dry-run` is given, and prints what it did to `target`. People get the `summary` instead, if
  /// there is one.
  func edit(_ target: Target?, _ access: Access = .write, summary: String? = nil, _ body: (ListWriter) throws -> Void)
    throws
  {
    let isDryRun: Bool = arguments.has("dry-run")
    let reported: Target? = summary == nil || console.wantsJSON ? target : nil
    let receipt: Receipt = try store(access).commit(
      ifRevision: precondition, reporting: reported, dryRun: isDryRun
    ) { writer in
      let newList: Target? = try target.map { Target(list: $0.list) }.flatMap { try writer.exists($0) ? nil : $0 }
      try body(writer)
      if let newList { try remarkIfNotShared(newList, in: writer) }
    }
    try report(receipt, isDryRun: isDryRun, summary: summary)
  }

  /// For a command that changes the store and cannot keep that guard, which must not be passed over.
  func refusePrecondition() throws {
    if precondition != nil { throw UsageError("--if-revision guards an edit of a list, and this command is none") }
  }

  /// For a command that waits for a list, whose name may be mistyped.
  func remarkIfMissing(_ list: String, in store: ListStore) throws {
    guard try !store.read({ try $0.exists(Target(list: list)) }) else { return }
    console.note("there is no list \(quoted(list)) so far")
  }

  /// Status 1 would say that nothing changed, so failing to print a commit is only remarked on.
  func report(
    _ receipt: Receipt, isDryRun: Bool = false, summary: String? = nil, file: (path: String, isWritten: Bool)? = nil
  ) throws {
    do {
      try console.receipt(receipt, isDryRun: isDryRun, summary: summary, file: file)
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

  /// The position given by `--before`, `--after`, `--under` or the option called `name`.
  func position(_ name: String) throws -> Position? {
    try arguments.exclude(name, "before", "after", "under")
    return try arguments.text(name).map { $0 == "end" ? .end : .index(try Arguments.index($0, for: "--\(name)")) }
      ?? arguments.text("before").map(Position.before) ?? arguments.text("after").map(Position.after)
      ?? arguments.text("under").map(Position.under)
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
}
