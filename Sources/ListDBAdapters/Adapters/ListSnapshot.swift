/// A section and its items, as a value.
public struct ListSection<Item: ListElement>: Sendable, Equatable {
  /// The id, unique in the list.
  public var id: String
  /// The header.
  public var header: JSON?
  /// The footer.
  public var footer: JSON?
  /// Whether views hide the items, or `nil` to leave that as the user has it.
  public var isCollapsed: Bool?
  /// The items.
  public var items: [Item]
  /// Where the items stood in an outline, if the section is from an adapter's snapshot. It is empty if none was nested or folded.
  fileprivate var nestings: [Key: Nesting]?

  /// A section without a header or footer.
  public init(id: String, items: [Item] = []) {
    self.id = id
    self.items = items
  }

  /// A section with a typed header and, if given, footer.
  public init(id: String, header: some Encodable, footer: (some Encodable)? = String?.none, items: [Item] = []) throws {
    self.init(id: id, items: items)
    self.header = try JSON(encoding: header).nonNull
    self.footer = try JSON(encoding: footer).nonNull
  }
}

/// A list's sections and items, as a value.
///
/// ```swift
/// var snapshot = queue.snapshot
/// snapshot.sections.append(ListSection(id: "later", items: [Track(id: "d", title: "Duet")]))
/// try queue.apply(snapshot)
/// ```
public struct ListSnapshot<Item: ListElement>: Sendable, Equatable {
  /// The list's header.
  public var header: JSON?
  /// The sections.
  public var sections: [ListSection<Item>]

  /// Makes a snapshot.
  public init(header: JSON? = nil, sections: [ListSection<Item>] = []) {
    self.header = header
    self.sections = sections
  }
}

extension ListAdapter {
  /// The list as it is shown, with its items' parents and folds, and without the rows that cannot be decoded. O(n).
  public var snapshot: ListSnapshot<Item> {
    ListSnapshot(
      header: handle.layout.header,
      sections: sections.map { info in
        let rows: [HeldRow] = handle.source.rows[info.range]
        var section: ListSection<Item> = ListSection(id: info.id, items: rows.compactMap { $0.item() })
        let isNested: Bool = handle.layout.isOutline && !rows.allSatisfy(\.nesting.isPlain)
        section.nestings = isNested ? Dictionary(rows.map { (Key($0.id), $0.nesting) }) { $1 } : [:]
        (section.header, section.footer, section.isCollapsed) = (info.header, info.footer, info.isCollapsed)
        return section
      })
  }

  /// Makes the list equal a snapshot, in one commit that writes only what differs.
  public func apply(_ snapshot: ListSnapshot<Item>, animated: Bool = true, completion: (@MainActor () -> Void)? = nil)
    throws
  {
    try performBatchUpdates(animated: animated) { _ in
      try setSections(snapshot.sections)
      try handle.perform([handle.step(setting: .header, to: snapshot.header, of: .whole)])
    } completion: {
      completion?()
    }
  }

  /// Replaces all sections and items by comparing ids. A section that is left out goes, unless it holds rows that
  /// cannot be decoded, or that another writer has added and the adapter does not show yet.
  public func setSections(_ sections: [ListSection<Item>]) throws {
    let items: [NewItem] = try sections.flatMap { section in
      nested(try section.items.map { NewItem(try handle.codec.coding.encode($0), section: section.id) }, as: section)
    }
    let contents: Edit.Contents = .init(
      items, sections: sections.map { Key($0.id) }, prunes: true, base: handle.baseOfReload())
    let decorations: [EditStep] = sections.flatMap { section in
      let values: [(Edit.Attribute, JSON?)] =
        [(.header, section.header), (.footer, section.footer)]
        + (section.isCollapsed.map { [(.fold, JSON(bool: $0))] } ?? [])
      return values.map { handle.step(setting: $0, to: $1, of: .section(Key(section.id))) }
    }
    try handle.perform([handle.step(.reload(contents))] + decorations)
  }

  /// Has items say where they stood in a snapshot's section. What the adapter shows already is left unsaid, so that it does not
  /// undo another writer's change.
  private func nested(_ items: [NewItem], as section: ListSection<Item>) -> [NewItem] {
    guard let nestings = section.nestings, !nestings.isEmpty || handle.layout.isOutline else { return items }
    let present: Set<Key> = .init(items.compactMap(\.id).map(Key.init))
    return items.map { item in
      guard let id = item.id, let nesting = nestings.isEmpty ? .top : nestings[Key(id)] else { return item }
      var (item, parent): (NewItem, String?) = (item, nesting.parent)
      while let gone = parent, !present.contains(Key(gone)) { parent = nestings[Key(gone)]?.parent }
      let shown: Nesting? = handle.source.rows.row(id: id)?.nesting
      if shown?.isUnder(parent) != true {
        (item.parent, item.depth, item.mayLackParent) = (parent, parent == nil ? 0 : nil, true)
      }
      if shown?.isCollapsed != nesting.isCollapsed { item.isCollapsed = nesting.isCollapsed }
      return item
    }
  }

  /// Adds new sections, with their items, at the end.
  public func appendSections(_ sections: [ListSection<Item>]) throws {
    try handle.perform(
      sections.flatMap { section in
        let heading: Heading = .init(
          id: Key(section.id), header: section.header, footer: section.footer, isCollapsed: section.isCollapsed ?? false
        )
        let items: [NewItem] = nested(try handle.codec.newItems(for: section.items), as: section)
        return [.addSection(heading), .insert(items)].map { handle.step($0, on: .section(heading.id)) }
      })
  }
}
