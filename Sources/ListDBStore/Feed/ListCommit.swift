/// One commit's edits to one list.
package struct ListCommit: Sendable {
  package let list: Key
  package let info: CommitInfo
  package private(set) var edits: [ResolvedEdit] = []
  /// What it was read for, or `nil` if it says all that anyone needs.
  private var watch: Watch?

  private init(list: Key, info: CommitInfo) { (self.list, self.info) = (list, info) }

  /// Whether it lists all the items that a follower of these parts needs.
  package func serves(_ other: @autoclosure () -> Watch) -> Bool { watch?.covers(other()) ?? true }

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
