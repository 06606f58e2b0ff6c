import Foundation
import ListDB
import ListDBBroker
import ListDBTestModel
import Testing

@testable import ListDBTestHarness

/// Copies that are edited, with their outboxes going through JetStream.
struct OfflineEditTests {
  /// A home that accepts edits, and the copy `copy.db`, which has become editable.
  func start(_ network: Network) throws -> (home: Child, follower: Child, copy: ListStore) {
    try network.sandbox.store().add("first")
    let relays = try (network.publish("--accept-edits"), network.follow())
    try network.expectEqual()
    return (relays.0, relays.1, try network.store("copy.db"))
  }

  @Test func editsWaitInTheStreamWhileTheHomeIsAway() throws {
    let network = try Network()
    var (home, follower, copy) = try start(network)
    home.kill()
    try copy.add("offline")
    try wait { try network.outbox().info()?.messages == 1 }
    follower.kill()
    home = try network.publish("--accept-edits")
    try wait { try network.sandbox.store().values() == ["first", "offline"] }
    #expect(try copy.waiting == 1 && network.status()["copy"]?["waiting"] == 1)
    follower = try network.follow()
    try wait { try copy.waiting == 0 && network.outbox().info()?.messages == 0 }
    try network.expectEqual()
    #expect(home.isRunning && follower.isRunning)
  }

  @Test func whatTheStreamLosesIsSentAgain() throws {
    let network = try Network()
    var (home, follower, copy) = try start(network)
    home.kill()
    try copy.add("lost once")
    try wait { try network.outbox().info()?.messages == 1 }
    try network.operate("STREAM.DELETE.s+outbox")
    try network.sandbox.store().add("meanwhile")
    home = try network.publish("--accept-edits")
    try wait { try copy.waiting == 0 }
    try network.expectEqual()
    #expect(try copy.values() == ["first", "meanwhile", "lost once"] && home.isRunning && follower.isRunning)
  }

  @Test func aLargeEditGoesInPartsAndRubbishIsPassedOver() throws {
    let network = try Network(config: "max_payload: 8192")
    let (home, follower, copy) = try start(network)
    try wait { try network.outbox().info() != nil }
    try network.outbox().append(BrokerMessage(subject: "listdb.s.outbox", payload: [0]))
    try copy.add(JSON(string: String(repeating: "é", count: 50_000)))
    try wait { try copy.waiting == 0 }
    try network.expectEqual()
    #expect(try copy.values().count == 2 && home.errors.contains("passed over") && follower.isRunning)
  }

  @Test func aCopyIsEditableOnlyWhileItsHomeAcceptsEdits() throws {
    let network = try Network()
    var (home, follower, copy) = try start(network)
    home.kill()
    try copy.add("kept")
    home = try network.publish()
    try wait { failure { try copy.write { try $0.setHeader(nil, of: "l") } }?.code == .readOnly }
    home.kill()
    home = try network.publish("--accept-edits")
    try wait { try copy.waiting == 0 }
    #expect(try network.sandbox.store().values() == ["first", "kept"] && follower.isRunning)
  }

  @Test func aListOfTheDevicesOwnIsJoinedOnlyIfItIsShared() throws {
    let network = try Network()
    try network.sandbox.store().add("first")
    try network.store("copy.db").add("mine")
    let home = try network.publish("--accept-edits")
    #expect(try network.run("follow", "--db", "copy.db").errors.contains("listdb share --name relay.s"))
    try network.sandbox.listdb("share", "l", "--name", "relay.s", "--db", "copy.db")
    let follower = try network.follow()
    try wait { try network.sandbox.store().values() == ["first", "mine"] }
    try network.expectEqual()
    #expect(home.isRunning && follower.isRunning)
  }

  @Test func editsAreAppliedOnceAcrossATakeOver() throws {
    let network = try Network()
    var (home, follower, copy) = try start(network)
    let (heir, heirsFollower) = try (network.store("heir.db"), network.follow("heir.db"))
    try copy.add("merged")
    try wait { try copy.waiting == 0 }
    try network.expectEqual("heir.db")
    home.kill()
    try copy.add("waiting")
    try heir.add("heir's")
    try wait { try network.outbox().info()?.messages ?? 0 >= 2 }
    heirsFollower.kill()
    try network.takeOver("heir.db")
    home = try network.publish("--accept-edits", "--db", "heir.db")
    try wait { try copy.waiting == 0 }
    try network.expectEqual(to: "heir.db")
    #expect(try heir.values() == ["first", "merged", "heir's", "waiting"] && heir.waiting == 0)
    #expect(try copy.read { try $0.conflicts() }.isEmpty && home.isRunning && follower.isRunning)
  }

  /// Three servers, a home and five devices that all edit, while any of them is killed or stopped.
  @Test(arguments: 1...scaled(1, 4)) func everyDeviceEndsEqualToTheHome(seed: Int) throws {
    let network = try Network(servers: 3)
    var (random, home) = (Random(seed: seed), try network.sandbox.store())
    try home.edit { try $0.insert(newItems("a b c d"), into: "l") }
    try home.add("first", to: "tally")
    let commands =
      [["publish", "--all", "--replicas", "3", "--accept-edits", "--keep-bytes", "200K"]]
      + (0..<5).map { ["follow", "--db", "copy\($0).db"] }
    var relays = try commands.map { try network.relay($0 + ["--timeout", "2"]) }
    for number in 0..<5 { try network.expectEqual("copy\(number).db", seconds: 60) }
    let stores = try [home] + (0..<5).map { try network.store("copy\($0).db") }
    var counts = stores.map { _ in 0 }

    func edit(for seconds: Double) throws {
      for _ in 0..<Int(seconds * 40) {
        let number = random.below(stores.count)
        try stores[number].edit { writer in
          let (index, other) = try (random.below(writer.count(of: "l")), random.below(writer.count(of: "l")))
          switch random.below(4) {
          case 0: try writer.move(.index(index), in: "l", to: .index(other))
          case 1: try writer.update(.index(index), in: "l", value: JSON(int: other))
          case 2 where index > 3: try writer.remove(.index(index), from: "l")
          default: try writer.insert([NewItem(value: 0)], into: "l", at: .index(index))
          }
          try writer.insert([NewItem(value: [JSON(int: number), JSON(int: counts[number])])], into: "tally")
        }
        counts[number] += 1
        usleep(20_000)
      }
    }
    let rounds = scaled(3, 30)
    for round in 0..<rounds {
      let victims = (0..<9).shuffled(using: &random).prefix(3).map { (number: $0, isKilled: random.chance(60)) }
      let processes = network.servers + relays
      for victim in victims {
        if victim.isKilled { processes[victim.number]?.kill() } else { processes[victim.number]?.signal(SIGSTOP) }
      }
      try edit(for: 1)
      for (number, isKilled) in victims {
        processes[number]?.signal(SIGCONT)
        if isKilled && number < 3 { try network.startServer(number) }
        if isKilled && number >= 3 {
          relays[number - 3] = try network.relay(commands[number - 3] + ["--timeout", "2"])
        }
      }
      if round == rounds / 2 && isLongRun { try network.loseStream() }
      try edit(for: Double(scaled(1, 5)))
    }
    try? wait(seconds: 120) { try stores.allSatisfy { try $0.waiting == 0 } }
    try #require(stores.map { try $0.waiting } == stores.map { _ in 0 }, "\(relays.map { $0.errors.suffix(600) })")
    for number in 0..<5 { try network.expectEqual("copy\(number).db", seconds: 60) }
    let tally = try home.values("tally").compactMap(\.elements)
    for (number, count) in counts.enumerated() {
      #expect(tally.filter { $0[0].int == number }.map { $0[1].int } == Array(0..<count))
      #expect(try stores[number].check() == [])
    }
    #expect(relays.allSatisfy { $0.isRunning })
  }
}

extension Network {
  fileprivate func outbox() throws -> BrokerStream {
    usleep(20_000)
    return try BrokerStream(named: "s+outbox", on: stream().connection)
  }
}

extension ListStore {
  fileprivate var waiting: Int { get throws { try read { try $0.outbox().count } } }
}
