import ListDB
import ListDBCommandLine

extension Option {
  fileprivate static let changedItem: Option = .init(
    "id", "ID", "Only commits that inserted, moved, changed or removed this item, and in text only its lines")
}

extension Invocation {
  /// Which changes `log` or `tail` is to give.
  func changeFilter() throws -> ChangeFilter {
    guard !arguments.has("author") else {
      throw UsageError("--author says who is writing, and this command only reads; for one author's commits, give --by")
    }
    var filter: ChangeFilter = .init(id: arguments.text("id"), author: arguments.text("by"))
    (filter.since, filter.until) = try (arguments.time("since")?.lowerBound, arguments.time("until")?.upperBound)
    guard filter.since ?? .min <= filter.until ?? .max else { throw UsageError("--since is later than --until") }
    return filter
  }
}

let feedCommands: [Command] = [
  Command(
    name: "tail", usage: "[TARGET] [--resume NAME -- COMMAND...]",
    summary: "Follow the feed of a target, or of every list",
    details: """
      It waits for a store or list that is missing. If it cannot go on from where it was, it says so with a reset. A \
      COMMAND is run, without a shell, for each change, with the JSON line on its standard input, which it need not \
      read. If it fails, tail stops, and the next run under that name begins with the same commit. A signal that ends \
      tail is passed on to the COMMAND, which is given 2 seconds to end. A name is for one target, and listdb info \
      gives the revision that it has got to. If its place has left the history, the reset is followed by the commits \
      that are still kept. With --snapshot, or if a running tail falls so far behind, it goes on from the latest \
      commit.
      """,
    arity: 0...Int.max,
    options: [
      Option("from", "N|CURSOR", "Start after this revision or cursor. With --resume, only if the name is new"),
      Option("snapshot", nil, "Start with the contents, and give them again after a reset"),
      Option("snapshot-if-needed", nil, "The same, but not when going on from a whole cursor"),
      Option("no-follow", nil, "Stop at the latest commit"),
      Option("last", "N", "Follow a window on the last N items, starting with them"), .changedItem,
      Option("by", "NAME", "Only commits by this author"),
      Option(
        "resume", "NAME",
        "Keep the cursor in the store under this name, and go on from it. One process uses a name at a time"),
      Option("forget", nil, "With --resume, delete the name's cursor and do nothing else"),
    ],
    examples: [
      "listdb tail todo", "listdb tail --from 0 --no-follow --json", "listdb tail todo --id report --by daemon",
      "listdb tail todo --resume audit -- tee -a audit.jsonl",
    ]
  ) { call in
    var tail: Tail = try .init(call: call)
    try tail.run()
  },
  Command(
    name: "log", usage: "[TARGET]", summary: "Print past commits, oldest first",
    details: """
      A TIME is an age (90s, 10m, 1h30m, 3d, 1w), a time today (14:30), a date, or a date and time. It is local unless \
      it ends in Z or an offset. Times are found by binary search, so if the clock was set back across one, commits \
      near it may be left out.
      """,
    arity: 0...1,
    options: [
      .changedItem, Option("by", "NAME", "Only commits by this author"),
      Option("since", "TIME", "Only commits at this time or later"),
      Option(
        "until", "TIME", "Only commits at this time or earlier, to the end of the day, minute or second that it names"),
      Option("last", "N", "Only the last N that match"),
    ],
    examples: ["listdb log todo --last 5", "listdb log todo --id report", "listdb log --since 10m"]
  ) { call in
    let target: Target? = call.positionals.first.map { Target($0) }
    let filter: ChangeFilter = try call.changeFilter()
    let last: Int? = try call.arguments.count("last")
    let store: ListStore = try call.store(.read)
    if let target, try store.read({ try $0.revision(of: target.list) }) == 0 {
      throw ListDBError(.notFound, "there is no list \(quoted(target.list))")
    }
    let trimmed: Int? = try store.history(of: target, matching: filter, last: last) { change in
      try call.console.change(change, ofItem: filter.id) { change.json }
    }
    try call.console.flush()
    if let trimmed {
      call.console.note("commits up to revision \(trimmed) are no longer kept, so the log starts after them")
    }
  },
  Command(
    name: "diff", usage: "TARGET A [B]", summary: "Print the net change from revision A to B, by default the latest",
    arity: 2...3,
    examples: ["listdb diff todo 1"]
  ) { call in
    let revisions: [Int] = try call.positionals.dropFirst().map { try Arguments.count($0, for: "a revision") }
    try call.read(atRevision: revisions.dropFirst().first) { reader in
      let change: ListChange = try reader.changes(in: call.target, since: revisions[0])
      if change.isEmpty { _ = try reader.count(of: call.target) }
      guard !call.console.wantsJSON else {
        return try call.console.json(change.json(adding: [("from", JSON(int: revisions[0]))]))
      }
      try ChangeText(console: call.console).write(body: change)
    }
  },
  Command(
    name: "undo", usage: "LIST", summary: "Take back your latest commit to a list",
    details: """
      It takes back the latest commit by the same --author that is not yet undone, as revert would, and leaves what others \
      have written since. One that spans lists is taken back whole. For anyone else's commit, use revert.
      """,
    arity: 1...1,
    examples: ["listdb undo todo"]
  ) { call in
    try call.edit(call.target) { try $0.undo(call.target) }
  },
  Command(
    name: "redo", usage: "LIST", summary: "Take back your latest undo in a list",
    details: "Any other edit to the list by the same --author clears what could be redone.",
    arity: 1...1, examples: ["listdb undo todo && listdb redo todo"]
  ) { call in
    try call.edit(call.target) { try $0.redo(call.target) }
  },
  Command(
    name: "revert", usage: "REVISION", summary: "Reverse any commit that is still kept",
    details: """
      It is a new commit, and leaves what has been written since. An update restores only the fields that it changed. If a \
      later edit changed the same field, or moved or removed the item, it fails with conflict and changes nothing.
      """,
    arity: 1...1, options: [.dryRun], examples: ["listdb add todo Oops && listdb revert 3 --dry-run"]
  ) { call in
    let revision: Int = try Arguments.count(call.positionals[0], for: "the revision")
    try call.edit(nil) { writer in
      writer.reportEveryList()
      try writer.revert(revision)
    }
  },
]
