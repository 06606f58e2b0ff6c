import Foundation
import ListDB
import ListDBTestModel
import Testing

@testable import ListDBTestHarness

struct DamageTests {
  let sandbox = try! Sandbox()

  init() throws {
    let store = try sandbox.store()
    try store.write { try $0.insert((0..<400).map { NewItem(id: "i\($0)", value: JSON(int: $0)) }, into: "l/a") }
    try store.write { try $0.addSlice("l@s", range: 10..<20) }
    for step in 0..<8 { try store.write { try $0.move(.index(step), in: "l", to: .index(300)) } }
  }

  /// Does everything with the store. Errors are fine; a trap or a hang ends the test run.
  func exercise() -> [ListDBError] {
    let actions: [(ListStore) throws -> Any] = [
      { try $0.text() }, { try $0.read { try $0.index(of: "i200", in: "l") as Any } }, { try $0.history { _ in } },
      { try $0.read(atRevision: 1) { try $0.items(in: "l") } }, { try $0.read { try $0.changes(in: "l@s", since: 0) } },
      { try $0.info() },
      { try $0.check() }, { try $0.write { try $0.undo("l") } },
      { try $0.write { try $0.insert(newItems("x"), into: "l", at: .index(150)) } },
      { try $0.write { try $0.remove(ranges: [5..<390], from: "l") } }, { try $0.write { try $0.drop("l") } },
    ]
    return actions.compactMap { action in failure { try action(sandbox.store()) } }
  }

  @Test(arguments: [
    ("UPDATE nodes SET count = count + 1 WHERE height = 1", "counts"), ("UPDATE nodes SET parent = id", "parent"),
    ("UPDATE nodes SET children = '[1,1,1,1,1]' WHERE height = 1", "order tree"),
    ("UPDATE nodes SET counts = x'' WHERE height = 1", "counts"),
    ("UPDATE nodes SET children = '[9' WHERE height = 0", "order tree"), ("DELETE FROM nodes WHERE id = 3", "node 3"),
    ("UPDATE nodes SET count = 9223372036854775807", "out of range"),
    ("UPDATE items SET leaf = 1 WHERE id = 'i200'", "i200"),
    ("DELETE FROM items WHERE id = 'i7'", "missing"), ("UPDATE items SET value = '{' WHERE id = 'i7'", "i7"),
    ("DELETE FROM item_ids WHERE id = 'i7'", "by its id"),
    ("INSERT INTO item_ids VALUES (1, 'stray', 9999)", "item_ids"),
    ("INSERT INTO items VALUES (9999, 1, 2, 'stray', NULL, '1', 0)", "items"),
    ("UPDATE sections SET next = 5", "sections"), ("UPDATE sections SET next = root", "sections"),
    ("INSERT INTO sections SELECT list, 2, 0, 'b', NULL, NULL, 0, NULL FROM sections", "sections"),
    ("UPDATE slices SET close_gap = 9999", "past the end of its section"),
    ("UPDATE slices SET open_rank = 1", "slices"),
    ("UPDATE slices SET open_gap = 3", "does not fit"), ("DELETE FROM commits WHERE revision = 5", "revision 5"),
    ("UPDATE commits SET edits = zeroblob(40) WHERE revision = 10", "checksum"),
    ("UPDATE commits SET lists = x'' WHERE revision = 4", "checksum"),
    ("UPDATE commits SET chunks = 1000000000 WHERE revision = 4", "revision 4"),
    ("UPDATE commits SET reverts = 10 WHERE revision = 10", "forwards"),
    ("DELETE FROM commits WHERE revision = 10", "does not fit"), ("UPDATE lists SET revision = 3", "lead back"),
    ("DELETE FROM store", "settings"),
    ("DROP TABLE slices", "slices"),
  ])
  func checkNamesDamagedRows(sql: String, word: String) throws {
    try sandbox.tamper(sql)
    let outcome = try sandbox.attempt("check")
    #expect(outcome.status == 1 && outcome.output.contains(word), "\(outcome.output)")
    #expect(exercise().allSatisfy { [.corrupt, .notFound, .historyUnavailable].contains($0.code) })
  }

  @Test func truncatedAndDamagedFilesGiveErrors() throws {
    let original = sandbox.bytes("lists.db")
    var (random, noticed) = (Random(seed: 3), 0)
    for round in 0..<scaled(60, 3000) {
      var bytes = original
      if round % 6 == 0 {
        bytes.removeLast(1 + random.below(bytes.count - 1))
      } else {
        let start = random.below(bytes.count)
        for offset in start..<min(bytes.count, start + random.pick([1, 8, 200, 4096])) {
          bytes[offset] = UInt8(random.below(256))
        }
      }
      for name in sandbox.files { try FileManager.default.removeItem(atPath: sandbox.path(name)) }
      try sandbox.write("lists.db", bytes)
      if !exercise().isEmpty { noticed += 1 }
    }
    // Some of the damage lands in unused space.
    #expect(noticed > scaled(15, 750))
  }
}
