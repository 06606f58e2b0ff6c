/// Turns change sets into batches that a collection view accepts.
///
/// One batch animates best, so it splits only where the rules force it to, into at most three stages:
/// 1. Sections, alone, if rows change in a section that moves.
/// 2. Sections and rows.
/// 3. Reloads. UIKit carries one out as a deletion and an insertion at the same old index, which collides with whatever
///    else the batch has shifted there.
///
/// A view can get out of step with the change sets: when it is attached during a draft, or has moved a row by itself.
/// It is brought back by comparing what it shows with the adapter.
struct BatchPlanner {
  struct Contents {
    let header: JSON?
    let isOutline: Bool
    /// What folded items leave of the adapter's rows. The sections' ranges, and all else here, are ranks among those.
    let shownRows: ShownRows
    let sections: [SectionInfo]
    /// Whether the rows are read on demand, and only for as long as their revision is kept.
    let isLazy: Bool
    let rows: (Range<Int>) -> ViewRows

    fileprivate func section(_ info: SectionInfo) -> ViewSection {
      ViewSection(heading: info.heading, rows: info.isCollapsed ? .held([]) : rows(info.range))
    }
  }

  struct Stage {
    var updates: BatchUpdates
    var sections: [ViewSection]
    var redrawn: [RowPath] = []
  }

  private(set) var header: JSON?
  private(set) var isOutline: Bool
  private(set) var shown: [ViewSection]
  private var shownRows: ShownRows
  private var infos: [SectionInfo]
  /// While the view is out of step, its rows as it last drew them.
  private var drawn: [ViewSection]?
  /// How many of the view's drags the adapter has yet to show. Change sets pass the view by meanwhile.
  private var dragCount: Int = 0
  /// While it is out of step: the rows that it has dragged, and the changes that have passed it by.
  private var drags: [BatchUpdates.Move] = []
  private var missed: [ListChange] = []
  /// Whether the view's rows are not known, as when it has claimed a drag that its data does not allow.
  private var isLost: Bool = false

  init(contents: Contents, isDraft: Bool = false) {
    (header, isOutline, shownRows) = (contents.header, contents.isOutline, contents.shownRows)
    infos = contents.sections
    shown = contents.sections.map(contents.section)
    drawn = isDraft ? shown : nil
  }

  /// The batches that a notice calls for. `contents` is what the adapter shows.
  mutating func stages(for notice: SubscriberTable.Notice, contents: @autoclosure () -> Contents) -> [Stage] {
    switch notice {
    case .error, .event, .caughtUp: return []
    case .dragBegan(let source, let destination):
      (drawn, dragCount) = (drawn ?? shown, dragCount + 1)
      drags.append(BatchUpdates.Move(from: source, to: destination))
      if (try? shown.moveRow(from: source, to: destination)) == nil { isLost = true }
    case .dragEnded: dragCount = max(0, dragCount - 1)
    case .sectionsChanged: if infos != contents().sections { drawn = drawn ?? shown }
    case .change(let change) where drawn == nil: return advance(by: change, to: contents())
    case .change(let change): missed.append(change)
    case .rowsUnknown: (drawn, isLost) = (drawn ?? shown, true)
    case .draftEnded: break
    }
    guard let drawn, dragCount == 0 else { return [] }
    return catchUp(with: contents(), from: drawn)
  }

  private mutating func advance(by change: ListChange, to contents: Contents) -> [Stage] {
    guard let set = shownChangeSet(of: change, to: contents) else {
      isLost = true
      return catchUp(with: contents, from: shown)
    }
    let diff: ViewDiff = ViewDiff(old: infos, new: contents.sections, change: change, shownAs: set)
    let final: [ViewSection] = contents.sections.map { info in
      guard let origin = diff.origins[info.index], diff.rows[info.index] == nil, !contents.isLazy,
        infos[origin].isCollapsed == info.isCollapsed
      else {
        return contents.section(info)
      }
      return ViewSection(heading: info.heading, rows: shown[origin].rows)
    }
    return finish(plan(diff, final: final), at: final, contents: contents)
  }

  /// `nil` if the view has to start afresh.
  private func shownChangeSet(of change: ListChange, to contents: Contents) -> ChangeSet? {
    guard contents.isOutline || isOutline else { return change.changeSet }
    guard let seen = try? ShownChange(change.changeSet, count: change.count, from: shownRows, to: contents.shownRows)
    else { return nil }
    let redrawn: [ChangeSet.Move] = seen.possibleParents.filter { move in
      let section: Int = infos.partitionPoint { $0.range.upperBound > move.from }
      guard section < infos.count, !infos[section].isCollapsed else { return false }
      let old: HeldRow = shown[section].rows[move.from - infos[section].range.lowerBound]
      return old.hasChildren != contents.rows(move.to..<move.to + 1)[0].hasChildren
    }
    return seen.changeSet(updating: redrawn.map(\.to))
  }

  private mutating func catchUp(with contents: Contents, from drawn: [ViewSection]) -> [Stage] {
    let final: [ViewSection] = contents.sections.map(contents.section)
    defer { (self.drawn, drags, missed) = (nil, [], []) }
    // Lazy rows are too many to compare. Unless the adapter has done just what the view did, that starts afresh.
    if exchange(&isLost, with: false) || (contents.isLazy && !showsOnlyItsDrag(contents)) {
      var updates: BatchUpdates = .init()
      (updates.deletedSections, updates.insertedSections) = (Array(shown.indices), Array(final.indices))
      return finish([Stage(updates: updates, sections: final)], at: final, contents: contents)
    }
    var stages: [Stage] =
      contents.isLazy ? [] : plan(ViewDiff(from: shown, to: final), final: final).filter { !$0.updates.isEmpty }
    // A drag redraws no card, and its effect on the cards is in none of these stages.
    let redrawn: [RowPath] = Self.redrawn(from: drawn, to: final, near: contents.isLazy ? drags[0] : nil)
    if stages.isEmpty && !redrawn.isEmpty { stages = [Stage(updates: BatchUpdates(), sections: final)] }
    for number in stages.indices { stages[number].redrawn = number == stages.count - 1 ? redrawn : [] }
    return finish(stages, at: final, contents: contents)
  }

  private mutating func finish(_ planned: [Stage], at final: [ViewSection], contents: Contents) -> [Stage] {
    var stages: [Stage] = planned.filter { !$0.updates.isEmpty || !$0.redrawn.isEmpty }
    if stages.isEmpty && header != contents.header { stages = [Stage(updates: BatchUpdates(), sections: final)] }
    (header, shown, infos) = (contents.header, final, contents.sections)
    (isOutline, shownRows) = (contents.isOutline, contents.shownRows)
    return stages
  }

  private func showsOnlyItsDrag(_ contents: Contents) -> Bool {
    guard !contents.isOutline, drags.count == 1, missed.count <= 1, missed.allSatisfy(\.sectionChanges.isEmpty),
      contents.sections.elementsEqual(
        shown, by: { $0.heading == $1.heading && ($0.isCollapsed ? 0 : $0.count) == $1.rows.count })
    else { return false }
    guard let change = missed.first?.changeSet else { return drags[0].from == drags[0].to }
    let from: Int = infos[drags[0].from.section].range.lowerBound + drags[0].from.row
    let to: Int = contents.sections[drags[0].to.section].range.lowerBound + drags[0].to.row
    return change == ChangeSet(removals: [from], insertions: [to], moves: [ChangeSet.Move(from: from, to: to)])
  }

  /// The new paths of the rows that stand elsewhere on their cards. If one drag is all that has happened, only the row
  /// itself and those at the ends of its two sections are looked at.
  private static func redrawn(from old: [ViewSection], to new: [ViewSection], near drag: BatchUpdates.Move?)
    -> [RowPath]
  {
    func paths(in sections: [ViewSection]) -> [RowPath] {
      let chosen: [Int] = drag.map { [$0.from.section, $0.to.section] } ?? Array(sections.indices)
      let paths: [RowPath] = chosen.flatMap { section in
        let all: Range<Int> = sections[section].rows.indices
        let rows: [Int] = drag.map { Array(all.prefix(2)) + all.suffix(2) + [$0.from.row, $0.to.row] } ?? Array(all)
        return rows.filter(all.contains).map { RowPath(section: section, row: $0) }
      }
      return drag == nil ? paths : Set(paths).sorted()
    }
    func cards(_ sections: [ViewSection]) -> [(id: Key, path: RowPath, position: CardPosition)] {
      paths(in: sections).map { path in
        let rows: ViewRows = sections[path.section].rows
        return (Key(rows[path.row].id), path, CardPosition(row: path.row, count: rows.count))
      }
    }
    let before: [Key: CardPosition] = .init(cards(old).map { ($0.id, $0.position) }) { $1 }
    return cards(new).filter { card in before[card.id].map { $0 != card.position } ?? false }.map(\.path)
  }

  private func plan(_ diff: ViewDiff, final: [ViewSection]) -> [Stage] {
    var updates: BatchUpdates = diff.structure
    var stages: [Stage] = []
    let reloadedSections: [Int] = diff.sections.updates
    // Until it is reloaded, a view goes on showing what it had.
    var beforeReloads: [ViewSection] = final
    for (section, moves) in Dictionary(grouping: updates.isEmpty ? [] : diff.updated, by: \.to.section) {
      beforeReloads[section].rows = final[section].rows.replacing(
        Dictionary(moves.map { ($0.to.row, (shown[$0.from.section].rows, $0.from.row)) }) { $1 })
    }
    for index in reloadedSections {
      guard let origin = diff.origins[index] else { continue }
      beforeReloads[index].heading = shown[origin].heading
      if diff.rows[index] == nil { beforeReloads[index].rows = shown[origin].rows }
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
    var reloads: BatchUpdates = BatchUpdates()
    let isReloaded: Set<Int> = Set(reloadedSections)
    reloads.reloadedSections = reloadedSections
    reloads.reloadedRows = diff.updated.map(\.to).filter { !isReloaded.contains($0.section) }
    return stages + [Stage(updates: reloads, sections: final)]
  }
}
