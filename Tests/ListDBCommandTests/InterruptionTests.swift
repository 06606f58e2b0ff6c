import Foundation
import Testing

@testable import ListDBTestHarness

/// A signal that comes just before the user's command ends, as Ctrl-C does, which reaches both.
struct InterruptionTests {
  let sandbox = try! Sandbox()

  /// Runs `listdb` with a command that signals it and exits at once. The threads of `listdb` share one core, on which
  /// the one that waits for signals runs only when the main thread has nothing to do.
  func interrupt(_ arguments: String..., exitingWith status: Int) throws {
    let script = """
      set -e
      taskset --all-tasks --cpu-list --pid $(cut -d ' ' -f 39 /proc/$PPID/stat) $PPID
      for thread in $(ls /proc/$PPID/task); do [ $thread = $PPID ] || chrt --idle --pid 0 $thread; done
      kill $PPID
      exit \(status)
      """
    for _ in 0..<10 {
      let outcome = try Child([binaries + "/listdb"] + arguments + ["--", "sh", "-c", script], in: sandbox).finish()
      try #require(outcome.status == 128 + SIGTERM, "\(outcome.errors)")
    }
  }

  @Test(arguments: [0, 1]) func theJobIsNeitherDoneNorFailed(status: Int) throws {
    try sandbox.listdb("add", "jobs", "A", "--id", "a")
    try interrupt("pop", "jobs", "--failed", "failed", exitingWith: status)
    #expect(try sandbox.store().text("jobs") == "a")
  }

  @Test func theChangeIsDeliveredAgain() throws {
    try sandbox.listdb("add", "l", "A")
    try interrupt("tail", "l", "--resume", "n", "--from", "0", "--no-follow", exitingWith: 0)
    #expect(try sandbox.listdb("tail", "l", "--resume", "n", "--no-follow", "--", "cat").jsonLines.count == 1)
  }
}
