/// What a ``CollectionDriver`` asks of a collection view.
@MainActor
package protocol DrivenCollection: AnyObject {
  /// Whether it can take a batch. Outside a window it can only reload.
  var isInWindow: Bool { get }
  var selectedRows: Set<RowPath> { get set }

  func reload()
  /// Calls `switchData` inside the batch, because the view may ask for its old counts as the batch begins.
  func perform(
    _ updates: BatchUpdates, animated: Bool, switchData: @escaping () -> Void,
    completion: @escaping @MainActor () -> Void)
  /// Draws rows again from the driver's data, and keeps their cells where it can.
  func redraw(_ rows: [RowPath], animated: Bool)
}

/// Passes an adapter's batches to a collection view, except while a row is dragged, and takes its taps and drags by id.
@MainActor
package final class CollectionDriver<Item: ListElement> {
  package let editor: ViewEditor<Item>
  package let selection: ListSelection<Item>
  /// What the view shows, which its data source answers from.
  package private(set) var data: ListData<Item> = .init()
  private weak var view: (any DrivenCollection)?
  private let queue: BatchQueue<Item> = .init()
  private var drag: (id: String, source: RowPath?)? { didSet { queue.isPaused = drag != nil } }
  /// The view changes its own selection for a tap, in several steps.
  private var isTapping: Bool = false

  package init(_ editor: ViewEditor<Item>, allowsMultipleSelection: Bool) {
    self.editor = editor
    selection = ListSelection(editor.adapter, allowsMultiple: allowsMultipleSelection)
    selection.didChange = { [weak self] in self?.showSelection() }
    queue.didCatchUp = { [weak self] in self?.showSelection() }
    queue.apply = { [weak self] in self?.apply($0) }
  }

  /// Starts showing the adapter. From here on, the view's data source must answer from ``data``.
  package func start(in view: any DrivenCollection) {
    self.view = view
    editor.attach(queue)
  }

  package func stop() {
    editor.adapter.unsubscribe(fromBatches: queue)
    view = nil
    queue.discardWaiting()
  }

  /// Has the view ask for all its cells again, once it can.
  package func reloadView() { if view != nil { queue.reloadData(queue.latestData ?? data) } }

  /// Runs the app's code for a cell or header. An edit that it makes reaches the view on the main actor's next turn.
  package func drawing<Value>(_ body: () -> Value) -> Value { queue.drawing(body) }

  package func didTap(_ path: RowPath, selecting: Bool) {
    isTapping = true
    if let index = data[path].flatMap({ editor.adapter.handle.index(of: $0.id) }) {
      if selecting { selection.select(at: index) } else { selection.deselect(at: index) }
    }
    isTapping = false
    if selecting { showSelection() }
  }

  /// Holds the rows still until ``endDrag()``. It takes an id, since a commit may have come since the row was lifted.
  package func beginDrag(of id: String) { drag = (id, path(of: id)) }

  /// Moves the dragged row to the path that it has afterwards among the rows that are shown, and brings the view up to
  /// date. Returns where the row is then.
  package func drop(at destination: RowPath, depth: Int? = nil) -> RowPath? {
    guard let source = drag?.source, data.sections.indices.contains(destination.section) else { return nil }
    let count: Int = data.sections[destination.section].count
    let isDownwards: Bool = source.section == destination.section && source.row < destination.row
    let gap: Int = destination.row >= count ? count : max(0, destination.row + (isDownwards ? 1 : 0))
    return drop(.between(before: RowPath(section: destination.section, row: gap), depth: depth))
  }

  package func drop(_ drop: ListDrop) -> RowPath? {
    guard let drag else { return nil }
    editor.move([drag.id], to: drop, in: data)
    queue.catchUp()
    return path(of: drag.id)
  }

  package func endDrag() {
    drag = nil
    queue.catchUp()
  }

  private func path(of id: String) -> RowPath? { editor.path(of: id, in: data) }

  private func apply(_ work: BatchQueue<Item>.Work) {
    guard case .batch(let batch, let completion) = work, let view, view.isInWindow else {
      data = work.data
      view?.reload()
      if case .batch(_, let completion) = work { completion() }
      return
    }
    // A reloaded cell loses its keyboard focus and state, so changed rows are redrawn. They come in a batch in which no row
    // changes its path.
    var updates: BatchUpdates = batch.updates
    let changed: [RowPath] = exchange(&updates.reloadedRows, with: [])
    view.perform(updates, animated: batch.animated, switchData: { self.data = batch.data }, completion: completion)
    let rows: [RowPath] = Set(changed + batch.redrawnRows).sorted()
    if !rows.isEmpty { view.redraw(rows, animated: batch.animated) }
  }

  private func showSelection() {
    guard queue.isIdle, !isTapping else { return }
    view?.selectedRows = Set(selection.ids.compactMap(path(of:)))
  }
}
