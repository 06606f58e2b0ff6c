import Foundation
import ListDB
import ListDBBroker
import Testing

@testable import ListDBTestHarness

/// What goes wrong with a stream, a home or a copy, and mends without anyone's help.
struct HealingTests {
  let network = try! Network()
  let store: ListStore
  var sandbox: Sandbox { network.sandbox }

  init() throws {
    store = try network.sandbox.store()
    try store.add("first")
  }

  /// A home, and a copy that has caught up with it.
  func startBoth() throws -> (home: Child, follower: Child) {
    let relays = try (network.publish(), network.follow())
    try network.expectEqual()
    return relays
  }

  func waitUntilPublished() throws { try wait { try network.status()["home"]?["revision"]?.int == store.revision } }

  @Test(arguments: [0, 1]) func aLostMessageIsMadeGoodByASnapshot(fromEnd: Int) throws {
    let (home, follower) = try startBoth()
    follower.kill()
    try store.add("a", "b", "c")
    try waitUntilPublished()
    try network.operate("STREAM.MSG.DELETE.s", ["seq": JSON(int: network.stream().info()!.lastSequence - fromEnd)])
    let again = try network.follow()
    try network.expectEqual()
    try again.expectNote("snapshot")
    #expect(home.isRunning)
  }

  @Test(arguments: ["STREAM.PURGE.s", "STREAM.DELETE.s"]) func anEmptiedStreamIsFilledAgain(action: String) throws {
    let (home, follower) = try startBoth()
    try network.operate(action)
    let late = try network.relay(["follow", "--db", "late.db"])
    try network.expectEqual("late.db")
    try store.add("a")
    try network.expectEqual()
    try network.expectEqual("late.db")
    #expect([home, follower, late].allSatisfy { $0.isRunning })
  }

  @Test func workCarriesOnWhileTheBrokerIsDownAndNoCommitIsFolded() throws {
    let (home, follower) = try startBoth()
    network.killServer()
    try store.add("a", "b")
    home.kill()
    let again = try network.relay(["publish", "--all"])
    try again.expectNote("no server answers")
    try store.add("c")
    try network.startServer()
    try network.expectEqual()
    #expect(try network.store("copy.db").revision == 4 && follower.isRunning && again.isRunning)
  }

  /// The backup is from before the store was ever published.
  @Test(arguments: [false, true], ["mv backup.db lists.db", "listdb restore backup.db"])
  func aRestoredHomeTakesItsCopiesBack(isRunning: Bool, restore: String) throws {
    try sandbox.listdb("backup", "backup.db")
    var (home, follower) = try startBoth()
    try store.add("lost", "lost", "lost")
    try network.expectEqual()
    if !isRunning { home.kill() }
    store.suspend()
    try sandbox.shell("\(restore); listdb add l new")
    if !isRunning { home = try network.publish() }
    try network.expectEqual()
    #expect(try network.store("copy.db").values() == ["first", "new"] && home.isRunning && follower.isRunning)
    follower = try network.follow("late.db")
    try network.expectEqual("late.db")
  }

  /// The home cannot tell that it was restored, since the stream has lost the same commits.
  @Test func aCopyThatIsAheadOfARestoredHomeAndStreamIsTakenBack() throws {
    var (home, follower) = try startBoth()
    network.killServer()
    try sandbox.shell("cp -r jetstream0 old; listdb backup backup.db")
    try network.startServer()
    try store.add("lost", "lost")
    try network.expectEqual()
    home.kill()
    network.killServer()
    store.suspend()
    try sandbox.shell(
      "rm -r jetstream0; mv old jetstream0; mv backup.db lists.db; listdb add l x; listdb add l y; listdb add l z")
    try network.startServer()
    home = try network.publish()
    try network.expectEqual()
    #expect(try network.store("copy.db").values() == ["first", "x", "y", "z"] && home.isRunning && follower.isRunning)
    follower.kill()
  }

  @Test func aDamagedOrTrimmedHistoryIsMadeGoodByASnapshot() throws {
    var (home, follower) = try startBoth()
    for harm in [
      { try sandbox.tamper("UPDATE commits SET edits = x'00ff00ff00ff00ff00' WHERE revision = 2") },
      { try store.compact(keepingCommits: 1) },
    ] {
      home.kill()
      try store.add("a", "b", "c")
      try harm()
      home = try network.publish()
      try network.expectEqual()
    }
    #expect(follower.isRunning && home.isRunning)
    follower.kill()
  }

  @Test func repeatedAndMalformedMessagesArePassedOver() throws {
    let (home, follower) = try startBoth()
    try store.add("a", "b")
    try network.expectEqual()
    let stream = try network.stream()
    let all = try (1...stream.info()!.lastSequence).compactMap(stream.message)
    for message in all where message.subject == "listdb.s.feed" { try stream.append(message) }
    var headers = all.last!.headers
    (headers["ListDB-After"], headers["ListDB-Cursor"]) = (headers["ListDB-Cursor"], "4-0000000000000001")
    let misfit: JSON = [
      "type": "change", "cursor": "4-0000000000000001", "last": true, "list": "l", "count": 0, "removals": [99],
    ]
    let payloads =
      ["", "\u{1B}[2J", "{", "[]", misfit.text, String(repeating: "[", count: 1_000_000)].map { Array($0.utf8) } + [
        [0xFF]
      ]
    for payload in payloads {
      try stream.append(BrokerMessage(subject: "listdb.s.feed", headers: headers, payload: payload))
      for word in ["feed", "home", "pulse", "snapshot", "edit", "status"] {
        try stream.connection.publish(BrokerMessage(subject: "listdb.s." + word, payload: payload))
      }
    }
    for (key, value) in [("ListDB-Term", "\(Int.min)"), ("ListDB-Part", "0/\(Int.max)"), ("ListDB-After", "x")] {
      try stream.append(
        BrokerMessage(subject: "listdb.s.feed", headers: headers.merging([key: value]) { $1 }, payload: []))
    }
    try wait { follower.errors.ranges(of: "passed over message").count == 2 * payloads.count + 3 }
    try home.expectNote("passed over a message on listdb.s.edit")
    // A commit that does not fit must not hide the true one that comes with it.
    follower.kill()
    try stream.append(BrokerMessage(subject: "listdb.s.feed", headers: headers, payload: Array(misfit.text.utf8)))
    try store.add("c")
    try waitUntilPublished()
    let again = try network.follow()
    try network.expectEqual()
    #expect(!again.errors.contains("copied a snapshot"))
    #expect(try network.store("copy.db").revision == 4 && !follower.errors.contains("\u{1B}"))
    let late = try network.follow("late.db")
    try network.expectEqual("late.db")
    #expect([home, again, late].allSatisfy { $0.isRunning })
  }
}
