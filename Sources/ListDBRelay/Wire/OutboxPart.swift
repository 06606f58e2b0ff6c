import ListDB
import ListDBBroker

/// What a message's headers say of it: which of a device's ``OutboxMessage``s it is a part of. Most have just one.
struct OutboxPart: Equatable {
  /// A name for one sending.
  let batch: String
  /// From 1 to `count`.
  let number: Int
  let count: Int

  var headers: [String: String] { ["ListDB-Batch": batch, "ListDB-Part": "\(number)/\(count)"] }
}

extension OutboxPart {
  /// `nil` if a header is missing or malformed.
  init?(of message: BrokerMessage?) {
    guard let batch = message?.headers["ListDB-Batch"], let (number, count) = message?.partNumbers else { return nil }
    self.init(batch: batch, number: number, count: count)
  }
}

/// Joins the parts of devices' messages, which may come among each other.
struct OutboxAssembler {
  /// The part that must come next of each, and those before it. Oldest first.
  private var open: [(next: OutboxPart, bytes: [UInt8])] = []

  /// Past these the oldest is dropped. Its device sends it again.
  private static let limit: (messages: Int, bytes: Int) = (1024, 4 * Limits.lineBytes)

  /// The whole message, if that was its last part.
  mutating func add(_ part: OutboxPart, payload: [UInt8]) -> [UInt8]? {
    var bytes: [UInt8] = []
    if part.number > 1 {
      guard let position = open.firstIndex(where: { $0.next == part }) else { return nil }
      bytes = open.remove(at: position).bytes
    }
    bytes += payload
    guard part.number < part.count else { return bytes }
    open.append((OutboxPart(batch: part.batch, number: part.number + 1, count: part.count), bytes))
    while open.count > Self.limit.messages || open.reduce(0, { $0 + $1.bytes.count }) > Self.limit.bytes {
      open.removeFirst()
    }
    return nil
  }
}
