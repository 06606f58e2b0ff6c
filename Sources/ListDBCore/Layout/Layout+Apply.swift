extension Layout {
  /// Applies an edit, or throws if it does not fit. Edits come from the feed too, so nothing is taken on trust.
  package mutating func apply(_ edit: ListEdit<some EditedItem>) throws {
    if case .create = edit {} else { try require(exists, "an edit is to a list that does not exist") }
    switch edit {
    case .create:
      try require(!exists, "a list is created that exists already")
      exists = true
    case .drop:
      try require(sections.isEmpty && header == nil && !isOutline, "a list is dropped before it has been emptied")
      exists = false
    case .setHeader(_, let new):
      header = new
    case .insert(let spot, let records, _):
      sections.resize(at: try section(at: spot, spanning: 0), slot: spot.slot, by: records.count)
    case .remove(let spot, let records, _):
      sections.resize(at: try section(at: spot, spanning: records.count), slot: spot.slot, by: -records.count)
    case .update(let spot, _, _):
      _ = try section(at: spot, spanning: 1)
    case .resize(let spot, let delta):
      sections.resize(at: try section(at: spot, spanning: max(0, -delta)), slot: spot.slot, by: delta)
    case .setOutline(let isSet): isOutline = isSet
    case .rename, .setReferences: break
    case .addSection(let position, let heading):
      try require(position <= sections.count, section: heading.id, "is added past the end, at \(position)")
      try require(self.position(ofSection: heading.id) == nil, section: heading.id, "is added twice")
      sections.insert(heading, at: position)
    case .removeSection(let position, let heading):
      try require(
        try existingSection(heading.id) == position, section: heading.id, "is not at \(position), where it is removed")
      let isEmpty: Bool = sections[position].count == 0 && sections[position].markRows.isEmpty
      try require(isEmpty, section: heading.id, "is removed before it has been emptied")
      sections.remove(at: position)
    case .setSection(_, let new):
      sections.modify(at: try existingSection(new.id)) { $0.heading = new }
    case .moveSection(let move):
      try require(
        existingSection(move.id) == move.from, section: move.id, "is not at \(move.from), where it moves from")
      try require(sections.indices.contains(move.to), section: move.id, "moves past the end, to \(move.to)")
      try require(
        move == sectionMove(from: move.from, to: move.to), section: move.id, "moves with other items than it has")
      sections.move(from: move.from, to: move.to)
    case .addSlice(let span):
      try addSlice(span)
    case .removeSlice(let span):
      guard let handle = sliceHandles[span.name] else {
        throw ListDBError.corrupt("slice \(quoted(span.name.text)) is missing")
      }
      try require(self.span(ofSlice: handle) == span, slice: span.name, "is not where it is removed from")
      removeSlice(handle)
    }
  }

  /// Throws unless an edit of items fits.
  package func check(_ edit: FeedEdit) throws {
    if let (spot, delta) = edit.growth { _ = try section(at: spot, spanning: delta == 0 ? 1 : max(0, -delta)) }
  }

  /// Where a segment begins, and how many items it has.
  func extent(of segment: Segment) throws -> (start: Spot, count: Int) {
    let position: Int = try existingSection(segment.section)
    guard let rows = rows(atSlot: segment.slot, inSection: position) else {
      throw ListDBError.corrupt("section \(quoted(segment.section.text)) has no such place as an edit names")
    }
    let index: Int = sections.start(of: position) + rows.lowerBound
    return (Spot(section: segment.section, row: rows.lowerBound, slot: segment.slot, index: index), rows.count)
  }

  func sectionMove(from: Int, to: Int) -> SectionMove {
    let range: Range<Int> = range(ofSection: from)
    return SectionMove(
      id: sections[from].heading.id, from: from, to: to, start: range.lowerBound,
      newStart: to > from ? sections.start(of: to + 1) - range.count : sections.start(of: to), count: range.count)
  }

  /// Gives a section that was just loaded its size, and its marks in order.
  package mutating func fill(section position: Int, count: Int, marks: [(name: Key, row: Int)]) throws {
    sections.resize(at: position, slot: 0, by: count)
    var unclosed: [Int] = []
    for (rank, mark) in marks.enumerated() {
      let previousRow: Int = sections[position].markRows.last ?? 0
      try require(previousRow <= mark.row && mark.row <= count, slice: mark.name, "reaches past the end of its section")
      let known: Int? = sliceHandles[mark.name]
      if let known {
        try require(unclosed.popLast() == known, slice: mark.name, "partly overlaps another")
        slices[known].close = rank
      } else {
        unclosed.append(
          register(Slice(name: mark.name, sectionHandle: sections[position].handle, open: rank, close: rank)))
      }
      sections.modify(at: position) {
        $0.markRows.append(mark.row)
        $0.markSlices.append(known ?? unclosed[unclosed.count - 1])
      }
    }
    try require(unclosed.isEmpty, section: sections[position].heading.id, "has a slice that never ends")
  }

  private func require(_ condition: Bool, _ cause: @autoclosure () -> String) throws {
    if !condition { throw ListDBError.corrupt(cause()) }
  }

  private func require(_ condition: Bool, section id: Key, _ cause: @autoclosure () -> String) throws {
    try require(condition, "section \(quoted(id.text)) \(cause())")
  }

  private func require(_ condition: Bool, slice name: Key, _ cause: @autoclosure () -> String) throws {
    try require(condition, "slice \(quoted(name.text)) \(cause())")
  }

  func existingSection(_ id: Key) throws -> Int {
    guard let position = position(ofSection: id) else {
      throw ListDBError.corrupt("section \(quoted(id.text)) is missing")
    }
    return position
  }

  /// The rows between the mark before `slot` and the mark after it.
  private func rows(atSlot slot: Int, inSection position: Int) -> Range<Int>? {
    let marks: [Int] = sections[position].markRows
    guard slot <= marks.count else { return nil }
    return (slot == 0 ? 0 : marks[slot - 1])..<(slot == marks.count ? sections[position].count : marks[slot])
  }

  private func fits(_ part: Range<Int>, slot: Int, inSection position: Int) -> Bool {
    guard let all = rows(atSlot: slot, inSection: position) else { return false }
    return all.lowerBound <= part.lowerBound && part.upperBound <= all.upperBound
  }

  private func section(at spot: Spot, spanning length: Int) throws -> Int {
    let position: Int = try existingSection(spot.section)
    let isInBounds: Bool = fits(spot.row..<spot.row + length, slot: spot.slot, inSection: position)
    try require(isInBounds, section: spot.section, "has no such place as an edit names, at row \(spot.row)")
    let index: Int = sections.start(of: position) + spot.row
    try require(
      index == spot.index, section: spot.section, "has its row \(spot.row) at index \(index), not \(spot.index)")
    return position
  }

  private mutating func register(_ slice: Slice) -> Int {
    let handle: Int = freeSliceHandles.popLast() ?? slices.count
    if handle == slices.count { slices.append(slice) } else { slices[handle] = slice }
    sliceHandles[slice.name] = handle
    return handle
  }

  private mutating func addSlice(_ span: SliceSpan) throws {
    let position: Int = try existingSection(span.section)
    try require(sliceHandles[span.name] == nil, slice: span.name, "is added twice")
    try require(span.open < span.close, slice: span.name, "ends before it starts")
    let (startFits, endFits): (Bool, Bool) = (
      fits(span.rows.prefix(0), slot: span.open, inSection: position),
      fits(span.rows.suffix(0), slot: span.close - 1, inSection: position)
    )
    try require(startFits && endFits, slice: span.name, "is added at a place that its section does not have")
    let crossed: Int? = slice(crossing: span.open..<span.close - 1, inSection: position)
    try require(crossed == nil, slice: span.name, "partly overlaps another")
    let handle: Int = register(
      Slice(name: span.name, sectionHandle: sections[position].handle, open: span.open, close: span.close))
    sections.modify(at: position) { section in
      for (rank, row) in [(span.open, span.rows.lowerBound), (span.close, span.rows.upperBound)] {
        section.markRows.insert(row, at: rank)
        section.markSlices.insert(handle, at: rank)
      }
    }
    renumberMarks(of: sections[position], from: span.open)
  }

  private mutating func removeSlice(_ handle: Int) {
    let slice: Slice = slices[handle]
    sections.modify(at: sections.position(ofHandle: slice.sectionHandle)) { section in
      for rank in [slice.close, slice.open] {
        section.markRows.remove(at: rank)
        section.markSlices.remove(at: rank)
      }
    }
    sliceHandles[slice.name] = nil
    freeSliceHandles.append(handle)
    renumberMarks(of: sections[handle: slice.sectionHandle], from: slice.open)
  }

  /// Tells slices the ranks of their marks from `first` on. Those before it have not moved.
  private mutating func renumberMarks(of section: SectionList.Section, from first: Int) {
    let handles: ArraySlice<Int> = section.markSlices[first...]
    for rank in handles.indices { slices[handles[rank]].close = rank }
    for rank in handles.indices.reversed() where slices[handles[rank]].open >= first {
      slices[handles[rank]].open = rank
    }
  }
}
