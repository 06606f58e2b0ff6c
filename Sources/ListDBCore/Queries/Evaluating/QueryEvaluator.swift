/// What a query says of single items: whether it picks one, and where it sorts and groups it. Queries that are run
/// once and those that are stored both ask it, so they cannot disagree.
///
/// One thread may use it at a time.
package final class QueryEvaluator {
  package let query: ListQuery
  package let search: TextSearch?
  /// Whether `section` counts in any method here. If not, a caller need not find it out.
  let readsSection: Bool
  let sortsBySection: Bool
  /// Whether it groups by `$section`.
  let keepsSections: Bool
  private let matcher: ConditionMatcher?
  private let sorts: [(field: FieldReader, order: ListSort)]
  private let groupField: FieldReader?
  private let foldsText: Bool
  private var scratch: [UInt8] = []

  package init(_ query: ListQuery) throws {
    try Limits.check(queryText: query.search, "search")
    self.query = query
    search = TextSearch(query.search)
    matcher = try query.condition.map(ConditionMatcher.init)
    sorts = query.sort.map { (FieldReader($0.field), $0) }
    groupField = query.group.map { FieldReader($0.field) }
    sortsBySection = query.sort.contains { $0.field.root == .section }
    keepsSections = groupField?.root == .section
    readsSection =
      sortsBySection || keepsSections || matcher?.containsTest { field, _ in field.root == .section } == true
    foldsText = search != nil || matcher?.containsTest { _, test in test.foldsText } == true
  }

  func matches(_ item: BorrowedItem, in section: Key) -> Bool {
    matcher?.matches(item, in: section, using: &scratch) != false
      && search?.matches(item.value, using: &scratch) != false
  }

  /// Whether any process would pick the item. One that was built with another version of Swift may fold a letter
  /// otherwise, but only outside ASCII. And of a damaged value, nobody knows what it was.
  func mayMatch(_ item: BorrowedItem, in section: Key) -> Bool {
    if matches(item, in: section) || JSON.standsForDamage(item.value) { return true }
    guard foldsText else { return false }
    return !(item.value.isASCII && item.id.isASCII && item.kind?.isASCII != false && section.text.withBytes(\.isASCII))
  }

  /// Appends bytes that sort as the items do within their group, but for ties.
  func appendKey(of item: BorrowedItem, in section: Key, to key: inout [UInt8]) {
    for (field, order) in sorts {
      let start: Int = key.count
      field.read(from: item, in: section) { (order.isNumeric ? $0.numeric : $0).appendKey(to: &key) }
      if order.isDescending { key.invert(from: start) }
    }
  }

  /// The section of the result that an item belongs in. `source` is the layout of the list that it is from.
  func heading(of item: BorrowedItem, in section: Key, of source: Layout) -> Heading {
    guard let groupField, let group = query.group else { return Heading(id: Key("")) }
    if keepsSections { return source.heading(ofSection: section) }
    return groupField.read(from: item, in: section) { Heading(grouping: group.isNumeric ? $0.numeric : $0) }
  }

  /// Bytes that sort as the result's sections do, once ``precedes(_:_:)`` has said which way.
  func groupKey(of heading: Heading, in source: Layout) -> [UInt8] {
    guard keepsSections else { return heading.groupKey }
    return withUnsafeBytes(of: (source.position(ofSection: heading.id) ?? 0).bigEndian) { Array($0) }
  }

  func precedes(_ left: [UInt8], _ right: [UInt8]) -> Bool {
    query.group?.isDescending == true ? right.compare(left) < 0 : left.compare(right) < 0
  }
}
