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
    let outcome: Result<DraggedRow, any Error> = .init { try carryOutDrag(from: source, to: destination) }
    handle.router.whenIdle { [weak view] in
      if let view { subscribers.send(.dragEnded, to: view, of: handle) }
    }
    try outcome.get().report()
  }

  private func carryOutDrag(from source: RowPath, to destination: RowPath) throws -> DraggedRow {
    let sections: [SectionInfo] = sections
    let isWithinSection: Bool = source.section == destination.section
    guard let from = index(at: source), sections.indices.contains(destination.section), destination.row >= 0,
      destination.row <= sections[destination.section].count - (isWithinSection ? 1 : 0)
    else { throw RowPath.noSuchDrag(from: source, to: destination) }
    let row: DraggedRow = .init(id: try handle.items(at: [from])[0].item.id, source: handle.source)
    // Live results take no drag out of a section, however short.
    if !isWithinSection { try handle.refuseToPlaceInOrderedResults() }
    let section: SectionInfo = sections[destination.section]
    guard handle.target.isList, handle.derivedSource == nil else {
      try moveItem(at: from, to: section.range.lowerBound + destination.row)
      return row
    }
    let offset: Int =
      section.range.lowerBound + destination.row + (isWithinSection && source.row < destination.row ? 1 : 0)
    try handle.move([from], before: offset, in: section.heading.id, motion: isWithinSection ? .move : .transfer)
    return row
  }
}

/// A row that is being dragged, and where each adapter had it before.
@MainActor
private struct DraggedRow {
  let id: String
  private let source: any RowSource
  private let before: [(adapter: AdapterCore, index: Int)]

  init(id: String, source: any RowSource) {
    (self.id, self.source) = (id, source)
    let adapters: [AdapterCore] = source.group.adapters + source.group.derivedAdapters
    before = adapters.compactMap { adapter in adapter.index(of: id).map { (adapter, $0) } }
  }

  /// Tells the adapters that still have it.
  func report() {
    source.router.holdingCommits {
      source.group.subscribers.send { adapter in
        guard let old = before.first(where: { $0.adapter === adapter })?.index, let new = adapter.index(of: id) else {
          return []
        }
        return [.event(.reorder(from: old, to: new))]
      }
    }
  }
}
