import ListDB
import ListDBCommandLine

let outlineCommands: [Command] = [
  outlineCommand("indent", summary: "Make items children of the sibling before them", example: "1") {
    try $0.indent($1, ranges: $2, in: $3)
  },
  outlineCommand("outdent", summary: "Make items the next siblings of their parents", example: "--id charts") {
    try $0.outdent($1, ranges: $2, in: $3)
  },
  outlineCommand("fold", summary: "Have views hide items' descendants", example: "--id report") {
    try $0.fold($1, ranges: $2, in: $3)
  },
  outlineCommand("unfold", summary: "Have views show items' children again", example: "--id report") {
    try $0.unfold($1, ranges: $2, in: $3)
  },
  Command(
    name: "nest", usage: "LIST", summary: "Make an outline of a list whose values have a depth",
    details: "Each item becomes a child of the last one before it that has a smaller depth, and loses that field.",
    arity: 1...1,
    options: [Option("field", "KEY", "The key that has the depth (default depth)"), .dryRun],
    examples: ["listdb nest todo"]
  ) { call in
    try call.edit(call.target) { try $0.nest(call.target, byField: call.arguments.text("field") ?? "depth") }
  },
]

private func outlineCommand(
  _ name: String, summary: String, example: String,
  edit: @escaping @Sendable (ListWriter, [ItemReference], [Range<Int>], Target) throws -> Void
) -> Command {
  Command(
    name: name, usage: "TARGET (N | RANGE | --id ID)...", summary: summary, arity: 1...Int.max, options: [.ids],
    examples: ["listdb \(name) todo \(example)"]
  ) { call in
    let (items, ranges): ([ItemReference], [Range<Int>]) = try call.items()
    guard !items.isEmpty || !ranges.isEmpty else {
      throw UsageError("say what to \(name), by an index, a range or --id")
    }
    try call.edit(call.target) { try edit($0, items, ranges, call.target) }
  }
}
