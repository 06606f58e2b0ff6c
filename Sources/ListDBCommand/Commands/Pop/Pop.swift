import ListDB
import ListDBCommandLine

let popCommand: Command = .init(
  name: "pop", usage: "TARGET [-- COMMAND...]", summary: "Take the first item out, and print it or run a command on it",
  details: """
    No two processes of a store get the same item. It prints as get does, and puts the item back if it cannot. If there is none, \
    the error is empty. With --where, --search or --sort, it takes the first that they pick. Its children are items of \
    their own, and take its place. A COMMAND is run, without a shell, with the value on its standard input and the id \
    in $LISTDB_ID. The item goes only if it succeeds. Meanwhile no other pop takes the item, and if this process dies, \
    it is free at once. The COMMAND may edit its item, as the author that it is given in $LISTDB_AUTHOR. The target of \
    --into or --failed is created unless it is a slice, and must not be one from which the job would be taken again. \
    The item keeps its id, so it is an error if another list has that already, except that --failed adds the revision \
    to the id, as in x-71.
    """,
  arity: 1...Int.max,
  options: [
    Option("wait", nil, "Sleep until there is an item, also if the store or the list is missing"),
    Option("into", "TARGET", "Move it to the end of another list, section or slice, in the same commit"),
    Option("failed", "TARGET", "If the command fails, move the item there, and exit with 0"), .raw, .condition, .search,
    .searchFields, .timeZone,
    .sort,
  ],
  examples: [
    "listdb pop todo", "listdb pop todo --wait --failed failed -- sh -c 'echo \"$LISTDB_ID: $(cat)\"'",
  ]
) { call in
  // A target that starts with a dash stands after `--` too.
  let isCommandAfterDashes: Bool = call.arguments.countBeforeDashes == 1
  guard call.positionals.count == 1 || isCommandAfterDashes else {
    throw UsageError(
      "unexpected argument \(quoted(call.positionals[1])); to run a command, write: pop TARGET -- COMMAND")
  }
  let pop: Pop = .init(
    target: call.target, query: try call.queryToEdit(), destination: call.arguments.text("into").map { Target($0) },
    waits: call.arguments.has("wait"), precondition: call.precondition)
  let failed: Target? = call.arguments.text("failed").map { Target($0) }
  let worker: Worker? =
    try isCommandAfterDashes ? Worker(call.arguments.splitAtDashes.command, for: pop, failed: failed) : nil
  guard worker != nil || failed == nil else { throw UsageError("--failed goes with a command: pop TARGET -- COMMAND") }
  let store: ListStore = try pop.waits ? call.awaitStore(.write).store : call.store(.write)
  store.closeWhenInterrupted()
  if pop.waits { try call.remarkIfMissing(pop.target.list, in: store) }
  // A mistyped field of the condition is an error if it matters, and a worker's next job may be the first to have it.
  if let order = pop.query?.sort, !order.isEmpty {
    try store.read { try call.remarkOnMissingFields(of: ListQuery(from: pop.target, sortedBy: order), in: $0) }
  }
  if let worker {
    try worker.runOneJob(from: store, console: call.console)
  } else {
    try pop.print(from: store, to: call.console, isRaw: call.arguments.has("raw"))
  }
}

extension ListDBError.Code {
  fileprivate static let empty: ListDBError.Code = .init(rawValue: "empty")
}

/// Which item `listdb pop` or `apply --serve` is to take, and where to.
@MainActor
struct Pop {
  let target: Target
  let query: ListQuery?
  let destination: Target?
  let waits: Bool
  let precondition: Cursor?

  /// How often to look whether a worker has died. No commit tells of that.
  private static let claimPollSeconds: Double = 0.1

  /// The item to take. It throws `empty` if there is none.
  func firstItem(in writer: ListWriter) throws -> StoredItem {
    let (item, claimed): (StoredItem?, [Claim.Subject]) =
      try !waits || writer.exists(target) ? writer.firstFreeItem(of: target, matching: query) : (nil, [])
    guard let item else {
      let name: String = quoted(target.description)
      let reason: String = query == nil ? "\(name) is empty" : "no item of \(name) matches"
      throw ListDBError(.empty, claimed.isEmpty ? reason : "\(reason), but for \(claimed.count) that workers have")
    }
    if let query { try writer.refuseBlindPicks(of: query) }
    return item
  }

  /// Removes an item from a list or a part of one, or moves it to a destination. Its children are jobs of their own, and stay.
  static func take(_ id: String, from source: Target, to destination: Target?, in writer: ListWriter) throws {
    guard let destination else { return try writer.remove(.id(id), from: source, keepingChildren: true) }
    // A move makes a missing section only in another list.
    if destination.section != nil, try !writer.exists(destination) { try writer.addSection(destination) }
    do {
      try writer.move(.id(id), in: source, to: .end, into: destination, keepingChildren: true)
    } catch ListDBError.Code.duplicateID {
      throw ListDBError(
        .duplicateID, "list \(quoted(destination.list)) already has an item \(quoted(id)), so it was not taken")
    }
  }

  /// Makes an attempt that uses ``firstItem(in:)``: at once, or if this waits, whenever there is an item to try for.
  /// Each wake-up costs a read. The lock is taken only if there is something to take.
  func whenReady<Value>(in store: ListStore, console: Console, _ attempt: () throws -> Value) throws -> Value {
    guard waits else { return try attempt() }
    let waiter: Waiter = .init(store: store)
    var (seen, claimed): (Cursor?, [Claim.Subject]) = (nil, [])
    func hasNewItem(in reader: ListReader) throws -> Bool {
      if let last = exchange(&seen, with: reader.cursor), try reader.revision(of: target.list) <= last.revision,
        try reader.continues(from: last), try claimed.allSatisfy(reader.isClaimed)
      {
        return false
      }
      let item: StoredItem?
      (item, claimed) = try reader.exists(target) ? reader.firstFreeItem(of: target, matching: query) : (nil, [])
      return item != nil
    }
    while true {
      if !claimed.isEmpty { waiter.pollAgain() }
      let found: [Void] = try waiter.next(timeout: claimed.isEmpty ? Console.idleSeconds : Self.claimPollSeconds) {
        let wasUnclaimed: Bool = claimed.isEmpty
        // A first claim ends the wait too, so that the next one is short.
        return (try store.read(hasNewItem) || (wasUnclaimed && !claimed.isEmpty) ? [()] : [], isCaughtUp: true)
      }
      guard !console.isClosed else { throw ListDBError(.io, "standard output was closed, so nothing was taken") }
      guard !found.isEmpty else { continue }
      do {
        return try attempt()
      } catch ListDBError.Code.empty {
        // Another process came first. If it only claimed the item, no commit says so.
        seen = nil
        waiter.pollAgain()
      }
    }
  }
}
