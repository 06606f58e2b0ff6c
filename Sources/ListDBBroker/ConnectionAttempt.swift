import ListDBNATS
import ListDBStore

#if canImport(Darwin)
  import Darwin
#else
  import Glibc
#endif

/// Connects to a server by a deadline, which the client alone does not: its time-out leaves out the name's look-up,
/// and in 3.4.1 also the TLS handshake and the answer to our credentials. So it works on a thread that can be left.
///
/// It is safe to share, since one of the client's calls at a time uses `options`, and the rest is under a lock.
final class ConnectionAttempt: @unchecked Sendable {
  struct Failure: Error {
    let status: natsStatus
    let detail: String
    /// How long the server was talked to.
    let seconds: Double
    /// Whether the server is known to greet before TLS begins.
    var greetsInPlainText: Bool = false
  }

  let options: OpaquePointer?
  /// `nil` until the client has returned, and once that has been taken.
  private let outcome: Monitor<Result<OpaquePointer, Failure>?> = .init(nil)

  /// Descriptors are handed out from the lowest, and a relay has a few dozen.
  private static let descriptorLimit: Int32 = 1024

  init() throws {
    var options: OpaquePointer?
    try natsOptions_Create(&options).check("start the NATS client")
    self.options = options
  }

  deinit {
    if case .success(let unwanted) = outcome.withLock({ $0 }) { natsConnection_Destroy(unwanted) }
    natsOptions_Destroy(options)
  }

  /// The connection, which the caller destroys. It may be called again after a failure that is no time-out.
  func connect(port: UInt16, by deadline: Deadline) -> Result<OpaquePointer, Failure> {
    // Ours must come first: past its own, 3.4.1 spins, and then takes the server to have hung up.
    natsOptions_SetTimeout(options, milliseconds(deadline.remaining + 1))
    let (start, earlier): (Double, [UInt16: Int32]) = (monotonicSeconds(), Self.sockets(to: port))
    func failure(_ status: natsStatus, _ detail: String) -> Result<OpaquePointer, Failure> {
      .failure(Failure(status: status, detail: detail, seconds: monotonicSeconds() - start))
    }
    guard detachThread({ self.run(since: start) }) else { return failure(NATS_SYS_ERROR, "no thread could start") }
    _ = outcome.wait(until: deadline) { $0 != nil }
    if let result = outcome.withLock({ exchange(&$0, with: nil) }) { return result }
    // Only this ends the client's wait, and it does not tell which socket it has.
    for (localPort, descriptor) in Self.sockets(to: port) where earlier[localPort] == nil {
      shutdown(descriptor, Int32(SHUT_RDWR))
    }
    return failure(NATS_TIMEOUT, "")
  }

  private func run(since start: Double) {
    var handle: OpaquePointer?
    let status: natsStatus = natsConnection_Connect(&handle, options)
    let result: Result<OpaquePointer, Failure> =
      handle.map { .success($0) }
      ?? .failure(Failure(status: status, detail: status.detail, seconds: monotonicSeconds() - start))
    outcome.publish { $0 = result }
  }

  /// This process's TCP connections to a port, by their local ports, since a descriptor's number is soon used again.
  private static func sockets(to remotePort: UInt16) -> [UInt16: Int32] {
    var sockets: [UInt16: Int32] = [:]
    for descriptor in 0..<descriptorLimit where port(from: { getpeername(descriptor, $0, &$1) }) == remotePort {
      if let localPort = port(from: { getsockname(descriptor, $0, &$1) }) { sockets[localPort] = descriptor }
    }
    return sockets
  }

  private static func port(from get: (UnsafeMutablePointer<sockaddr>, inout socklen_t) -> Int32) -> UInt16? {
    // IPv4 has its family and port where IPv6 has, and the system writes no more than `length` bytes.
    var address: sockaddr_in6 = .init()
    var length: socklen_t = .init(MemoryLayout<sockaddr_in6>.size)
    let status: Int32 = withUnsafeMutablePointer(to: &address) {
      $0.withMemoryRebound(to: sockaddr.self, capacity: 1) { get($0, &length) }
    }
    guard status == 0, [AF_INET, AF_INET6].contains(Int32(address.sin6_family)) else { return nil }
    return UInt16(bigEndian: address.sin6_port)
  }
}
