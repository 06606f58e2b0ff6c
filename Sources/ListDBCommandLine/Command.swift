/// One row of the table of commands, from which parsing, help, completions and the man page all come.
package struct Command: Sendable {
  /// One word, or two for a command in a group.
  package let name: String
  /// What follows the name in a usage line.
  package let usage: String
  package let summary: String
  package let details: String
  /// How many arguments it takes besides options.
  package let arity: ClosedRange<Int>
  package let options: [Option]
  package let examples: [String]
  package let run: @MainActor (Invocation) throws -> Void

  package init(
    name: String, usage: String, summary: String, details: String = "", arity: ClosedRange<Int>, options: [Option] = [],
    examples: [String], run: @escaping @MainActor (Invocation) throws -> Void
  ) {
    (self.name, self.usage, self.summary, self.details) = (name, usage, summary, details)
    (self.arity, self.options, self.examples, self.run) = (arity, options, examples, run)
  }

  package var words: [String] { name.split(separator: " ").map(String.init) }

  private static let shellWords: [String: String] = ["lists": "ls", "list": "ls", "remove": "rm", "move": "mv"]

  /// Its name and, if it has one, its alias, in which the last word is the shell's for the same job.
  package var names: [String] {
    var words: [String] = words
    guard let short = Command.shellWords[words.removeLast()] else { return [name] }
    return [name, (words + [short]).joined(separator: " ")]
  }

  /// The summary and the details, for its page of help.
  package var text: String {
    (["\(summary).", details] + names.dropFirst().map { "Its alias is \($0)." }).filter { !$0.isEmpty }.joined(
      separator: " ")
  }

  /// Whether the first argument names a list, so that a shell can complete it.
  package var takesList: Bool { ["TARGET", "[TARGET", "LIST"].contains { usage.hasPrefix($0) } }
}

package struct Option: Sendable {
  package let name: String
  /// The placeholder of its value, or `nil` for a flag.
  package let value: String?
  package let help: String
  package var choices: [String] = []
  package var isRepeatable: Bool = false

  package init(
    _ name: String, _ value: String? = nil, _ help: String, choices: [String] = [], isRepeatable: Bool = false
  ) {
    self.name = name
    self.value = value
    self.help = help
    self.choices = choices
    self.isRepeatable = isRepeatable
  }

  package var synopsis: String { "--\(name)" + (value.map { " \($0)" } ?? "") }

  package static let db: Option = .init(
    "db", "PATH", "The store. Else $LISTDB_PATH, else listdb/lists.db under the XDG data folder")
  package static let json: Option = .init("json", nil, "Print JSON Lines, and errors as JSON")
  package static let durability: Option = .init(
    "durability", "LEVEL", "full (default) survives power loss; normal survives a crash", choices: ["full", "normal"])
  package static let author: Option = .init("author", "NAME", "Who is writing. Else $LISTDB_AUTHOR")
  package static let newSource: Option = .init(
    "new-source", nil, "Copy from another store than before. Copies that it lacks become this store's own")
  package static let help: Option = .init("help", nil, "Show help")
  package static let version: Option = .init("version", nil, "Show the version")
}

/// The command line was wrong: exit status 2.
package struct UsageError: Error {
  package let message: String

  package init(_ message: String) { self.message = message }
}
