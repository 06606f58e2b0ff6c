/// One commit as a follower of one list needs it. The thread that reads it does all the work that needs no layout.
package struct ListCommit: Sendable {
  package let list: Key
  package let info: CommitInfo
  /// What takes a layout through it.
  package fileprivate(set) var edits: [NumberedEdit] = []
  /// What it does to the items.
  package fileprivate(set) var effect: NetEffect = .init()
  /// Whether it renames the list or a part of it. It then has nothing else, and a follower must read it again.
  package var hasRenames: Bool = false
  /// The commit's renames, once it has been read again for those.
  package var renames: [Rename] = []
  /// What it was read for, or `nil` if it says all that anyone needs.
  fileprivate var watch: Watch?
  /// Whether it lists no items, since they were too many for a limited watch.
  fileprivate var omitsItems: Bool = false

  init(list: Key, info: CommitInfo, hasRenames: Bool = false) {
    (self.list, self.info, self.hasRenames) = (list, info, hasRenames)
  }

  /// Whether it lists all the items that a follower of these parts needs.
  package func serves(_ other: @autoclosure () -> Watch) -> Bool {
    guard let watch else { return true }
    let wanted: Watch = other()
    return watch.covers(wanted) && (wanted.isLimited || !omitsItems)
  }

  /// The size of the items that it lists.
  package var byteCount: Int { [effect.old, effect.new].joined().reduce(0) { $0 + $1.record.byteCount } }

  /// Its edits with the ids of the items that it lists as they are afterwards. Any other id is empty.
  package var editsByID: [ListEdit<Key>] {
    let ids: [ItemKey: String] = .init(zip(effect.newKeys, effect.new.lazy.map(\.id))) { $1 }
    return edits.map { $0.edit.naming($0.edit.items.map { Key(ids[$0] ?? "") }) }
  }

  /// A small commit's parts, with all their items, for those of its lists that are watched. They are in the order of their
  /// first edits.
  static func all(
    of info: CommitInfo, _ small: SmallCommit, watching watches: [Key: Watch],
    reading history: (_ list: Key) -> some ItemHistory
  ) throws -> [ListCommit] {
    var commits: [ListCommit] = []
    for (list, _) in small.edits where watches[list] != nil && !commits.contains(where: { $0.list == list }) {
      var (commit, items): (ListCommit, ItemFold) = (ListCommit(list: list, info: info), ItemFold())
      for (number, (_, edit)) in small.edits.lazy.filter({ $0.list == list }).enumerated() {
        items.apply(edit)
        if case .update = edit {} else { commit.edits.append(NumberedEdit(number: number, edit: edit)) }
      }
      commit.effect = try items.effect(listing: nil, from: history(list))
      commit.effect.isOfQuery = small.queries.contains(list)
      commits.append(commit)
    }
    return commits
  }
}

/// Makes the ``ListCommit`` of a commit that is not small. It needs the list's layout, to tell what is watched.
private final class ListCommitBuilder {
  private let list: Key
  private let commit: Commit
  private let watch: Watch
  private let oldLayout: Layout
  private var layout: Layout
  private var tracker: ChangeTracker

  init(for list: Key, in commit: Commit, watching watch: Watch, session: Session) throws {
    (self.list, self.commit, self.watch) = (list, commit, watch)
    oldLayout = try session.rewinder(
      of: list, at: commit.revision - 1, lastChange: commit.previous(of: list), tracksOrder: false
    ).layout
    (layout, tracker) = (oldLayout, ChangeTracker(from: oldLayout, watching: watch))
  }

  func apply(_ edit: FeedEdit) throws { try tracker.apply(edit, to: &layout) }

  func finish(named newName: Key? = nil, in session: Session) throws -> ListCommit {
    var result: ListCommit = .init(list: list, info: commit.info)
    result.effect = try tracker.finish(
      at: layout, reading: RevisionSpan(of: commit, list: list, newName: newName, in: session))
    if !tracker.isPastLimit { result.effect.prepareChanges(of: watch, from: oldLayout, to: layout) }
    (result.edits, result.watch, result.effect.isOfQuery) = (tracker.edits, watch, commit.queries.contains(list))
    result.omitsItems = tracker.isPastLimit
    return result
  }
}

extension Session {
  /// A commit's parts for the lists that are watched, so that a query comes after its source.
  func listCommits(of commit: Commit, watching watches: [Key: Watch]) throws -> [ListCommit] {
    let lists: [Key] = commit.lists.map(\.name).filter { watches[$0] != nil }
    guard !lists.isEmpty else { return [] }
    guard !commit.isSmall else {
      let small: SmallCommit = .init(
        edits: try feed.read(chunk: commit.chunkCount, of: commit) { try $0.edits() }, queries: commit.queries)
      let parts: [ListCommit] = try ListCommit.all(of: commit.info, small, watching: watches) {
        RevisionSpan(of: commit, list: $0, in: self)
      }
      return lists.compactMap { list in parts.first { $0.list == list } }
    }
    // In a write, the head is known.
    if write == nil { try refresh() }
    var builders: [Key: ListCommitBuilder] = [:]
    for list in lists {
      builders[list] = try ListCommitBuilder(for: list, in: commit, watching: watches[list] ?? Watch(), session: self)
    }
    try feed.forEachEdit(of: commit) { try builders[$0]?.apply($1) }
    return try lists.compactMap { try builders[$0]?.finish(in: self) }
  }

  /// A list's part of a commit for someone who follows it through its renames. To that follower the list stays as it is, so the
  /// edits by which it leaves one name and comes under the other are passed over.
  func listCommit(of commit: Commit, following list: Key, watching watch: Watch) throws -> ListCommit {
    let builder: ListCommitBuilder = try .init(for: list, in: commit, watching: watch, session: self)
    var (name, isMoving): (Key, Bool) = (list, false)
    try feed.forEachEdit(of: commit) { edited, edit in
      guard edited == name else { return }
      if isMoving {
        isMoving = !edit.isRenameMark
      } else if case .rename(let old, let new) = edit, old == Target(list: name.text) {
        (name, isMoving) = (Key(new.list), true)
      } else {
        try builder.apply(edit)
      }
    }
    return try builder.finish(named: name, in: self)
  }
}
