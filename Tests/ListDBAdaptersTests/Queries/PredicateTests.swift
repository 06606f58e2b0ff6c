import Foundation
import ListDB
import ListDBTestModel
import Testing

@testable import ListDBTestHarness

/// Queries from a model, against what Swift says of the same models.
struct PredicateTests {
  enum Priority: String, Codable, Comparable {
    case low, medium, high

    var rank: Int { [.low: 0, .medium: 1, .high: 2][self]! }
    static func < (left: Self, right: Self) -> Bool { left.rank < right.rank }
  }

  enum State: Codable, Equatable, Comparable { case open, blocked, closed }

  enum Place: Codable, Equatable {
    case nowhere
    case room(number: Int)
  }

  struct Label: Codable, Equatable {
    var name: String
    var isLoud: Bool
  }

  struct Person: ListCodable, Equatable {
    static let listCoding = ListCoding(dates: .secondsSince1970, defaults: ["rating": 3])
    var fullName: String
    var bornAt: Date
    var rating = 3
  }

  struct Task: ListItem {
    static let listCoding = ListCoding(keys: .snakeCase, defaults: ["isPinned": true, "stars": 2])
    enum CodingKeys: String, CodingKey {
      case id, isDone, isPinned, stars, dueAt, priority, state, place, owner, labels, tags, scores, imageURL
      case title = "name"
    }

    let id: UUID
    var title: String
    var isDone: Bool
    var isPinned = true
    var stars = 2
    var dueAt: Date?
    var priority: Priority
    var state: State
    var place: Place
    var owner: Person?
    var labels: [Label]
    var tags: Set<String>
    var scores: [String: Int]
    var imageURL: URL?

    var isLate: Bool { !isDone }

    init(_ random: inout Random) {
      func date() -> Date { PredicateTests.noon + Double(random.below(5) - 2) * 86_400.125 }
      id = UUID(uuidString: "ABCDEF00-0000-4000-8000-\(100_000_000_000 + random.below(1 << 30))")!
      title = random.pick(["", "milk", "Milk", "oat milk", "2020", "2020-05-01", "é", "e\u{301}clair"])
      (isDone, isPinned, stars) = (random.chance(50), random.chance(50), random.below(4))
      (dueAt, priority, state) = (
        random.pick([nil, date()]), random.pick([.low, .medium, .high]), random.pick([.open, .blocked, .closed])
      )
      place = random.pick([.nowhere, .room(number: 1), .room(number: 2)])
      owner = random.pick([
        nil, Person(fullName: random.pick(["Ada", "Bo"]), bornAt: date(), rating: 2 + random.below(2)),
      ])
      labels = (0..<random.below(3)).map { _ in Label(name: random.pick(["a", "b"]), isLoud: random.chance(50)) }
      tags = Set((0..<random.below(3)).map { _ in random.pick(["x", "y"]) })
      scores = random.pick([[:], ["highScore": 1], ["highScore": 2]])
      imageURL = random.pick([nil, URL(string: "https://example.com/a")])
    }
  }

  static let noon = Date(timeIntervalSince1970: 1_767_268_800.123456)
  let store = ListStore.inMemory()
  let list = TypedList<Task>("l")
  let tasks: [Task]

  /// Some rows are as another program would have them: without the defaults, and with UUIDs in lower case.
  init() throws {
    var random = Random(seed: 1)
    let items = try (0..<60).map { _ in
      let task = Task(&random)
      var value = try JSON(encoding: task)
      if task.isPinned { value = value.merging(["is_pinned": .null]) }
      if task.stars == 2 {
        value = value.merging(["stars": .null, "id": JSON(string: task.id.uuidString.lowercased())])
      }
      if task.owner?.rating == 3 { value = value.merging(["owner": ["rating": .null]]) }
      return NewItem(value: value)
    }
    try store.write { try $0.insert(items, into: "l") }
    tasks = try store.read { [list] in try $0[list].items() }
  }

  func check(_ predicate: Predicate<Task>, at location: SourceLocation = #_sourceLocation) throws {
    let expected = tasks.filter { (try? predicate.evaluate($0)) == true }
    #expect(!expected.isEmpty && expected.count < tasks.count, sourceLocation: location)
    // The text is what another process would run.
    let text = try ListCondition(parsing: list.query(where: predicate).listQuery.condition!.description)
    try store.read { reader in
      try #expect(
        reader[list].items(where: predicate).map(\.id) == expected.map(\.id), "\(text)", sourceLocation: location)
      #expect(try reader.count(matching: ListQuery(from: "l", where: text)) == expected.count, sourceLocation: location)
    }
  }

  @Test func keysAndDefaults() throws {
    try check(#Predicate { !$0.isDone && $0.stars >= 2 })
    try check(#Predicate { $0.isPinned || 2 > $0.stars })
    try check(#Predicate { $0.title == "milk" })
    try check(#Predicate { $0.title == "2020" })
    try check(#Predicate { $0.title.contains("milk") })
    try check(#Predicate { $0.title.starts(with: "M") })
    try check(#Predicate { $0.title < "a" })
    try check(#Predicate { $0.title < "f" })
    try check(#Predicate { $0.title.starts(with: "é") })
    try check(#Predicate { $0.title.isEmpty })
    try check(#Predicate { $0.imageURL != nil })
    try check(#Predicate { (1...2).contains($0.stars) })
    let ids = tasks.prefix(20).map(\.id)
    try check(#Predicate { ids.contains($0.id) })
  }

  @Test func optionalsAndDates() throws {
    let (noon, born, nobody) = (Self.noon, tasks.compactMap(\.owner)[0].bornAt, String?.none)
    try check(#Predicate { $0.dueAt == noon })
    try check(#Predicate { ($0.dueAt ?? noon) <= noon })
    try check(#Predicate { if let due = $0.dueAt { due > noon } else { false } })
    try check(#Predicate { $0.dueAt != nil && $0.dueAt! < noon })
    try check(#Predicate { $0.owner?.fullName != "Ada" })
    try check(#Predicate { $0.owner?.rating == 3 })
    try check(#Predicate { $0.owner?.bornAt == born })
    try check(#Predicate { $0.owner?.fullName == nobody })
    try check(#Predicate { $0.isDone ? $0.stars == 1 : $0.isPinned })
  }

  @Test func enums() throws {
    let (medium, blocked, room, nowhere) = (Priority.medium, State.blocked, Place.room(number: 2), Place.nowhere)
    try check(#Predicate { $0.priority == medium })
    try check(#Predicate { $0.priority >= medium })
    try check(#Predicate { $0.priority.rawValue == "high" })
    try check(#Predicate { $0.priority.rank < 1 })
    try check(#Predicate { $0.state != blocked })
    try check(#Predicate { $0.state > blocked })
    try check(#Predicate { $0.place == room })
    try check(#Predicate { $0.place == nowhere })
  }

  @Test func collections() throws {
    let names = ["milk", "é"]
    try check(#Predicate { $0.tags.contains("x") })
    try check(#Predicate { $0.tags.isEmpty })
    try check(#Predicate { $0.labels.count > 1 })
    try check(#Predicate { $0.labels.contains { $0.name == "a" && $0.isLoud } })
    try check(#Predicate { $0.labels.allSatisfy { $0.isLoud } })
    try check(#Predicate { $0.labels.filter { $0.isLoud }.isEmpty })
    try check(#Predicate { $0.scores["highScore"] == 2 })
    try check(#Predicate { task in names.contains { $0 == task.title } })
  }

  @Test func whatCannotBeTranslatedSaysWhy() throws {
    let label = Label(name: "a", isLoud: true)
    let refused: [(TypedQuery<Task>, String)] = [
      (list.query(where: #Predicate { $0.isLate }), "only stored properties"),
      (list.query(where: #Predicate { $0.stars + 1 == 2 }), "Arithmetic"),
      (list.query(where: #Predicate { $0.isDone == $0.isPinned }), "two properties"),
      (list.query(where: #Predicate { $0.labels.contains(label) }), "a whole Label"),
      (
        list.query(where: #Predicate { task in task.labels.contains { $0.isLoud && task.isDone } }),
        "that array's element"
      ),
      (list.query(sortedBy: \.isLate), "only stored properties"), (list.query(sortedBy: \.labels), "the order of"),
      (list.query(groupedBy: .day(\.title)), "takes a Date"),
      (list.query(where: ListField("done") == true), "no field \"done\""),
      (list.query(where: nil, sortedBy: ["owner.nam"]), "it has fullName"),
    ]
    for (query, reason) in refused {
      let error = failure { try store.read { try $0.count(matching: query) } }
      #expect(
        error?.code == .invalidInput && error!.message.contains(reason), "\(reason): \(String(describing: error))")
    }
  }

  @Test func aFieldIsAPropertyOrItsKey() throws {
    let same: [(ListCondition, (Task) -> Bool)] = [
      (ListField("isPinned") == true, \.isPinned), (ListField("is_pinned") == true, \.isPinned),
      (ListField("title") == "milk", { $0.title == "milk" }), (ListField("name") == "milk", { $0.title == "milk" }),
      (ListField("owner.bornAt") > Self.noon + 1, { $0.owner?.bornAt ?? .distantPast > Self.noon + 1 }),
      (ListField("labels.isLoud") == true, { $0.labels.contains(where: \.isLoud) }),
      (ListField("scores.highScore") == 1, { $0.scores["highScore"] == 1 }),
    ]
    for (condition, test) in same {
      #expect(try store.read { try $0[list].items(where: condition) } == tasks.filter(test))
    }
  }

  @Test func sortsAndGroupsFollowTheModel() throws {
    try store.read { reader in
      try #expect(reader[list].items(sortedBy: \.priority) == tasks.sorted { $0.priority < $1.priority })
      #expect(try reader[list].items(sortedBy: \.stars, order: .reverse) == tasks.sorted { $0.stars > $1.stars })
      #expect(try reader[list].items(sortedBy: .descending(\.stars)) == tasks.sorted { $0.stars > $1.stars })
      #expect(try reader[list].items(sortedBy: \.stars) == tasks.sorted { $0.stars < $1.stars })
      #expect(
        try reader[list].items(sortedBy: \.owner?.rating)
          == tasks.sorted { $0.owner?.rating ?? 9 < $1.owner?.rating ?? 9 })
      let latest = tasks.sorted { ($1.state, $1.dueAt ?? .distantPast) < ($0.state, $0.dueAt ?? .distantPast) }
      #expect(try reader[list].items(sortedBy: [.descending(\.state), .descending(\.dueAt)]) == latest)
    }
    let queries = [
      list.query(groupedBy: \.priority),
      list.query(groupedBy: .day(\.owner?.bornAt).descending).timeZone(TimeZone(identifier: "Pacific/Auckland")!),
    ]
    let sections = try queries.map { query in
      try store.write { try $0.setQuery("q", to: query) }
      return try store.read { try $0.sections(of: "q") }.map(\.id)
    }
    #expect(
      sections == [
        ["low", "medium", "high"], ["2026-01-04", "2026-01-03", "2026-01-02", "2026-01-01", "2025-12-31", ""],
      ])
  }

  @Test func aHandWrittenDecoderIsFollowed() throws {
    struct Song: ListItem {
      enum Keys: CodingKey { case id, info, plays, year, price }
      let id: Int
      var plays: Int
      var year: Int
      var cents: Int

      init(from decoder: any Decoder) throws {
        let container = try decoder.container(keyedBy: Keys.self)
        id = try container.decode(Int.self, forKey: .id)
        plays =
          try container.nestedContainer(keyedBy: Keys.self, forKey: .info).decodeIfPresent(Int.self, forKey: .plays)
          ?? 7
        guard let year = Int(try container.decode(String.self, forKey: .year)) else { throw CancellationError() }
        (self.year, cents) = (year, try container.decode(Int.self, forKey: .price) * 100)
      }

      func encode(to encoder: any Encoder) throws {
        var container = encoder.container(keyedBy: Keys.self)
        var info = container.nestedContainer(keyedBy: Keys.self, forKey: .info)
        try info.encode(plays, forKey: .plays)
        try container.encode(id, forKey: .id)
        try container.encode(String(year), forKey: .year)
        try container.encode(cents / 100, forKey: .price)
      }
    }
    let (songs, infos): (TypedList<Song>, [JSON]) = (TypedList("songs"), [[:], ["plays": .null], ["plays": 1]])
    try store.write { writer in
      try writer.insert(
        infos.indices.map { NewItem(value: ["id": JSON(int: $0), "info": infos[$0], "year": "1999", "price": 1]) },
        into: songs)
      #expect(try writer[songs].items(where: #Predicate { $0.plays == 7 }).map(\.id) == [0, 1])
      #expect(
        failure { try writer[songs].count(where: #Predicate { $0.cents == 100 }) }?.message.contains(
          "not stored as it is") == true)
    }
  }

  @MainActor @Test func liveResultsTakeTheSameQueries() throws {
    let adapter = try ListAdapter(store: store, list: list)
    let query = list.query(where: #Predicate { $0.isPinned }, sortedBy: \.title, groupedBy: \.priority)
    let (live, stored) = try (adapter.results(matching: query), ListAdapter(store: store, query: query))
    var random = Random(seed: 2)
    for task in tasks.prefix(20) {
      try #require(live.items == stored.items && live.sections == stored.sections)
      let other = Task(&random)
      try adapter.modifyItem(id: task.id) {
        ($0.title, $0.isPinned, $0.priority) = (other.title, other.isPinned, other.priority)
      }
    }
    #expect(
      try adapter.results(where: #Predicate { $0.isDone }, sortedBy: \.stars).items
        == adapter.items.filter(\.isDone).sorted { $0.stars < $1.stars })
  }
}
