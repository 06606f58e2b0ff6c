#if canImport(FoundationEssentials)
  import FoundationEssentials
#else
  import Foundation
#endif

/// What one commit did to one list, section or slice, in that target's own indices.
///
/// ```swift
/// queue.subscribe(owner, onChange: { change in
///   for item in change.removed { print("\(item.id) left index \(item.index)") }
///   for move in change.moves { print("\(move.from) is now \(move.to)") }
/// })
/// ```
public struct ListChange: Sendable {
  /// What changed.
  public let target: Target
  /// The target's new length.
  public let count: Int
  /// The changes to the items, as one value.
  public internal(set) var changeSet: ChangeSet = ChangeSet()
  /// The item at each index in ``insertions`` and ``updates``, ascending.
  public internal(set) var items: [StoredItem] = []
  /// The items that are gone, with their old indices.
  public internal(set) var removed: [StoredItem] = []
  /// The changes to a list's sections, in section indices. For a section, an update of index 0 if its own header,
  /// footer or collapsed flag changed.
  public internal(set) var sectionChanges: ChangeSet = ChangeSet()
  /// The target's sections afterwards, if ``sectionChanges`` is not empty.
  public internal(set) var sections: [SectionInfo]?
  /// In a list's feed, all its named slices afterwards, if any came, went or changed its range.
  /// O(slices) the first time that it is read.
  public var slices: [SliceInfo]? { deferredSlices?.all }
  /// The ids of the sections that are gone.
  public internal(set) var removedSections: [String] = []
  /// In a list's feed, the names of the slices that are gone.
  public internal(set) var removedSlices: [String] = []
  /// Whether the list's header changed.
  public internal(set) var headerChanged: Bool = false
  /// The list's new header, if ``headerChanged``.
  public internal(set) var header: JSON?
  /// In a list's feed, all the references from it, if they changed or the list came into being with some.
  public package(set) var references: [ListReference]?
  /// Whether the target came into being.
  public internal(set) var isCreated: Bool = false
  /// Whether the target ceased to be.
  public internal(set) var isDropped: Bool = false
  /// Whether this is the last of its commit's changes in this feed.
  public package(set) var isLast: Bool = true
  /// Whether continuity was lost: the history was trimmed, or the store was replaced.
  ///
  /// From an adapter, the change set still leads from what it showed to what it shows. From a feed, it is empty:
  /// read the target again at ``revision``, and carry on from there.
  public package(set) var isReset: Bool = false
  /// For a window, the length of the whole target that it looks at.
  public package(set) var totalCount: Int?
  /// The hint that a local batch gave its views. It is true for any other commit.
  public package(set) var animated: Bool = true
  /// Whether the items stand as an outline's do. A query's may have parents that it lacks.
  package var isOfOutline: Bool = false
  /// For the items that left for another list or section, or came from one, that place, by their ids.
  package var otherPlaces: [Key: Target] = [:]
  /// The first of ``slices``, if they changed and no item did.
  package internal(set) var leadingSlices: LeadingSlices?
  var deferredSlices: DeferredSlices?
  /// What each of ``updates`` was before. Empty for live results, folded changes and a lazy adapter's reset.
  var previous: [Record] = []
  package let info: CommitInfo
  /// Further members of its line in a feed, which only copies need.
  package var notes: [(key: String, value: JSON?)] = []

  package init(target: Target, info: CommitInfo, count: Int) {
    self.target = target
    self.info = info
    self.count = count
  }

  /// The commit's revision.
  public var revision: Int { info.cursor.revision }
  /// The place to resume a feed after this commit.
  public var cursor: Cursor { info.cursor }
  /// When the commit was made.
  public var time: Date { info.date }
  /// Who made it.
  public var author: String { info.author }
  /// The id of the process that made it.
  public var pid: Int { info.pid }
  /// Whether this process made it.
  public var isLocal: Bool { info.process == CommitInfo.thisProcess }
  /// The revision that the commit undoes, if it is an undo.
  public var undoes: Int? { info.reverts > 0 ? info.reverts : nil }
  /// The revision of the undo that the commit reverses, if it is a redo.
  public var redoes: Int? { info.reverts < 0 ? -info.reverts : nil }

  /// Indices in the old contents, ascending.
  public var removals: [Int] { changeSet.removals }
  /// Indices in the new contents, ascending.
  public var insertions: [Int] { changeSet.insertions }
  /// The removals and insertions that are the same item.
  public var moves: [ChangeSet.Move] { changeSet.moves }
  /// New indices of items that were there before and whose value, kind, parent, depth or fold changed, moved or not.
  public var updates: [Int] { changeSet.updates }

  /// Whether it reports no change of any sort.
  public var isEmpty: Bool {
    changeSet.isEmpty && sectionChanges.isEmpty && deferredSlices == nil && !headerChanged && !isCreated && !isDropped
      && references == nil
  }

  /// Where one of ``removed`` was moved to, or where one of ``items`` was moved from, if that is outside the target.
  ///
  /// Only the changes that a store's `history` gives know this.
  public func otherPlace(of item: StoredItem) -> Target? { otherPlaces[Key(item.id)] }

  /// What the item at a new index was before, if it was updated and that is known. O(log updates).
  package func previous(at index: Int) -> Record? {
    let position: Int = updates.partitionPoint { $0 >= index }
    return position < previous.count && updates[position] == index ? previous[position] : nil
  }

  /// Turns the old items into the new ones. O(n).
  public func apply(to copy: inout [StoredItem]) {
    let fresh: [Int: StoredItem] = Dictionary(items.map { ($0.index, $0) }) { $1 }
    let (gone, arrived): (Set<Int>, Set<Int>) = (Set(removals), Set(insertions))
    var survivors: IndexingIterator<[StoredItem]> = copy.indices.filter { !gone.contains($0) }.map { copy[$0] }
      .makeIterator()
    copy = (0..<count).compactMap { index in
      let survivor: StoredItem? = arrived.contains(index) ? nil : survivors.next()?.at(index)
      return fresh[index] ?? survivor
    }
  }
}

extension NetEffect {
  /// The change of a target that stood at `old` (or did not exist), or `nil` if it only shifted. This is the one
  /// place where a commit becomes a target's change set, for feeds and adapters alike.
  package func change(of target: Target, from old: Range<Int>?, to new: Range<Int>?, layout: Layout, info: CommitInfo)
    -> ListChange?
  {
    change(
      of: target, with: changes(from: old ?? 0..<0, to: new ?? 0..<0, spansSections: target.isList), count: new?.count,
      existed: old != nil, layout: layout, info: info)
  }

  /// `count` is `nil` if the target no longer exists.
  package func change(
    of target: Target, with changes: Changes, count: Int?, existed: Bool, layout: Layout, info: CommitInfo
  )
    -> ListChange?
  {
    var change: ListChange = ListChange(target: target, info: info, count: count ?? 0)
    (change.changeSet, change.items, change.removed) = (changes.set, changes.items, changes.removed)
    (change.previous, change.isOfOutline) = (changes.previous, layout.isOutline)
    change.isCreated = !existed && count != nil
    change.isDropped = existed && count == nil
    switch target.part {
    case .whole:
      (change.sectionChanges, change.removedSections) = (sections, removedSections)
      if !sections.isEmpty { change.sections = layout.sectionInfos }
      (change.headerChanged, change.references) = (headerChanged, references)
      if headerChanged { change.header = layout.header }
      if !isOfQuery { return change }
    case .section(let id) where count != nil && (change.isCreated || updatedSections.contains(id)):
      change.sectionChanges = change.isCreated ? ChangeSet(insertions: [0]) : ChangeSet(updates: [0])
      change.sections = layout.sections(in: target.part, range: layout.indices(of: target.part))
    case .section, .slice: break
    }
    return change.isEmpty ? nil : change
  }
}

extension Layout {
  /// The sections that a target shows when it holds the items at `range`, with ranges in its own indices.
  package func sections(in part: Part, range: Range<Int>) -> [SectionInfo] {
    guard part != .whole else { return sectionInfos }
    guard let position = region(of: part)?.section else { return [] }
    // A slice has no header of its own, and is never collapsed.
    let heading: Heading = sections[position].heading
    return [
      SectionInfo(
        index: 0, range: 0..<range.count, heading: part == .section(heading.id) ? heading : Heading(id: heading.id))
    ]
  }
}
