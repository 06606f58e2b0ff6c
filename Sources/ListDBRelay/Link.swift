import ListDB
import ListDBBroker
import ListDBCommandLine

/// The way to a stream: its servers and credentials as the user gave them, and connecting again after a failure.
@MainActor
final class Link {
  let subjects: Subjects
  private let call: Invocation
  /// In the order in which to try them.
  private var servers: [BrokerURL]
  private var access: BrokerAccess = .init()
  /// Once a server has let us in, a refusal is taken for trouble that will pass, such as a certificate's renewal.
  private var wasAdmitted: Bool = false
  /// Likewise for a missing permission, once work has begun without it being missed.
  private var hasBegun: Bool = false
  /// Since work last began. Each is told once.
  private var notedTroubles: Set<String> = []

  /// The longest that one of several servers may keep the others from being tried.
  private static let firstTrySeconds: Double = 4

  init(_ call: Invocation) throws {
    let arguments: Arguments = call.arguments
    guard let list = arguments.text("server") ?? environment("NATS_URL"), !list.isBlank else {
      throw UsageError("there is no default server; give --server or set NATS_URL")
    }
    guard let stream = arguments.text("stream") else { throw UsageError("--stream NAME is needed") }
    guard call.timeout > 0 else { throw UsageError("--timeout must be more than 0") }
    (self.call, subjects) = (call, try Subjects(stream: stream))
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
    }.shuffled()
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

  /// Connects to the first server that will have us. Each call begins with the one after the last that was tried.
  func connect() throws -> BrokerConnection {
    do {
      return try tryEachServer()
    } catch ListDBError.Code.accessDenied {
      // A server that ends in the middle of a handshake seems to refuse us, but only once.
      return try tryEachServer()
    }
  }

  private func tryEachServer() throws -> BrokerConnection {
    var failures: [ListDBError] = []
    // A server that hangs must not use up the time, so each has a share at first, and the slow ones then have it all.
    let share: Double =
      servers.count == 1 ? call.timeout : min(call.timeout / Double(servers.count), Self.firstTrySeconds)
    var tries: [(server: BrokerURL, seconds: Double)] = servers.map { ($0, share) }
    while !tries.isEmpty {
      let (server, seconds): (BrokerURL, Double) = tries.removeFirst()
      let deadline: Deadline = .init(seconds: seconds)
      servers = servers.filter { $0 != server } + [server]
      do {
        let connection: BrokerConnection = try .init(to: server, access: access, timeout: call.timeout, by: deadline)
        wasAdmitted = true
        return connection
      } catch let error as ListDBError where [.unavailable, .accessDenied].contains(error.code) {
        if deadline.hasPassed && seconds < call.timeout {
          tries.append((server, call.timeout))
        } else {
          failures.append(error)
        }
      }
    }
    if !wasAdmitted, let denial = failures.first(where: { $0.code == .accessDenied }) { throw denial }
    throw ListDBError(.unavailable, failures.map(\.message).sorted().joined(separator: "; "))
  }

  func openStream() throws -> RelayStream { try RelayStream(subjects: subjects, on: connect()) }

  /// Runs `work` on a new connection whenever it fails for a reason that may pass, for as long as it takes.
  func keepRunning(_ work: (RelayStream) throws -> Never) throws -> Never {
    var delay: Double = 0
    while true {
      let isSteady: Deadline = .init(seconds: 10 + call.timeout)
      // It stays open during the pause, so that a home which cannot publish still answers for its status.
      var stream: RelayStream?
      defer { withExtendedLifetime(stream) {} }
      do {
        let opened: RelayStream = try openStream()
        stream = opened
        try work(opened)
      } catch let error as ListDBError where error.isTransient || (error.code == .accessDenied && hasBegun) {
        if notedTroubles.insert(error.message).inserted { call.console.note("\(error); trying again") }
        delay = isSteady.hasPassed ? 0.05 : min(2 * delay + 0.05, 1)
        // At random, so that many copies do not all come back at once.
        pause(microseconds: Int(delay * Double.random(in: 0.5...1) * 1e6))
      }
    }
  }

  /// Says that work has begun, or begun again.
  func announce(_ text: String) {
    (notedTroubles, hasBegun) = ([], true)
    call.console.note(text)
  }
}

extension ListDBError {
  /// Whether waiting may help: with the broker, or with the store's lock, disk or files.
  var isTransient: Bool { [.unavailable, .busy, .diskFull, .io, .storeMissing].contains(code) }
}
