import ListDBNATS
import ListDBStore

/// Reads a stream in order, through a consumer that the server forgets once it is unused. Messages are pulled, so a
/// slow reader has only a few on their way to it. It throws if any were lost on that way.
///
/// It asks for messages through JetStream's request subject, and not with the client's `Fetch`. That returns a batch
/// only once it is full, and with that of 3.4.1, a reader on a slow link ends with a corrupt heap.
package final class StreamReader {
  /// How many messages the stream had after the last one that was read.
  package private(set) var pending: Int = 0
  private let stream: BrokerStream
  private var subscription: OpaquePointer?
  private let consumerName: String
  private let inbox: String = "_INBOX." + generateID()
  /// How many more messages the open request may bring, or 0 if there is none.
  private var awaited: Int = 0
  private var received: UInt64 = 0
  /// Whether the server, when it was last asked, had sent more than has come.
  private var lacksSentMessage: Bool = false
  private var limits: PullLimits

  /// How long the consumer is kept unused, as while a large snapshot is being copied.
  private static let lifetimeSeconds: Double = 60

  package init(of stream: BrokerStream, from sequence: Int) throws {
    self.stream = stream
    var config: jsConsumerConfig = .init()
    jsConsumerConfig_Init(&config)
    (config.DeliverPolicy, config.OptStartSeq, config.AckPolicy) = (
      js_DeliverByStartSequence, UInt64(max(1, sequence)), js_AckNone
    )
    (config.InactiveThreshold, config.MemoryStorage) = (nanoseconds(Self.lifetimeSeconds), true)
    var consumer: UnsafeMutablePointer<jsConsumerInfo>?
    defer { jsConsumerInfo_Destroy(consumer) }
    try stream.call("follow") { js_AddConsumer(&consumer, stream.context, stream.name, &config, nil, &$0) }
    consumerName = consumer?.pointee.Name.map { String(cString: $0) } ?? ""
    limits = PullLimits(of: consumer?.pointee.Config?.pointee, messageLimit: stream.connection.messageLimit)
    try stream.call("follow") { _ in natsConnection_SubscribeSync(&subscription, stream.connection.handle, inbox) }
    pending = Int(clamping: consumer?.pointee.NumPending ?? 0)
  }

  deinit { stream.connection.end([subscription]) }

  /// The next messages, or none after a second.
  package func next() throws -> [BrokerMessage] {
    var messages: [BrokerMessage] = try takeArrivals(waiting: 0)
    guard messages.isEmpty else { return messages }
    if awaited == 0 { try request() }
    // The server ends an idle request itself, a little sooner.
    messages = try takeArrivals(waiting: milliseconds(1.5 * PullLimits.idleSeconds))
    guard messages.isEmpty else { return messages }
    awaited = 0
    try checkOnConsumer()
    return []
  }

  private func request() throws {
    let subject: String = "$JS.API.CONSUMER.MSG.NEXT.\(stream.name).\(consumerName)"
    try stream.call("follow") { _ in
      natsConnection_PublishRequestString(stream.connection.handle, subject, inbox, limits.json.text)
    }
    awaited = limits.messages
  }

  /// What has come, after waiting so many milliseconds for the first.
  private func takeArrivals(waiting wait: Int64) throws -> [BrokerMessage] {
    var messages: [BrokerMessage] = []
    var native: OpaquePointer?
    while natsSubscription_NextMsg(&native, subscription, messages.isEmpty ? wait : 0) == NATS_OK {
      defer { natsMsg_Destroy(native) }
      // The server's word that the request has ended is the only message that cannot be acknowledged.
      guard natsMsg_GetReply(native) != nil else {
        try endRequest(with: BrokerMessage(copying: native))
        break
      }
      messages.append(try receive(native))
      (awaited, lacksSentMessage) = (max(0, awaited - 1), false)
    }
    return messages
  }

  /// It throws for a status that asking again would only repeat, or that is unknown.
  private func endRequest(with status: BrokerMessage) throws {
    awaited = 0
    let text: String = ["Status", "Description"].compactMap { status.headers[$0] }.joined(separator: " ")
    switch text {
    case "409 Batch Completed", "409 Leadership Change": return
    case _ where ["404", "408"].contains(status.headers["Status"]): return
    case "409 Message Size Exceeds MaxBytes":
      // With nothing spent, the next message alone is too large, as after the server's max_payload was lowered.
      if status.headers["Nats-Pending-Bytes"] != String(limits.bytes) || limits.raiseBytes() { return }
    default: break
    }
    throw ListDBError(
      .unavailable,
      "cannot follow stream \(quoted(stream.name)) through \(stream.connection.url): it answered \(quoted(text))")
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
    guard !lacksSentMessage else { throw loss }
    var info: UnsafeMutablePointer<jsConsumerInfo>?
    defer { jsConsumerInfo_Destroy(info) }
    let status: natsStatus = js_GetConsumerInfo(&info, stream.context, stream.name, consumerName, nil, nil)
    guard status != NATS_NOT_FOUND else { throw loss }
    try stream.call("follow") { _ in status }
    // What was sent just now is taken next.
    lacksSentMessage = info?.pointee.Delivered.Consumer != received
    pending = Int(clamping: info?.pointee.NumPending ?? 0)
  }

  private var loss: ListDBError {
    ListDBError(.unavailable, "the server lost our place in stream \(quoted(stream.name))")
  }
}
