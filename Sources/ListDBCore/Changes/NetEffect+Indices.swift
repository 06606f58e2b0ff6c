/// Following single rows through a commit.
extension NetEffect {
  /// How many of the items before an old index were touched.
  package func touchedCount(beforeOld index: Int) -> Int {
    old.partitionPoint { $0.index >= index } + unlisted.old.position(of: index)
  }

  package func touchedCount(beforeNew index: Int) -> Int {
    new.partitionPoint { $0.index >= index } + unlisted.new.position(of: index)
  }

  package func touchesOld(_ index: Int) -> Bool { touchedCount(beforeOld: index + 1) > touchedCount(beforeOld: index) }

  package func stayed(atNew index: Int) -> Bool {
    let position: Int = new.partitionPoint { $0.index >= index }
    return position < new.count && new[position].index == index
      ? stayed[position] : unlistedStayed.contains(index..<index + 1)
  }

  /// The same effect for a range that may also have gained or lost untouched items, given all its items before and after.
  package func listing(old before: [StoredItem], new after: [StoredItem]) -> NetEffect {
    let lifted: Set<Int> = .init(zip(new, stayed).compactMap { item, stayed in stayed ? nil : item.index })
    return NetEffect(old: before, new: after, stayed: after.map { !lifted.contains($0.index) })
  }

  /// The new index of the first untouched item at or after an old index.
  package func newIndex(ofUntouched index: Int) -> Int {
    let rank: Int = index - touchedCount(beforeOld: index)
    let candidates: Range<Int> = rank..<rank + new.count + unlisted.new.count
    return candidates.partitionPoint { $0 - touchedCount(beforeNew: $0 + 1) >= rank }
  }
}
