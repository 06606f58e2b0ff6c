import ListDB
import ListDBCommandLine

/// A `pop` without a command, which takes the item out first and puts it back if it cannot be printed.
extension Pop {
  /// Prints the item, and returns the commit that took it.
  @discardableResult
  func print(from store: ListStore, to console: Console, isRaw: Bool = false) throws -> Receipt {
    // The item exists nowhere else once it is taken, so a lost reader must not end us before we can put it back.
    console.surviveClosedPipe()
    let (item, receipt): (StoredItem, Receipt) = try whenReady(in: store, console: console) { try take(from: store) }
    Interruption.rescue.withLock { $0 = { Pop.putBack(item, takenBy: receipt, from: store) } }
    do {
      try console.item(item, isRaw: isRaw)
      try console.flush()
    } catch {
      throw ListDBError(.io, "\(error)" + (Interruption.runRescue().map { "; \($0)" } ?? ""))
    }
    Interruption.rescue.withLock { $0 = nil }
    if case let others = receipt.removed + receipt.updated - 1, others > 0 {
      console.note("taking it made \(counted(others, "more edit")); see listdb log --last 1")
    }
    return receipt
  }

  /// It opens the store anew, since an interruption suspends the one that took the item.
  private nonisolated static func putBack(_ item: StoredItem, takenBy receipt: Receipt, from store: ListStore)
    -> ListDBError
  {
    var fate: String = "was put back"
    do {
      if receipt.changed, let path = store.path {
        try ListStore(path: path, author: store.author, create: false).write { try $0.revert(receipt.revision) }
      }
    } catch {
      fate = "was taken at revision \(receipt.revision), which listdb revert undoes"
    }
    return ListDBError(.io, "item \(quoted(item.id)) could not be printed, and \(fate)")
  }

  /// An interruption is held off from here until the process ends, unless nothing is taken.
  private func take(from store: ListStore) throws -> (StoredItem, Receipt) {
    Interruption.state.publish { $0.isTakingItem = true }
    do {
      return try store.transact(ifRevision: precondition) { writer in
        let item: StoredItem = try firstItem(in: writer)
        try Pop.take(item.id, from: target, to: destination, in: writer)
        return item
      }
    } catch {
      Interruption.state.publish { $0.isTakingItem = false }
      throw error
    }
  }
}
