import ListDB
import ListDBBroker

/// Writes commits and snapshots to the stream, as messages that fit the server's and the stream's limits.
struct FeedWriter {
  /// The lines of one commit.
  struct Commit {
    let place: FeedPlace
    let after: Cursor
    let lines: [[UInt8]]
  }

  private let stream: RelayStream
  private let partBytes: Int
  /// The stream's last sequence number, as far as we know.
  private(set) var lastSequence: Int
  /// Whether another's message, perhaps a rival's claim, has come among ours since this was last cleared.
  var sawOtherWriter: Bool = false
  /// The size of the commits that were written since this was last cleared.
  var commitBytes: Int = 0

  init(to stream: RelayStream, lastSequence: Int) throws {
    (self.stream, self.lastSequence) = (stream, lastSequence)
    partBytes = try stream.broker.partBytes(given: stream.requireInfo())
  }

  /// Sends all their messages at once. Only the last waits to be stored, and its number tells whether all were.
  mutating func write(_ commits: [Commit]) throws {
    let messages: [BrokerMessage] = commits.flatMap { commit in
      let payloads: [ArraySlice<UInt8>] = commit.lines.flatMap { line in
        stride(from: 0, to: line.count, by: partBytes).map { line[$0...].prefix(partBytes) }
      }
      return payloads.enumerated().map { position, payload in
        message(
          FeedPart(place: commit.place, after: commit.after, number: position + 1, count: payloads.count),
          Array(payload))
      }
    }
    guard let last = messages.last else { return }
    for message in messages.dropLast() { try stream.connection.publish(message) }
    try append(last, expecting: messages.count)
    commitBytes += messages.reduce(0) { $0 + $1.payload.count }
  }

  /// Sends a part at a time, and notes the sequence number of each.
  mutating func write(snapshot: Spool, at place: FeedPlace, noting sequences: inout [Int]) throws {
    try stream.reserve(snapshot: snapshot.count)
    let count: Int = (snapshot.count + partBytes - 1) / partBytes
    for position in 0..<count {
      let payload: [UInt8] = try snapshot.read(at: position * partBytes, length: partBytes)
      try append(message(FeedPart(place: place, after: nil, number: position + 1, count: count), payload))
      sequences.append(lastSequence)
    }
  }

  mutating func write(claim: HomeState) throws {
    try append(BrokerMessage(subject: stream.subjects.home, json: claim.json))
  }

  private func message(_ part: FeedPart, _ payload: [UInt8]) -> BrokerMessage {
    BrokerMessage(subject: stream.subjects.feed, headers: part.headers, payload: payload)
  }

  private mutating func append(_ message: BrokerMessage, expecting count: Int = 1) throws {
    let sequence: Int = try stream.broker.append(message)
    guard sequence - count >= lastSequence else { throw stream.lostMessages }
    if sequence - count > lastSequence { sawOtherWriter = true }
    lastSequence = sequence
  }
}

extension RelayStream {
  var lostMessages: ListDBError { ListDBError(.unavailable, "stream \(quoted(name)) has lost messages") }
}
