/// The edits to its source that a stored query has yet to follow.
///
/// It holds only the keys of items that the query may pick, before or after an edit or as time passes. So an edit that does not concern
/// the query costs a look at its values, and no more.
package struct QueryBacklog {
  /// Each key, with whether the item may belong elsewhere in the query's order.
  package private(set) var items: [ItemKey: Bool] = [:]
  /// Whether so much has changed that running the query afresh is cheaper.
  package var isOverflowing: Bool = false
  /// For a query that keeps the source's sections, those that came, moved or changed, and for totals those that went, each with whether it came or moved.
  package var sections: [Key: Bool] = [:]

  /// Whether an item that some row includes may have changed.
  package var mayIncludeChanges: Bool = false
  /// For totals, what the edits add to each group, in place of any keys.
  package private(set) var tallies: Tallies = [:]
  /// How many items have been added to those or taken out.
  private var talliedCount: Int = 0
  /// How many items have been read through references, to follow changes to some of them.
  package var rejoinedCount: Int = 0

  /// Bounds the memory of a large transaction.
  package static let itemLimit: Int = 1 << 17

  package init() {}

  package var isEmpty: Bool { items.isEmpty && !isOverflowing && sections.isEmpty && tallies.isEmpty }

  /// Notes an item that may have come, gone or moved.
  package mutating func note(_ key: ItemKey) { if !isOverflowing { items[key] = true } }

  /// Notes items that lead to one which has changed.
  package mutating func note(referrers keys: some Collection<ItemKey>) {
    for key in keys { note(key) }
    if !keys.isEmpty { mayIncludeChanges = true }
    overflowIfLarge(forSourceOf: .max)
  }

  /// Gives up the keys that it holds.
  package mutating func takeKeys() -> [ItemKey] { Array(exchange(&items, with: [:]).keys) }

  /// `source` has just taken the edit, whose items have these keys.
  package mutating func note(
    _ edit: ResolvedEdit, keys: [ItemKey], for evaluator: QueryEvaluator, in source: some QuerySource
  ) throws {
    guard !isOverflowing else { return }
    let (part, layout): (Part, Layout) = (evaluator.query.source.part, source.editor.layout)
    // What a joined item was like before the edit would depend on other lists, so each is simply placed again.
    let isJoined: Bool = !evaluator.bound.joins.isEmpty
    func mayPick(_ record: Record, at spot: Spot) -> Bool {
      isJoined || evaluator.query.keepsAncestors
        || evaluator.withFields(of: record, in: spot.section) {
          evaluator.matches($0) || evaluator.mayHaveMatched($0) || evaluator.nextChange(for: $0) != nil
        }
    }
    /// `nil` unless it is sure to be picked.
    func standing(of record: Record, at spot: Spot) -> (key: [UInt8], heading: Heading)? {
      evaluator.withFields(of: record, in: spot.section) { fields in
        guard !isJoined, !evaluator.query.keepsAncestors, evaluator.matches(fields),
          !JSON.standsForDamage(fields.item.value)
        else { return nil }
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
    case .create, .drop, .setHeader, .removeSection, .resize, .rename, .setReferences, .setOutline: break
    }
    overflowIfLarge(forSourceOf: layout.count)
  }

  /// Adds an item's share to the totals, or with a sign of -1 takes it out. The record has what its references lead to.
  package mutating func addShare(of record: Record, in section: Key, sign: Int, for evaluator: QueryEvaluator) {
    guard !isOverflowing else { return }
    evaluator.withFields(of: record, in: section) { fields in
      // Nobody knows what a damaged value once added.
      let values: [JSON] = [record.value] + (record.included?.fields.flatMap { $0.items.map(\.value) } ?? [])
      if values.contains(where: { $0.text.withBytes(JSON.standsForDamage) }) { isOverflowing = true }
      if evaluator.matches(fields) { evaluator.totals?.add(fields, sign: sign, to: &tallies) }
    }
    talliedCount += 1
    if talliedCount.isMultiple(of: Self.itemLimit / 4) { overflowIfTalliesAreLarge() }
  }

  private mutating func overflowIfTalliesAreLarge() {
    let size: Int = tallies.values.reduce(0) { $1.columns.reduce($0 + 1) { $0 + $1.occurrences.count } }
    if size > Self.itemLimit { (isOverflowing, tallies) = (true, [:]) }
  }

  /// Placing one item costs about as much as a fresh run spends on eight.
  package mutating func overflowIfLarge(forSourceOf count: Int) {
    if items.count > min(Self.itemLimit, 16 + count / 8) { (isOverflowing, items) = (true, [:]) }
  }
}
