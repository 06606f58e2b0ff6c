import Foundation
import ListDB
import ListDBTestModel
import Testing

@testable import ListDBStore
@testable import ListDBTestHarness

/// Versions that meet on one store. A later version is this one with a migration more.
struct FormatTests {
  let sandbox = try! Sandbox()

  func laterVersion(readOnly: Bool = false, timeout: Double = 10) throws -> ListStore {
    var file = try StoreFile(path: sandbox.db)
    (file.isReadOnly, file.timeout) = (readOnly, timeout)
    file.migrator.scripts.append("UPDATE sections SET header = '4'")
    return try ListStore(file: file)
  }

  @Test func everyTransactionNoticesANewerFormat() throws {
    let store = try sandbox.store()
    try store.edit { try $0.insert(newItems("a"), into: "l") }
    let feed = try ListFeed(store: store)
    // This stays in the WAL, so the database file does not change.
    try sandbox.tamper("PRAGMA user_version = 4")
    let uses: [() throws -> Any] = [
      { try store.text() }, { try store.edit { try $0.insert(newItems("b"), into: "l") } }, { try store.info() },
      { try store.edit { try $0.setBookmark("b", to: 1) } }, { try feed.poll() }, { try store.check() },
      { try store.setRetention(commits: 1) }, { try store.compact() }, { try store.backup(to: sandbox.path("b.db")) },
      { try ListStore.recover(sandbox.db, to: sandbox.path("r.db")) },
    ]
    #expect(uses.map { failure($0)?.code } == uses.map { _ in .newerFormat })
  }

  @Test func aFollowerStopsAtAnUpgrade() throws {
    _ = try sandbox.store()
    let tail = try sandbox.start("tail", "--json")
    try tail.expect("ready")
    _ = try laterVersion()
    #expect(try tail.finish().errors.contains("newer_format"))
  }

  /// 1.0.0 goes by the format in the database file's header, which an upgrade may not have reached. Each of its writes,
  /// like each of 1.1.0's, begins with this statement.
  @Test(arguments: [1, 2], [false, true]) func anUpgradeStopsARelease(format: Int, hasReader: Bool) throws {
    try FileManager.default.copyItem(atPath: projectRoot + "/Tests/Fixtures/format-\(format).db", toPath: sandbox.db)
    let old = try Connection(path: sandbox.db)
    try old.execute("PRAGMA journal_mode = WAL")
    let write =
      "BEGIN IMMEDIATE; SELECT base_revision, base_token, base_bytes, keep_commits, keep_bytes FROM store; COMMIT"
    try old.execute(write)
    if hasReader { try old.execute("BEGIN; SELECT * FROM items") }
    let store = try sandbox.store(timeout: 0.1)
    try store.edit { try $0.setQuery("all", to: ListQuery(from: "todo")) }
    old.rollBack()
    #expect(failure { try old.execute(write) }?.message.contains("base_revision") == true)
    old.rollBack()
    try store.edit { try $0.insert(newItems("new"), into: "todo") }
    #expect(try store.text("all") == store.text("todo") && store.check() == [])
  }

  @Test func anOlderFormatIsReadWithoutBeingChanged() throws {
    try sandbox.listdb("add", "l", "a", "--id", "a")
    let bytes = sandbox.bytes("lists.db")
    let store = try laterVersion(readOnly: true)
    #expect(try store.read { try $0.sections(of: "l") }.map(\.header) == [4])
    #expect(try store.info().format == 3 && store.check() == [])
    try store.backup(to: sandbox.path("backup.db"))
    store.suspend()
    #expect(try sandbox.bytes("lists.db") == bytes && sandbox.listdb("--db", "backup.db", "count", "l") == "1\n")
    store.resume()
    // It follows the older version's commits, and then the upgrade.
    let feed = try ListFeed(store: store)
    try sandbox.listdb("add", "l", "b", "--id", "b")
    #expect(try feed.poll().map(\.insertions) == [[1]])
    try laterVersion().edit { try $0.insert(newItems("c"), into: "l") }
    #expect(try feed.poll().map(\.insertions) == [[2]] && store.text() == "a b c" && store.info().format == 4)
  }
}
