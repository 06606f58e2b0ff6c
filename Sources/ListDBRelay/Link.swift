import ListDB
import ListDBBroker
import ListDBCommandLine

/// The way to a stream: connecting to one of its servers, and again after a failure.
///
/// One thread uses it. Another makes its own, from the same settings.
final class Link {
  let settings: LinkSettings
  /// In the order in which to try them.
  private var servers: [BrokerURL]
  /// Once a server has let us in, a refusal is taken for trouble that will pass, such as a certificate's renewal.
  private var wasAdmitted: Bool = false
  /// Likewise for a missing permission, once work has begun without it being missed.
  private var hasBegun: Bool = false
  /// Since work last began. Each is told once.
  private var notedTroubles: Set<String> = []

  /// The longest that one of several servers may keep the others from being tried.
  private static let firstTrySeconds: Double = 4

  init(_ settings: LinkSettings) { (self.settings, servers) = (settings, settings.servers.shuffled()) }

  @MainActor
  convenience init(_ call: Invocation) throws { self.init(try LinkSettings(call)) }

  var subjects: Subjects { settings.subjects }

  /// Runs `work` on a thread of its own for as long as the program runs, and again a while after any failure.
  static func runOnThread(_ settings: LinkSettings, _ work: @escaping @Sendable (Link) throws -> Never) throws {
    let isStarted: Bool = detachThread {
      var noted: ListDBError?
      while true {
        do {
          try work(Link(settings))
        } catch {
          let failure: ListDBError = .init(wrapping: error)
          if exchange(&noted, with: failure) != failure && failure.code != .suspended {
            settings.note("edits made on devices have to wait: \(failure)")
          }
          pause(microseconds: 5_000_000)
        }
      }
    }
    guard isStarted else { throw ListDBError(.io, "cannot start a thread") }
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
      servers.count == 1 ? settings.timeout : min(settings.timeout / Double(servers.count), Self.firstTrySeconds)
    var tries: [(server: BrokerURL, seconds: Double)] = servers.map { ($0, share) }
    while !tries.isEmpty {
      let (server, seconds): (BrokerURL, Double) = tries.removeFirst()
      let deadline: Deadline = .init(seconds: seconds)
      servers = servers.filter { $0 != server } + [server]
      do {
        let connection: BrokerConnection = try .init(
          to: server, access: settings.access, timeout: settings.timeout, by: deadline)
        wasAdmitted = true
        return connection
      } catch let error as ListDBError where [.unavailable, .accessDenied].contains(error.code) {
        if deadline.hasPassed && seconds < settings.timeout {
          tries.append((server, settings.timeout))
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
      let isSteady: Deadline = .init(seconds: 10 + settings.timeout)
      // It stays open during the pause, so that a home which cannot publish still answers for its status.
      var stream: RelayStream?
      defer { withExtendedLifetime(stream) {} }
      do {
        let opened: RelayStream = try openStream()
        stream = opened
        try work(opened)
      } catch let error as ListDBError where error.isTransient || (error.code == .accessDenied && hasBegun) {
        if notedTroubles.insert(error.message).inserted { settings.note("\(error); trying again") }
        delay = isSteady.hasPassed ? 0.05 : min(2 * delay + 0.05, 1)
        // At random, so that many copies do not all come back at once.
        pause(microseconds: Int(delay * Double.random(in: 0.5...1) * 1e6))
      }
    }
  }

  /// Says that work has begun, or begun again.
  func announce(_ text: String) {
    (notedTroubles, hasBegun) = ([], true)
    settings.note(text)
  }
}

extension ListDBError {
  /// Whether waiting may help: with the broker, or with the store's lock, disk or files.
  var isTransient: Bool { [.unavailable, .busy, .diskFull, .io, .storeMissing].contains(code) }
}
