import Foundation
import ListDB
import ListDBTestModel
import Testing

@testable import ListDBStore
@testable import ListDBTestHarness

/// Upgrading stores that are larger, or have been through more, than the fixtures.
struct UpgradeTests {
  let sandbox = try! Sandbox()

  /// Writes a store's lists and history to the sandbox's database as the first release would have.
  func saveAsFormat1(_ store: ListStore) throws {
    try sandbox.write("lists.db", [])
    let db = try Connection(path: sandbox.db)
    try Migrator(scripts: [migrationScripts[0]]).migrate(db, path: sandbox.db)
    try db.sql("ATTACH ? AS new").bind(store.path).run()
    try db.execute(
      """
      BEGIN;
      INSERT INTO lists SELECT id, name, header, dropped, revision FROM new.lists;
      INSERT INTO sections SELECT list, root, next, name, header, footer, collapsed FROM new.sections;
      INSERT INTO slices SELECT * FROM new.slices;
      INSERT INTO nodes SELECT id, parent, height, count, counts, children FROM new.nodes;
      INSERT INTO items SELECT key, list, leaf, id, kind, replace(value, char(1), '"id":"' || id || '"') FROM new.items;
      INSERT INTO commits SELECT revision, token, total_bytes, time, author, pid, process, reverts, 0, lists, edits FROM new.commits
      """)
    try store.sessions.read { session in
      try session.refresh()
      for id in try session.db.sql("SELECT id FROM nodes").all({ $0.int(0) }) {
        let children = JSON(elements: try session.nodes.node(id).children.map(JSON.init(int:)))
        try db.sql("UPDATE nodes SET children = ? WHERE id = ?").bind(children.text).bind(id).run()
      }
      for revision in try 1...session.feed.head().cursor.revision {
        var encoder = EditEncoder()
        try session.feed.forEachEdit(of: session.feed.commit(revision)!) {
          encoder.add(try session.withValues($1, ofCommit: revision), in: $0)
        }
        try db.sql("UPDATE commits SET edits = ? WHERE revision = ?").bind(
          blob: encoder.seal(revision: revision, number: 0)
        ).bind(revision).run()
      }
    }
    try db.execute("COMMIT; DETACH new; PRAGMA journal_mode = WAL")
  }

  func makeFormat1(count: Int) throws -> Cursor {
    let store = try ListStore(path: sandbox.path("new.db"), durability: .normal)
    try store.edit { try $0.insert((0..<count).map { NewItem(id: "i\($0)", value: JSON(int: $0)) }, into: "l") }
    let cursor = try store.latestCursor()
    try store.edit { try $0.remove(.id("i1"), from: "l") }
    try saveAsFormat1(store)
    return cursor
  }

  @Test(arguments: 0..<scaled(3, 60)) func everyRevisionIsWhatItWas(seed: Int) throws {
    let original = try ListStore(path: sandbox.path("new.db"), durability: .normal)
    var generator = EditGenerator(seed: seed)
    try original.write { try $0.create("l") }
    for _ in 0..<80 {
      var model = try original.model()
      let edits = generator.transaction(on: &model)
      _ = try? original.write { try $0.apply(edits) }
    }
    try saveAsFormat1(original)
    func rows() throws -> [String] {
      try Connection(path: sandbox.db).sql("SELECT * FROM list_items").all { row in
        (0..<6).map { row.text($0) }.joined(separator: "|")
      }
    }
    let before = try rows()
    let upgraded = try sandbox.store()
    #expect(try rows() == before)
    #expect(try upgraded.check() == [])
    for revision in 1...original.revision {
      let (was, isNow) = try (
        original.read(atRevision: revision) { try Model($0) }, upgraded.read(atRevision: revision) { try Model($0) }
      )
      try #require(was == isNow, "revision \(revision)")
    }
    func history(of store: ListStore) throws -> [JSON] {
      var lines: [JSON] = []
      try store.history { lines.append($0.json) }
      return lines
    }
    #expect(try history(of: upgraded) == history(of: original))
  }

  @Test func aDamagedValueOrEntryDoesNotStopIt() throws {
    let store = try ListStore(path: sandbox.path("new.db"))
    for id in ["a", "b", "c", "d", "e"] { try store.edit { try $0.insert(newItems(id), into: "l") } }
    try saveAsFormat1(store)
    try sandbox.tamper(
      "UPDATE items SET value = '{' WHERE id = 'e'; UPDATE commits SET edits = x'00' WHERE revision = 2")
    let upgraded = try sandbox.store()
    #expect(
      try upgraded.check() == [#"item "e" of list "l" does not match its checksum"#]
        && upgraded.info().oldestRevision == 3)
    #expect(try upgraded.read(atRevision: 4) { try $0.items(in: "l") }.map(\.id) == ["a", "b", "c", "d"])
  }

  func copyFixture() throws {
    try FileManager.default.copyItem(atPath: projectRoot + "/Tests/Fixtures/format-2.db", toPath: sandbox.db)
  }

  /// The fixture's `draft` became `menu` in revision 11.
  @Test func aNameThatBothFormatsHaveRenamedKeepsItsPast() throws {
    try copyFixture()
    let store = try sandbox.store()
    func draft() throws -> [StoredItem] { try store.read(atRevision: 10) { try $0.items(in: "draft") } }
    let before = try draft()
    try store.write { try $0.insert(newItems("u v w x y z"), into: "draft") }
    try store.write { try $0.rename("draft", to: "other") }
    #expect(try !before.isEmpty && draft() == before)
  }

  @Test func aDamagedQueryIsNamedAndLeftToRecovery() throws {
    try copyFixture()
    try sandbox.tamper("DELETE FROM nodes WHERE id = 3")
    let error = failure { try sandbox.store() }
    #expect(error?.code == .corrupt && error?.message.contains(#"stored query "open""#) == true)
    try ListStore.recover(sandbox.db, to: sandbox.path("saved.db"))
    let saved = try ListStore(path: sandbox.path("saved.db"))
    #expect(try saved.check() == [] && saved.read { try $0.count(of: "open") } > 0)
  }

  @Test func itLeavesTheFileNoLargerEvenIfItIsCutShortAfterItsCommit() throws {
    _ = try makeFormat1(count: 20_000)
    let size = sandbox.bytes("lists.db").count
    try Migrator().migrate(Connection(path: sandbox.db), path: sandbox.db)
    try #require(sandbox.bytes("lists.db").count > size)
    let store = try sandbox.store()
    #expect(try sandbox.bytes("lists.db").count <= size && store.info().freeBytes == 0 && store.check() == [])
  }

  @Test func anUpgradeTellsHowFarItHasGot() throws {
    _ = try makeFormat1(count: 20_000)
    let shares = Locked<[Double]>([])
    _ = try ListStore(path: sandbox.db, author: nil, durability: .normal, timeout: 10, readOnly: false, create: false) {
      share in shares.withLock { $0.append(share) }
    }
    let heard = shares.withLock { $0 }
    #expect(heard == heard.sorted() && heard[0] < 0.1 && heard.last == 1)
    #expect(heard[heard.count - 2] > 0.8 && heard.count { $0 == 0.99 } < heard.count / 5)
  }

  @Test func anUpgradeSurvivesAKillAndKeepsCursors() throws {
    let cursor = try makeFormat1(count: 30_000)
    let (original, snapshot) = (sandbox.bytes("lists.db"), try sandbox.listdb("show", "l", "--json"))
    for written in [1, 400_000, 1_200_000] {
      for name in sandbox.files { Files.remove(sandbox.path(name)) }
      try sandbox.write("lists.db", original)
      // The limit on its files' size kills it once it has written that much of the WAL.
      try sandbox.shell("! (ulimit -f \"$1\"; listdb add l new)", String(32 + written / 1024))
      try #require(Connection(path: sandbox.db).format() == 1)
      let store = try sandbox.store()
      #expect(try store.check() == [] && sandbox.listdb("show", "l", "--json") == snapshot)
      #expect(try ListFeed(store: store, after: cursor).poll().map { $0.removed.map(\.id) } == [["i1"]])
    }
  }
}
