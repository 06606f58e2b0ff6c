import Foundation
import ListDB

/// Opening and reading a long list, and following a small part of one.
extension Bench {
  func lazyReading() throws {
    var samples: [Samples] = [Samples(), Samples()]
    try warm(storePath(large), storePath(small))
    for round in 0..<scaled(2000) + 1 {
      let count: Int = [large, small][round % 2]
      let path: String = try storePath(count)
      var kept: AnyObject?
      try samples[round % 2].time {
        let list: LazyListAdapter<Track> = try .init(store: ListStore(path: path), target: "l")
        for index in count / 2..<count / 2 + 50 { try expect(list[index] != nil) }
        kept = list
      }
      withExtendedLifetime(kept) {}
    }
    compare(
      "Opening a `LazyListAdapter` on \(name(large)), and reading 50", samples[0], with: samples[1],
      "on \(name(small))",
      limit: 1.5)
    let scroller: Subprocess = try .init(role: "scroll", storePath(large))
    let time: Double = try scroller.number()
    memory(
      "… peak memory, after scrolling through all", megabytes: try scroller.megabytes("VmHWM"), limit: 30,
      detail: "took \(duration(time))")
    try randomReads()
  }

  private func randomReads() throws {
    let (store, floor): (ListStore, Baseline) = try (store(large), Baseline(path: baselinePath(large)))
    var samples: [Samples] = [Samples(), Samples()]
    try warm(store.path, baselinePath(large))
    for _ in 0..<scaled(15) {
      let indices: [Int] = (0..<scaled(10_000)).map { _ in items.below(large) }
      let list: LazyListAdapter<RawItem> = try .init(store: store, target: "l")
      try samples[0].time { for index in indices { try expect(list[index] != nil) } }
      try samples[1].time { for index in indices { try expect(floor.row(index + 1) != nil) } }
    }
    compare("\(name(scaled(10_000))) random reads through it", samples[0], with: samples[1], "`SELECT`s", limit: 2)
  }

  func opening() throws {
    var (samples, peak): ([Samples], Double) = ([Samples(), Samples()], 0)
    for _ in 0..<3 {
      try warm(storePath(large))
      let opener: Subprocess = try .init(role: "open", storePath(large))
      samples[0].add(try opener.number())
      peak = max(peak, try opener.megabytes("VmHWM"))
      samples[1].add(try Subprocess(role: "decode", "", String(large)).number())
    }
    compare(
      "Opening a `ListAdapter` on \(name(large))", duration(samples[0].median),
      "one JSON array \(duration(samples[1].median))", ratio: samples[0].median / samples[1].median, limit: 1.1)
    memory("… peak memory", megabytes: peak, limit: 300)
  }

  /// Each step is one commit that changes all of the large section, and adds an item to the small one.
  func siblings() throws {
    let path: String = freshPath()
    defer { discard(path) }
    let store: ListStore = try .init(path: path, durability: .normal)
    try store.write { try $0.insert([items.item()], into: "l/small") }
    let followers: [(title: String, process: Subprocess)] = try [
      ("adapter", Subprocess(role: "section", path)),
      ("`tail`", Subprocess([command, "--db", path, "tail", "l/small", "--json"])),
    ]
    for follower in followers { _ = try follower.process.line() }
    let steps: [(ListWriter) throws -> Void] = [
      { try $0.insert(Items(seed: 2).prefix(self.large), into: "l/large") }, { try $0.moveSection("l/large", to: 0) },
      { try $0.sort("l/large", by: [ListSort("id")]) }, { try $0.removeSection("l/large") },
    ]
    for step in steps {
      try store.write { writer in
        try step(writer)
        try writer.insert([items.item()], into: "l/small")
      }
      for follower in followers { _ = try follower.process.line() }
    }
    for (title, process) in followers {
      memory(
        "A small section's \(title), as \(name(large)) beside it are loaded, moved, sorted and removed",
        megabytes: try process.megabytes("VmHWM"), limit: 40)
    }
  }
}

/// Keeps a benchmark from timing reads that fail.
func expect(_ isRead: Bool) throws {
  if !isRead { throw ListDBError(.notFound, "a benchmark could not read a row") }
}
