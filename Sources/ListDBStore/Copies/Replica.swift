/// Keeps an exact copy of another store's lists from the lines of its `listdb tail --json --snapshot`.
///
/// The source's cursor is saved in the same transaction as each commit, so a restart, or a line that is delivered
/// twice, loses and repeats nothing. A missing line throws ``ListDBError/Code/gap``. One thread may use it at a time.
///
/// The copied lists are read-only until ``ListWriter/detach(_:)``. A feed that would overwrite one of the store's own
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
  /// What an error calls the replica's `name`.
  package var nameOption: String = "name"
  private let store: ListStore
  private let name: String
  /// The lines so far of a commit that spans lists.
  private var parts: [FeedLine] = []
  /// Whether the lines are from before the source was last replaced, as when a log is read again from its start.
  private var isOutdated: Bool = false
  /// The copies that the open transaction makes the store's own.
  private var released: [String] = []

  /// A replica that writes to `store`. Feeds from several sources need a `name` each.
  public init(store: ListStore, name: String = "default") {
    self.store = store
    self.name = name
  }

  /// The source's cursor up to which the copy is complete, or `nil` if it needs a snapshot, as a new one does.
  public func cursor() throws -> Cursor? { try savedProgress().flatMap { $0.needsSnapshot ? nil : $0.cursor } }

  /// Which store the copies are of.
  package func source() throws -> FeedSource { try savedProgress()?.source ?? FeedSource() }

  /// The names of its copies.
  package func lists() throws -> [Key] {
    try store.read { try $0.copyMarks(by: name) }.filter { !$0.mark.isReleased }.map { Key($0.list) }
  }

  /// Applies the lines that `source` returns until it returns no bytes, and calls `didCommit` after each commit.
  ///
  /// It throws if there is no line at all, or if they end within a commit, since whatever made them has then failed.
  public func replay(source: @escaping () throws -> [UInt8], didCommit: (Cursor, Receipt) throws -> Void = { _, _ in })
    throws
  {
    if let listName { try Limits.check(listName: listName) }
    let reader: ByteReader = ByteReader(source: source)
    guard try reader.skipSpace() != nil else { throw Replica.emptyFeed }
    parts = []
    while let line = try FeedLine(from: reader) {
      if let receipt = try atLine(line.line, { try accept(line) }) { try didCommit(line.cursor, receipt) }
    }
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
  ///   - willCopy: Runs at the start of each commit.
  /// - Throws: ``ListDBError``, or what `willCopy` throws.
  package func copy(
    _ entries: [FeedEntry], seemsSameSource: Bool, willCopy: (_ number: Int, ListWriter) throws -> Void
  ) throws {
    var progress: ReplicaProgress?
    released = []
    try store.commitGroup(count: entries.count) { number, writer in
      try willCopy(number, writer)
      if number == 0 { progress = try ReplicaProgress(named: name, in: writer) }
      let line: FeedLine = entries[number].lastLine
      if entries[number].isSnapshot {
        try keepAuthor(of: line, in: writer)
        let isSameSource: Bool? = progress?.source.isSame(as: line.source) ?? seemsSameSource
        try applySnapshot(of: line, isSameSource: isSameSource, to: &progress, in: writer)
      } else if try !change(line, parts: entries[number].lines, from: &progress, in: writer) {
        throw gap(progress, "revision \(line.cursor.revision) does not follow it")
      }
      progress?.advance(to: line)
      if number == entries.count - 1 { try progress?.save(as: name, in: writer) }
    }
    if entries.last?.isSnapshot == true { didStart() }
  }

  private func savedProgress() throws -> ReplicaProgress? {
    try store.read { try ReplicaProgress(named: name, in: $0) }
  }

  private func accept(_ line: FeedLine) throws -> Receipt? {
    let fields: Fields = line.contents.fields
    guard fields["target"] == nil, fields["total"] == nil else {
      throw ListDBError(
        .invalidInput, "this is the feed of a section, slice or window; a copy needs the feed of whole lists")
    }
    switch line.type {
    case "ready", "reset":
      (parts, released) = ([], [])
      let receipt: Receipt? = try commit(line) { try start(line, from: &$0, in: $1) }
      didStart()
      return receipt
    case "change":
      guard !isOutdated else { return nil }
      let part: Int = try fields.int("part") ?? 0
      if let first = parts.first, first.cursor.revision != line.cursor.revision {
        if line.cursor.revision < first.cursor.revision { return nil }
        parts = []
      }
      if part == parts.count { parts.append(line) }
      guard try fields.bool("last") ?? true else { return nil }
      let whole: [FeedLine] = exchange(&parts, with: [])
      return try commit(line) { try change(line, parts: whole.count == part + 1 ? whole : nil, from: &$0, in: $1) }
    default:
      return nil
    }
  }

  /// Called after a feed's first line, or a snapshot, is committed.
  private func didStart() {
    // It holds for one start, so that a replica which runs on is guarded again.
    allowsNewSource = false
    for list in released { didRelease?(list) }
  }

  /// `body` returns whether it used the line. The cursor is read under the lock, in case two replicas race.
  private func commit(_ line: FeedLine, _ body: (inout ReplicaProgress?, ListWriter) throws -> Bool) throws -> Receipt?
  {
    var isUsed: Bool = false
    let receipt: Receipt = try store.commit { writer in
      var progress: ReplicaProgress? = try .init(named: name, in: writer)
      try progress.map(requireSameListName)
      isUsed = try body(&progress, writer)
      guard isUsed else { return }
      progress?.advance(to: line)
      try progress?.save(as: name, in: writer)
    }
    return isUsed ? receipt : nil
  }

  /// Takes a `ready` or `reset` line: passes it over, goes on from it, or applies its snapshot.
  private func start(_ line: FeedLine, from progress: inout ReplicaProgress?, in writer: ListWriter) throws -> Bool {
    // A feed that has brought no list, as after a mistyped name, holds the replica to nothing.
    if try progress?.list != line.list && writer.copyMarks(by: name).isEmpty { progress = nil }
    try requireSameList(in: line, as: progress)
    isOutdated = false
    // No other store has the copy's cursor, so a feed that starts there is the source's, whatever it says.
    let isAtCursor: Bool = line.cursor == progress?.cursor
    let isSameSource: Bool? = isAtCursor ? true : progress?.source.isSame(as: line.source)
    if let saved = progress, isSameSource != false {
      isOutdated = line.time < saved.rewound
      if try isOutdated || saved.willBeReached(from: line) { return false }
      if isAtCursor && !saved.needsSnapshot {
        progress?.source = line.source
        return line.source != saved.source
      }
    }
    guard line.snapshots != nil || (progress == nil && line.cursor.revision == 0) else {
      if isSameSource == false && !allowsNewSource { throw otherSource(line, than: progress, isCertain: true) }
      throw gap(progress, "the feed starts after revision \(line.cursor.revision) without a snapshot")
    }
    let goesBack: Bool = line.cursor.revision <= progress?.cursor.revision ?? -1
    try applySnapshot(of: line, isSameSource: isSameSource, to: &progress, in: writer)
    if goesBack { progress?.rewound = line.time }
    return true
  }

  /// `isSameSource` is `nil` if that cannot be told.
  private func applySnapshot(
    of line: FeedLine, isSameSource: Bool?, to progress: inout ReplicaProgress?, in writer: ListWriter
  )
    throws
  {
    let isNewSource: Bool = try isSameSource != true && !writer.copyMarks(by: name).isEmpty
    guard !isNewSource || allowsNewSource else {
      throw otherSource(line, than: progress, isCertain: isSameSource != nil)
    }
    progress = ReplicaProgress(
      cursor: line.cursor, rewound: progress?.rewound ?? "", list: try line.list,
      listName: listName.map(Key.init), source: line.source)
    released = try copies(from: line.source, in: writer).applySnapshot(of: line, isNewSource: isNewSource)
  }

  private func change(
    _ line: FeedLine, parts: [FeedLine]?, from progress: inout ReplicaProgress?, in writer: ListWriter
  )
    throws -> Bool
  {
    let revision: Int = line.cursor.revision
    guard let saved = progress else { throw gap(nil, "the feed has no first line") }
    guard revision != saved.cursor.revision || line.cursor == saved.cursor else {
      throw gap(saved, "the source has been replaced")
    }
    guard revision > saved.cursor.revision else { return false }
    guard !saved.needsSnapshot else { throw gap(saved, "has had a list detached or been recovered since") }
    let after: Int = try line.contents.fields.int("after") ?? revision - 1
    guard after <= saved.cursor.revision else { throw gap(saved, "this line follows revision \(after)") }
    guard let parts else { throw gap(saved, "a line of revision \(revision) is missing") }
    try keepAuthor(of: line, in: writer)
    let lists: CopiedLists = copies(from: saved.source, in: writer)
    for part in parts { try lists.follow(part.contents) }
    return true
  }

  private func copies(from source: FeedSource, in writer: ListWriter) -> CopiedLists {
    CopiedLists(
      writer: writer, mark: CopyMark(replica: name, source: describe(source)), listName: listName.map(Key.init),
      takesOthersCopies: allowsNewSource, remedy: newSourceRemedy)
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

  fileprivate mutating func advance(to line: FeedLine) { (cursor, time) = (line.cursor, line.time) }
}
