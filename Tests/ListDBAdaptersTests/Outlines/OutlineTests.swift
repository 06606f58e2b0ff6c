import Foundation
import ListDB
import ListDBTestModel
import ListDBTesting
import Testing

@testable import ListDBAdapters
@testable import ListDBTestHarness

/// The rules of outlines, one by one.
@MainActor
struct OutlineTests {
  let sandbox = try! Sandbox()
  let store: ListStore
  let all = TypedList<Row>("l")

  init() throws { store = try sandbox.store() }

  func list(_ outline: String) throws -> ListAdapter<Row> {
    try store.fill(outline)
    return try ListAdapter(store: store, list: all)
  }

  /// Another process's edit, which no adapter has heard of yet.
  func meanwhile(_ edit: (TypedListWriter<Row>) throws -> Void) throws {
    try sandbox.store().edit { try edit($0[all]) }
  }

  @Test(arguments: [(1, "a -x -b c"), (2, "a -b x c"), (3, "a -b c x")])
  func aRowAtAnIndexAdoptsNothing(index: Int, outline: String) throws {
    try list("a -b c").insertItem(Row("x"), at: index)
    #expect(try store.outline() == outline)
  }

  @Test func whatCannotBeIsRefused() throws {
    let list = try list("a -b --c d")
    for edit in [
      { try list.moveItem(id: "a", to: .under("c")) }, { try list.moveItem(id: "a", to: .under("a")) },
      { try list.moveItem(id: "a", to: .after("b")) }, { try list.indentItem(id: "b") },
      { try list.outdentItem(id: "d") },
      { try list.reloadItems([Row("d"), Row("a")], at: [0, 3]) },
    ] {
      #expect(failure(edit)?.code == .invalidInput)
    }
    #expect(
      failure { try store.write { try $0.insert([NewItem(parent: "typo", value: 1)], into: "l") } }?.code == .notFound)
    #expect(try store.outline() == "a -b --c d" && store.revision == 1)
  }

  @Test func theDepthIsLimited() throws {
    let list = try list(
      (0..<Limits.outlineLevels).map { String(repeating: "-", count: $0) + "n\($0)" }.joined(separator: " ") + " a -b")
    #expect(failure { try list.insertItem(Row("x"), at: .under("n199")) }?.code == .limitExceeded)
    #expect(failure { try list.moveItem(id: "a", to: .under("n198")) }?.code == .limitExceeded)
    try list.moveItem(id: "a", to: .under("n197"))
    #expect(try list.entries.last?.depth == 199 && store.check() == [])
  }

  @Test func aMoveToTheLastIndexGoesToTheEnd() throws {
    let list = try list("a -b c d")
    try list.moveItem(at: 0, to: 1)
    #expect(try store.outline() == "c a -b d")
    try list.moveItem(at: 1, to: 3)
    #expect(try store.outline() == "c d a -b")
  }

  @Test func subtreesGoToOtherListsAndComeBackWithWhatTheyHave() throws {
    let (list, stack) = (try list("p -a+ --b --c -d"), ListUndoStack(store: store))
    let other = try ListAdapter<Row>(store: store, list: "m")
    try list.performBatchUpdates { _ in
      try list.moveItem(id: "a", into: other)
      #expect(list.text == "p d" && other.text == "a b c")
    }
    try store.write { try $0.copy("m", to: "copy") }
    #expect(try store.outline("copy") == "a+ -b -c")
    try stack.undo()
    try sandbox.store().write { try $0[TypedList<Row>("m")].insert(Row("z"), at: .before("c")) }
    try stack.undo()
    #expect(try store.outline() == "p -a+ --b --z --c -d" && store.check() == [])
  }

  @Test func trimmingAndPoppingKeepChildren() throws {
    _ = try list("a -b --c -d e")
    #expect(try store.write { try $0[all].popFirst() }?.id == "a" && store.outline() == "b -c d e")
    try store.write { try $0.trim("l", keepingLast: 3) }
    #expect(try store.outline() == "c d e")
  }

  @Test func aSortOrdersSiblings() throws {
    _ = try list("b -z -y --2 --1 a -x")
    try store.write { try $0[all].sort(by: \.id) }
    #expect(try store.outline() == "a -x b -y --1 --2 -z")
  }

  @Test func aSliceIsARangeOfRowsWhereverItsEdgesAre() throws {
    let list = try list("a -b -c -d e -f -g")
    let (named, unnamed) = (try list.slice(named: "s", range: 2..<6), try list[2..<4])
    try list.indentItem(id: "d")
    try list.insertItem(Row("top"), at: 0)
    try list.indentItem(id: "a")
    #expect(named.text == "c d e f" && unnamed.text == "c d")
    try named.appendItem(Row("x"))
    try named.insertItem(Row("y"), at: .under("e"))
    #expect(try store.outline() == "top -a --b --c ---d e -f -x -g -y" && named.text == "c d e f x")
    try named.outdentItem(id: "c")
    try store.write { try $0.sort("l@s", by: [.descending("id")]) }
    #expect(try store.outline() == "top -a --b -c --d e -x -f -g -y" && named.parent(of: "c")?.id == "top")
    try named.deleteItem(id: "e")
    #expect(try store.outline() == "top -a --b -c --d" && store.check() == [])
  }

  @Test func aStaleInsertionKeepsTheParentThatWasSeen() throws {
    let list = try list("a b -c -d e")
    try meanwhile { try $0.insert(Row("child"), at: .under("a")) }
    try list.insertItem(Row("x"), at: 1)
    #expect(try store.outline() == "a -child x b -c -d e")
    try meanwhile { try $0.move(id: "b", to: .under("e")) }
    try list.insertItem(Row("y"), at: 5)
    #expect(try store.outline() == "a -child x e -b --c --y --d")
    try meanwhile { try $0.remove(id: "b") }
    try list.insertItem(Row("z"), at: .under("b"))
    #expect(try store.outline() == "a -child x e -z")
  }

  @Test func aStaleRemovalTakesOnlyWhatWasSeen() throws {
    let list = try list("p -a --b --c q")
    try meanwhile { list in
      try list.insert(Row("new"), at: .under("b"))
      try list.move(id: "q", to: .under("a"))
    }
    try list.deleteItem(id: "a")
    #expect(try store.outline() == "p -new -q")
    try meanwhile { try $0.insert(Row("unseen"), at: .under("p")) }
    try store.compact(keepingCommits: 0)
    #expect(failure { try list.deleteItem(id: "p") }?.code == .conflict)
  }

  @Test(arguments: [true, false]) func aSubtreeMovesBackWithWhateverItHas(byStack: Bool) throws {
    let (list, stack) = (try list("home -trip --a --b -c summer"), ListUndoStack(store: store))
    try list.moveItem(id: "trip", to: .under("summer"))
    let revision = store.revision
    try meanwhile { list in
      try list.insert(Row("z"), at: .before("b"))
      try list.move(id: "a", to: .end)
    }
    if byStack { try stack.undo() } else { try store.write { try $0.revert(revision) } }
    #expect(try store.outline() == "home -trip --z --b -c summer a")
  }

  @Test func aRemovalTakesWhatWasSeenWhateverHasHappenedToIt() throws {
    let list = try list("a -b --c -d k")
    try meanwhile { try $0.insert(Row("z"), at: .under("a")) }
    try meanwhile { try $0.remove(id: "b", keepingChildren: true) }
    try meanwhile { try $0.indent(id: "d") }
    try meanwhile { try $0.move(id: "k", to: .under("d")) }
    try sandbox.store().edit { try $0.rename("l", to: "r") }
    try list.deleteItem(id: "a")
    #expect(try store.outline("r") == "k z")
  }

  @Test(arguments: [false, true]) func takingBackAnOutdentRespectsALaterMove(byStack: Bool) throws {
    let (list, stack) = (try list("a -b --x --y --z c d"), ListUndoStack(store: store))
    try list.outdentItem(id: "b")
    let revision = store.revision
    try meanwhile { try $0.move(id: "b", to: .end) }
    if byStack {
      try stack.undo()
    } else {
      #expect(failure { try store.write { try $0.revert(revision) } }?.code == .conflict)
    }
    #expect(try store.outline() == "a c d b -x -y -z")
  }

  @Test func anIndentIsTakenBackWhereItsParentHasGone() throws {
    let (list, stack) = (try list("p q a b c d e"), ListUndoStack(store: store))
    try list.indentItem(id: "b")
    try meanwhile { try $0.move(id: "a", to: .end) }
    try stack.undo()
    #expect(try store.outline() == "p q c d e a b")
  }

  @Test func aRemovedSubtreeComesBackInTheListThatItsParentHasGoneTo() throws {
    let (list, stack) = (try list("a -b+ --c --e -d k"), ListUndoStack(store: store))
    try list.deleteItem(id: "b")
    try meanwhile { try $0.move(id: "a", into: TypedList<Row>("m")) }
    try stack.undo()
    #expect(try store.outline() == "k" && store.outline("m") == "a -d -b+ --c --e")
    try stack.redo()
    #expect(try store.outline("m") == "a -d" && store.check() == [])
  }

  @Test func aSnapshotHasTheNesting() throws {
    let (list, other) = (try list("a -b+ --c -d e -f"), try ListAdapter<Row>(store: store, list: "m"))
    var snapshot = list.snapshot
    try list.deleteItem(id: "a")
    try list.outdentItem(id: "f")
    for adapter in [list, other] { try adapter.apply(snapshot) }
    #expect(
      try store.outline() == "a -b+ --c -d e -f" && store.outline("m") == store.outline() && list.snapshot == snapshot)
    snapshot.sections[0].items[1] = Row("x")
    try meanwhile { try $0.fold(id: "e") }
    try list.apply(snapshot)
    #expect(try store.outline() == "a -x -c -d e+ -f")
  }

  @Test func aSelectionIsIndentedAndOutdentedAsOne() throws {
    let list = try list("a -b --c -d -e f -g h")
    let revision = store.revision
    try list.outdentItems(ids: ["d", "b", "c", "h"])
    #expect(try store.outline() == "a -e b -c d f -g h" && store.revision == revision + 1)
    try list.indentItems(ids: ["e", "b", "d", "f", "g"])
    #expect(try store.outline() == "a -e -b --c -d -f --g h" && store.revision == revision + 2)
  }

  @Test func aMoveByOffsetsKeepsItsParentWhereItCan() throws {
    let list = try list("a -b -c d")
    try list.move(fromOffsets: [1], toOffset: 3)
    #expect(try store.outline() == "a -c -b d")
    try list.move(fromOffsets: [0], toOffset: 4)
    #expect(try store.outline() == "d a -c -b")
  }

  @Test func whatClashesIsLeftOrRefused() throws {
    let (list, stack) = (try list("a -b c"), ListUndoStack(store: store))
    func check(_ edit: () throws -> Void, then other: (TypedListWriter<Row>) throws -> Void, says reason: String) throws
    {
      try edit()
      let revision = store.revision
      try meanwhile(other)
      let outline = try store.outline()
      #expect(failure { try store.write { try $0.revert(revision) } }?.message.contains(reason) == true)
      try stack.undo()
      #expect(try store.outline() == outline)
    }
    try check(
      { try list.appendItem(Row("p")) }, then: { try $0.insert(Row("z"), at: .under("p")) },
      says: "has been given children")
    try check(
      { try list.moveItem(id: "b", to: .end) }, then: { try $0.move(id: "a", to: .under("b")) }, says: "is now below it"
    )
    try check({ try list.deleteItem(id: "z") }, then: { try $0.remove(id: "p") }, says: "its parent \"p\" is gone")
  }

  @Test(arguments: [
    (ListDrop.between(before: RowPath(section: 0, row: 1)), "a+ -b x -y c -d --e f"),
    (.between(before: RowPath(section: 0, row: 1), depth: 5), "a+ -b x -y c -d --e f"),
    (.onto(RowPath(section: 0, row: 0)), "a+ -b -x --y c -d --e f"),
    (.between(before: RowPath(section: 0, row: 2)), "a+ -b c -x --y -d --e f"),
    (.between(before: RowPath(section: 0, row: 4)), "a+ -b c -d --e x -y f"),
    (.between(before: RowPath(section: 0, row: 4), depth: 1), "a+ -b c -d --e -x --y f"),
    (.between(before: RowPath(section: 0, row: 4), depth: 3), "a+ -b c -d --e ---x ----y f"),
    (.between(before: RowPath(section: 0, row: 6), depth: 1), "a+ -b c -d --e f -x --y"),
  ])
  func aDropSaysWhereAndAtWhichLevel(drop: ListDrop, outline: String) throws {
    try store.fill("a+ -b c -d --e f x -y")
    let (list, view) = (try LazyListAdapter(store: store, target: all), StrictListView<Row>())
    list.attach(view)
    try list.drop(ids: ["x"], at: drop, in: view.data)
    #expect(try store.outline() == outline && view.violations.isEmpty)
  }

  @Test func aViewThatMovesARowByItselfIsBroughtInLine() throws {
    let (list, view) = (try list("a -b -c d+ -e"), StrictListView<Row>())
    list.attach(view)
    for (from, to, outline) in [(1, 2, "a -c -b d+ -e"), (0, 3, "d+ -e a -c -b")] {
      try view.dragRow(from: RowPath(section: 0, row: from), to: RowPath(section: 0, row: to))
      try list.reorder(from: RowPath(section: 0, row: from), to: RowPath(section: 0, row: to), shownBy: view)
      #expect(try store.outline() == outline)
    }
    #expect(view.ids == [["d", "a", "c", "b"]] && view.violations.isEmpty)
  }

  @Test func aLargeFoldStartsALazyViewAfresh() throws {
    try store.fill("a " + (0..<5000).map { "-n\($0)" }.joined(separator: " ") + " b")
    let (list, view) = (try LazyListAdapter(store: store, target: all), StrictListView<Row>())
    list.attach(view)
    try list.foldItem(id: "a")
    #expect(view.ids == [["a", "b"]] && view.violations.isEmpty && list.count == 5002)
    let layout = RowLayout(list, sizing: .fixed(10), breadth: 100)
    #expect(layout.frame(at: 5001)?.y == 10 && layout.frame(at: 7) == nil)
  }

  @Test func aWindowThatSkipsFoldsInsertsBehindThem() throws {
    try store.fill("a+ -b -c d e")
    let window = try ListWindow(store: store, target: all, extent: .first(2), skippingCollapsed: true)
    try window.insertItem(Row("x"), at: 1)
    #expect(try store.outline() == "a+ -b -c x d e" && window.text == "a x" && window.totalCount == 4)
  }

  @Test func aFilterEditsTheOutlineThatItIsOf() throws {
    let list = try list("a -hidden -b c -d")
    let picked = all.query(where: ListField("id") != "hidden")
    let (flat, sorted) = (
      list.results(where: { $0.id != "hidden" }), try ListAdapter(store: store, query: picked.sorted(by: \.id))
    )
    try flat.appendItem(Row("last"))
    try ListAdapter(store: store, query: picked.keepingAncestors()).insertItem(Row("x"), at: 2)
    try sorted.insertItem(Row("y"), at: .under("b"))
    try sorted.outdentItem(id: "d")
    #expect(try store.outline() == "a -hidden -b --y x c d last" && sorted.children(of: "a").map(\.id) == ["b"])
    try sorted.moveItem(id: "a", into: ListAdapter(store: store, list: "m"))
    #expect(try store.outline("m") == "a -hidden -b --y")
    #expect(
      failure { try store.read { try $0.items(matching: picked.keepingAncestors().sorted(by: \.id)) } }?.code
        == .invalidInput)
  }

  @Test func aSearchShowsWhatIsFolded() throws {
    let list = try list("a+ -needle b")
    let found = try LazyListAdapter(store: store, query: all.query(search: "needle").keepingAncestors())
    #expect(ViewEditor(found, allowing: .all).data.sections[0].map(\.id) == ["a", "needle"])
    let results = try list.results(matching: all.query(search: "needle").keepingAncestors())
    let views = [StrictListView<Row>(), StrictListView<Row>()]
    found.attach(views[0])
    results.attach(views[1])
    try list.insertItem(Row("needle2"), at: .under("a"))
    #expect(views.allSatisfy { $0.ids == [["a", "needle", "needle2"]] && $0.violations.isEmpty })
    #expect(found.path(at: 1) == RowPath(section: 0, row: 1))
  }
}
