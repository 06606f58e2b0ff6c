import ListDBNATS
import ListDBStore

#if canImport(Darwin)
  import Darwin
#else
  import Glibc
#endif

/// A JetStream stream, which need not exist yet.
package final class BrokerStream {
  package struct Info {
    package let subjects: [String]
    package let replicas: Int
    /// The server that leads its replicas, in a cluster.
    package let leader: String?
    package let messages: Int
    package let bytes: Int
    package let firstSequence: Int
    package let lastSequence: Int
  }

  package let name: String
  package let connection: BrokerConnection
  let context: OpaquePointer?

  /// Requests that are wrong however often they are made.
  private static let lastingErrors: [jsErrCode] = [
    JSStreamInvalidConfig, JSStreamSubjectOverlapErr, JSStreamReplicasNotSupportedErr,
  ]

  package init(named name: String, on connection: BrokerConnection) throws {
    var (options, context): (jsOptions, OpaquePointer?) = (jsOptions(), nil)
    jsOptions_Init(&options)
    options.Wait = milliseconds(connection.timeout)
    try natsConnection_JetStream(&context, connection.handle, &options).check("use JetStream")
    (self.name, self.connection, self.context) = (name, connection, context)
  }

  deinit { jsCtx_Destroy(context) }

  /// `nil` if there is no such stream.
  package func info() throws -> Info? {
    try withNativeInfo { config, info in
      let subjects: UnsafeBufferPointer<UnsafePointer<CChar>?> = .init(
        start: config.Subjects, count: Int(config.SubjectsLen))
      return Info(
        subjects: subjects.compactMap { $0.map(String.init(cString:)) }, replicas: Int(config.Replicas),
        leader: info.Cluster?.pointee.Leader.map { String(cString: $0) }, messages: Int(clamping: info.State.Msgs),
        bytes: Int(clamping: info.State.Bytes), firstSequence: Int(clamping: info.State.FirstSeq),
        lastSequence: Int(clamping: info.State.LastSeq))
    }
  }

  /// Creates it in files, without limits of its own.
  package func create(subjects: [String], replicas: Int) throws {
    let texts: [UnsafeMutablePointer<CChar>?] = ([name] + subjects).map { text in text.withCString { strdup($0) } }
    defer { for text in texts { free(text) } }
    var pointers: [UnsafePointer<CChar>?] = texts.dropFirst().map { UnsafePointer($0) }
    try pointers.withUnsafeMutableBufferPointer { subjects in
      var config: jsStreamConfig = .init()
      jsStreamConfig_Init(&config)
      (config.Name, config.Replicas) = (UnsafePointer(texts[0]), Int64(replicas))
      (config.Subjects, config.SubjectsLen) = (subjects.baseAddress, Int32(subjects.count))
      try call("create") { js_AddStream(nil, context, &config, nil, &$0) }
    }
  }

  package func setReplicas(_ count: Int) throws {
    try withNativeInfo { config, _ in
      var config: jsStreamConfig = config
      config.Replicas = Int64(count)
      try call("change the replicas of") { js_UpdateStream(nil, context, &config, nil, &$0) }
    }
  }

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
    guard sequence > 1 else { return }
    var options: jsOptions = .init()
    jsOptions_Init(&options)
    (options.Wait, options.Stream.Purge.Sequence) = (milliseconds(connection.timeout), UInt64(sequence))
    try call("trim") { js_PurgeStream(context, name, &options, &$0) }
  }

  /// Makes a request about the stream. `verb` goes between "cannot" and the stream.
  func call(_ verb: String, _ body: (inout jsErrCode) -> natsStatus) throws {
    var code: jsErrCode = .init(0)
    let status: natsStatus = body(&code)
    try connection.check(
      status, "\(verb) stream \(quoted(name))", code: Self.lastingErrors.contains(code) ? .invalidInput : .unavailable)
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

  private func withNativeInfo<Value>(_ body: (jsStreamConfig, jsStreamInfo) throws -> Value) throws -> Value? {
    var info: UnsafeMutablePointer<jsStreamInfo>?
    defer { jsStreamInfo_Destroy(info) }
    try lookUp { js_GetStreamInfo(&info, context, name, nil, &$0) }
    guard let info, let config = info.pointee.Config else { return nil }
    return try body(config.pointee, info.pointee)
  }
}
