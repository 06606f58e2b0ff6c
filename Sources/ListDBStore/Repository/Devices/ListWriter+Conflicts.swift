extension ListReader {
  /// The conflicts of all lists, or of one, oldest first. They have no history.
  public func conflicts(in list: (any TargetConvertible)? = nil) throws -> [ListConflict] {
    let list: Key? = try list.map { Key(try $0.wholeList()) }
    return try ListConflict.all(in: self).filter { conflict in
      try list.map(conflict.lists.contains) ?? true && self.conflict(conflict.id)?.isDismissed == false
    }
  }

  func conflict(_ id: String) throws -> ListConflict? {
    try bookmark(ListConflict.bookmarkPrefix + id).map(ListConflict.init(stored:))
  }
}

extension ListWriter {
  /// Writes what a conflict has kept, as a new edit, and dismisses it. An item that is gone comes back.
  ///
  /// It throws ``ListDBError/Code/conflict`` if the edit still does not fit, and that fails the whole transaction.
  public func applyAgain(_ conflictID: String) throws {
    let conflict: ListConflict = try openConflict(conflictID)
    try transaction.atomically {
      try claimMissingLists(of: conflict)
      let merge: OfflineMerge = .init()
      // It may have come by a feed, and so is checked as any edit from outside is.
      let steps: [RecordedEdit] = try .init(toMerge: conflict.remedy.json)
      for loss in try merge.merge(steps, madeAt: revision, into: self) where loss.isOwn {
        guard loss.kind == .removed else {
          throw ListDBError(.conflict, "it still does not fit: \(loss.description)")
        }
        _ = try merge.merge(loss.remedy, madeAt: revision, into: self)
      }
      try dismiss(conflict)
    }
  }

  /// Forgets a conflict and what it has kept, here and, by way of the home, in every copy.
  public func dismiss(_ conflictID: String) throws { try dismiss(openConflict(conflictID)) }

  func dismiss(_ conflict: ListConflict) throws {
    guard let replica = conflict.replica else {
      transaction.forgetConflict(conflict.id)
      return transaction.changeNote {
        $0.dismissed.append(JSON(string: conflict.id))
        for list in conflict.lists where !$0.lists.contains(list) { $0.lists.append(list) }
      }
    }
    guard let draft = try transaction.draft(for: replica) else {
      throw ListDBError(
        .readOnly, "this copy cannot be edited, so conflict \(conflict.id) has to be settled at its home")
    }
    var dismissed: ListConflict = conflict
    dismissed.isDismissed = true
    transaction.save(dismissed)
    draft.dismissed.append(Key(conflict.id))
  }

  /// A list that one of the home's conflicts brings back is the home's, even if this copy has never had it.
  private func claimMissingLists(of conflict: ListConflict) throws {
    guard let replica = conflict.replica, let state = try OutboxState(of: replica, in: self), state.isEditable else {
      return
    }
    for list in conflict.lists where try !exists(Target(list: list.text)) && copyMark(of: list.text) == nil {
      transaction.setCopyMark(CopyMark(replica: replica, source: state.sourceName), of: list.text)
    }
  }

  private func openConflict(_ id: String) throws -> ListConflict {
    guard let conflict = try conflict(id), !conflict.isDismissed else {
      throw ListDBError(.notFound, "there is no conflict \(quoted(id))")
    }
    return conflict
  }
}
