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

  @Test func gapsAndUnfinishedFeedsAreErrors() throws {
    try sandbox.shell(
      #"listdb add l a; listdb add l b; echo '[{"op":"create","target":"m","header":1},{"op":"drop","target":"l"}]' | listdb apply"#
    )
    let (lines, copy) = (try feed(), ListStore.inMemory())
    #expect(failure { try replay([lines[1]], into: copy) }?.code == .gap)
    #expect(failure { try replay([lines[0], lines[2]], into: copy) }?.code == .gap)
    #expect(failure { try replay([lines[1], lines[2], lines[4]], into: copy) }?.code == .gap)
    #expect(failure { try replay([lines[3]], into: copy) }?.message.contains("in the middle of revision 3") == true)
    #expect(failure { try replay([], into: copy) }?.code == .invalidInput)
    #expect(copy.revision == 2)
    try replay([lines[3], lines[3], lines[4]], into: copy)
    #expect(
      try copy.read { try $0.lists().map { [JSON(string: $0.name), $0.header] } } == [["m", 1]] && copy.revision == 3)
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

  @Test @MainActor func aCopyRefusesEveryEditUntilItIsDetached() throws {
    try sandbox.shell(#"listdb add l/s --value-json '{"id":"a"}'; listdb add m b"#)
    let copy = ListStore.inMemory()
    try replay(feed(), into: copy)
    try copy.edit {
      try $0.setQuery("q", to: ListQuery(from: "l"))
      try $0.addSearchIndex("l")
      try $0.copy("l", to: "own")
    }
    let adapter = try ListAdapter<RawItem>(store: copy, list: "l")
    let edits: [(ListWriter) throws -> Void] = [
      { try $0.insert(newItems("x"), into: "l") }, { try $0.remove(.id("a"), from: "q") }, { try $0.drop("l") },
      { try $0.rename("l", to: "k") }, { try $0.setCollapsed(true, of: "l/s") }, { try $0.undo("l") },
      { try $0.revert(1) }, { try $0.move(.id("a"), in: "l", to: .end, into: "new") },
      { try $0.move(.id("a"), in: "own", to: .end, into: "m") }, { try $0.addSlice("l@t", range: 0..<1) },
    ]
    let errors = edits.map { edit in failure { try copy.edit(edit) } } + [failure { try adapter.deleteItem(at: 0) }]
    #expect(errors.allSatisfy { $0?.code == .readOnly && $0?.message.contains("lists.db") == true }, "\(errors)")
    #expect(copy.revision == 3 && failure { try copy.edit { try $0.detach("own") } }?.code == .invalidInput)

    try copy.edit {
      try $0.detach("l")
      try $0.insert(newItems("mine"), into: "l")
    }
    try sandbox.listdb("add", "m", "c")
    #expect(failure { try replay(Array(feed(from: "2").dropFirst()), into: copy) }?.code == .gap)
    #expect(try failure { try replay(feed(), into: copy) }?.code == .conflict && copy.text() == "a mine")
    try copy.edit { try $0.rename("l", to: "kept") }
    try replay(feed(from: "3"), into: copy)
    #expect(try copy.text() == "a" && copy.read { try $0.count(of: "m") } == 2 && copy.check() == [])
  }

  @Test func aRecoveredCopyIsStillOneAndAsksForASnapshot() throws {
    try sandbox.listdb("add", "l", "a")
    try replay(feed(), into: ListStore(path: sandbox.path("copy.db")))
    try ListStore.recover(sandbox.path("copy.db"), to: sandbox.path("new.db"))
    let copy = try ListStore(path: sandbox.path("new.db"))
    #expect(
      try Replica(store: copy).cursor() == nil && failure { try copy.edit { try $0.drop("l") } }?.code == .readOnly)
    try replay(feed(from: "1"), into: copy)
    #expect(try Replica(store: copy).cursor() == sandbox.store().info().cursor)
  }

  /// Format 2 knew a copy by the revision at which it was last written.
  @Test(arguments: [false, true]) func anUpgradeMarksTheCopiesThatWereNotEdited(isEdited: Bool) throws {
    try FileManager.default.copyItem(atPath: projectRoot + "/Tests/Fixtures/format-2.db", toPath: sandbox.db)
    if isEdited { try sandbox.tamper(#"UPDATE bookmarks SET value = replace(value, '"menu":17', '"menu":16')"#) }
    let store = try sandbox.store()
    let sources = try store.read { reader in try reader.lists().compactMap { try reader.source(ofCopy: $0.name) } }
    #expect(sources == (isEdited ? [] : [#"stream "upstream""#]))
    #expect(try (Replica(store: store, name: "relay.upstream").cursor() == nil) == isEdited)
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
    // One that changes nothing, as a reference that the copy already has, cannot be taken back alone, and takes a revision.
    try group("e", "", "f", "")
    #expect(try feed.poll().map { [$0.revision] + $0.insertions } == [[2, 0], [3, 1, 2], [4, 3], [5, 4], [7, 5]])
    #expect(store.revision == 8)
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
    for end in try start("--no-follow") { _ = try end.finish().checked(#_sourceLocation) }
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
