import ListDB
import ListDBTestModel
import ListDBTesting
import Testing

@testable import ListDBAdapters
@testable import ListDBStore
@testable import ListDBTestHarness

/// A list of lines of text, which draws a line only when it is told to, and has widgets only for those `onScreen`.
@MainActor
private final class TextView: FlatView {
  let list: FlatList<Row>
  var lines: [String?]
  var onScreen = 0..<Int.max
  var changes: [FlatChange] = []
  var selectionChanges = 0

  init(
    _ adapter: any ListAdapterOutput<Row>, captions: CaptionPresence = .whereNeeded, onScreen: Range<Int> = 0..<Int.max
  ) {
    list = FlatList(adapter, headers: captions, footers: captions, allowsFolding: true, allowsMultipleSelection: true)
    (lines, self.onScreen) = (Array(repeating: nil, count: list.layout.count), onScreen)
    list.view = self
    drawBlankLines()
  }

  var shown: [String?] { Array(lines[onScreen.clamped(to: lines.indices)]) }
  var firstWords: String { shown.map { $0?.split(separator: " ").first ?? "?" }.joined(separator: " ") }

  var visibleRows: [(position: Int, id: String)] {
    zip(onScreen, shown).compactMap { position, text in text?.split(separator: " ").first.map { (position, String($0)) }
    }
  }

  func text(at position: Int) -> String {
    switch list.layout[position]! {
    case .header(let index):
      let section = list.data.sections[index]
      return "[\(section.id)] \(section.header?.text ?? "") \(section.isCollapsed) \(section.count)"
    case .footer(let index):
      return "[end] \(list.data.sections[index].footer?.text ?? "") \(list.data.sections[index].count)"
    case .row(let path): return "\(list.data[path]!.id) \(list.data[path]!.value) \(list.data.cardPosition(at: path)!)"
    }
  }

  func apply(_ change: FlatChange) {
    changes.append(change)
    for splice in change.splices {
      switch splice {
      case .remove(let range): lines.removeSubrange(range)
      case .insert(let range): lines.insert(contentsOf: Array(repeating: nil, count: range.count), at: range.lowerBound)
      }
    }
    for position in change.redrawn.ranges.joined() { lines[position] = nil }
    drawBlankLines()
  }

  func selectionDidChange() { selectionChanges += 1 }

  private func drawBlankLines() {
    for position in onScreen.clamped(to: lines.indices) where lines[position] == nil {
      lines[position] = text(at: position)
    }
  }
}

@MainActor
struct FlatListTests {
  let list = ListAdapter<Row>()

  @Test func linesFollowRandomCommits() throws {
    let store = ListStore.inMemory()
    let list = try ListAdapter<Row>(store: store, list: "l")
    let adapters: [any ListAdapterOutput<Row>] = try [
      list, list.section("a"), LazyListAdapter<Row>(store: store, target: "l"),
      ListWindow<Row>(store: store, target: "l", extent: .range(3..<12)),
      list.results(where: { $0.id.count.isMultiple(of: 2) }),
    ]
    let cases = adapters.map { ($0, CaptionPresence.whereNeeded) } + [(list, .always), (list, .never)]
    let views = cases.map { TextView($0, captions: $1) }
    var (model, generator) = (Model(), EditGenerator(seed: 3))
    while list.revision < scaled(150, 20_000) {
      try store.write { writer in
        for _ in 0...generator.random.below(3) { try writer.apply(generator.transaction(on: &model)) }
      }
      for (view, (adapter, captions)) in zip(views, cases) {
        try #require(view.lines == TextView(adapter, captions: captions).lines, "revision \(list.revision)")
      }
      try #require(views.last!.visibleRows.map(\.id) == model.rows().map(\.id))
    }
    #expect(views.allSatisfy { $0.changes.count > 10 })
  }

  @Test func sectionsHaveTheLinesThatTheyNeed() throws {
    try list.apply(snapshot([": a", "B: b", "C: c"]))
    try list.section("B").setFooter("Sum")
    try list.section("C").setCollapsed(true)
    #expect(TextView(list).firstWords == "a [B] b [end] [C]")
    #expect(TextView(list, captions: .always).firstWords == "[] a [end] [B] b [end] [C]")
    #expect(TextView(list, captions: .never).firstWords == "a b c")
    #expect(TextView(list.section("C")).firstWords == "[C]")
    // Nothing could unfold a section of these.
    #expect(TextView(list.results(keepingSections: true)).firstWords == "a [B] b [end] [C] c")
  }

  @Test func aLongSectionFoldsAndUnfolds() throws {
    try list.reload(items: (0..<300).map { Row("r\($0)") })
    let (view, strict) = (TextView(list), StrictListView<Row>())
    list.attach(strict)
    for isCollapsed in [true, false] {
      try list.section("").setCollapsed(isCollapsed)
      #expect(view.lines.count == (isCollapsed ? 1 : 300) && strict.ids[0].count == (isCollapsed ? 0 : 300))
      #expect(view.lines == TextView(list).lines && strict.violations.isEmpty)
    }
  }

  @Test func aSingleSelectionRefusesARange() throws {
    try list.reload(items: rows("a b c"))
    let lines = FlatList(list, headers: .never, footers: .never, allowsFolding: false, allowsMultipleSelection: false)
    #expect(lines.select([1], deselecting: nil) && !lines.select([0, 1, 2], deselecting: nil))
    #expect(lines.selection.ids == ["b"])
  }

  @Test func aFarMoveIsTwoSplices() throws {
    try list.reload(items: (0..<1000).map { Row("r\($0)") })
    let view = TextView(list, onScreen: 0..<10)
    try list.moveItem(at: 3, to: 900)
    #expect(view.changes.map(\.splices) == [[.remove(3..<4), .insert(900..<901)]])
  }

  @Test func aLargeCommitIsNotReadForAViewAndKeepsItsPlace() throws {
    let sandbox = try Sandbox()
    let store = try sandbox.store()
    func add(_ prefix: String, to section: String) throws {
      try store.write {
        try $0[TypedList<Row>("l").section(section)].insert((0..<2000).map { Row("\(prefix)\($0)") }, at: 0)
      }
    }
    try add("a", to: "A")
    try add("b", to: "B")
    let view = TextView(try LazyListAdapter<Row>(store: store, target: "l"), onScreen: 2500..<2510)
    var reader = CommitReader(after: try store.read(\.cursor))
    reader.follow("l", watching: view.list.editor.adapter.handle.source.watchForTests)
    try add("x", to: "A")
    #expect(view.changes.map(\.splices) == [[.insert(0..<2000)]] && view.lines.count == 6002)
    try store.write { try $0.moveSection(Target(list: "l", section: "B"), to: 0) }
    try store.write { try $0.setCollapsed(true, of: Target(list: "l", section: "B")) }
    #expect(view.changes.last?.splices == [.remove(1..<2001)])
    #expect(view.shown == TextView(view.list.editor.adapter, onScreen: view.onScreen).shown)
    let commits = try #require(try reader.nextBatch(in: store)).commits
    #expect(commits.count == 3 && commits.allSatisfy { $0.byteCount == 0 })

    // A subscriber still gets every index.
    var inserted = 0
    view.list.editor.adapter.subscribe(view, onResize: { new, _ in inserted += new.count })
    try add("y", to: "A")
    #expect(inserted == 2000)
  }

  @Test func selectionFollowsMovesAndLeavesFoldedRows() throws {
    try list.apply(snapshot(["A: a b c", "B: d"]))
    let view = TextView(list)
    view.list.select([0, 1, 2, 5], deselecting: nil)
    view.list.select([], deselecting: [2])
    #expect(view.list.selection.ids == ["a", "d"] && view.selectionChanges == 2)
    try list.moveItem(id: "a", to: 2)
    #expect((0..<6).filter(view.list.isSelected) == [3, 5])
    #expect(view.list.lift(at: 5).map(\.id) == ["d", "a"])
    view.list.editor.toggleFold(of: view.list.data.sections[0])
    #expect(view.list.selection.ids == ["d"])
    view.list.editor.toggleFold(of: view.list.data.sections[0])
    #expect(view.list.lift(at: 1).map(\.id) == ["b"] && view.list.selection.ids == ["b"])
  }

  @Test(arguments: [
    (0, true, "[A] d a b c [B]"), (1, false, "[A] d a b c [B]"), (3, true, "[A] a b c d [B]"),
    (4, true, "[A] a b c [B] d"),
  ])
  func aDropLandsInTheGapUnderThePointer(position: Int, isBelow: Bool, lines: String) throws {
    try list.apply(snapshot(["A: a b c", "B: d"]))
    let view = TextView(list)
    let drop = try #require(view.list.drop(of: ["d"], at: position, height: isBelow ? 0.6 : 0.4))
    view.list.editor.move(["d"], to: drop, in: view.list.data)
    #expect(view.firstWords == lines)
  }

  @Test func editsGoByWhatWasDrawn() throws {
    try list.reload(items: rows("a b c d x y"))
    let drawn = list.data(hiding: .all)
    try list.moveItem(id: "b", to: .end)
    try list.insertItem(Row("z"), at: 0)
    try list.drop(ids: ["y", "x"], at: .between(before: RowPath(section: 0, row: 2)), in: drawn)
    #expect(list.text == "z a x y c d b")
    try list.deleteRows(ids: ["c", "gone"])
    #expect(list.text == "z a x y d b")
    #expect(
      failure { try list.drop(ids: ["c"], at: .between(before: RowPath(section: 0, row: 0)), in: drawn) }?.code
        == .notFound)
    #expect(
      failure { try list.drop(ids: ["a"], at: .between(before: RowPath(section: 0, row: 7)), in: drawn) }?.code
        == .outOfRange)
  }

  @Test func onlyRowsThatNothingElsePlacesCanBeReordered() throws {
    let (store, all) = (ListStore.inMemory(), TypedList<Row>("l"))
    #expect(list.canReorder && list.results(where: { _ in true }).canReorder)
    #expect(try LazyListAdapter(store: store, query: all.query(search: "a")).canReorder)
    #expect(try !LazyListAdapter(store: store, query: all.query(sortedBy: \.title)).canReorder)
    #expect(
      try !ListAdapter(store: store, query: all.query(groupedBy: \.title)).results(where: { _ in true }).canReorder)
    #expect(
      try !list.results(sortedBy: { $0.id < $1.id }).canReorder && !SectionBinder(list) { row, _ in [row] }.canReorder)
  }

  @Test func anEditWhileTheToolkitDrawsShowsOnTheNextTurn() async throws {
    try list.reload(items: rows("a b"))
    let view = TextView(list)
    view.list.drawing { try! list.insertItem(Row("z"), at: 0) }
    view.list.select([0], deselecting: nil)
    #expect(view.firstWords == "a b" && view.list.selection.ids == ["a"])
    try await settle { view.firstWords == "z a b" }
  }
}

extension RowSource {
  fileprivate var watchForTests: Watch? { (self as? LazyMirror)?.watch }
}
