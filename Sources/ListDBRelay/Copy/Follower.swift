import ListDB
import ListDBBroker
import ListDBCommandLine

/// `listdb-relay follow`. It copies each commit that follows its place, and each snapshot that is later than that.
/// Whatever else the stream has is a repeat, or lies beyond a gap.
///
/// A gap shows in the home's pulse: if that names another place while nothing of use comes, the follower asks for a
/// snapshot. So it does not matter what lost the message, and the home does nothing for a copy that keeps up.
///
/// The stream's latest snapshot may be old. So that a new copy starts from the present, and gets nothing that has been
/// removed since, that snapshot and the commits after it go to a temporary store, and the copy takes only the outcome.
@MainActor
final class Follower {
  private let store: ListStore
  private let link: Link
  private let console: Console
  /// The store that the user named.
  private let destination: CopyStore
  /// The temporary store, while a new copy catches up.
  private var draft: CopyStore?
  /// Where the stream's feed stood when we connected, and that message's sequence number.
  private var present: (place: FeedPlace, sequence: Int)?
  private var assembler: EntryAssembler = .init()
  /// The last part that was taken, so that a large snapshot need not begin again with each connection.
  private var lastTaken: (part: FeedPart, sequence: Int)?
  /// How many pulses in a row have found the copy stuck, and at how many it asks.
  private var stuckPulses: Int = 0
  private var patience: Int = Follower.leastPatience
  private var notedLesserTerm: Int?

  /// One pulse may just have overtaken a message.
  private static let leastPatience: Int = 2
  private static let mostPatience: Int = 32

  init(store: ListStore, link: Link, console: Console) {
    (self.store, self.link, self.console) = (store, link, console)
    destination = CopyStore(store: store, stream: link.subjects.stream) { list in
      console.note("the home does not publish list \(quoted(list)), which stays as this store's own")
    }
  }

  /// The store that messages are copied to.
  private var copy: CopyStore { draft ?? destination }

  func run(allowsNewSource: Bool) throws -> Never {
    store.closeWhenInterrupted()
    var hasBegun: Bool = false
    try OutboxSender.start(for: store, over: link.settings)
    try link.keepRunning { stream in
      try destination.refresh()
      _ = try stream.requireInfo()
      // A stranger that comes later, to a stream that was lost, is passed over until the true home is back.
      if !hasBegun { try destination.requireSource(stream.claim(), allowsNewSource: allowsNewSource) }
      hasBegun = true
      try follow(stream)
    }
  }

  /// Copies what the stream still has for a copy that is about to take over.
  func drain(_ stream: RelayStream) throws {
    while true {
      do {
        return try readToEnd(of: stream)
      } catch let error as ListDBError where error == CopyStore.moved {
        // The copy's own follower has got further meanwhile.
      }
    }
  }

  private func readToEnd(of stream: RelayStream) throws {
    try copy.refresh()
    guard copy.place != nil, !copy.needsSnapshot else { return }
    let (end, reader): (Int, StreamReader) = try (stream.requireInfo().lastSequence, openReader(of: stream))
    while reader.pending > 0 {
      let messages: [BrokerMessage] = try reader.next()
      try take(messages)
      if messages.last?.sequence ?? 0 >= end { return }
    }
  }

  private func follow(_ stream: RelayStream) throws -> Never {
    let last: BrokerMessage? = destination.place == nil ? try stream.broker.lastMessage(on: stream.subjects.feed) : nil
    present = last.flatMap { message in FeedPart(of: message).map { ($0.place, message.sequence) } }
    let reader: StreamReader = try openReader(of: stream)
    if let claim = try stream.claim() { try destination.heed(claim, isHeard: false) }
    let latestPulse: Locked<HomeState?> = .init(nil)
    try stream.connection.subscribe(to: stream.subjects.pulse) { message in
      guard let pulse = HomeState(message) else { return nil }
      latestPulse.withLock { if $0?.outranks(pulse) != true { $0 = pulse } }
      return nil
    }
    link.announce("following stream \(quoted(stream.name)) through \(stream.connection.url)")
    while true {
      let messages: [BrokerMessage] = try reader.next()
      try take(messages)
      if reader.pending == 0 || messages.last?.sequence ?? 0 >= present?.sequence ?? 0 { try finishDraft() }
      let pulse: HomeState? = latestPulse.withLock { exchange(&$0, with: nil) }
      // About once a second, whether or not a home runs. The store may have been restored, or have taken over.
      if pulse != nil || messages.isEmpty, try copy.refresh() { throw CopyStore.moved }
      if let pulse { try heed(pulse, on: stream, isReading: reader.pending > 0) }
    }
  }

  /// It begins after the last message that was copied, if the stream still has that, and else at the latest snapshot.
  private func openReader(of stream: RelayStream) throws -> StreamReader {
    if let (part, sequence) = lastTaken, !part.isLast, copy.wants(part, at: copy.place),
      try FeedPart(of: stream.broker.message(at: sequence)) == part
    {
      return try StreamReader(of: stream.broker, from: sequence + 1)
    }
    if case .copy(let place, let sequence) = copy.role,
      try FeedPart(of: stream.broker.message(at: sequence))?.place == place
    {
      return try StreamReader(of: stream.broker, from: sequence + 1)
    }
    let claim: HomeState? = try stream.claim()
    try destination.giveUpBeingHome(to: claim)
    return try StreamReader(of: stream.broker, from: claim?.snapshot?.sequence ?? 1)
  }

  // MARK: Messages

  /// Commits that have come together are written together, which lets a copy catch up faster than they were made.
  private func take(_ messages: [BrokerMessage]) throws {
    let feed: String = link.subjects.feed
    var commits: [CopyStore.Delivery] = []
    for message in messages where message.subject == feed {
      guard let part = FeedPart(of: message) else {
        passOver(message.sequence, "it lacks the relay's headers, or they are malformed")
        continue
      }
      // Anything but the group's next commit is judged by where the copy really gets to, since one may not fit.
      if let last = commits.last, part.isSnapshot || !copy.wants(part, at: last.part.place) {
        try write(exchange(&commits, with: []))
      }
      guard copy.wants(part, at: commits.last?.part.place ?? copy.place), let delivery = try assemble(part, of: message)
      else { continue }
      if part.isSnapshot { try write([delivery]) } else { commits.append(delivery) }
    }
    try write(commits)
  }

  private func assemble(_ part: FeedPart, of message: BrokerMessage) throws -> CopyStore.Delivery? {
    guard assembler.takes(part) else { return nil }
    lastTaken = (part, message.sequence)
    stuckPulses = 0
    do {
      return try assembler.add(part, payload: message.payload).map { ($0, part, message.sequence) }
    } catch let error as ListDBError where error.isAboutInput && error.code != .notFound {
      // What is not found here is the folder for temporary files.
      passOver(message.sequence, error.message)
      return nil
    }
  }

  private func write(_ deliveries: [CopyStore.Delivery]) throws {
    guard let first = deliveries.first else { return }
    do {
      if first.entry.isSnapshot { try write(snapshot: first) } else { try copy.copy(deliveries) }
      patience = Self.leastPatience
    } catch let error as ListDBError where error.isAboutInput {
      // Under waiting edits, those before the bad one may have been taken.
      try copy.refresh()
      if deliveries.count > 1 {
        for delivery in deliveries where copy.wants(delivery.part, at: copy.place) { try write([delivery]) }
      } else {
        passOver(first.sequence, error.message)
      }
    }
  }

  private func write(snapshot: CopyStore.Delivery) throws {
    if draft == nil && destination.place == nil && present?.place.isLater(than: snapshot.part.place) == true {
      draft = CopyStore(store: try .temporary(), stream: link.subjects.stream)
    }
    try copy.copy([snapshot])
    if draft == nil { console.note("copied a snapshot of the home's revision \(snapshot.entry.cursor.revision)") }
  }

  private func finishDraft() throws {
    guard let snapshot = try draft?.snapshot() else { return }
    (draft, present) = (nil, nil)
    if destination.wants(snapshot.part, at: destination.place) { try write(snapshot: snapshot) }
  }

  private func passOver(_ sequence: Int, _ reason: String) {
    console.note("passed over message \(sequence) of the stream: \(reason)")
  }

  // MARK: Gaps

  private func heed(_ pulse: HomeState, on stream: RelayStream, isReading: Bool) throws {
    guard pulse.term >= copy.role?.term ?? .min else { return noteLesser(pulse) }
    try destination.heed(pulse, isHeard: true)
    guard let published = pulse.place, !isReading else { return }
    // A home that is still publishing may be sending again what the stream lost, and this copy has.
    let isAstray: Bool = published.isLater(than: copy.place) || (published != copy.place && pulse.unpublished == 0)
    stuckPulses = isAstray || copy.needsSnapshot ? stuckPulses + 1 : 0
    guard stuckPulses >= patience else { return }
    let request: SnapshotRequest = .init(place: copy.place, snapshot: pulse.snapshot?.sequence)
    try stream.connection.publish(BrokerMessage(subject: stream.subjects.snapshot, json: request.json))
    let hasAskedBefore: Bool = patience > Self.leastPatience
    (stuckPulses, patience) = (0, min(2 * patience, Self.mostPatience))
    // The server that we read from may be the one that lacks the messages.
    if hasAskedBefore {
      throw ListDBError(.unavailable, "stream \(quoted(stream.name)) has brought no snapshot that could be copied")
    }
  }

  private func noteLesser(_ home: HomeState) {
    guard exchange(&notedLesserTerm, with: home.term) != home.term else { return }
    console.note(
      "passing over \(home.location), which has not taken over from this copy's home; to copy from it all the same, start again with --new-source"
    )
  }
}

extension ListDBError {
  /// Whether it tells of what a message holds, and not of the store that it was meant for.
  fileprivate var isAboutInput: Bool {
    !isTransient && ![.conflict, .suspended, .readOnly, .newerFormat].contains(code)
  }
}
