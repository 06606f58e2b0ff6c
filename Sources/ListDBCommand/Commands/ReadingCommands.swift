import ListDB
import ListDBCommandLine

extension Option {
  static let atRevision: Option = Option("at-revision", "N", "As it was at this revision")
  static let raw: Option = .init("raw", nil, "On a terminal too, print tabs and line breaks as they are")
}

let readingCommands: [Command] = [
  Command(
    name: "show", usage: "TARGET", summary: "Print items",
    details: """
      On a terminal, objects are laid out as a table of the fields that fit, and long cells are cut. The fields of \
      --columns are all shown, even if the lines wrap. That option also makes a table for a pipe, where nothing is \
      cut.
      """,
    arity: 1...1,
    options: [
      .condition, .search, .searchFields, .keepAncestors, .timeZone, .sort, .include, .totals, .totalsGroup, .limit,
      Option("last", "N", "Only the last N"),
      Option("range", "RANGE", "Only these indices; the range is clamped"), .atRevision, .columns,
      Option("snapshot", nil, "Print one JSON object, like the first line of tail --json --snapshot"),
    ],
    examples: [
      "listdb show todo", "listdb show todo --last 10 --json", "listdb show todo --at-revision 1",
      "listdb show todo --columns title,due", "listdb show todo --group '$section' --total 'count, min(due) as next'",
      "listdb show todo --where 'done = false' --search 'tax ret' --sort 'due desc, title' --limit 20",
    ]
  ) { call in
    try call.arguments.exclude("range", "last", "limit")
    for option in ["json", "snapshot"] { try call.arguments.exclude("columns", option) }
    for option in Option.ofQueries {
      try call.arguments.exclude(option, "range")
      try call.arguments.exclude(option, "snapshot")
    }
    let (limit, last): (Int?, Int?) = try (call.arguments.count("limit"), call.arguments.count("last"))
    let (given, wanted): (ListQuery?, Range<Int>?) = try (
      call.query(), call.arguments.range("range") ?? limit.map { 0..<$0 }
    )
    try call.read { reader in
      let joined: [ListField] = given?.totals.isEmpty == false ? [] : try call.referencesOfColumns(in: reader)
      if given != nil || !joined.isEmpty {
        var query: ListQuery = given ?? ListQuery(from: call.target)
        query.include += joined
        return try show(query, at: wanted, last: last, for: call, in: reader)
      }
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
    let store: ListStore = try call.awaitStore(.write).store
    if let reference = try store.read(call.referencesOfColumns).first {
      throw ListDBError(
        .invalidInput, "a column goes through \(reference); watch a query that has --include \(reference)")
    }
    try WatchSession.run(
      store: store, target: call.target, columns: columns, palette: call.console.palette)
  },
]

extension Invocation {
  fileprivate func listText(in reader: ListReader) throws -> ListText {
    if !arguments.has("total") { try remarkOnMissingFields(of: queryOfColumns(), in: reader) }
    return try ListText(console: console, columns: columns())
  }

  /// The references that `--columns` goes through, and that the target does not include.
  fileprivate func referencesOfColumns(in reader: ListReader) throws -> [ListField] {
    guard arguments.has("columns") else { return [] }
    return try reader.bind(queryOfColumns()).joins.filter { !$0.isIncluded }.map { ListField($0.name.text) }
  }

  private func queryOfColumns() throws -> ListQuery {
    ListQuery(from: target, sortedBy: try (columns() ?? []).map { ListSort($0) })
  }
}

@MainActor
private func show(_ query: ListQuery, at range: Range<Int>?, last: Int?, for call: Invocation, in reader: ListReader)
  throws
{
  try call.remarkOnMissingFields(of: query, in: reader)
  let items: Listing = try reader.listing(of: query, limit: range.map { max(0, $0.upperBound) })
  let positions: Range<Int> = range?.clamped(to: 0..<items.count) ?? (0..<items.count).suffix(last ?? .max)
  guard call.console.wantsJSON else {
    return try call.listText(in: reader).write(items, at: positions, of: query, in: reader)
  }
  try items.visit(at: positions) { try call.console.data($0.jsonBytes + [.lineFeed]) }
}
