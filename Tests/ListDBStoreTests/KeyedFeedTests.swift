import Foundation
import ListDB
import ListDBTestModel
import Testing

@testable import ListDBStore
@testable import ListDBTestHarness

/// The feed names items by their keys, and its readers find the values that those had.
struct KeyedFeedTests {
  let sandbox = try! Sandbox()

  func facts(_ change: ListChange?) -> String {
    guard let change else { return "none" }
    return "\(change.count) \(change.changeSet) \(change.items) \(change.removed) \(change.sectionChanges)"
  }

  func drain(_ feed: ListFeed) throws -> [ListChange] {
    var changes = try feed.poll()
    while !feed.isCaughtUp { changes += try feed.poll() }
    return changes
  }

  func follow(_ change: ListChange, in copy: inout [StoredItem]) throws -> [Row] {
    #expect(change.removed.allSatisfy { copy[$0.index].id == $0.id && copy[$0.index].value == $0.value })
    change.apply(to: &copy)
    return try copy.map { try $0.value.decode() }
  }

  @Test(arguments: 0..<scaled(4, 60)) func everyReaderGetsTheSameHoweverLateItComes(seed: Int) throws {
    let (late, prompt) = (try Backend.allCases[seed % 2].store(in: sandbox), ListStore.inMemory())
    try late.limitSmallCommits(to: [0, 60][seed / 2 % 2])
    try prompt.limitSmallCommits(to: .max)
    let targets: [Target] = ["l", "l/a", "l/", "l@p", "l@q", "sorted"]
    for store in [late, prompt] {
      try store.write { try $0.create("l") }
      try store.write { try $0.setQuery("sorted", to: ListQuery(from: "l", sortedBy: [ListSort("title")])) }
    }
    let laggards = try targets.map { try ListFeed(store: late, target: $0) }
    let prompts = try targets.map { try ListFeed(store: prompt, target: $0) }
    var (heard, heardAtOnce) = (targets.map { _ in [ListChange]() }, targets.map { _ in [ListChange]() })
    var (generator, models) = (EditGenerator(seed: seed), [2: Model()])
    for step in 0..<150 {
      var model = try late.model()
      let undo: JSON = ["op": generator.random.pick(["undo", "undo", "redo"]), "target": "l"]
      let edits = step > 20 && generator.random.chance(15) ? undo : generator.transaction(on: &model)
      let target = generator.random.pick(targets)
      let receipts = [late, prompt].map { try? $0.commit(reporting: target) { try $0.apply(edits) } }
      try #require(facts(receipts[0]?.change) == facts(receipts[1]?.change), "step \(step): \(edits)")
      try #require(late.model() == prompt.model() && late.revision == prompt.revision)
      models[late.revision] = try late.model()
      for number in targets.indices { heardAtOnce[number] += try drain(prompts[number]) }
      for number in targets.indices where generator.random.chance(10) { heard[number] += try laggards[number].poll() }
    }
    for (number, target) in targets.enumerated() {
      let changes = try heard[number] + drain(laggards[number])
      let expected = heardAtOnce[number].map(facts)
      #expect(changes.map(facts) == expected, "\(target)")
      #expect(try drain(ListFeed(store: late, target: target, after: Cursor(revision: 2))).map(facts) == expected)
      guard target.list == "l" else { continue }
      var copy: [StoredItem] = []
      for change in changes { try #require(follow(change, in: &copy) == models[change.revision]?.rows(target)) }
      for _ in 0..<10 {
        let (start, end) = (2 + generator.random.below(models.count), 2 + generator.random.below(models.count))
        var copy = try late.read(atRevision: start) { try $0.exists(target) ? $0.items(in: target) : [] }
        let change = try late.read(atRevision: end) { try $0.changes(in: target, since: start) }
        try #require(follow(change, in: &copy) == models[end]?.rows(target), "\(target), \(start) to \(end)")
      }
    }
    #expect(try late.check() == [] && prompt.check() == [])
  }

  @Test func loadsAndMovesTakeLittleOfTheHistory() throws {
    let (store, large) = (try sandbox.store(), JSON(string: String(repeating: "x", count: 1 << 20)))
    try store.edit { try $0.insert((0..<5000).map { NewItem(value: Row("\($0)").json) }, into: "l/a") }
    try store.edit { try $0.insert([NewItem(id: "large", value: large), NewItem(id: "b", value: 1)], into: "l/b") }
    for round in 0..<7 {
      try store.edit { try $0.move(.id("large"), in: "l/b", to: .index(1 - round % 2)) }
      try store.edit { try $0.moveSection("l/a", to: 1 - round % 2) }
    }
    try store.edit { try $0.addSlice("l@all", range: 0..<5000, in: "l/a") }
    #expect(try store.info().feedBytes < 4000)
    // What leaves the list is all that the feed has to keep.
    try store.edit { try $0.drop("l") }
    let changes = try drain(ListFeed(store: store, target: "l", after: Cursor(revision: 0)))
    #expect(changes[0].items.map(\.id) == (0..<5000).map(String.init) && changes[2].items.map(\.value) == [large])
    #expect(changes[3].moves.count == 5000)
    for _ in changes.dropFirst(2) { try store.edit { try $0.undo("l") } }
    #expect(try store.read { try $0.items(in: "l") } == store.read(atRevision: 2) { try $0.items(in: "l") })
  }

  @Test(arguments: ["l/small", "l@part"] as [Target]) func aFollowerIsGivenNoItemOutsideItsTarget(target: Target) throws
  {
    let store = try sandbox.store()
    try store.edit { writer in
      try writer.insert(newItems("a"), into: "l/small")
      try writer.insert(newItems("b c"), into: "l/large")
      try writer.addSlice("l@part", range: 0..<1, in: "l/large")
    }
    try store.edit { writer in
      try writer.insert((0..<20_000).map { NewItem(value: Row("\($0)").json) }, into: "l/large")
      try writer.insert(newItems("new"), into: target)
      try writer.moveSection("l/large", to: 0)
    }
    try store.edit { try $0.remove(ranges: [100..<20_000], from: "l/large") }
    let commits = try #require(store.read { try $0.commits(of: "l", after: 1, watching: Watch([target.part])) })
    #expect(commits.map { $0.edits.count < 6 && $0.byteCount < 200 } == [true, true])
    let changes = try drain(ListFeed(store: store, target: target, after: Cursor(revision: 1)))
    #expect(changes.map { $0.items.map(\.id) } == [["new"]])
  }

  @Test(arguments: ["l/b", "l@s"] as [Target], [0, Int.max])
  func anItemThatIsChangedElsewhereComesBackAsAnUpdate(target: Target, limit: Int) throws {
    let store = try sandbox.store()
    try store.limitSmallCommits(to: limit)
    try store.edit { writer in
      try writer.insert(newItems("a"), into: "l/a")
      try writer.insert(newItems("x y"), into: "l/b")
      try writer.addSlice("l@s", range: 0..<2, in: "l/b")
    }
    func trip(to value: JSON) -> [JSON] {
      [
        ["op": "move", "target": "l", "id": "x", "into": "l/a", "to": 0],
        ["op": "update", "target": "l", "id": "x", "value": value],
        ["op": "move", "target": "l", "id": "x", "into": JSON(string: "\(target)"), "to": 0],
      ]
    }
    try store.edit { try $0.apply(JSON(elements: trip(to: "at once"))) }
    for edit in trip(to: "in steps") { try store.edit { try $0.apply(edit) } }
    let heard = try drain(ListFeed(store: store, target: target, after: Cursor(revision: 1)))
    #expect(heard.map(\.updates) == [[0], [], []] && heard.flatMap(\.items).map(\.value) == ["at once", "in steps"])
    for (start, end, value) in [(1, 2, "at once"), (2, 5, "in steps"), (5, 2, "at once")] {
      let change = try store.read(atRevision: end) { try $0.changes(in: target, since: start) }
      #expect(change.changeSet == ChangeSet(updates: [0]) && change.items.map(\.value.string) == [value])
    }
  }

  @Test func aBatchEndsByTheItemsThatAreFilledIn() throws {
    let (store, large) = (try sandbox.store(), JSON(string: String(repeating: "x", count: FeedTable.batchBytes)))
    for _ in 0..<3 { try store.edit { try $0.insert([NewItem(value: large)], into: "l") } }
    let feed = try ListFeed(store: store, target: "l", after: Cursor(revision: 0))
    var reader = CommitReader(after: Cursor(revision: 0))
    reader.watches = [Key("l"): Watch([.whole])]
    for revision in 1...3 {
      let batch = try #require(try reader.nextBatch(in: store))
      reader.advance(past: batch)
      #expect(batch.commits.map(\.info.cursor.revision) == [revision] && batch.isCaughtUp == (revision == 3))
      #expect(try feed.poll().map(\.revision) == [revision] && feed.isCaughtUp == (revision == 3))
    }
  }

  /// Few items in few places, so that one often leaves a target, changes, and comes back.
  @Test(arguments: 0..<scaled(4, 100)) func itemsThatWanderAreFollowed(seed: Int) throws {
    let (store, homes) = (ListStore.inMemory(), ["l/a", "l/b", "l@s"] as [Target])
    try store.limitSmallCommits(to: [0, 80][seed % 2])
    try store.write { writer in
      try writer.insert(newItems("p"), into: "l/a")
      try writer.insert(newItems("q r"), into: "l/b")
      try writer.addSlice("l@s", range: 0..<1, in: "l/b")
    }
    var random = Random(seed: seed)
    for step in 0..<60 {
      let edits: [JSON] = (0...random.below(5)).map { number in
        let (id, home) = (JSON(string: random.pick(["p", "q", "r"])), JSON(string: "\(random.pick(homes))"))
        return random.chance(35)
          ? ["op": "update", "target": "l", "id": id, "value": JSON(string: "\(step).\(number)")]
          : ["op": "move", "target": "l", "id": id, "into": home, "to": 0]
      }
      try store.write { try $0.apply(JSON(elements: edits)) }
    }
    for target in homes {
      func items(at revision: Int) throws -> [StoredItem] {
        try store.read(atRevision: revision) { try $0.items(in: target) }
      }
      func check(_ change: ListChange?, from start: Int, to end: Int) throws {
        var copy = try items(at: start)
        change?.apply(to: &copy)
        let expected = try items(at: end)
        try #require(copy.map(\.record) == expected.map(\.record), "\(target), \(start) to \(end)")
      }
      let changes = try drain(ListFeed(store: store, target: target, after: Cursor(revision: 1)))
      for end in 2...store.revision {
        try check(changes.first { $0.revision == end }, from: end - 1, to: end)
        let start = 1 + random.below(store.revision)
        try check(store.read(atRevision: end) { try $0.changes(in: target, since: start) }, from: start, to: end)
      }
    }
  }

  @Test func aFollowerThatIsBehindGoesBackOnlyOnce() throws {
    let store = ListStore.inMemory()
    try store.write { try $0.addSection("l/other") }
    try store.write { try $0.insert(newItems("x"), into: "l/other") }
    for number in 0..<600 {
      try store.write { writer in
        try writer.insert(newItems("\(number)"), into: "l/a", at: .index(0))
        try writer.moveSection("l/other", to: 1 - number % 2)
      }
    }
    let feed = try ListFeed(store: store, target: "l", after: Cursor(revision: 2))
    var ids = try feed.poll().flatMap(\.items).map(\.id)
    func kept() throws -> [Int] { try store.sessions.read { $0.keptRewinders.values.map(\.revision) } }
    try store.write { try $0.trim("l", keepingLast: 0) }
    // Going back from the present again would have to read this commit.
    func swapEntry() throws {
      try store.sessions.withWriter { try $0.db.execute("UPDATE commits SET chunks = 1 - chunks WHERE revision = 590") }
    }
    try swapEntry()
    ids += try feed.poll().flatMap(\.items).map(\.id)
    #expect(try kept() == [feed.cursor.revision])
    try swapEntry()
    ids += try drain(feed).flatMap(\.items).map(\.id)
    #expect(Set(ids).isSuperset(of: (0..<600).map(String.init)))
  }
}
