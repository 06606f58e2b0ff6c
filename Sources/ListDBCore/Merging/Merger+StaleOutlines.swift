/// What an adapter's or a writer's edits do in an outline that others have changed.
extension Merger {
  /// Removes items with the descendants that their remover saw. Those that others have put there since take their places.
  func removeSubtrees(at rows: [Int], by edit: Edit, with editor: ListEditor) throws {
    try editor.inSource(at: rows) { source, rows in
      let named: IndexRuns = .init(rows: rows)
      let all: IndexRuns = edit.keepsChildren ? named : try source.subtrees(of: named)
      var spared: [Range<Int>] = []
      if all.count > named.count, let base = edit.base {
        let former: [Key: String?] = try formerParents(in: source.name, at: base)
        let roots: Set<Key> = former.isEmpty ? [] : Set(try named.ranges.flatMap(source.ids(at:)).map(Key.init))
        for id in former.keys {
          guard let index = try source.table.index(of: id.text, in: source.layout), all.contains(index..<index + 1),
            try !wasWithin(roots, id, given: former, in: source)
          else { continue }
          spared.append(try source.subtree(at: index))
        }
      }
      try source.remove(all.ranges.flatMap(IndexRuns(spared).gaps(in:)) + named.ranges, keepingChildren: true)
    }
  }

  /// Where items go that are to stand in a gap under the parent that their author saw there, or else under its nearest ancestor
  /// that is left. `nil` if the index at which the gap was found gives them just that parent.
  func destination(
    under lineage: [String]?, in gap: Gap, foundAt found: Int, at site: Site, in editor: ListEditor, moving: IndexRuns
  ) throws -> (Part, Position)? {
    guard let lineage, editor.layout.isOutline, editor.link == nil, let region = editor.layout.region(of: site.part),
      !editor.layout.sections.isEmpty
    else { return nil }
    var parent: Int?
    for id in lineage where parent == nil { parent = try editor.table.index(of: id, in: editor.layout) }
    var near: Int = found
    // A parent that has moved has taken the gap along.
    if let parent, case let family = try editor.subtree(at: parent), !family.dropFirst().touches(found) {
      near = try editor.index(of: gap, within: family)
    }
    let section: Int = try editor.position(ofSection: editor.layout.landing(at: found, through: region).section)
    let seat: Seat = try editor.seat(near: near, under: parent, inSection: section)
    let pushed: Int = moving.gaps(in: found..<editor.layout.count).first?.lowerBound ?? editor.layout.count
    if seat.index == found, try Nesting.isSame(editor.seat(pushingDown: pushed, through: region).parent, seat.parent) {
      return nil
    }
    let home: Part = .section(editor.layout.sections[seat.region.section ?? section].heading.id)
    if seat.index < seat.region.range.upperBound, try editor.depth(at: seat.index) == seat.depth {
      return (home, .before(try editor.id(at: seat.index)))
    }
    return (home, seat.parent.map(Position.under) ?? .end)
  }

  /// Whether an item was one of `roots`, or below one, when items had their `former` parents.
  private func wasWithin(_ roots: Set<Key>, _ id: Key, given former: [Key: String?], in editor: ListEditor) throws
    -> Bool
  {
    var ancestor: Key = id
    for _ in 0..<Limits.outlineLevels {
      if roots.contains(ancestor) { return true }
      guard let parent = try former[ancestor] ?? editor.outgoingRecord(id: ancestor.text)?.nesting.parent else { break }
      ancestor = Key(parent)
    }
    return false
  }

  private func formerParents(in list: String, at base: Int) throws -> [Key: String?] {
    let key: ListAtBase = .init(list: Key(list), revision: base)
    guard let parents = try history.formerParents[key] ?? present.formerParents(in: list, at: base) else {
      throw ListDBError(
        .conflict,
        "list \(quoted(list)) has changed since revision \(base), which is no longer kept, so it is not known which descendants "
          + "were seen; try again")
    }
    history.formerParents[key] = parents
    return parents
  }
}
