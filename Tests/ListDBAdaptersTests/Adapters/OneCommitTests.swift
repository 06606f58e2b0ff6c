import Foundation
import ListDB
import ListDBTestModel
import ListDBTesting
import Testing

@testable import ListDBTestHarness

/// A store's adapters, writes and undo stacks act as one.
@MainActor
struct OneCommitTests {
  struct Failure: Error {}

  struct Counter: ListItem {
    var id = UUID()
    var count = 0
    var tags: Set<String> = []
  }

  let sandbox = try! Sandbox()
  let owner = Owner()
  let store: ListStore
  let list: ListAdapter<Row>

  init() throws {
    store = try sandbox.store()
    list = try ListAdapter(store: store, list: "l", initialItems: rows("a b c"))
  }

  @Test func anAdaptersBatchCoversAllAdaptersOfItsStore() throws {
    let other = try ListAdapter<Row>(store: store, list: "m")
    func drag(thenThrow: Bool) throws {
      try other.performBatchUpdates { other in
        try other.appendItem(Row("a"))
        try store.performBatchUpdates { try list.deleteItem(id: "a") }
        try list.moveItem(id: "b", into: other, at: 0)
        #expect(list.text == "c" && other.text == "b a")
        if thenThrow { throw Failure() }
      }
    }
    #expect(throws: Failure.self) { try drag(thenThrow: true) }
    #expect(list.text == "a b c" && other.isEmpty)
    try drag(thenThrow: false)
    #expect(list.text == "c" && other.text == "b a" && store.revision == 2)
  }

  @Test func adaptersAreCurrentWhenAWriteOnTheMainActorReturns() async throws {
    let adapters: [any ListAdapterOutput<Row>] = try [
      list, LazyListAdapter(store: store, target: "l"), ListWindow(store: store, list: "l", extent: .last(9000)),
    ]
    try { try store.write { try $0.insert(newItems("d"), into: "l") } }()
    #expect(adapters.map(\.count) == [4, 4, 4])
    try await store.write { try $0.insert((0..<8000).map { NewItem(value: Row("\($0)").json) }, into: "l") }
    #expect(adapters.map(\.count) == [8004, 8004, 8004])
  }

  @Test func allAdaptersAdvanceBeforeAnySubscriberIsCalled() throws {
    let adapters: [any ListAdapterOutput<Row>] = try [
      list, ListAdapter(store: store, list: "m"), LazyListAdapter(store: store, target: "l"),
      ListWindow(store: store, list: "m", extent: .first(9)), ListSectionAdapter(store: store, list: "m", section: ""),
    ]
    var seen: [[Int]] = []
    for adapter in adapters { adapter.subscribe(owner, onChange: { _ in seen.append(adapters.map(\.count)) }) }
    for _ in 0..<3 { try sandbox.store().edit { try $0.move(.index(0), in: "l", to: .end, into: "m") } }
    try list.refresh()
    #expect(seen == [1, 2, 3].flatMap { Array(repeating: [3 - $0, $0, 3 - $0, $0, $0], count: 5) })
  }

  @Test(arguments: [false, true]) func adaptersFollowRenames(losingHistory: Bool) throws {
    try store.edit { writer in
      try writer.addSlice("l@s", range: 1..<3)
      try writer.rename("l/", to: "one")
      try writer.setQuery("q", to: ListQuery(from: "l"))
    }
    try list.refresh()
    let (section, slice) = try (
      ListSectionAdapter<Row>(store: store, list: "l", section: "one"),
      ListSliceAdapter<Row>(store: store, list: "l", slice: "s")
    )
    let (query, cut) = (try ListAdapter<Row>(store: store, list: "q"), try list[0..<2])
    let adapters: [any ListAdapterEditing<Row>] = try [
      list, section, list.section("one"), query, LazyListAdapter(store: store, target: "l/one"),
      ListWindow(store: store, target: "l/one", extent: .first(20)),
    ]
    let (subscribers, views) = (
      (adapters + [slice, cut]).filter { !losingHistory || !($0 is LazyListAdapter<Row>) }.map { Subscriber($0) },
      adapters.map { _ in StrictListView<Row>() }
    )
    for (adapter, view) in zip(adapters, views) {
      view.reloadData(adapter.subscribe(view) { for batch in $0 { view.performBatch(batch) {} } })
    }
    let other = try sandbox.store()
    try other.edit { writer in
      try writer.insert(newItems("d"), into: "l")
      try writer.rename("l", to: "m")
      try writer.insert(newItems("e"), into: "m")
    }
    try other.edit { try $0.insert(newItems("stranger"), into: "l") }
    for (old, new) in [("m/one", "two"), ("m@s", "t"), ("q", "r")] { try other.edit { try $0.rename(old, to: new) } }
    if losingHistory { try other.setRetention(commits: 1) }
    // It has heard of none of that yet.
    try section.insertItem(Row("x"), at: 1)
    #expect((list.name, section.id, slice.name, query.name) == ("m", "two", "t", "r"))
    #expect(adapters.allSatisfy { $0.text == "a x b c d e" } && slice.text == "b c" && cut.text == "a x b")
    for (number, adapter) in (adapters + [cut]).enumerated() { try adapter.appendItem(Row("\(number)")) }
    #expect(try store.text("m") == "a x b 6 c d e 0 1 2 3 4 5" && store.text() == "stranger")
    #expect(subscribers.allSatisfy { $0.copy == $0.adapter.items })
    #expect(zip(adapters, views).allSatisfy { $1.violations.isEmpty && $1.ids == [$0.ids] })
  }

  @Test func renamingAListTellsItsAdaptersOfNoRow() throws {
    var changes: [ListChange] = []
    list.subscribe(owner, onChange: { changes.append($0) })
    let history = ListUndoStack(store: store, lists: ["l"])
    try store.write { try $0.rename("l", to: "m") }
    try list.appendItem(Row("d"))
    #expect(changes.map(\.isEmpty) == [true, false] && changes.map(\.target) == ["m", "m"])
    #expect(try history.undo() && history.undo() && list.name == "l" && list.text == "a b c")
  }

  @Test func anItemMovesFromAQueryIntoASectionOfItsSource() throws {
    try store.write { writer in
      try writer.insert(newItems("w"), into: "l/work")
      try writer.setQuery("today", to: ListQuery(from: "l"))
    }
    let today = try ListAdapter<Row>(store: store, list: "today")
    try today.moveItem(id: "a", into: ListSectionAdapter<Row>(store: store, list: "l", section: "work"), at: 0)
    try store.performBatchUpdates { try today.moveItem(id: "b", into: list.section("work"), at: 1) }
    try store.write { try $0[TypedList<Row>("today")].move(id: "c", into: TypedList("l/work")) }
    try store.write { try $0.move(.id("w"), in: "today", to: .end, into: "l/new") }
    #expect(list.section("work").text == "a b c" && list.section("new").text == "w" && today.text == "a b c w")
  }

  @Test func anUndoStackForAQueryRecordsItsSource() throws {
    try store.write { try $0.setQuery("today", to: ListQuery(from: "l")) }
    let history = ListUndoStack(store: store, lists: ["today"])
    try ListAdapter<Row>(store: store, list: "today").deleteItem(id: "a")
    #expect(try history.undo() && list.text == "a b c")
  }

  @Test func everyTypedWriteKeepsOthersFields() throws {
    try sandbox.listdb("set", "l", "--id", "a", "--merge", #"{"note":"kept"}"#)
    let writes: [(Row) throws -> Void] = [
      { try list.updateItem($0, at: 0) }, { try list.updateItem($0) }, { try list.reload(items: [$0]) },
      { try list.apply(ListSnapshot(sections: [ListSection(id: "", items: [$0])])) },
      { row in try store.write { try $0[TypedList<Row>("l")].update(row) } },
    ]
    for (number, write) in writes.enumerated() {
      try write(Row("a", "\(number)"))
      #expect(list.entries[0].value == ["id": "a", "title": "\(number)", "note": "kept"])
    }
  }

  @Test func updateItemWritesOnlyWhatDiffersFromTheRowThatWasShown() throws {
    enum State: Codable, Equatable {
      case open(since: Int)
      case closed(by: String)
    }
    struct Ticket: ListItem {
      let id: String
      var title = ""
      var owner = ""
      var state = State.open(since: 1)
    }
    let (typed, other) = (TypedList<Ticket>("tickets"), try sandbox.store())
    let tickets = try ListAdapter(store: store, list: typed, initialItems: [Ticket(id: "t")])
    try other.edit { try $0[typed].modify(id: "t") { ($0.title, $0.owner) = ("theirs", "them") } }
    try tickets.updateItem(Ticket(id: "t", title: "mine"))
    #expect(tickets.items == [Ticket(id: "t", title: "mine", owner: "them")])
    // Merged by field, these two would give a value of both cases.
    try other.edit { try $0[typed].modify(id: "t") { $0.state = .closed(by: "them") } }
    try tickets.updateItem(Ticket(id: "t", title: "mine", owner: "them", state: .open(since: 2)))
    #expect(tickets[0]?.state == .open(since: 2))
  }

  @Test func incrementsFromAllWritersCount() async throws {
    let (typed, counter) = (TypedList<Counter>("counters"), Counter())
    let counters = try await ListAdapter.open(store: store, list: typed, initialItems: [counter])
    let (other, isDone) = (try sandbox.store(), Locked(false))
    // This writer never rests, so an attempt that gives up the lock always loses the race.
    let racer = Task.detached {
      var count = 0
      while !isDone.withLock({ $0 }) {
        try await other.write { try $0[typed].modify(id: counter.id) { $0.count += 1 } }
        count += 1
      }
      return count
    }
    let increment: @MainActor () throws -> Void = { try counters.modifyItem(id: counter.id) { $0.count += 1 } }
    var tasks: [Task<Void, any Error>] = []
    for number in 0..<60 {
      tasks.append(Task { try await store.performBatchUpdates { for _ in 0..<2 { try increment() } } })
      if number % 3 == 0 { await Task.yield() }
      if number % 10 == 0 { try increment() }
    }
    for task in tasks { try await task.value }
    isDone.withLock { $0 = true }
    let theirs = try await racer.value
    try counters.refresh()
    #expect(counters[0]?.count == 126 + theirs)
  }

  @Test func aBatchCommitsWhileTheMainActorIsBusy() async throws {
    let slice = try list[0..<1]
    var hasRun = false
    let task = Task {
      try await store.performBatchUpdates {
        hasRun = true
        try slice.appendItem(Row("x"))
        try list.modifyItem(id: "b") { $0.title = "changed" }
      }
    }
    while !hasRun { await Task.yield() }
    // No `await` gives the main actor away until another process has seen the commit.
    func blockUntilCommitted() throws {
      let feed = try ListFeed(store: sandbox.store(), target: "l", after: Cursor(revision: 1))
      #expect(try feed.next(timeout: 30).first?.count == 4)
    }
    try blockUntilCommitted()
    try await task.value
    #expect(slice.text == "a x")
  }

  @Test func groupsAndIgnoringWorkInsideABatchOrAWrite() async throws {
    let history = ListUndoStack(store: store)
    try await store.performBatchUpdates {
      try list.appendItem(Row("plain"))
      try history.group("Add") { try list.appendItem(Row("mine")) }
      try history.ignoring { try list.appendItem(Row("synced")) }
    }
    try await store.write { writer in try history.ignoring { try writer.insert(newItems("written"), into: "l") } }
    #expect(history.undoName == "Add")
    try await history.undo()
    #expect(list.text == "a b c synced written" && !history.canUndo)
  }

  @Test(arguments: [false, true]) func whoeverSubscribesInABatchStaysInStep(fails: Bool) throws {
    var late: (subscriber: Subscriber, results: ListResults<Row>, selection: ListSelection<Row>)?
    var isEmpty: [Bool] = []
    let empty = try ListAdapter<Row>(store: store, list: "m")
    try? store.performBatchUpdates {
      try list.insertItem(Row("x"), at: 0)
      try empty.appendItem(Row("x"))
      late = (Subscriber(list), list.results(), ListSelection(list))
      late?.selection.select(at: 0)
      empty.subscribe(owner, onEmpty: { isEmpty.append($0) })
      try list.deleteItem(id: "b")
      if fails { throw Failure() }
    }
    #expect(
      list.text == (fails ? "a b c" : "x a c") && late?.subscriber.copy == list.items && late?.results.text == list.text
    )
    #expect(late?.selection.ids == (fails ? [] : ["x"]) && isEmpty == (fails ? [false, true] : [false]))
  }

  @Test func undoRemovesMyTagAndLeavesTheirs() throws {
    let (typed, counter) = (TypedList<Counter>("counters"), Counter())
    let counters = try ListAdapter(store: store, list: typed, initialItems: [counter])
    let history = ListUndoStack(store: store)
    try counters.modifyItem(id: counter.id) { $0.tags.insert("mine") }
    try sandbox.store().edit { try $0[typed].modify(id: counter.id) { $0.tags.insert("theirs") } }
    try sandbox.listdb("rename", "counters", "renamed")
    #expect(try history.undo() && counters[0]?.tags == ["theirs"])
    #expect(try history.redo() && counters[0]?.tags == ["mine", "theirs"])
  }

  @Test func anAdaptersUndoTakesBackOnlyItsAuthorsCommit() throws {
    try list.appendItem(Row("oops"))
    try sandbox.listdb("add", "l", "--value-json", Row("theirs").json.text, "--author", "app")
    try list.undo()
    #expect(list.text == "a b c theirs")
    try list.redo()
    #expect(list.text == "a b c oops theirs")
  }

  @Test func typedListsAndModelsIDsAreTakenEverywhere() throws {
    let (typed, all) = (TypedList<Counter>("counters"), (0..<5).map { Counter(count: $0) })
    let (counters, ids) = (try ListAdapter(store: store, list: typed), all.map(\.id))
    func order() -> [Int] { counters.map(\.count) }
    try counters.appendItems(Array(all.prefix(3)))
    try counters.insertItem(all[3], at: .after(ids[0]))
    try counters.insertItems([all[4]], at: .before(ids[0]))
    #expect(order() == [4, 0, 3, 1, 2])
    try counters.moveItems(ids: Set([ids[1], ids[4]]), to: .end)
    try counters.moveItem(id: ids[2], to: 0)
    #expect(order() == [2, 0, 3, 4, 1])
    try counters.modifyItems(ids: ids.prefix(2)) { $0.count += 10 }
    try counters.updateItems([Counter(id: ids[2], count: 12)])
    try counters.deleteItems(ids: [ids[3], UUID()])
    #expect(order() == [12, 10, 4, 11] && failure { try counters.updateItem(all[3]) }?.code == .notFound)
    try store.write { writer in
      try writer[typed].move(ids: ids.prefix(2), to: .before(ids[2]))
      try writer.addSection(typed.section("done"))
      try writer[typed].move(ids: [ids[4]], into: typed.section("done"))
      #expect(try writer[typed].remove(ids: [ids[2], ids[3]]) == 1 && writer.index(of: ids[1], in: typed) == 1)
      try writer.merge(["count": 20], into: .id(ids[0]), in: typed)
      try writer.setQuery("large", to: ListQuery(from: typed, where: ListField("count") > 10))
      #expect(try writer.count(of: typed) == 3 && writer.sections(of: typed).count == 2)
      #expect(failure { try writer.drop(typed.section("done")) }?.code == .invalidInput)
    }
    for counter in counters { try counters.deleteItem(id: counter.id) }
    #expect(counters.isEmpty)
    try store.write { try $0[TypedList<Counter>(counters.name)].insert(all[0], at: 0) }
    var changeCount = 0
    try store.history(of: typed, id: ids[3]) { _ in changeCount += 1 }
    #expect(order() == [0] && changeCount == 2)

    let window = try ListWindow(store: store, target: TypedList<Row>("l"), extent: .around(id: "b", count: 1))
    #expect(
      try window.map(\.id) == ["b"]
        && LazyListAdapter(store: store, target: TypedList<Row>("l")).first { $0.id > "a" } == Row("b"))
  }
}
