/// The rows in and around unnamed slices at one revision, by which the slices are found again in a later state of the
/// list when the edits in between are not known.
struct Landmarks {
  private struct Mark {
    /// The flat index.
    let index: Int
    let id: String
  }

  /// A row that is still in its section, by its old and new flat index.
  private typealias Shift = (old: Int, new: Int)

  /// The landmarks that are still in their section, each ascending by old index.
  private struct Findings {
    /// The most that are still in their old order.
    let stayed: [Shift]
    let moved: [Shift]

    /// The new indices of the rows that stayed in a range.
    ///
    /// Where its first or last row and a neighbour have traded places, either may be the one that moved. It is taken
    /// to be the range's own, since a slice that loses a row does less harm than one that takes in others'.
    func rows(of range: Range<Int>) -> [Int] {
      let (first, end): (Int, Int) = (countStayed(before: range.lowerBound), countStayed(before: range.upperBound))
      var own: ArraySlice<Int> = stayed[first..<end].map(\.new)[...]
      func hasNeighbour(from old: Range<Int>, within pair: ArraySlice<Int>) -> Bool {
        guard let lower = pair.first, let upper = pair.last else { return false }
        return moved.contains { old.contains($0.old) && (lower..<upper).contains($0.new) }
      }
      let before: Range<Int> = (first > 0 ? stayed[first - 1].old : 0)..<range.lowerBound
      let after: Range<Int> = range.upperBound..<(end < stayed.count ? stayed[end].old : .max)
      if hasNeighbour(from: before, within: own.prefix(2)) { own.removeFirst() }
      if hasNeighbour(from: after, within: own.suffix(2)) { own.removeLast() }
      return Array(own)
    }

    func countStayed(before index: Int) -> Int { stayed.partitionPoint { $0.old >= index } }
  }

  /// On each side of a slice, so many more rows than it has are taken. That is enough to tell whether the slice's rows
  /// moved or their neighbours did, and spares reading a long section under the write lock.
  private static let margin: Int = 256

  private var layout: Layout
  /// Ascending.
  private var marks: [Mark]

  /// Takes them from the rows of a list that are `available`.
  init(around unnamed: UnnamedSlices, in editor: ListEditor, among available: IndexRuns) throws {
    let surroundings: [Range<Int>] = unnamed.slices.compactMap { slice in
      guard let home = slice.section.flatMap({ editor.layout.region(of: .section($0))?.range }) else { return nil }
      let (range, reach): (Range<Int>, Int) = (slice.rows.shifted(by: home.lowerBound), slice.rows.count + Self.margin)
      return (range.lowerBound - reach..<range.upperBound + reach).clamped(to: home)
    }
    layout = editor.layout
    marks = []
    for range in IndexRuns(surroundings).ranges {
      for part in available.parts(in: range) {
        marks += try editor.items(in: part).map { Mark(index: $0.index, id: $0.id) }
      }
    }
  }

  /// The landmarks after some edits, with the rows that those brought.
  func following(_ edits: [ListEdit<Key>]) throws -> Landmarks {
    var (next, order): (Landmarks, ItemOrder<Key>) = (self, ItemOrder(count: layout.count))
    for edit in edits {
      try next.layout.apply(edit)
      order.apply(edit)
    }
    next.marks = []
    var start: Int = 0
    for run in order.runs {
      switch run {
      case .original(let old):
        next.marks += marks(in: old).map { Mark(index: start + $0.index - old.lowerBound, id: $0.id) }
      case .named(let ids):
        next.marks += zip(start..., ids).filter { !$1.text.isEmpty }.map { Mark(index: $0, id: $1.text) }
      case .unknown: break
      }
      start += run.count
    }
    return next
  }

  /// Whether a list has the same sections, and every landmark in its place.
  func match(_ stored: ListEditor) throws -> Bool {
    let hasSameSections: Bool = layout.sections.elementsEqual(stored.layout.sections) {
      $0.heading.id == $1.heading.id && $0.count == $1.count
    }
    return try hasSameSections && marks.allSatisfy { try stored.table.index(of: $0.id, in: stored.layout) == $0.index }
  }

  /// Makes each slice span those of its items that did not move within their section. `heldAround` is the part of
  /// the list outside of which there may be no landmarks. `renamed` gives the name that a part has now.
  func relocate(_ unnamed: inout UnnamedSlices, in stored: ListEditor, heldAround part: Part, renamed: (Part) -> Part)
    throws
  {
    unnamed.skip(toSections: stored.layout.sections.map(\.heading.id))
    var findingsBySection: [Key: Findings] = [:]
    for slice in unnamed.slices {
      guard let oldName = slice.section, case .section(let section) = renamed(.section(oldName)),
        let home = stored.layout.region(of: .section(section))
      else {
        unnamed.place(slice.id, in: slice.section, rows: 0..<0, slot: 0)
        continue
      }
      let oldHome: Range<Int> = layout.region(of: .section(oldName))?.range ?? 0..<0
      let findings: Findings = try findingsBySection[section] ?? find(marksOf: oldHome, in: home.range, of: stored)
      findingsBySection[section] = findings
      let old: Range<Int> = slice.rows.shifted(by: oldHome.lowerBound)
      var own: [Int] = findings.rows(of: old)
      let outer: Range<Int>? = range(of: part, around: old, in: stored.layout, section: home.section)
      if let outer { own = Self.rows(own, keepingTo: outer) }

      // An empty slice follows the nearest row before it. Where none is left, it goes as far to the front as is known.
      let knowsFront: Bool = slice.rows.lowerBound == 0 || marks(in: oldHome).first?.index == oldHome.lowerBound
      let front: Int = outer?.lowerBound ?? (knowsFront ? nil : findings.stayed.first?.new) ?? home.range.lowerBound
      let predecessor: Shift? = findings.stayed[..<findings.countStayed(before: old.lowerBound)].last
      let start: Int = own.first ?? predecessor.map { $0.new + 1 } ?? front
      let rows: Range<Int> = (start..<(own.last.map { $0 + 1 } ?? start)).shifted(by: -home.range.lowerBound)
      unnamed.place(slice.id, in: section, rows: rows, slot: stored.layout.landing(at: start, through: home).slot)
    }
  }

  private func marks(in range: Range<Int>) -> ArraySlice<Mark> {
    marks[marks.partitionPoint { $0.index >= range.lowerBound }..<marks.partitionPoint { $0.index >= range.upperBound }]
  }

  private func find(marksOf old: Range<Int>, in new: Range<Int>, of stored: ListEditor) throws -> Findings {
    let found: [Shift] = try marks(in: old).compactMap { mark in
      try stored.index(of: mark.id, within: new).map { (mark.index, $0) }
    }
    let inOrder: Set<Int> = .init(longestIncreasingSubsequence(of: found.map(\.new)))
    return Findings(
      stayed: found.filter { inOrder.contains($0.new) }, moved: found.filter { !inOrder.contains($0.new) })
  }

  /// The new range of a named slice that had these rows, if it is still in their section.
  private func range(of part: Part, around rows: Range<Int>, in new: Layout, section: Int?) -> Range<Int>? {
    guard case .slice = part, let before = layout.region(of: part)?.range, rows.clamped(to: before) == rows,
      let after = new.region(of: part), after.section == section
    else { return nil }
    return after.range
  }

  /// Leaves out the rows that others now part from `outer`, unless none is left in it. There are no landmarks out there
  /// to show that they moved, and spanning them would take in those others.
  private static func rows(_ rows: [Int], keepingTo outer: Range<Int>) -> [Int] {
    guard rows.contains(where: outer.contains) else { return rows }
    let reach: Range<Int>? = IndexRuns(rows.map { $0..<$0 + 1 } + [outer]).ranges.first { $0.overlaps(outer) }
    return rows.filter { reach?.contains($0) == true }
  }
}
