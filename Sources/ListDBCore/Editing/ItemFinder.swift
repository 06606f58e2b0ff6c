/// Finds many items of a list by their ids. Ids that come in the list's own order, as those of an export do, are found by
/// reading on, which is several times faster than looking each one up.
package struct ItemFinder {
  private let editor: ListEditor
  private let allowsDamage: Bool
  /// The flat indices in which it may read ahead.
  private let readable: Range<Int>
  /// The index after the last item that was found, and the items that have been read from there on.
  private var next: Int = 0
  private var ahead: ArraySlice<Record> = []
  /// How many ids have come in order. It reads no further ahead than that, so ids in any other order waste little.
  private var streak: Int = 0

  /// The list must not be edited while it is in use. It finds an item anywhere in the list, but reads ahead only within
  /// `range`, since the draft of a section or slice does not have the rows around it.
  package init(in editor: ListEditor, expectedIn range: Range<Int>? = nil, allowingDamage: Bool) {
    (self.editor, allowsDamage, readable) = (editor, allowingDamage, range ?? 0..<editor.layout.count)
  }

  /// `guess` is the flat index to look at before searching by id.
  package mutating func find(_ id: String, near guess: Int? = nil) throws -> (index: Int, record: Record)? {
    guard editor.layout.count > 0 else { return nil }
    if ahead.isEmpty && streak > 0 && readable.contains(next) { try read(min(streak, readable.upperBound - next)) }
    if let guess, readable.contains(guess), ahead.first?.id.hasSameBytes(as: id) != true {
      (streak, next) = (guess == next ? 0 : -1, guess)
      try read(1)
    }
    if ahead.first?.id.hasSameBytes(as: id) != true {
      guard let index = try editor.table.index(of: id, in: editor.layout) else { return nil }
      streak = index == next ? 0 : -1
      next = index
      try read(1)
    }
    (next, streak) = (next + 1, streak + 1)
    return (next - 1, ahead.removeFirst())
  }

  private mutating func read(_ count: Int) throws {
    ahead = try editor.run(at: next, atMost: count, allowingDamage: allowsDamage).records[...]
  }
}
