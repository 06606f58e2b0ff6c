/// One SQLite write transaction, from its first edit to its end.
///
/// 1. ``edit(_:_:)`` runs each of the caller's edits. The list's editor changes the rows, and ``record(_:in:)`` passes each
///    resolved edit on: to the feed entry, the receipt, the undo stacks, the stored queries and any observer.
/// 2. `Transaction+Commit` commits, if the edits have a net effect.
/// 3. ``end()`` rolls back whatever was not committed.
final class Transaction: EditJournal {
  struct Touched {
    let list: Session.List
    let oldCount: Int
    let oldEditCount: Int
    let isQuery: Bool
    var isAmongChanged: Bool = false

    var hasChanged: Bool { list.editor.editCount != oldEditCount }
  }

  /// Where it stands in a group of commits that share one SQLite transaction. Most are alone in theirs.
  struct GroupPlace {
    var isFirst: Bool = true
    var isLast: Bool = true
  }

  let session: Session
  let place: GroupPlace
  /// The cursor that it has if it commits.
  let cursor: Cursor
  var author: String
  /// As in ``CommitInfo``. Once it is set, the transaction takes no more edits.
  var reverts: Int = 0
  /// Whether a replica makes the edits. No one else may edit a copy.
  var mayEditCopies: Bool = false
  /// Throws if a commit to these lists must not be taken back.
  var checkReversible: (([Key]) throws -> Void)?
  var entry: FeedEntryWriter
  var report: ReceiptBuilder
  var bookmarks: PendingBookmarks = .init()
  /// Set if an undo stack is to hear of it.
  var undoRecorder: UndoRecorder?
  var observers: [any TransactionObserver] = []

  private(set) var touched: [Key: Touched] = [:]
  /// The lists that the caller has changed, and the queries that have followed.
  private(set) var changed: [Session.List] = []
  var changedQueries: [Session.List] = []
  /// How many of the caller's edits have changed anything.
  private(set) var effectiveEditCount: Int = 0
  private(set) var hasFailedEdits: Bool = false
  var hasChangedCatalog: Bool = false
  /// Whether the edits that are being recorded are a query's.
  var isDeriving: Bool = false
  /// Whether it has committed or rolled back.
  var isSettled: Bool = false
  var feedBase: FeedTable.Base
  /// The error of an edit that failed half-way, which the caller may have caught.
  private var failure: (any Error)?

  /// So many items, each on some page of its own, earn a larger page cache.
  private static let bulkItemCount: Int = 8192

  init(session: Session, author: String, place: GroupPlace = .init()) throws {
    feedBase = try session.beginWriting(isContinued: !place.isFirst)
    (self.session, self.place, self.author) = (session, place, author)
    cursor = Cursor(revision: session.head.cursor.revision + 1, token: Int(truncatingIfNeeded: nextRandom()))
    entry = FeedEntryWriter(revision: cursor.revision, in: session)
    report = ReceiptBuilder(after: session.head.cursor)
    session.write = self
  }

  /// Runs one of the caller's edits. If it fails after changing something, the transaction can no longer commit.
  func edit<Value>(_ list: Session.List, _ body: (ListEditor) throws -> Value) throws -> Value {
    try checkHealth()
    guard reverts == 0 else { throw Transaction.revertsAlone }
    let name: Key = .init(list.rows.name)
    if !mayEditCopies && touched[name] == nil { try refuseIfCopy(list.rows.name) }
    let editor: ListEditor = list.editor
    let before: Int = editor.editCount
    _ = try touch(list, asQuery: false)
    defer {
      if editor.editCount != before {
        effectiveEditCount += 1
        if touched[name]?.isAmongChanged == false { changed.append(list) }
        touched[name]?.isAmongChanged = true
      }
    }
    do {
      return try body(editor)
    } catch {
      hasFailedEdits = true
      if editor.editCount != before || !session.db.isInTransaction { failure = error }
      throw error
    }
  }

  /// Runs work that must not be left half done: if it throws, the transaction can no longer commit.
  func atomically(_ body: () throws -> Void) throws {
    try checkHealth()
    do {
      try body()
    } catch {
      failure = error
      throw error
    }
  }

  /// Makes a list ready to be edited, and returns whether it is still as it was before the transaction.
  func touch(_ list: Session.List, asQuery isQuery: Bool) throws -> Bool {
    let (editor, name): (ListEditor, Key) = (list.editor, Key(list.rows.name))
    list.rows.isIndexed = session.catalog?.indexedLists.contains(name) == true
    if let known = touched[name], known.hasChanged {
      guard known.isQuery != isQuery else { return false }
      // Undo could not take such a commit apart.
      throw ListDBError(.invalidInput, "\(quoted(name.text)) cannot be both a list and a query in one transaction")
    }
    touched[name] = Touched(list: list, oldCount: editor.layout.count, oldEditCount: editor.editCount, isQuery: isQuery)
    if !isQuery { editor.mayCancelOut = false }
    editor.journal = self
    return true
  }

  func record(_ edit: ResolvedEdit, in editor: ListEditor) throws {
    let list: Key = .init(editor.name)
    for observer in observers { observer.transactionDidApply(edit, in: list) }
    try entry.add(edit, in: list)
    report.count(edit, ofQuery: isDeriving)
    if !isDeriving {
      try undoRecorder?.record(edit, in: editor)
      try noteForQueries(edit, in: editor)
    }
    let scatteredCount: Int = report.itemCount - session.ids.deferredCount
    if scatteredCount >= Transaction.bulkItemCount && session.fileConnection != nil { try session.db.enlargeCache() }
  }

  /// Visits the edits that have been made to a list so far, newest first.
  func rewind(_ list: Key, _ body: (ResolvedEdit) throws -> Void) throws {
    try checkHealth()
    if touched[list] != nil { try entry.rewind { if $0 == list { try body($1) } } }
  }

  func end() {
    session.write = nil
    if !isSettled { abandon() }
    for entry in touched.values { entry.list.editor.journal = nil }
    session.ids.forget()
    try? session.db.restoreCache()
    session.trimCache()
  }

  func checkHealth() throws {
    if let failure { throw failure }
    // SQLite rolls back by itself after some errors, and the caller may have caught one while reading.
    guard session.db.isInTransaction else { throw ListDBError(.io, "the transaction was rolled back after an error") }
  }

  func abandon() {
    session.db.rollBack()
    session.forget()
  }

  static var revertsAlone: ListDBError {
    ListDBError(.invalidInput, "an undo or redo must be the only edit of its transaction")
  }
}
