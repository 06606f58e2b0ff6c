/// Turns a list's edits into one target's change sets. It keeps the list's layout, and none of its items.
package final class TargetFollower {
  private let target: Target
  private var layout: Layout
  private var tracker: ChangeTracker?
  private var range: Range<Int>?
  /// Only the feed of a whole list tells of slices.
  private var slices: SliceTracker?

  package init(target: Target, layout: Layout) {
    self.target = target
    self.layout = layout
    range = layout.region(of: target.part)?.range
    slices = target.isList ? SliceTracker(layout: layout) : nil
  }

  package var count: Int { range?.count ?? 0 }

  package func apply(_ edit: FeedEdit) throws {
    if tracker == nil { tracker = ChangeTracker(from: layout, watching: Watch([target.part])) }
    try tracker?.apply(edit, to: &layout)
    slices?.note(edit)
  }

  /// The net change of the edits since the last call, if the target gets one.
  package func finish(_ info: CommitInfo, ofQuery: Bool = false, reading history: some ItemHistory) throws
    -> ListChange?
  {
    guard var effect = try tracker?.finish(at: layout, reading: history) else { return nil }
    effect.isOfQuery = ofQuery
    let old: Range<Int>? = range
    tracker = nil
    range = layout.region(of: target.part)?.range
    var change: ListChange? = effect.change(of: target, from: old, to: range, layout: layout, info: info)
    if let (all, removed) = slices?.finish(at: layout) {
      change?.deferredSlices = all
      change?.removedSlices = removed
      if change?.changeSet.isEmpty == true { change?.leadingSlices = LeadingSlices(layout) }
    }
    return change
  }
}
