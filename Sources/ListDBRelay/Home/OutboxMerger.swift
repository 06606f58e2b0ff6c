import ListDB
import ListDBBroker

/// Merges the devices' edits from the outbox stream into the home, and takes them out of that stream.
///
/// It keeps no place there, and answers nobody. Whatever it reads twice is passed over by its turn, and a device sends again what
/// it does not see in the feed.
struct OutboxMerger {
  private let home: ListHome
  private let state: HomeState
  private let link: Link

  /// What the stream sets aside if the account requires a `max_bytes`: room for the largest edit, and others beside it.
  private static let reservation: Int = Limits.sentEditBytes + Limits.sentEditBytes / 2
  private static let upkeepSeconds: Double = 1

  static func start(for store: ListStore, as state: HomeState, over settings: LinkSettings) throws {
    try Link.runOnThread(settings) { link in
      var home: ListHome = .init(store: store, lists: state.lists?.map { Target(list: $0.text) })
      home.stream = (link.subjects.stream, state.source)
      try link.keepRunning(OutboxMerger(home: home, state: state, link: link).serve)
    }
  }

  private func serve(on stream: RelayStream) throws -> Never {
    let outbox: BrokerStream = try prepareOutbox(of: stream)
    let reader: StreamReader = try .init(of: outbox, from: 1)
    var (assembler, nextUpkeep): (OutboxAssembler, Deadline) = (OutboxAssembler(), Deadline(seconds: 0))
    var lastMerged: Int?
    while true {
      let messages: [BrokerMessage] = try reader.next()
      if nextUpkeep.hasPassed && (!messages.isEmpty || lastMerged != nil) {
        // A home that wakes from a pause must not take the edits that are another's by now.
        guard try stream.claim()?.outranks(state) != true else {
          throw ListDBError(.unavailable, "stream \(quoted(stream.name)) has another home")
        }
        if let sequence = exchange(&lastMerged, with: nil) { try outbox.purge(before: sequence + 1) }
        nextUpkeep = Deadline(seconds: Self.upkeepSeconds)
      }
      guard let last = messages.last else { continue }
      _ = try home.merge(messages.compactMap { try read($0, with: &assembler) })
      lastMerged = last.sequence
    }
  }

  private func prepareOutbox(of stream: RelayStream) throws -> BrokerStream {
    let (outbox, replicas): (BrokerStream, Int) = try (stream.openOutbox(), stream.requireInfo().replicas)
    if let info = try outbox.info() {
      guard info.subjects == [stream.subjects.outbox] else {
        throw ListDBError(.conflict, "stream \(quoted(outbox.name)) has other subjects than a relay's")
      }
      if info.replicas != replicas { try outbox.setReplicas(replicas) }
    } else {
      try outbox.create(subjects: [stream.subjects.outbox], replicas: replicas)
    }
    _ = try outbox.reserve(bytes: Self.reservation)
    return outbox
  }

  /// `nil` for a part that is not the last, and for a message that is of no use.
  private func read(_ message: BrokerMessage, with assembler: inout OutboxAssembler) throws -> OutboxMessage? {
    do {
      guard let part = OutboxPart(of: message) else { throw ListDBError(.invalidInput, "it lacks the relay's headers") }
      guard let bytes = assembler.add(part, payload: message.payload) else { return nil }
      let edits: OutboxMessage = try .init(JSON(line: bytes))
      try home.requireOwn(edits)
      return edits
    } catch let error as ListDBError where !error.isAboutStore {
      link.settings.note("passed over a message on \(message.subject): \(error.message)")
      return nil
    }
  }
}
