import ListDB
import ListDBCommandLine

let outboxCommand: Command = .init(
  name: "outbox", usage: "", summary: "Print the edits of copies that wait for their home",
  details: """
    They are lines for listdb apply at the home, and are safe to send again. It prints nothing if none waits. An edit waits \
    until replay has brought it back.
    """,
  arity: 0...0,
  options: [
    Option("status", nil, "Say how many wait, which items they concern, and when the home was last heard from"),
    Option("name", "NAME", "Whose edits to print, if several sources are copied. As for replay"),
  ],
  examples: ["listdb outbox | listdb --db home.db apply", "listdb outbox --status"]
) { call in
  try call.arguments.exclude("status", "name")
  guard !call.arguments.has("status") else {
    return try printStatus(call.store(.read).read { try $0.outbox() }, for: call)
  }
  do {
    try printOutbox(of: call.store(.read), for: call)
  } catch ListDBError.Code.storeMissing {
    // A script sends and then fetches, and its first fetch makes the store.
  }
}

let shareCommand: Command = .init(
  name: "share", usage: "LIST...", summary: "Send a list of this store's own to the home, and keep it as a copy",
  details:
    "If the home has a list of that name, the two become one. It works offline, also before the first replay --editable.",
  arity: 1...Int.max, options: [Option("name", "NAME", "Which home, if several are copied. As for replay")],
  examples: ["listdb share todo"]
) { call in
  try call.refusePrecondition()
  let store: ListStore = try call.store(.create)
  let replica: Replica = .init(store: store, name: try call.arguments.text("name") ?? onlyOutbox(of: store))
  for list in call.positionals { try replica.share(list) }
  try call.table(call.positionals) {
    ["shared": JSON(string: $0)]
  } cells: {
    ["\($0.escaped()) is shared"]
  }
}

let conflictCommands: [Command] = [
  Command(
    name: "conflicts", usage: "[LIST]", summary: "Print what lost a clash between devices, or was refused",
    details: "The home and all copies have the same records, until one of them applies or dismisses each.",
    arity: 0...1,
    examples: ["listdb conflicts", "listdb conflicts todo --json"]
  ) { call in
    let conflicts: [ListConflict] = try call.store(.read).read { try $0.conflicts(in: call.positionals.first) }
    guard !call.console.wantsJSON else { return try conflicts.map(\.json).forEach(call.console.json) }
    for conflict in conflicts {
      try call.console.line("\(conflict.id.escaped())  \(conflict.reason.rawValue)  \(conflict.message.escaped())")
      let written: [String] =
        conflict.value.map { [$0.valueDisplay] }
        ?? conflict.items.map { "\($0.id?.escaped() ?? "")  \($0.value.valueDisplay)" }
      for line in written { try call.console.line("  kept: " + line) }
    }
  },
  settling("apply", summary: "Write what a conflict has kept, as a new edit", done: "applied") {
    try $0.applyAgain($1)
  },
  settling("dismiss", summary: "Forget a conflict, and what it has kept", done: "dismissed") { try $0.dismiss($1) },
]

private func settling(
  _ verb: String, summary: String, done: String, _ settle: @escaping @Sendable (ListWriter, _ id: String) throws -> Void
) -> Command {
  Command(
    name: "conflicts \(verb)", usage: "(ID... | --all)", summary: summary, arity: 0...Int.max,
    options: [Option("all", nil, "Every conflict, oldest first")], examples: ["listdb conflicts \(verb) --all"]
  ) { call in
    guard call.positionals.isEmpty == call.arguments.has("all") else {
      throw UsageError("either name conflicts, or give --all")
    }
    let store: ListStore = try call.store(.write)
    let ids: [String] = try call.positionals.isEmpty ? store.read { try $0.conflicts().map(\.id) } : call.positionals
    // Each has a transaction of its own, so that one which no longer fits does not hold up the others.
    try PartialFailure.counting("conflict") { committed in
      var failures: [ListDBError] = []
      for id in ids {
        do {
          try store.write(ifRevision: committed == 0 ? call.precondition : nil) { try settle($0, id) }
        } catch let error as ListDBError where !error.isAboutStore {
          failures.append(
            error.message.contains(quoted(id))
              ? error : ListDBError(error.code, "conflict \(quoted(id)): \(error.message)"))
          continue
        }
        committed += 1
        try call.table([id]) {
          JSON(members: [(done, JSON(string: $0))])
        } cells: {
          ["\(done) \($0.escaped())"]
        }
      }
      for failure in failures.dropLast() { call.console.note(failure.message) }
      if let last = failures.last { throw last }
    }
  }
}

/// The name of the store's outbox, or the usual one if it has none.
private func onlyOutbox(of store: ListStore, named wanted: String? = nil) throws -> String {
  let names: [String] = try store.read(Replica.namesWithOutbox)
  guard wanted.map(names.contains) ?? (names.count == 1) || names.isEmpty else {
    throw UsageError("give --name with one of the store's outboxes: \(names.map(quoted).joined(separator: ", "))")
  }
  return wanted ?? names.first ?? "default"
}

@MainActor
private func printOutbox(of store: ListStore, for call: Invocation) throws {
  let replica: Replica = .init(store: store, name: try onlyOutbox(of: store, named: call.arguments.text("name")))
  var last: Int = 0
  while let next = try replica.nextMessage(after: last) {
    try call.console.json(next.message)
    last = next.last
  }
}

@MainActor
private func printStatus(_ status: OutboxStatus, for call: Invocation) throws {
  let heard: Int? = status.lastHeard.map { Int($0.timeIntervalSince1970 * 1000) }
  let ids: [(list: String, ids: [String])] = status.lists.map { ($0, status.ids(in: Target(list: $0)).sorted()) }
  guard !call.console.wantsJSON else {
    return try call.console.json([
      "waiting": JSON(int: status.count), "conflicts": JSON(int: status.conflictCount),
      "lastHeard": heard.map { JSON(string: timestamp(milliseconds: $0)) } ?? .null,
      "items": JSON(members: ids.map { ($0, JSON(elements: $1.map(JSON.init(string:)))) }),
    ])
  }
  let home: String =
    heard.map { "last heard from the home at \(timestamp(milliseconds: $0, isLocal: true))" } ?? "no copy is editable"
  try call.console.line(
    "\(counted(status.count, "edit")) waiting, \(counted(status.conflictCount, "conflict")); \(home)")
  for (list, ids) in ids { try call.console.line("\(list): \(ids.joined(separator: " "))".escaped()) }
}
