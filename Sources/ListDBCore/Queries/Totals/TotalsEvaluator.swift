/// What a query's totals make of the items that it picks: their shares of the ``Tally`` of each group, and from those the
/// result's items and their order. One thread may use it at a time.
package final class TotalsEvaluator {
  /// The id of the one item of totals without a group.
  private static let ungroupedID: Key = .init("total")
  /// The member that tells how many values a sum or a mean had to leave out, if any.
  private static let notNumbersKey: String = "notNumbers"

  private let query: ListQuery
  private let columns: [TotalledField]
  private let hasSharedPaths: Bool
  /// For each total, the position of its field among the columns.
  private let positions: [Int?]
  private let groupReader: FieldReader?
  private let hasNumericGroups: Bool
  private let groupKeys: SortKeyWriter?
  private let valueKeys: SortKeyWriter
  /// The query's sort, which reads the result's items.
  private let sorts: [(field: FieldReader, keys: SortKeyWriter)]
  /// Whether it has a group for each of the source's sections.
  private let keepsSections: Bool

  init(_ query: ListQuery, finder: FieldFinder, in zone: Zone) throws {
    try Self.validate(query)
    var seen: Set<ListField> = []
    let fields: [ListField] = query.totals.compactMap(\.field).filter { seen.insert($0).inserted }
    columns = fields.map { TotalledField($0, of: query, finder: finder, in: zone) }
    hasSharedPaths = columns.contains { $0.sharedPath != nil }
    (self.query, positions) = (query, query.totals.map { $0.field.flatMap(fields.firstIndex) })
    keepsSections = query.group?.field == ListField(root: .section)
    groupReader = query.group.map { FieldReader($0.field, foundBy: finder, in: zone) }
    hasNumericGroups = query.group?.isNumeric == true
    groupKeys = query.group.map { SortKeyWriter($0, in: zone) }
    valueKeys = SortKeyWriter(ListSort(ListField(root: .value), numeric: true), in: zone)
    sorts = query.sort.map { (FieldReader($0.field, in: zone), SortKeyWriter($0, in: zone)) }
  }

  package var emptyTally: Tally { Tally(columnCount: columns.count) }
  /// Whether an item's place depends on its totals.
  package var isSorted: Bool { !sorts.isEmpty }

  package func storedTally(from json: JSON) -> Tally? { Tally(json, columnCount: columns.count) }

  /// Adds an item that the query picks to each of its groups, or with a sign of -1 takes it out.
  package func add(_ fields: ItemFields, sign: Int = 1, to tallies: inout Tallies) {
    guard let groupReader, !keepsSections else {
      return add(
        fields, sign: sign, to: &tallies[keepsSections ? fields.section : Self.ungroupedID, default: emptyTally])
    }
    guard hasSharedPaths else {
      return forEachGroup(of: fields, by: groupReader) {
        add(fields, sign: sign, to: &tallies[$0, default: emptyTally])
      }
    }
    var groups: Set<Key> = []
    forEachGroup(of: fields, by: groupReader) { groups.insert($0) }
    for (position, column) in columns.enumerated() {
      guard let reader = column.sharedPath?.group else { continue }
      column.forEachElement(of: fields) { element in
        forEachGroup(of: element, by: reader) { group in
          groups.insert(group)
          column.add(element, sign: sign, to: &tallies[group, default: emptyTally].columns[position])
        }
      }
    }
    for group in groups { add(fields, sign: sign, to: &tallies[group, default: emptyTally]) }
  }

  /// Whether a group is in the result even without items. `source` is the layout of the list that they would be from.
  package func isAlwaysShown(_ group: Key, in source: Layout) -> Bool {
    guard keepsSections else { return query.group == nil }
    guard let position = source.position(ofSection: group) else { return false }
    return query.source.isList || source.region(of: query.source.part)?.section == position
  }

  /// A group's item. `extreme` gives the least or the greatest value of a column.
  package func item(for group: Key, _ tally: Tally, extreme: (_ column: Int, _ isGreatest: Bool) throws -> JSON?)
    rethrows -> Record
  {
    let figures: [(key: String, value: JSON?)] = try zip(query.totals, positions).map { total, position in
      guard let position else { return (total.name, JSON(int: tally.itemCount)) }
      let column: Tally.Column = tally.columns[position]
      return switch total.function {
      case .count: (total.name, JSON(int: column.valueCount))
      case .sum: (total.name, column.sum.json)
      case .avg: (total.name, Self.mean(of: column))
      case .min, .max: (total.name, try extreme(position, total.function == .max) ?? .null)
      }
    }
    let leftOut: Int = zip(columns, tally.columns).reduce(0) {
      $0 + ($1.0.isAdded ? $1.1.valueCount - $1.1.numberCount : 0)
    }
    return Record(
      id: group.text, value: JSON(members: figures + [(Self.notNumbersKey, leftOut == 0 ? nil : JSON(int: leftOut))]))
  }

  /// The whole result, in order.
  package func items(of tallies: Tallies, in source: Layout) -> [Record] {
    let items: [Record] = tallies.map { group, tally in
      item(for: group, tally) { column, isGreatest in
        let ranked: some Sequence<(value: Key, rank: [UInt8])> = tally.columns[column].occurrences.keys.lazy.map {
          ($0, self.sortKey(ofValue: $0))
        }
        return ranked.min { $0.rank.compare($1.rank) * (isGreatest ? -1 : 1) < 0 }.map { JSON(trusted: $0.value.text) }
      }
    }
    return result(of: items, in: source)
  }

  /// The same, given the items of the groups that are not empty.
  package func result(of items: [Record], in source: Layout) -> [Record] {
    let filled: Set<Key> = .init(items.map { Key($0.id) })
    let empty: [Record] = (keepsSections ? source.sections.map(\.heading.id) : [Self.ungroupedID])
      .filter { !filled.contains($0) && isAlwaysShown($0, in: source) }.map {
        item(for: $0, emptyTally) { _, _ in nil }
      }
    return (items + empty).map { (item: $0, key: sortKey(of: $0, in: source)) }.sorted { $0.key.compare($1.key) < 0 }
      .map(\.item)
  }

  /// Bytes that sort as the result's items do. No two have the same.
  package func sortKey(of item: Record, in source: Layout) -> [UInt8] {
    var key: [UInt8] = []
    item.borrowed { item in
      for (field, keys) in sorts {
        field.readFirst(from: ItemFields(item: item, section: Key(""))) { keys.append($0, to: &key) }
      }
    }
    if keepsSections {
      return key + source.sortKey(ofSection: Key(item.id), isDescending: query.group?.isDescending == true)
    }
    // Only its id is left of a group's value, which for anything but text is its JSON.
    let value: JSON? = (try? JSON(parsing: item.id)).flatMap { $0.firstByte == .quote || $0.isNull ? nil : $0 }
    return key + (groupKeys?.key(ofGroup: Heading(id: Key(item.id), header: value ?? JSON(string: item.id))) ?? [])
  }

  /// Bytes that sort as `min` and `max` compare values. No two have the same.
  package func sortKey(ofValue value: Key) -> [UInt8] {
    var key: [UInt8] = []
    value.text.withBytes { text in
      FieldValue.read(text) { valueKeys.append($0, to: &key) }
      key.append(contentsOf: text)
    }
    return key
  }

  /// Visits each once, or else the group of what has no value.
  private func forEachGroup(of fields: ItemFields, by reader: FieldReader, _ body: (Key) -> Void) {
    // Most items have one, which needs no set.
    var (first, others): (Key?, Set<Key>) = (nil, [])
    _ = reader.contains(in: fields) { value, _ in
      value.forEachElement { element in
        let group: Key = Heading.id(grouping: hasNumericGroups ? element.numeric : element)
        if first == nil { first = group } else if group != first { others.insert(group) }
      }
      return false
    }
    body(first ?? Key(""))
    others.forEach(body)
  }

  /// Counts an item, and adds the fields that are of it as a whole.
  private func add(_ fields: ItemFields, sign: Int, to tally: inout Tally) {
    tally.itemCount += sign
    for position in columns.indices where !hasSharedPaths || columns[position].sharedPath == nil {
      columns[position].add(fields, sign: sign, to: &tally.columns[position])
    }
  }

  private static func mean(of column: Tally.Column) -> JSON {
    guard let sum = Double(column.sum.json.text), case let mean = sum / Double(column.numberCount), mean.isFinite else {
      return .null
    }
    return mean.description.withBytes { DecimalNumber($0)?.json } ?? .null
  }

  private static func validate(_ query: ListQuery) throws {
    var names: Set<Key> = [Key(notNumbersKey)]
    if let twice = query.totals.first(where: { !names.insert(Key($0.name)).inserted }) {
      throw ListDBError(.invalidInput, "the name \(quoted(twice.name)) is taken; give \(twice) another with: as NAME")
    }
    guard query.include.isEmpty else {
      throw ListDBError(.invalidInput, "totals cannot include a reference; their fields go through one without that")
    }
    for field in query.sort.map(\.field)
    where field.root != .id && field.steps.first.map({ names.contains($0.key) }) != true {
      throw ListDBError(
        .invalidInput,
        "totals are sorted by their own names, \(query.totals.map(\.name).joined(separator: ", ")), and \(field) is none; "
          + "without a sort they are in the order of their groups")
    }
  }
}

extension ListEditor {
  /// The result of a query that has totals, and starts from this list. A source that is missing counts as empty.
  package func totals(of evaluator: QueryEvaluator) throws -> [Record] {
    try evaluator.totals?.items(of: tallies(of: evaluator), in: layout) ?? []
  }

  /// What that is made from.
  package func tallies(of evaluator: QueryEvaluator) throws -> Tallies {
    let range: Range<Int> = layout.indices(of: evaluator.query.source.part)
    let (query, now): (BoundQuery, Double) = (evaluator.bound, evaluator.now)
    var parts: [Tallies] = try table.divide(range, of: self, narrowedBy: evaluator.narrowing) { editor, part in
      let own: QueryEvaluator = try .init(query, now: now)
      var tallies: Tallies = [:]
      if let totals = own.totals { try editor.forEachMatch(of: own, in: part) { totals.add($1, to: &tallies) } }
      return tallies
    }
    var all: Tallies = parts.removeLast()
    for (group, tally) in parts.joined() {
      if all[group]?.add(tally) == nil { all[group] = tally }
    }
    return all
  }
}
