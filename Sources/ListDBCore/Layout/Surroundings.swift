/// Something that stands in a section, or among a list's sections, by its name.
package enum Neighbour: Hashable, Sendable {
  case item(Key)
  case sliceStart(Key)
  case sliceEnd(Key)
  case section(Key)
}

/// A place by what stands around it, so that it can be found again after any other edits.
///
/// Within a section, places count its items and its slices' marks alike, so a place also settles which slices an item is
/// in. If nothing has changed, the same place is found.
package struct Surroundings: Sendable {
  /// With several on each side, a neighbour that has moved away is outvoted by the others.
  package static let reach: Int = 3

  package let before: [Neighbour]
  package let after: [Neighbour]
  /// Where it was, for when no neighbour is left.
  package let place: Int

  package init(before: [Neighbour], after: [Neighbour], place: Int) {
    (self.before, self.after, self.place) = (before, after, place)
  }

  /// Where the neighbours stand now. Those that are gone or out of order are left out.
  package func locate(by find: (Neighbour) throws -> Int?) rethrows -> Bounds {
    let (earlier, later): ([Int], [Int]) = try (before.compactMap(find), after.compactMap(find))
    let inOrder: [Int] = longestIncreasingSubsequence(of: earlier + later)
    return Bounds(earlier: earlier, later: later, inOrder: inOrder, formerPlace: place)
  }

  package struct Bounds {
    fileprivate let earlier: [Int]
    fileprivate let later: [Int]
    fileprivate let inOrder: [Int]
    fileprivate let formerPlace: Int

    /// The place among `count` things: beside the nearest neighbour, and by default the one before.
    package func place(among count: Int, besideNext: Bool = false) -> Int {
      let (first, last): (Int?, Int?) = (
        inOrder.last(where: earlier.contains).map { $0 + 1 }, inOrder.first(where: later.contains)
      )
      return (besideNext ? last ?? first : first ?? last) ?? min(formerPlace, count)
    }

    /// Whether something that stands at a place is still between them.
    package func enclose(_ place: Int) -> Bool {
      longestIncreasingSubsequence(of: earlier.filter { $0 < place } + later.filter { $0 > place }).count
        == inOrder.count
    }
  }
}

extension Spot {
  /// How many items and marks of its section come before it.
  package var place: Int { row + slot }
}

extension Layout {
  /// The number of a section's items and marks.
  package func placeCount(inSection position: Int) -> Int {
    sections[position].count + sections[position].markRows.count
  }

  package func spot(atPlace place: Int, inSection position: Int) -> Spot {
    let marks: [Int] = sections[position].markRows
    let slot: Int = marks.indices.partitionPoint { marks[$0] + $0 >= place }
    let row: Int = place - slot
    return Spot(section: sections[position].heading.id, row: row, slot: slot, index: sections.start(of: position) + row)
  }

  /// What stands around a place in a section. `ids` reads those of the items at some flat indices.
  package func surroundings(ofPlace place: Int, in section: Key, ids: (Range<Int>) throws -> [String]) throws
    -> Surroundings
  {
    let position: Int = try existingSection(section)
    let near: Range<Int> = (place - Surroundings.reach..<place + Surroundings.reach)
      .clamped(to: 0..<placeCount(inSection: position))
    let (first, end): (Spot, Spot) = (
      spot(atPlace: near.lowerBound, inSection: position), spot(atPlace: near.upperBound, inSection: position)
    )
    var all: [Neighbour] = try ids(first.index..<end.index).map { .item(Key($0)) }
    for rank in first.slot..<end.slot {
      let slice: Slice = slices[sections[position].markSlices[rank]]
      let offset: Int = sections[position].markRows[rank] + rank - near.lowerBound
      all.insert(slice.open == rank ? .sliceStart(slice.name) : .sliceEnd(slice.name), at: offset)
    }
    let split: Int = place - near.lowerBound
    return Surroundings(before: Array(all.prefix(split)), after: Array(all.dropFirst(split)), place: place)
  }

  /// The sections around one.
  package func surroundings(ofSection id: Key) throws -> Surroundings {
    let position: Int = try existingSection(id)
    return Surroundings(
      before: sections[..<position].suffix(Surroundings.reach).map { .section($0.heading.id) },
      after: sections[(position + 1)...].prefix(Surroundings.reach).map { .section($0.heading.id) }, place: position)
  }

  /// A slice between two places, or `nil` if it would partly overlap another.
  package func span(named name: Key, from start: Int, to end: Int, inSection position: Int) -> SliceSpan? {
    let (first, last): (Spot, Spot) = (
      spot(atPlace: start, inSection: position), spot(atPlace: end, inSection: position)
    )
    guard slice(crossing: first.slot..<last.slot, inSection: position) == nil else { return nil }
    return SliceSpan(
      name: name, section: first.section, rows: first.row..<last.row, open: first.slot, close: last.slot + 1)
  }
}

extension ListEditor {
  /// The place of an item or mark, if it is in a section.
  package func place(of neighbour: Neighbour, in section: Key) throws -> Int? {
    switch neighbour {
    case .item(let id):
      guard let index = try table.index(of: id.text, in: layout) else { return nil }
      let spot: Spot = layout.run(at: index).spot
      return spot.section == section ? spot.place : nil
    case .sliceStart(let name), .sliceEnd(let name):
      guard let span = layout.sliceHandles[name].map(layout.span(ofSlice:)), span.section == section else { return nil }
      return neighbour == .sliceStart(name) ? span.rows.lowerBound + span.open : span.rows.upperBound + span.close
    case .section: return nil
    }
  }
}
