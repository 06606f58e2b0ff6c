/// Where the items of a Markdown file, or of a list, stand: in which section and under which items. That tells apart
/// items that read the same, such as a task that recurs under each day.
struct MarkdownOutline {
  private struct Entry {
    /// A hash of the section, the ancestors' captions and the item's content, its box aside.
    let key: UInt64
    let position: Int32
    let done: Bool?
  }

  private var entries: [Entry] = []
  private var ancestors: [(depth: Int, path: UInt64)] = []
  private var section: Key?

  /// Takes the next item. One without a position is already paired, and only counts as a parent.
  mutating func add(_ value: JSON, depth: Int, in section: Key, at position: Int?) {
    var item: MarkdownItem = MarkdownItem(value).content
    if exchange(&self.section, with: section) != section { ancestors = [] }
    while let last = ancestors.last, last.depth >= depth { ancestors.removeLast() }
    let parent: UInt64 = ancestors.last?.path ?? section.text.withBytes { $0.fingerprint(seed: hashSeed) }
    ancestors.append((depth, item.caption.withBytes { $0.fingerprint(seed: parent) }))
    guard let position else { return }
    let done: Bool? = exchange(&item.done, with: nil)
    let key: UInt64 = item.value.text.withBytes { $0.fingerprint(seed: parent) }
    entries.append(Entry(key: key, position: Int32(position), done: done))
  }

  /// Calls `body` with the positions, here and in `other`, of items that read the same in the same place.
  ///
  /// If both have as many of them, they go in order, and a box that differs was ticked. Otherwise some have come or
  /// gone, and the boxes say which.
  func match(_ other: MarkdownOutline, _ body: (Int, Int) throws -> Void) throws {
    func pair(_ left: some Sequence<Entry>, _ right: some Sequence<Entry>) throws {
      for (own, partner) in zip(left, right) { try body(Int(own.position), Int(partner.position)) }
    }
    var (ours, theirs): (ArraySlice<Entry>, ArraySlice<Entry>) = (sortedEntries[...], other.sortedEntries[...])
    while let key = ours.first?.key {
      theirs = theirs.drop { $0.key < key }
      let left: ArraySlice<Entry> = ours.prefix { $0.key == key }
      let right: ArraySlice<Entry> = theirs.prefix { $0.key == key }
      ours.removeFirst(left.count)
      if left.count == right.count {
        try pair(left, right)
      } else {
        for done in [nil, false, true] { try pair(left.filter { $0.done == done }, right.filter { $0.done == done }) }
      }
    }
  }

  private var sortedEntries: [Entry] { entries.sorted { ($0.key, $0.position) < ($1.key, $1.position) } }
}
