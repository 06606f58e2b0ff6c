import ListDB
import ListDBTestModel
import Testing

@testable import ListDBTestHarness

/// What an edit through an adapter does when another writer has changed the list since it was shown.
@MainActor
struct GapTests {
  enum Sort: CaseIterable {
    case list
    case section
    case lazy
    case window
    case results
  }

  let store = ListStore.inMemory()

  func open(_ sort: Sort, on ids: String) throws -> any ListAdapterEditing<Row> {
    try store.edit { try $0.reload("l", with: newItems(ids)) }
    return switch sort {
    case .list: try ListAdapter<Row>(store: store, list: "l")
    case .section: try ListSectionAdapter<Row>(store: store, list: "l", section: "")
    case .lazy: try LazyListAdapter<Row>(store: store, target: "l")
    case .window: try ListWindow<Row>(store: store, list: "l", extent: .first(1000))
    case .results: try ListAdapter<Row>(store: store, list: "l").results()
    }
  }

  @Test(arguments: Sort.allCases) func anIndexMeansAGap(sort: Sort) throws {
    func expect(
      _ base: String, meanwhile: (ListWriter) throws -> Void, _ edit: (any ListAdapterEditing<Row>) throws -> Void,
      gives result: String, at location: SourceLocation = #_sourceLocation
    ) throws {
      let adapter = try open(sort, on: base)
      try store.edit(meanwhile)
      try edit(adapter)
      #expect(try store.text() == result && adapter.text == result, sourceLocation: location)
    }
    func insert(_ ids: String, at index: Int) -> (ListWriter) throws -> Void {
      { try $0.insert(newItems(ids), into: "l", at: .index(index)) }
    }
    func move(_ id: String, to position: Position = .end) -> (ListWriter) throws -> Void {
      { try $0.move(.id(id), in: "l", to: position) }
    }
    let x = Row("x")
    try expect("a b c", meanwhile: insert("z", at: 0), { try $0.deleteItem(at: 1) }, gives: "z a c")
    try expect(
      "a b c", meanwhile: { try $0.remove(.id("b"), from: "l") }, { try $0.insertItem(x, at: 2) }, gives: "a x c")
    try expect("a b c d", meanwhile: move("a"), { try $0.insertItem(x, at: 1) }, gives: "x b c d a")
    try expect("a b c d", meanwhile: move("b"), { try $0.insertItem(x, at: 1) }, gives: "a x c d b")
    try expect("a b c d", meanwhile: move("a"), { try $0.insertItem(x, at: .after("a")) }, gives: "b c d a x")
    try expect("a b c", meanwhile: insert("x", at: 1), { try $0.deleteItems(at: 0...2) }, gives: "x")
    // The same order can come of either row's move, so only the history tells these two apart.
    try expect("a b", meanwhile: move("a"), { try $0.insertItem(x, at: 1) }, gives: "x b a")
    try expect("a b", meanwhile: move("b", to: .index(0)), { try $0.insertItem(x, at: 1) }, gives: "b a x")
    try expect(
      "a b c", meanwhile: { try $0.remove(.id("b"), from: "l") }, { try $0.insertItem(x, at: .after("b")) },
      gives: "a x c")
    try expect("a b", meanwhile: insert("p", at: 2), { try $0.appendItem(x) }, gives: "a b p x")
    try expect(
      "a b", meanwhile: insert("1 2 3", at: 1),
      { for (index, id) in zip(1..., ["x", "y", "z"]) { try $0.insertItem(Row(id), at: index) } },
      gives: "a x y z 1 2 3 b")
    try expect(
      "a b", meanwhile: insert("1 2 3", at: 1), { for id in ["z", "y", "x"] { try $0.insertItem(Row(id), at: 1) } },
      gives: "a x y z 1 2 3 b")
    try expect("a b c", meanwhile: move("a", to: .index(1)), { try $0.moveItem(at: 0, to: 2) }, gives: "b c a")
  }

  /// The plain model keeps a marker in the gap, and leaves it there whatever happens to the rows around it.
  @Test(arguments: Sort.allCases, 0..<scaled(4, 100)) func aGapStaysWhereAMarkerWould(sort: Sort, seed: Int) throws {
    var (random, serial) = (Random(seed: seed), 0)
    let adapter = try open(sort, on: (0..<30).map { "r\($0)" }.joined(separator: " "))
    for round in 0..<40 {
      // Each row that is seen has a marker behind it, which is never moved or removed.
      let (seen, index) = (adapter.ids, 1 + random.below(adapter.count))
      var model: [String?] = seen
      model.insert(nil, at: index)
      func place(_ index: Int) -> Int { index + (model.firstIndex(of: nil)! <= index ? 1 : 0) }
      for _ in 0...random.below(6) {
        let ids = model.compactMap { $0 }
        let (from, to) = (random.below(ids.count), random.below(ids.count))
        // While the row in front of the gap is still there, what is put behind that row comes behind the gap.
        switch random.below(ids.count > 20 ? 3 : 2) {
        case 0:
          serial += 1
          try store.edit { try $0.insert(newItems("n\(serial)"), into: "l", at: .index(to)) }
          model.insert("n\(serial)", at: place(to))
        case 1 where from != to:
          try store.edit { try $0.move(.index(from), in: "l", to: .index(to)) }
          model.removeAll { $0 == ids[from] }
          model.insert(ids[from], at: place(to))
        case 2:
          let gone = from..<min(ids.count, from + 1 + random.below(10))
          try store.edit { try $0.remove(ranges: [gone], from: "l") }
          model.removeAll { $0.map(ids[gone].contains) ?? false }
        default: break
        }
      }
      // A row that has come back to the gap that it left is in front of it again.
      if let marker = model.firstIndex(of: nil), model.dropFirst(marker + 1).first == seen[index - 1] {
        model.swapAt(marker, marker + 1)
      }
      try adapter.insertItem(Row("x\(round)"), at: index)
      try #require(
        adapter.ids == model.map { $0 ?? "x\(round)" }, "seed \(seed), round \(round), at \(index) of \(seen)")
    }
  }

  @Test func withoutTheHistoryTheOtherNeighboursOutvoteOneThatLeft() throws {
    let list = try open(.list, on: "a b c d e f")
    try store.edit { try $0.move(.id("c"), in: "l", to: .end) }
    try store.compact(keepingCommits: 0)
    try list.insertItem(Row("x"), at: 3)
    #expect(list.text == "a b x d e f c")
  }

  @Test(arguments: Sort.allCases) func aChangeGoesAlongWithAMoveAndFollowsOne(sort: Sort) throws {
    let adapter = try open(sort, on: "a b c d")
    try store.edit { try $0.merge(["title": "theirs"], into: .id("a"), in: "l") }
    try adapter.moveItem(at: 0, to: 3)
    #expect(adapter.text == "b c d a" && adapter[3]?.title == "theirs")
    try store.edit { try $0.addSection("l/other") }
    try store.edit { try $0.move(.id("b"), in: "l", to: .end, into: "l/other") }
    try adapter.updateItem(Row("b", "mine"), at: 0)
    #expect(try store.model().rows("l/other") == [Row("b", "mine")])
    try store.edit { try $0.move(.id("c"), in: "l", to: .end, into: "m") }
    try store.edit { try $0.move(.id("c"), in: "m", to: .end, into: "n") }
    try adapter.modifyItem(id: "c") { $0.title = "followed" }
    #expect(try store.read { try $0[TypedList<Row>("n")].items() } == [Row("c", "followed")])
    // Of two moves, the edit wins, and the item is never doubled.
    try store.edit { try $0.move(.id("a"), in: "l", to: .end, into: "m") }
    try adapter.moveItem(id: "a", to: 0)
    #expect(try adapter.ids.first == "a" && store.text("m") == "")
  }

  @Test func anItemOfAnotherListIsNotTakenForOneThatWasRemoved() throws {
    try store.edit { try $0.insert(newItems("a"), into: "log") }
    let list = try open(.list, on: "a b")
    try store.edit { writer in
      try writer.remove(.id("a"), from: "l")
      try writer.insert(newItems("entry"), into: "log")
    }
    #expect(failure { try list.updateItem(Row("a", "mine"), at: 0) }?.code == .notFound)
    #expect(failure { try list.moveItem(at: 0, to: 1) }?.code == .notFound)
    try list.deleteItem(at: 0)
    #expect(try list.text == "b" && store.text("log") == "a entry")
  }

  @Test func whatIsAddedIsNotLostWithASectionThatItsRemoverSawWithoutIt() throws {
    let list = try ListAdapter<Row>(store: store, list: "l")
    try list.setSections(["A", "B", "C"].map { try ListSection(id: $0, header: $0, items: rows("\($0)1 \($0)2")) })
    try store.edit { try $0.removeSection("l/B") }
    try list.insertItem(Row("x"), at: 3)
    #expect(list.text == "A1 A2 x C1 C2" && list.sections.map(\.header) == ["A", "B", "C"])
    try store.edit { try $0.insert(newItems("theirs"), into: "l/C") }
    try list.removeSection("C")
    #expect(list.text == "A1 A2 x theirs")
    try list.removeSection("C")
    #expect(list.sections.map(\.id) == ["A", "B"])
  }
}
