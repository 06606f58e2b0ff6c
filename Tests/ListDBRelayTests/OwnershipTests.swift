import Foundation
import ListDB
import Testing

@testable import ListDBTestHarness

/// Whose a list is, and what a stream and a copy get to see of it.
struct OwnershipTests {
  let network = try! Network()
  var sandbox: Sandbox { network.sandbox }

  init() throws { try network.sandbox.shell("listdb add l first; listdb add m other") }

  func attempt(inCopy command: String) throws -> Child.Outcome {
    try Child(["/bin/sh", "-c", "listdb --db copy.db --json \(command)"], in: sandbox).finish()
  }

  func isInFiles(_ text: String, _ files: String) throws -> Bool {
    try sandbox.shell("grep -rlF \"$1\" \(files) || true", text) != ""
  }

  /// Returns a home that has gone on with only `m`, and the follower that had copied `l` too.
  func copyAllAndWithdrawL() throws -> (home: Child, follower: Child) {
    let (home, follower) = try (network.publish(), network.follow())
    try network.expectEqual()
    home.kill()
    let narrower = try network.publish("m")
    try follower.expectNote("does not publish list \"l\"")
    return (narrower, follower)
  }

  @Test func aCopyIsReadOnlyUntilItIsDetached() throws {
    let (home, follower) = try (network.publish(), network.follow())
    try network.expectEqual()
    let refusal = try attempt(inCopy: "add l mine").errors.jsonLines[0]
    #expect(refusal["error"] == "read_only" && refusal["message"]?.string?.contains("stream \"s\"") == true)
    try sandbox.shell("export LISTDB_PATH=copy.db; listdb detach l; listdb add l mine")
    #expect(try follower.finish().errors.contains("own list \"l\""))
    #expect(try network.store("copy.db").values() == ["first", "mine"])
    try sandbox.listdb("--db", "copy.db", "drop", "l")
    let again = try network.follow()
    try network.expectEqual()
    #expect(home.isRunning && again.isRunning)
  }

  @Test func aListThatWasNeverACopyIsNotOverwritten() throws {
    try sandbox.listdb("--db", "copy.db", "add", "l", "mine")
    let home = try network.publish()
    let outcome = try network.run("follow", "--db", "copy.db", "--json")
    #expect(outcome.status == 1 && outcome.errors.jsonLines.last?["error"] == "conflict")
    #expect(try network.store("copy.db").revision == 1 && home.isRunning)
  }

  @Test func publishTakesKnownNamesOrAll() throws {
    #expect(try network.run("publish").status == 2 && network.run("publish", "l", "--all").status == 2)
    let (home, follower) = try (network.publish("l", "m"), network.follow())
    try network.expectEqual()
    home.kill()
    let typo = try network.run("publish", "k", "--json")
    #expect(typo.status == 1 && typo.errors.jsonLines[0]["error"] == "not_found")
    // A list that was published may be missing at a restart, and is dropped in the copies too.
    try sandbox.shell("listdb drop m; listdb compact --keep 0")
    let again = try network.publish("l", "m")
    try network.expectEqual()
    #expect(follower.isRunning && again.isRunning)
  }

  @Test(arguments: [false, true]) func aListThatIsNoLongerPublishedStaysAsTheCopysOwn(isEdited: Bool) throws {
    let (narrower, follower) = try copyAllAndWithdrawL()
    let copy = try network.store("copy.db")
    #expect(try copy.values() == ["first"] && copy.read { try $0.source(ofCopy: "l") } == nil)
    if isEdited { try copy.add("mine") }
    narrower.kill()
    try sandbox.listdb("add", "l", "second")
    let wider = try network.publish()
    if isEdited {
      #expect(try follower.finish().status == 1 && copy.values() == ["first", "mine"])
    } else {
      try network.expectEqual()
      #expect(failure { try copy.add("mine") }?.code == .readOnly && follower.isRunning && wider.isRunning)
    }
  }

  @Test(arguments: [false, true]) func aListThatStayedIsNotOverwrittenByANewOneOfItsName(isMadeLater: Bool) throws {
    let (narrower, follower) = try copyAllAndWithdrawL()
    narrower.kill()
    try sandbox.listdb("drop", "l")
    if !isMadeLater { try sandbox.listdb("add", "l", "another") }
    let wider = try network.publish()
    if isMadeLater { try sandbox.listdb("add", "l", "another") }
    #expect(try follower.finish().errors.contains("own list \"l\"") && wider.isRunning)
    #expect(try network.store("copy.db").values() == ["first"])
  }

  /// The stranger is the earlier home, so its term outranks the true one's.
  @Test func aCopyRefusesAnotherSourceUnlessToldToChange() throws {
    let elsewhere = try Network()
    try elsewhere.sandbox.listdb("add", "l", "strange")
    let homes = try [elsewhere.publish(), network.publish()]
    let follower = try network.follow()
    try network.expectEqual()
    follower.kill()
    let arguments = ["follow", "--db", "copy.db", "--server", elsewhere.urls]
    let refused = try network.relay(arguments).finish()
    #expect(refused.status == 1 && refused.errors.contains("--new-source"))
    try network.expectEqual()
    let moved = try network.relay(arguments + ["--new-source"])
    let copy = try network.store("copy.db")
    try wait { try copy.values() == ["strange"] }
    try copy.add("mine", to: "m")
    #expect(try copy.values("m") == ["other", "mine"] && (homes + [moved]).allSatisfy { $0.isRunning })
  }

  @Test(arguments: [false, true]) func aNewCopyStartsFromThePresent(isHomeRunning: Bool) throws {
    try sandbox.listdb("add", "l", "secret one", "--id", "1")
    let home = try network.publish("--accept-edits")
    try sandbox.shell("listdb add l 'secret two' --id 2; listdb rm l --id 1 --id 2")
    #expect(try network.run("apply", "--key", "k", input: lines(insertion("sent"))).status == 0)
    if !isHomeRunning { home.kill() }
    let follower = try network.follow()
    try network.expectEqual()
    let copy = try network.store("copy.db")
    #expect(try copy.revision == 1 && !isInFiles("secret", "copy.db*"))
    #expect(try copy.read { try $0.bookmark("listdb.relay.s.sender.k") } != nil)
    let again = try isHomeRunning ? home : network.publish()
    try sandbox.listdb("add", "l", "next")
    try network.expectEqual()
    #expect(copy.revision == 2 && follower.isRunning && again.isRunning)
  }

  @Test func aBackupOfTheHomeIsNoHome() throws {
    let (home, follower) = try (network.publish(), network.follow())
    try network.expectEqual()
    home.kill()
    try sandbox.shell("listdb backup staging.db; listdb --db staging.db rm l 0")
    #expect(try network.run("publish", "--all", "--db", "staging.db").errors.contains("another home"))
    let again = try network.publish()
    try network.expectEqual()
    #expect(follower.isRunning && again.isRunning)
  }

  @Test func aWithdrawnListLeavesTheStreamAndAnyErasureItsFiles() throws {
    try sandbox.shell("listdb add l secret; listdb compact --keep 0")
    let (home, follower) = try (network.publish(), network.follow())
    try network.expectEqual()
    home.kill()
    let stream = try network.stream()
    let last = try stream.info()!.lastSequence
    let narrower = try network.publish("m")
    try wait { try stream.info()!.firstSequence > last }
    try sandbox.listdb("compact", "--keep", "0")
    try wait { try !isInFiles("secret", "jetstream0") }
    #expect(narrower.isRunning && follower.isRunning)
  }

  @Test func aPublishedQueryTellsNothingOfItsSource() throws {
    try sandbox.shell("listdb add l hidden --id h; listdb query add q --from l --search first")
    let home = try network.publish("q", "--accept-edits")
    let answers = try ["h", "unused"].map {
      try network.run("apply", input: #"{"op":"insert","target":"q","items":[{"id":"\#($0)","value":1}]}"#).errors
    }
    #expect(answers[0] == answers[1] && answers[0].contains("does not publish") && home.isRunning)
  }

  @Test(arguments: [false, true]) func erasingAtTheHomeClearsTheStream(isHomeRunning: Bool) throws {
    var (home, follower) = try (network.publish(), network.follow())
    try sandbox.shell("listdb add l secret --id s; listdb rm l --id s; listdb add l last")
    try network.expectEqual()
    try wait { try isInFiles("secret", "jetstream0") }
    if !isHomeRunning { home.kill() }
    try sandbox.listdb("compact", "--keep", "0")
    if !isHomeRunning { home = try network.publish() }
    try wait { try !isInFiles("secret", "jetstream0") }
    try sandbox.listdb("add", "l", "next")
    try network.expectEqual()
    #expect(follower.isRunning && home.isRunning)
    follower = try network.follow("late.db")
    try network.expectEqual("late.db")
  }
}
