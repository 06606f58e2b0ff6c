/// Changing an outline. Each of these steps leads from one sound outline to another, so that an undo can take them back one by
/// one, whatever else has been written since.
///
/// A subtree's move is always the same edits: its descendants are lifted as `carried`, and then its root; they land in their
/// order; and updates give the root and then the descendants any new parent and depths. Where it only changes its level, it is
/// just those updates.
extension ListEditor {
  /// Moves the subtrees of some rows so that they stand side by side as siblings.
  func move(subtreesOf indices: IndexRuns, to position: Position, in part: Part, into: Part?) throws {
    if let link { return try move(subtreesOf: indices, through: link, to: position, in: into ?? part) }
    let moving: IndexRuns = try subtrees(of: indices)
    let roots: [Int] = try moving.ranges.flatMap(roots(in:))
    guard !roots.isEmpty else { return }
    var seat: Seat = try seat(at: position, in: into ?? part, moving: moving)
    // Their own index leaves rows at their own level.
    if case .index = position, into == nil, moving.ranges.count == 1, seat.index == moving.ranges[0].upperBound {
      return
    }
    // With several, one that comes later must not turn out to be above the first.
    for root in roots.dropFirst() { try checkFit(ofSubtree: subtree(at: root), at: seat) }
    let ids: [String] = try roots.map(id(at:))
    for (number, id) in ids.enumerated() {
      if number > 0 { seat = try self.seat(behind: ids[number - 1], preferring: into ?? part) }
      try move(subtreeAt: index(of: .id(id), in: .whole), to: seat, motion: into == nil ? .move : .transfer)
    }
    if ids.count > 1 || into != nil { mayCancelOut = true }
  }

  func move(subtreeAt index: Int, to seat: Seat, motion: Motion = .move) throws {
    let (rows, origin): (Range<Int>, Spot) = (try subtree(at: index), layout.run(at: index).spot)
    try checkFit(ofSubtree: rows, at: seat)
    let staysInSection: Bool = seat.region.section.map { layout.sections[$0].heading.id == origin.section } ?? true
    guard motion != .move || !staysInSection || !rows.touches(seat.index) else {
      return try renest(rows, under: seat.parent, at: seat.depth)
    }
    let ids: [String] = try lift(subtree: rows, motion: motion)
    let target: Int = seat.index > index ? seat.index - rows.count : seat.index
    let spot: Spot =
      motion == .move
      ? layout.landing(at: target, through: seat.region, from: (origin.section, origin.slot))
      : layout.landing(at: target, through: seat.region)
    try land(ids.prefix(1), at: spot, motion: motion)
    try land(ids.dropFirst(), at: spot.advanced(by: 1), motion: .carried)
    try renest(ids.indices.shifted(by: target), under: seat.parent, at: seat.depth)
  }

  /// Makes each of some rows the last child of the sibling before it.
  package func indent(_ indices: IndexRuns) throws {
    for index in try subtrees(of: indices).ranges.flatMap(roots(in:)) {
      guard let sibling = try previousSibling(of: index, from: sectionRange(at: index).lowerBound) else {
        throw Self.cannotIndent(try id(at: index))
      }
      try move(subtreeAt: index, to: seat(at: .under(id(at: sibling)), in: .whole))
    }
  }

  /// Makes each of some rows the next sibling of its parent. Its later siblings stay where they are.
  package func outdent(_ indices: IndexRuns) throws {
    for id in try subtrees(of: indices).ranges.flatMap(roots(in:)).map(id(at:)).reversed() {
      let index: Int = try index(of: .id(id), in: .whole)
      guard let parent = try parentage(at: index).parent else { throw Self.cannotOutdent(id) }
      try move(subtreeAt: index, to: seat(at: .after(parent), in: .whole))
    }
  }

  package func setCollapsed(_ isCollapsed: Bool, at index: Int) throws {
    try setNesting(at: index) { $0.collapsed(isCollapsed) }
  }

  /// Changes one row's nesting, and returns what it was. It is for the caller to leave the outline sound.
  @discardableResult
  package func setNesting(at index: Int, _ change: (Nesting) -> Nesting) throws -> Nesting {
    let (spot, old): (Spot, Record) = try item(at: index)
    if case let new = change(old.nesting), new != old.nesting {
      try emit(.update(spot, old: old, new: old.nested(new)))
    }
    return old.nesting
  }

  /// Has the children of some rows take their places, so that those can leave alone. No row changes its index.
  package func releaseChildren(of indices: IndexRuns) throws {
    guard layout.isOutline else { return }
    for index in indices.ranges.joined().reversed() { try promoteChildren(leftBy: index..<index + 1) }
  }

  package static func cannotIndent(_ id: String) -> ListDBError {
    ListDBError(.invalidInput, "item \(quoted(id)) cannot be indented, because it has no sibling before it")
  }

  package static func cannotOutdent(_ id: String) -> ListDBError {
    ListDBError(.invalidInput, "item \(quoted(id)) cannot be outdented, because it is at the top level")
  }

  package func cycle(of id: String) -> ListDBError {
    ListDBError(.invalidInput, "item \(quoted(id)) cannot go under itself or one of its descendants")
  }

  /// Gives the rows behind a range whose parents are in it to their nearest ancestor in front of it.
  func promoteChildren(leftBy range: Range<Int>) throws {
    guard layout.isOutline, !range.isEmpty else { return }
    let least: Int = try leastDepth(in: range)
    let left: Range<Int> = try subtrees(of: IndexRuns([range])).ranges[0].dropFirst(range.count)
    guard !left.isEmpty, let top = try row(in: range, noDeeperThan: least, backwards: true) else { return }
    let place: Nesting = try parentage(at: top)
    for child in try roots(in: left).reversed() { try renest(subtree(at: child), under: place.parent, at: place.depth) }
  }

  /// Runs `swap`, which puts items of these ids at some ascending indices. They get the children of the items that were there.
  func handingOverChildren(to heirs: [(index: Int, id: String)], _ swap: () throws -> Void) throws {
    guard layout.isOutline else { return try swap() }
    var children: [(index: Int, parent: Int)] = []
    for (index, id) in heirs {
      let own: [Int] = try roots(in: subtree(at: index).dropFirst())
      if let other = try table.index(of: id, in: layout), other != index,
        try !own.isEmpty || subtree(at: other).count > 1
      {
        throw ListDBError(
          .invalidInput, "item \(quoted(id)) cannot trade places where there are children; move it instead")
      }
      children += own.map { ($0, index) }
    }
    try releaseChildren(of: IndexRuns(heirs.map { $0.index..<$0.index + 1 }))
    try swap()
    for (index, parent) in children.sorted(by: { $0.index < $1.index }) {
      try renest(subtree(at: index), under: id(at: parent), at: depth(at: parent) + 1)
    }
  }

  func checkFit(ofSubtree rows: Range<Int>, at seat: Seat) throws {
    let own: Int = try depth(at: rows.lowerBound)
    guard seat.depth > own else { return }
    guard seat.index <= rows.lowerBound || seat.index > rows.upperBound else {
      throw cycle(of: try id(at: rows.lowerBound))
    }
    if case let deepest = try greatestDepth(in: rows) + seat.depth - own, deepest >= Limits.outlineLevels {
      try Limits.check(depth: deepest, of: id(at: rows.lowerBound))
    }
  }

  /// Returns the ids of its rows.
  func lift(subtree rows: Range<Int>, motion: Motion) throws -> [String] {
    let ids: [String] = try ids(at: rows)
    try takeOut(rows.dropFirst(), motion: .carried)
    try takeOut(rows.prefix(1), motion: motion)
    return ids
  }

  /// Puts lifted rows back side by side.
  func land(_ ids: ArraySlice<String>, at spot: Spot, motion: Motion) throws {
    var run: InsertionRun = .init(editor: self, motion: motion)
    for (offset, id) in ids.enumerated() {
      guard let record = try table.record(id: id) else {
        throw ListDBError.corrupt("item \(quoted(id)), which is being moved, has gone from list \(quoted(name))")
      }
      try run.add(record, at: spot.advanced(by: offset), line: nil)
    }
    try run.flush()
  }

  /// Gives a subtree another parent and depth where it stands.
  func renest(_ rows: Range<Int>, under parent: String?, at depth: Int) throws {
    let old: Nesting = try setNesting(at: rows.lowerBound) {
      Nesting(parent: parent, depth: depth, isCollapsed: $0.isCollapsed)
    }
    guard case let shift = depth - old.depth, shift != 0 else { return }
    try forEachRun(in: rows.dropFirst()) { spot, records in
      for (offset, old) in records.enumerated() {
        let shifted: Nesting = .init(
          parent: old.nesting.parent, depth: max(0, old.nesting.depth + shift), isCollapsed: old.nesting.isCollapsed)
        try emit(.update(spot.advanced(by: offset), old: old, new: old.nested(shifted)))
      }
    }
  }

  /// The seat behind an item's subtree, through a part if that has the item.
  func seat(behind id: String, preferring part: Part) throws -> Seat {
    try seat(at: .after(id), in: index(of: id, within: layout.indices(of: part)) == nil ? .whole : part)
  }

  /// An index counts without the rows that are moving, and pushes down the next that is not.
  private func seat(at position: Position, in part: Part, moving: IndexRuns) throws -> Seat {
    guard position.neighbour == nil else { return try seat(at: position, in: part) }
    var region: Layout.Region = try region(of: part)
    let next: Int = try nextStayingRow(at: position, in: part, moving: moving)
    if !region.range.touches(next) { region.slice = nil }
    return try seat(pushingDown: next, through: region)
  }

  /// The row that items would push down at an index or at the end of a part, if the rows that are moving were not there.
  func nextStayingRow(at position: Position, in part: Part, moving: IndexRuns) throws -> Int {
    let range: Range<Int> = try region(of: part).range
    let staying: IndexRuns = .init(moving.gaps(in: range))
    if case .index(let index) = position {
      // To move to `count - 1` means to the end, though a root with descendants then comes to stand earlier.
      guard (0...max(staying.count, range.count - 1)).contains(index) else {
        throw outOfRange("index \(index)", in: part, count: range.count)
      }
      if index < staying.count { return staying.index(at: index) }
    }
    // A slice may end inside a subtree that moves.
    guard case .slice = part else { return range.upperBound }
    return moving.ranges.first { $0.lowerBound < range.upperBound && $0.contains(range.upperBound) }?.upperBound
      ?? range.upperBound
  }
}
