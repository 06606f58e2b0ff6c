/// What a query says of single items: whether it picks one, and where it sorts and groups it. Queries that are run
/// once, stored or live all ask it, so they cannot disagree.
///
/// One thread may use it at a time.
package final class QueryEvaluator {
  package let bound: BoundQuery
  package var query: ListQuery { bound.query }
  package let search: TextSearch?
  /// `nil` unless the query has totals.
  package let totals: TotalsEvaluator?
  /// Whether `section` counts in any method here. If not, a caller need not find it out.
  package let readsSection: Bool
  package let usesClock: Bool
  let sortsBySection: Bool
  /// Whether it groups by `$section`.
  package let keepsSections: Bool
  let clock: QueryClock
  private let matcher: ConditionMatcher?
  private let sorts: [(field: FieldReader, keys: SortKeyWriter)]
  private let group: (field: FieldReader, keys: SortKeyWriter)?
  private let foldsText: Bool
  private let finder: FieldFinder
  @exclusivity(unchecked) private var scratch: [UInt8] = []

  /// The time that `now` and `today` go by, in seconds since 2001.
  package var now: Double {
    get { clock.now }
    set { clock.now = newValue }
  }

  /// For a query that goes through no reference, or only to see that it is sound.
  package convenience init(_ query: ListQuery, now: Double = currentTime()) throws {
    try self.init(BoundQuery(query), now: now)
  }

  package init(_ bound: BoundQuery, now: Double = currentTime()) throws {
    let query: ListQuery = bound.query
    try Limits.check(queryText: query.search, "search")
    try query.checkAncestors()
    // A machine without the zone's file can still edit the source of a query that has no use for it.
    let zone: Zone =
      try query.usesZone ? Zone(named: query.timeZoneName) : (try? Zone(named: query.timeZoneName)) ?? .utc
    let (finder, clock): (FieldFinder, QueryClock) = (.init(), .init(zone: zone, now: now))
    func compile(_ sort: ListSort) -> (FieldReader, SortKeyWriter) {
      (FieldReader(sort.field, foundBy: finder, in: zone), SortKeyWriter(sort, in: zone))
    }
    (self.bound, self.finder, self.clock, usesClock) = (bound, finder, clock, query.usesClock)
    search = TextSearch(
      query.search, in: try SearchScope(query.searchFields, joins: bound.joins.filter(\.isSearched).map(\.name)))
    matcher = try query.condition.map { try ConditionMatcher($0, finder: finder, clock: clock) }
    (sorts, group) = (query.itemSort.map(compile), query.group.map(compile))
    totals = query.totals.isEmpty ? nil : try TotalsEvaluator(query, finder: finder, in: zone)
    sortsBySection = query.itemSort.contains { $0.field.root == .section }
    keepsSections = query.group?.field == ListField(root: .section)
    readsSection =
      query.fields.contains { $0.root == .section }
      || query.condition?.containsTest { field, _ in field.root == .section } == true
    foldsText =
      search != nil || query.condition?.containsTest { $1.literals.contains { $0.string != nil } } == true
  }

  package var grouping: QueryGrouping {
    query.group.map { keepsSections ? .bySection(isReversed: $0.isDescending) : .byValue } ?? .flat
  }

  /// What an index may be able to narrow a scan down by.
  package var narrowing: Narrowing? { bound.requiredIDs.map(Narrowing.links) ?? search.map(Narrowing.words) }

  /// What brings it the items that its references lead to, in the store that a table is of. `nil` if it has none.
  package func joiner(in table: any ItemTable, allowingDamage: Bool = false) throws -> Joiner? {
    try Joiner(bound.joins) { try table.lookup(in: $0.list, at: bound.revision, allowingDamage: allowingDamage) }
  }

  /// Finds an item's fields. The methods below take the result of the last call, and no earlier one.
  func fields(of item: BorrowedItem, in section: Key) -> ItemFields {
    finder.find(in: item.value)
    return ItemFields(item: item, section: section)
  }

  package func withFields<Result>(of record: Record, in section: Key, _ body: (ItemFields) -> Result) -> Result {
    record.borrowed { body(fields(of: $0, in: section)) }
  }

  package func matches(_ fields: ItemFields) -> Bool {
    matcher?.matches(fields, using: &scratch) != false && search?.matches(fields.item, using: &scratch) != false
  }

  /// The first time after `now` at which an item enters or leaves the query, if it ever does.
  package func nextChange(for fields: ItemFields) -> Double? {
    guard usesClock, let times = matcher?.changes(for: fields).filter({ $0 > now }), !times.isEmpty else { return nil }
    let (present, isPicked): (Double, Bool) = (now, matches(fields))
    defer { now = present }
    return times.sorted().first { time in
      now = time
      return matches(fields) != isPicked
    }
  }

  /// Whether another process may have picked an item that this one does not. One that was built with another version of
  /// Swift may fold a letter otherwise, but only outside ASCII. And of a damaged value, nobody knows what it was.
  func mayHaveMatched(_ fields: ItemFields) -> Bool {
    let item: BorrowedItem = fields.item
    if JSON.standsForDamage(item.value) { return true }
    guard foldsText else { return false }
    return
      !(item.value.isASCII && item.id.isASCII && item.kind?.isASCII != false
      && fields.section.text.withBytes(\.isASCII))
  }

  /// Appends bytes that sort as the items do within their group, but for ties.
  func appendKey(of fields: ItemFields, to key: inout [UInt8]) {
    for position in sorts.indices {
      sorts[position].field.readFirst(from: fields) { sorts[position].keys.append($0, to: &key) }
    }
  }

  package func sortKey(of fields: ItemFields) -> [UInt8] {
    var key: [UInt8] = []
    appendKey(of: fields, to: &key)
    return key
  }

  /// The section of the result that an item belongs in. `source` is the layout of the list that it is from.
  package func heading(of fields: ItemFields, from source: Layout) -> Heading {
    if keepsSections { return source.heading(ofSection: fields.section) }
    var heading: Heading = .init(id: Key(""))
    group?.field.readFirst(from: fields) {
      heading = Heading(grouping: query.group?.isNumeric == true ? $0.numeric : $0)
    }
    return heading
  }

  package func precedes(_ left: Heading, _ right: Heading, in source: Layout) -> Bool {
    groupKey(of: left, in: source).compare(groupKey(of: right, in: source)) < 0
  }

  /// Bytes that sort as the result's sections do.
  func groupKey(of heading: Heading, in source: Layout) -> [UInt8] {
    guard keepsSections else { return group?.keys.key(ofGroup: heading) ?? [] }
    return source.sortKey(ofSection: heading.id, isDescending: query.group?.isDescending == true)
  }
}

extension Layout {
  /// Bytes that sort as its sections stand.
  func sortKey(ofSection id: Key, isDescending: Bool) -> [UInt8] {
    let position: Int = position(ofSection: id) ?? 0
    return withUnsafeBytes(of: (isDescending ? ~position : position).bigEndian) { Array($0) }
  }
}
