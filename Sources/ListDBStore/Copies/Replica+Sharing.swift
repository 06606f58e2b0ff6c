extension Replica {
  /// Makes one of the store's own lists an editable copy, and sends all that it has to the home. If the home has a list of that name,
  /// the two become one. The list need not exist yet, and nothing happens if it is a copy already.
  ///
  /// An app calls it at launch for each list that is to be synced, which can then be edited before the home has ever been reached.
  public func share(_ list: some TargetConvertible) throws {
    let list: String = try list.wholeList()
    try Limits.check(listName: list)
    try store.write { writer in
      guard try mayShare(list, in: writer) else { return }
      var state: OutboxState =
        try OutboxState(of: name, in: writer) ?? OutboxState(isEditable: true, sourceName: "its home")
      guard state.lists?.contains(Key(list)) != false, state.isEditable else {
        throw ListDBError(.readOnly, "the home takes no edits of a list \(quoted(list)), so that cannot be shared")
      }
      state.base = try state.base ?? ReplicaProgress(named: name, in: writer)?.cursor ?? OutboxState.noBase
      try state.save(as: name, in: writer)
      try writer.sendWhole(list, as: CopyMark(replica: name, source: state.sourceName))
    }
  }

  /// False if it has been shared or copied already.
  private func mayShare(_ list: String, in reader: ListReader) throws -> Bool {
    guard try reader.queryText(named: list) == nil else {
      throw ListDBError(.invalidInput, "\(quoted(list)) is a query, which each store has for itself; share its source")
    }
    guard let mark = try reader.copyMark(of: list), !mark.isReleased else { return true }
    guard !mark.replica.hasSameBytes(as: name) else { return false }
    throw ListDBError(.conflict, "list \(quoted(list)) is a copy from \(mark.source)")
  }
}

extension ListWriter {
  /// Drops a list while it is still the store's own, and takes that back once it is a copy. The outbox so gets the steps that make it,
  /// and in the end nothing has changed.
  fileprivate func sendWhole(_ list: String, as mark: CopyMark) throws {
    guard try exists(Target(list: list)) else { return transaction.setCopyMark(mark, of: list) }
    let removal: [RecordedEdit] = try transaction.effect { try drop(Target(list: list)) }
    transaction.setCopyMark(mark, of: list)
    try transaction.admitEdits(of: list)
    transaction.drafts[Key(list)]?.sharesList = true
    for step in removal.reversed() { try edit(list) { try $0.takeBack(step.edit) } }
    if case let references = try references(of: list), !references.isEmpty {
      try transaction.admitReferences(references, replacing: [], of: list)
    }
  }
}
