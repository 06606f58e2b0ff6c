import ListDB
import ListDBCommandLine

let storeCommands: [Command] = [
  Command(
    name: "info", usage: "", summary: "Print the store's revision, size and history", arity: 0...0,
    examples: ["listdb info --json"]
  ) { call in
    let store: ListStore = try call.store(.read)
    let info: StoreInfo = try store.info()
    try call.console.facts([
      "path": JSON(string: store.path ?? ""), "revision": JSON(int: info.cursor.revision),
      "oldestRevision": JSON(int: info.oldestRevision),
      "cursor": JSON(string: info.cursor.description), "lists": JSON(int: try store.read { try $0.lists().count }),
      "bytes": JSON(int: info.bytes), "freeBytes": JSON(int: info.freeBytes), "feedBytes": JSON(int: info.feedBytes),
      "keepCommits": JSON(int: info.retention.commits), "keepBytes": JSON(int: info.retention.bytes),
      "format": JSON(int: info.format),
      "sqlite": JSON(string: info.sqliteVersion), "resumeNames": try store.read(TailPlace.revisions),
    ])
  },
  Command(
    name: "config", usage: "", summary: "Print or set how much history the store keeps",
    details: "The oldest commits go first, and the newest always stays.", arity: 0...0,
    options: [
      Option("keep-commits", "N", "At most this many commits (default 100000)"),
      Option("keep-bytes", "SIZE", "At most this much, in bytes or with K, M or G (default 256M)"),
    ],
    examples: ["listdb config", "listdb config --keep-commits 1000 --keep-bytes 16M"]
  ) { call in
    try call.refusePrecondition()
    let (commits, bytes): (Int?, Int?) = try (
      call.arguments.count("keep-commits"), call.arguments.size("keep-bytes")
    )
    guard commits != 0 && bytes != 0 else { throw UsageError("retention must be 1 or more") }
    let isSetting: Bool = commits != nil || bytes != nil
    let store: ListStore = try call.store(isSetting ? .create : .read)
    if isSetting { try store.setRetention(commits: commits, bytes: bytes) }
    let retention: Retention = try store.read { try $0.retention() }
    try call.console.facts(["keepCommits": JSON(int: retention.commits), "keepBytes": JSON(int: retention.bytes)])
  },
  Command(
    name: "check", usage: "", summary: "Verify the file and every invariant", arity: 0...0, examples: ["listdb check"]
  ) { call in
    let store: ListStore = try call.store(.read)
    let problems: [String] = try store.check()
    try call.noteOrphanedWAL(of: store)
    if call.console.wantsJSON {
      try call.console.json([
        "ok": JSON(bool: problems.isEmpty), "problems": JSON(elements: problems.map(JSON.init(string:))),
      ])
    } else {
      for line in problems.isEmpty ? ["ok"] : problems { try call.console.line(line.escaped(keeping: "\n")) }
    }
    if let first = problems.first {
      throw ListDBError(
        .corrupt,
        "the store is damaged: \(counted(problems.count, "problem")), of which the first is: \(first); listdb recover saves what is left"
      )
    }
  },
  Command(
    name: "backup", usage: "PATH", summary: "Write a consistent copy of the store",
    details:
      "Others may use the store meanwhile. It never overwrites a file. It checks the copy, and if that is damaged, keeps it and fails.",
    arity: 1...1,
    examples: ["listdb backup lists-backup.db"]
  ) { call in
    try ListStore.backup(call.storePath(), to: call.positionals[0]) { try call.store(.read).copyDatabase(to: $0) }
    let info: StoreInfo = try ListStore(path: call.positionals[0], readOnly: true).info()
    try call.console.facts([
      "path": JSON(string: call.positionals[0]), "revision": JSON(int: info.cursor.revision),
      "bytes": JSON(int: info.bytes),
    ])
  },
  Command(
    name: "restore", usage: "BACKUP", summary: "Make the store what a backup has",
    details: """
      It checks the backup first. Others may use the store meanwhile, and it may be damaged or missing. It goes on \
      from a revision that it has never had, without a history, so no --if-revision from before passes. If the last \
      revision is lost with the store, the new one is a large number that is taken from the clock. The store keeps its \
      mode and group. Unless --force is given, a damaged store stays beside the restored one, with .damaged behind its \
      name. A backup from before 2.0.0 needs --force once the store's history no longer reaches back to it.
      """,
    arity: 1...1,
    options: [Option("force", nil, "Also replace another store than the backup's, or a file that is no database")],
    examples: ["listdb backup before.db && listdb restore before.db"]
  ) { call in
    try call.refusePrecondition()
    try call.makeDefaultFolder()
    let (cursor, keptAt): (Cursor, String?) = try ListStore.restoreAndReport(
      call.positionals[0], to: call.storePath(), force: call.arguments.has("force"), timeout: call.timeout)
    if let keptAt {
      call.console.note("the store that was replaced is damaged, and is kept at \(quoted(keptAt))")
    }
    try call.console.facts([
      "path": JSON(string: try call.storePath()), "revision": JSON(int: cursor.revision),
      "cursor": JSON(string: cursor.description),
    ])
  },
  Command(
    name: "recover", usage: "NEW-PATH", summary: "Copy all that can be read of a damaged store into a new one",
    details: """
      It names each item that it lost and each section whose order it had to guess, and exits with 0 if it made the \
      store. An item that does not match its checksum is saved as {"damaged":TEXT}, and what has lost its list or \
      section goes into one whose name starts with recovered. A reference to lost items is left out, so that no \
      cascade adds to the loss. Items below a damaged page are read without the changes that are still in the WAL, and \
      the file's first page must be readable. The history is not copied. It changes nothing in the damaged store, and \
      never overwrites a file.
      """,
    arity: 1...1, examples: ["listdb recover lists-recovered.db"]
  ) { call in
    let report: RecoveryReport = try ListStore.recover(call.storePath(), to: call.positionals[0])
    guard call.console.wantsJSON else {
      for problem in report.problems { try call.console.line(problem.escaped()) }
      return try call.console.line(
        "saved \(counted(report.items, "item")) of \(counted(report.lists, "list")) in \(call.positionals[0].escaped())"
      )
    }
    try call.console.json([
      "path": JSON(string: call.positionals[0]), "lists": JSON(int: report.lists), "items": JSON(int: report.items),
      "problems": JSON(elements: report.problems.map(JSON.init(string:))),
    ])
  },
  Command(
    name: "compact", usage: "", summary: "Give free space back",
    details:
      "Others may use the store meanwhile; writers wait while the file is rebuilt, which needs room for two more copies of it.",
    arity: 0...0,
    options: [
      Option(
        "keep", "N",
        "First drop all but the last N commits; 0 leaves no byte of removed data, but for what conflicts and waiting edits have"
      )
    ],
    examples: ["listdb compact --keep 100"]
  ) { call in
    try call.refusePrecondition()
    let keep: Int? = try call.arguments.count("keep")
    let store: ListStore = try call.store(.write)
    let before: Int = try store.info().bytes
    try store.compact(keepingCommits: keep)
    if keep == 0 { try call.noteOrphanedWAL(of: store) }
    if keep == 0, case let outbox = try store.read({ try $0.outbox() }), outbox.count + outbox.conflictCount > 0 {
      call.console.note(
        "\(counted(outbox.conflictCount, "conflict")) and \(counted(outbox.count, "waiting edit")) keep their values; "
          + "to erase those, dismiss or sync them, and run this again")
    }
    let info: StoreInfo = try store.info()
    try call.console.facts([
      "revision": JSON(int: info.cursor.revision), "oldestRevision": JSON(int: info.oldestRevision),
      "bytesBefore": JSON(int: before), "bytes": JSON(int: info.bytes),
    ])
  },
]

extension Invocation {
  fileprivate func noteOrphanedWAL(of store: ListStore) throws {
    guard let orphan = store.path.map({ $0 + "-wal.orphaned" }), try FileStatus(path: orphan) != nil else { return }
    console.note("the database was replaced at some time, and the old one's last commits are in \(orphan)")
  }
}

extension Console {
  /// Prints an object as JSON, or as aligned names and values.
  fileprivate func facts(_ object: JSON) throws {
    guard !wantsJSON else { return try json(object) }
    let rows: [[String]] = (object.members ?? []).map { key, value in
      [key.map { $0.isUppercase ? " " + $0.lowercased() : String($0) }.joined(), value.display]
    }
    for row in aligned(rows) { try line(row) }
  }
}
