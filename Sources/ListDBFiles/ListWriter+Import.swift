extension ListWriter {
  /// Appends a file's items, creating the list and section if they are missing. In a whole list, an item that names
  /// a section goes to the end of it.
  ///
  /// `policy` applies to items whose ids the list has. An updated item stays where it stands. A table changes only the fields that it
  /// has columns for.
  public func append(
    _ imported: ImportedItems, to target: some TargetConvertible, ifExists policy: ExistingItemPolicy = .fail
  ) throws {
    let (target, advice): (Target, String) = (
      target.target, "to pass over or update known items, add \(imported.names.ifExists); "
    )
    try edit(target.list, importing: imported, advice: advice) { editor in
      if imported.table != nil, let example = try example(of: target) {
        imported.table?.adopt(example, isExport: policy == .update)
      }
      var (positions, strays): (Range<Int>, [String: Int]) = (0..<imported.count, [:])
      func next() throws -> NewItem? {
        guard let position = positions.popFirst() else { return nil }
        guard policy == .update, case var item = try imported.spool.item(at: position), let id = item.id,
          let index = try editor.table.index(of: id, in: editor.layout)
        else { return try imported.item(at: position) }
        let (spot, stored): (Spot, Record) = try editor.outgoingItem(at: index)
        if target.isList, item.section.map(Key.init) ?? spot.section != spot.section {
          strays["section", default: 0] += 1
        } else if target.isList, item.parent != nil || item.depth == 0, !stored.nesting.isUnder(item.parent) {
          strays["parent", default: 0] += 1
        }
        guard imported.table != nil else { return item }
        let old: NewItem = .init(stored, section: spot.section.text)
        item.value =
          try atLine(item.line) { try imported.table?.merge(item, over: old, dropsOthers: false) { _ in false } }
          ?? old.value
        item.kind = stored.kind
        return item
      }
      if target.isList {
        for id in try imported.declaredSections() { try editor.ensure(.section(id)) }
        try editor.insertInNamedSections(through: .whole, at: .end, ifExists: policy, next: next)
        try imported.decorateSections(with: editor, keepingLinks: true)
      } else {
        try editor.insert(into: target.part, at: .end, ifExists: policy, next: next)
      }
      for (place, count) in strays.sorted(by: >) {
        imported.note(
          "an update moves nothing, so the file's other \(place) was passed over for \(counted(count, "item"))")
      }
    }
  }

  /// Reloads a target from a file's items, and writes only what differs. An item without an id takes the id of a
  /// stored item with the same value, so a file that has not changed makes no commit. A table's cell that has changed
  /// keeps the type that it has in the list, if its text fits that.
  public func replace(_ target: some TargetConvertible, with imported: ImportedItems, prune: Bool = false) throws {
    let target: Target = target.target
    let example: JSON? = try example(of: target)
    if let example { imported.table?.adopt(example, isExport: false) }
    try edit(target.list, importing: imported) { editor in
      try editor.refuseIfQuery()
      try remarkOnForgottenIDs(in: imported, editor: editor, example: example)
      // JSON with ids says all that there is, and so replaces even a damaged item.
      let needsBase: Bool = !imported.format.isJSON || imported.idCount < imported.count
      if try !needsBase || !isUnchanged(target, by: imported, editor: editor) {
        let base: ListVersion = try needsBase ? ListVersion(of: target, in: self) : ListVersion()
        let isMarkdown: Bool = imported.format == .markdown && base.items.count > 0
        let edit: FileEdit = try .init(
          imported, of: base.items, shown: isMarkdown ? readBack(target, like: imported.example) : nil, for: .replacing)
        // Only a table that has rows of the list can be an export of it.
        if let example { imported.table?.adopt(example, isExport: edit.pairing.isTaken.contains(true)) }
        try Reload.run(
          edit, in: target.part, sections: target.isList ? imported.declaredSections() : [], prune: prune,
          editor: editor)
      }
      if target.isList { try imported.decorateSections(with: editor, keepingLinks: false) }
    }
  }

  /// An export may have put the ids in a column of any name.
  private func remarkOnForgottenIDs(in imported: ImportedItems, editor: ListEditor, example: JSON?) throws {
    guard let table = imported.table, table.idColumn == nil, imported.count > 0 else { return }
    for (column, cell) in try zip(table.columns, imported.spool.item(at: 0).value.elements ?? [])
    where try example?[column.name] == nil && editor.outgoingRecord(id: cell.string ?? "") != nil {
      imported.note(
        "column \(quoted(column.name)) goes into the values; if it holds ids, give \(imported.names.idColumn)")
    }
  }

  /// Whether a file has a flat list's very items in their order, which spares pairing them.
  private func isUnchanged(_ target: Target, by imported: ImportedItems, editor: ListEditor) throws -> Bool {
    guard editor.layout.sections.count == 1, !editor.layout.isOutline, !imported.hasNesting, imported.headings.isEmpty,
      case let range = editor.layout.indices(of: target.part), range.count == imported.count, !range.isEmpty
    else { return false }
    var position: Int = 0
    while position < range.count {
      let (spot, records): (Spot, [Record]) = try editor.run(
        at: range.lowerBound + position, atMost: range.count - position)
      for stored in records {
        guard let item = try? imported.item(at: exchange(&position, with: position + 1)), item.value == stored.value,
          item.id?.hasSameBytes(as: stored.id) != false, item.kind == stored.kind,
          item.section.map(Key.init) ?? spot.section == spot.section
        else { return false }
      }
    }
    return true
  }

  /// A table of joined rows has columns such as `track.title`. As keys of the entries, no query would ever read them.
  func refuseIncludedColumns(of imported: ImportedItems, for list: String) throws {
    for reference in try references() where Key(reference.list) == Key(list) {
      guard let column = imported.table?.columns.map(\.name).first(where: { $0.hasPrefix("\(reference.field).") })
      else {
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
      imported.table?.notes.forEach(imported.note)
    } catch let error as ListDBError where error.code == .duplicateID {
      throw ListDBError(
        error.code, "\(error.message); \(advice)to give the items new ids, add \(imported.names.noIDs)",
        line: error.line)
    }
  }
}
