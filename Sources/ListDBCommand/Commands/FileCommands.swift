import ListDB
import ListDBCommandLine

private let formatNames: [String] = FileFormat.allCases.map(\.rawValue)

let fileCommands: [Command] = [
  Command(
    name: "import", usage: "TARGET FILE", summary: "Append a file's items, in one commit",
    details: """
      FILE may be - for standard input. The format comes from its extension, and the delimiter, header line and \
      columns' types from its contents. Titles above a table's header, blank rows and a repeated header are passed \
      over. Column names lose their outer spaces, and match in any letter case; a repeated one is numbered. Where \
      --type asks for a number, a currency or percent sign is dropped, and NA, NaN, null and - are null. --replace \
      overwrites the list with the file. An item without an id then takes that of an equal one, or in Markdown of one \
      with the same first line. To edit a list as a file, use sync or edit, which keep what others have changed.
      """,
    arity: 2...2,
    options: [
      Option("replace", nil, "Make the target equal the file, writing only the difference"),
      Option("prune", nil, "With --replace, drop the sections that the file lacks"),
      Option("allow-empty", nil, "With --replace, accept a file without items"),
      Option(
        "if-exists", "WHAT", "What a known id does: fail (default), skip or update",
        choices: ExistingItemPolicy.allCases.map(\.rawValue)),
      .dryRun,
      Option("format", "FORMAT", formatNames.joined(separator: ", "), choices: formatNames),
      Option("no-header", nil, "A table has no header; its columns are column 1, column 2 and so on"),
      Option("items", "KEY", "The key of the JSON array that holds the items, such as cards or data.cards"),
    ] + Option.reading,
    examples: [
      "listdb import books books.csv --id-column isbn",
      "listdb import books books.csv --id-column isbn --if-exists update --type title=text",
    ],
    run: importFile),
  Command(
    name: "export", usage: "TARGET", summary: "Print items in a file format",
    details: """
      It writes UTF-8. A table's cell that a spreadsheet would run as a formula gets an apostrophe, and text that \
      Markdown would read as structure gets a backslash. Import takes both off again. A value that is not an object \
      has the column value. In Markdown, a value without a text shows only its title and done, or else its JSON, and \
      an item whose parent a filter leaves out is at the top level.
      """,
    arity: 1...1,
    options: [
      Option("format", "FORMAT", "jsonl (default), json, csv, tsv, lines or markdown", choices: formatNames),
      Option("id-column", "NAME", "Give a table a column of ids"),
      Option("section-column", "NAME", "Give a table a column of sections"),
      .condition, .search, .searchFields, .keepAncestors, .timeZone, .sort, .include, .totals, .totalsGroup, .limit,
      .atRevision,
    ],
    examples: [
      "listdb export todo --format markdown",
      "listdb export todo --format csv --id-column id --section-column section > todo.csv",
    ]
  ) { call in
    var options: ExportOptions = ExportOptions(format: try call.arguments.choice("format") ?? .jsonLines)
    (options.idColumn, options.sectionColumn) = (
      call.arguments.text("id-column"), call.arguments.text("section-column")
    )
    options.names = .flags
    let limit: Int? = try call.arguments.count("limit")
    let query: ListQuery? = try call.query() ?? limit.map { _ in ListQuery(from: call.target) }
    var notes: [String] = []
    try call.read { reader in
      if let query { try call.remarkOnMissingFields(of: query, in: reader) }
      let progress: Progress = Progress(console: call.console, isEnabled: !call.console.isTerminal)
      defer { call.console.progress(nil) }
      @MainActor func write(_ bytes: [UInt8]) throws {
        progress.tick("exporting: \(progress.ticks) rows")
        try call.console.data(bytes)
      }
      notes =
        try query.map { try reader.export(matching: $0, limit: limit, options: options, write: write) }
        ?? reader.export(call.target, options: options, write: write)
    }
    for note in notes { call.console.note(note) }
  },
  Command(
    name: "sync", usage: "TARGET FILE", summary: "Keep a CSV, TSV, Markdown or JSON Lines file in step with a list",
    details: """
      The first run writes the file, or reads it into an empty target. Each later run merges what both have changed \
      since, in one commit, and rewrites the file if it has to. Where both have changed the same thing, it fails and \
      changes neither. A missing file is written again, and a dropped list is read again. A file has one target, and \
      is known by its path, from the store's folder if it is in that. A new file is private to you. A table keeps its \
      delimiter, decimal mark and titles, and a CSV gets the byte order mark that Excel needs. Its columns of ids and \
      sections are id and section, or $id and $section if fields have those names.
      """,
    arity: 2...2,
    options: [
      .prefer, .dryRun, Option("allow-empty", nil, "Let a file without items empty the list"),
      Option("format", "FORMAT", "csv, tsv, markdown or jsonl", choices: ["csv", "tsv", "markdown", "jsonl"]),
    ] + Option.reading,
    examples: ["listdb sync todo TODO.md", "listdb sync todo todo.csv --prefer file --dry-run"], run: syncFile),
  Command(
    name: "edit", usage: "TARGET [-- COMMAND...]",
    summary: "Reorder, change, add and delete items in your editor, or through a filter",
    details:
      "It runs $VISUAL or $EDITOR, and merges your changes with any that were made meanwhile. If that fails, your text is kept and the message "
      + "says where. A COMMAND gets the items as export prints them, and prints them as they should be.",
    arity: 1...Int.max,
    options: [
      Option("file", "PATH", "Go on with the text that a failed edit kept"), .prefer, .dryRun,
      Option("allow-empty", nil, "Accept a text without items"),
    ],
    examples: ["listdb edit todo", "listdb edit todo -- jq -c '.kind = \"task\"'"], run: EditorSession.run),
  applyCommand,
]

/// Shows progress now and then.
@MainActor
private final class Progress {
  let console: Console
  let isEnabled: Bool
  private(set) var ticks: Int = 0

  init(console: Console, isEnabled: Bool) {
    self.console = console
    self.isEnabled = isEnabled
  }

  func tick(_ text: @autoclosure () -> String) {
    ticks += 1
    if isEnabled && ticks & 0x3FFF == 0 { console.progress(text()) }
  }
}

@MainActor
private func importFile(_ call: Invocation) throws {
  let (isReplacing, isDryRun): (Bool, Bool) = (call.arguments.has("replace"), call.arguments.has("dry-run"))
  if let flag = ["prune", "allow-empty"].first(where: call.arguments.has), !isReplacing {
    throw UsageError("--\(flag) goes with --replace")
  }
  try call.arguments.exclude("replace", "if-exists")
  let policy: ExistingItemPolicy = try call.arguments.choice("if-exists") ?? .fail
  var options: ImportOptions = try importOptions(call)
  let file: OpenFile = try call.input(call.positionals[1])
  var hasStore: Bool = true
  do {
    options.example = try call.store(.read).read { try $0.example(of: call.target) }
  } catch ListDBError.Code.storeMissing {
    hasStore = false
  }
  defer { call.console.progress(nil) }
  let items: ImportedItems = try ImportedItems(options: options) {
    call.console.progress("reading: \($0) items")
  } source: {
    try file.read(upTo: ByteReader.chunkSize)
  }
  for note in items.notes { call.console.note(note) }
  let toldCount: Int = items.notes.count
  if policy != .fail && items.count > 0 && !items.hasIDs {
    call.console.note("the input has no ids for --if-exists to go by, so all its items are new")
  }
  if items.format == .markdown && !call.target.isList {
    call.console.note("headings are sections only in a whole list, so any are passed over")
  }
  guard items.count > 0 || !isReplacing || call.arguments.has("allow-empty") else {
    throw ListDBError(
      .invalidInput,
      "the input has no items, so --replace would empty \(quoted(call.target.description)); give --allow-empty if that is meant"
    )
  }
  if items.count > 0x3FFF { call.console.progress("writing \(items.count) items") }
  let store: ListStore = isDryRun && !hasStore ? .inMemory() : try call.store(.create)
  let receipt: Receipt = try store.commit(ifRevision: call.precondition, reporting: call.target, dryRun: isDryRun) {
    writer in
    if isReplacing {
      try writer.replace(call.target, with: items, prune: call.arguments.has("prune"))
    } else {
      try writer.append(items, to: call.target, ifExists: policy)
    }
  }
  call.console.progress(nil)
  for note in items.notes.dropFirst(toldCount) { call.console.note(note) }
  try call.report(receipt, isDryRun: isDryRun)
}

@MainActor
private func syncFile(_ call: Invocation) throws {
  let path: String = call.positionals[1]
  guard path != "-" else { throw UsageError("sync needs a file that it can read and write, not standard input") }
  var options: SyncOptions = .init()
  (options.file, options.preference, options.precondition) = try (
    importOptions(call), call.arguments.choice("prefer"), call.precondition
  )
  (options.allowsEmpty, options.isDryRun) = (call.arguments.has("allow-empty"), call.arguments.has("dry-run"))
  let store: ListStore
  do {
    store = try call.store(FileStatus(path: path) == nil || options.isDryRun ? .write : .create)
  } catch ListDBError.Code.storeMissing where options.isDryRun {
    store = .inMemory()
  }
  let report: SyncReport = try store.sync(call.target, withFileAt: path, options: options)
  for note in report.notes { call.console.note(note) }
  try call.report(report.receipt, isDryRun: options.isDryRun, file: (path, report.wroteFile))
}
