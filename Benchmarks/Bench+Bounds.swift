import Foundation
import ListDB

/// Costs that must not depend on something: on other writers, on a list's length, or on what a write does not touch.
extension Bench {
  /// `factor` multiplies every size.
  func bounds(times factor: Int) throws {
    try withStore(of: factor * large / 10) { store, count in
      try readingBesideAWriter(store, count: count)
      try recoveringFromLostHistory(store, count: count)
      try followingALargeUpdate(store, count: count)
    }
    try updatingALargeValue(bytes: factor * large, queries: factor * 10)
    try renaming(count: factor * large)
    try writingBesideQueries(count: factor * scaled(3000))
    try writingBesideGroups(count: factor * large / 10)
    try writingBesideWindows(count: factor * scaled(100))
    try awaitingBatchesTogether(count: factor * scaled(3000))
    try lookingForAPattern(inBytes: factor * large)
  }

  private func withStore(of count: Int, _ body: (ListStore, Int) throws -> Void) throws {
    let path: String = freshPath()
    defer { discard(path) }
    let store: ListStore = try .init(path: path, durability: .normal)
    try store.write { try $0.insert(Items(seed: 2).prefix(count), into: "l") }
    try body(store, count)
  }

  private func median(of rounds: Int, _ measure: (Int) throws -> Double) rethrows -> Double {
    try (0..<rounds).reduce(into: Samples()) { $0.add(try measure($1)) }.median
  }

  private func compare(_ measure: String, _ ours: Double, with baseline: Double, _ label: String, limit: Double?) {
    compare(measure, duration(ours), "\(label) \(duration(baseline))", ratio: ours / baseline, limit: limit)
  }

  private func readingBesideAWriter(_ store: ListStore, count: Int) throws {
    func readAll() throws -> Double {
      try median(of: 7) { _ in
        let list: LazyListAdapter<Track> = try .init(store: store, target: "l")
        usleep(20_000)
        return try seconds { try expect(list.items.count == count) }
      }
    }
    let alone: Double = try readAll()
    let writer: Subprocess = try .init(role: "committer", store.path ?? "")
    _ = try writer.line()
    let beside: Double = try withExtendedLifetime(writer, readAll)
    compare(
      "A lazy adapter's `items` on \(name(count)), beside 1,000 commits a second", beside, with: alone, "alone",
      limit: 2)
  }

  private func recoveringFromLostHistory(_ store: ListStore, count: Int) throws {
    let other: ListStore = try .init(path: store.path ?? "", durability: .normal)
    let times: [Double] = try [true, false].map { losesHistory in
      try median(of: 3) { _ in
        let list: LazyListAdapter<Track> = try .init(store: store, target: "l")
        store.suspend()
        for index in 0..<scaled(1000) { try other.write { try $0.move(.index(index), in: "l", to: .end) } }
        if losesHistory { try other.compact(keepingCommits: scaled(1000) - 1) }
        return try seconds {
          store.resume()
          for index in 0..<30 { try expect(list[index * count / 30] != nil) }
        }
      }
    }
    compare(
      "… resuming and reading 30 rows, once its revision has left the history", times[0], with: times[1], "within it",
      limit: nil)
  }

  private func followingALargeUpdate(_ store: ListStore, count: Int) throws {
    let list: LazyListAdapter<Track> = try .init(store: store, target: "l")
    func mainActorSeconds(updating updates: Int) throws -> Double {
      try median(of: 3) { _ in
        for index in 0..<50 { try expect(list[index] != nil) }
        let (revision, writer): (Int, Subprocess) = (
          list.revision, try Subprocess(role: "updater", store.path ?? "", String(updates))
        )
        // The writer's own time is waited out here, so that an idle run loop adds nothing.
        while try store.read(\.revision) == revision { usleep(10_000) }
        let start: Double = threadSeconds()
        runMainLoop { list.revision > revision }
        return withExtendedLifetime(writer) { threadSeconds() - start }
      }
    }
    let (few, many): (Double, Double) = try (
      mainActorSeconds(updating: scaled(1000)), mainActorSeconds(updating: count)
    )
    compare("… the main actor's part, when another process updates all", many, with: few, "1,000 of them", limit: 2)
    var heard: Int = 0
    list.subscribe(self, onChange: { heard = $0.updates.count })
    let subscribed: Double = try mainActorSeconds(updating: count)
    try expect(heard == count)
    compare("… with a subscriber", subscribed, with: many, "without", limit: nil)
  }

  private func updatingALargeValue(bytes: Int, queries: Int) throws {
    var growth: [Int] = []
    for queryCount in [queries, 0] {
      try withStore(of: 1) { store, _ in
        func write(_ letter: String) throws {
          let patch: JSON = ["body": JSON(string: String(repeating: letter, count: bytes))]
          try store.write { try $0.merge(patch, into: .index(0), in: "l") }
        }
        for number in 0..<queryCount {
          try store.write { try $0.setQuery("q\(number)", to: ListQuery(from: "l", sortedBy: [.ascending("title")])) }
        }
        try write("a")
        let before: Int = try fileBytes(store.path ?? "")
        try write("b")
        growth.append(try fileBytes(store.path ?? "") - before)
      }
    }
    compare(
      "What an update of \(size(bytes)) adds to the file, with \(queries) queries", size(growth[0]),
      "with none \(size(growth[1]))", ratio: Double(growth[0]) / Double(growth[1]), limit: 1.1)
  }

  private func renaming(count: Int) throws {
    var times: [Double] = []
    for length in [count, small] {
      try withStore(of: length) { store, _ in
        let names: [String] = ["l", "m"]
        times.append(
          try median(of: 101) { round in
            try seconds { try store.write { try $0.rename(names[round % 2], to: names[1 - round % 2]) } }
          })
      }
    }
    compare("Renaming a list of \(name(count))", times[0], with: times[1], "of \(name(small))", limit: 2)
  }

  /// Each is made by a store that has only just been opened.
  private func firstWriteSeconds(to store: ListStore) throws -> Double {
    try median(of: 31) { _ in
      let (fresh, item): (ListStore, NewItem) = (
        try ListStore(path: store.path ?? "", durability: .normal), items.item()
      )
      return try seconds { try fresh.write { try $0.insert([item], into: "l") } }
    }
  }

  private func writingBesideQueries(count: Int) throws {
    var firstWrites: [Double] = []
    try grow("Adding N queries, a commit at a time", count) { store, size in
      try store.write { try $0.insert([items.item()], into: "m") }
      let adding: Double = try seconds {
        for number in 0..<size {
          try store.write { try $0.setQuery("q\(number)", to: ListQuery(from: "m", where: ListField("day") != number)) }
        }
      }
      firstWrites.append(try firstWriteSeconds(to: store))
      return adding
    }
    compare(
      "… a store's first write to another list then", firstWrites[1], with: firstWrites[0], "with a tenth", limit: 2)
  }

  private func writingBesideGroups(count: Int) throws {
    var times: [Double] = []
    for groups in [count, 100] {
      try withStore(of: groups) { store, _ in
        try store.write { try $0.setQuery("q", to: ListQuery(from: "l", groupedBy: "id")) }
        times.append(try firstWriteSeconds(to: store))
      }
    }
    compare("A store's first write, to a list with \(name(count)) groups", times[0], with: times[1], "100", limit: 2)
  }

  private func writingBesideWindows(count: Int) throws {
    var times: [Double] = []
    for windowCount in [count, 1] {
      try withStore(of: small) { store, _ in
        try store.write { for list in 0..<windowCount { try $0.insert([items.item()], into: "l\(list)") } }
        let windows: [ListWindow<Track>] = try (0..<windowCount).map {
          try ListWindow(store: store, list: "l\($0)", extent: .last(50))
        }
        let list: ListAdapter<Track> = try .init(store: store, list: "l")
        times.append(
          try median(of: scaled(1000)) { _ in
            try seconds {
              try list.appendItem(Track(id: items.id(), title: ""))
              _ = RunLoop.main.limitDate(forMode: .default)
            }
          })
        withExtendedLifetime(windows) {}
      }
    }
    compare("An edit beside \(name(count)) windows on other lists", times[0], with: times[1], "beside one", limit: 1.5)
  }

  private func awaitingBatchesTogether(count: Int) throws {
    try grow("N tasks that each await a batch, all at once", count) { store, size in
      let list: ListAdapter<Track> = try .init(store: store, list: "l")
      var unfinished: Int = size
      let time: Double = seconds {
        for _ in 0..<size {
          let track: Track = .init(id: items.id(), title: "")
          Task {
            try? await store.performBatchUpdates { try list.appendItem(track) }
            unfinished -= 1
          }
        }
        runMainLoop { unfinished == 0 }
      }
      try expect(list.count == size)
      return time
    }
  }

  /// The pattern all but matches at every place.
  private func lookingForAPattern(inBytes count: Int) throws {
    try withStore(of: 1) { store, _ in
      let patch: JSON = ["body": JSON(string: String(repeating: "a", count: count))]
      try store.write { try $0.merge(patch, into: .index(0), in: "l") }
      let times: [Double] = try [count / 100, 10].map { length in
        let query: ListQuery = .init(
          from: "l", where: ListField("body").contains(String(repeating: "a", count: length) + "b"))
        return try median(of: 7) { _ in try seconds { try expect(store.read { try $0.count(matching: query) } == 0) } }
      }
      compare(
        "`contains` in \(size(count)), with a pattern of a hundredth of that", times[0], with: times[1], "of 10 bytes",
        limit: 2)
    }
  }
}
