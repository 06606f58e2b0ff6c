import ListDB
import ListDBBroker

// A stream with a `max_bytes` must hold the history, the commits until the next snapshot, and that snapshot, which is
// written before anything older goes.
extension RelayStream {
  /// How many times the history's size is set aside.
  private static let historyFactor: Int = 3
  /// Enough for a few of the largest commits.
  private static let leastReservation: Int = 64 << 20

  /// Makes room for so many bytes of history, and returns how many the stream can keep, which may be fewer.
  func reserve(history bytes: Int) throws -> Int {
    let wanted: Int = max(Self.leastReservation, Self.historyFactor * min(bytes, 1 << 50))
    guard let limit = try broker.reserve(bytes: wanted)?.byteLimit else { return bytes }
    return min(bytes, limit / Self.historyFactor)
  }

  /// Makes room for a snapshot, the commits after it and the next one. It throws if not even this one fits.
  func reserve(snapshot bytes: Int) throws {
    let before: BrokerStream.Info = try requireInfo()
    // Headers count too.
    let stored: Int = bytes + bytes / 64 + FeedPart.headerBytes
    guard before.byteLimit != nil, let info = try broker.reserve(bytes: 2 * before.bytes + 4 * bytes),
      let limit = info.byteLimit, stored > limit - (info.refusesWhenFull ? info.bytes : 0)
    else { return }
    throw ListDBError(
      .unavailable,
      "stream \(quoted(name)) has no room for a snapshot of \(bytes) bytes within its max_bytes of \(limit); raise that, or the account's limits"
    )
  }
}
