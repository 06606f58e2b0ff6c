/// One row of the table of commands, from which parsing, help, completions and the man page all come.
struct Command: Sendable {
  /// One word, or two for a command in a group.
  let name: String
  /// What follows the name in a usage line.
  let usage: String
  let summary: String
  var details: String = ""
  /// How many arguments it takes besides options.
  let arity: ClosedRange<Int>
  var options: [Option] = []
  let examples: [String]
  let run: @MainActor (Invocation) throws -> Void

  var words: [String] { name.split(separator: " ").map(String.init) }

  private static let shellWords: [String: String] = ["lists": "ls", "list": "ls", "remove": "rm", "move": "mv"]

  /// Its name and, if it has one, its alias, in which the last word is the shell's for the same job.
  var names: [String] {
    var words: [String] = words
    guard let short = Command.shellWords[words.removeLast()] else { return [name] }
    return [name, (words + [short]).joined(separator: " ")]
  }

  /// The summary and the details, for its page of help.
  var text: String {
    (["\(summary).", details] + names.dropFirst().map { "Its alias is \($0)." }).filter { !$0.isEmpty }.joined(
      separator: " ")
  }

  /// Whether the first argument names a list, so that a shell can complete it.
  var takesList: Bool { ["TARGET", "[TARGET", "LIST"].contains { usage.hasPrefix($0) } }

  static let groups: KeyValuePairs<String, [Command]> = [
    "Items": itemCommands, "Reading": readingCommands, "Lists, sections and slices": structureCommands,
    "Queries": queryCommands,
    "Files": fileCommands, "The feed and history": feedCommands, "The store": storeCommands, "Help": helpCommands,
  ]

  static let all: [Command] = groups.flatMap(\.value)

  /// The words that may come first, or after a group such as `section`. A group's name comes once for each command.
  static func words(after group: String?) -> [String] {
    let names: [[String]] = all.flatMap(\.names).map { $0.split(separator: " ").map(String.init) }
    return names.compactMap { group == nil ? $0[0] : $0[0] == group ? $0[1] : nil }
  }
}

struct Option: Sendable {
  let name: String
  /// The placeholder of its value, or `nil` for a flag.
  let value: String?
  let help: String
  var choices: [String] = []
  var isRepeatable: Bool = false

  init(_ name: String, _ value: String? = nil, _ help: String, choices: [String] = [], isRepeatable: Bool = false) {
    self.name = name
    self.value = value
    self.help = help
    self.choices = choices
    self.isRepeatable = isRepeatable
  }

  var synopsis: String { "--\(name)" + (value.map { " \($0)" } ?? "") }

  static let global: [Option] = [
    Option("db", "PATH", "The store. Else $LISTDB_PATH, else listdb/lists.db under the XDG data folder"),
    Option("json", nil, "Print JSON Lines, and errors as JSON"),
    Option(
      "durability", "LEVEL", "full (default) survives power loss; normal survives a crash", choices: ["full", "normal"]),
    Option("if-revision", "N", "Fail if another writer has changed the list after revision N"),
    Option("author", "NAME", "Who is writing. Else $LISTDB_AUTHOR"),
    Option("timeout", "SECONDS", "How long to wait for the write lock (default 10)"),
    Option("help", nil, "Show help"),
    Option("version", nil, "Show the version"),
  ]
}

/// The command line was wrong: exit status 2.
struct UsageError: Error {
  let message: String

  init(_ message: String) { self.message = message }
}
