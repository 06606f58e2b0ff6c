/// Runs a part of a scan on another thread and connection.
protocol ScanHelper: AnyObject {
  /// Begins `scan` on the list as this connection has it, if it can. The result waits for the scan, or gives `nil` if that
  /// has not been done and now will not be.
  func begin<Result: Sendable>(on list: ListRows, _ scan: @escaping @Sendable (ListEditor) throws -> Result) -> (
    () -> Result?
  )?
}

/// Looking at many of a list's items, for a query. They are read as they lie in the file, whatever their order in the
/// list, and a place's handle is the item's key.
extension ListRows {
  /// Items with consecutive keys at consecutive flat indices.
  private struct Stretch {
    var keys: Range<ItemKey>
    let index: Int
  }

  /// Stepping over this many rows costs about as much as seeking past them.
  private static let seekDistance: Int = 8
  /// A scan of fewer items is over before another thread has connected.
  static let itemsWorthAThread: Int = 1 << 14

  func scan(
    _ range: Range<Int>, of editor: ListEditor, narrowedBy narrowing: Narrowing?,
    _ visit: (ItemPlace, BorrowedItem) throws -> Void
  ) throws {
    var stretches: [Stretch] =
      try narrowing.flatMap { try indexedStretches(for: $0, in: range, of: editor.layout) }
      ?? allStretches(in: range, of: editor.layout)
    stretches.sort { $0.keys.lowerBound < $1.keys.lowerBound }
    var next: Int = 0
    while next < stretches.count {
      var (stretch, wanted): (Stretch, ItemKey) = (stretches[next], stretches[next].keys.lowerBound)
      var isComplete: Bool = false
      try items.visitPresent(wanted...ItemKey.max) { row in
        guard row.key == wanted else { return row.key < wanted }
        try requireSound(row)
        try visit(ItemPlace(index: stretch.index + wanted - stretch.keys.lowerBound, handle: wanted), row.item)
        wanted += 1
        guard wanted == stretch.keys.upperBound else { return true }
        next += 1
        isComplete =
          next == stretches.count || !(0...Self.seekDistance).contains(stretches[next].keys.lowerBound - wanted)
        if !isComplete { (stretch, wanted) = (stretches[next], stretches[next].keys.lowerBound) }
        return !isComplete
      }
      guard isComplete else { throw ItemRows.missing }
    }
  }

  /// The second half goes to the helper, if there is one that can take it.
  func divide<Result: Sendable>(
    _ range: Range<Int>, of editor: ListEditor, narrowedBy narrowing: Narrowing?,
    _ scan: @escaping @Sendable (ListEditor, Range<Int>) throws -> Result
  ) throws -> [Result] {
    let (first, second): (Range<Int>, Range<Int>) = (range.prefix(range.count / 2), range.dropFirst(range.count / 2))
    guard range.count >= Self.itemsWorthAThread, try narrowing.map(hasIndex) != true,
      let finish = helper?.begin(on: self, { try scan($0, second) })
    else { return [try scan(editor, range)] }
    // The helper is waited for even if this half fails, so that it does not outlast the call.
    let (own, helped): (Swift.Result<Result, any Error>, Result?) = (.init { try scan(editor, first) }, finish())
    return try [own.get(), helped ?? scan(editor, second)]
  }

  func place(at spot: Spot) throws -> ItemPlace {
    ItemPlace(index: spot.index, handle: try keys(at: spot, count: 1)[0])
  }

  func record(at place: ItemPlace, in layout: Layout) throws -> Record { try soundRecord(ofKey: place.handle) }

  private func hasIndex(for narrowing: Narrowing) throws -> Bool {
    guard case .words(let search) = narrowing else { return true }
    return try CatalogTable(db: db).indexScope(of: contents.source ?? name)?.covers(search.scope) == true
  }

  private func allStretches(in range: Range<Int>, of layout: Layout) throws -> [Stretch] {
    var stretches: [Stretch] = []
    for start in stride(from: range.lowerBound, to: range.upperBound, by: 1 << 14) {
      var index: Int = start
      for (_, keys) in try keys(at: (start..<range.upperBound).prefix(1 << 14), in: layout) {
        keys.forEachRun { run in
          stretches.append(Stretch(keys: run, index: index))
          index += run.count
        }
      }
    }
    return stretches
  }

  /// `nil` if the list has no index for it, or that leaves so many items that finding each one's place is no gain.
  private func indexedStretches(for narrowing: Narrowing, in range: Range<Int>, of layout: Layout) throws -> [Stretch]?
  {
    guard try hasIndex(for: narrowing) else { return nil }
    let limit: Int = 64 + range.count / 8
    let candidates: [ItemKey]? =
      switch narrowing {
      case .words(let search): try SearchTable(db: db).candidates(for: search, in: holderID(), limit: limit)
      case .links(let reference, let ids):
        try ReferenceTable(db: db).referrers(toAny: ids, in: reference, limit: limit).map(Array.init)
      }
    return try candidates?.compactMap { key in
      guard let index = try index(ofKey: key, in: layout), range.contains(index) else { return nil }
      return Stretch(keys: key..<key + 1, index: index)
    }
  }
}
