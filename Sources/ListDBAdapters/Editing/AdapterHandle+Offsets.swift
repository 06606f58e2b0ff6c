/// How the app has been given an adapter's rows. `items` leaves out those that cannot be decoded, so an offset into it is not
/// always the row's index, and an edit has to know which of the two it was given.
struct RowNumbering {
  var itemsHasLeftOutRows: Bool = false
  /// Whether rows were read by their true indices, through `entries` or a subscript.
  var wasReadByIndex: Bool = false
  /// The indices that `index(of:)` has given since the rows last changed.
  private var told: (version: Int, indices: Set<Int>) = (0, [])

  mutating func didTell(_ index: Int, atVersion version: Int) {
    if told.version != version { told = (version, []) }
    told.indices.insert(index)
  }

  func hasTold(_ index: Int, atVersion version: Int) -> Bool { told.version == version && told.indices.contains(index) }
}

extension AdapterHandle {
  /// Called when `items` lacks a row.
  func didLeaveOut(_ row: HeldRow?) {
    guard !exchange(&numbering.itemsHasLeftOutRows, with: true), let error = row?.error else { return }
    source.group.warnUnlessHeard(of: error)
  }

  /// The indices of the rows at a view's offsets, and that of the row before which they are dropped.
  func indices(atOffsets offsets: some Sequence<Int>, before destination: Int? = nil) throws -> (
    rows: [Int], before: Int
  ) {
    let given: [Int] = try checked(offsets)
    guard numbering.itemsHasLeftOutRows, case let shown = decodableRows,
      given.contains(where: { $0 >= firstHiddenRow(among: shown) })
        || destination.map({ $0 > firstHiddenRow(among: shown) }) == true
    else { return (given, destination ?? 0) }
    guard !numbering.wasReadByIndex else { throw ambiguous }
    guard given.allSatisfy({ $0 < shown.count }), destination ?? 0 <= shown.count else {
      throw ListDBError(.outOfRange, "an offset is out of range: items has \(counted(shown.count, "item"))")
    }
    return (given.map { shown[$0] }, destination.map { $0 > 0 ? shown[$0 - 1] + 1 : $0 } ?? 0)
  }

  /// Throws for an index that can only have come from `items`, where another row has it. A view that is attached for batches has
  /// every row.
  func requireTrueIndices(_ indices: some Sequence<Int>) throws -> [Int] {
    let given: [Int] = try checked(indices)
    guard numbering.itemsHasLeftOutRows, !numbering.wasReadByIndex,
      !source.group.subscribers.hasSubscriber(to: .batches)
    else { return given }
    let firstHidden: Int = firstHiddenRow(among: decodableRows)
    guard given.allSatisfy({ $0 < firstHidden || numbering.hasTold($0, atVersion: source.rows.version) }) else {
      throw ambiguous
    }
    return given
  }

  /// An item's index, which may then be given back for an edit.
  func tellIndex(of id: String) -> Int? {
    guard let index = index(of: id) else { return nil }
    // A lazy adapter would keep more of these than it does rows.
    if source.rows.isLazy {
      numbering.wasReadByIndex = true
    } else {
      numbering.didTell(index, atVersion: source.rows.version)
    }
    return index
  }

  /// It checks them one by one, since there may be far too many to make room for.
  private func checked(_ indices: some Sequence<Int>) throws -> [Int] {
    try indices.reduce(into: []) { valid, index in
      try check(index: index)
      valid.append(index)
    }
  }

  private var decodableRows: [Int] {
    let rows: [HeldRow] = source.rows[source.positions(of: scope)]
    return rows.indices.filter { rows[$0].error == nil }
  }

  private func firstHiddenRow(among decodable: [Int]) -> Int {
    decodable.indices.partitionPoint { decodable[$0] != $0 }
  }

  private var ambiguous: ListDBError {
    ListDBError(
      .undecodable,
      "a row before that index cannot be decoded, so items and entries number the rows differently, and it is not known which "
        + "row is meant; edit by id")
  }
}
