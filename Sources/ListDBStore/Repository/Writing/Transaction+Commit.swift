/// The end of a transaction whose closure has returned.
extension Transaction {
  /// Settles the references, gives each observer its turn, brings stored queries up to date, and commits if the edits have a net effect.
  func finish(for writer: ListWriter, reporting target: Target?, dryRun: Bool) throws -> Receipt {
    try settleReferences()
    try announceReferences()
    for observer in observers { try observer.transactionWillCommit(writer) }
    try checkHealth()
    try catchUpQueries()
    let head: Cursor = session.head.cursor
    if !changed.isEmpty || hasChangedCatalog || note?.takesRevision == true || !place.isAlone
      || isUpkeep && !changedQueries.isEmpty
    {
      let info: CommitInfo = .init(
        cursor: cursor, author: author, pid: ThisProcess.id,
        process: isFromElsewhere ? CommitInfo.elsewhere : CommitInfo.thisProcess, reverts: reverts)
      let commit: Commit = try entry.finish(info, lists: changed, queries: changedQueries, note: note?.json)
      if try hasNetEffect(commit) {
        var receipt: Receipt = try report.receipt(for: commit, of: self, reporting: target)
        for draft in allDrafts { try draft.queue(in: self, hasNetEffect: true) }
        guard !dryRun else { return receipt }
        try complete(commit, after: head)
        (receipt.entry, receipt.small, receipt.cursor) = ((commit, head), entry.small, cursor)
        return receipt
      }
    }
    if isUpkeep {
      // Only alarms have changed, which takes no revision.
      try session.commit()
      hasEnded = true
    } else {
      for draft in allDrafts { try draft.queue(in: self, hasNetEffect: false) }
      try finishUnchanged(savingBookmarks: !dryRun, at: head)
    }
    return Receipt(cursor: head)
  }

  /// Edits can cancel out. Most transactions plainly do not, and only the rest pay for a closer look.
  private func hasNetEffect(_ commit: Commit) throws -> Bool {
    // A commit of a group cannot be taken back alone, so it takes its revision in any case.
    if reverts != 0 || hasChangedCatalog || note?.takesRevision == true || isUpkeep || !place.isAlone
      || (effectiveEditCount == 1 && !changed[0].editor.mayCancelOut)
    {
      return true
    }
    if touched.values.contains(where: { !$0.isQuery && $0.oldCount != $0.list.editor.layout.count }) { return true }
    let lists: [Target] = changed.map { Target(list: $0.rows.name) }
    return try session.changes(by: commit, to: lists, transform: report.mayBeLarge ? { $0.digested } : nil).contains {
      !$0.isEmpty
    }
  }

  private func complete(_ commit: Commit, after head: Cursor) throws {
    let lists: [Session.List] = changed + changedQueries
    for list in changed { try list.rows.saveLayout(list.editor.layout) }
    try session.nodes.save()
    try session.ids.save()
    try session.listTable.advanceHead(
      from: head.revision, whichChanged: session.listsChangedByHead(), to: lists.map { $0.rows })
    try bookmarks.save(in: session.bookmarks, at: commit.revision)
    feedBase.mark = try session.feed.trim(
      to: feedBase.retention, base: feedBase.mark, head: FeedTable.Mark(cursor: cursor, totalBytes: commit.totalBytes))
    if place.isLast {
      try session.commit()
      session.fileConnection?.lock?.announce(commit.info, entry.small, after: head)
    }
    hasEnded = true
    session.didCommit(commit, base: feedBase)
  }

  private func finishUnchanged(savingBookmarks: Bool, at head: Cursor) throws {
    // Rows may have been rewritten on the way to no change, and only a new revision may do that.
    if !changed.isEmpty || !changedQueries.isEmpty || hasFailedEdits { abandon() } else { session.db.rollBack() }
    hasEnded = true
    guard savingBookmarks && !bookmarks.isEmpty else { return }
    defer { session.db.rollBack() }
    try session.db.beginWriting()
    try bookmarks.save(in: session.bookmarks, at: cursor.revision - 1)
    try session.commit()
    // Someone may be watching how many edits wait.
    if isFromElsewhere || !allDrafts.isEmpty { session.fileConnection?.lock?.announce(noCommitAfter: head) }
  }
}
