import Foundation
import ListDB
import ListDBFaultyVFS
import ListDBSQLite
import ListDBTestModel
import Testing

@testable import ListDBTestHarness

@MainActor
struct FaultTests {
  let sandbox = try! Sandbox()

  @Test(arguments: [(SQLITE_IOERR, false), (SQLITE_IOERR, true), (SQLITE_FULL, true)], [1000, 16_000])
  func aFaultAtEachWriteAndSyncChangesNothing(fault: (code: Int32, persists: Bool), size: Int) throws {
    let (code, persists) = fault
    faulty_vfs_install()
    defer { faulty_vfs_fail(0, 0, 0) }
    let store = try ListStore(path: sandbox.db)
    let list = try ListAdapter(store: store, list: "l", initialItems: rows("a b c"))
    let subscriber = Subscriber(try list.slice(named: "s", range: 1..<3))
    for nth: Int32 in 1... {
      let before = list.text
      faulty_vfs_fail(nth, code, persists ? 1 : 0)
      let error = failure {
        try list.performBatchUpdates { list in
          try list.insertItems((0..<5).map { Row("\(nth).\($0)", String(repeating: "x", count: size)) }, at: 2)
          try list.moveItem(at: 0, to: 2)
        }
      }
      let failures = faulty_vfs_failures()
      faulty_vfs_fail(0, 0, 0)
      guard failures > 0 else {
        #expect(error == nil && nth > 10)
        break
      }
      #expect(error?.code == (code == SQLITE_FULL ? .diskFull : .io))
      #expect(try list.text == before && sandbox.listdb("show", "l", "--json").ids.joined(separator: " ") == before)
      try list.updateItem(Row("a", "\(nth)"), at: 0)
      #expect(try store.check() == [] && subscriber.copy.map(\.id).joined(separator: " ") == store.text("l@s"))
    }
  }

  @Test func aFileSizeLimitIsAClearError() throws {
    try sandbox.listdb("add", "l", "a")
    let output = try sandbox.shell(
      "seq 9000 > numbers.txt; (ulimit -f 128; listdb import l numbers.txt --json 2>&1) || echo \"{\\\"status\\\":$?}\""
    )
    #expect(output.jsonLines.map { $0["error"] ?? $0["status"] } == ["disk_full", 1])
    #expect(try sandbox.shell("listdb add l b >/dev/null; listdb count l; listdb check") == "2\nok\n")
  }

  @Test func aReadOnlyFolderCanBeReadButNotWritten() throws {
    // Permissions do not bind root, so root runs the commands as nobody.
    let output = try sandbox.shell(
      """
      mkdir shared; cp "$(command -v listdb)" .; chmod 755 . listdb; chmod 777 shared
      export LISTDB_PATH=$PWD/shared/a.db
      run() { if [ "$(id -u)" = 0 ]; then setpriv --reuid=65534 --regid=65534 --clear-groups ./listdb "$@"; else ./listdb "$@"; fi; }
      run add l a >/dev/null
      chmod 555 shared
      run count l
      run add l b --json 2>&1 || true
      run --db shared/new.db add l b --json 2>&1 || true
      chmod 777 shared
      chmod 444 shared/a.db; run count l; test ! -e shared/a.db-wal; chmod 644 shared/a.db
      run add l b >/dev/null; run count l
      """)
    #expect(output.jsonLines.map { $0["error"] ?? $0 } == [1, "read_only", "read_only", 1, 2])
  }

  @Test(arguments: [
    "rm lists.db*; listdb import l old.jsonl", "rm lists.db; listdb import l old.jsonl", "mv backup.db lists.db",
    "mv plain.db lists.db",
    "cp backup.db lists.db",
  ])
  func aReplacedStoreGivesAReset(replacement: String) async throws {
    try sandbox.write("old.jsonl", rows("a b c").map { $0.json.text + "\n" }.joined().utf8)
    try sandbox.shell("listdb import l old.jsonl; listdb backup backup.db; cp lists.db plain.db; listdb remove l 0")
    let store = try sandbox.store()
    let list = try ListAdapter<Row>(store: store, list: "l")
    let subscribers = try [
      Subscriber(list), Subscriber(list[0..<1]), Subscriber(ListWindow(store: store, list: "l", extent: .last(2))),
    ]
    let tail = try sandbox.start("tail", "l", "--json", "--snapshot")
    try tail.expect("ready")
    try list.appendItem(Row("x"))
    try tail.expect("\"revision\":3")
    let cursor = try store.info().cursor
    try sandbox.shell(replacement)
    try await settle { subscribers.map(\.copy) == [rows("a b c"), rows("b"), rows("b c")] }
    try wait { tail.output.contains("reset") || !tail.isRunning }
    #expect(tail.isRunning ? tail.output.jsonLines.last?["items"]?.elements?.count == 3 : !tail.errors.isEmpty)
    // The revision is used again, by another commit.
    for id in ["y", "z"] { try list.appendItem(Row(id)) }
    #expect(try sandbox.listdb("show", "l", "--json").ids == ["a", "b", "c", "y", "z"] && store.check() == [])
    #expect(
      try sandbox.listdb("tail", "--from", "\(cursor)", "--no-follow", "--json").jsonLines.map { $0["type"] } == [
        "reset"
      ])
  }

  @Test(arguments: ["mv backup.db lists.db", "cp backup.db lists.db", "mv plain.db lists.db"])
  func theWALOfAKilledFollowerIsNotAppliedToARestoredStore(replacement: String) throws {
    try sandbox.shell("listdb add l a --id a; listdb backup backup.db; cp lists.db plain.db")
    let tail = try sandbox.start("tail")
    try tail.expect("following")
    try sandbox.shell("seq 500 | listdb import l - --format lines")
    tail.kill()
    // A copy of the whole folder keeps its WAL, which has the import.
    #expect(try sandbox.shell("mkdir copy; cp lists.db* copy; listdb --db copy/lists.db count l") == "501\n")
    #expect(try sandbox.shell("\(replacement); listdb count l; listdb add l b >/dev/null; listdb check") == "1\nok\n")
  }

  @Test func aDeletedWALIndexLosesNothingAndSilencesNobody() throws {
    let store = try sandbox.store()
    let tail = try sandbox.start("tail", "--json")
    try tail.expect("ready")
    try store.write { try $0.insert(newItems("a"), into: "l") }
    try tail.expect("\"revision\":1")
    try sandbox.shell("rm lists.db-shm; listdb add l b --id b")
    try store.write { try $0.insert(newItems("c"), into: "l") }
    try tail.expect("\"revision\":3")
    #expect(try sandbox.listdb("show", "l", "--json").ids == ["a", "b", "c"] && store.check() == [])
  }

  @Test func aReplacedLinkIsAnError() throws {
    try sandbox.shell("listdb --db real.db add l a; ln -s real.db lists.db; listdb backup backup.db")
    let tail = try sandbox.start("tail")
    try tail.expect("following")
    try sandbox.shell("mv backup.db lists.db")
    #expect(try tail.finish().errors.contains("no longer leads"))
  }

  @Test(arguments: [SIGINT, SIGTERM]) func anInterruptedTailLeavesNoWAL(signal: Int32) throws {
    try sandbox.listdb("create", "l")
    let tail = try sandbox.start("tail")
    try tail.expect("following")
    try sandbox.listdb("add", "l", "a")
    tail.signal(signal)
    #expect(try tail.finish().status == 128 + signal && !sandbox.files.contains("lists.db-wal"))
  }

  @Test func aDeletedStoreIsAnError() async throws {
    try sandbox.listdb("create", "l")
    let (tail, owner) = (try sandbox.start("tail", "--json"), Owner())
    try tail.expect("ready")
    let list = try ListAdapter<Row>(store: sandbox.store(), list: "l")
    var errors: [ListDBError.Code] = []
    list.subscribe(owner, onError: { errors.append($0.code) })
    try sandbox.shell("rm lists.db*")
    try await settle { errors == [.storeMissing] && !tail.isRunning }
    #expect(tail.errors.contains("store_missing"))
  }

  @Test func aFollowerBehindRetentionRecovers() async throws {
    let store = try sandbox.store()
    try store.setRetention(commits: 3)
    let list = try ListAdapter(store: store, list: "l", initialItems: rows("a b c d"))
    let subscribers = try [Subscriber(list), Subscriber(list.slice(named: "s", range: 0..<2)), Subscriber(list[2..<4])]
    let tail = try sandbox.start("tail", "l", "--json", "--snapshot")
    try tail.expect("ready")
    tail.signal(SIGSTOP)
    store.suspend()
    let other = try sandbox.store()
    for number in 0..<9 { try other.edit { try $0.insert(newItems("\(number)"), into: "l", at: .before("d")) } }
    try other.edit { try $0.remove(.id("a"), from: "l") }
    var resets: [Bool] = []
    list.subscribe(store, onChange: { resets.append($0.isReset) })
    store.resume()
    tail.signal(SIGCONT)
    try await settle { list.count == 12 }
    #expect(resets == [true] && subscribers.map(\.copy.count) == [12, 1, 11])
    try tail.expect("\"type\":\"reset\",\"revision\":12")
  }
}
