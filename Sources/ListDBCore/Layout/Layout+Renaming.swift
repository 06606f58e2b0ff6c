/// The edits by which a list or a section leaves one name and comes under another. They name no item, so their number
/// does not depend on how many there are.
extension Layout {
  /// The edits that make a list of this shape out of nothing.
  package var editsToCreate: [FeedEdit] {
    [.create] + (isOutline ? [.setOutline(true)] : []) + (header.map { [.setHeader(old: nil, new: $0)] } ?? [])
      + sections.indices.flatMap { editsToAdd(sectionAt: $0, as: sections[$0].heading) }
  }

  /// The edits that put a section of another id in the place of one.
  package func editsToRename(sectionAt position: Int, to id: Key) -> [FeedEdit] {
    let old: Heading = sections[position].heading
    return editsToAdd(sectionAt: position, as: old).reversed().map(\.inverse)
      + editsToAdd(sectionAt: position, as: old.renamed(to: id))
  }

  /// A section's slices as they are added, one after another, to a section that has none.
  func spansToAdd(inSection position: Int, as id: Key) -> [SliceSpan] {
    // They open in this order, so each comes behind all that is there but the ends of the slices around it.
    spans(inSection: position).map {
      SliceSpan(name: $0.name, section: id, rows: $0.rows, open: $0.open, close: $0.open + 1)
    }
  }

  private func editsToAdd(sectionAt position: Int, as heading: Heading) -> [FeedEdit] {
    let items: Range<Int> = range(ofSection: position)
    let start: Spot = .init(section: heading.id, row: 0, slot: 0, index: items.lowerBound)
    return [.addSection(position, heading)] + (items.isEmpty ? [] : [.resize(start, by: items.count)])
      + spansToAdd(inSection: position, as: heading.id).map { .addSlice($0) }
  }
}
