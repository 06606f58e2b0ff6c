import ListDB
import ListDBTestModel
import Testing

@testable import ListDBTestHarness

/// Batches through a section or slice that was opened alone, whose draft has none of the list's other rows.
@MainActor
struct PartialDraftTests {
  let store = ListStore.inMemory()

  init() throws {
    try store.edit { writer in
      try writer.insert(newItems("a b c d e f g h"), into: "l/top")
      try writer.insert(newItems("y z"), into: "l/bottom")
      try writer.addSlice("l@middle", range: 1..<6)
      try writer.addSlice("l@far", range: 8..<10)
    }
  }

  func open(_ target: Target) throws -> any ListAdapterInput<Row> {
    guard let slice = target.slice else { return try ListSectionAdapter(store: store, list: "l", section: "top") }
    return try ListSliceAdapter(store: store, list: "l", slice: slice)
  }

  /// Ids that come in order are found by reading ahead, in growing runs, so each length ends at another point of a run.
  @Test(arguments: ["l/top", "l@middle"] as [Target], [[], rows("new")])
  func aReloadReadsNothingPastTheLastRow(target: Target, added: [Row]) throws {
    let adapter = try open(target)
    let (original, all) = (adapter.items, try store.text())
    for dropped in original.indices {
      let wanted = original.dropFirst(dropped) + added
      try store.performBatchUpdates {
        try adapter.reload(items: Array(wanted))
        #expect(adapter.items == Array(wanted))
      }
      #expect(try store.model().rows(target) == Array(wanted))
      try adapter.reload(items: original)
      #expect(try store.text() == all)
    }
  }

  @Test func aReloadThatTakesAnIDFromElsewhereInTheListIsADuplicate() throws {
    let (adapter, revision) = (try open("l@middle"), store.revision)
    let error = failure { try store.performBatchUpdates { try adapter.reload(items: rows("b c d e f g")) } }
    #expect(error?.code == .duplicateID && store.revision == revision && adapter.text == "b c d e f")
  }

  @Test func aSliceIsOpenedAfterTheDraftTookOneOfItsIDsForNew() throws {
    let adapter = try open("l/top")
    var far: ListSliceAdapter<Row>?
    try store.performBatchUpdates {
      try adapter.appendItems(rows("y new"), ifExists: .skip)
      far = try adapter.slice(named: "far", range: 0..<0)
    }
    #expect(try far?.text == "y z" && adapter.text == "a b c d e f g h new" && store.check() == [])
  }
}
