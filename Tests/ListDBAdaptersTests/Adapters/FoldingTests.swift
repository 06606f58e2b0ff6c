import Foundation
import ListDB
import ListDBTestModel
import Testing

@testable import ListDBTestHarness

@MainActor
struct FoldingTests {
  let sandbox = try! Sandbox()

  /// A copy of an adapter's rows and sections, kept from folded changes alone.
  @MainActor
  final class Copy {
    var (rows, sections, calls): ([Row], [String], Int)

    init(_ adapter: any ListAdapterOutput<Row>, seed: Int = 0) {
      (rows, sections, calls) = (adapter.items, adapter.sections.map(\.id), 0)
      adapter.subscribe(self, folding: true) { [unowned self] change in
        let (old, fresh) = (
          rows, Dictionary(uniqueKeysWithValues: change.items.map { ($0.index, try! $0.value.decode(Row.self)) })
        )
        rows.follow(removals: change.removals, insertions: change.insertions, updates: change.updates) { fresh[$0]! }
        #expect(rows == adapter.items && change.count == rows.count, "seed \(seed)")
        #expect(change.moves.allSatisfy { old[$0.from].id == rows[$0.to].id })
        #expect(
          change.removed.map(\.id) == old.map(\.id).filter { id in !rows.contains { $0.id == id } }, "seed \(seed)")
        #expect(
          rows.indices.allSatisfy { index in
            change.updates.contains(index) || !old.contains { $0.id == rows[index].id && $0 != rows[index] }
          })
        if change.target.isList {
          sections.follow(removals: change.sectionChanges.removals, insertions: change.sectionChanges.insertions) {
            change.sections![$0].id
          }
          #expect(
            sections == adapter.sections.map(\.id) && change.sections ?? adapter.sections == adapter.sections,
            "seed \(seed)")
        }
        calls += 1
      }
    }
  }

  @Test(arguments: 0..<scaled(6, 100)) func oneChangeSetLeadsThroughAllWaitingCommits(seed: Int) throws {
    let store = ListStore.inMemory()
    let list = try ListAdapter<Row>(store: store, list: "l")
    let adapters: [any ListAdapterOutput<Row>] = [
      list, list.section("a"), try ListSliceAdapter(store: store, list: "l", slice: "p"),
      try LazyListAdapter(store: store, target: "l"),
      list.results(where: { $0.title != "x" }, sortedBy: { $0.title < $1.title }),
    ]
    let (copies, plain) = (adapters.map { Copy($0, seed: seed) }, Subscriber(list))
    var (generator, model) = (EditGenerator(seed: seed), Model())
    for round in 1...15 {
      for _ in 0..<round { try store.edit { try $0.apply(generator.transaction(on: &model)) } }
      let calls = copies.map(\.calls)
      try list.refresh()
      #expect(zip(copies, calls).allSatisfy { $0.calls <= $1 + 1 } && plain.copy == model.rows())
      #expect(copies.map(\.rows) == adapters.map { $0.items } && copies[0].rows == model.rows(), "seed \(seed)")
    }
  }

  @Test func anotherProcessesBacklogArrivesInOneCall() async throws {
    let list = try ListAdapter<Row>(store: sandbox.store(), list: "l")
    let copy = Copy(list)
    var plainCalls = 0
    list.subscribe(list, onChange: { _ in plainCalls += 1 })
    let lines = (0..<700).map { #"{"op":"insert","target":"l","items":[{"value":\#(Row("\($0)").json)}]}"# + "\n" }
    try sandbox.listdb("apply", "--durability", "normal", input: lines.joined())
    try await settle { copy.rows.count == 700 }
    #expect(copy.calls == 1 && plainCalls == 700)
    try list.deleteItem(at: 0)
    list.unsubscribe(fromChange: copy)
    try list.deleteItem(at: 0)
    #expect(copy.calls == 2 && copy.rows.count == 699)
  }
}
