/// What a copy's lists have on top of the home's. It is kept in memory, and is read from the outbox again whenever that has changed
/// behind its back.
///
/// With it, a commit of the home's that keeps clear of the waiting edits is shown at once, with its indices translated past them. Such a
/// commit is *deferred* only in that its own lines are kept, and the next ``Rebase`` follows those exactly.
final class Overlay {
  private struct List {
    var alignment: Alignment = .init()
    var updatedIDs: Set<Key> = []
    /// Whether an edit has done more to it than indices can tell.
    var needsRebase: Bool = false
  }

  /// The size of the deferred commits.
  var deferredBytes: Int = 0
  /// The ``OutboxState/version`` and the last edit that it has.
  var version: Int
  private var last: OutboxTable.Row?
  private var lists: [Key: List] = [:]

  private init(version: Int) { self.version = version }

  /// `known` with any later edits, or a new one.
  static func current(_ known: Overlay?, of table: OutboxTable, in state: OutboxState) throws -> Overlay {
    var (overlay, commits): (Overlay, [OutboxTable.DeferredCommit]) = (Overlay(version: state.version), [])
    if let known, known.version == state.version, let last = known.last,
      try table.row(last.number)?.digest == last.digest
    {
      overlay = known
    } else {
      commits = try table.deferredCommits()
    }
    let (start, last): (Int, OutboxTable.Row?) = (overlay.last?.number ?? state.rebased, try table.last())
    for layer in Layer.all(editsAfter: start, through: last?.number ?? start, commits: commits) {
      switch layer {
      case .edit(let number): try [RecordedEdit](effect: table.effect(number)["steps"]).forEach(overlay.add)
      case .commit(let commit):
        overlay.deferredBytes += commit.bytes
        let isOwn: Bool = try table.effect(of: commit).isNull
        for change in try table.lines(of: commit).elements?.map(FeedLine.Contents.reading) ?? [] {
          if isOwn { try overlay.noteConfirmedEdit(change) } else { _ = try overlay.translate(change, in: nil) }
        }
      }
    }
    overlay.last = last
    return overlay
  }

  func covers(_ list: Key) -> Bool { lists[list] != nil }

  /// Notes the home's change by one of the edits, which is shown already.
  func noteConfirmedEdit(_ change: FeedLine.Contents) throws {
    let list: Key = try change.list()
    for range in IndexRuns(rows: change.removals).ranges.reversed() { lists[list]?.alignment.remove(range, on: .home) }
    for range in IndexRuns(rows: change.insertions).ranges {
      lists[list]?.alignment.insert(range.count, at: range.lowerBound, on: .home)
    }
  }

  /// Restates a change of the home's in the indices of the list that is shown. After `nil`, which says that it comes near an edit,
  /// the overlay is of no more use. There is no editor for a change that has been shown before.
  func translate(_ change: FeedLine.Contents, in editor: ListEditor?) throws -> FeedLine.Contents? {
    let name: Key = try change.list()
    guard var list = lists.removeValue(forKey: name), !list.needsRebase, !change.changesStructure else { return nil }
    defer { lists[name] = list }
    let shown: FeedLine.Contents = .init()
    var removals: [Int] = []
    for index in change.removals.reversed() {
      guard let own = list.alignment.removeOnBothSides(at: index), own < editor?.layout.count ?? .max,
        try editor.map({ !list.updatedIDs.contains(Key(try $0.id(at: own))) }) ?? true
      else { return nil }
      removals.append(own)
    }
    var (coming, insertions): (ArraySlice<Int>, [Int]) = (change.insertions[...], [])
    for (position, index) in change.indices.enumerated() {
      if coming.first == index {
        coming.removeFirst()
        guard let own = list.alignment.insertOnBothSides(at: index) else { return nil }
        insertions.append(own)
        shown.indices.append(own)
      } else {
        // In an outline an update may give a row another parent, and with it the rows behind.
        guard index >= 0, index < 1 << 40, let own = list.alignment.deviceIndex(ofRow: index),
          !list.updatedIDs.contains(Key(try change.copies.item(at: position).id ?? "")),
          change.fields["outline"] != true || list.alignment.deviceIndex(ofGap: index + 1) != nil
        else { return nil }
        shown.indices.append(own)
      }
    }
    var slices: [JSON] = []
    for slice in try change.slices() ?? [] {
      guard let start = list.alignment.deviceIndex(ofGap: slice.range.lowerBound),
        let end = list.alignment.deviceIndex(ofGap: slice.range.upperBound)
      else { return nil }
      slices.append(SliceInfo(name: slice.name, section: slice.section, range: start..<end, depth: slice.depth).json)
    }
    let count: Int = (editor?.layout.count ?? 0) - removals.count + insertions.count
    (shown.items, shown.arrays) = (change.items, ["removals": removals.reversed(), "insertions": insertions])
    // Of two members with one key, the later counts.
    shown.members =
      change.members + [("count", JSON(int: count))]
      + (change.fields["slices"] == nil ? [] : [("slices", JSON(elements: slices))])
    return shown
  }

  private func add(_ step: RecordedEdit) {
    var list: List = lists.removeValue(forKey: step.list) ?? List()
    switch step.edit {
    case .insert(let spot, let records, _): list.alignment.insert(records.count, at: spot.index, on: .device)
    case .remove(let spot, let records, _): list.alignment.remove(records.indices.shifted(by: spot.index), on: .device)
    case .update(_, let old, let new) where old.nesting == new.nesting: list.updatedIDs.insert(Key(old.id))
    case .update(let spot, _, _):
      list.alignment.remove(spot.index..<spot.index + 1, on: .device)
      list.alignment.insert(1, at: spot.index, on: .device)
    case .setHeader, .addSection, .setSection: break
    case .rename(_, let new) where new.isList:
      lists[Key(new.list), default: List()].needsRebase = true
      list.needsRebase = true
    default: list.needsRebase = true
    }
    lists[step.list] = list
  }
}
