/// What live results ask of each row. The closures may be the user's, so nothing may rely on their being consistent.
struct ResultRules<Item: ListElement> {
  var filter: ((Item) -> Bool)?
  var sort: ((Item, Item) -> Bool)?
  var grouping: ResultGrouping<Item>?
  /// A query that a row has to pass as well, and whose order holds unless there is a `sort`.
  var query: QueryEvaluator?
  /// Whether the ancestors of the rows that pass are shown too. There is no sort then.
  var keepsAncestors: Bool = false

  var sortsByQuery: Bool { sort == nil && query?.query.sort.isEmpty == false }
  var isSorted: Bool { sort != nil || sortsByQuery }

  @inline(__always)
  func picks(_ row: DecodedRow<Item>, in section: Key) -> Bool {
    query.map { $0.withFields(of: row.record, in: section, $0.matches) } != false && filter?(row.value) != false
  }

  /// Empty unless the query sorts.
  func sortKey(of row: DecodedRow<Item>, in section: Key) -> [UInt8] {
    guard sortsByQuery, let query else { return [] }
    return query.withFields(of: row.record, in: section, query.sortKey)
  }
}

/// How live results get their sections.
struct ResultGrouping<Item: ListElement> {
  /// A section of the results, with any one of its items.
  typealias Sample = (heading: Heading, item: Item)

  var kind: QueryGrouping = .byValue
  /// The section for a row, given the one that it has in the base and the base's layout.
  let heading: (DecodedRow<Item>, Key, Layout) -> Heading
  let precedes: (Sample, Sample, Layout) -> Bool

  static var sections: ResultGrouping {
    ResultGrouping(
      kind: .bySection(isReversed: false), heading: { _, section, layout in layout.heading(ofSection: section) },
      precedes: { $2.position(ofSection: $0.heading.id) ?? 0 < $2.position(ofSection: $1.heading.id) ?? 0 })
  }

  static func values<Group: Hashable & Encodable>(
    of group: @escaping (Item) -> Group, orderedBy order: ((Group, Group) -> Bool)?
  ) -> ResultGrouping {
    // Encoding a value costs far more than looking it up.
    var known: [Group: Heading] = [:]
    return ResultGrouping { row, _, _ in
      let value: Group = group(row.value)
      if let heading = known[value] { return heading }
      if known.count >= 4096 { known = [:] }
      let heading: Heading = .init(grouping: (try? JSON(encoding: value)) ?? .null)
      known[value] = heading
      return heading
    } precedes: { left, right, _ in
      order?(group(left.item), group(right.item)) ?? (left.heading.groupKey.compare(right.heading.groupKey) < 0)
    }
  }

  static func groups(of query: QueryEvaluator) -> ResultGrouping? {
    guard query.grouping != .flat else { return nil }
    return ResultGrouping(kind: query.grouping) { row, section, layout in
      query.withFields(of: row.record, in: section) { query.heading(of: $0, from: layout) }
    } precedes: { left, right, layout in
      query.precedes(left.heading, right.heading, in: layout)
    }
  }
}
