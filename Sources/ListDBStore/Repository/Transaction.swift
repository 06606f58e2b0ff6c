/// One SQLite write transaction: the edits' rows, and the feed entry that describes them.
///
/// It has three stages:
/// 1. ``edit(_:_:)`` runs each of the caller's edits. The list's editor changes the rows, and records the resolved
///    edits here, where they are encoded for the feed.
/// 2. ``finish(for:reporting:dryRun:)`` gives each ``TransactionObserver`` its turn, brings stored queries up to
///    date, writes the feed entry, commits if the edits have a net effect, and wakes followers.
/// 3. ``end()`` rolls back whatever was not committed.
final class Transaction: EditJournal {
  private struct Touched {
    let list: Session.List
    let oldCount: Int
    let oldEditCount: Int
    let isQuery: Bool

    var hasChanged: Bool { list.editor.editCount != oldEditCount }
  }

  /// Where it stands in a group of commits that share one SQLite transaction. Most are alone in theirs.
  struct GroupPlace {
    var isFirst: Bool = true
    var isLast: Bool = true
  }

  let session: Session
  private let place: GroupPlace
  var author: String
  var reverts: Int = 0
  /// Whether a replica makes the edits. No one else may edit a copy.
  var mayEditCopies: Bool = false
  /// The bookmarks to save, with `nil` for those to delete.
  var bookmarks: [Key: JSON?] = [:]
  /// Bookmarks whose value is made from the revision at which the transaction leaves the store.
  var lateBookmarks: [(name: String, value: (_ revision: Int) -> JSON)] = []
  /// Set if an undo stack is to hear of it.
  var undoEntry: UndoLedger.Entry?
  /// Whether the receipt is to have the changes of all the lists that the caller edits.
  var reportsEveryList: Bool = false
  var observers: [any TransactionObserver] = []
  /// The error of an edit that failed half-way, which the caller may have caught.
  private var failure: (any Error)?
  private var touched: [Key: Touched] = [:]
  /// The lists that the caller has changed, and the queries that have followed.
  private var changed: [Session.List] = []
  private var changedQueries: [Session.List] = []
  /// A rename has two marks. Its queries follow once the edit that makes the second has returned.
  private var isRenaming: Bool = false
  private var renamed: (old: Target, new: Target)?
  private var hasChangedCatalog: Bool = false
  /// Whether the edits that are being recorded are a query's, and what all of those amount to.
  private var isDeriving: Bool = false
  private var followed: Receipt
  private var effectiveCalls: Int = 0
  private var encoder: EditEncoder = EditEncoder()
  private var chunkCount: Int = 0
  private var chunkBytes: Int = 0
  /// Whether the entry has outgrown ``Session/verbatimLimit``, so that the rest of its edits are stored hollow.
  private var isAbridged: Bool = false
  private var movesSections: Bool = false
  private var receipt: Receipt
  private var hasFailedEdits: Bool = false
  private var isSettled: Bool = false
  private var base: FeedTable.Base

  private static let chunkSize: Int = 1 << 18
  /// So many items, each on some page of its own, earn a larger page cache.
  private static let bulkItemCount: Int = 8192
  /// What a feed row costs besides its edits, for retention by bytes.
  private static let rowOverhead: Int = 64

  init(session: Session, author: String, place: GroupPlace = .init()) throws {
    base = try session.beginWriting(isContinued: !place.isFirst)
    self.place = place
    self.session = session
    self.author = author
    receipt = Receipt(cursor: session.head.cursor)
    followed = receipt
    session.write = self
  }

  private var revision: Int { session.head.cursor.revision + 1 }

  /// The lists that the caller's edits have changed so far, directly or through a query.
  var editedLists: [Key] { changed.map { Key($0.rows.name) } }

  /// Runs one of the caller's edits. If it fails after changing something, the transaction can no longer commit.
  func edit<Value>(_ list: Session.List, _ body: (ListEditor) throws -> Value) throws -> Value {
    try checkHealth()
    guard reverts == 0 else { throw Transaction.revertsAlone }
    if !mayEditCopies && touched[Key(list.rows.name)] == nil { try refuseIfCopy(list.rows.name) }
    let editor: ListEditor = list.editor
    let before: Int = editor.editCount
    let isFirst: Bool = try touch(list, asQuery: false)
    defer {
      if editor.editCount != before {
        effectiveCalls += 1
        if isFirst { changed.append(list) }
      }
    }
    do {
      let value: Value = try body(editor)
      if let (old, new) = exchange(&renamed, with: nil) { try repointCatalog(from: old, to: new) }
      return value
    } catch {
      hasFailedEdits = true
      if editor.editCount != before || !session.db.isInTransaction { failure = error }
      throw error
    }
  }

  /// Runs edits of a stored query's list. They reach the feed like any others, but are not the caller's.
  func derive(_ name: String, _ body: (ListEditor) throws -> Void) throws {
    try wholly {
      let list: Session.List = try session.list(name)
      let (isFirst, before): (Bool, Int) = (try touch(list, asQuery: true), list.editor.editCount)
      let link: (any QueryLink)? = exchange(&list.editor.link, with: nil)
      isDeriving = true
      defer { (list.editor.link, isDeriving) = (link, false) }
      try body(list.editor)
      if isFirst && list.editor.editCount != before { changedQueries.append(list) }
    }
  }

  /// Changes the stored queries or the search indexes. `query` is the name of a query that is to come, change or go.
  func changeCatalog(for query: String? = nil, _ body: (CatalogTable) throws -> Void) throws {
    guard reverts == 0 else { throw Transaction.revertsAlone }
    if let query { _ = try touch(session.list(query), asQuery: true) }
    try wholly {
      hasChangedCatalog = true
      try body(session.catalogTable)
      try session.loadCatalog()
    }
  }

  /// Runs work that the transaction cannot do without, once it has begun.
  func wholly(_ body: () throws -> Void) throws {
    try checkHealth()
    do {
      try body()
    } catch {
      failure = error
      throw error
    }
  }

  /// Makes a list ready to be edited, and returns whether it is still as it was before the transaction.
  private func touch(_ list: Session.List, asQuery isQuery: Bool) throws -> Bool {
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

  /// Visits the edits that have been made to a list so far, newest first.
  func rewind(_ list: Key, _ body: (ResolvedEdit) throws -> Void) throws {
    try checkHealth()
    guard touched[list] != nil else { return }
    var unsealed: EditEncoder = encoder
    let soFar: Commit = .init(
      info: CommitInfo(cursor: Cursor(revision: revision)), totalBytes: 0, chunkCount: chunkCount, lists: [],
      lastChunk: unsealed.seal(revision: revision, number: chunkCount))
    try session.feed.forEachEdit(of: soFar, reversed: true) { if $0 == list { try body($1) } }
  }

  func bookmark(_ name: String) throws -> JSON? { try bookmarks[Key(name)] ?? session.bookmarks.value(of: name) }

  func checkMayRevert() throws {
    guard changed.isEmpty, !hasChangedCatalog else { throw Transaction.revertsAlone }
  }

  private static var revertsAlone: ListDBError {
    ListDBError(.invalidInput, "an undo or redo must be the only edit of its transaction")
  }

  func finish(for writer: ListWriter, reporting target: Target?, dryRun: Bool) throws -> Receipt {
    for observer in observers { try observer.transactionWillCommit(writer) }
    try checkHealth()
    for list in changed { try catchUpQueries(on: list) }
    if !changed.isEmpty || hasChangedCatalog {
      let commit: Commit = try writeEntry()
      if try hasNetEffect(commit) {
        receipt.changed = true
        try report(commit, to: target)
        if dryRun { return receipt }
        try undoEntry?.capture(commit, in: session)
        try complete(commit)
        return receipt
      }
      receipt = Receipt(cursor: receipt.cursor)
    }
    guard place.isFirst && place.isLast else { throw ListDBError(.misuse, "a commit of a group changes nothing") }
    // Rows may have been rewritten on the way to no change, and only a new revision may do that.
    if !changed.isEmpty || hasFailedEdits { abandon() } else { session.db.rollBack() }
    isSettled = true
    guard !(bookmarks.isEmpty && lateBookmarks.isEmpty) && !dryRun else { return receipt }
    defer { session.db.rollBack() }
    try session.db.beginWriting()
    try writeBookmarks(at: receipt.revision)
    try session.commit()
    return receipt
  }

  func end() {
    session.write = nil
    if !isSettled { abandon() }
    for entry in touched.values { entry.list.editor.journal = nil }
    session.ids.forget()
    try? session.db.restoreCache()
    session.trimCache()
  }

  private func checkHealth() throws {
    if let failure { throw failure }
    // SQLite rolls back by itself after some errors, and the caller may have caught one while reading.
    guard session.db.isInTransaction else { throw ListDBError(.io, "the transaction was rolled back after an error") }
  }

  private func abandon() {
    session.db.rollBack()
    session.forget()
  }

  func record(_ edit: ResolvedEdit, in list: Key) throws {
    for observer in observers { observer.transactionDidApply(edit, in: list) }
    if encoder.bytes.count + edit.byteCount > session.verbatimLimit { isAbridged = true }
    encoder.add(isAbridged ? edit.hollowed : edit, in: list)
    if isDeriving {
      followed.count(edit)
    } else {
      if case .moveSection = edit { movesSections = true }
      if case .rename(let old, let new) = edit, exchange(&isRenaming, with: !isRenaming) { renamed = (old, new) }
      receipt.count(edit)
      try noteForQueries(edit, in: list)
    }
    let scatteredCount: Int = receipt.itemCount + followed.itemCount - session.ids.deferredCount
    if scatteredCount >= Transaction.bulkItemCount && session.fileConnection != nil { try session.db.enlargeCache() }
    guard encoder.bytes.count >= Transaction.chunkSize else { return }
    let chunk: [UInt8] = encoder.seal(revision: revision, number: chunkCount)
    try session.feed.append(chunk: chunk, revision: revision, number: chunkCount)
    chunkCount += 1
    chunkBytes += chunk.count
  }

  private func writeEntry() throws -> Commit {
    let info: CommitInfo = CommitInfo(
      cursor: Cursor(revision: revision, token: Int(truncatingIfNeeded: nextRandom())), author: author,
      pid: ThisProcess.id,
      process: CommitInfo.thisProcess, reverts: reverts)
    let chunk: [UInt8] = encoder.seal(revision: revision, number: chunkCount)
    let commit: Commit = Commit(
      info: info,
      totalBytes: session.head.totalBytes + chunkBytes + chunk.count + author.utf8.count + Transaction.rowOverhead,
      chunkCount: chunkCount, lists: (changed + changedQueries).map { (Key($0.rows.name), $0.rows.revision) },
      lastChunk: chunk, queryCount: changedQueries.count)
    try session.feed.append(commit)
    return commit
  }

  /// Edits can cancel out. Most transactions plainly do not, and only the rest pay for a closer look.
  private func hasNetEffect(_ commit: Commit) throws -> Bool {
    if reverts != 0 || hasChangedCatalog || (effectiveCalls == 1 && !changed[0].editor.mayCancelOut) { return true }
    if touched.values.contains(where: { $0.oldCount != $0.list.editor.layout.count }) { return true }
    let isLarge: Bool = movesSections || receipt.reportBytes > ResolvedEdit.digestThreshold
    return try session.changes(by: commit, to: changed.map { Target(list: $0.rows.name) }) {
      isLarge ? $0.digested : $0
    }
    .contains { !$0.isEmpty }
  }

  private func report(_ commit: Commit, to target: Target?) throws {
    let entry: Touched? = target.flatMap { touched[Key($0.list)] }
    guard entry != nil || reportsEveryList else { return }
    if entry?.isQuery == true {
      (receipt.reportBytes, receipt.queryItemCount) = (followed.reportBytes, followed.itemCount)
    }
    struct TooLarge: Error {}
    // The size of the items that a change only passes on, as of a section that moves, is not known until they are read.
    func changes(to targets: [Target]) throws -> [ListChange] {
      try session.changes(by: commit, to: targets) { edit in
        if case .witness = edit { receipt.reportBytes += edit.byteCount }
        guard !receipt.isTooLargeToReport else { throw TooLarge() }
        return edit
      }
    }
    guard !receipt.isTooLargeToReport else { return }
    do {
      if reportsEveryList {
        receipt.changesOfLists = try changes(to: changed.map { Target(list: $0.rows.name) })
      } else if let target {
        receipt.change = try changes(to: [target]).first ?? changes(to: [Target(list: target.list)]).first
      }
    } catch is TooLarge {}
  }

  private func complete(_ commit: Commit) throws {
    let lists: [Session.List] = changed + changedQueries
    for list in lists { try list.rows.saveLayout(list.editor.layout) }
    try session.nodes.save()
    try session.ids.save()
    try session.listTable.advanceHead(
      from: session.head.cursor.revision, whichChanged: session.listsChangedByHead(), to: lists.map { $0.rows })
    try writeBookmarks(at: commit.revision)
    base.mark = try session.feed.trim(
      to: base.retention, base: base.mark,
      head: FeedTable.Mark(cursor: commit.info.cursor, totalBytes: commit.totalBytes))
    if place.isLast {
      try session.commit()
      session.fileConnection?.lock?.announce(commit, after: receipt.cursor, isAbridged: isAbridged)
    }
    isSettled = true
    session.didCommit(commit, base: base)
    receipt.entry = (commit, receipt.cursor)
    receipt.cursor = commit.info.cursor
  }

  private func writeBookmarks(at revision: Int) throws {
    for (name, value) in bookmarks { try session.bookmarks.set(name.text, to: value) }
    for (name, value) in lateBookmarks { try session.bookmarks.set(name, to: value(revision)) }
  }
}
