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

  package init(to url: BrokerURL, access: BrokerAccess = .init(), timeout: Double) throws {
    var (options, handle): (OpaquePointer?, OpaquePointer?) = (nil, nil)
    try natsOptions_Create(&options).check("start the NATS client")
    defer { natsOptions_Destroy(options) }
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
    let status: natsStatus = natsConnection_Connect(&handle, options)
    guard status == NATS_OK, let handle else { throw Self.refusal(status, by: url, access: access) }
    (self.url, self.timeout, self.handle) = (url, timeout, handle)
  }

  deinit {
    natsConnection_Close(handle)
    for subscription in subscriptions { natsSubscription_Destroy(subscription) }
    natsConnection_Destroy(handle)
  }

  package var isOpen: Bool { natsConnection_Status(handle) == NATS_CONN_STATUS_CONNECTED }

  /// The most bytes that a message may have, with its headers.
  package var messageLimit: Int { Int(natsConnection_GetMaxPayload(handle)) }

  package func publish(_ message: BrokerMessage) throws {
    try check(message.withNative { natsConnection_PublishMsg(handle, $0) }, "send a message")
  }

  /// The first answer, or `nil` if nobody listens. It throws if someone may have heard, and did not answer in time.
  package func request(_ message: BrokerMessage, timeout: Double) throws -> BrokerMessage? {
    var answer: OpaquePointer?
    defer { natsMsg_Destroy(answer) }
    let status: natsStatus = try message.withNative {
      natsConnection_RequestMsg(&answer, handle, $0, milliseconds(timeout))
    }
    guard status != NATS_NO_RESPONDERS else { return nil }
    try check(status, "get an answer")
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
    default: return detail.contains("resources") ? "\(detail); JetStream's storage may be full" : detail
    }
  }

  private static func refusal(_ status: natsStatus, by url: BrokerURL, access: BrokerAccess) -> ListDBError {
    let detail: String = status.detail
    func denial(_ text: String) -> ListDBError { ListDBError(.accessDenied, text) }
    // In TLS 1.3 a server looks at our certificate after the handshake, and the client only sees it hang up.
    if access.wantsTLS(for: url) && (detail.hasSuffix("got ''") || detail.hasPrefix("SSL_")) {
      return denial("\(url) hung up on us; it may want a client certificate, or not accept ours")
    }
    if status == NATS_ERR, !detail.contains("connections"), let file = access.credentialsFile {
      return denial("cannot sign in with \(quoted(file)): \(detail)")
    }
    return switch status {
    case NATS_CONNECTION_AUTH_FAILED, NATS_NOT_PERMITTED:
      denial("\(url) refused the user name, password, token or credentials: \(detail)")
    case NATS_SSL_ERROR where detail.contains("cert"):
      denial("TLS with \(url) failed; check its certificate and our authority: \(detail)")
    case NATS_SECURE_CONNECTION_WANTED: denial("TLS is asked for, and \(url) does not offer it")
    case NATS_NO_SERVER: ListDBError(.unavailable, "no server answers at \(url)")
    case _ where detail.hasSuffix("got ''"): ListDBError(.unavailable, "\(url) hung up on us")
    default: ListDBError(.unavailable, "cannot connect to \(url): \(detail)")
    }
  }
}
