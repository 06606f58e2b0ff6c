/// An id that items refer to, and that the list which their reference leads to does not have.
struct BrokenLink {
  let reference: StoredReference
  let id: Key
  /// The first of those items.
  let referrer: ItemKey
  /// The item that had the id, if the transaction has removed it.
  let removed: ItemKey?
}

/// Seeing to it that a transaction commits no dangling id.
extension Transaction {
  /// So many referrers are read at a time, which bounds the memory of a cascade.
  private static let referrerBatch: Int = 1024

  /// Applies the rules for the items that were removed, through all chains and cycles. It then throws if any id still dangles.
  func settleReferences() throws {
    guard suspects != nil else { return }
    undoRecorder?.isSettlingReferences = true
    try forEachBrokenLink { link in
      if try link.removed != nil && !isDroppedFromCopy(link) { try applyRule(to: link) }
    }
    // What refuses may have gone by a cascade meanwhile, so this takes a second pass.
    try forEachBrokenLink { throw try error(for: $0) }
  }

  func applyRule(to link: BrokenLink) throws {
    switch link.reference.definition.onRemove {
    case .cascade: try editReferrers(of: link) { editor, indices in try editor.remove(indices.map { $0..<$0 + 1 }) }
    case .clear: try clear(link)
    case .refuse: break
    }
  }

  /// Visits the ids that dangle when their turn comes, of those that became suspects from some place on.
  func forEachBrokenLink(from start: Int = 0, _ body: (BrokenLink) throws -> Void) throws {
    let references: [Int: StoredReference] = .init(catalog.references.all.map { ($0.id, $0) }) { $1 }
    try suspects?.forEach(from: start) { id, number in
      if let link = try references[number].flatMap({ try brokenLink(to: id, in: $0) }) { try body(link) }
    }
  }

  private func brokenLink(to id: Key, in reference: StoredReference) throws -> BrokenLink? {
    guard let referrer = try session.referenceTable.referrers(to: id, in: reference.id, limit: 1).first,
      try !session.has(id, in: reference.definition.target)
    else { return nil }
    return BrokenLink(
      reference: reference, id: id, referrer: referrer,
      removed: try removedKey(of: id, from: reference.definition.target))
  }

  /// The key that an item had, if the transaction has removed it from a list that references lead to.
  func removedKey(of id: Key, from list: String) throws -> ItemKey? {
    for row in try (replacedLists[Key(list)] ?? []) + [session.list(list, loading: false).rows.id] {
      if let key = try session.items.firstRemovedKey(id: id.text, from: row, after: cursor.revision - 1) { return key }
    }
    return nil
  }

  /// Takes an id out of the items that have it. With it go their other dangling ids of the same kind, removed by the transaction or
  /// not, so that a long array is written once.
  func clear(_ link: BrokenLink) throws {
    try editReferrers(of: link) { editor, indices in
      for index in indices {
        let old: (spot: Spot, record: Record) = try editor.item(at: index)
        var new: Record = old.record
        new.value = try link.reference.field.clearing(new.value) { id in
          try brokenLink(to: id.linkID, in: link.reference).map { ($0.removed != nil) == (link.removed != nil) }
            ?? false
        }
        try editor.update(old, to: new)
      }
    }
  }

  func error(for link: BrokenLink) throws -> ListDBError {
    let reference: ListReference = link.reference.definition
    guard let removed = link.removed else {
      return try session.danglingError(from: link.referrer, to: link.id, in: reference)
    }
    let (target, referrer): (String, String) = try (
      session.items.lastRecord(of: removed, in: cursor.revision).id, session.items.ids(of: [link.referrer])[0]
    )
    return ListDBError(
      .danglingReference,
      "item \(quoted(target)) of \(quoted(reference.target)) cannot be removed, because item \(quoted(referrer)) of "
        + "\(quoted(reference.list)) refers to it in \(reference.field); remove that first, or have the reference cascade or clear"
    )
  }

  /// To a copy, a rename to a name that is not published is a drop. That must not take this store's own items along.
  private func isDroppedFromCopy(_ link: BrokenLink) throws -> Bool {
    try mayEditCopies && !session.list(link.reference.definition.target, loading: false).rows.exists
  }

  /// `body` is given some of their flat indices at a time.
  private func editReferrers(of link: BrokenLink, _ body: (ListEditor, [Int]) throws -> Void) throws {
    let list: Session.List = try session.list(link.reference.definition.list)
    try checkReach?([Key(list.rows.name)])
    report.followingLists.insert(Key(list.rows.name))
    var last: ItemKey = 0
    while case let keys = try session.referenceTable.referrers(
      to: link.id, in: link.reference.id, after: last, limit: Self.referrerBatch),
      let end = keys.last
    {
      let indices: [Int] = try keys.map { key in
        guard let index = try list.index(ofKey: key) else {
          throw list.rows.damage("a link is of an item that is missing")
        }
        return index
      }
      try edit(list) { try body($0, indices) }
      last = end
    }
  }
}

extension Session {
  func has(_ id: Key, in list: String) throws -> Bool {
    try self.list(list, loading: false).rows.id.flatMap { try ids.key(of: id.text, in: $0) } != nil
  }

  func danglingError(from key: ItemKey, to id: Key, in reference: ListReference) throws -> ListDBError {
    ListDBError(
      .danglingReference,
      "item \(quoted(try items.ids(of: [key])[0])) of \(quoted(reference.list)) refers in \(reference.field) to \(quoted(id.text)), "
        + "and \(quoted(reference.target)) has no item with that id")
  }

  /// Visits each id that a list's items have in a reference, by a look at them all. It passes over damaged items.
  func forEachID(in reference: ListReference, _ body: (_ key: ItemKey, _ id: Key) throws -> Void) throws {
    let field: ReferenceField = .init(reference.field)
    for keys in try list(reference.list).rows.keys().runs {
      for (key, record) in zip(keys, try items.records(of: Array(keys))) {
        for id in field.linkIDs(in: record.value) { try body(key, id) }
      }
    }
  }
}
