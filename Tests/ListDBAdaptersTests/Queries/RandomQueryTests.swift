import ListDB
import ListDBTestModel
import ListDBTesting
import Testing

@testable import ListDBStore
@testable import ListDBTestHarness

enum QueryForm: CaseIterable { case stored, live }

/// A query in either form, with all that follows it.
@MainActor
private final class Followed {
  let name: String
  var spec: QuerySpec
  let adapter: any ListAdapterEditing<Row>
  let subscriber: Subscriber
  let view = StrictListView<Row>()
  /// What it showed after each change, and the change.
  var history: [(change: ListChange, shown: String)] = []
  let initial: String

  init(_ name: String, _ spec: QuerySpec, adapter: any ListAdapterEditing<Row>) {
    (self.name, self.spec, self.adapter) = (name, spec, adapter)
    subscriber = Subscriber(adapter)
    initial = Self.text(of: adapter)
    adapter.attach(view)
    adapter.subscribe(self, onChange: { [unowned self] in history.append(($0, Self.text(of: adapter))) })
  }

  static func text(of adapter: any ListAdapterEditing<Row>) -> String {
    text(adapter.sections.map { ($0.id, Array(adapter.items[$0.range])) })
  }

  static func text(_ sections: QuerySpec.Sections) -> String {
    sections.map { "\($0)[\($1.map { "\($0.id)=\($0.title)" }.joined(separator: " "))]" }.joined()
  }

  func shown(at revision: Int) -> String { history.last { $0.change.revision <= revision }?.shown ?? initial }
}

/// One list under random edits, and six queries on it.
@MainActor
private final class QueryWorld {
  let sandbox = try! Sandbox()
  let form: QueryForm
  let store: ListStore
  let list: ListAdapter<Row>
  var generator: EditGenerator
  var queries: [Followed] = []
  var checkedRevision = 0
  var serial = 0
  /// Whose later edits can stand in the way of an undo.
  var hasOtherAuthors = false

  /// In these commits a query may have changed and changed back, which gives an empty change, as it does for a list.
  var caughtUpEarly: Set<Int> = []

  var random: Random {
    get { generator.random }
    set { generator.random = newValue }
  }

  init(_ form: QueryForm, seed: Int, backend: Backend) throws {
    (self.form, generator) = (form, EditGenerator(seed: seed))
    store = try backend.store(in: sandbox)
    try store.edit {
      try $0.insert(newItems("s1 s2 s3 s4 s5 s6"), into: "l/a")
      try $0.addSlice("l@p", range: 1..<5)
      if seed % 2 == 0 { try $0.addSearchIndex("l") }
    }
    list = try ListAdapter(store: store, list: "l")
    for (number, source) in (["l", "l", "l", "l", "l/a", "l@p"] as [Target]).enumerated() {
      var spec = QuerySpec(source: source, random: &random)
      if number == 0 { (spec.sort, spec.grouping) = (nil, .flat) }
      queries.append(Followed("q\(number)", spec, adapter: try open("q\(number)", spec)))
    }
    checkedRevision = store.revision
  }

  func open(_ name: String, _ spec: QuerySpec) throws -> any ListAdapterEditing<Row> {
    guard form == .stored else {
      if spec.source.slice != nil { return spec.results(of: list.slice(named: "p")!) }
      return spec.source.isList ? spec.results(of: list) : spec.results(of: list.section("a"))
    }
    try store.edit { try $0.store(spec.query, as: name) }
    return try ListAdapter<Row>(store: store, list: name)
  }

  func newRow() -> Row {
    serial += 1
    return Row("n\(serial)", random.pick(QuerySpec.titles))
  }

  func step() throws {
    var model = try store.model()
    switch random.below(100) {
    case 0..<40:
      let edits = generator.transaction(on: &model)
      try store.edit { writer in
        for edit in edits.elements! {
          try writer.apply(edit)
          // Reading a query in the middle of a transaction makes it catch up there.
          guard form == .stored && random.chance(30) else { continue }
          caughtUpEarly.insert(writer.revision + 1)
          try expectStored(queries[random.below(6)], in: writer)
        }
      }
    case 40..<58 where !model.rows().isEmpty: try retitle(among: model.rows())
    case 58..<66:
      let isRedo = random.chance(30)
      let error = failure { isRedo ? try list.redo() : try list.undo() }
      #expect(error == nil || error?.code == .nothingToUndo || error?.code == .conflict && hasOtherAuthors)
    case 66..<72: try reload(random.pick(model.targets), in: model)
    case 72..<76: try redefine(queries[1 + random.below(5)], in: model)
    case 76..<77 where !model.tokens.isEmpty: try store.edit { try $0.drop("l") }
    case 77..<80 where !model.tokens.isEmpty: try store.edit { try $0.sort("l", by: ["title desc"]) }
    default: try editThrough(queries[random.below(6)], in: model)
    }
    try check()
  }

  /// One changed item is at most one move and one update.
  func retitle(among rows: [Row]) throws {
    let row = Row(random.pick(rows).id, random.pick(QuerySpec.titles))
    let receipt = try store.commit { try $0.update(.id(row.id), in: "l", value: row.json) }
    #expect(receipt.updated <= 1 && receipt.inserted + receipt.removed + receipt.moved == 0)
    try list.refresh()
    for change in queries.compactMap(\.history.last?.change)
    where receipt.changed && change.revision == receipt.revision {
      #expect(change.removals.count <= 1 && change.insertions.count <= 1 && change.updates.count <= 1)
      #expect((change.items + change.removed).map(\.id) == [row.id])
    }
  }

  func reload(_ target: Target, in model: Model) throws {
    var rows = model.rows(target).filter { _ in random.chance(85) } + (0..<random.below(25)).map { _ in newRow() }
    if random.chance(50) { rows.shuffle(using: &random) }
    let items = rows.prefix(30).map {
      NewItem(section: target.isList ? model.section(ofItem: $0.id) ?? "a" : nil, value: $0.json)
    }
    try store.edit { try $0.reload(target, with: items) }
  }

  /// Another definition gives the difference, with the fewest moves.
  func redefine(_ query: Followed, in model: Model) throws {
    let (before, changeCount) = (query.adapter.items.map(\.id), query.history.count)
    let other = QuerySpec(source: query.spec.source, random: &random)
    let isFilter = random.chance(50)
    if isFilter { query.spec.filter = other.filter } else { query.spec.sort = other.sort }
    if let results = query.adapter as? ListResults<Row> {
      if isFilter { results.filter = other.filter.passes } else { results.sort = other.sort?.precedes }
    } else {
      try store.edit { try $0.store(query.spec.query, as: query.name) }
      try list.refresh()
    }
    let moves = query.history.dropFirst(changeCount).flatMap(\.change.moves)
    #expect(query.history.count <= changeCount + 1)
    #expect(moves.count == fewestMoves(from: before, to: query.adapter.items.map(\.id)))
  }

  func editThrough(_ query: Followed, in model: Model) throws {
    let (adapter, shown, revision) = (query.adapter, query.adapter.items, store.revision)
    guard !shown.isEmpty else { return }
    let (at, to) = (random.below(shown.count), random.below(shown.count))
    var expected = shown
    let error: ListDBError?
    switch random.below(4) {
    case 0:
      let title = random.pick(QuerySpec.titles)
      try adapter.modifyItem(id: shown[at].id) { $0.title = title }
      #expect(list.items == model.rows().map { $0.id == shown[at].id ? Row($0.id, title) : $0 })
      return
    case 1:
      try adapter.deleteItem(at: at)
      #expect(list.items == model.rows().filter { $0 != shown[at] })
      return
    case 2:
      let row = newRow()
      if query.spec.filter.passes(row) { expected.insert(row, at: at) }
      error = failure { try adapter.insertItem(row, at: at) }
      if error == nil { try expect(row, isBeside: shown[max(0, at - 1)], after: at > 0) }
    default:
      guard at != to else { return }
      expected.insert(expected.remove(at: at), at: to)
      error = failure { try adapter.moveItem(at: at, to: to) }
      if error == nil { try expect(shown[at], isBeside: expected[to == 0 ? 1 : to - 1], after: to > 0) }
    }
    guard query.spec.keepsOrder else {
      #expect(error?.message.contains("source, \"\(query.spec.source)\"") == true && store.revision == revision)
      return
    }
    #expect(error == nil && adapter.items == expected)
  }

  func expect(_ row: Row, isBeside neighbour: Row, after: Bool) throws {
    let model = try store.model()
    #expect(list.index(of: row) == list.index(of: neighbour)! + (after ? 1 : -1))
    #expect(model.section(ofItem: row.id) == model.section(ofItem: neighbour.id))
  }

  func expectStored(_ query: Followed, in reader: ListReader) throws {
    let rows: [Row] = try reader.items(in: Target(list: query.name)).map { try $0.value.decode() }
    let sections = try reader.sections(of: query.name).map { ($0.id, Array(rows[$0.range])) }
    let expected = try query.spec.expected(in: Model(reader))
    try #require(Followed.text(sections) == Followed.text(expected), "\(query.spec.query)")
    guard try reader.exists(query.spec.source) else { return }
    // `title > 9` is refused while titles are only words. That is also why the queries are stored without a look at the items.
    let titles = try reader.items(in: query.spec.source.list).compactMap { $0.value["title"]?.string }.filter {
      !$0.isEmpty
    }
    guard !query.spec.filter.text.contains("> 9") || titles.isEmpty || titles.contains(where: { Int($0) != nil }) else {
      #expect(failure { try reader.items(matching: query.spec.query) }?.code == .invalidInput)
      return
    }
    #expect(try reader.items(matching: query.spec.query).map(\.id) == rows.map(\.id))
  }

  /// Looks at every commit since the last look.
  func check() throws {
    try list.refresh()
    for revision in min(checkedRevision + 1, store.revision)...store.revision {
      try store.read(atRevision: revision) { reader in
        let model = try Model(reader)
        for query in queries {
          try #require(
            query.shown(at: revision) == Followed.text(query.spec.expected(in: model)), "\(query.spec.query)")
          if form == .stored { try expectStored(query, in: reader) }
        }
      }
    }
    checkedRevision = store.revision
    for query in queries {
      let visible = query.adapter.sections.map { $0.isCollapsed ? [] : query.adapter.items[$0.range].map(\.id) }
      try #require(query.view.violations.isEmpty && query.view.ids == visible)
      #expect(query.subscriber.copy == query.adapter.items)
      try #require(query.history.allSatisfy { !$0.change.isEmpty || caughtUpEarly.contains($0.change.revision) })
      guard query.spec.grouping == .sections && query.spec.source.slice == nil else { continue }
      #expect(query.adapter.sections.allSatisfy { own in list.sections.contains { $0.heading == own.heading } })
    }
  }
}

@MainActor
struct RandomQueryTests {
  @Test(arguments: QueryForm.allCases, 0..<scaled(8, 60))
  func queriesEqualAFreshFilterAndSort(form: QueryForm, seed: Int) throws {
    let world = try QueryWorld(form, seed: seed, backend: seed % 4 == 0 ? .file : .memory)
    for _ in 0..<100 { try world.step() }
    #expect(try world.store.check() == [])
    #expect(world.queries.flatMap(\.history).count > 50)
  }

  @Test(arguments: QueryForm.allCases, 0..<scaled(2, 20))
  func andWhileOtherProcessesWrite(form: QueryForm, seed: Int) throws {
    let world = try QueryWorld(form, seed: 1000 + seed, backend: .file)
    world.hasOtherAuthors = true
    for round in 0..<3 {
      let writers = try (1...2).map { try world.sandbox.worker("edit", 10_000 * $0 + 10 * seed + round, 15) }
      #expect(try writers.flatMap { try $0.finish().checked(#_sourceLocation).jsonLines }.count > 15)
      try world.check()
      for _ in 0..<10 { try world.step() }
    }
    #expect(try world.store.check() == [])
  }
}
