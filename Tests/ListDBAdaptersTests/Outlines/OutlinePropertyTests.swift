import Foundation
import ListDB
import ListDBTestModel
import ListDBTesting
import Testing

@testable import ListDBTestHarness

/// Seeded edits of an outline, against a plain tree.
@MainActor
struct OutlinePropertyTests {
  let sandbox = try! Sandbox()
  var tree = PlainTree(sections: ["A", "B"])
  let store: ListStore

  init() throws {
    store = try sandbox.store()
    try store.write { writer in for id in ["A", "B"] { try writer.addSection(Target(list: "l", section: id)) } }
  }

  /// Up to three edits, which have been made in the tree.
  mutating func edits(_ random: inout Random, step: Int) -> [OutlineEdit] {
    (0..<(random.chance(70) ? 1 : 3)).map { number in
      let edit = OutlineEdit(for: tree, &random, newID: "i\(step)\(["a", "b", "c"][number])")
      edit.apply(to: &tree)
      return edit
    }
  }

  func view(of adapter: some ListAdapterOutput<Row>) -> StrictListView<Row> {
    let view = StrictListView<Row>()
    adapter.attach(view)
    return view
  }

  @Test(arguments: 0..<scaled(2, 30)) mutating func everyFollowerAgreesWithAPlainTree(seed: Int) throws {
    var random = Random(seed: seed)
    let list = try ListAdapter<Row>(store: store, list: "l")
    let picked = TypedList<Row>("l").query(where: ListField("title") == "x")
    let lazy = try LazyListAdapter<Row>(store: store, target: "l")
    let window = try ListWindow<Row>(store: store, target: "l", extent: .range(2..<9), skippingCollapsed: true)
    let query = try LazyListAdapter(store: store, query: picked.grouped(by: "$section").keepingAncestors())
    let results = list.results(where: { $0.title == "x" }, keepingAncestors: true)
    let section = list.section("B")
    let views = [
      view(of: list), view(of: lazy), view(of: window), view(of: query), view(of: results), view(of: section),
    ]
    try store.write { try $0.setQuery("counts", to: ListQuery(from: "l", groupedBy: "$parent", totals: [.count()])) }
    var past = [store.revision: tree.lines]
    for step in 0..<scaled(60, 150) {
      let edits = edits(&random, step: step)
      struct NeedsWriter: Error {}
      do {
        guard random.chance(60) else { throw NeedsWriter() }
        func apply() throws { for edit in edits where try !edit.apply(through: list) { throw NeedsWriter() } }
        try edits.count == 1 && random.chance(70)
          ? apply()
          : list.performBatchUpdates { _ in
            try apply()
            try #require(list.text == tree.lines.map(\.id).joined(separator: " "), "the draft of \(edits)")
          }
      } catch is NeedsWriter {
        try store.write { writer in for edit in edits { try edit.apply(with: writer) } }
      }
      let (lines, kept) = (tree.lines, tree.keepingAncestors { $0.title == "x" })
      try #require(store.lines() == lines, "step \(step): \(edits)")
      past[store.revision] = lines
      let shown = tree.shown(lines)
      let expected = [
        shown, shown, Array(shown.dropFirst(2).prefix(7)), tree.shown(kept), tree.shown(kept),
        tree.shown(lines.filter { $0.section == "B" }),
      ]
      try #require(views.map { Array($0.ids.joined()) } == expected, "step \(step): \(edits)")
      try #require(views.flatMap(\.violations).isEmpty, "step \(step): \(edits) \(views.map(\.violations))")
      for view in views.prefix(2) {
        try #require(view.data.sections.joined().allSatisfy { $0.hasChildren == (tree.subtree($0.id).count > 1) })
      }
      guard let line = lines.randomElement(using: &random) else { continue }
      try #require(
        list.parent(of: line.id)?.id == line.parent
          && lazy.children(of: line.id).map(\.id) == tree.children[line.id, default: []])
      try #require((lazy.path(at: lazy.index(of: line.id)!).flatMap(lazy.index(at:)) != nil) == shown.contains(line.id))
    }
    let once = try store.read { try $0.items(matching: picked.keepingAncestors()) }
    #expect(once.map(\.id) == tree.keepingAncestors { $0.title == "x" }.map(\.id))
    for (revision, lines) in past where random.chance(30) {
      try #require(store.lines(at: revision) == lines)
      guard let line = lines.randomElement(using: &random) else { continue }
      let children = try store.read(atRevision: revision) { try $0.children(of: .id(line.id), in: "l") }
      try #require(children.map(\.id) == lines.filter { $0.parent == line.id }.map(\.id))
    }
    #expect(try store.check() == [])

    let copy = ListStore.inMemory()
    var feed = Array(try sandbox.listdb("tail", "l", "--json", "--snapshot", "--no-follow", "--from", "25").utf8)
    try Replica(store: copy).replay { exchange(&feed, with: []) }
    #expect(try copy.lines() == tree.lines && copy.check() == [])
  }

  /// Slices end anywhere, and come back exactly too.
  @Test(arguments: 0..<scaled(4, 40)) mutating func undoingAndRedoingGoesThroughEveryState(seed: Int) throws {
    var random = Random(seed: seed)
    let stack = ListUndoStack(store: store)
    func state() throws -> String { try "\(store.lines()) \(store.read { try $0.slices(of: "l") }.map(\.json))" }
    var states = [try state()]
    for step in 0..<40 {
      let (edits, before) = (edits(&random, step: step), store.revision)
      try store.write { writer in
        for edit in edits { try edit.apply(with: writer) }
        guard random.chance(20), case let count = try writer.count(of: "l/A"), case let start = random.below(count + 1)
        else { return }
        try? writer.addSlice(
          Target(list: "l", slice: "s\(step)"), range: start..<min(count, start + random.below(4)), in: "l/A")
      }
      if store.revision > before { states.append(try state()) }
    }
    let usesFeed = seed.isMultiple(of: 2)
    for expected in states.dropLast().reversed() {
      if usesFeed { try store.write { try $0.undo("l") } } else { try stack.undo() }
      try #require(state() == expected)
    }
    for expected in states.dropFirst() {
      if usesFeed { try store.write { try $0.redo("l") } } else { try stack.redo() }
      try #require(state() == expected)
    }
    #expect(try store.check() == [])
  }

  /// Whatever order stale edits, undos and reverts come in, the outline stays sound, and an undo takes nothing that another added.
  @Test(arguments: 0..<scaled(3, 40)) mutating func editsThatCrossLeaveASoundOutline(seed: Int) throws {
    var random = Random(seed: seed)
    let (list, other) = (try ListAdapter<Row>(store: store, list: "l"), try sandbox.store())
    let (stack, view) = (ListUndoStack(store: store), view(of: list))
    func readTree() throws {
      tree = PlainTree(sections: tree.sections)
      for line in try store.lines() {
        tree.children[line.parent ?? "/" + line.section, default: []].append(line.id)
        tree.titles[line.id] = line.title
        if line.isCollapsed { tree.folded.insert(line.id) }
      }
    }
    for step in 0..<scaled(50, 100) {
      try list.refresh()
      try readTree()
      let (own, before) = (OutlineEdit(for: tree, &random, newID: "own\(step)"), Set(tree.lines.map(\.id)))
      let theirs = edits(&random, step: step)
      try other.edit { writer in for edit in theirs { try edit.apply(with: writer) } }
      let added = Set(tree.lines.map(\.id)).subtracting(before)
      let (choice, revision) = (random.below(10), max(2, store.revision - 1 - random.below(5)))
      let error = failure {
        switch choice {
        case 0...2: if stack.canUndo { try stack.undo() }
        case 3: if stack.canRedo { try stack.redo() }
        case 4 where revision < store.revision: try store.write { try $0.revert(revision) }
        default: _ = try own.apply(through: list)
        }
      }
      try #require([nil, .notFound, .conflict, .invalidInput, .duplicateID].contains(error?.code), "\(error!)")
      try #require(choice > 3 || error == nil, "\(error!)")
      try #require(store.check() == [], "step \(step): \(choice) \(own) after \(theirs)")
      try #require(added.isSubset(of: store.lines().map(\.id)), "step \(step): \(choice) \(own) after \(theirs)")
    }
    try list.refresh()
    try readTree()
    #expect(view.violations.isEmpty && Array(view.ids.joined()) == tree.shown(tree.lines))
  }
}
