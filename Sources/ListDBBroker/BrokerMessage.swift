import ListDBNATS
import ListDBStore

/// A NATS message, as a plain value.
package struct BrokerMessage: Sendable {
  package let subject: String
  package let headers: [String: String]
  package let payload: [UInt8]
  /// Where its sender waits for an answer.
  package private(set) var reply: String?
  /// Its number in the stream that it came from, or 0.
  package internal(set) var sequence: Int = 0

  package init(subject: String, headers: [String: String] = [:], payload: [UInt8]) {
    (self.subject, self.headers, self.payload) = (subject, headers, payload)
  }

  package init(subject: String, json: JSON) { self.init(subject: subject, payload: Array(json.text.utf8)) }

  /// Copies a message of the client's. Headers that cannot be read count as none.
  init(copying message: OpaquePointer?) {
    var keys: UnsafeMutablePointer<UnsafePointer<CChar>?>?
    var count: Int32 = 0
    var headers: [String: String] = [:]
    if natsMsgHeader_Keys(message, &keys, &count) == NATS_OK {
      // The array is ours to free, and its strings are the message's.
      defer { free(keys) }
      for case let key? in UnsafeBufferPointer(start: keys, count: Int(count)) {
        var value: UnsafePointer<CChar>?
        natsMsgHeader_Get(message, key, &value)
        headers[String(cString: key)] = value.map(String.init(cString:))
      }
    }
    let bytes: UnsafeRawBufferPointer = .init(
      start: natsMsg_GetData(message), count: Int(natsMsg_GetDataLength(message)))
    self.init(
      subject: natsMsg_GetSubject(message).map(String.init(cString:)) ?? "", headers: headers, payload: Array(bytes))
    reply = natsMsg_GetReply(message).map(String.init(cString:))
  }

  package func json() throws -> JSON { try JSON(line: payload) }

  /// Lends `body` the same as a message of the client's.
  func withNative<Value>(_ body: (OpaquePointer?) throws -> Value) throws -> Value {
    var message: OpaquePointer?
    defer { natsMsg_Destroy(message) }
    try payload.withUnsafeBytes { bytes in
      natsMsg_Create(&message, subject, nil, bytes.bindMemory(to: CChar.self).baseAddress, Int32(bytes.count))
    }.check("make a message")
    for (key, value) in headers { try natsMsgHeader_Set(message, key, value).check("make a message") }
    return try body(message)
  }
}
