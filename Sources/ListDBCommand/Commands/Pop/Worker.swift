import ListDB
import ListDBCommandLine

/// `pop TARGET -- COMMAND`. The item stays in its list, under a ``Claim``, while the command runs. So whatever ends this
/// process, nothing has to be put back.
@MainActor
struct Worker {
  private struct Job {
    let item: StoredItem
    /// The list that keeps it, which for a stored query is the source.
    let list: Target
    let claim: Claim
  }

  /// What has become of a job's item by the time that its command ends.
  private enum Settlement {
    case taken(id: String)
    /// It has another value, which the command has not seen, so it is a job that is yet to be run.
    case changed
    case gone
  }

  private let command: [String]
  private let pop: Pop
  private let failed: Target?

  init(_ command: [String]?, for pop: Pop, failed: Target?) throws {
    guard let command else { throw UsageError("there is no command after --") }
    (self.command, self.pop, self.failed) = (command, pop, failed)
  }

  func runOneJob(from store: ListStore, console: Console) throws {
    let job: Job = try pop.whenReady(in: store, console: console) { try claimJob(in: store) }
    defer { withExtendedLifetime(job.claim) {} }
    let name: String = "item \(quoted(job.item.id))"
    guard let failure = try run(on: job.item, wantsJSON: console.wantsJSON) else {
      if case .changed = try settle(job, in: store, by: finish) {
        console.note("\(name) was changed while its command ran, so it stays for the next pop")
      }
      return
    }
    let outcome: String = "the command \(quoted(command[0])) \(failure) for \(name)"
    guard let failed else { throw ListDBError(.commandFailed, "\(outcome), which stays") }
    do {
      switch try settle(job, in: store, by: { try setAside($0, in: failed, with: $1) }) {
      case .taken(let id):
        let newName: String = id == job.item.id ? "" : " as \(quoted(id))"
        console.note("\(outcome), which is now in \(quoted(failed.description))\(newName)")
      case .changed: console.note("\(outcome), which was changed meanwhile, and stays for the next pop")
      case .gone: console.note("\(outcome), which was removed meanwhile")
      }
    } catch let error as ListDBError where error.code != .suspended {
      throw ListDBError(error.code, "\(outcome), and it could not be set aside: \(error.message)")
    }
  }

  /// Both endings are tried in dry runs, so that no command runs whose outcome could not be recorded.
  private func claimJob(in store: ListStore) throws -> Job {
    let job: Job = try store.transact(ifRevision: pop.precondition, dryRun: true) { writer in
      let item: StoredItem = try pop.firstItem(in: writer)
      guard let claim = try writer.claim(writer.subject(for: item, of: pop.target)) else {
        throw ListDBError(.busy, "item \(quoted(item.id)) was claimed by another process; try again")
      }
      let job: Job = .init(item: item, list: Target(list: try writer.listWithItems(of: pop.target)), claim: claim)
      try requireOutOfQueue(finish(job, with: writer), after: "--into", in: writer)
      return job
    }.value
    if let failed {
      _ = try store.transact(dryRun: true) { writer in
        guard try isListed(job, in: writer) else { return }
        try requireOutOfQueue(setAside(job, in: failed, with: writer), after: "--failed", in: writer)
      }
    }
    return job
  }

  private func requireOutOfQueue(_ id: String, after option: String, in reader: ListReader) throws {
    guard try reader.index(of: id, in: pop.target) != nil,
      try pop.query.map({ try reader.items(matching: $0).contains { $0.id == id } }) ?? true
    else { return }
    throw UsageError(
      "\(option) leaves the item in \(quoted(pop.target.description)), so it would be taken again; give another list, "
        + "or pop from a section")
  }

  /// Says how the command failed, if it did.
  private func run(on item: StoredItem, wantsJSON: Bool) throws -> String? {
    guard !item.id.utf8.contains(0) else { return "cannot be given an id with a NUL in $LISTDB_ID" }
    let input: Console = .init(for: .listdb, wantsJSON: wantsJSON, output: try .temporary())
    try input.item(item)
    try input.flush()
    return try ChildProcess(
      command, input: input.output, environment: ["LISTDB_ID": item.id],
      describedAs: "the command \(quoted(command[0]))"
    ).waitForFailure()
  }

  // MARK: Endings

  /// Takes the item out by its id, wherever in the list it is by now. `ending` returns the id that it then has.
  private func settle(_ job: Job, in store: ListStore, by ending: (Job, ListWriter) throws -> String) throws
    -> Settlement
  {
    try store.write { writer in
      guard try isListed(job, in: writer) else { return .gone }
      guard try writer.item(.id(job.item.id), in: job.list).record == job.item.record else { return .changed }
      return try .taken(id: ending(job, writer))
    }
  }

  private func isListed(_ job: Job, in reader: ListReader) throws -> Bool {
    try reader.exists(job.list) && reader.index(of: job.item.id, in: job.list) != nil
  }

  private func finish(_ job: Job, with writer: ListWriter) throws -> String {
    try Pop.take(job.item.id, from: job.list, to: pop.destination, in: writer)
    return job.item.id
  }

  /// An earlier failure with the same id must neither be lost nor block the queue, so this one gets another id.
  private func setAside(_ job: Job, in failed: Target, with writer: ListWriter) throws -> String {
    let others: Target = .init(list: failed.list)
    guard others != job.list, try writer.exists(others), try writer.index(of: job.item.id, in: others) != nil else {
      try Pop.take(job.item.id, from: job.list, to: failed, in: writer)
      return job.item.id
    }
    let id: String = "\(job.item.id)-\(writer.revision + 1)"
    try writer.remove(.id(job.item.id), from: job.list)
    try writer.insert([NewItem(id: id, kind: job.item.kind, value: job.item.value)], into: failed)
    return id
  }
}
