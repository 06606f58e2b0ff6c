/// Where a mirror's unnamed slices stand at a commit that it does not show yet.
///
/// The store knows nothing of unnamed slices, so an edit through one must first bring it up to the store's latest
/// commit, and so must a reset. Both do it here:
/// 1. If the commits in between are kept, the slices follow their edits.
/// 2. If not, the slices are found again by their ``Landmarks``.
///
/// A mirror keeps the lookahead of its own commit until it shows that commit, since only this process knows which
/// slices the commit's items joined.
struct Lookahead {
  private(set) var cursor: Cursor
  var unnamed: UnnamedSlices
  /// The landmarks that `commits` start from, or `nil` if they start from what the mirror shows.
  private var start: Landmarks?
  private var commits: [(revision: Int, edits: [ResolvedEdit])] = []

  init(cursor: Cursor, unnamed: UnnamedSlices) {
    self.cursor = cursor
    self.unnamed = unnamed
  }

  /// Notes a commit that `unnamed` has been taken through.
  mutating func pass(_ edits: [ResolvedEdit], to next: Cursor) {
    cursor = next
    if !edits.isEmpty { commits.append((next.revision, edits)) }
  }

  /// Starts afresh from the store's latest commit, which is where `unnamed` stands.
  fileprivate mutating func restart(at head: Cursor, in stored: ListEditor) throws {
    (cursor, commits) = (head, [])
    start = try Landmarks(around: unnamed, in: stored, among: IndexRuns([0..<stored.layout.count]))
  }

  @MainActor
  fileprivate func landmarks(for mirror: ListMirror) throws -> Landmarks {
    if let start { return try start.following(commits.flatMap(\.edits)) }
    return try Landmarks(around: mirror.unnamed, in: mirror.editor, among: mirror.rows.indices)
      .following(commits.filter { $0.revision > mirror.seen.revision }.flatMap(\.edits))
  }
}

extension ListMirror {
  /// The unnamed slices as they stand at the commit that is being read.
  func lookahead(in reader: ListReader) throws -> Lookahead {
    let shown: Lookahead = .init(cursor: seen, unnamed: unnamed)
    guard let ahead else { return try advance(shown, in: reader) }
    let known: Lookahead = try advance(ahead, in: reader)
    if unnamed.slices.allSatisfy({ known.unnamed[$0.id] != nil }) { return known }
    // Some slices were cut after our commit, from what is shown.
    var all: Lookahead = try advance(shown, in: reader)
    all.unnamed.restore(known.unnamed)
    try all.restart(at: reader.cursor, in: reader.editor(target.list))
    return all
  }

  private func advance(_ start: Lookahead, in reader: ListReader) throws -> Lookahead {
    var next: Lookahead = start
    for (info, edits) in waitingCommits where info.cursor.revision > next.cursor.revision {
      follow(edits, to: info.cursor, with: &next)
    }
    if next.cursor == reader.cursor { return next }
    if let followed = try followFeed(from: next, in: reader) { return followed }
    let stored: ListEditor = try reader.editor(target.list)
    try next.landmarks(for: self).relocate(&next.unnamed, in: stored, heldAround: target.part)
    try next.restart(at: reader.cursor, in: stored)
    return next
  }

  /// `nil` if the feed does not lead from `start` to the commit that is being read.
  private func followFeed(from start: Lookahead, in reader: ListReader) throws -> Lookahead? {
    let (session, list): (Session, Session.List) = try (reader.session(), reader.list(target.list))
    var next: Lookahead = start
    do {
      guard let commits = try session.commits(of: list, after: start.cursor.revision, while: { _, _ in true }) else {
        return nil
      }
      for commit in commits {
        var edits: [ResolvedEdit] = []
        try session.feed.forEachEdit(of: commit) { if $0 == Key(target.list) { edits.append($1) } }
        follow(edits, to: commit.info.cursor, with: &next)
      }
      next.pass([], to: reader.cursor)
      if try !needsReset && session.feed.resolve(start.cursor) != nil { return next }
      // Other lists' commits may merely have pushed ours out of the history, or the store may be another one.
      return try next.landmarks(for: self).match(list.editor) ? next : nil
    } catch ListDBError.Code.corrupt {
      // Edits that cannot be read, or that do not fit, are as good as lost.
      return nil
    }
  }

  private func follow(_ edits: [ResolvedEdit], to cursor: Cursor, with lookahead: inout Lookahead) {
    (hints[cursor.revision] ?? Hints()).advance(&lookahead.unnamed, by: edits)
    lookahead.pass(edits, to: cursor)
  }
}
