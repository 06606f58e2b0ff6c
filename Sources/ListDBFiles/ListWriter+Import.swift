extension ListWriter {
  /// Appends a file's items, creating the list and section if they are missing. In a whole list, an item that names
  /// a section goes to the end of it.
  public func append(_ imported: ImportedItems, to target: Target) throws {
    let source: ImportSource = ImportSource(imported)
    var position: Int = 0
    func next() throws -> NewItem? {
      defer { position += 1 }
      return position < source.count ? try source.item(at: position) : nil
    }
    try edit(target.list, importing: imported) { editor in
      guard target.isList else {
        try editor.insert(into: target.part, at: .end, next: next)
        return
      }
      for id in try source.declaredSections() { try editor.ensure(.section(id)) }
      try editor.appendToSections(next: next)
      try source.decorateSections(with: editor)
    }
  }

  /// Reloads a target from a file's items, and writes only what differs. An item without an id takes the id of a
  /// stored item with the same value, so a file that has not changed makes no commit.
  public func replace(_ target: Target, with imported: ImportedItems, prune: Bool = false) throws {
    var source: ImportSource = ImportSource(imported)
    try edit(target.list, importing: imported) { editor in
      try editor.refuseIfQuery()
      guard try source.adopt(from: editor, range: editor.layout.region(of: target.part)?.range ?? 0..<0) else { return }
      try Reload.run(
        source, in: target.part, sections: target.isList ? source.declaredSections() : [], prune: prune, editor: editor)
      if target.isList { try source.decorateSections(with: editor) }
    }
  }

  /// Edits a list, and says how to get past a duplicate id.
  private func edit(_ list: String, importing imported: ImportedItems, _ body: (ListEditor) throws -> Void) throws {
    do {
      try edit(list, body)
    } catch let error as ListDBError where error.code == .duplicateID {
      throw ListDBError(
        error.code, "\(error.message); to give the items new ids, add \(imported.names.noIDs)", line: error.line)
    }
  }
}
