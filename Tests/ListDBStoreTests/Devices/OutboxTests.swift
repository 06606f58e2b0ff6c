import Foundation
import ListDB
import ListDBTestModel
import Testing

@testable import ListDBStore
@testable import ListDBTestHarness

/// What a device sends, what it may reach, and what its app sees meanwhile.
@MainActor
struct OutboxTests {
  let sandbox = try! Sandbox()
  let store = ListStore.inMemory()
  let home: ListHome
  let device: Device

  init() throws {
    try store.edit { writer in
      try writer.insert(newItems("a b c d"), into: "l")
      try writer.insert(newItems("secret"), into: "private")
    }
    home = ListHome(store: store, lists: ["l", "later"])
    device = try Device(sandbox.store(), of: home)
  }

  func add(_ ids: String, to store: ListStore, at position: Position = .end, in list: String = "l") throws {
    try store.write { try $0.insert(newItems(ids), into: list, at: position) }
  }

  var sentText: String { try! device.replica.outbox().map { String(decoding: $0, as: UTF8.self) }.joined() }

  @Test func anEditIsAppliedOnceHoweverOftenItIsSent() throws {
    #expect(try device.replica.outbox() == [])
    try device.store.write { try $0.insert([NewItem(value: 1)], into: "l") }
    let reports = try device.send(to: home) + device.send(to: home)
    #expect(reports.map(\.merged) == [1, 0] && reports.map(\.repeated) == [0, 1] && device.waiting == 1)
    try device.fetch(from: home)
    #expect(try device.replica.outbox() == [] && store.ids("l").count == 5 && store.text() == device.store.text())
  }

  @Test func onlyTheCopiedPartOfATransactionIsSent() throws {
    try device.store.write { writer in
      try writer.insert(newItems("x"), into: "l")
      try writer.insert(newItems("diary"), into: "own")
      try writer.move(.id("a"), in: "l", to: .end, into: "own")
    }
    #expect(!sentText.contains("diary") && !sentText.contains("own"))
    try device.sync(with: home)
    #expect(try store.text() == "b c d x" && device.store.text("own") == "diary a")
    #expect(try !store.read { try $0.exists("own") } && !device.store.read { try $0.exists("private") })
  }

  @Test func aTransactionThatFailsOrChangesNothingSendsNothing() throws {
    #expect(throws: ListDBError.self) { try add("x a", to: device.store) }
    try device.store.write { writer in
      try writer.insert(newItems("x"), into: "l")
      try writer.remove(.id("x"), from: "l")
    }
    #expect(sentText == "")
  }

  @Test func aPublishedListThatADeviceMakesGoesToTheHome() throws {
    try add("x", to: device.store, in: "later")
    try add("y", to: store, in: "later")
    try device.sync(with: home)
    #expect(try store.text("later") == "y x" && device.store.text("later") == "y x")
  }

  @Test func aListThatTheHomeBeginsToPublishArrivesWhole() throws {
    let wider = ListHome(store: store, lists: ["l", "private"])
    try add("x", to: device.store)
    try add("more", to: store, in: "private")
    for _ in 0..<2 { try device.sync(with: wider) }
    #expect(
      try device.store.text("private") == "secret more" && device.store.text() == "a b c d x" && device.waiting == 0)
  }

  @Test func aListThatIsRenamedOutOfReachIsNotSplit() throws {
    try store.write { try $0.rename("l", to: "hidden") }
    try add("x", to: device.store)
    try device.sync(with: home)
    #expect(try store.text("hidden") == "a b c d" && !store.read { try $0.exists("l") })
    #expect(device.store.conflicts.map(\.reason) == [.refused] && device.store.conflicts.map(\.itemID) == ["x"])
  }

  @Test func aFirstLaunchMayBeOffline() throws {
    let fresh = try Device()
    let list = try ListAdapter<Row>(store: fresh.store, list: "l", initialItems: [Row("x")])
    #expect(failure { try fresh.fetch(from: home) }?.message.contains("Replica.share") == true)
    for _ in 0..<2 { try fresh.replica.share("l") }
    try list.appendItem(Row("y"))
    for _ in 0..<2 { try fresh.sync(with: home) }
    #expect(try store.text() == "a b c d x y" && list.text == store.text() && fresh.waiting == 0)
  }

  @Test func anEmptyListNeedsNoSharing() throws {
    let fresh = try Device()
    let list = try ListAdapter<Row>(store: fresh.store, list: "l", initialItems: [])
    try fresh.fetch(from: home)
    #expect(list.text == "a b c d")
  }

  @Test func aSharedListArrivesWithAllThatItHas() throws {
    let (own, server) = (ListStore.inMemory(), ListStore.inMemory())
    let (device, all) = try (Device(own, of: ListHome(store: server)), ListHome(store: server))
    try AnyEdits.seed(own, rule: .cascade)
    var edits = AnyEdits(seed: 1)
    for _ in 0..<40 { _ = try edits.edit(own) }
    let (before, revision) = try (own.dump(), own.revision)
    // A list that others refer to goes first.
    for list in try own.read({ try $0.lists() }).map(\.name).sorted(by: >) { try device.replica.share(list) }
    #expect(own.revision == revision)
    try device.sync(with: all)
    #expect(try server.dump() == before && own.dump() == before && server.conflicts.isEmpty)
    #expect(failure { try self.device.replica.share("unpublished") }?.code == .readOnly)
  }

  @Test func editsThatAreMergedTogetherSeeEachOthersMoves() throws {
    let devices = try (0..<3).map { _ in try Device(of: home) }
    try store.write { try $0.remove(.id("a"), from: "l") }
    try devices[0].store.write { try $0.merge(["n": 1], into: .id("a"), in: "l") }
    try devices[1].store.write { try $0.move(.id("b"), in: "l", to: .end, into: "later") }
    try devices[2].store.write { try $0.merge(["n": 1], into: .id("b"), in: "l") }
    _ = try home.merge(devices.flatMap { try $0.replica.outbox() }.map { try OutboxMessage(JSON(line: Array($0))) })
    #expect(try store.value("b", in: "later")["n"] == 1 && store.conflicts.map(\.itemID) == ["a"])
  }

  @Test func aCopyThatComesBackGoesToTheHome() throws {
    let all = ListHome(store: store)
    let device = try Device(of: all)
    try device.store.write { try $0.drop("l") }
    try device.sync(with: all)
    #expect(try !store.read { try $0.exists("l") })
    try device.store.write { try $0.undo("l") }
    try device.sync(with: all)
    #expect(try store.text() == "a b c d")
  }

  @Test func aCascadeIntoAnUnpublishedListIsRefusedWholeAndKept() throws {
    try store.write { writer in
      try writer.merge(["of": "a"], into: .id("secret"), in: "private")
      try writer.addReference(ListReference(from: "private", field: "of", to: "l", onRemove: .cascade))
    }
    try device.store.write { writer in
      try writer.insert(newItems("x"), into: "l")
      try writer.remove(.id("a"), from: "l")
    }
    try add("y", to: device.store)
    try device.sync(with: home)
    #expect(try store.text() == "a b c d y" && store.text("private") == "secret" && device.store.text() == store.text())
    let conflict = try #require(device.store.conflicts.first)
    #expect(
      conflict.reason == .refused && conflict.items.map(\.id) == ["x"] && !conflict.json.text.contains(/secret|private/)
    )
  }

  @Test func aMessageCannotReachPastThePublishedLists() throws {
    try add("x", to: device.store)
    let report = try home.merge(Data(sentText.replacing("\"l\"", with: "\"private\"").utf8))
    #expect(try report.conflicts == 1 && store.text("private") == "secret")
  }

  @Test func editsAreOnlyForTheirOwnHome() throws {
    try add("x", to: device.store)
    let other = ListStore.inMemory()
    try add("a", to: other)
    #expect(failure { try device.send(to: ListHome(store: other)) }?.code == .conflict)
    #expect(try other.text() == "a" && device.waiting == 1)
  }

  @Test func copiesAreReadOnlyUnlessMadeEditable() throws {
    let copy = ListStore.inMemory()
    try Replica(store: copy).take(home.news(after: nil))
    #expect(failure { try add("x", to: copy) }?.code == .readOnly)
  }

  @Test func pastALimitAnEditIsRefusedAtOnce() throws {
    let large = JSON(string: String(repeating: "x", count: 900_000))
    let error = failure {
      try device.store.write { try $0.insert((0..<40).map { _ in NewItem(value: large) }, into: "l") }
    }
    #expect(try error?.code == .limitExceeded && device.store.text() == "a b c d")
    try add("x", to: device.store)
    try sandbox.tamper("UPDATE outbox SET total_bytes = \(Limits.outboxBytes - 10)")
    #expect(failure { try add("y", to: device.store) }?.message.contains("outbox is full") == true)
    try device.sync(with: home)
    try add("y", to: device.store)
    #expect(try device.store.text() == "a b c d x y")
  }

  @Test(arguments: [false, true]) func adaptersHearOnlyTheNetDifference(defers: Bool) async throws {
    if defers { device.replica.runner.deferralThreshold = 1 }
    let list = try ListAdapter<Row>(store: device.store, list: "l")
    try list.appendItem(Row("x"))
    try list.moveItem(at: 2, to: 0)
    let slice = try list[3..<5]
    let subscribers = [Subscriber(list), Subscriber(slice)]
    var heard: [ChangeSet] = []
    list.subscribe(sandbox, onChange: { heard.append($0.changeSet) })
    try add("z", to: store, at: .index(1))
    try device.fetch(from: home)
    try await settle { list.text == "c a z b d x" }
    try device.sync(with: home)
    try add("last", to: store, at: .index(0))
    try device.fetch(from: home)
    try await settle { list.count == 7 }
    #expect(heard.map(\.insertions) == [[2], [0]] && heard.allSatisfy { $0.removals.isEmpty && $0.updates.isEmpty })
    #expect(slice.text == "d x" && subscribers[1].copy == slice.items)
  }

  @Test func undoTakesBackOnlyTheDevicesOwnEdits() throws {
    let history = ListUndoStack(store: device.store)
    try add("x", to: device.store)
    try add("p", to: store)
    try device.sync(with: home)
    #expect(try history.undo() && !history.canUndo)
    try add("y", to: device.store)
    try add("q", to: store)
    try device.sync(with: home)
    try device.store.write { try $0.undo("l") }
    try device.sync(with: home)
    #expect(try store.text() == "a b c d p q")
  }

  @Test func aCopysOwnQueriesKeepUp() throws {
    try device.store.write { try $0.setQuery("sorted", to: ListQuery(from: "l", sortedBy: ["$id desc"])) }
    try add("x", to: device.store)
    try add("m", to: store)
    try device.fetch(from: home)
    try device.store.write { try $0.remove(.id("b"), from: "sorted") }
    try device.sync(with: home)
    #expect(try device.store.text("sorted") == "x m d c a" && store.text() == "a c d m x" && device.store.check() == [])
  }

  @Test func theStatusFollowsEditsOfAnyProcess() async throws {
    var statuses = device.store.outboxStatuses().makeAsyncIterator()
    let first = try #require(await statuses.next(isolation: #isolation))
    #expect(first.count == 0 && abs(first.lastHeard!.timeIntervalSinceNow) < 600)
    try sandbox.listdb("set", "l", "--id", "b", "new")
    let second = try #require(await statuses.next(isolation: #isolation))
    #expect(second.count == 1 && second.ids(in: "l") == ["b"] && !second.isWaiting("a", in: "l"))
    try device.sync(with: home)
    let third = try #require(await statuses.next(isolation: #isolation))
    #expect(third.count == 0 && third.lists == [])
  }

  @Test func aCloneAndItsOriginalBothGetThrough() throws {
    try device.store.write { try $0.insert([NewItem(value: "shared")], into: "l") }
    try device.store.backup(to: sandbox.path("clone.db"))
    let clone = try Device(ListStore(path: sandbox.path("clone.db")))
    try add("x", to: device.store)
    try add("y", to: clone.store)
    for each in [device, clone, device] { try each.sync(with: home) }
    #expect(try store.ids("l").dropFirst(5).sorted() == ["x", "y"] && clone.store.text() == store.text())
    #expect(clone.store.conflicts.isEmpty && device.store.conflicts.isEmpty)
  }

  @Test func whatARestoredHomeHasLostIsOnRecord() throws {
    let path = sandbox.path("home.db")
    let store = try ListStore(path: path, durability: .normal)
    try add("a", to: store)
    try store.backup(to: sandbox.path("backup.db"))
    let device = try Device(of: ListHome(store: store))
    try add("lost", to: device.store)
    try device.sync(with: ListHome(store: store))
    try add("waiting", to: device.store)
    usleep(2000)
    try ListStore.restore(sandbox.path("backup.db"), to: path)
    for _ in 0..<2 { try device.sync(with: ListHome(store: store)) }
    let conflict = try #require(device.store.conflicts.first)
    #expect(try store.text() == "a waiting" && conflict.reason == .lost && conflict.itemID == "lost")
    try device.store.write { try $0.applyAgain(conflict.id) }
    try device.sync(with: ListHome(store: store))
    #expect(try store.text() == "a waiting lost" && device.store.conflicts.isEmpty)
  }

  @Test func erasingKeepsOnlyTheEditsThatWait() throws {
    try add("forgotten", to: device.store)
    try device.store.write { try $0.remove(.id("forgotten"), from: "l") }
    try device.sync(with: home)
    try add("x", to: device.store)
    try device.store.compact(keepingCommits: 0)
    #expect(try sandbox.shell("cat lists.db* | grep -ac forgotten || true") == "0\n")
    try add("p", to: store)
    try device.sync(with: home)
    #expect(try store.text() == "a b c d p x" && device.store.text() == store.text())
  }

  @Test(arguments: [(0, "w x y z"), (1, "w x y z"), (2, "w y z"), (3, "w x z")])
  func aRecoveredCopyStillHasTheEditsThatCanBeRead(damaged: Int, added: String) throws {
    try add("w", to: device.store)
    try device.sync(with: home)
    for id in ["x", "y", "z"] { try add(id, to: device.store) }
    try sandbox.tamper("UPDATE outbox SET edit = '{' WHERE number = \(damaged)")
    let outcome = try sandbox.attempt("recover", "saved.db")
    #expect((outcome.output + outcome.errors).contains("waited for the home") == (damaged > 1))
    let recovered = try Device(ListStore(path: sandbox.path("saved.db")))
    for _ in 0..<2 { try recovered.sync(with: home) }
    #expect(try store.text() == "a b c d " + added && recovered.store.text() == store.text() && recovered.waiting == 0)
  }
}
