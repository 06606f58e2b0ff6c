/// Folds the edits of live results, which are in no store, into their net effect. Each record that an edit has gets a key
/// of its own.
struct ResultTracker {
  private struct Records: ItemHistory {
    var byKey: [Record] = []

    func records(of keys: [ItemKey], _ moment: Moment) -> [Record] { keys.map { byKey[$0] } }

    func keys(at indices: Range<Int>, _ moment: Moment) throws -> [(section: Key, keys: [ItemKey])] {
      throw ListDBError.corrupt("an edit of live results does not name its items")
    }
  }

  private var tracker: ChangeTracker
  private var records: Records = .init()

  init(from layout: Layout) { tracker = ChangeTracker(from: layout, watching: Watch([.whole])) }

  mutating func apply(_ edit: ResolvedEdit, to layout: inout Layout) throws {
    try tracker.apply(edit.naming(Array(edit.items.indices.shifted(by: records.byKey.count))), to: &layout)
    records.byKey += edit.items
  }

  mutating func finish(at layout: Layout) throws -> NetEffect { try tracker.finish(at: layout, reading: records) }
}
