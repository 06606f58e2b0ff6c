import Foundation
import ListDB
import ListDBTestModel
import ListDBTesting
import Testing

@testable import ListDBTestHarness

/// Slices whose parent, section or history goes.
@MainActor
struct SliceTests {
  enum Source: CaseIterable {
    case list, section, slice
  }

  let store = ListStore.inMemory()

  /// Makes `A: a [b c d] e` and `B: f g`, and an adapter for the slice `outer`, cut from a source or opened alone.
  func outer(from source: Source) throws -> ListSliceAdapter<Row> {
    try store.edit {
      try $0.insert(newItems("a b c d e"), into: "l/A")
      try $0.insert(newItems("f g"), into: "l/B")
      try $0.addSlice("l@outer", range: 1..<4)
    }
    switch source {
    case .list: return try ListAdapter<Row>(store: store, list: "l").slice(named: "outer", range: 0..<0)
    case .section:
      return try ListSectionAdapter<Row>(store: store, list: "l", section: "A").slice(named: "outer", range: 0..<0)
    case .slice: return try ListSliceAdapter(store: store, list: "l", slice: "outer")
    }
  }

  func loseHistory() throws {
    for _ in 0..<2 { try store.edit { try $0.insert([NewItem(value: 1)], into: "other") } }
    try store.compact(keepingCommits: 1)
  }

  @Test(arguments: Source.allCases, [false, true]) func aSliceOutlivesItsParent(source: Source, losesHistory: Bool)
    throws
  {
    let outer = try outer(from: source)
    let (inner, unnamed) = (try outer.slice(named: "inner", range: 0..<2), try outer[2..<3])
    let subscribers = [Subscriber(inner), Subscriber(unnamed)]
    try store.edit { try $0.removeSlice("l@outer") }
    if losesHistory { try loseHistory() }
    try inner.appendItem(Row("x"))
    try unnamed.appendItem(Row("y"))
    #expect(subscribers.map(\.copy) == [rows("b c x"), rows("d y")] && !outer.exists)

    try store.edit {
      try $0.removeSlice("l@inner")
      try $0.addSlice("l@inner", range: 1..<2, in: "l/B")
    }
    if losesHistory { try loseHistory() }
    let revision = store.revision
    try outer.performBatchUpdates { _ in
      try inner.appendItem(Row("z"))
      try unnamed.deleteItem(at: 0)
    }
    #expect(subscribers.map(\.copy) == [rows("g z"), rows("y")] && store.revision == revision + 1)
    #expect(try store.text() == "a b c x y e f g z")
  }

  @Test(arguments: Source.allCases) func aSliceFromElsewhereJoinsTheBatchAtTheRevisionShown(source: Source) throws {
    try store.edit {
      try $0.insert(newItems("h i"), into: "l/C")
      try $0.addSlice("l@far", range: 0..<2)
      try $0.insert(newItems("j"), into: "l/D")
      try $0.addSlice("l@near", range: 2..<3)
    }
    let near = try ListSliceAdapter<Row>(store: store, list: "l", slice: "near")
    let parent: any ListAdapterInput<Row> =
      switch source {
      case .list: try ListAdapter<Row>(store: store, list: "l")
      case .section: try ListSectionAdapter<Row>(store: store, list: "l", section: "D")
      case .slice: near
      }
    try store.edit { try $0.remove(.id("h"), from: "l") }
    let slice = try parent[0..<0]
    try slice.performBatchUpdates { _ in
      try parent.appendItem(Row("x"))
      let far = try parent.slice(named: "far", range: 0..<0)
      #expect(far.text == "h i")
      try far.appendItem(Row("y"))
    }
    #expect(try store.text() == "i y j x" && store.revision == 3)
  }

  @Test func anAdapterOpenedAloneReadsOnlyWhatItAndItsSlicesShow() throws {
    let sandbox = try Sandbox()
    let store = try sandbox.store()
    try store.edit {
      try $0.insert(newItems("a b c d e"), into: "l")
      try $0.addSlice("l@outer", range: 0..<2)
      try $0.addSlice("l@far", range: 4..<5)
    }
    try sandbox.tamper("UPDATE items SET value = '{' WHERE id = 'd'")
    let outer = try ListSliceAdapter<Row>(store: store, list: "l", slice: "outer")
    let (inner, far) = (try outer.slice(named: "inner", range: 1..<2), try outer.slice(named: "far", range: 0..<0))
    try store.edit { try $0.removeSlice("l@outer") }
    try inner.appendItem(Row("x"))
    #expect(inner.text == "b x" && far.text == "e")
  }

  @Test(arguments: [false, true]) func aSliceGoesWithTheUnnamedSectionWhenAnotherRemains(losesHistory: Bool) throws {
    let list = try ListAdapter(store: store, list: "l", initialItems: rows("a b c d"))
    try list.addSection("B").appendItem(Row("e"))
    let slice = try list[1..<3]
    try store.edit { try $0.removeSection("l/") }
    if losesHistory { try loseHistory() }
    for _ in 0..<2 {
      #expect(failure { try slice.appendItem(Row("x")) }?.code == .notFound)
      #expect(failure { try slice.reload(items: rows("x")) }?.code == .notFound)
      try list.refresh()
    }
    #expect(list.text == "e" && !slice.exists)
  }

  @Test func aSliceDoesNotPassToTheSectionThatReplacesSeveral() throws {
    let list = ListAdapter<Row>()
    try list.apply(snapshot([": a", "B: b"]))
    let slice = try list[0..<1]
    try list.apply(snapshot(["C: c"]))
    #expect(failure { try slice.appendItem(Row("x")) }?.code == .notFound)
  }

  @Test func aFlatListsSliceOutlivesItsSectionAndItsViewKeepsUp() throws {
    let (list, view) = (try ListAdapter(store: store, list: "l", initialItems: rows("a")), StrictListView<Row>())
    let slice = try list[0..<0]
    slice.attach(view)
    try list.removeSection("")
    #expect(slice.sections.isEmpty && view.ids == [])
    try list.appendItem(Row("b"))
    #expect(slice.sections.count == 1 && view.ids == [[]])
    try store.edit { try $0.drop("l") }
    try slice.appendItem(Row("x"))
    #expect(view.ids == [["x"]] && view.violations.isEmpty)
  }

  nonisolated static let edits: [(String, @MainActor @Sendable (ListSliceAdapter<Row>) throws -> Void)] = [
    ("x y", { try $0.reload(items: rows("x y")) }), ("c b", { try $0.reload(items: rows("c b")) }),
    ("b c x", { try $0.appendItem(Row("x")) }), ("x b c", { try $0.insertItem(Row("x"), at: 0) }),
    ("x c", { try $0.updateItem(Row("x"), at: 0) }), ("c b", { try $0.moveItem(at: 0, to: 1) }),
    ("c", { try $0.deleteItem(at: 0) }), ("b x", { try $0.reloadItems(rows("x"), at: 1...) }),
    ("b c x", { try $0.performBatchUpdates { try $0[2..<2].appendItem(Row("x")) } }),
  ]

  @Test(arguments: edits.indices, [false, true]) func anEditAfterLostHistoryStaysInItsSlice(edit: Int, shifts: Bool)
    throws
  {
    let list = try ListAdapter(store: store, list: "l", initialItems: rows("a b c d"))
    let slice = try list[1..<3]
    let (subscriber, (expected, edit)) = (Subscriber(slice), SliceTests.edits[edit])
    if shifts { try store.edit { try $0.insert(newItems("z"), into: "l", at: .index(0)) } }
    try loseHistory()
    try edit(slice)
    #expect(subscriber.copy == rows(expected) && list.text == "\(shifts ? "z " : "")a \(expected) d")
  }

  @Test func oneLargeWriteToAnotherListOrphansNothing() throws {
    let list = try ListAdapter(store: store, list: "l", initialItems: rows("a b c d"))
    let slice = try list[1..<3]
    try store.edit { try $0.insert([NewItem(value: JSON(string: String(repeating: "x", count: 9 << 20)))], into: "o") }
    try slice.reload(items: rows("x y"))
    #expect(slice.text == "x y" && list.text == "a x y d")
  }

  @Test func editsInACallbackSurviveHistoryLostBetweenThem() throws {
    let (list, owner) = (try ListAdapter(store: store, list: "l", initialItems: rows("a b c d")), Owner())
    let slice = try list[1..<3]
    var late: ListSliceAdapter<Row>?
    list.subscribe(
      owner,
      onChange: { _ in
        list.unsubscribe(owner)
        for (number, ids) in ["x y", "v w"].enumerated() {
          try! slice.reload(items: rows(ids))
          try! store.edit { try $0.insert(newItems("\(number)"), into: "l", at: .index(0)) }
          try! loseHistory()
          late = try! list[3..<5]
        }
        try! list.refresh()
      })
    try list.appendItem(Row("e"))
    #expect(slice.text == "v w" && late?.text == "d e" && list.text == "1 0 a v w d e")
  }

  @Test(arguments: Source.allCases) func aRowThatLeftUnseenDoesNotStretchItsSlice(source: Source) throws {
    let slice = try outer(from: source)[0..<3]
    try store.edit { try $0.move(.id("b"), in: "l", to: .index(0)) }
    try loseHistory()
    try slice.reload(items: rows("x"))
    #expect(try store.text("l/A") == "b a x e" && slice.text == "x")
  }

  @Test(arguments: [0, 3]) func anEditAfterARestoreFindsItsSlice(moreLostCommits: Int) throws {
    let sandbox = try Sandbox()
    let store = try sandbox.store()
    let list = try ListAdapter(store: store, list: "l", initialItems: rows("a b c d"))
    try store.backup(to: sandbox.path("backup.db"))
    try list.deleteItem(at: 0)
    for number in 0..<moreLostCommits { try list.appendItem(Row("\(number)")) }
    let slice = try list[0..<2]
    try sandbox.shell("mv backup.db lists.db")
    try slice.reload(items: rows("x y"))
    #expect(slice.text == "x y" && list.text == "a x y d")
  }
}
