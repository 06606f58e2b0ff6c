import Foundation
import ListDB
import Testing

@testable import ListDBTestHarness

/// `tail --resume`, and resuming a copy.
struct ResumeTests {
  let sandbox = try! Sandbox()

  init() throws { _ = try sandbox.store() }

  /// Catches up under one name, and returns the lines that the command was given. It fails on a line that has `poison`.
  func deliver(_ flags: String..., poison: String = "no line has this") throws -> (
    lines: [JSON], outcome: Child.Outcome
  ) {
    let command = ["sh", "-c", #"! tee -a seen | grep -F "$0" >/dev/null"#, poison]
    try sandbox.write("seen", [])
    let outcome = try Child(
      [binaries + "/listdb", "tail", "--resume", "n", "--no-follow"] + flags + ["--"] + command, in: sandbox
    ).finish()
    return (String(decoding: sandbox.bytes("seen"), as: UTF8.self).jsonLines, outcome)
  }

  func revisions(_ run: (lines: [JSON], outcome: Child.Outcome)) -> [Int?] { run.lines.map { $0["revision"]?.int } }

  @Test func aFailedChangeComesAgainAndNoEarlierOne() throws {
    try sandbox.listdb("add", "l", "before")
    #expect(try deliver("l").lines == [])
    try sandbox.shell("listdb add l one; listdb add m other; listdb add l bad; listdb add l three")
    let failed = try deliver("l", "--json", poison: "bad")
    #expect(revisions(failed) == [2, 4] && failed.outcome.status == 1)
    #expect(
      failed.outcome.errors.jsonLines[0]["error"] == "command_failed" && failed.outcome.errors.contains("revision 4"))
    #expect(try revisions(deliver("l", "--from", "0")) == [4, 5] && deliver("l").lines == [])
    #expect(try deliver("m").outcome.errors.contains("follows \"l\""))
    try sandbox.listdb("tail", "--resume", "n", "--forget")
    #expect(try revisions(deliver("l", "--from", "2")) == [4, 5] && sandbox.store().revision == 5)
  }

  @Test func aCommitOfSeveralListsIsSavedOnlyWhole() throws {
    _ = try deliver()
    try sandbox.listdb("apply", input: #"[{"op":"create","target":"first"},{"op":"create","target":"second"}]"#)
    #expect(try deliver(poison: "second").outcome.status == 1)
    #expect(try deliver().lines.map { $0["list"] } == ["first", "second"])
  }

  @Test func aKilledRunLosesNothingAndEndsItsCommand() throws {
    _ = try deliver("l")
    let tail = try sandbox.start(
      "tail", "l", "--resume", "n", "--", "sh", "-c",
      "trap 'echo ended; exit 1' TERM; cat; while sleep 0.05; do :; done")
    try sandbox.listdb("add", "l", "x")
    try tail.expect("\"revision\":1")
    tail.signal(SIGTERM)
    #expect(try tail.finish().status == 128 + SIGTERM && tail.output.contains("ended"))
    #expect(try revisions(deliver("l")) == [1])
  }

  @Test func theCommandGetsNoShellAndNeedNotRead() throws {
    _ = try deliver("l")
    try sandbox.shell("seq 20000 | listdb import l - --format lines")
    let missing = try sandbox.attempt("tail", "l", "--resume", "n", "--", "no-such-program")
    #expect(missing.status == 1 && missing.errors.contains("no-such-program"))
    #expect(
      try sandbox.listdb("tail", "l", "--resume", "n", "--no-follow", "--", "echo", "$HOME;", "--json")
        == "$HOME; --json\n")
    #expect(try sandbox.attempt("tail", "l", "--", "cat").errors.contains("--resume NAME"))
    #expect(try sandbox.listdb("tail", "--no-follow", "--", "-l").hasPrefix("following -l"))
  }

  @Test func onlyChangesThatWereReallyLostAreAReset() throws {
    try sandbox.shell("listdb config --keep-commits 2; listdb add l a")
    #expect(try deliver("l", "--snapshot").lines.map { $0["count"] } == [1])
    try sandbox.shell("for n in 1 2 3 4; do listdb add other $n; done")
    #expect(try deliver("l", "--snapshot").lines == [])
    try sandbox.shell("for n in 1 2 3 4; do listdb add other $n; done; listdb add l b")
    #expect(try deliver("l", "--snapshot").lines.map { $0["type"] } == ["change"])
    try sandbox.shell("for n in 1 2 3 4; do listdb add l $n; done")
    let reset = try deliver("l", "--snapshot")
    #expect(
      reset.lines.map { [$0["type"], $0["count"]] } == [["reset", 6]] && reset.outcome.errors.contains("missed"))
    #expect(try deliver("l").lines == [])
    try sandbox.shell("for n in 1 2 3; do listdb add l $n; done")
    #expect(
      try deliver("l").lines.map { [$0["type"], $0["count"]] } == [["reset", nil], ["change", 8], ["change", 9]])
    #expect(try sandbox.listdb("info", "--json").jsonLines[0]["resumeNames"] == ["n": 17])
  }

  @Test func aNameNeedsACommandAndServesOneProcessAtATime() throws {
    #expect(try sandbox.attempt("tail", "l", "--resume", "n", "--no-follow").status == 2)
    let first = try sandbox.start("tail", "l", "--resume", "n", "--from", "0", "--", "cat")
    try sandbox.listdb("add", "l", "a")
    try first.expect("change")
    #expect(try deliver("l").outcome.errors.contains("another tail"))
    #expect(try sandbox.attempt("tail", "--resume", "n", "--forget").status == 1)
    try sandbox.listdb("tail", "l", "--resume", "other", "--no-follow", "--", "cat")
    first.kill()
    #expect(try deliver("l").outcome.status == 0)
  }

  /// Copies the list `events` of a store into the sandbox's own, and returns the lines that were sent.
  @discardableResult
  func sync(_ name: String, _ flags: String = "") throws -> [JSON] {
    try sandbox.shell(
      """
      set -o pipefail
      listdb --db $1.db tail events --json --snapshot-if-needed --no-follow --from "$(listdb replay --as $1 --cursor)" |
        tee sent | listdb replay --as $1 \(flags); cat sent
      """, name
    ).jsonLines
  }

  @Test func twoMachinesListsAreKeptApartWithTheirAuthors() throws {
    // A snapshot has no author of its own, so the copies begin before the items come.
    for name in ["east", "west"] {
      try sandbox.listdb("--db", name + ".db", "create", "other")
      try sync(name)
    }
    try sandbox.shell(
      "listdb --db east.db add events E --id e --author ada; listdb --db west.db add events W --id w --author bob")
    try sync("east")
    try sync("west")
    try sandbox.listdb("--db", "east.db", "add", "events", "F", "--id", "f", "--author", "ada")
    try sync("east", "--author sync")
    #expect(try sandbox.store().text("east") == "e f" && sandbox.store().text("west") == "w")
    #expect(try sandbox.listdb("log", "--json").jsonLines.map { $0["author"] } == ["ada", "bob", "sync"])
    let feed = try sandbox.listdb("--db", "east.db", "tail", "events", "--json", "--snapshot", "--no-follow")
    #expect(try sandbox.attempt("replay", "--name", "east", input: feed).errors.contains("kept as \"east\""))
    let all = try sandbox.listdb("--db", "east.db", "tail", "--json", "--snapshot", "--no-follow")
    #expect(try sandbox.attempt("replay", "--as", "x", input: all).errors.contains("every list"))
    try sandbox.listdb("--db", "east.db", "drop", "events")
    try sandbox.listdb("--db", "east.db", "compact", "--keep", "1")
    try sync("east")
    #expect(try sandbox.listdb("lists", "--names") == "west\n")
  }

  @Test func aSnapshotIsSentOnlyToACopyThatNeedsOne() throws {
    func hasSnapshot() throws -> Bool { try sync("east")[0]["items"] != nil }
    try sandbox.shell("listdb --db east.db add events A --id a")
    #expect(try hasSnapshot() && !hasSnapshot())
    try sandbox.shell("listdb --db east.db add events B --id b")
    #expect(try !hasSnapshot() && sandbox.store().text("east") == "a b")
    try sandbox.shell("listdb detach east; listdb drop east")
    #expect(try hasSnapshot() && sandbox.store().text("east") == "a b" && !hasSnapshot())
    try sandbox.shell("export LISTDB_PATH=east.db; listdb add events C --id c; listdb compact --keep 0")
    #expect(try hasSnapshot() && sandbox.store().text("east") == "a b c" && !hasSnapshot())
    let cursor = try sandbox.listdb("replay", "--as", "east", "--cursor").trimmed
    #expect(
      try sandbox.listdb("--db", "east.db", "tail", "events", "--json", "--snapshot", "--no-follow", "--from", cursor)
        .contains("\"items\""))
  }
}
