/// One SQLite write transaction, from its first edit to its end.
///
/// 1. ``edit(_:_:)`` runs each of the caller's edits. The list's editor changes the rows, and ``record(_:keys:in:)`` passes each
///    resolved edit on: to the feed entry, the receipt, the undo stacks, any outbox, the links of references, the stored queries and any observer.
/// 2. `Transaction+Commit` settles the references, and commits if the edits have a net effect.
/// 3. ``end()`` rolls back whatever was not committed.
final class Transaction: EditJournal {
  struct Touched {
    let list: Session.List
    let oldCount: Int
    let oldEditCount: Int
    let existed: Bool
    let isQuery: Bool
    var isAmongChanged: Bool = false

    var hasChanged: Bool { list.editor.editCount != oldEditCount }
  }

  /// Where it stands in a group of commits that share one SQLite transaction. Most are alone in theirs.
  struct GroupPlace {
    var isFirst: Bool = true
    var isLast: Bool = true

    var isAlone: Bool { isFirst && isLast }
  }

  let session: Session
  let catalog: Catalog
  let place: GroupPlace
  /// The cursor that it has if it commits.
  let cursor: Cursor
  var author: String
  /// As in ``CommitInfo``. Once it is set, the transaction takes no more edits.
  var reverts: Int = 0
  /// Whether a replica makes the edits. Anyone else edits a copy through its outbox, if it has one.
  var mayEditCopies: Bool = false
  /// Whether it only brings in another store's edits, which are not for any undo here to take back.
  var isFromElsewhere: Bool = false { didSet { undoRecorder = nil } }
  /// The device whose edits it is making, for the table of renames.
  var sender: String?
  var note: CommitNote?
  /// Its edits for outboxes, and the same by list.
  var allDrafts: [OutboxDraft] = []
  var drafts: [Key: OutboxDraft] = [:]
  /// Set while someone wants an *effect*: the steps that are actually made in this store, from which they can be taken back exactly.
  var effectRecorder: StepRecorder?
  /// Throws if an undo or a reference must not reach these lists.
  var checkReach: (([Key]) throws -> Void)?
  var entry: FeedEntryWriter
  var report: ReceiptBuilder
  var bookmarks: PendingBookmarks = .init()
  /// Set if an undo stack is to hear of it.
  var undoRecorder: UndoRecorder?
  var observers: [any TransactionObserver] = []

  private(set) var touched: [Key: Touched] = [:]
  /// The lists that the caller has changed, and the queries that have followed.
  private(set) var changed: [Session.List] = []
  private(set) var changedQueries: [Session.List] = []
  /// The stored queries that have a backlog, by name.
  var queriesBehind: [Key: StoredQuery] = [:]
  /// The ids that may dangle, once there are any.
  var suspects: Suspects?
  /// The items of lists with references that are between the two halves of a move, and so have no place.
  var liftedKeys: Set<ItemKey> = []
  /// For the name of a list that it has dropped and then given to another, the rows of `lists` that had that name.
  var replacedLists: [Key: [Int]] = [:]
  /// The lists whose references it has changed.
  var relinkedLists: Set<Key> = []
  /// How many edits all its lists have had.
  private(set) var editCount: Int = 0
  /// How many of the caller's edits have changed anything.
  private(set) var effectiveEditCount: Int = 0
  private(set) var hasFailedEdits: Bool = false
  var hasChangedCatalog: Bool = false
  var hasSetInclusion: Bool = false
  var isRenaming: Bool = false
  /// Whether it is the store's own work on its queries, which commits though no list was edited.
  var isUpkeep: Bool = false
  /// The time that its queries go by, once it has used any.
  var knownTime: Double?
  /// The time that it has told the store its queries have gone by.
  var recordedTime: Double?
  /// Whether it has committed or rolled back.
  var hasEnded: Bool = false
  var feedBase: FeedTable.Base
  /// The error of an edit that failed half-way, which the caller may have caught.
  private var failure: (any Error)?

  /// So many items, each on some page of its own, earn a larger page cache.
  private static let bulkItemCount: Int = 8192

  init(session: Session, author: String, place: GroupPlace = .init()) throws {
    feedBase = try session.beginWriting(isContinued: !place.isFirst)
    catalog = try session.catalog ?? Catalog(in: session.catalogTable)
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
    if !mayEditCopies && touched[name] == nil { try admitEdits(of: list.rows.name) }
    let editor: ListEditor = list.editor
    let before: Int = editor.editCount
    try touch(list, asQuery: false)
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

  /// Runs `body`, and returns the steps that it made, with its error if it threw one.
  func recordingEffect(_ body: () throws -> Void) -> (steps: [RecordedEdit], error: (any Error)?) {
    let outer: StepRecorder? = exchange(&effectRecorder, with: StepRecorder())
    let error: (any Error)? = if case .failure(let error) = Result(catching: body) { error } else { nil }
    let steps: [RecordedEdit] = exchange(&effectRecorder, with: outer)?.steps ?? []
    return (steps, error)
  }

  /// The same for work whose failure ends the transaction.
  func effect(of body: () throws -> Void) throws -> [RecordedEdit] {
    let (steps, error): ([RecordedEdit], (any Error)?) = recordingEffect(body)
    if let error { throw error }
    return steps
  }

  /// Lets it go on after an edit that failed half-way. The caller takes back what that one had done.
  func clearFailure() { failure = nil }

  /// Makes a list ready to be edited.
  func touch(_ list: Session.List, asQuery isQuery: Bool) throws {
    let (editor, name): (ListEditor, Key) = (list.editor, Key(list.rows.name))
    if !isQuery { try Target(list: name.text).refuseAutomaticQueryName() }
    list.rows.indexScope = isQuery ? nil : try catalog.indexScope(of: name.text)
    (list.rows.allowsBothUUIDCases, list.rows.nextRevision) = (mayEditCopies, cursor.revision)
    (list.rows.isReferredTo, editor.takesAnyID) = (catalog.isReferredTo(list.rows), mayEditCopies)
    if let known = touched[name], known.hasChanged {
      guard known.isQuery != isQuery else { return }
      // Undo could not take such a commit apart.
      throw ListDBError(.invalidInput, "\(quoted(name.text)) cannot be both a list and a query in one transaction")
    }
    touched[name] = Touched(
      list: list, oldCount: editor.layout.count, oldEditCount: editor.editCount, existed: list.rows.exists,
      isQuery: isQuery)
    guard !isQuery else { return }
    (editor.mayCancelOut, editor.journal, list.rows.contents.source) = (false, self, nil)
  }

  func prepare(for edit: ResolvedEdit, in editor: ListEditor) throws {
    if !drafts.isEmpty { try drafts[Key(editor.name)]?.recorder.prepare(for: edit, in: editor) }
  }

  func record(_ edit: ResolvedEdit, keys: [ItemKey], in editor: ListEditor) throws {
    guard let known = touched[Key(editor.name)] else {
      preconditionFailure("only a list that is touched has this journal")
    }
    try pass(edit.naming(keys), resolvedAs: edit, in: Key(editor.name), isQuery: known.isQuery)
    guard !known.isQuery else { return countAmongChanged(known) }
    try undoRecorder?.record(edit, in: editor)
    effectRecorder?.record(edit, in: editor)
    if !drafts.isEmpty { try drafts[Key(editor.name)]?.record(edit, in: editor) }
    try updateLinks(by: edit, keys: keys, in: editor.name)
    try noteForQueries(edit, keys: keys, in: known.list)
  }

  /// Takes in an edit that was made in the tables by keys: a stored query's, or one between the marks of a rename.
  func record(keyed edit: FeedEdit, in list: Session.List) throws {
    guard let known = touched[Key(list.rows.name)] else { preconditionFailure("a list is edited before it is touched") }
    if known.isQuery { countAmongChanged(known) }
    if list.isLoaded { try list.editor.layout.apply(edit) }
    list.editor.count(reordering: edit.reorders)
    try pass(edit, resolvedAs: nil, in: Key(list.rows.name), isQuery: known.isQuery)
  }

  /// Visits the edits so far, newest first, if any of some lists has had one.
  func rewind(_ lists: [Key], _ body: (Key, FeedEdit) throws -> Void) throws {
    try checkHealth()
    if lists.contains(where: { touched[$0]?.hasChanged == true }) { try entry.rewind(body) }
  }

  func end() {
    session.write = nil
    if !hasEnded { abandon() }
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

  private func countAmongChanged(_ query: Touched) {
    guard !query.isAmongChanged else { return }
    changedQueries.append(query.list)
    touched[Key(query.list.rows.name)]?.isAmongChanged = true
  }

  private func pass(_ edit: FeedEdit, resolvedAs resolved: ResolvedEdit?, in list: Key, isQuery: Bool) throws {
    editCount += 1
    if !observers.isEmpty {
      // An item that a query takes out may be gone from its source, but its id is the same in all that it ever was.
      let ids: [String] = try resolved?.items.map(\.id) ?? session.items.ids(of: edit.items, at: cursor.revision - 1)
      for observer in observers { observer.transactionDidApply(edit.naming(ids.map(Key.init)), in: list) }
    }
    try entry.add(edit, resolvedAs: resolved, in: list)
    report.count(edit, bytes: resolved?.byteCount ?? 0, ofQuery: isQuery)
    guard !isQuery, report.ownItemCount - session.ids.deferredCount >= Transaction.bulkItemCount, !isRenaming else {
      return
    }
    if session.fileConnection != nil { try session.db.enlargeCache() }
  }

  static var revertsAlone: ListDBError {
    ListDBError(.invalidInput, "an undo or redo must be the only edit of its transaction")
  }
}
