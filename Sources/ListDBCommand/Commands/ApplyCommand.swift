import ListDB
import ListDBCommandLine

let applyCommand: Command = .init(
  name: "apply", usage: "[FILE]", summary: "Commit edits given as JSON Lines",
  details: """
    A line is one transaction: an edit, or an array of edits. It prints {"revision":N} after each, and stops at the first bad \
    line. The ops are insert, remove, update, move, indent, outdent, fold, unfold, reload, trim, create, drop, rename, copy, \
    setHeader, addSection, setSection, moveSection, removeSection, addSlice, removeSlice, undo, redo and revert. If it stops after \
    earlier lines were committed, the exit status is 4. It also takes the lines of listdb outbox, and merges each of their \
    edits once.
    """,
  arity: 0...1,
  options: [
    Option("atomic", nil, "Make all lines one transaction"),
    Option(
      "serve", nil,
      "Answer each line with one line: what the edit did, or its error. Also takes the ops show, get, count and pop"),
  ],
  examples: [
    #"echo '{"op":"insert","target":"todo","at":0,"items":[{"value":"Write"}]}' | listdb apply"#,
    #"echo '{"op":"show","target":"todo","where":"done = false","limit":10}' | listdb apply --serve"#,
  ]
) { call in
  try call.arguments.exclude("atomic", "serve")
  let reader: ByteReader = .init(file: try call.input(call.positionals.first ?? "-"))
  if call.arguments.has("serve") {
    try ApplyServer(call).serve(reader)
  } else if call.arguments.has("atomic") {
    try Applier(call).applyAtomically(reader)
  } else {
    try Applier(call).applyEachLine(reader)
  }
}

/// Applies lines of edits, and keeps what must be remembered from one to the next.
@MainActor
final class Applier {
  /// The number of the line that was read last.
  var line: Int = 0
  private let call: Invocation
  /// Our own earlier lines are not another writer's, so each moves the precondition on for the lists that it changed.
  private var own: [Key: Cursor] = [:]

  init(_ call: Invocation) { self.call = call }

  func applyEachLine(_ reader: ByteReader) throws {
    let store: ListStore = try call.store(.create)
    call.console.surviveClosedPipe()
    try PartialFailure.counting("line") { committed in
      while let edits = try reader.readJSONLine(counting: &line) {
        let answer: JSON = try atLine(line) {
          try merge(edits, into: store) ?? ["revision": JSON(int: commit(edits, to: store, isReported: false).revision)]
        }
        committed += 1
        try call.console.acknowledge(answer)
      }
    }
  }

  func applyAtomically(_ input: ByteReader) throws {
    // All input is read before the lock is taken.
    let spool: Spool = .init()
    while let bytes = try input.readLine() { try spool.append(bytes + [.lineFeed]) }
    let reader: ByteReader = .init(source: spool.chunks())
    var count: Int = 0
    let receipt: Receipt = try call.store(.create).commit { writer in
      while let edits = try reader.readJSONLine(counting: &line) {
        try atLine(line) { try apply(edits, in: writer) }
        count += 1
      }
    }
    call.console.surviveClosedPipe()
    try PartialFailure.counting("line") { committed in
      committed = count
      try call.console.acknowledge(["revision": JSON(int: receipt.revision)])
    }
  }

  /// `nil` unless the line is one of `listdb outbox`.
  func merge(_ line: JSON, into store: @autoclosure () throws -> ListStore) throws -> JSON? {
    guard OutboxMessage.isOne(line) else { return nil }
    try call.refusePrecondition()
    let report: ListHome.Report = try ListHome(store: store()).merge([OutboxMessage(line)])
    if report.conflicts > 0 { call.console.note("\(counted(report.conflicts, "conflict")); see listdb conflicts") }
    if report.early > 0 {
      call.console.note(
        "\(counted(report.early, "edit")) cannot be merged until the copy has had this store's news; send again after replay"
      )
    }
    return [
      "revision": JSON(int: report.revision), "merged": JSON(int: report.merged),
      "repeated": JSON(int: report.repeated),
      "early": JSON(int: report.early), "conflicts": JSON(int: report.conflicts),
    ]
  }

  /// With `isReported`, the receipt has the items that the edits touched.
  func commit(_ edits: JSON, to store: ListStore, isReported: Bool) throws -> Receipt {
    let target: Target? = isReported ? ListWriter.targetToReport(of: edits) : nil
    let receipt: Receipt = try store.commit(reporting: target) { writer in
      if isReported && target == nil { writer.reportEveryList() }
      try apply(edits, in: writer)
    }
    didCommit(receipt, naming: ListWriter.lists(namedIn: edits))
    return receipt
  }

  /// The revision after which another writer must not have changed a list, if `--if-revision` is given.
  func precondition(for list: String) -> Cursor? { call.precondition.map { own[Key(list)] ?? $0 } }

  func didCommit(_ receipt: Receipt, naming lists: @autoclosure () -> [String]) {
    guard call.precondition != nil && receipt.changed else { return }
    for list in lists().map(Key.init) + receipt.changedLists { own[list] = Cursor(revision: receipt.revision) }
  }

  private func apply(_ edits: JSON, in writer: ListWriter) throws {
    guard !OutboxMessage.isOne(edits) else {
      throw ListDBError(.invalidInput, "each edit of an outbox is a commit of its own, so apply them without --atomic")
    }
    for list in call.precondition == nil ? [] : ListWriter.lists(namedIn: edits) {
      if let revision = precondition(for: list) { try writer.require(list, unchangedSince: revision) }
    }
    try writer.apply(edits)
  }
}
