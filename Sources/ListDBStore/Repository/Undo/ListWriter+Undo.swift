/// Taking commits back. All of it goes by ids, and leaves what has been written since.
extension ListWriter {
  /// Takes back this author's latest commit to a list that is not yet undone, and returns that commit's revision.
  ///
  /// It must be the transaction's only edit. A commit that spans lists is taken back whole. In all else it is like
  /// ``revert(_:)``.
  @discardableResult
  public func undo(_ list: some TargetConvertible) throws -> Int { try reverseLatest(in: list.wholeList(), .undo) }

  /// Takes back this author's latest undo in a list, unless another edit of theirs has followed it, and returns that
  /// undo's revision.
  @discardableResult
  public func redo(_ list: some TargetConvertible) throws -> Int { try reverseLatest(in: list.wholeList(), .redo) }

  /// Takes back any commit that is still kept, whoever made it.
  ///
  /// An update restores only the fields that it changed. If a later edit has changed the same field, or has moved or
  /// removed the item, this throws ``ListDBError/Code/conflict``, names the item, and fails the whole transaction.
  /// It costs that commit and the later ones to the same lists.
  public func revert(_ revision: Int) throws {
    let session: Session = try session()
    guard revision <= self.revision, let commit = try session.feed.commit(revision) else {
      throw revision < 1
        ? ListDBError(.historyUnavailable, "there is no commit \(revision): revisions start at 1")
        : try session.unavailable(revision)
    }
    guard try session.hasEdits(commit) else {
      throw ListDBError(
        .invalidInput,
        "revision \(revision) changed only a stored query, a search index or a reference, which cannot be reverted")
    }
    try reverse(commit, verb: "revert")
  }

  /// Has the receipt carry the changes of all the lists that the transaction edits.
  package func reportEveryList() { transaction.report.reportsEveryList = true }

  /// Has `check` see the lists of any commit that is to be taken back, and any that a reference's rule is to change, before
  /// anything is read of them.
  package func limitReach(by check: @escaping ([Key]) throws -> Void) { transaction.checkReach = check }

  /// Has the undo stacks take the edits that `body` makes as a task with these scopes would have them.
  package func withUndoScopes(_ scopes: UndoLedger.Scopes, _ body: () throws -> Void) rethrows {
    try transaction.undoRecorder == nil ? body() : UndoLedger.scopes.withValue(scopes, operation: body)
  }

  private func reverse(_ commit: Commit, verb: String) throws {
    try transaction.checkReach?(commit.editedLists.map(\.name))
    let reversal: Reversal = try .init(of: commit, during: transaction)
    let intent: String = "\(verb) revision \(commit.revision)"
    try transaction.atomically {
      try transaction.refusingBrokenLinks(to: intent) {
        try Merger(into: self, onClash: .refuse(intent)).apply([reversal])
      }
    }
  }

  private func reverseLatest(in name: String, _ direction: UndoLedger.Direction) throws -> Int {
    guard transaction.changed.isEmpty, !transaction.hasChangedCatalog else { throw Transaction.revertsAlone }
    guard try list(name).rows.revision > 0 else { throw Target(list: name).missing }
    if let source = try source(ofQuery: name) {
      throw ListDBError(
        .invalidInput,
        "\(quoted(name)) is a query, which has no edits of its own; \(direction) in its source, \(quoted(source))")
    }
    try transaction.admitEdits(of: name)
    let commit: Commit = try latestCommit(in: name, to: direction)
    try reverse(commit, verb: "\(direction)")
    // Others may have left nothing to take back. The commit must be marked as undone all the same, which takes an edit.
    if transaction.changed.isEmpty {
      try edit(name) { if $0.layout.exists { try $0.emit(.setHeader(old: $0.layout.header, new: $0.layout.header)) } }
    }
    transaction.reverts = direction == .redo ? -commit.revision : commit.revision
    return commit.revision
  }

  /// The name that a list had before a commit's renames, or `nil` if its name was another list's until then.
  private static func formerName(of list: Key, before renames: [Rename]) -> Key? {
    var target: Target = .init(list: list.text)
    for rename in renames.reversed() {
      if rename.old == target { return nil }
      if rename.new == target { target = rename.old }
    }
    return Key(target.list)
  }

  /// Walks back through a list's commits, under its former names too, to the one that an undo or redo reverses.
  private func latestCommit(in list: String, to direction: UndoLedger.Direction) throws -> Commit {
    let session: Session = try session()
    let renames: [Int: [(revision: Int, rename: Rename)]] = .init(
      grouping: try session.renameTable.renames(after: oldestRevision()), by: \.revision)
    var (name, next): (Key, Int) = (Key(list), try self.list(list).rows.revision)
    var reversed: Set<Int> = []
    var latestOfOthers: CommitInfo?
    while next > 0 {
      guard let commit = try session.feed.commit(next) else {
        throw ListDBError(
          .historyUnavailable, "the commit of revision \(next) is no longer kept, so it cannot be reversed")
      }
      // A list's history ends where its name was a query's.
      guard commit.editedLists.contains(where: { $0.name == name }) else { break }
      let reverts: Int = commit.info.reverts
      // Another device's commit is not this author's, though it may bear the same name.
      let isOwn: Bool =
        commit.info.author.hasSameBytes(as: transaction.author) && commit.info.process != CommitInfo.elsewhere
      if direction == .undo ? reverts > 0 : reverts < 0 {
        reversed.insert(abs(reverts))
      } else if try isOwn && !reversed.contains(next) && session.hasEdits(commit) {
        if direction == .redo && reverts == 0 { break }
        return commit
      }
      if !isOwn && latestOfOthers == nil { latestOfOthers = commit.info }
      guard let former = Self.formerName(of: name, before: renames[next]?.map(\.rename) ?? []) else { break }
      (name, next) = (former, commit.previous(of: former) ?? 0)
    }
    let problem: String = "there is nothing to \(direction) in list \(quoted(list))"
    guard direction == .undo, let other = latestOfOthers else { throw ListDBError(.nothingToUndo, problem) }
    throw ListDBError(
      .nothingToUndo,
      "\(problem) by \(quoted(transaction.author)); revision \(other.cursor.revision) is by \(quoted(other.author)), and "
        + "revert takes back anyone's")
  }
}

extension Session {
  /// Whether a commit has anything to take back, which definitions are not.
  fileprivate func hasEdits(_ commit: Commit) throws -> Bool {
    guard commit.chunkCount == 0 else { return !commit.editedLists.isEmpty }
    let edited: Set<Key> = .init(commit.editedLists.map(\.name))
    var hasAny: Bool = false
    try feed.forEachEdit(of: commit) { if edited.contains($0) && !$1.isNotice { hasAny = true } }
    return hasAny
  }
}
