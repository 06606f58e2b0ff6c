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

/// Why an item leaves or arrives. The raw values are part of the file format.
package enum Motion: Int, Sendable {
  case plain = 0
  /// Half of a move: the item stays in a slice on whose edge it lands.
  case move = 1
  /// Half of a move `into` a target: the item lands like a new one.
  case transfer = 2
  /// One item takes the exact place of another.
  case replacement = 3
  /// Half of the move of an item that goes along with an ancestor.
  case carried = 4

  package var keepsItem: Bool { self == .move || self == .transfer || self == .carried }
  /// Whether the item stays in a slice on whose edge it lands.
  var keepsToSlices: Bool { self == .move || self == .carried }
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
