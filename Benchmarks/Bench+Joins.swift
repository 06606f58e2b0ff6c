import ListDB
import ListDBSQLite

/// A library of tracks, and as many entries of playlists. Each entry refers to a track of its own, somewhere in the library.
struct Music {
  let count: Int

  static let joined: ListQuery = .init(from: "entries", sortedBy: ["track.title"], including: [ListField("track")])
  static let sorted: ListQuery = .init(from: "library", sortedBy: ["title"])
  static let lengths: ListQuery = .init(
    from: "entries", groupedBy: "$section", totals: [.count(), .sum("track.seconds"), .min("track.seconds")])
  static let artists: ListQuery = .init(from: "library", groupedBy: "artist", totals: [.count(), .sum("seconds")])
  static let shortest: ListQuery = .init(
    from: "library", groupedBy: "artist", totals: artists.totals + [.min("seconds")])
  static let groupCount: Int = 100

  /// Ids and titles in no order, as real ones are.
  private static func scattered(_ number: Int) -> String {
    String(UInt64(number + 1) &* 0x9E37_79B9_7F4A_7C15 >> 16, radix: 36)
  }

  func track(_ number: Int) -> (id: String, title: String, artist: String, seconds: Int) {
    (
      Self.scattered(number), "Song \(Self.scattered(number + count))", "Artist \(number % Self.groupCount)",
      60 + number * 7919 % 541
    )
  }

  func entry(_ number: Int) -> (id: String, playlist: String, track: String) {
    (
      Self.scattered(number + 2 * count), "p\(number * Self.groupCount / count)",
      Self.scattered(number * 104_729 % count)
    )
  }

  func load(into store: ListStore) throws {
    let tracks: some Sequence<NewItem> = (0..<count).lazy.map(track).map {
      NewItem(
        id: $0.id,
        value: JSON(
          trusted: #"{"id":"\#($0.id)","title":"\#($0.title)","artist":"\#($0.artist)","seconds":\#($0.seconds)}"#))
    }
    let entries: some Sequence<NewItem> = (0..<count).lazy.map(entry).map {
      NewItem(id: $0.id, section: $0.playlist, value: JSON(trusted: #"{"id":"\#($0.id)","track":"\#($0.track)"}"#))
    }
    try store.write { try $0.insert(tracks, into: "library") }
    try store.write { try $0.insert(entries, into: "entries") }
  }

  func load(into db: Connection) throws {
    try db.execute(
      """
      PRAGMA journal_mode = WAL; \(bulkCacheSettings); BEGIN;
      CREATE TABLE library (id TEXT UNIQUE, title TEXT, artist TEXT, seconds INTEGER);
      CREATE TABLE entries (id TEXT UNIQUE, playlist TEXT, track TEXT REFERENCES library (id));
      """)
    for row in (0..<count).lazy.map(track) {
      try db.sql("INSERT INTO library VALUES (?, ?, ?, ?)").bind(row.id).bind(row.title).bind(row.artist).bind(
        row.seconds
      ).run()
    }
    for row in (0..<count).lazy.map(entry) {
      try db.sql("INSERT INTO entries VALUES (?, ?, ?)").bind(row.id).bind(row.playlist).bind(row.track).run()
    }
    try db.execute("CREATE INDEX by_track ON entries (track); COMMIT; \(StoreFile.settings(for: .normal))")
  }
}

/// References, joins and totals.
extension Bench {
  func joins() throws {
    let (music, paths): (Music, [String]) = (Music(count: large), (0..<4).map { _ in freshPath() })
    defer { paths.forEach(discard) }
    let (linked, plain, few): (ListStore, ListStore, ListStore) = try (
      ListStore(path: paths[0], durability: .normal), ListStore(path: paths[1], durability: .normal),
      ListStore(path: paths[2], durability: .normal)
    )
    let (columns, reference): (Connection, ListReference) = (
      try Connection(path: paths[3], flags: SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE),
      ListReference(from: "entries", field: "track", to: "library", onRemove: .cascade)
    )
    for store in [linked, plain] { try music.load(into: store) }
    try music.load(into: columns)
    try Music(count: small).load(into: few)
    try few.write { try $0.addReference(reference) }
    row(
      "Adding a reference to \(name(large)) entries",
      duration(try seconds { try linked.write { try $0.addReference(reference) } }), "", "", "")

    try making(
      Music.artists, "totals of \(name(large))", in: linked, beside: (columns, paths[3]),
      "SELECT artist, count(*), sum(seconds) FROM library GROUP BY artist")
    try making(
      Music.shortest, "those with min", in: linked, beside: (columns, paths[3]),
      "SELECT artist, count(*), sum(seconds), min(seconds) FROM library GROUP BY artist")
    try totalling("a total and its min", music, in: linked, beside: plain)
    try making(
      Music.lengths, "totals through a join", in: linked, beside: (columns, paths[3]),
      "SELECT playlist, count(*), sum(seconds), min(seconds) FROM entries JOIN library ON library.id = track GROUP BY playlist"
    )
    try totalling("those through a join", music, in: linked, beside: plain)
    try making(
      Music.joined, "a sorted join of \(name(large))", in: linked, beside: (columns, paths[3]),
      "SELECT entries.id FROM entries JOIN library ON library.id = track ORDER BY title")
    try plain.write { try $0.setQuery("q", to: Music.sorted) }
    try few.write { try $0.setQuery("q", to: Music.joined) }
    try retitling(in: [(linked, music), (plain, music), (few, Music(count: small))])
    try linked.write { try $0.removeQuery("q") }
    try cascading(music, at: paths[0], in: linked)
  }

  /// The best of three, each beside SQLite's run of the same, which keeps nothing.
  private func making(
    _ query: ListQuery, _ measure: String, in store: ListStore, beside columns: (db: Connection, path: String),
    _ sql: StaticString
  )
    throws
  {
    var (ours, theirs): (Double, Double) = (.infinity, .infinity)
    for _ in 0..<(isQuick ? 1 : 3) {
      try store.write { if try $0.query(named: "q") != nil { try $0.removeQuery("q") } }
      try warm(store.path, columns.path)
      ours = min(ours, try seconds { try store.write { try $0.setQuery("q", to: query) } })
      theirs = min(theirs, try seconds { try columns.db.sql(sql).run() })
    }
    compare("Making \(measure)", duration(ours), "SQLite \(duration(theirs))", ratio: ours / theirs, limit: 2)
  }

  /// Each track in turn becomes the shortest of its group, and then stops being it.
  private func totalling(_ measure: String, _ music: Music, in store: ListStore, beside plain: ListStore) throws {
    var samples: [Samples] = [Samples(), Samples()]
    for round in 0..<scaled(200) {
      if round % 50 == 0 { try warm(store.path, plain.path) }
      for (number, store) in [store, plain].enumerated() {
        let ids: [String] = (0..<10).map { _ in music.track(items.below(music.count)).id }
        for (step, id) in (ids + ids.reversed()).enumerated() {
          let patch: JSON = ["seconds": JSON(int: step < ids.count ? 50 - step : 600 + items.below(500))]
          try samples[number].time { try store.write { try $0.merge(patch, into: .id(id), in: "library") } }
        }
      }
    }
    compare("… a commit that changes \(measure)", samples[0], with: samples[1], "a plain update", limit: 3)
  }

  /// From the write to a subscriber of a lazy adapter on the query, whose row moves.
  private func retitling(in subjects: [(store: ListStore, music: Music)]) throws {
    let adapters: [LazyListAdapter<RawItem>] = try subjects.map { try LazyListAdapter(store: $0.store, target: "q") }
    var (samples, heard): ([Samples], Int) = (subjects.map { _ in Samples() }, 0)
    for adapter in adapters { adapter.subscribe(self, onChange: { heard += $0.updates.count }) }
    for round in 0..<scaled(200) {
      if round % 50 == 0 { try warm(subjects[0].store.path, subjects[1].store.path) }
      for (number, (store, music)) in subjects.enumerated() {
        for _ in 0..<20 {
          let (id, patch): (String, JSON) = (
            music.track(items.below(music.count)).id, ["title": JSON(string: music.track(items.below(1 << 40)).title)]
          )
          let before: Int = heard
          try samples[number].time { try store.write { try $0.merge(patch, into: .id(id), in: "library") } }
          try expect(heard == before + 1)
        }
      }
    }
    withExtendedLifetime(adapters) {}
    compare("… retitling a track, to its row's indices", samples[0], with: samples[1], "without a join", limit: 1.5)
    compare("… against \(name(small)) items", samples[0], with: samples[2], "ours", limit: 2)
  }

  /// Each in a process of its own, for its peak memory.
  private func cascading(_ music: Music, at path: String, in store: ListStore) throws {
    var times: [Double] = []
    for (number, entries) in [0..<large / 10, large / 10..<large].enumerated() {
      let track: String = "hit-\(number)"
      try store.write { writer in
        try writer.insert([NewItem(id: track, value: [:])], into: "library")
        for entry in entries {
          try writer.merge(["track": JSON(string: track)], into: .id(music.entry(entry * 7 % large).id), in: "entries")
        }
      }
      let remover: Subprocess = try .init(role: "remove-track", path, track)
      let time: Double = try remover.number()
      times.append(time / Double(entries.count))
      memory(
        "A cascade of \(name(entries.count)) entries", megabytes: try remover.megabytes("VmHWM"), limit: 128,
        detail: duration(time))
    }
    try expect(store.read { try $0.count(of: "entries") } == 0)
    compare(
      "… each entry of the second", duration(times[1]), "of the first \(duration(times[0]))",
      ratio: times[1] / times[0], limit: 1.5)
  }
}
