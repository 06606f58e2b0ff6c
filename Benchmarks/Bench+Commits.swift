import Foundation
import ListDB

/// The cost of single commits. Each subject takes short turns with its baselines, so that all see the same machine.
extension Bench {
  /// Random insertions, removals and moves that keep a list's length.
  private struct Editor {
    let store: ListStore
    let count: Int
    var samples: [Samples] = [Samples(), Samples(), Samples()]

    static let kinds: [String] = ["Insert", "Remove", "Move"]

    mutating func turn(_ items: inout Items) throws {
      for _ in 0..<20 {
        let (item, places): (NewItem, [Int]) = (items.item(), (0..<4).map { _ in items.below(count) })
        try samples[0].time { try store.write { try $0.insert([item], into: "l", at: .index(places[0])) } }
        try samples[1].time { try store.write { try $0.remove(.index(places[1]), from: "l") } }
        try samples[2].time { try store.write { try $0.move(.index(places[2]), in: "l", to: .index(places[3])) } }
      }
    }
  }

  private func floorTurn(_ floor: Baseline, _ samples: inout Samples, count: Int = 60) throws {
    for _ in 0..<count {
      let item: NewItem = items.item()
      try samples.time { try floor.insert(item) }
    }
  }

  func edits() throws {
    let floor: Baseline = try Baseline(path: baselinePath(large))
    var editors: [Editor] = try [
      Editor(store: store(large), count: large), Editor(store: store(small), count: small),
      Editor(store: structuredStore(), count: large),
    ]
    var floorSamples: Samples = Samples()
    for round in 0..<scaled(300) {
      if round % 50 == 0 { try warm(baselinePath(large), editors[0].store.path, editors[2].store.path) }
      try floorTurn(floor, &floorSamples)
      for position in editors.indices { try editors[position].turn(&items) }
    }
    for (kind, title) in Editor.kinds.enumerated() {
      let plain: Samples = editors[0].samples[kind]
      compare("\(title) at \(name(large))", plain, with: floorSamples, "floor", limit: 3)
      compare(
        "… mean", duration(plain.mean), "floor \(duration(floorSamples.mean))", ratio: plain.mean / floorSamples.mean,
        limit: nil)
      compare("… against \(name(small)) items", plain, with: editors[1].samples[kind], "ours", limit: 3)
      compare("… with 1,000 sections and 1,000 slices", editors[2].samples[kind], with: plain, "plain", limit: 2)
    }
    let shifted: Samples = try positionColumn()
    let slowest: Double = editors[0].samples.map(\.median).max() ?? .nan
    let gain: Double = shifted.median / slowest
    row(
      "The slowest of the three", duration(slowest), "position column \(shifted.summary)", "\(name(Int(gain)))× faster",
      "≥ 1,000×: \(gain >= 1000 ? "met" : "MISSED")")
  }

  /// The same edits through each sort of adapter. Only one is open at a time, and `store.write` takes its turns on
  /// another store, since an open adapter has work to do for every commit.
  func adapterEdits() throws {
    let path: String = freshPath()
    defer { discard(path) }
    let store: ListStore = try .init(path: path, durability: .normal)
    try store.write { writer in
      try writer.insert(Items(seed: 2).prefix(large), into: "l/s")
      try writer.addSlice("l@s", range: 0..<large)
    }
    let adapters: KeyValuePairs<String, () throws -> any ListAdapterEditing<Track>> = [
      "ListAdapter": { try ListAdapter(store: store, list: "l") },
      "ListSectionAdapter": { try ListSectionAdapter(store: store, list: "l", section: "s") },
      "ListSliceAdapter": { try ListSliceAdapter(store: store, list: "l", slice: "s") },
      "LazyListAdapter": { try LazyListAdapter(store: store, target: "l") },
      "ListWindow": { try ListWindow(store: store, list: "l", extent: .last(50)) },
    ]
    for (title, open) in adapters {
      let adapter: any ListAdapterEditing<Track> = try open()
      var (plain, ours): (Editor, [Samples]) = (
        Editor(store: try self.store(large), count: large), Editor.kinds.map { _ in Samples() }
      )
      for round in 0..<scaled(100) {
        if round % 50 == 0 { try warm(path, plain.store.path) }
        try plain.turn(&items)
        for _ in 0..<20 {
          let (track, places): (Track, [Int]) = (
            try items.item().value.decode(), (0..<4).map { _ in items.below(adapter.count) }
          )
          try ours[0].time { try adapter.insertItem(track, at: places[0]) }
          try ours[1].time { try adapter.deleteItem(at: places[1]) }
          try ours[2].time { try adapter.moveItem(at: places[2], to: places[3]) }
        }
      }
      let worst: Int =
        ours.indices.max { ours[$0].median / plain.samples[$0].median < ours[$1].median / plain.samples[$1].median }
        ?? 0
      compare(
        "Through a `\(title)`, the costliest of the three (\(Editor.kinds[worst].lowercased()))", ours[worst],
        with: plain.samples[worst], "`store.write`", limit: 1.5)
    }
  }

  private func structuredStore() throws -> ListStore {
    let store: ListStore = try ListStore(path: freshPath(), durability: .normal)
    let size: Int = large / 1000
    try store.write { writer in
      for number in 0..<1000 {
        try writer.insert((0..<size).map { _ in items.item() }, into: "l/\(number)")
        try writer.addSlice("l@\(number)", range: size / 4..<3 * size / 4, in: "l/\(number)")
      }
    }
    return store
  }

  /// The usual recipe, at its cheapest: no index on the position.
  private func positionColumn() throws -> Samples {
    let path: String = freshPath()
    defer { discard(path) }
    let db: Baseline = try Baseline(path: path)
    try db.load(Items(seed: 2).prefix(large))
    try db.execute("ALTER TABLE rows ADD COLUMN position INTEGER; UPDATE rows SET position = key - 1")
    var samples: Samples = Samples()
    for step in 1...7 {
      let (item, index): (NewItem, Int) = (items.item(), large * step / 8)
      try samples.time {
        try db.execute("BEGIN IMMEDIATE; UPDATE rows SET position = position + 1 WHERE position >= \(index)")
        try db.insert(item)
        try db.execute("UPDATE rows SET position = \(index) WHERE key = last_insert_rowid(); COMMIT")
      }
    }
    return samples
  }

  func fullDurability() throws {
    let floor: Baseline = try Baseline(path: baselinePath(large), durability: .full)
    var editor: Editor = Editor(store: try ListStore(path: storePath(large), durability: .full), count: large)
    var floorSamples: Samples = Samples()
    for _ in 0..<scaled(20) {
      try floorTurn(floor, &floorSamples)
      try editor.turn(&items)
    }
    compare("Insert at \(name(large)), `full` durability", editor.samples[0], with: floorSamples, "floor", limit: nil)
  }

  /// Runs of edits that are hard on an ordering scheme. Each starts from an empty store and an empty floor.
  func patterns(tracePath: String) throws {
    var runs: [(String, [Patch])] = [
      ("Always at the front", (0..<scaled(100_000)).map { _ in Patch(index: 0) }),
      ("Always in one gap", (0..<scaled(100_000)).map { Patch(index: min($0, 500)) }),
    ]
    if let patches = try trace(at: tracePath) {
      runs.insert(("`automerge-paper`", Array(patches.prefix(scaled(patches.count)))), at: 0)
    }
    for (title, patches) in runs {
      let (store, floor): (ListStore, Baseline) = try (
        ListStore(path: freshPath(), durability: .normal), Baseline(path: freshPath())
      )
      var (ours, theirs): (Samples, Samples) = (Samples(), Samples())
      for (number, patch) in patches.enumerated() {
        if number % 500 == 0 { try floorTurn(floor, &theirs, count: 500) }
        let new: [NewItem] = (0..<patch.inserted).map { _ in items.item() }
        try ours.time { try patch.apply(inserting: new, to: store) }
      }
      compare(
        "\(title), \(name(patches.count)) commits, mean", duration(ours.mean), "floor \(duration(theirs.mean))",
        ratio: ours.mean / theirs.mean, limit: 5)
    }
  }

  func shrinking() throws {
    let path: String = freshPath()
    defer { discard(path) }
    let store: ListStore = try ListStore(path: path, durability: .normal)
    let db: Connection = try Connection(path: path)
    func nodes() throws -> Int { try db.sql("SELECT count(*) FROM nodes").number() }
    try store.write { try $0.insert(Items(seed: 2).prefix(large), into: "l") }
    let before: Int = try nodes()
    try store.write { try $0.remove(ranges: stride(from: 0, to: large, by: 100).map { $0 + 1..<$0 + 100 }, from: "l") }
    row(
      "Tree nodes after removing 99% of \(name(large))", name(try nodes()), "before \(name(before))",
      String(format: "%.3f×", Double(try nodes()) / Double(before)), "")
    var editors: [Editor] = try [
      Editor(store: store, count: large / 100), Editor(store: self.store(large), count: large),
    ]
    try warm(path, storePath(large))
    for _ in 0..<scaled(100) { for position in editors.indices { try editors[position].turn(&items) } }
    compare("… an insert then", editors[0].samples[0], with: editors[1].samples[0], "at \(name(large))", limit: 1)
  }

  func tenTimesLarger() throws {
    let results: [Loading] = try [load(large), load(10 * large)]
    let growth: (ours: Double, floor: Double) = (results[1].ours / results[0].ours, results[1].floor / results[0].floor)
    compare(
      "Loading \(name(10 * large)): growth from \(name(large))",
      "\(duration(results[1].ours)), \(String(format: "%.1f×", growth.ours))",
      "floor \(duration(results[1].floor)), \(String(format: "%.1f×", growth.floor))",
      ratio: growth.ours / growth.floor, limit: 1.5)
    memory("… peak memory", megabytes: results[1].megabytes, limit: 128)
    var editors: [Editor] = try [
      Editor(store: store(10 * large), count: 10 * large), Editor(store: store(large), count: large),
    ]
    for round in 0..<scaled(200) {
      if round % 100 == 0 { try warm(editors[0].store.path, editors[1].store.path) }
      for position in editors.indices { try editors[position].turn(&items) }
    }
    for (kind, title) in Editor.kinds.enumerated() {
      compare(
        "\(title) at \(name(10 * large))", editors[0].samples[kind], with: editors[1].samples[kind],
        "at \(name(large))", limit: 2)
    }
  }
}
