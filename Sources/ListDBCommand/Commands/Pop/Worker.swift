import ListDB
import ListDBCommandLine

/// `pop TARGET -- COMMAND`. The item stays in its list, under a ``Claim``, while the command runs. So whatever ends this
/// process, nothing has to be put back.
@MainActor
struct Worker {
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
    guard let failure = try run(job, wantsJSON: console.wantsJSON) else {
      if let remark = try acknowledge(job, in: store) { console.note("\(name) \(remark)") }
      return
    }
    let outcome: String = "the command \(quoted(command[0])) \(failure) for \(name)"
    guard let failed else { throw ListDBError(.commandFailed, "\(outcome), which stays") }
    do {
      let id: String? = try store.write { try job.present(in: $0) == nil ? nil : setAside(job, in: failed, with: $0) }
      guard let id else { return console.note("\(outcome), which was removed meanwhile") }
      console.note(
        "\(outcome), which is now in \(quoted(failed.description))\(id == job.item.id ? "" : " as \(quoted(id))")")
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
      let job: Job = .init(
        item: item, list: Target(list: try writer.listWithItems(of: pop.target)), claim: claim, start: writer.cursor,
        author: "\(store.author) job \(generateID())")
      try Pop.take(item.id, from: job.list, to: pop.destination, in: writer)
      try requireOutOfQueue(item.id, after: "--into", in: writer)
      return job
    }.value
    if let failed {
      _ = try store.transact(dryRun: true) { writer in
        guard try job.present(in: writer) != nil else { return }
        try requireOutOfQueue(setAside(job, in: failed, with: writer), after: "--failed", in: writer)
      }
    }
    return job
  }

  private func requireOutOfQueue(_ id: String, after option: String, in reader: ListReader) throws {
    guard try reader.index(of: id, in: pop.target) != nil,
      try pop.query.map({ try reader.items(matching: $0).contains { $0.id.hasSameBytes(as: id) } }) ?? true
    else { return }
    throw UsageError(
      "\(option) leaves the item in \(quoted(pop.target.description)), so it would be taken again; give another list, "
        + "or pop from a section")
  }

  /// Says how the command failed, if it did.
  private func run(_ job: Job, wantsJSON: Bool) throws -> String? {
    let item: StoredItem = job.item
    guard !item.id.utf8.contains(0) else { return "cannot be given an id with a NUL in $LISTDB_ID" }
    let input: Console = .init(for: .listdb, wantsJSON: wantsJSON, output: try .temporary())
    try input.item(item)
    try input.flush()
    return try ChildProcess(
      command, input: input.output, environment: ["LISTDB_ID": item.id, "LISTDB_AUTHOR": job.author],
      describedAs: "the command \(quoted(command[0]))"
    ).waitForFailure()
  }

  // MARK: Endings

  /// Takes a finished job's item out by its id, wherever in the list it is by now. Says why not, if it does not.
  private func acknowledge(_ job: Job, in store: ListStore) throws -> String? {
    let finished: Record? = try job.recordAsTheCommandLeftIt(in: store)
    return try store.write { writer in
      guard let item = try job.present(in: writer) else { return "left its list while its command ran" }
      // The command has not seen another's value, so that is a job which is yet to be run.
      guard finished?.hasSameContent(as: item.record) == true else {
        return "was changed while its command ran, so it stays for the next pop"
      }
      try Pop.take(item.id, from: job.list, to: pop.destination, in: writer)
      return nil
    }
  }

  /// An earlier failure with the same id must neither be lost nor block the queue, so this one gets another id.
  private func setAside(_ job: Job, in failed: Target, with writer: ListWriter) throws -> String {
    let others: Target = .init(list: failed.list)
    guard others != job.list, try writer.exists(others), try writer.index(of: job.item.id, in: others) != nil else {
      try Pop.take(job.item.id, from: job.list, to: failed, in: writer)
      return job.item.id
    }
    let id: String = "\(job.item.id)-\(writer.revision + 1)"
    let item: StoredItem = try writer.item(.id(job.item.id), in: job.list)
    try writer.remove(.id(item.id), from: job.list, keepingChildren: true)
    try writer.insert([NewItem(id: id, kind: item.kind, value: item.value)], into: failed)
    return id
  }
}
