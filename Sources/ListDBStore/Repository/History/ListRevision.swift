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
    // Commits to other lists push a quiet list's last one out of the history.
    let start: Int = try continues(from: past.cursor) ? past.cursor.revision : oldestRevision()
    guard try start > past.cursor.revision || continues(from: past.cursor) else { return nil }
    let reader: ListReader = try .init(session: session(), atRevision: start)
    return try reader.revision(of: past.list.text) == past.revision ? reader.editor(past.list.text) : nil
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
    if let known = pastList, known.at == past { return known.editor }
    guard let editor = try ListReader(session: self).editor(at: past) else {
      throw ListDBError(
        .historyUnavailable,
        "list \(quoted(past.list.text)) can no longer be read as it was at revision \(past.revision)")
    }
    pastList = (past, editor)
    return editor
  }
}
