import ListDB
import ListDBCommandLine

extension Option {
  static let atRevision: Option = Option("at-revision", "N", "As it was at this revision")
  static let raw: Option = .init("raw", nil, "On a terminal too, print tabs and line breaks as they are")
}

let readingCommands: [Command] = [
  Command(
    name: "show", usage: "TARGET", summary: "Print items",
    details: "On a terminal, objects are laid out as a table of the fields that fit.", arity: 1...1,
    options: [
      .condition, .search, .searchFields, .timeZone, .sort, .limit, Option("last", "N", "Only the last N"),
      Option("range", "RANGE", "Only these indices; the range is clamped"), .atRevision, .columns,
      Option("snapshot", nil, "Print one JSON object, like the first line of tail --json --snapshot"),
    ],
    examples: [
      "listdb show todo", "listdb show todo --last 10 --json", "listdb show todo --at-revision 1",
      "listdb show todo --columns title,due",
      "listdb show todo --where 'done = false' --search 'tax ret' --sort 'due desc, title' --limit 20",
    ]
  ) { call in
    try call.arguments.exclude("range", "last", "limit")
    for option in ["json", "snapshot"] { try call.arguments.exclude("columns", option) }
    for option in ["where", "search", "sort"] {
      try call.arguments.exclude(option, "range")
      try call.arguments.exclude(option, "snapshot")
    }
    let (limit, last): (Int?, Int?) = try (call.arguments.count("limit"), call.arguments.count("last"))
    if let query = try call.query() { return try show(query, limit: limit, last: last, for: call) }
    let wanted: Range<Int>? = try call.arguments.range("range") ?? limit.map { 0..<$0 }
    try call.read { reader in
      let all: Range<Int> = 0..<(try reader.count(of: call.target))
      let range: Range<Int> = wanted?.clamped(to: all) ?? all.suffix(last ?? .max)
      if call.arguments.has("snapshot") {
        var encoder: FeedEncoder = FeedEncoder(target: call.target)
        try encoder.start(at: reader.cursor, isReset: false, snapshot: reader, range: range, write: call.console.data)
        try call.console.line("")
      } else if call.console.wantsJSON {
        try reader.forEachItem(in: call.target, range: range) { try call.console.data($0.jsonBytes + [.lineFeed]) }
      } else {
        try call.listText(in: reader).write(call.target, range: range, in: reader)
      }
    }
  },
  Command(
    name: "get", usage: "TARGET (N | --id ID)", summary: "Print one value",
    details: "With --json, it prints the whole item.", arity: 1...2,
    options: [.id, .raw, .atRevision],
    examples: ["listdb get todo 0", "listdb get todo --id report --json"]
  ) { call in
    let reference: ItemReference = try call.item().item
    try call.read { reader in
      try call.console.item(reader.item(reference, in: call.target), isRaw: call.arguments.has("raw"))
    }
  },
  Command(
    name: "count", usage: "TARGET", summary: "Print the number of items", arity: 1...1,
    options: [.condition, .search, .searchFields, .timeZone, .atRevision],
    examples: ["listdb count todo", "listdb count todo --where 'due is null'"]
  ) { call in
    let query: ListQuery? = try call.query()
    try call.read { reader in
      if let query { try call.remarkOnMissingFields(of: query, in: reader) }
      let count: JSON = JSON(int: try query.map(reader.count(matching:)) ?? reader.count(of: call.target))
      try call.console.json(call.console.wantsJSON ? ["count": count] : count)
    }
  },
  Command(
    name: "watch", usage: "TARGET", summary: "Show and edit a list live, full screen",
    details: "Press ? there for the keys. It waits for a store or list that is missing.", arity: 1...1,
    options: [.columns], examples: ["listdb watch todo", "listdb watch todo --columns title,due"]
  ) { call in
    guard call.console.isTerminal, OpenFile.standardInput.isTerminal, !call.console.wantsJSON else {
      throw ListDBError(.invalidInput, "watch needs a terminal; to follow changes in a pipe or a file, use listdb tail")
    }
    let columns: [ListField]? = try call.columns()
    try WatchSession.run(
      store: call.awaitStore(.write).store, target: call.target, columns: columns, palette: call.console.palette)
  },
]

extension Invocation {
  fileprivate func listText(in reader: ListReader) throws -> ListText {
    let columns: [ListField]? = try columns()
    try remarkOnMissingFields(of: ListQuery(from: target, sortedBy: (columns ?? []).map { ListSort($0) }), in: reader)
    return ListText(console: console, columns: columns)
  }
}

@MainActor
private func show(_ query: ListQuery, limit: Int?, last: Int?, for call: Invocation) throws {
  try call.read { reader in
    try call.remarkOnMissingFields(of: query, in: reader)
    let items: Listing = try reader.listing(of: query, limit: limit)
    let positions: Range<Int> = (0..<items.count).suffix(last ?? .max)
    guard call.console.wantsJSON else {
      return try call.listText(in: reader).write(items, at: positions, of: query, in: reader)
    }
    try items.visit(at: positions) { try call.console.data($0.jsonBytes + [.lineFeed]) }
  }
}
