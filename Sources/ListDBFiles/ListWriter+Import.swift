extension ListWriter {
  /// Appends a file's items, creating the list and section if they are missing. In a whole list, an item that names
  /// a section goes to the end of it.
  ///
  /// `policy` applies to items whose ids the list has. An updated item stays where it stands. From a table, its cells keep
  /// their types as in ``replace(_:with:prune:)``.
  public func append(
    _ imported: ImportedItems, to target: some TargetConvertible, ifExists policy: ExistingItemPolicy = .fail
  ) throws {
    let target: Target = target.target
    var source: ImportSource = ImportSource(imported)
    var position: Int = 0
    func next() throws -> NewItem? {
      defer { position += 1 }
      return position < source.count ? try source.item(at: position) : nil
    }
    let advice: String = "to pass over or update known items, add \(imported.names.ifExists); "
    try edit(target.list, importing: imported, advice: advice) { editor in
      if policy == .update && imported.format.isTable { try source.adoptByID(from: editor) }
      guard target.isList else {
        try editor.insert(into: target.part, at: .end, ifExists: policy, next: next)
        return
      }
      if policy == .update { try source.remarkOnPlaces(in: editor) }
      for id in try source.declaredSections() { try editor.ensure(.section(id)) }
      try editor.insertInNamedSections(through: .whole, at: .end, ifExists: policy, next: next)
      try source.decorateSections(with: editor, keepingLinks: true)
    }
  }

  /// Reloads a target from a file's items, and writes only what differs. An item without an id takes the id of a
  /// stored item with the same value, so a file that has not changed makes no commit. A table's cell that has changed
  /// keeps the type that it has in the list, if its text fits that.
  public func replace(_ target: some TargetConvertible, with imported: ImportedItems, prune: Bool = false) throws {
    let target: Target = target.target
    var source: ImportSource = ImportSource(imported)
    try edit(target.list, importing: imported) { editor in
      try editor.refuseIfQuery()
      if try source.adopt(from: editor, range: editor.layout.indices(of: target.part)) {
        let sections: [Key] = target.isList ? try source.declaredSections() : []
        try Reload.run(source, in: target.part, sections: sections, prune: prune, editor: editor)
      }
      if target.isList { try source.decorateSections(with: editor, keepingLinks: false) }
    }
  }

  /// A table of joined rows has columns such as `track.title`. As keys of the entries, no query would ever read them.
  private func refuseIncludedColumns(of imported: ImportedItems, for list: String) throws {
    for reference in try references() where Key(reference.list) == Key(list) {
      guard let column = imported.columns.names.map(\.text).filter({ $0.hasPrefix("\(reference.field).") }).min() else {
        continue
      }
      throw ListDBError(
        .invalidInput,
        "column \(quoted(column)) belongs to the items of \(quoted(reference.target)), which \(reference.field) refers to; take it out of the file"
      )
    }
  }

  /// Edits a list, and says how to get past a duplicate id.
  private func edit(
    _ list: String, importing imported: ImportedItems, advice: String = "", _ body: (ListEditor) throws -> Void
  ) throws {
    try refuseIncludedColumns(of: imported, for: source(ofQuery: list) ?? list)
    do {
      try edit(list, body)
    } catch let error as ListDBError where error.code == .duplicateID {
      throw ListDBError(
        error.code, "\(error.message); \(advice)to give the items new ids, add \(imported.names.noIDs)",
        line: error.line)
    }
  }
}
