import ListDB
import ListDBCommandLine

/// What `watch` shows, as a view of a live window: the lines of its cards, and the cursor among them.
@MainActor
final class WatchModel: BatchUpdatingView {
  /// A line's identity, which outlives changes to the lines around it.
  enum LineID: Hashable {
    case top(section: Key)
    case item(Key)
    case bottom(section: Key)
  }

  struct Line {
    let id: LineID
    let path: RowPath
  }

  let window: ListWindow<RawItem>
  let selection: ListSelection<RawItem>
  private(set) var data: ListData<RawItem> = ListData()
  private(set) var lines: [Line] = []
  /// The line that the cursor is on, and the first line on the screen.
  private(set) var cursor: Int = 0
  private(set) var top: Int = 0
  /// It has measured every row that has been in the window, so that its columns do not shift back and forth.
  private(set) var table: ValueTable
  private var height: Int
  private var anchor: (id: Key, reach: Int)?

  init(store: ListStore, target: Target, columns: [ListField]?, height: Int) throws {
    self.height = height
    table = ValueTable(fields: columns)
    window = try ListWindow(
      store: store, target: target, extent: .first(WatchModel.reach(height)), skippingCollapsed: true)
    selection = ListSelection(window)
    window.attach(self)
  }

  /// The window reaches past the screen on both sides, so that a page can be turned within it.
  private static func reach(_ height: Int) -> Int { 4 * height + 8 }

  var current: Line? { lines.indices.contains(cursor) ? lines[cursor] : nil }

  /// The window's index of the item under the cursor.
  var itemIndex: Int? { if case .item = current?.id { selection.indices.first } else { nil } }

  /// The item under the cursor, or else the next, or else the last. Its index is its flat one in the list.
  var nearestItem: StoredItem? { nearestLine.flatMap { window.index(at: $0.path) }.flatMap(window.storedItem(at:)) }

  private var nearestLine: Line? { lines.dropFirst(cursor).first(where: \.isItem) ?? lines.last(where: \.isItem) }

  var section: SectionInfo? { current.map { window.sections[$0.path.section] } }

  func reloadData(_ data: ListData<RawItem>) { show(data) }

  func performBatch(_ batch: ListBatch<RawItem>, completion: @escaping @MainActor () -> Void) {
    show(batch.data)
    completion()
  }

  /// Moves the cursor by lines that it can rest on.
  func step(_ distance: Int) {
    let stops: [Int] = lines.indices.filter(isStop)
    guard !stops.isEmpty else { return }
    cursor = stops[max(0, min(stops.count - 1, stops.partitionPoint { $0 >= cursor } + distance))]
  }

  func jump(toEnd: Bool) throws {
    try window.move(to: toEnd ? .last(WatchModel.reach(height)) : .first(WatchModel.reach(height)))
    anchor = nil
    step(toEnd ? lines.count : -lines.count)
  }

  /// Takes the window and the cursor to an item, wherever it is.
  func reveal(_ id: String) throws {
    try window.move(to: .around(id: id, count: WatchModel.reach(height)))
    anchor = nil
    focus(on: .item(Key(id)))
  }

  func focus(on id: LineID) { cursor = lines.firstIndex { $0.id == id } ?? cursor }

  /// Centres the window on the cursor's item, so that it follows that item through others' edits, and scrolls to it.
  func settle(height: Int) throws {
    self.height = height
    if case .item(let id) = nearestLine?.id, anchor?.id != id || anchor?.reach != WatchModel.reach(height) {
      anchor = (id, WatchModel.reach(height))
      do {
        try window.move(to: .around(id: id.text, count: WatchModel.reach(height)))
      } catch ListDBError.Code.notFound {
        // Another process has just removed it, and the window is about to hear.
        anchor = nil
      }
    }
    if let current, current.isItem, let index = window.index(at: current.path), !selection.contains(index) {
      selection.select(at: index)
    }
    let margin: Int = height > 4 ? 1 : 0
    top = max(0, min(max(top, cursor + margin + 1 - height), cursor - margin, lines.count - height))
  }

  private func isStop(_ line: Int) -> Bool {
    if case .bottom = lines[line].id { return false }
    return true
  }

  /// Lays the lines out again. The cursor stays on its line, or goes to the nearest that is left, and keeps its
  /// place on the screen.
  private func show(_ new: ListData<RawItem>) {
    let (old, screenRow): ([Line], Int) = (lines, cursor - top)
    data = new
    for index in 0..<window.count {
      if let item = window.storedItem(at: index) { table.measure(item, margin: new.isOutline ? item.margin : "") }
    }
    lines = new.sections.enumerated().flatMap { number, section -> [Line] in
      let edge: RowPath = RowPath(section: number, row: 0)
      let rows: [Line] = section.indices.map {
        Line(id: .item(Key(section[$0].id)), path: RowPath(section: number, row: $0))
      }
      return [Line(id: .top(section: Key(section.id)), path: edge)] + rows
        + (section.isCollapsed ? [] : [Line(id: .bottom(section: Key(section.id)), path: edge)])
    }
    let positions: [LineID: Int] = Dictionary(lines.indices.filter(isStop).map { (lines[$0].id, $0) }) { $1 }
    let below: ArraySlice<Line> = old.dropFirst(cursor)
    let sameCard: ArraySlice<Line> = below.prefix { $0.path.section == below.first?.path.section }
    let candidates: [Line] = sameCard + old.prefix(cursor).reversed() + below
    cursor = candidates.lazy.compactMap { positions[$0.id] }.first ?? lines.firstIndex(where: \.isItem) ?? 0
    top = max(0, cursor - (old.isEmpty ? cursor : screenRow))
  }
}

extension WatchModel.Line {
  var isItem: Bool { if case .item = id { true } else { false } }
}
