import Foundation
import ListDB

extension Bench {
  /// What an undo stack adds to a commit, and whether reversing stays linear.
  func undoing() throws {
    let stores: [ListStore] = try (0..<2).map { _ in
      let store: ListStore = try .init(path: freshPath(), durability: .normal)
      try store.write { try $0.insert(Items(seed: 2).prefix(large), into: "l") }
      return store
    }
    defer { for store in stores { store.path.map(discard) } }
    let count: Int = scaled(4000)
    let history: ListUndoStack = .init(store: stores[0], limit: count)
    var (moves, undos): ([Samples], Samples) = ([Samples(), Samples()], Samples())
    for round in 0..<2 * count {
      let (side, from, to): (Int, Int, Int) = (round / 20 % 2, items.below(large), items.below(large))
      try moves[side].time { try stores[side].write { try $0.move(.index(from), in: "l", to: .index(to)) } }
    }
    while history.canUndo { try undos.time { try history.undo() } }
    compare("A move at \(name(large)), with an undo stack", moves[0], with: moves[1], "without", limit: nil)
    compare("… its undo", undos, with: moves[1], "a move", limit: nil)

    try undoingOffTheMainActor()
    try grow("Reverting a reload that reversed N items", scaled(100_000)) { store, size in
      let all: [NewItem] = .init(Items(seed: 2).prefix(size))
      for contents in [all, all.reversed()] { try store.write { try $0.reload("l", with: contents) } }
      return try seconds { try store.write { try $0.revert(2) } }
    }

  }

  /// No adapter is open, so none of the main thread's time goes to delivering.
  private func undoingOffTheMainActor() throws {
    let (store, count): (ListStore, Int) = (try ListStore(path: freshPath(), durability: .normal), scaled(100_000))
    defer { store.path.map(discard) }
    try store.write { try $0.insert(Items(seed: 2).prefix(count), into: "l") }
    let history: ListUndoStack = .init(store: store)
    try store.write { try $0.merge(["seen": true], matching: ListQuery(from: "l", where: .all([]))) }
    var outcome: Result<Bool, any Error>?
    let before: Double = threadSeconds()
    let total: Double = seconds {
      Task {
        do { outcome = .success(try await history.undo()) } catch { outcome = .failure(error) }
      }
      runMainLoop { outcome != nil }
    }
    let spent: Double = threadSeconds() - before
    _ = try outcome?.get()
    compare(
      "The main actor's part in an `await` undo of \(name(count)) updates", duration(spent),
      "all of it \(duration(total))",
      ratio: spent / total, limit: 0.02)
  }
}
