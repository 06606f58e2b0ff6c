/// Part of a target at one revision, and the way to bring it to the latest.
package struct WindowState: Sendable {
  /// How far a refresh is to go.
  package enum Goal {
    /// To the latest commit, and under the name that the target had. That is what a feed does.
    case latest
    /// To a commit that is known to follow on from the window's. It may go further if reading the past would be costly.
    case commit(Cursor, orLatest: Bool)
    /// To the latest commit, trusting none of its rows.
    case reset
  }

  /// What a refresh is to do besides catching up.
  package struct Request {
    /// The extent to move to, before any pages are turned.
    var extent: WindowExtent?
    package var pages: [WindowPaging.Page] = []
    package var goal: Goal = .latest
    /// The rows that edits through the window inserted.
    package var arrivals: Set<Key> = []

    package init(extent: WindowExtent? = nil) { self.extent = extent }
  }

  package private(set) var target: Target
  private var extent: WindowExtent
  /// Once it is set, it places the window instead of `extent`.
  private var paging: WindowPaging?
  /// Whether the items that a folded section or item hides are left out, as if they were not in the target.
  package let skipsCollapsed: Bool
  package private(set) var cursor: Cursor?
  package private(set) var listRevision: Int = 0
  package private(set) var layout: Layout = Layout()
  /// With flat indices.
  package private(set) var rows: [StoredItem] = []
  /// Where the rows stand among the `total` that the window could show.
  package private(set) var range: Range<Int> = 0..<0
  package private(set) var total: Int = 0
  /// The flat index at which its rows begin, or would.
  package private(set) var firstIndex: Int = 0
  /// If it skips an outline's folded rows, how many each of its sections has left.
  private var shownCounts: [Int]?

  /// Past this, reading the rows afresh is cheaper than following the feed.
  private static let foldLimit: Int = 256
  /// Each step behind the latest commit costs all the commits since, so past this it goes straight there.
  private static let lagLimit: Int = 32

  package init(store: ListStore, target: Target, extent: WindowExtent, skipsCollapsed: Bool) throws {
    self.target = target
    self.extent = extent
    self.skipsCollapsed = skipsCollapsed
    _ = try store.readOnTime { session, _ in try refresh(in: session) }
  }

  /// Every section of the target, with its range among the rows that the window could show.
  package var sections: [SectionInfo] {
    var start: Int = 0
    return layout.sections(in: target.part, range: layout.indices(of: target.part)).map { section in
      let count: Int = skipsCollapsed && section.isCollapsed ? 0 : shownCounts?[section.index] ?? section.count
      defer { start += count }
      return SectionInfo(index: section.index, range: start..<start + count, heading: section.heading)
    }
  }

  package var hasPaged: Bool { paging != nil }

  /// The window after doing what is asked, with the change that leads there.
  package func refreshed(in store: ListStore, _ request: Request = .init()) throws -> (
    state: WindowState, change: ListChange?
  ) {
    // A read can still fail as it ends, so it works on a copy.
    var next: WindowState = self
    func refresh(in session: Session) throws -> ListChange? { try next.refresh(in: session, request) }
    // An adapter's window mostly follows an edit of this process's, which the connection that writes has in its caches.
    let change: ListChange? =
      if case .commit = request.goal { try store.sessions.readOnWriter(refresh) } else {
        try store.readOnTime(forFollower: true) { session, _ in try refresh(in: session) }
      }
    return (next, change)
  }

  /// Only rows that enter from outside are read.
  private mutating func refresh(in session: Session, _ request: Request = .init()) throws -> ListChange? {
    let extentChanged: Bool = request.extent != nil || !request.pages.isEmpty
    try session.refresh()
    var (isReset, followsRenames, stop): (Bool, Bool, Cursor?) = (true, true, nil)
    switch request.goal {
    case .latest:
      guard cursor != session.head.cursor || extentChanged else { return nil }
      (isReset, followsRenames) = (try cursor.map { try session.feed.resolve($0) == nil } ?? false, false)
    case .commit(let goal, let orLatest):
      isReset = try goal != session.head.cursor && session.feed.resolve(goal) == nil
      if !orLatest && goal.revision >= cursor?.revision ?? 0 { stop = goal }
    case .reset: break
    }
    var (next, reader): (WindowState, ListReader) = (self, try ListReader(session: session))
    let isTouched: Bool = try isReset || cursor == nil || reader.revision(of: target.list) != listRevision
    if isTouched && followsRenames, let cursor {
      next.target = try target.following(reader.renames(after: cursor.revision))
    }
    var commits: [Commit]? =
      isReset || cursor == nil || Key(next.target.list) != Key(target.list)
      ? nil
      : try session.commits(of: session.list(target.list), after: listRevision) {
        $1 <= Self.foldLimit && $0.lastChunk.count < 1 << 14 && $0.chunkCount == 0
      }
    if let stop, next.target == target, let later = commits?.filter({ $0.revision > stop.revision }).count,
      (1...Self.lagLimit).contains(later)
    {
      commits?.removeLast(later)
      reader = try ListReader(session: session, atRevision: stop.revision)
    }
    next.cursor = reader.cursor
    guard isTouched && commits?.isEmpty != true || extentChanged else {
      self = next
      return nil
    }
    let editor: ListEditor = try reader.editor(next.target.list)
    let effect: NetEffect? = try commits.map { try fold($0, in: session) }
    (next.listRevision, next.layout) = (try reader.revision(of: next.target.list, shownAt: listRevision), editor.layout)
    let showable: ShowableRows = try .init(of: next.target.part, in: editor, skippingCollapsed: skipsCollapsed)
    try next.place(request, from: self, among: showable, in: editor, after: effect)
    next.shownCounts = skipsCollapsed && next.layout.isOutline ? try next.countShownRows(in: editor) : nil
    let wanted: [Range<Int>] = try showable.flatIndices(of: next.range)
    next.firstIndex =
      try (wanted.first ?? showable.flatIndices(of: (0..<1).shifted(by: next.range.lowerBound)).first)?.lowerBound
      ?? showable.end
    let (rows, local): ([StoredItem], NetEffect) = try gather(wanted, from: editor, after: effect)
    next.rows = rows

    var info: CommitInfo = CommitInfo(cursor: Cursor(revision: next.listRevision), process: CommitInfo.thisProcess)
    if isTouched {
      info =
        try commits?.last?.info ?? session.feed.soundCommit(next.listRevision)?.info
        ?? CommitInfo(cursor: session.head.cursor)
    }
    let whole: NetEffect = effect ?? NetEffect(old: [], oldLayout: layout, new: [], newLayout: next.layout)
    var merged: NetEffect = whole
    (merged.old, merged.new, merged.stayed) = (local.old, local.new, local.stayed)
    let changes: NetEffect.Changes = merged.changes(
      from: self.rows.indices, to: rows.indices, spansSections: target.isList)
    var change: ListChange? = whole.change(
      of: next.target, with: changes, count: next.layout.region(of: next.target.part).map { _ in rows.count },
      existed: layout.region(of: target.part) != nil, layout: next.layout, info: info)
    if change == nil && (isReset || next.total != total) {
      change = ListChange(target: next.target, info: info, count: rows.count)
    }
    change?.isReset = isReset
    change?.totalCount = next.total
    self = next
    return isTouched || !changes.set.isEmpty ? change : nil
  }

  private func countShownRows(in editor: ListEditor) throws -> [Int] {
    let range: Range<Int> = layout.indices(of: target.part)
    return try layout.sections(in: target.part, range: range).map {
      try editor.shownCount(in: $0.range.shifted(by: range.lowerBound))
    }
  }

  private func fold(_ commits: [Commit], in session: Session) throws -> NetEffect {
    var layout: Layout = layout
    var tracker: ChangeTracker = .init(from: layout, watching: Watch([.whole]))
    for commit in commits {
      try session.feed.forEachEdit(of: commit) { if $0 == Key(target.list) { try tracker.apply($1, to: &layout) } }
    }
    return try tracker.finishUnlisted(at: layout)
  }

  /// Settles `range` and `total` for the new layout.
  private mutating func place(
    _ request: Request, from old: WindowState, among showable: ShowableRows, in editor: ListEditor,
    after effect: NetEffect?
  ) throws {
    total = showable.count
    if let new = request.extent {
      (extent, paging) = (new, nil)
    } else if paging == nil && !request.pages.isEmpty {
      paging = WindowPaging(extent: extent, count: rows.count)
    }
    if var paging {
      let survivors: [WindowPaging.Survivor] = try survivors(and: request.arrivals, in: editor, after: effect)
        .filter { try showable.contains($0.index) }
        .map { WindowPaging.Survivor(index: try showable.position(of: $0.index), fate: $0.fate) }
      let vacancy: Int = try showable.position(of: effect?.newIndex(ofUntouched: old.firstIndex) ?? old.firstIndex)
      range = paging.follow(
        survivors, vacancy: vacancy, from: WindowPaging.Before(range: old.range, total: old.total), total: total,
        then: request.pages.first)
      self.paging = paging
    } else {
      range = extent.rows(total: total, anchorIndex: try findAnchor(among: showable, in: editor, after: effect))
    }
    for page in request.pages {
      var paging: WindowPaging = paging ?? .init(extent: extent, count: range.count)
      range = paging.turn(page, from: range, total: total)
      self.paging = paging
    }
  }

  /// Where the extent's offsets count from. An item that is gone hands over to the one that took its place.
  private mutating func findAnchor(among showable: ShowableRows, in editor: ListEditor, after effect: NetEffect?) throws
    -> Int
  {
    guard case .item(var id, let last) = extent.anchor else {
      if case .end = extent.anchor { return total }
      return 0
    }
    let whole: Range<Int> = layout.indices(of: target.part)
    var index: Int? = try editor.index(of: id, within: whole)
    if index == nil {
      guard let last else { throw ListEditor.missing(id, in: target) }
      let mapped: Int = effect.map { $0.newIndex(ofUntouched: last) } ?? last
      index = max(whole.lowerBound, min(mapped, whole.upperBound - 1))
      if let index, !whole.isEmpty { id = try editor.item(at: index).record.id }
    }
    extent.anchor = .item(id: id, index: index)
    return try showable.position(of: index ?? 0)
  }

  /// The old rows and the arrivals that are still in the list, ascending by their new flat indices.
  private func survivors(and arrivals: Set<Key>, in editor: ListEditor, after effect: NetEffect?) throws
    -> [WindowPaging.Survivor]
  {
    var survivors: [WindowPaging.Survivor] = []
    for row in rows where !arrivals.contains(Key(row.id)) {
      if let effect, !effect.touchesOld(row.index) {
        survivors.append(.init(index: effect.newIndex(ofUntouched: row.index), fate: .stayed))
      } else if let index = try editor.table.index(of: row.id, in: layout) {
        survivors.append(.init(index: index, fate: effect?.stayed(atNew: index) == true ? .stayed : .mayHaveMoved))
      }
    }
    for id in arrivals {
      if let index = try editor.table.index(of: id.text, in: layout) {
        survivors.append(.init(index: index, fate: .arrived))
      }
    }
    return survivors.sorted { $0.index < $1.index }
  }

  /// Builds the new rows, and the effect on the window in its own indices.
  private func gather(_ wanted: [Range<Int>], from editor: ListEditor, after effect: NetEffect?) throws -> (
    [StoredItem], NetEffect
  ) {
    var local: NetEffect = NetEffect()
    var result: [StoredItem] = []
    // The old rows that no edit touched, by their new flat indices, which ascend.
    var untouched: ArraySlice<(index: Int, position: Int)> = rows.indices.compactMap { position in
      effect.flatMap {
        $0.touchesOld(rows[position].index) ? nil : ($0.newIndex(ofUntouched: rows[position].index), position)
      }
    }[...]
    var isKept: [Bool] = [Bool](repeating: false, count: rows.count)
    for stretch in wanted {
      var index: Int = stretch.lowerBound
      while index < stretch.upperBound {
        untouched = untouched.drop { $0.index < index }
        if let kept = untouched.first, kept.index == index {
          isKept[kept.position] = true
          result.append(rows[kept.position].at(index))
          index += 1
          continue
        }
        let end: Int = min(stretch.upperBound, untouched.first?.index ?? .max)
        for item in try editor.items(in: index..<end) {
          local.new.append(item.at(result.count))
          local.stayed.append(effect?.stayed(atNew: item.index) ?? false)
          result.append(item)
        }
        index = end
      }
    }
    local.old = rows.indices.filter { !isKept[$0] }.map { rows[$0].at($0) }
    return (result, local)
  }
}
