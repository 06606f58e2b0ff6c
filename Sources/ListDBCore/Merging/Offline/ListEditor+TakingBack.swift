extension ListEditor {
  /// Takes back the list's last edit exactly. Its items may lack the values that it left as they were.
  package func takeBack(_ edit: ResolvedEdit) throws {
    try layout.check(edit.inverse.naming(edit.items.map { _ in 0 }))
    switch edit {
    case .create: try dropEmptied()
    case .insert(let spot, let records, let motion):
      try emit(.remove(spot, presentRecords(like: records, at: spot), motion))
    case .remove(let spot, let records, let motion) where motion.keepsItem:
      let lifted: [Record] = try records.compactMap { try table.record(id: $0.id) }
      guard lifted.count == records.count else { throw misfit }
      try emit(.insert(spot, lifted, motion))
    case .update(let spot, let old, let new):
      let present: Record = try presentRecords(like: [new], at: spot)[0]
      try emit(.update(spot, old: present, new: old.isPlaceholder ? present.nested(old.nesting) : old))
    default: try emit(edit.inverse)
    }
  }

  private var misfit: ListDBError { .corrupt("list \(quoted(name)) is not as its waiting edits left it") }

  private func presentRecords(like expected: [Record], at spot: Spot) throws -> [Record] {
    var records: [Record] = []
    try forEachRun(in: expected.indices.shifted(by: spot.index), allowingDamage: true) { records += $1 }
    guard records.elementsEqual(expected, by: { $0.id.hasSameBytes(as: $1.id) }) else { throw misfit }
    return records
  }
}
