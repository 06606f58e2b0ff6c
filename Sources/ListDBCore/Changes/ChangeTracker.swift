/// An edit, with its number among its commit's edits to its list.
package struct NumberedEdit: Sendable {
  package let number: Int
  package let edit: FeedEdit

  package init(number: Int, edit: FeedEdit) { (self.number, self.edit) = (number, edit) }
}

/// Takes a layout through a run of edits, and gives their net effect on the parts of the list that are watched.
///
/// Of the edits to other parts it notes only how each segment has grown, so that they take no memory.
package struct ChangeTracker {
  /// Edits that take any other copy of the layout to the same place. They have no updates, which leave it as it is.
  package private(set) var edits: [NumberedEdit] = []
  /// Whether the edits have touched more items than a limited watch wants listed. It then watches nothing.
  package private(set) var isPastLimit: Bool = false
  private var watch: Watch
  /// The watched flat indices before the first edit.
  private var oldIndices: IndexRuns
  private var touchedCount: Int = 0
  private var items: ItemFold = .init()
  private var structure: StructureFold
  /// How much the segments outside the watch have grown since the last edit that was folded.
  private var unwatched: [Segment: Int] = [:]
  private var count: Int = 0

  package init(from layout: Layout, watching watch: Watch) {
    (self.watch, oldIndices, structure) = (watch, watch.indices(in: layout), StructureFold(from: layout))
  }

  package mutating func apply(_ edit: FeedEdit, to layout: inout Layout) throws {
    defer { count += 1 }
    if let (spot, delta) = edit.growth, !watch.includes(spot, in: layout) {
      try layout.apply(edit)
      if delta != 0 { unwatched[Segment(at: spot), default: 0] += delta }
      return
    }
    try foldUnwatched(in: layout)
    try structure.apply(edit, to: &layout)
    fold(edit)
    let revealed: Range<Int>? = try watch.sliceThatComesOrGoes(by: edit).map(layout.range(of:))
    if let revealed { items.reveal(revealed) }
    guard watch.isLimited, !watch.parts.isEmpty else { return }
    touchedCount += revealed?.count ?? watchedItemCount(of: edit, in: layout)
    if touchedCount > Watch.rowLimit { (watch, oldIndices, isPastLimit) = (Watch(), IndexRuns(), true) }
  }

  /// The net effect, which lists the touched items that are watched.
  package mutating func finish(at layout: Layout, reading history: some ItemHistory) throws -> NetEffect {
    try foldUnwatched(in: layout)
    var effect: NetEffect = try items.effect(listing: (oldIndices, watch.indices(in: layout)), from: history)
    structure.finish(&effect, at: layout)
    return effect
  }

  /// The net effect without any item, for someone who needs only to know which indices were touched.
  package mutating func finishUnlisted(at layout: Layout) throws -> NetEffect {
    try foldUnwatched(in: layout)
    var effect: NetEffect = try items.effect(listing: (IndexRuns(), IndexRuns()), from: TouchedItems())
    structure.finish(&effect, at: layout)
    return effect
  }

  private func watchedItemCount(of edit: FeedEdit, in layout: Layout) -> Int {
    guard case .moveSection(let move) = edit else { return edit.growth.map { max(1, abs($0.delta)) } ?? 0 }
    return watch.indices(in: layout).positions(of: move.newStart..<move.newStart + move.count).count
  }

  private mutating func fold(_ edit: FeedEdit) {
    items.apply(edit)
    if case .update = edit {} else { edits.append(NumberedEdit(number: count, edit: edit)) }
  }

  /// Nothing is known of a segment that such edits were in, so all its items count as gone, and others as come. From the
  /// first segment on, so that all before each is already as `layout` has it.
  private mutating func foldUnwatched(in layout: Layout) throws {
    guard !unwatched.isEmpty else { return }
    let segments: [(start: Spot, count: Int, growth: Int, section: Int)] = try exchange(&unwatched, with: [:]).map {
      let (start, count): (Spot, Int) = try layout.extent(of: $0)
      return (start, count, $1, try layout.existingSection($0.section))
    }
    for (start, count, growth, _) in segments.sorted(by: { ($0.section, $0.start.slot) < ($1.section, $1.start.slot) })
    {
      let oldCount: Int = count - growth
      for delta in [-oldCount, count] where delta != 0 { fold(.resize(start, by: delta)) }
    }
  }
}

/// Folds what edits do to a list's sections, header, references and existence.
private struct StructureFold {
  private let oldHeader: JSON?
  private let existed: Bool
  /// The sections as they were, noted when the first of them changes.
  private var oldHeadings: [Heading]?
  private var liftedSections: Set<Key> = []
  private var references: [ListReference]?

  init(from layout: Layout) { (oldHeader, existed) = (layout.header, layout.exists) }

  mutating func apply(_ edit: FeedEdit, to layout: inout Layout) throws {
    switch edit {
    case .addSection, .removeSection, .moveSection, .setSection:
      if oldHeadings == nil { oldHeadings = layout.sections.map(\.heading) }
    default: break
    }
    try layout.apply(edit)
    if case .moveSection(let move) = edit { liftedSections.insert(move.id) }
    if case .addSection(_, let heading) = edit { liftedSections.insert(heading.id) }
    if case .setReferences(let new) = edit { references = new }
  }

  func finish(_ effect: inout NetEffect, at layout: Layout) {
    if let oldHeadings {
      effect.compareSections(old: oldHeadings, new: layout.sections.map(\.heading)) { liftedSections.contains($0) }
    }
    effect.headerChanged = oldHeader != layout.header
    effect.existenceChanged = existed != layout.exists
    effect.references = references
  }
}

extension Layout {
  /// Applies a commit's edits, and adds what they do to the structure to their effect on the items. If it throws, it stays
  /// as it was.
  package mutating func follow(_ edits: [NumberedEdit], whoseItemsHave effect: NetEffect) throws -> NetEffect {
    var (structure, effect): (StructureFold, NetEffect) = (StructureFold(from: self), effect)
    for count in edits.indices {
      do {
        try structure.apply(edits[count].edit, to: &self)
      } catch {
        takeBack(edits[..<count])
        throw error
      }
    }
    structure.finish(&effect, at: self)
    return effect
  }

  /// Takes back the edits that it has just applied.
  package mutating func takeBack(_ edits: some BidirectionalCollection<NumberedEdit>) {
    for numbered in edits.reversed() { try? apply(numbered.edit.inverse) }
  }
}
