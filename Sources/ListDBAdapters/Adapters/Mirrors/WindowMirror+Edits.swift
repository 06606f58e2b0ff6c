/// Where edits through a window land. It shows only some rows, so its edges are not the target's.
extension WindowMirror {
  /// Where a row goes that is put before all those that the window shows of a site.
  func front(of site: EditSite) throws -> Int {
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
}

/// Notes the rows that an edit through a window puts down, and keeps them in its sight.
final class WindowArrivals: TransactionObserver {
  /// The ids of those that are new to the list.
  private(set) var newIDs: Set<Key> = []
  /// Those whose section the editor chose. A replacement has its exact place, and a transfer names its section.
  private var landed: [String] = []
  private let window: WindowState

  init(to window: WindowState) { self.window = window }

  func transactionDidApply(_ edit: ResolvedEdit, in list: Key) {
    guard case .insert(_, let records, let motion) = edit, list == Key(window.target.list) else { return }
    if !motion.keepsItem { newIDs.formUnion(records.map { Key($0.id) }) }
    if motion == .plain || motion == .move { landed += records.map(\.id) }
  }

  func transactionWillCommit(_ writer: ListWriter) throws {
    // A query decides the sections of its rows.
    guard window.skipsCollapsed, window.target.isList, try writer.queryText(named: window.target.list) == nil else {
      return
    }
    try writer.edit(window.target.list, keepInSight)
  }

  /// Takes rows that landed in a section that the window skips to the nearest open one: to the end of the one before,
  /// or else to the start of the one after.
  ///
  /// The editor sends a row between two sections to the later one, and knows nothing of what a window hides.
  private func keepInSight(with editor: ListEditor) throws {
    var takenToStart: Int = 0
    for id in landed {
      guard let index = try editor.table.index(of: id, in: editor.layout) else { continue }
      let position: Int = editor.layout.sections.locate(index).position
      let heading: Heading = editor.layout.sections[position].heading
      // A section that has only just been collapsed is still one that the caller saw.
      guard heading.isCollapsed, let seen = window.layout.position(ofSection: heading.id),
        window.layout.sections[seen].heading.isCollapsed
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
