import Foundation
import ListDB
import Testing

@testable import ListDBTestHarness

/// Servers that are slow to let us in, or never do.
struct ConnectingTests {
  /// A server whose TLS handshake and sign-in may each take so many seconds.
  func secureNetwork(timeout: Double = 60) throws -> Network {
    let network = try Network(
      config: """
        tls { cert_file: server.pem, key_file: server.key, timeout: \(timeout) }
        authorization { token: t, timeout: 60 }
        """, starts: false)
    try network.sandbox.shell(
      """
      openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=server \\
        -keyout server.key -out server.pem -addext subjectAltName=DNS:localhost
      """)
    try network.startServer()
    return network
  }

  func access(through url: String) -> [String: String] {
    [
      "NATS_URL": url.replacing("nats://127.0.0.1", with: "tls://localhost"), "NATS_CA": "server.pem",
      "NATS_TOKEN": "t",
    ]
  }

  @Test func aSlowHandshakeHasTheWholeTimeout() throws {
    let network = try secureNetwork()
    let proxy = try network.proxy(delay: 450)
    let outcome = try network.run("status", "--timeout", "30", environment: access(through: proxy.url))
    #expect(outcome.errors.contains("there is no stream") && proxy.child.isRunning, "\(outcome.errors)")
  }

  /// The link goes dead before the server's greeting, in the TLS handshake, or after our credentials.
  @Test(arguments: [(true, 0), (true, 1), (false, 1)])
  func aStalledConnectionTimesOutAndIsClosed(isSecure: Bool, answers: Int) throws {
    let network = try isSecure ? secureNetwork() : Network()
    let proxy = try network.proxy(answers: answers)
    let follower = try network.relay(
      ["follow", "--db", "copy.db", "--timeout", "0.2"],
      environment: isSecure ? access(through: proxy.url) : ["NATS_URL": proxy.url])
    try follower.expectNote("took longer than --timeout; trying again")
    try wait { proxy.child.errors.ranges(of: "closed").count >= 3 }
    #expect(follower.isRunning && !follower.errors.contains("certificate"), "\(follower.errors)")
  }

  @Test func aServerThatHangsLeavesTimeForTheOthersAndASlowOneIsTriedAgain() throws {
    let network = try Network()
    let (hung, slow) = try (network.proxy(answers: 0), network.proxy(delay: 200))
    // Its share of the time is too short for the slow one, and the others refuse at once.
    let dead = try Network(servers: 9, starts: false)
    for (servers, timeout) in [(hung.url + "," + network.urls, "600"), (slow.url + "," + dead.urls, "3")] {
      let outcome = try network.run("status", "--server", servers, "--timeout", timeout)
      #expect(outcome.errors.contains("there is no stream"), "\(outcome.errors)")
    }
    #expect(slow.child.errors.ranges(of: "opened").count == 2 && hung.child.isRunning)
  }

  @Test func theServersOwnTimeoutIsNoRefusal() throws {
    // It passes after our greeting has come, and before our end of the handshake has.
    let network = try secureNetwork(timeout: 1.5)
    let proxy = try network.proxy(delay: 500)
    let outcome = try network.run("status", "--json", environment: access(through: proxy.url))
    #expect(outcome.errors.contains(#""unavailable""#) && proxy.child.isRunning, "\(outcome.errors)")
  }

  /// As a server with `handshake_first` does, it sends nothing in plain text, and hangs up.
  @Test func aServerThatWaitsForTLSIsReachedOrNamed() throws {
    let network = try secureNetwork()
    let script = """
      import socket, ssl
      context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
      context.load_cert_chain("server.pem", "server.key")
      listener = socket.create_server(("127.0.0.1", 0))
      print(listener.getsockname()[1], flush=True)
      while True:
          client = listener.accept()[0]
          client.settimeout(0.5)
          try:
              client = context.wrap_socket(client, server_side=True)
              client.sendall(b'INFO {"tls_required":true,"max_payload":1024}\\r\\n')
              client.recv(4096)
              client.sendall(b"-ERR 'Authorization Violation'\\r\\n")
          except OSError:
              pass
          client.close()
      """
    let server = try Child(["python3", "-c", script], in: network.sandbox)
    try server.expect("\n")
    let url = "nats://127.0.0.1:" + server.output.trimmingCharacters(in: .newlines)
    let errors = try network.run("status", environment: access(through: url)).errors
    let canHandshakeFirst = dlsym(dlopen(nil, RTLD_NOW), "natsOptions_TLSHandshakeFirst") != nil
    #expect(errors.contains(canHandshakeFirst ? "refused the user name" : "handshake_first"), "\(errors)")
  }
}
