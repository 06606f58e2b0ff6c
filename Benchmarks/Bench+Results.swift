import ListDB

extension Bench {
  /// Live results with a subscriber, beside an adapter on another store that has none.
  func liveResults() throws {
    let count: Int = large / 10
    let lists: [ListAdapter<Episode>] = try (0..<2).map { _ in
      let store: ListStore = try .init(path: freshPath(), durability: .normal)
      try store.loadEpisodes(count)
      return try ListAdapter(store: store, list: "l")
    }
    let results: ListResults<Episode> = lists[0].results(where: { !$0.played }, sortedBy: { $0.day > $1.day })
    var heard: Int = 0
    results.subscribe(self, onResize: { heard += $0.count + $1.count })

    var updates: [Samples] = [Samples(), Samples()]
    for round in 0..<scaled(8000) {
      let (side, index): (Int, Int) = (round / 20 % 2, items.below(count))
      guard var episode = lists[side][index] else { continue }
      (episode.played, episode.day) = (false, items.below(Episode.dayCount))
      try updates[side].time { try lists[side].updateItem(episode, at: index) }
    }
    compare("Live results on \(name(count)): one update", updates[0], with: updates[1], "without", limit: 1.5)

    // Each filter keeps what the last one left out, so every row is new.
    var filters: [Samples] = [Samples(), Samples()]
    let all: [Episode] = lists[0].items
    for round in 0..<30 {
      let (played, before): (Bool, Int) = (round % 2 == 0, heard)
      var kept: [Episode] = []
      filters[0].time { results.filter = { $0.played == played } }
      filters[1].time { kept = all.filter { $0.played == played }.sorted { $0.day > $1.day } }
      guard results.items == kept, heard == before + count else { throw ListDBError(.io, "live results are wrong") }
    }
    compare("… a new filter, delivered", filters[0], with: filters[1], "`filter` and `sorted`", limit: 3)
  }
}
