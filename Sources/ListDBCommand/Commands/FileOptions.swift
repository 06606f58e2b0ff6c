import ListDB
import ListDBCommandLine

extension Option {
  /// How to read a file, for `import` and `sync`.
  static let reading: [Option] = [
    Option("id-column", "NAME", "The column that holds ids (default: one called id), or for an import '' for none"),
    Option("section-column", "NAME", "The column that holds sections"),
    Option(
      "type", "COLUMN=TYPE",
      "A column's type: \(ColumnType.allCases.map(\.rawValue).joined(separator: ", ")); may be repeated",
      isRepeatable: true),
    Option("text", nil, "Keep all of a table's other columns as text"),
    Option(
      "encoding", "NAME", "Any that iconv knows (default: UTF-8, or what a byte order mark says)",
      choices: TextEncoding.allCases.map(\.rawValue)),
    Option("delimiter", "CHARACTER", "What separates cells; \"tab\" for a tab"),
    Option("header-line", "N", "The line of a table's header, counted from 1"),
    Option("no-quotes", nil, "Double quotes in a table are plain text"),
    Option("stray-quotes", nil, "A quoted cell may have quotes in it that are not doubled"),
  ]
  static let prefer: Option = .init(
    "prefer", "SIDE", "Who wins where both have changed the same thing: file or store",
    choices: SyncSide.allCases.map(\.rawValue))
}

extension OptionNames {
  /// The library's options as flags.
  static var flags: OptionNames {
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
    names.strayQuotes = "--stray-quotes"
    names.tsvOrLines = "--format tsv or --format lines"
    (names.preferFile, names.preferStore) = ("--prefer file", "--prefer store")
    names.allowEmpty = "--allow-empty"
    names.type = { column, type in
      let isPlain: Bool = column.utf8.allSatisfy { $0.isAlphanumeric || $0 >= 0x80 || "_-.".utf8.contains($0) }
      return "--type "
        + (isPlain
          ? "\(column)=\(type.rawValue)"
          : "'\(column.split(separator: "'", omittingEmptySubsequences: false).joined(separator: "'\\''"))=\(type.rawValue)'")
    }
    return names
  }
}

@MainActor
func importOptions(_ call: Invocation) throws -> ImportOptions {
  let given: Arguments = call.arguments
  var options: ImportOptions = ImportOptions(format: try given.choice("format"))
  options.path = call.positionals[1]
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
  try given.exclude("no-quotes", "stray-quotes")
  (options.usesQuotes, options.allowsStrayQuotes) = (!given.has("no-quotes"), given.has("stray-quotes"))
  options.keepsText = given.has("text")
  for text in given.texts("type") {
    guard let sign = text.lastIndex(of: "="), let type = ColumnType(rawValue: text[sign...].dropFirst().lowercased())
    else {
      let types: String = ColumnType.allCases.map(\.rawValue).joined(separator: ", ")
      throw UsageError("--type takes a column, = and one of \(types), not \(quoted(text))")
    }
    options.types[String(text[..<sign])] = type
  }
  if let text = given.text("delimiter") {
    guard text.count == 1 || text == "tab" || text == "\\t" else {
      throw UsageError("--delimiter must be one character or \"tab\", not \(quoted(text))")
    }
    options.delimiter = text.count == 1 ? text.first : "\t"
  }
  return options
}
