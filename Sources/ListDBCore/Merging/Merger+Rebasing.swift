/// What the present alone cannot tell: what has been renamed since an edit's base, which list an item has gone to, and
/// where a gap's anchor stood before it left. Without the history, an item that has changed lists counts as gone, and a
/// gap is found by its other neighbours.
extension Merger {
  /// What has been read so far.
  struct History {
    var renames: [Int: [Rename]] = [:]
    /// What the edits so far add, and so had no name at their base.
    var added: Set<Target> = []
    fileprivate var departures: [Key: Departures] = [:]
    fileprivate var arrivals: [Int: [Key: [Arrival]]] = [:]
    var formerParents: [ListAtBase: [Key: String?]] = [:]
  }

  /// The items that last left a list in a commit with another list, as far as the commits in a span of revisions tell.
  fileprivate struct Departures {
    let after: Int
    var through: Int?
    var byID: [Key: (commit: Int, record: Record)] = [:]
  }

  struct ListAtBase: Hashable {
    let list: Key
    let revision: Int
  }

  /// Gaps are followed through at most so many commits, and at most so many that have lost their anchors. Otherwise many
  /// edits on one base would cost their number squared.
  private static let trackingLimit: Int = 1024

  /// The edits of one transaction, as they would have been made on the present. None may have been applied yet.
  package func rebased(_ edits: [Edit]) throws -> [Edit] {
    var edits: [Edit] = try edits.map(renamed)
    var anchors: [ListAtBase: Set<Key>] = [:]
    for edit in edits {
      guard case .gap(let gap) = edit.place, case .item(let id) = gap.anchor, let base = edit.base else { continue }
      anchors[ListAtBase(list: Key(edit.target.list), revision: base), default: []].insert(id)
    }
    var displacements: [ListAtBase: Displacement] = [:]
    for (list, ids) in anchors { displacements[list] = try displacement(in: list, anchors: ids) }
    // What an earlier edit puts in its place is there, whatever others did with it.
    var placed: Set<Key> = []
    for number in displacements.isEmpty ? 0..<0 : edits.indices {
      let edit: Edit = edits[number]
      if case .gap(let gap) = edit.place, let base = edit.base,
        let displacement = displacements[ListAtBase(list: Key(edit.target.list), revision: base)],
        try !hasMovedWithParent(edit, among: displacement)
      {
        edits[number].place = .gap(try rebased(gap, in: edit.target, after: displacement, placed: placed))
      }
      switch edit.action {
      case .insert, .move: placed.formUnion(edit.itemIDs.map(Key.init))
      default: break
      }
    }
    return edits
  }

  /// The edit under the names that its targets have now.
  func renamed(_ edit: Edit) throws -> Edit {
    var edit: Edit = edit
    let seen: Target = edit.target
    switch edit.action {
    case .create, .addSection: history.added.insert(seen)
    case .rename(let name): history.added.insert(try seen.named(name))
    case .move(let items, let origin, let base):
      edit.action = .move(items, from: try presentName(of: origin, seenAt: base), base: base)
    default: break
    }
    edit.target = try presentName(of: seen, seenAt: edit.base)
    return edit
  }

  /// The list that has an item which is no longer where it was seen: a query's source, or the list that it was moved to.
  func listHolding(_ id: String, seenIn list: String, at base: Int) throws -> String? {
    var (list, revision): (String, Int) = (try present.source(ofQuery: list) ?? list, base)
    while case let editor = try present.editor(list), try editor.table.index(of: id, in: editor.layout) == nil {
      guard let (commit, record) = try departures(from: list, after: revision).byID[Key(id)], commit > revision else {
        return nil
      }
      if history.arrivals[commit] == nil {
        history.arrivals[commit] = Dictionary(grouping: try present.arrivals(inCommit: commit)) { Key($0.record.id) }
      }
      guard let next = history.arrivals[commit]?[Key(id)]?.last(where: { $0.record.hasSameContent(as: record) }) else {
        return nil
      }
      (list, revision) = (try Target(list: next.list).following(renames(after: commit)).list, commit)
    }
    return list
  }

  func presentName(of target: Target, seenAt base: Int?) throws -> Target {
    guard let base, case let renames = try renames(after: base), !renames.isEmpty,
      !history.added.contains(Target(list: target.list))
    else { return target }
    return target.following(history.added.contains(target) ? renames.filter(\.old.isList) : renames)
  }

  private func renames(after revision: Int) throws -> [Rename] {
    if let known = history.renames[revision] { return known }
    let renames: [Rename] = try present.renames(after: revision)
    history.renames[revision] = renames
    return renames
  }

  /// A device's many edits share this, so it reads only the commits that it has not read before.
  private func departures(from list: String, after revision: Int) throws -> Departures {
    var known: Departures =
      history.departures.removeValue(forKey: Key(list)).flatMap { $0.after <= revision ? $0 : nil }
      ?? Departures(after: revision)
    if known.through != present.revision {
      try present.forEachEdit(of: list, after: known.through ?? revision, commitLimit: .max) { edit, sharedCommit in
        guard case .remove(_, let records, .plain) = edit else { return }
        for record in records { known.byID[Key(record.id)] = sharedCommit.map { ($0, record) } }
      }
      known.through = present.revision
    }
    history.departures[Key(list)] = known
    return known
  }

  /// `nil` if no row is known to have left its place.
  private func displacement(in list: ListAtBase, anchors: Set<Key>) throws -> Displacement? {
    var (ids, vacancies): (Set<Key>, [(anchor: Key, at: Displacement.Vacancy)]) = ([], [])
    try present.forEachEdit(of: list.list.text, after: list.revision, commitLimit: Self.trackingLimit) { edit, _ in
      guard let (spot, delta) = edit.growth, delta != 0 else { return }
      for number in vacancies.indices
      where vacancies[number].at.row > spot.row && vacancies[number].at.section == spot.section {
        vacancies[number].at.row = max(spot.row, vacancies[number].at.row + delta)
      }
      guard case .remove(_, let records, _) = edit else { return }
      for id in records.map({ Key($0.id) }) where ids.insert(id).inserted && anchors.contains(id) {
        if vacancies.count < Self.trackingLimit { vacancies.append((id, (spot.section, spot.row))) }
      }
    }
    return ids.isEmpty ? nil : Displacement(ids: ids, vacancies: Dictionary(uniqueKeysWithValues: vacancies))
  }

  /// Whether a gap is among the children of an item that has moved, and has taken them along.
  private func hasMovedWithParent(_ edit: Edit, among displacement: Displacement) throws -> Bool {
    guard let parent = edit.lineage?.first, displacement.ids.contains(Key(parent)) else { return false }
    return try present.editor(edit.target.list).outgoingRecord(id: parent) != nil
  }

  /// A gap whose anchor has left gets the neighbours that its vacancy has. Any other loses the neighbours that have left.
  private func rebased(_ gap: Gap, in target: Target, after displacement: Displacement, placed: Set<Key>) throws -> Gap
  {
    func hasStayed(_ neighbour: Neighbour) -> Bool {
      if case .item(let id) = neighbour { !displacement.ids.contains(id) || placed.contains(id) } else { true }
    }
    guard case .item(let anchor) = gap.anchor, !hasStayed(.item(anchor)) else {
      return Gap(
        before: gap.before.filter(hasStayed), after: gap.after.filter(hasStayed), offset: gap.offset,
        leansForward: gap.leansForward)
    }
    let editor: ListEditor = try present.editor(target.list)
    // If its section has been renamed, all its rows count as displaced, and none has really moved.
    guard let vacancy = displacement.vacancies[anchor], let range = editor.layout.region(of: target.part)?.range,
      let section = editor.layout.region(of: .section(vacancy.section))?.range
    else { return gap }
    var index: Int = min(max(section.lowerBound + vacancy.row, range.lowerBound), range.upperBound)
    // The anchor may have been put back, as by an undo.
    if gap.before.last == .item(anchor), try editor.index(of: anchor.text, within: range) == index { index += 1 }
    func neighbours(at indices: Range<Int>) throws -> [Neighbour] {
      try editor.ids(at: indices.clamped(to: range)).map { .item(Key($0)) }
    }
    let start: [Neighbour] = index - range.lowerBound < Gap.reach ? [.start] : []
    return try Gap(
      before: start + neighbours(at: index - Gap.reach..<index), after: neighbours(at: index..<index + Gap.reach),
      offset: index - range.lowerBound, leansForward: gap.leansForward)
  }
}

/// The rows of a list that have been moved or removed since some revision.
private struct Displacement {
  /// The place between two rows that an item has left, as that stands now.
  typealias Vacancy = (section: Key, row: Int)

  let ids: Set<Key>
  /// Of those that are some gap's anchor.
  let vacancies: [Key: Vacancy]
}
