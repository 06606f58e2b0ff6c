#if canImport(FoundationEssentials)
  import FoundationEssentials
#else
  import Foundation
#endif

/// Keeps an exact copy of another store's lists from the lines of its `listdb tail --json --snapshot`.
///
/// The source's cursor is saved in the same transaction as each commit, so a restart, or a line that is delivered
/// twice, loses and repeats nothing. A missing line throws ``ListDBError/Code/gap``. One thread may use it at a time.
///
/// The copied lists are read-only, unless ``isEditable`` is set or until ``ListWriter/detach(_:)``. A feed that would overwrite one of the store's own
/// lists, or that is of another store than before, throws ``ListDBError/Code/conflict`` and changes nothing.
///
/// ```swift
/// let replica = Replica(store: try ListStore(path: "copy.db"))
/// try replica.replay(source: { Array(FileHandle.standardInput.availableData) })
/// ```
public final class Replica {
  /// Whether the next snapshot may be of another store than the copies came from. It replaces the copies that it has,
  /// and the others become the store's own.
  public var allowsNewSource: Bool = false
  /// Whether the next lines make the copies editable, which they then stay. Their edits wait in an outbox, for ``outbox(limit:)`` to hand
  /// out and a ``ListHome`` to merge.
  public var isEditable: Bool
  /// The name that the list has in the copy, if not its own. The feed must then be of one list.
  public var listName: String?
  /// Whether a copied commit has the author that it has at the source, and not the store's. A snapshot has the store's.
  public var keepsAuthors: Bool = true
  /// Called after a snapshot, with each copy that it lacked and that has become the store's own.
  package var didRelease: ((_ list: String) -> Void)?
  /// What to call the source, if not by the location in its feed.
  package var sourceName: String?
  /// How an error tells its reader to set ``allowsNewSource``.
  package var newSourceRemedy: String = "set allowsNewSource"
  /// How an error tells its reader to call ``share(_:)``.
  package var sharingRemedy: String = "Replica.share"
  /// What an error calls the replica's `name`.
  package var nameOption: String = "name"
  let store: ListStore
  let name: String
  let runner: IntakeRunner
  /// The commits that have been read, while more lines are there to be read at once.
  private var queue: [IntakeRunner.Delivery] = []
  /// The lines so far of a commit that spans lists.
  private var parts: [FeedLine] = []
  /// Whether the lines are to be passed over: they are from before the source was last replaced, as when a log is read again
  /// from its start, or only a snapshot can help.
  private var isOutdated: Bool = false
  /// The copies that the open transaction makes the store's own.
  private var released: [String] = []

  private static let queueLimit: Int = 20_000

  /// A replica that writes to `store`. Feeds from several sources need a `name` each.
  public init(store: ListStore, name: String = "default", isEditable: Bool = false) {
    (self.store, self.name, self.isEditable) = (store, name, isEditable)
    runner = IntakeRunner(store: store, name: name)
  }

  /// The source's cursor up to which the copy is complete, or `nil` if it needs a snapshot, as a new one does.
  public func cursor() throws -> Cursor? { try savedProgress().flatMap { $0.needsSnapshot ? nil : $0.cursor } }

  /// Whether edits waited when it last took in a line.
  package var hasWaitingEdits: Bool { runner.waitingBytes != nil }

  /// Which store the copies are of.
  package func source() throws -> FeedSource { try savedProgress()?.source ?? FeedSource() }

  /// The names of its copies.
  package func lists() throws -> [Key] {
    try store.read { try $0.copyMarks(by: name) }.filter { !$0.mark.isReleased }.map { Key($0.list) }
  }

  /// Takes in what ``ListHome/news(after:)`` has given. It is safe to repeat.
  public func take(_ news: Data) throws {
    var bytes: [UInt8] = Array(news)
    try replay { exchange(&bytes, with: []) }
  }

  /// Applies the lines that `source` returns until it returns no bytes, and calls `didCommit` after each commit. While edits wait,
  /// the commits that it returns together are taken in as one.
  ///
  /// It throws if there is no line at all, or if they end within a commit, since whatever made them has then failed.
  public func replay(source: @escaping () throws -> [UInt8], didCommit: (Cursor, Receipt) throws -> Void = { _, _ in })
    throws
  {
    if let listName { try Limits.check(listName: listName) }
    let reader: ByteReader = ByteReader(source: source)
    guard try reader.skipSpace() != nil else { throw Replica.emptyFeed }
    (parts, queue) = ([], [])
    let reading: Result<Void, any Error> = .init {
      while let line = try FeedLine(from: reader) {
        try atLine(line.line) { try accept(line, didCommit) }
        if !reader.hasWholeLine || queue.count == Self.queueLimit { try flush(didCommit) }
      }
    }
    // What came before a bad line is kept.
    try flush(didCommit)
    try reading.get()
    guard let unfinished = parts.first?.cursor.revision, try unfinished > cursor()?.revision ?? 0 else { return }
    throw ListDBError(.gap, "the feed ended in the middle of revision \(unfinished), which is left for the next run")
  }

  package static var emptyFeed: ListDBError {
    ListDBError(
      .invalidInput, "the feed is empty, though tail always prints a first line; whatever sends it has failed")
  }

  /// Copies entries that the caller has put in order, as one group of commits. A snapshot is taken whatever its cursor.
  ///
  /// - Parameters:
  ///   - entries: The snapshot, or the commits.
  ///   - seemsSameSource: What to go by if the copy or the snapshot does not say which store it is of.
  ///   - willCopy: Runs before each entry is copied, and again if that is tried another way.
  /// - Throws: ``ListDBError``, or what `willCopy` throws.
  package func copy(
    _ entries: [FeedEntry], seemsSameSource: Bool, willCopy: @escaping (_ number: Int, ListWriter) throws -> Void
  ) throws {
    released = []
    let deliveries: [IntakeRunner.Delivery] = entries.enumerated().map { number, entry in
      delivery(of: entry.lines, endingWith: entry.lastLine) { [self] progress, intake in
        try willCopy(number, intake.writer)
        let line: FeedLine = entry.lastLine
        if entry.isSnapshot {
          try keepAuthor(of: line, in: intake.writer)
          let isSameSource: Bool? = progress?.source.isSame(as: line.source) ?? seemsSameSource
          try applySnapshot(of: line, isSameSource: isSameSource, to: &progress, in: intake)
        } else if try !change(line, parts: entry.lines, from: &progress, in: intake) {
          throw gap(progress, "revision \(line.cursor.revision) does not follow it")
        }
        return true
      }
    }
    try runner.run(deliveries, asGroup: true)
    if entries.last?.isSnapshot == true { didStart() }
  }

  private func savedProgress() throws -> ReplicaProgress? {
    try store.read { try ReplicaProgress(named: name, in: $0) }
  }

  private func accept(_ line: FeedLine, _ report: IntakeRunner.Report) throws {
    let fields: Fields = line.contents.fields
    guard fields["target"] == nil, fields["total"] == nil else {
      throw ListDBError(
        .invalidInput, "this is the feed of a section, slice or window; a copy needs the feed of whole lists")
    }
    switch line.type {
    case "ready", "reset":
      (parts, released) = ([], [])
      try flush(report)
      enqueue([line], endingWith: line) { [self] progress, intake in
        let isUsed: Bool = try start(line, from: &progress, in: intake)
        if !isOutdated { try noteHome(of: line, in: intake) }
        return isUsed
      }
      try flush(report)
      didStart()
    case "change":
      guard !isOutdated else { return }
      let part: Int = try fields.int("part") ?? 0
      if let first = parts.first, first.cursor.revision != line.cursor.revision {
        if line.cursor.revision < first.cursor.revision { return }
        parts = []
      }
      if part == parts.count { parts.append(line) }
      guard try fields.bool("last") ?? true else { return }
      let whole: [FeedLine] = exchange(&parts, with: [])
      enqueue(whole, endingWith: line) { [self] in
        try change(line, parts: whole.count == part + 1 ? whole : nil, from: &$0, in: $1)
      }
    default: break
    }
  }

  /// Called after a feed's first line, or a snapshot, is committed.
  private func didStart() {
    // It holds for one start, so that a replica which runs on is guarded again.
    allowsNewSource = false
    for list in released { didRelease?(list) }
  }

  private typealias Taking = (inout ReplicaProgress?, Intake) throws -> Bool

  private func delivery(of lines: [FeedLine], endingWith last: FeedLine, _ take: @escaping Taking)
    -> IntakeRunner.Delivery
  {
    IntakeRunner.Delivery(line: last, itemCount: lines.reduce(0) { $0 + $1.contents.itemCount }, take: take)
  }

  private func enqueue(_ lines: [FeedLine], endingWith last: FeedLine, _ take: @escaping Taking) {
    queue.append(
      delivery(of: lines, endingWith: last) { [self] progress, intake in
        try progress.map(requireSameListName)
        return try take(&progress, intake)
      })
  }

  private func flush(_ report: IntakeRunner.Report) throws {
    try runner.run(exchange(&queue, with: []), report: report)
  }

  /// Takes from a feed's first line what an outbox has to know of its home.
  private func noteHome(of line: FeedLine, in intake: Intake) throws {
    guard isEditable || intake.state != nil else { return }
    guard listName == nil else {
      throw ListDBError(.invalidInput, "a copy that is kept under another name cannot be edited")
    }
    guard line.source.id != nil else {
      throw ListDBError(.invalidInput, "this feed is of a version before 2.0.0, which cannot merge a copy's edits")
    }
    var state: OutboxState = intake.state ?? OutboxState()
    (state.isEditable, state.lists) = (
      true, try line.list.map { [$0] } ?? line.only.map { $0.sorted { $0.text < $1.text } }
    )
    state.sourceName = describe(line.source)
    intake.state = state
  }

  /// Takes a `ready` or `reset` line: passes it over, goes on from it, or applies its snapshot.
  private func start(_ line: FeedLine, from progress: inout ReplicaProgress?, in intake: Intake) throws -> Bool {
    // A feed that has brought no list, as after a mistyped name, holds the replica to nothing.
    if try progress?.list != line.list && intake.writer.copyMarks(by: name).isEmpty { progress = nil }
    try requireSameList(in: line, as: progress)
    isOutdated = false
    // No other store has the copy's cursor, so a feed that starts there is the source's, whatever it says.
    let isAtCursor: Bool = line.cursor == progress?.cursor
    let isSameSource: Bool? = isAtCursor ? true : progress?.source.isSame(as: line.source)
    if let saved = progress, isSameSource != false {
      isOutdated = line.time < saved.rewound
      if !isOutdated && line.only != saved.only && line.snapshots == nil {
        // The source publishes other lists now. Their contents come with the snapshot that the next call asks for.
        progress?.needsSnapshot = true
        isOutdated = true
        return line.cursor == saved.cursor
      }
      if try isOutdated || saved.willBeReached(from: line) { return false }
      if isAtCursor && !saved.needsSnapshot && line.only == saved.only {
        progress?.source = line.source
        return line.source != saved.source
      }
    }
    guard line.snapshots != nil || (progress == nil && line.cursor.revision == 0) else {
      if isSameSource == false && !allowsNewSource { throw otherSource(line, than: progress, isCertain: true) }
      throw gap(progress, "the feed starts after revision \(line.cursor.revision) without a snapshot")
    }
    let goesBack: Bool = line.cursor.revision <= progress?.cursor.revision ?? -1
    try applySnapshot(of: line, isSameSource: isSameSource, to: &progress, in: intake)
    if goesBack { progress?.rewound = line.time }
    return true
  }

  /// `isSameSource` is `nil` if that cannot be told.
  private func applySnapshot(
    of line: FeedLine, isSameSource: Bool?, to progress: inout ReplicaProgress?, in intake: Intake
  )
    throws
  {
    let isNewSource: Bool =
      try isSameSource != true && intake.state?.base != OutboxState.noBase && !intake.writer.copyMarks(by: name).isEmpty
    guard !isNewSource || allowsNewSource else {
      throw otherSource(line, than: progress, isCertain: isSameSource != nil)
    }
    progress = ReplicaProgress(
      cursor: line.cursor, rewound: progress?.rewound ?? "", list: try line.list,
      listName: listName.map(Key.init), source: line.source, only: line.only)
    released = try intake.applySnapshot(
      of: line, isNewSource: isNewSource, with: copies(from: line.source, in: intake))
  }

  private func change(
    _ line: FeedLine, parts: [FeedLine]?, from progress: inout ReplicaProgress?, in intake: Intake
  )
    throws -> Bool
  {
    let revision: Int = line.cursor.revision
    guard let saved = progress else { throw gap(nil, "the feed has no first line") }
    guard revision != saved.cursor.revision || line.cursor == saved.cursor else {
      throw gap(saved, "the source has been replaced")
    }
    let after: Int = try line.contents.fields.int("after") ?? revision - 1
    let turn: Turn = .init(of: revision, following: Turn.Place(after), whenAt: Turn.Place(saved.cursor.revision))
    guard turn != .past else { return false }
    guard !saved.needsSnapshot else { throw gap(saved, "has had a list detached or been recovered since") }
    guard turn == .due else { throw gap(saved, "this line follows revision \(after)") }
    guard let parts else { throw gap(saved, "a line of revision \(revision) is missing") }
    let confirmsOwnEdit: Bool = try intake.follow(parts, with: copies(from: saved.source, in: intake))
    if !confirmsOwnEdit { try keepAuthor(of: line, in: intake.writer) }
    return true
  }

  private func copies(from source: FeedSource, in intake: Intake) -> CopiedLists {
    CopiedLists(
      writer: intake.writer, mark: CopyMark(replica: name, source: describe(source)), listName: listName.map(Key.init),
      takesOthersCopies: allowsNewSource, remedy: newSourceRemedy,
      isEditable: isEditable || intake.state?.isEditable == true, sharingRemedy: sharingRemedy)
  }

  private func keepAuthor(of line: FeedLine, in writer: ListWriter) throws {
    guard keepsAuthors, let author = try line.contents.fields.string("author"), !author.isEmpty else { return }
    try writer.setAuthor(author)
  }

  // MARK: Refusals

  private func describe(_ source: FeedSource) -> String {
    sourceName ?? source.location.map(quoted) ?? "the feed \(quoted(name))"
  }

  private func requireSameList(in line: FeedLine, as saved: ReplicaProgress?) throws {
    let list: Key? = try line.list
    guard listName == nil || list != nil else {
      throw ListDBError(.invalidInput, "this is the feed of every list, and only one list can be given another name")
    }
    guard let saved, saved.list != list else { return }
    func text(_ list: Key?) -> String { list.map { quoted($0.text) } ?? "every list" }
    throw ListDBError(
      .invalidInput,
      "this is the feed of \(text(list)), but the saved cursor is for \(text(saved.list)); give each feed its own \(nameOption)"
    )
  }

  private func requireSameListName(as saved: ReplicaProgress) throws {
    guard saved.listName != listName.map(Key.init) else { return }
    let place: String = saved.listName.map { "as \(quoted($0.text))" } ?? "under its own name"
    throw ListDBError(
      .invalidInput, "the saved cursor is for a copy that is kept \(place); give each copy its own \(nameOption)")
  }

  private func otherSource(_ line: FeedLine, than saved: ReplicaProgress?, isCertain: Bool) -> ListDBError {
    let former: String = saved?.source.location.map { ", \(quoted($0))" } ?? ""
    let verdict: String =
      isCertain
      ? "is another store than"
      : "does not go on from the copy, and a version before 2.0.0 left no way to tell if it is"
    return ListDBError(
      .conflict,
      "\(describe(line.source)) \(verdict) the one that the copies came from\(former); to copy from it all the same, \(newSourceRemedy)"
    )
  }

  private func gap(_ progress: ReplicaProgress?, _ reason: String) -> ListDBError {
    let state: String = progress.map { "the copy is at revision \($0.cursor.revision)" } ?? "the copy is new"
    let remedy: String = progress.map { "--from \($0.cursor) --snapshot" } ?? "--snapshot"
    return ListDBError(.gap, "there is a gap in the feed: \(state), and \(reason); run tail with \(remedy)")
  }
}

extension ReplicaProgress {
  /// Whether a feed that starts before the cursor will come up to it: it is an old one that is read again, or its
  /// source is no further back than the copy. Otherwise the source has gone back, and the copy must too.
  fileprivate func willBeReached(from start: FeedLine) throws -> Bool {
    let latest: Int = try start.contents.fields.int("latest") ?? .max
    guard start.cursor.revision < cursor.revision, !needsSnapshot else { return false }
    return start.time <= time || (start.type == "ready" && latest >= cursor.revision)
  }

  mutating func advance(to line: FeedLine) { (cursor, time) = (line.cursor, line.time) }
}
