/// A target as it was handed to an editor or a filter, which is the base of whatever comes back.
package struct EditingBase: Sendable {
  package let target: Target
  package let revision: Int
  package private(set) var items: [NewItem]
  package private(set) var sections: [Key]
  /// What the error about a clash ends with.
  package var advice: String = ""
  private var positions: [Key: Int]

  package init(of target: Target, in reader: ListReader) throws {
    let version: ListVersion = try .init(of: target, in: reader)
    try self.init(target, reader.revision, (0..<version.items.count).map(version.items.item), version.sections)
  }

  private init(_ target: Target, _ revision: Int, _ items: [NewItem], _ sections: [Key]) {
    (self.target, self.revision, self.items, self.sections) = (target, revision, items, sections)
    positions = Dictionary(items.enumerated().map { (Key($1.id ?? ""), $0) }) { $1 }
  }

  package func item(_ id: String) -> NewItem? { id.inEitherCase { positions[Key($0)] }.map { items[$0] } }

  /// For a text whose own base is not known. Since it cannot have removed what it does not name, only those items are in this.
  package func limited(to named: [NewItem]) -> EditingBase {
    let ids: Set<Key> = .init(named.compactMap(\.id).map(Key.init))
    let kept: [NewItem] = items.filter { ids.contains(Key($0.id ?? "")) }
    let names: Set<Key> = .init(named.compactMap(\.section).map(Key.init))
    var limited: EditingBase = .init(target, revision, kept, sections.filter(names.contains))
    limited.advice = advice
    return limited
  }

  /// Merges items that have their ids, or are new. `sections` are all that the list is to have.
  package func merge(_ edited: [NewItem], sections: [Key], in writer: ListWriter, preferring preference: SyncSide?)
    throws
  {
    var version: ListVersion = .init(sections: target.isList ? sections : [])
    var pairing: Pairing = .init(newCount: edited.count, oldCount: items.count)
    try pairing.matchIDs(new: edited, old: items)
    for (item, origin) in zip(edited, pairing.origins) {
      try version.add(item, for: origin < 0 ? nil : items[Int(origin)], inWholeList: target.isList)
    }
    let edit: EditedVersion = .init(
      base: items, baseSections: self.sections, baseRevision: revision, items: version.items,
      sections: version.sections,
      declaresSections: true, origins: pairing.origins)
    try merge(edit, in: writer, preferring: preference)
  }

  package func merge(_ edit: EditedVersion, in writer: ListWriter, preferring preference: SyncSide?) throws {
    let present: Target = target.following(try writer.renames(after: revision))
    try VersionMerge.run(edit, into: present, of: writer, preferring: preference, advice: advice)
  }
}

/// Keeping it beside a text that could not be committed: a line that says what it is of, and a line for each item.
extension EditingBase {
  package var bytes: [UInt8] {
    let head: JSON = [
      "target": JSON(string: target.description), "revision": JSON(int: revision),
      "sections": JSON(elements: sections.map { JSON(string: $0.text) }),
    ]
    let lines: [JSON] = items.map { item in
      let names: [(String, String?)] = [
        ("id", item.id), ("section", item.section), ("parent", item.parent), ("kind", item.kind),
      ]
      return JSON(
        members: names.map { ($0, $1.map(JSON.init(string:))) } + [
          ("collapsed", item.isCollapsed.map(JSON.init(bool:))), ("value", item.value),
        ])
    }
    return ([head] + lines).flatMap { $0.text.utf8 + [.lineFeed] }
  }

  package init(reading reader: ByteReader) throws {
    var (line, items): (Int, [NewItem]) = (0, [])
    let head: Fields = try .init(reader.readJSONLine(counting: &line) ?? .null, role: "the base of a text")
    while let item = try reader.readJSONLine(counting: &line) {
      items.append(try Fields(item, role: "an item").newItem())
    }
    try self.init(
      Target(head.need("target", head.string)), head.need("revision", head.int), items,
      head.need("sections", head.array).map { Key($0.string ?? "") })
  }
}
