/// Edits of many items at once: renaming a slice, copying a list, and moving runs.
extension ListEditor {
  package func renameSlice(_ name: Key, to newName: Key) throws {
    guard let span = try region(of: .slice(name)).slice.map(layout.span(ofSlice:)) else { return }
    try emit(.removeSlice(span))
    try emit(
      .addSlice(SliceSpan(name: newName, section: span.section, rows: span.rows, open: span.open, close: span.close)))
  }

  /// Creates this list as the copy of another. O(items).
  package func create(copying original: ListEditor) throws {
    try emit(.create)
    try setHeader(original.layout.header)
    for (position, section) in original.layout.sections.enumerated() {
      try addSection(section.heading, at: nil)
      try original.forEachRun(in: original.layout.range(ofSection: position)) { spot, records in
        // A query's rows may have parents that it lacks.
        let copies: [Record] = original.layout.isOutline ? records : records.map { $0.nested(.top) }
        try emit(.insert(Spot(section: spot.section, row: spot.row, slot: 0, index: spot.index), copies, .plain))
      }
      for span in original.layout.spansToAdd(inSection: position, as: section.heading.id) { try emit(.addSlice(span)) }
    }
  }

  /// Moves the items at some flat indices so that they stand side by side, in the order that they have. An index in
  /// `position` is the one that the first has afterwards. Their descendants go along.
  package func move(_ indices: IndexRuns, to position: Position, in part: Part, into: Part?) throws {
    guard !isOutline(for: position) else { return try move(subtreesOf: indices, to: position, in: part, into: into) }
    if indices.count == 1 { return try move(from: indices.index(at: 0), to: position, in: part, into: into) }
    let ids: [String] = try indices.ranges.flatMap(ids(at:))
    var next: Position = try firstPosition(for: indices, at: position, in: into ?? part)
    for id in ids {
      try move(from: index(of: .id(id), in: .whole), to: next, in: part, into: into)
      next = .after(id)
    }
    // Only a single run can have come back to where it was.
    guard ids.count > 1, indices.ranges.count == 1 else { return }
    if try index(of: .id(ids[0]), in: .whole) == indices.index(at: 0) { mayCancelOut = true }
  }

  /// Inserts the items at some flat indices of another list, side by side and with their descendants.
  package func insert(_ indices: IndexRuns, of source: ListEditor, into part: Part, at position: Position) throws {
    var (unread, read): (ArraySlice<Range<Int>>, ArraySlice<Record>) = (
      try source.subtrees(of: indices).ranges[...], []
    )
    // The depth of the subtree that is being read, and the index behind the last run.
    var (rootDepth, end): (Int, Int) = (.max, 0)
    try insert(into: part, at: position) {
      if read.isEmpty, let range = unread.popFirst() {
        read = try source.run(at: range.lowerBound, atMost: range.count).records[...]
        if read.count < range.count { unread.insert(range.dropFirst(read.count), at: unread.startIndex) }
        if exchange(&end, with: range.lowerBound + read.count) != range.lowerBound { rootDepth = .max }
      }
      guard let record = read.popFirst() else { return nil }
      var item: NewItem = .init(record)
      if record.nesting.depth <= rootDepth { (rootDepth, item.parent) = (record.nesting.depth, nil) }
      return item
    }
  }

  /// Where the first of several items goes while the others still stand in their old places: just behind the last item
  /// that stays in front of it. Items that are in place already then do not move at all.
  private func firstPosition(for moving: IndexRuns, at position: Position, in part: Part) throws -> Position {
    let range: Range<Int> = try region(of: part).range
    guard let first = moving.ranges.first?.lowerBound else { return position }
    let staying: IndexRuns = .init(moving.gaps(in: range))
    let stayingCount: Int = staying.positions(of: range).count
    let countInFront: Int
    switch position {
    case .before, .after, .under: return position
    case .end: countInFront = stayingCount
    case .index(let index): countInFront = index
    }
    guard (0...stayingCount).contains(countInFront) else {
      throw outOfRange(
        "index \(countInFront), for \(counted(range.count - stayingCount, "item")),", in: part, count: range.count)
    }
    let next: Int = countInFront == 0 ? range.lowerBound : staying.index(at: countInFront - 1) + 1
    return .index(next - range.lowerBound - (range.contains(first) && first < next ? 1 : 0))
  }

}
