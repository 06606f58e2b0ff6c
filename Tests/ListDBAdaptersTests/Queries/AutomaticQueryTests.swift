import Foundation
import ListDB
import ListDBTestModel
import Testing

@testable import ListDBStore
@testable import ListDBTestHarness

/// Queries that the store keeps by their definition, and those that go by the clock.
@MainActor
struct AutomaticQueryTests {
  struct Todo: ListItem {
    let id: String
    var isDone = false
    var due: Date?
  }

  let sandbox = try! Sandbox()
  let todos = TypedList<Todo>("todos")
  var open: TypedQuery<Todo> { todos.query(where: #Predicate { !$0.isDone }) }
  var overdue: TypedQuery<Todo> {
    todos.query(where: #Predicate { $0.due?.timeIntervalSinceNow ?? 1 <= 0 }, sortedBy: \.due)
  }

  func queryCount(in store: ListStore) throws -> Int { try store.read { try $0.queries().count } }

  @Test func eachDefinitionHasItsOwnListWhichAllShare() throws {
    let (store, other) = try (sandbox.store(), ListStore(path: sandbox.db, readOnly: true))
    let rows = try LazyListAdapter(store: store, query: open)
    let revision = store.revision
    let (same, all) = try (
      ListWindow(store: other, query: open, extent: .last(5)), ListAdapter(store: other, query: todos.query())
    )
    #expect(try store.revision == revision + 1 && queryCount(in: store) == 2)
    try sandbox.listdb("add", "todos", "--value-json", #"{"id":"a","isDone":false}"#, #"{"id":"b","isDone":true}"#)
    try rows.refresh()
    try same.refresh()
    #expect([rows.text, same.text, all.text] == ["a", "a", "a b"])
    try rows.modifyItem(id: "a") { $0.isDone = true }
    #expect(try rows.isEmpty && store.check() == [])
  }

  @Test func itIsNoListOfTheUsers() throws {
    let store = try sandbox.store()
    let rows = try ListAdapter(store: store, query: open)
    try rows.appendItem(Todo(id: "a"))
    let name = try store.read { try $0.queries()[0].name }
    try sandbox.shell("listdb tail --json --from 0 --no-follow | listdb replay --db copy.db; listdb recover saved.db")
    let outputs = try sandbox.shell(
      "listdb lists; listdb tail --json --snapshot --no-follow; listdb log; listdb lists --db copy.db; listdb lists --db saved.db"
    )
    #expect(outputs.contains("todos") && !outputs.contains(name))
    #expect(try sandbox.attempt("query", "set", name, "--where", "true").status == 1)
    #expect(try sandbox.attempt("add", name + "x", "hidden").status == 1)
    try store.write { try $0.rename("todos", to: "old") }
    #expect(try ListAdapter(store: store, query: open).isEmpty && rows.text == "a")
  }

  @Test func oneThatHasGoneUnusedIsDroppedAndComesBackForWhoeverHoldsIt() throws {
    let store = try sandbox.store()
    try store.write { try $0[todos].insert(Todo(id: "a")) }
    let rows = try ListAdapter(store: store, query: open)
    _ = try ListAdapter(store: store, query: todos.query(search: "x"))
    try sandbox.tamper("UPDATE alarms SET time = 0")
    try sandbox.listdb("add", "other", "x")
    #expect(try Connection(path: sandbox.db).sql("SELECT count(*) FROM queries").number() == 0)
    for lease in store.upkeep.withLock({ $0.leases.compactMap(\.object) }) { lease.giveBackTurn() }
    try rows.refresh()
    #expect(try rows.text == "a" && queryCount(in: store) == 1 && store.check() == [])

    // The first thing that the holder does may be a write, or the upkeep itself.
    try sandbox.tamper("UPDATE alarms SET time = 0")
    try sandbox.listdb("add", "other", "y")
    for lease in store.upkeep.withLock({ $0.leases.compactMap(\.object) }) { lease.giveBackTurn() }
    try rows.appendItem(Todo(id: "b"))
    try sandbox.tamper("UPDATE alarms SET time = 0")
    #expect(try store.text("todos") == "a b" && rows.text == "a b" && queryCount(in: store) == 1)
  }

  @Test(arguments: Backend.allCases) func followersHearWhenTheTimeComes(backend: Backend) async throws {
    let (store, owner) = (try backend.store(in: sandbox), Owner())
    let rows = try await ListAdapter.open(store: store, query: overdue)
    var heard: [Date] = []
    rows.subscribe(owner, onResize: { _, _ in heard.append(Date()) })
    let due = Date() + 0.3
    try await store.write { [todos] in
      try $0[todos].insert([Todo(id: "never"), Todo(id: "later", due: due + 999), Todo(id: "soon", due: due)])
    }
    try await settle { rows.text == "soon" }
    #expect(try heard.count == 1 && heard[0] >= due && store.check() == [])
  }

  @Test func aReaderIsRightWithoutAnyFollowerEvenIfItCannotWrite() throws {
    let (store, reader) = try (sandbox.store(), ListStore(path: sandbox.db, readOnly: true))
    let due = Date() + 0.3
    try store.write { writer in
      try writer.setQuery(
        "overdue",
        to: {
          try writer.create(todos)
          return overdue
        }())
      try writer[todos].insert([Todo(id: "b", due: due + 0.01), Todo(id: "a", due: due), Todo(id: "c", due: due + 999)])
    }
    let revision = store.revision
    try store.write { writer in
      try wait { Date() > due + 0.02 }
      // The lock is taken, and this transaction changes nothing.
      #expect(try reader.text("overdue") == "a b" && reader.read { try $0.index(of: "b", in: "overdue") } == 1)
      #expect(try writer.count(of: "overdue") == 2 && reader.check() == [])
    }
    #expect(try sandbox.listdb("count", "overdue") == "2\n" && store.revision == revision + 1 && store.check() == [])
  }

  @Test func aClockThatIsSetBackIsFollowed() throws {
    let store = try sandbox.store()
    try store.write { try $0[todos].insert([Todo(id: "a", due: Date() + 999), Todo(id: "b", due: Date() - 9)]) }
    try store.write { writer in
      writer.transaction.knownTime = Date().timeIntervalSinceReferenceDate + 9999
      try writer.setQuery("overdue", to: overdue)
      #expect(try writer.count(of: "overdue") == 2)
    }
    #expect(try store.text("overdue") == "b" && store.check() == [])
  }

  @Test func soIsOneThatWasAheadWhenAnItemWasPassedOver() throws {
    let store = try sandbox.store()
    let upcoming = try ListAdapter(
      store: store, query: todos.query(where: #Predicate { $0.due?.timeIntervalSinceNow ?? 0 > 0 }))
    try store.write { writer in
      writer.transaction.knownTime = Date().timeIntervalSinceReferenceDate + 9999
      try writer[todos].insert(Todo(id: "a", due: Date() + 999))
    }
    try upcoming.refresh()
    #expect(try upcoming.text == "a" && store.check() == [])
  }

  /// Each transaction is told a later time, so no test waits for a day.
  @Test(arguments: 0..<scaled(3, 60)) func itIsRightAtEveryTime(seed: Int) throws {
    var (random, store) = (Random(seed: seed), ListStore.inMemory())
    let start = (Date().timeIntervalSinceReferenceDate / 86_400).rounded(.up) * 86_400
    let condition = random.pick([
      "due <= now + 2h and due > now - 1d", "due = today + 1d or due < today - 1d", "not due in (today, now)",
    ])
    let query = try QueryText(
      source: "todos", condition: condition, sort: "due", group: "day(due)", zone: "America/New_York"
    ).parse()
    try store.write {
      try $0.create(todos)
      try $0.setQuery("q", to: query)
    }
    var now = start
    try store.write { writer in
      for step in 0..<120 {
        now += Double(random.below(4)) * 3600
        writer.transaction.knownTime = now
        try writer.transaction.session.alarms.forEachDue(by: now) { name, key in
          let stored = try writer.transaction.catalog.query(named: name)!
          stored.backlog.note(key)
          writer.transaction.queriesBehind[Key(name)] = stored
        }
        let (id, due) = (
          "\(random.below(25))", Date(timeIntervalSinceReferenceDate: now + Double(random.below(100) - 30) * 3600)
        )
        if random.chance(15) {
          try writer[todos].remove(id: id)
        } else if step % 3 > 0 {
          try writer[todos].upsert(Todo(id: id, due: due))
        }
        let source = try writer.list("todos")
        let fresh = try StoredQueryRules(of: QueryEvaluator(query, now: now), from: source).freshResult()
        let (shown, expected) = try (writer.items(in: "q").map(\.id), fresh.keys.map(source.record).map(\.id))
        try #require(shown == expected, "step \(step)")
      }
    }
  }

  @Test func todayGoesByTheCalendar() throws {
    let store = ListStore.inMemory()
    let days = [-1, 0, 7, 8].map {
      Todo(id: "\($0)", due: Calendar.current.date(byAdding: .day, value: $0, to: Date()))
    }
    try store.write { try $0[todos].insert(days) }
    let week = todos.query(
      where: #Predicate { if let due = $0.due { (0...7).contains(due.daysFromToday) } else { false } })
    #expect(
      try ListAdapter(store: store, query: week).text == "0 7" && days.map(\.due!.daysFromToday) == [-1, 0, 7, 8])
    #expect(failure { try ListAdapter(store: store, list: todos).results(matching: week) }?.code == .invalidInput)
  }
}
