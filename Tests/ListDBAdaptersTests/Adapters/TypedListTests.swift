import Foundation
import ListDB
import ListDBTestModel
import Testing

@testable import ListDBTestHarness

@MainActor
struct TypedListTests {
  struct Tagged: ListItem {
    var id = UUID()
    var title = ""
  }

  let store = ListStore.inMemory()
  let list = TypedList<Row>("l")

  func value(_ id: String, in target: Target = "l") throws -> JSON {
    try store.read { try $0.item(.id(id), in: target).value }
  }

  @Test func aMissingListIsEmpty() throws {
    try store.edit { writer throws in
      let typed = writer[list]
      #expect(try typed.count == 0 && typed.first == nil && typed.items().isEmpty && typed.item(id: "a") == nil)
      #expect(try typed.popFirst() == nil && !typed.remove(id: "a") && typed.removeUndecodableItems { _ in true } == 0)
      #expect(try typed.items(where: ListField("title") == "").isEmpty && typed.entries().isEmpty)
      #expect(failure { try typed.modify(id: "a") { _ in } }?.code == .notFound)
    }
    #expect(store.revision == 0)
  }

  @Test func readsAndEdits() throws {
    try store.edit { writer in
      try writer[list].insert(rows("a b c d"))
      try writer[list].insert(Row("x", "found"), at: .after("a"))
      try writer[list].move(id: "d", to: .index(0))
      #expect(try writer[list].popFirst() == Row("d") && writer[list].remove(id: "b"))
      try writer.addSection("l/s")
      try writer[list].move(id: "c", into: list.section("s"))
    }
    try store.read { reader throws in
      let typed = reader[list]
      #expect(
        try typed.items().map(\.id) == ["a", "x", "c"] && typed.items(in: 1..<9).count == 2 && typed.index(of: "c") == 2
      )
      #expect(
        try typed.items(search: "fou") == [Row("x", "found")] && typed.item(at: 3) == nil && typed.item(at: -1) == nil)
      #expect(try reader[list.section("s")].items() == rows("c") && reader[list.section("s")].item(id: "a") == nil)
    }
  }

  @Test func updatesAndMovesKeepFieldsThatTheModelLacks() throws {
    try store.edit {
      try $0.insert(["a", "b"].map { NewItem(kind: "k", value: Row($0).json.merging(["extra": 1])) }, into: "l")
    }
    try store.edit { writer in
      try writer[list].upsert([Row("a", "new"), Row("c"), Row("c", "twice")], at: .index(0))
      #expect(try writer[list].modify(id: "b") { $0.title = "changed" } == Row("b", "changed"))
      try writer[list].move(id: "b", into: TypedList("m"))
    }
    #expect(try store.read { try $0[list].items() } == [Row("c", "twice"), Row("a", "new")])
    #expect(try value("a")["extra"] == 1 && value("b", in: "m") == ["id": "b", "title": "changed", "extra": 1])
    #expect(try store.read { try $0.item(.id("a"), in: "l").kind } == "k")
    #expect(try !store.commit { try $0[list].upsert(Row("a", "new")) }.changed)
  }

  @Test func aChangeMayUseTheWriter() throws {
    try store.edit { try $0[list].insert(rows("a")) }
    try store.edit { writer in
      try writer[list].modify(id: "a") { item in
        try writer[list].insert(Row("before"), at: .index(0))
        item.title = "changed"
      }
    }
    #expect(try store.read { try $0[list].items() } == [Row("before"), Row("a", "changed")] && store.check().isEmpty)
  }

  @Test func editsThatWouldSpoilAVisitOrAChangeAreMisuse() throws {
    try store.edit { try $0[list.section("a")].insert((0..<200).map { Row("\($0)") }) }
    let moveAway = failure {
      try store.edit { writer in
        try writer.addSection("l/b")
        try writer[list.section("a")].forEachItem { try writer[list].move(id: $0.id, into: list.section("b")) }
      }
    }
    let nested = failure {
      try store.edit { writer in try writer[list].modify(id: "0") { _ in try writer[list].upsert(Row("0", "inner")) } }
    }
    #expect(moveAway?.code == .misuse && nested?.code == .misuse && store.revision == 1)
    // Moves among the items that have been visited have always worked.
    try store.edit { writer in try writer.forEachItem(in: "l") { try writer.move(.id($0.id), in: "l", to: .index(0)) } }
    #expect(try store.read { try $0[list].items() } == (0..<200).reversed().map { Row("\($0)") })
  }

  @Test func aQueryPassesEditsToItsSource() throws {
    let open = TypedList<Row>("open")
    try store.edit { writer in
      try writer[list].insert(rows("a b c"))
      try writer.setQuery("open", to: ListQuery(from: "l", where: ListField("title") == "", sortedBy: ["$id desc"]))
      #expect(
        try writer[open].modify(id: "b") { $0.title = "done" }.title == "done" && writer[open].popFirst()?.id == "c")
      try writer[open].move(id: "a", into: TypedList("m"))
    }
    #expect(try store.text() == "b" && store.text("m") == "a" && store.text("open") == "")
  }

  @Test func aUUIDInLowerCaseIsTheSameItem() throws {
    let (item, tagged) = (Tagged(), TypedList<Tagged>("l"))
    let lower = item.id.uuidString.lowercased()
    try store.edit { writer in
      try writer.insert([NewItem(value: ["id": JSON(string: lower), "title": ""])], into: "l")
      #expect(failure { try writer[tagged].insert(item) }?.code == .duplicateID)
      try writer[tagged].upsert(Tagged(id: item.id, title: "new"))
      try writer[tagged].insert(Tagged(), at: .before(item.id.idText))
      try writer[TypedList<Tagged>("m")].insert(item)
      #expect(failure { try writer[tagged].move(id: item.id, into: TypedList("m")) }?.code == .duplicateID)
      #expect(failure { try writer[TypedList<Tagged>("m")].move(id: item.id, into: tagged) }?.code == .duplicateID)
      #expect(try writer[tagged].index(of: item.id) == 1)
    }
    #expect(try value(lower)["title"] == "new")
  }

  @Test func undecodableRowsAreNamedAndRemovedInOneCall() throws {
    let mixed =
      [NewItem(id: "bad", value: 1)] + newItems("a b") + [NewItem(id: "worse", value: ["id": "other", "title": ""])]
    try store.edit { for name in ["l", "m", "n"] { try $0.insert(mixed, into: Target(name)) } }
    #expect(failure { try store.edit { _ = try $0[list].popFirst() } }?.message.hasPrefix(#"item "bad": "#) == true)
    #expect(try store.read { try $0[list].entries().map { $0.item?.id } } == [nil, "a", "b", nil])
    #expect(try store.write { try $0[list].removeUndecodableItems { _ in true } } == 2)
    let (adapter, window) = try (
      ListAdapter<Row>(store: store, list: "m"), ListWindow<Row>(store: store, list: "n", extent: .last(1))
    )
    try adapter.removeUndecodableItems { _ in true }
    try window.removeUndecodableItems { _ in true }
    #expect(try [store.text(), adapter.text, store.text("n")] == ["a b", "a b", "a b"] && store.revision == 4)
  }

  @Test func adaptersSkipOrUpdateKnownIDs() throws {
    try store.edit {
      try $0.insert([NewItem(value: Row("b").json.merging(["extra": 1])), NewItem(id: "bad", value: 1)], into: "l/s")
    }
    let (list, section) = try (
      ListAdapter<Row>(store: store, list: "l"), ListSectionAdapter<Row>(store: store, list: "l", section: "t")
    )
    try list.insertItems([Row("a"), Row("b", "skipped"), Row("a", "skipped")], at: 0, ifExists: .skip)
    #expect(list.items == rows("a b"))
    try section.performBatchUpdates { try $0.appendItems([Row("b", "new"), Row("bad"), Row("c")], ifExists: .update) }
    #expect(
      try list.items == [Row("a"), Row("b", "new")] + rows("bad c") && section.text == "c" && value("b")["extra"] == 1)
    try list.appendItem(Row("b", "new"), ifExists: .update)
    #expect(store.revision == 3 && failure { try list.appendItem(Row("a"), ifExists: .fail) }?.code == .duplicateID)
  }

  @Test func theFeedIsTyped() async throws {
    try store.edit { try $0[list].insert(rows("a b c d")) }
    var changes = store.changes(in: list).makeAsyncIterator()
    try store.edit { writer in
      try writer[list].remove(id: "a")
      try writer[list].upsert([Row("b", "new"), Row("e")])
      try writer[list].move(id: "d", to: .index(0))
      try writer.insert([NewItem(id: "bad", value: 1)], into: "l")
    }
    let change = try #require(await changes.next())
    #expect(
      [change.inserted, change.updated, change.moved, change.removed] == [
        rows("e"), [Row("b", "new")], rows("d"), rows("a"),
      ])
    #expect(change.errors.map(\.code) == [.undecodable] && change.revision == 2)
  }
}
