/// A ``Reload`` of an outline. It orders each item's children, and an item that names no parent keeps the one that it has.
///
/// It goes through the new contents from the top down, and puts each item that is out of place behind its previous sibling, with
/// whatever descendants it has by then. What is gone goes last, once the children that stay have left it. O(n log n), holding the ids.
struct OutlineReload {
  /// Whose child an item of the new contents is.
  private enum Parent: Hashable {
    /// A position in the new contents.
    case entry(Int)
    /// An item in front of the rows that are reloaded, as those of a slice may have.
    case outside(Key)
    case top(section: Key)
  }

  private struct Entry {
    let id: String
    /// Its flat index before the reload, if it had one.
    let origin: Int?
    let section: Key
    let isChanged: Bool
    /// The parent that it has before the reload.
    let storedParent: String?
    /// Whether it says that no other item of the new contents is its parent.
    let isRoot: Bool
    var parent: Parent?
  }

  private let editor: ListEditor
  private let source: any ItemSource
  private let part: Part
  private let range: Range<Int>
  private var entries: [Entry] = []
  private var positions: [Key: Int] = [:]
  /// The children of each parent in order, and the parents that are no entries in the order of their first children.
  private var children: [Parent: [Int]] = [:]
  private var roots: [Parent] = []
  /// The new items that are being inserted side by side.
  private var run: NestedRun?

  static func run(
    _ source: any ItemSource, in part: Part, range: Range<Int>, sections: [Key], prune: Bool, editor: ListEditor
  ) throws {
    var reload: OutlineReload = .init(editor: editor, source: source, part: part, range: range)
    try reload.match()
    try reload.findParents()
    let (gone, staying): ([String], Set<Int>) = try (reload.goneIDs(), reload.entriesInPlace())
    var seen: Set<Key> = []
    let order: [Key] = (sections + reload.entries.map(\.section)).filter { seen.insert($0).inserted }
    if part == .whole { try editor.arrangeSections(order, prune: false) }
    try reload.placeAll(but: staying)
    let indices: [Int] = try gone.map { try editor.index(of: .id($0), in: .whole) }
    try editor.remove(indices.map { $0..<$0 + 1 }, keepingChildren: true)
    if part == .whole && prune { try editor.arrangeSections(order, prune: true) }
  }

  /// 1. Finds each new item among the old ones.
  private mutating func match() throws {
    let home: Key? = try editor.onlySection(of: part)
    var finder: ItemFinder = .init(in: editor, expectedIn: range, allowingDamage: true)
    var parents: ParentsByDepth<Int> = .init()
    for position in 0..<source.count {
      let item: NewItem = try source.item(at: position)
      try atLine(item.line) {
        guard let section = (part == .whole ? item.section.map(Key.init) : nil) ?? home else {
          throw editor.lacksSection(item, at: position)
        }
        let found: (index: Int, record: Record)? = try item.statedID.flatMap { try finder.find($0) }
        let id: String = found?.record.id ?? item.statedID ?? generateID()
        guard positions.updateValue(position, forKey: Key(id)) == nil, found.map({ range.contains($0.index) }) != false
        else { throw ListEditor.duplicate(id) }
        if entries.last?.section != section { parents = ParentsByDepth() }
        let byDepth: Parent? = item.depth.flatMap { parents.add(position, at: $0) }.map(Parent.entry)
        let isChanged: Bool =
          found.map { _, stored in
            !stored.hasSameContent(as: Record(id: id, kind: item.kind, value: item.value))
              || item.isCollapsed ?? stored.nesting.isCollapsed != stored.nesting.isCollapsed
          } ?? false
        entries.append(
          Entry(
            id: id, origin: found?.index, section: section, isChanged: isChanged,
            storedParent: found?.record.nesting.parent,
            isRoot: item.depth != nil && byDepth == nil, parent: item.parent == nil ? byDepth : nil))
      }
    }
  }

  /// 2. A new item that names no parent is a sibling of the next one that is not new, as if it were inserted at its index.
  private mutating func findParents() throws {
    var nextKnown: Entry?
    for position in entries.indices.reversed() {
      let entry: Entry = entries[position]
      if entry.parent == nil {
        let item: NewItem = try source.item(at: position)
        let sibling: Entry? = entry.origin != nil ? entry : nextKnown?.section == entry.section ? nextKnown : nil
        entries[position].parent =
          try atLine(item.line) {
            try statedParent(of: item, as: entry)
              ?? sibling.flatMap { try keptParent(of: $0, outsideOnly: entry.isRoot) }
          }
          ?? .top(section: entry.section)
      }
      if entry.origin != nil { nextKnown = entry }
    }
    for (position, entry) in entries.enumerated() {
      guard let parent = entry.parent else { continue }
      if case .entry = parent {} else if children[parent] == nil { roots.append(parent) }
      children[parent, default: []].append(position)
    }
    try refuseCycles()
  }

  private func statedParent(of item: NewItem, as entry: Entry) throws -> Parent? {
    guard let id = item.parent else { return nil }
    guard let parent = try parent(withID: id) else {
      guard item.mayLackParent else { throw editor.lacksParent(id, of: entry.id) }
      return .top(section: entry.section)
    }
    guard case .entry(let position) = parent, entries[position].section != entry.section else { return parent }
    throw ListDBError(.invalidInput, "item \(quoted(entry.id)) names another section than its parent \(quoted(id))")
  }

  /// The nearest of an item's ancestors that remains in its section.
  private func keptParent(of entry: Entry, outsideOnly: Bool) throws -> Parent? {
    guard !outsideOnly || part != .whole else { return nil }
    var ancestor: String? = entry.storedParent
    for _ in 0..<Limits.outlineLevels {
      guard let id = ancestor else { break }
      switch try parent(withID: id) {
      case .entry(let position) where outsideOnly || entries[position].section != entry.section: break
      case let parent?: return parent
      case nil: break
      }
      ancestor = try editor.outgoingRecord(id: id)?.nesting.parent
    }
    return nil
  }

  private func parent(withID id: String) throws -> Parent? {
    if let position = id.inEitherCase({ positions[Key($0)] }) { return .entry(position) }
    guard part != .whole, let index = try editor.index(of: id, within: 0..<range.lowerBound),
      try editor.subtree(at: index).touches(range.lowerBound), editor.section(at: index) == entries[0].section
    else { return nil }
    return .outside(Key(id))
  }

  private func refuseCycles() throws {
    var isReached: [Bool] = .init(repeating: false, count: entries.count)
    var pending: [Int] = roots.flatMap { children[$0] ?? [] }
    while let position = pending.popLast() {
      isReached[position] = true
      pending += children[.entry(position)] ?? []
    }
    if let position = isReached.firstIndex(of: false) { throw editor.cycle(of: entries[position].id) }
  }

  private func goneIDs() throws -> [String] {
    try IndexRuns(rows: entries.compactMap(\.origin)).gaps(in: range).flatMap(editor.ids(at:))
  }

  /// 3. Of the children that a parent keeps, the most that are still in order stay where they are.
  private func entriesInPlace() -> Set<Int> {
    var staying: Set<Int> = []
    for (parent, family) in children {
      let kept: [(origin: Int, position: Int)] = family.compactMap { position in
        guard let origin = entries[position].origin, Nesting.isSame(entries[position].storedParent, id(of: parent))
        else { return nil }
        if case .top(let section) = parent, editor.section(at: origin) != section { return nil }
        return (origin, position)
      }
      let inOrder: Set<Int> = .init(longestIncreasingSubsequence(of: kept.map(\.origin)))
      staying.formUnion(kept.filter { inOrder.contains($0.origin) }.map(\.position))
    }
    return staying
  }

  /// 4. Inserts, moves and updates the items in depth-first order.
  private mutating func placeAll(but staying: Set<Int>) throws {
    for root in roots {
      var pending: [(parent: Parent, rank: Int)] = [(root, 0)]
      while let (parent, rank) = pending.popLast() {
        guard let family = children[parent], rank < family.count else { continue }
        let previous: String? = rank == 0 ? nil : entries[family[rank - 1]].id
        try place(family[rank], under: parent, after: previous, stays: staying.contains(family[rank]))
        pending += [(parent, rank + 1), (.entry(family[rank]), 0)]
      }
      try endRun()
    }
  }

  private mutating func place(_ position: Int, under parent: Parent, after previous: String?, stays: Bool) throws {
    let entry: Entry = entries[position]
    if entry.origin != nil { try endRun() }
    if entry.origin != nil && !stays {
      try editor.move(subtreeAt: editor.index(of: .id(entry.id), in: .whole), to: seat(under: parent, after: previous))
    }
    guard entry.origin == nil || entry.isChanged else { return }
    var item: NewItem = try source.item(at: position)
    item.id = entry.id
    try atLine(item.line) {
      let record: Record = try item.record(allowingEmptyID: editor.takesAnyID)
      guard entry.origin == nil else {
        let index: Int = try editor.index(of: .id(entry.id), in: .whole)
        try editor.update(at: index, to: record)
        if let isCollapsed = item.isCollapsed { try editor.setCollapsed(isCollapsed, at: index) }
        return
      }
      let parentID: String? = id(of: parent)
      if run?.continues(under: parentID) != true {
        try endRun()
        let seat: Seat = try seat(under: parent, after: previous)
        run = NestedRun(at: seat, spot: try editor.landing(at: seat.index, through: seat.region), editor: editor)
      }
      try run?.add(record, under: parentID, isCollapsed: item.isCollapsed == true, line: item.line)
    }
  }

  private mutating func endRun() throws {
    try run?.flush()
    run = nil
  }

  /// It lands through the part that is reloaded, if it touches that.
  private func seat(under parent: Parent, after previous: String?) throws -> Seat {
    var seat: Seat
    if let previous {
      seat = try editor.seat(at: .after(previous), in: .whole)
    } else if case .top(let section) = parent {
      try editor.ensure(.section(section))
      seat = try editor.seat(near: range.lowerBound, under: nil, inSection: editor.position(ofSection: section))
    } else {
      let index: Int = try editor.index(of: .id(id(of: parent) ?? ""), in: .whole)
      seat = try editor.seat(
        near: range.lowerBound, under: index, inSection: editor.layout.sections.locate(index).position)
    }
    if case .slice = part, case let region = try editor.region(of: part), region.range.touches(seat.index) {
      seat.region = region
    }
    return seat
  }

  private func id(of parent: Parent) -> String? {
    switch parent {
    case .entry(let position): entries[position].id
    case .outside(let id): id.text
    case .top: nil
    }
  }
}
