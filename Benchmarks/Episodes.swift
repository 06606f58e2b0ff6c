import ListDB

/// What the benchmarks of queries store. Half are played, and ten years' days make for ties in a sort.
struct Episode: ListItem {
  let id: String
  var title: String
  var played: Bool
  var day: Int

  static let unplayed: ListQuery = .init(from: "l", where: ListField("played") == false)
  static let unplayedByDay: ListQuery = .init(from: "l", where: unplayed.condition, sortedBy: [.descending("day")])
  static let dayCount: Int = 3650

  var newItem: NewItem {
    NewItem(id: id, value: JSON(trusted: #"{"id":"\#(id)","title":"\#(title)","played":\#(played),"day":\#(day)}"#))
  }
}

extension Items {
  mutating func episode() -> Episode {
    Episode(id: id(), title: "Episode \(below(100_000)) of a show", played: below(2) == 0, day: below(Episode.dayCount))
  }
}

extension ListStore {
  /// Fills the list `l` in one commit.
  func loadEpisodes(_ count: Int) throws {
    var items: Items = .init(seed: 4)
    try write { try $0.insert((0..<count).lazy.map { _ in items.episode().newItem }, into: "l") }
  }
}
