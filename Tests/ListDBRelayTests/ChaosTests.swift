import Foundation
import ListDB
import ListDBTestModel
import Testing

@testable import ListDBTestHarness

/// Three servers, a home, three copies and two senders, of which any is killed or stopped at random.
@MainActor
struct ChaosTests {
  /// Sends batch after batch, and each again with its key until it has been acknowledged whole.
  @MainActor
  final class Sender {
    let name: String
    var child: Child?
    var issued = 0
    var acknowledged = 0
    var batch = ""
    let makeEdits: () -> [JSON]

    init(_ name: String, makeEdits: @escaping () -> [JSON]) { (self.name, self.makeEdits) = (name, makeEdits) }

    var values: [JSON] { (0..<issued).map { JSON(string: "\(name)\($0)") } }

    func keepGoing(on network: Network, issuing: Bool) throws {
      guard child?.isRunning != true else { return }
      if let outcome = try exchange(&child, with: nil)?.finish() {
        try #require(
          ![1, 4].contains(outcome.status) || outcome.errors.contains("did not reach the home"), "\(outcome.errors)")
        if outcome.status == 0 {
          #expect(outcome.output.jsonLines.count == issued - acknowledged)
          acknowledged = issued
        }
      }
      if acknowledged == issued {
        guard issuing else { return }
        issued += 40
        batch = values.suffix(40).map { lines(JSON(elements: makeEdits() + [insertion($0, into: "tally")])) }.joined()
      }
      child = try network.relay(["apply", "--key", "\(name)-\(issued)", "--timeout", "4"], input: batch)
    }
  }

  @Test(arguments: 1...scaled(1, 4)) func everyCopyEndsEqualToTheHome(seed: Int) async throws {
    let network = try Network(servers: 3)
    let home = try network.sandbox.store()
    try home.edit { try $0.create("l") }
    var (model, generator, random) = (Model(), EditGenerator(seed: seed), Random(seed: seed))
    var states = [model]
    let senders = [
      Sender("a") {
        defer { states.append(model) }
        return generator.transaction(on: &model).elements!
      },
      Sender("b") { [] },
    ]
    let copies = try (0..<3).map { try network.store("copy\($0).db") }
    let commands =
      [["publish", "--all", "--replicas", "3", "--accept-edits", "--keep-bytes", "200K"]]
      + (0..<3).map { ["follow", "--db", "copy\($0).db"] }
    func startRelay(_ number: Int) throws -> Child { try network.relay(commands[number] + ["--timeout", "2"]) }
    var relays = try commands.indices.map(startRelay)
    let slices = try ["p", "q", "r", "s", "t", "u"].map {
      try ListSliceAdapter<Row>(store: copies[0], list: "l", slice: $0)
    }
    let subscribers = slices.map(Subscriber.init)
    var changesHeard = 0
    for slice in slices { slice.subscribe(network, onChange: { _ in changesHeard += 1 }) }

    // Whenever it is looked at, a copy is the home at some revision, and no earlier one than before.
    var reached = [0, 0, 0]
    func run(issuing: Bool = true, until isDone: () throws -> Bool) async throws {
      let deadline = Deadline(seconds: 120)
      while try !isDone() {
        try #require(!deadline.hasPassed, "seed \(seed): \(relays.map { $0.errors.suffix(900) })")
        for sender in senders { try sender.keepGoing(on: network, issuing: issuing) }
        for (number, copy) in copies.enumerated() where copy.revision > 0 {
          reached[number] = try #require(states[reached[number]...].firstIndex(of: copy.model()), "seed \(seed)")
        }
        try await Task.sleep(for: .milliseconds(30))
      }
    }
    func runUntilEditsGoThrough() async throws {
      let before = senders.map(\.acknowledged)
      try await run { zip(senders, before).allSatisfy { $0.acknowledged > $1 } }
    }
    func process(_ number: Int) -> Child? { (network.servers + relays + senders.map(\.child))[number] }
    func restart(_ number: Int) throws {
      if number < 3 {
        try network.startServer(number)
      } else if number < 7 {
        relays[number - 3] = try startRelay(number - 3)
      }
    }

    try await runUntilEditsGoThrough()
    // In each round, every one of the nine is a victim, three at a time.
    let rounds = scaled(1, 8)
    for round in 0..<rounds {
      let order = (0..<9).shuffled(using: &random)
      for third in 0..<3 {
        let victims = order[(3 * third)...].prefix(3).map {
          (number: $0, isKilled: random.chance(60), child: process($0))
        }
        for victim in victims {
          if victim.isKilled { victim.child?.kill() } else { victim.child?.signal(SIGSTOP) }
          let pause = Deadline(seconds: Double(random.below(400)) / 1000)
          try await run { pause.hasPassed }
        }
        let outage = Deadline(seconds: Double(random.below(scaled(1500, 8000))) / 1000)
        try await run { outage.hasPassed }
        for victim in victims {
          if victim.isKilled { try restart(victim.number) } else { victim.child?.signal(SIGCONT) }
        }
        if round == rounds / 2 && third == 1 { try network.loseStream() }
        try await runUntilEditsGoThrough()
      }
    }
    try await run(issuing: false) { senders.allSatisfy { $0.acknowledged == $0.issued } }
    try await run(issuing: false) { try copies.allSatisfy { try $0.contents() == home.contents() } }

    #expect(try home.model() == model)
    let tally = try home.values("tally")
    for sender in senders { #expect(tally.filter { $0.string!.hasPrefix(sender.name) } == sender.values) }
    #expect(relays.allSatisfy { $0.isRunning } && changesHeard > 0)
    for copy in copies { #expect(try copy.check() == []) }
    try await settle {
      zip(slices, subscribers).allSatisfy { slice, subscriber in
        subscriber.copy == (model.slices.contains(slice.name!) ? model.rows(Target("l@" + slice.name!)) : [])
      }
    }
  }
}
