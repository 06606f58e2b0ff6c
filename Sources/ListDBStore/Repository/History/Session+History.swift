/// Going back in time, by applying the feed's edits in reverse.
extension Session {
  /// A rewinder that is kept for a reader who is behind, so that reading a long history does not cost its square.
  struct KeptRewinder {
    var rewinder: Rewinder
    let revision: Int
    /// The store's latest commit when it was made, which its order is in terms of.
    let head: Cursor
  }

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

  /// Some lists as they were at a revision. Each commit since is read once, however many of them it spans. In a write, the
  /// revision after the latest stands for the lists with the edits so far.
  func rewinders(of names: [Key], at revision: Int, tracksOrder: Bool) throws -> Rewinders {
    var lists: [Key: Rewinder] = [:]
    func add(_ name: Key) throws {
      lists[name] = try lists[name] ?? Rewinder(from: list(name.text), tracksOrder: tracksOrder)
    }
    try names.forEach(add)
    let wanted: Set<Key> = .init(lists.keys)
    // The lists that they were renamed to come along. Those are right only back to that rename, so they are not returned.
    for (_, rename) in tracksOrder ? try renameTable.renames(after: revision) : [] where rename.old.isList {
      if lists[Key(rename.old.list)] != nil { try add(Key(rename.new.list)) }
    }
    var all: Rewinders = .init(exchange(&lists, with: [:]))
    guard revision <= head.cursor.revision else { return all }
    try write?.rewind(Array(all.lists.keys)) { try all.takeBack($1, in: $0) }
    var pending: [Int] = Set(all.lists.values.map(\.lastChange)).sorted()
    while let next = pending.popLast(), next > revision {
      guard let commit = try feed.commit(next) else { throw try unavailable(revision) }
      try feed.forEachEdit(of: commit, reversed: true) {
        if all.lists[$0]?.lastChange == next { try all.takeBack($1, in: $0) }
      }
      for (name, previous) in commit.lists where all.lists[name]?.lastChange == next {
        all.lists[name]?.lastChange = previous
        let position: Int = pending.partitionPoint { $0 >= previous }
        if position == pending.count || pending[position] != previous { pending.insert(previous, at: position) }
      }
    }
    all.lists = all.lists.filter { wanted.contains($0.key) }
    return all
  }

  /// One list as it was at a revision. Given the last revision that had changed it by then, it goes on from where the last
  /// such call left off, if that is nearer than the present.
  func rewinder(of name: Key, at revision: Int, lastChange: Int? = nil, tracksOrder: Bool) throws -> Rewinder {
    let latestChange: Int = try list(name.text).rows.revision
    let isWorthKeeping: Bool = lastChange != nil && latestChange > revision + 1 && write?.touched.isEmpty != false
    var resumed: Rewinder?
    if var kept = keptRewinders.removeValue(forKey: name), isWorthKeeping, let lastChange {
      let isNearer: Bool = kept.revision <= revision && revision - kept.revision < latestChange - revision
      let isEnough: Bool = kept.rewinder.order != nil || !tracksOrder
      if isNearer, isEnough, try advance(&kept, of: name, to: revision, lastChange: lastChange) {
        resumed = kept.rewinder
      }
    }
    guard let rewinder = try resumed ?? rewinders(of: [name], at: revision, tracksOrder: tracksOrder).lists[name] else {
      preconditionFailure("a list that was asked for has no rewinder")
    }
    if keptRewinders.count >= 256 { keptRewinders = [:] }
    if isWorthKeeping { keptRewinders[name] = KeptRewinder(rewinder: rewinder, revision: revision, head: head.cursor) }
    return rewinder
  }

  /// The revisions that changed a list after one, up to `lastChange`, which is one of them. Newest first.
  func revisions(changing name: Key, after revision: Int, through lastChange: Int) throws -> [Int] {
    var (revisions, next): ([Int], Int) = ([], lastChange)
    while next > revision {
      guard let commit = try feed.commit(next) else { throw try unavailable(revision) }
      guard let previous = commit.previous(of: name) else { throw commit.lacking(name) }
      revisions.append(exchange(&next, with: previous))
    }
    return revisions
  }

  func forEachEdit(of name: Key, inCommit revision: Int, reversed: Bool = false, _ body: (FeedEdit) throws -> Void)
    throws
  {
    guard let commit = try feed.commit(revision) else { throw try unavailable(revision) }
    try feed.forEachEdit(of: commit, reversed: reversed) { if $0 == name { try body($1) } }
  }

  /// Returns false if the feed does not lead there from what was kept, or a rename is in the way.
  private func advance(_ kept: inout KeptRewinder, of name: Key, to revision: Int, lastChange: Int) throws -> Bool {
    guard try kept.head == head.cursor || feed.resolve(kept.head) != nil,
      try kept.revision >= feed.base().mark.cursor.revision,
      try renameTable.renames(after: kept.revision, through: revision).isEmpty
    else { return false }
    if kept.head != head.cursor, let base = kept.rewinder.order?.base,
      let start = try rewinders(of: [base], at: kept.head.revision, tracksOrder: true).lists[base]
    {
      kept.rewinder.rebase(on: start)
    }
    for commit in try revisions(changing: name, after: kept.revision, through: lastChange).reversed() {
      try forEachEdit(of: name, inCommit: commit) { try kept.rewinder.apply($0) }
      kept.rewinder.lastChange = commit
    }
    return true
  }
}
