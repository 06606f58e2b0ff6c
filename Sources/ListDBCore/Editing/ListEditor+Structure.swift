extension ListEditor {
  /// Creates the list, and the section, that a target names.
  package func ensure(_ part: Part) throws {
    switch part {
    case .whole:
      if !layout.exists { try emit(.create) }
    case .section(let id):
      guard layout.position(ofSection: id) == nil else { return }
      if !takesAnyID, let twin = id.text.otherUUIDCase, layout.position(ofSection: Key(twin)) != nil {
        // Whoever follows the one would never see what went into the other.
        throw ListDBError(
          .invalidInput, "list \(quoted(name)) spells this section \(quoted(twin)), and a section's id goes by its case"
        )
      }
      try addSection(Heading(id: id), at: nil)
    case .slice:
      _ = try region(of: part)
    }
  }

  package func drop() throws {
    try refuseIfQuery()
    _ = try region(of: .whole)
    for section in layout.sections.map(\.heading.id).reversed() { try removeSection(section) }
    try setHeader(nil)
    try dropEmptied()
  }

  func dropEmptied() throws {
    if layout.isOutline { try emit(.setOutline(false)) }
    try emit(.drop)
  }

  package func setHeader(_ header: JSON?) throws {
    try Limits.check(value: header)
    _ = try region(of: .whole)
    if layout.header != header { try emit(.setHeader(old: layout.header, new: header)) }
  }

  package func addSection(_ heading: Heading, at position: Int?) throws {
    try heading.validate()
    guard layout.position(ofSection: heading.id) == nil else {
      throw ListDBError(.alreadyExists, "list \(quoted(name)) already has a section \(quoted(heading.id.text))")
    }
    try check(sectionIndex: position ?? 0, limit: layout.sections.count)
    try ensure(.whole)
    try emit(.addSection(position ?? layout.sections.count, heading))
  }

  package func updateSection(_ id: Key, _ change: (inout Heading) -> Void) throws {
    let old: Heading = layout.sections[try position(ofSection: id)].heading
    var new: Heading = old
    change(&new)
    try new.validate()
    if new != old { try emit(.setSection(old: old, new: new)) }
  }

  package func moveSection(_ id: Key, to destination: Int) throws {
    let source: Int = try position(ofSection: id)
    try check(sectionIndex: destination, limit: layout.sections.count - 1)
    if source != destination { try emit(.moveSection(layout.sectionMove(from: source, to: destination))) }
  }

  package func removeSection(_ id: Key) throws {
    try refuseIfQuery()
    let position: Int = try position(ofSection: id)
    try takeOut(layout.range(ofSection: position))
    try removeSlices(inSection: position)
    try emit(.removeSection(position, layout.sections[position].heading))
  }

  /// Moves a section, or adds it, to just before the one that is now at `next`.
  package func placeSection(_ id: Key, before next: Int) throws {
    guard let current = layout.position(ofSection: id) else { return try addSection(Heading(id: id), at: next) }
    try moveSection(id, to: current < next ? next - 1 : next)
  }

  /// Puts these sections in this order with the fewest moves, adding those that are missing. Others stay or go.
  /// `moving` holds positions in `order` of sections that should be the ones to move.
  package func arrangeSections(_ order: [Key], prune: Bool, moving: Set<Int> = []) throws {
    if prune {
      let wanted: Set<Key> = Set(order)
      for id in layout.sections.map(\.heading.id).reversed() where !wanted.contains(id) { try removeSection(id) }
    }
    let candidates: [Key] = order.indices.filter { !moving.contains($0) }.map { order[$0] }
    let settled: [Key] = longestIncreasingSubsequence(of: candidates.compactMap(layout.position(ofSection:)))
      .map { layout.sections[$0].heading.id }
    let isSettled: Set<Key> = Set(settled)
    var next: Int = settled.first.flatMap(layout.position(ofSection:)) ?? layout.sections.count
    for id in order {
      if !isSettled.contains(id) { try placeSection(id, before: next) }
      next = try position(ofSection: id) + 1
    }
  }

  /// Makes a named slice over flat indices that lie within `part`.
  package func addSlice(_ slice: Key, over range: Range<Int>, through part: Part) throws {
    try Limits.check(name: slice.text, "slice name")
    guard layout.sliceHandles[slice] == nil else {
      throw ListDBError(.alreadyExists, "list \(quoted(name)) already has a slice \(quoted(slice.text))")
    }
    let region: Layout.Region = try region(of: part)
    if layout.sections.isEmpty { try ensure(.section(Key(""))) }
    try emit(.addSlice(layout.newSpan(named: slice, over: range, through: region)))
  }

  package func removeSlice(_ slice: Key) throws {
    if let handle = try region(of: .slice(slice)).slice { try emit(.removeSlice(layout.span(ofSlice: handle))) }
  }

  func removeSlices(inSection position: Int) throws {
    for span in layout.spans(inSection: position).reversed() { try removeSlice(span.name) }
  }

  package func position(ofSection id: Key) throws -> Int { try region(of: .section(id)).section ?? 0 }

  private func check(sectionIndex index: Int, limit: Int) throws {
    guard index >= 0 && index <= limit else {
      throw ListDBError(
        .outOfRange,
        "section index \(index) is out of range: \(quoted(name)) has \(counted(layout.sections.count, "section"))")
    }
  }
}
