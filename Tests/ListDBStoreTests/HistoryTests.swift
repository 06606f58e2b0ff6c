import ListDB
import ListDBTestModel
import Testing

@testable import ListDBTestHarness

struct HistoryTests {
  /// A store with random commits, and the model at each revision.
  func history(seed: Int, commits: Int) throws -> (ListStore, [Model]) {
    let store = ListStore.inMemory()
    try store.write { try $0.create("l") }
    var (model, generator, models) = (Model(), EditGenerator(seed: seed), [Model(), Model()])
    while models.count <= commits {
      if try store.commit({ try $0.apply(generator.transaction(on: &model)) }).changed { models.append(model) }
    }
    return (store, models)
  }

  @MainActor @Test(arguments: 0..<scaled(3, 30)) func undoAndRedoRestoreEverythingExactly(seed: Int) throws {
    let (store, models) = try history(seed: seed, commits: 120)
    let list = try ListAdapter<Row>(store: store, list: "l")
    let subscriber = Subscriber(list)
    var (random, position) = (Random(seed: seed), models.count - 1)
    while position > 1 {
      let redoes = position < models.count - 1 && random.chance(30)
      if redoes { try list.redo() } else { try list.undo() }
      position += redoes ? 1 : -1
      try #require(store.model() == models[position] && subscriber.copy == models[position].rows())
    }
    try list.undo()
    #expect(try store.read { try !$0.exists("l") } && failure { try list.undo() }?.code == .nothingToUndo)
    #expect(try store.check() == [])
  }

  @Test(arguments: 0..<scaled(3, 30)) func pastRevisionsDiffsAndFeedsAgreeWithTheModel(seed: Int) throws {
    let (store, models) = try history(seed: seed, commits: 100)
    var random = Random(seed: seed)
    for _ in 0..<40 {
      let (from, to) = (random.below(models.count), random.below(models.count))
      let target = random.pick(models[from].targets + models[to].targets)
      #expect(try store.read(atRevision: from) { try Model($0) } == models[from])
      var copy = models[from].rows(target).map(\.json)
      copy.follow(try store.read(atRevision: to) { try $0.changes(in: target, since: from) }.json)
      #expect(copy == models[to].rows(target).map(\.json), "\(target) from \(from) to \(to)")

      copy = models[from].rows(target).map(\.json)
      for change in try ListFeed(store: store, target: target, after: Cursor(revision: from)).poll() {
        copy.follow(change.json)
        try #require(copy == models[change.revision].rows(target).map(\.json))
      }
      #expect(copy == models.last?.rows(target).map(\.json))
      if let row = models[from].rows().last {
        #expect(try store.read(atRevision: from) { try $0.index(of: row.id, in: "l") } == models[from].rows().count - 1)
      }
    }
  }

  @Test func anEditClearsRedoAndACommitThatSpansListsIsUndoneWhole() throws {
    let store = ListStore.inMemory()
    try store.write {
      try $0.insert(newItems("a"), into: "l")
      try $0.insert(newItems("x"), into: "m")
    }
    try store.write { try $0.insert(newItems("y"), into: "m") }
    #expect(try store.write { try $0.undo("l") } == 1 && store.text("m") == "y")
    #expect(try store.write { try $0.redo("l") } == 3 && store.text("m") == "x y")
    #expect(try store.write { try $0.undo("m") } == 4 && store.write { try $0.undo("m") } == 2)
    #expect(try store.read { try $0.lists().map(\.count) } == [0])
    try store.write { try $0.redo("m") }
    try store.write { try $0.redo("m") }
    try store.write { try $0.insert(newItems("z"), into: "m") }
    #expect(try store.text() == "a" && failure { try store.write { try $0.redo("m") } }?.code == .nothingToUndo)
    #expect(
      failure {
        try store.write {
          try $0.undo("m")
          try $0.drop("l")
        }
      }?.code == .invalidInput)
  }

  @Test func aCommitInChunksIsFollowedAndUndone() throws {
    let store = ListStore.inMemory()
    let items = (0..<6000).map { NewItem(id: "\($0)", value: JSON(string: String(repeating: "v", count: 100))) }
    try store.write { try $0.insert(items, into: "l") }
    try store.write { try $0.reload("l", with: items.reversed()) }
    try store.write { try $0.undo("l") }
    var copy: [StoredItem] = []
    try store.history(of: "l") { $0.apply(to: &copy) }
    #expect(try copy == store.read { try $0.items(in: "l") } && copy.first?.id == "0" && store.check() == [])
  }

  @Test func retentionBoundsTheFeed() throws {
    let store = ListStore.inMemory()
    try store.setRetention(commits: 10)
    for number in 0..<30 { try store.write { try $0.insert(newItems("\(number)"), into: "l") } }
    #expect(try store.info().oldestRevision == 20 && store.revision == 30)
    #expect(
      try [19, 20, 30, 31].map { try ListFeed(store: store, after: Cursor(revision: $0)).startedWithReset } == [
        true, false, false, true,
      ])
    #expect(try ListFeed(store: store, after: Cursor("25-0000000000000000")).startedWithReset)
    #expect(failure { try store.read(atRevision: 19) { _ in } }?.code == .historyUnavailable)
    try store.setRetention(bytes: 1)
    #expect(try store.info().oldestRevision == 29)
    try store.write { try $0.undo("l") }
    #expect(failure { try store.write { try $0.undo("l") } }?.code == .historyUnavailable)
    #expect(try store.check() == [])
  }

  @Test func filtersTheLog() throws {
    let sandbox = try Sandbox()
    try sandbox.shell(
      """
      listdb add l a --id a; listdb add l b --id b --author ada; listdb add m x
      listdb move l --id a --to 1 --author ada; listdb set l --id b B
      """)
    func revisions(_ output: String) -> [Int] { output.jsonLines.map { $0["revision"]!.int! } }
    #expect(try revisions(sandbox.listdb("log", "--json")) == [1, 2, 3, 4, 5])
    #expect(try revisions(sandbox.listdb("log", "l", "--id", "a", "--json")) == [1, 4])
    #expect(try revisions(sandbox.listdb("log", "--by", "ada", "--json")) == [2, 4])
    #expect(try revisions(sandbox.listdb("log", "l", "--last", "3", "--json")) == [2, 4, 5])
    #expect(try revisions(sandbox.listdb("log", "m", "--last", "9", "--json")) == [3])
    #expect(try sandbox.listdb("diff", "l", "2") == "  ~ 0  b  b → B\n  > 0 → 1  a  a\n")
    #expect(try sandbox.listdb("show", "l", "--at-revision", "2", "--json").ids == ["a", "b"])
  }

  @Test func aCommitOfManyListsIsReadInThePastUndoneAndRedone() throws {
    let store = ListStore.inMemory()
    let lists = (0..<300).map { Target(list: "l\($0)") }
    func counts(at revision: Int? = nil) throws -> [Int] {
      try store.read(atRevision: revision) { try $0.lists().map(\.count) }
    }
    for ids in ["a", "b c"] { try store.write { for list in lists { try $0.insert(newItems(ids), into: list) } } }
    #expect(try counts(at: 1) == lists.map { _ in 1 })
    try store.write { try $0.undo("l7") }
    try store.write { try $0.undo("l8") }
    #expect(try counts() == [])
    try store.write { try $0.redo("l9") }
    #expect(try counts() == counts(at: 1) && counts(at: 2) == lists.map { _ in 3 })
  }
}
