import ListDB
import ListDBCommandLine

extension Program {
  static let listdb: Program = {
    var program: Program = .init(
      name: "listdb", tagline: "keep lists in a SQLite file, and follow their changes from any process",
      basics: """
        A TARGET is LIST, LIST/SECTION or LIST@SLICE. Indices start at 0 and count within the target. \
        A RANGE is A..B or A..<B, and leaves B out.
        """,
      groups: [
        "Items": itemCommands, "Outlines": outlineCommands, "Reading": readingCommands,
        "Lists, sections and slices": structureCommands,
        "Queries and references": queryCommands + referenceCommands, "Files": fileCommands,
        "The feed and history": feedCommands, "Copies": copyCommands,
        "The store": storeCommands, "Help": helpCommands(of: "listdb", topic: "add") + [completionsCommand],
      ],
      options: [
        .db, .json, .durability,
        Option("if-revision", "N", "Fail if another writer has changed the list after this revision or cursor"),
        .author,
        Option("timeout", "SECONDS", "How long to wait for the write lock (default 10)"),
      ],
      environment: [
        "LISTDB_PATH": "The store, unless --db is given", "LISTDB_AUTHOR": "Who is writing, unless --author is given",
        "LISTDB_POLL": "If set, look for changes 20 times a second instead of waiting for a signal",
        "NO_COLOR": "If set, print no colours", "VISUAL, EDITOR": "The editor for listdb edit",
        "TMPDIR": "Where large input and output wait",
      ],
      exitStatus:
        "0 if done; 1 if it failed, with no list changed; 2 for wrong usage; 4 if apply or replay failed after committing some of its input."
    )
    program.synonyms = [
      "list": "lists", "delete": "remove", "cat": "show", "take": "pop", "insert": "add", "append": "add",
      "update": "set", "follow": "tail", "history": "log",
    ]
    return program
  }()
}
