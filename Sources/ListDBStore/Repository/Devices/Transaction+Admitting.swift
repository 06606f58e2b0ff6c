/// Letting a transaction edit copies, through their outboxes.
extension Transaction {
  /// Called before a list's first edit. It throws for a copy that cannot be edited.
  func admitEdits(of list: String) throws {
    guard drafts[Key(list)] == nil, let mark = try copyMark(of: list) ?? markIfClaimed(list) else { return }
    guard !mark.isReleased else { return setCopyMark(nil, of: list) }
    guard !mark.isQuery, let draft = try draft(for: mark.replica) else {
      throw ListDBError(
        .readOnly,
        "list \(quoted(list)) is a copy \(mark.isQuery ? "of a query " : "")from \(mark.source); edit it there, or make it this "
          + "store's own with listdb detach")
    }
    drafts[Key(list)] = draft
  }

  /// A list that is made under one of a home's names is a copy from the start.
  private func markIfClaimed(_ list: String) throws -> CopyMark? {
    guard !isRenaming, try !session.list(list).rows.exists else { return nil }
    for (replica, state) in try OutboxState.all(in: session.bookmarks) where state.claims(Key(list)) {
      let mark: CopyMark = .init(replica: replica, source: state.sourceName)
      setCopyMark(mark, of: list)
      return mark
    }
    return nil
  }

  /// `nil` unless the replica's copies may be edited.
  func draft(for replica: String) throws -> OutboxDraft? {
    if let known = allDrafts.first(where: { $0.replica.hasSameBytes(as: replica) }) { return known }
    let draft: OutboxDraft? = try .init(for: replica, in: self)
    if let draft { allDrafts.append(draft) }
    return draft
  }

  /// A copy stays one under its new name, and no other list can come to stand for one.
  func admitRename(of old: String, to new: String) throws {
    for list in [old, new] { try admitEdits(of: list) }
    let (origin, destination): (OutboxDraft?, OutboxDraft?) = (drafts[Key(old)], drafts[Key(new)])
    guard destination == nil || destination === origin else {
      throw ListDBError(
        .conflict, "the name \(quoted(new)) is that of a copy, until its home has heard that it is gone")
    }
    guard let origin else { return }
    guard origin.state.lists?.contains(Key(new)) ?? true else {
      throw ListDBError(
        .readOnly, "list \(quoted(old)) is a copy that its home publishes by this name, so it can be renamed only there"
      )
    }
    setCopyMark(try copyMark(of: old), of: new)
    drafts[Key(new)] = origin
  }

  /// Called before a list's references change. A copy's can lead only to lists of the same home.
  func admitReferences(_ wanted: [ListReference], replacing present: [ListReference], of list: String) throws {
    effectRecorder?.recordReferences(of: list, from: present, to: wanted)
    guard !mayEditCopies else { return }
    try admitEdits(of: list)
    guard let draft = drafts[Key(list)] else { return }
    for reference in wanted where try copyMark(of: reference.target)?.replica != draft.replica {
      throw ListDBError(
        .readOnly,
        "list \(quoted(list)) is a copy, so it cannot refer to \(quoted(reference.target)), which its home does not have"
      )
    }
    draft.recorder.recordReferences(of: list, from: present, to: wanted)
  }
}
