import Foundation
import ListDB
import Testing

@testable import ListDBStore
@testable import ListDBTestHarness

struct ReferenceTests {
  let sandbox = try! Sandbox()

  /// Three tracks, and the entries `x` and `y` of track `a`, and `z` of `b`.
  func music(_ rule: ListReference.Rule, in store: ListStore = .inMemory()) throws -> ListStore {
    try store.write { writer in
      try writer.insert(newItems("a b c"), into: "library")
      try writer.insert([entry("x", "a"), entry("y", "a"), entry("z", "b")], into: "entries")
      try writer.addReference(ListReference(from: "entries", field: "track", to: "library", onRemove: rule))
    }
    return store
  }

  func entry(_ id: String, _ track: JSON) -> NewItem { NewItem(id: id, value: ["track": track]) }

  func values(_ list: String, in store: ListStore) throws -> String {
    try store.read { try $0.items(in: list) }.map(\.value.text).joined(separator: " ")
  }

  @Test func aDanglingIDIsNamedAndTheOrderOfEditsDoesNotMatter() throws {
    let store = try music(.refuse)
    let error = failure { try store.write { try $0.insert([entry("w", "nowhere")], into: "entries") } }
    #expect(error?.code == .danglingReference)
    #expect(
      error?.message == #"item "w" of "entries" refers in track to "nowhere", and "library" has no item with that id"#)
    for bad: JSON in [["a": 1], true, ["a", "gone"], [["a"]], JSON(string: String(repeating: "a", count: 5000))] {
      #expect(
        failure { try store.write { try $0.insert([entry("w", bad)], into: "entries") } }?.code == .danglingReference)
    }
    let uuid = UUID().uuidString
    try store.write { writer in
      try writer.insert(
        [entry("w", "d"), entry("n", .null), entry("e", ""), entry("m", [7, JSON(string: uuid.lowercased())])],
        into: "entries")
      try writer.remove(.id("a"), from: "library")
      try writer.insert(newItems("d a 7 \(uuid)"), into: "library")
    }
    #expect(failure { try store.write { try $0.remove(.id(uuid), from: "library") } }?.code == .danglingReference)
    #expect(try store.text("entries") == "x y z w n e m" && store.check() == [])
  }

  @Test func addingOneChecksTheItemsAndTheLists() throws {
    let store = try music(.refuse)
    func add(_ list: String, _ field: String, _ target: String) -> ListDBError? {
      failure { try store.write { try $0.addReference(ListReference(from: list, field: field, to: target)) } }
    }
    try store.write { try $0.setQuery("q", to: ListQuery(from: "library")) }
    let revision = store.revision
    #expect(add("library", "id", "entries")?.message.hasPrefix(#"item "a" of "library" refers in id to "a""#) == true)
    #expect([add("entries", "a", "libary"), add("entris", "a", "library")].map(\.?.code) == [.notFound, .notFound])
    for field in ["$id", "tags.0", "day(due)"] { #expect(add("entries", field, "library")?.code == .invalidInput) }
    #expect(add("entries", "a", "q")?.code == .invalidInput && add("q", "a", "library")?.code == .invalidInput)
    #expect(
      try add("entries", "track", "library") == nil && store.revision == revision
        && store.read { try $0.references().count } == 1)
  }

  @Test(arguments: ListReference.Rule.allCases) func everyWayToRemoveFollowsTheRuleAndIsUndoneWhole(
    rule: ListReference.Rule
  ) throws {
    let store = try music(rule)
    let before = try values("entries", in: store)
    let removals: [(ListWriter) throws -> Void] = [
      { try $0.remove(.id("a"), from: "library") }, { try $0.trim("library", keepingLast: 2) },
      { try $0.reload("library", with: newItems("c b")) },
      { try $0.move(.id("a"), in: "library", to: .end, into: Target(list: "old")) },
      {
        try $0.drop("library")
        try $0.insert(newItems("b"), into: "library")
      },
    ]
    for removal in removals {
      let revision = store.revision
      guard rule != .refuse else {
        let message =
          #"item "a" of "library" cannot be removed, because item "x" of "entries" refers to it in track; remove that first, or have the reference cascade or clear"#
        #expect(failure { try store.write(removal) }?.message == message && store.revision == revision)
        continue
      }
      try store.write(removal)
      #expect(
        try values("entries", in: store) == (rule == .clear ? #"{"track":null} {"track":null} "# : "")
          + #"{"track":"b"}"#)
      #expect(store.revision == revision + 1)
      try store.write { try $0.undo("library") }
      #expect(try values("entries", in: store) == before && store.text("library") == "a b c" && store.check() == [])
    }
  }

  @Test func cascadesGoThroughChainsAndCyclesAndSettleBeforeAnyRefusal() throws {
    let store = try music(.cascade)
    try store.write { writer in
      // A ring, long enough for its suspects to wait on disk.
      let ring = (0..<300).map { String(repeating: "n", count: 4000) + "\($0)" }
      try writer.insert(
        zip(ring, ring.dropFirst() + [ring[0]]).map { NewItem(id: $0, value: ["next": JSON(string: $1)]) },
        into: "notes")
      try writer.merge(["of": ["x", "z"], "keeps": "a"], into: .index(5), in: "notes")
      try writer.addReference(ListReference(from: "notes", field: "keeps", to: "library"))
      try writer.addReference(ListReference(from: "notes", field: "next", to: "notes", onRemove: .cascade))
      try writer.addReference(ListReference(from: "notes", field: "of", to: "entries", onRemove: .cascade))
    }
    let receipt = try store.commit { try $0.remove(.id("a"), from: "library") }
    #expect(
      try receipt.removed == 303 && store.text("notes") == "" && store.text("entries") == "z" && store.check() == [])
  }

  @Test func clearingTakesOutOnlyTheIDsThatWereRemoved() throws {
    let store = try music(.clear)
    try store.write { writer in
      try writer.insert(
        [NewItem(id: "o", value: ["lines": [["of": "a", "n": 1], ["of": ["b", "c", "a"]], 5], "of": "a"])],
        into: "orders")
      try writer.insert([NewItem(value: "c"), NewItem(value: "a")], into: "queue")
      try writer.addReference(ListReference(from: "orders", field: "lines.of", to: "library", onRemove: .clear))
      try writer.addReference(ListReference(from: "queue", field: "$value", to: "library", onRemove: .cascade))
    }
    #expect(
      try store.read { try $0.items(matching: ListQuery(from: "queue", sortedBy: ["id"])) }.map(\.value) == ["a", "c"])
    try store.write { try $0.remove([.id("a"), .id("b")], from: "library") }
    #expect(
      try values("orders", in: store) == #"{"lines":[{"of":null,"n":1},{"of":["c"]},5],"of":"a"}"#
        && values("queue", in: store) == #""c""#)
    let error = failure {
      try store.write { writer in
        try writer.insert([entry("w", ["c", "typo"])], into: "entries")
        try writer.remove(.id("c"), from: "library")
      }
    }
    #expect(error?.message.contains("typo") == true)
  }

  @Test func undoNeverCascadesIntoWhatWasWrittenSince() throws {
    let store = try music(.cascade)
    try store.write { try $0.insert(newItems("d"), into: "library") }
    try store.write { try $0.insert([entry("w", "d")], into: "entries") }
    let error = failure { try store.write { try $0.undo("library") } }
    #expect(error?.code == .conflict && error?.message.contains(#"item "w" of "entries" refers to it"#) == true)
    let removal = try store.commit { try $0.remove(.id("z"), from: "entries") }
    try store.write { try $0.remove(.id("b"), from: "library") }
    #expect(failure { try store.write { try $0.revert(removal.revision) } }?.code == .conflict)

    // A reference is no edit, so an undo goes to the one before.
    let added = try store.commit { try $0.addReference(ListReference(from: "library", field: "by", to: "library")) }
    #expect(failure { try store.write { try $0.revert(added.revision) } }?.code == .invalidInput)
    try store.write { try $0.undo("library") }
    #expect(try store.text("library") == "a b c d" && store.read { try $0.references().count } == 2)
  }

  @Test func theyFollowRenamesAndCopiesAndOutlastADrop() throws {
    let store = try music(.cascade)
    func references() throws -> [String] { try store.read { try $0.references() }.map { "\($0.list)>\($0.target)" } }
    try store.write { writer in
      try writer.rename("library", to: "tracks")
      try writer.rename("entries", to: "played")
      try writer.copy("played", to: "saved")
      try writer.remove(.id("b"), from: "tracks")
    }
    #expect(try references() == ["played>tracks", "saved>tracks"] && store.text("saved") == "x y")
    try store.write { writer in
      try writer.drop("saved")
      try writer.insert([entry("v", "gone")], into: "draft")
    }
    #expect(failure { try store.write { try $0.rename("draft", to: "saved") } }?.code == .danglingReference)
    #expect(
      failure { try store.write { try $0.setQuery("saved", to: ListQuery(from: "tracks")) } }?.code == .alreadyExists)

    // Another list takes the place of the one that they lead to.
    try store.write { writer in
      try writer.setQuery("q", to: ListQuery(from: "played", including: [ListField("track")]))
      try writer.insert([NewItem(id: "a", value: ["title": "new"])], into: "fresh")
    }
    let revision = store.revision
    try store.write { writer in
      try writer.drop("tracks")
      try writer.rename("fresh", to: "tracks")
    }
    let titles = try [revision, nil].map {
      try store.read(atRevision: $0) { try $0.item(.index(0), in: "q").included?["track"]?["title"] }
    }
    #expect(try titles == ["", "new"] && store.check() == [])
    #expect(
      failure { try store.write { try $0.removeReference("track", from: "played") } }?.message.contains(#"query "q""#)
        == true)
  }

  @Test func theItemsThatReferToOneAreFoundWithoutAScan() throws {
    let store = try music(.refuse, in: sandbox.store())
    try store.write { try $0.insert([entry("w", ["c", "b"])], into: "entries") }
    // A scan would stop at this.
    try sandbox.tamper("UPDATE items SET checksum = checksum + 1 WHERE id = 'y'")
    func found(_ condition: String) throws -> [String] {
      try store.read { try $0.items(matching: ListQuery(from: "entries", where: ListCondition(parsing: condition))) }
        .map(\.id)
    }
    for condition in ["track = 'b'", "track contains 'b' and $id != 'x'", "track in ('b', 'c', 'none')"] {
      #expect(try found(condition) == ["z", "w"])
    }
    #expect(try found("any track ($value = 'c')") == ["w"] && failure { try found("track != 'b'") }?.code == .corrupt)
  }

  @Test func checkNamesWhatIsWrongAndRecoveryAddsNoLoss() throws {
    let store = try music(.cascade, in: sandbox.store())
    try store.write {
      try $0.setQuery("q", to: ListQuery(from: "entries", groupedBy: "track.id", totals: [.count(), .max("$id")]))
    }
    #expect(try ListStore.recover(sandbox.db, to: sandbox.path("whole.db")).problems == [])
    let whole = try ListStore(path: sandbox.path("whole.db"))
    try whole.write { try $0.remove(.id("a"), from: "library") }
    #expect(try whole.text("entries") == "z" && whole.text("q") == "b" && whole.check() == [])

    try sandbox.tamper("UPDATE links SET target = 'c' WHERE target = 'b'; UPDATE occurrences SET count = 5")
    let problems = try sandbox.store().check()
    #expect(
      problems.count == 3 && problems[0].contains("lacks 1 link") && problems[1].contains("links has 1 row")
        && problems[2].contains("tally"))
    try sandbox.tamper("DELETE FROM item_ids WHERE id = 'a'; DELETE FROM items WHERE id = 'a'")
    #expect(try sandbox.store().check().count { $0.contains(#"refers in track to "a""#) } == 2)
    let report = try ListStore.recover(sandbox.db, to: sandbox.path("rest.db"))
    let rest = try ListStore(path: sandbox.path("rest.db"))
    #expect(
      report.problems.count { $0.contains(#"refers in track to "a""#) } == 2
        && report.problems.contains { $0.contains("left out") })
    #expect(try rest.text("entries") == "x y z" && rest.check() == [])
  }

  @Test func aListThatTakesTheTargetsPlaceFollowsTheRule() throws {
    let store = try music(.cascade)
    try store.write { try $0.insert(newItems("b"), into: "staging") }
    try store.write {
      try $0.apply([["op": "drop", "target": "library"], ["op": "rename", "target": "staging", "to": "library"]])
    }
    #expect(try store.text("entries") == "z" && store.check() == [])
  }

  @Test func pastRowsOutlastTheirReference() throws {
    let store = try music(.cascade)
    try store.write { try $0.setQuery("q", to: ListQuery(from: "entries", including: [ListField("track")])) }
    let (revision, rows) = try (store.revision, store.read { try $0.items(in: "q") })
    try store.write { try $0.setQuery("q", to: ListQuery(from: "entries")) }
    try store.write { try $0.removeReference("track", from: "entries") }
    try store.write { try $0.remove(.id("a"), from: "library") }
    try store.write { try $0.insert([NewItem(id: "a", value: "another")], into: "library") }
    #expect(
      try store.read(atRevision: revision) { try $0.items(in: "q") } == rows
        && rows[0].included?["track"]?.nonNull != nil)
  }

  @Test func aPastRevisionIsJoinedAsItWas() throws {
    let store = try music(.cascade)
    let query = ListQuery(from: "entries", where: ListField("track.title") == "", including: [ListField("track")])
    let start = store.revision
    try store.write { try $0.merge(["title": "A"], into: .id("a"), in: "library") }
    try store.write { writer in
      try writer.remove(.id("b"), from: "library")
      try writer.insert([NewItem(id: "b", value: ["title": "B"])], into: "library")
      try writer.rename("library", to: "tracks")
    }
    #expect(
      try (start...start + 2).map { try store.read(atRevision: $0) { try $0.count(matching: query) } } == [3, 1, 0])
    try store.write { try $0.removeReference("track", from: "entries") }
    try store.write { try $0.addReference(ListReference(from: "entries", field: "track", to: "tracks")) }
    #expect(
      failure { try store.read(atRevision: start) { try $0.count(matching: query) } }?.code == .historyUnavailable)
  }

  @Test func aQueryFollowsWhatItIncludesAndTheReferencesThatCome() throws {
    let store = try music(.cascade)
    try store.write { try $0.removeReference("track", from: "entries") }
    var query = ListQuery(from: "entries", where: ListField("track.id") != "b")
    try store.write { try $0.setQuery("q", to: query) }
    let feed = try ListFeed(store: store, target: "q")
    try store.write { try $0.addReference(ListReference(from: "entries", field: "track", to: "library")) }
    query.include = [ListField("track")]
    try store.write { try $0.setQuery("q", to: query) }
    try store.write { try $0.rename("q", to: "r") }
    try store.write { try $0.setQuery("r", to: ListQuery(from: "entries", totals: [.count()])) }
    #expect(try values("r", in: store) == #"{"count":3}"#)
    try store.write { try $0.setQuery("r", to: query) }
    let changes = try feed.poll()
    #expect(changes.map(\.removals) == [[2], [], [0, 1]] && changes[1].updates == [0, 1])
    #expect(
      changes[1].items[0].included == ["track": ["id": "a", "title": ""]]
        && changes[2].removed[0].included == changes[1].items[0].included)
    try store.write { try $0.removeQuery("r") }
    try store.compact(keepingCommits: 0)
    #expect(
      try store.check() == [] && store.sessions.read { try $0.db.sql("SELECT count(*) FROM inclusions").number() } == 0)
  }
}
