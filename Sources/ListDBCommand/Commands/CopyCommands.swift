import ListDB
import ListDBCommandLine

let copyCommands: [Command] =
  [
    Command(
      name: "replay", usage: "[FILE]", summary: "Keep a copy of another store from its tail --json --snapshot",
      details:
        """
        The source's cursor is saved with each commit, so a restart or a repeated line loses and repeats nothing. A gap is \
        an error. Each commit keeps its author, unless --author is given. The store's own lists are never \
        overwritten. The copied ones are read-only, unless --editable is given.
        """,
      arity: 0...1,
      options: [
        Option("cursor", nil, "Print the cursor to give tail --from"),
        Option("editable", nil, "Let the copies be edited from now on, also offline. listdb outbox prints those edits"),
        Option("as", "LIST", "Keep the feed's one list under this name. It cannot be edited then"),
        Option("name", "NAME", "Which source this is, if several are copied into one store. By default, as --as says"),
        .newSource,
      ],
      examples: [
        "listdb tail todo --json --snapshot-if-needed --no-follow --from \"$(listdb --db copy.db replay --cursor)\" | listdb --db copy.db replay",
        "listdb tail todo --json --snapshot --no-follow | listdb --db hub.db replay --as laptop-todo",
      ]
    ) { call in
      try call.refusePrecondition()
      try call.arguments.exclude("editable", "as")
      let listName: String? = try call.arguments.text("as").map { try Target($0).wholeList() }
      let name: String = call.arguments.text("name") ?? listName ?? "default"
      try call.arguments.has("cursor") ? printCursor(of: name, for: call) : replay(as: listName, named: name, for: call)
    },
    outboxCommand, shareCommand,
    Command(
      name: "detach", usage: "LIST...", summary: "Make a copy an ordinary list of this store",
      details:
        "Stop its replay or follow first: one whose feed still has the list ends with conflict. The list keeps any edits that were waiting. If it was the last copy from its source, they are no longer sent.",
      arity: 1...Int.max,
      examples: ["listdb tail todo --json --snapshot --no-follow | listdb replay --as mine && listdb detach mine"]
    ) { call in
      let lists: [String] = try call.positionals.map { try Target($0).wholeList() }
      try call.store(.write).write(ifRevision: call.precondition) { writer in
        for list in lists { try writer.detach(list) }
      }
      try call.table(lists) {
        ["detached": JSON(string: $0)]
      } cells: {
        ["\($0.escaped()) is now this store's own"]
      }
    },
  ] + conflictCommands

@MainActor
private func printCursor(of name: String, for call: Invocation) throws {
  // No store can go on from this one, so each answers it with a reset to the present, and sends no history.
  var cursor: Cursor = .init(revision: 0, token: 0)
  do {
    cursor = try Replica(store: call.store(.read), name: name).cursor() ?? cursor
  } catch ListDBError.Code.storeMissing {}
  guard call.console.wantsJSON else { return try call.console.line(cursor.description) }
  try call.console.json(["cursor": JSON(string: cursor.description), "revision": JSON(int: cursor.revision)])
}

@MainActor
private func replay(as listName: String?, named name: String, for call: Invocation) throws {
  let file: OpenFile = try call.input(call.positionals.first ?? "-")
  // A feed that never comes makes no store.
  var first: [UInt8]? = try file.read(upTo: ByteReader.chunkSize)
  guard first != [] else { throw Replica.emptyFeed }
  let replica: Replica = .init(store: try call.store(.create), name: name, isEditable: call.arguments.has("editable"))
  replica.listName = listName
  replica.keepsAuthors = !call.arguments.has("author")
  replica.allowsNewSource = call.arguments.has("new-source")
  (replica.newSourceRemedy, replica.nameOption) = ("give --new-source", "--name")
  replica.sharingRemedy = name == "default" ? "listdb share" : "listdb share --name \(quoted(name))"
  replica.didRelease = { call.console.note("list \(quoted($0)) is not in this feed, and stays as this store's own") }
  try PartialFailure.counting("change") { committed in
    try replica.replay {
      try exchange(&first, with: nil) ?? file.readBurst(upTo: replica.hasWaitingEdits ? 16 << 20 : 0)
    } didCommit: { cursor, receipt in
      if receipt.changed { committed += 1 }
      guard call.console.wantsJSON else { return }
      try call.console.json([
        "revision": JSON(int: receipt.revision), "changed": JSON(bool: receipt.changed),
        "cursor": JSON(string: cursor.description),
      ])
      try call.console.flush()
    }
  }
}

extension OpenFile {
  /// The next bytes, with those that follow without a pause, up to about so many. Under waiting edits, all that comes together costs
  /// little more than one commit does.
  fileprivate func readBurst(upTo limit: Int) throws -> [UInt8] {
    var bytes: [UInt8] = try read(upTo: ByteReader.chunkSize)
    while !bytes.isEmpty, bytes.count < limit, isReadable(withinMilliseconds: 10),
      case let more = try read(upTo: ByteReader.chunkSize), !more.isEmpty
    {
      bytes += more
    }
    return bytes
  }
}
