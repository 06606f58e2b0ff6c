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

  private let command: [String]
  private let pop: Pop
  private let failed: Target?

  init(_ command: [String]?, for pop: Pop, failed: Target?) throws {
    guard let command else { throw UsageError("there is no command after --") }
    for (option, place) in [("into", pop.destination), ("failed", failed)] where pop.query?.condition == nil {
      guard let place, place == pop.target || Target(list: place.list) == pop.target else { continue }
      throw UsageError(
        "--\(option) \(quoted(place.description)) lies within \(quoted(pop.target.description)), so its items would be "
          + "taken again; give another list, or pop from a section")
    }
    (self.command, self.pop, self.failed) = (command, pop, failed)
  }

  func runOneJob(from store: ListStore, console: Console) throws {
    let job: Job = try pop.whenReady(in: store, console: console) { try claimJob(in: store) }
    defer { withExtendedLifetime(job.claim) {} }
    let name: String = "item \(quoted(job.item.id))"
    guard let failure = try run(on: job.item, wantsJSON: console.wantsJSON) else {
      if try !settle(job, in: store, movingTo: pop.destination) {
        console.note("\(name) was changed while its command ran, so it stays for the next pop")
      }
      return
    }
    let outcome: String = "the command \(quoted(command[0])) \(failure) for \(name)"
    do {
      if let failed, try settle(job, in: store, movingTo: failed) {
        return console.note("\(outcome), which is now in \(quoted(failed.description))")
      }
    } catch let error as ListDBError where error.code != .suspended {
      throw ListDBError(error.code, "\(outcome), and it could not be set aside: \(error.message)")
    }
    guard failed != nil else { throw ListDBError(.commandFailed, "\(outcome), which stays") }
    console.note("\(outcome), which was changed meanwhile, and stays for the next pop")
  }

  private func claimJob(in store: ListStore) throws -> Job {
    // The item is taken in a dry run, so that no command runs whose success could not be recorded.
    try store.transact(ifRevision: pop.precondition, dryRun: true) { writer in
      let item: StoredItem = try pop.firstItem(in: writer)
      let list: Target = .init(list: try writer.listWithItems(of: pop.target))
      guard let claim = try writer.claim(writer.subject(for: item, of: pop.target)) else {
        throw ListDBError(.busy, "item \(quoted(item.id)) was claimed by another process; try again")
      }
      try Pop.take(item.id, from: list, to: pop.destination, in: writer)
      return Job(item: item, list: list, claim: claim)
    }.value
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

  /// Takes the item out by its id, wherever in the list it is by now. Returns false if it has another value by now:
  /// the command has not seen that, so it is a job that is yet to be run.
  private func settle(_ job: Job, in store: ListStore, movingTo destination: Target?) throws -> Bool {
    try store.write { writer in
      guard try writer.exists(job.list), try writer.index(of: job.item.id, in: job.list) != nil else { return true }
      guard try writer.item(.id(job.item.id), in: job.list).record == job.item.record else { return false }
      try Pop.take(job.item.id, from: job.list, to: destination, in: writer)
      return true
    }
  }
}
