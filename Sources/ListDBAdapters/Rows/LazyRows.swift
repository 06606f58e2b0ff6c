/// A target's rows at one revision, read from the store when they are asked for. Any thread may ask.
///
/// It never changes, so a view's data can keep it after its adapter has moved on.
final class LazyRows: RowLookup, Sendable {
  /// What the rows of all of an adapter's revisions have in common.
  struct Origin: Sendable {
    let store: ListStore
    let decoder: any RowDecoder
    /// Hears of each read that fails, and of each row that cannot be decoded as it is read.
    let report: @Sendable (ListDBError) -> Void
  }

  /// Rows that have been read. Decoding runs users' code, so it waits until the read is over.
  private struct Fetched {
    let start: Int
    var runs: [PackedRecords] = []
    var bytes: Int = 0
  }

  let list: ListRevision
  /// The target's flat indices.
  let range: Range<Int>
  let version: Int
  let cache: Locked<PageCache>
  private let origin: Origin

  init(of list: ListRevision, at range: Range<Int>, from origin: Origin, version: Int = 0, cache: PageCache = .init()) {
    (self.list, self.range, self.origin, self.version, self.cache) = (list, range, origin, version, Locked(cache))
  }

  /// The rows at a later revision. If the change that leads there is known, those that it leaves alone are kept.
  func advanced(to list: ListRevision, at range: Range<Int>, by change: ChangeSet?) -> LazyRows {
    let kept: PageCache = change.map { change in cache.withLock { $0.following(change) } } ?? PageCache()
    return LazyRows(of: list, at: range, from: origin, version: version + 1, cache: kept)
  }

  var isLazy: Bool { true }

  subscript(position: Int) -> HeldRow {
    if let row = cache.withLock({ $0[position] }) { return row }
    do {
      let page: Range<Int> = cache.withLock { $0.rowsToRead(for: position) }.clamped(to: 0..<range.count)
      // A neighbour that is damaged or large must not keep the row from being read.
      if page.count > 1, let rows = try? load(page), rows.indices.contains(position - page.lowerBound) {
        return rows[position - page.lowerBound]
      }
      return try load(position..<position + 1)[0]
    } catch {
      origin.report(ListDBError(wrapping: error))
      return HeldRow(unread: ListDBError(wrapping: error))
    }
  }

  /// Many rows are read in one transaction, so that commits meanwhile cost nothing, and they pass the cache by.
  subscript(positions: Range<Int>) -> [HeldRow] {
    guard positions.count > PageCache.pageLength,
      let fetched = try? origin.store.readBriefly(at: list, { try fetch(positions, upToBytes: .max, from: $0) })
    else {
      return positions.map { self[$0] }
    }
    return decode(fetched.runs)
  }

  func ids(at positions: Range<Int>) throws -> [String] {
    let cached: [String] = cache.withLock { cache in positions.prefix { cache[$0] != nil }.compactMap { cache[$0]?.id }
    }
    guard cached.count < positions.count else { return cached }
    return try origin.store.readBeforeEditing(at: list) { try $0.ids(at: positions.shifted(by: range.lowerBound)) }
  }

  /// An item that is about to be edited, with its position.
  func recordToEdit(id: String) throws -> (position: Int, record: Record)? {
    try origin.store.readBeforeEditing(at: list) { editor in
      try editor.index(of: id, within: range).map { ($0 - range.lowerBound, try editor.item(at: $0).record) }
    }
  }

  func position(of id: String) -> Int? {
    guard !range.isEmpty else { return nil }
    return (try? reportingFailure { try $0.index(of: id, within: range) }).map { $0 - range.lowerBound }
  }

  func visitSummaries(of positions: Range<Int>, backwards: Bool, _ visit: OutlineVisitor) throws -> Bool {
    try reportingFailure { editor in
      try editor.visitSummaries(
        of: positions.shifted(by: range.lowerBound), shiftedBy: -range.lowerBound, backwards: backwards, visit)
    }
  }

  /// The row that a view of some positions shows at a rank, which knows whether it has children.
  func shownRow(atRank rank: Int, in positions: Range<Int>) -> HeldRow {
    let flat: Range<Int> = positions.shifted(by: range.lowerBound)
    do {
      let (position, hasChildren, fetched): (Int, Bool, Fetched?) = try reportingFailure { editor in
        guard let index = try editor.shownRow(atRank: rank, in: flat) else {
          throw ListDBError.corrupt("list \(quoted(editor.name)) shows fewer rows than its order tree says")
        }
        // The read that finds the row fetches it too. If that fails, the subscript tries again, and says why.
        let position: Int = index - range.lowerBound
        let page: Range<Int>? = cache.withLock { $0[position] == nil ? $0.rowsToRead(for: position) : nil }
        return (
          position, try editor.hasChildren(at: index, before: flat.upperBound),
          try? page.map { try fetch($0.clamped(to: 0..<range.count), from: editor) }
        )
      }
      if let fetched { keep(fetched) }
      return self[position].withChildren(hasChildren)
    } catch {
      return HeldRow(unread: ListDBError(wrapping: error))
    }
  }

  func lacks(_ id: String) -> Bool {
    (try? origin.store.readBriefly(at: list) { try $0.index(of: id, within: range) == nil }) ?? false
  }

  func row(id: String) -> HeldRow? { position(of: id).map { self[$0] } }

  private func reportingFailure<Value>(_ read: (ListEditor) throws -> Value) throws -> Value {
    do {
      return try origin.store.readBriefly(at: list, read)
    } catch {
      origin.report(ListDBError(wrapping: error))
      throw error
    }
  }

  /// Reads and caches the rows at some positions, or the first of them if they are large.
  private func load(_ positions: Range<Int>) throws -> [HeldRow] {
    keep(try origin.store.readBriefly(at: list) { try fetch(positions, from: $0) })
  }

  private func fetch(_ positions: Range<Int>, upToBytes limit: Int = ListEditor.runBytes, from editor: ListEditor)
    throws -> Fetched
  {
    var fetched: Fetched = .init(start: positions.lowerBound)
    try editor.forEachPackedRun(in: positions.shifted(by: range.lowerBound)) { run in
      fetched.runs.append(run)
      fetched.bytes += run.byteCount
      return fetched.bytes < limit
    }
    return fetched
  }

  @discardableResult
  private func keep(_ fetched: Fetched) -> [HeldRow] {
    let rows: [HeldRow] = decode(fetched.runs)
    cache.withLock { $0.add(rows, at: fetched.start, bytes: fetched.bytes) }
    return rows
  }

  private func decode(_ runs: [PackedRecords]) -> [HeldRow] {
    let rows: [HeldRow] = runs.count == 1 ? origin.decoder.hold(runs[0]) : runs.flatMap(origin.decoder.hold)
    for row in rows { if let error = row.error { origin.report(error) } }
    return rows
  }
}
