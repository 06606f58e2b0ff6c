import Foundation
import ListDB
import ListDBTestModel
import Testing

@testable import ListDBTestHarness

/// Models that change, and that choose their coding.
@MainActor
struct CodingTests {
  struct Newer: ListModel {
    static let kind = "newer"
    static let listCoding = ListCoding(defaults: [
      "priority": 3, "note": "none", "due": Date(timeIntervalSinceReferenceDate: 5),
    ])
    let id: String
    var title: String
    var priority = 3
    var note: String? = "none"
    var due = Date(timeIntervalSinceReferenceDate: 5)
  }

  struct Renamed: ListItem {
    static let listCoding = ListCoding { stored in
      guard stored["title"] != "refuse" else { throw CancellationError() }
      return stored["name"] == nil ? stored.merging(["name": stored["title"]]) : stored
    }
    let id: String
    var name: String
  }

  struct FromServer: ListItem {
    struct Part: Codable, Equatable { var startedAt: Date }

    static let listCoding = ListCoding(
      dates: .iso8601, data: .bytes, keys: .snakeCase, nonFiniteNumbers: .strings(), defaults: ["playCount": 0])
    let id: String
    var playCount = 0
    var gain = 0.0
    var key = Data()
    var byName: [String: Part] = [:]
    var allParts: [Part] = []
  }

  struct Stamped<Style: Sendable>: ListItem {
    static var listCoding: ListCoding {
      ListCoding(
        dates: Style.self == Int.self
          ? .millisecondsSince1970 : Style.self == Double.self ? .secondsSince1970 : .iso8601)
    }
    var id = "a"
    var at: Date
  }

  let store = ListStore.inMemory()

  func value(_ id: String) throws -> JSON { try store.read { try $0.item(.id(id), in: "l").value } }

  @Test func oldAndNewVersionsShareAStore() throws {
    let old = try ListAdapter(store: store, list: "l", initialItems: (0..<300).map { Row("\($0)") })
    let new = try ListAdapter<Newer>(store: store, list: "l")
    #expect(new.items == (0..<300).map { Newer(id: "\($0)", title: "") })
    try new.reload(items: new.items)
    #expect(store.revision == 1)
    try new.modifyItem(id: "1") { ($0.priority, $0.note) = (9, nil) }
    try new.appendItem(Newer(id: "x", title: "", note: nil))
    try old.modifyItem(id: "1") { $0.title = "old" }
    #expect(
      new[1] == Newer(id: "1", title: "old", priority: 9, note: nil) && new[300]?.note == nil && old.items.count == 301)
    try new.modifyItem(id: "2") { $0.title = "only this" }
    #expect(try value("2") == Row("2", "only this").json)
    #expect(try value("1").decode(Newer.self) == new[1] && value("2").decode(Newer.self).priority == 3)
  }

  @Test func untypedQueriesSeeDefaultsOnceTheyAreStored() throws {
    let list = TypedList<Newer>("l")
    try store.edit { try $0.insert(newItems("a b") + [NewItem(id: "bad", value: [:])], into: "l") }
    func found() throws -> Int {
      try store.read { try $0.count(matching: ListQuery(from: "l", where: ListField("priority") == 3)) }
    }
    #expect(try found() == 0 && store.write { try $0[list].storeUpgrades() } == 2 && found() == 2)
    #expect(try store.write { try $0[list].storeUpgrades() } == 0 && value("bad") == [:])
  }

  @Test func anUpgradeRunsOnEveryRead() throws {
    try store.edit { try $0.insert([Row("a", "old"), Row("b", "refuse")].map { NewItem(value: $0.json) }, into: "l") }
    let list = try ListAdapter<Renamed>(store: store, list: "l")
    #expect(list.items == [Renamed(id: "a", name: "old")] && list.entries[1].error?.code == .undecodable)
    try list.modifyItem(id: "a") { $0.name = "new" }
    #expect(try value("a") == ["id": "a", "title": "old", "name": "new"])
  }

  @Test func aMixedListUsesEachKindsCoding() throws {
    try store.edit { try $0.insert([NewItem(kind: "newer", value: Row("a").json)], into: "l") }
    #expect(try AnyListAdapter(store: store, list: "l", kinds: [Newer.self])[0]?.as(Newer.self)?.priority == 3)
    #expect(try store.read { try $0[TypedList("l", kinds: [Newer.self])].first }?.as(Newer.self)?.priority == 3)
  }

  @Test func aServersSpellingIsReadWrittenAndKept() throws {
    let stored = try JSON(
      parsing: """
        {"id":"a","gain":"-Infinity","key":[1,2],"unknown_field":1,"by_name":{"camelKey":{"started_at":"2026-01-01T02:00:00+02:00","x":1}},
         "all_parts":[{"started_at":"2026-01-01T00:00:00.5Z","y":1}]}
        """)
    try store.edit { try $0.insert([NewItem(value: stored)], into: "l") }
    let (list, newYear) = (
      try ListAdapter<FromServer>(store: store, list: "l"), Date(timeIntervalSince1970: 1_767_225_600)
    )
    #expect(
      list[0]?.gain == -.infinity && list[0]?.key == Data([1, 2]) && list[0]?.byName["camelKey"]?.startedAt == newYear)
    try list.modifyItem(id: "a") { item in
      (item.playCount, item.gain) = (1, .infinity)
      item.byName["otherKey"] = FromServer.Part(startedAt: newYear)
      item.allParts.append(FromServer.Part(startedAt: newYear + 1))
    }
    let added: JSON = [
      "play_count": 1, "gain": "Infinity", "by_name": ["otherKey": ["started_at": "2026-01-01T00:00:00.000Z"]],
      "all_parts": [["started_at": "2026-01-01T00:00:00.5Z", "y": 1], ["started_at": "2026-01-01T00:00:01.000Z"]],
    ]
    #expect(try value("a") == stored.merging(added))
    let isLate = ListField("all_parts.1.started_at", coding: FromServer.listCoding) > newYear
    #expect(try store.read { try $0.count(matching: ListQuery(from: "l", where: isLate)) } == 1)
  }

  @Test func datesKeepTheirValueThroughRewrites() throws {
    func check<Style>(_ type: Stamped<Style>.Type, spelling: String) throws {
      #expect(
        try JSON(encoding: Stamped<Style>(at: Date(timeIntervalSince1970: 1_767_225_600.25)))["at"]?.text == spelling)
      for step in 0..<1000 {
        let first = try JSON(
          encoding: Stamped<Style>(at: Date(timeIntervalSince1970: 1_767_225_600 + Double(step) * 0.001_001)))
        #expect(try JSON(encoding: first.decode(type)) == first)
      }
    }
    try check(Stamped<String>.self, spelling: #""2026-01-01T00:00:00.250Z""#)
    try check(Stamped<Int>.self, spelling: "1767225600250")
    try check(Stamped<Double>.self, spelling: "1767225600.25")
    for date in [Date.distantPast, .distantFuture] {
      #expect(try JSON(encoding: Stamped<String>(at: date)).decode(Stamped<String>.self).at == date)
    }
    #expect(
      failure { try JSON(encoding: Stamped<String>(at: Date(timeIntervalSince1970: .infinity))) }?.code == .invalidInput
    )
    #expect(try JSON(encoding: Newer(id: "a", title: ""))["due"] == "2001-01-01T00:00:05.000Z")
    let error = failure { try (["id": "a", "at": "yesterday"] as JSON).decode(Stamped<String>.self) }
    #expect(error?.message.hasSuffix(#"at "at": "yesterday" is not an ISO 8601 date and time"#) == true)
  }
}
