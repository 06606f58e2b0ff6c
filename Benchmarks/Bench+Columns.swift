import Foundation
import ListDB

/// An app's everyday work with models, beside the same items as plain SQLite columns.
extension Bench {
  private var chores: TypedList<Chore> { TypedList("l") }
  private var isOpen: ListCondition { ListField("done") == false }

  func besideColumns() throws {
    let paths: [String] = [freshPath(), freshPath()]
    defer { for path in paths { discard(path) } }
    let (store, columns): (ListStore, Columns) = try (
      ListStore(path: paths[0], durability: .normal), Columns(path: paths[1])
    )
    let all: [Chore] = (0..<large).map(Chore.init(number:))
    try race("Load \(name(large)) models", rounds: 1) { _ in
      try store.write { try $0[chores].insert(all) }
    } columns: { _ in
      try columns.load(all)
    }
    let loaded: [Int] = try paths.map(fileBytes)
    compareBytes("The file", loaded[0], with: loaded[1])
    try warm(paths[0], paths[1])
    try reading(store, beside: columns)
    try scanning(store, beside: columns)
    try writing(store, beside: columns)
    try viewing(store, beside: columns, paths: paths)
  }

  private func reading(_ store: ListStore, beside columns: Columns) throws {
    try raceToOneAnswer("Read all as models") { _ in
      try store.read { try $0[chores].items() }
    } columns: { _ in
      try columns.chores(from: 0, count: large)
    }
    let rows: Range<Int> = (0..<large / 10).shifted(by: large / 3)
    try raceToOneAnswer("Scroll \(name(rows.count)) rows") { _ in
      let list: LazyListAdapter<Chore> = try .init(store: store, target: "l")
      return rows.reduce(0) { $0 + (list[$1]?.day ?? 0) }
    } columns: { _ in
      try stride(from: rows.lowerBound, to: rows.upperBound, by: 64).reduce(0) { sum, start in
        try columns.chores(from: start, count: min(64, rows.upperBound - start)).reduce(sum) { $0 + $1.day }
      }
    }
    let indices: [Int] = (0..<large / 100).map { _ in items.below(large) }
    try raceToOneAnswer("\(name(indices.count)) random reads") { _ in
      try store.read { reader in try indices.compactMap { try reader[chores].item(at: $0) } }
    } columns: { _ in
      try indices.flatMap { try columns.chores(from: $0, count: 1) }
    }
  }

  private func scanning(_ store: ListStore, beside columns: Columns) throws {
    try raceToOneAnswer("A filtered count") { _ in
      try store.read { try $0.count(matching: ListQuery(from: "l", where: isOpen && ListField("day") < 1000)) }
    } columns: { _ in
      try columns.countOpen(before: 1000)
    }
    try raceToOneAnswer("Filter and sort once, first 50") { _ in
      try store.read { try $0[chores].items(where: isOpen, sortedBy: [.ascending("day")], limit: 50) }
    } columns: { _ in
      try columns.firstOpenByDay(50)
    }
  }

  private func writing(_ store: ListStore, beside columns: Columns) throws {
    let rounds: Int = scaled(2000)
    let ids: [String] = (0..<2 * rounds).map { _ in Chore(number: items.below(large)).id }
    let new: [Chore] = (0..<rounds + 7).map { Chore(number: large + $0) }
    try race("Insert after an id", rounds: rounds) { round in
      try store.write { try $0[chores].insert(new[round], at: .after(ids[round])) }
    } columns: { round in
      try columns.insert(new[round], after: ids[round])
    }
    try race("Update one field by id", rounds: rounds) { round in
      try store.write { try $0[chores].modify(id: ids[rounds + round]) { $0.day = Chore.dayCount + round } }
    } columns: { round in
      try columns.setDay(Chore.dayCount + round, of: ids[rounds + round])
    }
    let list: LazyListAdapter<Chore> = try .init(store: store, target: "l")
    var (delivered, keys): (Int?, [Int]) = (nil, try columns.allKeys())
    list.subscribe(self, onChange: { delivered = $0.insertions.first })
    try raceToOneAnswer("An insert, to its index in an adapter") { round in
      try list.insertItem(new[rounds + round], at: .after(ids[round]))
      return delivered
    } columns: { round in
      try columns.insert(new[rounds + round], after: ids[round])
      return Self.firstDifference(exchange(&keys, with: try columns.allKeys()), keys)
    }
  }

  private func viewing(_ store: ListStore, beside columns: Columns, paths: [String]) throws {
    let before: [Int] = try paths.map(fileBytes)
    var keys: [Int] = []
    try race("Make that view live", rounds: 1) { _ in
      try store.write { try $0.setQuery("q", to: ListQuery(from: "l", where: isOpen, sortedBy: [.ascending("day")])) }
    } columns: { _ in
      keys = try columns.keysOfOpenByDay()
    }
    compareBytes(
      "… what it adds to the file", try fileBytes(paths[0]) - before[0], with: try fileBytes(paths[1]) - before[1])
    let view: LazyListAdapter<Chore> = try .init(store: store, target: "q")
    let ids: [String] = (0..<7).compactMap { view[$0 * view.count / 8]?.id }
    var delivered: Int?
    view.subscribe(self, onChange: { delivered = $0.moves.first?.from })
    try raceToOneAnswer("An update, to indices in that view") { round in
      try view.modifyItem(id: ids[round]) { $0.day = 2 * Chore.dayCount + round }
      return delivered
    } columns: { round in
      try columns.setDay(2 * Chore.dayCount + round, of: ids[round])
      return Self.firstDifference(exchange(&keys, with: try columns.keysOfOpenByDay()), keys)
    }
  }

  /// Has both do the same work, in short turns, and returns what each found in each round.
  @discardableResult
  private func race<Answer>(
    _ title: String, rounds: Int, _ ours: (Int) throws -> Answer, columns: (Int) throws -> Answer
  )
    throws -> [[Answer]]
  {
    var (samples, answers): ([Samples], [[Answer]]) = ([Samples(), Samples()], [[], []])
    for start in stride(from: 0, to: rounds, by: 20) {
      let turn: Range<Int> = (start..<rounds).prefix(20)
      for round in turn { try samples[0].time { answers[0].append(try ours(round)) } }
      for round in turn { try samples[1].time { answers[1].append(try columns(round)) } }
    }
    compare(
      title, duration(samples[0].median), "columns \(duration(samples[1].median))",
      ratio: samples[0].median / samples[1].median, limit: nil)
    return answers
  }

  private func raceToOneAnswer<Answer: Equatable>(
    _ title: String, _ ours: (Int) throws -> Answer, columns: (Int) throws -> Answer
  ) throws {
    let answers: [[Answer]] = try race(title, rounds: 7, ours, columns: columns)
    guard answers[0] == answers[1] else {
      throw ListDBError(.io, "ListDB and the columns disagree on \(quoted(title))")
    }
  }

  private func compareBytes(_ title: String, _ ours: Int, with columns: Int) {
    compare(title, size(ours), "columns \(size(columns))", ratio: Double(ours) / Double(columns), limit: nil)
  }

  private static func firstDifference(_ old: [Int], _ new: [Int]) -> Int? {
    zip(old.indices, new).first { old[$0] != $1 }?.0
  }
}
