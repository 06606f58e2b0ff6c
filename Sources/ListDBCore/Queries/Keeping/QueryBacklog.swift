/// The edits to its source that a stored query has yet to follow.
///
/// It holds only the ids of items that the query may pick, before or after an edit. So an edit that does not concern
/// the query costs a look at its values, and no more.
package struct QueryBacklog {
  /// Each id, with whether the item may stand elsewhere among the source's others.
  private(set) var items: [Key: Bool] = [:]
  /// Whether so much has changed that running the query afresh is cheaper.
  private(set) var isOverflowing: Bool = false
  /// For a query that keeps the source's sections: whether any came, moved or changed, and which came or moved.
  private(set) var changesSections: Bool = false
  private(set) var liftedSections: Set<Key> = []

  /// Bounds the memory of a large transaction.
  private static let itemLimit: Int = 1 << 17

  package init() {}

  package var isEmpty: Bool { items.isEmpty && !isOverflowing && !changesSections }

  /// `source` has just taken the edit.
  package mutating func note(_ edit: ResolvedEdit, for evaluator: QueryEvaluator, in source: ListEditor) throws {
    guard !isOverflowing else { return }
    let part: Part = evaluator.query.source.part
    func mayPick(_ record: Record, at spot: Spot) -> Bool {
      if case .section(let id) = part, id != spot.section { return false }
      return record.borrowed { evaluator.mayMatch($0, in: spot.section) }
    }
    func noteLifting(_ range: Range<Int>) throws {
      guard range.count <= Self.itemLimit else {
        isOverflowing = true
        return
      }
      try source.forEachRun(in: range, allowingDamage: true) { spot, records in
        for record in records where mayPick(record, at: spot) { items[Key(record.id)] = true }
      }
    }
    switch edit {
    case .insert(let spot, let records, _), .remove(let spot, let records, _):
      for record in records where mayPick(record, at: spot) { items[Key(record.id)] = true }
    case .update(let spot, let old, let new):
      if mayPick(old, at: spot) || mayPick(new, at: spot) { items[Key(new.id)] = items[Key(new.id)] ?? false }
    case .addSlice(let span), .removeSlice(let span):
      if part == .slice(span.name) { try noteLifting(source.layout.range(of: span)) }
    case .moveSection(let move) where evaluator.keepsSections:
      noteSection(lifting: move.id)
    case .moveSection(let move):
      if part == .whole { try noteLifting(move.newStart..<move.newStart + move.count) }
    case .addSection(_, let heading):
      if evaluator.keepsSections { noteSection(lifting: heading.id) }
    case .setSection:
      if evaluator.keepsSections { changesSections = true }
    case .create, .drop, .setHeader, .removeSection, .listing, .unlisted, .rename: break
    }
    // Placing one item costs about as much as a fresh run spends on eight.
    if items.count > min(Self.itemLimit, 16 + source.layout.count / 8) { (isOverflowing, items) = (true, [:]) }
  }

  private mutating func noteSection(lifting id: Key) {
    changesSections = true
    liftedSections.insert(id)
  }
}
