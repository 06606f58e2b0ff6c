import ListDB
import ListDBTestModel
import ListDBTesting
import Observation
import Testing

@testable import ListDBTestHarness

/// What is particular to live results, and to adapters on a stored query.
@MainActor
struct ResultsTests {
  let store = ListStore.inMemory()
  let owner = Owner()
  let list: ListAdapter<Row>

  init() throws {
    let items = [Row("a", "x"), Row("b"), Row("c", "x"), Row("d"), Row("e", "x")]
    list = try ListAdapter(store: store, list: "l", initialItems: items)
  }

  func marked(_ form: QueryForm) throws -> any ListAdapterEditing<Row> {
    guard form == .stored else { return list.results(where: { $0.title == "x" }) }
    try store.edit { try $0.setQuery("q", to: ListQuery(from: "l", where: ListField("title") == "x")) }
    return try ListAdapter<Row>(store: store, list: "q")
  }

  @Test func aNewFilterGivesTheDifferenceAndNoCommit() throws {
    let results = list.results(where: { $0.title == "x" })
    var heard: [[[Int]]] = []
    results.subscribe(owner, onResize: { heard.append([$0, $1]) })
    let isObserved = Locked(false)
    withObservationTracking {
      _ = results.items
    } onChange: {
      isObserved.withLock { $0 = true }
    }
    results.filter = { $0.id < "d" }
    results.filter = { $0.id <= "c" }
    #expect(heard == [[[1], [2]]] && results.text == "a b c" && store.revision == 1 && isObserved.withLock { $0 })
    #expect(results.index(of: "c") == 2 && results.item(id: "e") == nil)
  }

  @Test func nobodySeesResultsApartFromTheirAdapter() throws {
    var counts: [Int] = []
    let results = list.results(where: { $0.title == "x" })
    let inner = results.results(sortedBy: { $0.id > $1.id })
    list.subscribe(owner, onChange: { _ in counts += [results.count, inner.count] })
    try list.appendItem(Row("f", "x"))
    #expect(counts == [4, 4] && inner.text == "f e c a")
    results.filter = { $0.id < "c" }
    #expect(inner.text == "b a" && failure { try inner.appendItem(Row("g")) }?.code == .invalidInput)
  }

  @Test func aFilterThatIsSetInACallbackShowsInItsTurn() throws {
    let results = list.results(where: { $0.title == "x" })
    results.subscribe(owner, onResize: { _, _ in results.filter = nil })
    let subscriber = Subscriber(results)
    try list.deleteItem(id: "a")
    #expect(subscriber.copy.map(\.id) == ["b", "c", "d", "e"])
  }

  @Test func resultsNeverShowADraft() throws {
    let early = list.results()
    var late: ListResults<Row>?
    _ = failure {
      try list.performBatchUpdates { _ in
        try list.deleteItem(at: 0)
        late = list.results(where: { $0.title == "x" })
        #expect(early.count == 5)
        throw ListDBError(.conflict, "")
      }
    }
    try list.performBatchUpdates { _ in for id in ["f", "g"] { try late?.appendItem(Row(id, "x")) } }
    #expect(late?.text == "a c e f g" && early.text == list.text)
  }

  @Test(arguments: 0..<5) func closuresThatContradictThemselvesLoseNothing(seed: Int) throws {
    var (random, generator, model) = (Random(seed: seed), EditGenerator(seed: seed), try store.model())
    let results = list.results(
      where: { _ in random.chance(80) }, sortedBy: { _, _ in random.chance(50) }, groupedBy: { _ in random.below(4) },
      groupsSortedBy: { _, _ in random.chance(50) })
    let (subscriber, view) = (Subscriber(results), StrictListView<Row>())
    results.attach(view)
    for step in 0..<150 {
      let edits = generator.transaction(on: &model)
      try store.edit { try $0.apply(edits) }
      try list.refresh()
      if step % 7 == 0 { results.filter = { _ in random.chance(70) } }
      if step % 11 == 0 { results.sort = { _, _ in random.chance(30) } }
    }
    results.filter = nil
    #expect(view.violations.isEmpty && subscriber.copy.map(\.id).sorted() == list.items.map(\.id).sorted())
  }

  @Test func aSortIsAskedOnlyOfItemsThatPass() throws {
    let results = list.results(where: { Int($0.title) != nil }, sortedBy: { Int($0.title)! < Int($1.title)! })
    try list.appendItems([Row("f", "10"), Row("g", "9")])
    try list.modifyItem(id: "f") { $0.title = "none" }
    #expect(results.text == "g")
  }

  @Test func anEditAsksTheClosuresLogarithmicallyOften() throws {
    try list.reload(items: (0..<20_000).map { Row("\($0)", "\($0 % 977)") })
    var calls = 0
    let results = list.results(sortedBy: {
      calls += 1
      return $0.title < $1.title
    })
    calls = 0
    try list.modifyItem(id: "5") { $0.title = "500" }
    #expect(calls < 40 && results.items == list.items.sorted { $0.title < $1.title })
  }

  @Test func rowsThatCannotBeDecodedAreLeftOut() throws {
    let results = list.results()
    try store.edit { try $0.update(.id("b"), in: "l", value: 1) }
    try list.refresh()
    #expect(results.text == "a c d e" && list.count == 5)
  }

  @Test func aWindowHasResultsToo() throws {
    let window = try ListWindow<Row>(store: store, list: "l", extent: .first(2))
    let results = window.results(where: { $0.title == "x" })
    try window.loadLater(1)
    #expect(results.text == "a c")
  }

  @Test func eventsReachEveryAdapterThatHasTheRow() throws {
    let results = list.results(where: { $0.title == "x" })
    var heard: [ListEvent] = []
    list.subscribe(owner, onEvent: { heard.append($0) })
    results.subscribe(owner, onEvent: { heard.append($0) })
    results.report(.select(1))
    list.report(.select(1))
    #expect(heard == [.select(2), .select(1), .select(1)])
  }

  @Test(arguments: QueryForm.allCases) func aFilteredListCanBeDragged(form: QueryForm) throws {
    let (adapter, view) = (try marked(form), StrictListView<Row>())
    adapter.attach(view)
    let (top, bottom) = (RowPath(section: 0, row: 0), RowPath(section: 0, row: 2))
    try view.dragRow(from: bottom, to: top)
    try adapter.reorder(from: bottom, to: top, shownBy: view)
    #expect(list.text == "e a b c d" && view.ids == [["e", "a", "c"]] && view.violations.isEmpty)
    try adapter.move(fromOffsets: [0, 1], toOffset: 3)
    try adapter.appendItem(Row("f", "x"))
    #expect(list.text == "b c e a f d")
  }

  @Test(arguments: QueryForm.allCases) func anItemThatIsNotShownIsNotEdited(form: QueryForm) throws {
    let adapter = try marked(form)
    try adapter.deleteItem(id: "b")
    #expect(failure { try adapter.modifyItem(id: "b") { $0.title = "y" } }?.code == .notFound && list.count == 5)
  }

  @Test(arguments: QueryForm.allCases) func anItemThatDoesNotShowYetIsEditedByItsID(form: QueryForm) throws {
    let adapter = try marked(form)
    adapter.subscribe(
      owner,
      onResize: { [owner] _, _ in
        adapter.unsubscribe(owner)
        try! adapter.appendItem(Row("f", "x"))
        try! adapter.deleteItem(id: "f")
      })
    try adapter.deleteItem(at: 0)
    #expect(list.text == "b c d e")
  }

  @Test func unnamedSlicesTakeNoQuerysEditsForTheirOwn() throws {
    try store.edit { try $0.setQuery("q", to: ListQuery(from: "l", sortedBy: ["title nulls first"])) }
    let sorted = try ListAdapter<Row>(store: store, list: "q")
    let (ofList, ofQuery) = (try list[0..<1], try sorted[0..<2])
    try ofList.appendItem(Row("f", "w"))
    #expect(ofList.text == "a f" && ofQuery.text == "b d" && sorted.text == "b d f a c e")
    try ofQuery.modifyItem(id: "b") { $0.title = "z" }
    #expect(ofList.text == "a f" && ofQuery.text == "d" && sorted.text == "d f a c e b")
  }

  @Test func aWindowOnAQueryFollowsItsSource() throws {
    _ = try marked(.stored)
    let window = try ListWindow<Row>(store: store, target: "q", extent: .first(2), skippingCollapsed: true)
    try window.modifyItem(id: "a") { $0.title = "" }
    #expect(window.text == "c e" && window.totalCount == 2)
    try list.undo()
    #expect(window.text == "a c")
  }
}
