/// Keeping the links of references in step with a transaction's edits, and with the references themselves.
///
/// An id that dangles along the way is only noted among the ``Suspects``. `Transaction+Settling` sees to those at the end, so the
/// order of the edits does not matter.
extension Transaction {
  /// So many items' links are sorted at a time, which makes adding them several times faster.
  private static let linkingBatch: Int = 1 << 18

  func updateLinks(by edit: ResolvedEdit, keys: [ItemKey], in list: String) throws {
    let (outgoing, incoming): ([StoredReference], [StoredReference]) = (
      catalog.references.from(list), catalog.references.to(list)
    )
    guard !outgoing.isEmpty || !incoming.isEmpty else { return }
    if !outgoing.isEmpty, case .remove(_, _, let motion) = edit, motion.keepsItem { liftedKeys.formUnion(keys) }
    if !liftedKeys.isEmpty, case .insert = edit { liftedKeys.subtract(keys) }
    for change in edit.itemChanges(keys: keys) {
      for reference in outgoing { try relink(change, in: reference) }
      for reference in incoming where change.new == nil {
        if try !session.referenceTable.referrers(to: change.id.linkID, in: reference.id, limit: 1).isEmpty {
          try suspect(change.id.linkID, in: reference)
        }
      }
    }
  }

  /// Makes a list's references these, and runs afresh the queries whose fields then mean something else.
  func setReferences(_ wanted: [ListReference], of list: String) throws {
    let present: [StoredReference] = catalog.references.from(list)
    guard wanted.count != present.count || !present.allSatisfy({ wanted.contains($0.definition) }) else { return }
    try admitReferences(wanted, replacing: present.map(\.definition), of: list)
    _ = try now()
    try catchUpQueries()
    let before: [Key: Set<Int>] = .init(try catalog.allQueries().map { (Key($0.name), $1.references) }) { $1 }
    try changeReferences { table in
      var unwanted: Set<Int> = .init(present.map(\.id))
      for reference in wanted {
        let old: StoredReference? = present.first {
          $0.definition.field == reference.field && $0.definition.target.hasSameBytes(as: reference.target)
        }
        let stored: StoredReference = try table.save(reference, id: old?.id, since: old?.since ?? cursor.revision)
        if old == nil { try linkAll(in: stored) } else { unwanted.remove(stored.id) }
      }
      for id in unwanted { try table.remove(id) }
    }
    relinkedLists.insert(Key(list))
    for (query, bound) in try catalog.allQueries() where before[Key(query.name)] != bound.references {
      try rebuild(query)
    }
  }

  /// The references from and to a list follow it to its new name. Returns those that were waiting for that name, and hold of
  /// this list from now on.
  func renameReferences(of old: String, to new: String) throws -> Set<Int> {
    let references: ReferenceSet = catalog.references
    let following: [StoredReference] = references.from(old) + references.to(old)
    let waiting: [StoredReference] = references.from(new) + references.to(new)
    guard !following.isEmpty || !waiting.isEmpty else { return [] }
    try changeReferences { table in
      for reference in following {
        try table.save(reference.definition.renaming(old, to: new), id: reference.id, since: reference.since)
      }
      for reference in waiting {
        try table.save(reference.definition.renaming(old, to: new), id: reference.id, since: cursor.revision)
      }
      for reference in references.from(new) {
        let isReplaced: Bool = references.reference(in: reference.definition.field, of: old) != nil
        let renamed: StoredReference = .init(
          id: reference.id, since: cursor.revision, reference.definition.renaming(old, to: new))
        try isReplaced ? table.remove(reference.id) : linkAll(in: renamed)
      }
    }
    relinkedLists.formUnion(references.to(old).map { Key($0.definition.list) })
    return Set(waiting.map(\.id))
  }

  /// Tells the feed of the references of each list that has other ones than before, or has come into being with some.
  func announceReferences() throws {
    guard !relinkedLists.isEmpty || !catalog.references.all.isEmpty else { return }
    let created: [Key] = changed.map { Key($0.rows.name) }.filter {
      touched[$0]?.existed == false && !catalog.references.from($0.text).isEmpty
    }
    // This is no edit of the caller's, so it may follow an undo and be made to a copy.
    let (reverted, mayEdit): (Int, Bool) = (exchange(&reverts, with: 0), exchange(&mayEditCopies, with: true))
    defer { (reverts, mayEditCopies) = (reverted, mayEdit) }
    for name in relinkedLists.union(created).map(\.text).sorted() {
      guard case let list = try session.list(name), list.rows.exists else { continue }
      try edit(list) { try $0.emit(.setReferences(catalog.references.from(name).map(\.definition))) }
    }
  }

  private func changeReferences(_ body: (ReferenceTable) throws -> Void) throws {
    try changeCatalog { _ in try body(session.referenceTable) }
    try atomically(catalog.didChangeReferences)
  }

  private func relink(_ change: ItemChange, in reference: StoredReference) throws {
    let (old, new): (Set<Key>, Set<Key>) = (
      change.old.map { reference.field.linkIDs(in: $0.value) } ?? [],
      change.new.map { reference.field.linkIDs(in: $0.value) } ?? []
    )
    if change.old?.value.text.withBytes(JSON.standsForDamage) == true {
      try session.referenceTable.unlinkAll(change.key, in: reference.id)
      for id in new { try link(change.key, to: id, in: reference) }
      return
    }
    for id in old.subtracting(new) { try session.referenceTable.unlink(change.key, from: id, in: reference.id) }
    for id in new.subtracting(old) {
      try link(change.key, to: id, in: reference)
      drafts[Key(reference.definition.list)]?.referents.insert(
        Clash.Subject(item: id.text, of: reference.definition.target))
    }
  }

  private func linkAll(in reference: StoredReference) throws {
    let editor: ListEditor = try session.list(reference.definition.list).editor
    for start in stride(from: 0, to: editor.layout.count, by: Self.linkingBatch) {
      var links: [(id: String, key: ItemKey)] = []
      try editor.table.scan((start..<editor.layout.count).prefix(Self.linkingBatch), of: editor, narrowedBy: nil) {
        place, item in
        reference.field.forEachID(in: item.value) { links.append(($0.linkID.text, place.handle)) }
      }
      for (id, key) in links.sorted(by: <) { try link(key, to: Key(id), in: reference) }
    }
  }

  private func link(_ key: ItemKey, to id: Key, in reference: StoredReference) throws {
    guard id.text.utf8.count <= Limits.nameBytes else {
      throw try session.danglingError(from: key, to: id, in: reference.definition)
    }
    try session.referenceTable.link(key, to: id, in: reference.id)
    if try !session.has(id, in: reference.definition.target) { try suspect(id, in: reference) }
  }

  private func suspect(_ id: Key, in reference: StoredReference) throws {
    if suspects == nil { suspects = Suspects() }
    try suspects?.add(id, in: reference.id)
  }
}
