/// Works out the depths and numbers with which stored items are written, in two passes over them.
///
/// A numbered list counts from 1, unless all its items have that number. One with numbers of its own keeps them if they are all the
/// same, or ascend. Otherwise its order has changed, and it is numbered afresh from the least.
struct MarkdownPlacement {
  /// The last item and its ancestors.
  private var ancestors: [(id: String, depth: Int)] = []
  /// The numbered lists that are open, outermost first, each with its items' positions in `numbers`.
  private var lists: [(depth: Int, members: [Int], hasOwnNumbers: Bool)] = []
  private var numbers: [Int] = []
  private var next: Int = 0

  /// `visit` goes through one section's items.
  init(of visit: ((Record) throws -> Void) throws -> Void) rethrows {
    try visit { record in
      let item: MarkdownItem = nested(record)
      let continuesList: Bool = item.number != nil && !item.startsNewList
      closeLists(from: continuesList ? item.depth + 1 : item.depth)
      guard let number = item.number else { return }
      if lists.last?.depth != item.depth { lists.append((item.depth, [], false)) }
      lists[lists.count - 1].members.append(numbers.count)
      if item.keepsNumber { lists[lists.count - 1].hasOwnNumbers = true }
      numbers.append(number)
    }
    closeLists(from: 0)
    ancestors = []
  }

  /// Takes the same items again, in order.
  mutating func item(for record: Record) -> MarkdownItem {
    var item: MarkdownItem = nested(record)
    if item.number != nil, next < numbers.count { item.number = numbers[exchange(&next, with: next + 1)] }
    return item
  }

  /// An item whose parent is not written goes at the top level, and not under some other.
  private mutating func nested(_ record: Record) -> MarkdownItem {
    var item: MarkdownItem = .init(record.value)
    while let last = ancestors.last, !record.nesting.isUnder(last.id) { ancestors.removeLast() }
    if record.nesting.depth > 0 { item.depth = ancestors.last.map { min($0.depth, .max - 1) + 1 } ?? 0 }
    ancestors.append((record.id, item.depth))
    return item
  }

  private mutating func closeLists(from depth: Int) {
    while let list = lists.last, list.depth >= depth {
      lists.removeLast()
      let own: [Int] = list.members.map { numbers[$0] }
      let first: Int = list.hasOwnNumbers ? own.min() ?? 1 : 1
      let (areAlike, ascend): (Bool, Bool) = (own.allSatisfy { $0 == first }, zip(own, own.dropFirst()).allSatisfy(<))
      if areAlike || (list.hasOwnNumbers && ascend) { continue }
      for (offset, position) in list.members.enumerated() {
        numbers[position] = min(first + offset, ListMarker.numbers.upperBound - 1)
      }
    }
  }
}
