/// A toolkit's list that knows only one run of lines, as a ``FlatList`` drives it.
@MainActor
package protocol FlatView: AnyObject {
  /// The rows on the screen, from the top, as they were drawn.
  var visibleRows: [(position: Int, id: String)] { get }

  /// Makes the splices, and then draws from the list, which already shows their outcome.
  func apply(_ change: FlatChange)
  func selectionDidChange()
}

/// Which sections have a line for their header, or for their footer.
package enum CaptionPresence {
  case always
  case never
  /// Those that have something to say there.
  case whereNeeded

  fileprivate func applies(ifNeeded isNeeded: Bool) -> Bool { self == .always || (self == .whereNeeded && isNeeded) }
}

/// All that a ``FlatView`` of an adapter needs and no toolkit has a say in: what each line is, and what selecting and
/// dropping there mean.
@MainActor
package final class FlatList<Item: ListElement> {
  package let editor: ViewEditor<Item>
  package let selection: ListSelection<Item>
  package weak var view: (any FlatView)?
  package private(set) var data: ListData<Item> = .init()
  package private(set) var layout: FlatLayout = .init()
  /// Whether its first and its last row are the target's, and not those of a window which could page further. During a change,
  /// they are about the rows before that.
  package private(set) var isAtStart: Bool = true
  package private(set) var isAtEnd: Bool = true
  private let headers: CaptionPresence
  private let footers: CaptionPresence
  private let queue: BatchQueue<Item> = .init()

  package init(
    _ adapter: some ListAdapterOutput<Item>, headers: CaptionPresence, footers: CaptionPresence, allowsFolding: Bool,
    allowsMultipleSelection: Bool
  ) {
    editor = ViewEditor(adapter, allowing: .all, hasFoldControls: allowsFolding, hasHeaders: headers != .never)
    selection = ListSelection(adapter, allowsMultiple: allowsMultipleSelection)
    (self.headers, self.footers) = (headers, footers)
    selection.didChange = { [weak self] in self?.view?.selectionDidChange() }
    queue.apply = { [weak self] in self?.apply($0) }
    editor.attach(queue)
  }

  /// While it is paused, the lines stay as they are.
  package var isPaused: Bool {
    get { queue.isPaused }
    set {
      queue.isPaused = newValue
      if !newValue { queue.catchUp() }
    }
  }

  /// Whether there is no row to show, even if all sections were open.
  package var isEmpty: Bool { data.sections.allSatisfy { $0.isEmpty && !$0.isCollapsed } }

  package func entry(at position: Int) -> ListEntry<Item>? {
    if case .row(let path) = layout[position] { data[path] } else { nil }
  }

  /// The position of the row with a stored id, unless it is gone or folded away, or the view has yet to show it there.
  package func position(ofID id: String) -> Int? { editor.path(of: id, in: data).flatMap(layout.position(of:)) }

  /// Runs the app's code for some lines. An edit that it makes reaches the view on the main actor's next turn.
  package func drawing(_ body: () -> Void) { queue.drawing(body) }

  package func willDisplay(_ id: String) {
    guard adapter.handle.source.group.subscribers.hasSubscriber(to: .event) else { return }
    if let index = adapter.handle.index(of: id) { adapter.report(.willDisplay(index)) }
  }

  package func isSelected(_ position: Int) -> Bool {
    entry(at: position).map { selection.contains(id: $0.id) } ?? false
  }

  /// Selects the rows at some positions, and deselects those at others, or with `nil` all others. It does nothing, and
  /// returns false, if they are more than the selection can have.
  @discardableResult
  package func select(_ positions: [Int], deselecting others: [Int]?) -> Bool {
    guard selection.allowsMultiple || positions.count <= 1 else { return false }
    if let others { selection.deselect(others.compactMap(entry(at:)).map { Key($0.id) }) }
    selection.select(indices(at: positions), keepingOthers: others != nil)
    return true
  }

  /// The rows that a drag from a position takes along: that row, which it selects if need be, and then the other selected ones.
  package func lift(at position: Int) -> [ListEntry<Item>] {
    guard let id = entry(at: position)?.id, !id.isEmpty else { return [] }
    if !selection.contains(id: id) { select([position], deselecting: nil) }
    let ids: [String] = [id] + selection.ids.filter { !$0.hasSameBytes(as: id) }
    return ids.compactMap { adapter.handle.index(of: $0).flatMap(adapter.entry(at:)) }
  }

  /// What it would mean to drop rows on the line at a position. `height` is how far down the line the pointer is, from 0 to 1, and
  /// `depth` the level that it points at. The middle of an outline's row is that row itself.
  package func drop(of ids: [String], at position: Int, height: Double, depth: Int? = nil) -> ListDrop? {
    if data.isOutline, Indentation.middle.contains(height), case .row(let path) = layout[position],
      data[path].map({ row in !ids.contains { $0.isSameID(as: row.id) } }) == true
    {
      return .onto(path)
    }
    return layout.gap(at: position, below: height > 0.5).map { gap in
      .between(
        before: gap, depth: data.isOutline ? editor.depth(ofDropping: ids, before: gap, near: depth, in: data) : nil)
    }
  }

  private var adapter: any ListAdapterOutput<Item> { editor.adapter }

  /// The adapter's indices of the rows at some positions. That takes their ids only if the view is behind.
  private func indices(at positions: [Int]) -> [Int] {
    guard queue.isIdle else { return positions.compactMap(entry(at:)).compactMap { adapter.handle.index(of: $0.id) } }
    let (ranges, shown): ([Range<Int>], ShownRows) = (adapter.sections.map(\.range), editor.shownRows)
    return positions.compactMap { position in
      guard case .row(let path) = layout[position], path.section < ranges.count else { return nil }
      return shown.index(ofRow: path.row, in: ranges[path.section])
    }
  }

  private func apply(_ work: BatchQueue<Item>.Work) {
    let old: FlatLayout = exchange(&layout, with: layOut(work.data))
    let wasOutline: Bool = exchange(&data, with: work.data).isOutline
    defer {
      if let window = adapter as? ListWindow<Item> {
        (isAtStart, isAtEnd) = (window.windowRange.lowerBound == 0, window.windowRange.upperBound == window.totalCount)
      }
    }
    guard case .batch(let batch, let completion) = work else { return startAfresh(from: old) }
    // In an outline, every row has room for a control that folds it.
    if wasOutline == data.isOutline,
      let change = FlatChange(batch.updates, redrawing: batch.redrawnRows, from: old, to: layout)
    {
      view?.apply(change)
    } else {
      startAfresh(from: old)
    }
    // A key that acts on the selection must not reach rows that are out of sight.
    let hasFolded: Bool =
      !editor.shownRows.hidesNone && !(batch.updates.deletedRows.isEmpty && batch.updates.deletedSections.isEmpty)
    if hasFolded || batch.updates.reloadedSections.contains(where: { data.sections[$0].isCollapsed }) {
      let hidden: [String] = selection.ids.filter { adapter.handle.index(of: $0).flatMap(adapter.path(at:)) == nil }
      selection.deselect(hidden.map(Key.init))
    }
    completion()
  }

  /// The first row on the screen that is still there keeps its place.
  private func startAfresh(from old: FlatLayout) {
    guard let view else { return }
    let anchor: (old: Int, new: Int)? = view.visibleRows.lazy.compactMap { row in
      self.position(ofID: row.id).map { (row.position, $0) }
    }.first
    view.apply(FlatChange(from: old, to: layout, anchor: anchor))
  }

  private func layOut(_ data: ListData<Item>) -> FlatLayout {
    data.sections.reduce(into: FlatLayout()) { layout, section in
      layout.appendSection(
        rowCount: section.count, hasHeader: headers.applies(ifNeeded: editor.needsHeader(section, in: data)),
        hasFooter: !section.isCollapsed && footers.applies(ifNeeded: section.footer?.string != nil))
    }
  }
}
