extension ListWriter {
  /// Reverses a list's latest commit that is not yet undone, and returns that commit's revision.
  ///
  /// It must be the transaction's only edit. A commit that spans lists is reversed whole, or refused with
  /// ``ListDBError/Code/conflict`` if one of the others has changed since.
  @discardableResult
  public func undo(_ list: String) throws -> Int { try revert(list, isRedo: false) }

  /// Reverses a list's latest undo, unless another edit has followed it, and returns that undo's revision.
  @discardableResult
  public func redo(_ list: String) throws -> Int { try revert(list, isRedo: true) }

  private func revert(_ name: String, isRedo: Bool) throws -> Int {
    try transaction.checkMayRevert()
    let verb: String = isRedo ? "redo" : "undo"
    guard try list(name).rows.revision > 0 else { throw Target(list: name).missing }
    guard let commit = try candidate(in: Key(name), isRedo: isRedo) else {
      throw ListDBError(.nothingToUndo, "there is nothing to \(verb) in list \(quoted(name))")
    }
    for (other, _) in commit.lists where try candidate(in: other, isRedo: isRedo)?.revision != commit.revision {
      throw ListDBError(
        .conflict,
        "cannot \(verb) revision \(commit.revision): it also changed list \(quoted(other.text)), which has changed since"
      )
    }
    // The lists are exactly as that commit left them, so its inverse edits fit as they are.
    try session().feed.forEachEdit(of: commit, reversed: true) { list, edit in
      if case .witness = edit { return }
      try self.edit(list.text) { try $0.emit(edit.inverse) }
    }
    transaction.reverts = isRedo ? -commit.revision : commit.revision
    return commit.revision
  }

  /// Walks back through a list's commits. An undo and all that lies between it and what it reversed cancel out,
  /// and so for a redo, so each is one jump.
  private func candidate(in name: Key, isRedo: Bool) throws -> Commit? {
    let session: Session = try session()
    func load(_ revision: Int) throws -> Commit {
      guard let commit = try session.feed.commit(revision) else {
        throw ListDBError(
          .historyUnavailable, "the commit of revision \(revision) is no longer kept, so it cannot be reversed")
      }
      return commit
    }
    var next: Int = try list(name.text).rows.revision
    while next > 0 {
      let commit: Commit = try load(next)
      let reverts: Int = commit.info.reverts
      guard isRedo ? reverts < 0 : reverts > 0 else { return isRedo && reverts == 0 ? nil : commit }
      guard let previous = try load(abs(reverts)).previous(of: name) else { throw Layout.misfit }
      next = previous
    }
    return nil
  }
}
