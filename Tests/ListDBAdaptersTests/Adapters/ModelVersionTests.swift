import Foundation
import ListDB
import ListDBTestModel
import Testing

@testable import ListDBTestHarness

/// Models that meet rows which a server or another version wrote.
@MainActor
struct ModelVersionTests {
  struct Dated: ListItem {
    let id: String
    var at: Date
  }

  struct Message: ListItem {
    enum Kind: String, Codable { case text }
    static let listCoding = ListCoding(keys: .snakeCase, defaults: ["isRead": false])

    let id: String
    var kind = Kind.text
    var isRead = false
    var imageURL: String?
    var thumbnailURLs: [String]?
  }

  let store = ListStore.inMemory()
  let messages = TypedList<Message>("l")

  func fill(_ values: JSON...) throws { try store.edit { try $0.insert(values.map { NewItem(value: $0) }, into: "l") } }
  func value(_ id: String) throws -> JSON { try store.read { try $0.item(.id(id), in: "l").value } }

  func fillWithAPoll() throws {
    try fill(
      ["id": "poll", "kind": "poll"], ["id": "a", "kind": "text"], ["id": "b", "kind": "text"],
      ["id": "c", "kind": "text"])
  }

  @Test func aDateIsExactISO8601() throws {
    var random = Random(seed: 1)
    let times = (0..<300).map { _ in Double.random(in: -1...1, using: &random) * pow(10, Double(2 + random.below(9))) }
    for date in times.map(Date.init(timeIntervalSinceReferenceDate:)) + [.distantPast, .distantFuture, Date()] {
      let json = try JSON(encoding: date)
      try #require(try json.decode() == date, "\(json)")
      // Within months of 2001 a date can have more digits than the nine that Foundation reads.
      guard abs(date.timeIntervalSinceReferenceDate) > 1e7 else { continue }
      let foundation = try Date.ISO8601FormatStyle(includingFractionalSeconds: true).parse(json.string!)
      try #require(abs(foundation.timeIntervalSince(date)) < 0.001, "\(json)")
    }
    #expect(try JSON(encoding: Date(timeIntervalSince1970: 1_767_225_600.25)) == "2026-01-01T00:00:00.250Z")
    for text in [
      "2026-01-01T09:00+09:00", "2026-01-01 00:00:00,0z", "2025-12-31T19:00:00-05", "2025-12-31T24:00:00+0000",
    ] {
      #expect(try JSON(string: text).decode(Date.self).timeIntervalSince1970 == 1_767_225_600)
    }
    for text in ["2026-02-31T00:00:00Z", "2026-01-01", "2026-01-01T00:00:00", "2026-01-01T00:00:00Z "] {
      #expect(failure { try JSON(string: text).decode(Date.self) }?.code == .undecodable)
    }
  }

  @Test func aBareNumberNamesTheChoices() throws {
    try fill(["id": "iso", "at": "2026-01-01T00:00:00Z"], ["id": "unix", "at": 1_767_225_600])
    let message = failure { try ListAdapter<Dated>(store: store, list: "l") }?.message ?? ""
    #expect(
      ["\"unix\"", ".secondsSince1970", ".millisecondsSince1970", ".secondsSince2001"].allSatisfy(message.contains))
  }

  @Test func aCodingHoldsWhereverItsModelIs() throws {
    struct Stamp: ListItem {
      static let listCoding = ListCoding(dates: .secondsSince1970, defaults: ["playCount": 4])
      let id: String
      var at: Date
      var playCount = 4
    }
    struct Page: ListCodable, Equatable {
      static let listCoding = ListCoding(keys: .snakeCase)
      var allStamps: [String: [Stamp]]
      var sentAt: Date
    }
    let (stamp, date): (JSON, Date) = (["id": "a", "at": 86_400], Date(timeIntervalSince1970: 86_400))
    let page = Page(allStamps: ["x": [Stamp(id: "a", at: date)]], sentAt: date)
    #expect(try ([stamp] as JSON).decode() == [Stamp(id: "a", at: date)])
    #expect(try (["all_stamps": ["x": [stamp]], "sent_at": "1970-01-02T00:00:00Z"] as JSON).decode() == page)
    #expect(
      try JSON(encoding: page) == [
        "all_stamps": ["x": [stamp.merging(["play_count": 4])]], "sent_at": "1970-01-02T00:00:00.000Z",
      ])
  }

  @Test func openingWithANewFieldNamesTheLineToAdd() throws {
    struct Pinnable: ListItem {
      let id: String
      var pinned = false
    }
    struct Numbered: ListItem {
      let id: String
      var title: Int
    }
    try fill(["id": "old", "title": ""], ["id": "new", "title": "", "pinned": true])
    let opens: [() throws -> Any] = [
      { try ListAdapter<Pinnable>(store: store, list: "l") },
      { try LazyListAdapter<Pinnable>(store: store, target: "l") },
      { try ListWindow<Pinnable>(store: store, list: "l", extent: .last(2)) },
      { try ListSectionAdapter<Pinnable>(store: store, list: "l", section: "") },
      { try ListAdapter(store: store, query: TypedList<Pinnable>("l").query(where: #Predicate { !$0.pinned })) },
      { try store.read { try $0[TypedList<Pinnable>("l")].count(where: #Predicate { !$0.pinned }) } },
    ]
    for open in opens {
      #expect(
        failure(open)?.message.hasSuffix(#"Pinnable: static let listCoding = ListCoding(defaults: ["pinned": false])"#)
          == true)
    }
    #expect(
      failure { try ListAdapter<Numbered>(store: store, list: "l") }?.message.contains("expected a number") == true)
  }

  @Test func anOffsetMeansTheRowThatTheViewShowed() throws {
    try fillWithAPoll()
    let (byItems, byEntries) = try (
      ListAdapter(store: store, list: messages), ListAdapter(store: store, list: messages)
    )
    #expect(byItems.items.count == 3)
    try byItems.move(fromOffsets: [0], toOffset: 2)
    try byItems.remove(atOffsets: [2])
    #expect(try store.text() == "poll b a" && failure { try byItems.deleteItem(at: 1) }?.code == .undecodable)
    try byEntries.remove(atOffsets: [byEntries.entries.firstIndex { $0.id == "b" }!])
    _ = byEntries.items
    #expect(try failure { try byEntries.remove(atOffsets: [0]) }?.code == .undecodable && store.text() == "poll a")
  }

  @Test func anIndexFromItemsIsRefusedWhateverElseTheAppAsks() throws {
    try fillWithAPoll()
    let (list, owner) = (try ListAdapter(store: store, list: messages), Owner())
    list.subscribe(owner, onResize: { _, _ in })
    #expect(list.items[1].id == "b" && list.index(of: "c") == 3)
    #expect(failure { try list.deleteItem(at: 1) }?.code == .undecodable)
    #expect(failure { try list.moveItem(at: 3, to: 1) }?.code == .undecodable)
    try list.deleteItem(at: 3)
    #expect(try store.text() == "poll a b")
    try list.deleteItems(at: 0...)
    #expect(list.isEmpty)
  }

  @Test func aCleanUpLeavesWhatItIsNotToldToRemove() throws {
    try fillWithAPoll()
    try fill(["id": "junk", "kind": 1])
    try store.write { writer in
      try #expect(writer[messages].removeUndecodableItems { $0.value["kind"]?.string == nil } == 1)
      #expect(try writer[messages].remove(where: #Predicate { !$0.isRead && $0.id != "c" }) == 2)
    }
    #expect(try store.text() == "poll c")
  }

  @Test func anEditStoresOnlyWhatItChanged() throws {
    struct Titled: ListItem {
      static let listCoding = ListCoding { $0["title"] == nil ? $0.merging(["title": $0["name"]]) : $0 }
      let id: String
      var title: String
      var pinned: Bool?
    }
    let list = TypedList<Titled>("l")
    try fill(["id": "a", "name": "old"])
    try store.write { try $0[list].modify(id: "a") { $0.pinned = true } }
    #expect(try value("a") == ["id": "a", "name": "old", "pinned": true])
    try store.write { writer in
      try #expect(writer[list].count(where: #Predicate { $0.pinned == true }) == 1)
      #expect(
        failure { try writer[list].count(where: #Predicate { $0.title == "old" }) }?.message.contains("storeUpgrades")
          == true)
      #expect(try writer[list].storeUpgrades() == 1 && writer[list].count(where: #Predicate { $0.title == "old" }) == 1)
    }
  }

  @Test func aQueryThatAnOlderVersionKeepsIsCheckedAgainstTheUpgrade() throws {
    struct Old: ListItem {
      let id: String
      var state: String
    }
    struct New: ListItem {
      static let listCoding = ListCoding { $0["state"] == "todo" ? $0.merging(["state": "open"]) : $0 }
      let id: String
      var state: String
    }
    try fill(["id": "a", "state": "open"], ["id": "b", "state": "todo"], ["id": "c", "state": "done"])
    let old = try ListAdapter(store: store, query: TypedList<Old>("l").query(where: #Predicate { $0.state == "open" }))
    let open = TypedList<New>("l").query(where: #Predicate { $0.state == "open" })
    #expect(old.items.map(\.id) == ["a"])
    #expect(failure { try ListAdapter(store: store, query: open) }?.message.contains("storeUpgrades") == true)
    try store.write { try $0[TypedList<New>("l")].storeUpgrades() }
    #expect(try ListAdapter(store: store, query: open).items.map(\.id) == ["a", "b"])
  }

  @Test func aServersPageLeavesLocalFieldsAlone() throws {
    let page: JSON = [
      ["id": "a", "kind": "text", "image_url": "x", "thumbnail_urls": ["y"]], ["id": "b", "kind": "text"],
    ]
    try store.write { writer in
      try writer[messages].insert(Message(id: "a", isRead: true))
      try writer[messages].upsert(page.decode([Message].self), keeping: [\.isRead])
      #expect(try writer[messages].last == Message(id: "b"))
      #expect(
        try writer[messages].items(ids: ["none", "a"]) == [
          Message(id: "a", isRead: true, imageURL: "x", thumbnailURLs: ["y"])
        ])
      #expect(failure { try writer[messages].upsert(Message(id: "a"), keeping: [\.id]) }?.code == .invalidInput)
    }
    #expect(try value("a") == page.elements![0].merging(["is_read": true]))
    try store.write { try $0[messages].reload([Message(id: "c"), Message(id: "b")]) }
    #expect(try store.text() == "c b")
  }
}
