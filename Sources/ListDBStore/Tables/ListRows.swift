/// One list's rows in SQLite: its order trees, and the items that they have the keys of. A stored query's list is read
/// through this too, and is edited through ``QueryRows``.
final class ListRows: KeyedTable {
  /// What a list is in the file, apart from its name. A rename hands it from one name to another.
  struct Contents {
    /// The list's row in `lists`, or `nil` if it never had one.
    var id: Int?
    /// For a stored query of rows, the name of its source's list, the root of its tree of sections, and what its rows include.
    /// One of totals has items of its own, as a plain list does.
    var source: String?
    var groupRoot: Int?
    var inclusion: Inclusion?
    var isOutline: Bool = false
    var roots: [Key: Int] = [:]
    var sectionsByRoot: [Int: Key] = [:]
    /// The sections and slices that have rows to write.
    var staleSections: Set<Key> = []
    var staleSlices: Set<Key> = []
  }

  unowned let db: Connection
  let nodes: NodeTable
  let ids: IDTable
  let tree: OrderTree
  let name: String
  var contents: Contents = .init()
  /// The revision of the last commit that changed the list.
  var revision: Int = 0
  /// As its row in `lists` has them.
  var exists: Bool = false
  var header: JSON?
  /// A transaction sets these before it edits: what the list's search index has, if there is one to keep up to date; whether
  /// it mirrors a list that may have a UUID in both cases; whether any reference leads to it; and the revision that its edits will have.
  var indexScope: SearchScope?
  var allowsBothUUIDCases: Bool = false
  var isReferredTo: Bool = false
  var nextRevision: Int = 0
  /// Who may take over a part of a long scan.
  unowned var helper: (any ScanHelper)?
  /// The item that a move has just lifted, which saves looking it up to put it back.
  private var lifted: (id: Key, key: ItemKey)?

  init(name: String, db: Connection, nodes: NodeTable, ids: IDTable) {
    self.name = name
    self.db = db
    self.nodes = nodes
    self.ids = ids
    tree = OrderTree(store: nodes)
  }

  var id: Int? { contents.id }
  /// A stored query's trees have the keys of its source's items.
  var isQuery: Bool { contents.source != nil }
  var items: ItemRows { ItemRows(db: db) }
  var pastRevision: Int? { nil }
  var inclusion: Inclusion? { contents.inclusion }

  func keys(at spot: Spot, count: Int) throws -> [ItemKey] {
    try nodes.trimCache(isScanning: count >= ListEditor.runLength / 2)
    return try tree.keys(in: spot.row..<spot.row + count, under: root(of: spot.section))
  }

  func visitSummaries(at spot: Spot, count: Int, backwards: Bool, _ visit: OutlineVisitor) throws -> Bool {
    try nodes.trimCache()
    return try tree.rows(under: root(of: spot.section))
      .visitSummaries(of: spot.row..<spot.row + count, shiftedBy: spot.index - spot.row, backwards: backwards, visit)
  }

  func record(id itemID: String) throws -> Record? { try key(of: itemID).map(soundRecord) }

  func soundRecord(ofKey key: ItemKey) throws -> Record {
    var records: [Record] = []
    try items.visit([key]) { row in
      try requireSound(row)
      records.append(row.record)
      return true
    }
    return try joiner(allowingDamage: false)?.withIncluded(records[0]) ?? records[0]
  }

  /// The items with some keys as its rows show them, damaged or not, at a revision or else now.
  func rows(ofKeys keys: [ItemKey], including inclusion: Inclusion?, at revision: Int?) throws -> [Record] {
    let records: [Record] = try items.records(of: keys, at: revision)
    return try (inclusion?.joiner(reading: items, at: revision, allowingDamage: true)).map {
      try records.map($0.withIncluded)
    } ?? records
  }

  func lookup(in list: String, at revision: Int?, allowingDamage: Bool) throws -> ItemLookup {
    let id: Int? = try ListTable(db: db).id(of: list)
    try id.map(ids.save)
    return items.lookup(inList: id, at: revision, allowingDamage: allowingDamage)
  }

  func index(of itemID: String, in layout: Layout) throws -> Int? {
    if isQuery { return try key(of: itemID).flatMap { try index(ofKey: $0, in: layout) } }
    guard let (key, leaf) = try id.flatMap({ try ids.place(of: itemID, in: $0) }) else { return nil }
    guard let leaf else { throw ItemRows.missing }
    guard let index = try index(ofKey: key, inLeaf: leaf, of: layout) else {
      throw ListDBError.corrupt("item \(quoted(itemID)) is in no section of list \(quoted(name))")
    }
    return index
  }

  /// `nil` if the list does not have the item.
  func index(ofKey key: ItemKey, in layout: Layout) throws -> Int? {
    try leaf(of: key).flatMap { try index(ofKey: key, inLeaf: $0, of: layout) }
  }

  func leaf(of key: ItemKey) throws -> Int? {
    guard isQuery else { return try items.leaf(of: key) }
    return try db.sql("SELECT leaf FROM query_rows WHERE list = ? AND key = ?").bind(id).bind(key).first { $0.int(0) }
  }

  /// The id of the list that has its items: its own, or a stored query's source's.
  func holderID() throws -> Int? {
    try contents.source.map(ListTable(db: db).id) ?? id
  }

  func apply(_ edit: ResolvedEdit, layout: Layout) throws -> [ItemKey] {
    try nodes.trimCache()
    var keys: [ItemKey] = []
    switch edit {
    case .insert(let spot, let records, let motion):
      keys = try motion.keepsItem ? putBack(records, at: spot) : insert(records, at: spot, of: layout)
      if records.contains(where: { !$0.nesting.isPlain }) {
        try tree.setLevels(records.map(\.nesting.level), at: spot.row, under: root(of: spot.section))
      }
    case .remove(let spot, let records, let motion):
      keys = try tree.remove(spot.row..<spot.row + records.count, under: root(of: spot.section))
      lifted = motion.keepsItem ? (Key(records[0].id), keys[0]) : nil
      for (key, record) in zip(keys, records) where !motion.keepsItem {
        try items.keep(record, of: key, until: nextRevision, removedFrom: isReferredTo ? id : nil)
        try delete(key)
      }
    case .update(let spot, let old, let new):
      let (leaf, offset): (OrderNode, Int) = try tree.leaf(at: spot.row, under: root(of: spot.section))
      keys = [leaf.children[offset], leaf.children[offset]]
      try items.keep(old, of: keys[0], until: nextRevision)
      try items.overwrite(keys[0], with: new)
      if old.nesting != new.nesting {
        try tree.setLevels([new.nesting.level], at: spot.row, under: root(of: spot.section))
      }
      if let indexScope, !old.value.text.hasSameBytes(as: new.value.text) {
        try SearchTable(db: db).set(new.value, in: indexScope, for: keys[0])
      }
    default: break
    }
    try applyToStructure(edit, layout: layout)
    return keys
  }

  func root(of section: Key) throws -> Int {
    guard let root = contents.roots[section] else { throw damage("section \(quoted(section.text)) has no order tree") }
    return root
  }

  /// The keys of its items, ascending. A stored query has none of its own.
  func keys() throws -> [ItemKey] { try id.map(ids.keys) ?? [] }

  private func key(of itemID: String) throws -> ItemKey? { try holderID().flatMap { try ids.key(of: itemID, in: $0) } }

  private func index(ofKey key: ItemKey, inLeaf leaf: Int, of layout: Layout) throws -> Int? {
    try nodes.trimCache()
    let (root, row): (Int, Int) = try tree.locate(key, inLeaf: leaf)
    guard let section = contents.sectionsByRoot[root], let range = layout.region(of: .section(section))?.range,
      row < range.count
    else { return nil }
    return range.lowerBound + row
  }

  private func insert(_ records: [Record], at spot: Spot, of layout: Layout) throws -> [ItemKey] {
    let root: Int = try root(of: spot.section)
    let keys: [ItemKey] = Array(records.indices.shifted(by: try nodes.makeKeys(count: records.count)))
    if records.count == ListEditor.runLength, indexScope == nil,
      ids.deferAll(of: records, firstKey: keys[0], to: id ?? 0)
    {
      try items.load(records, firstKey: keys[0], list: id, leaves: tree.insert(keys, at: spot.row, under: root))
      return keys
    }
    for (offset, record) in records.enumerated() {
      // Version 1 could store both cases, and undo and `copy` have to bring both.
      let mayBeTwin: Bool = allowsBothUUIDCases || record.value.isLegacy
      guard
        try ids.add(record.id, key: keys[offset], to: id ?? 0, listCount: layout.count, allowingOtherCase: mayBeTwin)
      else {
        for key in try tree.remove(spot.row..<spot.row + offset, under: root) { try delete(key) }
        throw ListEditor.duplicate(record.id)
      }
      try items.insert(
        record, key: keys[offset], list: id, leaf: tree.insert(keys[offset], at: spot.row + offset, under: root))
      if let indexScope { try SearchTable(db: db).set(record.value, in: indexScope, for: keys[offset]) }
    }
    return keys
  }

  private func putBack(_ records: [Record], at spot: Spot) throws -> [ItemKey] {
    try records.enumerated().map { offset, record in
      let known: ItemKey? = exchange(&lifted, with: nil).flatMap { $0.id == Key(record.id) ? $0.key : nil }
      guard let key = try known ?? key(of: record.id) else {
        throw damage("item \(quoted(record.id)), which is being moved, has no row")
      }
      try nodes.setLeaf(of: [key], to: tree.insert(key, at: spot.row + offset, under: root(of: spot.section)))
      return key
    }
  }

  private func delete(_ key: ItemKey) throws {
    try ids.remove(key: key)
    try items.delete(key)
    if indexScope != nil { try SearchTable(db: db).remove(key) }
  }
}
