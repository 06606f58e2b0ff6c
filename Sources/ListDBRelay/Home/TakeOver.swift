import ListDB
import ListDBBroker
import ListDBCommandLine

/// `listdb-relay take-over`: makes a store the home in place of one that is lost, by a claim with a higher term.
@MainActor
struct TakeOver {
  private let call: Invocation
  private let link: Link
  private let store: ListStore
  private let isForced: Bool

  init(_ call: Invocation) throws {
    (self.call, link, isForced) = (call, try Link(call), call.arguments.has("force"))
    store = try call.store(.write)
  }

  func run() throws {
    let stream: RelayStream = try link.openStream()
    let exists: Bool = try stream.info() != nil
    let claim: HomeState? = exists ? try stream.claim() : nil
    let admission: Admission = .init(store: store, stream: stream, claim: claim, running: stream.runningHome())
    if let claim, claim.isAt(store), try admission.savedRole() == .home(term: claim.term) {
      return try report(claim, "this store is the home already")
    }
    if let running = admission.running { try refuseUnlessForced("its home, \(running.location), is running") }
    let copy: CopyStore = .init(store: store, stream: stream.name)
    try catchUp(copy, with: admission)
    if let loss = try loss(by: copy, admission) { try refuseUnlessForced(loss) }

    let known: [Int?] = [copy.role?.term, claim?.term, admission.running?.term]
    // "Every list" of the old home is not every list of this store, which may have private ones.
    let copied: [Key] = try copy.lists()
    var state: HomeState = try .init(
      of: store, term: Term.takingOver(from: known.compactMap { $0 }), source: claim?.source ?? copy.source().id,
      lists: claim?.lists ?? (copied.isEmpty ? nil : copied), acceptsEdits: false, after: claim)
    // The other devices go on editing until the new home says otherwise.
    state.mergesEdits = claim?.mergesEdits ?? false
    // The take-over counts only once the stream has its claim. Until then the store is what it was.
    if exists { try stream.broker.append(BrokerMessage(subject: stream.subjects.home, json: state.json)) }
    // The old home may have acknowledged more edits before the claim, and acknowledges none after it.
    try catchUp(copy, with: admission)
    let loss: String? = try loss(by: copy, admission)
    try state.makeHome(of: store, stream: stream.name)
    if let loss { call.console.note(loss) }
    try report(state, "took over" + (claim.map { " from \($0.location)" } ?? ""))
  }

  private func catchUp(_ copy: CopyStore, with admission: Admission) throws {
    do {
      if admission.claim != nil {
        try Follower(store: store, link: link, console: call.console).drain(admission.stream)
      }
    } catch ListDBError.Code.conflict where isForced {
      // What it cannot copy is part of the loss.
    }
    try copy.refresh()
  }

  /// What a take-over by this store may cost the other copies, if anything.
  private func loss(by copy: CopyStore, _ admission: Admission) throws -> String? {
    guard let claim = admission.claim, let latest = try admission.lastPublished() else {
      return "the stream has nothing from a home, so it is not known whether this store is behind"
    }
    if copy.role == .home(term: claim.term), try admission.hasAllThatWasPublished() { return nil }
    guard let own = copy.place, try copy.isSameSource(as: claim) else {
      return "this store is no copy of the home, \(claim.location), so its lists replace the copies'"
    }
    guard !copy.needsSnapshot else { return "this copy has had a list detached or been recovered, so it may be behind" }
    guard latest.isLater(than: own) else { return nil }
    let lacking: String =
      own.at(latest.cursor) == latest ? counted(latest.cursor.revision - own.cursor.revision, "revision") : "snapshot"
    return "this copy is behind: it lacks the home's last \(lacking), which the other copies lose too"
  }

  private func refuseUnlessForced(_ reason: String) throws {
    guard !isForced else { return }
    throw ListDBError(
      .conflict, "stream \(quoted(link.subjects.stream)) was not taken over: \(reason); --force does it all the same")
  }

  private func report(_ state: HomeState, _ text: String) throws {
    guard !call.console.wantsJSON else {
      return try call.console.json(["path": JSON(string: state.path), "lists": state.json["lists"] ?? .null])
    }
    try call.console.line("\(text); publish \(state.listsText) from it with listdb-relay publish".escaped())
  }
}
