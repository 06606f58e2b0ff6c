import Foundation
import ListDB
import ListDBBroker
import Testing

@testable import ListDBTestHarness

/// Edits from elsewhere.
struct SendingTests {
  let network = try! Network()
  let store: ListStore

  init() throws {
    store = try network.sandbox.store()
    try store.add("first")
  }

  @Test func itAnswersAsApplyDoesAndStopsAtTheFirstBadLine() throws {
    let home = try network.publish("--accept-edits")
    let input =
      "\u{FEFF}" + lines(insertion("a"), ["op": "trim", "target": "l", "keepLast": 9]).replacing("\n", with: "\r\n")
      + "\n"
      + lines(["op": "remove", "target": "l", "at": 7], insertion("never"))
    try network.sandbox.listdb("--db", "twin.db", "add", "l", "first")
    let local = try network.sandbox.attempt("--db", "twin.db", "apply", "--json", input: input)
    let remote = try network.run("apply", "--json", "--author", "kiosk 7", input: input)
    #expect(remote.output == "{\"revision\":2}\n{\"revision\":2}\n" && remote.errors.contains("\"line\":4"))
    #expect(remote.status == 4 && remote.errors.jsonLines[0]["committed"] == 2)
    #expect((remote.status, remote.output, remote.errors) == (local.status, local.output, local.errors))
    #expect(
      try ListFeed(store: store, after: Cursor(revision: 1)).poll().map(\.author) == ["kiosk 7"] && home.isRunning)
  }

  @Test func editsAreOffUnlessAskedFor() throws {
    let home = try network.publish()
    let outcome = try network.run("apply", input: lines(insertion("a")))
    #expect(outcome.status == 1 && outcome.errors.contains("--accept-edits"))
    #expect(store.revision == 1 && home.isRunning)
  }

  @Test func editsReachOnlyThePublishedLists() throws {
    try network.sandbox.shell(
      "listdb add private secret --id s; listdb query add view --from private; listdb create spare")
    try store.edit { try $0.apply([insertion("both"), insertion("both", into: "private")]) }
    let spanning = store.revision

    let home = try network.publish("l", "view", "spare", "--accept-edits")
    try network.sandbox.listdb("drop", "spare")
    let before = try store.contents()
    let edits: [JSON] = [
      insertion("x", into: "private"), [insertion("x"), insertion("x", into: "new")],
      ["op": "move", "target": "l", "at": 0, "into": "private"],
      ["op": "move", "target": "private", "at": 0, "into": "l"],
      ["op": "copy", "target": "private", "to": "spare"], ["op": "copy", "target": "l", "to": "new"],
      ["op": "rename", "target": "l", "to": "new"], ["op": "undo", "target": "l"], ["op": "drop", "target": "private"],
      ["op": "update", "target": "view", "id": "s", "value": "x"],
      try JSON(parsing: #"{"op":"revert","revision":\#(spanning)}"#),
    ]
    for edit in edits {
      let outcome = try network.run("apply", "--author", store.author, input: lines(edit))
      #expect(outcome.status == 1 && outcome.errors.contains("does not publish"), "\(edit): \(outcome.errors)")
    }
    #expect(try store.contents() == before && home.isRunning)
  }

  @Test func anUnknownOutcomeIsSaidAndCanBeSettled() throws {
    let input = lines(insertion("a"), insertion("b"))
    let unsent = try network.run("apply", "--timeout", "0.3", input: input)
    #expect(unsent.status == 1 && unsent.errors.contains("line 1: this edit did not reach the home: no home"))
    var home = try network.publish("--accept-edits")
    home.signal(SIGSTOP)
    let unknown = try network.run("apply", "--timeout", "1.5", "--json", input: input)
    #expect(unknown.status == 3 && unknown.output == "" && unknown.errors.jsonLines[0]["error"] == "unknown_outcome")
    // Both of its tries arrive now.
    home.signal(SIGCONT)
    try wait { try store.values() == ["first", "a"] }
    home.kill()
    home = try network.publish("--accept-edits")
    let key = String(try #require(unknown.errors.firstMatch(of: /--key \W*(\w+)/)).1)
    for repeated: [JSON?] in [[true, nil], [true, true]] {
      #expect(try network.run("apply", "--key", key, input: input).output.jsonLines.map { $0["repeated"] } == repeated)
    }
    for other in [lines(insertion("a")), lines(insertion("x"), insertion("b"), insertion("c"))] {
      let outcome = try network.run("apply", "--key", key, input: other)
      #expect(outcome.status == 1 && outcome.output == "" && outcome.errors.contains("does not begin with"))
    }
    #expect(try store.values() == ["first", "a", "b"] && home.isRunning)
  }

  @Test func aSenderWhoseEditsARestoreHasLostIsStoppedAndCanMakeThemGood() throws {
    var home = try network.publish("--accept-edits")
    let edits = ["a", "b", "c"].map { lines(insertion($0)) }
    let sender = try Child(
      [binaries + "/listdb-relay", "apply", "--stream", "s", "--server", network.urls, "--key", "k"],
      in: network.sandbox,
      pipesInput: true)
    try sender.send(edits[0])
    try sender.expect(":2}")
    try network.sandbox.listdb("backup", "backup.db")
    try sender.send(edits[1])
    try sender.expect(":3}")
    home.kill()
    store.suspend()
    try network.sandbox.shell("mv backup.db lists.db")
    home = try network.publish("--accept-edits")
    try sender.send(edits[2])
    #expect(try sender.finish().errors.contains("only the first 1 edit"))
    #expect(try network.run("apply", "--key", "k", input: edits.joined()).status == 0)
    #expect(try network.sandbox.store().values() == ["first", "a", "b", "c"] && home.isRunning)
  }

  @Test func aLateRetryOfARefusedEditIsRefusedTooButANewRunMayTryAgain() throws {
    let home = try network.publish("--accept-edits")
    let connection = try network.stream().connection
    func send(run: JSON) throws -> JSON? {
      let edit: JSON = ["op": "remove", "target": "l", "at": 1]
      let request: JSON = ["key": "k", "run": run, "number": 1, "digest": "d", "edits": edit]
      return try connection.request(BrokerMessage(subject: "listdb.s.edit", json: request), timeout: 10)?.json()
    }
    #expect(try send(run: "one")?["error"] == "out_of_range")
    try store.add("second")
    #expect(try send(run: "one")?["error"] == "out_of_range" && store.revision == 2)
    #expect(try send(run: "two")?["revision"] == 3 && home.isRunning)
  }

  @Test func aReleasedStoreKeepsItsRolesAndItsKeys() throws {
    try FileManager.default.copyItem(
      atPath: projectRoot + "/Tests/Fixtures/format-2.db", toPath: network.sandbox.path("old.db"))
    #expect(
      try network.run("publish", "--all", "--db", "old.db", "--stream", "upstream").errors.contains("has another home"))
    let home = try network.publish("todo", "--db", "old.db", "--stream", "todos", "--accept-edits")
    let sent = #"{"op":"insert","target":"todo/work","items":[{"id":"sent","value":{"title":"Sent","done":false}}]}"#
    let retry = try network.run("apply", "--stream", "todos", "--key", "first", input: sent)
    #expect(retry.output.jsonLines == [["revision": 18, "repeated": true]] && home.isRunning)
  }

  @Test func onlyTheLatestKeysAreRemembered() throws {
    let prefix = "listdb.relay.s.sender."
    try store.edit { writer in
      for time in 0..<10_003 {
        let mark: JSON = [
          "key": JSON(string: "k\(time)"), "run": "r", "number": 1, "digest": "d", "revision": 1,
          "time": JSON(int: time),
        ]
        try writer.setBookmark(prefix + "k\(time)", to: mark)
      }
    }
    let home = try network.publish("--accept-edits")
    #expect(try network.run("apply", "--key", "new", input: lines(insertion("a"))).status == 0)
    let keys = Set(try store.read { try $0.bookmarks(withPrefix: prefix) }.map(\.name))
    #expect(keys == Set((3..<10_003).map { "k\($0)" } + ["new"]) && home.isRunning)
  }

  @Test func anEditPastTheMessageLimitIsRefusedBeforeItIsSent() throws {
    let home = try network.publish("--accept-edits")
    let large = insertion(JSON(string: String(repeating: "x", count: 1 << 20)))
    let outcome = try network.run("apply", input: lines(insertion("a"), large))
    #expect(outcome.status == 4 && outcome.errors.contains("line 2") && outcome.errors.contains("max_payload"))
    #expect(try store.values() == ["first", "a"] && home.isRunning)
  }
}
