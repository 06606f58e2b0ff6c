/// A connection with what it remembers of the store between transactions. One thread uses it at a time.
final class Session {
  /// A list as of the current transaction.
  final class List: QuerySource {
    let editor: ListEditor
    let rows: ListRows
    /// The store's revision when this was last known to be current.
    var checkedAt: Int = -1
    /// Whether the editor has the list's layout. A stored query is kept up to date without it.
    var isLoaded: Bool = false
    private let table: any KeyedTable

    init(rows: ListRows) {
      (self.rows, table) = (rows, rows)
      editor = ListEditor(name: rows.name, layout: Layout(), table: rows)
    }

    /// The list as it was before a transaction that is still open.
    init(_ name: String, before transaction: Transaction) throws {
      let items: CommittedItems = try .init(of: name, before: transaction)
      (rows, table, isLoaded) = (try transaction.session.list(name).rows, items, true)
      editor = ListEditor(name: name, layout: items.layout, table: items)
    }

    func keys(at indices: Range<Int>) throws -> [ItemKey] {
      let runs: [(section: Key, keys: [ItemKey])] = try table.keys(at: indices, in: editor.layout)
      return runs.count == 1 ? runs[0].keys : runs.flatMap(\.keys)
    }

    func index(ofKey key: ItemKey) throws -> Int? { try rows.index(ofKey: key, in: editor.layout) }
    func record(ofKey key: ItemKey) throws -> Record { try rows.items.records(of: [key])[0] }
  }

  /// `nil` for a store in memory.
  let fileConnection: FileConnection?
  let db: Connection
  let feed: FeedTable
  let nodes: NodeTable
  let ids: IDTable
  /// A commit is small while its edits and its items come to no more than this, so that the signal file can carry it.
  var smallCommitLimit: Int = Announcement.size
  /// Each edit of a copy reads this bookmark, which changes far less often.
  var lastOutboxState: (text: Key, state: OutboxState)?
  /// The pool that it is from, which has other connections to help with a scan.
  weak var pool: SessionPool?
  var items: ItemRows { ItemRows(db: db) }
  var listTable: ListTable { ListTable(db: db) }
  var bookmarks: BookmarkTable { BookmarkTable(db: db) }
  var renameTable: RenameTable { RenameTable(db: db) }
  var alarms: AlarmTable { AlarmTable(db: db) }
  var catalogTable: CatalogTable { CatalogTable(db: db) }
  var referenceTable: ReferenceTable { ReferenceTable(db: db) }
  var inclusions: InclusionTable { InclusionTable(db: db) }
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
  /// The list that was last asked for as it was at some commit, if that could be read, for as long as the head stays.
  var pastList: (at: ListRevision, editor: ListEditor?)?
  var keptRewinders: [Key: KeptRewinder] = [:]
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
    guard try fileConnection.db.format() < migrator.currentFormat else {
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
    guard original == nil else { return session }
    try Migrator().migrate(session.db, path: ":memory:")
    try session.feed.setRetention(commits: 10_000, bytes: 8 << 20)
    return session
  }

  /// Whether it can go on being used. If that cannot be told, connecting again says what is wrong.
  var isCurrent: Bool {
    guard let fileConnection else { return true }
    guard fileConnection.isCurrent else { return false }
    return copiedVersion == nil || (try? fileConnection.db.readDataVersion()) == copiedVersion
  }

  /// Whether it has the store itself, and not an upgraded copy.
  var isOnStore: Bool { copiedVersion == nil }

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
    if let file = fileConnection?.file { try file.migrator.refuse(ifNewer: db.format(), path: file.path) }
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
      if try catalog?.version != catalogTable.version() { catalog = try Catalog(in: catalogTable) }
      return try feed.base()
    } catch {
      db.rollBack()
      throw error
    }
  }

  func references() throws -> ReferenceSet { try write?.catalog.references ?? referenceTable.all() }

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
    (keptRewinders, pastList) = ([:], nil)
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
    catalog?.trimCache()
    // Trimming deletes a dropped list's row without taking a revision, so such a list is never remembered.
    if lists.values.contains(where: { !$0.rows.exists }) { lists = lists.filter { $1.rows.exists } }
  }

  /// Without `loading`, its editor may lack the layout, which costs all its sections to load.
  func list(_ name: String, loading: Bool = true) throws -> List {
    try db.checkUsable()
    let key: Key = Key(name)
    let cached: List? = lists[key]
    if let cached, cached.checkedAt == head.cursor.revision, cached.isLoaded || !loading { return cached }
    try Limits.check(listName: name)
    let list: List = try enclosingWrite.map { try List(name, before: $0) } ?? cached ?? makeList(name)
    if enclosingWrite == nil && list.checkedAt != head.cursor.revision {
      lists[key] = nil
      try refresh(list)
    }
    (list.checkedAt, lists[key]) = (head.cursor.revision, list)
    guard loading && !list.isLoaded else { return list }
    // The transaction may have edited a stored query's trees already.
    try nodes.save()
    (list.editor.layout, list.isLoaded) = (try list.rows.loadLayout(), true)
    return list
  }

  private func makeList(_ name: String) -> List {
    let rows: ListRows = .init(name: name, db: db, nodes: nodes, ids: ids)
    rows.helper = self
    return List(rows: rows)
  }

  /// Reads its own row again, and lets go of its layout if that is out of date.
  private func refresh(_ list: List) throws {
    let known: Int = list.rows.revision
    try list.rows.loadSummary(head: head.cursor.revision)
    guard list.isLoaded, known != list.rows.revision, try !catchUp(list, from: known) else { return }
    (list.editor.layout, list.isLoaded) = (Layout(), false)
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
