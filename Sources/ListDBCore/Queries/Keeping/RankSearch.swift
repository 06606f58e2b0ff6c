/// Finds an item's place among rows that are in order by their keys and then by their indices in the source, with as
/// few looks at them as it can.
///
/// Among rows that tie with the item, it guesses from where the item's index stands between those that it has seen,
/// which usually takes far fewer looks than halving.
struct RankSearch {
  /// The ranks that the item may still come before. Once there are none, its place is the lower bound.
  private(set) var rest: Range<Int>
  private let index: Int
  /// The indices that the ties among `rest` can have. The item's own is always in it.
  private var indices: Range<Int>
  private var isAmongTies: Bool
  /// So many find a place among billions that are spread evenly. If they have not, it is not so.
  private var guessesLeft: Int = 8

  init(among ranks: Range<Int>, forIndex index: Int, within indices: Range<Int>, allTie: Bool) {
    (rest, self.index, self.indices, isAmongTies) = (ranks, index, indices, allTie)
  }

  /// The rank to look at next, or `nil` if any near the middle will do.
  var guess: Int? {
    isAmongTies && guessesLeft > 0 ? rest.lowerBound + rest.count * (index - indices.lowerBound) / indices.count : nil
  }

  /// Takes in a row with another key.
  mutating func narrow(at rank: Int, itemComesFirst: Bool) {
    rest = itemComesFirst ? rest.lowerBound..<rank : rank + 1..<rest.upperBound
    isAmongTies = false
  }

  /// Takes in a row that ties.
  mutating func narrow(at rank: Int, tyingAtIndex other: Int) {
    narrow(at: rank, itemComesFirst: index < other)
    indices = index < other ? indices.lowerBound..<other : min(other + 1, index)..<indices.upperBound
    (isAmongTies, guessesLeft) = (true, guessesLeft - 1)
  }
}
