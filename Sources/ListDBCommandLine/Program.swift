import ListDB

#if canImport(Darwin)
  import Darwin
#else
  import Glibc
#endif

/// A program of ours, as the table from which its parsing, help, completions and man page all come.
package struct Program: Sendable {
  package let name: String
  let tagline: String
  /// What a reader of the overview needs to know first.
  let basics: String
  let groups: KeyValuePairs<String, [Command]>
  package let commands: [Command]
  /// The options that every command takes.
  package let options: [Option]
  let environment: KeyValuePairs<String, String>
  let exitStatus: String
  /// Words that people try for a command, and the command that they mean.
  package var synonyms: [String: String] = [:]
  /// The errors that have an exit status other than 1.
  package var statuses: [ListDBError.Code: Int32] = [:]
  /// What every remark and error passes through.
  package var hideSecrets: @Sendable (String) -> String = { $0 }

  package init(
    name: String, tagline: String, basics: String, groups: KeyValuePairs<String, [Command]>, options: [Option],
    environment: KeyValuePairs<String, String>, exitStatus: String
  ) {
    (self.name, self.tagline, self.basics, self.groups) = (name, tagline, basics, groups)
    (self.options, self.environment, self.exitStatus) = (options + [.help, .version], environment, exitStatus)
    commands = groups.flatMap(\.value)
  }

  /// The words that may come first, or after a group such as `section`. A group's name comes once for each command.
  package func words(after group: String?) -> [String] {
    let names: [[String]] = commands.flatMap(\.names).map { $0.split(separator: " ").map(String.init) }
    return names.compactMap { group == nil ? $0[0] : $0[0] == group ? $0.dropFirst().first : nil }
  }

  @MainActor
  package func main() -> Never {
    // A closed pipe ends us quietly, as it does any filter. A file-size limit should be an error, not a kill.
    signal(SIGPIPE, SIG_DFL)
    signal(SIGXFSZ, SIG_IGN)
    // If our parent ignores this one, the system would discard the exit status of the commands that we run.
    signal(SIGCHLD, SIG_DFL)
    exit(run())
  }

  /// Runs the command line and returns the exit status. The store is closed by then.
  @MainActor
  private func run() -> Int32 {
    let words: [String] = Array(CommandLine.arguments.dropFirst())
    let console: Console = .init(for: self, wantsJSON: words.prefix { $0 != "--" }.contains("--json"))
    var topic: String?
    do {
      try refuseArgumentsThatAreNotText()
      let arguments: Arguments = try .init(words, for: self)
      topic = arguments.command?.name ?? arguments.group
      if arguments.has("version") {
        try console.line("\(name) \(ListStore.version)")
      } else if arguments.has("help") {
        try console.line(page(about: arguments))
      } else if let command = arguments.command {
        guard command.arity.contains(arguments.positionals.count) else {
          let extra: String? = arguments.positionals.dropFirst(command.arity.upperBound).first
          throw UsageError(
            "\(extra.map { "unexpected argument \(quoted($0))" } ?? "missing argument"); usage: \(name) \(command.name) \(command.usage)"
          )
        }
        try command.run(Invocation(arguments: arguments, console: console))
      } else {
        throw UsageError(
          arguments.group.map { "\($0) needs one of \(self.words(after: $0).joined(separator: ", "))" }
            ?? "no command was given")
      }
      try console.flush()
      return 0
    } catch let error as UsageError {
      console.fail(
        ListDBError(ListDBError.Code(rawValue: "usage"), error.message),
        hint: "Run \"\(name) help\(topic.map { " \($0)" } ?? "")\" for help.")
      return 2
    } catch let failure as PartialFailure {
      console.fail(failure.cause, committed: failure.committed)
      return statuses[failure.cause.code] ?? PartialFailure.status
    } catch ListDBError.Code.suspended {
      // Only `closeWhenInterrupted` suspends the store, and it is about to end the process by the signal that it caught.
      while true { pause() }
    } catch {
      let error: ListDBError = .init(wrapping: error)
      console.fail(error)
      return statuses[error.code] ?? 1
    }
  }

  /// `CommandLine.arguments` would quietly replace bytes that are not UTF-8.
  private func refuseArgumentsThatAreNotText() throws {
    for position in 1..<max(1, Int(CommandLine.argc)) {
      guard let argument = CommandLine.unsafeArgv[position], String(validatingCString: argument) == nil else {
        continue
      }
      throw ListDBError(.invalidInput, "argument \(position), \(quoted(String(cString: argument))), is not UTF-8")
    }
  }
}
