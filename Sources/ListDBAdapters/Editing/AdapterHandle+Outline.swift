/// Indenting and outdenting are moves to the places that are shown, and so mean the same after any other commit.
extension AdapterHandle {
  func indent(_ id: String) throws {
    let shown: AdapterCore = showingDraft
    guard let sibling = try shown.previousSibling(of: shown.existingIndex(of: id)) else {
      throw ListEditor.cannotIndent(id)
    }
    try move(ids: [id], to: .under(sibling.id))
  }

  func outdent(_ id: String) throws {
    guard let parent = try showingDraft.row(at: showingDraft.existingIndex(of: id))?.nesting.parent else {
      throw ListEditor.cannotOutdent(id)
    }
    let isPlacedBySort: Bool = try root.storedQuery()?.keepsOrder == false
    guard isPlacedBySort || root.index(of: parent) == nil else {
      return try perform([step(move([itemWithBase(id: id)]), at: root.destination(at: .after(parent)), motion: .move)])
    }
    // The place is not among these rows, so a batch cannot show the move.
    let list: Target = try root.storedQuery()?.source ?? Target(list: target.list)
    var step: EditStep = step(
      move([try itemWithBase(id: id)]),
      at: Destination(target: Target(list: list.list), place: .position(.after(parent))),
      motion: .move)
    step.slice = nil
    try perform([step], showing: [])
  }

  func indent(selection ids: [String]) throws {
    let shown: AdapterCore = showingDraft
    // For each item that moves, its new parent: the nearest sibling before it that stays.
    var (moves, parents): ([(id: String, parent: String)], [Key: String]) = ([], [:])
    for (index, row) in try shown.outermostRows(among: ids) {
      guard let sibling = try shown.previousSibling(of: index) else { continue }
      let parent: String = parents[Key(sibling.id)] ?? sibling.id
      parents[Key(row.id)] = parent
      moves.append((row.id, parent))
    }
    try router.store.performBatchUpdates { for (id, parent) in moves { try move(ids: [id], to: .under(parent)) } }
  }

  /// Each goes just behind its parent, so the last goes first.
  func outdent(selection ids: [String]) throws {
    let nested: [String] = ids.filter { showingDraft.source.rows.row(id: $0)?.nesting.isUnder(nil) != true }
    let rows: [(index: Int, row: HeldRow)] = try showingDraft.outermostRows(among: nested)
    try router.store.performBatchUpdates { for (_, row) in rows.reversed() { try outdent(row.id) } }
  }

  func setCollapsed(_ isCollapsed: Bool, of id: String) throws {
    try perform([step(.fold([itemWithBase(id: id)], isCollapsed: isCollapsed))])
  }

  /// Live results show no draft, so in a batch the rows of their base have to serve.
  private var showingDraft: AdapterCore { root.source.showsDraft ? root : self }
}

extension AdapterCore {
  /// Those of some items that are not below another of them, in order.
  fileprivate func outermostRows(among ids: [String]) throws -> [(index: Int, row: HeldRow)] {
    var (rows, end): ([(index: Int, row: HeldRow)], Int) = ([], 0)
    for index in try ids.map(existingIndex).sorted() where index >= end {
      if let row = row(at: index) { rows.append((index, row)) }
      end = try subtree(at: index).upperBound
    }
    return rows
  }

  func existingIndex(of id: String) throws -> Int {
    guard let index = index(of: id) else { throw ListEditor.missing(id, in: target) }
    return index
  }
}
