/// A change set restated in the ranks of the rows that are shown before and after it.
///
/// The rows between two that it touches have the same levels as they had. All that can differ is the fold that reaches in from
/// above, and that hides the first of them. So it is enough to count what is shown of each such stretch.
struct ShownChange {
  private(set) var removals: [Int] = []
  private(set) var insertions: [Int] = []
  private(set) var moves: [ChangeSet.Move] = []
  private(set) var updates: [Int] = []
  /// The rows that stay shown and have another row behind them, and so may have got their first child or lost their last.
  private(set) var possibleParents: [ChangeSet.Move] = []

  /// The most untouched rows that may come or go. A view had better start afresh than name more.
  private static let foldLimit: Int = 4096

  /// `count` is the number of rows afterwards, shown or not. `nil` if a fold is too large.
  init?(_ set: ChangeSet, count: Int, from old: ShownRows, to new: ShownRows) throws {
    var (removed, inserted, updated): (ArraySlice<Int>, ArraySlice<Int>, ArraySlice<Int>) = (
      set.removals[...], set.insertions[...], set.updates[...]
    )
    var (oldIndex, newIndex): (Int, Int) = (0, 0)
    // The ranks of the shown rows that were taken out or put in, by their indices.
    var (oldRanks, newRanks): ([Int: Int], [Int: Int]) = ([:], [:])
    while newIndex < count || !removed.isEmpty {
      if removed.first == oldIndex {
        oldRanks[removed.removeFirst()] = try old.ranks(of: oldIndex..<oldIndex + 1).first
        if let rank = oldRanks[oldIndex] { removals.append(rank) }
        oldIndex += 1
      } else if inserted.first == newIndex {
        newRanks[inserted.removeFirst()] = try new.ranks(of: newIndex..<newIndex + 1).first
        if let rank = newRanks[newIndex] { insertions.append(rank) }
        newIndex += 1
      } else {
        updated = updated.drop { $0 < newIndex }
        let isUpdate: Bool = updated.first == newIndex
        let end: Int = min(
          inserted.first ?? count, updated.first ?? count, removed.first.map { $0 - oldIndex + newIndex } ?? count)
        let length: Int = max(1, end - newIndex)
        let (was, now): (Range<Int>, Range<Int>) = try (
          old.ranks(of: oldIndex..<oldIndex + length), new.ranks(of: newIndex..<newIndex + length)
        )
        guard abs(was.count - now.count) <= Self.foldLimit else { return nil }
        add(stretchFrom: was, to: now, isUpdate: isUpdate)
        (oldIndex, newIndex) = (oldIndex + length, newIndex + length)
      }
    }
    let changed: Set<Int> = .init(set.updates)
    for move in set.moves {
      guard let from = oldRanks[move.from], let to = newRanks[move.to] else { continue }
      moves.append(ChangeSet.Move(from: from, to: to))
      if changed.contains(move.to) {
        updates.append(to)
      } else {
        possibleParents.append(ChangeSet.Move(from: from, to: to))
      }
    }
  }

  /// `redrawn` are more ranks to update.
  func changeSet(updating redrawn: [Int]) -> ChangeSet {
    ChangeSet(removals: removals, insertions: insertions, moves: moves, updates: (updates + redrawn).sorted())
  }

  private mutating func add(stretchFrom was: Range<Int>, to now: Range<Int>, isUpdate: Bool) {
    removals += was.dropLast(now.count)
    insertions += now.dropLast(was.count)
    guard let from = was.last, let to = now.last else { return }
    if isUpdate { updates.append(to) } else { possibleParents.append(ChangeSet.Move(from: from, to: to)) }
  }
}
