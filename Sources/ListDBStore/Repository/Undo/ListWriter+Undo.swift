extension ListWriter {
  /// Reverses a list's latest commit that is not yet undone, and returns that commit's revision.
  ///
  /// It must be the transaction's only edit. A commit that spans lists is reversed whole, or refused with
  /// ``ListDBError/Code/conflict`` if one of the others has changed since. Stored queries only follow it.
  @discardableResult
  public func undo(_ list: String) throws -> Int { try revert(list, isRedo: false) }

  /// Reverses a list's latest undo, unless another edit has followed it, and returns that undo's revision.
  @discardableResult
  public func redo(_ list: String) throws -> Int { try revert(list, isRedo: true) }

  private func revert(_ name: String, isRedo: Bool) throws -> Int {
    try transaction.checkMayRevert()
    let verb: String = isRedo ? "redo" : "undo"
    guard try list(name).rows.revision > 0 else { throw Target(list: name).missing }
    if let source = try queryText(named: name)?.sourceList {
      throw ListDBError(
        .invalidInput,
        "\(quoted(name)) is a query, which has no edits of its own; \(verb) in its source, \(quoted(source))")
    }
    var history: UndoHistory = .init(session: try session())
    func candidate(in other: Key) throws -> Int? {
      try history.candidate(in: other, from: list(other.text).rows.revision, isRedo: isRedo)
    }
    guard let commit = try candidate(in: Key(name)).map(history.commit) else {
      throw ListDBError(.nothingToUndo, "there is nothing to \(verb) in list \(quoted(name))")
    }
    for (other, _) in commit.editedLists where try candidate(in: other) != commit.revision {
      throw ListDBError(
        .conflict,
        "cannot \(verb) revision \(commit.revision): it also changed list \(quoted(other.text)), which has changed since"
      )
    }
    // The lists are exactly as that commit left them, so its inverse edits fit as they are.
    let edited: Set<Key> = .init(commit.editedLists.map(\.name))
    try session().feed.forEachEdit(of: commit, reversed: true) { list, edit in
      if edited.contains(list) { try self.edit(list.text) { try $0.reverse(edit) } }
    }
    transaction.reverts = isRedo ? -commit.revision : commit.revision
    return commit.revision
  }
}

/// Finds the commit that an undo or redo would reverse.
private struct UndoHistory {
  private typealias Links = (reverts: Int, previous: [Key: Int], queries: [Key])

  private let session: Session
  /// The walk of every list that a commit spans passes through it, so it is read only once.
  private var known: [Int: Links] = [:]

  init(session: Session) { self.session = session }

  /// Walks back through a list's commits. An undo and all that lies between it and what it reversed cancel out,
  /// and so for a redo, so each is one jump.
  mutating func candidate(in name: Key, from latest: Int, isRedo: Bool) throws -> Int? {
    var next: Int = latest
    while next > 0 {
      let (reverts, _, queries): Links = try links(of: next)
      // A list's history ends where its name was a query's.
      if queries.contains(name) { return nil }
      guard isRedo ? reverts < 0 : reverts > 0 else { return isRedo && reverts == 0 ? nil : next }
      guard let previous = try links(of: abs(reverts)).previous[name] else {
        throw try commit(abs(reverts)).lacking(name)
      }
      next = previous
    }
    return nil
  }

  func commit(_ revision: Int) throws -> Commit {
    guard let commit = try session.feed.commit(revision) else {
      throw ListDBError(
        .historyUnavailable, "the commit of revision \(revision) is no longer kept, so it cannot be reversed")
    }
    return commit
  }

  private mutating func links(of revision: Int) throws -> Links {
    if let links = known[revision] { return links }
    let commit: Commit = try commit(revision)
    let links: Links = (
      commit.info.reverts, Dictionary(commit.lists.map { ($0.name, $0.previous) }) { $1 },
      commit.lists.suffix(commit.queryCount).map(\.name)
    )
    known[revision] = links
    return links
  }
}
