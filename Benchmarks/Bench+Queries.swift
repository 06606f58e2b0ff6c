import Foundation
import ListDB

/// Queries in their three forms. As with commits, each subject takes short turns with its baseline.
extension Bench {
  func queries() throws {
    let plain: ListStore = try episodes(large)
    let sorted: ListStore = try makingAQuery()
    try commits(on: sorted, Episode.unplayedByDay, "sorted", beside: plain)
    try delivery(from: sorted, beside: plain)
    try commits(on: episodes(large, with: Episode.unplayed), Episode.unplayed, "unsorted", beside: plain)
    try commitsBesideTwentyQueries(beside: plain)
    try counting(in: plain)
    try searching(in: plain)
    for path in exchange(&episodePaths, with: []) { discard(path) }
  }

  private func episodes(_ count: Int, with query: ListQuery? = nil) throws -> ListStore {
    episodePaths.append(freshPath())
    let store: ListStore = try .init(path: episodePaths[episodePaths.count - 1], durability: .normal)
    try store.loadEpisodes(count)
    if let query { try store.write { try $0.setQuery("q", to: query) } }
    return store
  }

  /// Each in a process of its own, for its peak memory.
  private func makingAQuery() throws -> ListStore {
    let path: String = freshPath()
    episodePaths.append(path)
    let loading: Double = try Subprocess(role: "load-episodes", path, String(large)).number()
    let maker: Subprocess = try .init(role: "make-query", path)
    let making: Double = try maker.number()
    compare(
      "Making a sorted query of \(name(large))", duration(making), "loading \(duration(loading))",
      ratio: making / loading,
      limit: 1)
    memory("… peak memory", megabytes: try maker.megabytes("VmHWM"), limit: 200)
    return try ListStore(path: path, durability: .normal)
  }

  private func insertTurn(_ store: ListStore, _ samples: inout Samples, played: Bool? = nil) throws {
    for _ in 0..<20 {
      var episode: Episode = items.episode()
      episode.played = played ?? episode.played
      let (item, index): (NewItem, Int) = (episode.newItem, items.below(large))
      try samples.time { try store.write { try $0.insert([item], into: "l", at: .index(index)) } }
    }
  }

  /// Times an edit that moves an item within the query, and one that brings an item into it.
  private func queryTurn(_ store: ListStore, count: Int, isSorted: Bool, _ samples: inout [Samples]) throws {
    for _ in 0..<20 {
      let (rank, place, day): (Int, Int, Int) = (
        items.below(count * 2 / 5), items.below(count), items.below(Episode.dayCount)
      )
      let item: ItemReference = .id(try store.read { try $0.item(.index(rank), in: "q").id })
      try samples[0].time {
        try store.write {
          try isSorted
            ? $0.merge(["day": JSON(int: day)], into: item, in: "l") : $0.move(item, in: "l", to: .index(place))
        }
      }
      // Another item, so that the first one's search has not warmed the way.
      let other: ItemReference = .index(try firstPlayed(in: store, from: items.below(count * 9 / 10)))
      try samples[1].time { try store.write { try $0.merge(["played": false], into: other, in: "l") } }
      try store.write { try $0.merge(["played": true], into: other, in: "l") }
    }
  }

  private func firstPlayed(in store: ListStore, from start: Int) throws -> Int {
    try store.read {
      try $0.items(in: "l", range: start..<start + 64).first { $0.value["played"] == true }?.index ?? start
    }
  }

  private func commits(on store: ListStore, _ query: ListQuery, _ kind: String, beside plain: ListStore) throws {
    let few: ListStore = try episodes(small, with: query)
    var (ours, atFew, inserts): ([Samples], [Samples], Samples) = (
      [Samples(), Samples()], [Samples(), Samples()], Samples()
    )
    for round in 0..<scaled(200) {
      if round % 50 == 0 { try warm(store.path, plain.path) }
      try insertTurn(plain, &inserts)
      try queryTurn(store, count: large, isSorted: !query.keepsOrder, &ours)
      try queryTurn(few, count: small, isSorted: !query.keepsOrder, &atFew)
    }
    for (number, way) in ["within", "into"].enumerated() {
      compare("A commit that moves an item \(way) a query, \(kind)", ours[number], with: inserts, "insert", limit: 4)
      compare("… against \(name(small)) items", ours[number], with: atFew[number], "ours", limit: 2)
    }
  }

  private func commitsBesideTwentyQueries(beside plain: ListStore) throws {
    let store: ListStore = try episodes(large)
    try store.write { writer in
      for number in 0..<20 {
        let days: Range<Int> = number * Episode.dayCount / 20..<(number + 1) * Episode.dayCount / 20
        var query: ListQuery = Episode.unplayedByDay
        query.condition =
          ListField("day") >= days.lowerBound && ListField("day") < days.upperBound && ListField("played") == false
        try writer.setQuery("q\(number)", to: query)
      }
    }
    var samples: [Samples] = [Samples(), Samples()]
    for round in 0..<scaled(200) {
      if round % 50 == 0 { try warm(store.path, plain.path) }
      try insertTurn(store, &samples[0], played: true)
      try insertTurn(plain, &samples[1], played: true)
    }
    compare("A commit that affects none of 20 queries", samples[0], with: samples[1], "with none", limit: 1.5)
  }

  /// Each write brings an item to the top of the window: of the query by its day, and of the plain list by a move.
  private func delivery(from store: ListStore, beside plain: ListStore) throws {
    let followers: [Subprocess] = try [(store, "q"), (plain, "l")].map {
      try Subprocess(role: "top-window", $0.path ?? "", $1)
    }
    for follower in followers { _ = try follower.line() }
    var samples: [Samples] = [Samples(), Samples()]
    for round in 0..<scaled(4000) {
      let (index, side): (Int, Int) = (50 + items.below(large - 50), isQuick ? round % 2 : round / 10 % 2)
      let patch: JSON = ["played": false, "day": JSON(int: Episode.dayCount + round)]
      if round % 1000 == 0 { try warm(store.path, plain.path) }
      usleep(500)
      let start: Double = monotonicSeconds()
      if side == 0 {
        try store.write { try $0.merge(patch, into: .index(index), in: "l") }
      } else {
        try plain.write { try $0.move(.index(index), in: "l", to: .index(0)) }
      }
      samples[side].add(try followers[side].number() - start)
    }
    compare(
      "From a write to a window on a query, in another process", samples[0], with: samples[1], "on a list", limit: 3)
  }

  /// Both are whole processes, on the same values.
  private func counting(in store: ListStore) throws {
    let (path, bare): (String, String) = (store.path ?? "", freshPath())
    defer { discard(bare) }
    try Baseline(path: bare).load(store.read { try $0.items(in: "l") }.map { NewItem(id: $0.id, value: $0.value) })
    let commands: [[String]] = [
      [command, "--db", path, "count", "l", "--where", "played = false"],
      ["sqlite3", bare, "SELECT count(*) FROM rows WHERE json_extract(value, '$.played') = false"],
    ]
    var (samples, answers): ([Samples], Set<[UInt8]>) = ([Samples(), Samples()], [])
    try warm(path, bare)
    for round in 0..<14 { try samples[round % 2].time { answers.insert(try Subprocess(commands[round % 2]).finish()) } }
    guard answers.count == 1 else { throw ListDBError(.io, "count --where and SQLite disagree") }
    compare("`count --where` on \(name(large))", samples[0], with: samples[1], "`json_extract`", limit: 2)
  }

  private func searching(in store: ListStore) throws {
    // A number of five digits is in about one title of 100,000.
    let queries: [ListQuery] = (0..<7).map { _ in ListQuery(from: "l", search: String(10_000 + items.below(90_000))) }
    func search() throws -> (samples: Samples, found: [[StoredItem]]) {
      var (samples, found): (Samples, [[StoredItem]]) = (Samples(), [])
      try warm(store.path)
      for query in queries { try samples.time { found.append(try store.read { try $0.items(matching: query) }) } }
      return (samples, found)
    }
    let scanned: (samples: Samples, found: [[StoredItem]]) = try search()
    let indexing: Double = try seconds { try store.write { try $0.addSearchIndex("l") } }
    let indexed: (samples: Samples, found: [[StoredItem]]) = try search()
    guard indexed.found == scanned.found else { throw ListDBError(.io, "the search index changes what is found") }
    let gain: Double = scanned.samples.median / indexed.samples.median
    row(
      "A search for a rare word, with an index that took \(duration(indexing))", duration(indexed.samples.median),
      "without \(duration(scanned.samples.median))", "\(name(Int(gain)))× faster",
      "≥ 100×: \(gain >= 100 ? "met" : "MISSED")")
  }
}
