import ListDB
import ListDBCommandLine

extension Option {
  fileprivate static let changedItem: Option = .init(
    "id", "ID", "Only commits that inserted, moved, changed or removed this item, and in text only its lines")
}

extension Invocation {
  fileprivate func historyFilter() throws -> ChangeFilter {
    var filter: ChangeFilter = .init(id: arguments.text("id"), author: arguments.text("by") ?? arguments.text("author"))
    (filter.since, filter.until) = try (arguments.time("since")?.lowerBound, arguments.time("until")?.upperBound)
    guard filter.since ?? .min <= filter.until ?? .max else { throw UsageError("--since is later than --until") }
    return filter
  }
}

let feedCommands: [Command] = [
  Command(
    name: "tail", usage: "[TARGET] [--resume NAME [-- COMMAND...]]",
    summary: "Follow the feed of a target, or of every list",
    details: """
      It creates the store and waits for the list. If it cannot go on from where it was, it says so with a reset. A \
      COMMAND is run, without a shell, for each change, with the JSON line on its standard input. If it fails, tail \
      stops, and the next run under that name begins with the same commit.
      """,
    arity: 0...Int.max,
    options: [
      Option("from", "N|CURSOR", "Start after this revision or cursor. With --resume, only if the name is new"),
      Option("snapshot", nil, "Start with the contents, and give them again after a reset"),
      Option("snapshot-if-needed", nil, "The same, but not when going on from a whole cursor"),
      Option("no-follow", nil, "Stop at the latest commit"),
      Option("last", "N", "Follow a window on the last N items, starting with them"), .changedItem,
      Option("by", "NAME", "Only commits by this author"),
      Option("resume", "NAME", "Keep the cursor in the store under this name, and go on from it"),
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
      A TIME is an age (90s, 10m, 2h, 3d, 1w), a time today (14:30), a date, or a date and time. It is local unless it \
      ends in Z or an offset.
      """,
    arity: 0...1,
    options: [
      .changedItem, Option("by", "NAME", "Only commits by this author; --author means the same here"),
      Option("since", "TIME", "Only commits at this time or later"),
      Option(
        "until", "TIME", "Only commits at this time or earlier, to the end of the day, minute or second that it names"),
      Option("last", "N", "Only the last N that match"),
    ],
    examples: ["listdb log todo --last 5", "listdb log todo --id report", "listdb log --since 10m"]
  ) { call in
    let target: Target? = call.positionals.first.map { Target($0) }
    let filter: ChangeFilter = try call.historyFilter()
    let last: Int? = try call.arguments.count("last")
    let store: ListStore = try call.store(.read)
    if let target, try store.read({ try $0.revision(of: target.list) }) == 0 {
      throw ListDBError(.notFound, "there is no list \(quoted(target.list))")
    }
    var isEmpty: Bool = true
    defer {
      if isEmpty, let oldest = try? store.info().oldestRevision, oldest > 0 {
        call.console.note("commits up to revision \(oldest) are no longer kept")
      }
    }
    try store.history(of: target, matching: filter, last: last) { change in
      isEmpty = false
      try call.console.change(change, ofItem: filter.id) { change.json }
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
    name: "undo", usage: "LIST", summary: "Reverse the list's latest commit that is not yet undone",
    details:
      "It is a new commit. One that spans lists is undone whole, or refused if one of the others has changed since.",
    arity: 1...1,
    examples: ["listdb undo todo"]
  ) { call in
    try call.edit(call.target) { try $0.undo(call.target.wholeList()) }
  },
  Command(
    name: "redo", usage: "LIST", summary: "Reverse the list's latest undo",
    details: "Any other edit to the list clears what could be redone.",
    arity: 1...1, examples: ["listdb undo todo && listdb redo todo"]
  ) { call in
    try call.edit(call.target) { try $0.redo(call.target.wholeList()) }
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
  Command(
    name: "replay", usage: "[FILE]", summary: "Keep a copy of another store from its tail --json --snapshot",
    details:
      """
      The source's cursor is saved with each commit, so a restart or a repeated line loses and repeats nothing. A gap is \
      an error. Each commit keeps its author, unless --author is given.
      """,
    arity: 0...1,
    options: [
      Option("cursor", nil, "Print the cursor to give tail --from. It is a bare revision if the copy is new or edited"),
      Option("as", "LIST", "Keep the feed's one list under this name"),
      Option("name", "NAME", "Which source this is, if several are copied into one store. By default, as --as says"),
      Option("allow-empty", nil, "Let the snapshot of an empty, unrelated store drop the copy's lists"),
    ],
    examples: [
      "listdb tail todo --json --snapshot-if-needed --no-follow --from \"$(listdb --db copy.db replay --cursor)\" | listdb --db copy.db replay",
      "listdb tail todo --json --snapshot --no-follow | listdb --db hub.db replay --as laptop-todo",
    ]
  ) { call in
    let listName: String? = try call.arguments.text("as").map { try Target($0).wholeList() }
    let name: String = call.arguments.text("name") ?? listName ?? "default"
    guard !call.arguments.has("cursor") else {
      var cursor: Cursor = Cursor(revision: 0)
      do {
        cursor = try Replica(store: call.store(.read), name: name).start()
      } catch ListDBError.Code.storeMissing {}
      guard call.console.wantsJSON else { return try call.console.line(cursor.description) }
      return try call.console.json(["cursor": JSON(string: cursor.description), "revision": JSON(int: cursor.revision)])
    }
    let file: OpenFile = try call.input(call.positionals.first ?? "-")
    let replica: Replica = Replica(store: try call.store(.create), name: name)
    replica.listName = listName
    replica.keepsAuthors = !call.arguments.has("author")
    replica.allowsEmptySource = call.arguments.has("allow-empty")
    replica.emptySourceRemedy = "give --allow-empty"
    replica.nameOption = "--name"
    replica.didOverwriteEdits = call.console.noteOverwritten
    try replica.replay {
      try file.read(upTo: ByteReader.chunkSize)
    } didCommit: { cursor, receipt in
      guard call.console.wantsJSON else { return }
      try call.console.json([
        "revision": JSON(int: receipt.revision), "changed": JSON(bool: receipt.changed),
        "cursor": JSON(string: cursor.description),
      ])
      try call.console.flush()
    }
  },
]
