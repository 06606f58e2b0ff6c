/// How the app has been given an adapter's rows. `items` leaves out those that cannot be decoded, so an offset into it is not
/// always the row's index, and an edit has to know which of the two it was given.
struct RowNumbering {
  /// Whether `items` has left any out.
  var hasHiddenRows: Bool = false
  /// Whether rows were read by their true indices, as through `entries` or a subscript.
  var hasShownRows: Bool = false
  var hasToldIndices: Bool = false
}

extension AdapterHandle {
  /// Called when `items` lacks a row. Rows never vanish unheard.
  func didLeaveOut(_ row: HeldRow?) {
    guard !exchange(&numbering.hasHiddenRows, with: true), let error = row?.error else { return }
    source.group.warnUnlessHeard(of: error)
  }

  /// The indices of the rows at a view's offsets, and that of the row before which they are dropped.
  func indices(atOffsets offsets: some Sequence<Int>, before destination: Int? = nil) throws -> (
    rows: [Int], before: Int
  ) {
    let given: [Int] = try checked(offsets)
    guard numbering.hasHiddenRows, case let shown = decodableRows,
      given.contains(where: { $0 >= firstHiddenRow(among: shown) })
        || destination.map({ $0 > firstHiddenRow(among: shown) }) == true
    else { return (given, destination ?? 0) }
    guard !numbering.hasShownRows else { throw ambiguous }
    guard given.allSatisfy({ $0 < shown.count }), destination ?? 0 <= shown.count else {
      throw ListDBError(.outOfRange, "an offset is out of range: items has \(counted(shown.count, "item"))")
    }
    return (given.map { shown[$0] }, destination.map { $0 > 0 ? shown[$0 - 1] + 1 : $0 } ?? 0)
  }

  /// Throws for an index that can only have come from `items`, where another row has it.
  func requireTrueIndices(_ indices: some Sequence<Int>) throws -> [Int] {
    let given: [Int] = try checked(indices)
    guard numbering.hasHiddenRows, !numbering.hasShownRows, !numbering.hasToldIndices,
      !source.group.subscribers.hasSubscriber(to: .resize, .change, .foldedChange, .batches),
      given.max() ?? -1 >= firstHiddenRow(among: decodableRows)
    else { return given }
    throw ambiguous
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

extension AdapterGroup {
  func warnUnlessHeard(of error: ListDBError) {
    guard !subscribers.hasSubscriber(to: .error) else { return }
    warn("a row is left out, and nothing is subscribed to onError: \(error.message)")
  }
}
