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

  func setCollapsed(_ isCollapsed: Bool, of id: String) throws {
    try perform([step(.fold([itemWithBase(id: id)], isCollapsed: isCollapsed))])
  }

  /// Live results show no draft, so in a batch the rows of their base have to serve.
  private var showingDraft: AdapterCore { root.source.showsDraft ? root : self }
}

extension AdapterCore {
  func existingIndex(of id: String) throws -> Int {
    guard let index = index(of: id) else { throw ListEditor.missing(id, in: target) }
    return index
  }
}
