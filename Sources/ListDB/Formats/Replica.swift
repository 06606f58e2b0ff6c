/// Keeps an exact copy of another store's lists from the lines of its `listdb tail --json --snapshot`.
///
/// The source's cursor is saved in the same transaction as each commit, so a restart, or a line that is delivered
/// twice, loses and repeats nothing. A missing line throws ``ListDBError/Code/gap``. One thread may use it at a time.
public final class Replica {
  /// How far the copy has got.
  private struct Progress: Equatable {
    var cursor: Cursor
    /// The time of the last line that was applied, and of the last snapshot that took the copy back.
    var time: String
    var rewound: String
    /// The list that the feed is of, or `nil` if it is of all.
    var list: Key?
    /// The copy's own revision of each list, to notice other writers.
    var revisions: [Key: Int] = [:]
  }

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
  public func cursor() throws -> Cursor? { try store.read(progress)?.cursor }

  /// Applies the lines that `source` returns until it returns no bytes, and calls `didCommit` after each commit.
  ///
  /// A commit whose lines have not all come by then is left for the next run.
  public func replay(source: @escaping () throws -> [UInt8], didCommit: (Cursor, Receipt) throws -> Void = { _, _ in })
    throws
  {
    let reader: ByteReader = ByteReader(source: source)
    parts = []
    while let line = try FeedLine(from: reader) {
      if let receipt = try atLine(line.line, { try accept(line) }) { try didCommit(line.cursor, receipt) }
    }
  }

  private var bookmark: String { "listdb.replay.\(name)" }

  private func progress(_ reader: ListReader) throws -> Progress? {
    guard let saved = try reader.bookmark(bookmark), let cursor = saved["cursor"]?.string.flatMap(Cursor.init) else {
      return nil
    }
    let revisions: [(Key, Int)] = saved["revisions"]?.members?.map { (Key($0), $1.int ?? 0) } ?? []
    return Progress(
      cursor: cursor, time: saved["time"]?.string ?? "", rewound: saved["rewound"]?.string ?? "",
      list: saved["list"]?.string.map(Key.init), revisions: Dictionary(revisions) { $1 })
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
      return try commit(line) { try start(line, from: &$0, in: $1) }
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
  private func commit(_ line: FeedLine, _ body: (inout Progress?, ListWriter) throws -> Bool) throws -> Receipt? {
    var isUsed: Bool = false
    let receipt: Receipt = try store.commit { writer in
      var progress: Progress? = try progress(writer)
      isUsed = try body(&progress, writer)
      guard isUsed, let progress else { return }
      let revisions: JSON = JSON(members: progress.revisions.map { ($0.text, JSON(int: $1)) })
      try writer.setBookmark(
        bookmark,
        to: [
          "cursor": JSON(string: line.cursor.description), "time": JSON(string: line.time),
          "rewound": JSON(string: progress.rewound), "list": progress.list.map { JSON(string: $0.text) },
          "revisions": revisions,
        ])
    }
    return isUsed ? receipt : nil
  }

  private func start(_ line: FeedLine, from progress: inout Progress?, in writer: ListWriter) throws -> Bool {
    let snapshots: [FeedLine.Contents]? = line.contents.lists ?? (line.contents.items == nil ? nil : [line.contents])
    let list: Key? = try line.contents.fields.string("list").map(Key.init)
    isOutdated = line.time < progress?.rewound ?? ""
    if let saved = progress {
      guard saved.list == list else {
        let (theirs, ours): (String, String) = (
          list.map { quoted($0.text) } ?? "every list", saved.list.map { quoted($0.text) } ?? "every list"
        )
        throw ListDBError(
          .invalidInput,
          "this is the feed of \(theirs), but the saved cursor is for \(ours); give each feed its own --name")
      }
      let latest: Int = try line.contents.fields.int("latest") ?? .max
      // An earlier start is either an old line, or a feed that will come up to the saved cursor again.
      let willCatchUp: Bool = line.time <= saved.time || (line.type == "ready" && latest >= saved.cursor.revision)
      if isOutdated || (line.cursor.revision < saved.cursor.revision && willCatchUp) { return false }
      if line.cursor == saved.cursor,
        try snapshots == nil || saved.revisions.allSatisfy({ try writer.revision(of: $0.text) <= $1 })
      {
        return false
      }
    }
    guard snapshots != nil || (progress == nil && line.cursor.revision == 0) else {
      throw gap(progress, "the feed starts after revision \(line.cursor.revision) without a snapshot")
    }
    var next: Progress = progress ?? Progress(cursor: line.cursor, time: "", rewound: "", list: list)
    if progress != nil && line.cursor.revision <= next.cursor.revision { next.rewound = line.time }
    var present: Set<Key> = []
    for snapshot in snapshots ?? [] {
      present.insert(try copy(snapshot, to: &next, in: writer) { try $0.restore(snapshot) })
    }
    for list in next.revisions.keys where line.contents.lists != nil && !present.contains(list) {
      try writer.edit(list.text) { if $0.layout.exists { try $0.drop() } }
      next.revisions[list] = nil
    }
    progress = next
    return true
  }

  private func change(_ line: FeedLine, parts: [FeedLine]?, from progress: inout Progress?, in writer: ListWriter)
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
    for part in parts {
      let list: String = try part.contents.fields.need("list", part.contents.fields.string)
      if try writer.revision(of: list) > saved.revisions[Key(list)] ?? 0,
        try saved.revisions[Key(list)] != nil || writer.exists(Target(list: list))
      {
        throw ListDBError(
          .conflict,
          "list \(quoted(list)) was edited in the copy, so it no longer matches its source; running tail again with --snapshot overwrites those edits"
        )
      }
      _ = try copy(part.contents, to: &saved, in: writer) { try $0.follow(part.contents) }
    }
    progress = saved
    return true
  }

  private func copy(
    _ contents: FeedLine.Contents, to progress: inout Progress, in writer: ListWriter,
    _ body: (ListEditor) throws -> Void
  ) throws -> Key {
    let list: String = try contents.fields.need("list", contents.fields.string)
    let (isEdited, exists): (Bool, Bool) = try writer.edit(list) { editor in
      let before: Int = editor.editCount
      try body(editor)
      return (editor.editCount != before, editor.layout.exists)
    }
    progress.revisions[Key(list)] = !exists ? nil : isEdited ? writer.revision + 1 : try writer.revision(of: list)
    return Key(list)
  }

  private func gap(_ progress: Progress?, _ reason: String) -> ListDBError {
    let state: String = progress.map { "the copy is at revision \($0.cursor.revision)" } ?? "the copy is new"
    let remedy: String = progress.map { "--from \($0.cursor) --snapshot" } ?? "--snapshot"
    return ListDBError(.gap, "there is a gap in the feed: \(state), and \(reason); run tail with \(remedy)")
  }
}
