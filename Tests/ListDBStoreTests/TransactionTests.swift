import ListDB
import ListDBTestModel
import Testing

@testable import ListDBTestHarness

struct TransactionTests {
  let sandbox: Sandbox
  let store: ListStore

  init() throws {
    sandbox = try Sandbox()
    store = try sandbox.store()
    try store.write { try $0.insert(newItems("a b c"), into: "l") }
  }

  @Test func commitsWholeOrNotAtAll() throws {
    #expect(
      failure {
        try store.write {
          try $0.insert(newItems("x"), into: "other")
          try $0.remove(.index(3), from: "l")
        }
      }?.code == .outOfRange)
    #expect(try store.read { try $0.lists().map(\.name) } == ["l"])
    // An error that changed nothing may be caught. One that came half-way may not.
    try store.write { writer in
      #expect(failure { try writer.insert(newItems("x a"), into: "l") }?.code == .duplicateID)
      try writer.insert(newItems("y"), into: "l")
    }
    #expect(failure { try store.edit { try? $0.reload("l", with: newItems("z z")) } }?.code == .duplicateID)
    #expect(try store.text() == "a b c y" && store.revision == 2)
  }

  @Test func reportsTheNetEffect() throws {
    let receipt = try store.commit(reporting: "l") { writer in
      try writer.insert(newItems("x"), into: "l", at: .index(0))
      try writer.remove([.id("x"), .id("a")], from: "l")
      try writer.insert([NewItem(value: Row("a", "back").json)], into: "l")
    }
    #expect(
      receipt.change?.changeSet
        == ChangeSet(removals: [0], insertions: [2], moves: [.init(from: 0, to: 2)], updates: [2]))
    #expect(try !store.commit { try $0.update(.id("b"), in: "l", value: ["title": "", "id": "b"]) }.changed)
    #expect(
      try !store.commit {
        try $0.create("t")
        try $0.drop("t")
      }.changed)
    #expect(try store.commit(dryRun: true) { try $0.drop("l") }.removed == 3 && store.text() == "b c a")
  }

  @Test func aPreconditionLooksOnlyAtTheListsUsed() throws {
    try store.write { try $0.insert(newItems("x"), into: "other") }
    try store.write(ifRevision: 1) { try $0.remove(.index(0), from: "l") }
    #expect(failure { try store.write(ifRevision: 2) { try $0.remove(.index(0), from: "l") } }?.code == .conflict)
    #expect(failure { try store.write(ifRevision: 99) { try $0.remove(.index(0), from: "l") } }?.code == .conflict)
    try store.write { try $0.drop("l") }
    #expect(failure { try store.write(ifRevision: 3) { try $0.create("l") } }?.code == .conflict)
  }

  @Test func misuseThrows() throws {
    #expect(failure { try store.write { _ in try store.write { _ in } } }?.code == .misuse)
    let escaped = try store.write { $0 }
    #expect(failure { try escaped.drop("l") }?.code == .misuse)
    for target: Target in ["", Target(list: "a/b"), "l@"] {
      #expect(failure { try store.write { try $0.insert(newItems("x"), into: target) } } != nil)
    }
  }

  @Test func removingWhileVisitingThrows() throws {
    let error = failure {
      try store.write { writer in try writer.forEachItem(in: "l") { try writer.remove(.id($0.id), from: "l") } }
    }
    #expect(try error?.code == .misuse && store.text() == "a b c")
  }

  @Test func aDroppedListComesBackAfterItsHistoryIsTrimmed() throws {
    try store.write { try $0.drop("l") }
    try store.write { try $0.create("other") }
    #expect(try !store.write { try $0.exists("l") })
    try sandbox.store().compact(keepingCommits: 1)
    #expect(failure { try store.write(ifRevision: 1) { try $0.create("l") } }?.code == .conflict)
    try store.write { try $0.insert(newItems("x"), into: "l") }
    #expect(try sandbox.store().text() == "x" && store.check() == [])
  }

  @Test func limitsAreRefused() throws {
    let long = String(repeating: "x", count: Limits.nameBytes + 1)
    let edits: [(ListWriter) throws -> Void] = [
      { try $0.insert([NewItem(id: long, value: 1)], into: "l") },
      { try $0.insert([NewItem(kind: long, value: 1)], into: "l") },
      { try $0.create(long) }, { try $0.addSection("l/\(long)") }, { try $0.addSlice("l@\(long)", range: 0..<1) },
      { try $0.update(.index(0), in: "l", value: JSON(string: String(repeating: "x", count: Limits.valueBytes))) },
    ]
    for edit in edits { #expect(failure { try store.write(edit) }?.code == .limitExceeded) }
  }

  @Test func theTreeGrowsAndShrinks() throws {
    var (random, model) = (Random(seed: 1), ["a", "b", "c"])
    let db = try Connection(path: sandbox.db)
    func nodes() throws -> Int { try db.sql("SELECT count(*) FROM nodes").number() }
    try store.write { writer in
      model += (0..<14_000).map { "i\($0)" }
      try writer.insert(model.dropFirst(3).map { NewItem(id: $0, value: 1) }, into: "l")
      for step in 0..<6000 {
        let index = step % 3 == 0 ? 0 : step % 3 == 1 ? 5000 : random.below(model.count)
        try writer.insert([NewItem(id: "j\(step)", value: 1)], into: "l", at: .index(index))
        model.insert("j\(step)", at: index)
      }
    }
    #expect(try store.text() == model.joined(separator: " ") && store.check() == [])
    #expect(try store.read { try $0.index(of: model[12_345], in: "l") } == 12_345)
    #expect(try nodes() > 160)
    let kept = Set(model.indices.filter { _ in random.chance(1) })
    try store.write { try $0.remove(model.indices.filter { !kept.contains($0) }.map(ItemReference.index), from: "l") }
    #expect(try store.text() == kept.sorted().map { model[$0] }.joined(separator: " ") && store.check() == [])
    #expect(try nodes() <= 12)
  }

  @Test func twoWritersShareManySectionsAndSlices() throws {
    let other = try sandbox.store()
    try store.write { writer in
      for number in 0..<40 {
        try writer.insert(newItems("s\(number)"), into: "l/\(number)")
        try writer.addSlice("l@\(number)", range: 0..<1, in: "l/\(number)")
      }
    }
    for step in 0..<20 {
      try [store, other][step % 2].write { try $0.insert(newItems("n\(step)"), into: "l@\(step % 3)") }
    }
    #expect(try sandbox.store().text("l@1") == "s1 n1 n4 n7 n10 n13 n16 n19" && store.check() == [])
  }

  @Test func theViewListsItemsInOrder() throws {
    try store.write { writer in
      try writer.insert((0..<500).map { NewItem(id: "i\($0)", value: 1) }, into: "l/first", at: .index(0))
      try writer.moveSection("l/first", to: 0)
      try writer.move(.index(400), in: "l", to: .index(3))
    }
    var ids: [String] = []
    let db = try Connection(path: sandbox.db)
    try db.sql("SELECT id, position FROM list_items WHERE list = 'l'").each { row in
      let position = try row.number(1)
      #expect(position == ids.count)
      ids.append(row.text(0))
    }
    #expect(try ids.joined(separator: " ") == store.text())
  }

  @Test func sectionsKeepTheirOrderInTheFileAndTheView() throws {
    var (random, order, serial) = (Random(seed: 5), [String](), 0)
    let db = try Connection(path: sandbox.db)
    for _ in 0..<150 {
      try store.write { writer in
        for _ in 0...random.below(4) {
          let (position, kind) = (random.below(max(1, order.count)), order.isEmpty ? 0 : random.below(5))
          if kind == 4 {
            try writer.removeSection(Target("m/\(order.remove(at: position))"))
            continue
          }
          serial += 1
          let id = kind < 2 ? "s\(serial)" : order.remove(at: position)
          let destination = random.below(order.count + 1)
          order.insert(id, at: destination)
          if kind >= 2 {
            try writer.moveSection(Target("m/\(id)"), to: destination)
          } else {
            try writer.addSection(Target("m/\(id)"), at: destination)
            try writer.insert(newItems(id), into: Target("m/\(id)"))
          }
        }
      }
      var viewed: [String] = []
      try db.sql("SELECT section FROM list_items WHERE list = 'm'").each { viewed.append($0.text(0)) }
      try #require(try viewed == order && sandbox.store().text("m") == order.joined(separator: " "))
    }
    #expect(try order.count > 30 && store.check() == [])
  }

  @Test func movingASectionRewritesThreeRows() throws {
    try store.write { for number in 0..<300 { try $0.addSection(Target("m/\(number)")) } }
    try sandbox.tamper(
      "CREATE TABLE written (x); CREATE TRIGGER note AFTER INSERT ON sections BEGIN INSERT INTO written VALUES (1); END"
    )
    try store.write { try $0.moveSection("m/280", to: 5) }
    let db = try Connection(path: sandbox.db)
    #expect(try db.sql("SELECT count(*) FROM written").number() == 3)
  }

  @MainActor @Test(arguments: [10, 150]) func aStaleSectionIndexFollowsTheSectionsBeforeIt(removed: Int) throws {
    try store.write { for number in 0..<200 { try $0.addSection(Target("m/\(number)")) } }
    let list = try ListAdapter<Row>(store: store, list: "m")
    try store.edit { for number in 150 - removed..<150 { try $0.removeSection(Target("m/\(number)")) } }
    try list.performBatchUpdates { list in
      try list.addSection("new", at: 150)
      try list.moveSection("199", to: 151)
      try list.moveSection("new", to: 152)
    }
    let ids = list.sections.map(\.id)
    #expect(ids[(150 - removed)...].prefix(4) == ["199", "150", "new", "151"] && ids.count == 201 - removed)
  }

  @Test func worksFromAsyncCode() async throws {
    let store = store
    let changes = store.changes(in: "l")
    try await store.write { try $0.insert(newItems("x"), into: "l") }
    #expect(try await store.read { try $0.count(of: "l") } == 4)
    try sandbox.listdb("remove", "l", "0", "--author", "ada")
    var heard: [String] = []
    for try await change in changes {
      heard.append(
        "\(change.revision) \(change.insertions) \(change.removals) \(change.isLocal) \(change.author == "ada")")
      if heard.count == 2 { break }
    }
    #expect(heard == ["2 [3] [] true false", "3 [] [0] false true"])
    let waiting = Task { try await store.changes(in: "l").first { _ in true } }
    waiting.cancel()
    #expect(try await waiting.value == nil)
  }

  @Test func insertingCanHonourSections() throws {
    let store = ListStore.inMemory()
    func insert(_ items: [(String, String?)], _ policy: ExistingItemPolicy, value: JSON = 1) throws {
      let items = items.map { NewItem(id: $0, section: $1, value: value) }
      try store.write { try $0.insert(items, intoSectionsOf: "l", ifExists: policy) }
    }
    try insert([("a", "mon"), ("b", "tue"), ("c", "mon"), ("d", nil)], .fail)
    #expect(try store.text("l/mon") == "a c" && store.text("l/tue") == "b d")
    #expect(failure { try insert([("a", "wed")], .fail) }?.code == .duplicateID)
    try insert([("a", "wed")], .skip)
    #expect(store.revision == 1)
    try insert([("a", "wed"), ("e", "thu")], .update, value: 2)
    #expect(try store.read { try $0.sections(of: "l").map(\.id) } == ["mon", "tue", "thu"])
    #expect(try store.read { try $0.items(in: "l").map(\.value) } == [2, 1, 1, 1, 2])
  }
}
