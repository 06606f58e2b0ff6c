/// What a query says of single items: whether it picks one, and where it sorts and groups it. Queries that are run
/// once and those that are stored both ask it, so they cannot disagree.
///
/// One thread may use it at a time.
package final class QueryEvaluator {
  package let query: ListQuery
  package let search: TextSearch?
  /// Whether `section` counts in any method here. If not, a caller need not find it out.
  package let readsSection: Bool
  let sortsBySection: Bool
  /// Whether it groups by `$section`.
  let keepsSections: Bool
  private let matcher: ConditionMatcher?
  private let sorts: [(field: FieldReader, isNumeric: Bool, isDescending: Bool)]
  private let groupField: FieldReader?
  private let foldsText: Bool
  private let finder: FieldFinder
  @exclusivity(unchecked) private var scratch: [UInt8] = []

  package init(_ query: ListQuery) throws {
    try Limits.check(queryText: query.search, "search")
    self.query = query
    search = TextSearch(query.search)
    let finder: FieldFinder = .init()
    self.finder = finder
    matcher = try query.condition.map { try ConditionMatcher($0, finder: finder) }
    sorts = query.sort.map { (FieldReader($0.field, foundBy: finder), $0.isNumeric, $0.isDescending) }
    groupField = query.group.map { FieldReader($0.field, foundBy: finder) }
    sortsBySection = query.sort.contains { $0.field.root == .section }
    keepsSections = groupField?.root == .section
    readsSection =
      sortsBySection || keepsSections || matcher?.containsTest { field, _ in field.root == .section } == true
    foldsText = search != nil || matcher?.containsTest { _, test in test.foldsText } == true
  }

  /// Finds an item's fields. The methods below take the result of the last call, and no earlier one.
  func fields(of item: BorrowedItem, in section: Key) -> ItemFields {
    finder.find(in: item.value)
    return ItemFields(item: item, section: section)
  }

  func withFields<Result>(of record: Record, in section: Key, _ body: (ItemFields) -> Result) -> Result {
    record.borrowed { body(fields(of: $0, in: section)) }
  }

  func matches(_ fields: ItemFields) -> Bool {
    matcher?.matches(fields, using: &scratch) != false && search?.matches(fields.item.value, using: &scratch) != false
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
    for (field, isNumeric, isDescending) in sorts {
      let start: Int = key.count
      field.read(from: fields) { (isNumeric ? $0.numeric : $0).appendKey(to: &key) }
      if isDescending { key.invert(from: start) }
    }
  }

  func sortKey(of fields: ItemFields) -> [UInt8] {
    var key: [UInt8] = []
    appendKey(of: fields, to: &key)
    return key
  }

  /// The section of the result that an item belongs in. `source` is the layout of the list that it is from.
  func heading(of fields: ItemFields, from source: Layout) -> Heading {
    guard let groupField, let group = query.group else { return Heading(id: Key("")) }
    if keepsSections { return source.heading(ofSection: fields.section) }
    return groupField.read(from: fields) { Heading(grouping: group.isNumeric ? $0.numeric : $0) }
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
