import ListDBNATS
import ListDBStore

/// A connection to one NATS server. It never reconnects: after any failure, its user makes a new one and looks afresh
/// at where things stand, so that there is one way to recover.
package final class BrokerConnection {
  /// All handlers run on one thread of the client's, in the order that their messages came, so each must be quick.
  /// What one returns goes to the message's sender.
  package typealias Handler = @Sendable (BrokerMessage) -> JSON?

  private final class HandlerBox: Sendable {
    let handler: Handler
    init(_ handler: @escaping Handler) { self.handler = handler }
  }

  package let url: BrokerURL
  /// How many seconds the server has to answer.
  package let timeout: Double
  let handle: OpaquePointer
  private var subscriptions: [OpaquePointer?] = []

  /// It connects by the deadline, or else within `timeout`.
  package init(to url: BrokerURL, access: BrokerAccess = .init(), timeout: Double, by deadline: Deadline? = nil) throws
  {
    let attempt: ConnectionAttempt = try .init()
    let options: OpaquePointer? = attempt.options
    try access.configure(options, for: url)
    natsOptions_SetName(options, "listdb-relay")
    natsOptions_SetAllowReconnect(options, false)
    natsOptions_SetWriteDeadline(options, milliseconds(timeout))
    // Otherwise a message waits a millisecond for others to go with it.
    natsOptions_SetSendAsap(options, true)
    // One thread for all subscriptions. With one each, a message could overtake an earlier one on another subject.
    natsOptions_UseGlobalMessageDelivery(options, true)
    // Without a handler, the client prints such errors itself. `check` reports them.
    natsOptions_SetErrorHandler(options, { _, _, _, _ in }, nil)
    (self.url, self.timeout) = (url, timeout)
    handle = try Self.connect(attempt, to: url, access: access, by: deadline ?? Deadline(seconds: timeout))
  }

  deinit {
    end(subscriptions)
    natsConnection_Destroy(handle)
  }

  /// The reading thread of client 3.4.1 does not retain the subscription that it is delivering to, and crashes if that is freed
  /// meanwhile. It has let go once it has read the answer to a flush, and without an answer, long before the flush gives up.
  func end(_ subscriptions: [OpaquePointer?]) {
    guard !subscriptions.isEmpty else { return }
    for subscription in subscriptions { natsSubscription_Unsubscribe(subscription) }
    natsConnection_FlushTimeout(handle, milliseconds(0.2))
    for subscription in subscriptions { natsSubscription_Destroy(subscription) }
  }

  package var isOpen: Bool { natsConnection_Status(handle) == NATS_CONN_STATUS_CONNECTED }

  /// The most bytes that a message may have, with its headers.
  package var messageLimit: Int { Int(natsConnection_GetMaxPayload(handle)) }

  package func publish(_ message: BrokerMessage) throws {
    try check(message.withNative { natsConnection_PublishMsg(handle, $0) }, "send a message")
  }

  /// The first answer, or `nil` if nobody listens. It throws if someone may have heard, and did not answer in time.
  /// `action` completes "cannot".
  package func request(_ message: BrokerMessage, timeout: Double, action: String = "get an answer") throws
    -> BrokerMessage?
  {
    var answer: OpaquePointer?
    defer { natsMsg_Destroy(answer) }
    let status: natsStatus = try message.withNative {
      natsConnection_RequestMsg(&answer, handle, $0, milliseconds(timeout))
    }
    guard status != NATS_NO_RESPONDERS else { return nil }
    try check(status, action)
    return BrokerMessage(copying: answer)
  }

  /// Hears a subject for as long as the connection lasts.
  package func subscribe(to subject: String, handler: @escaping Handler) throws {
    // The subscription holds this reference, and lets go of it after its last message.
    let box: Unmanaged<HandlerBox> = .passRetained(HandlerBox(handler))
    var subscription: OpaquePointer?
    let status: natsStatus = natsConnection_Subscribe(
      &subscription, handle, subject,
      { connection, _, native, box in
        defer { natsMsg_Destroy(native) }
        let message: BrokerMessage = .init(copying: native)
        guard let box, let answer = Unmanaged<HandlerBox>.fromOpaque(box).takeUnretainedValue().handler(message),
          let reply = message.reply
        else { return }
        natsConnection_PublishString(connection, reply, answer.text)
      }, box.toOpaque())
    if status != NATS_OK { box.release() }
    try check(status, "subscribe")
    subscriptions.append(subscription)
    natsSubscription_SetOnCompleteCB(
      subscription, { box in if let box { Unmanaged<HandlerBox>.fromOpaque(box).release() } }, box.toOpaque())
  }

  /// Throws unless the call succeeded. `action` completes "cannot".
  func check(_ status: natsStatus, _ action: @autoclosure () -> String, code: ListDBError.Code = .unavailable) throws {
    guard status != NATS_OK else { return }
    let cause: String = cause(of: status)
    try checkPermissions()
    throw ListDBError(code, "cannot \(action()) through \(url): \(cause)")
  }

  /// A server does not answer what it forbids, so the call itself only times out.
  package func checkPermissions() throws {
    var complaint: UnsafePointer<CChar>?
    guard natsConnection_GetLastError(handle, &complaint) == NATS_NOT_PERMITTED, let complaint else { return }
    throw ListDBError(.accessDenied, "\(url) forbids this user something: \(String(cString: complaint))")
  }

  private func cause(of status: natsStatus) -> String {
    let detail: String = status.detail
    guard isOpen else { return "the connection was lost" }
    switch status {
    case NATS_TIMEOUT: return "there was no answer in time"
    case NATS_NO_RESPONDERS: return "JetStream is off, or is not serving the stream"
    case _ where detail.contains("maximum bytes"): return "\(detail); the stream's max_bytes may need raising"
    default: return detail.contains("resources") ? "\(detail); JetStream's storage may be full" : detail
    }
  }

  /// Nothing tells of a server with `handshake_first` but its silence, so that is tried second.
  private static func connect(
    _ attempt: ConnectionAttempt, to url: BrokerURL, access: BrokerAccess, by deadline: Deadline
  )
    throws -> OpaquePointer
  {
    do {
      return try attempt.connect(port: url.port, by: deadline).get()
    } catch var first {
      guard first.suggestsHandshakeFirst, listdb_nats_handshake_first(attempt.options) else {
        throw first.error(at: url, access: access)
      }
      do {
        return try attempt.connect(port: url.port, by: deadline).get()
      } catch let second {
        // This is how OpenSSL takes a greeting in plain text. Such a server hung up for another reason.
        first.greetsInPlainText = second.detail.contains("wrong version")
        if first.greetsInPlainText { throw first.error(at: url, access: access) }
        guard second.suggestsHandshakeFirst else { throw second.error(at: url, access: access) }
        throw ListDBError(
          .unavailable, "\(url) hung up on us; if it has handshake_first, it may want a client certificate")
      }
    }
  }
}
