/// What a search does with some rows whose summary it has seen.
package enum OutlineStep {
  case pass
  /// Asks for them again in smaller parts.
  case enter
  case stop
}

package typealias OutlineVisitor = (_ rows: Range<Int>, OutlineSummary) throws -> OutlineStep

/// Rows in depth-first order, wherever they are kept. All searches of an outline are written once, against this.
///
/// A search costs O(log n) where the rows are in an ``OrderTree``, however many it passes over.
package protocol OutlineRows {
  /// Visits a range in parts that are as large as it has summaries for. Returns false if the visitor has stopped it.
  @discardableResult
  func visitSummaries(of range: Range<Int>, backwards: Bool, _ visit: OutlineVisitor) throws -> Bool
}

extension OutlineRows {
  package func depth(at index: Int) throws -> Int { try leastDepth(in: index..<index + 1) }

  package func leastDepth(in range: Range<Int>) throws -> Int {
    var least: UInt8 = .max
    try visitSummaries(of: range, backwards: false) { _, summary in
      least = min(least, summary.leastDepth)
      return least == 0 ? .stop : .pass
    }
    return Int(least)
  }

  /// O(range).
  package func greatestDepth(in range: Range<Int>) throws -> Int {
    var greatest: UInt8 = 0
    try visitSummaries(of: range, backwards: false) { rows, summary in
      greatest = max(greatest, summary.firstDepth)
      return rows.count == 1 ? .pass : .enter
    }
    return Int(greatest)
  }

  /// The first row of a range that is no deeper than a depth, or the last.
  package func row(in range: Range<Int>, noDeeperThan depth: Int, backwards: Bool = false) throws -> Int? {
    var found: Int?
    try visitSummaries(of: range, backwards: backwards) { rows, summary in
      guard Int(summary.leastDepth) <= depth else { return .pass }
      guard rows.count == 1 else { return .enter }
      found = rows.lowerBound
      return .stop
    }
    return found
  }

  /// A row and its descendants, as far as they are before `end`.
  package func subtree(at index: Int, before end: Int) throws -> Range<Int> {
    index..<(try row(in: index + 1..<end, noDeeperThan: depth(at: index)) ?? end)
  }

  /// The rows of a range that are in no other's subtree there: with a row's descendants, its children.
  package func roots(in range: Range<Int>) throws -> [Int] {
    var (roots, next): ([Int], Int) = ([], range.lowerBound)
    while next < range.upperBound {
      roots.append(next)
      next = try subtree(at: next, before: range.upperBound).upperBound
    }
    return roots
  }

  /// A row's parent, if that is not before `start`.
  package func parent(of index: Int, from start: Int) throws -> Int? {
    guard case let depth = try depth(at: index), depth > 0 else { return nil }
    return try row(in: start..<index, noDeeperThan: depth - 1, backwards: true)
  }

  /// A row's ancestors that are not before `start`, nearest first.
  package func ancestors(of index: Int, from start: Int) throws -> [Int] {
    var ancestors: [Int] = []
    while let next = try parent(of: ancestors.last ?? index, from: start) { ancestors.append(next) }
    return ancestors
  }

  /// The sibling just before a row, if it has one that is not before `start`.
  package func previousSibling(of index: Int, from start: Int) throws -> Int? {
    let own: Int = try depth(at: index)
    return try row(in: start..<index, noDeeperThan: own, backwards: true).flatMap {
      try depth(at: $0) == own ? $0 : nil
    }
  }

  /// Whether the row after one is its child, and is before `end`.
  package func hasChildren(at index: Int, before end: Int) throws -> Bool {
    try index + 1 < end && depth(at: index + 1) > depth(at: index)
  }

  // Only the folds within a range count, since a view of it could open no other.

  package func shownCount(in range: Range<Int>) throws -> Int {
    var count: Int = 0
    try visitShown(in: range) { _, shown in
      count += shown
      return .pass
    }
    return count
  }

  /// The shown row of a range that has so many shown rows before it.
  package func shownRow(atRank rank: Int, in range: Range<Int>) throws -> Int? {
    var (rest, found): (Int, Int?) = (rank, nil)
    try visitShown(in: range) { rows, shown in
      if shown <= rest {
        rest -= shown
        return .pass
      }
      guard shown == rows.count else { return .enter }
      found = rows.lowerBound + rest
      return .stop
    }
    return found
  }

  package func shownRows(in range: Range<Int>) throws -> IndexRuns {
    var runs: [Range<Int>] = []
    try visitShown(in: range) { rows, shown in
      guard shown == 0 || shown == rows.count else { return .enter }
      if shown > 0, let last = runs.last, last.upperBound == rows.lowerBound {
        runs[runs.count - 1] = last.lowerBound..<rows.upperBound
      } else if shown > 0 {
        runs.append(rows)
      }
      return .pass
    }
    return IndexRuns(runs)
  }

  /// Visits a range in parts, each with the number of its rows that no fold hides.
  @inline(__always)
  private func visitShown(in range: Range<Int>, _ visit: (Range<Int>, _ shown: Int) -> OutlineStep) throws {
    var fold: UInt8 = OutlineSummary.noFold
    try visitSummaries(of: range, backwards: false) { rows, summary in
      guard let summary = summary.behind(fold) else { return .enter }
      let step: OutlineStep = visit(rows, Int(summary.shownCount))
      if step == .pass { fold = summary.foldAfter }
      return step
    }
  }
}

/// The rows of a flat list.
package struct FlatRows: OutlineRows {
  package init() {}

  package func visitSummaries(of range: Range<Int>, backwards: Bool, _ visit: OutlineVisitor) throws -> Bool {
    guard !range.isEmpty else { return true }
    let step: OutlineStep = try visit(range, OutlineSummary(flatRows: range.count))
    guard step == .enter else { return step == .pass }
    return try range.allSatisfy(backwards: backwards) { try visit($0..<$0 + 1, OutlineSummary(flatRows: 1)) != .stop }
  }
}

/// The levels of rows that have been read.
extension [OutlineSummary]: OutlineRows {
  package func visitSummaries(of range: Range<Int>, backwards: Bool, _ visit: OutlineVisitor) throws -> Bool {
    try range.allSatisfy(backwards: backwards) { try visit($0..<$0 + 1, self[$0]) != .stop }
  }
}

extension OutlineRows {
  /// Visits some of its rows for a visitor to whom their indices are `offset` higher.
  package func visitSummaries(of range: Range<Int>, shiftedBy offset: Int, backwards: Bool, _ visit: OutlineVisitor)
    throws -> Bool
  {
    guard offset != 0 else { return try visitSummaries(of: range, backwards: backwards, visit) }
    return try visitSummaries(of: range, backwards: backwards) { try visit($0.shifted(by: offset), $1) }
  }
}

extension BidirectionalCollection {
  /// Asks from the first element on or from the last, and stops at the first that fails.
  @inlinable package func allSatisfy(backwards: Bool, _ test: (Element) throws -> Bool) rethrows -> Bool {
    try backwards ? reversed().allSatisfy(test) : allSatisfy(test)
  }
}
