/// What any binding shows of an adapter, and the edits that it offers its user. They name rows by the ids that were drawn,
/// and report their errors to the adapter.
@MainActor
package struct ViewEditor<Item: ListElement> {
  package let adapter: any ListAdapterOutput<Item>
  private let actions: ListEditActions
  private var hidden: HiddenRows = []

  /// `hasFoldControls` is false for a view that offers no way to fold or unfold, and `hasHeaders` for one that has none for sections.
  package init(
    _ adapter: any ListAdapterOutput<Item>, allowing actions: ListEditActions, hasFoldControls: Bool = true,
    hasHeaders: Bool = true
  ) {
    (self.adapter, self.actions) = (adapter, actions)
    if hasFoldControls && hasHeaders && adapter.canEditSections { hidden.insert(.sections) }
    if hasFoldControls && adapter is any ListAdapterEditing && !adapter.handle.isSearch { hidden.insert(.subtrees) }
  }

  /// What the view would show now. Reading it is observed.
  package var data: ListData<Item> { adapter.data(hiding: hidden) }

  package var canMove: Bool { actions.contains(.move) && adapter.canReorder }

  package var canDelete: Bool { actions.contains(.delete) && adapter is any ListAdapterEditing }

  /// One that another process has collapsed can always be expanded.
  package func canFold(_ section: ListData<Item>.Section) -> Bool {
    hidden.contains(.sections) && (actions.contains(.fold) || section.isCollapsed)
  }

  /// Whether a row has a control to fold or unfold it.
  package func canFold(_ row: ListEntry<Item>) -> Bool {
    hidden.contains(.subtrees) && row.hasChildren && (actions.contains(.fold) || row.isCollapsed)
  }

  /// Whether a section has a header unless the app says otherwise.
  package func needsHeader(_ section: ListData<Item>.Section, in data: ListData<Item>) -> Bool {
    guard section.header == nil && !section.isCollapsed else { return true }
    // The user knows nothing of a binder's sections, or of the one that a slice lies in.
    guard adapter is any ListAdapterEditing, adapter.handle.target.isList else { return false }
    // Rows without a section's name need one only to part them from those above.
    return !section.id.isEmpty || data.sections.first?.id.isEmpty == false
  }

  var shownRows: ShownRows { adapter.handle.shownRows(hiding: hidden) }

  func attach(_ view: some BatchUpdatingView<Item>) { adapter.attach(view, hiding: hidden) }

  /// Where a view has a row. It is `nil` also if the view is behind the adapter there, as between the batches of one commit.
  func path(of id: String, in data: ListData<Item>) -> RowPath? {
    guard let index = adapter.handle.index(of: id),
      let section = adapter.sections.first(where: { $0.range.contains(index) }),
      let row = shownRows.row(at: index, in: section.range)
    else { return nil }
    let path: RowPath = .init(section: section.index, row: row)
    return data[path]?.id.isSameID(as: id) == true ? path : nil
  }

  package func move(_ ids: [String], before destination: RowPath, in data: ListData<Item>) {
    move(ids, to: .between(before: destination), in: data)
  }

  package func move(_ ids: [String], to drop: ListDrop, in data: ListData<Item>) {
    reporting { try adapter.moveRows(ids: ids, to: drop, in: data) }
  }

  /// The depth that rows would have if they were dropped before a path, and the user wanted this one.
  package func depth(ofDropping ids: [String], before path: RowPath, near wanted: Int?, in data: ListData<Item>) -> Int
  {
    (try? OutlineGap(before: path, in: data, moving: ids, of: adapter.handle))?.depth(near: wanted) ?? 0
  }

  /// Folds a row that was drawn open, or the reverse.
  package func toggleFold(of row: ListEntry<Item>) {
    reporting { try adapter.handle.setCollapsed(!row.isCollapsed, of: row.id) }
  }

  /// Returns whether it succeeded.
  @discardableResult
  package func delete(_ ids: [String]) -> Bool { reporting { try adapter.deleteRows(ids: ids) } }

  /// Collapses a section that was drawn expanded, or the reverse.
  package func toggleFold(of section: ListData<Item>.Section) {
    let (handle, isCollapsed): (AdapterHandle<Item>, JSON) = (adapter.handle, JSON(bool: !section.isCollapsed))
    reporting { try handle.perform([handle.step(setting: .fold, to: isCollapsed, of: .section(Key(section.id)))]) }
  }

  @discardableResult
  private func reporting(_ edit: () throws -> Void) -> Bool {
    do {
      try edit()
      return true
    } catch {
      adapter.report(error)
      return false
    }
  }
}

extension ListData.Section {
  /// The ids of those of the rows at some offsets that exist.
  package func ids(at offsets: some Sequence<Int>) -> [String] { offsets.filter(indices.contains).map { self[$0].id } }
}

extension ListAdapterOutput {
  /// Whether its sections are a list's, which can be edited, and not worked out from one.
  fileprivate var canEditSections: Bool {
    self is any ListAdapterEditing && handle.target.slice == nil && handle.derivedSource == nil
      && (try? handle.storedQuery() == nil) == true
  }
}
