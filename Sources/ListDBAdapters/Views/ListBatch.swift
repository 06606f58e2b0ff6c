/// The operations of one `performBatchUpdates` call.
///
/// Deletions, reloads and the sources of moves are old positions. Insertions and the destinations of moves are final
/// ones. A moved row or section is neither deleted nor inserted.
public struct BatchUpdates: Sendable, Equatable {
  /// A row's old and final path.
  public struct Move: Sendable, Hashable {
    /// The old path.
    public let from: RowPath
    /// The final path.
    public let to: RowPath

    /// Makes a move.
    public init(from: RowPath, to: RowPath) {
      self.from = from
      self.to = to
    }
  }

  /// Sections to delete, with their rows.
  public var deletedSections: [Int] = []
  /// Sections to insert, with their rows.
  public var insertedSections: [Int] = []
  /// Sections to move, with their rows.
  public var movedSections: [ChangeSet.Move] = []
  /// Sections to draw afresh, because their header, footer or collapsed flag changed.
  public var reloadedSections: [Int] = []
  /// Rows to delete.
  public var deletedRows: [RowPath] = []
  /// Rows to insert.
  public var insertedRows: [RowPath] = []
  /// Rows to move.
  public var movedRows: [Move] = []
  /// Rows whose value changed.
  public var reloadedRows: [RowPath] = []

  /// No operations.
  public init() {}

  /// Whether there are no operations.
  public var isEmpty: Bool { self == BatchUpdates() }
}

/// A batch that a collection view can take as it is, with the data that is true after it.
public struct ListBatch<Item: ListElement>: Sendable {
  /// The operations.
  public var updates: BatchUpdates
  /// The data to switch to inside the batch.
  public var data: ListData<Item>
  /// The final paths of rows that stay but have another ``CardPosition``, to reconfigure after the batch.
  public var redrawnRows: [RowPath]
  /// Whether the edit asked to be animated.
  public var animated: Bool

  /// Makes a batch.
  public init(updates: BatchUpdates, data: ListData<Item>, redrawnRows: [RowPath] = [], animated: Bool = true) {
    self.updates = updates
    self.data = data
    self.redrawnRows = redrawnRows
    self.animated = animated
  }
}

/// A view in the shape of a collection view.
///
/// A commit comes as up to three batches: sections, rows and reloads. The first two are one where they can be. Reloads
/// come alone, because UIKit makes a reload a deletion and an insertion at the old index, where the batch may have put
/// something else.
///
/// A section of more than 256 rows folds by its reload alone. If an item's fold hides or shows more than 4,096 rows, or
/// a commit touches more than 256 rows of a lazy adapter, the view gets all sections deleted and inserted, so that
/// those rows are not read unless another subscriber needs them.
///
/// If the data is an outline, indent each entry by its `depth`, and show a control where it `hasChildren`. A view keeps
/// to the folds among its own rows, so a slice or window that starts below a folded item shows its children.
@MainActor
public protocol BatchUpdatingView<Item>: AnyObject {
  /// The type of the rows.
  associatedtype Item: ListElement

  /// Shows this data, without animation.
  func reloadData(_ data: ListData<Item>)

  /// Applies a batch and switches to its data before returning. It calls `completion` when any animation has ended.
  func performBatch(_ batch: ListBatch<Item>, completion: @escaping @MainActor () -> Void)
}

extension ListAdapterOutput {
  /// Calls back with batches that break none of a collection view's rules, to be applied in order.
  ///
  /// It returns the data that the first batch starts from. Each commit costs O(sections + rows of the sections that
  /// it touches), so use a ``LazyListAdapter`` for a very long list, whose data reads no row until it is asked for.
  @discardableResult
  public func subscribe(_ owner: AnyObject, onBatches: @escaping @MainActor ([ListBatch<Item>]) -> Void) -> ListData<
    Item
  > {
    subscribe(owner, hiding: .all, onBatches: onBatches)
  }

  /// Shows the adapter in a view and keeps the view up to date, until it is released or unsubscribed.
  public func attach(_ view: some BatchUpdatingView<Item>) { attach(view, hiding: .all) }

  /// Ends an owner's `onBatches` subscription, or detaches a view.
  public func unsubscribe(fromBatches owner: AnyObject) { handle.unsubscribe(owner, from: .batches) }

  func data(hiding hidden: HiddenRows) -> ListData<Item> {
    let planner: BatchPlanner = .init(contents: handle.viewContents(hiding: hidden))
    return ListData(header: planner.header, isOutline: planner.isOutline, sections: planner.shown)
  }

  func attach(_ view: some BatchUpdatingView<Item>, hiding hidden: HiddenRows) {
    let data: ListData<Item> = subscribe(view, hiding: hidden) {
      [weak view, unowned handle] batches in
      for batch in batches {
        guard let view else { return }
        let completion: Completion? = handle.router.hints.completion
        completion?.enter()
        view.performBatch(batch) { completion?.leave() }
      }
    }
    view.reloadData(data)
  }

  private func subscribe(
    _ owner: AnyObject, hiding hidden: HiddenRows, onBatches: @escaping @MainActor ([ListBatch<Item>]) -> Void
  )
    -> ListData<Item>
  {
    var planner: BatchPlanner = .init(
      contents: handle.viewContents(hiding: hidden), isDraft: handle.source.showsDraft)
    handle.source.group.subscribers.add(owner, to: handle, topic: .batches) { [unowned handle] notice in
      let isAnimated: Bool =
        switch notice {
        case .change(let change): change.animated
        case .dragEnded: true
        default: false
        }
      let stages: [BatchPlanner.Stage] = planner.stages(
        for: notice, contents: handle.viewContents(hiding: hidden))
      let batches: [ListBatch<Item>] = stages.map { stage in
        ListBatch(
          updates: stage.updates,
          data: ListData(header: planner.header, isOutline: planner.isOutline, sections: stage.sections),
          redrawnRows: stage.redrawn, animated: isAnimated)
      }
      if !batches.isEmpty { onBatches(batches) }
    }
    return ListData(header: planner.header, isOutline: planner.isOutline, sections: planner.shown)
  }
}

/// The folds that a view keeps to. It does so only for those that it can open, or their rows would be out of reach.
struct HiddenRows: OptionSet {
  static let sections: HiddenRows = .init(rawValue: 1)
  static let subtrees: HiddenRows = .init(rawValue: 2)
  static let all: HiddenRows = [.sections, .subtrees]

  let rawValue: Int
}

extension AdapterCore {
  func shownRows(hiding hidden: HiddenRows) -> ShownRows { hidden.contains(.subtrees) ? shownRows : .all }

  fileprivate func viewContents(hiding hidden: HiddenRows) -> BatchPlanner.Contents {
    let shown: ShownRows = shownRows(hiding: hidden)
    var sections: [SectionInfo] = sections
    if !shown.hidesNone || !hidden.contains(.sections) {
      sections = sections.map { section in
        var heading: Heading = section.heading
        heading.isCollapsed = heading.isCollapsed && hidden.contains(.sections)
        return SectionInfo(
          index: section.index, range: (try? shown.ranks(of: section.range)) ?? 0..<0, heading: heading)
      }
    }
    return BatchPlanner.Contents(
      header: target.isList ? layout.header : nil, isOutline: layout.isOutline, shownRows: shown, sections: sections,
      isLazy: source.rows.isLazy
    ) { [unowned self] in viewRows(atRanks: $0, of: shown) }
  }

  /// The ranks are within one section.
  private func viewRows(atRanks ranks: Range<Int>, of shown: ShownRows) -> ViewRows {
    guard let first = ranks.first, let last = ranks.last else { return .held([]) }
    let (start, isOutline): (Int, Bool) = (held.lowerBound, layout.isOutline)
    switch (shown, source.rows) {
    case (.lazy(let rows, let sections), _):
      let (indices, all): (Range<Int>, Range<Int>) = sections[sections.partitionPoint { $0.ranks.upperBound > first }]
      return .lazy(count: ranks.count) { rows.shownRow(atRank: first - all.lowerBound + $0, in: indices) }
    case (.held(let runs), let rows):
      let parts: [Range<Int>] = runs.parts(in: runs.index(at: first)..<runs.index(at: last) + 1)
      return .held(parts.flatMap { markingParents(rows[$0.shifted(by: start)], at: $0.lowerBound) })
    case (.all, let rows as LazyRows):
      return .lazy(count: ranks.count) { row in
        let position: Int = start + first + row
        return rows[position].withChildren(
          isOutline && (try? rows.hasChildren(at: position, before: rows.range.count)) == true)
      }
    case (.all, let rows): return .held(markingParents(rows[ranks.shifted(by: start)], at: first))
    }
  }
}
