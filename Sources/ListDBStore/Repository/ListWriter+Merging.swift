/// A transaction as the present that edits are merged into.
extension ListWriter: Present {
  /// Applies an edit that has been made in this transaction.
  package func apply(edit: Edit) throws {
    let merger: Merger = .init(into: self, onClash: .editWins)
    // The children have left by the time that a move can fail.
    try edit.keepsChildren ? transaction.atomically { try merger.apply(edit) } : merger.apply(edit)
  }

  /// Some of a target's items and ranges, for such an edit.
  package func editItems(_ items: [ItemReference], ranges: [Range<Int>] = [], in target: Target) throws -> [Edit.Item] {
    let editor: ListEditor = try editor(target.list)
    return try IndexRuns(editor.indices(of: items, ranges: ranges, in: target.part)).ranges.flatMap { range in
      zip(try editor.ids(at: range), range).map { Edit.Item(id: $0, index: $1) }
    }
  }

  package func move(_ indices: IndexRuns, of list: String, to position: Position, into destination: Target) throws {
    guard indices.count > 0 else { return }
    let (origin, holder): (ListEditor, String) = try (editor(list), source(ofQuery: list) ?? list)
    func inSource() throws -> IndexRuns {
      let ids: [ItemReference] = try indices.ranges.flatMap(origin.ids(at:)).map { .id($0) }
      return IndexRuns(try editor(holder).indices(of: ids, ranges: [], in: .whole))
    }
    // A query and its source have the same items, so between those they only change places.
    guard try Key(holder) != Key(source(ofQuery: destination.list) ?? destination.list) else {
      let rows: IndexRuns = try inSource()
      return try edit(destination.list) { try $0.moveFromSource(rows, into: destination.part, at: position) }
    }
    // A query need not show the descendants that go along.
    if Key(holder) != Key(list), try editor(holder).layout.isOutline {
      return try move(inSource(), of: holder, to: position, into: destination)
    }
    try edit(destination.list) { try $0.insert(indices, of: origin, into: destination.part, at: position) }
    try transaction.atomically { try edit(list) { try $0.remove(indices.ranges) } }
  }

  package func changeReferences(of list: String, from old: [ListReference], to new: [ListReference]) throws {
    let present: [ListReference] = transaction.catalog.references.from(list).map(\.definition)
    for gone in old where present.contains(gone) && !new.contains(where: { $0.field == gone.field }) {
      try removeReference(gone.field.description, from: Target(list: list))
    }
    for added in new where !old.contains(added) { try addReference(added) }
  }

  package func source(ofQuery list: String) throws -> String? {
    try transaction.catalog.query(named: list)?.text.holder
  }

  package func forEachEdit(of list: String, after revision: Int, commitLimit: Int, _ body: (ResolvedEdit, Int?) -> Void)
    throws
  {
    let session: Session = try session()
    do {
      for commit in try session.commits(of: session.list(list), after: revision, while: { $1 <= commitLimit }) ?? [] {
        let sharedCommit: Int? = commit.editedLists.count > 1 ? commit.revision : nil
        try session.feed.forEachEdit(of: commit) { name, edit in
          guard name == Key(list) else { return }
          switch edit {
          case .update: break
          case .insert(let spot, let keys, _): body(.resize(spot, by: keys.count), sharedCommit)
          default: body(try session.withValues(edit, ofCommit: commit.revision), sharedCommit)
          }
        }
      }
    } catch ListDBError.Code.corrupt {
      // A damaged entry is as good as trimmed, and must not keep the list from being edited.
    }
  }

  package func formerParents(in list: String, at revision: Int) throws -> [Key: String?]? {
    let session: Session = try session()
    var (names, commits): (Set<Key>, [Int: Commit]) = ([Key(list)], [:])
    for rename in try renames(after: revision).reversed()
    where rename.new.isList && names.contains(Key(rename.new.list)) {
      names.insert(Key(rename.old.list))
    }
    for name in names {
      guard let own = try session.commits(of: session.list(name.text), after: revision, while: { _, _ in true }) else {
        return nil
      }
      for commit in own { commits[commit.revision] = commit }
    }
    var parents: [Key: String?] = [:]
    func note(_ id: String, had parent: String?) { if parents[Key(id)] == nil { parents[Key(id)] = .some(parent) } }
    for (_, commit) in commits.sorted(by: { $0.key < $1.key }) {
      try session.feed.forEachEdit(of: commit) { name, edit in
        guard names.contains(name) else { return }
        switch edit {
        case .insert(_, let keys, let motion) where !motion.keepsItem:
          for id in try session.items.ids(of: keys, at: commit.revision - 1) { note(id, had: nil) }
        case .remove(_, let keys, let motion) where !motion.keepsItem:
          for old in try session.items.records(of: keys, at: commit.revision - 1) {
            note(old.id, had: old.nesting.parent)
          }
        case .update:
          let states: [Record] = try session.withValues(edit, ofCommit: commit.revision).items
          if !states[0].nesting.isUnder(states[1].nesting.parent) { note(states[0].id, had: states[0].nesting.parent) }
        default: break
        }
      }
    }
    return parents
  }

  package func arrivals(inCommit revision: Int) throws -> [Arrival] {
    guard let commit = try session().feed.commit(revision) else { return [] }
    var arrivals: [Arrival] = []
    try session().feed.forEachEdit(of: commit) { list, edit in
      guard case .insert(_, let keys, .plain) = edit, commit.editedLists.contains(where: { $0.name == list }) else {
        return
      }
      arrivals += try session().items.records(of: keys, at: revision - 1).map { Arrival(of: $0, in: list.text) }
    }
    return arrivals
  }
}

extension ListReader {
  /// The renames after a revision, up to the one that is being read. In a write, its own follow if there is any commit
  /// after that revision.
  package func renames(after revision: Int) throws -> [Rename] {
    guard revision < self.revision else { return [] }
    let last: Int = self is ListWriter ? .max : self.revision
    return try session().renameTable.renames(after: revision, through: last).map(\.rename)
  }
}
