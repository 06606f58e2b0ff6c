/// A list's items as they were last committed, for a read inside a write to a store in memory.
///
/// A file gives such a read a connection of its own. In memory there is only one, so the write's edits are taken back
/// instead. The write may go on editing while the read lasts, and then they are taken back afresh.
final class CommittedItems: ItemTable {
  private let present: ListEditor
  private let transaction: Transaction
  private var committed: ListEditor
  /// How many edits `committed` is without.
  private var editCount: Int

  init(of present: ListEditor, before transaction: Transaction) throws {
    self.present = present
    self.transaction = transaction
    committed = try PastItems.rewind(present, toBefore: transaction)
    editCount = present.editCount
  }

  var layout: Layout { committed.layout }

  func records(at spot: Spot, count: Int) throws -> [Record] { try table().records(at: spot, count: count) }

  func outgoingRecords(at spot: Spot, count: Int) throws -> [Record] {
    try table().outgoingRecords(at: spot, count: count)
  }

  func record(id: String) throws -> Record? { try table().record(id: id) }

  func index(of id: String, in layout: Layout) throws -> Int? { try table().index(of: id, in: layout) }

  func apply(_ edit: ResolvedEdit, layout: Layout) throws { try table().apply(edit, layout: layout) }

  private func table() throws -> any ItemTable {
    if editCount != present.editCount {
      committed = try PastItems.rewind(present, toBefore: transaction)
      editCount = present.editCount
    }
    return committed.table
  }
}
