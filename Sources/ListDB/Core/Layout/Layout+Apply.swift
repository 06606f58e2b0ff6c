extension Layout {
  /// Applies an edit, or throws if it does not fit. Edits come from the feed too, so nothing is taken on trust.
  mutating func apply(_ edit: ResolvedEdit) throws {
    try require(exists || edit == .create)
    switch edit {
    case .create:
      try require(!exists)
      exists = true
    case .drop:
      try require(sections.isEmpty && header == nil)
      exists = false
    case .setHeader(_, let new):
      header = new
    case .insert(let spot, let records, _):
      resize(section: try section(at: spot, spanning: 0), slot: spot.slot, by: records.count)
    case .remove(let spot, let records, _):
      resize(section: try section(at: spot, spanning: records.count), slot: spot.slot, by: -records.count)
    case .update(let spot, _, _):
      _ = try section(at: spot, spanning: 1)
    case .witness(let spot, let records):
      _ = try section(at: spot, spanning: records.count)
    case .addSection(let position, let heading):
      try addSection(heading, at: position)
    case .removeSection(let position, let heading):
      try removeSection(heading.id, at: position)
    case .setSection(_, let new):
      sections[try existingSection(new.id)].heading = new
    case .moveSection(let move):
      try require(position(ofSection: move.id) == move.from && sections.indices.contains(move.to))
      try require(move == sectionMove(from: move.from, to: move.to))
      sections.insert(sections.remove(at: move.from), at: move.to)
      reindexSections(from: min(move.from, move.to))
    case .addSlice(let span):
      try addSlice(span)
    case .removeSlice(let span):
      guard let handle = sliceHandles[span.name], self.span(ofSlice: handle) == span else { throw Layout.misfit }
      removeSlice(handle)
    }
  }

  func sectionMove(from: Int, to: Int) -> SectionMove {
    let range: Range<Int> = range(ofSection: from)
    return SectionMove(
      id: sections[from].heading.id, from: from, to: to, start: range.lowerBound,
      newStart: to > from ? counts.sum(before: to + 1) - range.count : counts.sum(before: to), count: range.count)
  }

  /// Gives a section that was just loaded its size, and its marks in order.
  mutating func fill(section position: Int, count: Int, marks: [(name: Key, row: Int)]) throws {
    resize(section: position, slot: 0, by: count)
    var unclosed: [Int] = []
    for (rank, mark) in marks.enumerated() {
      try require((sections[position].markRows.last ?? 0) <= mark.row && mark.row <= count)
      let known: Int? = sliceHandles[mark.name]
      if let known {
        try require(unclosed.popLast() == known)
        slices[known].close = rank
      } else {
        unclosed.append(
          register(Slice(name: mark.name, sectionHandle: sections[position].handle, open: rank, close: rank)))
      }
      sections[position].markRows.append(mark.row)
      sections[position].markSlices.append(known ?? unclosed[unclosed.count - 1])
    }
    try require(unclosed.isEmpty)
  }

  static var misfit: ListDBError { .corrupt("a list's sections, slices and feed do not fit together") }

  private func require(_ condition: Bool) throws { if !condition { throw Layout.misfit } }

  private func existingSection(_ id: Key) throws -> Int {
    guard let position = position(ofSection: id) else { throw Layout.misfit }
    return position
  }

  /// Whether `rows` lies between the mark before `slot` and the mark after it.
  private func fits(_ rows: Range<Int>, slot: Int, inSection position: Int) -> Bool {
    let marks: [Int] = sections[position].markRows
    return slot <= marks.count && (slot == 0 ? 0 : marks[slot - 1]) <= rows.lowerBound
      && rows.upperBound <= (slot == marks.count ? sections[position].count : marks[slot])
  }

  private func section(at spot: Spot, spanning length: Int) throws -> Int {
    let position: Int = try existingSection(spot.section)
    try require(fits(spot.row..<spot.row + length, slot: spot.slot, inSection: position))
    try require(counts.sum(before: position) + spot.row == spot.index)
    return position
  }

  private mutating func resize(section position: Int, slot: Int, by delta: Int) {
    sections[position].count += delta
    counts.add(delta, at: position)
    guard slot < sections[position].markRows.count else { return }
    sections[position].markRows.withUnsafeMutableBufferPointer { rows in
      // In bounds by the guard above. Unchecked, the loop is vectorized.
      for rank in slot..<rows.count { rows[rank] &+= delta }
    }
  }

  private mutating func addSection(_ heading: Heading, at position: Int) throws {
    try require(position <= sections.count && sectionHandles[heading.id] == nil)
    let handle: Int = freeSectionHandles.popLast() ?? sectionPositions.count
    if handle == sectionPositions.count { sectionPositions.append(0) }
    sectionHandles[heading.id] = handle
    sectionPositions[handle] = position
    sections.insert(Section(heading: heading, handle: handle), at: position)
    if position == sections.count - 1 { counts.appendZero() } else { reindexSections(from: position) }
  }

  private mutating func removeSection(_ id: Key, at position: Int) throws {
    try require(try existingSection(id) == position)
    try require(sections[position].count == 0 && sections[position].markRows.isEmpty)
    sectionHandles[id] = nil
    freeSectionHandles.append(sections.remove(at: position).handle)
    if position == sections.count { counts.removeLastZero() } else { reindexSections(from: position) }
  }

  private mutating func reindexSections(from first: Int) {
    for position in first..<sections.count { sectionPositions[sections[position].handle] = position }
    counts = PrefixSums(sections.indices.map { sections[$0].count })
  }

  private mutating func register(_ slice: Slice) -> Int {
    let handle: Int = freeSliceHandles.popLast() ?? slices.count
    if handle == slices.count { slices.append(slice) } else { slices[handle] = slice }
    sliceHandles[slice.name] = handle
    return handle
  }

  private mutating func addSlice(_ span: SliceSpan) throws {
    let position: Int = try existingSection(span.section)
    try require(sliceHandles[span.name] == nil && span.open < span.close)
    try require(fits(span.rows.prefix(0), slot: span.open, inSection: position))
    try require(fits(span.rows.suffix(0), slot: span.close - 1, inSection: position))
    try require(slice(crossing: span.open..<span.close - 1, inSection: position) == nil)
    let handle: Int = register(Slice(name: span.name, sectionHandle: sections[position].handle, open: 0, close: 0))
    for (rank, row) in [(span.open, span.rows.lowerBound), (span.close, span.rows.upperBound)] {
      sections[position].markRows.insert(row, at: rank)
      sections[position].markSlices.insert(handle, at: rank)
    }
    reindexMarks(inSection: position)
  }

  private mutating func removeSlice(_ handle: Int) {
    let slice: Slice = slices[handle]
    let position: Int = sectionPositions[slice.sectionHandle]
    for rank in [slice.close, slice.open] {
      sections[position].markRows.remove(at: rank)
      sections[position].markSlices.remove(at: rank)
    }
    sliceHandles[slice.name] = nil
    freeSliceHandles.append(handle)
    reindexMarks(inSection: position)
  }

  private mutating func reindexMarks(inSection position: Int) {
    let handles: [Int] = sections[position].markSlices
    for rank in handles.indices { slices[handles[rank]].close = rank }
    for rank in handles.indices.reversed() { slices[handles[rank]].open = rank }
  }
}
