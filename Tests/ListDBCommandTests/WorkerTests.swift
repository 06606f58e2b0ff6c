import Foundation
import ListDB
import ListDBTestModel
import Testing

@testable import ListDBTestHarness

/// `pop TARGET -- COMMAND`.
struct WorkerTests {
  let sandbox = try! Sandbox()

  init() throws { try sandbox.shell("listdb add jobs A --id a; listdb add jobs B --id b") }

  /// A worker whose command has begun, and goes on until the file `go` is there or the worker is gone.
  func busyWorker(_ target: String = "jobs") throws -> Child {
    let worker = try sandbox.start(
      "pop", target, "--", "sh", "-c",
      "echo started $LISTDB_ID; until [ -e go ] || ! kill -0 $PPID; do sleep 0.02; done")
    try worker.expect("started")
    return worker
  }

  @Test func theCommandGetsTheValueAndTheIdAndNoShell() throws {
    try sandbox.listdb("add", "odd", "one\ttwo\n$HOME", "--id", "$(id) x")
    #expect(
      try sandbox.listdb("pop", "odd", "--", "sh", "-c", #"echo "$LISTDB_ID"; cat"#) == "$(id) x\none\ttwo\n$HOME\n")
    #expect(try sandbox.listdb("pop", "jobs", "--json", "--into", "done", "--", "cat").ids == ["a"])
    #expect(
      try sandbox.store().text("odd") == "" && sandbox.store().text("jobs") == "b"
        && sandbox.store().text("done") == "a")
  }

  @Test func aFailedJobStaysOrIsSetAside() throws {
    let failed = try sandbox.attempt("pop", "jobs", "--json", "--", "false")
    #expect(failed.status == 1 && failed.errors.jsonLines[0]["error"] == "command_failed")
    // A command that cannot start is not the job's failure.
    #expect(try sandbox.attempt("pop", "jobs", "--failed", "bad", "--", "no-such-program").status == 1)
    #expect(try sandbox.attempt("pop", "jobs", "--failed", "jobs/bad", "--", "false").status == 2)
    #expect(
      try sandbox.attempt("pop", "jobs", "--failed", "bad").status == 2
        && sandbox.attempt("pop", "jobs", "--").status == 2)
    #expect(try sandbox.store().revision == 2)
    let aside = try sandbox.attempt("pop", "jobs", "--failed", "bad", "--", "false")
    #expect(try aside.status == 0 && aside.errors.contains("now in \"bad\"") && sandbox.store().text("bad") == "a")
  }

  @Test func aSecondFailureOfAnIDIsSetAsideToo() throws {
    try sandbox.shell("listdb pop jobs --failed bad -- false; listdb add jobs again --id a --at 0")
    #expect(try sandbox.attempt("pop", "jobs", "--failed", "bad", "--", "false").errors.contains("as \"a-5\""))
    #expect(try sandbox.store().text("bad") == "a a-5" && sandbox.listdb("get", "bad", "1") == "again\n")
    let gone = try sandbox.attempt("pop", "jobs", "--failed", "bad", "--", "sh", "-c", "listdb rm jobs 0; false")
    #expect(try gone.status == 0 && gone.errors.contains("removed meanwhile") && sandbox.store().text("jobs") == "")
  }

  @Test(arguments: ["--into", "--failed"]) func aJobIsNotMovedToWhereItWouldBeTakenAgain(option: String) throws {
    func pop(_ queue: [String]) throws -> Child.Outcome {
      try Child([binaries + "/listdb", "pop"] + queue + [option, "jobs/past", "--", "echo", "ran"], in: sandbox)
        .finish()
    }
    try sandbox.listdb("query", "add", "view", "--from", "jobs")
    for queue in [["jobs"], ["view"], ["jobs", "--where", "$id != 'x'"]] {
      let outcome = try pop(queue)
      #expect(outcome.status == 2 && outcome.output == "")
    }
    for queue in [["jobs/"], ["jobs", "--where", "$section = ''"]] {
      #expect(try pop(queue).output == "ran\n")
    }
  }

  @Test func noCommandRunsWhoseSuccessCannotBeRecorded() throws {
    try sandbox.listdb("add", "done", "old", "--id", "a")
    let outcome = try sandbox.attempt("pop", "jobs", "--into", "done", "--", "echo", "ran")
    #expect(outcome.status == 1 && outcome.output == "")
  }

  @Test func noOtherPopTakesARunningJobAndOnlyThatJobGoes() throws {
    try sandbox.listdb("query", "add", "view", "--from", "jobs")
    let worker = try busyWorker("view")
    #expect(
      try sandbox.listdb("pop", "jobs/") == "B\n"
        && sandbox.attempt("pop", "jobs", "--", "true").errors.contains("workers have"))
    #expect(try sandbox.listdb("apply", "--serve", input: #"{"op":"pop","target":"jobs"}"#).contains("empty"))
    #expect(try sandbox.store().write { try $0[TypedList<Row>("jobs")].popFirst() } == nil)
    try sandbox.shell("listdb add jobs new --id new --at 0; touch go")
    #expect(try worker.finish().status == 0 && sandbox.store().text("jobs") == "new")
  }

  @Test func aJobThatIsChangedWhileItRunsIsRunAgain() throws {
    let worker = try busyWorker()
    try sandbox.shell("listdb add jobs newer --id a --if-exists update; touch go")
    #expect(try worker.finish().errors.contains("stays") && sandbox.listdb("pop", "jobs") == "newer\n")
  }

  @Test func aJobThatIsQueuedAgainWhileItRunsIsRunAgain() throws {
    let worker = try busyWorker()
    try sandbox.shell("listdb rm jobs --id a; listdb add jobs A --id a; touch go")
    #expect(try worker.finish().errors.contains("stays") && sandbox.store().text("jobs") == "b a")
  }

  @Test func aCommandMayNoteItsOutcomeInItsItem() throws {
    let script = "listdb set jobs --id $LISTDB_ID noted; [ $LISTDB_ID = a ]"
    for _ in 0..<2 {
      #expect(
        try sandbox.attempt("pop", "jobs", "--into", "done", "--failed", "bad", "--", "sh", "-c", script).status == 0)
    }
    #expect(
      try sandbox.shell("listdb count jobs; listdb get done --id a; listdb get bad --id b") == "0\nnoted\nnoted\n")
  }

  @Test(arguments: [SIGKILL, SIGTERM]) func aDeadWorkersJobIsFreeForOneThatWaits(signal: Int32) throws {
    let workers = try [busyWorker(), busyWorker()]
    let waiting = try sandbox.start("pop", "jobs", "--wait", "--", "cat")
    // It watches the store once it has a thread for that, besides the one for signals.
    try wait { try FileManager.default.contentsOfDirectory(atPath: "/proc/\(waiting.pid)/task").count >= 3 }
    workers[1].signal(signal)
    #expect(
      try waiting.finish(timeout: 30).output == "B\n" && workers[0].isRunning && sandbox.store().text("jobs") == "a")
  }

  @Test func theManualsWorkersDoEachJobOnce() throws {
    let manual = try String(contentsOfFile: projectRoot + "/docs/scripting.md", encoding: .utf8)
    let loop = String(try #require(manual.firstMatch(of: /(?s)```sh\n(.*?)```/)).1)
    try sandbox.write(
      "convert", "#!/bin/sh\nread -r job; [ $job != stop ] || exec kill $PPID; echo $job; [ $job != 7 ]".utf8)
    try sandbox.shell("chmod +x convert")
    let workers = try (0..<3).map { _ in try Child(["/bin/sh", "-c", loop], in: sandbox) }
    try sandbox.shell(
      "listdb add jobs $(seq 30); until [ $(listdb count jobs) = 0 ]; do sleep 0.05; done; listdb add jobs stop")
    let jobs = try workers.flatMap { try $0.finish().output.split(separator: "\n") }
    #expect(try jobs.count == 32 && Set(jobs).count == 32 && sandbox.listdb("get", "failed", "0") == "7\n")
  }
}
