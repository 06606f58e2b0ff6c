import ListDB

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
    do {
      try console.item(item, isRaw: isRaw)
      try console.flush()
    } catch {
      let isBack: Bool = !receipt.changed || (try? store.write { try $0.revert(receipt.revision) }) != nil
      let fate: String =
        isBack ? "was put back" : "was taken at revision \(receipt.revision), which listdb revert undoes"
      throw ListDBError(.io, "\(error); item \(quoted(item.id)) \(fate)")
    }
    return receipt
  }

  /// An interruption is held off from here until the process ends, unless nothing is taken.
  private func take(from store: ListStore) throws -> (StoredItem, Receipt) {
    Interruption.isHeldOff.publish { $0 = true }
    do {
      return try store.transact(ifRevision: precondition, take(in:))
    } catch {
      Interruption.isHeldOff.publish { $0 = false }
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
    try writer.move(.id(item.id), in: target, to: .end, into: destination)
    return item
  }

  /// Each wake-up costs a read. The lock is taken only if the list has changed, and has something to take.
  private func wait(in store: ListStore, console: Console) throws -> (StoredItem, Receipt) {
    let waiter: Waiter = .init(store: store)
    var seen: Int?
    func look(_ reader: ListReader) throws -> StoredItem? {
      let revision: Int = try reader.revision(of: target.list)
      guard exchange(&seen, with: revision) != revision, try reader.exists(target) else { return nil }
      return try reader.firstItem(of: target, matching: query)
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
