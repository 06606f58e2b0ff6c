/// A list before and after some commits, from which the items that they touched are read.
final class RevisionSpan: ItemHistory {
  /// A list at one of the store's revisions, with the last one that had changed it by then if that is known.
  typealias End = (list: Key, revision: Int, lastChange: Int?)

  /// Sees each record as it is read, and may put another in its place or end the reading.
  var transform: ((Record) throws -> Record)?
  private let session: Session
  private let before: End
  private let after: End
  /// The order at the end that was last asked for.
  private var past: (moment: Moment, items: PastItems)?

  init(from before: End, to after: End, in session: Session) {
    (self.before, self.after, self.session) = (before, after, session)
  }

  /// `newName` is the list's name after the commit, for a follower who goes along with a rename.
  convenience init(of commit: Commit, list: Key, newName: Key? = nil, in session: Session) {
    self.init(
      from: (list, commit.revision - 1, commit.previous(of: list)),
      to: (newName ?? list, commit.revision, commit.revision),
      in: session)
  }

  func records(of keys: [ItemKey], _ moment: Moment) throws -> [Record] {
    var records: [Record] = []
    records.reserveCapacity(keys.count)
    let (list, revision, _): End = moment == .before ? before : after
    let joiner: Joiner? = try session.inclusions.inclusion(of: list.text, at: revision)?
      .joiner(reading: session.items, at: revision, allowingDamage: true)
    try session.items.visit(keys, at: revision) { row in
      let record: Record = try joiner?.withIncluded(row.record) ?? row.record
      records.append(try transform?(record) ?? record)
      return true
    }
    return records
  }

  func keys(at indices: Range<Int>, _ moment: Moment) throws -> [(section: Key, keys: [ItemKey])] {
    if let past, past.moment == moment { return try past.items.keys(at: indices, in: past.items.layout) }
    // Letting go of the other end first lets the session's rewinder move on without being copied.
    past = nil
    let (list, revision, lastChange): End = moment == .before ? before : after
    let rewinder: Rewinder = try session.rewinder(of: list, at: revision, lastChange: lastChange, tracksOrder: true)
    past = (moment, PastItems(of: list.text, at: revision, rewoundBy: rewinder, in: session))
    return try keys(at: indices, moment)
  }
}

extension Session {
  /// The net change to a target between two revisions, in either direction.
  func difference(in target: Target, from start: Int, to end: Int) throws -> ListChange {
    _ = try cursor(at: start)
    let info: CommitInfo = try feed.commit(end)?.info ?? CommitInfo(cursor: cursor(at: end))
    let (name, isBackwards): (Key, Bool) = (Key(target.list), start > end)
    let follower: TargetFollower = .init(
      target: target, layout: try rewinder(of: name, at: start, tracksOrder: false).layout)
    let newestFirst: [Int] = try revisions(
      changing: name, after: min(start, end), through: list(target.list).rows.revision)
    for revision in isBackwards ? newestFirst : newestFirst.reversed() where revision <= max(start, end) {
      try forEachEdit(of: name, inCommit: revision, reversed: isBackwards) {
        try follower.apply(isBackwards ? $0.inverse : $0)
      }
    }
    let span: RevisionSpan = .init(from: (name, start, nil), to: (name, end, nil), in: self)
    return try follower.finish(info, reading: span) ?? ListChange(target: target, info: info, count: follower.count)
  }

  /// What the open transaction's entry does to targets in different lists, each item passing through `transform`.
  func changes(by commit: Commit, to targets: [Target], transform: ((Record) throws -> Record)?) throws -> [ListChange]
  {
    let before: Rewinders = try rewinders(
      of: targets.map { Key($0.list) }, at: head.cursor.revision, tracksOrder: false)
    var followers: [Key: TargetFollower] = [:]
    for target in targets {
      followers[Key(target.list)] = before.lists[Key(target.list)].map {
        TargetFollower(target: target, layout: $0.layout)
      }
    }
    try feed.forEachEdit(of: commit) { try followers[$0]?.apply($1) }
    return try targets.compactMap { target in
      let span: RevisionSpan = .init(of: commit, list: Key(target.list), in: self)
      span.transform = transform
      return try followers[Key(target.list)]?.finish(commit.info, reading: span)
    }
  }

  /// A list's edit with its items' values. If its commit changed an item several times, an insertion has the first value, a
  /// removal the last, and each update goes from the one to the other.
  func withValues(_ edit: FeedEdit, ofCommit revision: Int) throws -> ResolvedEdit {
    switch edit {
    case .remove(_, let keys, let motion) where !motion.keepsItem:
      edit.naming(try keys.map { try items.lastRecord(of: $0, in: revision) })
    case .update(_, let old, let new):
      edit.naming(try items.records(of: [old], at: revision - 1) + [items.lastRecord(of: new, in: revision)])
    // At a revision before an item came, a lookup gives its first value.
    default: edit.naming(try items.records(of: edit.items, at: revision - 1))
    }
  }
}
