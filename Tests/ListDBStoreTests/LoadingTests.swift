import Foundation
import ListDB
import ListDBTestModel
import Testing

@testable import ListDBStore
@testable import ListDBTestHarness

/// Transactions so large that their ids are indexed at the end, and reading what they leave.
struct LoadingTests {
  let sandbox = try! Sandbox()
  let count = 2 * IDTable.deferralThreshold

  func items(_ numbers: Range<Int>) -> [NewItem] { numbers.map { NewItem(id: "i\($0)", value: JSON(int: $0)) } }

  @Test(arguments: ["old", "i0", "i4000"]) func aDuplicateIsRefusedWhereverItsTwinIs(id: String) throws {
    let store = try sandbox.store()
    try store.edit { try $0.insert(newItems("old"), into: "l") }
    try store.edit { writer in
      try writer.insert(items(0..<count), into: "l")
      try #require(writer.transaction.session.ids.deferredCount > 0)
      #expect(failure { try writer.insert(newItems(id), into: "l") }?.code == .duplicateID)
      try writer.insert(newItems(id), into: "other")
    }
    #expect(try store.read { try $0.count(of: "l") } == count + 1 && store.check() == [])
  }

  @Test func deferredItemsCanBeFoundMovedRemovedAndAddedAgain() throws {
    let store = try sandbox.store()
    try store.edit { writer in
      for start in stride(from: 0, to: count, by: 512) {
        for list in ["l", "m"] as [Target] { try writer.insert(items(start..<start + 512), into: list) }
      }
      try writer.remove(.index(count - 1), from: "l")
      try writer.insert(items(count - 2..<count + 2), into: "l", ifExists: .skip)
      try writer.move(.id("i\(count + 1)"), in: "l", to: .index(0))
      try writer.addSearchIndex("m")
      #expect(try [writer.index(of: "i4000", in: "m"), writer.index(of: "none", in: "m")] == [4000, nil])
    }
    #expect(try store.read { try $0.index(of: "i\(count - 1)", in: "l") } == count && store.check() == [])
  }

  @Test func aLoadThatFailsLeavesNoIDBehind() throws {
    let store = try sandbox.store()
    #expect(failure { try store.edit { try $0.insert(items(0..<count) + items(3000..<3001), into: "l") } } != nil)
    try store.edit { try $0.insert(items(3000..<3002), into: "l") }
    #expect(try store.text() == "i3000 i3001" && store.check() == [])
  }

  @Test func aDuplicateWithinOneRunIsRefused() throws {
    let store = try sandbox.store()
    let twins = items(0..<count + 5) + items(count..<count + 300)
    #expect(failure { try store.edit { try $0.insert(twins, into: "l") } }?.code == .duplicateID)
  }

  @Test(arguments: [0, 77, 300]) func aLoadCanGoAnywhere(index: Int) throws {
    let store = try sandbox.store()
    try store.edit { try $0.insert(items(-300..<0), into: "l") }
    try store.edit { try $0.insert(items(0..<count), into: "l", at: .index(index)) }
    let expected = Array(-300..<index - 300) + Array(0..<count) + Array(index - 300..<0)
    #expect(try store.read { try $0.items(in: "l") }.map(\.value.int) == expected && store.check() == [])
  }

  @Test func theFilterMissesNoID() {
    var filter = IDFilter()
    let hashes = (0..<60_000).map { IDFilter.hash("\($0)", in: 1) }
    for hash in hashes { _ = filter.insert(hash) }
    #expect(hashes.allSatisfy(filter.mayContain))
    #expect((0..<60_000).count { filter.mayContain(IDFilter.hash("\($0)", in: 2)) } < 3)
  }

  @Test func theViewReadsOnlyTheListThatIsAskedFor() throws {
    try sandbox.store().edit { writer in
      try writer.insert(items(0..<20_000), into: "large")
      try writer.insert(newItems("a b"), into: "todo")
    }
    let db = try Connection(path: sandbox.db)
    var steps = 0
    db.onProgress = { steps += $0 }
    func ids(in list: String) throws -> [String] {
      try db.sql("SELECT position, id FROM list_items WHERE list = ?").bind(list).all { "\($0.int(0)) \($0.text(1))" }
    }
    #expect(try ids(in: "todo") == ["0 a", "1 b"] && steps == 0)
    #expect(try ids(in: "large") == (0..<20_000).map { "\($0) i\($0)" } && steps > 0)
  }
}
