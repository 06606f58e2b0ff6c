import ListDB
import ListDBCommandLine

extension Option {
  static let condition: Option = .init(
    "where", "CONDITION", "Only items of which this is true; see listdb help query add")
  static let search: Option = .init("search", "WORDS", "Only items with words that start so, whatever their case")
  static let searchFields: Option = .init("search-in", "FIELDS", "Search only these fields, such as title,notes")
  static let keepAncestors: Option = .init(
    "keep-ancestors", nil, "With the ancestors of the items that are picked, as an outline")
  static let timeZone: Option = .init(
    "time-zone", "ZONE", "Of today, day() and times without an offset, such as Europe/Berlin; by default, the local one"
  )
  static let sort: Option = .init("sort", "FIELDS", "In this order, such as \"due desc, title\"")
  static let include: Option = .init(
    "include", "FIELDS", "Show the items that these references lead to, such as track,track.album", isRepeatable: true)
  static let totals: Option = .init(
    "total", "TOTALS", "In place of the items, figures such as \"count, sum(seconds) as seconds\"", isRepeatable: true)
  static let totalsGroup: Option = .init(
    "group", "FIELD", "Totals for each value of this field, or for each $section or $parent")
  static let limit: Option = .init("limit", "N", "Only the first N")
  static let dryRun: Option = .init("dry-run", nil, "Show what would change, and write nothing")

  /// The names of those that make a query of a command's target.
  static let ofQueries: [String] = ["where", "search", "keep-ancestors", "sort", "include", "total"]

  fileprivate static let definition: [Option] = [
    Option("from", "TARGET", "Where its items come from"),
    Option("where", "CONDITION", "Only items of which this is true"), .search, .searchFields, .keepAncestors, .sort,
    Option("group", "FIELD", "A section for each value of this field; $section keeps the source's"), .include, .totals,
    .timeZone,
  ]
}

extension Invocation {
  /// What `--where`, `--search` and the like ask of the target, or `nil` if none is given.
  func query() throws -> ListQuery? {
    if arguments.has("search-in") && !arguments.has("search") { throw UsageError("--search-in needs --search") }
    if arguments.has("group") && !arguments.has("total") {
      throw UsageError("--group needs --total; for sections of items, store a query with listdb query add")
    }
    guard Option.ofQueries.contains(where: arguments.has) else { return nil }
    return try changing(QueryText(source: positionals[0])).parseChecked()
  }

  /// The same for an edit. A shell variable that is not set must not make it an edit of every item.
  func queryToEdit() throws -> ListQuery? {
    let query: ListQuery? = try query()
    let isEmpty: KeyValuePairs<String, Bool> = [
      "where": query?.condition == nil, "search": TextSearch(query?.search ?? "") == nil,
    ]
    if let blank = isEmpty.first(where: { $1 && arguments.has($0) })?.key {
      throw UsageError("--\(blank) is empty, and would pick every item; if that is meant, give --where true")
    }
    return query
  }

  /// A mistyped field is null in every item, which is no error, and would otherwise go unnoticed.
  func remarkOnMissingFields(of query: ListQuery, in reader: ListReader) throws {
    try remarkingOnMissingFields(of: query, in: reader) {}
  }

  /// The same for the items as they are before an edit, unless that fails: its error may say the same.
  func remarkingOnMissingFields<Value>(of query: ListQuery, in reader: ListReader, _ edit: () throws -> Value) throws {
    let hasItems: Bool = try reader.exists(query.source) && reader.count(of: query.source) > 0
    // Each that is missing costs a pass over the items.
    let missing: [ListField] = try query.paths.prefix(hasItems ? 8 : 0).filter {
      try reader.listing(of: ListQuery(from: query.source, where: !$0.isNull), limit: 1).count == 0
    }
    _ = try edit()
    for field in missing {
      let advice: String =
        ["id", "kind", "section", "parent", "depth"].contains(field.description) ? "; an item's own is $\(field)" : ""
      console.note("no item of \(quoted(query.source.description)) has the field \(field)\(advice)")
    }
  }

  /// In a read of its own, since in the write `--if-revision` would apply to the source too. The query is stored by
  /// now, so nothing may fail the command.
  fileprivate func remarkOnMissingFields(ofQuery name: String) {
    try? store(.read).read { reader in
      try reader.query(named: name).map { try remarkOnMissingFields(of: $0, in: reader) }
    }
  }

  /// A definition with the parts that the options give.
  fileprivate func changing(_ old: QueryText) -> QueryText {
    func all(_ name: String) -> String? { arguments.has(name) ? arguments.texts(name).joined(separator: ", ") : nil }
    return QueryText(
      source: arguments.text("from") ?? old.source, condition: arguments.text("where") ?? old.condition,
      search: arguments.text("search") ?? old.search, searchFields: arguments.text("search-in") ?? old.searchFields,
      sort: arguments.text("sort") ?? old.sort, group: arguments.text("group") ?? old.group,
      zone: arguments.text("time-zone") ?? old.zone, include: all("include") ?? old.include,
      totals: all("total") ?? old.totals, keepsAncestors: arguments.has("keep-ancestors") || old.keepsAncestors)
  }
}

extension ListReader {
  /// What to tell someone who has added an item through a query that does not show it. `nil` in any other case.
  func remark(onAdding id: String, through target: Target) throws -> String? {
    guard let source = try queryText(named: target.list)?.source, try index(of: id, in: target) == nil else {
      return nil
    }
    return "item \(quoted(id)) does not match the query, so it is only in \(quoted(source))"
  }
}

extension QueryText {
  /// The parts that it has, by the names of their options.
  fileprivate var givenParts: [(name: String, text: String)] {
    let usesZone: Bool = (try? parse())?.usesZone == true
    return [
      ("from", source), ("where", condition), ("search", search), ("search-in", searchFields),
      ("ancestors", keepsAncestors ? "kept" : ""), ("sort", sort),
      ("group", group), ("include", include), ("total", totals), ("time-zone", usesZone ? zone : ""),
    ].filter { !$1.isEmpty }
  }

  /// A zone that was mistyped is refused, whether or not the query turns out to need it.
  func parseChecked() throws -> ListQuery {
    if !zone.isEmpty { _ = try Zone(named: zone) }
    return try parse()
  }
}

let queryCommands: [Command] = [
  Command(
    name: "query add", usage: "NAME --from TARGET", summary: "Store a query, as a list that stays up to date",
    details: """
      A CONDITION compares fields by =, !=, <, <=, >, >=, in (...), contains, starts with, is null and is not null, joined \
      by and, or, not and parentheses. Text goes in single quotes. ISO 8601 text compares as a time, and so do now and today, \
      as in due < today + 7d. A field is a path into the value, such as author.name, or $id, $kind, $section, $parent, $depth or $value; a key \
      with other characters goes in double quotes. day(), month(), year() and initial() take a part of a field. After a field \
      to sort or group by, desc reverses the order, numeric reads text as numbers, and nulls first puts empty values first. \
      A field goes on through a reference, as in track.artist. TOTALS are count, sum(), min(), max() and avg(), each perhaps with \
      as NAME; the query then has an item of them for each group, which --sort orders by those names.
      """,
    arity: 1...1, options: Option.definition,
    examples: [
      "listdb query add open --from todo --where 'done = false' --sort due --group project",
      "listdb query add week --from todo --where 'due < today + 7d' --group 'day(due)' --time-zone Europe/Berlin",
      "listdb query add progress --from todo --group '$section' --total 'count, sum(done) as done'",
      "listdb query add urgent --from todo/work --where \"priority >= 2 or tags contains 'urgent'\"",
    ]
  ) { call in
    guard call.arguments.has("from") else { throw UsageError("say where its items come from with --from") }
    let (name, query): (String, ListQuery) = try (call.target.wholeList(), call.changing(QueryText(source: "")).parse())
    try call.edit(call.target) { writer in
      guard try writer.queryText(named: name) == nil else {
        throw ListDBError(.alreadyExists, "there is already a query \(quoted(name)); change it with listdb query set")
      }
      try writer.setQuery(name, to: query)
    }
    call.remarkOnMissingFields(ofQuery: name)
  },
  Command(
    name: "query set", usage: "NAME", summary: "Change the parts of a query that are given",
    details: "An empty value clears a part. Followers get the difference.", arity: 1...1, options: Option.definition,
    examples: ["listdb query set done --sort 'due desc' --group ''"]
  ) { call in
    guard Option.definition.contains(where: { call.arguments.has($0.name) }) else {
      throw UsageError(
        "say what to change: --from, --where, --search, --search-in, --sort, --group, --include, --total or --time-zone"
      )
    }
    let name: String = try call.target.wholeList()
    try call.edit(call.target) { try $0.setQuery(name, to: call.changing($0.existingQuery(name)).parse()) }
    call.remarkOnMissingFields(ofQuery: name)
  },
  Command(
    name: "query list", usage: "", summary: "Print the stored queries", arity: 0...0, examples: ["listdb query list"]
  ) { call in
    try call.read { reader in
      let rows: [(name: String, count: Int, parts: [(name: String, text: String)])] = try reader.queryTexts().map {
        ($0, try reader.count(of: Target(list: $0)), $1.givenParts)
      }
      try call.table(rows) { name, count, parts in
        JSON(
          members: [("name", JSON(string: name)), ("count", JSON(int: count))]
            + parts.map { (["search-in": "searchIn", "time-zone": "timeZone"][$0] ?? $0, JSON(string: $1)) })
      } cells: { name, count, parts in
        [name.escaped(), counted(count, "item"), parts.map { "\($0) \($1.escaped())" }.joined(separator: " · ")]
      }
    }
  },
  Command(
    name: "query remove", usage: "NAME", summary: "Remove a query, keeping its source's items", arity: 1...1,
    examples: ["listdb query remove done"]
  ) { call in
    let name: String = try call.target.wholeList()
    // Its rows would read as items that were removed.
    try call.report(call.store(.write).commit(ifRevision: call.precondition) { try $0.removeQuery(name) })
  },
  Command(
    name: "search-index add", usage: "LIST", summary: "Index a list's words, to search it fast",
    details: """
      Every edit keeps the index up to date. Results are the same with it and without, so an index of some fields serves the \
      searches that --search-in keeps within them.
      """, arity: 1...1, options: [Option("search-in", "FIELDS", "Only these fields, such as title,notes")],
    examples: ["listdb search-index add todo", "listdb search-index add todo --search-in title,notes"]
  ) { call in
    let list: String = try call.target.wholeList()
    try call.edit(call.target) {
      try $0.addSearchIndex(list, of: [ListField](parsing: call.arguments.text("search-in") ?? ""))
    }
  },
  Command(
    name: "search-index remove", usage: "LIST", summary: "Remove a list's search index", arity: 1...1,
    examples: ["listdb search-index remove todo"]
  ) { call in
    let list: String = try call.target.wholeList()
    try call.edit(call.target) { try $0.removeSearchIndex(list) }
  },
]
