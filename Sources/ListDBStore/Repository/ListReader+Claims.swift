/// Taking items from a list that serves as a queue. Workers claim items under the write lock, so what a writer finds
/// free stays free until it commits.
extension ListReader {
  /// The first item that no other process has claimed, and the claims on those before it.
  package func firstFreeItem(of target: Target, matching query: ListQuery? = nil) throws -> (
    item: StoredItem?, passedOver: [Claim.Subject]
  ) {
    var passedOver: [Claim.Subject] = []
    // A query costs a pass over the target however few items it gives.
    var limit: Int = query == nil ? 1 : 8
    while true {
      let items: [StoredItem] =
        try query.map { try self.items(matching: $0, limit: limit) } ?? self.items(in: target, range: 0..<limit)
      for item in items.dropFirst(passedOver.count) {
        let subject: Claim.Subject = try subject(for: item, of: target)
        guard try isClaimed(subject) else { return (item, passedOver) }
        passedOver.append(subject)
      }
      guard items.count == limit else { return (nil, passedOver) }
      limit *= 4
    }
  }

  /// An item is one subject through its list, its section and every query that shows it.
  package func subject(for item: StoredItem, of target: Target) throws -> Claim.Subject {
    .item(list: try listWithItems(of: target), id: item.id)
  }

  package func isClaimed(_ subject: Claim.Subject) throws -> Bool {
    try session().fileConnection.map { try Claim.isHeld(subject, in: $0.file) } ?? false
  }

  /// `nil` if another process has it, or the store is in memory.
  package func claim(_ subject: Claim.Subject) throws -> Claim? {
    try session().fileConnection.flatMap { try Claim(subject, in: $0.file) }
  }
}
