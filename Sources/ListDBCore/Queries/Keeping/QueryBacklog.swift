/// The edits to its source that a stored query has yet to follow.
///
/// It holds only the keys of items that the query may pick, before or after an edit or as time passes. So an edit that does not concern
/// the query costs a look at its values, and no more.
package struct QueryBacklog {
  /// Each key, with whether the item may belong elsewhere in the query's order.
  package private(set) var items: [ItemKey: Bool] = [:]
  /// Whether so much has changed that running the query afresh is cheaper.
  package var isOverflowing: Bool = false
  /// For a query that keeps the source's sections, those that came, moved or changed, each with whether it came or moved.
  package var sections: [Key: Bool] = [:]

  /// Bounds the memory of a large transaction.
  private static let itemLimit: Int = 1 << 17

  package init() {}

  package var isEmpty: Bool { items.isEmpty && !isOverflowing && sections.isEmpty }

  /// Notes an item that may have come, gone or moved.
  package mutating func note(_ key: ItemKey) { if !isOverflowing { items[key] = true } }

  /// `source` has just taken the edit, whose items have these keys.
  package mutating func note(
    _ edit: ResolvedEdit, keys: [ItemKey], for evaluator: QueryEvaluator, in source: some QuerySource
  ) throws {
    guard !isOverflowing else { return }
    let (part, layout): (Part, Layout) = (evaluator.query.source.part, source.editor.layout)
    func mayPick(_ record: Record, at spot: Spot) -> Bool {
      evaluator.withFields(of: record, in: spot.section) {
        evaluator.matches($0) || evaluator.mayHaveMatched($0) || evaluator.nextChange(for: $0) != nil
      }
    }
    /// `nil` unless it is sure to be picked.
    func standing(of record: Record, at spot: Spot) -> (key: [UInt8], heading: Heading)? {
      evaluator.withFields(of: record, in: spot.section) { fields in
        guard evaluator.matches(fields), !JSON.standsForDamage(fields.item.value) else { return nil }
        return (evaluator.sortKey(of: fields), evaluator.heading(of: fields, from: layout))
      }
    }
    func noteLifting(_ range: Range<Int>) throws {
      guard range.count <= Self.itemLimit else {
        isOverflowing = true
        return
      }
      let keys: [ItemKey] = try source.keys(at: range)
      try source.editor.forEachRun(in: range, allowingDamage: true) { spot, records in
        for (key, record) in zip(keys[(spot.index - range.lowerBound)...], records) where mayPick(record, at: spot) {
          items[key] = true
        }
      }
    }
    switch edit {
    case .insert(let spot, let records, _), .remove(let spot, let records, _):
      for (key, record) in zip(keys, records) where mayPick(record, at: spot) { items[key] = true }
    case .update(let spot, let old, let new):
      if let before = standing(of: old, at: spot) {
        let keepsPlace: Bool =
          standing(of: new, at: spot).map { $0.key == before.key && $0.heading.id == before.heading.id } ?? false
        items[keys[0]] = items[keys[0]] == true || !keepsPlace
      } else if mayPick(old, at: spot) || mayPick(new, at: spot) {
        items[keys[0]] = true
      }
    case .addSlice(let span), .removeSlice(let span):
      if part == .slice(span.name) { try noteLifting(layout.range(of: span)) }
    case .moveSection(let move) where evaluator.keepsSections:
      sections[move.id] = true
    case .moveSection(let move):
      if part == .whole { try noteLifting(move.newStart..<move.newStart + move.count) }
    case .addSection(_, let heading):
      if evaluator.keepsSections { sections[heading.id] = true }
    case .setSection(_, let new):
      if evaluator.keepsSections { sections[new.id] = sections[new.id] ?? false }
    case .create, .drop, .setHeader, .removeSection, .resize, .rename: break
    }
    overflowIfLarge(forSourceOf: layout.count)
  }

  /// Placing one item costs about as much as a fresh run spends on eight.
  package mutating func overflowIfLarge(forSourceOf count: Int) {
    if items.count > min(Self.itemLimit, 16 + count / 8) { (isOverflowing, items) = (true, [:]) }
  }
}
