import ListDB
import ListDBCommandLine

let popCommand: Command = .init(
  name: "pop", usage: "TARGET", summary: "Take the first item out, and print it",
  details: """
    No two processes get the same item. It prints as get does. If there is none, the error is empty. With --where, \
    --search or --sort, it takes the first that they pick.
    """,
  arity: 1...1,
  options: [
    Option("wait", nil, "Sleep until there is an item. It creates the store and waits for the list"),
    Option("into", "TARGET", "Move it to the end of another list, section or slice, in the same commit"), .raw,
    .condition, .search, .sort,
  ],
  examples: ["listdb pop todo", "listdb pop todo --wait --into doing/worker-1 --json"]
) { call in
  let pop: Pop = .init(
    target: call.target, query: try call.queryToEdit(), destination: call.arguments.text("into").map { Target($0) },
    waits: call.arguments.has("wait"), precondition: call.precondition)
  let store: ListStore = try call.store(pop.waits ? .create : .write)
  store.closeWhenInterrupted()
  try pop.run(in: store, console: call.console, isRaw: call.arguments.has("raw"))
}

extension ListDBError.Code {
  fileprivate static let empty: ListDBError.Code = .init(rawValue: "empty")
}

/// Takes a target's first item, for `listdb pop` and for `apply --serve`.
@MainActor
struct Pop {
  let target: Target
  let query: ListQuery?
  let destination: Target?
  let waits: Bool
  let precondition: Int?

  /// Prints the item, and returns the commit that took it.
  @discardableResult
  func run(in store: ListStore, console: Console, isRaw: Bool = false) throws -> Receipt {
    // The item exists nowhere else once it is taken, so a lost reader must not end us before we can put it back.
    console.surviveClosedPipe()
    let (item, receipt): (StoredItem, Receipt) = try waits ? wait(in: store, console: console) : take(from: store)
    Interruption.rescue.withLock { $0 = { Pop.putBack(item, takenBy: receipt, from: store) } }
    do {
      try console.item(item, isRaw: isRaw)
      try console.flush()
    } catch {
      throw ListDBError(.io, "\(error)" + (Interruption.runRescue().map { "; \($0)" } ?? ""))
    }
    Interruption.rescue.withLock { $0 = nil }
    return receipt
  }

  /// It opens the store anew, since an interruption suspends the one that took the item.
  private nonisolated static func putBack(_ item: StoredItem, takenBy receipt: Receipt, from store: ListStore)
    -> ListDBError
  {
    var fate: String = "was put back"
    do {
      if receipt.changed, let path = store.path {
        try ListStore(path: path, author: store.author, create: false).write { try $0.revert(receipt.revision) }
      }
    } catch {
      fate = "was taken at revision \(receipt.revision), which listdb revert undoes"
    }
    return ListDBError(.io, "item \(quoted(item.id)) could not be printed, and \(fate)")
  }

  /// An interruption is held off from here until the process ends, unless nothing is taken.
  private func take(from store: ListStore) throws -> (StoredItem, Receipt) {
    Interruption.state.publish { $0.isTakingItem = true }
    do {
      return try store.transact(ifRevision: precondition, take(in:))
    } catch {
      Interruption.state.publish { $0.isTakingItem = false }
      throw error
    }
  }

  private func take(in writer: ListWriter) throws -> StoredItem {
    guard try !waits || writer.exists(target), let item = try writer.firstItem(of: target, matching: query) else {
      let name: String = quoted(target.description)
      throw ListDBError(.empty, query == nil ? "\(name) is empty" : "no item of \(name) matches")
    }
    guard let destination else {
      try writer.remove(.id(item.id), from: target)
      return item
    }
    // A move makes a missing section only in another list.
    if destination.section != nil, try !writer.exists(destination) { try writer.addSection(destination) }
    do {
      try writer.move(.id(item.id), in: target, to: .end, into: destination)
    } catch ListDBError.Code.duplicateID {
      throw ListDBError(
        .duplicateID, "list \(quoted(destination.list)) already has an item \(quoted(item.id)), so it was not taken")
    }
    return item
  }

  /// Each wake-up costs a read. The lock is taken only if the list has changed, and has something to take.
  private func wait(in store: ListStore, console: Console) throws -> (StoredItem, Receipt) {
    let waiter: Waiter = .init(store: store)
    var seen: Cursor?
    func look(_ reader: ListReader) throws -> StoredItem? {
      if let last = exchange(&seen, with: reader.cursor), try reader.revision(of: target.list) <= last.revision,
        try reader.continues(from: last)
      {
        return nil
      }
      return try reader.exists(target) ? reader.firstItem(of: target, matching: query) : nil
    }
    while true {
      let found: [StoredItem] = try waiter.next(timeout: Console.idleSeconds) {
        (try store.read(look).map { [$0] } ?? [], isCaughtUp: true)
      }
      guard !console.isClosed else { throw ListDBError(.io, "standard output was closed, so nothing was taken") }
      do {
        if !found.isEmpty { return try take(from: store) }
      } catch ListDBError.Code.empty {
        // Another process came first.
      }
    }
  }
}

extension ListReader {
  func firstItem(of target: Target, matching query: ListQuery?) throws -> StoredItem? {
    try (query.map { try items(matching: $0, limit: 1) } ?? items(in: target, range: 0..<1)).first
  }
}
