/// A list's items as they were last committed, for a read inside a write to a store in memory.
///
/// A file gives such a read a connection of its own. In memory there is only one, so the write's edits are taken back
/// instead. The write may go on editing while the read lasts, and then they are taken back afresh.
final class CommittedItems: KeyedTable {
  let name: String
  private let transaction: Transaction
  /// The items, and how many of the transaction's edits they are without.
  private var committed: (items: PastItems, editCount: Int)

  init(of name: String, before transaction: Transaction) throws {
    (self.name, self.transaction, committed) = (name, transaction, try Self.rewind(name, toBefore: transaction))
  }

  var layout: Layout { committed.items.layout }
  var items: ItemRows { committed.items.items }
  var pastRevision: Int? { committed.items.pastRevision }
  var inclusion: Inclusion? { get throws { try committed.items.inclusion } }

  func keys(at spot: Spot, count: Int) throws -> [ItemKey] { try table().keys(at: spot, count: count) }
  func visitSummaries(at spot: Spot, count: Int, backwards: Bool, _ visit: OutlineVisitor) throws -> Bool {
    try table().visitSummaries(at: spot, count: count, backwards: backwards, visit)
  }

  func record(id: String) throws -> Record? { try table().record(id: id) }
  func index(of id: String, in layout: Layout) throws -> Int? { try table().index(of: id, in: layout) }
  func apply(_ edit: ResolvedEdit, layout: Layout) throws -> [ItemKey] { try table().apply(edit, layout: layout) }

  private func table() throws -> PastItems {
    if committed.editCount != transaction.editCount { committed = try Self.rewind(name, toBefore: transaction) }
    return committed.items
  }

  private static func rewind(_ name: String, toBefore transaction: Transaction) throws -> (PastItems, Int) {
    let (session, revision): (Session, Int) = (transaction.session, transaction.session.head.cursor.revision)
    let rewinder: Rewinder = try session.rewinder(of: Key(name), at: revision, tracksOrder: true)
    return (PastItems(of: name, at: revision, rewoundBy: rewinder, in: session), transaction.editCount)
  }
}
