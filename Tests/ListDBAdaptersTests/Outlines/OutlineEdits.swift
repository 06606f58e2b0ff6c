import ListDB
import ListDBTestModel

/// One random edit of an outline, which can be made in a plain tree, through an adapter, or by a writer.
enum OutlineEdit {
  case insert(Row, Position, section: String)
  case move([String], Position, section: String, keepsChildren: Bool)
  case remove(String, keepsChildren: Bool)
  case indent(String)
  case outdent(String)
  case fold(String, Bool)
  case retitle(Row)
  case replace(String, Row)
  /// A section's items in any order, of which some are gone and some new.
  case reload([Row], section: String)

  /// It is one that the tree allows.
  init(for tree: PlainTree, _ random: inout Random, newID: String) {
    let (lines, title) = (tree.lines, random.pick(["x", "y", "z"]))
    func place(among others: [PlainTree.Line]) -> (Position, String) {
      guard !others.isEmpty, random.chance(90) else { return (.end, random.pick(tree.sections)) }
      let other = random.pick(others)
      let index = others.filter { $0.section == other.section }.firstIndex(of: other)!
      return (
        random.pick([.under(other.id), .under(other.id), .before(other.id), .after(other.id), .index(index)]),
        other.section
      )
    }
    let line = lines.isEmpty ? nil : random.pick(lines)
    switch (line, random.below(20)) {
    case (let line?, 0...4):
      let keepsChildren = random.chance(20)
      let chosen = Set([line.id] + (random.chance(25) && !keepsChildren ? [random.pick(lines).id] : []))
      let moving = keepsChildren ? chosen : Set(chosen.flatMap(tree.subtree))
      let (position, section) = place(among: lines.filter { !moving.contains($0.id) })
      self = .move(lines.map(\.id).filter(chosen.contains), position, section: section, keepsChildren: keepsChildren)
    case (let line?, 5): self = .remove(line.id, keepsChildren: random.chance(60))
    case (let line?, 6...7) where tree.rank(of: line.id) > 0: self = .indent(line.id)
    case (let line?, 8) where line.depth > 0: self = .outdent(line.id)
    case (let line?, 9...11): self = .fold(line.id, !line.isCollapsed)
    case (let line?, 12): self = .retitle(Row(line.id, title))
    case (let line?, 13): self = .replace(line.id, Row(newID, title))
    case (let line?, 14):
      let kept = lines.filter { $0.section == line.section && random.chance(90) }.map { Row($0.id, $0.title) }
      self = .reload(kept.shuffled(using: &random) + [Row(newID, title)], section: line.section)
    default:
      let (position, section) = place(among: lines)
      self = .insert(Row(newID, title), position, section: section)
    }
  }

  func apply(to tree: inout PlainTree) {
    switch self {
    case .insert(let row, let position, let section):
      tree.titles[row.id] = row.title
      tree.attach(row.id, at: position, in: section)
    case .move(let ids, var position, let section, let keepsChildren):
      if keepsChildren {
        let family = tree.children.removeValue(forKey: ids[0]) ?? []
        for child in family.reversed() { tree.attach(child, at: .after(ids[0]), in: section) }
      }
      let roots = ids.filter { Set(tree.ancestors(of: $0)).isDisjoint(with: ids) }
      let (moving, own) = (roots.flatMap(tree.subtree), tree.lines.filter { $0.section == section }.map(\.id))
      // Their own index leaves them as they are.
      if case .index(let index) = position, own.dropFirst(index).starts(with: moving) { return }
      for id in roots { tree.detach(id) }
      for id in roots { tree.attach(id, at: exchange(&position, with: .after(id)), in: section) }
    case .remove(let id, let keepsChildren):
      let gone = keepsChildren ? [id] : tree.subtree(id)
      tree.detach(id, keepingChildren: keepsChildren)
      for id in gone { tree.children[id] = nil }
    case .indent(let id):
      let sibling = tree.children[tree.parent(of: id)]![tree.rank(of: id) - 1]
      Self.move([id], .under(sibling), section: "", keepsChildren: false).apply(to: &tree)
    case .outdent(let id):
      Self.move([id], .after(tree.parent(of: id)), section: "", keepsChildren: false).apply(to: &tree)
    case .fold(let id, let isFolded): if isFolded { tree.folded.insert(id) } else { tree.folded.remove(id) }
    case .retitle(let row): tree.titles[row.id] = row.title
    case .replace(let id, let row):
      Self.insert(row, .before(id), section: "").apply(to: &tree)
      tree.children[row.id] = tree.children.removeValue(forKey: id)
      if tree.folded.contains(id) { tree.folded.insert(row.id) }
      tree.detach(id)
    case .reload(let rows, let section):
      let order = rows.map(\.id)
      for line in tree.lines where line.section == section && !order.contains(line.id) {
        tree.detach(line.id, keepingChildren: true)
      }
      Self.insert(rows.last!, .end, section: section).apply(to: &tree)
      for parent in order + ["/" + section] {
        tree.children[parent]?.sort { order.firstIndex(of: $0)! < order.firstIndex(of: $1)! }
      }
    }
  }

  func apply(with writer: ListWriter) throws {
    let list = TypedList<Row>("l")
    switch self {
    case .insert(let row, let position, let section): try writer[list.section(section)].insert(row, at: position)
    case .move(let ids, let position, let section, let keepsChildren):
      let isWithin = try ids.allSatisfy { try writer[list.section(section)].index(of: $0) != nil }
      try writer.move(
        ids.map { .id($0) }, in: isWithin ? list.section(section) : list, to: position,
        into: isWithin ? nil : list.section(section),
        keepingChildren: keepsChildren)
    case .remove(let id, let keepsChildren): try writer[list].remove(id: id, keepingChildren: keepsChildren)
    case .indent(let id): try writer[list].indent(id: id)
    case .outdent(let id): try writer[list].outdent(id: id)
    case .fold(let id, let isFolded): try isFolded ? writer[list].fold(id: id) : writer[list].unfold(id: id)
    case .retitle(let row): try writer[list].update(row)
    case .replace(let id, let row): try writer[list].modify(id: id) { $0 = row }
    case .reload(let rows, let section): try writer[list.section(section)].reload(rows)
    }
  }

  /// Returns false for what only a writer can do.
  @MainActor
  func apply(through list: ListAdapter<Row>) throws -> Bool {
    switch self {
    case .insert(let row, let position, let section): try list.section(section).insertItem(row, at: position)
    case .move(let ids, let position, let section, let keepsChildren):
      if ids.allSatisfy({ list.section(section).index(of: $0) != nil }) {
        try list.section(section).moveItems(ids: ids, to: position, keepingChildren: keepsChildren)
      } else {
        guard !keepsChildren else { return false }
        try list.moveItems(ids: ids, into: list.section(section), at: position)
      }
    case .remove(let id, let keepsChildren): try list.deleteItem(id: id, keepingChildren: keepsChildren)
    case .indent(let id): try list.indentItem(id: id)
    case .outdent(let id): try list.outdentItem(id: id)
    case .fold(let id, let isFolded): try isFolded ? list.foldItem(id: id) : list.unfoldItem(id: id)
    case .retitle(let row): try list.updateItem(row)
    case .replace(let id, let row): try list.modifyItem(id: id) { $0 = row }
    case .reload(let rows, let section): try list.section(section).reload(items: rows)
    }
    return true
  }
}

extension ListStore {
  func lines(of target: Target = "l", at revision: Int? = nil) throws -> [PlainTree.Line] {
    try read(atRevision: revision) { try $0.items(in: target) }.map(PlainTree.Line.init)
  }

  /// As in `a -b --c d+`, where a dash is a level and a plus a fold.
  func outline(_ target: Target = "l") throws -> String {
    try lines(of: target).map { String(repeating: "-", count: $0.depth) + $0.id + ($0.isCollapsed ? "+" : "") }.joined(
      separator: " ")
  }

  func fill(_ outline: String, into target: Target = "l") throws {
    let items = outline.split(separator: " ").map { word in
      var item = NewItem(value: Row(word.filter { !"-+".contains($0) }).json)
      (item.depth, item.isCollapsed) = (word.prefix { $0 == "-" }.count, word.hasSuffix("+"))
      return item
    }
    try write { try $0.insert(items, into: target) }
  }
}
