import ListDB
import ListDBTestModel
import ListDBTesting
import Testing

@testable import ListDBAdapters
@testable import ListDBCore
@testable import ListDBTestHarness

/// The rows of a flat list that have a title, read from that list's adapter whenever they are asked for.
@MainActor
private final class TitledRows: DerivedRowSource, @preconcurrency RowLookup {
  let isSearch = false

  nonisolated func visitSummaries(of range: Range<Int>, backwards: Bool, _ visit: OutlineVisitor) throws -> Bool {
    try FlatRows().visitSummaries(of: range, backwards: backwards, visit)
  }

  let base: AdapterCore
  let isOrdered = false
  private(set) var version = 0
  private var ids: [String] = []
  private let list: ListAdapter<Row>

  init(_ list: ListAdapter<Row>) {
    (self.list, base) = (list, list.handle)
    ids = list.items.filter { !$0.title.isEmpty }.map(\.id)
  }

  var layout: Layout { base.layout }
  var rows: TitledRows { self }

  subscript(positions: Range<Int>) -> [HeldRow] { ids[positions].map { row(id: $0)! } }
  func position(of id: String) -> Int? { ids.firstIndex(of: id) }
  func row(id: String) -> HeldRow? { list.mirror.rows.row(id: id) }

  func flatRange(of scope: Scope) -> Range<Int>? { base.flatRange }
  func positions(of scope: Scope) -> Range<Int> { ids.indices }
  func sections(of scope: Scope) -> [SectionInfo] { [.init(index: 0, range: ids.indices, heading: .init(id: Key("")))] }

  func follow(_ change: ListChange) -> ListChange? {
    let old = exchange(&ids, with: list.items.filter { !$0.title.isEmpty }.map(\.id))
    guard old != ids else { return nil }
    version += 1
    var own = ListChange(target: target, info: change.info, count: ids.count)
    own.changeSet = ChangeSet(from: old, to: ids)
    return own
  }
}

private final class TitledAdapter: ListAdapterEditing {
  typealias Item = Row
  let _handle: AnyObject

  init(_ base: ListAdapter<Row>) { _handle = AdapterHandle(root: TitledRows(base), codec: base.handle.codec) }
}

@MainActor
struct RowSourceTests {
  let sandbox = try! Sandbox()
  let owner = Owner()

  @Test func anotherSourceServesReadsEditsSubscribersAndViews() throws {
    let list = ListAdapter<Row>()
    try list.reload(items: [Row("a", "1"), Row("b"), Row("c", "3")])
    let (titled, view) = (TitledAdapter(list), StrictListView<Row>())
    var heard: [[[Int]]] = []
    titled.subscribe(owner, onResize: { heard.append([$0, $1]) })
    titled.attach(view)
    try titled.insertItem(Row("d", "4"), at: 2)
    try list.updateItem(Row("b", "2"), at: 1)
    try titled.moveItem(at: 0, to: 3)
    try list.appendItem(Row("e"))
    #expect(heard == [[[2], []], [[1], []], [[3], [0]]])
    #expect(titled.items.map(\.id) == ["b", "c", "d", "a"] && titled.index(of: "d") == 2 && list.text == "b c d a e")
    #expect(view.ids == [["b", "c", "d", "a"]] && view.violations.isEmpty)
  }

  /// Attaches a mirror that was loaded before `list`'s last commit, at a moment when the store cannot be read.
  func attachWhileSuspended(_ contents: ListMirror.Contents, beside list: ListAdapter<Row>) -> ListAdapter<Row> {
    list.store.suspend()
    defer { list.store.resume() }
    return ListAdapter(mirror: ListMirror(store: list.store, target: "l", contents: contents), codec: .codable)
  }

  @Test func aReadErrorIsNotTakenForAReplacedStore() async throws {
    let store = try sandbox.store()
    let list = try ListAdapter(store: store, list: "l", initialItems: rows("a"))
    let contents = try ListMirror.Contents(store: store, target: "l", decoder: list.handle.codec)
    try list.appendItem(Row("b"))
    var heard: [String] = []
    list.subscribe(owner, onChange: { heard.append($0.isReset ? "reset" : "change") })
    list.subscribe(owner, onError: { heard.append($0.message) })
    let late = attachWhileSuspended(contents, beside: list)
    try await settle { late.text == "a b" }
    try late.appendItem(Row("c"))
    #expect(heard == ["change"] && list.text == "a b c")
  }

  @Test func aStoreThatWasReplacedIsNoticedOnceItCanBeRead() throws {
    let store = try sandbox.store()
    let list = try ListAdapter(store: store, list: "l", initialItems: rows("a"))
    try store.backup(to: sandbox.path("old.db"))
    try list.appendItem(Row("b"))
    try sandbox.shell("mv old.db lists.db")
    let contents = try ListMirror.Contents(store: store, target: "l", decoder: list.handle.codec)
    let late = attachWhileSuspended(contents, beside: list)
    // This commit has the revision of the one that was lost.
    try late.appendItem(Row("c"))
    #expect(list.text == "a c" && late.text == "a c")
  }
}
