import ListDB
import ListDBBroker

/// Puts a copy's waiting edits into the outbox stream, where they stay until the home has merged them.
///
/// An edit is done with only once the feed shows it. If the oldest makes no headway, and the stream no longer has it, then the stream
/// has lost it or the home has passed it over. All are then sent again. While the stream has it, the home is just away.
final class OutboxSender {
  /// A message that the stream has acknowledged: its last edit, and its last part.
  private struct Sent {
    let number: Int
    let digest: String
    let batch: String
    let sequence: Int
  }

  private let store: ListStore
  private let replica: Replica
  private let waiter: Waiter
  private let bookmark: String
  /// Those with edits that still wait, oldest first.
  private var sent: ArraySlice<Sent> = []
  private var patience: Double = OutboxSender.leastPatience

  /// Longer than the home takes to clear the stream of what it has merged.
  private static let leastPatience: Double = 2
  private static let mostPatience: Double = 16

  private init(store: ListStore, stream: String) {
    (self.store, waiter, bookmark) = (store, Waiter(store: store), "listdb.relay.\(stream).sent")
    replica = Replica(store: store, name: CopyStore.replicaName(for: stream))
  }

  static func start(for store: ListStore, over settings: LinkSettings) throws {
    try Link.runOnThread(settings) { link in
      let sender: OutboxSender = .init(store: store, stream: link.subjects.stream)
      // A copy that is never edited needs no second connection, and no permission for the outbox.
      while try sender.replica.firstWaitingEdit() == nil { try sender.waitForCommit() }
      try sender.recallWhatWasSent()
      try link.keepRunning(sender.send)
    }
  }

  private func send(on stream: RelayStream) throws -> Never {
    let outbox: BrokerStream = try stream.openOutbox()
    guard let info = try outbox.info() else {
      throw ListDBError(.unavailable, "edits wait, since no home has made stream \(quoted(outbox.name)) for them")
    }
    let partBytes: Int = try outbox.partBytes(given: info)
    var (oldest, nextCheck): (Int?, Deadline) = (try replica.firstWaitingEdit(), Deadline(seconds: 0))
    while true {
      while let first = sent.first, try !replica.isWaiting(first.number, digest: first.digest) { sent.removeFirst() }
      if case let first = try replica.firstWaitingEdit(), exchange(&oldest, with: first) != first || sent.isEmpty {
        (patience, nextCheck) = (Self.leastPatience, Deadline(seconds: Self.leastPatience))
      } else if nextCheck.hasPassed {
        try checkOldestMessage(in: outbox)
        (patience, nextCheck) = (min(2 * patience, Self.mostPatience), Deadline(seconds: patience))
      }
      while let next = try replica.nextMessage(after: sent.last?.number ?? 0) {
        sent.append(try append(next, to: outbox, on: stream.subjects.outbox, partBytes: partBytes))
      }
      try waitForCommit()
    }
  }

  private func append(_ outgoing: Replica.Outgoing, to outbox: BrokerStream, on subject: String, partBytes: Int) throws
    -> Sent
  {
    let (bytes, batch): ([UInt8], String) = (Array(outgoing.message.text.utf8), generateID())
    let count: Int = (bytes.count + partBytes - 1) / partBytes
    var sequence: Int = 0
    for position in 0..<count {
      let part: OutboxPart = .init(batch: batch, number: position + 1, count: count)
      let payload: [UInt8] = Array(bytes[(position * partBytes)...].prefix(partBytes))
      sequence = try outbox.append(BrokerMessage(subject: subject, headers: part.headers, payload: payload))
    }
    return Sent(number: outgoing.last, digest: outgoing.digest, batch: batch, sequence: sequence)
  }

  private func checkOldestMessage(in outbox: BrokerStream) throws {
    guard let first = sent.first, let last = sent.last else { return }
    guard try OutboxPart(of: outbox.message(at: first.sequence))?.batch == first.batch else {
      sent = []
      return
    }
    // Otherwise a device that is online now and then would send everything each time, for as long as the home is away.
    let ends: JSON = .init(
      elements: [first, last].map {
        [
          "number": JSON(int: $0.number), "digest": JSON(string: $0.digest), "batch": JSON(string: $0.batch),
          "sequence": JSON(int: $0.sequence),
        ]
      })
    if try store.read({ try $0.bookmark(bookmark) }) != ends {
      try store.write { try $0.setBookmark(bookmark, to: ends) }
    }
  }

  private func recallWhatWasSent() throws {
    let saved: [JSON] = try store.read { try $0.bookmark(bookmark) }?.elements ?? []
    sent = ArraySlice(
      try saved.compactMap { json in
        guard let number = json["number"]?.int?.ifExact, let digest = json["digest"]?.string,
          let batch = json["batch"]?.string,
          let sequence = json["sequence"]?.int?.ifExact, sequence > 0, try replica.isWaiting(number, digest: digest)
        else { return nil }
        return Sent(number: number, digest: digest, batch: batch, sequence: sequence)
      })
  }

  private func waitForCommit() throws { _ = try waiter.next(timeout: 1) { ([true], true) } }
}
