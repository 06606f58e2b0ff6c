import Foundation
import ListDB
import ListDBTestModel
import Observation
import Testing

@testable import ListDBAdapters
@testable import ListDBTestHarness

/// How a whole adapter keeps its rows.
@MainActor
struct HeldRowTests {
  @Test func rowsThatAreDecodedTogetherAreAsIfEachWereAlone() throws {
    let store = ListStore.inMemory()
    var items = (0..<6000).map { NewItem(id: "é\($0)", value: Row("é\($0)", "\"\($0)").json) }
    (items[300].value, items[900].value, items[2000].kind) = (1, Row("other").json, "kind")
    try store.write { try $0.insert(items, into: "l") }
    let list = try ListAdapter<Row>(store: store, list: "l")
    #expect(list.entries.map(\.id) == items.map(\.id) && list.entries.map(\.value) == items.map(\.value))
    #expect(list.entries.indices.filter { list[$0]?.title != "\"\($0)" } == [300, 900])
    #expect(list.entries[900].error?.message == #"item "é900": its value has another id, "other""#)
    #expect(list.entries[2000].kind == "kind" && items.indices.allSatisfy { list.index(of: "é\($0)") == $0 })
  }

  @Test func entriesAreKeptUntilTheRowsChange() throws {
    let list = ListAdapter<Row>()
    try list.reload(items: rows("a b"))
    let (first, second) = (list.entries, list.entries)
    #expect(first.withUnsafeBufferPointer { $0.baseAddress } == second.withUnsafeBufferPointer { $0.baseAddress })
    try list.updateItem(Row("a", "new"), at: 0)
    #expect(list.entries[0].item?.title == "new")
  }

  @Test func onlyAnotherCountInvalidatesItsObservers() throws {
    let list = ListAdapter<Row>()
    try list.reload(items: rows("a b"))
    let lazy = try LazyListAdapter<Row>(store: list.store, target: "list")
    let heard = Locked<Set<Int>>([])
    let reads: [() -> Any] = [{ list.items }, { lazy[0] as Any }, { list.count }, { list.isEmpty }, { lazy.indices }]
    for (number, read) in reads.enumerated() {
      _ = withObservationTracking(read) { _ = heard.withLock { $0.insert(number) } }
    }
    try list.updateItem(Row("a", "new"), at: 0)
    try list.moveItem(at: 0, to: 1)
    #expect(heard.withLock { $0 } == [0, 1])
    try list.appendItem(Row("c"))
    #expect(heard.withLock { $0 } == [0, 1, 2, 3, 4])
  }

  @Test(arguments: 0..<3) func keysAreFoundByIDThroughAnyEdits(seed: Int) throws {
    var ids: [String?] = (0..<seed * 20).map { "\($0)" }
    var (keys, random) = (KeysByID(hashes: ids.map { $0!.withBytes(KeysByID.hash) }), Random(seed: seed))
    for _ in 0..<3000 {
      let id = "\(random.below(150))"
      let found = keys.key(of: id) { ids[$0] == id }
      try #require(found == ids.firstIndex(of: id))
      if let found {
        keys.remove(found)
        ids[found] = nil
      } else {
        if !ids.contains(nil) { ids.append(nil) }
        let key = ids.firstIndex(of: nil)!
        ids[key] = id
        keys.insert(key, hash: id.withBytes(KeysByID.hash))
      }
    }
  }
}
