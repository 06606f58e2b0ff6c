import ListDB

/// Help for the terminal, and the man page.
enum Help {
  static let tagline: String = "keep lists in a SQLite file, and follow their changes from any process"

  static let basics: String = """
    A TARGET is LIST, LIST/SECTION or LIST@SLICE. Indices start at 0 and count within the target. \
    A RANGE is A..B or A..<B, and leaves B out.
    """

  static let exitStatus: String =
    "0 if done; 1 if it failed, with nothing changed (but for earlier lines of apply, replay or tail --resume); 2 for wrong usage."

  static let environment: KeyValuePairs<String, String> = [
    "LISTDB_PATH": "The store, unless --db is given", "LISTDB_AUTHOR": "Who is writing, unless --author is given",
    "LISTDB_POLL": "If set, look for changes 20 times a second instead of waiting for a signal",
    "NO_COLOR": "If set, print no colours", "VISUAL, EDITOR": "The editor for listdb edit",
    "TMPDIR": "Where large input and output wait",
  ]

  /// The page of the command or group that is named, or else the overview.
  static func page(about topic: Arguments) -> String {
    topic.command.map(page(for:)) ?? topic.group.map(page(forGroup:)) ?? overview
  }

  private static var overview: String {
    var lines: [String] =
      ["listdb: \(tagline)", "", "Usage: listdb [OPTION...] COMMAND [ARGUMENT...]", ""] + wrap(basics)
    for (title, commands) in Command.groups {
      lines +=
        ["", "\(title):"]
        + columns(
          commands.map { ($0.name, $0.summary + $0.names.dropFirst().map { " (or \($0))" }.joined()) }, width: 19)
    }
    lines +=
      ["", "Options, before or after the command:"] + columns(Option.global.map { ($0.synopsis, $0.help) }, width: 19)
    return (lines + ["", "Run \"listdb help COMMAND\" for its options and examples."]).joined(separator: "\n")
  }

  private static func page(for command: Command) -> String {
    var lines: [String] =
      ["Usage: listdb \(command.name) \(command.usage)".trimmed, ""] + wrap(command.text)
    if command.usage.contains("TARGET") || command.usage.contains("RANGE") { lines += [""] + wrap(basics) }
    if !command.options.isEmpty {
      lines += ["", "Options:"] + columns(command.options.map { ($0.synopsis, $0.help) }, width: 21)
    }
    lines += ["", "Examples:"] + command.examples.map { "  \($0)" }
    return (lines + ["", "Run \"listdb help\" for the options that every command takes."]).joined(separator: "\n")
  }

  private static func page(forGroup group: String) -> String {
    Command.all.filter { $0.words[0] == group }.map(page(for:)).joined(separator: "\n\n")
  }

  static var manual: String {
    func roff(_ text: String) -> String {
      "\\&" + text.replacing("\\", with: "\\e").replacing("-", with: "\\-").replacing("'", with: "\\(aq")
    }
    func entry(_ term: String, _ text: String) -> [String] { [".TP", "\\fB\(roff(term))\\fR", roff(text)] }
    var lines: [String] = [
      ".TH LISTDB 1 \"\" \"listdb \(ListStore.version)\" \"User Commands\"", ".SH NAME", "listdb \\- \(tagline)",
      ".SH SYNOPSIS",
      "\\fBlistdb\\fR [\\fIOPTION\\fR...] \\fICOMMAND\\fR [\\fIARGUMENT\\fR...]", ".SH DESCRIPTION", roff(basics),
      ".SH OPTIONS",
    ]
    lines += Option.global.flatMap { entry($0.synopsis, $0.help) }
    for (title, commands) in Command.groups {
      lines.append(".SH \"\(title.uppercased())\"")
      for command in commands {
        lines +=
          entry("listdb \(command.name) \(command.usage)", command.text) + [".RS"]
        lines +=
          command.options.flatMap { entry($0.synopsis, $0.help) } + [".PP", ".nf"] + command.examples.map(roff) + [
            ".fi", ".RE",
          ]
      }
    }
    lines += [".SH ENVIRONMENT"] + environment.flatMap { entry($0.key, $0.value) }
    return (lines + [".SH \"EXIT STATUS\"", roff(exitStatus)]).joined(separator: "\n")
  }

  private static func columns(_ rows: [(String, String)], width: Int) -> [String] {
    rows.flatMap { term, text in
      wrap(text, to: 76 - width).enumerated().map { "  " + ($0 == 0 ? term : "").padded(to: width) + "  " + $1 }
    }
  }

  private static func wrap(_ text: String, to width: Int = 80) -> [String] {
    var lines: [String] = []
    for word in text.split(separator: " ") {
      if let last = lines.last, last.count + word.count < width {
        lines[lines.count - 1] += " " + word
      } else {
        lines.append(String(word))
      }
    }
    return lines
  }
}

let helpCommands: [Command] = [
  Command(name: "help", usage: "[COMMAND]", summary: "Show help", arity: 0...2, examples: ["listdb help add"]) { call in
    try call.console.line(Help.page(about: Arguments(call.positionals)))
  },
  Command(
    name: "manual", usage: "", summary: "Print the man page", arity: 0...0, examples: ["listdb manual | man -l -"]
  ) { call in
    try call.console.line(Help.manual)
  },
  Command(
    name: "completions", usage: "bash|zsh|fish", summary: "Print completions for a shell", arity: 1...1,
    examples: ["listdb completions bash > ~/.local/share/bash-completion/completions/listdb"]
  ) { call in
    try call.console.line(Completions.script(for: call.positionals[0]))
  },
]
