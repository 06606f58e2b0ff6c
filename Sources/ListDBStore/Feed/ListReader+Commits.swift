/// What someone who holds a list as of an earlier commit can learn from a transaction.
extension ListReader {
  /// A list's commits after a revision, oldest first, or `nil` if any of them is no longer kept.
  package func commits(of name: String, after revision: Int, watching watch: Watch) throws -> [ListCommit]? {
    let (session, key): (Session, Key) = (try session(), Key(name))
    let commits: [Commit]? = try session.commits(of: list(name), after: revision) { _, _ in true }
    return try commits?.flatMap { try session.listCommits(of: $0, watching: [key: watch]) }
  }

  /// One of them, for a follower who goes along with any renames in it.
  package func commit(at cursor: Cursor, of name: String, watching watch: Watch) throws -> ListCommit? {
    let session: Session = try session()
    guard try continues(from: cursor), let commit = try session.feed.commit(cursor.revision),
      commit.previous(of: Key(name)) != nil
    else { return nil }
    let renames: [Rename] = try session.renameTable.renames(after: cursor.revision - 1, through: cursor.revision).map(
      \.rename)
    var result: ListCommit = try session.listCommit(
      of: commit, following: Key(name), watching: watch.following(renames, in: name))
    result.renames = renames
    return result
  }
}

extension ListStore {
  package func latestCursor() throws -> Cursor { try readOnTime { session, _ in try session.feed.head().cursor } }
}
