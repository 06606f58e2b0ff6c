extension ListWriter {
  /// Reverses any commit that is still kept, by ids, and leaves what has been written since.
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
    guard !commit.editedLists.isEmpty else {
      throw ListDBError(
        .invalidInput, "revision \(revision) changed only a stored query or a search index, which cannot be reverted")
    }
    try Reverser(writer: self, reverting: revision).apply([Reversal(of: commit, during: transaction)])
  }

  /// Has the receipt carry the changes of all the lists that the transaction edits.
  package func reportEveryList() { transaction.reportsEveryList = true }
}
