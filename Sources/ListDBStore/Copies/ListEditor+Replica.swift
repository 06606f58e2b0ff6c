/// Makes a list match what a feed line says of its source.
extension ListEditor {
  func applySnapshot(_ snapshot: FeedLine.Contents) throws {
    let headings: [Heading] = try snapshot.headings() ?? []
    try Reload.run(snapshot.copies, in: .whole, sections: headings.map(\.id), prune: true, editor: self)
    try decorate(from: snapshot, headings: headings)
    try setSlices(snapshot.slices() ?? [])
  }

  func follow(_ change: FeedLine.Contents) throws {
    let fields: Fields = change.fields
    if try fields.bool("dropped") == true { return try drop() }
    // A commit can touch a list that exists neither before nor after it.
    guard try layout.exists || fields.bool("created") == true else { return }
    try ensure(.whole)
    let (removals, insertions): ([Int], [Int]) = (change.removals, change.insertions)
    guard (removals.last ?? -1) < layout.count,
      try layout.count - removals.count + insertions.count == fields.int("count")
    else {
      throw ListEditor.mismatch
    }
    let slices: [SliceInfo] = try change.slices() ?? layout.sliceInfos
    for range in IndexRuns(rows: removals).ranges.reversed() { try takeOut(range) }
    let headings: [Heading]? = try change.headings()
    if let headings {
      let movers: [Int] = fields["sectionChanges"]?["insertions"]?.elements?.compactMap(\.int) ?? []
      try arrangeSections(headings.map(\.id), prune: true, moving: Set(movers))
    }
    try decorate(from: change, headings: headings ?? [])
    try place(change, insertions: insertions, marks: SliceMarks(slices))
    try setSlices(slices)
    guard layout.isOutline else { return }
    let gaps: [Int] = removals.enumerated().map { ChangeSet.index(ofSurvivor: $1 - $0, among: insertions) }
    for index in Set(change.indices + change.indices.map { $0 + 1 } + gaps) where index < layout.count {
      try checkNesting(at: index)
    }
  }

  private static var mismatch: ListDBError { ListDBError(.invalidInput, "this line does not fit the copy's contents") }

  private func decorate(from contents: FeedLine.Contents, headings: [Heading]) throws {
    for heading in headings { try updateSection(heading.id) { $0 = heading } }
    if let header = contents.fields["header"] { try setHeader(header.nonNull) }
  }

  /// Inserts and updates in ascending order. An item goes among the slices as the source's final ranges say.
  private func place(_ change: FeedLine.Contents, insertions: [Int], marks: SliceMarks) throws {
    var insertions: ArraySlice<Int> = insertions[...]
    var run: InsertionRun = InsertionRun(editor: self)
    var next: Spot?
    let items: FeedLine.CopiedItems = change.copies
    for (position, index) in change.indices.enumerated() {
      let item: NewItem = try items.item(at: position)
      try Limits.check(depth: item.depth ?? 0, of: item.id ?? "")
      let nesting: Nesting = .init(parent: item.parent, depth: item.depth ?? 0, isCollapsed: item.isCollapsed == true)
      let section: Key = Key(item.section ?? "")
      let slot: Int = marks.sections[section]?.partitionPoint { $0.index > index } ?? 0
      if insertions.first != index || next?.index != index || next?.section != section || next?.slot != slot {
        try run.flush()
        next = nil
      }
      guard insertions.first == index else {
        guard index >= 0, index < layout.count, try Key(id(at: index)) == Key(item.id ?? "") else {
          throw ListEditor.mismatch
        }
        try update(at: index, to: item.record(allowingEmptyID: true))
        if layout.isOutline || !nesting.isPlain { try setNesting(at: index) { _ in nesting } }
        continue
      }
      insertions.removeFirst()
      let spot: Spot = try next ?? spot(at: index, in: section, preferring: slot)
      try run.add(item.record(allowingEmptyID: true).nested(nesting), at: spot, line: nil)
      next = spot.advanced(by: 1)
    }
    try run.flush()
    guard insertions.isEmpty else { throw ListEditor.mismatch }
  }

  private func spot(at index: Int, in section: Key, preferring slot: Int) throws -> Spot {
    guard let region = layout.region(of: .section(section)), let position = region.section, region.range.touches(index)
    else {
      throw ListEditor.mismatch
    }
    let row: Int = index - region.range.lowerBound
    let ranks: Range<Int> = layout.marks(atRow: row, inSection: position)
    return Spot(section: section, row: row, slot: max(ranks.lowerBound, min(slot, ranks.upperBound)), index: index)
  }

  /// Makes the named slices exactly these. Those that are right already are left alone.
  private func setSlices(_ wanted: [SliceInfo]) throws {
    let current: [SliceInfo] = layout.sliceInfos
    guard current != wanted else { return }
    let marks: SliceMarks = try SliceMarks(wanted)
    let origins: [Int] = matchIDs(old: current.map(\.name), new: wanted.map(\.name))
    let settled: Set<Int> = Set(
      longestIncreasingSubsequence(
        of: zip(origins, wanted).filter { $0 >= 0 && current[$0].range == $1.range }.map(\.0)))
    for keepsSettled in [true, false] {
      for slice in layout.sliceInfos.enumerated().reversed() where !(keepsSettled && settled.contains(slice.offset)) {
        try removeSlice(Key(slice.element.name))
      }
      // Slices that kept their range may still have changed their nesting, and then all are made again.
      guard layout.sliceInfos.map(\.name) == wanted.map(\.name).filter({ layout.sliceHandles[Key($0)] != nil }),
        try addMissingSlices(marks)
      else { continue }
      if layout.sliceInfos == wanted { return }
    }
    throw ListEditor.mismatch
  }

  /// Returns false if the slices that are there do not stand as the marks have them.
  private func addMissingSlices(_ marks: SliceMarks) throws -> Bool {
    for (section, all) in marks.sections {
      guard let region = layout.region(of: .section(section)), let position = region.section else {
        throw ListEditor.mismatch
      }
      let present: [Key] = layout.sections[position].markSlices.map { layout.slices[$0].name }
      guard present == all.map(\.name).filter({ layout.sliceHandles[$0] != nil }) else { return false }
      for (open, mark) in all.enumerated() where layout.sliceHandles[mark.name] == nil {
        // Every mark before `open` that opens a slice is in place by now, and so is its closing mark.
        guard let close = all[(open + 1)...].firstIndex(where: { $0.name == mark.name }) else {
          throw ListEditor.mismatch
        }
        let rows: Range<Int> = (mark.index..<all[close].index).shifted(by: -region.range.lowerBound)
        guard rows.lowerBound >= 0, rows.upperBound <= region.range.count else { throw ListEditor.mismatch }
        try Limits.check(name: mark.name.text, "slice name")
        let inside: Int = all[open..<close].count { layout.sliceHandles[$0.name] != nil }
        try emit(
          .addSlice(SliceSpan(name: mark.name, section: section, rows: rows, open: open, close: open + inside + 1)))
      }
    }
    return true
  }
}

/// Slices, given in order with their depths, as each section's run of opening and closing marks.
private struct SliceMarks {
  private(set) var sections: [Key: [(name: Key, index: Int)]] = [:]

  init(_ slices: [SliceInfo]) throws {
    var unclosed: [SliceInfo] = []
    func close(toDepth depth: Int) {
      while unclosed.count > depth, let slice = unclosed.popLast() {
        sections[Key(slice.section), default: []].append((Key(slice.name), slice.range.upperBound))
      }
    }
    for slice in slices {
      close(toDepth: slice.depth)
      sections[Key(slice.section), default: []].append((Key(slice.name), slice.range.lowerBound))
      unclosed.append(slice)
    }
    close(toDepth: 0)
    guard Set(slices.map { Key($0.name) }).count == slices.count,
      sections.values.allSatisfy({ zip($0, $0.dropFirst()).allSatisfy { $0.index <= $1.index } })
    else { throw ListDBError(.invalidInput, "this line's slices overlap or repeat") }
  }
}
