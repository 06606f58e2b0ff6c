import ListDB

let applyCommand: Command = .init(
  name: "apply", usage: "[FILE]", summary: "Commit edits given as JSON Lines",
  details: """
    A line is one transaction: an edit, or an array of edits. It prints {"revision":N} after each, and stops at the first bad \
    line. The ops are insert, remove, update, move, reload, trim, create, drop, rename, copy, setHeader, addSection, \
    setSection, moveSection, removeSection, addSlice, removeSlice, undo and redo. An insert with "sections":true appends each item to the section that it names.
    """,
  arity: 0...1, options: [Option("atomic", nil, "Make all lines one transaction")],
  examples: [
    "echo '{\"op\":\"insert\",\"target\":\"todo\",\"at\":0,\"items\":[{\"value\":\"Write\"}]}' | listdb apply"
  ], run: applyEdits)

@MainActor
private func applyEdits(_ call: Invocation) throws {
  var reader: ByteReader = ByteReader(file: try call.input(call.positionals.first ?? "-"))
  var number: Int = 0
  func next() throws -> JSON? {
    while let line = try reader.readLine() {
      number += 1
      if !line.allSatisfy(\.isJSONSpace) { return try atLine(number) { try JSON(line: line) } }
    }
    return nil
  }
  // Our own earlier lines are not another writer's, so each moves the precondition on for the lists that it changed.
  var own: [Key: Int] = [:]
  var linePassingOverSections: Int?
  var hasNotedSections: Bool = false
  func apply(_ edits: JSON, in writer: ListWriter) throws {
    if let revision = call.precondition {
      for list in ListWriter.lists(namedIn: edits) {
        try writer.require(list, unchangedSince: own[Key(list)] ?? revision)
      }
    }
    try writer.apply(edits)
    if writer.hasPassedOverSections { linePassingOverSections = linePassingOverSections ?? number }
  }
  // The edits go on if nobody reads their acknowledgements any more, as after `| head`.
  call.console.surviveClosedPipe()
  func acknowledge(_ receipt: Receipt) throws {
    if let line = linePassingOverSections, !exchange(&hasNotedSections, with: true) {
      call.console.note(
        "insert passed over the sections that its items name, first on line \(line); \"sections\":true honours them")
    }
    do {
      try call.console.line("{\"revision\":\(receipt.revision)}")
      try call.console.flush()
    } catch  where call.console.isClosed {}
  }
  guard !call.arguments.has("atomic") else {
    // All input is read before the lock is taken.
    let spool: Spool = Spool()
    while let line = try reader.readLine() { try spool.append(line + [.lineFeed]) }
    reader = ByteReader(source: spool.chunks())
    return try acknowledge(
      call.store(.create).commit { writer in
        while let edits = try next() { try atLine(number) { try apply(edits, in: writer) } }
      })
  }
  let store: ListStore = try call.store(.create)
  while let edits = try next() {
    let receipt: Receipt = try atLine(number) { try store.commit { try apply(edits, in: $0) } }
    if call.precondition != nil && receipt.changed {
      for list in ListWriter.lists(namedIn: edits).map(Key.init) + receipt.changedLists { own[list] = receipt.revision }
    }
    try acknowledge(receipt)
  }
}
