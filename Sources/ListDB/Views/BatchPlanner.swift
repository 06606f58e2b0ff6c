/// Turns change sets into batches that a collection view accepts.
///
/// One batch animates best, so it splits only where the rules force it to, into at most three stages:
/// 1. Sections, alone, if rows change in a section that moves.
/// 2. Sections and rows.
/// 3. Reloads, if anything moved or a section must be reloaded.
struct BatchPlanner {
  struct Contents {
    let header: JSON?
    let sections: [SectionInfo]
    let rows: (Range<Int>) -> [HeldRow]
  }

  struct Stage {
    var updates: BatchUpdates
    var sections: [ViewSection]
    var redrawn: [RowPath] = []
  }

  private(set) var header: JSON?
  private(set) var shown: [ViewSection]
  private var infos: [SectionInfo]
  /// Whether the view began from a draft, which the next change set does not start from.
  private var isDraft: Bool

  init(contents: Contents, isDraft: Bool = false) {
    header = contents.header
    infos = contents.sections
    shown = contents.sections.map {
      ViewSection(heading: $0.heading, rows: $0.isCollapsed ? [] : contents.rows($0.range))
    }
    self.isDraft = isDraft
  }

  /// Without a change, it only brings a view back from a draft.
  mutating func advance(by change: ListChange?, to contents: Contents) -> [Stage] {
    guard !isDraft else {
      var updates: BatchUpdates = BatchUpdates()
      (updates.deletedSections, updates.insertedSections) = (Array(shown.indices), Array(contents.sections.indices))
      self = BatchPlanner(contents: contents)
      return [Stage(updates: updates, sections: shown)]
    }
    guard let change else { return [] }
    let diff: ViewDiff = ViewDiff(old: infos, new: contents.sections, change: change)
    let final: [ViewSection] = contents.sections.map { info in
      if let origin = diff.origins[info.index], diff.rows[info.index] == nil {
        return ViewSection(heading: info.heading, rows: shown[origin].rows)
      }
      return ViewSection(heading: info.heading, rows: info.isCollapsed ? [] : contents.rows(info.range))
    }
    var stages: [Stage] = plan(diff, final: final).filter { !$0.updates.isEmpty }
    if stages.isEmpty && header != contents.header { stages = [Stage(updates: BatchUpdates(), sections: final)] }
    (header, shown, infos) = (contents.header, final, contents.sections)
    return stages
  }

  private func plan(_ diff: ViewDiff, final: [ViewSection]) -> [Stage] {
    var updates: BatchUpdates = diff.structure
    var stages: [Stage] = []
    let reloadedSections: [Int] = diff.sections.updates
    let canReloadAtOnce: Bool = updates.movedRows.isEmpty && updates.movedSections.isEmpty && reloadedSections.isEmpty
    // Until it is reloaded, a view goes on showing what it had.
    var beforeReloads: [ViewSection] = final
    if canReloadAtOnce {
      updates.reloadedRows = diff.updated.map(\.from)
    } else {
      for move in diff.updated {
        beforeReloads[move.to.section].rows[move.to.row] = shown[move.from.section].rows[move.from.row]
      }
      for index in reloadedSections {
        beforeReloads[index].heading = diff.origins[index].map { shown[$0].heading } ?? final[index].heading
      }
    }
    if updates.movedSections.contains(where: { diff.rows[$0.to]?.isEmpty == false }) {
      var sectionsOnly: BatchUpdates = BatchUpdates()
      swap(&sectionsOnly.deletedSections, &updates.deletedSections)
      swap(&sectionsOnly.insertedSections, &updates.insertedSections)
      swap(&sectionsOnly.movedSections, &updates.movedSections)
      stages.append(
        Stage(
          updates: sectionsOnly,
          sections: final.indices.map { index in diff.origins[index].map { shown[$0] } ?? final[index] }))
      func renumbered(_ path: RowPath) -> RowPath {
        RowPath(section: diff.destinations[path.section] ?? path.section, row: path.row)
      }
      updates.deletedRows = updates.deletedRows.map(renumbered)
      updates.movedRows = updates.movedRows.map { BatchUpdates.Move(from: renumbered($0.from), to: $0.to) }
    }
    stages.append(Stage(updates: updates, sections: beforeReloads, redrawn: diff.redrawn(old: shown, new: final)))
    guard !canReloadAtOnce else { return stages }
    var reloads: BatchUpdates = BatchUpdates()
    let isReloaded: Set<Int> = Set(reloadedSections)
    reloads.reloadedSections = reloadedSections
    reloads.reloadedRows = diff.updated.map(\.to).filter { !isReloaded.contains($0.section) }
    return stages + [Stage(updates: reloads, sections: final)]
  }
}
