import Foundation
import ListDB
import ListDBBroker
import ListDBTestModel
import Testing

@testable import ListDBTestHarness

/// What reaches a copy, and in what form.
struct FollowingTests {
  @Test func eachCommitArrivesWholeWithItsAuthorAndOnlyOfThePublishedLists() throws {
    let network = try Network()
    let sandbox = network.sandbox
    try sandbox.shell(
      "listdb add l first; listdb create m; listdb add private secret; listdb --db copy.db add own kept")
    let (home, follower) = try (network.publish("l", "m"), network.follow())
    let copy = try network.store("copy.db")
    try wait { try copy.values() == ["first"] }
    let feed = try ListFeed(store: copy)
    // The rest comes while the follower is away, so that it is copied as one group.
    follower.kill()
    let spanning: JSON = [insertion("a"), insertion("secret", into: "private"), insertion("b", into: "m")]
    try sandbox.listdb("apply", "--author", "Zoë", input: lines(spanning))
    try sandbox.shell("listdb add private secret; listdb add l c --author two; listdb drop m --author three")
    try wait { try network.status()["copy"]?["lag"] == 4 && network.status()["home"]?["unpublished"] == 0 }
    let again = try network.follow()
    try wait { try network.status()["copy"]?["lag"] == 0 }
    #expect(
      try feed.poll().map { "\($0.revision) \($0.author) \($0.target)" } == [
        "3 Zoë l", "3 Zoë m", "4 two l", "5 three m",
      ])
    #expect(try copy.read { try $0.lists().map(\.name) } == ["l", "own"] && copy.check() == [])
    #expect(try !sandbox.shell("cat jetstream0/jetstream/*/streams/s/msgs/*.blk").contains("secret"))
    #expect(home.isRunning && !again.errors.contains("snapshot"))
    let text = try network.run("status", "--db", "copy.db").output
    #expect(text.contains("running, published up to revision 7") && text.contains("up to date"), "\(text)")
  }

  @Test func aSmallChangeIsOneMessageWithTheLineOfTail() throws {
    let network = try Network()
    try network.sandbox.listdb("add", "l", "a")
    let home = try network.publish()
    try network.sandbox.listdb("add", "l", "b")
    let line = try network.sandbox.listdb("tail", "--from", "1", "--no-follow", "--json").jsonLines[1]
    let stream = try network.stream()
    try wait { try stream.lastMessage(on: "listdb.s.feed")?.payload == Array((line.text + "\n").utf8) }
    #expect(try stream.lastMessage(on: "listdb.s.feed")?.headers["ListDB-Part"] == "1/1" && home.isRunning)
  }

  @Test func whatIsPastTheMessageLimitGoesInParts() throws {
    let network = try Network(config: "max_payload: 4096")
    let store = try network.sandbox.store()
    try store.add(JSON(string: String(repeating: "é😀", count: 9000)))
    let relays = try [network.publish(), network.follow()]
    try network.expectEqual()
    try store.edit {
      for list: Target in ["l", "m"] { try $0.insert((0..<300).map { NewItem(value: JSON(int: $0)) }, into: list) }
    }
    try network.expectEqual()
    #expect(relays[1].errors.ranges(of: "snapshot").count == 1)
  }

  @Test func aCommitTooLargeToHoldGoesAsASnapshotWithItsAuthor() throws {
    let network = try Network()
    try network.sandbox.listdb("add", "l", "a")
    let relays = try [network.publish(), network.follow()]
    try network.expectEqual()
    let value = JSON(string: String(repeating: "x", count: 1 << 20))
    try ListStore(path: network.sandbox.db, author: "loader").edit {
      try $0.insert((0..<17).map { _ in NewItem(value: value) }, into: "l")
    }
    try network.sandbox.listdb("add", "l", "z", "--author", "after")
    try relays[1].expectNote("snapshot of the home's revision 2")
    try network.expectEqual()
    let feed = try ListFeed(store: network.store("copy.db"), after: Cursor(revision: 1))
    #expect(try (feed.poll() + feed.poll()).map { "\($0.author) \($0.count)" } == ["loader 18", "after 19"])
  }

  @Test func theStreamStaysBoundedAndANewCopyNeedsNoOldHistory() throws {
    let network = try Network()
    let store = try network.sandbox.store()
    try store.add(0)
    let relays = try [network.publish("--keep-bytes", "20K"), network.follow()]
    try network.expectEqual()
    let stream = try network.stream()
    var number = 0
    try wait {
      number += 1
      try store.edit { try $0.update(.index(0), in: "l", value: JSON(int: number)) }
      return try stream.info()!.firstSequence > stream.info()!.messages
    }
    let late = try network.follow("late.db")
    try network.expectEqual("late.db")
    try network.expectEqual()
    // The first copy had every commit, and no use for the later snapshots.
    #expect(
      try network.store("copy.db").revision == store.revision && relays[1].errors.ranges(of: "snapshot").count == 1)
    #expect(try network.store("late.db").revision < store.revision / 2 && late.isRunning)
  }

  @Test func aNameThatIsAQuerysOrAnotherStreamsStopsTheFollower() throws {
    let network = try Network()
    try network.sandbox.shell("listdb add l a; listdb --db other.db add l b")
    let (home, follower) = try (network.publish(), network.follow())
    try network.expectEqual()
    let others = try [
      network.publish("--db", "other.db", "--stream", "t"),
      network.publish("--db", "copy.db", "--stream", "u", "--accept-edits"),
    ]
    #expect(try network.run("follow", "--db", "copy.db", "--stream", "t").errors.contains("from stream \"s\""))
    #expect(
      try network.run("apply", "--stream", "u", input: lines(insertion("x"))).errors.contains(
        "is a copy from stream \"s\""))
    try network.sandbox.shell("listdb --db copy.db query add cheap --from l; listdb add cheap c")
    let end = try follower.finish()
    #expect(end.status == 1 && end.errors.contains("remove that query"), "\(end.errors)")
    #expect(try network.store("copy.db").values() == ["a"] && (others + [home]).allSatisfy { $0.isRunning })
  }

  @Test func aServerThatIsFullHoldsTheHomeUpUntilItKeepsLess() throws {
    let network = try Network(storage: "3MB")
    let store = try network.sandbox.store()
    try store.add(0)
    var (home, follower) = try (network.publish(), network.follow())
    var number = 0
    func edit(until isDone: () throws -> Bool) throws {
      try wait(seconds: 60) {
        number += 1
        let value = JSON(string: String(repeating: "x", count: 5000) + "\(number)")
        try store.edit { try $0.update(.index(0), in: "l", value: value) }
        usleep(10_000)
        return try isDone()
      }
    }
    try edit { home.errors.contains("storage may be full") }
    try wait { try network.status()["home"]?["running"] == true }
    home.kill()
    home = try network.publish("--keep-bytes", "100K")
    let filling = number
    try edit { number > 2 * filling }
    try network.expectEqual()
    #expect(home.isRunning && follower.isRunning)
    follower.kill()
  }

  @Test(.enabled(if: hasSharedData)) func aRealEditingTraceReachesACopy() throws {
    let network = try Network()
    let (lines, endContent) = try network.sandbox.editingTrace()
    try network.sandbox.listdb("create", "text")
    let relays = try [network.publish("text"), network.follow()]
    try network.expectEqual()
    try network.sandbox.listdb("apply", "--durability", "normal", input: lines)
    let copy = try network.store("copy.db")
    try wait(seconds: 120) { copy.revision == 26_079 }
    #expect(try copy.values("text").map { $0.string! }.joined() == endContent)
    #expect(try copy.check() == [] && relays.allSatisfy(\.isRunning))
  }

  @Test func theManualsPythonProgramFollowsAList() throws {
    let network = try Network(config: "max_payload: 2048")
    let manual = try String(contentsOfFile: projectRoot + "/docs/relay.md", encoding: .utf8)
    try network.sandbox.write("follow.py", #require(manual.firstMatch(of: /(?s)```python\n(.*?)```/)).1.utf8)
    let store = try network.sandbox.store()
    var (model, generator) = (Model(), EditGenerator(seed: 3))
    func edit() throws { for _ in 0..<60 { try store.edit { try $0.apply(generator.transaction(on: &model)) } } }
    try store.edit { try $0.create("l") }
    try edit()
    let home = try network.publish()
    let python = try Child(
      ["python3", "-u", "follow.py", network.urls, "s", "l"], in: network.sandbox,
      environment: ["PYTHONPATH": projectRoot + "/.build/python"])
    try python.expect("\n")
    try network.stream().append(BrokerMessage(subject: "listdb.s.feed", payload: Array("junk".utf8)))
    try edit()
    try store.edit {
      try $0.apply([insertion(JSON(string: String(repeating: "é", count: 3000))), insertion(1, into: "m")])
    }
    let values = JSON(elements: try store.values())
    try wait { python.output.jsonLines.last == values || !python.isRunning }
    #expect(python.output.jsonLines.count > 30 && python.isRunning && home.isRunning, "\(python.errors)")
  }
}
