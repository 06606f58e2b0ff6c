import Foundation
import ListDB
import ListDBTestModel
import Testing

@testable import ListDBTestHarness

/// Batches across a store's adapters, blocking and not.
@MainActor
struct StoreBatchTests {
  struct Failure: Error {}

  let sandbox = try! Sandbox()
  let store: ListStore
  let list: ListAdapter<Row>

  init() throws {
    store = try sandbox.store()
    list = try ListAdapter(store: store, list: "l", initialItems: rows("a b c"))
  }

  /// Another writer, which makes an edit and keeps the lock until it is told to go on.
  func holdLock(_ edit: @escaping @Sendable (ListWriter) throws -> Void = { _ in }) throws -> () -> Void {
    let (other, held, release) = (try sandbox.store(), DispatchSemaphore(value: 0), DispatchSemaphore(value: 0))
    Thread.detachNewThread {
      try! other.edit { writer in
        try edit(writer)
        held.signal()
        release.wait()
      }
    }
    held.wait()
    return { release.signal() }
  }

  /// Returns once the batch's closure has run.
  func start(_ updates: @escaping @MainActor () throws -> Void, in other: ListStore? = nil) async -> Task<
    Void, any Error
  > {
    var hasRun = false
    let task = Task {
      try await (other ?? store).performBatchUpdates {
        hasRun = true
        try updates()
      }
    }
    while !hasRun { await Task.yield() }
    return task
  }

  @Test func aDragBetweenListsCommitsWholeOrNotAtAll() throws {
    let archive = try ListAdapter<Row>(store: store, list: "archive")
    let subscribers = [Subscriber(list), Subscriber(archive)]
    func drag(thenThrow: Bool) throws {
      try store.performBatchUpdates {
        try archive.appendItem(list[1]!)
        try list.performBatchUpdates { try $0.deleteItem(at: 1) }
        #expect(list.text == "a c" && archive.text == "b")
        if thenThrow { throw Failure() }
      }
    }
    #expect(throws: Failure.self) { try drag(thenThrow: true) }
    #expect(list.text == "a b c" && archive.isEmpty && store.revision == 1)
    try drag(thenThrow: false)
    #expect(subscribers.map(\.copy) == [rows("a c"), rows("b")] && store.revision == 2)

    // The draft has no objection, and the store has.
    try sandbox.listdb("add", "archive", "--value-json", Row("a").json.text)
    let error = failure {
      try store.performBatchUpdates {
        try list.deleteItem(id: "a")
        try archive.appendItem(Row("a"))
      }
    }
    #expect(try error?.code == .duplicateID && store.text() == "a c")
  }

  @Test func anItemMovesBetweenAdaptersAsItIsStoredByThen() async throws {
    let (archive, lazy) = try (
      ListAdapter<Row>(store: store, list: "archive"), LazyListAdapter<Row>(store: store, target: "l")
    )
    let release = try holdLock { writer in
      try writer.merge(["extra": 1], into: .id("a"), in: "l")
      try writer.remove(.id("c"), from: "l")
    }
    let tasks = [
      await start { try list.modifyItem(id: "a") { $0.title = "edited" } },
      await start { try list.moveItem(id: "a", into: archive) },
      await start { try lazy.moveItem(id: "b", into: archive, at: 0) },
      await start { try list.moveItem(id: "c", into: archive) },
    ]
    release()
    #expect(await #expect(throws: ListDBError.self) { try await tasks[3].value }?.code == .notFound)
    #expect(
      list.isEmpty && archive.entries.map(\.value) == [Row("b").json, ["id": "a", "title": "edited", "extra": 1]])

    try list.appendItem(Row("b"))
    #expect(failure { try archive.moveItem(id: "b", into: lazy) }?.code == .duplicateID)
    #expect(failure { try archive.moveItem(id: "a", into: ListAdapter()) }?.code == .misuse)
    try archive.moveItem(id: "a", into: list.section("new"))
    #expect(archive.text == "b" && list.section("new").text == "a")
  }

  @Test func everySortOfAdapterJoins() throws {
    try store.edit { for name in ["w", "z"] { try $0.insert(newItems("a b c"), into: Target(name)) } }
    let (window, lazy) = try (
      ListWindow<Row>(store: store, list: "w", extent: .last(2)), LazyListAdapter<Row>(store: store, target: "z")
    )
    let (slice, results) = (try list[0..<1], list.results(where: { $0.id != "a" }))
    var (hints, completions) = ([Bool](), 0)
    for adapter in [window, lazy, list] as [any ListAdapterOutput<Row>] {
      adapter.subscribe(store, onChange: { hints.append($0.animated) })
    }
    let idle = try ListAdapter<Row>(store: store, list: "idle")
    try store.performBatchUpdates(animated: false) {
      try window.deleteItem(at: 1)
      try lazy.deleteItem(at: 0)
      try lazy.deleteItem(at: 1)
      try slice.appendItem(Row("x"))
      try results.deleteItem(at: 1)
      try idle.performBatchUpdates {
        try $0.deleteItem(id: "none")
      } completion: {
        completions += 1
      }
      try? store.performBatchUpdates {
        try list.deleteItem(at: 0)
        try window.appendItem(Row("never"))
        throw Failure()
      }
    }
    #expect([window.text, lazy.text, list.text, slice.text] == ["a b", "c", "a x b", "a x"])
    #expect(store.revision == 3 && hints == [false, false, false] && completions == 1)
  }

  @Test func whatCannotWorkIsMisuse() throws {
    let other = try ListAdapter<Row>(store: store, list: "other")
    let write = { try store.write { try $0.insert(newItems("x"), into: "other") } }
    #expect(failure { try store.performBatchUpdates(write) }?.code == .misuse)
    #expect(failure { try list.performBatchUpdates { _ in try write() } }?.code == .misuse)
    #expect(failure { try list.modifyItem(id: "a") { _ in try write() } }?.code == .misuse)
    #expect(
      failure {
        try store.performBatchUpdates { try list.modifyItem(id: "a") { _ in try other.appendItem(Row("x")) } }
      }?.code == .misuse)
    #expect(failure { try store.performBatchUpdates { try list.undo() } }?.code == .misuse)
    #expect(store.revision == 1)
  }

  @Test func batchesWaitOffTheMainActorAndCommitInOrder() async throws {
    let (slice, subscriber) = (try list[1..<2], Subscriber(list))
    let release = try holdLock { try $0.insert(newItems("theirs"), into: "l", at: .index(0)) }
    let tasks = [
      await start { try list.deleteItem(at: 0) },
      await start { try list.insertItem(Row("x"), at: 3) },
      await start { try list.modifyItem(id: "x") { $0.title += "1" } },
      await start { try list.modifyItem(id: "x") { $0.title += "2" } },
      await start { try list.moveItem(at: 2, to: 1) },
      await start { try slice.appendItem(Row("y")) },
    ]
    // The main actor has got here with the lock still held.
    #expect(list.text == "a b c")
    release()
    for task in tasks { try await task.value }
    #expect(list.text == "theirs c b y x" && list.item(id: "x")?.title == "12")
    #expect(slice.text == "b y" && subscriber.copy == list.items && store.revision == 8)
  }

  @Test func anIndexKeepsItsMeaningWhileLaterCommitsAreShown() async throws {
    try list.reload(items: (0..<200).map { Row("\($0)") })
    try list.addSection("s")
    let (window, lazy) = try (
      ListWindow<Row>(store: store, list: "l", extent: .range(190..<195)),
      LazyListAdapter<Row>(store: store, target: "l")
    )
    let release = try holdLock { writer in
      try writer.remove(ranges: [0..<5, 130..<150], from: "l")
      try writer.addSection("l/first", at: 0)
    }
    let tasks = [
      await start { try list.deleteItem(at: 5) }, await start { try lazy.insertItem(Row("x"), at: 150) },
      await start { try window.insertItem(Row("y"), at: 0) }, await start { try list.addSection("t", at: 1) },
    ]
    release()
    for task in tasks { try await task.value }
    #expect(list[0]?.id == "6" && list.index(of: "x") == list.index(of: "129")! + 1)
    #expect(list.index(of: "y") == list.index(of: "189")! + 1 && list.sections.map(\.id) == ["first", "", "t", "s"])
  }

  @Test func anEditComesAfterItsOwnProcessesUnshownOnes() async throws {
    let release = try holdLock()
    let tasks = [
      await start { try list.updateItem(Row("a", "typed")) }, await start { try list.updateItem(Row("a")) },
      await start { try list.moveItem(at: 1, to: 2) }, await start { try list.moveItem(at: 1, to: 1) },
      await start {
        // No earlier batch names this id, so the draft can tell.
        #expect(failure { try list.appendItem(Row("c")) }?.code == .duplicateID)
        try list.appendItem(Row("x"))
      },
    ]
    release()
    for task in tasks { try await task.value }
    #expect(list.items == rows("a b c x"))
  }

  @Test func aBlockingEditDoesNotOvertakeAndKeepsItsIndex() async throws {
    let release = try holdLock()
    let tasks = [await start { try list.insertItem(Row("x"), at: 0) }, await start { try list.appendItem(Row("y")) }]
    release()
    func blockingEdits() throws {
      try list.deleteItem(at: 0)
      try list.appendItem(Row("z"))
    }
    try blockingEdits()
    #expect(list.text == "x b c y z")
    for task in tasks { try await task.value }
    #expect(store.revision == 5)
  }

  @Test func aWriteOnTheMainActorDoesNotDeadlockWithABatch() async throws {
    for number in 0..<20 {
      let task = await start { try list.appendItem(Row("batch\(number)")) }
      usleep(UInt32(number * 100))
      try { try store.write { try $0.insert(newItems("write\(number)"), into: "l") } }()
      #expect(list.ids.suffix(2) == ["batch\(number)", "write\(number)"])
      try await task.value
    }
    #expect(list.count == 43)
  }

  @Test func aFailureTimeOutOrCancellationCostsOnlyItsOwnBatch() async throws {
    let hasty = try sandbox.store(timeout: 0.05)
    let other = try ListAdapter<Row>(store: hasty, list: "l")
    let release = try holdLock { try $0.remove(.id("a"), from: "l") }
    let tasks = [
      await start { try list.deleteItem(id: "b") }, await start { try list.updateItem(Row("a", "gone"), at: 0) },
      await start { try list.deleteItem(id: "c") }, await start { try list.appendItem(Row("x")) },
    ]
    for number in [2, 0] {
      tasks[number].cancel()
      await #expect(throws: CancellationError.self) { try await tasks[number].value }
    }
    let late = await start({ try other.appendItem(Row("late")) }, in: hasty)
    #expect(await #expect(throws: ListDBError.self) { try await late.value }?.code == .busy)
    release()
    #expect(await #expect(throws: ListDBError.self) { try await tasks[1].value }?.code == .notFound)
    try await tasks[3].value
    #expect(list.text == "b c x")
  }

  @Test(arguments: Backend.allCases) func mixedCallsKeepTheirOrder(backend: Backend) async throws {
    let list = try backend.list(in: sandbox)
    let (slice, subscriber) = (try list[0..<0], Subscriber(list))
    var (random, tasks) = (Random(seed: 1), [Task<Void, any Error>]())
    for number in 0..<300 {
      let edit: @MainActor () throws -> Void = { try slice.appendItem(Row("\(number)")) }
      if random.chance(15) { try edit() } else { tasks.append(await start(edit, in: list.store)) }
      if random.chance(30) { try await Task.sleep(for: .microseconds(random.below(1500))) }
      if random.chance(10) { try list.refresh() }
    }
    for task in tasks { try await task.value }
    #expect(slice.items.map(\.id) == (0..<300).map(String.init) && subscriber.copy == slice.items)
  }
}
