/// What someone who holds a list as of an earlier commit can learn from a transaction.
extension ListReader {
  /// A list's commits after a revision, oldest first, or `nil` if any of them is no longer kept.
  package func commits(of name: String, after revision: Int, watching watch: Watch) throws -> [ListCommit]? {
    let (session, key): (Session, Key) = (try session(), Key(name))
    let commits: [Commit]? = try session.commits(of: list(name), after: revision) { _, _ in true }
    return try commits?.flatMap { try session.listCommits(of: $0, watching: [key: watch]) }
  }

  /// One of them.
  package func commit(at cursor: Cursor, of name: String, watching watch: Watch) throws -> ListCommit? {
    guard try continues(from: cursor), let commit = try session().feed.commit(cursor.revision) else { return nil }
    return try session().listCommits(of: commit, watching: [Key(name): watch]).first
  }
}

extension ListStore {
  package func latestCursor() throws -> Cursor { try sessions.read { try $0.feed.head().cursor } }
}
