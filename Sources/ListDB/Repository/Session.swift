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
  let link: FileLink?
  let db: Connection
  let feed: FeedTable
  let nodes: NodeTable
  private(set) var head: FeedTable.Mark = Session.nowhere
  /// The lists that the newest commit changed, if this session made it.
  private var headLists: [Key]?
  /// The feed's base as of our last commit, with the data version that tells whether anyone has written since.
  private var afterCommit: (version: UInt32, base: FeedTable.Base)?
  private var lists: [Key: List] = [:]
  /// If `db` is an upgraded copy of a store in an older format, the data version of the store when it was copied.
  private var copiedVersion: Int?
  /// The write transaction that it is in, which clears this when it ends. A weak reference would slow every commit.
  var write: Transaction?
  /// The write that shares its connection, and whose edits it must not show.
  private(set) var enclosingWrite: Transaction?

  private static var nowhere: FeedTable.Mark { FeedTable.Mark(cursor: Cursor(revision: -1), totalBytes: 0) }

  init(db: Connection, link: FileLink?) {
    self.db = db
    self.link = link
    feed = FeedTable(db: db)
    nodes = NodeTable(db: db)
  }

  convenience init(link: FileLink) { self.init(db: link.db, link: link) }

  /// A reader may not upgrade a store of an older format, so it reads an upgraded copy in a temporary file.
  convenience init(reading link: FileLink) throws {
    let migrator: Migrator = link.file.migrator
    try link.db.sql("BEGIN").run()
    defer { link.db.rollBack() }
    guard try Migrator.format(of: link.db) < migrator.currentFormat else {
      self.init(link: link)
      return
    }
    let copy: Connection = try link.db.copy(at: "")
    try migrator.migrate(copy, path: link.file.path)
    self.init(db: copy, link: link)
    copiedVersion = try storeVersion()
  }

  /// A new store in memory, or a copy of one.
  static func inMemory(copying original: Connection? = nil) throws -> Session {
    let db: Connection = try original?.copy(at: ":memory:") ?? Connection(path: ":memory:")
    if original == nil {
      try Migrator().migrate(db, path: ":memory:")
      try db.execute("UPDATE store SET keep_commits = 10000, keep_bytes = 8388608")
    }
    try db.execute("PRAGMA secure_delete = OFF")
    return Session(db: db, link: nil)
  }

  /// Whether it can go on being used.
  var isCurrent: Bool { link?.isCurrent ?? true && (copiedVersion == nil || (try? storeVersion()) == copiedVersion) }

  /// Says which call it works for from now on.
  func serve(_ call: StoreCall) {
    db.exclusively { db.call = call }
    if let link, link.db !== db { link.db.exclusively { link.db.call = call } }
  }

  /// Any thread may call this.
  func close() {
    link?.close()
    db.close()
  }

  /// Throws if another process has upgraded the store past what this version knows. Every transaction starts with it.
  func checkFormat() throws {
    if let file = link?.file { try file.migrator.refuse(ifNewer: Migrator.format(of: db), path: file.path) }
  }

  func beginReading() throws {
    try db.sql("BEGIN").run()
    try checkFormat()
  }

  /// In memory, the session for a read inside another transaction.
  func forNestedRead() -> Session {
    guard let write else { return self }
    let nested: Session = .init(db: db, link: nil)
    nested.enclosingWrite = write
    return nested
  }

  /// Drops whatever other sessions' commits have made stale. Called at the start of a transaction that reads lists.
  func refresh() throws {
    let current: FeedTable.Mark = try feed.head()
    guard current.cursor != head.cursor else { return }
    if !lists.isEmpty, try feed.resolve(head.cursor) == nil { lists = [:] }
    nodes.forget()
    headLists = nil
    head = current
  }

  /// Begins a write transaction and returns the feed's base. If nobody has written since we did, it reads nothing.
  func beginWriting() throws -> FeedTable.Base {
    do {
      try db.sql("BEGIN IMMEDIATE").run()
      if let afterCommit, afterCommit.version == db.dataVersion { return afterCommit.base }
      try checkFormat()
      // Erasing the history forgets dropped lists without taking a revision.
      headLists = nil
      try refresh()
      return try feed.base()
    } catch {
      db.rollBack()
      throw error
    }
  }

  /// Ends a write transaction.
  func commit() throws { try link?.commit() ?? db.commit() }

  /// The lists that the newest commit changed.
  func listsChangedByHead() throws -> [Key] {
    if let known = try headLists ?? feed.soundCommit(head.cursor.revision)?.lists.map({ $0.name }) { return known }
    // Without its feed entry, this takes a look at every list.
    return try db.sql("SELECT name FROM lists WHERE revision IS NULL").all { Key($0.text(0)) }
  }

  func forget() {
    afterCommit = nil
    lists = [:]
    nodes.forget()
    headLists = nil
    head = Session.nowhere
  }

  func didCommit(_ commit: Commit, base: FeedTable.Base) {
    afterCommit = (db.dataVersion, base)
    for (name, _) in commit.lists {
      lists[name]?.rows.revision = commit.revision
      lists[name]?.checkedAt = commit.revision
    }
    head = FeedTable.Mark(cursor: commit.info.cursor, totalBytes: commit.totalBytes)
    headLists = commit.lists.map { $0.name }
  }

  /// Bounds the cache. Called between transactions.
  func relieve() {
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
    let list: List = cached ?? List(rows: ListRows(name: name, db: db, nodes: nodes))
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
      guard let previous = commit.previous(of: Key(list.rows.name)) else { throw Layout.misfit }
      commits.append(commit)
      next = previous
    }
    return commits.reversed()
  }

  private func storeVersion() throws -> Int? { try link?.db.sql("PRAGMA data_version").first { $0.int(0) } }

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
