import ListDBNATS
import ListDBStore

/// A JetStream stream, which need not exist yet.
package final class BrokerStream {
  package let name: String
  package let connection: BrokerConnection
  let context: OpaquePointer?

  /// The most bytes to put in a message, whatever the server allows. JetStream's files hold none past 32 MiB, though
  /// older servers acknowledge it, and a reader on a slow link must get a whole one in time.
  package static let messageLimit: Int = 1 << 20

  package init(named name: String, on connection: BrokerConnection) throws {
    var (options, context): (jsOptions, OpaquePointer?) = (jsOptions(), nil)
    jsOptions_Init(&options)
    options.Wait = milliseconds(connection.timeout)
    try natsConnection_JetStream(&context, connection.handle, &options).check("use JetStream")
    (self.name, self.connection, self.context) = (name, connection, context)
  }

  deinit { jsCtx_Destroy(context) }

  /// Publishes a message, waits until it is stored, and returns its sequence number.
  @discardableResult
  package func append(_ message: BrokerMessage) throws -> Int {
    var acknowledgement: UnsafeMutablePointer<jsPubAck>?
    defer { jsPubAck_Destroy(acknowledgement) }
    try message.withNative { native in
      try call("publish to") { js_PublishMsg(&acknowledgement, context, native, nil, &$0) }
    }
    return Int(clamping: acknowledgement?.pointee.Sequence ?? 0)
  }

  package func message(at sequence: Int) throws -> BrokerMessage? {
    try stored { js_GetMsg(&$0, context, name, UInt64(sequence), nil, &$1) }
  }

  package func lastMessage(on subject: String) throws -> BrokerMessage? {
    try stored { js_GetLastMsg(&$0, context, name, subject, nil, &$1) }
  }

  /// One that is gone already is no error.
  package func delete(_ sequence: Int) throws {
    try call("trim") { code in
      let status: natsStatus = js_DeleteMsg(context, name, UInt64(sequence), nil, &code)
      return [JSSequenceNotFoundErr, JSStreamMsgDeleteFailed].contains(code) ? NATS_OK : status
    }
  }

  package func purge(before sequence: Int) throws {
    // To the server, 0 means everything.
    if sequence > 1 { try purge(sequence: UInt64(sequence)) }
  }

  /// Removes all messages. Their sequence numbers are not used again.
  package func purge() throws { try purge(sequence: 0) }

  private func purge(sequence: UInt64) throws {
    var options: jsOptions = .init()
    jsOptions_Init(&options)
    (options.Wait, options.Stream.Purge.Sequence) = (milliseconds(connection.timeout), sequence)
    try call("trim") { js_PurgeStream(context, name, &options, &$0) }
  }

  /// Makes a request about the stream. `verb` goes between "cannot" and the stream.
  func call(_ verb: String, _ body: (inout jsErrCode) -> natsStatus) throws {
    var code: jsErrCode = .init(0)
    try connection.check(body(&code), "\(verb) stream \(quoted(name))")
  }

  /// The same for something that may not be there, which is no error.
  private func lookUp(_ body: (inout jsErrCode) -> natsStatus) throws {
    try call("read") { code in
      let status: natsStatus = body(&code)
      return status == NATS_NOT_FOUND || code == JSStreamNotFoundErr ? NATS_OK : status
    }
  }

  private func stored(_ get: (inout OpaquePointer?, inout jsErrCode) -> natsStatus) throws -> BrokerMessage? {
    var native: OpaquePointer?
    defer { natsMsg_Destroy(native) }
    try lookUp { get(&native, &$0) }
    guard let native else { return nil }
    var message: BrokerMessage = .init(copying: native)
    message.sequence = Int(clamping: natsMsg_GetSequence(native))
    return message
  }
}
