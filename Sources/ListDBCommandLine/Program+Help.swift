import ListDB

/// Help for the terminal, and the man page.
extension Program {
  /// The page of the command or group that is named, or else the overview.
  func page(about topic: Arguments) -> String {
    topic.command.map(page(for:)) ?? topic.group.map(page(forGroup:)) ?? overview
  }

  private var overview: String {
    var lines: [String] =
      ["\(name): \(tagline)", "", "Usage: \(name) [OPTION...] COMMAND [ARGUMENT...]", ""] + wrap(basics)
    for (title, commands) in groups {
      lines +=
        ["", "\(title):"]
        + columns(
          commands.map { ($0.name, $0.summary + $0.names.dropFirst().map { " (or \($0))" }.joined()) }, width: 19)
    }
    lines +=
      ["", "Options, before or after the command:"] + columns(options.map { ($0.synopsis, $0.help) }, width: 19)
    return (lines + ["", "Run \"\(name) help COMMAND\" for its options and examples."]).joined(separator: "\n")
  }

  private func page(for command: Command) -> String {
    var lines: [String] =
      ["Usage: \(name) \(command.name) \(command.usage)".trimmed, ""] + wrap(command.text)
    if command.usage.contains("TARGET") || command.usage.contains("RANGE") { lines += [""] + wrap(basics) }
    if !command.options.isEmpty {
      lines += ["", "Options:"] + columns(command.options.map { ($0.synopsis, $0.help) }, width: 21)
    }
    lines += ["", "Examples:"] + command.examples.map { "  \($0)" }
    return (lines + ["", "Run \"\(name) help\" for the options that every command takes."]).joined(separator: "\n")
  }

  private func page(forGroup group: String) -> String {
    commands.filter { $0.words[0] == group }.map(page(for:)).joined(separator: "\n\n")
  }

  private var manual: String {
    func roff(_ text: String) -> String {
      "\\&" + text.replacing("\\", with: "\\e").replacing("-", with: "\\-").replacing("'", with: "\\(aq")
    }
    func entry(_ term: String, _ text: String) -> [String] { [".TP", "\\fB\(roff(term))\\fR", roff(text)] }
    var lines: [String] = [
      ".TH \(name.uppercased()) 1 \"\" \"listdb \(ListStore.version)\" \"User Commands\"", ".SH NAME",
      "\(name) \\- \(tagline)",
      ".SH SYNOPSIS",
      "\\fB\(name)\\fR [\\fIOPTION\\fR...] \\fICOMMAND\\fR [\\fIARGUMENT\\fR...]", ".SH DESCRIPTION", roff(basics),
      ".SH OPTIONS",
    ]
    lines += options.flatMap { entry($0.synopsis, $0.help) }
    for (title, commands) in groups {
      lines.append(".SH \"\(title.uppercased())\"")
      for command in commands {
        lines +=
          entry("\(name) \(command.name) \(command.usage)", command.text) + [".RS"]
        lines +=
          command.options.flatMap { entry($0.synopsis, $0.help) } + [".PP", ".nf"] + command.examples.map(roff) + [
            ".fi", ".RE",
          ]
      }
    }
    lines += [".SH ENVIRONMENT"] + environment.flatMap { entry($0.key, $0.value) }
    return (lines + [".SH \"EXIT STATUS\"", roff(exitStatus)]).joined(separator: "\n")
  }

  /// The commands `help` and `manual` of the program with this name. `topic` is a command for the example.
  package static func helpCommands(of name: String, topic: String) -> [Command] {
    [
      Command(name: "help", usage: "[COMMAND]", summary: "Show help", arity: 0...2, examples: ["\(name) help \(topic)"])
      { call in
        let program: Program = call.arguments.program
        try call.console.line(program.page(about: Arguments(call.positionals, for: program)))
      },
      Command(
        name: "manual", usage: "", summary: "Print the man page", arity: 0...0, examples: ["\(name) manual | man -l -"]
      ) { call in
        try call.console.line(call.arguments.program.manual)
      },
    ]
  }

  private func columns(_ rows: [(String, String)], width: Int) -> [String] {
    rows.flatMap { term, text in
      wrap(text, to: 76 - width).enumerated().map { "  " + ($0 == 0 ? term : "").padded(to: width) + "  " + $1 }
    }
  }

  private func wrap(_ text: String, to width: Int = 80) -> [String] {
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
