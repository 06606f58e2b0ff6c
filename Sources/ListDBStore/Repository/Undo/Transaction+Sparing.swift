/// Thrown by the reversal of an undo step that would break references. The step is to be reversed again, sparing these items.
struct ItemsToSpare: Error {
  let items: Set<Clash.Subject>
}

/// An undo puts back all that its commit's cascades took, and so needs no rule of any reference. If it leaves an id dangling, others
/// have written since: they refer to an item that it removes, or have removed one that it refers to. That is a clash.
extension Transaction {
  /// Runs a reversal that has to be whole. `intent` says what for, as in "undo revision 7".
  func refusingBrokenLinks(to intent: String, _ reverse: () throws -> Void) throws {
    let start: Int = suspects?.end ?? 0
    try reverse()
    try forEachBrokenLink(from: start) {
      throw ListDBError(.conflict, "cannot \(intent): \(try error(for: $0).message)")
    }
  }

  /// Runs the reversal of an undo stack's step. An item that comes back loses an id which is gone, if that is its reference's rule.
  /// Any other broken link has it throw ``ItemsToSpare``.
  func sparingLinkedItems(_ reverse: () throws -> Void) throws {
    let lastOldKey: ItemKey = catalog.references.all.isEmpty ? 0 : try session.items.lastKey()
    try reverse()
    var spared: Set<Clash.Subject> = []
    // The items whose edits are to be passed over, which may be needed by further ones.
    var passedOver: [(key: ItemKey, list: String)] = []
    func spareReferrers(to id: Key, in reference: StoredReference) throws {
      passedOver += try session.referenceTable.referrers(to: id, in: reference.id, limit: .max).map {
        ($0, reference.definition.list)
      }
    }
    try forEachBrokenLink { link in
      if let removed = link.removed { return passedOver.append((removed, link.reference.definition.target)) }
      try link.reference.definition.onRemove == .clear
        ? clear(link) : spareReferrers(to: link.id, in: link.reference)
    }
    while let (key, list) = passedOver.popLast() {
      let record: Record = try session.items.lastRecord(of: key, in: cursor.revision)
      guard spared.insert(Clash.Subject(item: record.id, of: list)).inserted else { continue }
      if key > lastOldKey {
        // An item that is put back gets a new key. This one is to stay away, so what needs it has to as well.
        for reference in catalog.references.to(list) where reference.definition.onRemove != .clear {
          try spareReferrers(to: record.id.linkID, in: reference)
        }
      } else if try session.items.leaf(of: key) == nil {
        // It is not removed, so neither can what it needs be.
        for reference in catalog.references.from(list) {
          for id in reference.field.linkIDs(in: record.value) {
            passedOver +=
              try removedKey(of: id, from: reference.definition.target).map { [($0, reference.definition.target)] }
              ?? []
          }
        }
      }
    }
    if !spared.isEmpty { throw ItemsToSpare(items: spared) }
  }
}
