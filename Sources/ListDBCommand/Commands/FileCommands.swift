import ListDB
import ListDBCommandLine

private let formatNames: [String] = FileFormat.allCases.map(\.rawValue)

let fileCommands: [Command] = [
  Command(
    name: "import", usage: "TARGET FILE", summary: "Append a file's items, in one commit",
    details:
      "FILE may be - for standard input. The format comes from its extension, and the delimiter and header line from its contents. "
      + "--replace removes whatever the file lacks, even what was added since the file was exported, unless --if-revision guards it.",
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
      Option("id-column", "NAME", "The column that holds ids (default: one called id), or '' for none"),
      Option("section-column", "NAME", "The column that holds sections"),
      Option(
        "encoding", "NAME", "Any that iconv knows (default: UTF-8, UTF-16 or Windows-1252)",
        choices: TextEncoding.allCases.map(\.rawValue)),
      Option("delimiter", "CHARACTER", "What separates cells; \"tab\" for a tab"),
      Option("header-line", "N", "The line of a table's header, counted from 1"),
      Option("no-header", nil, "A table has no header; its columns are column 1, column 2 and so on"),
      Option("items", "KEY", "The key of the JSON array that holds the items, such as cards or data.cards"),
      Option("no-quotes", nil, "Double quotes in a table are plain text"),
    ],
    examples: [
      "listdb import books books.csv --id-column isbn",
      "listdb export todo | jq -c '.kind = \"task\"' | listdb import todo - --if-exists update",
      "r=$(listdb info --json | jq .revision); listdb export todo | jq -c 'select(.index > 0)' | listdb import todo - --replace --if-revision $r",
    ],
    run: importFile),
  Command(
    name: "export", usage: "TARGET", summary: "Print items in a file format",
    details:
      "A table's cell that a spreadsheet would run as a formula gets an apostrophe, which import takes off again.",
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
    name: "edit", usage: "TARGET", summary: "Reorder, change, add and delete items in your editor",
    details:
      "It runs $VISUAL or $EDITOR, and commits the difference. If that fails, your text is kept and the message says where.",
    arity: 1...1,
    options: [
      Option("file", "PATH", "Start from the text that a failed edit kept. It replaces the target as it is now"),
      Option("allow-empty", nil, "Accept a text without items"),
    ],
    examples: ["listdb edit todo"], run: EditorSession.run),
  applyCommand,
]

extension OptionNames {
  /// The library's options as the flags above.
  fileprivate static var flags: OptionNames {
    var names: OptionNames = .init()
    names.format = "--format"
    names.jsonFormat = "--format json"
    names.jsonLinesFormat = "--format jsonl"
    names.encoding = "--encoding"
    names.delimiter = "--delimiter"
    names.headerLine = "--header-line"
    names.noHeader = "--no-header"
    names.itemsKey = "--items"
    names.idColumn = "--id-column"
    names.ifExists = "--if-exists skip or update"
    names.sectionColumn = "--section-column"
    names.noQuotes = "--no-quotes"
    names.noIDs = "--id-column ''"
    names.exportedSectionColumn = "--section-column"
    return names
  }
}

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
private func importOptions(_ call: Invocation) throws -> ImportOptions {
  let given: Arguments = call.arguments
  var options: ImportOptions = ImportOptions(
    format: try given.choice("format") ?? FileFormat(path: call.positionals[1]))
  (options.idColumn, options.sectionColumn) = (given.text("id-column"), given.text("section-column"))
  options.encoding = try given.text("encoding").map { name in
    guard let encoding = TextEncoding(rawValue: name) else {
      throw UsageError("--encoding must be a name that iconv -l lists, such as windows-1250, not \(quoted(name))")
    }
    return encoding
  }
  try given.exclude("header-line", "no-header")
  options.headerLine = try given.text("header-line").map { text in
    guard let line = Int(text), line > 0 else {
      throw UsageError("--header-line counts from 1, so it cannot be \(quoted(text)); for no header, give --no-header")
    }
    return line
  }
  (options.hasHeader, options.itemsKey) = (!given.has("no-header"), given.text("items"))
  options.names = .flags
  options.usesQuotes = !given.has("no-quotes")
  if let text = given.text("delimiter") {
    guard text.count == 1 || text == "tab" || text == "\\t" else {
      throw UsageError("--delimiter must be one character or \"tab\", not \(quoted(text))")
    }
    options.delimiter = text.count == 1 ? text.first : "\t"
  }
  return options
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
    options.example = try call.store(.read).read {
      try $0.exists(call.target) ? $0.items(in: call.target, range: 0..<1).first?.value : nil
    }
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
