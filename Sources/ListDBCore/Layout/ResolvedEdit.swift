/// An edit with every rule already applied: exact places, and old values beside new ones.
///
/// Storage, the feed, adapters and undo all work from these, and each has an exact inverse.
package enum ResolvedEdit: Sendable, Equatable {
  case create
  /// Drops a list that has been emptied.
  case drop
  case setHeader(old: JSON?, new: JSON?)
  case insert(Spot, [Record], Motion)
  /// Removes items that have no slice mark between them.
  case remove(Spot, [Record], Motion)
  case update(Spot, old: Record, new: Record)
  /// Changes nothing. It lists items from a flat index on, for a follower who is about to see their section move, or a
  /// slice over them come or go. Like the next case, it is made as the feed is read, and never stored.
  case listing(index: Int, section: Key, [Record])
  /// Stands for edits to items that are none of a follower's business.
  case unlisted(UnlistedEdits)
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

  package var isRenameMark: Bool { if case .rename = self { true } else { false } }

  var reorders: Bool {
    switch self {
    case .insert, .remove, .moveSection, .unlisted: true
    default: false
    }
  }

  /// How many of a commit's own edits it stands for.
  package var storedCount: Int {
    switch self {
    case .listing: 0
    case .unlisted(let edits): edits.count
    default: 1
    }
  }

  /// For an edit of items, where it applies and how many more items are there afterwards.
  package var growth: (spot: Spot, delta: Int)? {
    switch self {
    case .insert(let spot, let records, _): (spot, records.count)
    case .remove(let spot, let records, _): (spot, -records.count)
    case .update(let spot, _, _): (spot, 0)
    default: nil
    }
  }

  package var inverse: ResolvedEdit {
    switch self {
    case .create: .drop
    case .drop: .create
    case .setHeader(let old, let new): .setHeader(old: new, new: old)
    case .insert(let spot, let records, let motion): .remove(spot, records, motion)
    case .remove(let spot, let records, let motion): .insert(spot, records, motion)
    case .update(let spot, let old, let new): .update(spot, old: new, new: old)
    case .listing: self
    case .unlisted(let edits): .unlisted(edits.inverse)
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
    }
  }
}

/// An exact place in a list.
package struct Spot: Sendable, Equatable {
  package let section: Key
  package let row: Int
  /// How many of the section's slice marks come before it. This settles which slices it is in.
  package let slot: Int
  /// The flat index.
  package let index: Int

  package init(section: Key, row: Int, slot: Int, index: Int) {
    self.section = section
    self.row = row
    self.slot = slot
    self.index = index
  }

  package func advanced(by count: Int) -> Spot {
    Spot(section: section, row: row + count, slot: slot, index: index + count)
  }
}

/// The items between two neighbouring slice marks of a section. They are all in the same slices.
package struct Segment: Sendable, Hashable {
  package let section: Key
  package let slot: Int

  package init(at spot: Spot) { (section, slot) = (spot.section, spot.slot) }
}

/// All that a follower must know of some edits outside its target: which segments they were in, and how each has grown.
package struct UnlistedEdits: Sendable, Equatable {
  package private(set) var growth: [Segment: Int] = [:]
  /// How many edits they were.
  package private(set) var count: Int = 0

  package init() {}

  package mutating func add(at spot: Spot, growing delta: Int) {
    growth[Segment(at: spot), default: 0] += delta
    count += 1
  }

  var inverse: UnlistedEdits {
    var inverse: UnlistedEdits = self
    inverse.growth = growth.mapValues { -$0 }
    return inverse
  }
}

/// Why an item leaves or arrives. The raw values are part of the file format.
package enum Motion: Int, Sendable {
  case plain = 0
  /// Half of a move: the item stays in a slice on whose edge it lands.
  case move = 1
  /// Half of a move `into` a target: the item lands like a new one.
  case transfer = 2
  /// One item takes the exact place of another.
  case replacement = 3

  package var keepsItem: Bool { self == .move || self == .transfer }
}

package struct SectionMove: Sendable, Equatable {
  package let id: Key
  package let from: Int
  package let to: Int
  /// The flat index of the section's first item, before and after.
  package let start: Int
  package let newStart: Int
  package let count: Int

  package init(id: Key, from: Int, to: Int, start: Int, newStart: Int, count: Int) {
    self.id = id
    self.from = from
    self.to = to
    self.start = start
    self.newStart = newStart
    self.count = count
  }
}

/// A named slice's two marks: their rows, and their ranks among the section's marks while the slice exists.
package struct SliceSpan: Sendable, Equatable {
  package let name: Key
  package let section: Key
  package let rows: Range<Int>
  package let open: Int
  package let close: Int

  package init(name: Key, section: Key, rows: Range<Int>, open: Int, close: Int) {
    self.name = name
    self.section = section
    self.rows = rows
    self.open = open
    self.close = close
  }
}
