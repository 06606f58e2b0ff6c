import ListDB
import ListDBCommandLine

extension Option {
  fileprivate static let header: Option = Option(
    "header", "VALUE", "The header: a JSON object, array or string, or else plain text")
  fileprivate static let footer: Option = Option("footer", "VALUE", "The footer, likewise")
}

extension Invocation {
  /// A header or footer is usually an object and sometimes a word, so both work without a flag.
  fileprivate func decoration(_ text: String?) throws -> JSON? {
    guard let text else { return nil }
    if arguments.has("value-json") || text.hasPrefix("{") { return try JSON(parsing: text).nonNull }
    return (text.hasPrefix("[") || text.hasPrefix("\"") ? try? JSON(parsing: text) : nil) ?? JSON(string: text)
  }

  fileprivate var wholeList: Target { Target(list: target.list) }
}

let structureCommands: [Command] = [
  Command(
    name: "lists", usage: "", summary: "Print the lists",
    details: """
      It marks queries, search indexes and copies; in JSON, by from, searchIndex and copiedFrom.
      """,
    arity: 0...0,
    options: [Option("names", nil, "Only their names")], examples: ["listdb lists"]
  ) { call in
    try call.read { reader in
      let rows: [(list: ListInfo, source: String?, isIndexed: Bool, origin: String?)] = try reader.lists().map {
        try (
          $0, reader.queryText(named: $0.name)?.source, reader.hasSearchIndex($0.name), reader.source(ofCopy: $0.name)
        )
      }
      try call.table(rows) { list, source, isIndexed, origin in
        [
          "name": JSON(string: list.name), "count": JSON(int: list.count), "sections": JSON(int: list.sectionCount),
          "slices": JSON(int: list.sliceCount), "revision": JSON(int: list.revision), "header": list.header,
          "from": source.map { JSON(string: $0) }, "searchIndex": isIndexed ? true : nil,
          "copiedFrom": origin.map { JSON(string: $0) },
        ]
      } cells: { list, source, isIndexed, origin in
        let remarks: [String?] = [
          source.map { "query of \($0.escaped())" }, origin.map { "copy from \($0.escaped())" },
          isIndexed ? "search index" : nil,
        ]
        let facts: [String] = [
          counted(list.count, "item"), "revision \(list.revision)", remarks.compactMap { $0 }.joined(separator: ", "),
        ]
        return [list.name.escaped()] + (call.arguments.has("names") ? [] : facts)
      }
    }
  },
  Command(
    name: "create", usage: "LIST", summary: "Create an empty list", arity: 1...1, options: [.header, .valueJSON],
    examples: ["listdb create queue --header 'Up next'"]
  ) { call in
    let (list, header): (String, JSON?) = try (call.target.wholeList(), call.decoration(call.arguments.text("header")))
    try call.edit(call.target, .create) { writer in
      try writer.create(list)
      try writer.setHeader(header, of: call.target)
    }
  },
  Command(
    name: "drop", usage: "LIST", summary: "Drop a list with all that is in it", arity: 1...1,
    options: [.dryRun], examples: ["listdb drop todo"]
  ) { call in
    let list: String = try call.target.wholeList()
    try call.edit(call.target) { try $0.drop(list) }
  },
  Command(
    name: "rename", usage: "TARGET NEW-NAME", summary: "Rename a list, section, slice or stored query",
    details: """
      It keeps its headers, sections, folds and slices, its references, the queries on it and its search index. Followers of the old name \
      see it go, and those of the new name see it come.
      """,
    arity: 2...2, examples: ["listdb rename todo tasks", "listdb rename todo/work office"]
  ) { call in
    // The new name may be written as a target too: todo/office for office.
    let (old, new): (Target, Target) = (call.target, Target(call.positionals[1]))
    let ownName: String? = old.section != nil ? new.section : old.slice != nil ? new.slice : nil
    let name: String = (Key(new.list) == Key(old.list) ? ownName : nil) ?? call.positionals[1]
    try call.edit(old.named(name), summary: "renamed \(old) to \(old.named(name))") { try $0.rename(old, to: name) }
  },
  Command(
    name: "copy", usage: "LIST NEW-NAME", summary: "Copy a list with its header, sections, folds and slices",
    details: "The copy of a stored query is a plain list.", arity: 2...2, examples: ["listdb copy todo backup"]
  ) { call in
    let (list, name): (String, String) = (try call.target.listToCopy(), call.positionals[1])
    try call.edit(Target(list: name)) { try $0.copy(list, to: name) }
  },
  Command(
    name: "header", usage: "LIST [VALUE]", summary: "Print or set a list's header", arity: 1...2,
    options: [Option("clear", nil, "Remove the header"), .valueJSON], examples: ["listdb header todo 'This week'"]
  ) { call in
    let (list, header): (String, JSON?) = try (
      call.target.wholeList(), call.decoration(call.positionals.dropFirst().first)
    )
    if call.positionals.count == 2 && call.arguments.has("clear") {
      throw UsageError("give a value or --clear, not both")
    }
    if call.positionals.count == 2 || call.arguments.has("clear") {
      return try call.edit(call.target) { try $0.setHeader(header, of: call.target) }
    }
    try call.read { reader in
      let current: JSON? = try reader.header(of: list)
      if call.console.wantsJSON {
        try call.console.json(["header": current ?? .null])
      } else if let current {
        try call.console.line(current.display)
      }
    }
  },
  Command(
    name: "section add", usage: "LIST/SECTION", summary: "Add an empty section, by default last", arity: 1...1,
    options: [Option("at", "N", "At this index among the sections"), .header, .footer, .valueJSON],
    examples: ["listdb section add todo/home --at 0 --header 'At home'"]
  ) { call in
    let index: Int? = try call.arguments.text("at").map { try Arguments.index($0, for: "--at") }
    let (header, footer): (JSON?, JSON?) = try (
      call.decoration(call.arguments.text("header")), call.decoration(call.arguments.text("footer"))
    )
    try call.edit(call.wholeList, .create) { try $0.addSection(call.target, at: index, header: header, footer: footer) }
  },
  Command(
    name: "section set", usage: "LIST/SECTION", summary: "Change a section's header or footer, or fold it",
    arity: 1...1,
    options: [
      .header, .footer, .valueJSON, Option("no-header", nil, "Remove the header"),
      Option("no-footer", nil, "Remove the footer"),
      Option("collapse", nil, "Hide its items in views"), Option("expand", nil, "Show its items in views"),
    ],
    examples: ["listdb section set todo/work --header '{\"title\":\"Work\"}' --collapse"]
  ) { call in
    let given: Arguments = call.arguments
    try given.exclude("header", "no-header")
    try given.exclude("footer", "no-footer")
    try given.exclude("collapse", "expand")
    guard ["header", "footer", "no-header", "no-footer", "collapse", "expand"].contains(where: given.has) else {
      throw UsageError("say what to change: --header, --footer, --collapse or --expand")
    }
    let edit: JSON = try [
      "op": "setSection", "target": JSON(string: call.positionals[0]),
      "header": given.has("header") || given.has("no-header") ? call.decoration(given.text("header")) ?? .null : nil,
      "footer": given.has("footer") || given.has("no-footer") ? call.decoration(given.text("footer")) ?? .null : nil,
      "collapsed": given.has("collapse") || given.has("expand") ? JSON(bool: given.has("collapse")) : nil,
    ]
    try call.edit(call.wholeList) { try $0.apply(edit) }
  },
  Command(
    name: "section move", usage: "LIST/SECTION --to N", summary: "Move a section with its items and slices",
    arity: 1...1,
    options: [Option("to", "N|end", "The index that it has afterwards")],
    examples: ["listdb section move todo/work --to 0"]
  ) { call in
    guard let text = call.arguments.text("to") else { throw UsageError("say where with --to") }
    let index: Int? = text == "end" ? nil : try Arguments.index(text, for: "--to")
    try call.edit(call.wholeList) {
      try $0.moveSection(call.target, to: index ?? $0.sections(of: call.target.list).count - 1)
    }
  },
  Command(
    name: "section remove", usage: "LIST/SECTION", summary: "Remove a section with its items and slices", arity: 1...1,
    options: [.dryRun], examples: ["listdb section remove todo/work"]
  ) { call in
    try call.edit(call.wholeList) { try $0.removeSection(call.target) }
  },
  Command(
    name: "section list", usage: "LIST", summary: "Print a list's sections", arity: 1...1, options: [.atRevision],
    examples: ["listdb section list todo"]
  ) { call in
    try call.read { reader in
      try call.table(reader.sections(of: call.target.wholeList()), json: \.json) { section in
        [
          String(section.index), section.title.isEmpty ? "\"\"" : section.title, counted(section.count, "item"),
          section.isCollapsed ? "collapsed" : "",
        ]
      }
    }
  },
  Command(
    name: "slice add", usage: "LIST@SLICE RANGE", summary: "Name a live range of items",
    details: "The range lies within one section. It may nest in other slices or wrap them, but not partly overlap one.",
    arity: 2...2,
    options: [Option("in", "TARGET", "Count the range in this section or slice")],
    examples: ["listdb slice add todo@first 0..1", "listdb slice add todo@urgent 0..1 --in todo/work"]
  ) { call in
    let range: Range<Int> = try Arguments.range(call.positionals[1])
    try call.edit(call.wholeList) {
      try $0.addSlice(call.target, range: range, in: call.arguments.text("in").map { Target($0) })
    }
  },
  Command(
    name: "slice remove", usage: "LIST@SLICE", summary: "Remove a slice, keeping its items", arity: 1...1,
    examples: ["listdb slice remove todo@top"]
  ) { call in
    try call.edit(call.wholeList) { try $0.removeSlice(call.target) }
  },
  Command(
    name: "slice list", usage: "LIST", summary: "Print a list's slices", arity: 1...1, options: [.atRevision],
    examples: ["listdb slice list todo"]
  ) { call in
    try call.read { reader in
      try call.table(reader.slices(of: call.target.wholeList()), json: \.json) { slice in
        [String(repeating: "  ", count: slice.depth) + slice.name.escaped(), "\(slice.range)", slice.section.escaped()]
      }
    }
  },
]
