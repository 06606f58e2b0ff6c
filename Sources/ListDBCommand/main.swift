import ListDB

#if canImport(Darwin)
  import Darwin
#else
  import Glibc
#endif

/// Runs the command line and returns the exit status. The store is closed by then.
@MainActor
func run() -> Int32 {
  let words: [String] = Array(CommandLine.arguments.dropFirst())
  let console: Console = Console(wantsJSON: words.prefix { $0 != "--" }.contains("--json"))
  var topic: String?
  do {
    try refuseArgumentsThatAreNotText()
    let arguments: Arguments = try Arguments(words)
    topic = arguments.command?.name ?? arguments.group
    if arguments.has("version") {
      try console.line("listdb \(ListStore.version)")
    } else if arguments.has("help") {
      try console.line(Help.page(about: arguments))
    } else if let command = arguments.command {
      guard command.arity.contains(arguments.positionals.count) else {
        let extra: String? = arguments.positionals.dropFirst(command.arity.upperBound).first
        throw UsageError(
          "\(extra.map { "unexpected argument \(quoted($0))" } ?? "missing argument"); usage: listdb \(command.name) \(command.usage)"
        )
      }
      try command.run(Invocation(arguments: arguments, console: console))
    } else {
      throw UsageError(
        arguments.group.map { "\($0) needs one of \(Command.words(after: $0).joined(separator: ", "))" }
          ?? "no command was given")
    }
    try console.flush()
    return 0
  } catch let error as UsageError {
    console.fail(
      ListDBError(ListDBError.Code(rawValue: "usage"), error.message),
      hint: "Run \"listdb help\(topic.map { " \($0)" } ?? "")\" for help.")
    return 2
  } catch ListDBError.Code.suspended {
    // Only `closeWhenInterrupted` suspends the store, and it is about to end the process by the signal that it caught.
    while true { pause() }
  } catch {
    console.fail(ListDBError(wrapping: error))
    return 1
  }
}

/// `CommandLine.arguments` would quietly replace bytes that are not UTF-8.
func refuseArgumentsThatAreNotText() throws {
  for position in 1..<max(1, Int(CommandLine.argc)) {
    guard let argument = CommandLine.unsafeArgv[position], String(validatingCString: argument) == nil else { continue }
    throw ListDBError(.invalidInput, "argument \(position), \(quoted(String(cString: argument))), is not UTF-8")
  }
}

// A closed pipe ends us quietly, as it does any filter. A file-size limit should be an error, not a kill.
signal(SIGPIPE, SIG_DFL)
signal(SIGXFSZ, SIG_IGN)
// If our parent ignores this one, the system would discard the exit status of the commands that we run.
signal(SIGCHLD, SIG_DFL)
exit(run())
