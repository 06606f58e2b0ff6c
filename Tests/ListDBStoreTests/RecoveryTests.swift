import Foundation
import ListDB
import ListDBTestModel
import Testing

@testable import ListDBStore
@testable import ListDBTestHarness

/// The ways out of a damaged store, and the way to erase what was removed.
struct RecoveryTests {
  let sandbox = try! Sandbox()
  /// The items of `l/a`, whose order is not that of their keys.
  let order: [String]

  init() throws {
    let store = try sandbox.store()
    var random = Random(seed: 1)
    try store.edit { writer in
      for number in 0..<600 {
        try writer.insert(newItems("i\(number)"), into: "l/a", at: .index(random.below(number + 1)))
      }
      try writer.addSection("l/b", at: 0, header: "B", footer: 2)
      try writer.insert([NewItem(id: "b", kind: "k", value: 1)], into: "l/b")
      try writer.addSlice("l@outer", range: 10..<20, in: "l/a")
      try writer.addSlice("l@inner", range: 0..<3, in: "l@outer")
      try writer.addSlice("l@empty", range: 30..<30, in: "l/a")
      try writer.setHeader("top", of: "l")
      try writer.setBookmark("mark", to: 7)
      try writer.create("none")
    }
    try store.setRetention(commits: 50)
    try store.edit { try $0.insert(newItems("m"), into: "more") }
    order = try store.text("l/a").split(separator: " ").map(String.init)
  }

  func recover() throws -> (store: ListStore, problems: [String]) {
    let path = sandbox.path("new-\(UUID()).db")
    let report = try ListStore.recover(sandbox.db, to: path)
    let store = try ListStore(path: path)
    #expect(try store.check() == [] && store.read { try $0.lists().map(\.count).reduce(0, +) } == report.items)
    return (store, report.problems)
  }

  @Test func aSoundStoreIsCopiedWhole() throws {
    let bytes = sandbox.bytes("lists.db")
    #expect(try sandbox.listdb("recover", "new.db") == "saved 602 items of 3 lists in new.db\n")
    #expect(sandbox.bytes("lists.db") == bytes)
    #expect(try sandbox.shell("ls -A | grep -e draft -e new") == "new.db\n")
    let snapshots = try ["lists.db", "new.db"].map {
      try sandbox.listdb("--db", $0, "tail", "--snapshot", "--no-follow", "--json").jsonLines[0]["lists"]
    }
    let store = try ListStore(path: sandbox.path("new.db"))
    #expect(try snapshots[0] == snapshots[1] && store.read { try $0.bookmark("mark") } == 7)
    #expect(try store.revision == 3 && store.info().retention.commits == 50)
    #expect(failure { try store.edit { try $0.undo("l") } }?.code == .historyUnavailable)
    for path in ["new.db", "lists.db", "lists.db-wal"] { #expect(try sandbox.attempt("recover", path).status == 1) }
  }

  @Test func aBrokenValueIsNamedAndItsSlicesShrink() throws {
    try sandbox.tamper("UPDATE items SET value = '{' WHERE id = '\(order[11])'; DELETE FROM commits")
    let (store, problems) = try recover()
    #expect(problems == ["list \"l\": item \"\(order[11])\" is lost"])
    #expect(try store.text("l/a") == order.filter { $0 != order[11] }.joined(separator: " "))
    #expect(try store.read { try $0.slices(of: "l") }.map(\.range) == [11..<20, 11..<13, 30..<30])
  }

  @Test(arguments: [
    ("UPDATE nodes SET count = 0, counts = x''", nil), ("UPDATE items SET leaf = 9999", nil),
    ("UPDATE nodes SET parent = id", nil), ("DELETE FROM store; DROP TABLE commit_chunks", "table store"),
    ("UPDATE sections SET next = root", "sections may be in another order"),
    ("DELETE FROM sections", "section is lost"), ("DELETE FROM lists WHERE name = 'l'", "name is lost"),
    ("UPDATE slices SET close_gap = 9999 WHERE name = 'empty'", "slice \"empty\" is lost"),
    ("UPDATE sections SET header = '{'", "header or footer"), ("DROP TABLE slices", "table slices"),
  ])
  func theOrderSurvives(damage: String, problem: String?) throws {
    try sandbox.tamper(damage)
    let (store, problems) = try recover()
    let all = try store.read { reader in try reader.lists().flatMap { try reader.items(in: Target(list: $0.name)) } }
    #expect(all.map(\.id).filter { $0.hasPrefix("i") } == order && all.count == 602)
    #expect(problem.map { problems.joined().contains($0) } ?? problems.isEmpty, "\(problems)")
  }

  @Test(arguments: ["DELETE FROM nodes WHERE id = 3", "DELETE FROM nodes WHERE height = 1", "DELETE FROM nodes"])
  func itemsOutliveTheirNodes(damage: String) throws {
    try sandbox.tamper(damage)
    let (store, problems) = try recover()
    #expect(try Set(store.text().split(separator: " ").map(String.init)) == Set(order + ["b"]))
    #expect(problems.contains { $0.contains("another order") }, "\(problems)")
  }

  @Test(arguments: [["items"], ["nodes"], ["items", "nodes"]]) func rowsOutliveThePagesThatLeadToThem(tables: [String])
    throws
  {
    // These lie on both sides of the sizes at which a row spills onto a first and a second overflow page.
    let sizes = Array(4030..<4070) + Array(8110..<8170) + [70_000]
    let values = sizes.map { JSON(string: String((0..<$0).map { "\($0 % 7)".first! })) }
    do {
      let store = try sandbox.store()
      try store.edit { try $0.insert(values.map { NewItem(kind: "k", value: $0) }, into: "large") }
      // Their pages are freed with the rows still on them.
      try store.edit { try $0.insert((0..<3000).map { NewItem(id: "gone\($0)", value: 1) }, into: "gone") }
      try sandbox.tamper(
        """
        PRAGMA secure_delete = OFF; DELETE FROM items WHERE id LIKE 'gone%'; DELETE FROM item_ids WHERE id LIKE 'gone%';
        DELETE FROM sections WHERE list > 4
        """)
      try store.edit { try $0.insert((0..<3000).map { NewItem(value: JSON(int: $0)) }, into: "long") }
    }
    var bytes = sandbox.bytes("lists.db")
    for table in tables {
      let root = try Connection(path: sandbox.db).sql("SELECT rootpage FROM sqlite_schema WHERE name = ?").bind(table)
        .number()
      try #require(bytes[(root - 1) * 4096] == UInt8(5))
      bytes[(root - 1) * 4096] = 4
    }
    try sandbox.write("lists.db", bytes)
    let (store, problems) = try recover()
    let large = try store.read { try $0.items(in: "large") }
    #expect(large.map(\.value) == values && large.allSatisfy { $0.kind == "k" })
    #expect(try store.text("l/a") == order.joined(separator: " ") && store.text("gone") == "")
    #expect(try store.read { try $0.items(in: "long") }.map(\.value.int) == Array(0..<3000))
    #expect(problems.contains { $0.contains("cut off") } && !problems.joined().contains("lost"), "\(problems)")
  }

  /// Defensive mode is the default of Apple's SQLite.
  @Test func aTruncatedStoreIsRecoveredAlthoughConnectionsAreDefensive() throws {
    let refusal = failure { try sandbox.tamper("PRAGMA writable_schema = ON; UPDATE sqlite_schema SET sql = sql") }
    #expect(refusal?.message.contains("may not be modified") == true)
    try sandbox.store().edit {
      try $0.insert([NewItem(value: JSON(string: "x" + String(repeating: " ", count: 99_000)))], into: "z")
    }
    try sandbox.write("lists.db", sandbox.bytes("lists.db").dropLast(3 * 4096))
    #expect(failure { try sandbox.store().text() }?.code == .corrupt)
    let (store, problems) = try recover()
    #expect(try store.text("l/a") == order.joined(separator: " ") && !problems.isEmpty)
  }

  @Test func whateverPageIsDestroyedEachItemIsSavedOrALossIsNamed() throws {
    let original = sandbox.bytes("lists.db")
    var (random, named) = (Random(seed: 5), 0)
    for page in 1..<original.count / 4096 {
      var bytes = original
      switch page % 3 {
      case 0: bytes.removeSubrange((page * 4096)...)
      case 1: bytes.replaceSubrange(page * 4096..<(page + 1) * 4096, with: repeatElement(0, count: 4096))
      default: for offset in page * 4096..<(page + 1) * 4096 { bytes[offset] = UInt8(random.below(256)) }
      }
      for name in sandbox.files { Files.remove(sandbox.path(name)) }
      try sandbox.write("lists.db", bytes)
      let (store, problems) = try recover()
      let saved = try store.read { reader in try reader.lists().flatMap { try reader.items(in: Target(list: $0.name)) }
      }
      .map(\.id).filter { $0.hasPrefix("i") }
      let (missing, report) = (Set(order).subtracting(saved), problems.joined())
      #expect(missing.isEmpty || !problems.isEmpty, "page \(page)")
      #expect(saved == order.filter { !missing.contains($0) } || report.contains("order") || report.contains("is lost"))
      // One page holds fewer than 150 of these items.
      if page % 3 != 0 { #expect(missing.count < 150, "page \(page)") }
      if !missing.isEmpty && missing.allSatisfy({ report.contains("\"\($0)\"") }) { named += 1 }
    }
    #expect(named > 3)
  }

  @MainActor
  @Test(arguments: [
    "lists = x'00'", "edits = zeroblob(40)", "total_bytes = -1", "time = -1", "chunks = 7", "reverts = 99",
  ])
  func aDamagedFeedEntryBlocksNoWrite(damage: String) async throws {
    let store = try sandbox.store()
    let list = try ListAdapter<Row>(store: store, list: "more")
    let window = try ListWindow<Row>(store: store, list: "more", extent: .last(5))
    try sandbox.listdb("add", "more", "{\"id\":\"x\",\"title\":\"\"}", "--value-json")
    try sandbox.tamper("UPDATE commits SET \(damage) WHERE revision = 3")
    try sandbox.listdb("add", "l", "other")
    try list.appendItem(Row("y"))
    #expect(try [list.text, window.text, store.text("more")] == ["m x y", "m x y", "m x y"])
    // It goes with the rest of the history.
    try store.compact(keepingCommits: 2)
    #expect(try store.check() == [])
  }

  @Test func aMissingFeedEntryDoesNotStopTrimming() throws {
    let store = try sandbox.store()
    try store.edit { try $0.insert(newItems("x"), into: "more") }
    try store.setRetention(commits: 3)
    try sandbox.tamper("DELETE FROM commits WHERE revision = 2")
    for id in ["a", "b", "c", "d"] { try store.edit { try $0.insert(newItems(id), into: "more") } }
    #expect(try store.check() == [])
  }

  var filesWithASecret: [String] { sandbox.files.filter { sandbox.bytes($0).contains(Array("secret".utf8)) } }

  @Test func keepingNoCommitsErases() throws {
    // Another process keeps the WAL and the signal alive, and is the last to write.
    let writer = try sandbox.start("apply", pipesInput: true)
    try sandbox.shell(
      """
      listdb add secret-list/secret-section "$(seq -f secret%g 3000)" secret --author secret; listdb drop secret-list
      listdb add l secret --id changed; listdb set l --id changed public; listdb add more secret --id secret
      """)
    try writer.send("{\"op\":\"remove\",\"target\":\"more\",\"id\":\"secret\"}\n")
    try writer.expect("revision")
    let before = try sandbox.listdb("info", "--json").jsonLines[0]["cursor"]
    try #require(filesWithASecret.contains("lists.db-signal"))
    try sandbox.listdb("compact", "--keep", "0")
    #expect(try filesWithASecret == [] && sandbox.listdb("log") == "" && sandbox.listdb("check") == "ok\n")
    #expect(try sandbox.listdb("info", "--json").jsonLines[0]["cursor"] == before)
    try writer.send("{\"op\":\"insert\",\"target\":\"more\",\"items\":[{\"id\":\"next\",\"value\":1}]}\n")
    try writer.finish()
    #expect(try sandbox.listdb("tail", "--from", before!.string!, "--no-follow", "--json").jsonLines.count == 2)
    try sandbox.shell("listdb add l last; listdb undo more")
    #expect(try sandbox.store().text("more") == "m" && sandbox.store().check() == [])
  }

  @Test(arguments: Backend.allCases) func aListCanBeMadeAgainAfterErasing(backend: Backend) throws {
    let store = try backend.store(in: sandbox)
    try store.edit { try $0.insert(newItems("a"), into: "gone") }
    try store.edit { try $0.drop("gone") }
    try (backend == .file ? sandbox.store() : store).compact(keepingCommits: 0)
    for id in ["b", "c"] { try store.edit { try $0.insert(newItems(id), into: "gone") } }
    #expect(try store.check() == [] && store.read { try $0.revision(of: "gone") } == store.revision)
  }

  @Test func erasingSaysSoIfAReaderKeepsTheBytes() throws {
    let store = try sandbox.store(timeout: 0.05)
    try sandbox.shell("listdb add gone secret; listdb drop gone")
    try sandbox.store().read { _ in #expect(failure { try store.compact(keepingCommits: 0) }?.code == .busy) }
    try store.compact(keepingCommits: 0)
    #expect(try sandbox.shell("grep -l secret lists.db* || true") == "")
  }
}
