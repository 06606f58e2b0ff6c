import ListDB
import ListDBTestModel
import ListDBTesting
import Observation
import Testing

@testable import ListDBAdapters
@testable import ListDBTestHarness

/// Slices, batches and subscribers at awkward moments.
@MainActor
struct LifecycleTests {
  let store = ListStore.inMemory()
  let owner = Owner()

  func list(_ ids: String) throws -> ListAdapter<Row> {
    try ListAdapter(store: store, list: "l", initialItems: rows(ids))
  }

  /// Commits behind the adapters' backs, and trims the history that they would need.
  func outrun(_ body: (ListWriter) throws -> Void) throws {
    try store.edit(body)
    try store.edit { try $0.insert([NewItem(value: 1)], into: "other") }
    try store.compact(keepingCommits: 1)
  }

  @Test func aResetDoesNotLoseTheCompletionOfABatchThatChangedNothing() throws {
    let list = try list("a")
    var (resets, completions) = ([Bool](), 0)
    list.subscribe(
      owner,
      onChange: { change in
        resets.append(change.isReset)
        guard resets.count == 1 else { return }
        try! list.performBatchUpdates({ try $0.reload(items: rows("a b")) }, completion: { completions += 1 })
        try! outrun { try $0.insert(newItems("c d e"), into: "l") }
        try! list.refresh()
      })
    try list.appendItem(Row("b"))
    #expect(resets == [false, true] && list.text == "a b c d e")
    #expect(completions == 1)
  }

  @Test func theLookForReleasedOwnersRestsWhileTheStoreIsSuspended() async throws {
    var (owner, list): (Owner?, ListAdapter<Row>?) = (Owner(), try list("a"))
    weak let kept = list
    let subscribers = try #require(list).handle.source.group.subscribers
    list?.subscribe(try #require(owner), onResize: { [list] _, _ in _ = list })
    store.suspend()
    try await settle { subscribers.resumption != nil }
    (owner, list) = (nil, nil)
    #expect(kept != nil)
    store.resume()
    try await settle { kept == nil }
  }

  @Test func aSliceCutInABatchHearsOfTheRowsThatItRegains() throws {
    let (list, view) = (try list("a b c d e"), StrictListView<Row>())
    // Delivered first, this takes c out of the slice. The batch's own commit then cuts it from c to d.
    try store.edit { try $0.move(.id("c"), in: "l", to: .index(1)) }
    var cut: (slice: ListSliceAdapter<Row>, subscriber: Subscriber)?
    try list.performBatchUpdates { list in
      let slice = try list[2..<4]
      cut = (slice, Subscriber(slice))
      slice.attach(view)
      try list.moveItem(at: 1, to: 0)
    }
    try cut?.slice.appendItem(Row("x"))
    #expect(cut?.slice.text == "c d x" && cut?.subscriber.copy == rows("c d x"))
    #expect(view.ids == [["c", "d", "x"]] && view.violations.isEmpty)
  }

  @Test func aSubscriberAddedInABatchGetsTheRestOfIt() throws {
    let list = try list("a b")
    var heard: [[Int]] = []
    try list.performBatchUpdates { list in
      try list.insertItem(Row("x"), at: 0)
      list.subscribe(owner, onResize: { insertions, _ in heard.append(insertions) })
      try list.appendItem(Row("y"))
    }
    #expect(heard == [[3]])
  }

  @Test func aSlicesReloadRefusesAnItemThatHasLeftIt() throws {
    let list = try list("a b c d")
    let slice = try list.slice(named: "s", range: 0..<2)
    try store.edit { try $0.move(.id("a"), in: "l", to: .end) }
    #expect(failure { try slice.reload(items: rows("b a")) }?.code == .duplicateID)
    try list.refresh()
    #expect(list.text == "b c d a" && slice.text == "b")
  }

  @Test func aViewAttachedInABatchGetsItsCommitOnce() throws {
    let (list, first, second) = (try list("a b"), StrictListView<Row>(), StrictListView<Row>())
    list.subscribe(owner, onChange: { [unowned list] _ in try! list.performBatchUpdates { $0.attach(second) } })
    try list.performBatchUpdates { list in
      try list.appendItem(Row("c"))
      list.attach(first)
    }
    for view in [first, second] { #expect(view.ids == [["a", "b", "c"]] && view.violations.isEmpty) }
  }

  @Test func completionsThatAResetStandsInForKeepTheirOrder() throws {
    let list = try list("a")
    var completed: [Int] = []
    list.subscribe(
      owner,
      onChange: { [unowned list] _ in
        list.unsubscribe(owner)
        for number in 0..<8 {
          try! list.performBatchUpdates {
            try $0.appendItem(Row("\(number)"))
          } completion: {
            completed.append(number)
          }
        }
        try! outrun { try $0.insert(newItems("z"), into: "l") }
        try! list.refresh()
      })
    try list.appendItem(Row("b"))
    #expect(completed == Array(0..<8) && list.count == 11)
  }

  @Test func everyOfManyUnnamedSlicesLives() throws {
    let list = try list((0..<60).map(String.init).joined(separator: " "))
    #expect(try (0..<60).map { try list[$0..<$0 + 1] }.map(\.text) == (0..<60).map(String.init))
    #expect(try (0..<60).allSatisfy { _ in try list[0..<2].count == 2 })
  }

  @Test func aSliceOfAnEmptyListNeverStandsForTheWholeList() throws {
    let list = try ListAdapter<Row>(store: store, list: "l")
    let slice = try list[0..<0]
    try slice.appendItem(Row("gone"))
    try list.undo()
    try outrun { try $0.insert(newItems("a b"), into: "l") }
    try list.refresh()
    try slice.reload(items: rows("x"))
    #expect(list.text == "x a b" && slice.text == "x")
  }

  @Test func unnamedSlicesSurviveLostHistory() throws {
    let list = try list("")
    try list.apply(snapshot(["A: a b c", "B: d e"]))
    let slice = try list[3..<5]
    try outrun { try $0.moveSection("l/B", to: 0) }
    try list.refresh()
    #expect(slice.text == "d e")
    try outrun { try $0.insert(newItems("x"), into: "l", at: .index(0)) }
    try slice.insertItem(Row("y"), at: 1)
    #expect(slice.text == "d y e" && list.text == "x d y e a b c")
  }

  @Test func anItemPassesBetweenUnnamedSlicesWithoutACommit() throws {
    let list = try list("a b c d")
    let (left, right) = (try list[0..<2], try list[2..<4])
    let subscribers = [Subscriber(left), Subscriber(right)]
    try list.performBatchUpdates { _ in
      try left.deleteItem(at: 1)
      try right.insertItem(Row("b"), at: 0)
    }
    #expect(subscribers.map(\.copy) == [rows("a"), rows("b c d")] && store.revision == 1)
  }

  @Test func slicesNestAcrossNamedAndUnnamed() throws {
    let list = try list("a b c")
    let outer = try list[0..<2]
    let named = try outer.slice(named: "n", range: 1..<2)
    try named.appendItem(Row("x"))
    let inner = try named[0..<2]
    try list.removeSlice(named: "n")
    try inner.appendItem(Row("y"))
    #expect([outer.text, inner.text, list.text] == ["a b x y", "b x y", "a b x y c"])
  }

  @Test func aSliceOfALoneSectionSharesItsBatches() throws {
    try store.edit {
      try $0.insert(newItems("a b"), into: "l/A")
      try $0.insert(newItems("c"), into: "l/B")
      try $0.addSlice("l@far", range: 2..<3)
    }
    let section = try ListSectionAdapter<Row>(store: store, list: "l", section: "A")
    try section.performBatchUpdates { try $0.slice(named: "n", range: 0..<1).appendItem(Row("x")) }
    #expect(throws: TimedOut.self) {
      try section.performBatchUpdates {
        try $0.slice(named: "n", range: 0..<1).appendItem(Row("y"))
        throw TimedOut()
      }
    }
    #expect(
      try store.text("l@n") == "a x" && store.revision == 2 && section.slice(named: "far", range: 0..<0).text == "c")
  }

  @Test func editingFromInsideModifyItemIsRefused() throws {
    let list = try list("a b")
    let error = failure {
      try list.performBatchUpdates { try $0.modifyItem(id: "b") { _ in try list.insertItem(Row("x"), at: 0) } }
    }
    #expect(error?.code == .misuse && list.text == "a b")
  }

  @Test func aViewMayBeAttachedInAFailedBatchOrByAnObserver() throws {
    let (list, views) = (try list("a b"), [StrictListView<Row>(), StrictListView<Row>()])
    try? list.performBatchUpdates { list in
      try list.appendItem(Row("x"))
      list.attach(views[0])
      throw TimedOut()
    }
    #expect(views[0].ids == [["a", "b"]])
    withObservationTracking {
      _ = list.count
    } onChange: {
      MainActor.assumeIsolated { list.attach(views[1]) }
    }
    try list.deleteItem(at: 1)
    #expect(views.allSatisfy { $0.ids == [["a"]] && $0.violations.isEmpty })
  }

  @Test func aBinderFollowsEditsMadeInItsOwnCallbacks() throws {
    let list = try list("a")
    let binder = try SectionBinder(list) { model, _ in [model] }
    binder.subscribe(owner, onSelect: { _ in for id in ["b", "c"] { try! list.appendItem(Row(id)) } })
    binder.report(.select(0))
    #expect(binder.sections.map(\.id) == ["a", "b", "c"])
  }

  @Test func aCallbackThatCapturesItsAdapterGoesWithItsOwner() async throws {
    weak var released: ListAdapter<Row>?
    do {
      let list = try list("a")
      list.subscribe(Owner(), onChange: { _ in _ = list.count })
      released = list
    }
    try await settle { released == nil }
  }

  @Test func openingAnAdapterDoesNotHideARestore() throws {
    let sandbox = try Sandbox()
    let store = try sandbox.store()
    let old = try ListAdapter(store: store, list: "l", initialItems: rows("a"))
    try store.backup(to: sandbox.path("backup.db"))
    for id in ["b", "c", "d"] { try old.appendItem(Row(id)) }
    try sandbox.shell("mv backup.db lists.db")
    let new = try ListAdapter<Row>(store: store, list: "l")
    try old.appendItem(Row("x"))
    #expect(old.text == "a x" && new.text == "a x")
  }

  @Test func aWindowOnAShortListOrAShiftedSectionKeepsItsRows() throws {
    try list("").apply(snapshot(["A: a", "B: b c"]))
    let window = try ListWindow<Row>(store: store, target: "l/B", extent: .first(50))
    var changes = 0
    window.subscribe(owner, onChange: { _ in changes += 1 })
    try window.loadLater(10, limit: 20)
    try store.edit { try $0.moveSection("l/B", to: 0) }
    try window.refresh()
    #expect(window.text == "b c" && changes == 0)
  }
}
