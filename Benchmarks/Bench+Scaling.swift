import Foundation
import ListDB

extension Bench {
  func diffing() {
    let count: Int = scaled(100_000)
    let old: [String] = (0..<count).map { _ in items.id() }
    var keyed: [(place: Double, id: String)] = []
    for (position, id) in old.enumerated() {
      let fate: Int = items.below(100)
      if fate >= 20 { keyed.append((fate < 24 ? Double(items.below(count)) + 0.5 : Double(position), id)) }
    }
    keyed += (0..<count / 5).map { _ in (Double(items.below(count)) + 0.5, items.id()) }
    let new: [String] = keyed.sorted { $0.place < $1.place }.map(\.id)
    var (ours, theirs, found): (Samples, Samples, [Int]) = (Samples(), Samples(), [0, 0])
    for _ in 0..<41 {
      ours.time { found[0] = ChangeSet(from: old, to: new).moves.count }
      theirs.time {
        var table: [String: Int] = Dictionary(minimumCapacity: old.count)
        for (position, id) in old.enumerated() { table[id] = position }
        found[1] = new.count { table[$0] != nil }
      }
    }
    compare(
      "The diff of \(name(count)) ids (\(name(found[1])) kept, \(name(found[0])) moves)", ours, with: theirs,
      "dictionary", limit: 1)
  }

  /// Runs a job at two sizes. Ten times the work should take about ten times as long; if it were quadratic, a hundred.
  func grow(_ title: String, _ count: Int, _ job: (ListStore, Int) throws -> Double) throws {
    let times: [Double] = try [count / 10, count].map { size in
      let path: String = freshPath()
      defer { discard(path) }
      return try job(ListStore(path: path, durability: .normal), size)
    }
    compare(
      title.replacing("N", with: name(count)), duration(times[1]), "a tenth of that \(duration(times[0]))",
      ratio: times[1] / times[0], limit: 25)
  }

  func history() throws {
    try grow("Undoing a commit that spans N lists", scaled(10_000)) { store, size in
      try store.write { for list in 0..<size { try $0.insert([items.item()], into: "l\(list)") } }
      return try seconds { try store.write { _ = try $0.undo("l0") } }
    }
    try grow("Plain `log` of N slices, each added by a commit and shifted by another", scaled(10_000)) { store, size in
      try store.write { try $0.insert(Items(seed: 2).prefix(size), into: "l") }
      for row in 0..<size { try store.write { try $0.addSlice("l@\(row)", range: row..<row + 1) } }
      for _ in 0..<size { try store.write { try $0.insert([items.item()], into: "l", at: .index(0)) } }
      return try seconds { try Subprocess([command, "--db", store.path ?? "", "log"]).finish() }
    }
  }

  func scaling() throws {
    func fill(_ store: ListStore, _ count: Int) throws -> ListAdapter<Track> {
      try store.write { try $0.insert(Items(seed: 2).prefix(count), into: "l") }
      return try ListAdapter(store: store, list: "l")
    }
    let count: Int = scaled(100_000)
    try grow("A batch of N scattered edits, delivered", count) { store, size in
      let list: ListAdapter<Track> = try fill(store, size)
      return try seconds {
        try list.performBatchUpdates { list in
          for _ in 0..<size / 3 {
            try list.insertItem(Track(id: items.id(), title: ""), at: items.below(size))
            try list.moveItem(at: items.below(size), to: items.below(size))
            try list.deleteItem(at: items.below(size))
          }
        }
      }
    }
    try grow("A reload that reverses N items, delivered", count) { store, size in
      let list: ListAdapter<Track> = try fill(store, size)
      return try seconds { try list.reload(items: list.items.reversed()) }
    }
    try grow("A batch that adds and moves N sections at random, delivered", count) { store, size in
      let list: ListAdapter<Track> = try fill(store, 1)
      return try seconds {
        try list.performBatchUpdates { list in
          for step in 1...size {
            try list.addSection("\(step)", at: items.below(step))
            try list.moveSection("\(1 + items.below(step))", to: items.below(step))
          }
        }
      }
    }
    try grow("An adapter catching up on N commits", count) { store, size in
      let list: ListAdapter<Track> = try fill(store, 1)
      // Writes from the main actor would be shown one by one.
      try DispatchQueue(label: "writer").sync {
        for step in 1..<size {
          try store.write { try $0.insert([items.item()], into: "l", at: .index(items.below(step))) }
        }
      }
      return try seconds { try list.refresh() }
    }
    for isNamed in [true, false] {
      try grow("1,000 edits with N \(isNamed ? "named" : "unnamed") slice adapters", isQuick ? 100 : 1000) {
        store, size in
        let list: ListAdapter<Track> = try fill(store, 10 * size)
        let slices: [ListSliceAdapter<Track>] = try (0..<size).map { number in
          let range: Range<Int> = (0..<10).shifted(by: 10 * number)
          return isNamed ? try list.slice(named: "\(number)", range: range) : try list[range]
        }
        for slice in slices { slice.subscribe(self, onResize: { _, _ in }) }
        return try seconds {
          for _ in 0..<1000 { try slices[items.below(size)].appendItem(Track(id: items.id(), title: "")) }
        }
      }
    }
  }
}
