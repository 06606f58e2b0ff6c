import Foundation
import ListDB
import ListDBTestModel
import Testing

@testable import ListDBStore
@testable import ListDBTestHarness

struct OpeningTests {
  let sandbox = try! Sandbox()

  @Test func everyMigrationIsEmbedded() throws {
    let names = try FileManager.default.contentsOfDirectory(atPath: projectRoot + "/migrations").filter {
      $0.hasSuffix(".sql")
    }.sorted()
    #expect(
      try names.map { try String(contentsOfFile: "\(projectRoot)/migrations/\($0)", encoding: .utf8) }
        == migrationScripts)
  }

  /// Opens a release's store, and compares its feed and contents with what that release printed.
  func openFixture(format: Int) throws -> ListStore {
    let fixture = "\(projectRoot)/Tests/Fixtures/format-\(format)"
    try FileManager.default.copyItem(atPath: fixture + ".db", toPath: sandbox.db)
    let store = try sandbox.store()
    #expect(try store.check() == [])
    // Every line that the release printed must still be there, though later ones may add fields.
    let expected = try String(contentsOfFile: fixture + ".jsonl", encoding: .utf8).jsonLines
    let actual = try
      (sandbox.listdb("tail", "--from", "0", "--no-follow", "--json")
      + sandbox.listdb("tail", "--snapshot", "--no-follow", "--json")).jsonLines
    #expect(actual.count == expected.count && expected.count > 20)
    for (old, new) in zip(expected, actual) {
      // Since format 1, an updated item has gained a field of its own, and since format 2 a snapshot's list has.
      let gained = ["items": format == 1 ? "previous" : nil, "lists": format < 3 ? "query" : nil]
      for (key, value) in old.members! where key != "time" || old["type"] == "change" {
        let parts = (gained[key] ?? nil).flatMap { field in new[key]?.elements?.map { $0.removing(field) } }
        #expect(parts.map(JSON.init(elements:)) ?? new[key] == value)
      }
    }
    return store
  }

  /// Each author takes back their own commits, for as long as any can.
  func undoAll(in list: String, of store: ListStore) throws {
    let authors = Set(
      try sandbox.listdb("log", "--json").jsonLines.compactMap { $0["author"]?.string } + [store.author])
    func undo(as author: String) -> Bool {
      failure {
        try store.write { writer in
          try writer.setAuthor(author)
          try writer.undo(list)
        }
      } == nil
    }
    while authors.sorted().contains(where: undo) {}
  }

  @Test func aStoreOfFormat1OpensWhole() throws {
    let store = try openFixture(format: 1)
    try undoAll(in: "todo", of: store)
    #expect(try store.read { try !$0.exists("todo") } && store.check() == [])
  }

  @Test func aStoreOfFormat2OpensWhole() throws {
    let store = try openFixture(format: 2)
    #expect(try store.read { try $0.hasSearchIndex("todo") })
    #expect(try sandbox.listdb("show", "todo", "--search", "zoe", "--json").ids == ["zoë"])
    try store.edit { try $0.merge(["rank": 9], into: .id("zoë"), in: "todo") }
    #expect(try store.text("open") == "sent zoë bins milk report")
    let resumed = try sandbox.listdb("tail", "todo", "--resume", "mailer", "--no-follow", "--", "cat").jsonLines
    #expect(resumed.map { [$0["after"], $0["revision"]] } == [[16, 18], [18, 19]])
    for list in ["numbers", "todo"] { try undoAll(in: list, of: store) }
    #expect(try store.read { try !$0.exists("todo") && !$0.exists("numbers") } && store.check() == [])
  }

  @Test func aStoreOfFormat3OpensWhole() throws {
    let store = try openFixture(format: 3)
    try sandbox.shell("cp \"$1\"/format-3{.csv,-home.db} .", projectRoot + "/Tests/Fixtures")
    #expect(try sandbox.shell("listdb show plan --json | jq .depth") == "null\n1\n1\n")
    #expect(try sandbox.listdb("log", "plan", "--json").contains(String(repeating: "x", count: 270_000)))

    try sandbox.listdb("conflicts", "apply", "--all")
    #expect(try store.value("court", in: "albums")["title"] == "Court and Spark")
    try sandbox.listdb("remove", "albums", "--id", "blue")
    #expect(try store.text("played") == "p2" && store.text("listening") == "court" && store.text("overdue") == "")

    try sandbox.shell("sed -i s/Tea,3/Tea,4/ format-3.csv; listdb set stock --id rice --merge '{\"qty\":9}'")
    #expect(try sandbox.shell("listdb sync stock format-3.csv >&2; tail -2 format-3.csv") == "tea,Tea,4\nrice,Rice,9\n")

    let (home, replica) = try (
      ListStore(path: sandbox.path("format-3-home.db")), Replica(store: store, name: "shopping")
    )
    for message in try replica.outbox() { try ListHome(store: home).merge(message) }
    try sandbox.shell(
      "listdb --db format-3-home.db tail shopping --json --no-follow --from $1 | listdb replay --name shopping",
      replica.cursor()!.description)
    #expect(
      try home.text("shopping") == "milk oats eggs jam salt tea note" && store.text("shopping") == home.text("shopping")
    )
    #expect(try replica.outbox() == [] && store.check() == [])
  }

  @Test func migrationsAreAtomicAndRunOnce() throws {
    try sandbox.listdb("add", "l", "a", "--id", "a")
    @Sendable func open(_ scripts: String...) throws -> ListStore {
      var file = try StoreFile(path: sandbox.db)
      file.migrator.scripts += scripts
      return try ListStore(file: file)
    }
    #expect(failure { try open("CREATE TABLE extra (x); DELETE FROM items", "not SQL") } != nil)
    #expect(try sandbox.store().info().format == 3 && sandbox.store().text() == "a")
    let formats = Locked<[Int?]>([])
    DispatchQueue.concurrentPerform(iterations: 8) { _ in
      let format = try? open("CREATE TABLE extra (x)").info().format
      formats.withLock { $0.append(format) }
    }
    #expect(formats.withLock { $0 } == Array(repeating: 4, count: 8))
    #expect(failure { try sandbox.store() }?.code == .newerFormat)
  }

  @Test(arguments: ["newer", "foreign", "foreign WAL", "text"]) func refusesOtherFilesUntouched(sort: String) throws {
    switch sort {
    case "newer":
      try sandbox.shell("listdb add l a; rm lists.db-*")
      try sandbox.tamper("PRAGMA user_version = 99")
    case "text": try sandbox.write("lists.db", "shopping list\n".utf8)
    default:
      try sandbox.write("lists.db", [])
      try sandbox.tamper("\(sort == "foreign" ? "" : "PRAGMA journal_mode = WAL;") CREATE TABLE theirs (x)")
    }
    let before = sandbox.bytes("lists.db")
    for outcome in try [sandbox.attempt("add", "l", "x", "--json"), sandbox.attempt("show", "l", "--json")] {
      let code = ["newer": "newer_format", "text": "not_a_database"][sort] ?? "foreign_database"
      #expect(outcome.status == 1 && outcome.errors.jsonLines[0]["error"]?.string == code)
    }
    #expect(sandbox.bytes("lists.db") == before && sandbox.files == ["lists.db"])
  }

  @Test func sixteenProcessesCreateOneStore() throws {
    for round in 0..<scaled(3, 50) {
      let adders = try (0..<16).map { try sandbox.start("--db", sandbox.path("\(round).db"), "add", "l", "\($0)") }
      for adder in adders { _ = try adder.finish().checked(#_sourceLocation) }
      #expect(try sandbox.listdb("--db", sandbox.path("\(round).db"), "count", "l") == "16\n")
    }
  }

  @Test func filesArePrivateAndSideFilesFollowTheStore() throws {
    func modes() throws -> Set<Int> {
      Set(
        try sandbox.files.map {
          try FileManager.default.attributesOfItem(atPath: sandbox.path($0))[.posixPermissions] as! Int
        })
    }
    let store = try sandbox.store()
    try store.write { try $0.create("l") }
    #expect(try modes() == [0o600] && sandbox.files.count == 5)
    try sandbox.shell("chmod 660 lists.db; listdb lists")
    #expect(try modes() == [0o660])
    withExtendedLifetime(store) {}
  }

  @Test func readingCreatesAndChangesNothing() throws {
    #expect(failure { try ListStore(path: sandbox.db, readOnly: true) }?.code == .storeMissing)
    for command in ["show", "count", "export", "log", "drop"] { #expect(try sandbox.attempt(command, "l").status == 1) }
    #expect(sandbox.files == [])
    try sandbox.listdb("add", "l", "a", "--id", "a")
    let (files, bytes) = (sandbox.files, sandbox.bytes("lists.db"))
    do {
      let store = try ListStore(path: sandbox.db, readOnly: true)
      #expect(try store.text() == "a" && failure { try store.write { try $0.drop("l") } }?.code == .readOnly)
    }
    #expect(sandbox.files == files && sandbox.bytes("lists.db") == bytes)
  }

  @Test func aSecondStoreOnTheSameFileDisturbsNeither() throws {
    let store = try sandbox.store()
    try store.write { try $0.insert(newItems("a"), into: "l") }
    try FileManager.default.createSymbolicLink(atPath: sandbox.path("link.db"), withDestinationPath: "lists.db")
    for name in ["lists.db", "link.db"] {
      try ListStore(path: sandbox.path(name)).write { try $0.insert(newItems(name), into: "l") }
    }
    #expect(failure { try ImportedItems(path: sandbox.path("link.db")) }?.code == .invalidInput)
    // If we had lost our locks, this process would think itself the last and delete the WAL.
    try sandbox.listdb("add", "l", "x", "--id", "x")
    #expect(sandbox.files.contains("lists.db-wal") && !sandbox.files.contains("link.db-lock"))
    try store.write { try $0.insert(newItems("z"), into: "l") }
    #expect(try sandbox.listdb("show", "l", "--json").ids == ["a", "lists.db", "link.db", "x", "z"])
  }

  @Test func openingAndReleasingLeaksNothing() throws {
    try requireLinux(for: "/proc")
    let usage = try sandbox.worker("churn", scaled(1500, 10_000)).finish(timeout: 600).checked(#_sourceLocation)
      .jsonLines
    #expect(usage[1]["descriptors"] == usage[0]["descriptors"])
    // Dispatch sizes its own pool of threads.
    #expect(usage[1]["threads"]!.int! <= usage[0]["threads"]!.int! + 2)
    #expect(usage[1]["pages"]!.int! - usage[0]["pages"]!.int! < 512, "\(usage)")
  }

  @MainActor @Test func aSuspendedStoreHoldsNothingAndCatchesUp() async throws {
    let store = try sandbox.store()
    let list = try ListAdapter(store: store, list: "l", initialItems: rows("a"))
    store.suspend()
    #expect(failure { try list.appendItem(Row("b")) }?.code == .suspended)
    try sandbox.listdb("remove", "l", "0")
    #expect(!sandbox.files.contains("lists.db-wal") && list.count == 1)
    store.resume()
    try await settle { list.isEmpty }
    try list.appendItem(Row("b"))
  }
}
