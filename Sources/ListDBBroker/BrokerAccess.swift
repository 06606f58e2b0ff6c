import ListDBNATS
import ListDBStore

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
    // From 3.9 on, the client percent-decodes a URL's credentials, and quotes them in its errors.
    try require(natsOptions_SetURL(options, "nats://\(url)"), "the URL of \(url)")
    let (user, password, token): (String?, String?, String?) = signIn(at: url)
    if let user {
      try require(natsOptions_SetUserInfo(options, escaped(user), password.map(escaped)), "the user name")
    }
    if let token { try require(natsOptions_SetToken(options, escaped(token)), "the token") }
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

  /// A URL's own credentials come before all others.
  private func signIn(at url: BrokerURL) -> (user: String?, password: String?, token: String?) {
    guard let text = url.credentials?.unicodeScalars else { return (user, password, token) }
    guard let colon = text.firstIndex(of: ":") else { return (nil, nil, String(text)) }
    return (String(text[..<colon]), String(text[colon...].dropFirst()), nil)
  }

  /// The client puts credentials between quotes in JSON just as they are.
  private func escaped(_ text: String) -> String {
    String(JSON(string: text).text.unicodeScalars.dropFirst().dropLast())
  }
}
