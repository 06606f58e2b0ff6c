import Foundation
import ListDB
import ListDBBroker
import Testing

@testable import ListDBTestHarness

/// Servers, accounts and streams whose settings are not the defaults.
struct ServerLimitTests {
  /// A server on which everyone has an account with these limits, and a home with a list.
  func network(account limits: String) throws -> Network {
    try network(config: "accounts { A { jetstream { \(limits) }, users: [{ user: a }] } }\nno_auth_user: a")
  }

  func network(config: String = "") throws -> Network {
    let network = try Network(config: config)
    try network.sandbox.listdb("add", "l", "first")
    return network
  }

  func text(bytes: Int) -> JSON { JSON(string: String(repeating: "x", count: bytes)) }

  func ask(_ network: Network, _ action: String) throws -> JSON {
    let request = BrokerMessage(subject: "$JS.API." + action, payload: [])
    return try #require(try network.stream().connection.request(request, timeout: 10)).json()
  }

  func config(of network: Network) throws -> JSON { try #require(try ask(network, "STREAM.INFO.s")["config"]) }

  // MARK: Reading

  @Test func aCopyKeepsToTheServersBatchLimit() throws {
    // A second block of this name would replace the first, so the limit goes into the server's own.
    let network = try Network(storage: "1GB, limits { max_request_batch: 5 }")
    try network.sandbox.listdb("add", "l", "first")
    let home = try network.publish("l")
    let store = try network.sandbox.store()
    for number in 0..<30 { try store.add(JSON(int: number)) }
    let follower = try network.follow()
    try network.expectEqual()
    #expect(home.isRunning && !follower.errors.contains("trying again"), "\(follower.errors)")
  }

  @Test(arguments: ["max_batch", "max_bytes", "max_expires"])
  func aRefusedRequestIsReportedAndTheCopyGoesOn(limit: String) throws {
    let network = try network()
    let (home, follower) = try (network.publish("l"), network.follow())
    let consumer = try #require(try ask(network, "CONSUMER.LIST.s")["consumers"]?.elements?.first)
    let name = try #require(consumer["name"])
    let lowered = try #require(consumer["config"]).merging([limit: limit == "max_batch" ? 5 : 1_000_000, "name": name])
    try network.operate("CONSUMER.CREATE.s.\(name.string!)", ["stream_name": "s", "config": lowered])
    try follower.expectNote("409 Exceeded MaxRequest")
    try network.sandbox.listdb("add", "l", "second")
    try network.expectEqual()
    #expect(home.isRunning)
  }

  @Test func aMessagePastTheServersPresentLimitIsStillRead() throws {
    let network = try network(config: "max_payload: 8MB")
    let stream = try network.stream()
    try stream.create(subjects: ["large"], replicas: 1)
    try stream.append(BrokerMessage(subject: "large", payload: Array(repeating: 0, count: 5 << 20)))
    let reader = try StreamReader(of: stream, from: 1)
    try wait { try reader.next().map(\.payload.count) == [5 << 20] }
    try stream.purge()
    #expect(try stream.info().map { [$0.messages, $0.lastSequence] } == [0, 1])
  }

  // MARK: Writing

  @Test(arguments: [nil, 50_000])
  func partsFitTheFilesAndTheStream(streamLimit: Int?) throws {
    let network = try network(config: "max_payload: 64MB")
    try network.operate(
      "STREAM.CREATE.s",
      ["name": "s", "subjects": ["listdb.s.feed", "listdb.s.home"], "max_msg_size": streamLimit.map(JSON.init(int:))])
    try network.sandbox.store().add(text(bytes: 700_000), text(bytes: 700_000))
    let (home, follower) = try (network.publish("l"), network.follow())
    try network.expectEqual()
    let first = try #require(try network.stream().message(at: 2))
    #expect(first.headers["ListDB-Part"] == (streamLimit == nil ? "1/2" : "1/29") && first.payload.count < 1 << 20)
    #expect(home.isRunning && follower.isRunning)
  }

  // MARK: Creating

  @Test(arguments: ["max_file: 2MB", "disk_max_stream_bytes: 2MB"])
  func historyIsKeptWithinWhatAnAccountAllows(limit: String) throws {
    let network = try network(account: "max_bytes_required: true, " + limit)
    let (home, store) = try (network.publish("l"), network.sandbox.store())
    let follower = try network.follow()
    for _ in 0..<30 {
      try store.add(text(bytes: 100_000), to: "l")
      try network.expectEqual()
      try network.sandbox.listdb("rm", "l", "1")
    }
    let late = try network.follow("late.db")
    try network.expectEqual("late.db")
    let config = try config(of: network)
    #expect(config["discard"] == "new" && (1 << 20...2 << 20).contains(config["max_bytes"]?.int ?? 0), "\(config)")
    #expect(home.isRunning && follower.isRunning && late.isRunning)
  }

  @Test func ourOwnMaxBytesIsRaisedAndAnOperatorsIsNot() throws {
    let network = try network(account: "max_bytes_required: true")
    try network.publish("l", "--keep-bytes", "1M").kill()
    #expect(try config(of: network)["max_bytes"]?.int == 64 << 20)
    try network.publish("l", "--keep-bytes", "100M").kill()
    #expect(try config(of: network)["max_bytes"]?.int == 300 << 20)
    try network.operate("STREAM.UPDATE.s", config(of: network).merging(["max_bytes": 500_000]))
    try network.publish("l").kill()
    #expect(try config(of: network)["max_bytes"] == 500_000)
  }

  @Test func aSnapshotThatDoesNotFitWaitsForRoomAndTheLastIsKept() throws {
    let network = try network(account: "max_bytes_required: true")
    try network.publish("l").kill()
    let ours = try config(of: network)
    try network.operate("STREAM.UPDATE.s", ours.merging(["max_bytes": 500_000]))
    try network.sandbox.store().add(text(bytes: 600_000), to: "m")
    let home = try network.relay(["publish", "l", "m"])
    try home.expectNote("no room for a snapshot")
    let follower = try network.follow()
    try wait { try network.store("copy.db").values() == ["first"] }
    try network.operate("STREAM.UPDATE.s", ours)
    try network.expectEqual()
    #expect(follower.isRunning)
  }

  @Test func aStreamThatCannotBeCreatedEndsTheHome() throws {
    let crowded = try network(account: "max_streams: 1")
    try crowded.operate("STREAM.CREATE.other", ["name": "other"])
    let forbidding = try network(
      config: """
        authorization { users: [{ user: a, permissions: { publish: { deny: "$JS.API.STREAM.CREATE.*" } } }] }
        no_auth_user: a
        """)
    let cases = try [
      (crowded, "maximum number of streams"), (forbidding, "forbids"),
      (network(account: "max_bytes_required: true, max_file: 100KB"), "insufficient storage"),
    ]
    for (network, cause) in cases {
      let outcome = try network.run("publish", "l", "--timeout", "1")
      #expect(outcome.status == 1 && outcome.errors.contains(cause), "\(outcome.errors)")
    }
  }

  /// Debian's server has no setting that its client lacks, so the link puts in a later server's.
  @Test func changingReplicasKeepsTheOtherSettings() throws {
    let network = try network()
    try network.operate("STREAM.CREATE.s", ["name": "s", "max_age": 3_600_000_000_000, "description": "0123"])
    let proxy = try network.proxy(replacement: (#""description":"0123""#, #""compression":"none""#))
    let (listener, sent) = (try network.stream().connection, Locked<JSON?>(nil))
    try listener.subscribe(to: "$JS.API.STREAM.UPDATE.s") { request in
      sent.withLock { $0 = try? request.json() }
      return nil
    }
    let before = try BrokerStream(named: "s", on: listener).info()
    try BrokerStream(named: "s", on: BrokerConnection(to: BrokerURL(proxy.url)!, timeout: 10)).setReplicas(1)
    try wait { sent.withLock { $0 != nil } }
    #expect(sent.withLock { $0?["compression"] } == "none" && before?.replicas == 1)
    #expect(try config(of: network)["max_age"] == 3_600_000_000_000 && proxy.child.isRunning)
  }
}
