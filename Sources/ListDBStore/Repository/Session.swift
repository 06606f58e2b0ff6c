/// A connection with what it remembers of the store between transactions. One thread uses it at a time.
final class Session {
  /// A list as of the current transaction.
  final class List {
    let editor: ListEditor
    let rows: ListRows
    /// The store's revision when this was last known to be current.
    var checkedAt: Int = -1

    init(rows: ListRows) {
      self.rows = rows
      editor = ListEditor(name: rows.name, layout: Layout(), table: rows)
    }

    /// The list as it was before a transaction that is still open.
    init(_ name: String, before transaction: Transaction) throws {
      let present: List = try transaction.session.list(name)
      let items: CommittedItems = try .init(of: present.editor, before: transaction)
      rows = present.rows
      editor = ListEditor(name: name, layout: items.layout, table: items)
    }
  }

  /// `nil` for a store in memory.
  let fileConnection: FileConnection?
  let db: Connection
  let feed: FeedTable
  let nodes: NodeTable
  let ids: IDTable
  /// A feed entry copies its items up to this size. A follower then needs nothing but the entry, which the signal file
  /// can carry, and the commits that a store keeps by default fit into the bytes that it keeps.
  var verbatimLimit: Int = Announcement.size
  var listTable: ListTable { ListTable(db: db) }
  var bookmarks: BookmarkTable { BookmarkTable(db: db) }
  var renameTable: RenameTable { RenameTable(db: db) }
  var catalogTable: CatalogTable { CatalogTable(db: db) }
  /// Current during a write.
  private(set) var catalog: Catalog?
  private(set) var head: FeedTable.Mark = Session.nowhere
  /// The lists that the newest commit changed, if this session made it.
  private var headLists: [Key]?
  /// The feed's base as of our last commit, with the data version that tells whether anyone has written since.
  private var afterCommit: (version: UInt32, base: FeedTable.Base)?
  private var lists: [Key: List] = [:]
  /// If `db` is an upgraded copy of a store in an older format, the data version of the store when it was copied.
  private var copiedVersion: Int?
  /// The list that was last asked for as it was at some commit, for as long as the head stays.
  var pastList: (at: ListRevision, editor: ListEditor)?
  /// What followers that are behind have yet to read, by list.
  var backtracks: [Key: Backtrack] = [:]
  /// The write transaction that it is in, which clears this when it ends. A weak reference would slow every commit.
  var write: Transaction?
  /// The write that shares its connection, and whose edits it must not show.
  private(set) var enclosingWrite: Transaction?

  private static var nowhere: FeedTable.Mark { FeedTable.Mark(cursor: Cursor(revision: -1), totalBytes: 0) }

  init(db: Connection, fileConnection: FileConnection?) {
    self.db = db
    self.fileConnection = fileConnection
    feed = FeedTable(db: db)
    nodes = NodeTable(db: db)
    ids = IDTable(db: db)
  }

  convenience init(over fileConnection: FileConnection) {
    self.init(db: fileConnection.db, fileConnection: fileConnection)
  }

  /// A reader may not upgrade a store of an older format, so it reads an upgraded copy in a temporary file.
  convenience init(reading fileConnection: FileConnection) throws {
    let migrator: Migrator = fileConnection.file.migrator
    try fileConnection.db.beginReading()
    defer { fileConnection.db.rollBack() }
    guard try Migrator.format(of: fileConnection.db) < migrator.currentFormat else {
      self.init(over: fileConnection)
      return
    }
    let copy: Connection = try fileConnection.db.copy(at: "")
    try migrator.migrate(copy, path: fileConnection.file.path)
    self.init(db: copy, fileConnection: fileConnection)
    copiedVersion = try fileConnection.db.readDataVersion()
  }

  /// A new store in memory, or a copy of one.
  static func inMemory(copying original: Connection? = nil) throws -> Session {
    let session: Session = .init(db: try .inMemory(copying: original), fileConnection: nil)
    if original == nil { try session.feed.setRetention(commits: 10_000, bytes: 8 << 20) }
    return session
  }

  /// Whether it can go on being used. If that cannot be told, connecting again says what is wrong.
  var isCurrent: Bool {
    guard let fileConnection else { return true }
    guard fileConnection.isCurrent else { return false }
    return copiedVersion == nil || (try? fileConnection.db.readDataVersion()) == copiedVersion
  }

  /// Says which call it works for from now on.
  func serve(_ call: StoreCall) {
    db.exclusively { db.call = call }
    if let fileConnection, fileConnection.db !== db { fileConnection.db.exclusively { fileConnection.db.call = call } }
  }

  /// Any thread may call this.
  func close() {
    fileConnection?.close()
    db.close()
  }

  /// Throws if another process has upgraded the store past what this version knows. Every transaction starts with it.
  func checkFormat() throws {
    if let file = fileConnection?.file { try file.migrator.refuse(ifNewer: Migrator.format(of: db), path: file.path) }
  }

  func beginReading() throws {
    try db.beginReading()
    try checkFormat()
  }

  func endReading() {
    db.rollBack()
    trimCache()
  }

  /// In memory, the session for a read inside another transaction.
  func forNestedRead() -> Session {
    guard let write else { return self }
    let nested: Session = .init(db: db, fileConnection: nil)
    nested.enclosingWrite = write
    return nested
  }

  /// Drops whatever other sessions' commits have made stale. Called at the start of a transaction that reads lists.
  func refresh() throws {
    let current: FeedTable.Mark = try feed.head()
    guard current.cursor != head.cursor else { return }
    if !lists.isEmpty, try feed.resolve(head.cursor) == nil { lists = [:] }
    nodes.forget()
    (headLists, pastList) = (nil, nil)
    head = current
  }

  /// Begins a write transaction and returns the feed's base. If nobody has written since we did, it reads nothing.
  /// With `isContinued`, SQLite's transaction is still open from the commit before.
  func beginWriting(isContinued: Bool = false) throws -> FeedTable.Base {
    do {
      if !isContinued { try db.beginWriting() }
      if let afterCommit, afterCommit.version == db.dataVersion { return afterCommit.base }
      try checkFormat()
      // Erasing the history forgets dropped lists without taking a revision.
      headLists = nil
      try refresh()
      if try catalog?.version != catalogTable.version() { try loadCatalog() }
      return try feed.base()
    } catch {
      db.rollBack()
      throw error
    }
  }

  func loadCatalog() throws {
    catalog = try Catalog(from: catalogTable, after: catalog)
    nodes.isSearched = catalog?.queries.isEmpty == false
  }

  /// Ends a write transaction.
  func commit() throws { try fileConnection?.commit() ?? db.commit() }

  /// The lists that the newest commit changed.
  func listsChangedByHead() throws -> [Key] {
    if let known = try headLists ?? feed.soundCommit(head.cursor.revision)?.lists.map({ $0.name }) { return known }
    return try listTable.namesChangedByHead()
  }

  func forget() {
    afterCommit = nil
    catalog = nil
    (backtracks, pastList) = ([:], nil)
    ids.forget()
    lists = [:]
    nodes.forget()
    headLists = nil
    head = Session.nowhere
  }

  func didCommit(_ commit: Commit, base: FeedTable.Base) {
    (afterCommit, pastList) = ((db.dataVersion, base), nil)
    for (name, _) in commit.lists {
      lists[name]?.rows.revision = commit.revision
      lists[name]?.checkedAt = commit.revision
    }
    head = FeedTable.Mark(cursor: commit.info.cursor, totalBytes: commit.totalBytes)
    headLists = commit.lists.map { $0.name }
  }

  /// Bounds the cache. Called between transactions.
  func trimCache() {
    if lists.count > 256 { lists = [:] }
    // Trimming deletes a dropped list's row without taking a revision, so such a list is never remembered.
    if lists.values.contains(where: { !$0.editor.layout.exists }) { lists = lists.filter { $1.editor.layout.exists } }
  }

  func list(_ name: String) throws -> List {
    try db.checkUsable()
    let key: Key = Key(name)
    let cached: List? = lists[key]
    if let cached, cached.checkedAt == head.cursor.revision { return cached }
    try Limits.check(listName: name)
    lists[key] = nil
    let list: List = try enclosingWrite.map { try List(name, before: $0) } ?? load(name, reusing: cached)
    list.checkedAt = head.cursor.revision
    lists[key] = list
    return list
  }

  private func load(_ name: String, reusing cached: List?) throws -> List {
    let list: List = cached ?? List(rows: ListRows(name: name, db: db, nodes: nodes, ids: ids))
    let known: Int = list.rows.revision
    let (exists, header): (Bool, JSON?) = try list.rows.loadSummary(head: head.cursor.revision)
    if try cached == nil || (known != list.rows.revision && !catchUp(list, from: known)) {
      list.editor.layout = try list.rows.loadLayout(exists: exists, header: header)
    }
    return list
  }

  /// A list's commits after `revision`, oldest first, or `nil` if any is not kept, is damaged or fails `isAffordable`.
  func commits(of list: List, after revision: Int, while isAffordable: (Commit, _ count: Int) -> Bool) throws
    -> [Commit]?
  {
    var commits: [Commit] = []
    var next: Int = list.rows.revision
    while next > revision {
      guard let commit = try feed.soundCommit(next), isAffordable(commit, commits.count + 1) else { return nil }
      guard let previous = commit.previous(of: Key(list.rows.name)) else { throw commit.lacking(Key(list.rows.name)) }
      commits.append(commit)
      next = previous
    }
    return commits.reversed()
  }

  /// Applies others' item edits to a large layout, which is cheaper than loading it again.
  private func catchUp(_ list: List, from revision: Int) throws -> Bool {
    let budget: Int = (list.editor.layout.sections.count + list.editor.layout.sliceHandles.count) / 8
    guard budget > 0, list.rows.revision > revision,
      let commits = try commits(of: list, after: revision, while: { $1 <= budget && $0.chunkCount == 0 })
    else { return false }
    var isPossible: Bool = true
    for commit in commits {
      try feed.forEachEdit(of: commit) { name, edit in
        guard isPossible, name == Key(list.rows.name) else { return }
        switch edit {
        case .insert, .remove, .update: try list.editor.layout.apply(edit)
        default: isPossible = false
        }
      }
    }
    return isPossible
  }
}
