/// Where edits through a window land. It shows only some rows, so its edges are not the target's.
extension WindowMirror {
  /// Where a row goes that is put before all those that the window shows of a site.
  func frontOfRows(at site: EditSite) throws -> Int {
    let isPartOfTarget: Bool = site.part != target.part
    guard state.range.lowerBound > 0 else {
      guard state.skipsCollapsed, site.part == .whole else { return site.range.lowerBound }
      let firstOpen: SectionInfo? = site.editor.layout.sectionInfos.first { !$0.isCollapsed && $0.count > 0 }
      return firstOpen?.range.lowerBound ?? site.range.lowerBound
    }
    let old: Range<Int> = layout.region(of: site.part)?.range ?? 0..<0
    // Only the section of its first row can begin before the window does.
    if isPartOfTarget && !old.dropFirst().contains(state.firstIndex) { return site.range.lowerBound }
    for row in state.rows { if let index = try site.editor.index(of: row.id, within: site.range) { return index } }
    return min(site.range.upperBound, site.range.lowerBound + state.firstIndex - old.lowerBound)
  }

  /// Takes rows that landed in a section that the window skips to the nearest open one: to the end of the one before,
  /// or else to the start of the one after.
  ///
  /// The editor sends a row between two sections to the later one, and knows nothing of what a window hides.
  func keepInSight(_ ids: [String], with editor: ListEditor) throws {
    guard state.skipsCollapsed, target.isList else { return }
    var takenToStart: Int = 0
    for id in ids {
      guard let index = try editor.table.index(of: id, in: editor.layout) else { continue }
      let position: Int = editor.layout.sections.locate(index).position
      let heading: Heading = editor.layout.sections[position].heading
      // A section that has only just been collapsed is still one that the caller saw.
      guard heading.isCollapsed, let seen = layout.position(ofSection: heading.id),
        layout.sections[seen].heading.isCollapsed
      else { continue }
      func isOpen(_ section: SectionList.Section) -> Bool { !section.heading.isCollapsed }
      if let before = editor.layout.sections[..<position].last(where: isOpen)?.heading.id {
        try editor.move(from: index, to: .end, in: .whole, into: .section(before))
      } else if let after = editor.layout.sections[position...].first(where: isOpen)?.heading.id {
        try editor.move(from: index, to: .index(takenToStart), in: .whole, into: .section(after))
        takenToStart += 1
      }
      editor.mayCancelOut = true
    }
  }
}
