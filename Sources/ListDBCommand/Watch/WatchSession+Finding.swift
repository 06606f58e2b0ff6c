import ListDB
import ListDBCommandLine

/// `/` and `:`, which take the cursor to any item of the target, in or out of the window.
extension WatchSession {
  /// The cursor goes to the first match from where it stood, with each key. Escape takes it back there.
  func startSearch() {
    let origin: StoredItem? = model.nearestItem
    func goBack() {
      search = nil
      // Another process may have removed it meanwhile.
      if let origin { try? model.reveal(origin.id) }
    }
    func find(_ text: String) throws {
      goBack()
      search = text.isBlank ? nil : text
      try findMatch(from: origin?.index ?? 0, backwards: false)
    }
    // Enter ends the prompt even if nothing is found.
    prompt = Prompt(label: "/", editor: LineEditor(""), preview: find, cancel: goBack) { [unowned self] text in
      attempt { try find(text) }
    }
  }

  func findNext(backwards: Bool) throws {
    guard search != nil else { throw ListDBError(.invalidInput, "there is no search yet; press / to start one") }
    let isPassedOver: Bool = !backwards && model.current?.isItem == true
    try findMatch(from: (model.nearestItem?.index ?? 0) + (isPassedOver ? 1 : 0), backwards: backwards)
  }

  func startJump() {
    prompt = Prompt(label: "go to index: ", editor: LineEditor("")) { [unowned self] text in
      guard !text.isBlank else { return }
      guard let index = Int(text.trimmed) else { throw ListDBError(.invalidInput, "not a whole number") }
      let id: String = try store.read { reader in
        let item: StoredItem = try reader.item(.index(index), in: target)
        let (editor, flat): (ListEditor, Int) = try (
          reader.editor(target.list), reader.range(of: target).lowerBound + index
        )
        guard !isFolded(flat, in: editor.layout) else {
          throw ListDBError(.invalidInput, "it is in the folded section \(quoted(item.section))")
        }
        guard try !isUnderFoldedItem(flat, in: editor) else {
          throw ListDBError(.invalidInput, "it is under a folded item")
        }
        return item.id
      }
      try model.reveal(id)
    }
  }

  private func findMatch(from start: Int, backwards: Bool) throws {
    guard let search else { return }
    let evaluator: QueryEvaluator = try .init(ListQuery(from: target, search: search))
    let id: String? = try store.read { reader in
      let editor: ListEditor = try reader.editor(target.list)
      let whole: Range<Int> = editor.layout.indices(of: target.part)
      for part in Self.parts(of: whole, from: start, backwards: backwards) {
        var found: [Int] = []
        try editor.forEachMatch(of: evaluator, in: part) { place, _ in
          if !isFolded(place.index, in: editor.layout) { found.append(place.index) }
        }
        if let index = try found.sorted(by: backwards ? (>) : (<)).first(where: {
          try !isUnderFoldedItem($0, in: editor)
        }) {
          return try editor.item(at: index).record.id
        }
      }
      return nil
    }
    guard let id else { throw ListDBError(.notFound, "no match") }
    try model.reveal(id)
  }

  /// Flat indices from `start` round to it again, in ever longer parts, so that a match nearby is found at once.
  private static func parts(of whole: Range<Int>, from start: Int, backwards: Bool) -> [Range<Int>] {
    let before: Range<Int> = whole.prefix(max(0, start - whole.lowerBound))
    let after: Range<Int> = whole.dropFirst(before.count)
    var (parts, length): ([Range<Int>], Int) = ([], 256)
    for var rest in backwards ? [before, after] : [after, before] {
      while !rest.isEmpty {
        parts.append(backwards ? rest.suffix(length) : rest.prefix(length))
        rest = backwards ? rest.dropLast(length) : rest.dropFirst(length)
        length *= 4
      }
    }
    return parts
  }

  private func isUnderFoldedItem(_ index: Int, in editor: ListEditor) throws -> Bool {
    let start: Int = max(editor.sectionRange(at: index).lowerBound, editor.layout.indices(of: target.part).lowerBound)
    return try editor.shownCount(in: start..<index + 1) == editor.shownCount(in: start..<index)
  }

  private func isFolded(_ index: Int, in layout: Layout) -> Bool {
    target.slice == nil && layout.heading(at: index).isCollapsed
  }
}
