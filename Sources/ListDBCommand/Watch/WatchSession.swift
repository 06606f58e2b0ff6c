import Dispatch
import ListDB
import ListDBCommandLine

/// `listdb watch`: the terminal, the keys and the feed around a ``WatchModel``. It draws only when something happens.
@MainActor
final class WatchSession {
  struct Prompt {
    let label: String
    var editor: LineEditor
    /// Called with the text so far, after the keys that came together.
    var preview: (@MainActor (String) throws -> Void)?
    var cancel: (@MainActor () -> Void)?
    let submit: @MainActor (String) throws -> Void
  }

  let store: ListStore
  /// It follows a rename.
  var target: Target { model.window.target }
  let model: WatchModel
  let terminal: RawTerminal = RawTerminal()
  var prompt: Prompt?
  /// Shown on the status line until the next key.
  var message: String?
  /// The words that `/` last looked for. Rows that have them are marked.
  var search: String?
  var isShowingHelp: Bool = false
  var isShowingFeed: Bool = true
  /// While it is shown, it takes the feed's place.
  var valuePane: ValuePane?
  private let palette: Palette
  private var decoder: KeyDecoder = KeyDecoder()
  private var feed: [ChangeText.Line] = []
  private var flashes: [Key: Deadline] = [:]
  private var drawn: [String] = []
  private var isDrawPending: Bool = false

  private static let flashSeconds: Double = 0.9

  static func run(store: ListStore, target: Target, columns: [ListField]?, palette: Palette) throws -> Never {
    let session: WatchSession = try WatchSession(store: store, target: target, columns: columns, palette: palette)
    try session.terminal.start(session.handle)
    session.draw()
    dispatchMain()
  }

  private init(store: ListStore, target: Target, columns: [ListField]?, palette: Palette) throws {
    self.store = store

    self.palette = palette
    model = try WatchModel(store: store, target: target, columns: columns, height: terminal.size.rows)
    model.window.subscribe(self, onChange: { [unowned self] _ in drawSoon() })
    model.window.subscribe(self, onError: { [unowned self] in fail($0) })
    followChanges()
  }

  /// A feed stays with a name, so a new one begins when the target has been renamed.
  private func followChanges() {
    let followed: Target = target
    let changes: ListChanges = store.changes(in: followed)
    Task {
      do {
        for try await change in changes {
          if change.isDropped { try model.window.refresh() }
          guard target == followed else { return followChanges() }
          note(change)
        }
      } catch {
        fail(error)
      }
    }
  }

  /// The number of lines for cards.
  var listHeight: Int { max(1, terminal.size.rows - 2 - titleHeight - paneHeight) }

  /// A table has a line for its columns' titles.
  private var titleHeight: Int { model.table.isEmpty ? 0 : 1 }

  var paneHeight: Int {
    let rows: Int = terminal.size.rows
    if valuePane != nil { return max(2, (rows - 2) * 2 / 3) }
    return isShowingFeed && rows >= 14 ? min(8, rows / 4) : 0
  }

  private func handle(_ event: RawTerminal.Event) {
    switch event {
    case .ended(let status): leave(status: status)
    case .resized: drawn = []
    case .input(let bytes):
      for key in decoder.keys(from: bytes) {
        message = nil
        attempt {
          try model.settle(height: listHeight)
          try press(key)
        }
      }
      if let prompt { attempt { try prompt.preview?(prompt.editor.text) } }
    }
    draw()
  }

  func attempt(_ body: () throws -> Void) {
    do {
      try body()
    } catch {
      fail(error)
    }
  }

  private func fail(_ error: any Error) {
    message = ListDBError(wrapping: error).description.escaped()
    drawSoon()
  }

  private func note(_ change: ListChange) {
    let heading: String = "\(change.localTime.dropFirst(11).prefix(8)) r\(change.revision) \(change.author.escaped())  "
    let lines: [ChangeText.Line] =
      change.isReset ? [("reset: the history was trimmed or replaced", .red)] : ChangeText.lines(of: change, limit: 3)
    feed = (feed + lines.suffix(8).map { (heading + $0.text.clipped(to: 500), $0.ink) }).suffix(8)
    if !change.isLocal {
      for item in change.items.prefix(1000) { flashes[Key(item.id)] = Deadline(seconds: WatchSession.flashSeconds) }
      DispatchQueue.main.asyncAfter(deadline: .now() + WatchSession.flashSeconds + 0.05) { self.drawSoon() }
    }
    drawSoon()
  }

  /// A burst of commits is drawn about sixty times a second.
  private func drawSoon() {
    guard !exchange(&isDrawPending, with: true) else { return }
    DispatchQueue.main.asyncAfter(deadline: .now() + 0.015) {
      self.isDrawPending = false
      self.draw()
    }
  }

  /// Writes the lines that differ from those on the screen.
  private func draw() {
    do {
      try model.settle(height: listHeight)
    } catch {
      message = ListDBError(wrapping: error).description.escaped()
    }
    flashes = flashes.filter { !$0.value.hasPassed }
    let (columns, rows): (Int, Int) = terminal.size
    let screen: WatchScreen = WatchScreen(model: model, target: target, paint: palette, columns: columns)
    func fill(_ lines: [String], to count: Int) -> [String] {
      lines.prefix(count) + [String](repeating: "", count: max(0, count - lines.count))
    }
    let cards: [String] = screen.cards(
      height: listHeight, flashing: Set(flashes.keys), marking: search.flatMap { TextSearch($0) })
    var lines: [String] = [screen.title()] + (isShowingHelp ? screen.help() : fill(cards, to: titleHeight + listHeight))
    if paneHeight > 0 && !isShowingHelp { lines += pane(on: screen) }
    var status: String = palette(
      " a add  e edit  d delete  J/K move  / search  u undo  v value  ? keys  q leave".clipped(to: columns), .dim)
    var caret: String = "\u{1B}[?25l"
    if let prompt {
      let label: String = (message.map { $0.clipped(to: columns / 2) + " " } ?? "") + prompt.label
      let (text, column): (String, Int) = prompt.editor.display(width: columns - label.cellWidth)
      status = palette(label.clipped(to: columns), message == nil ? .bold : .red) + text
      caret = "\u{1B}[\(rows);\(label.cellWidth + column + 1)H\u{1B}[?25h"
    } else if let message {
      status = palette((" " + message).clipped(to: columns), .red)
    }
    lines = fill(lines, to: rows - 1) + [status]
    let changed: [String] = lines.indices.filter { drawn.count != lines.count || Key(drawn[$0]) != Key(lines[$0]) }.map
    { "\u{1B}[\($0 + 1);1H\u{1B}[2K" + lines[$0] }
    drawn = lines
    if !changed.isEmpty || prompt != nil { terminal.draw(changed.joined() + caret) }
  }

  private func pane(on screen: WatchScreen) -> [String] {
    let (item, height): (StoredItem?, Int) = (model.itemIndex.flatMap(model.window.storedItem(at:)), paneHeight)
    guard let (title, lines) = valuePane?.draw(item, columns: screen.columns, height: height) else {
      return screen.feedPane(feed, height: height)
    }
    return screen.pane(title, lines)
  }

  func leave(status: Int32) -> Never {
    store.suspend()
    terminal.exit(status: status)
  }

  func redrawAll() { drawn = [] }
}
