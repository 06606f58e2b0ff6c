/// A *hollow* edit leaves out what the list itself has just after it: the items that it brings, the values of those that
/// it moves, and an update's new value. It still says exactly where it applies, which is all that a layout needs.
extension ResolvedEdit {
  package var hollowed: ResolvedEdit {
    switch self {
    case .insert(let spot, let records, let motion) where !motion.keepsItem:
      .insert(spot, Record.unknown(count: records.count), motion)
    case .insert(let spot, let records, let motion): .insert(spot, records.map(\.hollowed), motion)
    case .remove(let spot, let records, let motion) where motion.keepsItem:
      .remove(spot, records.map(\.hollowed), motion)
    case .update(let spot, let old, let new): .update(spot, old: old, new: new.hollowed)
    default: self
    }
  }

  package var isHollow: Bool {
    switch self {
    case .insert(_, let records, _), .remove(_, let records, _): records[0].isHollow
    case .update(_, _, let new): new.isHollow
    default: false
    }
  }

  /// The size of the items that it lists.
  package var byteCount: Int {
    switch self {
    case .insert(_, let records, _), .remove(_, let records, _), .listing(_, _, let records):
      records.reduce(0) { $0 + $1.byteCount }
    case .update(_, let old, let new): old.byteCount + new.byteCount
    default: 0
    }
  }

  /// How many records it holds.
  package var recordCount: Int {
    switch self {
    case .insert(_, let records, _), .remove(_, let records, _), .listing(_, _, let records): records.count
    case .update: 2
    default: 0
    }
  }
}

extension Record {
  /// Stand-ins for items of which not even the ids are known.
  package static func unknown(count: Int) -> [Record] { Array(repeating: Record(hollow: ""), count: count) }

  /// No JSON is empty, so this stands for no value at all.
  package init(hollow id: String) { self.init(id: id, value: JSON(trusted: "")) }

  package var isHollow: Bool { value.text.isEmpty }

  fileprivate var hollowed: Record { Record(hollow: id) }
}
