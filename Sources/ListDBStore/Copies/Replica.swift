/// Keeps an exact copy of another store's lists from the lines of its `listdb tail --json --snapshot`.
///
/// The source's cursor is saved in the same transaction as each commit, so a restart, or a line that is delivered
/// twice, loses and repeats nothing. A missing line throws ``ListDBError/Code/gap``. One thread may use it at a time.
///
/// ```swift
/// let replica = Replica(store: try ListStore(path: "copy.db"))
/// try replica.replay(source: { Array(FileHandle.standardInput.availableData) })
/// ```
public final class Replica {
  /// Whether a snapshot of an empty store that the copy did not come from may drop the copy's lists.
  ///
  /// That is what a mistyped path gives, so by default it throws ``ListDBError/Code/conflict`` and changes nothing.
  public var allowsEmptySource: Bool = false
  /// Called after a snapshot has overwritten edits that were made in the copy, with the names of those lists.
  public var didOverwriteEdits: ((_ lists: [String]) -> Void)?
  /// The name that the list has in the copy, if not its own. The feed must then be of one list.
  public var listName: String?
  /// Whether a copied commit has the author that it has at the source, and not the store's. A snapshot has the store's.
  public var keepsAuthors: Bool = true
  /// How the error tells its reader to set ``allowsEmptySource``.
  package var emptySourceRemedy: String = "set allowsEmptySource"
  /// What an error calls the replica's `name`.
  package var nameOption: String = "name"
  /// The error's code for a commit of a list that was edited in the copy.
  package var editedCode: ListDBError.Code = .conflict
  private let store: ListStore
  private let name: String
  /// The lines so far of a commit that spans lists.
  private var parts: [FeedLine] = []
  /// Whether the lines are from before the source was last replaced, as when a log is read again from its start.
  private var isOutdated: Bool = false

  /// A replica that writes to `store`. Feeds from several sources need a `name` each.
  public init(store: ListStore, name: String = "default") {
    self.store = store
    self.name = name
  }

  /// The source's cursor up to which the copy is complete, or `nil` before the first line.
  public func cursor() throws -> Cursor? { try store.read { try ReplicaProgress(named: name, in: $0) }?.cursor }

  /// Where the source's feed is to start. It is a bare revision if the copy needs a snapshot, being new or edited.
  package func start() throws -> Cursor {
    try store.read { reader in
      guard let saved = try ReplicaProgress(named: name, in: reader) else { return Cursor(revision: 0) }
      let isEdited: Bool = try saved.revisions.keys.contains { try saved.isEdited($0, in: reader) }
      return isEdited ? Cursor(revision: saved.cursor.revision) : saved.cursor
    }
  }

  /// The lists that the replica of a name has copied into a store, and that nobody has edited since.
  package static func exactCopies(by name: String, in reader: ListReader) throws -> [Key] {
    guard let saved = try ReplicaProgress(named: name, in: reader) else { return [] }
    return try saved.revisions.keys.filter { try !saved.isEdited($0, in: reader) }
  }

  /// The names of a store's replicas that begin so, without that beginning.
  package static func names(withPrefix prefix: String, in reader: ListReader) throws -> [String] {
    try reader.bookmarks(withPrefix: ReplicaProgress.bookmark(prefix)).map(\.name)
  }

  /// Applies the lines that `source` returns until it returns no bytes, and calls `didCommit` after each commit.
  ///
  /// A commit whose lines have not all come by then is left for the next run.
  public func replay(source: @escaping () throws -> [UInt8], didCommit: (Cursor, Receipt) throws -> Void = { _, _ in })
    throws
  {
    if let listName { try Limits.check(listName: listName) }
    let reader: ByteReader = ByteReader(source: source)
    parts = []
    while let line = try FeedLine(from: reader) {
      if let receipt = try atLine(line.line, { try accept(line) }) { try didCommit(line.cursor, receipt) }
    }
  }

  /// Copies entries that the caller has put in order, as one group of commits. A snapshot is taken whatever its cursor.
  /// `willCopy` runs at the start of each commit.
  package func copy(_ entries: [FeedEntry], willCopy: (_ number: Int, ListWriter) throws -> Void) throws {
    var progress: ReplicaProgress?
    var overwritten: [String] = []
    try store.commitGroup(count: entries.count) { number, writer in
      try willCopy(number, writer)
      if number == 0 { progress = try ReplicaProgress(named: name, in: writer) }
      let line: FeedLine = entries[number].lastLine
      if let snapshots = line.contents.lists {
        var next: ReplicaProgress = progress ?? .init(cursor: line.cursor)
        try keepAuthor(of: line, in: writer)
        overwritten += try restore(snapshots, of: line, to: &next, in: writer, droppingOnly: nil)
        progress = next
      } else if try !change(line, parts: entries[number].lines, from: &progress, in: writer) {
        throw gap(progress, "revision \(line.cursor.revision) does not follow it")
      }
      progress?.advance(to: line)
      if number == entries.count - 1 { try progress?.save(as: name, in: writer) }
    }
    if !overwritten.isEmpty { didOverwriteEdits?(overwritten.sorted()) }
  }

  private func accept(_ line: FeedLine) throws -> Receipt? {
    let fields: Fields = line.contents.fields
    guard fields["target"] == nil, fields["total"] == nil else {
      throw ListDBError(
        .invalidInput, "this is the feed of a section, slice or window; a copy needs the feed of whole lists")
    }
    switch line.type {
    case "ready", "reset":
      parts = []
      var overwritten: [String] = []
      let receipt: Receipt? = try commit(line) { try start(line, from: &$0, in: $1, overwritten: &overwritten) }
      if receipt?.changed == true && !overwritten.isEmpty { didOverwriteEdits?(overwritten.sorted()) }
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

  private func start(
    _ line: FeedLine, from progress: inout ReplicaProgress?, in writer: ListWriter, overwritten: inout [String]
  ) throws -> Bool {
    let snapshots: [FeedLine.Contents]? = line.contents.lists ?? (line.contents.items == nil ? nil : [line.contents])
    let list: Key? = try line.contents.fields.string("list").map(Key.init)
    guard listName == nil || list != nil else {
      throw ListDBError(.invalidInput, "this is the feed of every list, and only one list can be given another name")
    }
    isOutdated = line.time < progress?.rewound ?? ""
    if let saved = progress {
      guard saved.list == list else {
        let (theirs, ours): (String, String) = (
          list.map { quoted($0.text) } ?? "every list", saved.list.map { quoted($0.text) } ?? "every list"
        )
        throw ListDBError(
          .invalidInput,
          "this is the feed of \(theirs), but the saved cursor is for \(ours); give each feed its own \(nameOption)")
      }
      let latest: Int = try line.contents.fields.int("latest") ?? .max
      // An earlier start is either an old line, or a feed that will come up to the saved cursor again.
      let willCatchUp: Bool = line.time <= saved.time || (line.type == "ready" && latest >= saved.cursor.revision)
      if isOutdated || (line.cursor.revision < saved.cursor.revision && willCatchUp) { return false }
      if line.cursor == saved.cursor,
        try snapshots == nil || !saved.revisions.keys.contains(where: { try isEdited($0, since: saved, in: writer) })
      {
        return false
      }
    }
    guard snapshots != nil || (progress == nil && line.cursor.revision == 0) else {
      throw gap(progress, "the feed starts after revision \(line.cursor.revision) without a snapshot")
    }
    var next: ReplicaProgress = progress ?? .init(cursor: line.cursor, list: list, listName: listName.map(Key.init))
    if progress != nil && line.cursor.revision <= next.cursor.revision { next.rewound = line.time }
    let droppable: Set<Key>? = try allowsEmptySource ? nil : listsThatMayGo(by: line, after: progress?.cursor)
    overwritten = try restore(snapshots ?? [], of: line, to: &next, in: writer, droppingOnly: droppable)
    progress = next
    return true
  }

  /// Makes the copy's lists equal their snapshots, and returns those that lost edits made in the copy.
  private func restore(
    _ snapshots: [FeedLine.Contents], of line: FeedLine, to next: inout ReplicaProgress, in writer: ListWriter,
    droppingOnly droppable: Set<Key>?
  ) throws -> [String] {
    let losses: OverwrittenEdits = .init()
    writer.add(losses)
    // A snapshot of every list also tells which lists are gone.
    var outdated: Set<Key> = line.contents.lists == nil ? [] : Set(next.revisions.keys)
    func overwrite(_ list: Key, _ body: (ListEditor) throws -> Void) throws {
      if droppable?.contains(list) == false, try writer.exists(Target(list: list.text)) { throw refusal(toDrop: list) }
      if try isEdited(list, since: next, in: writer) { losses.watch(list, wasCopied: next.revisions[list] != nil) }
      try copy(list, to: &next, in: writer, body)
    }
    for snapshot in snapshots {
      let list: Key = try localName(of: snapshot.list())
      outdated.remove(list)
      try overwrite(list) { try $0.restore(snapshot) }
    }
    for list in outdated { try overwrite(list) { if $0.layout.exists { try $0.drop() } } }
    return losses.lists.map(\.text)
  }

  /// The only lists that a snapshot may drop, if it has none and no later commit to bring one. `nil` means any.
  private func listsThatMayGo(by line: FeedLine, after saved: Cursor?) throws -> Set<Key>? {
    let fields: Fields = line.contents.fields
    let isEmpty: Bool = try line.contents.lists?.isEmpty ?? (fields.bool("exists") == false)
    guard isEmpty, try (fields.int("latest") ?? 0) <= line.cursor.revision, line.cursor != saved else { return nil }
    // A drop at the true source takes a revision, and is remembered there. 1.0.0 does not say what it remembers.
    guard let saved, line.cursor.revision > saved.revision else { return [] }
    return try fields.array("droppedLists").map { Set($0.compactMap(\.string).map { localName(of: Key($0)) }) }
  }

  private func localName(of list: Key) -> Key { listName.map(Key.init) ?? list }

  private func requireSameListName(as saved: ReplicaProgress) throws {
    guard saved.listName != listName.map(Key.init) else { return }
    let place: String = saved.listName.map { "as \(quoted($0.text))" } ?? "under its own name"
    throw ListDBError(
      .invalidInput, "the saved cursor is for a copy that is kept \(place); give each copy its own \(nameOption)")
  }

  private func refusal(toDrop list: Key) -> ListDBError {
    ListDBError(
      .conflict,
      "this snapshot is empty and does not follow on from the copy, but would drop list \(quoted(list.text)); "
        + "check the source's path, or \(emptySourceRemedy) if that is meant")
  }

  /// Whether anyone but this replica has written to a list of the copy. It throws if a query has taken its name.
  private func isEdited(_ list: Key, since progress: ReplicaProgress, in writer: ListWriter) throws -> Bool {
    guard try writer.queryText(named: list.text) == nil else {
      throw ListDBError(
        .conflict, "the source has a list \(quoted(list.text)), and the copy a query of that name; remove that query")
    }
    return try progress.isEdited(list, in: writer)
  }

  private func change(
    _ line: FeedLine, parts: [FeedLine]?, from progress: inout ReplicaProgress?, in writer: ListWriter
  )
    throws -> Bool
  {
    let revision: Int = line.cursor.revision
    guard var saved = progress else { throw gap(nil, "the feed has no first line") }
    guard revision != saved.cursor.revision || line.cursor == saved.cursor else {
      throw gap(saved, "the source has been replaced")
    }
    guard revision > saved.cursor.revision else { return false }
    let after: Int = try line.contents.fields.int("after") ?? revision - 1
    guard after <= saved.cursor.revision else { throw gap(saved, "this line follows revision \(after)") }
    guard let parts else { throw gap(saved, "a line of revision \(revision) is missing") }
    try keepAuthor(of: line, in: writer)
    for part in parts {
      let list: Key = try localName(of: part.contents.list())
      if try isEdited(list, since: saved, in: writer) {
        throw ListDBError(
          editedCode,
          "list \(quoted(list.text)) was edited in the copy, so it no longer matches its source; running tail again with --snapshot overwrites those edits"
        )
      }
      try copy(list, to: &saved, in: writer) { try $0.follow(part.contents) }
    }
    progress = saved
    return true
  }

  private func keepAuthor(of line: FeedLine, in writer: ListWriter) throws {
    guard keepsAuthors, let author = try line.contents.fields.string("author"), !author.isEmpty else { return }
    try writer.setAuthor(author)
  }

  private func copy(
    _ list: Key, to progress: inout ReplicaProgress, in writer: ListWriter, _ body: (ListEditor) throws -> Void
  ) throws {
    let (isChanged, exists): (Bool, Bool) = try writer.edit(list.text) { editor in
      let before: Int = editor.editCount
      try body(editor)
      return (editor.editCount != before, editor.layout.exists)
    }
    progress.revisions[list] = !exists ? nil : isChanged ? writer.revision + 1 : try writer.revision(of: list.text)
  }

  private func gap(_ progress: ReplicaProgress?, _ reason: String) -> ListDBError {
    let state: String = progress.map { "the copy is at revision \($0.cursor.revision)" } ?? "the copy is new"
    let remedy: String = progress.map { "--from \($0.cursor) --snapshot" } ?? "--snapshot"
    return ListDBError(.gap, "there is a gap in the feed: \(state), and \(reason); run tail with \(remedy)")
  }
}
