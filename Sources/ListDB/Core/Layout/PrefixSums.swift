/// A run of counts with O(log n) updates, running totals and searches (a Fenwick tree).
struct PrefixSums: Sendable {
  /// Element n - 1 holds the sum of the `n & -n` counts that end there.
  private var tree: [Int]
  private(set) var total: Int

  init(_ counts: [Int] = []) {
    tree = counts
    total = counts.reduce(0, +)
    for position in tree.indices {
      let parent: Int = position | (position + 1)
      if parent < tree.count { tree[parent] += tree[position] }
    }
  }

  mutating func appendZero() {
    tree.append(total - sum(before: tree.count & (tree.count + 1)))
  }

  mutating func removeLastZero() { tree.removeLast() }

  mutating func add(_ delta: Int, at position: Int) {
    total += delta
    var position: Int = position
    while position < tree.count {
      tree[position] += delta
      position |= position + 1
    }
  }

  func sum(before position: Int) -> Int {
    var sum: Int = 0
    var end: Int = position
    while end > 0 {
      sum += tree[end - 1]
      end &= end - 1
    }
    return sum
  }

  /// The position whose count covers `index`, which is in `0..<total`, and how far into it `index` lies.
  func locate(_ index: Int) -> (position: Int, offset: Int) {
    var position: Int = 0
    var offset: Int = index
    var step: Int = 1 << (Int.bitWidth - 1 - tree.count.leadingZeroBitCount)
    while step > 0 {
      if position + step <= tree.count, tree[position + step - 1] <= offset {
        position += step
        offset -= tree[position - 1]
      }
      step >>= 1
    }
    return (position, offset)
  }
}
