import Foundation
import ListDB
import ListDBBroker
import Testing

@testable import ListDBTestHarness

/// Which store is the home.
struct TakeOverTests {
  let network = try! Network()
  var sandbox: Sandbox { network.sandbox }

  init() throws { try network.sandbox.listdb("add", "l", "first") }

  func expectRefusal(of db: String, _ reason: String, at location: SourceLocation = #_sourceLocation) throws {
    let outcome = try network.run("publish", "--all", "--db", db)
    #expect(outcome.status == 1 && outcome.errors.contains(reason), "\(outcome.errors)", sourceLocation: location)
  }

  @Test func aSecondHomeIsRefusedWhetherOrNotTheFirstRuns() throws {
    let (home, follower) = try (network.publish(), network.follow())
    try sandbox.shell("listdb backup stale.db; listdb add l second; listdb --db other.db add l other")
    try network.expectEqual()
    for db in ["lists.db", "stale.db", "other.db", "copy.db"] { try expectRefusal(of: db, "has a running home") }
    #expect(home.isRunning)
    home.kill()
    for db in ["stale.db", "other.db", "copy.db"] { try expectRefusal(of: db, "has another home") }
    #expect(try network.run("follow").errors.contains("is the home"))
    let (stream, claim) = try (network.stream(), network.stream().lastMessage(on: "listdb.s.home")!)
    try stream.append(BrokerMessage(subject: "listdb.s.home", payload: [0]))
    try expectRefusal(of: "other.db", "has another home")
    try stream.append(claim)
    // The home itself may move, but a new store at its path is not the home.
    try sandbox.shell("listdb backup moved.db; rm lists.db*; listdb add l new")
    try expectRefusal(of: "lists.db", "no longer the store")
    let moved = try network.publish("--db", "moved.db")
    try sandbox.listdb("--db", "moved.db", "add", "l", "third")
    try network.expectEqual(to: "moved.db")
    #expect(moved.isRunning && follower.isRunning)
  }

  @Test func aCopyTakesOverAndTheOldHomeStopsWithItsData() throws {
    let old = try network.publish("--accept-edits")
    let (heir, follower) = try (network.follow("heir.db"), network.follow())
    try network.expectEqual("heir.db")
    // The heir has not copied this edit, but the stream has it.
    heir.kill()
    let input = lines(insertion("sent"))
    #expect(try network.run("apply", "--key", "k", input: input).status == 0)
    old.signal(SIGSTOP)
    try sandbox.listdb("add", "l", "unpublished")
    try network.takeOver("heir.db")
    let new = try network.publish("--db", "heir.db", "--accept-edits")
    let retry = try network.run("apply", "--key", "k", input: input + lines(insertion("next")))
    #expect(retry.output.jsonLines.map { $0["repeated"] } == [true, nil])
    old.signal(SIGCONT)
    let end = try old.finish()
    #expect(end.status == 1 && end.errors.contains("is now") && end.errors.contains("heir.db"), "\(end.errors)")
    #expect(try sandbox.store().values() == ["first", "sent", "unpublished"])
    try network.expectEqual(to: "heir.db")
    #expect(try network.store("copy.db").values() == ["first", "sent", "next"])

    // The old home stays out even if the stream forgets the new one, which comes back as it was.
    new.kill()
    try network.operate("STREAM.DELETE.s")
    try expectRefusal(of: "lists.db", "has another home")
    var relays = try [network.publish("--db", "heir.db"), follower]
    // It becomes a copy only once its own list is out of the way.
    #expect(
      try network.run("follow").errors.contains("own list \"l\"") && sandbox.store().values().last == "unpublished")
    try sandbox.listdb("drop", "l")
    try relays.append(network.follow("lists.db"))
    try network.expectEqual("lists.db", to: "heir.db")
    #expect(relays.allSatisfy { $0.isRunning })
  }

  /// Or else a home that wakes from a pause could hear an edit before the claim that deposed it.
  @Test func subjectsAreHeardInTheOrderThatTheyCame() throws {
    let (listener, sender) = try (network.stream().connection, network.stream().connection)
    let (subjects, heard) = (["home", "pulse", "edit"], Locked<[String]>([]))
    for subject in subjects {
      try listener.subscribe(to: subject) { message in
        if message.subject == "home" { usleep(2_000) }
        heard.withLock { $0.append(message.subject) }
        return nil
      }
    }
    // The server has the subscriptions by the time that it answers.
    #expect(try listener.request(BrokerMessage(subject: "nobody", payload: []), timeout: 10) == nil)
    let sent = (0..<60).map { subjects[$0 % subjects.count] }
    for subject in sent { try sender.publish(BrokerMessage(subject: subject, payload: [])) }
    try withExtendedLifetime((listener, sender)) { try wait { heard.withLock { $0.count } == sent.count } }
    #expect(heard.withLock { $0 } == sent)
  }

  @Test func theFollowerOfAStoreThatTakesOverStops() throws {
    let (old, follower) = try (network.publish(), network.follow())
    try network.expectEqual()
    old.kill()
    try network.takeOver("copy.db")
    #expect(try follower.finish().errors.contains("is the home"))
    try sandbox.listdb("--db", "copy.db", "add", "l", "editable")
    #expect(try network.run("take-over", "--db", "copy.db").output.contains("is the home already"))
  }

  @Test func aStrangerOnAnEmptiedStreamMovesNoCopyAndYields() throws {
    let (home, follower) = try (network.publish(), network.follow())
    try network.expectEqual()
    home.kill()
    try network.operate("STREAM.PURGE.s")
    try sandbox.listdb("--db", "other.db", "add", "l", "other")
    let stranger = try network.publish("--db", "other.db")
    try follower.expectNote("has not taken over")
    #expect(try network.store("copy.db").values() == ["first"])
    let back = try network.publish()
    #expect(try stranger.finish().status == 1)
    try sandbox.listdb("add", "l", "second")
    try network.expectEqual()
    #expect(back.isRunning)
  }

  @Test func aNewStoreUnderARunningHomeDoesNotEmptyTheCopies() throws {
    let (home, follower) = try (network.publish(), network.follow())
    try network.expectEqual()
    try sandbox.shell("rm lists.db*; listdb create l")
    #expect(try home.finish().errors.contains("no longer the store"))
    #expect(try network.store("copy.db").values() == ["first"] && follower.isRunning)
  }

  @Test func takingOverFromARunningHomeLosesNoAcknowledgedEdit() throws {
    let (old, follower) = try (network.publish("--accept-edits"), network.follow())
    try network.expectEqual()
    let values = (0..<600).map(JSON.init(int:))
    let sender = try network.relay(["apply"], input: values.map { lines(insertion($0)) }.joined())
    try sender.expect(":50}")
    let refused = try network.run("take-over", "--db", "copy.db")
    #expect(refused.status == 1 && refused.errors.contains("is running") && old.isRunning && follower.isRunning)
    try network.takeOver("copy.db", "--force")
    let new = try network.publish("--db", "copy.db", "--accept-edits")
    _ = try sender.finish().checked(#_sourceLocation)
    #expect(try network.store("copy.db").values() == ["first"] + values && new.isRunning)
    #expect(try old.finish().status == 1 && follower.finish().status == 1)
  }

  @Test func aNewHomeIsStillThatWhenItIsRestoredToItsTimeAsACopy() throws {
    let (old, follower) = try (network.publish("l"), network.follow())
    try network.expectEqual()
    try sandbox.shell("listdb --db copy.db backup before.db")
    for relay in [old, follower] { relay.kill() }
    try network.takeOver("copy.db")
    try network.publish("l", "--db", "copy.db").kill()
    try sandbox.shell("mv before.db copy.db")
    #expect(try network.publish("l", "--db", "copy.db").isRunning)
    try sandbox.listdb("--db", "copy.db", "add", "l", "editable")
  }

  @Test func aStoreThatIsBehindTakesOverOnlyByForce() throws {
    let (old, follower) = try (network.publish(), network.follow())
    try network.expectEqual()
    follower.kill()
    try sandbox.shell("listdb add l a; listdb add l b; listdb --db other.db add l x")
    try wait { try network.status()["home"]?["revision"] == 3 }
    old.kill()
    try network.operate("STREAM.MSG.DELETE.s", ["seq": JSON(int: network.stream().info()!.lastSequence - 1)])
    for (db, loss) in [("copy.db", "last 2 revisions"), ("other.db", "is no copy")] {
      let last = try network.stream().info()?.lastSequence
      let refused = try network.run("take-over", "--db", db)
      #expect(try refused.status == 1 && refused.errors.contains(loss) && network.stream().info()?.lastSequence == last)
      #expect(try network.takeOver(db, "--force").contains(loss))
    }
    try network.operate("STREAM.DELETE.s")
    #expect(try network.run("take-over").errors.contains("not known whether"))
  }

  @Test func aStaleHomeCannotDeposeItsHeir() throws {
    let (old, follower) = try (network.publish("l"), network.follow())
    try network.expectEqual()
    for relay in [old, follower] { relay.kill() }
    try network.takeOver("copy.db")
    let heir = try network.publish("l", "--db", "copy.db", "--accept-edits")
    #expect(try network.run("apply", input: lines(insertion("acknowledged"))).status == 0)
    let flag = try network.run("publish", "l", "--take-over")
    #expect(flag.status == 2 && flag.errors.contains("listdb-relay take-over"))
    #expect(try network.run("take-over").errors.contains("is running") && heir.isRunning)
    heir.kill()
    #expect(try network.run("take-over").errors.contains("is no copy"))
    let relays = try [network.publish("l", "--db", "copy.db"), network.follow("late.db")]
    try network.expectEqual("late.db", to: "copy.db")
    #expect(try network.store("late.db").values() == ["first", "acknowledged"] && relays.allSatisfy(\.isRunning))
  }

  @Test func aBackupOfTheHomeCanBecomeACopy() throws {
    let home = try network.publish()
    try sandbox.shell("listdb backup copy.db; listdb add l second; listdb --db copy.db drop l")
    let follower = try network.follow()
    try network.expectEqual()
    #expect(home.isRunning && follower.isRunning)
  }

  @Test func aStreamInOtherUseIsLeftAlone() throws {
    try network.stream().create(subjects: ["orders"], replicas: 1)
    try expectRefusal(of: "lists.db", "other subjects")
    #expect(try network.stream().info()?.subjects == ["orders"])
  }
}
