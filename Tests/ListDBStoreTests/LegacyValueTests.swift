import Foundation
import ListDB
import ListDBTestModel
import Testing

@testable import ListDBStore
@testable import ListDBTestHarness

/// What version 1 stored goes on meaning what it did.
@MainActor
struct LegacyValueTests {
  struct Event: ListItem {
    let id: String
    var at: Date
    var title: String?
  }

  let upgrade = UpgradeTests()
  var sandbox: Sandbox { upgrade.sandbox }
  let events = TypedList<Event>("l")
  let uuid = "ABCDEF00-0000-4000-8000-00000000000A"

  func date(_ day: Int) -> Date { Date(timeIntervalSinceReferenceDate: Double(day) * 86_400) }

  func upgraded(_ values: [JSON]) throws -> ListStore {
    let old = try ListStore(path: sandbox.path("new.db"))
    try old.write { writer in
      writer.transaction.mayEditCopies = true
      try writer.insert(values.map { NewItem(value: $0) }, into: "l")
      try writer.setHeader(["at": 86_400], of: "l")
    }
    try upgrade.saveAsFormat1(old)
    return try sandbox.store()
  }

  func upgradedEvents() throws -> ListStore {
    try upgraded([9001, 9003].map { ["id": JSON(string: "\($0)"), "at": JSON(int: $0 * 86_400)] })
  }

  @Test func itsDatesSortAndCompareAmongNewOnes() throws {
    let store = try upgradedEvents()
    let middle = date(9002)
    try store.write { writer in
      try writer.setQuery(
        "old", to: ListQuery(from: "l", where: ListField("at") > 9001 * 86_400, sortedBy: ["at desc"]))
      try writer[events].insert(Event(id: "9002", at: middle))
      #expect(try writer[events].items(sortedBy: \.at).map(\.at) == [date(9001), middle, date(9003)])
      #expect(try writer[events].items(where: #Predicate { $0.at <= middle }).map(\.id) == ["9001", "9002"])
      #expect(try writer[events].count(where: ListField("at") == 2025) == 3)
      #expect(try writer.header(of: "l")?.decode() == ["at": date(1)])
    }
    #expect(
      try store.text("old") == "9003 9002" && sandbox.listdb("count", "l", "--where", "day(at) = '2025-08-24'") == "1\n"
    )
    try sandbox.listdb("add", "l", "--value-json", #"{"id":"unix","at":1767225600}"#)
    #expect(try failure { try store.read { try $0[events].last } }?.code == .undecodable && store.check() == [])
  }

  @Test func theMarkGoesWhereverTheItemDoes() throws {
    let store = try upgradedEvents()
    let (list, undo) = (try ListAdapter(store: store, list: events), ListUndoStack(store: store))
    try list.modifyItem(id: "9001") { $0.title = "edited" }
    try list.deleteItem(id: "9003")
    try undo.undo()
    #expect(
      list.items.map(\.at) == [date(9001), date(9003)] && list.entries[0].value["at"] == JSON(int: 9001 * 86_400))
    try sandbox.shell(
      """
      listdb set l --id 9001 --merge '{"n":1}'; listdb remove l --id 9001; listdb undo l
      listdb export l --format jsonl >l.jsonl; listdb import l l.jsonl --replace
      listdb copy l m; listdb move m 0..2 --into n
      listdb tail --json --snapshot --no-follow | listdb replay --db copy.db; listdb recover saved.db
      listdb tail --json --from 0 --no-follow | listdb replay --db history.db
      """)
    for name in ["lists.db", "copy.db", "saved.db", "history.db"] {
      let moved = try ListStore(path: sandbox.path(name)).read { try $0.items(in: "n") }
      #expect(try moved.map { try $0.value.decode(Event.self).at } == [date(9001), date(9003)], "\(name)")
    }
  }

  @Test func aNestedModelKeepsTheStylesThatItWasStoredIn() throws {
    struct Inner: ListItem {
      static let listCoding = ListCoding(dates: .secondsSince1970, keys: .snakeCase)
      var id = "i"
      var seenAt: Date
    }
    struct Outer: ListItem {
      let id: String
      var inner: Inner
    }
    let store = try upgraded([
      ["id": "a", "inner": ["id": "i", "seenAt": 86_400, "unknown": 1]], ["id": "b", "inner": 0],
    ])
    let (list, outers) = (try ListAdapter<Outer>(store: store, list: "l"), TypedList<Outer>("l"))
    #expect(list[0]?.inner.seenAt == date(1))
    try list.modifyItem(id: "a") { $0.inner.seenAt += 86_400 }
    try store.write { try $0[outers].upsert(Outer(id: "b", inner: Inner(seenAt: date(1)))) }
    #expect(list.items.map(\.inner.seenAt) == [date(2), date(1)])

    let sorted = outers.query(sortedBy: \.inner.seenAt)
    #expect(failure { try ListAdapter(store: store, query: sorted) }?.message.contains("storeUpgrades") == true)
    #expect(try store.write { try $0[outers].storeUpgrades() } == 2)
    #expect(try ListAdapter(store: store, query: sorted).items.map(\.inner.seenAt) == [date(1), date(2)])
    #expect(try list.text == "a b" && list.entries[0].value["inner"]?["unknown"] == 1 && store.check() == [])
  }

  @Test func aUUIDInBothCasesStaysTwoItems() throws {
    let store = try upgraded([["id": JSON(string: uuid)], ["id": JSON(string: uuid.lowercased())]])
    try sandbox.shell(
      """
      listdb remove l --id $1; listdb undo l; listdb copy l m; listdb move l --id $1 --to 1; listdb recover saved.db
      listdb tail --json --snapshot --no-follow | listdb replay --db copy.db
      """, uuid)
    for name in ["lists.db", "copy.db", "saved.db"] {
      let store = try ListStore(path: sandbox.path(name))
      #expect(
        try store.text() == "\(uuid.lowercased()) \(uuid)" && store.text("m") == "\(uuid) \(uuid.lowercased())"
          && store.check() == [])
    }
    struct Tagged: ListItem { let id: UUID }
    try ListAdapter<Tagged>(store: store, list: "l").deleteItem(id: UUID(uuidString: uuid)!)
    #expect(try store.text() == "")
  }

  @Test func aNewUUIDIsOneIDToEveryWriter() throws {
    let store = try sandbox.store()
    try sandbox.listdb("add", "l", "one", "--id", uuid)
    #expect(try sandbox.attempt("add", "l", "two", "--id", uuid.lowercased()).errors.contains("duplicate"))
    try sandbox.listdb("add", "l", "two", "--id", uuid.lowercased(), "--if-exists", "update")
    try store.write { try $0.reload("l", with: [NewItem(id: uuid.lowercased(), value: "three")]) }
    #expect(try store.text() == uuid && sandbox.listdb("get", "l", "--id", uuid.lowercased()) == "three\n")
    // A large load looks its ids up in another way.
    let many = (0..<3000).map { _ in UUID().uuidString }
    let load = (many + [many[2900].lowercased()]).map { NewItem(id: $0, value: 1) }
    #expect(
      try failure { try store.write { try $0.insert(load, into: "m") } }?.code == .duplicateID && store.check() == [])
  }

  @Test func storedQueriesAreRunAgainAsOneCommit() throws {
    try upgrade.copyFixture()
    let before = try sandbox.listdb("show", "open", "--json")
    try sandbox.tamper("UPDATE queries SET sort = '$id desc', grouping = ''")
    let expected = before.ids.sorted(by: >).joined(separator: " ")
    #expect(try ListStore(path: sandbox.db, readOnly: true).text("open") == expected)
    let store = try sandbox.store()
    #expect(try store.text("open") == expected && store.check() == [])
    #expect(try store.read(atRevision: store.revision - 1) { try $0.items(in: "open") }.map(\.id) == before.ids)
  }
}
