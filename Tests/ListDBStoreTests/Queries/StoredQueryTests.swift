import Foundation
import ListDB
import ListDBTestModel
import Testing

@testable import ListDBTestHarness

/// How stored queries and search indexes get along with the rest of a store.
struct StoredQueryTests {
  let sandbox = try! Sandbox()
  let store: ListStore
  let marked = ListQuery(from: "l", where: ListField("title") == "x")

  init() throws {
    store = try sandbox.store()
    let items = [Row("a", "x"), Row("b"), Row("c", "x")].map { NewItem(value: $0.json) }
    try store.write { try $0.insert(items, into: "l") }
    try store.write { [marked] in try $0.setQuery("q", to: marked) }
  }

  @Test func receiptsCountOnlyTheUsersEdits() throws {
    let receipt = try store.commit(reporting: "q") { try $0.merge(["title": "x"], into: .id("b"), in: "l") }
    #expect([receipt.inserted, receipt.updated] == [0, 1] && receipt.change?.insertions == [1])
  }

  @Test func undoPassesOverDefinitions() throws {
    try store.write { try $0.remove(.id("a"), from: "q") }
    try store.write { try $0.setQuery("q", to: ListQuery(from: "l", sortedBy: ["$id desc"])) }
    try store.write { try $0.undo("l") }
    #expect(
      try store.text("q") == "c b a" && failure { try store.write { try $0.undo("q") } }!.message.contains("\"l\""))
    try store.write { try $0.removeQuery("q") }
    #expect(failure { try store.write { try $0.undo("q") } }?.code == .nothingToUndo)
    try store.write { try $0.redo("l") }
    #expect(try store.text() == "b c" && store.read { try $0.lists().map(\.name) } == ["l"] && store.check() == [])
  }

  @Test func aPreconditionIsOnWhatTheCallerUses() throws {
    try store.write(ifRevision: 1) { try $0.merge(["title": "y"], into: .id("b"), in: "l") }
    try store.write(ifRevision: 2) { try $0.remove(.index(0), from: "q") }
    #expect(failure { try store.write(ifRevision: 3) { try $0.remove(.index(0), from: "q") } }?.code == .conflict)
  }

  @Test func whatChangesNothingCommitsNothing() throws {
    let feed = try ListFeed(store: store, target: "q")
    #expect(try !store.commit { try $0.setQuery("q", to: marked) }.changed)
    let undone = try store.commit {
      try $0.insert([NewItem(value: Row("d", "x").json)], into: "q")
      try $0.remove(.id("d"), from: "q")
    }
    try store.write { try $0.move(.id("b"), in: "l", to: .end) }
    try store.commit(dryRun: true) { try $0.setQuery("q", to: ListQuery(from: "l")) }
    try store.write { try $0.insert(newItems("e"), into: "l") }
    #expect(try !undone.changed && feed.poll().isEmpty && store.read { try $0.revision(of: "q") } == 2)
  }

  @Test func badInputNamesItsCauseAndChangesNothing() throws {
    try store.write { try $0.setQuery("sorted", to: ListQuery(from: "l", sortedBy: ["title"])) }
    let cases: [(ListDBError.Code, String, (ListWriter) throws -> Void)] = [
      (.notFound, "list \"m\"", { try $0.setQuery("r", to: ListQuery(from: "m")) }),
      (.notFound, "slice \"s\"", { try $0.setQuery("q", to: ListQuery(from: "l@s")) }),
      (.alreadyExists, "list \"l\"", { try $0.setQuery("l", to: marked) }),
      (.invalidInput, "start from \"l\"", { try $0.setQuery("r", to: ListQuery(from: "q")) }),
      (.invalidInput, "/ or @", { try $0.setQuery("a/b", to: marked) }),
      (.notFound, "a list, not a query", { try $0.removeQuery("l") }),
      (.notFound, "list \"m\"", { try $0.addSearchIndex("m") }), (.alreadyExists, "\"q\"", { try $0.create("q") }),
      (.invalidInput, "source, \"l\"", { try $0.insert(newItems("d"), into: "sorted") }),
      (.invalidInput, "source, \"l\"", { try $0.move(.index(0), in: "sorted", to: .end) }),
      (.invalidInput, "source, \"l\"", { try $0.drop("q") }), (.invalidInput, "source", { try $0.addSection("q/s") }),
      (.invalidInput, "source", { try $0.reload("q", with: []) }),
      (.invalidInput, "source", { try $0.removeSection("q/") }),
      (.invalidInput, "source", { try $0.setHeader(1, of: "q") }),
      (.invalidInput, "source", { try $0.sort("q", by: ["a"]) }),
      (.invalidInput, "source", { try $0.addSlice("q@s", range: 0..<1) }),
      (.invalidInput, "source", { try $0.insert(newItems("d"), into: "q/s") }),
      (.invalidInput, "every item", { try $0.remove(matching: ListQuery(from: "l", search: " \u{301}")) }),
      (.duplicateID, "\"b\"", { try $0.insert(newItems("b"), into: "q") }),
    ]
    for (code, cause, edit) in cases {
      // The error is caught inside the transaction, which must then have nothing to commit.
      let receipt = try store.commit { writer in
        let error = failure { try edit(writer) }
        #expect(error?.code == code && error!.message.contains(cause), "\(cause)")
      }
      #expect(!receipt.changed)
    }
  }

  @Test func aMissingSourceCountsAsEmptyAndKeepsItsName() throws {
    try store.write { try $0.drop("l") }
    #expect(try store.text("q") == "" && store.check() == [])
    #expect(failure { try store.write { try $0.setQuery("l", to: ListQuery(from: "q")) } }?.code == .alreadyExists)
    try store.write { try $0.insert([NewItem(value: Row("d", "x").json)], into: "q") }
    #expect(try store.text() == "d" && store.text("q") == "d")
  }

  @Test func aNameHasOneRoleInATransaction() throws {
    let error = failure {
      try store.write {
        try $0.removeQuery("q")
        try $0.create("q")
      }
    }
    #expect(try error?.code == .invalidInput && store.text("q") == "a c")
  }

  @Test func aWriterNoticesAQueryThatAnotherProcessAdds() throws {
    try store.write { try $0.insert(newItems("d"), into: "l") }
    try sandbox.listdb("query", "add", "all", "--from", "l")
    try sandbox.listdb("query", "remove", "q")
    try store.write { try $0.insert([NewItem(value: Row("e", "x").json)], into: "l") }
    #expect(try store.text("all") == "a b c d e" && store.read { try $0.queries().map(\.name) } == ["all"])
  }

  @Test func editsOfMatchesAreOneCommit() throws {
    let merged = try store.commit {
      try #expect($0.merge(["title": "y"], matching: ListQuery(from: "q", where: .all([]))) == 2)
    }
    #expect(try merged.updated == 2 && store.text("q") == "")
    try store.write { try $0.remove(matching: ListQuery(from: "l", search: "Y")) }
    #expect(try store.text() == "b" && store.revision == 4)
  }

  @Test func visitingRefusesRowsThatMove() throws {
    try store.write { try $0.setQuery("q", to: ListQuery(from: "l", sortedBy: ["title"])) }
    let moving = failure {
      try store.write { writer in
        try writer.forEachItem(in: "q") { try writer.merge(["title": "z"], into: .id($0.id), in: "q") }
      }
    }
    let removing = failure {
      try store.write { writer in try writer.forEachItem(matching: marked) { try writer.remove(.id($0.id), from: "l") }
      }
    }
    try store.write { writer in
      try writer.forEachItem(matching: marked) { try writer.merge(["title": ""], into: .id($0.id), in: "l") }
    }
    #expect(try moving?.code == .misuse && removing?.code == .misuse && store.text("q") == "a b c")
  }

  @Test func aCopyGetsAPlainListAndHasQueriesOfItsOwn() throws {
    try sandbox.shell("listdb tail --json --snapshot --no-follow | listdb --db copy.db replay")
    let copy = try ListStore(path: sandbox.path("copy.db"))
    try copy.write { try $0.setQuery("own", to: ListQuery(from: "q", sortedBy: ["$id desc"])) }
    try store.write { try $0.addSearchIndex("l") }
    try store.write { try $0.merge(["title": "x"], into: .id("b"), in: "l") }
    try sandbox.shell("listdb tail --json --no-follow --from 2 | listdb --db copy.db replay")
    #expect(try copy.text("own") == "c b a" && copy.read { try $0.query(named: "q") } == nil && copy.check() == [])
    try store.write { try $0.create("own") }
    for options in ["--from 4", "--snapshot"] {
      let clash = try sandbox.shell(
        "listdb tail --json --no-follow \(options) | listdb --db copy.db replay 2>&1 || true")
      #expect(clash.contains("a query of that name; remove that query"))
    }
  }

  @Test func aMisplacedRowIsReportedButNeverLostOrRepeated() throws {
    try store.write { try $0.setQuery("q", to: ListQuery(from: "l", sortedBy: ["$id"])) }
    // As if this process folded letters otherwise than the one that placed the rows.
    try sandbox.tamper("UPDATE queries SET sort = '$id desc'; UPDATE store SET catalog = 1")
    #expect(try store.check().first?.hasPrefix("query \"q\": at index 0") == true)
    var (generator, model) = (EditGenerator(seed: 1), try store.model())
    for _ in 0..<60 {
      let edits = generator.transaction(on: &model)
      try store.write { try $0.apply(edits) }
      #expect(try store.text("q").split(separator: " ").map(String.init).sorted() == model.ids().sorted())
    }
  }

  /// Long enough for many leaves. The sorts have no ties, long runs of them, and nothing else; the matches are uneven.
  @Test(arguments: 0..<scaled(2, 20)) func singleEditsFindTheirPlacesInALongList(seed: Int) throws {
    var random = Random(seed: seed)
    func value(_ index: Int) -> JSON {
      [
        "n": JSON(int: random.below(1 << 30)), "few": JSON(int: random.below(5)),
        "on": JSON(bool: random.chance(index < 300 ? 95 : 20)),
      ]
    }
    let sorts: [[ListSort]] = [["n"], ["few desc"], []]
    try store.write {
      try $0.insert((0..<2000).map { NewItem(value: value($0)) }, into: "long")
      for (number, sort) in sorts.enumerated() {
        try $0.setQuery("long\(number)", to: ListQuery(from: "long", where: ListField("on") == true, sortedBy: sort))
      }
    }
    for step in 0..<600 {
      // Through the query, edits come more often to the first rows of its leaves.
      let (index, other, first) = (random.below(2000), random.below(2000), 96 * random.below(4) + random.below(3))
      try store.write {
        switch step % 3 {
        case 0: try $0.update(.index(index), in: "long", value: value(index))
        case 1: try $0.move(.index(index), in: "long", to: .index(other))
        default: try $0.update(.index(first), in: "long\(random.below(2))", value: value(0))
        }
      }
    }
    let all = try store.read { try $0.items(in: "long") }.filter { $0.value["on"] == true }
    let expected = [
      all.sorted { $0.value["n"]!.int! < $1.value["n"]!.int! },
      all.sorted { $0.value["few"]!.int! > $1.value["few"]!.int! }, all,
    ]
    #expect(
      try sorts.indices.map { try store.text("long\($0)") } == expected.map { $0.map(\.id).joined(separator: " ") })
  }

  @Test func repairingADamagedItemRepairsItsQueries() throws {
    try sandbox.tamper("UPDATE items SET value = '{oops' WHERE list = 1 AND id != 'b'")
    try store.write { try $0.remove(.id("a"), from: "l") }
    try store.write { try $0.update(.id("c"), in: "l", value: Row("c").json) }
    #expect(try store.text("q") == "" && store.check() == [])
  }

  @Test func aDamagedDefinitionCanBeReplaced() throws {
    try sandbox.tamper("UPDATE queries SET condition = '('; UPDATE store SET catalog = 1")
    let error = failure { try store.write { try $0.insert(newItems("d"), into: "l") } }
    #expect(try error?.code == .corrupt && error!.message.contains("query \"q\"") && store.check().count == 1)
    try store.write { try $0.insert(newItems("d"), into: "other") }
    try store.write { try $0.setQuery("q", to: marked) }
    #expect(try store.check() == [])
  }

  @Test func theSearchIndexFollowsEveryEditAndIsChecked() throws {
    func found(_ search: String) throws -> [String] {
      try store.read { try $0.items(matching: ListQuery(from: "l", search: search)) }.map(\.id)
    }
    try store.write { try $0.addSearchIndex("l") }
    try store.write { try $0.merge(["title": "zebra"], into: .id("b"), in: "l") }
    try store.write { try $0.drop("l") }
    try store.write { try $0.undo("l") }
    #expect(try found("zeb") == ["b"] && store.check() == [])
    try sandbox.tamper("DELETE FROM search_terms WHERE terms LIKE '%zebra%'")
    // That the item is missed shows that the index is what was asked.
    #expect(try found("zeb") == [] && store.check().first?.contains("search index") == true)
    try store.write { try $0.removeSearchIndex("l") }
    #expect(try found("zeb") == ["b"] && store.check() == [])
  }

  @Test func erasingLeavesNoWordOfARemovedItem() throws {
    try store.write {
      try $0.insert([NewItem(value: ["id": "s", "title": "x", "note": "xylophonist"])], into: "l")
      try $0.addSearchIndex("l")
    }
    try store.write { try $0.remove(.id("s"), from: "l") }
    try store.compact(keepingCommits: 0)
    #expect(try !sandbox.files.contains { sandbox.bytes($0).contains(Array("lophonist".utf8)) } && store.check() == [])
  }

  @Test func recoveryMakesQueriesAndIndexesAfresh() throws {
    try store.write { try $0.addSearchIndex("l") }
    let report = try ListStore.recover(sandbox.db, to: sandbox.path("new.db"))
    let new = try ListStore(path: sandbox.path("new.db"))
    #expect(try report.problems == [] && new.text("q") == "a c" && new.check() == [])
    #expect(try new.read { try $0.query(named: "q") == marked && $0.hasSearchIndex("l") })
  }
}
