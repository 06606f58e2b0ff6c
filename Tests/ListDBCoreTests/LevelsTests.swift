import ListDBTestModel
import Testing

@testable import ListDBCore
@testable import ListDBTestHarness

/// The summaries in an order tree, against the same searches of a plain array. The levels need not be those of a sound outline.
struct LevelsTests {
  @Test(arguments: 0..<scaled(2, 20)) func searchesAgreeWithAnArray(seed: Int) throws {
    var random = Random(seed: seed)
    // Enough for three levels of nodes.
    let count = seed.isMultiple(of: 2) ? 13_000 : 300
    let order = KeyOrder(Array(0..<count))
    var (levels, nextKey) = ([OutlineSummary](repeating: OutlineSummary(flatRows: 1), count: count), count)
    for _ in 0..<60 {
      let start = random.below(levels.count + 1)
      let length = min(random.pick([1, 1, 5, 200, count / 3]), levels.count - start)
      if random.chance(25) {
        order.remove(start..<start + length)
        levels.removeSubrange(start..<start + length)
      } else if random.chance(30) {
        for offset in 0..<min(length + 1, 300) {
          order.insert(exchange(&nextKey, with: nextKey + 1), at: start + offset)
        }
        levels.insert(contentsOf: repeatElement(OutlineSummary(flatRows: 1), count: min(length + 1, 300)), at: start)
      } else {
        let (base, folds) = (random.below(4), random.pick([0, 1, 30]))
        let new = (0..<length).map {
          OutlineSummary(
            rowAt: $0 == 0 ? base : base + 1 + random.below(3), isCollapsed: random.chance($0 == 0 ? 60 : folds))
        }
        order.setLevels(new, at: start)
        levels.replaceSubrange(start..<start + length, with: new)
      }
      let first = random.chance(50) ? 0 : random.below(levels.count + 1)
      let range = first..<(random.chance(50) ? levels.count : first + random.below(levels.count - first + 1))
      var (shown, fold) = ([Int](), Int.max)
      for index in range where Int(levels[index].firstDepth) <= fold {
        shown.append(index)
        fold = levels[index].foldAfter == OutlineSummary.noFold ? .max : Int(levels[index].firstDepth)
      }
      let (tree, depth, rank) = (order.outline, random.below(4), random.below(shown.count + 1))
      try #require(tree.shownCount(in: range) == shown.count)
      try #require(tree.shownRows(in: range) == IndexRuns(rows: shown))
      try #require(tree.shownRow(atRank: rank, in: range) == shown.dropFirst(rank).first)
      try #require(tree.row(in: range, noDeeperThan: depth) == range.first { levels[$0].firstDepth <= depth })
      try #require(
        tree.row(in: range, noDeeperThan: depth, backwards: true) == range.last { levels[$0].firstDepth <= depth })
    }
  }

  @Test(arguments: ["a", "", "line\nfeed", "\u{2}\u{1}\"id\":\"", "é"]) func anyIDCanBeAParent(id: String) {
    let record = Record(id: "x", value: ["id": "x"]).nested(Nesting(parent: id, depth: 199, isCollapsed: true))
    #expect(PackedRecords([record, record.nested(.top)])[0] == record)
    #expect(record.nesting.parent == id && record.nesting.depth == 199 && record.nesting.isCollapsed)
  }
}
