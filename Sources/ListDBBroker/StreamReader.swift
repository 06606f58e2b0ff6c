import ListDBNATS
import ListDBStore

/// Reads a stream in order, through a consumer that the server forgets once it is unused. Messages are pulled, so a
/// slow reader has only a few on their way to it. It throws if any were lost on that way.
package final class StreamReader {
  /// How many messages the stream had after the last one that was read.
  package private(set) var pending: Int = 0
  private let stream: BrokerStream
  private var subscription: OpaquePointer?
  private let consumerName: String
  private var received: UInt64 = 0
  /// Whether the server, when it was last asked, had sent more than has come.
  private var isOwed: Bool = false

  private static let batchLimit: Int = 1024
  /// How long `next` waits for a message.
  private static let idleSeconds: Double = 1
  /// How long the consumer is kept unused, as while a large snapshot is being copied.
  private static let lifetimeSeconds: Double = 60

  package init(of stream: BrokerStream, from sequence: Int) throws {
    self.stream = stream
    var config: jsConsumerConfig = .init()
    jsConsumerConfig_Init(&config)
    (config.DeliverPolicy, config.OptStartSeq, config.AckPolicy) = (
      js_DeliverByStartSequence, UInt64(max(1, sequence)), js_AckNone
    )
    (config.InactiveThreshold, config.MemoryStorage) = (Self.nanoseconds(Self.lifetimeSeconds), true)
    var consumer: UnsafeMutablePointer<jsConsumerInfo>?
    defer { jsConsumerInfo_Destroy(consumer) }
    try stream.call("follow") { js_AddConsumer(&consumer, stream.context, stream.name, &config, nil, &$0) }
    consumerName = consumer?.pointee.Name.map { String(cString: $0) } ?? ""
    var options: jsSubOptions = .init()
    jsSubOptions_Init(&options)
    options.Config.MemoryStorage = true
    (options.Stream, options.Consumer) = (
      UnsafePointer(consumer?.pointee.Stream), UnsafePointer(consumer?.pointee.Name)
    )
    try stream.call("follow") {
      js_PullSubscribe(&subscription, stream.context, nil, options.Consumer, nil, &options, &$0)
    }
    pending = Int(clamping: consumer?.pointee.NumPending ?? 0)
  }

  deinit { natsSubscription_Destroy(subscription) }

  /// The next messages, or none after a second.
  package func next() throws -> [BrokerMessage] {
    var request: jsFetchRequest = .init()
    jsFetchRequest_Init(&request)
    // The client returns a batch only once it is full, so it is never asked for more than is there.
    request.Batch = Int32(max(1, min(pending, Self.batchLimit)))
    request.MaxBytes = pending > 1 ? 2 * Int64(stream.connection.messageLimit) : 0
    request.Expires = Self.nanoseconds(Self.idleSeconds)
    var list: natsMsgList = .init()
    defer { natsMsgList_Destroy(&list) }
    let status: natsStatus = natsSubscription_FetchRequest(&list, subscription, &request)
    // A failure may be no more than the late end of an earlier request.
    guard status == NATS_OK else {
      try checkOnConsumer()
      return []
    }
    isOwed = false
    return try UnsafeBufferPointer(start: list.Msgs, count: Int(list.Count)).map(receive)
  }

  private func receive(_ native: OpaquePointer?) throws -> BrokerMessage {
    var facts: UnsafeMutablePointer<jsMsgMetaData>?
    defer { jsMsgMetaData_Destroy(facts) }
    try stream.call("follow") { _ in natsMsg_GetMetaData(&facts, native) }
    received += 1
    guard let facts = facts?.pointee, facts.Sequence.Consumer == received else { throw loss }
    var message: BrokerMessage = .init(copying: native)
    (message.sequence, pending) = (Int(clamping: facts.Sequence.Stream), Int(clamping: facts.NumPending))
    return message
  }

  /// Silence may also mean that the consumer, its server or a message is gone.
  private func checkOnConsumer() throws {
    try stream.connection.checkPermissions()
    guard !isOwed else { throw loss }
    var info: UnsafeMutablePointer<jsConsumerInfo>?
    defer { jsConsumerInfo_Destroy(info) }
    let status: natsStatus = js_GetConsumerInfo(&info, stream.context, stream.name, consumerName, nil, nil)
    guard status != NATS_NOT_FOUND else { throw loss }
    try stream.call("follow") { _ in status }
    // What was sent just now arrives with the next fetch.
    isOwed = info?.pointee.Delivered.Consumer != received
    pending = Int(clamping: info?.pointee.NumPending ?? 0)
  }

  private var loss: ListDBError {
    ListDBError(.unavailable, "the server lost our place in stream \(quoted(stream.name))")
  }

  private static func nanoseconds(_ seconds: Double) -> Int64 { milliseconds(seconds) * 1_000_000 }
}
