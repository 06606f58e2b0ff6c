import ListDB
import ListDBCommandLine

let referenceCommands: [Command] = [
  Command(
    name: "reference add", usage: "LIST FIELD --to LIST", summary: "Have a field always hold ids of a list's items",
    details: """
      The field holds an id, an array of ids, or null. Every commit is checked, whoever makes it. Queries then go on through \
      the field, as in track.artist. Adding it again with --on-remove changes its rule.
      """, arity: 2...2,
    options: [
      Option("to", "LIST", "The list whose items it refers to, which may be the same"),
      Option(
        "on-remove", "RULE", "When one of those is removed: refuse (the default), cascade or clear",
        choices: ListReference.Rule.allCases.map(\.rawValue)), .dryRun,
    ], examples: ["listdb reference add todo blocker --to todo --on-remove cascade"]
  ) { call in
    guard let target = call.arguments.text("to") else { throw UsageError("say which list it refers to with --to") }
    var reference: ListReference = try .init(
      from: call.target.wholeList(), field: call.positionals[1], to: Target(target).wholeList())
    try call.edit(call.target) { writer in
      let old: ListReference? = try writer.references().first {
        $0.list == reference.list && $0.field == reference.field
      }
      reference.onRemove = try call.arguments.choice("on-remove") ?? old?.onRemove ?? .refuse
      let query: ListQuery = .init(from: call.target, where: reference.field.isNull)
      try call.remarkingOnMissingFields(of: query, in: writer) { try writer.addReference(reference) }
    }
  },
  Command(
    name: "reference list", usage: "", summary: "Print the references", arity: 0...0,
    examples: ["listdb reference list"]
  ) { call in
    try call.read { reader in
      try call.table(reader.references(), json: \.json) { [$0.list.escaped(), $0.display] }
    }
  },
  Command(
    name: "reference remove", usage: "LIST FIELD", summary: "Remove a reference, keeping the ids in its items",
    arity: 2...2,
    options: [.dryRun], examples: ["listdb reference remove todo blocker"]
  ) { call in
    try call.edit(call.target) { try $0.removeReference(call.positionals[1], from: call.target) }
  },
]

extension ListReference {
  /// For people, without its list.
  var display: String { "\(field.description.escaped()) → \(target.escaped()) (on remove: \(onRemove.rawValue))" }
}
