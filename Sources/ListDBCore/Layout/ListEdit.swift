/// The number that a store gives an item when it is inserted. The item keeps it until it is removed.
package typealias ItemKey = Int

/// An edit as an editor makes it, with its items' old and new values.
package typealias ResolvedEdit = ListEdit<Record>

/// An edit as the feed stores it, and as a stored query makes it, which names its items by their keys.
package typealias FeedEdit = ListEdit<ItemKey>

/// What an edit has of each item.
package protocol EditedItem: Sendable, Equatable {
  /// The same for both halves of a move.
  var identity: Key { get }
}

extension Record: EditedItem {
  package var identity: Key { Key(id) }
}

extension ItemKey: EditedItem {
  package var identity: Key { Key(String(self)) }
}

/// An item's id.
extension Key: EditedItem {
  package var identity: Key { self }
}

/// An edit with every rule already applied, so that its places are exact.
///
/// Storage, the feed, adapters and undo all work from these, and each has an exact inverse.
package enum ListEdit<Item: EditedItem>: Sendable, Equatable {
  case create
  /// Drops a list that has been emptied.
  case drop
  case setHeader(old: JSON?, new: JSON?)
  case insert(Spot, [Item], Motion)
  /// Removes items that have no slice mark between them.
  case remove(Spot, [Item], Motion)
  /// As keys the two are the same, except in a query's history from format 2, whose copy of the old value has its own.
  case update(Spot, old: Item, new: Item)
  /// So many items come or, below zero, go without being named. That is how a rename takes them along at no cost, and
  /// how a ``ChangeTracker`` passes over what is not watched.
  case resize(Spot, by: Int)
  case addSection(Int, Heading)
  /// Removes a section that has been emptied of items and slices.
  case removeSection(Int, Heading)
  case setSection(old: Heading, new: Heading)
  case moveSection(SectionMove)
  case addSlice(SliceSpan)
  case removeSlice(SliceSpan)
  /// Changes nothing. It stands before and after the edits that give a target another name, so that followers and
  /// reversals can take all of those as one.
  case rename(from: Target, to: Target)
  /// Changes nothing. It tells copies which references the list has from now on.
  case setReferences([ListReference])
  /// Sets ``Layout/isOutline``, just after the edit that calls for that.
  case setOutline(Bool)

  package var isRenameMark: Bool { if case .rename = self { true } else { false } }

  /// Whether it only tells followers something, and so is nothing to take back.
  package var isNotice: Bool {
    switch self {
    case .setReferences, .setOutline: true
    default: false
    }
  }

  package var reorders: Bool {
    switch self {
    case .insert, .remove, .resize, .moveSection: true
    default: false
    }
  }

  /// For an edit of items, where it applies and how many more items are there afterwards.
  package var growth: (spot: Spot, delta: Int)? {
    switch self {
    case .insert(let spot, let items, _): (spot, items.count)
    case .remove(let spot, let items, _): (spot, -items.count)
    case .update(let spot, _, _): (spot, 0)
    case .resize(let spot, let delta): (spot, delta)
    default: nil
    }
  }

  /// The section that it edits, or edits the items of.
  package var section: Key? {
    switch self {
    case .addSection(_, let heading), .removeSection(_, let heading), .setSection(_, let heading): heading.id
    case .moveSection(let move): move.id
    default: growth?.spot.section
    }
  }

  /// The items that it names. An update has the old one, and then the new.
  package var items: [Item] {
    switch self {
    case .insert(_, let items, _), .remove(_, let items, _): items
    case .update(_, let old, let new): [old, new]
    default: []
    }
  }

  /// The same edit with something else for each of its ``items``.
  package func naming<Other>(_ items: [Other]) -> ListEdit<Other> {
    switch self {
    case .create: .create
    case .drop: .drop
    case .setHeader(let old, let new): .setHeader(old: old, new: new)
    case .insert(let spot, _, let motion): .insert(spot, items, motion)
    case .remove(let spot, _, let motion): .remove(spot, items, motion)
    case .update(let spot, _, _): .update(spot, old: items[0], new: items[1])
    case .resize(let spot, let delta): .resize(spot, by: delta)
    case .addSection(let index, let heading): .addSection(index, heading)
    case .removeSection(let index, let heading): .removeSection(index, heading)
    case .setSection(let old, let new): .setSection(old: old, new: new)
    case .moveSection(let move): .moveSection(move)
    case .addSlice(let span): .addSlice(span)
    case .removeSlice(let span): .removeSlice(span)
    case .rename(let old, let new): .rename(from: old, to: new)
    case .setReferences(let references): .setReferences(references)
    case .setOutline(let isSet): .setOutline(isSet)
    }
  }

  package var inverse: ListEdit {
    switch self {
    case .create: .drop
    case .drop: .create
    case .setHeader(let old, let new): .setHeader(old: new, new: old)
    case .insert(let spot, let items, let motion): .remove(spot, items, motion)
    case .remove(let spot, let items, let motion): .insert(spot, items, motion)
    case .update(let spot, let old, let new): .update(spot, old: new, new: old)
    case .resize(let spot, let delta): .resize(spot, by: -delta)
    case .addSection(let index, let heading): .removeSection(index, heading)
    case .removeSection(let index, let heading): .addSection(index, heading)
    case .setSection(let old, let new): .setSection(old: new, new: old)
    case .moveSection(let move):
      .moveSection(
        SectionMove(
          id: move.id, from: move.to, to: move.from, start: move.newStart, newStart: move.start, count: move.count))
    case .addSlice(let span): .removeSlice(span)
    case .removeSlice(let span): .addSlice(span)
    case .rename(let old, let new): .rename(from: new, to: old)
    case .setReferences: self
    case .setOutline(let isSet): .setOutline(!isSet)
    }
  }
}

/// What an edit does to one item. `nil` says that it is not there.
package struct ItemChange {
  package let key: ItemKey
  package let old: Record?
  package let new: Record?

  package var id: String { (old ?? new)?.id ?? "" }
}

extension ResolvedEdit {
  /// `keys` are those of its items. Half of a move is no change, unless `withMoves` has it count as a removal or an insertion.
  package func itemChanges(keys: [ItemKey], withMoves: Bool = false) -> [ItemChange] {
    switch self {
    case .insert(_, let records, let motion) where withMoves || !motion.keepsItem:
      zip(keys, records).map { ItemChange(key: $0, old: nil, new: $1) }
    case .remove(_, let records, let motion) where withMoves || !motion.keepsItem:
      zip(keys, records).map { ItemChange(key: $0, old: $1, new: nil) }
    case .update(_, let old, let new): [ItemChange(key: keys[0], old: old, new: new)]
    default: []
    }
  }

  /// Whether it nests or folds an item, or brings one that is.
  var nests: Bool {
    switch self {
    case .insert(_, let records, let motion): !motion.keepsItem && records.contains { !$0.nesting.isPlain }
    case .update(_, let old, let new): old.nesting != new.nesting
    default: false
    }
  }

  /// The size of its items.
  package var byteCount: Int {
    switch self {
    case .insert(_, let records, _), .remove(_, let records, _): records.reduce(0) { $0 + $1.byteCount }
    case .update(_, let old, let new): old.byteCount + new.byteCount
    default: 0
    }
  }
}
