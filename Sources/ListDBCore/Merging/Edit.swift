/// What someone wants done to a list, in terms that still hold after others have written to it.
///
/// Its author saw the list at some revision, the *base*, and a ``Merger`` applies it to the *present*. So it names items
/// by their ids and places by their neighbours, and has the old value of whatever it changes.
package struct Edit: Sendable {
  /// An item that an edit is about.
  package struct Item: Sendable {
    package let id: String
    /// The item as the author saw it, if the edit depends on that.
    package var base: Record?
    /// The flat index at which the author saw it. Looking there first usually spares a search by id.
    package var index: Int?

    package init(id: String, base: Record? = nil, index: Int? = nil) {
      (self.id, self.base, self.index) = (id, base, index)
    }

    package init(_ base: Record, at index: Int? = nil) { self.init(id: base.id, base: base, index: index) }

    /// An item that was seen is followed to wherever it has moved. Any other must be in the edit's target.
    var wasSeen: Bool { base != nil || index != nil }
  }

  /// Where in its target an edit puts something.
  package enum Place: Sendable {
    /// The gap stands in for the item that the position names, should that be gone.
    case position(Position, else: Gap? = nil)
    /// A gap among items, or among sections. The rules for edges decide which slices an item joins there.
    case gap(Gap)
    /// A gap among a section's items and its slices' marks, which leaves nothing to decide.
    case exact(Gap)
  }

  /// What a list or section has besides its items. A fold is `true` or `false`.
  package enum Attribute: String, Sendable {
    case header
    case footer
    case fold
  }

  /// What a reload is to leave in its target.
  package struct Contents: Sendable {
    let items: [NewItem]
    /// The sections that a list is to have, in order, and whether any others go.
    let sections: [Key]
    let prunes: Bool
    /// The items that the author saw there. Only a typed model's reload has them.
    let base: [Record]?

    package init(_ items: [NewItem], sections: [Key] = [], prunes: Bool = false, base: [Record]? = nil) {
      (self.items, self.sections, self.prunes, self.base) = (items, sections, prunes, base)
    }
  }

  package enum Action: Sendable {
    case insert([NewItem], ifExists: ExistingItemPolicy = .fail)
    /// A record with another id takes its item's exact place.
    case update([(item: Item, new: Record)])
    case remove([Item])
    case fold([Item], isCollapsed: Bool)
    /// Gives an item another parent, as near as may be to where it stands. Its base has the parent that it had, and the place is
    /// where it stood.
    case nest(Item, under: String?)
    /// Removes the rows that pass a test, which is asked of all that the target has by then.
    case removeAll(where: @Sendable (Record) -> Bool)
    /// Brings items to the edit's place, from a target that was seen at a revision.
    case move([Item], from: Target, base: Int?)
    /// The two halves of a move as a transaction records it, which other edits may come between. The place of the first
    /// is where the items stand, and in both their bases have their parents.
    case lift([Item])
    case land([Item])
    /// Replaces all the contents or, if the place is a gap, those behind it. Without a base, they are overwritten.
    case reload(Contents)
    /// Without a base, the value is overwritten.
    case set(Attribute, to: JSON?, base: JSON?? = nil)
    case create
    /// Drops the list, unless anything is left in it.
    case drop
    case addSection(Heading)
    /// `from` is where it stands, if it matters whether it still does.
    case moveSection(from: Gap? = nil)
    /// Removes the section, unless anything is left in it.
    case removeSection(base: Heading?)
    /// The edit's place is where it starts.
    case addSlice(Key, end: Gap)
    case removeSlice
    case rename(to: String)
    /// Makes the difference between two sets of the list's references.
    case references(old: [ListReference], new: [ListReference])
  }

  package var action: Action
  /// What it is made to or through. For a move, that is where the items go.
  package var target: Target
  package var place: Place
  /// The revision that its author saw, or `nil` if it is made in the transaction that applies it.
  package var base: Int?
  /// The section that it puts items in as its author saw it, to bring that back if it has been removed since.
  package var section: (heading: Heading, gap: Gap)?
  package var motion: Motion
  /// The parent that its author saw at its gap, and then that one's ancestors. Without it, the row that is pushed down decides.
  package var lineage: [String]?
  /// Whether the children of the items that it moves or removes stay, in their places.
  package var keepsChildren: Bool = false
  /// Set if its items are a typed model's.
  package var model: (any ItemModel)?

  package init(
    _ action: Action, in target: Target, at place: Place = .position(.end), base: Int? = nil, motion: Motion = .plain,
    model: (any ItemModel)? = nil
  ) {
    (self.action, self.target, self.place) = (action, target, place)
    (self.base, self.motion, self.model) = (base, motion, model)
  }
}

extension Edit {
  /// The items that it inserts under ids of their own.
  var insertedRecords: [Record] {
    guard case .insert(let items, _) = action else { return [] }
    return items.compactMap { item in item.id.map { Record(id: $0, kind: item.kind, value: item.value) } }
  }

  /// Whether anything has been committed since its author saw what it names.
  package func isStale(at revision: Int) -> Bool {
    if case .move(_, _, let origin?) = action, origin < revision { return true }
    return base ?? revision < revision
  }

  /// The ids of the items that it names.
  package var itemIDs: [String] {
    switch action {
    case .insert(let items, _): items.compactMap(\.id)
    case .update(let updates): updates.flatMap { [$0.item.id, $0.new.id] }
    case .remove(let items), .fold(let items, _), .move(let items, _, _), .lift(let items), .land(let items):
      items.map(\.id)
    case .nest(let item, _): [item.id]
    default: []
    }
  }
}

/// What a merge must know of a typed model.
package protocol ItemModel: Sendable {
  func isDecodable(_ record: Record) -> Bool
  /// What to store for an item's encoding. It keeps the fields of `old` that the model lacks, and is `old` itself if
  /// the item has not changed.
  func record(storing new: Record, over old: Record?) throws -> Record
}
