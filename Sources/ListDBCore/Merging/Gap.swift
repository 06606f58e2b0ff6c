/// Something that stands in a section, or among a list's sections, by its name.
package enum Neighbour: Hashable, Sendable {
  /// What comes before the first of all.
  case start
  case item(Key)
  case sliceStart(Key)
  case sliceEnd(Key)
  case section(Key)
}

/// A place between rows, by what stands around it, so that it can be found again after any other edits.
///
/// It does not follow a neighbour that moves away: with several on each side, the others outvote that one.
package struct Gap: Sendable {
  /// How many neighbours it has on each side, where there are so many.
  package static let reach: Int = 3

  package let before: [Neighbour]
  package let after: [Neighbour]
  /// How many things stood before it. That is where it is if no neighbour is left.
  package let offset: Int
  /// Whether it keeps to the neighbour behind it, and so comes after what others have put in the same gap. The start
  /// of a slice does, and so must a run of insertions that is made backwards if it is to stay together.
  package var leansForward: Bool
  /// Whether its author named its anchor, as in "after this item". It then does follow that one.
  package var followsAnchor: Bool = false

  /// Behind all that is there by then.
  package static var end: Gap { Gap(before: [], after: [], offset: 1 << 40) }

  package init(before: [Neighbour], after: [Neighbour], offset: Int, leansForward: Bool = false) {
    (self.before, self.after, self.offset, self.leansForward) = (before, after, offset, leansForward)
  }

  /// The neighbour that it keeps to.
  var anchor: Neighbour? { leansForward || before.isEmpty ? after.first : before.last }

  /// Its offset among `count` things. `find` gives a neighbour's, if that is still there.
  package func locate(among count: Int, by find: (Neighbour) throws -> Int?) rethrows -> Int {
    if followsAnchor, let found = try anchor.flatMap(find) { return leansForward ? found : found + 1 }
    let (earlier, later): ([Int], [Int]) = try offsets(by: find)
    let inOrder: [Int] = longestIncreasingSubsequence(of: earlier + later)
    let first: Int? = inOrder.last(where: earlier.contains).map { $0 + 1 }
    let last: Int? = inOrder.first(where: later.contains)
    return (leansForward ? last ?? first : first ?? last) ?? min(offset, count)
  }

  /// Whether something that stands at an offset is still in the gap.
  func encloses(_ offset: Int, by find: (Neighbour) throws -> Int?) rethrows -> Bool {
    let (earlier, later): ([Int], [Int]) = try offsets(by: find)
    let around: [Int] = earlier.filter { $0 < offset } + later.filter { $0 > offset }
    return longestIncreasingSubsequence(of: around).count == longestIncreasingSubsequence(of: earlier + later).count
  }

  private func offsets(by find: (Neighbour) throws -> Int?) rethrows -> (earlier: [Int], later: [Int]) {
    try (before.compactMap { $0 == .start ? -1 : try find($0) }, after.compactMap(find))
  }
}

/// An exact gap counts a section's items and its slices' marks alike. Such an offset is a *place*.
extension Spot {
  package var place: Int { row + slot }
}

extension Layout {
  package func placeCount(inSection position: Int) -> Int {
    sections[position].count + sections[position].markRows.count
  }

  func spot(atPlace place: Int, inSection position: Int) -> Spot {
    let marks: [Int] = sections[position].markRows
    let slot: Int = marks.indices.partitionPoint { marks[$0] + $0 >= place }
    let row: Int = place - slot
    return Spot(section: sections[position].heading.id, row: row, slot: slot, index: sections.start(of: position) + row)
  }

  /// The exact gap in which some places of a section lie. `ids` reads those of the items at some flat indices.
  package func gap(around places: Range<Int>, in section: Key, ids: (Range<Int>) throws -> [String]) throws -> Gap {
    let position: Int = try existingSection(section)
    func neighbours(at wanted: Range<Int>) throws -> [Neighbour] {
      let near: Range<Int> = wanted.clamped(to: 0..<placeCount(inSection: position))
      let first: Spot = spot(atPlace: near.lowerBound, inSection: position)
      let end: Spot = spot(atPlace: near.upperBound, inSection: position)
      var all: [Neighbour] = try ids(first.index..<end.index).map { .item(Key($0)) }
      for rank in first.slot..<end.slot {
        let slice: Slice = slices[sections[position].markSlices[rank]]
        let offset: Int = sections[position].markRows[rank] + rank - near.lowerBound
        all.insert(slice.open == rank ? .sliceStart(slice.name) : .sliceEnd(slice.name), at: offset)
      }
      return all
    }
    if places.isEmpty {
      // Both sides are one run of rows, and so one read.
      let around: [Neighbour] = try neighbours(at: places.lowerBound - Gap.reach..<places.upperBound + Gap.reach)
      let split: Int = min(Gap.reach, places.lowerBound)
      return Gap(before: Array(around.prefix(split)), after: Array(around.dropFirst(split)), offset: places.lowerBound)
    }
    return try Gap(
      before: neighbours(at: places.lowerBound - Gap.reach..<places.lowerBound),
      after: neighbours(at: places.upperBound..<places.upperBound + Gap.reach), offset: places.lowerBound)
  }

  /// The gap before the section at an offset, which counts without the section at `skipping`.
  package func gap(beforeSection offset: Int, skipping: Int? = nil) -> Gap {
    func neighbours(at offsets: Range<Int>) -> [Neighbour] {
      offsets.clamped(to: 0..<sections.count - (skipping == nil ? 0 : 1)).map {
        .section(sections[$0 < skipping ?? .max ? $0 : $0 + 1].heading.id)
      }
    }
    return Gap(
      before: (offset < Gap.reach ? [.start] : []) + neighbours(at: offset - Gap.reach..<offset),
      after: neighbours(at: offset..<offset + Gap.reach), offset: offset)
  }

  /// A slice between two places, or `nil` if it would partly overlap another.
  func span(named name: Key, from start: Int, to end: Int, inSection position: Int) -> SliceSpan? {
    let first: Spot = spot(atPlace: start, inSection: position)
    let last: Spot = spot(atPlace: end, inSection: position)
    guard slice(crossing: first.slot..<last.slot, inSection: position) == nil else { return nil }
    return SliceSpan(
      name: name, section: first.section, rows: first.row..<last.row, open: first.slot, close: last.slot + 1)
  }
}

extension ListEditor {
  /// The place of an item or mark, if it is in a section.
  func place(of neighbour: Neighbour, in section: Key) throws -> Int? {
    switch neighbour {
    case .item(let id):
      guard let index = try table.index(of: id.text, in: layout) else { return nil }
      let spot: Spot = layout.run(at: index).spot
      return spot.section == section ? spot.place : nil
    case .sliceStart(let name), .sliceEnd(let name):
      guard let span = layout.sliceHandles[name].map(layout.span(ofSlice:)), span.section == section else { return nil }
      return neighbour == .sliceStart(name) ? span.rows.lowerBound + span.open : span.rows.upperBound + span.close
    case .start, .section: return nil
    }
  }

  /// The flat index of a gap among the items at `range`.
  package func index(of gap: Gap, within range: Range<Int>) throws -> Int {
    if gap.before.isEmpty && gap.after.isEmpty { return range.lowerBound + min(gap.offset, range.count) }
    // Nearly always, the anchor stands where it stood.
    if !gap.leansForward, gap.offset > 0, gap.offset <= range.count,
      try gap.before.last == .item(Key(id(at: range.lowerBound + gap.offset - 1)))
    {
      return range.lowerBound + gap.offset
    }
    let offset: Int = try gap.locate(among: range.count) { neighbour in
      guard case .item(let id) = neighbour else { return nil }
      return try index(of: id.text, within: range).map { $0 - range.lowerBound }
    }
    return range.lowerBound + offset
  }
}
