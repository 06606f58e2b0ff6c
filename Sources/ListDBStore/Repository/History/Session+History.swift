/// Going back in time, by applying the feed's edits in reverse.
extension Session {
  func cursor(at revision: Int) throws -> Cursor {
    guard let cursor = try feed.resolve(Cursor(revision: revision)) else { throw try unavailable(revision) }
    return cursor
  }

  func unavailable(_ revision: Int) throws -> ListDBError {
    let (oldest, latest): (Int, Int) = try (feed.base().mark.cursor.revision, head.cursor.revision)
    let reason: String = revision > latest ? "lies in the future" : "is no longer kept"
    return ListDBError(
      .historyUnavailable, "revision \(revision) \(reason): the store has revisions \(oldest) to \(latest)")
  }

  /// Visits these lists' edits after `revision`, newest first, reading each commit once. Returns the last revision
  /// that had changed each list by then.
  @discardableResult
  func rewind(_ names: [Key], to revision: Int, _ body: (Commit, Key, ResolvedEdit) throws -> Void) throws -> [Key: Int]
  {
    var latest: [Key: Int] = [:]
    for name in names { latest[name] = try list(name.text).rows.revision }
    var pending: [Int] = Set(latest.values).sorted()
    while let next = pending.popLast(), next > revision {
      guard let commit = try feed.commit(next) else { throw try unavailable(revision) }
      try feed.forEachEdit(of: commit, reversed: true) { if latest[$0] == next { try body(commit, $0, $1) } }
      for (name, previous) in commit.lists where latest[name] == next {
        latest[name] = previous
        let position: Int = pending.partitionPoint { $0 >= previous }
        if position == pending.count || pending[position] != previous { pending.insert(previous, at: position) }
      }
    }
    return latest
  }

  func layouts(of names: [Key]) throws -> [Key: Layout] {
    Dictionary(try names.map { ($0, try list($0.text).editor.layout) }) { $1 }
  }

  func layouts(of names: [Key], at revision: Int) throws -> [Key: Layout] {
    var layouts: [Key: Layout] = try layouts(of: names)
    try rewind(names, to: revision) { try layouts[$1]?.apply($2.inverse) }
    return layouts
  }

  /// The net change to a target between two revisions, in either direction.
  func difference(in target: Target, from start: Int, to end: Int) throws -> ListChange {
    _ = try cursor(at: start)
    let info: CommitInfo = try feed.commit(end)?.info ?? CommitInfo(cursor: cursor(at: end))
    let present: ListEditor = try committedEditor(of: target.list)
    let (trail, layout): (Trail, Layout) = try Trail.laying { begin, former in
      var trail: Trail = begin(Watch([target.part]))
      var rewinder: Rewinder = .init(from: present.layout, keepingItemsIn: former)
      var laterLayout: Layout?
      try rewind([Key(target.list)], to: min(start, end)) { commit, _, edit in
        guard commit.revision <= max(start, end) else { return try trail.pass(edit, with: &rewinder) }
        if laterLayout == nil { laterLayout = rewinder.layout }
        try trail.prepend(edit, takenBackBy: &rewinder)
      }
      return (trail, start > end ? laterLayout ?? rewinder.layout : rewinder.layout)
    }
    let follower: TargetFollower = .init(target: target, layout: layout)
    try trail.follow(in: present, backwards: start > end, follower.apply)
    return follower.finish(info) ?? ListChange(target: target, info: info, count: follower.count)
  }

  /// What the open transaction's entry does to targets in different lists, each edit passing through `transform`. The entry
  /// is read once, however many targets there are.
  func changes(by commit: Commit, to targets: [Target], transform: (ResolvedEdit) throws -> ResolvedEdit) throws
    -> [ListChange]
  {
    let trails: [Key: (trail: Trail, layout: Layout)] = try Trail.laying { begin, former in
      var rewinders: [Key: Rewinder] = try layouts(of: targets.map { Key($0.list) }).mapValues {
        Rewinder(from: $0, keepingItemsIn: former)
      }
      var trails: [Key: Trail] = .init(targets.map { (Key($0.list), begin(Watch([$0.part]))) }) { $1 }
      try feed.forEachEdit(of: commit, reversed: true) { list, edit in
        guard let position = rewinders.index(forKey: list) else { return }
        try trails[list]?.prepend(edit, takenBackBy: &rewinders.values[position])
      }
      return Dictionary(trails.map { ($0, ($1, rewinders[$0]?.layout ?? Layout())) }) { $1 }
    }
    return try targets.compactMap { target in
      guard let (trail, layout) = trails[Key(target.list)] else { return nil }
      let follower: TargetFollower = .init(target: target, layout: layout)
      try trail.follow(in: self.list(target.list).editor) { try follower.apply(transform($0)) }
      return follower.finish(commit.info)
    }
  }

  /// The list as the latest commit left it, even in the middle of a write.
  private func committedEditor(of name: String) throws -> ListEditor {
    let present: ListEditor = try list(name).editor
    return try write.map { try PastItems.rewind(present, toBefore: $0) } ?? present
  }
}
