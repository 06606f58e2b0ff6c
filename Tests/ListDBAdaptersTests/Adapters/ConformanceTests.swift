import Foundation
import ListDB
import ListDBTestModel
import Observation
import Testing

@testable import ListDBTestHarness

/// What is the same for every backend and every sort of adapter. Each case starts with `a b c`.
@MainActor
struct ConformanceTests {
  enum Sort: CaseIterable { case list, section, namedSlice, unnamedSlice, loneSection, loneSlice }

  nonisolated static let cases = Backend.allCases.flatMap { backend in Sort.allCases.map { (backend, $0) } }

  @MainActor final class Fixture {
    let sandbox = try! Sandbox()
    let list: ListAdapter<Row>
    let adapter: any ListAdapterInput<Row>
    /// The same items, for writing behind the adapter's back.
    let target: Target
    var changes: [ListChange] = []
    var copy: [String]
    var store: ListStore { list.store }

    init(_ backend: Backend, _ sort: Sort) throws {
      list = try backend.list(in: sandbox)
      switch sort {
      case .list:
        try list.reload(items: rows("a b c"))
        (adapter, target) = (list, "list")
      case .section, .loneSection:
        try list.setSections(
          [("1", "before"), ("2", "a b c"), ("3", "after")].map { ListSection(id: $0, items: rows($1)) })
        adapter =
          sort == .section
          ? list.section("2") : try ListSectionAdapter<Row>(store: list.store, list: "list", section: "2")
        target = "list/2"
      case .namedSlice, .unnamedSlice, .loneSlice:
        try list.reload(items: rows("before a b c after"))
        let named = sort == .unnamedSlice ? nil : try list.slice(named: "s", range: 1..<4)
        adapter =
          sort == .loneSlice
          ? try ListSliceAdapter<Row>(store: list.store, list: "list", slice: "s") : try named ?? list[1..<4]
        target = named == nil ? "list" : "list@s"
      }
      copy = adapter.entries.map(\.id)
      adapter.subscribe(self, onChange: { [unowned self] in changes.append($0) })
      adapter.subscribe(
        self, onResize: { [unowned self] in copy.follow(removals: $1, insertions: $0) { adapter.entry(at: $0)!.id } })
    }

    /// The adapter, its subscriber's copy and the store all have these ids.
    func expect(_ text: String, at location: SourceLocation = #_sourceLocation) throws {
      #expect(adapter.text == text, sourceLocation: location)
      #expect(copy.joined(separator: " ") == text, sourceLocation: location)
      let outer = try store.text("list").split(separator: " ")
      #expect(outer.filter { $0 != "before" && $0 != "after" }.joined(separator: " ") == text, sourceLocation: location)
      #expect(list.text == outer.joined(separator: " "), sourceLocation: location)
    }

    func batch(_ body: () throws -> Void) throws {
      func run(_ adapter: some ListAdapterInput) throws { try adapter.performBatchUpdates { _ in try body() } }
      try run(adapter)
    }
  }

  @Test(arguments: cases) func reads(backend: Backend, sort: Sort) throws {
    let f = try Fixture(backend, sort)
    #expect(f.adapter.items == rows("a b c"))
    #expect([-1, 0, 2, 3, .max].map { f.adapter[$0]?.id } == [nil, "a", "c", nil, nil])
    #expect(["b", "before", "zz"].map { f.adapter.index(of: $0) } == [1, nil, nil])
    #expect(f.adapter.item(id: "c") == Row("c"))
    #expect(try f.adapter[1..<3].text == "b c")
  }

  @Test(arguments: cases) func editsByIndexAndID(backend: Backend, sort: Sort) throws {
    let f = try Fixture(backend, sort)
    try f.adapter.insertItem(Row("x"), at: 0)
    try f.adapter.appendItem(Row("y"))
    try f.expect("x a b c y")
    try f.adapter.moveItem(at: 0, to: 4)
    #expect(f.changes.last?.changeSet == ChangeSet(removals: [0], insertions: [4], moves: [.init(from: 0, to: 4)]))
    try f.adapter.moveItem(at: 1, to: 0)
    #expect(f.changes.last?.moves == [.init(from: 1, to: 0)])
    try f.adapter.updateItem(Row("c", "new"), at: 2)
    #expect(f.changes.last?.changeSet == ChangeSet(updates: [2]))
    try f.adapter.modifyItem(id: "c") { $0.title += "er" }
    #expect(f.adapter[2]?.title == "newer")
    try f.adapter.updateItem(Row("z"), at: 4)
    try f.expect("b a c y z")
    try f.adapter.deleteItem(at: 0)
    try f.adapter.deleteItem(id: "y")
    try f.adapter.deleteItemsIfNeeded(at: 7)
    try f.expect("a c z")
    try f.adapter.deleteItemsIfNeeded(at: 1...)
    try f.adapter.deleteItems(at: [0])
    try f.expect("")
    try f.adapter.appendItem(Row("again"))
    try f.expect("again")
    #expect(f.changes.allSatisfy { $0.isLocal })
  }

  @Test(arguments: cases) func editsManyAtOnce(backend: Backend, sort: Sort) throws {
    let f = try Fixture(backend, sort)
    try f.adapter.reload(items: rows("c a x b"))
    #expect(f.changes.last?.changeSet == ChangeSet(removals: [2], insertions: [0, 2], moves: [.init(from: 2, to: 0)]))
    try f.adapter.reloadItems(rows("b y"), at: 1...)
    try f.expect("c b y")
    try f.adapter.reloadItems(rows("y c"), at: [0, 2])
    try f.expect("y b c")
    try f.adapter.reloadItems([(index: 1, element: Row("q"))])
    try f.adapter.move(fromOffsets: IndexSet([0, 1]), toOffset: 3)
    try f.expect("c y q")
    try f.adapter.move(fromOffsets: IndexSet([0, 2]), toOffset: 1)
    try f.expect("c q y")
    try f.adapter.remove(atOffsets: IndexSet([0, 2]))
    try f.expect("q")
    #expect(f.changes.count == 7)
  }

  @Test(arguments: cases) func whatChangesNothingTakesNoRevision(backend: Backend, sort: Sort) throws {
    let f = try Fixture(backend, sort)
    let revision = f.store.revision
    try f.adapter.moveItem(at: 1, to: 1)
    try f.adapter.updateItem(Row("a"), at: 0)
    try f.adapter.reload(items: rows("a b c"))
    try f.batch {
      try f.adapter.insertItem(Row("x"), at: 1)
      try f.adapter.moveItem(at: 0, to: 3)
      try f.adapter.deleteItem(id: "x")
      try f.adapter.moveItem(at: 2, to: 0)
    }
    #expect(f.store.revision == revision)
    #expect(f.changes.isEmpty)
    try f.expect("a b c")
  }

  @Test(arguments: cases) func refusesBadInput(backend: Backend, sort: Sort) throws {
    let f = try Fixture(backend, sort)
    let outOfRange: [() throws -> Any] = [
      { try f.adapter.insertItem(Row("x"), at: 4) }, { try f.adapter.insertItem(Row("x"), at: -1) },
      { try f.adapter.deleteItem(at: 3) },
      { try f.adapter.deleteItems(at: [0, .max]) }, { try f.adapter.moveItem(at: 0, to: 3) },
      { try f.adapter.moveItem(at: .min, to: .max) },
      { try f.adapter.updateItem(Row("a"), at: 3) }, { try f.adapter[2..<4] }, { try f.adapter[0...Int.max] },
      { try f.adapter[9...] },
      { try f.adapter.reloadItems([], at: 4...) }, { try f.adapter.slice(named: "n", range: -1..<1) },
    ]
    for edit in outOfRange { #expect(failure(edit)?.code == .outOfRange) }
    #expect(failure { try f.adapter.appendItem(Row("b")) }?.code == .duplicateID)
    #expect(failure { try f.adapter.reload(items: rows("x y x")) }?.message.contains("\"x\"") == true)
    #expect(failure { try f.adapter.modifyItem(id: "zz") { _ in } }?.code == .notFound)
    if sort != .list { #expect(failure { try f.adapter.reload(items: rows("a after")) }?.code == .duplicateID) }
    #expect(f.changes.isEmpty)
    try f.expect("a b c")
  }

  @Test(arguments: cases) func aBatchIsOneCommitAndReadsSeeItsDraft(backend: Backend, sort: Sort) throws {
    let f = try Fixture(backend, sort)
    try f.batch {
      try f.adapter.appendItem(Row("x"))
      try f.adapter.deleteItem(at: 0)
      #expect(f.adapter.text == "b c x")
      #expect(failure { try f.adapter.insertItems(rows("y b"), at: 0) }?.code == .duplicateID)
      try f.adapter.updateItem(Row("b", "new"), at: 0)
      #expect(f.changes.isEmpty)
    }
    #expect(f.changes.map(\.changeSet) == [ChangeSet(removals: [0], insertions: [2], updates: [0])])
    try f.expect("b c x")
  }

  @Test(arguments: cases) func aFailedBatchLeavesEverythingAsItWas(backend: Backend, sort: Sort) throws {
    let f = try Fixture(backend, sort)
    let inner = try f.adapter[1..<3]
    #expect(throws: TimedOut.self) {
      try f.batch {
        try f.adapter.reload(items: rows("x a"))
        try inner.appendItem(Row("y"))
        throw TimedOut()
      }
    }
    #expect(inner.text == "b c")
    try f.expect("a b c")
    // This one fails only at the commit.
    try f.store.edit { try $0.insert(newItems("x"), into: f.target, at: .after("a")) }
    #expect(
      failure {
        try f.batch {
          try f.adapter.reload(items: rows("c"))
          try f.adapter.appendItem(Row("after"))
          try f.adapter.appendItem(Row("after"))
        }
      } != nil)
    #expect(
      failure {
        try f.batch {
          try f.adapter.deleteItem(at: 1)
          try f.adapter.appendItem(Row("x"))
        }
      }?.code == .duplicateID)
    try f.adapter.refresh()
    try f.expect("a x b c")
    #expect(inner.text == "b c")
  }

  @Test(arguments: cases) func anEditInsideACallbackShowsInItsTurn(backend: Backend, sort: Sort) throws {
    let f = try Fixture(backend, sort)
    let (first, second) = (Owner(), Owner())
    var seen: [String] = []
    f.adapter.subscribe(
      first,
      onChange: { _ in
        guard f.adapter.count == 4 else { return }
        try! f.adapter.appendItem(Row("y"))
        try! f.adapter.appendItem(Row("z"))
        #expect(failure { try f.adapter.appendItem(Row("y")) }?.code == .duplicateID)
        seen.append("first: " + f.adapter.text)
      })
    f.adapter.subscribe(second, onChange: { _ in seen.append(f.adapter.text) })
    try f.adapter.appendItem(Row("x"))
    #expect(seen == ["first: a b c x", "a b c x", "a b c x y", "a b c x y z"])
    try f.expect("a b c x y z")
    for owner in [first, second] { f.adapter.unsubscribe(owner) }
  }

  @Test(arguments: cases) func anIndexMeansWhatTheCallerSaw(backend: Backend, sort: Sort) throws {
    let f = try Fixture(backend, sort)
    func meanwhile(_ body: (ListWriter) throws -> Void) throws { try f.store.edit(body) }
    try meanwhile { try $0.insert(newItems("p"), into: f.target, at: .after("a")) }
    try f.adapter.deleteItem(at: 1)
    try f.expect("a p c")
    try meanwhile { try $0.remove(.id("p"), from: f.target) }
    try f.adapter.insertItem(Row("x"), at: 2)
    try f.expect("a x c")
    try meanwhile { try $0.remove(.id("a"), from: f.target) }
    try f.adapter.insertItem(Row("y"), at: 1)
    try f.expect("y x c")
    try meanwhile { try $0.remove(.id("x"), from: f.target) }
    #expect(failure { try f.adapter.updateItem(Row("x", "new"), at: 1) }?.code == .notFound)
    #expect(failure { try f.adapter.moveItem(at: 1, to: 0) }?.code == .notFound)
    try f.adapter.deleteItem(at: 1)
    try f.expect("y c")
    try meanwhile { try $0.insert(newItems("q"), into: f.target, at: .before("c")) }
    try meanwhile { try $0.move(.id("q"), in: f.target, to: .after("c")) }
    try meanwhile { try $0.update(.id("y"), in: f.target, value: Row("y", "1").json) }
    try f.batch {
      try f.adapter.appendItem(Row("end"))
      try f.adapter.modifyItem(id: "y") { $0.title += "2" }
    }
    try f.expect("y c q end")
    #expect(f.adapter[0]?.title == "12")
    try meanwhile { try $0.insert(newItems("r"), into: f.target, at: .after("y")) }
    try f.adapter.reload(items: rows("c y"))
    try f.expect("c y r")
    try f.adapter.reload(items: rows("c y"))
    try f.expect("c y")

    #expect(f.changes.map(\.revision) == f.changes.map(\.revision).sorted())
  }

  @Test(arguments: cases) func anUndecodableRowKeepsItsPlace(backend: Backend, sort: Sort) throws {
    let f = try Fixture(backend, sort)
    var errors: [ListDBError] = []
    f.adapter.subscribe(f, onError: { errors.append($0) })
    try f.store.edit {
      try $0.insert(
        [NewItem(id: "bad", value: 7), NewItem(id: "liar", value: Row("other").json)], into: f.target, at: .after("a"))
    }
    try f.adapter.refresh()
    try f.expect("a bad liar b c")
    #expect(errors.map(\.code) == [.undecodable, .undecodable])
    #expect(f.adapter.count == 5 && f.adapter[1] == nil && f.adapter.items == rows("a b c"))
    #expect(f.adapter.entries.map { $0.error != nil } == [false, true, true, false, false])
    #expect(failure { try f.adapter.modifyItem(id: "bad") { _ in } }?.code == .undecodable)
    try f.adapter.reload(items: rows("c a"))
    try f.expect("c a bad liar")
    try f.adapter.reload(items: [])
    try f.expect("bad liar")
  }

  @Test(arguments: cases) func aReloadLeavesEqualItemsAsTheyAreStored(backend: Backend, sort: Sort) throws {
    let f = try Fixture(backend, sort)
    let stored: JSON = ["title": "", "extra": 1, "id": "b"]
    try f.store.edit { try $0.update(.id("b"), in: f.target, value: stored, kind: "k") }
    try f.adapter.reload(items: rows("b a"))
    #expect(f.adapter.entries[0].value.text == stored.text && f.adapter.entries[0].kind == "k")
  }

  @Test(arguments: cases) func releasedSubscribersAreNeverCalled(backend: Backend, sort: Sort) throws {
    let f = try Fixture(backend, sort)
    var calls: [String] = []
    var owner: Owner? = Owner()
    var slice: ListSliceAdapter<Row>? = try f.adapter[0..<3]
    weak let released = slice
    let quitter = Owner()
    f.adapter.subscribe(owner!, onResize: { _, _ in calls.append("owner") })
    slice?.subscribe(f, onResize: { _, _ in calls.append("slice") })
    f.adapter.subscribe(quitter, onResize: { _, _ in calls.append("quitter") })
    try f.adapter.deleteItem(at: 1)
    (owner, slice) = (nil, nil)
    f.adapter.unsubscribe(fromResize: quitter)
    try f.adapter.deleteItem(at: 1)
    #expect(calls == ["owner", "slice", "quitter"])
    #expect(released == nil)
  }

  @Test(arguments: cases) func isObservable(backend: Backend, sort: Sort) throws {
    let f = try Fixture(backend, sort)
    let fired = Locked(0)
    withObservationTracking {
      _ = f.adapter.items
    } onChange: {
      fired.withLock { $0 += 1 }
    }
    try f.adapter.appendItem(Row("x"))
    #expect(fired.withLock { $0 } == 1)
  }

  @Test(arguments: cases) func hearsOtherWritersByItself(backend: Backend, sort: Sort) async throws {
    let f = try Fixture(backend, sort)
    try f.store.edit { try $0.insert(newItems("x"), into: f.target, at: .after("b")) }
    try await settle { f.adapter.count == 4 && f.list.index(of: "x") != nil }
    try f.expect("a b x c")
  }
}
