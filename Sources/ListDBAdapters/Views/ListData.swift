/// Where a row stands on its section's card.
public enum CardPosition: Sendable {
  /// The only row.
  case single
  /// The first of several.
  case top
  /// Neither the first nor the last.
  case middle
  /// The last of several.
  case bottom

  /// The position of a row among so many.
  package init(row: Int, count: Int) {
    self = row == 0 ? (count == 1 ? .single : .top) : (row < count && row == count - 1 ? .bottom : .middle)
  }

  /// Whether a separator follows the row. None follows the last.
  public var hasSeparator: Bool { self == .top || self == .middle }
}

/// A section as a view has it.
struct ViewSection: Sendable {
  var heading: Heading
  /// Empty while the section is collapsed.
  var rows: ViewRows
}

extension [ViewSection] {
  /// Moves a row as a view does at the end of a drag, or throws and stays as it was.
  mutating func moveRow(from source: RowPath, to destination: RowPath) throws {
    guard indices.contains(source.section), self[source.section].rows.indices.contains(source.row),
      indices.contains(destination.section), destination.row >= 0,
      destination.row <= self[destination.section].rows.count - (source.section == destination.section ? 1 : 0)
    else { throw RowPath.noSuchDrag(from: source, to: destination) }
    let row: HeldRow = self[source.section].rows[source.row]
    self[source.section].rows = self[source.section].rows.removing(at: source.row)
    self[destination.section].rows = self[destination.section].rows.inserting(row, at: destination.row)
  }
}

/// What a view shows at one moment. A view reads this, never the adapter, which may be a batch ahead.
public struct ListData<Item: ListElement>: Sendable {
  /// A section and its visible rows.
  public struct Section: Sendable, RandomAccessCollection {
    let base: ViewSection

    /// The id.
    public var id: String { base.heading.id.text }
    /// The header.
    public var header: JSON? { base.heading.header }
    /// What to call it: its header if that is text, or else the header's `title`, or else its id.
    public var title: String { header?.string ?? header?["title"]?.string ?? id }
    /// The footer.
    public var footer: JSON? { base.heading.footer }
    /// Whether it is collapsed, and so shows no rows.
    public var isCollapsed: Bool { base.heading.isCollapsed }
    /// Always 0.
    public var startIndex: Int { 0 }
    /// The number of visible rows.
    public var endIndex: Int { base.rows.count }

    /// A row. Out of range, it is an entry with an empty id, no item and an error that says so.
    public subscript(row: Int) -> ListEntry<Item> {
      guard !base.rows.indices.contains(row) else { return ListEntry(row: base.rows[row]) }
      let error: ListDBError = .init(
        .outOfRange, "row \(row) is out of range: the section shows \(counted(count, "row"))")
      return ListEntry(row: HeldRow(unread: error))
    }
  }

  /// The list's header.
  public let header: JSON?
  /// Whether the rows stand in depth-first order, to be indented by their depths. A query's do only if it keeps ancestors.
  public let isOutline: Bool
  /// The sections.
  public private(set) var sections: [Section]

  /// No sections.
  public init() { self.init(header: nil, sections: []) }

  init(header: JSON?, isOutline: Bool = false, sections: [ViewSection]) {
    (self.header, self.isOutline) = (header, isOutline)
    self.sections = sections.map(Section.init)
  }

  /// The row at a path, or `nil` if there is none.
  public subscript(path: RowPath) -> ListEntry<Item>? {
    sections.indices.contains(path.section) && sections[path.section].indices.contains(path.row)
      ? sections[path.section][path.row] : nil
  }

  /// Moves a row to the path that it has afterwards, for a view in which the user has dragged it there.
  ///
  /// Then call ``ListAdapterEditing/reorder(from:to:shownBy:)``. O(sections + rows of the two sections).
  public mutating func moveRow(from source: RowPath, to destination: RowPath) throws {
    var moved: [ViewSection] = sections.map(\.base)
    try moved.moveRow(from: source, to: destination)
    sections = moved.map(Section.init)
  }

  /// Where a row stands on its card, or `nil` if there is no such row.
  public func cardPosition(at path: RowPath) -> CardPosition? {
    guard sections.indices.contains(path.section), sections[path.section].indices.contains(path.row) else { return nil }
    return CardPosition(row: path.row, count: sections[path.section].count)
  }
}

extension ListData where Item: ListItem {
  /// Data made from a snapshot, for testing a view.
  public init(_ snapshot: ListSnapshot<Item>) throws {
    let codec: RowCodec<Item> = .codable
    self.init(
      header: snapshot.header,
      sections: try snapshot.sections.map { section in
        let heading: Heading = Heading(
          id: Key(section.id), header: section.header, footer: section.footer, isCollapsed: section.isCollapsed ?? false
        )
        return ViewSection(
          heading: heading,
          rows: .held(heading.isCollapsed ? [] : try section.items.map { codec.hold(try codec.coding.encode($0)) }))
      })
  }
}

extension ListAdapterOutput {
  /// The path of the row at an index, or `nil` if it is out of range, or hidden by a folded section or item.
  public func path(at index: Int) -> RowPath? {
    guard let section = sections.first(where: { $0.range.contains(index) && !$0.isCollapsed }) else { return nil }
    return handle.shownRows.row(at: index, in: section.range).map { RowPath(section: section.index, row: $0) }
  }

  /// The index of the row at a path, or `nil` if there is none.
  public func index(at path: RowPath) -> Int? {
    let sections: [SectionInfo] = sections
    guard sections.indices.contains(path.section) else { return nil }
    return handle.shownRows.index(ofRow: path.row, in: sections[path.section].range)
  }

  /// Where the row at an index stands on its section's card, unless a folded item hides it.
  public func cardPosition(at index: Int) -> CardPosition? {
    guard let range = sections.first(where: { $0.range.contains(index) })?.range, case let shown = handle.shownRows,
      let row = shown.row(at: index, in: range), let count = try? shown.ranks(of: range).count
    else { return nil }
    return CardPosition(row: row, count: count)
  }
}
