/// Commits a replica's lines in the cheapest way that the edits in its outbox allow.
///
/// | What waits | How |
/// |---|---|
/// | Nothing | Each commit is copied as one |
/// | Much | The lines that have come together are one commit. If they keep clear of the edits, they are deferred |
/// | Otherwise | They are one commit, by a ``Rebase``. That has a dry run first, so that only its net change is made |
final class IntakeRunner {
  /// A commit or a first line. `take` returns whether it had use for it, and may be run several times.
  struct Delivery {
    let line: FeedLine
    let itemCount: Int
    let take: (inout ReplicaProgress?, Intake) throws -> Bool
  }

  /// Called with the last line that a transaction has used.
  typealias Report = (Cursor, Receipt) throws -> Void

  /// Below so many bytes of waiting edits, a rebase costs about what keeping an overlay does.
  var deferralThreshold: Int = 16 << 10
  private let store: ListStore
  private let name: String
  /// As of the last transaction. `nil` if no edits lay on top of the lists.
  private(set) var waitingBytes: Int?
  private var overlay: Overlay?

  /// Past these, a dry run's changes would be too many to hold, and the rebase is committed as it is made.
  private static let dryRunItems: Int = 20_000
  private static let dryRunBytes: Int = 8 << 20

  init(store: ListStore, name: String) { (self.store, self.name) = (store, name) }

  /// With `asGroup`, commits that are copied one by one share an SQLite transaction, and are not reported.
  func run(_ deliveries: [Delivery], asGroup: Bool = false, report: Report = { _, _ in }) throws {
    var rest: ArraySlice<Delivery> = deliveries[...]
    do {
      if asGroup, waitingBytes == nil { return try commitGroup(deliveries) }
      while waitingBytes == nil, !rest.isEmpty {
        try commit(rest.prefix(1), .expectingNone, report)
        rest.removeFirst()
      }
    } catch is Intake.EditsWait {}
    try runUnderEdits(rest, report)
  }

  private func runUnderEdits(_ deliveries: ArraySlice<Delivery>, _ report: Report) throws {
    guard !deliveries.isEmpty else { return }
    do {
      do {
        guard waitingBytes ?? .max >= deferralThreshold else { throw Intake.NeedsRebase() }
        try commit(deliveries, .deferring(known: exchange(&overlay, with: nil)), report)
      } catch is Intake.NeedsRebase {
        try rebase(deliveries, report)
      }
    } catch let error as ListDBError where deliveries.count > 1 && !error.isAboutStore {
      // The commits before a bad line are still to be taken.
      try runUnderEdits(deliveries.prefix(deliveries.count / 2), report)
      try runUnderEdits(deliveries.dropFirst(deliveries.count / 2), report)
    } catch let misfit as Rebase.Misfit {
      try store.write { try $0.requireSnapshot(for: name) }
      throw ListDBError(
        .gap, "the copy needs a snapshot, since its edits cannot be taken back: \(misfit.cause.message)")
    }
  }

  private func commit(_ deliveries: ArraySlice<Delivery>, _ mode: Intake.Mode, _ report: Report) throws {
    let (outcome, receipt): (Outcome, Receipt) = try store.transact { try take(deliveries, mode, in: $0) }
    try conclude(outcome, receipt, report)
  }

  private func commitGroup(_ deliveries: [Delivery]) throws {
    var progress: ReplicaProgress?
    try store.commitGroup(count: deliveries.count) { number, writer in
      let intake: Intake = try .init(for: name, .expectingNone, in: writer)
      if number == 0 { progress = try ReplicaProgress(named: name, in: writer) }
      _ = try deliveries[number].take(&progress, intake)
      progress?.advance(to: deliveries[number].line)
      try progress.map(intake.finish)
      if number == deliveries.count - 1 { try progress?.save(as: name, in: writer) }
    }
  }

  /// Rebases in a dry run, and then commits only the net change. Without a usable dry run, it commits the rebase itself.
  ///
  /// Change sets would be the same without the dry run. But a row that leaves and comes back would drop out of an unnamed slice at
  /// whose edge it stands, and the history would get every waiting edit again with each commit of the home's.
  private func rebase(_ deliveries: ArraySlice<Delivery>, _ report: Report) throws {
    let dryRun: DryRun? = try rebaseInDryRun(deliveries)
    let (outcome, receipt): (Outcome, Receipt) = try store.transact { writer in
      guard let dryRun, try dryRun.copyVersion == copyVersion(in: writer) else {
        return try take(deliveries, .rebasing, in: writer)
      }
      let transaction: Transaction = writer.transaction
      (transaction.isFromElsewhere, transaction.mayEditCopies) = (true, true)
      for change in dryRun.changes {
        try writer.edit(change.target.list) { try $0.follow(.reading(change.json)) }
      }
      (transaction.author, transaction.bookmarks) = (dryRun.author, dryRun.bookmarks)
      return dryRun.outcome
    }
    try conclude(outcome, receipt, report)
  }

  /// `nil` if its net change is too large, or it renames something or changes the catalog, which no change set expresses.
  private func rebaseInDryRun(_ deliveries: ArraySlice<Delivery>) throws -> DryRun? {
    guard deliveries.reduce(0, { $0 + $1.itemCount }) <= Self.dryRunItems, waitingBytes ?? 0 <= Self.dryRunBytes
    else { return nil }
    var (dryRun, copies): (DryRun?, Set<Key>) = (nil, [])
    let receipt: Receipt = try store.commit(dryRun: true) { writer in
      let before: [JSON?] = try copyVersion(in: writer)
      let outcome: Outcome = try take(deliveries, .rebasing, in: writer)
      guard
        try !writer.transaction.hasChangedCatalog
          && writer.session().renameTable.renames(after: writer.revision).isEmpty
      else { return }
      writer.reportEveryList()
      copies = Set(writer.editedLists)
      dryRun = DryRun(
        copyVersion: before, outcome: outcome, author: writer.transaction.author,
        bookmarks: writer.transaction.bookmarks)
    }
    dryRun?.changes = receipt.changesOfLists.filter { !$0.isEmpty && copies.contains(Key($0.target.list)) }
    return receipt.isTooLargeToReport ? nil : dryRun
  }

  /// The cursor is read under the lock, in case two replicas race.
  private func take(_ deliveries: ArraySlice<Delivery>, _ mode: Intake.Mode, in writer: ListWriter) throws -> Outcome {
    let intake: Intake = try .init(for: name, mode, in: writer)
    if case .deferring = mode, intake.hasEditsOnTop, intake.waitingBytes < deferralThreshold {
      throw Intake.NeedsRebase()
    }
    var (progress, cursor): (ReplicaProgress?, Cursor?) = (try ReplicaProgress(named: name, in: writer), nil)
    for delivery in deliveries where try atLine(delivery.line.line, { try delivery.take(&progress, intake) }) {
      progress?.advance(to: delivery.line)
      cursor = delivery.line.cursor
    }
    if cursor != nil { try progress?.save(as: name, in: writer) }
    try progress.map(intake.finish)
    return Outcome(
      cursor: cursor, waitingBytes: intake.hasEditsOnTop ? intake.waitingBytes : nil,
      overlay: intake.overlay ?? mode.overlay)
  }

  private func conclude(_ outcome: Outcome, _ receipt: Receipt, _ report: Report) throws {
    (waitingBytes, overlay) = (outcome.waitingBytes, outcome.overlay)
    if let cursor = outcome.cursor { try report(cursor, receipt) }
  }

  /// The copies and their outbox are the same for as long as this is.
  private func copyVersion(in writer: ListWriter) throws -> [JSON?] {
    try [
      writer.bookmark(ReplicaProgress.bookmarkPrefix + name), writer.bookmark(OutboxState.bookmarkPrefix + name),
      writer.session().outbox(of: name).last().map { JSON(string: $0.digest) },
    ]
  }

  private struct Outcome {
    /// That of the last line that was used.
    let cursor: Cursor?
    let waitingBytes: Int?
    let overlay: Overlay?
  }

  private struct DryRun {
    let copyVersion: [JSON?]
    let outcome: Outcome
    let author: String
    let bookmarks: PendingBookmarks
    var changes: [ListChange] = []
  }
}

extension Intake.Mode {
  fileprivate var overlay: Overlay? { if case .deferring(let known) = self { known } else { nil } }
}
