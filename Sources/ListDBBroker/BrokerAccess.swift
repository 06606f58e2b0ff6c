import ListDBNATS
import ListDBStore

/// A server's URL. It may hold credentials, so it is described without them.
package struct BrokerURL: Sendable, Equatable, CustomStringConvertible {
  package let description: String
  let text: String
  let wantsTLS: Bool

  package init?(_ text: String) {
    guard
      let parts = text.wholeMatch(of: /(?:(nats|tls):\/\/)?(?:\S+@)?([\w.-]+|\[[0-9a-fA-F:.]+\])(?::([0-9]{1,5}))?\/?/),
      let port = UInt16(parts.3 ?? "4222")
    else { return nil }
    (self.text, description, wantsTLS) = (
      text.last == "/" ? String(text.dropLast()) : text, "\(parts.2):\(port)", parts.1 == "tls"
    )
  }
}

/// How we show a server who we are, and check who it is.
package struct BrokerAccess: Sendable {
  package var user: String?
  package var password: String?
  package var token: String?
  package var credentialsFile: String?
  package var authorityFile: String?
  package var certificateFile: String?
  package var keyFile: String?

  package init() {}

  func wantsTLS(for url: BrokerURL) -> Bool { url.wantsTLS || authorityFile != nil || certificateFile != nil }

  /// Sets the client's options for a server.
  func configure(_ options: OpaquePointer?, for url: BrokerURL) throws {
    func require(_ status: natsStatus, _ what: @autoclosure () -> String) throws {
      try status.check("use \(what())", code: .invalidInput)
    }
    // The client reads some files only while it connects, and would blame the server for one that is missing.
    for case let path? in [credentialsFile, authorityFile, certificateFile, keyFile] {
      _ = try OpenFile(path: path, .read)
    }
    try require(natsOptions_SetURL(options, url.text), "the URL of \(url)")
    if let user { try require(natsOptions_SetUserInfo(options, user, password), "the user name") }
    if let token { try require(natsOptions_SetToken(options, token), "the token") }
    if let credentialsFile {
      try require(natsOptions_SetUserCredentialsFromFiles(options, credentialsFile, nil), quoted(credentialsFile))
    }
    guard wantsTLS(for: url) else { return }
    try require(natsOptions_SetSecure(options, true), "TLS")
    if let authorityFile {
      try require(natsOptions_LoadCATrustedCertificates(options, authorityFile), quoted(authorityFile))
    }
    if let certificateFile {
      try require(
        natsOptions_LoadCertificatesChain(options, certificateFile, keyFile ?? certificateFile),
        "\(quoted(certificateFile)) and its key")
    }
  }
}
