/// Inserting and moving items, one family at a time and from the top down, so that a parent is in place before its children.
extension VersionMerge {
  /// An item that stays or is in place already, as a mark for the gaps beside it.
  private typealias Landmark = (rank: Int, item: NewItem)

  func placeItems() throws {
    try settleRivalMoves()
    var busy: Set<Family> = .init(difference.families.filter { $1.contains { needsPlacing[Int($0)] } }.keys)
    let lineages: Set<Family> = .init(busy.flatMap(difference.lineage))
    let fromTheTop: [Family] = lineages.map {
      ($0, difference.lineage(of: $0).count, difference.families[$0]?.first ?? 0)
    }
    .sorted { ($0.1, $0.2) < ($1.1, $1.2) }.map(\.0)
    // The children of a parent that the store has removed take its place. This has them by its position.
    var orphans: [Int32: Family] = [:]
    for family in fromTheTop.reversed() where busy.contains(family) {
      guard let (position, above) = difference.parents[family], !needsPlacing[position],
        case let parent = try version.items.item(at: position), try index(of: parent) == nil
      else { continue }
      try merger.report(.parentGone(Key(parent.id ?? "")), of: editor.subject(parent.id ?? ""))
      orphans[Int32(position)] = family
      busy.remove(family)
      busy.insert(above)
    }
    func members(of family: Family) -> [Int32] {
      difference.families[family]?.flatMap { orphans[$0].map(members) ?? [$0] } ?? []
    }
    for family in fromTheTop where busy.contains(family) { try place(members(of: family), in: inPresent(family)) }
  }

  private func inPresent(_ family: Family) -> Family {
    if case .top(let section) = family { .top(section: presentName(of: section)) } else { family }
  }

  /// Decides, before anything has moved, about the items that the store has moved, removed or added too.
  private func settleRivalMoves() throws {
    guard editor.layout.count > 0 || version.base.count > 0 else { return }
    var baseIDs: Set<Key>?
    for position in needsPlacing.indices where needsPlacing[position] && !revived.contains(position) {
      let (item, origin): (NewItem, Int) = (try version.items.item(at: position), Int(version.origins[position]))
      let subject: Clash.Subject = editor.subject(item.id ?? "")
      if origin >= 0 {
        // A removal beats a move, since nothing that anyone wrote is lost by it.
        guard let index = try index(of: item) else {
          needsPlacing[position] = false
          continue
        }
        let old: Family = Family(of: try version.base.item(at: origin))
        if try stands(index, at: origin, in: old, of: version.base, difference.baseFamilies) { continue }
        let isAgreed: Bool = try stands(
          index, at: position, in: Family(of: item), of: version.items, difference.families)
        needsPlacing[position] = try isAgreed || merger.editWins(despite: .moved, of: subject)
      } else if let rival = try editor.outgoingRecord(id: item.id ?? "") {
        baseIDs = try baseIDs ?? Set((0..<version.base.count).map { Key(try version.base.item(at: $0).id ?? "") })
        if try baseIDs?.contains(Key(rival.id)) == true || index(of: item) == nil {
          return try atLine(item.line) { throw ListEditor.duplicate(rival.id) }
        }
        let new: Record = .init(id: rival.id, kind: item.kind, value: item.value)
        if try !new.hasSameContent(as: rival) && merger.editWins(despite: .taken, of: subject) {
          try merger.apply(Edit(.update([(Edit.Item(rival), new)]), in: target))
        }
        needsPlacing[position] = false
      }
    }
  }

  /// Whether the row at an index still stands where a version has the item at a position.
  private func stands(
    _ index: Int, at position: Int, in family: Family, of source: any ItemSource, _ families: [Family: [Int32]]
  ) throws -> Bool {
    let home: Family = inPresent(difference.successor(of: family))
    guard try self.family(at: index) == home, let members = families[family], let rank = members.rank(of: position)
    else { return false }
    let around: [[NewItem]] = try [members[..<rank].suffix(Gap.reach), members[(rank + 1)...].prefix(Gap.reach)].map {
      try $0.map { try source.item(at: Int($0)) }
    }
    return try gap(after: around[0], before: around[1]).encloses(index) { try self.index(of: $0, in: home) }
  }

  /// Puts each run of a family's new and moved members into the gap between those that stay.
  private func place(_ members: [Int32], in family: Family) throws {
    if case .top(let section) = family, target.isList, !has(section) {
      if !section.text.isEmpty { try merger.report(.containerGone(section: section), of: subject(section)) }
      try merger.present.edit(target.list) { try $0.ensure(.section(section)) }
    }
    func landmarks(among ranks: some Sequence<Int>, limit: Int) throws -> [Landmark] {
      var found: [Landmark] = []
      for rank in ranks where found.count < limit && !needsPlacing[Int(members[rank])] {
        let item: NewItem = try version.items.item(at: Int(members[rank]))
        if try index(of: .item(Key(item.id ?? "")), in: family) != nil { found.append((rank, item)) }
        if found.count == limit { break }
      }
      return found
    }
    // Both searches only go forwards, so that a long stretch of items that the store has removed is passed once.
    var (before, after): ([Landmark], [Landmark]) = ([], [])
    var (searchedBack, searchedAhead): (Int, Int) = (0, 0)
    for run in IndexRuns(rows: members.indices.filter { needsPlacing[Int(members[$0])] }).ranges {
      let nearest: [Landmark] = try landmarks(among: (searchedBack..<run.lowerBound).reversed(), limit: Gap.reach)
      (before, searchedBack) = ((before + nearest.reversed()).suffix(Gap.reach), run.lowerBound)
      after.removeAll { $0.rank < run.upperBound }
      if after.count < Gap.reach {
        after += try landmarks(
          among: max(searchedAhead, run.upperBound)..<members.count, limit: Gap.reach - after.count)
        searchedAhead = after.count < Gap.reach ? members.count : after[after.count - 1].rank + 1
      }
      let isAppended: Bool = run.upperBound == members.count
      let position: Position =
        try isAppended ? end(of: family) : position(after: before.map(\.item), before: after.map(\.item), in: family)
      try place(members[run], at: position, in: family)
    }
  }

  /// Puts items side by side. New ones that follow each other go in as one.
  private func place(_ positions: ArraySlice<Int32>, at start: Position, in family: Family) throws {
    var (rest, position, destination): (ArraySlice<Int32>, Position, Target) = (positions, start, target)
    if case .top(let section) = family, target.isList {
      destination = Target(list: target.list, part: .section(section))
    }
    func isNew(_ position: Int32) -> Bool { version.origins[Int(position)] < 0 || revived.contains(Int(position)) }
    while let first = rest.first {
      var last: String?
      if isNew(first) {
        try merger.present.edit(target.list) { editor in
          try editor.insert(into: destination.part, at: position, ifExists: .fail) {
            guard rest.first.map(isNew) == true else { return nil }
            var item: NewItem = try version.items.item(at: Int(rest.removeFirst()))
            (item.section, item.parent, item.depth, last) = (nil, nil, nil, item.id)
            return item
          }
        }
      } else {
        let item: NewItem = try version.items.item(at: Int(rest.removeFirst()))
        if try move(item, to: position, of: destination, in: family) { last = item.id }
      }
      if let last { position = .after(last) }
    }
    for position in positions { needsPlacing[Int(position)] = false }
  }

  /// Returns false if that would put it under its own descendant.
  private func move(_ item: NewItem, to position: Position, of destination: Target, in family: Family) throws -> Bool {
    guard let id = item.id, let index = try index(of: item) else { return false }
    if case .before(let next) = position, next.isSameID(as: id) { return true }
    if case .children(let parent) = family, try editor.index(of: parent.text, within: editor.subtree(at: index)) != nil
    {
      try merger.report(.doesNotFit, of: editor.subject(id))
      return false
    }
    let action: Edit.Action = .move([Edit.Item(id: id, index: index)], from: target, base: nil)
    try atLine(item.line) { try merger.apply(Edit(action, in: destination, at: .position(position))) }
    return true
  }

  private func end(of family: Family) -> Position {
    if case .children(let parent) = family { .under(parent.text) } else { .end }
  }

  private func position(after earlier: [NewItem], before later: [NewItem], in family: Family) throws -> Position {
    let next: Int = try gap(after: earlier, before: later).locate(among: editor.layout.count) {
      try index(of: $0, in: family)
    }
    if let id = try earlier.last(where: { try index(of: $0) == next - 1 })?.id { return .after(id) }
    if next > 0, let id = try later.first(where: { try index(of: $0) == next })?.id { return .before(id) }
    let rows: Range<Int> =
      switch family {
      case .children(let id):
        try editor.index(of: id.text, within: range).map { try editor.subtree(at: $0).dropFirst() } ?? 0..<0
      case .top(let section): target.isList ? editor.layout.indices(of: .section(section)) : range
      }
    return try rows.first.map { .before(try editor.id(at: $0)) } ?? end(of: family)
  }

  private func gap(after earlier: [NewItem], before later: [NewItem]) -> Gap {
    let names: [[Neighbour]] = [earlier, later].map { $0.map { .item(Key($0.id ?? "")) } }
    return Gap(before: (earlier.count < Gap.reach ? [.start] : []) + names[0], after: names[1], offset: 0)
  }

  /// The flat index of an item, if it is in a family.
  private func index(of neighbour: Neighbour, in family: Family) throws -> Int? {
    guard case .item(let id) = neighbour, let index = try editor.index(of: id.text, within: range) else { return nil }
    return try self.family(at: index) == family ? index : nil
  }

  /// An item whose parent is in front of the target, as in a slice, counts as being at the top level.
  private func family(at index: Int) throws -> Family {
    if editor.layout.isOutline, let parent = try editor.outgoingItem(at: index).record.nesting.parent,
      try editor.index(of: parent, within: range) != nil
    {
      return Family(under: parent)
    }
    return .top(section: target.isList ? editor.section(at: index) : Key(""))
  }
}
