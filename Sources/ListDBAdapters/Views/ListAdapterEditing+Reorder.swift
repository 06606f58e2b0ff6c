/// Dragging a row in a view.
extension ListAdapterEditing {
  /// Carries out a drag from one path to another, and reports it to the slices that have the row before and after.
  ///
  /// Every attached view gets the move, except that a `view` which shows it already is told only what it has not done.
  ///
  /// If the row lands where that view has it, the view gets no operations, and at most some
  /// ``ListBatch/redrawnRows``. Otherwise it gets the batches that lead from what it shows to what the adapter shows:
  /// when another process's commit comes first, when the row lands elsewhere, and when this throws.
  ///
  /// ```swift
  /// try data.moveRow(from: source, to: destination)
  /// try todos.reorder(from: source, to: destination, shownBy: self)
  /// ```
  ///
  /// Working out those batches compares all the view's rows by id. A lazy adapter reloads the sections instead.
  ///
  /// - Parameters:
  ///   - source: Where the row was.
  ///   - destination: Where it is dropped.
  ///   - view: The attached view, or the owner of an `onBatches` subscription, that has moved the row by itself.
  /// - Throws: ``ListDBError``, with the code `misuse` if `view` is neither.
  public func reorder(from source: RowPath, to destination: RowPath, shownBy view: AnyObject? = nil) throws {
    guard let view else { return try carryOutDrag(from: source, to: destination).report() }
    let (handle, subscribers): (AdapterCore, SubscriberTable) = (handle, handle.source.group.subscribers)
    guard subscribers.send(.dragBegan(from: source, to: destination), to: view, of: handle)
    else { throw ListDBError(.misuse, "the view that shows the drag is not attached to this adapter") }
    let outcome: Result<DraggedRows, any Error> = .init { try carryOutDrag(from: source, to: destination) }
    handle.router.whenIdle { [weak view] in
      if let view { subscribers.send(.dragEnded, to: view, of: handle) }
    }
    try outcome.get().report()
  }

  /// Carries out a drop of rows that a view drew from `data`, which may be a commit behind. Their descendants go along.
  ///
  /// ```swift
  /// try todos.drop(ids: ["flights"], at: .onto(RowPath(section: 0, row: 0)), in: data)
  /// try todos.drop(ids: ["flights"], at: .between(before: RowPath(section: 0, row: 1), depth: 0), in: data)
  /// ```
  public func drop(ids: some Sequence<Item.ID>, at drop: ListDrop, in data: ListData<Item>) throws {
    try moveRows(ids: ids.map(\.idText), to: drop, in: data)
  }

  /// Moves items as SwiftUI's `onMove` asks: the offset counts before the move. It may be into `items` or `entries`.
  ///
  /// In an outline they keep their parent if the gap allows that, as in any drag.
  public func move(fromOffsets sources: some Sequence<Int>, toOffset destination: Int) throws {
    let (rows, before): ([Int], Int) = try handle.indices(atOffsets: sources, before: destination)
    guard let path = gapInOwnSection(ofOutlineRows: rows, before: before) else {
      return try handle.move(rows, before: before)
    }
    let ids: [String] = try handle.items(at: rows).map(\.item.id)
    let gap: OutlineGap = try .init(before: path, in: data(hiding: []), moving: ids, of: handle)
    guard let position = gap.position(near: nil) else { return try handle.move(rows, before: before) }
    try handle.move(ids: ids, to: position)
  }

  /// The gap before an index, if this is an outline and that lies in the section of the first of some rows.
  private func gapInOwnSection(ofOutlineRows rows: [Int], before index: Int) -> RowPath? {
    guard handle.layout.isOutline, let first = rows.first,
      let section = sections.first(where: { $0.range.contains(first) }), section.range.touches(index)
    else { return nil }
    return RowPath(section: section.index, row: index - section.range.lowerBound)
  }

  private func carryOutDrag(from source: RowPath, to destination: RowPath) throws -> DraggedRows {
    guard !handle.layout.isOutline else {
      let data: ListData<Item> = data(hiding: .subtrees)
      guard let id = data[source]?.id else { throw RowPath.noSuchDrag(from: source, to: destination) }
      let isDownwards: Bool = source.section == destination.section && source.row < destination.row
      return try carryOut(
        .between(before: RowPath(section: destination.section, row: destination.row + (isDownwards ? 1 : 0))), of: [id],
        in: data)
    }
    let sections: [SectionInfo] = sections
    let isWithinSection: Bool = source.section == destination.section
    guard let from = index(at: source), sections.indices.contains(destination.section), destination.row >= 0,
      destination.row <= sections[destination.section].count - (isWithinSection ? 1 : 0)
    else { throw RowPath.noSuchDrag(from: source, to: destination) }
    let section: SectionInfo = sections[destination.section]
    let offset: Int = destination.row + (isWithinSection && source.row < destination.row ? 1 : 0)
    return try handle.drop([from], before: section.range.lowerBound + offset, in: section)
  }
}

/// Edits by the ids of the rows that a view has drawn, which may be a commit behind the adapter.
extension ListAdapterOutput {
  /// Whether rows can be moved through it. They cannot where a sort, a group or a ``SectionBinder`` places them.
  public var canReorder: Bool {
    guard self is any ListAdapterEditing, (try? handle.refuseToPlaceInOrderedResults()) != nil else { return false }
    return (try? handle.storedQuery()?.keepsOrder ?? true) ?? false
  }

  func moveRows(ids: [String], to drop: ListDrop, in data: ListData<Item>) throws {
    try carryOut(drop, of: ids, in: data).report()
  }

  fileprivate func carryOut(_ drop: ListDrop, of ids: [String], in data: ListData<Item>) throws -> DraggedRows {
    func move(to position: Position) throws -> DraggedRows {
      let dragged: DraggedRows = .init(ids: ids, source: handle.source)
      try handle.move(ids: ids, to: position)
      return dragged
    }
    switch drop {
    case .onto(let path):
      guard let parent = data[path]?.id else { throw path.noSuchDrop }
      return try move(to: .under(parent))
    case .between(let path, let depth):
      guard data.isOutline || depth ?? 0 > 0,
        let position = try OutlineGap(before: path, in: data, moving: ids, of: handle).position(near: depth)
      else { return try moveRows(ids: ids, before: path, in: data) }
      return try move(to: position)
    }
  }

  /// Moves rows into the gap before a path of `data`, which counts the rows where they stood.
  private func moveRows(ids: [String], before destination: RowPath, in data: ListData<Item>) throws -> DraggedRows {
    guard data.sections.indices.contains(destination.section), case let drawn = data.sections[destination.section],
      drawn.indices.touches(destination.row)
    else { throw destination.noSuchDrop }
    guard let section = sections.first(where: { $0.heading.id == drawn.base.heading.id }) else {
      throw Target(list: handle.target.list, section: drawn.id).missing
    }
    let rows: [Int] = try ids.map(handle.existingIndex)
    let gap: Gap = drawn.gap(before: destination.row, skipping: Set(ids.map(Key.init)))
    let offset: Int = gap.locate(among: section.count) { neighbour in
      guard case .item(let id) = neighbour, let index = handle.index(of: id.text), section.range.contains(index)
      else { return nil }
      return index - section.range.lowerBound
    }
    return try handle.drop(rows, before: section.range.lowerBound + offset, in: section)
  }

  /// Deletes those of the rows that it still shows, whether or not they can be decoded.
  func deleteRows(ids: [String]) throws { try handle.delete(at: ids.compactMap(handle.index(of:))) }
}

extension ListData.Section {
  fileprivate func gap(before row: Int, skipping moving: Set<Key>) -> Gap {
    func nearest(_ rows: some Sequence<Int>) -> [Neighbour] {
      let staying: some Sequence<Key> = rows.lazy.map { Key(self[$0].id) }.filter { !moving.contains($0) }
      return staying.prefix(Gap.reach).map(Neighbour.item)
    }
    let before: [Neighbour] = nearest((0..<row).reversed()).reversed()
    return Gap(before: (before.count < Gap.reach ? [.start] : []) + before, after: nearest(row..<count), offset: row)
  }
}

extension AdapterHandle {
  /// Moves rows so that they stand where the row at `offset` stood, in a section.
  fileprivate func drop(_ rows: [Int], before offset: Int, in section: SectionInfo) throws -> DraggedRows {
    let dragged: DraggedRows = .init(ids: try items(at: rows).map(\.item.id), source: source)
    let isWithinSection: Bool = rows.allSatisfy(section.range.contains)
    // Live results take no drag out of a section, however short.
    if !isWithinSection { try refuseToPlaceInOrderedResults() }
    let showsListSections: Bool = target.isList && derivedSource == nil
    try move(
      rows, before: offset, in: showsListSections ? section.heading.id : nil,
      motion: isWithinSection ? .move : .transfer)
    return dragged
  }
}

/// Rows that are being dragged, and where each adapter had them before.
@MainActor
private struct DraggedRows {
  private let source: any RowSource
  private let before: [(adapter: AdapterCore, id: String, index: Int)]

  init(ids: [String], source: any RowSource) {
    self.source = source
    let adapters: [AdapterCore] = source.group.adapters + source.group.derivedAdapters
    before = adapters.flatMap { adapter in ids.compactMap { id in adapter.index(of: id).map { (adapter, id, $0) } } }
  }

  /// Tells the adapters that still have them.
  func report() {
    source.router.holdingCommits {
      source.group.subscribers.send { adapter in
        before.filter { $0.adapter === adapter }.compactMap { _, id, old in
          adapter.index(of: id).map { .event(.reorder(from: old, to: $0)) }
        }
      }
    }
  }
}
