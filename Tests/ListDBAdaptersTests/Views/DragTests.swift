import ListDB
import ListDBTestModel
import ListDBTesting
import Testing

@testable import ListDBTestHarness

/// A view that moves a row by itself before its adapter does.
@MainActor
struct DragTests {
  /// A strict view that keeps the batches that it gets.
  @MainActor final class RecordingView: BatchUpdatingView {
    let strict = StrictListView<Row>()
    var batches: [ListBatch<Row>] = []

    func reloadData(_ data: ListData<Row>) { strict.reloadData(data) }

    func performBatch(_ batch: ListBatch<Row>, completion: @escaping @MainActor () -> Void) {
      batches.append(batch)
      strict.performBatch(batch, completion: completion)
    }
  }

  let list = ListAdapter<Row>()
  let view = RecordingView()
  let other = RecordingView()

  init() throws {
    try list.apply(snapshot(["A: a b c d", "B: e"]))
    list.attach(view)
    list.attach(other)
  }

  func path(_ section: Int, _ row: Int) -> RowPath { RowPath(section: section, row: row) }

  func drag(_ source: RowPath, _ destination: RowPath) throws {
    try view.strict.dragRow(from: source, to: destination)
    try list.reorder(from: source, to: destination, shownBy: view)
  }

  func expectBothShow(_ ids: [[String]], at location: SourceLocation = #_sourceLocation) {
    for view in [view.strict, other.strict] {
      #expect(view.ids == ids && view.violations.isEmpty, "\(view.ids) \(view.violations)", sourceLocation: location)
    }
  }

  @Test func onlyTheOtherViewsGetTheMove() throws {
    var events: [ListEvent] = []
    list.subscribe(view, onEvent: { events.append($0) })
    try drag(path(0, 1), path(0, 2))
    #expect(view.batches.isEmpty && other.batches.map(\.updates.movedRows.count) == [1])
    try drag(path(0, 0), path(1, 1))
    #expect(view.batches.map(\.updates) == [BatchUpdates()])
    #expect(view.batches.first?.redrawnRows == [path(0, 0), path(1, 0), path(1, 1)])
    try list.deleteItem(id: "b")
    expectBothShow([["c", "d"], ["e", "a"]])
    #expect(events == [.reorder(from: 1, to: 2), .reorder(from: 0, to: 4)])
  }

  @Test func theReleasedReorderStillSendsTheMove() throws {
    try list.reorder(from: path(0, 0), to: path(0, 2))
    #expect(view.batches.map(\.updates.movedRows) == [[.init(from: path(0, 0), to: path(0, 2))]])
  }

  @Test func aCommitThatLandsFirstArrivesWithoutTheMove() throws {
    try list.store.edit { try $0.insert(newItems("x"), into: "list", at: .index(0)) }
    try drag(path(0, 0), path(0, 2))
    var insertion = BatchUpdates()
    insertion.insertedRows = [path(0, 0)]
    #expect(view.batches.map(\.updates) == [insertion])
    expectBothShow([["x", "b", "c", "a", "d"], ["e"]])
  }

  @Test func aRowThatLandsElsewhereIsTakenThere() throws {
    try list.store.edit { try $0.move(.id("c"), in: "list", to: .index(0)) }
    try drag(path(0, 0), path(0, 2))
    expectBothShow([["c", "b", "a", "d"], ["e"]])
    try list.section("B").setCollapsed(true)
    try drag(path(0, 0), path(1, 0))
    expectBothShow([["b", "a", "d"], []])
  }

  @Test func aDragThatThrowsIsTakenBack() throws {
    try list.store.edit { try $0.removeSection("list/B") }
    #expect(failure { try drag(path(1, 0), path(0, 0)) }?.code == .notFound)
    expectBothShow([["a", "b", "c", "d"], ["e"]])
    #expect(failure { try list.reorder(from: path(0, 9), to: path(0, 0), shownBy: view) }?.code == .outOfRange)
    #expect(failure { try list.reorder(from: path(0, 1), to: path(0, 0), shownBy: Owner()) }?.code == .misuse)
    try list.refresh()
    expectBothShow([["a", "b", "c", "d"]])
  }

  @Test func aDragInACallbackOrABatchIsNotUndoneMeanwhile() throws {
    list.subscribe(other, onSelect: { _ in try! drag(path(0, 1), path(0, 2)) })
    list.report(.select(0))
    try list.performBatchUpdates { _ in try drag(path(0, 2), path(0, 1)) }
    #expect(view.batches.isEmpty && other.batches.count == 2)
    #expect(throws: TimedOut.self) {
      try list.performBatchUpdates { _ in
        try drag(path(0, 0), path(1, 0))
        throw TimedOut()
      }
    }
    expectBothShow([["a", "b", "c", "d"], ["e"]])
  }

  @Test(arguments: 0..<scaled(2, 100)) func aViewThatDragsWhileOthersWriteGetsOnlyValidBatches(seed: Int) throws {
    let store = ListStore.inMemory()
    let adapters: [any ListAdapterEditing<Row>] = try [
      ListAdapter<Row>(store: store, list: "l"), ListWindow<Row>(store: store, list: "l", extent: .range(2..<9)),
    ]
    let views = adapters.map { _ in StrictListView<Row>() }
    for (adapter, view) in zip(adapters, views) { adapter.attach(view) }
    var (generator, random) = (EditGenerator(seed: seed), Random(seed: seed))
    for step in 0..<200 {
      for _ in 0...random.below(3) {
        var model = try store.model()
        try store.edit { try $0.apply(generator.transaction(on: &model)) }
      }
      let (adapter, view) = (adapters[step % 2], views[step % 2])
      let count = max(1, view.ids.count)
      let (source, destination) = (
        path(random.below(count), random.below(3)), path(random.below(count), random.below(3))
      )
      if (try? view.dragRow(from: source, to: destination)) != nil {
        let code = failure { try adapter.reorder(from: source, to: destination, shownBy: view) }?.code
        try #require(code == nil || code == .notFound, "seed \(seed), step \(step)")
      }
      let expected = adapter.sections.map { $0.isCollapsed ? [] : Array(adapter.ids[$0.range]) }
      try #require(view.ids == expected && view.violations.isEmpty, "seed \(seed), step \(step): \(view.violations)")
      try adapter.refresh()
    }
  }
}
