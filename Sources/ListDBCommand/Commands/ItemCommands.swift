import ListDB
import ListDBCommandLine

extension Option {
  static let id: Option = Option("id", "ID", "The item with this id, in place of an index")
  static let ids: Option = Option("id", "ID", "The item with this id; may be repeated", isRepeatable: true)
  static let valueJSON: Option = Option("value-json", nil, "Read the value as JSON, not as a string")
  static let before: Option = Option("before", "ID", "Just before this item")
  static let after: Option = Option("after", "ID", "Just after this item and its descendants")
  static let under: Option = .init("under", "ID", "As the last child of this item")
  static let keepChildren: Option = .init(
    "keep-children", nil, "Leave their children in their places; else all descendants go along")
  static let kind: Option = Option("kind", "KIND", "What sort of row it is in a mixed list")
}

let itemCommands: [Command] = [
  Command(
    name: "add", usage: "TARGET VALUE...", summary: "Insert items, by default at the end",
    details: "The store, list and section are created if they are missing.", arity: 2...Int.max,
    options: [
      Option("at", "N", "At this index"), .before, .after, .under,
      Option("id", "ID", "The id, for one value. Else the value's own, or a new one"),
      .kind, .valueJSON, Option("task", nil, "Add Markdown's tasks: open ones, unless a value starts with [x]"),
      Option(
        "if-exists", "WHAT", "What a known id does: fail (default), skip or update",
        choices: ["fail", "skip", "update"]),
    ],
    examples: [
      "listdb add todo 'Buy milk' 'Call Ada'", "listdb add todo --task Pack",
      "listdb add todo 'Label the axes' --under charts",
      "listdb add todo/work --at 0 --id report --value-json '{\"title\":\"Report\"}'",
    ]
  ) { call in
    let id: String? = call.arguments.text("id")
    guard id == nil || call.positionals.count == 2 else {
      throw UsageError("--id names one item, but \(call.positionals.count - 1) values were given")
    }
    let (position, policy): (Position?, ExistingItemPolicy?) = try (
      call.position("at"), call.arguments.choice("if-exists")
    )
    try call.arguments.exclude("task", "value-json")
    let isTask: Bool = call.arguments.has("task")
    let items: [NewItem] = try call.positionals.dropFirst().map {
      // Ids are settled here, so that a remark can name them.
      NewItem(
        try NewItem(id: id, kind: call.arguments.text("kind"), value: isTask ? JSON(task: $0) : call.value($0)).record()
      )
    }
    if !isTask, items.contains(where: { $0.value.string?.taskState != nil }) {
      call.console.note("the value starts with a check box, but is stored as a string; --task adds a task")
    }
    try call.edit(call.target, .create) { writer in
      call.remarkOnForgottenFlag(adding: items.map(\.value), in: writer)
      try writer.insert(items, into: call.target, at: position ?? .end, ifExists: policy ?? .fail)
      for case let id? in items.map(\.id) {
        try writer.remark(onAdding: id, through: call.target).map(call.console.note)
      }
    }
  },
  Command(
    name: "set", usage: "TARGET (N | --id ID) VALUE", summary: "Replace an item's value",
    details: """
      In a merge patch, objects merge, null removes a field, and anything else replaces it. Merging fields into a \
      value or field that is not an object is refused. With --merge, --where and --search can pick many items instead, \
      for one commit.
      """,
    arity: 2...3,
    options: [
      .id, .valueJSON, Option("merge", nil, "Change only these fields of an object, as a JSON merge patch"), .kind,
      .condition, .search, .searchFields, .timeZone,
      .dryRun,
    ],
    examples: [
      "listdb set todo 0 'Buy oat milk'", "listdb set todo --id report --merge '{\"done\":true}'",
      "listdb set todo --where \"due < '2027'\" --merge '{\"late\":true}' --dry-run",
    ]
  ) { call in
    if let query = try call.queryToEdit() {
      guard call.arguments.has("merge"), call.positionals.count == 2,
        !["id", "kind"].contains(where: call.arguments.has)
      else { throw UsageError("--where and --search go with --merge, and without an index, --id or --kind") }
      let patch: JSON = try call.value(call.positionals[1])
      return try call.edit(call.target) { writer in
        try call.remarkingOnMissingFields(of: query, in: writer) { try writer.merge(patch, matching: query) }
      }
    }
    let (item, rest): (ItemReference, [String]) = try call.item(followedBy: 1)
    let value: JSON = try call.value(rest[0])
    try call.edit(call.target) { writer in
      var new: JSON = value
      if call.arguments.has("merge") {
        var record: Record = try writer.item(item, in: call.target).record
        try record.merge(value)
        new = record.value
      } else {
        // A damaged value cannot be read, but can be replaced.
        call.remarkOnForgottenFlag(in: value, beside: try? writer.item(item, in: call.target).value)
      }
      try writer.update(item, in: call.target, value: new, kind: call.arguments.text("kind"))
    }
  },
  Command(
    name: "move",
    usage: "TARGET (N | RANGE | --id ID)... (--to N|end | --before ID | --after ID | --under ID | --into TARGET)",
    summary: "Move items, also to another list",
    details:
      "Several items come to stand side by side, in the order that they have. Indices refer to the contents before the command.",
    arity: 1...Int.max,
    options: [
      .ids, Option("to", "N|end", "The index that the first has afterwards"), .before, .after, .under, .keepChildren,
      Option("into", "TARGET", "Into another list, section or slice, by default at its end; --to counts there"),
      .dryRun,
    ],
    examples: [
      "listdb move todo 2 --to 0", "listdb move todo --id report --into todo/work --to end",
      "listdb move todo 0..2 --into archive",
    ]
  ) { call in
    let (items, ranges): ([ItemReference], [Range<Int>]) = try call.items()
    guard !items.isEmpty || !ranges.isEmpty else { throw UsageError("say what to move, by an index, a range or --id") }
    let destination: Target? = call.arguments.text("into").map { Target($0) }
    guard let position = try call.position("to") ?? destination.map({ _ in .end }) else {
      throw UsageError("say where with --to, --before, --after, --under or --into")
    }
    try call.edit(destination ?? call.target) {
      try $0.move(
        items, ranges: ranges, in: call.target, to: position, into: destination,
        keepingChildren: call.arguments.has("keep-children"))
    }
  },
  Command(
    name: "remove", usage: "TARGET (N | RANGE | --id ID)...", summary: "Remove items",
    details: "All indices refer to the contents before the command. --where and --search can pick the items instead.",
    arity: 1...Int.max,
    options: [.ids, .keepChildren, .condition, .search, .searchFields, .timeZone, .dryRun],
    examples: [
      "listdb remove todo 0", "listdb remove todo 0..1 --id report",
      "listdb remove todo --where 'done = true' --dry-run",
    ]
  ) { call in
    let (items, ranges): ([ItemReference], [Range<Int>]) = try call.items()
    let (query, namesItems): (ListQuery?, Bool) = (try call.queryToEdit(), !items.isEmpty || !ranges.isEmpty)
    guard namesItems == (query == nil) else {
      throw UsageError("say what to remove: either by an index, a range or --id, or by --where and --search")
    }
    let keepsChildren: Bool = call.arguments.has("keep-children")
    try call.edit(call.target) { writer in
      if let query {
        try call.remarkingOnMissingFields(of: query, in: writer) {
          try writer.remove(matching: query, keepingChildren: keepsChildren)
        }
      } else {
        try writer.remove(items, ranges: ranges, from: call.target, keepingChildren: keepsChildren)
      }
    }
  },
  popCommand,
  Command(
    name: "sort", usage: "TARGET FIELDS", summary: "Reorder items for good",
    details: """
      Each section, and each item's children, are sorted on their own, in one commit with the fewest moves. After a field, desc reverses the order, \
      and numeric reads text as numbers.
      """,
    arity: 2...2, options: [.dryRun], examples: ["listdb sort todo/work 'due desc, title'"]
  ) { call in
    let order: [ListSort] = try ListSort.parse(call.positionals[1])
    try call.edit(call.target) { writer in
      try writer.sort(call.target, by: order)
      try call.remarkOnMissingFields(of: ListQuery(from: call.target, sortedBy: order), in: writer)
    }
  },
  Command(
    name: "trim", usage: "TARGET --keep-last N", summary: "Remove all but the last items", arity: 1...1,
    options: [Option("keep-last", "N", "How many to keep"), .dryRun], examples: ["listdb trim todo --keep-last 100"]
  ) { call in
    guard let count = try call.arguments.count("keep-last") else {
      throw UsageError("say how many to keep with --keep-last")
    }
    try call.edit(call.target) { try $0.trim(call.target, keepingLast: count) }
  },
]

extension String {
  /// Whether the check box that it starts with is ticked.
  fileprivate var taskState: Bool? { hasPrefix("[ ] ") ? false : lowercased().hasPrefix("[x] ") ? true : nil }
}

extension JSON {
  /// The value that Markdown has for a task.
  fileprivate init(task: String) {
    self = [
      "text": JSON(string: task.taskState == nil ? task : String(task.dropFirst(4))),
      "done": JSON(bool: task.taskState ?? false),
    ]
  }
}
