/// What a search of an outline must know of some neighbouring rows to pass over them: how shallow they get, and how many of
/// them a view shows. That of a single row is its *level*.
///
/// A *fold* is the depth of the folded item whose subtree is being passed. It hides each row until one that is no deeper.
@usableFromInline
package struct OutlineSummary: Sendable, Equatable {
  /// Deeper than any row, so that it hides none.
  @inlinable package static var noFold: UInt8 { .max }
  /// For rows that have changed since they were summed up.
  static let outdated: OutlineSummary = .init(flatRows: Int(UInt32.max))

  @usableFromInline package var firstDepth: UInt8
  @usableFromInline package var leastDepth: UInt8
  /// The fold that the rows were counted behind, and the one that they leave open.
  @usableFromInline package var foldBefore: UInt8
  @usableFromInline package var foldAfter: UInt8
  @usableFromInline package var shownCount: UInt32

  /// Open rows at the top level.
  @inlinable package init(flatRows count: Int) {
    (firstDepth, leastDepth, foldBefore, foldAfter, shownCount) = (
      0, 0, Self.noFold, Self.noFold, UInt32(clamping: count)
    )
  }

  @inlinable package init(rowAt depth: Int, isCollapsed: Bool) {
    self.init(flatRows: 1)
    (firstDepth, leastDepth) = (UInt8(depth), UInt8(depth))
    if isCollapsed { foldAfter = firstDepth }
  }

  /// For a row's level, whether it is that of an open item at the top.
  @inlinable package var isPlain: Bool { firstDepth == 0 && foldAfter == Self.noFold }

  /// The summary of the same rows behind another fold, or `nil` if that takes a closer look. It never does for a row's level.
  @inline(__always)
  func behind(_ fold: UInt8) -> OutlineSummary? {
    var summary: OutlineSummary = self
    summary.foldBefore = fold
    if leastDepth > fold {
      (summary.foldAfter, summary.shownCount) = (fold, 0)
      return summary
    }
    let endsEitherFold: Bool = firstDepth <= min(fold, foldBefore)
    return foldBefore == fold || endsEitherFold ? summary : nil
  }

  /// Takes in the rows that follow, which were counted behind the fold that these leave open.
  @inline(__always)
  mutating func append(_ next: OutlineSummary) {
    (leastDepth, foldAfter) = (min(leastDepth, next.leastDepth), next.foldAfter)
    shownCount &+= next.shownCount
  }
}
