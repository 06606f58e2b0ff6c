import ListDB
import ListDBBroker
import ListDBCommandLine

/// `listdb-relay publish`. One thread does all the work, in rounds:
/// 1. It takes the inbox, stops if a rival outranks it, and commits the edits from elsewhere.
/// 2. It publishes a batch of commits.
/// 3. It answers the edits that are published by now, so that an acknowledged edit is in the stream too.
/// 4. Once a second, it looks after the stream, serves requests for snapshots, and sends its pulse.
///
/// Only requests for its status are answered on the client's thread, so that a long snapshot does not look like death.
/// And an ``OutboxMerger`` commits the devices' edits on a thread of its own, as any other writer might.
@MainActor
final class Home {
  private let call: Invocation
  private let link: Link
  private let store: ListStore
  private let tenure: Tenure
  private var edits: EditServer
  private var waitingAnswers: [(revision: Int, message: BrokerMessage)] = []
  private var isMerging: Bool = false
  private var snapshotRequests: [SnapshotRequest] = []
  private var mayServeSnapshots: Deadline = .init(seconds: 0)

  private static let pulseSeconds: Double = 1

  init(_ call: Invocation) throws {
    (self.call, link) = (call, try Link(call))
    let settings: Tenure.Settings = try .init(call.arguments)
    store = try call.store(.write)
    tenure = Tenure(of: store, settings: settings, link: link)
    edits = EditServer(
      store: store, stream: link.subjects.stream, isOn: settings.acceptsEdits, lists: settings.lists.map(Set.init))
  }

  func run() throws -> Never {
    store.closeWhenInterrupted()
    try store.read(requireKnownLists)
    try link.keepRunning(serve)
  }

  /// A list that was published before may have been dropped since, which must not keep the home from starting again.
  private func requireKnownLists(in reader: ListReader) throws {
    let published: [Key] = try Publication(in: reader, stream: link.subjects.stream).lists
    for list in tenure.settings.lists ?? []
    where try !published.contains(list) && !reader.exists(Target(list: list.text)) {
      throw ListDBError(
        .notFound, "there is no list \(quoted(list.text)) to publish; if the name is right, create it first")
    }
  }

  private func serve(on stream: RelayStream) throws -> Never {
    let publisher: Publisher = try tenure.claim(stream)
    defer { tenure.note(publisher.progress) }
    let inbox: HomeInbox = .init()
    let listener: Wakeups.Listener = store.listen(to: .forThreads, with: inbox)
    defer { withExtendedLifetime(listener) {} }
    // Edits are not listened for until it is clear that they can be published.
    try publisher.publishBatch()
    try subscribe(inbox, on: stream)
    if tenure.settings.acceptsEdits && !exchange(&isMerging, with: true) {
      try OutboxMerger.start(for: store, as: publisher.progress.state, over: link.settings)
    }
    link.announce(
      "publishing \(publisher.progress.state.listsText) to stream \(quoted(stream.name)) through \(stream.connection.url)"
    )
    waitingAnswers = []
    var nextPulse: Deadline = .init(seconds: 0)
    while true {
      let mail: HomeInbox.Mail = inbox.take(by: publisher.isCaughtUp ? nextPulse : Deadline(seconds: 0))
      try read(mail.messages, on: stream, for: publisher)
      if mail.storeHasChanged || !publisher.isCaughtUp || !waitingAnswers.isEmpty { try publisher.publishBatch() }
      tenure.note(publisher.progress)
      // A commit that the stream has put after a take-over's claim is lost, so its edit must not be acknowledged.
      if publisher.sawOtherWriter() { try tenure.uphold(on: stream, through: publisher) }
      try sendAnswers(on: stream, for: publisher)
      guard nextPulse.hasPassed else { continue }
      try lookAfter(stream, for: publisher)
      nextPulse = Deadline(seconds: Self.pulseSeconds)
    }
  }

  private func subscribe(_ inbox: HomeInbox, on stream: RelayStream) throws {
    let subjects: Subjects = stream.subjects
    for subject in [subjects.home, subjects.pulse, subjects.snapshot, subjects.edit] {
      try stream.connection.subscribe(to: subject) { message in
        inbox.add(message)
        return nil
      }
    }
  }

  private func read(_ messages: [BrokerMessage], on stream: RelayStream, for publisher: Publisher) throws {
    // Rivals come first: a home that wakes from a pause must not take the edits that are another's by now.
    for message in messages where [stream.subjects.home, stream.subjects.pulse].contains(message.subject) {
      guard let rival = HomeState(message) else {
        passOver(message, "it is no home's state")
        continue
      }
      try tenure.yield(ifOutrankedBy: rival, as: publisher.progress.state)
    }
    for message in messages {
      if message.subject == stream.subjects.edit {
        try serveEdit(message)
      } else if message.subject == stream.subjects.snapshot {
        if let request = SnapshotRequest(message) {
          snapshotRequests.append(request)
        } else {
          passOver(message, "it is no JSON object")
        }
      }
    }
  }

  private func serveEdit(_ message: BrokerMessage) throws {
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
    case .applied(let mark): answer(mark.json, once: mark.revision)
    }
  }

  private func sendAnswers(on stream: RelayStream, for publisher: Publisher) throws {
    let published: Int = publisher.isCaughtUp ? .max : publisher.progress.read?.revision ?? 0
    for answer in waitingAnswers where answer.revision <= published { try stream.connection.publish(answer.message) }
    waitingAnswers.removeAll { $0.revision <= published }
  }

  private func lookAfter(_ stream: RelayStream, for publisher: Publisher) throws {
    try tenure.uphold(on: stream, through: publisher)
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
