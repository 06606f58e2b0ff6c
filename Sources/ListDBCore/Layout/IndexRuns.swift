/// Some of a list's flat indices, such as those of the rows that a mirror holds or that a window could show.
///
/// Side by side, each of those rows has a *position*: the number of indices in here that come before its own.
package struct IndexRuns: Equatable, Sendable {
  private struct Run: Equatable {
    let range: Range<Int>
    /// The position of its first row.
    let position: Int
  }

  /// Ascending. None is empty, and none touches the next.
  private var runs: [Run] = []

  /// The union of ranges, which may overlap and come in any order.
  package init(_ ranges: [Range<Int>] = []) {
    for range in ranges.count > 1 ? ranges.sorted(by: { $0.lowerBound < $1.lowerBound }) : ranges where !range.isEmpty {
      if let last = runs.last, range.lowerBound <= last.range.upperBound {
        let merged: Range<Int> = last.range.lowerBound..<max(last.range.upperBound, range.upperBound)
        runs[runs.count - 1] = Run(range: merged, position: last.position)
      } else {
        runs.append(Run(range: range, position: count))
      }
    }
  }

  package init(rows: some Sequence<Int>) { self.init(rows.map { $0..<$0 + 1 }) }

  package var ranges: [Range<Int>] { runs.map(\.range) }

  package var count: Int { runs.last.map { $0.position + $0.range.count } ?? 0 }

  /// Whether it is this range and no more.
  package func equals(_ range: Range<Int>) -> Bool {
    range.isEmpty ? runs.isEmpty : runs.count == 1 && runs[0].range == range
  }

  package func contains(_ range: Range<Int>) -> Bool { positions(of: range).count == range.count }

  /// The position of the row at a flat index, or the one that a row there would take.
  package func position(of index: Int) -> Int {
    let next: Int = runs.partitionPoint { $0.range.upperBound > index }
    return next < runs.count ? runs[next].position + max(0, index - runs[next].range.lowerBound) : count
  }

  package func positions(of range: Range<Int>) -> Range<Int> {
    position(of: range.lowerBound)..<position(of: range.upperBound)
  }

  /// The flat index of the row at a position.
  package func index(at position: Int) -> Int {
    let run: Run = runs[runs.partitionPoint { $0.position > position } - 1]
    return run.range.lowerBound + position - run.position
  }

  /// The parts of a range that are in here, ascending.
  package func parts(in range: Range<Int>) -> [Range<Int>] {
    guard !runs.isEmpty, !range.isEmpty else { return [] }
    return runs[
      runs.partitionPoint {
        $0.range.upperBound > range.lowerBound
      }..<runs.partitionPoint { $0.range.lowerBound >= range.upperBound }
    ]
    .map { $0.range.clamped(to: range) }
  }

  /// The parts of a range that are not in here, ascending.
  package func gaps(in range: Range<Int>) -> [Range<Int>] {
    var gaps: [Range<Int>] = []
    var start: Int = range.lowerBound
    for run in runs[runs.partitionPoint { $0.range.upperBound > start }...] {
      guard run.range.lowerBound < range.upperBound else { break }
      if start < run.range.lowerBound { gaps.append(start..<run.range.lowerBound) }
      start = run.range.upperBound
    }
    return start < range.upperBound ? gaps + [start..<range.upperBound] : gaps
  }

  /// Makes room for rows that are inserted into the list at `new`, and takes in their indices.
  package mutating func insertRows(at new: Range<Int>) {
    if runs.count == 1 && runs[0].range.touches(new.lowerBound) { return resizeOnlyRun(by: new.count) }
    func shifted(_ range: Range<Int>) -> Range<Int> {
      let start: Int = range.lowerBound + (range.lowerBound >= new.lowerBound ? new.count : 0)
      return start..<range.upperBound + (range.upperBound > new.lowerBound ? new.count : 0)
    }
    self = IndexRuns(ranges.map(shifted) + [new])
  }

  /// Closes the gap of rows that are removed from the list. They are all in here.
  package mutating func removeRows(at gone: Range<Int>) {
    if runs.count == 1 && gone.count < count { return resizeOnlyRun(by: -gone.count) }
    self = removing { gone.clamped(to: 0..<$0).count }
  }

  /// The indices once some of the list's rows are taken out, given how many of them come before a flat index.
  package func removing(countBefore: (Int) -> Int) -> IndexRuns {
    IndexRuns(ranges.map { $0.lowerBound - countBefore($0.lowerBound)..<$0.upperBound - countBefore($0.upperBound) })
  }

  /// Nearly every mirror holds one run, and a batch may make a great many edits to it.
  private mutating func resizeOnlyRun(by delta: Int) {
    runs[0] = Run(range: runs[0].range.lowerBound..<runs[0].range.upperBound + delta, position: 0)
  }
}
