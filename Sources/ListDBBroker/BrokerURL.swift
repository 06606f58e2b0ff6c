import ListDBStore

/// A server's URL. It may hold credentials, so it is described without them.
package struct BrokerURL: Sendable, Equatable, CustomStringConvertible {
  /// The host and the port.
  package let description: String
  let port: UInt16
  let wantsTLS: Bool
  /// What comes before the `@`: a token, or a user name, `:` and a password. It is not percent-encoded.
  let credentials: String?

  package init?(_ text: String) {
    let pattern: Regex = /(?:(nats|tls):\/\/)?(?:(\S+)@)?([\w.-]+|\[[0-9a-fA-F:.]+\])(?::([0-9]{1,5}))?\/?/
    guard let parts = text.wholeMatch(of: pattern), let port = UInt16(parts.4 ?? "4222"),
      // Another scheme would pass for a user name.
      parts.1 != nil || !text.contains("://")
    else { return nil }
    (description, self.port, wantsTLS) = ("\(parts.3):\(port)", port, parts.1 == "tls")
    credentials = parts.2.map(String.init)
  }
}
