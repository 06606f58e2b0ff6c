import Foundation
import ListDB
import ListDBBroker
import ListDBTestModel
import Testing

@testable import ListDBTestHarness

/// NATS servers on loopback, and relays for the stream `s` on them. The sandbox's own store is the usual home.
final class Network {
  let sandbox = try! Sandbox()
  private(set) var servers: [Child?]
  /// Each server's port for clients, and then each one's for the cluster.
  private let ports: [Int]
  private let config: String
  private let storage: String

  init(servers count: Int = 1, config: String = "", storage: String = "1GB", starts: Bool = true) throws {
    (servers, ports, self.config) = (Array(repeating: nil, count: count), Self.freePorts(2 * count), config)
    self.storage = storage
    if starts { for number in servers.indices { try startServer(number) } }
  }

  var addresses: [String] { servers.indices.map { "127.0.0.1:\(ports[$0])" } }
  var urls: String { addresses.map { "nats://" + $0 }.joined(separator: ",") }

  func startServer(_ number: Int = 0) throws {
    let routes = ports.dropFirst(servers.count).map { "\"nats://127.0.0.1:\($0)\"" }
    let cluster =
      "cluster { name: test, listen: \"127.0.0.1:\(ports[servers.count + number])\", routes: [\(routes.joined(separator: ","))] }"
    try sandbox.write(
      "server\(number).conf",
      """
      server_name: server\(number)
      listen: "\(addresses[number])"
      jetstream { store_dir: "\(sandbox.path("jetstream\(number)"))", max_file_store: \(storage) }
      \(servers.count > 1 ? cluster : "")
      \(config)
      """.utf8)
    servers[number] = try Child(["nats-server", "-c", "server\(number).conf"], in: sandbox)
    try servers[number]?.expectNote("Server is ready")
  }

  func killServer(_ number: Int = 0) { servers[number]?.kill() }

  /// Stops every server, deletes the stream's files, and starts them again.
  func loseStream() throws {
    for number in servers.indices { killServer(number) }
    try sandbox.shell("rm -r jetstream*/jetstream/*/streams/s")
    for number in servers.indices { try startServer(number) }
  }

  func relay(_ arguments: [String], input: String = "", environment: [String: String] = [:]) throws -> Child {
    try Child(
      [binaries + "/listdb-relay", "--stream", "s", "--durability", "normal"] + arguments, in: sandbox,
      input: Array(input.utf8), environment: ["NATS_URL": urls].merging(environment) { $1 })
  }

  func run(_ arguments: String..., input: String = "", environment: [String: String] = [:]) throws -> Child.Outcome {
    try relay(arguments, input: input, environment: environment).finish(timeout: 60)
  }

  /// Starts a home of the lists that come first, or else of all, and waits until it has published.
  func publish(_ arguments: String...) throws -> Child {
    let home = try relay(["publish"] + (arguments.first?.hasPrefix("--") == false ? [] : ["--all"]) + arguments)
    try home.expectNote("publishing")
    return home
  }

  func follow(_ db: String = "copy.db") throws -> Child {
    let follower = try relay(["follow", "--db", db])
    try follower.expectNote("following")
    return follower
  }

  /// Makes a store the home, and returns what that said on standard error.
  @discardableResult
  func takeOver(_ db: String, _ flags: String..., at location: SourceLocation = #_sourceLocation) throws -> String {
    let outcome = try relay(["take-over", "--db", db] + flags).finish(timeout: 60)
    _ = try outcome.checked(location)
    return outcome.errors
  }

  func store(_ db: String) throws -> ListStore { try ListStore(path: sandbox.path(db), durability: .normal) }

  func status(_ db: String = "copy.db") throws -> JSON {
    try run("status", "--json", "--db", db).checked(#_sourceLocation).jsonLines[0]
  }

  /// A client of the test's own.
  func stream() throws -> BrokerStream {
    try BrokerStream(named: "s", on: BrokerConnection(to: BrokerURL(addresses[0])!, timeout: 10))
  }

  /// Asks JetStream for what an operator might, as in `STREAM.PURGE.s`.
  func operate(_ action: String, _ body: JSON = [:]) throws {
    let answer = try stream().connection.request(BrokerMessage(subject: "$JS.API." + action, json: body), timeout: 10)
    try #require(try answer?.json()["error"] == nil && answer != nil)
  }

  /// Waits until a copy has just what a home has.
  func expectEqual(
    _ copy: String = "copy.db", to home: String = "lists.db", seconds: Double = 30,
    at location: SourceLocation = #_sourceLocation
  ) throws {
    let stores = try [store(copy), store(home)]
    func isEqual() throws -> Bool { try stores[0].contents() == stores[1].contents() }
    try? wait(seconds: seconds) {
      usleep(20_000)
      return try isEqual()
    }
    try #require(
      isEqual() == true, "\(copy) is not \(home)", sourceLocation: location)
  }

  /// Below the range that the system hands out, so that none is taken while its server is down.
  private static func freePorts(_ count: Int) -> [Int] {
    let free = (20_000..<32_000).shuffled().lazy.filter { port in
      let descriptor = socket(AF_INET, Int32(SOCK_STREAM.rawValue), 0)
      defer { close(descriptor) }
      var address = sockaddr_in()
      (address.sin_family, address.sin_port) = (sa_family_t(AF_INET), UInt16(port).bigEndian)
      address.sin_addr.s_addr = INADDR_LOOPBACK.bigEndian
      return withUnsafeBytes(of: address) {
        bind(descriptor, $0.baseAddress!.assumingMemoryBound(to: sockaddr.self), socklen_t($0.count)) == 0
      }
    }
    return Array(free.prefix(count))
  }
}

extension ListStore {
  /// Every list, with its header, sections, slices and items.
  func contents() throws -> [String] {
    try read { reader in
      try reader.lists().flatMap { list in
        try [list.name, list.header?.text ?? ""] + reader.sections(of: list.name).map(\.json.text)
          + reader.slices(of: list.name).map(\.json.text) + reader.items(in: Target(list: list.name)).map(\.json.text)
      }
    }
  }

  func values(_ target: Target = "l") throws -> [JSON] {
    try read { try $0.exists(target) ? $0.items(in: target).map(\.value) : [] }
  }

  func add(_ values: JSON..., to target: Target = "l") throws {
    for value in values { try edit { try $0.insert([NewItem(value: value)], into: target) } }
  }
}

/// An edit that would show twice if it were applied twice, since it gives no id.
func insertion(_ value: JSON, into list: String = "l") -> JSON {
  ["op": "insert", "target": JSON(string: list), "items": [["value": value]]]
}

func lines(_ edits: JSON...) -> String { edits.map { $0.text + "\n" }.joined() }
