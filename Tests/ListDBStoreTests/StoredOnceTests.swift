import Foundation
import ListDB
import ListDBTestModel
import Testing

@testable import ListDBStore
@testable import ListDBTestHarness

/// What follows from a value being stored once, with a checksum, and named by its key everywhere else.
struct StoredOnceTests {
  let sandbox = try! Sandbox()

  func lastCommit(of store: ListStore) throws -> Commit {
    try store.sessions.read { try $0.feed.commit($0.feed.head().cursor.revision)! }
  }

  func historyBytes(of store: ListStore, addedBy body: (ListWriter) throws -> Void) throws -> Int {
    let before = try lastCommit(of: store).totalBytes
    try store.write(body)
    return try lastCommit(of: store).totalBytes - before
  }

  @Test func anUpdateCostsOneValueHoweverManyQueriesShowIt() throws {
    let store = try sandbox.store()
    func body(_ letter: String) -> JSON { ["body": JSON(string: String(repeating: letter, count: 100_000))] }
    try store.write { try $0.insert([NewItem(id: "a", value: body("a"))], into: "l") }
    for number in 0..<10 { try store.write { try $0.setQuery("q\(number)", to: ListQuery(from: "l")) } }
    // Its followers must not be handed an item of any size, as they are those of a small commit.
    #expect(try !lastCommit(of: store).isSmall)
    #expect(try historyBytes(of: store) { try $0.merge(body("b"), into: .id("a"), in: "l") } < 101_000)
    #expect(try store.read(atRevision: 11) { try $0.item(.id("a"), in: "q9").value } == body("a"))
  }

  @Test func aRenameWritesNoItem() throws {
    let store = try sandbox.store()
    try store.write { try $0.insert((0..<5000).map { NewItem(value: Row("\($0)").json) }, into: "l/s") }
    try store.write { try $0.setQuery("q", to: ListQuery(from: "l", sortedBy: [.descending("id")])) }
    func rowsWritten() throws -> Int {
      try store.sessions.withWriter { try $0.db.sql("SELECT total_changes()").number() }
    }
    for (old, new) in [("l/s", "t"), ("l", "m"), ("q", "r")] {
      let before = try rowsWritten()
      #expect(try historyBytes(of: store) { try $0.rename(old, to: new) } < 400 && rowsWritten() - before < 30)
    }
    #expect(try store.check() == [] && store.read { try [$0.count(of: "m/t"), $0.count(of: "r")] } == [5000, 5000])
  }

  @Test(arguments: 0..<scaled(20, 400)) func listsThatTradeNamesKeepTheirPasts(seed: Int) throws {
    let store = ListStore.inMemory()
    var random = Random(seed: seed)
    let names = ["a", "b", "c", "d"]
    func ids(of name: String, in reader: ListReader) -> [String]? { try? reader.items(in: name).map(\.id) }
    var states: [Int: [String: [String]]] = [:]
    for step in 0..<30 {
      _ = try? store.write { writer in
        for part in 0..<1 + random.below(2) {
          let name = random.pick(names)
          switch random.below(8) {
          case 0..<3: try writer.insert(newItems("\(step).\(part) \(step):\(part)"), into: name + "/s", at: .index(0))
          case 3: try writer.remove(.index(0), from: name)
          case 4: try random.chance(50) ? writer.drop(name) : writer.rename(name + "/s", to: "s\(step)")
          default: try writer.rename(name, to: random.pick(names))
          }
        }
      }
      if random.chance(10) { _ = try? store.write { try $0.revert(1 + random.below(step + 1)) } }
      try store.read { reader in
        for name in names { states[reader.revision, default: [:]][name] = ids(of: name, in: reader) }
      }
    }
    for (revision, state) in states.sorted(by: { $0.key < $1.key }) {
      try store.read(atRevision: revision) { reader in
        for name in names.shuffled(using: &random) {
          try #require(ids(of: name, in: reader) == state[name], "\(name) at revision \(revision)")
        }
      }
    }
  }

  /// A store in which a byte has turned a value of 1000 into 9000. With `isFormer`, the value has been overwritten since.
  func storeWithAChangedByte(isFormer: Bool) throws -> ListStore {
    try sandbox.listdb("add", "l", "--value-json", #"{"id":"a","saved":1000}"#)
    try sandbox.listdb("add", "l", "--value-json", #"{"id":"b","saved":5}"#)
    if isFormer { try sandbox.listdb("set", "l", "--id", "a", "--merge", #"{"saved":7}"#) }
    try sandbox.listdb("compact")
    try sandbox.write(
      "lists.db", sandbox.bytes("lists.db").replacing(#""saved":1000"#.utf8, with: #""saved":9000"#.utf8))
    return try sandbox.store()
  }

  @Test func aChangedByteIsFoundByWhateverReadsIt() throws {
    let store = try storeWithAChangedByte(isFormer: false)
    #expect(try store.check() == [#"item "a" of list "l" does not match its checksum"#])
    let uses: [() throws -> Any] = [
      { try store.text() }, { try store.backup(to: sandbox.path("backup.db")) },
      { try store.read { try $0.count(matching: ListQuery(from: "l", where: ListField("saved") > 5000)) } },
    ]
    #expect(uses.map { failure($0)?.code } == [.corrupt, .corrupt, .corrupt])
    #expect(try sandbox.listdb("recover", sandbox.path("saved.db")).contains(#""a""#))
    let values = try ListStore(path: sandbox.path("saved.db")).read { try $0.items(in: "l") }.map(\.value)
    #expect(values == [["damaged": #"{"id":"a","saved":9000}"#], ["id": "b", "saved": 5]])
  }

  @Test func aChangedByteInTheHistoryIsFoundToo() throws {
    let store = try storeWithAChangedByte(isFormer: true)
    #expect(try store.check().map { $0.contains(#"a former value of item "a""#) } == [true])
    let uses: [() throws -> Any] = [
      { try store.read(atRevision: 2) { try $0.items(in: "l") } }, { try store.write { try $0.revert(3) } },
      { try ListFeed(store: store, after: Cursor(revision: 0)).poll() },
    ]
    #expect(uses.map { failure($0)?.message.contains("a former value") } == [true, true, true])
    try store.write { try $0.merge(["saved": 8], into: .id("a"), in: "l") }
    try store.compact(keepingCommits: 0)
    #expect(try store.check() == [])
  }
}
