/// Where a mirror's unnamed slices stand among the rows that it shows.
final class UnnamedSliceTracker {
  var shown: UnnamedSlices
  private var lastID: Int = 0
  /// The mirror's.
  private let editor: ListEditor

  init(in editor: ListEditor) {
    (self.editor, shown) = (editor, UnnamedSlices(sectionCount: editor.layout.sections.count))
  }

  func makeID() -> Int {
    lastID += 1
    return lastID
  }

  /// The flat indices of a slice, or `nil` if it has gone with its section.
  func flatRange(of id: Int) -> Range<Int>? {
    guard let slice = shown[id], let section = slice.section else { return editor.layout.exists ? 0..<0 : nil }
    guard let home = editor.layout.region(of: .section(section))?.range else { return nil }
    return slice.rows.shifted(by: home.lowerBound).clamped(to: home)
  }

  /// Forgets all slices but these, and those that they were cut from.
  func keep(_ ids: [Int]) {
    let needed: Set<Int> = .init(ids + ids.flatMap { shown[$0]?.ancestors ?? [] })
    shown.keep(where: needed.contains)
  }

  /// Gives the slices the places that they have in another state of the same rows. Returns the flat indices, ascending,
  /// that have joined or left any.
  func regroup(as other: UnnamedSlices) -> [Int] {
    var touched: Set<Int> = []
    for slice in other.slices {
      let old: Range<Int> = flatRange(of: slice.id) ?? 0..<0
      shown.place(slice.id, in: slice.section, rows: slice.rows, slot: slice.slot)
      let new: Range<Int> = flatRange(of: slice.id) ?? 0..<0
      if new != old { touched.formUnion(Set(old).symmetricDifference(new)) }
    }
    return touched.sorted()
  }
}
