/// Builds a transaction's feed entry as its edits are made, and stores each chunk as soon as it is full.
struct FeedEntryWriter {
  /// The commit so far, until it outgrows ``Session/smallCommitLimit`` or touches items without naming them.
  private(set) var small: SmallCommit? = .init()
  private let session: Session
  private let revision: Int
  private var encoder: EditEncoder = .init()
  private var chunkCount: Int = 0
  /// How many keys the chunk that is being written has.
  private var keyCount: Int = 0
  /// The size of the chunks that are stored, and of the former items that the edits leave.
  private var keptBytes: Int = 0
  /// The size of the items that the edits have named, with a little for each.
  private var itemBytes: Int = 0
  private var finished: Commit?

  private static let chunkSize: Int = 1 << 18
  /// A run of keys takes a few bytes in a chunk, and eight a key once that is read.
  private static let chunkKeys: Int = 1 << 16
  /// What a feed row costs besides its edits, for retention by bytes.
  private static let rowOverhead: Int = 64

  init(revision: Int, in session: Session) { (self.revision, self.session) = (revision, session) }

  mutating func add(_ edit: FeedEdit, resolvedAs resolved: ResolvedEdit?, in list: Key) throws {
    let keys: [ItemKey] = edit.items
    encoder.add(edit, in: list)
    keyCount += keys.count
    itemBytes += 16 * keys.count + (resolved?.byteCount ?? 0)
    keptBytes += resolved.map(Self.retiredBytes) ?? 0
    if encoder.bytes.count + itemBytes > session.smallCommitLimit || edit.touchesUnnamedItems { small = nil }
    small?.edits.append((list, edit))
    if let resolved { small?.items.note(resolved, keys: keys) }
    guard encoder.bytes.count >= Self.chunkSize || keyCount >= Self.chunkKeys else { return }
    let chunk: [UInt8] = encoder.seal(revision: revision, number: chunkCount)
    try session.feed.append(chunk: chunk, revision: revision, number: chunkCount)
    (chunkCount, keyCount, keptBytes, small) = (chunkCount + 1, 0, keptBytes + chunk.count, nil)
  }

  /// Has followers read the commit from the feed, however small it is.
  mutating func leaveToFeed() { small = nil }

  /// Visits the edits so far, newest first.
  func rewind(_ body: (Key, FeedEdit) throws -> Void) throws {
    var unsealed: EditEncoder = encoder
    let soFar: Commit =
      finished
      ?? Commit(
        info: CommitInfo(cursor: Cursor(revision: revision)), totalBytes: 0, chunkCount: chunkCount, lists: [],
        lastChunk: unsealed.seal(revision: revision, number: chunkCount))
    try session.feed.forEachEdit(of: soFar, reversed: true, body)
  }

  /// Stores the entry's own row.
  mutating func finish(_ info: CommitInfo, lists: [Session.List], queries: [Session.List], note: JSON?) throws -> Commit
  {
    keptBytes += note?.text.utf8.count ?? 0
    for query in queries { try addRows(of: query.rows) }
    let chunk: [UInt8] = encoder.seal(revision: revision, number: chunkCount)
    let commit: Commit = .init(
      info: info,
      totalBytes: session.head.totalBytes + keptBytes + chunk.count + info.author.utf8.count + Self.rowOverhead,
      chunkCount: chunkCount, lists: (lists + queries).map { (Key($0.rows.name), $0.rows.revision) }, lastChunk: chunk,
      queryCount: queries.count, isSmall: small != nil, note: note)
    try session.feed.append(commit)
    finished = commit
    small?.queries = commit.queries
    return commit
  }

  /// Reads the rows that a query's edits name, unless they are just the items that the commit touched. They may be of any size.
  private mutating func addRows(of query: ListRows) throws {
    guard let edits = small?.edits.filter({ $0.list == Key(query.name) }).map(\.edit), let touched = small?.items,
      query.inclusion != nil || !edits.allSatisfy({ $0.items.allSatisfy(touched.has) })
    else { return }
    var rows: [TouchedItems.Item] = []
    for key in edits.flatMap(\.items) where !rows.contains(where: { $0.key == key }) {
      let growths: [Int] = edits.filter { $0.items.contains(key) }.compactMap(\.growth?.delta)
      func row(at revision: Int?) throws -> Record {
        let row: Record = try query.rows(ofKeys: [key], including: query.inclusion, at: revision)[0]
        itemBytes += row.byteCount
        return row
      }
      let (wasThere, isThere): (Bool, Bool) = (growths[0] <= 0, growths[growths.count - 1] >= 0)
      rows.append(
        try TouchedItems.Item(
          key: key, before: wasThere ? row(at: revision - 1) : nil, after: isThere ? row(at: nil) : nil))
      guard encoder.bytes.count + itemBytes <= session.smallCommitLimit else { return leaveToFeed() }
    }
    small?.rows[Key(query.name)] = TouchedItems(rows)
  }

  private static func retiredBytes(by edit: ResolvedEdit) -> Int {
    switch edit {
    case .remove(_, let records, let motion) where !motion.keepsItem:
      edit.byteCount + records.count * ItemRows.formerOverhead
    case .update(_, let old, _): old.byteCount + ItemRows.formerOverhead
    default: 0
    }
  }
}

extension FeedEdit {
  /// Whether some follower needs items that it does not name, or has to go along with a rename.
  fileprivate var touchesUnnamedItems: Bool {
    switch self {
    case .moveSection(let move): move.count > 0
    case .addSlice(let span), .removeSlice(let span): !span.rows.isEmpty
    case .resize, .rename: true
    default: false
    }
  }
}
