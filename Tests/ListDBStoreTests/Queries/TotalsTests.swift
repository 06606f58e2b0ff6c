import Foundation
import ListDB
import ListDBTestModel
import Testing

@testable import ListDBStore
@testable import ListDBTestHarness

struct TotalsTests {
  let store = ListStore.inMemory()

  func add(_ values: String, to target: String = "l") throws {
    try store.write { try $0.insert(JSON(parsing: "[\(values)]").elements!.map { NewItem(value: $0) }, into: target) }
  }

  func define(_ totals: String, group: String = "", sort: String = "", where condition: String = "") throws {
    try store.write { writer in
      if try !writer.exists("l") { try writer.create("l") }
      try writer.setQuery(
        "q", to: QueryText(source: "l", condition: condition, sort: sort, group: group, totals: totals).parse())
    }
  }

  /// The stored result, which has to be what a run gives.
  func result() throws -> [String] {
    let (stored, once) = try store.read { try ($0.items(in: "q"), $0.items(matching: $0.query(named: "q")!)) }
    #expect(try stored == once && store.check() == [])
    return stored.map { "\($0.id) \($0.value)" }
  }

  @Test func sumsAreExactWhateverComesAndGoes() throws {
    try define("sum($value), avg($value), min($value), max($value)")
    #expect(try result() == [#"total {"sum":0,"avg":null,"min":null,"max":null}"#])
    try add("0.1, 0.2")
    try add("1e300, -5e-324, 9223372036854775807, 999999999999999999")
    try store.write { try $0.remove(ranges: [2..<6], from: "l") }
    #expect(try result() == [#"total {"sum":0.3,"avg":0.15,"min":0.1,"max":0.2}"#])
    try add(Array(repeating: "-999999999999999999", count: 20).joined(separator: ","))
    #expect(try result()[0].hasPrefix(#"total {"sum":-19999999999999999979.7,"#))
  }

  @Test(arguments: 0..<scaled(2, 50)) func sumsAgreeWithDecimal(seed: Int) throws {
    var random = Random(seed: seed)
    try define("sum($value)")
    for _ in 0..<40 {
      try add("\(random.below(2_000_001) - 1_000_000)e\(random.below(25) - 12)")
      if random.chance(40) { try store.write { try $0.remove(.index(0), from: "l") } }
      let (values, sum) = try store.read {
        try ($0.items(in: "l").map(\.value), $0.item(.index(0), in: "q").value["sum"]!)
      }
      #expect(Decimal(string: sum.text) == values.map { Decimal(string: $0.text)! }.reduce(0, +), "seed \(seed)")
    }
  }

  @Test func importedCellsCountAndWhatIsNoNumberIsToldOf() throws {
    try add(#"{"n":"10"}, {"n":"9.5"}, {"n":""}, {"n":null}, {}, {"n":[1,2]}"#)
    try define("count, count(n) as filled, sum(n), min(n), max(n)")
    #expect(try result() == [#"total {"count":6,"filled":4,"sum":22.5,"min":1,"max":"10"}"#])
    try define("sum(n)")
    try add(#"{"n":"1,000"}, {"n":1e999}, {"n":true}"#)
    #expect(try result() == [#"total {"sum":23.5,"notNumbers":2}"#])
    try add(#"{"title":"a"}"#)
    #expect(failure { try define("sum(title)") }?.message.contains("adds them up as another type") == true)
  }

  @Test func groupsComeAndGoInOrder() throws {
    try define("count", group: "g")
    try add(#"{"g":10}, {"g":"b"}, {"g":9.5}, {}, {"g":["b","a","b"]}, {"g":[]}"#)
    #expect(
      try result() == [#"9.5 {"count":1}"#, #"10 {"count":1}"#, #"a {"count":1}"#, #"b {"count":2}"#, #" {"count":2}"#])
    try define("count", group: "g", sort: "count desc")
    let feed = try ListFeed(store: store, target: "q")
    try add(#"{"g":"a"}, {"g":"a"}"#)
    try store.write { try $0.remove(.index(0), from: "l") }
    try store.write { try $0.merge(["other": 1], into: .index(0), in: "l") }
    #expect(try feed.poll().map { [$0.removals, $0.insertions, $0.updates] } == [[[4], [0], [0]], [[4], [], []]])
    #expect(try result().map { $0.prefix { $0 != " " } } == ["a", "b", "", "9.5"])
  }

  @Test func anElementCountsForItsOwnGroup() throws {
    try define("count, sum(lines.qty) as qty, sum(fee) as fees, max(length(lines))", group: "lines.product")
    try add(
      #"{"fee":1,"lines":[{"product":"a","qty":2},{"product":"b","qty":30},{"product":"a","qty":400},{"qty":7}]}"#)
    try add(#"{"fee":5,"lines":{"product":"b","qty":1}}, {"lines":[]}"#)
    #expect(
      try result() == [
        #"a {"count":1,"qty":402,"fees":1,"max":4}"#, #"b {"count":2,"qty":31,"fees":6,"max":4}"#,
        #" {"count":2,"qty":7,"fees":1,"max":4}"#,
      ])
    try store.write { try $0.remove(.index(0), from: "l") }
    #expect(try result() == [#"b {"count":1,"qty":1,"fees":5,"max":2}"#, #" {"count":1,"qty":0,"fees":0,"max":0}"#])
  }

  @Test func aLongArrayIsNotJoinedAgainForEachOfItsItems() throws {
    let ids = (0..<300).map { "t\($0)" }
    try store.write { writer in
      try writer.insert(
        ids.map { NewItem(id: $0, value: ["seconds": 1, "side": $0 == "t0" ? "a" : "b"]) }, into: "tracks")
      try writer.insert([NewItem(value: ["tracks": JSON(elements: ids.map(JSON.init(string:)))])], into: "l")
      try writer.addReference(ListReference(from: "l", field: "tracks", to: "tracks"))
    }
    try define("sum(tracks.seconds)", group: "tracks.side")
    try store.write { writer in
      for id in ids { try writer.merge(["seconds": 2], into: .id(id), in: "tracks") }
      #expect(try writer.transaction.catalog.query(named: "q")!.backlog.rejoinedCount < 300 * 300 / 2)
    }
    #expect(try result() == [#"a {"sum":2}"#, #"b {"sum":598}"#])
  }

  @Test func everySectionHasItsItem() throws {
    try define("count, sum(n)", group: "$section", where: "n > 0")
    try add(#"{"n":2}, {"n":0}"#, to: "l/a")
    try store.write { writer in
      try writer.addSection("l/b", at: 0)
      try writer.rename("l/a", to: "c")
      try writer.addSection(Target(list: "l", section: ""))
    }
    #expect(try result() == [#"b {"count":0,"sum":0}"#, #"c {"count":1,"sum":2}"#, #" {"count":0,"sum":0}"#])
    try store.write { try $0.drop("l") }
    #expect(try store.text("q") == "" && store.check() == [])
  }

  @Test func theyKeepNoCopyAndTakeNoEdits() throws {
    try add((0..<500).map { #"{"n":\#($0 % 3)}"# }.joined(separator: ","))
    try define("count, min(n)")
    let rows = try store.sessions.read { session in
      try session.db.sql(
        "SELECT (SELECT count(*) FROM tallies) + (SELECT count(*) FROM occurrences) + (SELECT count(*) FROM query_rows)"
      ).number()
    }
    #expect(rows == 4)
    let edits: [(ListWriter) throws -> Void] = [
      { try $0.remove(.index(0), from: "q") }, { try $0.insert(newItems("a"), into: "q") }, { try $0.drop("q") },
      { try $0.addSearchIndex("q") },
      { try $0.move(.index(0), in: "q", to: .end, into: Target(list: "l")) },
      { try $0.remove(matching: ListQuery(from: "l", where: .all([]), totals: [.count()])) },
    ]
    for edit in edits { #expect(failure { try store.write(edit) }?.code == .invalidInput) }
    for (totals, sort) in [("sum(n), sum(m)", ""), ("count", "n"), ("sum", ""), ("sum(n * 2)", ""), ("median(n)", "")] {
      #expect(failure { try define(totals, sort: sort) }?.code == .invalidInput)
    }
    try store.write { try $0.rename("q", to: "r") }
    try store.write { try $0.trim("l", keepingLast: 1) }
    #expect(try store.read { try $0.items(in: "r") }.map(\.value) == [["count": 1, "min": 1]])
    try store.write { try $0.removeQuery("r") }
    #expect(
      try store.check() == [] && store.sessions.read { try $0.db.sql("SELECT count(*) FROM tallies").number() } == 0)
  }

  @Test func theyFollowTheClockAlsoForAReaderThatCannotWrite() throws {
    let sandbox = try Sandbox()
    let (store, reader) = try (sandbox.store(), ListStore(path: sandbox.db, readOnly: true))
    let soon = Date() + 0.4
    func task(_ id: String, _ due: Date, _ cost: Int) throws -> NewItem {
      NewItem(id: id, value: ["due": try JSON(encoding: due), "cost": JSON(int: cost)])
    }
    func total(in store: ListStore) throws -> JSON { try store.read { try $0.item(.id("total"), in: "q").value } }
    try store.write { writer in
      try writer.insert(
        [task("a", soon, 1), task("b", soon, 2), task("c", soon - 99, 4), task("d", soon + 999, 8)], into: "l")
      try writer.setQuery("q", to: QueryText(source: "l", condition: "due <= now", totals: "sum(cost)").parse())
    }
    try store.write { _ in
      try wait { Date() > soon + 0.02 }
      #expect(try total(in: reader) == ["sum": 7])
    }
    // The first that the store hears of the time is an edit of an item which has fallen due.
    try store.write { try $0.merge(["cost": 16], into: .id("a"), in: "l") }
    #expect(try total(in: store) == ["sum": 22] && store.check() == [])
  }

  @Test func damagedTalliesAndValuesAreWorkedOutAfresh() throws {
    let sandbox = try Sandbox()
    try sandbox.store().write { writer in
      try writer.insert([1, 2, 4].map { NewItem(id: "\($0)", value: JSON(int: $0)) }, into: "l")
      try writer.setQuery("q", to: ListQuery(from: "l", totals: [.sum("$value"), .min("$value")]))
    }
    for (damage, id, sum) in [
      ("UPDATE items SET value = '9' WHERE id = '1'", "1", 6), ("UPDATE tallies SET tally = '[x'", "2", 4),
    ] {
      try sandbox.tamper(damage)
      let store = try sandbox.store()
      try store.write { try $0.remove(.id(id), from: "l") }
      #expect(try store.read { try $0.item(.index(0), in: "q").value["sum"]?.int } == sum && store.check() == [])
    }
  }
}
