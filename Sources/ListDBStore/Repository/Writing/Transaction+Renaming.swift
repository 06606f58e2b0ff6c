/// Giving a list, section, slice or stored query another name, at no cost for its items.
///
/// In the file only names change. The feed gets ordinary edits that take the old one apart and build the new one, between two
/// marks, and those name no item.
extension Transaction {
  func rename(_ old: Target, to new: Target) throws {
    _ = try now()
    try catchUpQueries()
    isRenaming = true
    defer { isRenaming = false }
    if !old.isList {
      try renamePart(old, to: new)
    } else if let query = try catalog.query(named: old.list) {
      try renameQuery(query, to: new.list)
    } else {
      try renameList(old.list, to: new.list)
    }
    try atomically {
      let newlyHolding: Set<Int> = old.isList ? try renameReferences(of: old.list, to: new.list) : []
      try repointQueries(from: old, to: new)
      for (query, bound) in newlyHolding.isEmpty ? [] : try catalog.allQueries()
      where !newlyHolding.isDisjoint(with: bound.references) {
        try rebuild(query)
      }
      try session.renameTable.add(
        Rename(from: old, to: new), at: cursor.revision,
        by: sender ?? (drafts[Key(old.list)] == nil ? nil : DevicePresent.ownSender))
    }
  }

  /// As one edit it plainly changes something, which saves the transaction from comparing all the items.
  private func renamePart(_ old: Target, to new: Target) throws {
    let list: Session.List = try session.list(old.list)
    func rename(with editor: ListEditor) throws {
      try editor.emit(.rename(from: old, to: new))
      if case (.slice(let name), .slice(let newName)) = (old.part, new.part) {
        try editor.renameSlice(name, to: newName)
      }
      if case (.section(let id), .section(let newID)) = (old.part, new.part) {
        try list.rows.renameSection(id, to: newID)
        for edit in editor.layout.editsToRename(sectionAt: try editor.position(ofSection: id), to: newID) {
          try record(keyed: edit, in: list)
        }
      }
      try editor.emit(.rename(from: old, to: new))
    }
    // Through a query, the first mark is refused.
    try catalog.query(named: old.list).map { try edit(list, through: $0, rename) } ?? edit(list, rename)
  }

  private func renameList(_ old: String, to new: String) throws {
    let (origin, destination): (Session.List, Session.List) = try (session.list(old), session.list(new))
    if !mayEditCopies { try admitRename(of: old, to: new) }
    let mark: ResolvedEdit = .rename(from: Target(list: old), to: Target(list: new))
    try edit(origin) { _ in
      try edit(destination) { _ in
        // A list that was dropped keeps its index, which would not fit the one that comes.
        if try catalog.indexScope(of: new) != nil { try changeCatalog { try $0.removeIndex(of: destination.rows) } }
        try origin.editor.emit(mark)
        try move(origin, to: destination)
        try destination.editor.emit(mark)
        if try catalog.indexScope(of: old) != nil { try changeCatalog { try $0.renameIndex(of: old, to: new) } }
      }
    }
  }

  private func renameQuery(_ query: StoredQuery, to new: String) throws {
    let (origin, destination): (Session.List, Session.List) = try (session.list(query.name), session.list(new))
    let mark: FeedEdit = .rename(from: Target(list: query.name), to: Target(list: new))
    try changeCatalog(for: new) { try $0.setQuery(new, to: query.text) }
    try changeCatalog(for: query.name) { try $0.setQuery(query.name, to: nil) }
    try atomically {
      try session.alarms.rename(query.name, to: new)
      try record(keyed: mark, in: origin)
      try move(origin, to: destination)
      try record(keyed: mark, in: destination)
      guard let inclusion = destination.rows.inclusion else { return }
      try setInclusion(nil, of: origin)
      try setInclusion(inclusion, of: destination)
    }
  }

  private func move(_ origin: Session.List, to destination: Session.List) throws {
    let edits: [FeedEdit] = origin.editor.layout.editsToCreate
    if let id = destination.rows.id { replacedLists[Key(destination.rows.name), default: []].append(id) }
    try origin.rows.rename(to: destination.rows)
    for edit in edits.reversed() { try record(keyed: edit.inverse, in: origin) }
    for edit in edits { try record(keyed: edit, in: destination) }
  }

  /// The queries on the old name follow it, and keep their rows. Those that were waiting for the new name get theirs.
  private func repointQueries(from old: Target, to new: Target) throws {
    let following: [StoredQuery] = try catalog.queries(fromAnyPartOf: old.list)
    let waiting: [StoredQuery] = try catalog.queries(fromAnyPartOf: new.list).filter {
      old.isList || Target($0.text.source) == new
    }
    for query in following {
      let source: Target = .init(query.text.source)
      if old.isList || source == old {
        var text: QueryText = query.text
        text.source = (old.isList ? Target(list: new.list, part: source.part) : new).description
        try changeCatalog(for: query.name) { try $0.setQuery(query.name, to: text) }
        try session.list(query.name, loading: false).rows.contents.source = text.holder
      }
      if old.section != nil, let current = try catalog.query(named: query.name), try current.evaluator.readsSection {
        try rebuild(current)
      }
    }
    for query in waiting { try rebuild(query) }
  }
}
