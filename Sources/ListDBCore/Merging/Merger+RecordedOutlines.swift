/// Recorded edits in an outline, as an undo applies them. A subtree goes back with whatever descendants it has by then.
///
/// `ListEditor+Subtrees` says what a subtree's move is made of. If `a -b` was moved under `s`, these edits take that back:
///
/// | Edit | What is done with it |
/// |---|---|
/// | `nest` of `a`, if its parent changed | It is kept in `nesting`. Unless the `lift` follows, it was only a change of level |
/// | `lift` of `a` | `a` is put among the `waiting` |
/// | `land` of `a` | The subtree is lifted as it is by now, and `a` lands. The rest is the `landing` |
/// | `land` of `b`, and of each further run | They land. These only tell where the marks of slices stood among the descendants |
///
/// Any other edit first finishes the move.
extension Merger {
  struct SubtreeState {
    /// A change of parent, which the next edit may show to be part of a move.
    var nesting: (item: Edit.Item, parent: String?, edit: Edit)?
    /// The roots that are to move. They stay where they are until they land, so that other edits find their descendants.
    fileprivate var waiting: Set<Clash.Subject> = []
    fileprivate var landing: Landing?
    /// The items that have been put back in another list than they were removed from, with that list.
    fileprivate var relocated: [Clash.Subject: String] = [:]
  }

  /// A subtree whose root has landed.
  fileprivate struct Landing {
    let list: String
    let seat: Seat
    let rows: Range<Int>
    /// The descendants that are still lifted, and where the first of them goes.
    var ids: ArraySlice<String>
    var next: Spot
  }

  /// Does what earlier edits have left undone, unless this one carries it on.
  func finishSubtreeMove(before edit: Edit?) throws {
    guard subtrees.nesting != nil || subtrees.landing != nil, edit?.motion != .carried else { return }
    if var landing = exchange(&subtrees.landing, with: nil) {
      try present.edit(landing.list) { editor in
        try land(landing.ids.count, of: &landing, with: editor)
        try editor.renest(landing.rows, under: landing.seat.parent, at: landing.seat.depth)
      }
    }
    guard let (item, parent, nesting) = subtrees.nesting else { return }
    if case .lift(let items) = edit?.action, items.count == 1, items[0].id.hasSameBytes(as: item.id) { return }
    subtrees.nesting = nil
    try present.edit(nesting.target.list) { try nest(item, under: parent, by: nesting, with: $0) }
  }

  func hasRecordedParent(_ item: Edit.Item, at index: Int, in editor: ListEditor) throws -> Bool {
    try editor.parentage(at: index).isUnder((subtrees.nesting?.item ?? item).base?.nesting.parent)
  }

  /// Returns false for a leaf that stays at the top level, which moves as in a flat list.
  func deferLift(ofSubtree item: Edit.Item, at index: Int, in editor: ListEditor) throws -> Bool {
    // A device's lift has the parent that the item leaves, and so does not tell whether it stays there.
    let mayNest: Bool = policy == .laterWins || item.base?.nesting.parent != nil
    guard try mayNest || editor.depth(at: index) > 0 || editor.subtree(at: index).count > 1 else { return false }
    subtrees.waiting.insert(editor.subject(item.id))
    return true
  }

  func land(_ items: [Edit.Item], inOutlineAt gap: Gap, by edit: Edit, with editor: ListEditor) throws {
    guard edit.motion != .carried else { return try landDescendants(upTo: items[0].id, in: gap, with: editor) }
    var gap: Gap = gap
    for item in items {
      try finishSubtreeMove(before: nil)
      if subtrees.waiting.remove(editor.subject(item.id)) != nil {
        guard try landRoot(item, in: gap, by: edit, with: editor) else { continue }
      } else {
        guard sequence.lifted.contains(editor.subject(item.id)), let near = try spot(of: gap, for: edit, in: editor)
        else { continue }
        try editor.land([item.id], at: seat(under: nil, near: near, in: gap, with: editor).spot, motion: edit.motion)
        sequence.lifted.remove(editor.subject(item.id))
      }
      gap = Gap(before: [.item(Key(item.id))], after: [], offset: gap.offset + 1)
    }
  }

  /// Inserts items in depth-first order, each under the parent that it names.
  func put(_ items: [NewItem], underTheirParentsNear spot: Spot, in gap: Gap, by edit: Edit, with editor: ListEditor)
    throws
  {
    var run: NestedRun?
    for item in items {
      let record: Record = try item.record()
      var parent: String? = item.parent
      if run?.continues(under: parent) != true {
        try run?.flush()
        if let parent, let list = try otherList(holding: parent, than: editor, since: edit.base) {
          try put(item, underParentIn: list, insteadOf: editor, by: edit)
          continue
        }
        guard let above = try findParent(parent, for: record.id, by: edit, in: editor) else { continue }
        let (seat, start): (Seat, Spot) = try seat(under: above.index, near: run?.next ?? spot, in: gap, with: editor)
        (run, parent) = (NestedRun(at: seat, spot: start, editor: editor, motion: edit.motion), seat.parent)
      }
      try run?.add(record, under: parent, isCollapsed: item.isCollapsed == true)
    }
    try run?.flush()
  }

  private func otherList(holding id: String, than editor: ListEditor, since base: Int?) throws -> String? {
    guard let base, try editor.table.index(of: id, in: editor.layout) == nil else { return nil }
    return try subtrees.relocated[editor.subject(id)] ?? listHolding(id, seenIn: editor.name, at: base)
  }

  /// The parent has been moved to that list, so the item follows it, as its last child.
  private func put(_ item: NewItem, underParentIn list: String, insteadOf origin: ListEditor, by edit: Edit) throws {
    let id: String = try item.record().id
    try present.edit(list) { editor in
      guard try editor.table.index(of: id, in: editor.layout) == nil else { return try reportTaken(origin.subject(id)) }
      guard let parent = item.parent, try findParent(parent, for: id, by: edit, in: editor) != nil else { return }
      try editor.insert([item.record()], into: .whole, at: .under(parent))
      try editor.setCollapsed(item.isCollapsed == true, at: editor.index(of: .id(id), in: .whole))
      subtrees.relocated[origin.subject(id)] = list
    }
  }

  /// Removes items whose recorded descendants have gone, or go with them. Any other child is another writer's: it follows its
  /// parent to the list that has that now, and else it is a clash.
  func remove(recorded items: [(index: Int, base: Record?)], by edit: Edit, with editor: ListEditor) throws {
    var doomed: [Range<Int>] = []
    var ids: Set<Key> = []
    var followers: [(id: String, place: Position, list: String)] = []
    for (index, base) in items.sorted(by: { $0.index > $1.index }) {
      let id: String = try editor.id(at: index)
      let children: [String] = try editor.roots(in: editor.subtree(at: index).dropFirst()).map(editor.id(at:))
      if children.contains(where: { !ids.contains(Key($0)) }) {
        if let list = try base.flatMap({ try listThatHas($0, leaving: editor) }) {
          for (rank, child) in children.enumerated().reversed() where !ids.contains(Key(child)) {
            followers.append((child, rank + 1 < children.count ? .before(children[rank + 1]) : .under(id), list))
          }
        } else if try !editWins(despite: .gainedChildren, of: editor.subject(id)) {
          continue
        }
      }
      doomed.append(index..<index + 1)
      ids.insert(Key(id))
    }
    for (id, place, list) in followers {
      let index: Int = try editor.index(of: .id(id), in: .whole)
      try present.move(IndexRuns(rows: [index]), of: editor.name, to: place, into: Target(list: list))
    }
    if !followers.isEmpty {
      doomed = try ids.compactMap { try editor.table.index(of: $0.text, in: editor.layout).map { $0..<$0 + 1 } }
    }
    try editor.remove(doomed, keepingChildren: true, motion: edit.motion)
  }

  /// The other list in which an item that is leaving this one has arrived already.
  private func listThatHas(_ record: Record, leaving editor: ListEditor) throws -> String? {
    guard let list = try arrival(of: record, from: editor.name)?.list, !list.hasSameBytes(as: editor.name) else {
      return nil
    }
    return try present.editor(list).outgoingRecord(id: record.id) == nil ? nil : list
  }

  private func nest(_ item: Edit.Item, under parent: String?, by edit: Edit, with editor: ListEditor) throws {
    let subject: Clash.Subject = editor.subject(item.id)
    guard mayEdit(item.id, in: editor) else { return }
    guard let index = try editor.table.index(of: item.id, in: editor.layout) else {
      return try report(.gone, of: subject)
    }
    let (present, rows): (Nesting, Range<Int>) = try (editor.parentage(at: index), editor.subtree(at: index))
    guard !present.isUnder(parent),
      try present.isUnder(item.base?.nesting.parent) || editWins(despite: .moved, of: subject),
      let above = try findParent(parent, forSubtree: rows, by: edit, in: editor)
    else { return }
    let seat: Seat = try editor.seat(
      near: index, under: above.index, inSection: editor.layout.sections.locate(index).position)
    // It may have come here with an ancestor. But to fetch it from where another writer has put it would undo that move.
    let isFetched: Bool = try !rows.touches(seat.index) && hasMoved(item.id, at: index, since: edit, in: editor)
    guard try !isFetched || editWins(despite: .moved, of: subject) else { return }
    if isFetched || !present.isUnder(item.base?.nesting.parent) { try noteLoss(ofItemAt: index, .moved, in: editor) }
    try editor.move(subtreeAt: index, to: seat)
  }

  /// Returns whether it could land.
  private func landRoot(_ item: Edit.Item, in gap: Gap, by edit: Edit, with editor: ListEditor) throws -> Bool {
    guard let index = try editor.table.index(of: item.id, in: editor.layout),
      case let rows = try editor.subtree(at: index),
      let above = try findParent(item.base?.nesting.parent, forSubtree: rows, by: edit, in: editor)
    else { return false }
    let ids: [String] = try editor.lift(subtree: rows, motion: edit.motion)
    sequence.lifted.formUnion(ids.map(editor.subject))
    let parent: Int? = above.index.map { $0 > index ? $0 - rows.count : $0 }
    let near: Spot =
      try parent.map { try self.spot(of: gap, inSection: editor.section(at: $0), of: editor) }
      ?? self.spot(of: gap, for: edit, in: editor)
      ?? editor.layout.landing(at: index, through: editor.region(of: .whole))
    let (seat, spot): (Seat, Spot) = try seat(under: parent, near: near, in: gap, with: editor)
    try editor.land(ids.prefix(1), at: spot, motion: edit.motion)
    sequence.lifted.remove(editor.subject(item.id))
    subtrees.landing = Landing(
      list: editor.name, seat: seat, rows: ids.indices.shifted(by: spot.index), ids: ids.dropFirst(),
      next: spot.advanced(by: 1))
    return true
  }

  /// Lands the descendants in front of one, and passes the marks of the slices that stood between those and it.
  private func landDescendants(upTo id: String, in gap: Gap, with editor: ListEditor) throws {
    guard !editor.layout.sliceHandles.isEmpty, sequence.lifted.contains(editor.subject(id)),
      var landing = exchange(&subtrees.landing, with: nil)
    else { return }
    defer { subtrees.landing = landing }
    guard let position = landing.ids.firstIndex(where: { $0.hasSameBytes(as: id) }) else { return }
    try land(position - landing.ids.startIndex, of: &landing, with: editor)
    let found: Spot = try spot(of: gap, inSection: landing.next.section, of: editor)
    if found.index == landing.next.index { landing.next = found }
  }

  private func land(_ count: Int, of landing: inout Landing, with editor: ListEditor) throws {
    try editor.land(landing.ids.prefix(count), at: landing.next, motion: .carried)
    sequence.lifted.subtract(landing.ids.prefix(count).map(editor.subject))
    (landing.ids, landing.next) = (landing.ids.dropFirst(count), landing.next.advanced(by: count))
  }

  /// The seat under a parent that is nearest to where a gap was found. It is that very spot if nobody has written since.
  private func seat(under parent: Int?, near spot: Spot, in gap: Gap, with editor: ListEditor) throws -> (
    seat: Seat, spot: Spot
  ) {
    var near: Spot = spot
    if let section = parent.map(editor.section(at:)), section != spot.section {
      near = try self.spot(of: gap, inSection: section, of: editor)
    }
    let seat: Seat = try editor.seat(
      near: near.index, under: parent, inSection: editor.position(ofSection: near.section))
    return (seat, seat.index == near.index ? near : editor.layout.landing(at: seat.index, through: seat.region))
  }

  private func findParent(_ id: String?, forSubtree rows: Range<Int>, by edit: Edit, in editor: ListEditor) throws
    -> Parent?
  {
    let (root, height): (String, Int) = try (
      editor.id(at: rows.lowerBound), editor.greatestDepth(in: rows) - editor.depth(at: rows.lowerBound)
    )
    let found: Parent? = try findParent(id, for: root, height: height, by: edit, in: editor)
    guard let index = found?.index, rows.contains(index) else { return found }
    try report(.doesNotFit, of: editor.subject(root))
    return nil
  }

  /// What an item goes under, or `nil` if a clash keeps it from going. If it wins over its parent's removal, it takes that
  /// one's place.
  private func findParent(_ id: String?, for child: String, height: Int = 0, by edit: Edit, in editor: ListEditor)
    throws -> Parent?
  {
    guard let id else { return .topLevel }
    guard
      let index = try sequence.lifted.contains(editor.subject(id)) ? nil : editor.table.index(of: id, in: editor.layout)
    else {
      guard try editWins(despite: .parentGone(Key(id)), of: editor.subject(child)) else { return nil }
      let grandparent: String? = edit.lineage?.drop { !$0.hasSameBytes(as: id) }.dropFirst().first
      return try findParent(grandparent, for: child, height: height, by: edit, in: editor)
    }
    guard try editor.depth(at: index) + 1 + height >= Limits.outlineLevels else { return Parent(index: index) }
    try report(.doesNotFit, of: editor.subject(child))
    return nil
  }
}

private struct Parent {
  static let topLevel: Parent = .init(index: nil)

  let index: Int?
}
