import ListDB
import ListDBTestModel
import Testing

@testable import ListDBTestHarness

/// Edits through an adapter that lags behind another writer, or behind its own earlier edits.
@MainActor
struct StaleEditTests {
  struct Failure: Error {}

  let sandbox = try! Sandbox()
  let owner = Owner()
  let typed = TypedList<Row>("l")
  let store: ListStore
  let other: ListStore
  let list: ListAdapter<Row>

  init() throws {
    (store, other) = try (sandbox.store(), sandbox.store())
    list = try ListAdapter(store: store, list: typed, initialItems: rows("a b c d"))
  }

  @Test(arguments: [false, true]) func aReloadLeavesWhatItHasNotSeen(asSnapshot: Bool) throws {
    try other.edit { [typed] writer in
      try writer[typed].insert(Row("x"), at: .after("a"))
      try writer[typed].update(Row("b", "theirs"))
      try writer[typed].remove(id: "c")
      try writer.setHeader("theirs", of: typed)
    }
    var snapshot = list.snapshot
    snapshot.sections[0].items = rows("c b a new")
    if asSnapshot { try list.apply(snapshot) } else { try list.reload(items: snapshot.sections[0].items) }
    #expect(list.items == [Row("b", "theirs")] + rows("a x new"))
    #expect(try list.header(as: String.self) == "theirs")
  }

  @Test func aReloadWinsWhereItChangesSomething() throws {
    try other.edit { [typed] writer in
      try writer[typed].update(Row("a", "theirs"))
      try writer[typed].remove(id: "b")
    }
    try list.reload(items: [Row("a", "mine"), Row("b", "mine")])
    #expect(list.items == [Row("a", "mine"), Row("b", "mine")])
  }

  @Test func aReloadOverwritesItsOwnUnshownEdits() throws {
    list.subscribe(
      owner,
      onChange: { [list] _ in
        guard list.count == 3 else { return }
        try! list.appendItem(Row("x"))
        try! list.reload(items: rows("d"))
      })
    try list.deleteItem(at: 0)
    #expect(list.text == "d")
  }

  @Test func aHeaderMergesByField() throws {
    try list.setHeader(["title": "old"])
    try other.edit { try $0.setHeader(["title": "old", "colour": "red"], of: "l") }
    try list.setHeader(["title": "new"])
    #expect(try list.header(as: [String: String].self) == ["title": "new", "colour": "red"])
  }

  @Test func anUpdateThatABatchTakesBackIsGoneThoughNoDraftShowsIt() throws {
    let lazy = try LazyListAdapter(store: store, target: typed)
    try store.performBatchUpdates {
      try lazy.updateItem(Row("a", "typed"))
      try lazy.updateItem(Row("a"))
    }
    #expect(list.items == rows("a b c d"))
  }

  @Test func aClosureThatRefusesAnOutdatedRowGetsTheStoredOne() throws {
    func claim() throws {
      try list.modifyItem(id: "a") { if $0.title == "free" { $0.title = "mine" } else { throw Failure() } }
    }
    try other.edit { [typed] in try $0[typed].update(Row("a", "free")) }
    try store.performBatchUpdates(claim)
    #expect(list[0] == Row("a", "mine"))
    // A row that is as it is stored is refused at once, and so the batch can go on.
    try other.edit { [typed] in try $0[typed].remove(id: "b") }
    try store.performBatchUpdates {
      #expect(throws: Failure.self, performing: claim)
      try list.deleteItem(id: "c")
    }
    #expect(list.text == "a d")
  }

  @Test func aLoopThatWaitsForADeletionToShowIsStopped() throws {
    var errors: [ListDBError.Code?] = []
    list.subscribe(
      owner,
      onChange: { [list] _ in errors.append(failure { while list.count > 4 { try list.deleteItem(at: 0) } }?.code) })
    try list.appendItem(Row("e"))
    #expect(errors == [.misuse, nil] && list.text == "b c d e")
    let lazy = try LazyListAdapter<Row>(store: store, target: list.name)
    let error = failure { try store.performBatchUpdates { while lazy.count > 1 { try lazy.deleteItem(at: 0) } } }
    #expect(error?.code == .misuse && list.count == 4)
  }

  @Test func aSubscriberMayRepeatADeletionForEachCommitThatWasWaiting() throws {
    list.subscribe(owner, onChange: { [list] _ in if list.count > 4 { try! list.deleteItem(at: 0) } })
    for number in 0..<120 { try other.edit { [typed] in try $0[typed].insert(Row("\(number)")) } }
    try list.appendItem(Row("last"))
    #expect(list.text == "117 118 119 last")
  }
}
