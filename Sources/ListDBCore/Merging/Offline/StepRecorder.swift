/// Records a device's edits as they are made, with all that a merge needs in a list that has changed meanwhile.
///
/// A *step* is one resolved edit of a transaction. Besides its gaps it has what its author meant and the edit alone does not
/// tell: that it appends, that it names a neighbour, or that it goes on with a run of insertions.
package struct StepRecorder {
  package private(set) var steps: [RecordedEdit] = []
  /// The items at the ends of the device's latest insertions, oldest first.
  package private(set) var runEnds: [Key]
  /// How many of those, from the first on, the home has already.
  private var confirmedRunEnds: Int
  /// Whether the steps are to be merged. Otherwise they are only to be taken back, and need no gaps.
  private let isForMerging: Bool
  private var prepared: RecordedEdit?
  private var rename: RenameSpan = .init()

  /// Enough for a few runs that grow by turns.
  private static let runEndLimit: Int = 6

  /// A recorder whose steps serve only to take them back.
  package init() { (runEnds, confirmedRunEnds, isForMerging) = ([], 0, false) }

  package init(goingOnFrom runEnds: [Key], areConfirmed: Bool) {
    (self.runEnds, confirmedRunEnds, isForMerging) = (runEnds, areConfirmed ? runEnds.count : 0, true)
  }

  /// Looks at the list before an edit. The step counts once ``record(_:in:)`` says that it was made.
  package mutating func prepare(for edit: ResolvedEdit, in editor: ListEditor) throws {
    guard isForMerging else { return }
    var step: RecordedEdit = .init(list: Key(editor.name), edit: edit, gaps: [])
    if case .insert(let spot, let records, _) = edit {
      step.gaps = [try gap(forInsertionAt: spot, in: editor)]
      step.section = try Self.section(spot.section, of: editor)
      step.lineage = try Self.lineage(from: records[0].nesting.parent, in: editor)
    } else {
      step.gaps = try RecordedEdit.gaps(
        for: edit, in: editor.layout, subtreeCount: editor.subtreeCount(movedBy: edit), ids: editor.ids(at:))
      if edit.reparenting != nil { step.lineage = try Self.lineage(from: edit.items[1].nesting.parent, in: editor) }
    }
    prepared = step
  }

  package mutating func record(_ edit: ResolvedEdit, in editor: ListEditor) {
    var step: RecordedEdit =
      exchange(&prepared, with: nil) ?? RecordedEdit(list: Key(editor.name), edit: edit, gaps: [])
    guard !rename.contains(edit), !edit.isNotice else { return }
    switch edit {
    case .insert(_, let records, let motion) where motion != .carried:
      // A move keeps its value, so that it can be written again if its item turns out to be gone.
      if !motion.keepsItem { noteRunEnds(of: records) }
    case .rename(let old, _):
      // A title may follow the section's id, and not follow it back. Taking back this step sets it right.
      guard case .section(let id) = old.part else { break }
      let heading: Heading = editor.layout.heading(ofSection: id)
      steps.append(RecordedEdit(list: step.list, edit: .setSection(old: heading, new: heading), gaps: []))
    default: step.edit = edit.withoutUnchangedValues
    }
    steps.append(step)
  }

  package mutating func recordReferences(of list: String, from old: [ListReference], to new: [ListReference]) {
    var step: RecordedEdit = .init(list: Key(list), edit: .setReferences(new), gaps: [])
    step.formerReferences = old
    steps.append(step)
  }

  private func gap(forInsertionAt spot: Spot, in editor: ListEditor) throws -> Gap {
    let requested: Position? = exchange(&editor.requestedPosition, with: nil)
    var gap: Gap = try editor.layout.gap(around: spot.place..<spot.place, in: spot.section, ids: editor.ids(at:))
    func recency(of neighbour: Neighbour?) -> Int? { runEnds.lastIndex { neighbour == .item($0) } }
    let (earlier, later): (Int?, Int?) = (recency(of: gap.before.last), recency(of: gap.after.first))
    let continuesRun: Bool = earlier ?? -1 >= confirmedRunEnds
    switch requested {
    case .after(let id) where gap.before.last == .item(Key(id)): gap.followsAnchor = true
    case .before(let id) where gap.after.first == .item(Key(id)): (gap.followsAnchor, gap.leansForward) = (true, true)
    // The next row is our more recent insertion, so this goes on with a run that is made backwards.
    case _ where later ?? -1 > earlier ?? -1: gap.leansForward = true
    // Keeping to our own unconfirmed row is what keeps two devices' runs from mixing.
    case _ where continuesRun: break
    // An append stays one, behind whatever others have appended.
    case _ where gap.after.isEmpty: return .end
    // These append to a parent's children, and to a slice.
    case .under, .end: gap.leansForward = true
    default: break
    }
    return gap
  }

  private mutating func noteRunEnds(of records: [Record]) {
    runEnds += (records.count > 1 ? [records[0], records[records.count - 1]] : records).map { Key($0.id) }
    let excess: Int = max(0, runEnds.count - Self.runEndLimit)
    runEnds.removeFirst(excess)
    confirmedRunEnds = max(0, confirmedRunEnds - excess)
  }

  /// `nil` for a list's only section, if there is nothing more to it than its id.
  private static func section(_ id: Key, of editor: ListEditor) throws -> (heading: Heading, gap: Gap)? {
    let (position, heading): (Int, Heading) = (try editor.position(ofSection: id), editor.layout.heading(ofSection: id))
    guard editor.layout.sections.count > 1 || heading != Heading(id: id) else { return nil }
    return (heading, editor.layout.gap(beforeSection: position, skipping: position))
  }

  private static func lineage(from parent: String?, in editor: ListEditor) throws -> [String]? {
    var (lineage, next): ([String], String?) = ([], parent)
    while let id = next, lineage.count < Limits.outlineLevels {
      lineage.append(id)
      next = try editor.table.record(id: id)?.nesting.parent
    }
    return lineage.isEmpty ? nil : lineage
  }
}
