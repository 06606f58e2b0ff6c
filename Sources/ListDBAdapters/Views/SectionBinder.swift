/// A row that a ``SectionBinder`` made from a model.
public struct BoundRow<Row: ListItem>: ListItem {
  /// The stored id of the model, which is also the id of the row's section.
  public let modelID: String
  /// The row. Its id need only be unique among its model's rows.
  public let row: Row

  /// An id made of the model's and the row's.
  public var id: String { "\(modelID.utf8.count):\(modelID):\(row.id.idText)" }
}

/// Shows each model of an adapter as a section of rows, and notifies only the rows that differ.
///
/// It is an adapter itself, so a view attaches to it as to any other. Which models are expanded is local to it.
///
/// ```swift
/// let details = try SectionBinder(queue) { track, isExpanded in
///   [StaticRow(id: "title", text: track.title)] + (isExpanded ? [StaticRow(id: "lyrics")] : [])
/// }
/// try details.toggle("a")
/// ```
@MainActor
public final class SectionBinder<Model: ListElement, Row: ListItem>: ListAdapterOutput {
  /// A row, with the id of its model.
  public typealias Item = BoundRow<Row>

  private let models: any ListAdapterOutput<Model>
  private let output: ListAdapter<BoundRow<Row>> = ListAdapter()
  private let rows: @MainActor (Model, _ isExpanded: Bool) -> [Row]
  private var expanded: Set<Key> = []

  /// For ListDB's own use.
  public var _handle: AnyObject { output.handle }

  /// Binds an adapter's models. If `rows` later gives two rows of a model one id, `onError` hears of it.
  public init(_ models: some ListAdapterOutput<Model>, rows: @escaping @MainActor (Model, _ isExpanded: Bool) -> [Row])
    throws
  {
    self.models = models
    self.rows = rows
    try output.setSections(models.entries.map { ListSection(id: $0.id, items: bind($0)) })
    models.handle.subscribe(self, to: .change) { [unowned self] in follow($0) }
  }

  /// Whether a model is expanded.
  public func isExpanded(_ id: Model.ID) -> Bool { expanded.contains(Key(models.handle.shownID(for: id))) }

  /// Expands a model or closes it, as for a row that opens on a tap.
  public func toggle(_ id: Model.ID) throws {
    guard models.index(of: id) != nil else { throw ListEditor.missing(id.idText, in: models.handle.target) }
    expanded.formSymmetricDifference([Key(models.handle.shownID(for: id))])
    try rebind(id)
  }

  /// Makes a model's rows again, after something else that they depend on has changed.
  public func rebind(_ id: Model.ID) throws {
    if let entry = models.index(of: id).flatMap(models.entry(at:)) {
      try output.section(entry.id).reload(items: bind(entry))
    }
  }

  private func bind(_ entry: ListEntry<Model>) -> [BoundRow<Row>] {
    entry.item.map { rows($0, expanded.contains(Key(entry.id))).map { BoundRow(modelID: entry.id, row: $0) } } ?? []
  }

  private func follow(_ change: ListChange) {
    expanded.subtract(change.removed.map { Key($0.id) })
    // Each arriving section goes behind its predecessor, which has either stayed or been placed just before.
    let arrivals: [(id: Key, after: Key?)] = change.insertions.compactMap { index in
      models.entry(at: index).map { (Key($0.id), models.entry(at: index - 1).map { Key($0.id) }) }
    }
    var failures: [ListDBError] = []
    let contents: [(section: Key, rows: [BoundRow<Row>])] = change.items.compactMap { item in
      models.entry(at: item.index).map { (Key($0.id), bind($0)) }
    }
    // This goes straight to the store and not through a draft, since the output may not show its last commit yet.
    func edit(_ editor: ListEditor) throws {
      for item in change.removed.reversed() { try editor.removeSection(Key(item.id)) }
      for (id, predecessor) in arrivals {
        try editor.placeSection(id, before: predecessor.map { try editor.position(ofSection: $0) + 1 } ?? 0)
      }
      for (section, rows) in contents {
        var items: [NewItem] = []
        do {
          items = try encode(rows, replacingThoseIn: editor)
        } catch {
          failures.append(ListDBError(wrapping: error))
        }
        try Reload.run(items, in: .section(section), editor: editor)
      }
      editor.mayCancelOut = true
    }
    do {
      let local: LocalCommits = handle.router.localCommits
      var cursor: Cursor?
      try output.store.write { writer in
        (cursor, local[writer.nextCursor]) = (writer.nextCursor, LocalCommits.Hints(isAnimated: change.animated))
        try writer.edit(output.name, edit)
      }
      handle.router.whenIdle { if let cursor { local[cursor] = nil } }
    } catch {
      failures.append(ListDBError(wrapping: error))
    }
    for failure in failures { handle.source.report(failure) }
  }

  private func encode(_ rows: [BoundRow<Row>], replacingThoseIn editor: ListEditor) throws -> [NewItem] {
    var seen: Set<Key> = []
    if let twice = rows.first(where: { !seen.insert(Key($0.id)).inserted }) {
      throw ListEditor.duplicate(twice.row.id.idText)
    }
    return try rows.map { NewItem(try handle.codec.record(for: $0, over: editor.table.record(id: $0.id))) }
  }
}
