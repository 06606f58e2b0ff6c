import ListDBSQLite

/// Rewrites the feed of format 1 or 2, whose entries have items' ids and values, to name the items by their keys.
///
/// An entry says where each edit applied, and only the present says which key is where. So it takes a copy of each section's
/// keys back through the commits, newest first. An item that was removed gets a key that none has had. What the entries have
/// of removed and overwritten values goes to `former_items`. The copies are in a temporary file.
final class HistoryUpgrade {
  private let db: Connection
  private let feed: FeedTable
  private let openList: (String) throws -> ListRows
  private let scratch: Connection
  private let nodes: NodeTable
  private let tree: OrderTree
  /// By list, the roots that its sections have in the store, and those of their copies.
  private var present: [Key: ListRows] = [:]
  private var roots: [Key: [Key: Int]] = [:]
  private var lastKey: ItemKey

  init(db: Connection, openList: @escaping (String) throws -> ListRows) throws {
    (self.db, self.openList, feed, lastKey) = (db, openList, FeedTable(db: db), try ItemRows(db: db).lastKey())
    scratch = try Connection(path: "", flags: SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE)
    scratch.call = db.call
    try scratch.execute(
      """
      PRAGMA journal_mode = OFF;
      CREATE TABLE nodes (id INTEGER PRIMARY KEY, parent, height, count, counts, children, weights);
      CREATE TABLE former_items (key, until, id, kind, checksum, list, value);
      CREATE TABLE lifted (list, id, key, PRIMARY KEY (list, id)) WITHOUT ROWID;
      BEGIN
      """)
    nodes = NodeTable(db: scratch)
    tree = OrderTree(store: NodesWithOwnLeaves(nodes) { _, _ in })
  }

  /// Damage ends the history there, as it did for whoever read it.
  func run() throws {
    let (base, head): (Int, Int) = try (feed.base().mark.cursor.revision, feed.head().cursor.revision)
    var (oldest, isWhole): (Commit?, Bool) = (nil, true)
    do {
      for revision in stride(from: head, to: base, by: -1) {
        guard let commit = try feed.commit(revision) else { throw FeedTable.gap(at: revision) }
        for number in (0...commit.chunkCount).reversed() { try rewrite(chunk: number, of: commit) }
        oldest = commit
      }
    } catch ListDBError.Code.corrupt {
      isWhole = false
    }
    try copyFormerItems()
    guard !isWhole else { return }
    // The history must begin at a cursor that is known, so the oldest sound commit becomes its base.
    guard let oldest, oldest.revision < head else { return try feed.erase() }
    try feed.moveBase(to: FeedTable.Mark(cursor: oldest.info.cursor, totalBytes: oldest.totalBytes))
  }

  private func rewrite(chunk number: Int, of commit: Commit) throws {
    let isLast: Bool = number == commit.chunkCount
    let queries: Set<Key> = .init(commit.queries)
    var edits: [(list: Key, edit: FeedEdit)] = []
    for (list, old) in try feed.read(chunk: number, of: commit, by: { try $0.edits(other: Self.retiredEntry) })
      .reversed()
    {
      try nodes.trimCache()
      edits += try takeBack(old, in: list, isQuery: queries.contains(list), revision: commit.revision).reversed().map {
        (list, $0)
      }
    }
    var encoder: EditEncoder = .init()
    for (list, edit) in edits.reversed() { encoder.add(edit, in: list) }
    let sql: StaticString =
      isLast
      ? "UPDATE commits SET edits = ? WHERE revision = ? AND chunks = ?"
      : "UPDATE commit_chunks SET edits = ? WHERE revision = ? AND number = ?"
    try db.sql(sql).bind(blob: encoder.seal(revision: commit.revision, number: number)).bind(commit.revision).bind(
      number
    ).run()
  }

  /// Tag 7 listed items without changing them, and tag 14 inserted so many without naming them.
  private static func retiredEntry(tag: Int, from decoder: inout EditDecoder) throws -> ResolvedEdit? {
    let spot: Spot = try decoder.spot()
    guard tag == 14 else {
      guard tag == 7 else { throw EditDecoder.malformed }
      _ = try Record.read(from: &decoder)
      return nil
    }
    let (count, motion): (Int, Motion) = try (decoder.number(), decoder.motion())
    guard (1...ListEditor.runLength).contains(count), !motion.keepsItem else { throw EditDecoder.malformed }
    // Only their number counts, so all such edits share one array.
    return .insert(spot, count == unnamedRun.count ? unnamedRun : Array(unnamedRun.prefix(count)), motion)
  }

  private static let unnamedRun: [Record] = .init(repeating: Record(placeholderFor: ""), count: ListEditor.runLength)

  /// Returns the edits that stand for it.
  private func takeBack(_ edit: ResolvedEdit, in list: Key, isQuery: Bool, revision: Int) throws -> [FeedEdit] {
    switch edit {
    case .insert(let spot, let records, let motion):
      let keys: [ItemKey] = try tree.remove(
        records.indices.shifted(by: spot.row), under: root(of: spot.section, in: list))
      for (record, key) in zip(records, keys) where motion.keepsItem {
        try scratch.sql("REPLACE INTO lifted VALUES (?, ?, ?)").bind(list.text).bind(record.id).bind(key).run()
      }
      return keys.runs.map { .insert(spot.advanced(by: $0.startIndex), Array($0), motion) }
    case .remove(let spot, let records, let motion):
      let keys: [ItemKey] =
        try motion.keepsItem
        ? records.map { try liftedKey(of: $0.id, in: list) } : newKeys(for: records, until: revision)
      _ = try tree.insert(keys, at: spot.row, under: root(of: spot.section, in: list))
      return keys.runs.map { .remove(spot, Array($0), motion) }
    case .update(let spot, let old, _):
      let (leaf, offset): (OrderNode, Int) = try tree.leaf(at: spot.row, under: root(of: spot.section, in: list))
      let key: ItemKey = leaf.children[offset]
      guard isQuery else {
        try keep(old, of: key, until: revision)
        return [.update(spot, old: key, new: key)]
      }
      // The source may have had the old value under another key, if it replaced the item. So the query's own copy is kept.
      leaf.children[offset] = try newKeys(for: [old], until: revision)[0]
      nodes.changed(leaf, .all)
      return [.update(spot, old: leaf.children[offset], new: key)]
    case .addSection(_, let heading): roots[list]?[heading.id] = nil
    case .removeSection(_, let heading):
      roots[list, default: [:]][heading.id] = try nodes.makeNode(parent: 0, height: 0).id
    default: break
    }
    return [edit.naming([])]
  }

  /// The root of a section's copy. One that has none yet is as the store has it.
  private func root(of section: Key, in list: Key) throws -> Int {
    if let root = roots[list]?[section] { return root }
    if present[list] == nil {
      present[list] = try openList(list.text)
      _ = try present[list]?.loadLayout()
    }
    guard let rows = present[list] else { throw EditDecoder.malformed }
    let (count, root): (Int, Int) = try (
      rows.nodes.node(rows.root(of: section)).count, nodes.makeNode(parent: 0, height: 0).id
    )
    for start in stride(from: 0, to: count, by: 4096) {
      try nodes.trimCache()
      let keys: [ItemKey] = try rows.keys(
        at: Spot(section: section, row: start, slot: 0, index: 0), count: min(4096, count - start))
      _ = try tree.insert(keys, at: start, under: root)
    }
    roots[list, default: [:]][section] = root
    return root
  }

  private func liftedKey(of id: String, in list: Key) throws -> ItemKey {
    let key: ItemKey? = try scratch.sql("SELECT key FROM lifted WHERE list = ? AND id = ?").bind(list.text).bind(id)
      .first { $0.int(0) }
    guard let key else { throw EditDecoder.malformed }
    return key
  }

  private func newKeys(for records: [Record], until revision: Int) throws -> [ItemKey] {
    let keys: [ItemKey] = .init(records.indices.shifted(by: lastKey + 1))
    lastKey += records.count
    for (record, key) in zip(records, keys).reversed() { try keep(record, of: key, until: revision) }
    return keys
  }

  private func keep(_ record: Record, of key: ItemKey, until revision: Int) throws {
    guard !record.isPlaceholder else { throw EditDecoder.malformed }
    let marked: Record = .init(id: record.id, kind: record.kind, value: record.value.markedAsLegacy())
    try ItemRows(db: scratch).keep(marked, of: key, until: revision)
  }

  /// They were found newest first, and the store has them oldest first.
  private func copyFormerItems() throws {
    try scratch.sql("SELECT * FROM former_items ORDER BY rowid DESC").each { row in
      try db.sql("INSERT INTO former_items VALUES (?, ?, ?, ?, ?, NULL, ?)").bind(row.int(0)).bind(row.int(1)).bind(
        row.text(2)
      )
      .bind(row.optionalText(3)).bind(row.int(4)).bind(borrowing: row.bytes(6)).run()
    }
  }
}
