import ListDB
import ListDBTestModel
import Testing

@testable import ListDBTestHarness

struct ScanTests {
  let sandbox = try! Sandbox()

  /// The list is long enough for a second connection to take half of it.
  @Test func aSharedScanSeesItsOwnTransaction() throws {
    let (store, other) = try (sandbox.store(), sandbox.store())
    var days = (0..<20_000).map { $0 * 7919 % 1000 }
    try store.write {
      try $0.insert(days.enumerated().map { NewItem(id: "\($0)", value: ["day": JSON(int: $1)]) }, into: "l")
    }
    let query = ListQuery(from: "l", where: ListField("day") < 3, sortedBy: [.descending("day")])
    func expectAnswers(from reader: ListReader) throws {
      let wanted = [2, 1, 0].flatMap { day in days.indices.filter { days[$0] == day } }
      #expect(try reader.count(matching: query) == wanted.count && reader.items(matching: query).map(\.index) == wanted)
      #expect(try reader.items(matching: query, limit: 25).map(\.index) == Array(wanted.prefix(25)))
    }
    try store.read(expectAnswers)
    try store.read { reader in
      try other.edit { try $0.merge(["day": 1], into: .index(19_999), in: "l") }
      try expectAnswers(from: reader)
    }
    (days[19_999], days[19_998]) = (1, 2)
    try store.write { writer in
      try writer.merge(["day": 2], into: .index(19_998), in: "l")
      try expectAnswers(from: writer)
      try writer.setQuery("q", to: query)
    }
    #expect(try store.check() == [])
  }

  @Test(arguments: 0..<scaled(3, 50)) func containsFindsPatternsThatOverlapThemselves(seed: Int) throws {
    var random = Random(seed: seed)
    func text(_ length: Int) -> String { String((0..<length).map { _ in random.pick(["a", "a", "b"]) }) }
    let (store, texts) = (ListStore.inMemory(), (0..<100).map { text($0) })
    try store.write { try $0.insert(texts.map { NewItem(value: ["text": JSON(string: $0)]) }, into: "l") }
    for pattern in (1...40).map({ text(1 + $0 / 4) }) {
      let found = try store.read {
        try $0.items(matching: ListQuery(from: "l", where: ListField("text").contains(pattern)))
      }
      try #require(
        found.map(\.index) == texts.indices.filter { texts[$0].firstRange(of: pattern) != nil }, "\(pattern)")
    }
  }
}
