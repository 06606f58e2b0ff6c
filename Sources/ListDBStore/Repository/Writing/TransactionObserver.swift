/// Takes part in one write transaction. Both methods run under the write lock, on the writer's thread.
package protocol TransactionObserver: AnyObject {
  /// Called with each edit as it is made, those of observers included. It names its items by their ids.
  func transactionDidApply(_ edit: ListEdit<Key>, in list: Key)

  /// The one place for work that must commit together with the caller's edits.
  ///
  /// It is called once, after the caller's closure has returned and before anything is settled, in a dry run too.
  /// Edits made here are part of the same commit, and an error rolls all of it back.
  func transactionWillCommit(_ writer: ListWriter) throws
}

extension TransactionObserver {
  package func transactionWillCommit(_ writer: ListWriter) throws {}
}

extension ListWriter {
  /// Adds an observer for the rest of this transaction. Observers are called in the order in which they were added.
  package func add(_ observer: any TransactionObserver) { transaction.observers.append(observer) }
}
