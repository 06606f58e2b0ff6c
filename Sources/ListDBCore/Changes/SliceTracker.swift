/// Tells whether each commit changed a list's named slices, at a cost that follows the commit and not the slices.
///
/// Nearly every edit shifts some slice, and most readers of a feed never ask where they all are. So the slices are
/// kept as an earlier layout and the few steps since, and are worked out only on demand.
struct SliceTracker {
  /// What the edits since the last commit did.
  private struct Effect {
    var growth: [Segment: Int] = [:]
    var addsSlices: Bool = false
    var removed: [Key] = []
    var rearrangesSections: Bool = false
  }

  /// The slices after the last commit, or `nil` if there were none.
  private var committed: SliceRecipe?
  /// The same with the steps since, or `nil` if they have become too many.
  private var current: SliceRecipe?
  private var effect: Effect = .init()

  /// Copying a layout costs its size, so it is done only once in so many steps.
  private static let stepLimit: Int = 64

  init(layout: Layout) { startCommit(at: layout) }

  mutating func note(_ edit: FeedEdit) {
    guard committed != nil else { return }
    switch edit {
    case .insert(let spot, let records, _): return resize(at: spot, by: records.count)
    case .remove(let spot, let records, _): return resize(at: spot, by: -records.count)
    case .resize(let spot, let delta): return resize(at: spot, by: delta)
    case .addSlice: effect.addsSlices = true
    case .removeSlice(let span): effect.removed.append(span.name)
    case .moveSection, .removeSection: effect.rearrangesSections = true
    case .addSection: break
    case .create, .drop, .setHeader, .setSection, .update, .rename, .setReferences, .setOutline: return
    }
    add(.structure(edit))
  }

  /// Ends a commit that left the list as `layout`. Returns `nil` if the slices are as they were.
  mutating func finish(at layout: Layout) -> (slices: DeferredSlices, removed: [String])? {
    guard committed != nil || !layout.sliceHandles.isEmpty else { return nil }
    let removed: [String]? = removedSlicesIfChanged(layout)
    startCommit(at: layout)
    return removed.map { (DeferredSlices(committed), $0) }
  }

  private mutating func startCommit(at layout: Layout) {
    current = layout.sliceHandles.isEmpty ? nil : current ?? SliceRecipe(base: layout)
    committed = current
    effect = Effect()
  }

  private mutating func resize(at spot: Spot, by delta: Int) {
    effect.growth[Segment(at: spot), default: 0] += delta
    add(.resize(spot, by: delta))
  }

  private mutating func add(_ step: SliceRecipe.Step) {
    current?.steps.append(step)
    if current?.steps.count == SliceTracker.stepLimit { current = nil }
  }

  /// The names of the slices that are gone, in their old order, or `nil` if no slice came, went or moved.
  private func removedSlicesIfChanged(_ layout: Layout) -> [String]? {
    guard let committed else { return [] }
    if effect.addsSlices && effect.removed.isEmpty { return [] }
    if !effect.addsSlices && effect.removed.count == 1 { return effect.removed.map(\.text) }
    if effect.removed.isEmpty && !effect.rearrangesSections { return hasShiftedMarks(in: layout) ? [] : nil }
    let old: [SliceInfo] = committed.slices()
    return old == layout.sliceInfos ? nil : old.map(\.name).filter { layout.sliceHandles[Key($0)] == nil }
  }

  /// A mark has shifted if the segments before it have grown or shrunk in sum.
  private func hasShiftedMarks(in layout: Layout) -> Bool {
    typealias Place = (section: Int, slot: Int)
    func hasMark(from start: Place, to end: Place) -> Bool {
      if start.section == end.section { return start.slot < end.slot }
      return start.slot < layout.sections[start.section].markRows.count || end.slot > 0
        || layout.sections[start.section + 1..<end.section].contains { !$0.markRows.isEmpty }
    }
    var segments: [(place: Place, growth: Int)] = effect.growth.compactMap { segment, growth in
      layout.position(ofSection: segment.section).map { (($0, segment.slot), growth) }
    }
    segments.sort { $0.place < $1.place }
    segments.append(((layout.sections.count, 0), 0))
    var shift: Int = 0
    for (segment, next) in zip(segments, segments.dropFirst()) {
      shift += segment.growth
      if shift != 0 && hasMark(from: segment.place, to: next.place) { return true }
    }
    return false
  }
}

/// A layout, and the steps that lead from it to the slices of a later commit.
private struct SliceRecipe: Sendable {
  enum Step {
    case resize(Spot, by: Int)
    case structure(FeedEdit)
  }

  let base: Layout
  var steps: [Step] = []

  func slices() -> [SliceInfo] {
    var layout: Layout = base
    // Each step has fitted this same layout before, so none can fail.
    for step in steps {
      switch step {
      case .resize(let spot, let delta):
        guard let position = layout.position(ofSection: spot.section) else { continue }
        layout.sections.resize(at: position, slot: spot.slot, by: delta)
      case .structure(let edit):
        try? layout.apply(edit)
      }
    }
    return layout.sliceInfos
  }
}

/// A list's named slices after a commit, worked out when they are first asked for.
final class DeferredSlices: Sendable {
  private let recipe: SliceRecipe?
  private let result: Locked<[SliceInfo]?> = .init(nil)

  fileprivate init(_ recipe: SliceRecipe?) { self.recipe = recipe }

  var all: [SliceInfo] {
    result.withLock { result in
      let slices: [SliceInfo] = result ?? recipe?.slices() ?? []
      result = slices
      return slices
    }
  }
}

/// The first few of a list's named slices, which is all that text for people shows.
package struct LeadingSlices: Sendable {
  package private(set) var first: [(name: String, range: Range<Int>)] = []
  package let hasMore: Bool

  private static let limit: Int = 12

  init(_ layout: Layout) {
    hasMore = layout.sliceHandles.count > LeadingSlices.limit
    let count: Int = min(layout.sliceHandles.count, LeadingSlices.limit)
    for (position, section) in layout.sections.enumerated() {
      for (rank, handle) in section.markSlices.enumerated() where layout.slices[handle].open == rank {
        let range: Range<Int> = layout.rows(ofSlice: handle).shifted(by: layout.sections.start(of: position))
        first.append((layout.slices[handle].name.text, range))
        if first.count == count { return }
      }
    }
  }
}
