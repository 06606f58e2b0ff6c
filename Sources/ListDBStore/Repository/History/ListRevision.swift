/// A list as it was at one of the store's commits. It can be read for as long as the list's later commits are kept.
package struct ListRevision: Sendable, Equatable {
  package let list: Key
  package let cursor: Cursor
  /// The last revision that had changed the list by then.
  package let revision: Int

  package init(of list: String, at cursor: Cursor, revision: Int) {
    (self.list, self.cursor, self.revision) = (Key(list), cursor, revision)
  }
}

extension ListReader {
  /// Whether the feed leads on from a cursor. If not, the history was trimmed or the store replaced.
  package func continues(from cursor: Cursor) throws -> Bool {
    try cursor == self.cursor || session().feed.resolve(cursor) != nil
  }

  /// Whether no commit has changed a list since.
  package func isLatest(_ past: ListRevision) throws -> Bool {
    try revision(of: past.list.text) == past.revision
      && (continues(from: past.cursor) || past.cursor.revision < oldestRevision())
  }

  /// `nil` if the list can no longer be read as it was.
  package func editor(at past: ListRevision) throws -> ListEditor? {
    let (session, present): (Session, Session.List) = try (session(), list(past.list.text))
    var revision: Int = past.cursor.revision
    if try !continues(from: past.cursor) {
      // Commits to other lists push a quiet list's last one out of the history. Only the list's commits that are kept can
      // tell that from its having lost some of its own, and if they are many it is not worth the wait.
      revision = try oldestRevision()
      guard revision > past.cursor.revision,
        try session.commits(of: present, after: past.revision, while: { $1 <= 256 }) != nil
      else { return nil }
    }
    guard present.rows.revision > revision else { return present.rows.revision == past.revision ? present.editor : nil }
    let rewinder: Rewinder = try session.rewinder(
      of: past.list, at: revision, lastChange: past.revision, tracksOrder: true)
    guard rewinder.lastChange == past.revision else { return nil }
    return PastItems(of: past.list.text, at: revision, rewoundBy: rewinder, in: session).editor
  }

  /// The revision of the last commit that changed a list, for someone who has shown it at an earlier one. A list that was
  /// dropped is forgotten with that commit, and has then been gone at least since the oldest revision.
  package func revision(of list: String, shownAt shown: Int) throws -> Int {
    let known: Int = try revision(of: list)
    return known == 0 && shown > 0 ? max(shown, try oldestRevision()) : known
  }
}

extension ListStore {
  /// Reads a little of a list as it was. Many such reads in a row share one transaction.
  package func readBriefly<Value>(at past: ListRevision, _ body: (ListEditor) throws -> Value) throws -> Value {
    try sessions.readBriefly(from: past.cursor.revision) { try body($0.editor(at: past)) }
  }

  /// Reads a list as it was, just before editing it. It uses the connection that writes, whose caches both then share.
  package func readBeforeEditing<Value>(at past: ListRevision, _ body: (ListEditor) throws -> Value) throws -> Value {
    try sessions.readOnWriter { session in
      try session.refresh()
      return try body(session.editor(at: past))
    }
  }
}

extension Session {
  fileprivate func editor(at past: ListRevision) throws -> ListEditor {
    if pastList?.at != past { pastList = (past, try ListReader(session: self).editor(at: past)) }
    guard let editor = pastList?.editor else {
      throw ListDBError(
        .historyUnavailable,
        "list \(quoted(past.list.text)) can no longer be read as it was at revision \(past.revision)")
    }

    return editor
  }
}
