import ListDBNATS
import ListDBStore

/// How much a reader asks for at a time. A server refuses a request that is past any of the consumer's limits, and may
/// give a consumer limits that it did not ask for.
struct PullLimits {
  let messages: Int
  private(set) var bytes: Int
  private let mostBytes: Int
  private let expiryNanoseconds: Int

  /// How long a request stays open, at most.
  static let idleSeconds: Double = 1

  init(of consumer: jsConsumerConfig?, messageLimit: Int) {
    func capped(_ wanted: Int, by limit: Int64?) -> Int {
      limit.flatMap { $0 > 0 ? min(wanted, Int($0)) : nil } ?? wanted
    }
    messages = capped(1024, by: consumer?.MaxRequestBatch)
    mostBytes = capped(1 << 30, by: consumer?.MaxRequestMaxBytes)
    bytes = min(mostBytes, 2 * min(messageLimit, BrokerStream.messageLimit))
    expiryNanoseconds = capped(Int(nanoseconds(Self.idleSeconds)), by: consumer?.MaxRequestExpires)
  }

  var json: JSON {
    ["batch": JSON(int: messages), "max_bytes": JSON(int: bytes), "expires": JSON(int: expiryNanoseconds)]
  }

  /// Allows larger messages, and returns whether it could.
  mutating func raiseBytes() -> Bool {
    guard bytes < mostBytes else { return false }
    bytes = min(mostBytes, 2 * bytes)
    return true
  }
}
