import Foundation
import ListDB
import ListDBTestModel
import Testing

@testable import ListDBTestHarness

struct ReplicaTests {
  let sandbox = try! Sandbox()

  func replay(_ lines: [JSON], into store: ListStore) throws {
    var rest = lines[...]
    try Replica(store: store).replay { rest.popFirst().map { Array(($0.text + "\n").utf8) } ?? [] }
  }

  func feed(from: String = "0") throws -> [JSON] {
    try sandbox.listdb("tail", "--json", "--snapshot", "--no-follow", "--from", from).jsonLines
  }

  @Test(arguments: 0..<scaled(3, 30)) func everyCommitIsCopiedExactlyEvenIfLinesRepeat(seed: Int) throws {
    let (source, copy) = (try sandbox.store(), ListStore.inMemory())
    var (model, generator, models) = (Model(), EditGenerator(seed: seed), [Model()])
    for _ in 0..<200 {
      if try source.commit({ try $0.apply(generator.transaction(on: &model)) }).changed { models.append(model) }
    }
    let lines = try feed(from: "20")
    for (number, line) in lines.enumerated() {
      try replay([line, line, lines[generator.random.below(number + 1)]], into: copy)
      try #require(copy.model() == models[20 + number], "\(line)")
    }
    #expect(
      try copy.revision == lines.count && Replica(store: copy).cursor() == source.info().cursor && copy.check() == [])
  }

  @Test func gapsAndOtherWritersAreErrors() throws {
    try sandbox.shell(
      #"listdb add l a; listdb add l b; echo '[{"op":"create","target":"m","header":1},{"op":"drop","target":"l"}]' | listdb apply"#
    )
    let (lines, copy) = (try feed(), ListStore.inMemory())
    #expect(failure { try replay([lines[1]], into: copy) }?.code == .gap)
    #expect(failure { try replay([lines[0], lines[2]], into: copy) }?.code == .gap)
    #expect(failure { try replay([lines[1], lines[2], lines[4]], into: copy) }?.code == .gap)
    try replay([lines[3]], into: copy)
    #expect(copy.revision == 2)
    try replay([lines[3], lines[3], lines[4]], into: copy)
    #expect(
      try copy.read { try $0.lists().map { [JSON(string: $0.name), $0.header] } } == [["m", 1]] && copy.revision == 3)
    try copy.write { try $0.insert(newItems("local"), into: "m") }
    try sandbox.listdb("add", "m", "x", "--id", "x")
    #expect(failure { try replay(Array(feed(from: "3").dropFirst()), into: copy) }?.code == .conflict)
    try replay(feed(from: "4"), into: copy)
    #expect(try copy.text("m") == "x")
  }

  @Test func eachFeedNeedsItsOwnName() throws {
    try sandbox.shell("listdb add a x; listdb add b y")
    let feeds = try ["a", "b"].map { try sandbox.listdb("tail", $0, "--json", "--snapshot", "--no-follow") }
    try sandbox.listdb("--db", "copy.db", "replay", input: feeds[0])
    #expect(try sandbox.attempt("--db", "copy.db", "replay", input: feeds[1]).errors.contains("--name"))
    try sandbox.listdb("--db", "copy.db", "replay", "--name", "b", input: feeds[1])
    #expect(try sandbox.listdb("--db", "copy.db", "lists", "--names") == "a\nb\n")
  }

  @Test func aRestoredSourceTakesTheCopyBack() throws {
    try sandbox.shell("listdb add l a --id a; listdb backup old.db; listdb add l b; listdb add gone c")
    let (first, copy) = (try feed(), ListStore.inMemory())
    try replay(first, into: copy)
    try sandbox.shell("mv old.db lists.db; listdb add l x --id x")
    let second = try feed(from: Replica(store: copy).cursor()!.description)
    try replay(second + first + second, into: copy)
    #expect(try copy.text() == "a x" && copy.read { try $0.lists().count } == 1)
  }

  @Test func aCallerLearnsWhatASnapshotWouldTakeAway() throws {
    let copy = ListStore.inMemory()
    try sandbox.shell("listdb add l a --id a; listdb add m b")
    try replay(feed(), into: copy)
    try copy.write { try $0.insert(newItems("mine"), into: "l") }
    try sandbox.shell("rm lists.db*")
    let empty = try feed()
    #expect(failure { try replay(empty, into: copy) }?.message.contains("allowsEmptySource") == true)
    #expect(try copy.text() == "a mine")
    let replica = Replica(store: copy)
    var (overwritten, rest) = ([String](), Array(empty[0].text.utf8))
    replica.allowsEmptySource = true
    replica.didOverwriteEdits = { overwritten += $0 }
    try replica.replay { exchange(&rest, with: []) }
    #expect(try overwritten == ["l"] && copy.read { try $0.lists() }.isEmpty)
  }

  @Test(arguments: Backend.allCases) func aGroupMakesAllItsCommitsOrNone(backend: Backend) throws {
    let store = try backend.store(in: sandbox)
    try store.edit {
      try $0.create("l")
      try $0.setQuery("q", to: ListQuery(from: "l"))
    }
    func group(_ ids: String...) throws {
      try store.commitGroup(count: ids.count) { try $1.insert(newItems(ids[$0]), into: "l") }
    }
    let feed = try ListFeed(store: store, target: "l")
    try group("a", "b c", "d")
    #expect(failure { try group("e", "f", "a") }?.code == .duplicateID)
    #expect(failure { try group("e", "", "f") }?.code == .misuse && failure { try group("e", "") }?.code == .misuse)
    try group("e", "f")
    #expect(try feed.poll().map { [$0.revision] + $0.insertions } == [[2, 0], [3, 1, 2], [4, 3], [5, 4], [6, 5]])
    #expect(try store.text() == "a b c d e f" && store.text("q") == store.text() && store.check() == [])
  }

  @Test func eitherEndMayBeKilled() throws {
    try sandbox.listdb("create", "l")
    let source = try sandbox.store()
    var (model, generator) = (Model(), EditGenerator(seed: 8))
    try sandbox.shell("mkfifo feed")
    func start(_ flag: String) throws -> [Child] {
      let cursor = try sandbox.listdb("--db", "copy.db", "replay", "--cursor").trimmed
      return try [
        "exec listdb tail l --json --snapshot \(flag) --from \(cursor) > feed",
        "exec listdb --db copy.db --durability normal replay < feed",
      ]
      .map { try Child(["/bin/sh", "-c", $0], in: sandbox) }
    }
    for _ in 0..<scaled(15, 300) {
      let ends = try start("")
      for _ in 0..<generator.random.below(40) { try source.write { try $0.apply(generator.transaction(on: &model)) } }
      usleep(UInt32(generator.random.below(40_000)))
      for end in ends.shuffled(using: &generator.random) { end.kill() }
      #expect(!ends[1].errors.contains("gap"))
    }
    for end in try start("--no-follow") { _ = try end.finish().checked(#_sourceLocation) }
    let copy = try ListStore(path: sandbox.path("copy.db"))
    #expect(try copy.model() == model && copy.revision == source.revision && copy.check() == [])
  }
}
