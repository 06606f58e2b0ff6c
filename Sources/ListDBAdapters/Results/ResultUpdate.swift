/// Live results as a ``QueryUpdate`` sees them during one change: both its rules and its result. It folds the edits that it is
/// given into their net effect.
final class ResultUpdate<Item: ListElement>: QueryRules, QueryResult, ItemHistory {
  let sourceLayout: Layout
  private let results: ResultRows<Item>
  private var tracker: ChangeTracker
  /// The sections that have gone, or only moved.
  private var removedSections: [Key] = []

  init(of results: ResultRows<Item>, in base: Layout) {
    (self.results, sourceLayout) = (results, base)
    tracker = ChangeTracker(from: results.layout, watching: Watch([.whole]))
  }

  func follow(_ backlog: QueryBacklog) throws -> NetEffect {
    var update: QueryUpdate = .init(of: self, by: self)
    try update.follow(backlog)
    for id in removedSections where section(id) == nil { results.samples[id] = nil }
    return try tracker.finish(at: results.layout, reading: self)
  }

  // MARK: Rules

  var sourceRange: Range<Int> { 0..<results.all.count }
  var grouping: QueryGrouping { results.rules.grouping?.kind ?? .flat }
  var isSorted: Bool { results.rules.isSorted }
  var sourceOutline: (any OutlineRows)? { results.rules.keepsAncestors ? results.all.outline : nil }

  func sourceIndex(of key: ItemKey) -> Int? { results.all.position(of: key) }

  func sourceKey(at index: Int) -> ItemKey { results.all[index] }

  func standing(of key: ItemKey, at index: Int) -> Standing? {
    guard let row = results.rows[key], case let isPicked = results.rules.picks(row, in: results.homes[key]),
      isPicked || results.rules.keepsAncestors
    else { return nil }
    let heading: Heading? = results.rules.grouping?.heading(row, results.homes[key], sourceLayout)
    if let heading { results.samples[heading.id] = row.value }
    return (heading ?? Heading(id: Key("")), sortable(ofShown: key, record: nil), isPicked)
  }

  func sortable(ofShown key: ItemKey, record: Record?) -> Sortable {
    Sortable(key: key, bytes: results.rows[key].map { results.rules.sortKey(of: $0, in: results.homes[key]) } ?? [])
  }

  /// A closure is not asked again about an item that has not changed.
  func heading(ofShown key: ItemKey) -> Heading { results.layout.heading(at: results.shown.position(of: key) ?? 0) }

  func order(_ left: Sortable, _ right: Sortable) -> Int {
    results.rules.sort == nil ? left.bytes.compare(right.bytes) : results.order(left.key, right.key)
  }

  func precedes(_ left: Heading, _ right: Heading) -> Bool { results.precedes(left, right, in: sourceLayout) }

  // MARK: Result

  var exists: Bool { true }
  var isOutline: Bool { results.layout.isOutline }
  var sectionCount: Int { results.layout.sections.count }

  func section(_ id: Key) -> SectionInfo? { results.layout.position(ofSection: id).map(section(at:)) }
  func section(at position: Int) -> SectionInfo { results.layout.sectionInfo(at: position) }
  func spot(ofKey key: ItemKey) -> Spot? { results.shown.position(of: key).map { results.layout.run(at: $0).spot } }

  func keys(at rows: Range<Int>, in id: Key) -> [ItemKey] {
    results.shown[rows.shifted(by: section(id)?.range.lowerBound ?? 0)]
  }

  func outline(of id: Key) -> (rows: any OutlineRows, start: Int) { (results, section(id)?.range.lowerBound ?? 0) }

  func landmark(near row: Int, in section: Key, within distance: Int) -> (row: Int, key: ItemKey, record: Record)? {
    nil
  }

  /// An item that changes gets another key.
  func isOutdated(_ key: ItemKey) -> Bool { false }

  func apply(_ edit: FeedEdit) throws {
    if case .removeSection(_, let heading) = edit { removedSections.append(heading.id) }
    guard case .moveSection(let move) = edit else { return try results.apply(edit, noting: &tracker) }
    // The tracker could not ask a history for the rows of a section that moves, so they are named.
    let old: SectionInfo = section(at: move.from)
    let keys: [ItemKey] = results.shown[old.range]
    if !keys.isEmpty { try apply(.remove(old.spot(ofRow: 0), keys, .move)) }
    try apply(.removeSection(move.from, old.heading))
    try apply(.addSection(move.to, old.heading))
    if !keys.isEmpty { try apply(.insert(section(at: move.to).spot(ofRow: 0), keys, .move)) }
  }

  // MARK: History

  func records(of keys: [ItemKey], _ moment: Moment) -> [Record] { keys.compactMap { results.rows[$0]?.record } }

  func keys(at indices: Range<Int>, _ moment: Moment) throws -> [(section: Key, keys: [ItemKey])] {
    throw ListDBError.corrupt("an edit of live results does not name its items")
  }
}
