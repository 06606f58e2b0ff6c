/// Reads and edits a stored query's list by keys, straight in its tables, so that no edit needs all its sections loaded.
///
/// Its sections' trees have the keys of its source's items, and `query_rows` has each key's leaf. One more tree has the roots
/// of its sections, each weighing as many as it has rows. That gives a section's position and its first flat index.
///
/// One is made for each run of edits, which ends with ``save()``.
final class QueryRows {
  /// A row of `sections`.
  private struct Group {
    let root: Int
    /// In the tree of sections.
    let leaf: Int
    let heading: Heading
  }

  private let list: ListRows
  private let db: Connection
  private let nodes: NodeTable
  private lazy var rowTree: OrderTree = .init(
    store: NodesWithOwnLeaves(nodes) { [unowned self] keys, leaf in unsaved += keys.lazy.map { ($0, leaf) } })
  private lazy var groupTree: OrderTree = .init(
    store: NodesWithOwnLeaves(nodes) { [unowned self] roots, leaf in
      for root in roots {
        try db.sql("UPDATE sections SET leaf = ? WHERE list = ? AND root = ?").bind(leaf).bind(list.id).bind(root).run()
      }
    }, isWeighted: true)
  /// Keys with their new leaves, or with 0 if they have gone. They are written in the order of the table.
  private var unsaved: [(key: ItemKey, leaf: Int)] = []
  /// The one that was last read, until any section changes.
  private var lastGroup: Group?

  /// Past this, sorting more at once saves little, and the memory counts.
  private static let unsavedLimit: Int = 1 << 20

  init(of list: ListRows) { (self.list, db, nodes) = (list, list.db, list.nodes) }

  var sectionCount: Int { get throws { try list.contents.groupRoot.map { try nodes.node($0).count } ?? 0 } }

  func section(_ id: Key) throws -> SectionInfo? { try findGroup(id).map(info) }
  func section(at position: Int) throws -> SectionInfo { try info(of: group(root: root(at: position))) }

  func spot(ofKey key: ItemKey) throws -> Spot? {
    try save()
    try nodes.trimCache()
    guard let leaf = try list.leaf(of: key) else { return nil }
    let (root, row): (Int, Int) = try rowTree.locate(key, inLeaf: leaf)
    // A row is looked for because it may sort otherwise now.
    if case let node = try nodes.node(leaf), node.children.first == key { node.firstRecord = nil }
    return try info(of: group(root: root)).spot(ofRow: row)
  }

  func keys(at rows: Range<Int>, in section: Key) throws -> [ItemKey] {
    try nodes.trimCache()
    return try rowTree.keys(in: rows, under: group(section).root)
  }

  func outline(of section: Key) throws -> some OutlineRows { rowTree.rows(under: try group(section).root) }

  /// The first item of a leaf, which stays in the cache with it if it is small. So once the cache is warm, a binary
  /// search reads no row until it is down to one leaf. It is kept with what `joiner` adds to it.
  func landmark(near row: Int, in section: Key, within distance: Int, joining joiner: Joiner?) throws -> (
    row: Int, key: ItemKey, record: Record
  )? {
    let (leaf, offset): (OrderNode, Int) = try rowTree.leaf(at: row, under: group(section).root)
    guard offset <= distance else { return nil }
    // The row may be one whose item the transaction has removed.
    guard
      let record = try leaf.firstRecord
        ?? list.items.presentRecord(of: leaf.children[0]).map({ try joiner?.withTargets($0) ?? $0 })
    else { return nil }
    if record.byteCount <= 1024 { leaf.firstRecord = record }
    return (row - offset, leaf.children[0], record)
  }

  func apply(_ edit: FeedEdit) throws {
    try nodes.trimCache()
    switch edit {
    case .insert(let spot, let keys, _):
      let group: Group = try group(spot.section)
      let leaves: [Int] = try rowTree.insert(keys, at: spot.row, under: group.root)
      unsaved += zip(keys, leaves).lazy.map { ($0, $1) }
      try groupTree.add(keys.count, toWeightOf: group.root, inLeaf: group.leaf)
      try setLevels(of: keys, at: spot)
    case .remove(let spot, let keys, _):
      let group: Group = try group(spot.section)
      let gone: [ItemKey] = try rowTree.remove(keys.indices.shifted(by: spot.row), under: group.root)
      unsaved += gone.lazy.map { ($0, 0) }
      try groupTree.add(-keys.count, toWeightOf: group.root, inLeaf: group.leaf)
    case .update(let spot, _, let key): try setLevels(of: [key], at: spot)
    case .setOutline(let isSet):
      list.contents.isOutline = isSet
      try list.saveSummary()
    case .create:
      (list.exists, list.contents.groupRoot) = (true, try nodes.makeNode(parent: 0, height: 0).id)
      try list.saveSummary()
    case .drop:
      try nodes.discard(nodes.node(groupRoot()))
      (list.exists, list.contents.groupRoot) = (false, nil)
      try list.saveSummary()
    case .addSection(let position, let heading):
      try addSection(heading, root: nodes.makeNode(parent: 0, height: 0).id, at: position)
    case .removeSection(let position, let heading):
      try nodes.discard(nodes.node(removeSection(heading.id, at: position).root))
    case .moveSection(let move):
      let group: Group = try removeSection(move.id, at: move.from)
      try addSection(group.heading, root: group.root, at: move.to)
    case .setSection(_, let new):
      try db.sql("UPDATE sections SET header = ?, footer = ?, collapsed = ? WHERE list = ? AND root = ?").bind(
        new.header?.storedText
      )
      .bind(new.footer?.storedText).bind(new.isCollapsed ? 1 : 0).bind(list.id).bind(group(new.id).root).run()
      lastGroup = nil
    case .setHeader, .resize, .addSlice, .removeSlice, .rename, .setReferences:
      preconditionFailure("no query makes such an edit")
    }
    if unsaved.count >= Self.unsavedLimit { try save() }
  }

  /// Adds a section whose tree is there already, with any rows.
  func addSection(_ heading: Heading, root: Int, at position: Int) throws {
    let leaf: Int = try groupTree.insert(root, at: position, under: groupRoot())
    try groupTree.add(nodes.node(root).count, toWeightOf: root, inLeaf: leaf)
    try db.sql("REPLACE INTO sections VALUES (?, ?, 0, ?, ?, ?, ?, ?)").bind(list.id).bind(root).bind(heading.id.text)
      .bind(heading.header?.storedText).bind(heading.footer?.storedText).bind(heading.isCollapsed ? 1 : 0).bind(leaf)
      .run()
    list.setRoot(root, of: heading.id)
    try chain(after: position - 1)
    if try position + 1 < sectionCount { try chain(after: position) }
  }

  /// Notes the leaves of keys that were put there by other means.
  func setLeaf(of keys: [ItemKey], to leaf: Int) throws {
    unsaved += keys.lazy.map { ($0, leaf) }
    if unsaved.count >= Self.unsavedLimit { try save() }
  }

  func save() throws {
    guard !unsaved.isEmpty else { return }
    // The sort is stable, so a key's last leaf comes last.
    var rest: ArraySlice<(key: ItemKey, leaf: Int)> = exchange(&unsaved, with: []).sorted { $0.key < $1.key }[...]
    while let (key, leaf) = rest.first {
      if rest.count >= 8 && rest.prefix(8).allSatisfy({ $0.leaf != 0 }) {
        var statement: Statement = try db.sql(
          """
          REPLACE INTO query_rows
          VALUES (?1, ?, ?), (?1, ?, ?), (?1, ?, ?), (?1, ?, ?), (?1, ?, ?), (?1, ?, ?), (?1, ?, ?), (?1, ?, ?)
          """
        ).bind(list.id)
        for row in rest.prefix(8) { statement = statement.bind(row.key).bind(row.leaf) }
        try statement.run()
        rest.removeFirst(8)
        continue
      }
      rest.removeFirst()
      guard rest.first?.key != key else { continue }
      try leaf == 0
        ? db.sql("DELETE FROM query_rows WHERE list = ? AND key = ?").bind(list.id).bind(key).run()
        : db.sql("REPLACE INTO query_rows VALUES (?, ?, ?)").bind(list.id).bind(key).bind(leaf).run()
    }
  }

  /// Visits the nodes of its tree of sections, and throws if that is broken.
  func checkGroupTree(visiting body: (OrderNode) -> Void) throws {
    try groupTree.checkInvariants(under: groupRoot(), visiting: body)
  }

  private func setLevels(of keys: [ItemKey], at spot: Spot) throws {
    guard list.contents.isOutline else { return }
    try rowTree.setLevels(
      list.items.records(of: keys).map(\.nesting.level), at: spot.row, under: group(spot.section).root)
  }

  /// Its own tree stays.
  private func removeSection(_ id: Key, at position: Int) throws -> Group {
    let group: Group = try group(id)
    try groupTree.add(-nodes.node(group.root).count, toWeightOf: group.root, inLeaf: group.leaf)
    _ = try groupTree.remove(position..<position + 1, under: groupRoot())
    try db.sql("DELETE FROM sections WHERE list = ? AND root = ?").bind(list.id).bind(group.root).run()
    list.setRoot(nil, of: id)
    try chain(after: position - 1)
    return group
  }

  /// Has the section at a position name the one that follows it, which is how all readers find their order.
  private func chain(after position: Int) throws {
    lastGroup = nil
    guard position >= 0 else { return }
    let (own, next): (Int, Int) = try (root(at: position), position + 1 < sectionCount ? root(at: position + 1) : 0)
    try db.sql("UPDATE sections SET next = ? WHERE list = ? AND root = ?").bind(next).bind(list.id).bind(own).run()
  }

  private func groupRoot() throws -> Int {
    guard let root = list.contents.groupRoot else { throw list.damage("the tree of sections is missing") }
    return root
  }

  private func root(at position: Int) throws -> Int {
    try groupTree.keys(in: position..<position + 1, under: groupRoot())[0]
  }

  private func info(of group: Group) throws -> SectionInfo {
    let rows: Range<Int> = try (0..<nodes.node(group.root).count).shifted(
      by: groupTree.weight(before: group.root, inLeaf: group.leaf))
    return SectionInfo(
      index: try groupTree.locate(group.root, inLeaf: group.leaf).index, range: rows, heading: group.heading)
  }

  private func findGroup(_ id: Key) throws -> Group? {
    if lastGroup?.heading.id == id { return lastGroup }
    lastGroup = try db.sql(
      """
      SELECT root, leaf, name, header, footer, collapsed FROM sections INDEXED BY groups_by_name
      WHERE list = ? AND name = ? AND leaf IS NOT NULL
      """
    ).bind(list.id).bind(id.text).first(Self.group)
    return lastGroup
  }

  private func group(_ id: Key) throws -> Group {
    guard let group = try findGroup(id) else { throw list.damage("section \(quoted(id.text)) is missing") }
    return group
  }

  private func group(root: Int) throws -> Group {
    if lastGroup?.root != root {
      lastGroup = try db.sql(
        "SELECT root, leaf, name, header, footer, collapsed FROM sections WHERE list = ? AND root = ?"
      )
      .bind(list.id).bind(root).first(Self.group)
    }
    guard let lastGroup else { throw list.damage("a section is missing") }
    return lastGroup
  }

  private static func group(from row: SQLRow) throws -> Group {
    Group(root: row.int(0), leaf: row.int(1), heading: try row.heading(from: 2))
  }
}
