import Foundation
import ListDB
import Testing

@testable import ListDBTestHarness

/// Making a backup, and restoring one.
struct BackupTests {
  let sandbox = try! Sandbox()
  var backup: String { sandbox.path("backup.db") }

  init() throws {
    try sandbox.shell(
      "listdb add l A --id a; listdb add l B --id b; listdb query add q --from l; listdb backup backup.db")
  }

  @Test func aDamagedBackupIsKeptReportedAndNotRestored() throws {
    try sandbox.tamper("UPDATE items SET value = '{' WHERE id = 'a'")
    let outcome = try sandbox.attempt("backup", "bad.db", "--json")
    #expect(
      outcome.status == 1 && outcome.errors.jsonLines[0]["error"] == "corrupt" && sandbox.files.contains("bad.db"))
    try sandbox.listdb("restore", "backup.db")
    #expect(try sandbox.attempt("restore", "bad.db").errors.contains("damaged") && sandbox.store().check() == [])
  }

  @Test(arguments: ["truncate -s 30000 lists.db", "dd if=/dev/zero of=lists.db bs=4096 seek=30 count=9 conv=notrunc"])
  func aStoreThatCannotBeReadRowByRowIsBackedUpAsItIs(damage: String) throws {
    try sandbox.shell("listdb add l $(seq 9000); \(damage)")
    let outcome = try sandbox.attempt("backup", "bad.db")
    #expect(outcome.status == 1 && outcome.errors.contains("is kept"))
    let saved = try ["lists.db", "bad.db"].map { try ListStore.recover(sandbox.path($0), to: sandbox.path("r-" + $0)) }
    #expect(saved[0].items == saved[1].items)
    #expect(try sandbox.attempt("restore", "bad.db").errors.contains("the backup \"bad.db\" is damaged"))
    #expect(try sandbox.attempt("restore", "backup.db").errors.contains("lists.db.damaged"))
  }

  @Test(arguments: ["restore backup.db", "compact --keep 0", "config --keep-commits 1", "replay"])
  func aGuardThatACommandCannotKeepIsRefused(command: String) throws {
    #expect(try sandbox.shell("listdb \(command) --if-revision 1 2>/dev/null || echo $?") == "2\n")
  }

  @Test @MainActor func aLiveStoreGoesOnFromARevisionThatItNeverHad() async throws {
    let store = try sandbox.store()
    let (adapter, tail) = (try ListAdapter<RawItem>(store: store, list: "l"), try sandbox.start("tail", "--json"))
    try tail.expect("ready")
    try sandbox.shell("listdb rm l 0; listdb add later x; chmod 660 lists.db")
    let (seen, bytes) = (try store.info().cursor, sandbox.bytes("backup.db"))
    #expect(try ListStore.restore(backup, to: sandbox.db).revision == 6)
    try await settle { adapter.text == "a b" }
    try tail.expect(#""type":"reset","revision":6"#)
    for (revision, list) in [("5", "l"), ("3", "l"), (seen.description, "l"), ("5", "later")] {
      #expect(try sandbox.attempt("add", list, "x", "--if-revision", revision, "--json").errors.contains("conflict"))
    }
    try sandbox.listdb("add", "l", "C", "--id", "c", "--if-revision", "6")
    try store.edit { try $0.insert(newItems("d"), into: "l") }
    #expect(try store.text("q") == "a b c d" && store.revision == 8 && store.check() == [])
    #expect(try sandbox.shell("stat -c %a lists.db; ls -A | grep -E 'orphaned|draft' || true") == "660\n")
    #expect(sandbox.bytes("backup.db") == bytes)
  }

  @Test func writersCarryOnThroughRestores() throws {
    let edit = #"{"op":"insert","target":"l","items":[{"value":1}]}"#
    let writers = try (0..<2).map { _ in
      try Child(
        [
          "/bin/sh", "-c",
          "while [ ! -e stop ]; do echo '\(edit)'; sleep 0.005; done | listdb apply --durability normal",
        ], in: sandbox)
    }
    for writer in writers { try writer.expect("revision") }
    var revisions = try (0..<8).map { _ in try ListStore.restore(backup, to: sandbox.db).revision }
    try sandbox.write("stop", [])
    revisions += try writers.flatMap {
      try $0.finish().checked(#_sourceLocation).jsonLines.map { $0["revision"]!.int! }
    }
    #expect(try Set(revisions).count == revisions.count && sandbox.store().check() == [])
  }

  @Test(arguments: ["rm lists.db*", "truncate -s 5000 lists.db", "rm lists.db*; listdb config --keep-commits 9"])
  func aLostStoreIsRestoredPastAnyRevisionThatItHad(loss: String) throws {
    try sandbox.shell("for n in 1 2 3; do listdb add l $n; done; \(loss)")
    let first = try ListStore.restore(backup, to: sandbox.db).revision
    try sandbox.shell("listdb add l C --id c; listdb add l D; listdb undo l")
    #expect(try first > 6 && sandbox.store().text("q") == "a b c" && sandbox.store().check() == [])
    try sandbox.shell(loss)
    #expect(try ListStore.restore(backup, to: sandbox.db).revision > first + 3)
  }

  @Test func aStoreThatCannotBeReadIsKeptBesideTheRestoredOne() throws {
    try sandbox.shell("listdb --db other.db add m X; truncate -s 5000 other.db; chmod 600 other.db")
    let damaged = sandbox.bytes("other.db")
    let outcome = try sandbox.attempt("restore", "backup.db", "--db", "other.db")
    #expect(outcome.status == 0 && outcome.errors.contains("other.db.damaged"))
    #expect(sandbox.bytes("other.db.damaged") == damaged)
    #expect(try sandbox.shell("listdb --db other.db count l; stat -c %a other.db") == "2\n600\n")
  }

  @Test func whatIsNotTheBackupsStoreIsReplacedOnlyByForce() throws {
    try sandbox.shell("listdb --db other.db add l X --id x; echo 'a letter' > letter.txt")
    try sandbox.shell(#"python3 -c 'import sqlite3; sqlite3.connect("foreign.db").execute("CREATE TABLE t (a)")'"#)
    for (name, code) in [
      ("other.db", ListDBError.Code.conflict), ("letter.txt", .notADatabase), ("foreign.db", .foreignDatabase),
    ] {
      let bytes = sandbox.bytes(name)
      #expect(
        failure { try ListStore.restore(backup, to: sandbox.path(name)) }?.code == code && sandbox.bytes(name) == bytes)
      #expect(
        try sandbox.attempt("restore", "backup.db", "--db", name, "--force").status == (name == "foreign.db" ? 1 : 0))
    }
    #expect(try sandbox.listdb("--db", "other.db", "count", "l") == "2\n")
    #expect(try ["lists.db", "none.db", "letter"].allSatisfy { try sandbox.attempt("restore", $0).status == 1 })
  }

  @Test(arguments: [1, 2]) func aReleasesBackupIsRestoredOverItsUpgradedStore(format: Int) throws {
    let fixture = projectRoot + "/Tests/Fixtures/format-\(format).db"
    let show = "listdb --db old.db show todo --json"
    let before = try sandbox.shell("cp $1 old.db; cp $1 old-backup.db; \(show)", fixture)
    #expect(
      try sandbox.shell("(listdb --db old.db drop todo; listdb --db old.db restore old-backup.db) >/dev/null; \(show)")
        == before)
  }

  @Test func aCursorGuardsAnEditEvenIfTheFileWasMovedBack() throws {
    try sandbox.listdb("add", "l", "first", "--at", "0")
    let seen = try #require(
      sandbox.listdb("apply", "--serve", input: #"{"op":"show","target":"l"}"#).jsonLines[0]["cursor"])
    let removal = #"{"op":"remove","target":"l","at":0,"ifRevision":\#(seen)}"#
    try sandbox.listdb("rm", "l", "0", "--if-revision", seen.string!, "--dry-run")
    try sandbox.shell("mv backup.db lists.db")
    #expect(try sandbox.attempt("apply", input: removal.replacing(seen.text, with: "4")).errors.contains("future"))
    try sandbox.listdb("add", "other", "x")
    let store = try sandbox.store()
    #expect(
      try sandbox.attempt("rm", "l", "0", "--if-revision", seen.string!).status == 1
        && sandbox.attempt("apply", input: removal).status == 1)
    #expect(failure { try store.write(ifRevision: Cursor(seen.string!)) { try $0.drop("l") } }?.code == .conflict)
    try store.write(ifRevision: store.info().cursor) { try $0.remove(.index(0), from: "l") }
    #expect(try store.text() == "b")
  }
}
