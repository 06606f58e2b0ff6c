import Foundation
import ListDB
import Testing

@testable import ListDBTestHarness

struct PopTests {
  let sandbox = try! Sandbox()

  func code(_ outcome: Child.Outcome) -> JSON? { outcome.status == 1 ? outcome.errors.jsonLines.last?["error"] : nil }

  @Test func takesTheFirstItemUntilThereIsNone() throws {
    try sandbox.shell(
      "listdb add q $'one\\ntwo' --id a; listdb add q B --id b; listdb add q C --id c; listdb add q D --id d")
    #expect(try sandbox.listdb("pop", "q", "--raw") == "one\ntwo\n")
    #expect(
      try sandbox.listdb("pop", "q", "--json", "--into", "doing/me")
        == #"{"index":0,"id":"b","section":"","value":"B"}"# + "\n")
    #expect(try sandbox.listdb("pop", "q/", "--into", "q/later", "--sort", "$id desc") == "D\n")
    #expect(try code(sandbox.attempt("pop", "q", "--search", "zzz", "--json")) == "empty")
    #expect(try sandbox.shell("while listdb pop q; do :; done") == "C\nD\n" && sandbox.store().text("doing/me") == "b")
    #expect(
      try code(sandbox.attempt("pop", "q", "--json")) == "empty"
        && code(sandbox.attempt("pop", "typo", "--json")) == "not_found")
  }

  @Test func aStoredQueryIsAPriorityQueue() throws {
    try sandbox.shell(
      #"listdb add q --value-json '{"id":"a","p":1}' '{"id":"b","p":2}'; listdb query add top --from q --sort 'p desc'"#
    )
    #expect(
      try sandbox.listdb("pop", "top", "--into", "doing", "--json").ids == ["b"] && sandbox.store().text("q") == "a")
  }

  @Test func anItemThatCannotBeHandedOverStays() throws {
    try sandbox.shell("listdb add q A --id a; listdb add q B --id b; listdb add doing old --id a")
    #expect(try code(sandbox.attempt("pop", "q", "--into", "doing", "--json")) == "duplicate_id")
    #expect(
      try sandbox.shell("listdb pop q 2>&1 >/dev/full || echo $?").hasSuffix(
        "item \"a\" could not be printed, and was put back\n1\n"))
    #expect(try sandbox.store().text("q") == "a b")
  }

  @Test func aSignalPutsBackAnItemThatIsStuckInAPipe() throws {
    try sandbox.listdb("add", "q", String(repeating: "x", count: 100_000), "--id", "big")
    let pop = try sandbox.start("pop", "q", pipesOutput: true)
    try wait { pop.isStuck }
    #expect(try sandbox.store().text("q") == "")
    pop.signal(SIGTERM)
    #expect(try pop.finish().status == 128 + SIGTERM && pop.errors.contains("was put back"))
    #expect(try sandbox.store().text("q") == "big")
  }

  @Test func waitingSeesAStoreThatWasReplacedAtTheSameRevision() throws {
    try sandbox.shell("listdb create q; listdb --db new.db add q fresh")
    let pop = try sandbox.start("pop", "q", "--wait")
    // It watches the store once it has a thread for that, besides the one for signals.
    try wait { try FileManager.default.contentsOfDirectory(atPath: "/proc/\(pop.pid)/task").count >= 3 }
    try sandbox.shell("rm -f lists.db-wal lists.db-shm; mv new.db lists.db")
    #expect(try pop.finish(timeout: 30).output == "fresh\n")
  }

  @Test func waitingWorkersTakeEachJobOnce() throws {
    let loop = "while job=$(listdb pop q --wait --durability normal) && [ $job != stop ]; do echo $job; done"
    let workers = try (0..<3).map { _ in try Child(["/bin/sh", "-c", loop], in: sandbox) }
    for worker in workers { try worker.expectNote("waiting") }
    try sandbox.shell(
      "for n in $(seq 10); do listdb add q ${n}a ${n}b ${n}c --durability normal; done; listdb add q stop stop stop")
    let jobs = try workers.flatMap { try $0.finish().checked(#_sourceLocation).split(separator: "\n") }
    #expect(jobs.count == 30 && Set(jobs).count == 30)
    #expect(try sandbox.store().text("q") == "")
  }

  @Test func waitingEndsWithAMatchOrWhenTheReaderGoes() throws {
    try sandbox.listdb("add", "q", "--value-json", #"{"id":"a","ready":false}"#)
    let worker = try sandbox.start("pop", "q", "--wait", "--where", "ready = true")
    #expect(try sandbox.shell("listdb pop none --wait 2>errors | true; cat errors").contains("nothing was taken"))
    #expect(worker.isRunning)
    try sandbox.listdb("set", "q", "0", "--merge", #"{"ready":true}"#)
    #expect(try worker.finish().output == #"{"id":"a","ready":true}"# + "\n")
  }

  @Test func theShellsNamesAreAliases() throws {
    try sandbox.shell("for id in a b c; do listdb add l/s x --id $id; done; listdb mv l 2 --to 0; listdb rm l --id a")
    #expect(try sandbox.store().text() == "c b" && sandbox.listdb("ls") == sandbox.listdb("lists"))
    #expect(try sandbox.listdb("section", "ls", "l") == sandbox.listdb("section", "list", "l"))
    #expect(
      try sandbox.listdb("help", "rm").contains("Usage: listdb remove")
        && sandbox.listdb("manual").contains("alias is mv"))
    let offered = try sandbox.shell(
      "eval \"$(listdb completions bash)\"; COMP_WORDS=(listdb mv --in) COMP_CWORD=2; _listdb || true; echo $COMPREPLY")
    #expect(offered == "--into\n")
  }
}
