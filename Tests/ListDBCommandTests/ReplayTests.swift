import Foundation
import ListDB
import Testing

@testable import ListDBTestHarness

/// What `replay` takes, and what it refuses.
struct ReplayTests {
  let sandbox = try! Sandbox()

  /// The two ways to say where a feed starts.
  static let starts = ["", "--from $(listdb replay --cursor)"]

  func sync(from source: String, _ tail: String = "", _ flags: String = "") throws -> Child.Outcome {
    let script = "listdb --db \(source) tail \(tail) --json --snapshot --no-follow | listdb replay \(flags)"
    return try Child(["/bin/bash", "-c", script], in: sandbox).finish()
  }

  @Test(arguments: ["", "l"], starts) func aStrangerChangesNothingUnlessItIsLetIn(target: String, from: String) throws {
    try sandbox.listdb("--db", "source.db", "add", "l", "x", "--id", "x")
    #expect(try sync(from: "source.db", "\(target) \(from)").errors == "")
    let cursor = try sandbox.listdb("replay", "--cursor")
    try sandbox.shell(
      """
      listdb --db empty.db config --keep-commits 9; listdb --db namesake.db add l y --id y
      export LISTDB_PATH=longer.db; listdb add m a; listdb add m b; listdb drop m; listdb add n c
      """)
    for stranger in ["empty.db", "namesake.db", "longer.db", "typo.db"] {
      let refused = try sync(from: stranger, "\(target) \(from)")
      #expect(refused.status == 1 && refused.errors.contains(stranger == "typo.db" ? "no store" : "--new-source"))
      #expect(try sandbox.store().text() == "x" && sandbox.listdb("replay", "--cursor") == cursor)
    }
    #expect(
      try sync(from: "namesake.db", "\(target) \(from)", "--new-source").status == 0 && sandbox.store().text() == "y")
    #expect(try sync(from: "source.db", "\(target) \(from)").status == 1)
    // What a new source lacks stays.
    #expect(try sync(from: "empty.db", "\(target) \(from)", "--new-source").errors.contains("this store's own"))
    try sandbox.listdb("add", "l", "z", "--id", "z")
    #expect(try sandbox.store().text() == "y z")
  }

  @Test(arguments: ["", "l"], starts) func aRestoredOrRecoveredSourceIsTheSame(target: String, from: String) throws {
    func expectCopy(_ ids: String, after script: String) throws {
      try sandbox.shell("export LISTDB_PATH=source.db; \(script)")
      #expect(try sync(from: "source.db", "\(target) \(from)").errors == "" && sandbox.store().text() == ids)
    }
    try expectCopy("a b", after: "listdb add l a --id a; listdb backup old.db; listdb add l b --id b")
    try expectCopy("a", after: "listdb restore old.db")
    try expectCopy("a c", after: "listdb add l c --id c; listdb recover new.db; rm source.db*; listdb restore new.db")
  }

  @Test(arguments: ["l", "l --from 0", "", "--from 0"]) func aListThatWasNeverACopyIsNotOverwritten(tail: String) throws
  {
    try sandbox.shell("listdb add l mine --id mine; export LISTDB_PATH=source.db; listdb add l theirs; listdb add m x")
    let refused = try sync(from: "source.db", tail, "--json --new-source")
    #expect(refused.status == 1 && refused.errors.jsonLines[0]["error"] == "conflict")
    #expect(try sandbox.store().text() == "mine" && sandbox.store().revision == 1)
  }

  @Test func aCopyFromAnotherFeedIsTakenOnlyIfThatIsMeant() throws {
    try sandbox.shell("listdb --db east.db add l e --id e; listdb --db west.db add l w --id w")
    _ = try sync(from: "east.db")
    #expect(try sync(from: "west.db", "", "--name w").errors.contains("east.db") && sandbox.store().text() == "e")
    #expect(try sync(from: "west.db", "", "--name w --new-source").status == 0 && sandbox.store().text() == "w")
    #expect(try sync(from: "east.db").status == 1 && sandbox.listdb("lists").contains("west.db"))
  }

  /// The feeds of 1.1.0 name no source, so only the cursor can show that one goes on from the copy.
  @Test func aFeedOfAnOlderVersionMustGoOnFromTheCursor() throws {
    let script =
      "listdb --db source.db tail --json --snapshot --no-follow $0 | jq -c 'del(.source, .location)' | listdb replay"
    func syncOld(_ from: String) throws -> Child.Outcome {
      try Child(["/bin/bash", "-c", script, from], in: sandbox).finish()
    }
    try sandbox.listdb("--db", "source.db", "add", "l", "a", "--id", "a")
    #expect(try syncOld("").status == 0)
    try sandbox.listdb("--db", "source.db", "add", "l", "b", "--id", "b")
    #expect(try syncOld("").errors.contains("no way to tell") && sandbox.store().text() == "a")
    #expect(
      try syncOld("--from " + sandbox.listdb("replay", "--cursor")).status == 0 && sandbox.store().text() == "a b")
    // A feed that goes on from the cursor and names its source makes that known.
    #expect(try sync(from: "source.db").status == 0)
    try sandbox.listdb("--db", "source.db", "add", "l", "c", "--id", "c")
    #expect(try sync(from: "source.db").status == 0 && sandbox.store().text() == "a b c")
  }

  @Test(arguments: ["", "l"], starts) func aRealDropIsCopied(target: String, from: String) throws {
    try sandbox.listdb("--db", "source.db", "add", "l", "x")
    _ = try sync(from: "source.db", "\(target) \(from)")
    try sandbox.shell("export LISTDB_PATH=source.db; listdb add l y; listdb drop l; listdb compact --keep 0")
    let outcome = try sync(from: "source.db", "\(target) \(from)")
    // Without a cursor, tail cannot tell a dropped list from a mistyped one.
    let remark = target == "l" && from == "" ? #"{"note":"there is no list \"l\" so far"}"# + "\n" : ""
    #expect(try outcome.status == 0 && outcome.errors == remark && sandbox.listdb("lists") == "")
    try sandbox.listdb("add", "l", "mine")
  }

  @Test(arguments: ["--snapshot", "--snapshot-if-needed"]) func aNewCopyIsSentNoHistory(flag: String) throws {
    try sandbox.shell("export LISTDB_PATH=source.db; listdb add l secret kept; listdb rm l 0")
    let sent = try sandbox.shell(
      "listdb --db source.db tail --json --no-follow $1 --from $(listdb replay --cursor) | tee sent | listdb replay; cat sent",
      flag)
    #expect(try !sent.contains("secret") && sandbox.listdb("get", "l", "0") == "kept\n")
  }

  @Test func aMistypedListIsRemarkedOnAndCanBeCorrected() throws {
    try sandbox.listdb("--db", "source.db", "add", "l", "x", "--id", "x")
    #expect(try sync(from: "source.db", "k").errors.contains("there is no list"))
    #expect(try sync(from: "source.db", "l").status == 0 && sandbox.store().text() == "x")
  }

  @Test func aFeedThatFailsIsAFailure() throws {
    for input in ["", " \n"] { #expect(try sandbox.attempt("replay", input: input).errors.contains("feed is empty")) }
    #expect(try sandbox.attempt("replay", "--db", "none.db").status == 1 && !sandbox.files.contains("none.db"))
    try sandbox.shell("export LISTDB_PATH=source.db; listdb add l a; listdb add l b")
    let feed = try sandbox.listdb("--db", "source.db", "tail", "--json", "--no-follow", "--from", "0")
    let cut = try sandbox.attempt("replay", input: String(feed.dropLast(20)))
    #expect(cut.status == 4 && cut.errors.contains("1 change was committed"))
  }
}
