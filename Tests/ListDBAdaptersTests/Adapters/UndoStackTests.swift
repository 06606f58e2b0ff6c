import Foundation
import ListDB
import ListDBTestModel
import Observation
import Testing

@testable import ListDBTestHarness

@MainActor
struct UndoStackTests {
  let sandbox = try! Sandbox()

  @Test(arguments: 0..<scaled(6, 100)) func oneAuthorGetsEveryStateBackExactly(seed: Int) throws {
    let store = ListStore.inMemory()
    try store.limitSmallCommits(to: seed % 2 * 2048)
    try store.setRetention(commits: 1)
    let (history, subscriber) = (ListUndoStack(store: store), Subscriber(try ListAdapter<Row>(store: store, list: "l")))
    var (generator, model, states) = (EditGenerator(seed: seed), Model(), [Model()])
    while states.count <= 100 {
      let edits = generator.transaction(on: &model)
      if try store.commit({ try $0.apply(edits) }).changed { states.append(model) }
    }
    for state in states.reversed().dropFirst() {
      try history.undo()
      try #require(try store.model() == state && subscriber.copy == state.rows(), "seed \(seed)")
    }
    #expect(!history.canUndo && failure { try history.undo() }?.code == .nothingToUndo)
    for state in states.dropFirst() {
      try history.redo()
      try #require(try store.model() == state, "seed \(seed)")
    }
    #expect(try !history.canRedo && store.check().isEmpty)
  }

  /// What one author has done, noted from the feed.
  struct Work {
    var (inserted, removed, moved, parts) = (Set<String>(), Set<String>(), Set<String>(), Set<String>())

    mutating func note(_ change: ListChange, by edits: [JSON]) {
      let arrivals = Set(change.insertions).subtracting(change.moves.map(\.to))
      inserted.formUnion(change.items.filter { arrivals.contains($0.index) }.map(\.id))
      removed.formUnion(change.removed.map(\.id))
      let movers = Set(change.moves.map(\.to))
      moved.formUnion(change.items.filter { movers.contains($0.index) }.map(\.id))
      for edit in edits where edit["op"]!.string!.contains("S") { parts.insert(edit["target"]!.string!) }
    }
  }

  @Test(arguments: 0..<scaled(12, 300)) func undoingOneAuthorKeepsTheOthersWork(seed: Int) throws {
    let stores = try [sandbox.store(), sandbox.store()]
    let (history, feed) = (ListUndoStack(store: stores[0]), try ListFeed(store: stores[0], target: "l"))
    var (generators, random) = ([EditGenerator(seed: seed), EditGenerator(seed: seed + 1000)], Random(seed: seed))
    var work = [Work(), Work()]
    for number in 0..<80 {
      let author = random.below(2)
      var model = try stores[author].model()
      // An update sets one of three fields to a value that says who wrote it.
      let edits = generators[author].transaction(on: &model).elements!.map { edit in
        let patch = JSON(members: [(random.pick(["x", "y", "z"]), [JSON(int: author), JSON(int: number)])])
        return edit["op"] == "update" ? edit.merging(["value": .null]).merging(["value": patch, "merge": true]) : edit
      }
      try stores[author].edit { try $0.apply(JSON(elements: edits)) }
      for change in try feed.poll() { work[author].note(change, by: edits) }
    }
    func read() throws -> (model: Model, items: [StoredItem]) {
      try stores[0].read { try (Model($0), $0.exists("l") ? $0.items(in: "l") : []) }
    }
    let before = try read()
    while history.canUndo { try history.undo() }
    let after = try read()

    let (mine, theirs, left) = (work[0], work[1], Set(after.items.map(\.id)))
    let theirItems = before.items.filter { theirs.inserted.contains($0.id) }
    // An item that they have changed since stays, for that change.
    let changedByThem = after.items.filter { item in ["x", "y", "z"].contains { item.value[$0]?.elements?.first == 1 } }
    #expect(
      left.subtracting(changedByThem.map(\.id)).isDisjoint(with: mine.inserted)
        && left.isDisjoint(with: theirs.removed), "seed \(seed)")
    #expect(left.isSuperset(of: theirItems.map(\.id)), "seed \(seed)")
    for item in theirItems {
      let now = after.items.first { $0.id == item.id }?.value
      for field in ["x", "y", "z"] where item.value[field]?.elements?.first == 1 {
        #expect(now?[field] == item.value[field], "seed \(seed)")
      }
    }
    let still = Set(theirItems.map(\.id)).subtracting(mine.moved)
    func order(_ items: [StoredItem]) -> [String: [String]] {
      Dictionary(grouping: items.filter { still.contains($0.id) }, by: \.section).mapValues { $0.map(\.id) }
    }
    #expect(order(before.items) == order(after.items), "seed \(seed)")
    let theirParts = theirs.parts.subtracting(mine.parts).intersection(before.model.targets.map(\.description))
    #expect(theirParts.subtracting(["l/"]).isSubset(of: after.model.targets.map(\.description)), "seed \(seed)")

    while history.canRedo { try history.redo() }
    #expect(try read() == before && stores[0].check().isEmpty, "seed \(seed)")
  }

  @Test func aReorderIsUndoneWhileADaemonWritesProgress() throws {
    let queue = try ListAdapter(store: sandbox.store(), list: "l", initialItems: rows("a b c"))
    try queue.store.setRetention(commits: 2)
    let history = ListUndoStack(store: queue.store)
    try queue.moveItem(at: 2, to: 0)
    try queue.modifyItem(id: "c") { $0.title = "mine" }
    for progress in 1...5 { try sandbox.listdb("set", "l", "--id", "c", "--merge", #"{"progress":\#(progress)}"#) }
    #expect(try history.undo() && history.undo() && queue.text == "a b c")
    #expect(queue.entries[2].value == ["id": "c", "title": "", "progress": 5])
  }

  @Test func whatAnotherHasChangedSinceStays() throws {
    let (store, other) = try (sandbox.store(), sandbox.store())
    let list = try ListAdapter(store: store, list: "l", initialItems: rows("a b c d"))
    let history = ListUndoStack(store: store)
    try list.appendItem(Row("x"))
    try list.deleteItem(id: "x")
    try list.modifyItem(id: "a") { $0.title = "mine" }
    try list.moveItem(at: 3, to: 0)
    try other.edit { writer in
      try writer.insert(newItems("x"), into: "l")
      try writer.merge(["title": "theirs"], into: .id("a"), in: "l")
      try writer.move(.id("d"), in: "l", to: .index(2))
    }
    #expect(try (0..<4).map { _ in try history.undo() } == [false, false, false, false])
    #expect(list.text == "a b d c x" && list[0]?.title == "theirs" && !history.canUndo && !history.canRedo)
  }

  @Test func anAddedItemStaysIfAnotherHasChangedIt() throws {
    let list = try ListAdapter(store: sandbox.store(), list: "l", initialItems: rows("a"))
    let history = ListUndoStack(store: list.store)
    try list.appendItems(rows("b c"))
    try sandbox.listdb("set", "l", "--id", "b", "--merge", #"{"progress":5}"#)
    #expect(try history.undo() && list.text == "a b" && list.entries[1].value["progress"] == 5)
    #expect(try history.redo() && list.text == "a b c")
  }

  @Test func aMoveStaysIfTheSectionThatItLeftIsGone() throws {
    let store = try sandbox.store()
    try store.edit {
      for (id, section) in [("a", "l/s"), ("b", "l/s"), ("c", "l/t")] {
        try $0.insert(newItems(id), into: Target(section))
      }
    }
    let history = ListUndoStack(store: store)
    try store.edit { writer in
      try writer.move(.id("a"), in: "l", to: .end, into: "l/t")
      try writer.move(.id("b"), in: "l", to: .end, into: "m")
    }
    try sandbox.listdb("section", "remove", "l/s")
    #expect(try !history.undo() && store.text() == "c a" && store.text("m") == "b")
  }

  @Test func anItemStaysInItsNewListIfItsIDIsTakenInTheOld() throws {
    let store = try sandbox.store()
    try store.edit { try $0.insert(newItems("a b"), into: "l") }
    let history = ListUndoStack(store: store)
    try store.edit { try $0.move(ranges: [0..<2], in: "l", to: .end, into: "m") }
    try sandbox.listdb("add", "l", "theirs", "--id", "a")
    #expect(try history.undo() && store.text("m") == "a" && Set(store.text().split(separator: " ")) == ["a", "b"])
    #expect(try store.read { try $0.item(.id("a"), in: "l").value } == "theirs")
  }

  @Test func aGroupThatMovedAnItemTakesLaterChangesBack() throws {
    let board = try ListAdapter(store: sandbox.store(), list: "l", initialItems: rows("a"))
    let (archive, history) = (try ListAdapter<Row>(store: board.store, list: "m"), ListUndoStack(store: board.store))
    try history.group {
      try archive.appendItem(Row("a"))
      try board.deleteItem(at: 0)
    }
    try sandbox.listdb("set", "m", "0", "--merge", #"{"title":"theirs"}"#)
    #expect(try history.undo() && archive.isEmpty && board.items == [Row("a", "theirs")])
  }

  @Test func aGroupLosesNoItemOnItsWayBetweenLists() throws {
    let (store, other) = try (sandbox.store(), sandbox.store())
    let (board, archive) = try (
      ListAdapter(store: store, list: "l", initialItems: rows("a")), ListAdapter<Row>(store: store, list: "m")
    )
    let history = ListUndoStack(store: store)
    try history.group {
      try board.appendItem(Row("new"))
      try board.moveItem(id: "new", into: archive)
    }
    try other.edit { try $0.merge(["title": "theirs"], into: .id("new"), in: "m") }
    try history.undo()
    #expect(board.text == "a" && archive.items == [Row("new", "theirs")])
    try history.group {
      try board.deleteItem(id: "a")
      try archive.appendItem(Row("a"))
    }
    try other.edit { try $0.drop("l") }
    #expect(try !history.undo() && archive.text == "new a")
  }

  @Test func groupsIgnoredEditsOtherListsAndTheLimit() throws {
    let list = ListAdapter<Row>()
    let history = ListUndoStack(store: list.store, lists: [list.name], limit: 2)
    try list.appendItem(Row("first"))
    try history.group("Outer") {
      try list.appendItem(Row("a"))
      try history.ignoring { try list.appendItem(Row("synced")) }
      try history.group("Inner") { try list.appendItem(Row("b")) }
    }
    try list.store.edit { try $0.insert(newItems("x"), into: "other") }
    try list.store.commit(dryRun: true) { try $0.drop(list.name) }
    try list.appendItem(Row("c"))
    #expect(try history.undoName == nil && history.undo() && history.undoName == "Outer")
    #expect(try history.undo() && list.text == "first synced" && !history.canUndo && history.redoName == "Outer")
    #expect(try history.redo() && list.text == "first a synced b" && history.canRedo)
    #expect(failure { try list.performBatchUpdates { _ in try history.undo() } }?.code == .misuse)
    try list.deleteItem(at: 0)
    #expect(!history.canRedo && history.canUndo)
    history.removeAll()
    #expect(!history.canUndo)
  }

  @Test func aGroupCoversItsOwnTaskAcrossAwaits() async throws {
    let store = try sandbox.store()
    let (list, history) = (try ListAdapter<Row>(store: store, list: "l"), ListUndoStack(store: store))
    try await history.group {
      try await store.performBatchUpdates { try list.appendItem(Row("a")) }
      try await Task.detached { try store.edit { try $0.insert(newItems("other"), into: "l") } }.value
      try await store.write { try $0.insert(newItems("b"), into: "l") }
    }
    try await history.ignoring { try await store.write { try $0.insert(newItems("synced"), into: "l") } }
    try await history.undo()
    #expect(list.text == "other synced")
    try await history.undo()
    #expect(list.text == "synced" && !history.canUndo)
  }

  @Test func aButtonObservesIt() async throws {
    let list = ListAdapter<Row>()
    let (history, heard) = (ListUndoStack(store: list.store), Locked(false))
    withObservationTracking {
      _ = history.canUndo
    } onChange: {
      heard.withLock { $0 = true }
    }
    try await list.store.write { try $0.insert(newItems("a"), into: "list") }
    try await settle { heard.withLock { $0 } }
    #expect(history.canUndo)
  }

  @Test func aStepOutlivesAFailedUndo() throws {
    let list = try ListAdapter<Row>(store: sandbox.store(), list: "l")
    let history = ListUndoStack(store: list.store)
    try list.appendItem(Row("a"))
    list.store.suspend()
    #expect(failure { try history.undo() }?.code == .suspended)
    list.store.resume()
    #expect(try history.undo() && list.isEmpty)
  }
}
