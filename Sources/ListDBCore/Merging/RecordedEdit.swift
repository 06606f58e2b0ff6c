/// A ``ResolvedEdit`` with the gaps around its places. Unlike its places, those hold in any state of the list, so it can
/// be kept, and gives the ``Edit``s that do the same later.
package struct RecordedEdit {
  package let list: Key
  package var edit: ResolvedEdit
  /// Of its items or its section. A slice has one for each mark, and a section's move the one that it leaves and then
  /// the one that it goes to.
  package var gaps: [Gap]
  /// As in ``Edit``. Only a ``StepRecorder`` sets these two.
  package var section: (heading: Heading, gap: Gap)?
  package var lineage: [String]?
  /// What the list had before an edit that sets its references.
  package var formerReferences: [ListReference] = []

  package init(list: Key, edit: ResolvedEdit, gaps: [Gap]) { (self.list, self.edit, self.gaps) = (list, edit, gaps) }

  /// The gaps of an edit that is about to be applied to a layout. `ids` reads those of the items at some flat indices.
  /// Without neighbours the gaps are bare offsets, which serve only if nothing else is written first. If the edit gives an item
  /// another parent, `subtreeCount` is the number of rows that go with that.
  package static func gaps(
    for edit: ListEdit<some EditedItem>, in layout: Layout, withNeighbours: Bool = true, subtreeCount: Int?,
    ids: (Range<Int>) throws -> [String]
  ) throws -> [Gap] {
    func gap(at place: Int, length: Int = 0, in section: Key) throws -> Gap {
      guard withNeighbours else { return Gap(before: [], after: [], offset: place) }
      return try layout.gap(around: place..<place + length, in: section, ids: ids)
    }
    switch edit {
    case .insert(let spot, _, _): return [try gap(at: spot.place, in: spot.section)]
    case .remove(let spot, let records, let motion) where motion.keepsItem && motion != .carried:
      return [try gap(at: spot.place, length: records.count, in: spot.section)]
    case .update(let spot, _, _):
      return try subtreeCount.map { [try gap(at: spot.place, length: $0, in: spot.section)] } ?? []
    case .addSlice(let span):
      let places: [Int] = [span.rows.lowerBound + span.open, span.rows.upperBound + span.close - 1]
      return try places.map { try gap(at: $0, in: span.section) }
    case .addSection(let position, _): return [layout.gap(beforeSection: position)]
    case .moveSection(let move): return [move.from, move.to].map { layout.gap(beforeSection: $0, skipping: move.from) }
    default: return []
    }
  }

  /// `base` is the revision whose names it has.
  package func edits(base: Int) -> [Edit] {
    func make(
      _ action: Edit.Action, _ part: Part = .whole, at place: Edit.Place = .position(.end), _ motion: Motion = .plain
    )
      -> [Edit]
    {
      var made: Edit = .init(action, in: Target(list: list.text, part: part), at: place, base: base, motion: motion)
      (made.section, made.lineage) = (section, lineage)
      return [made]
    }
    switch edit {
    case .insert(let spot, let records, let motion):
      let action: Edit.Action =
        motion.keepsItem ? .land(records.map { Edit.Item($0) }) : .insert(records.map { NewItem($0) })
      return make(action, .section(spot.section), at: .exact(gaps[0]), motion)
    // A subtree goes back with the descendants that it has by then.
    case .remove(_, _, .carried): return []
    case .remove(let spot, let records, let motion) where motion.keepsItem:
      return make(.lift(records.map { Edit.Item($0) }), .section(spot.section), at: .exact(gaps[0]), motion)
    case .remove(let spot, let records, let motion):
      return make(.remove(zip(records, spot.index...).map { Edit.Item($0, at: $1) }), .whole, motion)
    case .update(let spot, let old, let new):
      // A depth follows from the parent.
      let (item, nesting): (Edit.Item, Nesting) = (Edit.Item(old, at: spot.index), new.nesting)
      return (old.nesting == nesting || !old.hasSameContent(as: new) ? make(.update([(item, new)])) : [])
        + (old.nesting.isCollapsed == nesting.isCollapsed ? [] : make(.fold([item], isCollapsed: nesting.isCollapsed)))
        + (old.nesting.isUnder(nesting.parent)
          ? [] : make(.nest(item, under: nesting.parent), .section(spot.section), at: .exact(gaps[0])))
    case .create: return make(.create)
    case .drop: return make(.drop)
    case .setHeader(let old, let new): return make(.set(.header, to: new, base: .some(old)))
    case .setSection(let old, let new):
      return [Edit.Attribute.header, .footer, .fold].filter { old[$0] != new[$0] }.flatMap {
        make(.set($0, to: new[$0], base: .some(old[$0])), .section(old.id))
      }
    case .addSection(_, let heading): return make(.addSection(heading), .section(heading.id), at: .gap(gaps[0]))
    case .removeSection(_, let heading): return make(.removeSection(base: heading), .section(heading.id))
    case .moveSection(let move): return make(.moveSection(from: gaps[0]), .section(move.id), at: .gap(gaps[1]))
    case .addSlice(let span):
      var start: Gap = gaps[0]
      start.leansForward = true
      return make(.addSlice(span.name, end: gaps[1]), .section(span.section), at: .exact(start))
    case .removeSlice(let span): return make(.removeSlice, .slice(span.name))
    case .rename(let old, let new):
      return [Edit(.rename(to: new.ownName.text), in: old, base: base)]
    case .setReferences(let references): return make(.references(old: formerReferences, new: references))
    case .resize, .setOutline: return []
    }
  }
}

/// A rename is recorded as one edit, so that it takes along what others have written under that name.
package struct RenameSpan {
  private var isOpen: Bool = false

  package init() {}

  /// Takes each edit in turn, and says whether it comes after a rename's first mark and up to its second.
  package mutating func contains(_ edit: ListEdit<some EditedItem>) -> Bool {
    exchange(&isOpen, with: isOpen != edit.isRenameMark)
  }
}

extension ResolvedEdit {
  /// The section that it puts items in.
  package var receivingSection: Key? { if case .insert(let spot, _, _) = self { spot.section } else { nil } }

  /// If it gives an item another parent, that item's index and the depth that it had.
  package var reparenting: (index: Int, formerDepth: Int)? {
    guard case .update(let spot, let old, let new) = self, !old.nesting.isUnder(new.nesting.parent) else { return nil }
    return (spot.index, old.nesting.depth)
  }

  /// Whether it changes only an item's depth, as the move of an ancestor does.
  package var onlyFollowsAncestor: Bool {
    guard case .update(_, let old, let new) = self, old.nesting.depth != new.nesting.depth else { return false }
    return old.nesting.isUnder(new.nesting.parent) && old.nesting.isCollapsed == new.nesting.isCollapsed && leavesValues
  }

  /// The same without its items' values, if it only moves, nests or folds them. They keep whatever values they have by then.
  package var withoutUnchangedValues: ResolvedEdit {
    leavesValues ? naming(items.map { Record(placeholderFor: $0.id).nested($0.nesting) }) : self
  }

  private var leavesValues: Bool {
    switch self {
    case .update(_, let old, let new): old.nesting != new.nesting && old.hasSameContent(as: new)
    case .insert(_, _, let motion), .remove(_, _, let motion): motion.keepsItem
    default: false
    }
  }
}

extension ListEditor {
  /// For an edit that gives an item another parent, the number of rows that go with that. The descendants must still have
  /// the depths that they had.
  package func subtreeCount(movedBy edit: ResolvedEdit) throws -> Int? {
    try edit.reparenting.map { index, depth in
      (try row(in: index + 1..<layout.count, noDeeperThan: depth) ?? layout.count) - index
    }
  }
}
