import Foundation
import ListDB
import ListDBTestModel
import Testing

@testable import ListDBStore
@testable import ListDBTestHarness

/// Whether this machine lets a process mount file systems that only it can see.
let canMount = (try? Sandbox().shell("mkdir m; unshare -rm mount -t tmpfs none m")) != nil

/// What becomes of commits when a store's files are copied, and its side files are deleted or spoilt.
struct SideFileTests {
  let sandbox = try! Sandbox()

  /// Leaves a store in `from/` whose WAL alone has its last commits.
  func leaveWAL(commits: Int = 5) throws {
    let count = try sandbox.shell(
      """
      mkdir from bare; ListDBTestWorker leave-wal from/lists.db $1
      cp from/lists.db bare; listdb --db bare/lists.db count l
      """, "\(commits)")
    try #require(Int(count.trimmed)! < commits)
  }

  @Test(
    arguments: [
      "cp -a from to", "cp -r from to", "mkdir to; tar -C from -c . | tar -C to -x",
      "away=$(mktemp -d -p /dev/shm); mv from $away; mv $away/from to; rmdir $away",
      "away=$(mktemp -d -p /dev/shm); mv from to; mv to/lists.db $away; mv $away/lists.db to; rmdir $away",
      "mkdir to; cp from/lists.db from/lists.db-wal to",
    ], [5, 400])
  func aCopiedStoreKeepsItsWAL(copying: String, commits: Int) throws {
    try leaveWAL(commits: commits)
    let output = try sandbox.shell("\(copying); export LISTDB_PATH=to/lists.db; listdb count l; listdb check 2>&1")
    #expect(output == "\(commits)\nok\n")
  }

  @Test(.enabled(if: canMount)) func aWALInALowerLayerIsKept() throws {
    try leaveWAL()
    let output = try sandbox.shell(
      """
      mkdir top; unshare -rm bash -e -c '
        mount -t tmpfs none top; mkdir top/{upper,work,merged}
        mount -t overlay overlay -o lowerdir=from,upperdir=top/upper,workdir=top/work top/merged
        export LISTDB_PATH=top/merged/lists.db; listdb count l; listdb add l x >/dev/null; listdb count l; listdb check 2>&1'
      """)
    #expect(output == "5\n6\nok\n")
  }

  /// Each is a store in WAL mode with one item: an earlier state, a stranger, and a copy that went its own way.
  @Test(
    arguments: [
      "cp -a lists.db other.db", "listdb --db other.db add l b",
      "cp lists.db other.db; listdb --db other.db set l 0 changed",
    ], ["mv other.db lists.db", "cp other.db lists.db", "mkdir d; cp -a lists.db-* d; mv other.db d/lists.db; cd d"])
  func anotherDatabaseDoesNotGetTheWAL(making: String, restoring: String) throws {
    let output = try sandbox.shell(
      """
      export LISTDB_PATH=lists.db; { listdb add l a; \(making); ListDBTestWorker leave-wal lists.db 5; } >/dev/null
      \(restoring); listdb count l; listdb check; ls *.orphaned
      """)
    #expect(output == "1\nok\nlists.db-wal.orphaned\n")
  }

  @Test func aFlippedBitDoesNotCostTheWAL() throws {
    try sandbox.worker("leave-wal", 5).finish()
    var bytes = sandbox.bytes("lists.db")
    bytes[try #require(bytes.firstRange(of: Array("ListDBTestWorker".utf8))).lowerBound] ^= 1
    try sandbox.write("lists.db", bytes)
    #expect(try sandbox.listdb("count", "l") == "5\n")
  }

  @Test(
    arguments: [
      "rm lists.db-shm", "rm lists.db-lock", "rm lists.db-shm lists.db-lock lists.db-signal",
      "rm lists.db-shm; listdb count l", "mv lists.db-shm old; touch lists.db-shm",
    ], [3, 3000])
  func bothCommitsAreKept(mischief: String, items: Int) throws {
    try sandbox.listdb("add", "l", "first")
    let importer = try sandbox.worker("slow-import", items, pipesInput: true)
    try importer.expect("holding")
    try sandbox.shell(mischief)
    #expect(try sandbox.attempt("add", "l", "early", "--timeout", "0.05", "--json").errors.contains("\"busy\""))
    let adder = try sandbox.start("add", "l", "last", "--json", "--timeout", "60")
    try sandbox.waitForABooking()
    #expect(try importer.finish().checked(#_sourceLocation).hasSuffix("{\"revision\":2}\n"))
    #expect(try adder.finish().checked(#_sourceLocation).jsonLines[0]["revision"] == 3)
    #expect(try sandbox.shell("listdb count l; listdb check") == "\(items + 2)\nok\n")
  }

  @Test func theLockHoldsWithoutItsFile() throws {
    let (store, other) = try (sandbox.store(), sandbox.store(timeout: 0))
    try store.sessions.withWriter { _ in
      try sandbox.shell("rm lists.db-lock")
      let late = try sandbox.store(timeout: 0)
      #expect(
        [other, late].map { store in failure { try store.sessions.withWriter { _ in } }?.code } == [.busy, .busy])
    }
  }

  @Test func anIndexThatIsWipedDuringAWriteFailsIt() throws {
    let store = try sandbox.store()
    for id in ["a", "b", "c"] { try store.edit { try $0.insert(newItems(id), into: "l") } }
    let error = failure {
      try store.edit { writer in
        try writer.insert(newItems("x"), into: "l")
        try sandbox.shell("dd if=/dev/zero of=lists.db-shm bs=32k count=1 conv=notrunc")
      }
    }
    try store.edit { try $0.insert(newItems("d"), into: "l") }
    #expect(try error?.code == .busy && store.text() == "a b c d" && store.check() == [])
  }

  @Test(arguments: [
    ": > lists.db-shm; listdb add l x --id x", "listdb add l x --id x; : > lists.db-shm",
    "cp lists.db-shm old; listdb add l x --id x; dd if=old of=lists.db-shm conv=notrunc",
    "mv lists.db-shm old; listdb add l x --id x; mv old lists.db-shm",
    "listdb add l x --id x; head -c 32768 /dev/urandom | dd of=lists.db-shm conv=notrunc",
    "listdb add l x --id x; for f in lock signal; do head -c 4096 /dev/urandom > lists.db-$f; done",
  ])
  func aSpoiltSideFileLosesNothing(mischief: String) throws {
    let (store, second) = try (sandbox.store(), sandbox.store())
    for id in ["a", "b"] { try store.edit { try $0.insert(newItems(id), into: "l") } }
    try sandbox.shell(mischief)
    try store.edit { try $0.insert(newItems("c"), into: "l") }
    #expect(try second.text() == "a b x c" && sandbox.shell("listdb count l; listdb check") == "4\nok\n")
  }

  @Test func aReadThatWritersCouldNotSeeIsNotTrusted() throws {
    let store = try sandbox.store()
    try store.edit { try $0.insert(newItems("a"), into: "l") }
    #expect(failure { try store.read { _ in try sandbox.shell("rm lists.db-shm") } }?.code == .busy)
    #expect(try store.text() == "a")
  }

  @Test(.enabled(if: canMount), arguments: ["", "ListDBTestWorker leave-wal $LISTDB_PATH 3; rm $LISTDB_PATH-shm"])
  func aStoreOnAFullDiskCanBeReadAndBackedUp(leftover: String) throws {
    let output = try sandbox.shell(
      """
      mkdir small; unshare -rm bash -e -c '
        mount -t tmpfs -o size=16m none small; export LISTDB_PATH=$PWD/small/lists.db TMPDIR=$PWD/small
        seq -f %0100g 20000 | listdb import l - --format lines >/dev/null; \(leftover)
        cat /dev/zero > small/filler 2>/dev/null || true
        listdb count l; listdb export l | wc -l; listdb check >/dev/null
        listdb add l x --json 2>&1 || true
        listdb backup copy.db >/dev/null; listdb --db copy.db count l
        rm small/filler; listdb add l x >/dev/null; listdb count l'
      """)
    let count = leftover.isEmpty ? 20000 : 20003
    let expected = [JSON(int: count), JSON(int: count), "disk_full", JSON(int: count), JSON(int: count + 1)]
    #expect(output.jsonLines.map { $0["error"] ?? $0 } == expected)
  }
}

extension Sandbox {
  /// Waits until a writer is waiting for the lock.
  func waitForABooking() throws {
    try wait {
      let lapses = (try? OpenFile(path: db + "-lock", .read).words(2, at: 0))?[1] ?? 0
      return Double(lapses) > monotonicSeconds() * 1e6
    }
  }
}
