import ListDB
import ListDBBroker
import ListDBCommandLine

/// `listdb-relay publish`. One thread does all the work, in rounds:
/// 1. It takes the inbox, stops if a rival outranks it, and commits the edits from elsewhere.
/// 2. It publishes a batch of commits.
/// 3. It answers the edits that are published by now, so that an acknowledged edit is in the stream too.
/// 4. Once a second, it looks after the stream, serves requests for snapshots, and sends its pulse.
///
/// Only requests for its status are answered on the client's threads, so that a long snapshot does not look like death.
@MainActor
final class Home {
  private let call: Invocation
  private let link: Link
  private let store: ListStore
  private let lists: [Key]?
  private let keepBytes: Int
  /// As given, or else as the stream was last seen, in case it must be made again.
  private var replicas: Int?
  private var edits: EditServer
  /// `nil` until the store has been admitted as the home.
  private let progress: Locked<Publisher.Progress?> = .init(nil)
  /// What to say once a take-over has succeeded.
  private var takeOverNote: String?
  private var waitingAnswers: [(revision: Int, message: BrokerMessage)] = []
  private var snapshotRequests: [SnapshotRequest] = []
  private var mayServeSnapshots: Deadline = .init(seconds: 0)

  private static let pulseSeconds: Double = 1
  private static let defaultKeepBytes: Int = 128 << 20

  init(_ call: Invocation) throws {
    (self.call, link) = (call, try Link(call))
    replicas = try call.arguments.count("replicas")
    guard (1...5).contains(replicas ?? 1) else { throw UsageError("--replicas must be from 1 to 5") }
    keepBytes = try call.arguments.size("keep-bytes") ?? Self.defaultKeepBytes
    let names: Set<Key> = .init(try call.positionals.map { Key(try Target($0).wholeList()) })
    lists = names.isEmpty ? nil : names.sorted { $0.text.utf8.lexicographicallyPrecedes($1.text.utf8) }
    store = try call.store(.write)
    edits = EditServer(
      store: store, stream: link.subjects.stream, isOn: call.arguments.has("accept-edits"),
      lists: lists.map(Set.init))
  }

  func run() throws -> Never {
    store.closeWhenInterrupted()
    for list in lists ?? [] where try !store.read({ try $0.exists(Target(list: list.text)) }) {
      call.console.note("there is no list \(quoted(list.text)) yet; it will be published once there is")
    }
    try link.keepRunning(serve)
  }

  private func serve(on stream: RelayStream) throws -> Never {
    let publisher: Publisher = try claim(stream)
    defer { progress.withLock { $0 = publisher.progress } }
    let inbox: HomeInbox = .init()
    let listener: Wakeups.Listener = store.listen(to: .forThreads, with: inbox)
    defer { withExtendedLifetime(listener) {} }
    // Edits are not listened for until it is clear that they can be published.
    try publisher.publishBatch()
    try subscribe(inbox, on: stream)
    link.announce(
      "publishing \(publisher.progress.state.listsText) to stream \(quoted(stream.name)) through \(stream.connection.url)"
    )
    waitingAnswers = []
    var nextPulse: Deadline = .init(seconds: 0)
    while true {
      let mail: HomeInbox.Mail = inbox.take(by: publisher.isCaughtUp ? nextPulse : Deadline(seconds: 0))
      try read(mail.messages, on: stream, for: publisher)
      if mail.storeHasChanged || !publisher.isCaughtUp || !waitingAnswers.isEmpty { try publisher.publishBatch() }
      progress.withLock { $0 = publisher.progress }
      try sendAnswers(on: stream, for: publisher)
      guard nextPulse.hasPassed else { continue }
      try lookAfter(stream, for: publisher)
      nextPulse = Deadline(seconds: Self.pulseSeconds)
    }
  }

  // MARK: Being the home

  private func claim(_ stream: RelayStream) throws -> Publisher {
    let existing: BrokerStream.Info? = try stream.info()
    let claim: HomeState? = existing == nil ? nil : try stream.claim()
    let current: Publisher.Progress = try progress.withLock { $0 } ?? admit(to: stream, after: claim)
    try stream.connection.subscribe(to: stream.subjects.status) { [store, progress] _ in
      try? progress.withLock { $0 }?.currentState(of: store).json
    }
    if let claim { try yield(ifOutrankedBy: claim, as: current.state) }
    if let existing {
      let wanted: Int = try call.arguments.count("replicas") ?? existing.replicas
      if wanted != existing.replicas { try stream.broker.setReplicas(wanted) }
      replicas = wanted
    } else {
      try stream.broker.create(subjects: stream.subjects.stored, replicas: replicas ?? 1)
    }
    let publisher: Publisher = try .init(store: store, stream: stream, progress: current, keepBytes: keepBytes)
    try publisher.start(after: claim)
    // A take-over counts only once the stream has its claim. Until then the store is what it was.
    if let note = takeOverNote {
      try become(publisher.progress)
      call.console.note(note)
      takeOverNote = nil
    }
    return publisher
  }

  private func admit(to stream: RelayStream, after claim: HomeState?) throws -> Publisher.Progress {
    let admission: Admission = .init(store: store, stream: stream, claim: claim, running: stream.runningHome())
    func beginning(_ term: Int) throws -> Publisher.Progress {
      Publisher.Progress(
        state: HomeState(
          term: term, started: laterTime(than: claim?.started), host: HomeState.thisHost, path: store.path ?? "",
          origin: try admission.origin(in: term), lists: lists, acceptsEdits: edits.isOn))
    }
    do {
      let admitted: Publisher.Progress = try beginning(admission.term())
      try become(admitted)
      return admitted
    } catch ListDBError.Code.conflict where call.arguments.has("take-over") {
      if claim != nil { try Follower(store: store, link: link, console: call.console).drain(stream) }
      let loss: String? = try admission.loss()
      takeOverNote = "took over" + (claim.map { " from \($0.location)" } ?? "") + (loss.map { "; \($0)" } ?? "")
      return try beginning(admission.termForTakingOver())
    }
  }

  private func become(_ admitted: Publisher.Progress) throws {
    try save(.home(term: admitted.state.term))
    progress.withLock { $0 = admitted }
  }

  private func yield(ifOutrankedBy rival: HomeState, as own: HomeState) throws {
    guard rival.outranks(own) else { return }
    // Otherwise it could come back unopposed, if the stream were lost while the new home is down. A rival that
    // publishes this very store has the same term, or has saved its own.
    if try rival.term != own.term && savedRole() == .home(term: own.term) {
      try save(.formerHome(yieldedTo: rival.term))
    }
    throw ListDBError(
      .conflict,
      "the home of stream \(quoted(link.subjects.stream)) is now \(rival.location), so this one stops; its store keeps its data"
    )
  }

  private func savedRole() throws -> StoreRole? {
    try store.read { try StoreRole(in: $0, stream: link.subjects.stream) }
  }

  private func save(_ role: StoreRole) throws {
    try store.write { try role.save(in: $0, stream: link.subjects.stream) }
  }

  // MARK: Messages

  private func subscribe(_ inbox: HomeInbox, on stream: RelayStream) throws {
    let subjects: Subjects = stream.subjects
    for subject in [subjects.pulse, subjects.snapshot, subjects.edit] {
      try stream.connection.subscribe(to: subject) { message in
        inbox.add(message)
        return nil
      }
    }
  }

  private func read(_ messages: [BrokerMessage], on stream: RelayStream, for publisher: Publisher) throws {
    // Rivals come first: a home that wakes from a pause must not take the edits that are another's by now.
    for message in messages where message.subject == stream.subjects.pulse {
      guard let rival = HomeState(message) else {
        passOver(message, "it is no home's state")
        continue
      }
      try yield(ifOutrankedBy: rival, as: publisher.progress.state)
    }
    for message in messages {
      if message.subject == stream.subjects.edit {
        try serveEdit(message, for: publisher)
      } else if message.subject == stream.subjects.snapshot {
        if let request = SnapshotRequest(message) {
          snapshotRequests.append(request)
        } else {
          passOver(message, "it is no JSON object")
        }
      }
    }
  }

  private func serveEdit(_ message: BrokerMessage, for publisher: Publisher) throws {
    func answer(_ json: JSON, once revision: Int = 0) {
      if let reply = message.reply { waitingAnswers.append((revision, BrokerMessage(subject: reply, json: json))) }
    }
    let request: EditRequest
    do {
      request = try EditRequest(message)
    } catch let error as ListDBError {
      passOver(message, error.message)
      return answer(error.json)
    }
    switch try edits.serve(request) {
    case .refused(let error): answer(error)
    case .applied(let mark):
      publisher.attach(mark)
      answer(mark.json, once: mark.revision)
    }
  }

  private func sendAnswers(on stream: RelayStream, for publisher: Publisher) throws {
    let published: Int = publisher.isCaughtUp ? .max : publisher.progress.read?.revision ?? 0
    for answer in waitingAnswers where answer.revision <= published { try stream.connection.publish(answer.message) }
    waitingAnswers.removeAll { $0.revision <= published }
  }

  private func lookAfter(_ stream: RelayStream, for publisher: Publisher) throws {
    let own: HomeState = publisher.progress.state
    let claim: HomeState? = try stream.claim()
    if let claim { try yield(ifOutrankedBy: claim, as: own) }
    // A claim that is gone, malformed or a lesser rival's would mislead new copies.
    if claim?.started != own.started { try publisher.writeClaim() }
    // A restore may have taken the role away.
    if try savedRole() != .home(term: own.term) {
      try store.read { try own.requireOwnStore(in: $0, stream: stream.name) }
      try save(.home(term: own.term))
    }
    try publisher.maintain()
    if !snapshotRequests.isEmpty && mayServeSnapshots.hasPassed {
      let start: Double = monotonicSeconds()
      try publisher.serve(exchange(&snapshotRequests, with: []))
      // However much copies ask, most of the time is left for commits.
      mayServeSnapshots = Deadline(seconds: 3 * (monotonicSeconds() - start))
    }
    let state: HomeState = try publisher.progress.currentState(of: store)
    try stream.connection.publish(BrokerMessage(subject: stream.subjects.pulse, json: state.json))
  }

  private func passOver(_ message: BrokerMessage, _ reason: String) {
    call.console.note("passed over a message on \(message.subject): \(reason)")
  }
}
