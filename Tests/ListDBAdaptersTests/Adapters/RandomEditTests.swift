import ListDB
import ListDBTestModel
import ListDBTesting
import Testing

@testable import ListDBTestHarness

@MainActor
struct RandomEditTests {
  nonisolated static let seeds = 0..<scaled(3, 30)

  @Test(arguments: Backend.allCases, seeds) func subscribersMatchThePlainModel(backend: Backend, seed: Int) throws {
    let sandbox = try Sandbox()
    let store = try backend.store(in: sandbox)
    let other = backend == .file ? try sandbox.store() : store
    if seed % 2 == 1 { try other.limitSmallCommits(to: 0) }
    let list = try ListAdapter<Row>(store: store, list: "l")
    var subscribers: [(Target, Subscriber)] = [("l", Subscriber(list))]
    for id in ["", "a", "b"] {
      subscribers.append(("l/\(id)", Subscriber(list.section(id))))
      subscribers.append(("l/\(id)", Subscriber(try ListSectionAdapter(store: store, list: "l", section: id))))
    }
    for name in ["p", "q", "r"] {
      subscribers.append(("l@\(name)", Subscriber(try ListSliceAdapter(store: store, list: "l", slice: name))))
    }
    let (head, tail) = try (
      ListWindow<Row>(store: store, list: "l", extent: .range(2..<7)),
      ListWindow<Row>(store: store, target: "l/a", extent: .last(3))
    )
    let windows = [Subscriber(head), Subscriber(tail)]
    var unnamed: [Subscriber] = []
    var (model, generator) = (Model(), EditGenerator(seed: seed))
    for step in 0..<300 {
      let (before, revision) = (model, store.revision)
      let edits = generator.transaction(on: &model)
      try (generator.random.chance(50) ? store : other).write { try $0.apply(edits) }
      try #require(store.model() == model, "step \(step): \(edits) on \(before)")
      #expect(store.revision == revision + (model == before ? 0 : 1) || revision == 0, "\(edits) on \(before)")
      try list.refresh()
      for (target, subscriber) in subscribers {
        try #require(subscriber.copy == model.rows(target), "step \(step), \(target)")
      }
      if step % 20 == 0, let name = model.slices.first {
        subscribers.append(("l@\(name)", Subscriber(list.slice(named: name)!)))
      }
      if step % 10 == 0, let section = list.sections.last {
        unnamed = unnamed.suffix(5) + [Subscriber(try list[section.range.suffix(3)])]
      }
      for subscriber in unnamed { try #require(subscriber.copy == subscriber.adapter.items, "step \(step)") }
      guard generator.random.chance(60) else { continue }
      try head.refresh()
      try tail.refresh()
      try #require(
        windows.map(\.copy) == [Array(model.rows().dropFirst(2).prefix(5)), model.rows("l/a").suffix(3)], "step \(step)"
      )
      #expect(head.totalCount == model.rows().count)
    }
    #expect(try store.check() == [])
  }

  /// Stale indices, batches that fail, edits in callbacks and lost history, all at once.
  @Test(arguments: 0..<scaled(8, 200)) func anyMixOfAdapterEditsKeepsSubscribersRight(seed: Int) throws {
    let store = ListStore.inMemory()
    try store.setRetention(commits: seed % 3 == 0 ? 2 : 1000)
    let list = try ListAdapter<Row>(store: store, list: "l")
    var adapters: [any ListAdapterInput<Row>] = [
      list, list.section("a"), try ListSectionAdapter<Row>(store: store, list: "l", section: "b"),
      try ListSliceAdapter<Row>(store: store, list: "l", slice: "p"),
    ]
    var subscribers = adapters.map { Subscriber($0) }
    var (generator, random, serial) = (EditGenerator(seed: seed), Random(seed: seed), 0)
    /// A random edit may well be refused, but at no depth for any other reason than these.
    func edit(depth: Int, through chosen: (any ListAdapterInput<Row>)? = nil) {
      let refusals: [ListDBError.Code?] = [nil, .conflict, .notFound, .outOfRange, .invalidRange, .duplicateID]
      func run(_ adapter: some ListAdapterInput<Row>) throws {
        serial += 1
        let (index, gap, new) = (
          random.below(max(1, adapter.count)), random.below(adapter.count + 1), Row("n\(serial)")
        )
        switch random.below(11) {
        case 0: try adapter.appendItem(new)
        case 1: try adapter.insertItem(new, at: gap)
        case 2: try adapter.deleteItem(at: index)
        case 3: try adapter.move(fromOffsets: [index, random.below(index + 1)], toOffset: gap)
        case 4: try adapter.updateItem(new, at: index)
        case 5: try adapter.reloadItems(adapter.items.dropFirst(gap + 1).shuffled(using: &random) + [new], at: gap...)
        case 6: adapters.append(try adapter[gap..<min(adapter.count, gap + random.below(4))])
        case 7: adapters.append(try adapter.slice(named: random.pick(["p", "q"]), range: gap..<gap))
        case 8: try adapter.reloadItems(adapter.items.dropFirst(gap) + [new], at: gap...)
        case _ where depth < 2:
          try adapter.performBatchUpdates { _ in
            for _ in 0...random.below(4) { edit(depth: depth + 1, through: random.chance(50) ? adapter : nil) }
            if random.chance(20) { throw ListDBError(.conflict, "on purpose") }
          }
        default: break
        }
      }
      let adapter = chosen ?? adapters[random.below(adapters.count)]
      let error = failure { try run(adapter) }
      #expect(refusals.contains(error?.code), "seed \(seed), edit \(serial): \(error as Any)")
    }
    list.subscribe(store, onChange: { _ in if random.chance(15) { edit(depth: 1) } })
    for step in 0..<250 {
      while random.chance(30) {
        try store.edit { writer in
          var model = try Model(writer)
          try writer.apply(generator.transaction(on: &model))
        }
      }
      edit(depth: 0)
      subscribers += adapters.dropFirst(subscribers.count).map { Subscriber($0) }
      for subscriber in subscribers { try #require(subscriber.copy == subscriber.adapter.items, "step \(step)") }
      if adapters.count > 12 {
        adapters.remove(at: 4)
        subscribers.remove(at: 4)
      }
    }
    list.unsubscribe(store)
    try list.refresh()
    #expect(try list.items == store.model().rows() && store.check() == [])
  }

  /// Adapters of every sort and paged windows, against a model that shares no code with them, while another writer
  /// races them, trims the history and restores backups.
  @Test(arguments: 0..<scaled(32, 1000)) func everyAdapterAndWindowShowsWhatTheModelSays(seed: Int) throws {
    let world = try World(seed: seed, backend: seed % 4 == 0 ? .file : .memory)
    typealias Step = @MainActor () throws -> Void
    let adapterSteps: [Step] = [world.openAdapter, world.cutAdapter, world.cutAdapter, world.editThroughAdapter]
    let windowSteps: [Step] = [world.openWindow, world.pageWindow, world.pageWindow, world.editThroughWindow]
    let fill = { try world.raceToFill(world.random.pick(["", "", "a", "b"])) }
    // Each seed leaves some kinds of step out, so that the rest meet more often.
    let extras: [Step] = [
      world.trimHistory, world.backUpOrRestore, world.raceToUndermine, world.editInBatch, world.dragInList,
      world.editThroughAdapter, world.refresh,
    ]
    let steps: [Step] =
      [adapterSteps, windowSteps, adapterSteps + windowSteps][seed % 3] + [world.raceAtRandom, world.raceAtRandom]
      + extras.filter { _ in world.random.chance(65) }
    for section in ["b", "a", ""].suffix(world.random.below(4)) { try world.raceToFill(section) }
    for _ in 0..<120 {
      if world.model.rows().count < 10 && world.random.chance(15) { try fill() }
      try world.random.pick(steps)()
    }
    try world.refresh()
    #expect(try world.store.check() == [], "seed \(seed)")
  }

  @Test(arguments: seeds) func reloadsMakeTheFewestMoves(seed: Int) throws {
    let store = ListStore.inMemory()
    var (model, generator) = (Model(), EditGenerator(seed: seed))
    for step in 0..<150 {
      for _ in 0..<3 { try store.write { try $0.apply(generator.transaction(on: &model)) } }
      guard let target = model.targets.dropFirst().randomElement(using: &generator.random) else { continue }
      let old = model.rows(target)
      let onlyReorders = generator.random.chance(40)
      let new = (onlyReorders ? old : old.filter { _ in generator.random.chance(80) } + rows("n\(step)")).shuffled(
        using: &generator.random)
      let receipt = try store.commit(reporting: target) {
        try $0.reload(target, with: new.map { NewItem(value: $0.json) })
      }
      let outside = model.rows().filter { !old.contains($0) }
      model = try store.model()
      #expect(model.rows(target) == new)
      #expect(model.rows().filter { !new.contains($0) } == outside)
      #expect(receipt.change?.moves.count ?? 0 == fewestMoves(from: old.map(\.id), to: new.map(\.id)))
      #expect(receipt.changed == (old != new))
    }
    #expect(try store.check() == [])
  }

  @Test func threeWritersAndTwoFollowersInRealProcesses() throws {
    let sandbox = try Sandbox()
    let (adapters, tail) = (try sandbox.worker("follow"), try sandbox.start("tail", "l", "--json"))
    try adapters.expect("ready")
    try tail.expect("ready")
    let writers = try (1...3).map { try sandbox.worker("edit", $0, scaled(150, 3000)) }
    let commits = try writers.flatMap { try $0.finish(timeout: 600).checked(#_sourceLocation).jsonLines }.sorted {
      $0["revision"]!.int! < $1["revision"]!.int!
    }
    try #require(commits.map { $0["revision"]!.int! } == Array(1...commits.count))
    try adapters.expect("{\"revision\":\(commits.count),\"target\":\"l\"")
    try tail.expect("\"revision\":\(commits.count),")
    let heard = Dictionary(grouping: adapters.output.jsonLines.dropFirst()) { $0["target"]!.string! }
    var (sliceLines, slice): (ArraySlice<JSON>, JSON) = (heard["l@p", default: []][...], [])
    var (model, copy) = (Model(), [JSON]())
    try #require(heard["l"]?.count == commits.count && tail.output.jsonLines.count == commits.count + 1)
    for ((commit, line), list) in zip(zip(commits, tail.output.jsonLines.dropFirst()), heard["l"]!) {
      model.apply(commit["edits"]!)
      copy.follow(line)
      if sliceLines.first?["revision"] == commit["revision"] { slice = sliceLines.removeFirst()["rows"]! }
      try #require(
        line["revision"] == commit["revision"] && list["revision"] == commit["revision"] && list["local"] == false)
      try #require(copy == model.rows().map(\.json) && list["rows"]?.elements == copy)
      if commit["revision"]?.int != commits.count { try #require(slice.elements == model.rows("l@p").map(\.json)) }
    }
  }
}
