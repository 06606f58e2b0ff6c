/// A store's list, now or in the past, as an order of keys. Its items are read by those.
protocol KeyedTable: ItemTable {
  var name: String { get }
  var items: ItemRows { get }
  /// The revision at which its items are read, or `nil` for the present.
  var pastRevision: Int? { get }
  /// What its rows include, if it is a stored query that includes anything.
  var inclusion: Inclusion? { get throws }
  /// The keys of `count` items of one section, from `spot` on.
  func keys(at spot: Spot, count: Int) throws -> [ItemKey]
}

extension KeyedTable {
  func records(at spot: Spot, count: Int) throws -> [Record] { try run(at: spot, count: count, allowsDamage: false) }
  func outgoingRecords(at spot: Spot, count: Int) throws -> [Record] {
    try run(at: spot, count: count, allowsDamage: true)
  }

  func packedRecords(at spot: Spot, count: Int) throws -> PackedRecords {
    var records: PackedRecords = .init(count: count)
    let joiner: Joiner? = try joiner(allowingDamage: false)
    try items.visit(keys(at: spot, count: count), at: pastRevision) { row in
      try requireSound(row)
      if let joiner {
        row.item.including(try joiner.included(in: row.item.value)) { records.append($0) }
      } else {
        records.append(row.item)
      }
      return records.byteCount < ListEditor.runBytes
    }
    return records
  }

  func ids(at spot: Spot, count: Int) throws -> [String] {
    try items.ids(of: keys(at: spot, count: count), at: pastRevision)
  }

  func lookup(in list: String, at revision: Int?, allowingDamage: Bool) throws -> ItemLookup {
    items.lookup(
      inList: try ListTable(db: items.db).id(of: list), at: revision ?? pastRevision, allowingDamage: allowingDamage)
  }

  /// What adds the included items to its rows.
  func joiner(allowingDamage: Bool) throws -> Joiner? {
    try inclusion?.joiner(reading: items, at: pastRevision, allowingDamage: allowingDamage)
  }

  /// The keys at some flat indices, section by section.
  func keys(at indices: Range<Int>, in layout: Layout) throws -> [(section: Key, keys: [ItemKey])] {
    guard indices.lowerBound >= 0, indices.upperBound <= layout.count else {
      throw damage("there are no items at \(indices)")
    }
    var (runs, rest): ([(section: Key, keys: [ItemKey])], Range<Int>) = ([], indices)
    while let index = rest.first {
      let (spot, length): (Spot, Int) = layout.run(at: index)
      // Between two runs, the cache of nodes is trimmed.
      let count: Int = min(length, rest.count, 1 << 16)
      runs.append((spot.section, try keys(at: spot, count: count)))
      rest = rest.dropFirst(count)
    }
    return runs
  }

  @inline(__always)
  func requireSound(_ row: ItemRows.Row) throws {
    guard !row.isSound else { return }
    throw ListDBError.corrupt(
      "item \(quoted(row.record.id)) of list \(quoted(name)) does not match its checksum; remove the item or replace its value"
    )
  }

  func damage(_ cause: String) -> ListDBError { .corrupt("in list \(quoted(name)), \(cause)") }

  private func run(at spot: Spot, count: Int, allowsDamage: Bool) throws -> [Record] {
    var (records, bytes): ([Record], Int) = ([], 0)
    records.reserveCapacity(count)
    let joiner: Joiner? = try joiner(allowingDamage: allowsDamage)
    try items.visit(keys(at: spot, count: count), at: pastRevision) { row in
      if !allowsDamage { try requireSound(row) }
      records.append(try joiner?.withIncluded(row.record) ?? row.record)
      bytes += records[records.count - 1].byteCount
      return bytes < ListEditor.runBytes
    }
    return records
  }
}
