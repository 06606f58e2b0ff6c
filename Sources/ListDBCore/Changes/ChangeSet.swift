/// How one run of elements became another. Removals and insertions alone turn the old order into the new.
public struct ChangeSet: Sendable, Equatable {
  /// One removal and one insertion that are the same element.
  public struct Move: Sendable, Hashable {
    /// The old index.
    public let from: Int
    /// The new index.
    public let to: Int

    /// Makes a move.
    public init(from: Int, to: Int) {
      self.from = from
      self.to = to
    }
  }

  /// Indices in the old contents, ascending.
  public internal(set) var removals: [Int] = []
  /// Indices in the new contents, ascending.
  public internal(set) var insertions: [Int] = []
  /// The removals and insertions that are the same element, by ascending new index.
  public internal(set) var moves: [Move] = []
  /// New indices of elements that were there before and changed, moved or not, ascending.
  public internal(set) var updates: [Int] = []

  /// Whether nothing changed.
  public var isEmpty: Bool { removals.isEmpty && insertions.isEmpty && updates.isEmpty }

  /// Makes a change set from its parts.
  public init(removals: [Int] = [], insertions: [Int] = [], moves: [Move] = [], updates: [Int] = []) {
    self.removals = removals
    self.insertions = insertions
    self.moves = moves
    self.updates = updates
  }

  /// The difference between two runs of unique ids, compared by their bytes, with the fewest moves. O(n log n).
  public init(from old: [String], to new: [String]) {
    self.init(
      oldIndices: 0..<old.count, newIndices: 0..<new.count, origins: matchIDs(old: old, new: new),
      role: { _ in .mayStay }, differs: { _, _ in false })
  }

  /// The difference, given each new element's old index or -1. `keptOrder` saves looking for moves.
  package init(origins: [Int], oldCount: Int, keptOrder: Bool) {
    self.init(
      oldIndices: 0..<oldCount, newIndices: origins.indices, origins: origins,
      role: { _ in keptOrder ? .stayed : .mayStay }, differs: { _, _ in false })
  }

  /// The new index of the element at an old index, or `nil` if it is gone or no element can have that index.
  /// O(log n), or O(moves) for a removal.
  public func newIndex(forOld index: Int) -> Int? {
    guard index >= 0, index <= Int.max - insertions.count else { return nil }
    let before: Int = removals.partitionPoint { $0 >= index }
    if before < removals.count && removals[before] == index { return moves.first { $0.from == index }?.to }
    return ChangeSet.index(ofSurvivor: index - before, among: insertions)
  }

  /// The index of the nth element that is not at one of the ascending `others`.
  package static func index(ofSurvivor rank: Int, among others: [Int]) -> Int {
    rank + others.indices.partitionPoint { others[$0] > rank + $0 }
  }

  /// What is known of an element that is in both the old and the new contents.
  package enum Role {
    /// It was never taken out.
    case stayed
    /// It was taken out and put back, so it is a move unless it ended up where it was.
    case mayStay
    case moved
  }

  /// Works out the changes from the elements that edits touched; all others kept their relative order.
  ///
  /// `origins` gives, for each touched new element, its position among the touched old ones, or -1. `role` takes a
  /// position among the new ones, and `differs` one of each.
  package init<Indices: RandomAccessCollection<Int>>(
    oldIndices: Indices, newIndices: Indices, origins: [Int], role: (Int) -> Role, differs: (Int, Int) -> Bool
  ) where Indices.Index == Int {
    // 1. Elements that stayed count as untouched.
    var oldStays: [Bool] = [Bool](repeating: false, count: oldIndices.count)
    for (position, origin) in origins.enumerated() where origin >= 0 && role(position) == .stayed {
      oldStays[origin] = true
    }
    // 2. An element can be back in its place only if as many untouched ones precede it as did before.
    var oldGaps: [Int] = []
    oldGaps.reserveCapacity(oldIndices.count)
    var lifted: Int = 0
    for position in 0..<oldIndices.count {
      oldGaps.append(oldIndices[position] - lifted)
      if !oldStays[position] { lifted += 1 }
    }
    var candidates: [Int] = []
    lifted = 0
    for (position, origin) in origins.enumerated() where origin < 0 || !oldStays[origin] {
      if origin >= 0, oldGaps[origin] == newIndices[position] - lifted, role(position) == .mayStay {
        candidates.append(origin)
      }
      lifted += 1
    }
    // 3. Of those, the longest run that is still in order has not moved.
    for origin in longestIncreasingSubsequence(of: candidates) { oldStays[origin] = true }
    // 4. The rest are removals, insertions, or both.
    for position in oldStays.indices where !oldStays[position] { removals.append(oldIndices[position]) }
    for (position, origin) in origins.enumerated() {
      let index: Int = newIndices[position]
      if origin < 0 || !oldStays[origin] { insertions.append(index) }
      guard origin >= 0 else { continue }
      if !oldStays[origin] { moves.append(Move(from: oldIndices[origin], to: index)) }
      if differs(origin, position) { updates.append(index) }
    }
  }
}
