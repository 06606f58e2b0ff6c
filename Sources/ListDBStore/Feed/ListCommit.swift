/// One commit's edits to one list.
package struct ListCommit: Sendable {
  package let list: Key
  package let info: CommitInfo
  package private(set) var edits: [ResolvedEdit] = []
  /// Whether the edits have those of a rename, which a follower must not take as they are.
  package private(set) var hasRenames: Bool = false
  /// The commit's renames, once it has been read again for those.
  package private(set) var renames: [Rename] = []
  /// What it was read for, or `nil` if it says all that anyone needs.
  private var watch: Watch?

  init(list: Key, info: CommitInfo) { (self.list, self.info) = (list, info) }

  /// Whether it lists all the items that a follower of these parts needs.
  package func serves(_ other: @autoclosure () -> Watch) -> Bool { watch?.covers(other()) ?? true }

  /// A list's part of a commit for someone who follows it through the commit's renames. Renaming a list empties it and
  /// fills another, so the edits up to that are joined to the other's edits after it. `read` gives a list's own part.
  static func joined(_ list: Key, renames: [Rename], read: (Key) throws -> ListCommit?) rethrows -> ListCommit? {
    guard var joined = try read(list) else { return nil }
    var (name, unread): (Key, [Key: ArraySlice<ResolvedEdit>]) = (list, [list: exchange(&joined.edits, with: [])[...]])
    while let edit = unread[name]?.popFirst() {
      guard case .rename(let old, let new) = edit, old == Target(list: name.text) else {
        joined.edits.append(edit)
        continue
      }
      let rest: ArraySlice<ResolvedEdit> = try unread[Key(new.list)] ?? read(Key(new.list))?.edits[...] ?? []
      name = Key(new.list)
      unread[name] = rest.drop { $0 != edit }.dropFirst()
    }
    joined.renames = renames
    return joined
  }

  /// Sorts the edits that `visitEdits` gives by their lists, and keeps those that are watched.
  static func all(
    of info: CommitInfo, watching watches: [Key: Watch],
    _ visitEdits: (_ take: (Key, ResolvedEdit) -> Void) throws -> Void
  ) rethrows -> [ListCommit] {
    var (commits, positions): ([ListCommit], [Key: Int]) = ([], [:])
    try visitEdits { list, edit in
      if commits.last?.list != list && positions[list] == nil {
        guard watches[list] != nil else { return }
        if let last = commits.last { positions[last.list] = commits.count - 1 }
        commits.append(ListCommit(list: list, info: info))
      }
      let position: Int = positions[list] ?? commits.count - 1
      commits[position].edits.append(edit)
      if edit.isRenameMark { commits[position].hasRenames = true }
      if edit.dependsOnWatch { commits[position].watch = watches[list] }
    }
    return commits
  }
}

extension Session {
  /// In the order of the commit's lists, so that a query comes after its source.
  func listCommits(of commit: Commit, watching watches: [Key: Watch]) throws -> [ListCommit] {
    let commits: [ListCommit] = try ListCommit.all(of: commit.info, watching: watches) {
      try forEachEdit(of: commit, watching: { watches[$0] }, $0)
    }
    guard commits.count > 1 else { return commits }
    let ranks: [Key: Int] = .init(zip(commit.lists.map(\.name), 0...)) { $1 }
    return commits.sorted { ranks[$0.list] ?? 0 < ranks[$1.list] ?? 0 }
  }
}
