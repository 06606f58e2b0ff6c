import Foundation
import ListDB
import ListDBTestModel
import ListDBTesting
import Observation
import Testing

@testable import ListDBAdapters
@testable import ListDBStore
@testable import ListDBTestHarness

@MainActor
struct LazyAdapterTests {
  let sandbox = try! Sandbox()
  let owner = Owner()

  func filled(_ count: Int, _ backend: Backend = .file) throws -> (ListStore, LazyListAdapter<Row>) {
    let store = try backend.store(in: sandbox)
    try store.edit { try $0.insert((0..<count).map { NewItem(value: Row("\($0)").json) }, into: "l/a") }
    return (store, try LazyListAdapter(store: store, target: "l"))
  }

  func cachedCount(_ list: LazyListAdapter<Row>) -> Int {
    (list.handle.source.rows as! LazyRows).cache.withLock { $0.rowCount }
  }

  /// Each adapter has a store of its own where it can, so that commits are read for its target alone.
  @Test(arguments: 0..<scaled(6, 100)) func everyTargetShowsWhatTheModelSays(seed: Int) throws {
    let backend = Backend.allCases[seed % 2]
    let store = try backend.store(in: sandbox)
    if seed % 3 > 0 { try store.limitSmallCommits(to: 0) }
    func own() throws -> ListStore { backend == .file ? try sandbox.store() : store }
    let targets: [Target] = ["l", "l/a", "l@p"]
    let heard = try targets.map { try LazyListAdapter<Row>(store: own(), target: $0) }
    let unheard = try targets.map { try LazyListAdapter<Row>(store: own(), target: $0) }
    let whole: [any ListAdapterOutput<Row>] = try [
      ListAdapter(store: own(), list: "l"), ListSectionAdapter(store: own(), list: "l", section: "a"),
      ListSliceAdapter(store: own(), list: "l", slice: "p"),
    ]
    let subscribers = (heard + whole).map { Subscriber($0) }
    let views = heard.map { _ in StrictListView<Row>() }
    for (list, view) in zip(heard, views) { list.attach(view) }
    var (model, shown, generator) = (Model(), Model(), EditGenerator(seed: seed))
    for step in 0..<150 {
      let edits = generator.transaction(on: &model)
      try store.edit { try $0.apply(edits) }
      if generator.random.chance(40) {
        for adapter in heard + unheard + whole { try adapter.refresh() }
        shown = model
      }
      for (number, target) in targets.enumerated() {
        let (rows, index) = (shown.rows(target), generator.random.below(shown.rows(target).count + 1))
        let row = rows.dropFirst(index).first
        try #require(unheard[number][index] == row && unheard[number].count == rows.count, "step \(step), \(target)")
        if let row { try #require(unheard[number].index(of: row.id) == index) }
        try #require(
          subscribers[number].copy == rows && subscribers[number + 3].copy == rows, "step \(step), \(target)")
        let sections = whole[number].sections
        try #require(heard[number].sections == sections && unheard[number].sections == sections)
        try #require(views[number].violations.isEmpty && views[number].data.sections.map(\.id) == sections.map(\.id))
        try #require(views[number].ids == sections.map { $0.isCollapsed ? [] : rows[$0.range].map(\.id) })
      }
    }
  }

  @Test(arguments: Backend.allCases) func editsMeanTheRowsThatAreShown(backend: Backend) throws {
    let (store, list) = try filled(5, backend)
    try list.moveItem(at: 0, to: 2)
    try list.updateItem(Row("3", "new"), at: 3)
    #expect(list.text == "1 2 0 3 4" && list.item(id: "3")?.title == "new")
    // None of the rows has been read at this revision.
    let stale = try LazyListAdapter<Row>(store: store, target: "l")
    try store.edit { try $0.remove(ranges: [0..<2], from: "l") }
    try stale.insertItem(Row("x"), at: 3)
    try store.edit { try $0.insert(newItems("y"), into: "l", at: .index(0)) }
    try stale.deleteItem(at: 2)
    try stale.modifyItem(id: "4") { $0.title = "last" }
    #expect(try stale.text == "y 0 x 4" && store.text() == stale.text && stale[3]?.title == "last")
    #expect(failure { try stale.deleteItem(at: 4) }?.code == .outOfRange)
    #expect([-1, 4, .max].allSatisfy { stale[$0] == nil })
  }

  @Test func aStoredQueryIsATargetLikeAnyOther() throws {
    let (store, _) = try filled(3)
    try store.edit { try $0.setQuery("q", to: ListQuery(from: "l", sortedBy: ["title nulls first"])) }
    let query = try LazyListAdapter<Row>(store: store, target: "q")
    let subscriber = Subscriber(query)
    try query.updateItem(Row("0", "z"), at: 0)
    try query.deleteItem(at: 0)
    #expect(try subscriber.copy.map(\.id) == ["2", "0"] && store.text() == "0 2")
  }

  @Test func itReadsWhatIsAskedForAndKeepsOnlySoMuch() throws {
    let (_, list) = try filled(6000)
    let view = StrictListView<Row>()
    list.attach(view)
    list.subscribe(owner, onError: { Issue.record($0) })
    #expect(RowLayout(list, sizing: .fixed(2), breadth: 1).contentLength == 12_000 && list.indices == 0..<6000)
    #expect(cachedCount(list) == 0)
    #expect(view.data[RowPath(section: 0, row: 3000)]?.id == "3000" && cachedCount(list) == 1)
    for order in [Array(list.indices), list.indices.reversed()] {
      #expect(order.allSatisfy { list[$0]?.id == "\($0)" })
      #expect(cachedCount(list) <= PageCache.pageLimit * PageCache.pageLength)
    }
  }

  @Test func aViewsOwnDragCostsItNoBatch() throws {
    let (store, list) = try filled(5000)
    var batches: [ListBatch<Row>] = []
    var data = list.subscribe(owner, onBatches: { batches += $0 })
    let (first, middle) = (RowPath(section: 0, row: 0), RowPath(section: 0, row: 2500))
    try data.moveRow(from: first, to: middle)
    try list.reorder(from: first, to: middle, shownBy: owner)
    #expect(batches.map(\.updates) == [BatchUpdates()] && batches[0].redrawnRows == [first, middle])
    #expect(data[middle]?.id == "0" && list[2500]?.id == "0" && cachedCount(list) < 100)
    // With another commit in between, the view starts afresh.
    try store.edit { try $0.remove(.index(1), from: "l") }
    try list.reorder(from: middle, to: first, shownBy: owner)
    #expect(batches.last?.updates.insertedSections == [0] && batches.last?.data[first]?.id == "0")
  }

  @Test func aRowThatCannotBeReadIsReportedAndItsNeighboursAreNot() async throws {
    let (store, list) = try filled(200)
    try sandbox.tamper("UPDATE items SET value = '{' WHERE id = '50'")
    try await store.write { try $0.update(.id("90"), in: "l", value: 1) }
    var errors: [ListDBError.Code] = []
    list.subscribe(owner, onError: { errors.append($0.code) })
    #expect(list.entries.compactMap(\.error?.code) == [.corrupt, .undecodable] && list.items.count == 198)
    try await settle { errors == [.corrupt, .undecodable] }
    try list.deleteItem(at: 50)
    #expect(try list[50]?.id == "51" && store.check() == [])
  }

  @Test func rowsComeBackWhenTheStoreResumes() async throws {
    let (store, list) = try filled(200)
    let (isInvalidated, codes) = (Locked(false), Locked<[ListDBError.Code]>([]))
    list.subscribe(owner, onError: { error in codes.withLock { $0.append(error.code) } })
    #expect(list[0] != nil)
    store.suspend()
    withObservationTracking {
      #expect(list[0] != nil && list.entry(at: 100)?.error?.code == .suspended && list.index(of: "7") == nil)
    } onChange: {
      isInvalidated.withLock { $0 = true }
    }
    try await settle { codes.withLock { $0 } == [.suspended] }
    store.resume()
    try await settle { isInvalidated.withLock { $0 } }
    #expect(list[100]?.id == "100")
  }

  @Test(arguments: [true, false]) func whatWasDrawnOfRowsThatCouldNotBeReadIsDrawnAgain(isSuspended: Bool) async throws
  {
    let (store, list) = try filled(200)
    let (view, selection) = (StrictListView<Row>(), ListSelection(list))
    let layout = RowLayout(list, sizing: .computed { _, _ in 5 }, breadth: 1)
    var inserted: [Int] = []
    list.attach(view)
    _ = list.subscribe(owner, onBatches: { inserted += $0.flatMap(\.updates.insertedSections) })
    if isSuspended {
      store.suspend()
      selection.select(at: 7)
      #expect(layout.contentLength == 0 && selection.ids == [])
      store.resume()
    } else {
      // The commit is waiting to be shown, so it comes as no reset.
      try list.handle.router.holdingCommits {
        try store.edit { try $0.move(.index(198), in: "l", to: .index(199)) }
        try list.refresh()
        try sandbox.listdb("compact", "--keep", "0")
        #expect(layout.contentLength == 0)
      }
    }
    try await settle { inserted == [0] }
    #expect(layout.contentLength == 1000 && view.violations.isEmpty && view.ids[0].allSatisfy { !$0.isEmpty })
  }

  @Test func aSelectionAndALayoutNeedNoChangeSet() throws {
    let (store, list) = try filled(3000)
    let selection = ListSelection(list, allowsMultiple: true)
    let fixed = RowLayout(list, sizing: .fixed(4), breadth: 1, spacing: 1)
    let computed = RowLayout(list, sizing: .computed { row, _ in row.title == "long" ? 9 : 1 }, breadth: 1)
    for index in [0, 2999] { selection.select(at: index) }
    #expect(computed.frame(at: 2999)?.height == 1 && (list.handle.source as! LazyMirror).watch == Watch())
    try store.edit { writer in
      try writer.remove(ranges: [0..<1000], from: "l")
      try writer.apply(["op": "update", "target": "l", "id": "2999", "value": Row("2999", "long").json])
      try writer.insert((0..<500).map { NewItem(value: Row("b\($0)").json) }, into: "l/b")
      try writer.moveSection("l/b", to: 0)
      try writer.apply(["op": "setSection", "target": "l/b", "collapsed": true])
    }
    try list.refresh()
    #expect(selection.ids == ["2999"] && selection.indices == [2499] && computed.frame(at: 2499)?.height == 9)
    #expect(fixed.contentLength == 9999 && fixed.frame(at: 502)?.y == 10 && fixed.indices(in: 4..<11) == 501..<503)
  }

  @Test func readsBehindACommitGoBackOnlyOnce() throws {
    let (store, list) = try filled(100)
    try store.edit { try $0.remove(ranges: [0..<50], from: "l") }
    func past() throws -> ListEditor { try store.readBriefly(at: (list.handle.source.rows as! LazyRows).list) { $0 } }
    let first = try past()
    try store.edit { _ in }  // This ends the read that brief reads share.
    #expect(try past() === first && list[7]?.id == "7")
  }

  @Test func lostHistoryIsAnErrorAndThenAReset() throws {
    let (store, list) = try filled(3)
    var changes: [ListChange] = []
    list.subscribe(owner, onChange: { changes.append($0) })
    try store.setRetention(commits: 1)
    // Commits to another list take nothing from it.
    for id in ["a", "b"] { try store.edit { try $0.insert(newItems(id), into: "other") } }
    try store.edit { try $0.remove(.id("0"), from: "l") }
    #expect(list[0]?.id == "0")
    try store.edit { try $0.remove(.id("1"), from: "l") }
    #expect(list.entry(at: 2)?.error?.code == .historyUnavailable)
    #expect(failure { try list.deleteItem(at: 2) }?.code == .historyUnavailable)
    try list.refresh()
    #expect(
      changes.map(\.isReset) == [true] && changes[0].changeSet == ChangeSet(removals: [0, 1, 2], insertions: [0]))
    #expect(list.text == "2" && changes[0].items.map(\.id) == ["2"])
  }

  @Test func rowsCanBeReadAsSoonAsItResumesBehindTheHistory() throws {
    let (store, list) = try filled(100)
    let other = try sandbox.store()
    store.suspend()
    for _ in 0..<3 { try other.edit { try $0.remove(.index(0), from: "l") } }
    try other.compact(keepingCommits: 1)
    store.resume()
    #expect(list.count == 97 && list[0] == Row("3") && list.revision == 4)
  }

  @Test func itsRevisionDoesNotGoBackWhenItsListIsDroppedAndForgotten() throws {
    let (store, list) = try filled(3)
    let other = try sandbox.store()
    store.suspend()
    try other.edit { try $0.drop("l") }
    for id in ["x", "y"] { try other.edit { try $0.insert(newItems(id), into: "m") } }
    try other.compact(keepingCommits: 1)
    store.resume()
    try list.refresh()
    #expect(!list.exists && list.revision >= 2)
  }

  /// So many are coded on several threads.
  @Test func thousandsOfItemsKeepTheirOrderAndTheirErrors() throws {
    struct Reading: ListItem {
      let id: Int
      var level: Double
    }
    let (store, typed) = (try sandbox.store(), TypedList<Reading>("l"))
    let readings = (0..<10_000).map { Reading(id: $0, level: 0.5) }
    #expect(
      failure { try store.write { try $0[typed].insert(readings + [Reading(id: -1, level: .nan)]) } }?.code
        == .invalidInput)
    try store.write { try $0[typed].insert(readings) }
    #expect(try store.read { try $0[typed].items() } == readings)
    let list = try LazyListAdapter<Reading>(store: store, target: "l")
    try store.edit { try $0.merge(["level": "high"], into: .index(9000), in: "l") }
    #expect(list.items == readings && failure { try store.read { try $0[typed].items() } }?.code == .undecodable)
  }

  @Test func readingLeavesNoTransactionOpenForLong() throws {
    let (_, list) = try filled(10)
    #expect(list[5] != nil)
    try sandbox.listdb("compact", "--keep", "0")
    #expect(list[9]?.id == "9")
  }
}
