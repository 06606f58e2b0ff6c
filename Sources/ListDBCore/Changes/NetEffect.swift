/// What a run of edits did to a list: the items that they touched, before and after, in flat indices.
///
/// Any other item kept its section, its slices and its order among such items. So the change set of any target that
/// has no `unlisted` items follows from the target's old and new range.
package struct NetEffect: Sendable {
  /// Ascending by index.
  package var old: [StoredItem]
  package var new: [StoredItem]
  /// For each of `new`, whether it was never taken out of the list.
  package var stayed: [Bool]
  /// The key of each of `new`, if the effect is of edits from the feed.
  package var newKeys: [ItemKey] = []
  /// The indices, before and after, of items that were touched and that nobody wanted listed.
  package var unlisted: (old: IndexRuns, new: IndexRuns) = (IndexRuns(), IndexRuns())
  /// Those of the new ones that were never taken out of the list.
  var unlistedStayed: IndexRuns = .init()
  /// Changes that have been worked out ahead, with what was asked for.
  private var prepared: [(old: Range<Int>, new: Range<Int>, spansSections: Bool, changes: Changes)] = []
  var sections: ChangeSet = ChangeSet()
  package var movedSections: Set<Key> = []
  var updatedSections: Set<Key> = []
  var removedSections: [String] = []
  /// Whether the edits are a stored query's. They may have no effect, where its source has put an equal item in the place of
  /// one, and that is no change to tell of.
  package var isOfQuery: Bool = false
  var headerChanged: Bool = false
  var existenceChanged: Bool = false
  /// The list's references, if they were set.
  var references: [ListReference]?

  /// The changes to a target, with the items that they concern, all in the target's indices.
  package struct Changes: Sendable {
    package var set: ChangeSet
    /// The item at each inserted or updated index.
    var items: [StoredItem]
    /// The items that are gone.
    var removed: [StoredItem]
    /// What each of `set.updates` was before, if that is known.
    var previous: [Record] = []

    package init(set: ChangeSet = ChangeSet(), items: [StoredItem] = [], removed: [StoredItem] = []) {
      self.set = set
      self.items = items
      self.removed = removed
    }
  }

  package init(old: [StoredItem] = [], new: [StoredItem] = [], stayed: [Bool] = []) {
    self.old = old
    self.new = new
    self.stayed = stayed
  }

  package mutating func compareSections(old: [Heading], new: [Heading], wasLifted: (Key) -> Bool) {
    sections = ChangeSet(
      oldIndices: old.indices, newIndices: new.indices,
      origins: matchIDs(old: old.map(\.id.text), new: new.map(\.id.text)),
      role: { wasLifted(new[$0].id) ? .mayStay : .stayed }, differs: { old[$0] != new[$1] })
    movedSections = Set(sections.moves.map { new[$0.to].id })
    removedSections = sections.removals.map { old[$0].id }.filter { !movedSections.contains($0) }.map(\.text)
    updatedSections = Set(sections.updates.map { new[$0].id })
  }

  /// Works out the changes to some parts now, so that the thread that asks for them later has nothing left to do.
  package mutating func prepareChanges(of watch: Watch, from oldLayout: Layout, to newLayout: Layout) {
    for part in watch.parts {
      let (old, new): (Range<Int>, Range<Int>) = (
        oldLayout.indices(of: part), newLayout.indices(of: part)
      )
      prepared.append((old, new, part == .whole, changes(from: old, to: new, spansSections: part == .whole)))
    }
  }

  /// `spansSections` is true for a whole list or a window, where a moved section's items are moves.
  package func changes(from oldRange: Range<Int>, to newRange: Range<Int>, spansSections: Bool) -> Changes {
    for known in prepared where (known.old, known.new, known.spansSections) == (oldRange, newRange, spansSections) {
      return known.changes
    }
    let oldPart: ArraySlice<StoredItem> = NetEffect.part(of: old, in: oldRange)
    let newPart: ArraySlice<StoredItem> = NetEffect.part(of: new, in: newRange)
    var changes: Changes = Changes()
    if oldPart.isEmpty || newPart.isEmpty {
      changes.removed = oldPart.map { $0.at($0.index - oldRange.lowerBound) }
      changes.items = newPart.map { $0.at($0.index - newRange.lowerBound) }
      changes.set = ChangeSet(removals: changes.removed.map { $0.index }, insertions: changes.items.map { $0.index })
      return changes
    }
    let origins: [Int] = matchIDs(old: oldPart.map { $0.id }, new: newPart.map { $0.id })
    changes.set = ChangeSet(
      oldIndices: oldPart.map { $0.index - oldRange.lowerBound },
      newIndices: newPart.map { $0.index - newRange.lowerBound },
      origins: origins,
      role: { position in
        if stayed[newPart.startIndex + position] { return .stayed }
        let section: Key = Key(new[newPart.startIndex + position].section)
        let isSameSection: Bool = Key(old[oldPart.startIndex + origins[position]].section) == section
        return isSameSection && !(spansSections && movedSections.contains(section)) ? .mayStay : .moved
      }, differs: { old[oldPart.startIndex + $0].record != new[newPart.startIndex + $1].record })

    var survives: [Bool] = [Bool](repeating: false, count: oldPart.count)
    for origin in origins where origin >= 0 { survives[origin] = true }
    changes.removed = zip(oldPart, survives).compactMap { $1 ? nil : $0.at($0.index - oldRange.lowerBound) }
    var insertions: ArraySlice<Int> = changes.set.insertions[...]
    var updates: ArraySlice<Int> = changes.set.updates[...]
    for (item, origin) in zip(newPart, origins) {
      let index: Int = item.index - newRange.lowerBound
      if insertions.first == index || updates.first == index { changes.items.append(item.at(index)) }
      if insertions.first == index { insertions.removeFirst() }
      guard updates.first == index else { continue }
      updates.removeFirst()
      changes.previous.append(old[oldPart.startIndex + origin].record)
    }
    return changes
  }

  private static func part(of items: [StoredItem], in range: Range<Int>) -> ArraySlice<StoredItem> {
    items[items.partitionPoint { $0.index >= range.lowerBound }..<items.partitionPoint { $0.index >= range.upperBound }]
  }
}

extension NetEffect {
  /// The effect of swapping a whole list for another, for when the edits between them are not known.
  package init(old: [StoredItem], oldLayout: Layout, new: [StoredItem], newLayout: Layout) {
    self.init(old: old, new: new, stayed: [Bool](repeating: false, count: new.count))
    compareSections(old: oldLayout.sections.map(\.heading), new: newLayout.sections.map(\.heading)) { _ in true }
    headerChanged = oldLayout.header != newLayout.header
    existenceChanged = oldLayout.exists != newLayout.exists
  }
}
