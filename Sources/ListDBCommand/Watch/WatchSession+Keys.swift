import ListDB
import ListDBCommandLine

extension WatchSession {
  func press(_ key: KeyPress) throws {
    if key == .control("c") && prompt == nil { leave(status: 0) }
    if var current = prompt {
      switch key {
      case .escape, .control("c"):
        prompt = nil
        current.cancel?()
      case .enter:
        // If it fails, the prompt stays, and with it what was typed.
        try current.submit(current.editor.text)
        prompt = nil
      default:
        current.editor.handle(key)
        prompt = current
      }
      return
    }
    if exchange(&isShowingHelp, with: false) && key != .character("q") { return }
    switch key {
    case .character("q"): leave(status: 0)
    case .control("z"): terminal.suspend()
    case .control("l"): redrawAll()
    case .character("?"): isShowingHelp = true
    case .character("f"):
      // The value's pane covers the feed, which then counts as hidden.
      isShowingFeed = valuePane != nil || !isShowingFeed
      valuePane = nil
    case .character("v"): valuePane = valuePane == nil ? ValuePane() : nil
    case .character("["), .character("]"):
      let distance: Int = max(1, paneHeight / 2)
      valuePane?.scroll(by: key == .character("[") ? -distance : distance)
    case .character("j"), .down: model.step(1)
    case .character("k"), .up: model.step(-1)
    case .pageDown, .control("f"): model.step(listHeight)
    case .pageUp, .control("b"): model.step(-listHeight)
    case .character("g"), .home: try model.jump(toEnd: false)
    case .character("G"), .end: try model.jump(toEnd: true)
    case .character("/"): startSearch()
    case .character("n"): try findNext(backwards: false)
    case .character("N"): try findNext(backwards: true)
    case .character(":"): startJump()
    case .escape: search = nil
    case .character("a"): add(before: false)
    case .character("i"): add(before: true)
    case .character("e"), .enter: if model.itemIndex == nil { try fold() } else { edit() }
    case .character("x"): try tick()
    case .character("d"), .delete: if let index = model.itemIndex { try model.window.deleteItem(at: index) }
    case .character("J"): try reorder(by: 1)
    case .character("K"): try reorder(by: -1)
    case .character(">"), .control("i"): try indent()
    case .character("<"): if let item { try model.window.outdentItem(id: item.id) }
    case .character(" "): try fold()
    case .character("u"): try write { try $0.undo(editedList(in: $0)) }
    case .character("U"), .control("r"): try write { try $0.redo(editedList(in: $0)) }
    default: break
    }
  }

  private var item: RawItem? { model.itemIndex.flatMap { model.window[$0] } }

  private func write(_ body: (ListWriter) throws -> Void) throws { try store.write(body) }

  /// The list that has the edits which are made here: for a query, its source.
  private func editedList(in reader: ListReader) throws -> String {
    try reader.queryText(named: target.list)?.sourceList ?? target.list
  }

  /// Text that is a JSON object or array is taken as one.
  private static func value(from text: String) -> JSON {
    (text.hasPrefix("{") || text.hasPrefix("[") ? try? JSON(parsing: text) : nil) ?? JSON(string: text)
  }

  private func add(before: Bool) {
    let neighbour: RawItem? = item
    let home: Target =
      target.isList ? model.section.map { Target(list: target.list, section: $0.id) } ?? target : target
    prompt = Prompt(label: "add: ", editor: LineEditor("")) { [unowned self] text in
      guard !text.isEmpty else { return }
      var value: JSON = WatchSession.value(from: text)
      // Among Markdown items, a new one takes their shape.
      if let shape = neighbour?.value, shape["text"]?.string != nil, value.string != nil {
        value = [
          "text": value, "done": shape["done"].map { _ in false }, "depth": shape["depth"], "number": shape["number"],
        ]
      }
      let new: RawItem = RawItem(value: value)
      try write { writer in
        let anchor: String? = try neighbour.flatMap {
          try writer.exists(home) && writer.index(of: $0.id, in: home) != nil ? $0.id : nil
        }
        try writer.insert(
          [NewItem(id: new.id, value: value)], into: home,
          at: anchor.map { before ? .before($0) : .after($0) } ?? .index(0))
        message = try writer.remark(onAdding: new.id, through: target)?.escaped()
      }
      model.focus(on: .item(Key(new.id)))
    }
  }

  private func edit() {
    guard let item else { return }
    var base: JSON = item.value
    let field: String? = item.value["text"]?.string
    let text: String? = item.value.string ?? field
    prompt = Prompt(label: text == nil ? "edit JSON: " : "edit: ", editor: LineEditor(text ?? item.value.text)) {
      [unowned self] typed in
      let value: JSON = text == nil ? try JSON(parsing: typed) : JSON(string: typed)
      try model.window.modifyItem(id: item.id) { stored in
        guard exchange(&base, with: stored.value) == stored.value else {
          throw ListDBError(.conflict, "changed meanwhile; Enter overwrites")
        }
        stored.value = field == nil ? value : stored.value.merging(["text": value])
      }
    }
  }

  private func tick() throws {
    guard let item, item.value["done"]?.bool != nil else { return }
    try model.window.modifyItem(id: item.id) {
      $0.value = $0.value.merging(["done": JSON(bool: $0.value["done"]?.bool != true)])
    }
  }

  /// The new parent is unfolded, so that the item stays in sight.
  private func indent() throws {
    guard let item else { return }
    try write { writer in
      try writer.indent([.id(item.id)], in: target)
      let list: Target = .init(list: try editedList(in: writer))
      if let parent = try writer.item(.id(item.id), in: list).parent { try writer.unfold([.id(parent)], in: list) }
    }
  }

  /// In an outline, an item trades places with a sibling, wherever that is. Returns false if it has none on that side, and is at
  /// the top level.
  private func reorderAmongSiblings(_ id: String, by step: Int) throws -> Bool {
    var isSettled: Bool = true
    try write { writer in
      let editor: ListEditor = try writer.editor(target.list)
      let index: Int = try editor.index(of: .id(id), in: target.part)
      let (range, depth): (Range<Int>, Int) = (
        editor.sectionRange(at: index).clamped(to: try writer.range(of: target)), try editor.depth(at: index)
      )
      let next: Int? =
        try step > 0 ? editor.subtree(at: index).upperBound : editor.previousSibling(of: index, from: range.lowerBound)
      guard let next, range.contains(next), try editor.depth(at: next) == depth else {
        isSettled = depth > 0
        return
      }
      let sibling: String = try editor.id(at: next)
      try writer.move(.id(id), in: target, to: step > 0 ? .after(sibling) : .before(sibling))
    }
    return isSettled
  }

  private func fold() throws {
    if model.data.isOutline, let row = model.itemIndex.flatMap(model.window.entry(at:)), row.hasChildren {
      return try row.isCollapsed ? model.window.unfoldItem(id: row.id) : model.window.foldItem(id: row.id)
    }
    guard let section = model.section, target.slice == nil else { return }
    model.focus(on: .top(section: Key(section.id)))
    try write { try $0.setCollapsed(!section.isCollapsed, of: Target(list: target.list, section: section.id)) }
  }

  /// At the end of its card, an item goes on into the next one that is open.
  private func reorder(by step: Int) throws {
    guard let line = model.current, let section = model.section else { return }
    guard line.isItem else {
      let all: [SectionInfo] = model.window.allSections
      guard target.isList, let index = all.first(where: { Key($0.id) == Key(section.id) })?.index,
        all.indices.contains(index + step)
      else { return }
      let first: StoredItem? = model.window.storedItem(at: section.range.lowerBound)
      if let first, section.count > 0 {
        try model.window.move(to: .around(id: first.id, count: max(1, model.window.count)))
      }
      return try write { try $0.moveSection(Target(list: target.list, section: section.id), to: index + step) }
    }
    var destination: RowPath = RowPath(section: line.path.section, row: line.path.row + step)
    if model.data.isOutline, let item, try reorderAmongSiblings(item.id, by: step) { return try model.reveal(item.id) }
    if model.data.isOutline || !(0..<section.count).contains(destination.row) {
      let open: [SectionInfo] = model.window.sections.filter { !$0.isCollapsed }
      guard
        let next = step > 0
          ? open.first(where: { $0.index > section.index }) : open.last(where: { $0.index < section.index })
      else { return }
      destination = RowPath(section: next.index, row: step > 0 ? 0 : next.count)
    }
    try model.window.reorder(from: line.path, to: destination)
    model.focus(on: line.id)
  }
}
