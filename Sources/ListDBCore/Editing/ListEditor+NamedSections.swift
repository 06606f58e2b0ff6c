/// Inserting items that may name their sections.
extension ListEditor {
  /// Inserts each item that `next` yields in the section that it names, which is created if it is missing.
  ///
  /// At the end of a whole list, each goes to the end of its own section. Anywhere else they go side by side, and one
  /// that would then be in another section than its own is an error.
  package func insertInNamedSections(
    through part: Part, at position: Position, ifExists policy: ExistingItemPolicy, next: () throws -> NewItem?
  ) throws {
    var pending: NewItem? = try next()
    if let link {
      // The query's last row need not be in the item's section, so its end stands for the source's.
      let isAppending: Bool = if case .end = position { pending?.section != nil } else { false }
      return try insert(through: link, into: part, at: position) { place in
        try link.source.insertInNamedSections(
          through: link.query.source.part, at: isAppending ? .end : place, ifExists: policy
        ) { try exchange(&pending, with: nil) ?? next() }
      }
    }
    if case .whole = part, case .end = position { try ensure(.whole) }
    var position: Position = position
    var (wanted, orphans): (Key?, [Insertion.Orphan]) = (nil, [])
    repeat {
      let section: Key? = pending?.section.map(Key.init)
      // An index between two sections is in both, so an item that names none stays with the one before it.
      wanted = if case .index = position { section ?? wanted } else { section }
      let countBefore: Int = layout.count
      try atLine(pending?.line) {
        let place: (part: Part, position: Position) =
          try wanted.map { try placement(in: $0, through: part, at: position) } ?? (part, position)
        orphans += try Insertion.run(into: place.part, at: place.position, ifExists: policy, with: self) {
          guard let item = pending, item.section.map(Key.init) == section else { return nil }
          pending = try next()
          return item
        }
      }
      if pending != nil { position = try self.position(position, behind: layout.count - countBefore) }
    } while pending != nil
    try place(orphans)
  }

  /// Throws unless an item that names a section may stand in a section or slice.
  package func requireFit(ofSection section: Key, in part: Part) throws {
    guard part != .whole, !isUnnamedAndAbsent(section) else { return }
    let actual: Key =
      if case .section(let id) = part { id } else { try layout.sections[region(of: part).section ?? 0].heading.id }
    guard actual != section else { return }
    throw contradiction(of: section, by: "the target is \(quoted(Target(list: name, part: part).description))")
  }

  private func placement(in section: Key, through part: Part, at position: Position) throws -> (Part, Position) {
    guard part == .whole else {
      try requireFit(ofSection: section, in: part)
      return (part, position)
    }
    switch position {
    case .end:
      return (.section(section), .end)
    case .before(let id), .after(let id), .under(let id):
      let actual: Key = self.section(at: try index(of: .id(id), in: .whole))
      guard actual != section, !isUnnamedAndAbsent(section) else { return (part, position) }
      throw contradiction(of: section, by: "item \(quoted(id)) is in section \(quoted(actual.text))")
    case .index(let index):
      // An index that is out of range gets the usual error.
      guard (0...layout.count).contains(index), !isUnnamedAndAbsent(section) else { return (part, position) }
      let range: Range<Int> = layout.region(of: .section(section))?.range ?? layout.count..<layout.count
      guard range.touches(index) else { throw contradiction(of: section, by: "index \(index) is outside it") }
      return (.section(section), .index(index - range.lowerBound))
    }
  }

  /// Items that were read from a list without sections name the unnamed one, which says nothing where there is none.
  private func isUnnamedAndAbsent(_ section: Key) -> Bool {
    section.text.isEmpty && layout.position(ofSection: section) == nil
  }

  /// The position just behind the items that have been inserted at one.
  private func position(_ position: Position, behind count: Int) throws -> Position {
    switch position {
    case .index(let index): return .index(index + count)
    case .after(let id):
      let anchor: Int = try index(of: .id(id), in: .whole)
      let end: Int = min(try subtree(at: anchor).upperBound + count, layout.count)
      return try .after(self.id(at: row(in: anchor..<end, noDeeperThan: depth(at: anchor), backwards: true) ?? anchor))
    case .before, .under, .end: return position
    }
  }

  private func contradiction(of section: Key, by fact: String) -> ListDBError {
    ListDBError(.invalidInput, "an item names section \(quoted(section.text)), but \(fact)")
  }
}
