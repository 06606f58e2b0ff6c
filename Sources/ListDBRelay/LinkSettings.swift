import ListDB
import ListDBBroker
import ListDBCommandLine

/// A stream, its servers and the credentials, as the user gave them.
struct LinkSettings: Sendable {
  let subjects: Subjects
  let servers: [BrokerURL]
  private(set) var access: BrokerAccess = .init()
  let timeout: Double
  /// Tells the user what happens.
  let note: @Sendable (String) -> Void

  @MainActor
  init(_ call: Invocation) throws {
    let arguments: Arguments = call.arguments
    guard let list = arguments.text("server") ?? environment("NATS_URL"), !list.isBlank else {
      throw UsageError("there is no default server; give --server or set NATS_URL")
    }
    guard let stream = arguments.text("stream") else { throw UsageError("--stream NAME is needed") }
    guard call.timeout > 0 else { throw UsageError("--timeout must be more than 0") }
    (timeout, note, subjects) = (call.timeout, call.console.noteFromAnyThread, try Subjects(stream: stream))
    let entries: [Substring] = list.split(separator: ",")
    // The start of a password would otherwise pass for a host or a port, and be printed.
    guard !entries.dropFirst().contains(where: { $0.contains("@") && !$0.contains("://") }) else {
      throw UsageError(
        "a comma in a URL's credentials would end the URL; use NATS_PASSWORD or NATS_TOKEN, or begin each URL with nats:// or tls://"
      )
    }
    servers = try entries.enumerated().map { position, text in
      guard let url = BrokerURL(String(text).trimmed) else {
        // It is not quoted, since it may hold a password.
        throw UsageError("server \(position + 1) of the list is not a URL such as nats://HOST:PORT or tls://HOST:PORT")
      }
      return url
    }
    guard !servers.isEmpty else { throw UsageError("the list of servers is empty") }
    (access.user, access.password, access.token) = (
      environment("NATS_USER"), environment("NATS_PASSWORD"), environment("NATS_TOKEN")
    )
    access.credentialsFile = arguments.text("creds") ?? environment("NATS_CREDS")
    access.authorityFile = arguments.text("tls-ca") ?? environment("NATS_CA")
    access.certificateFile = arguments.text("tls-cert") ?? environment("NATS_CERT")
    access.keyFile = arguments.text("tls-key") ?? environment("NATS_KEY")
    guard access.keyFile == nil || access.certificateFile != nil else {
      throw UsageError("--tls-key goes with --tls-cert")
    }
    guard access.password == nil || access.user != nil else { throw UsageError("NATS_PASSWORD goes with NATS_USER") }
  }
}
