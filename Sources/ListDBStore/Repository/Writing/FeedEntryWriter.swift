/// Builds a transaction's feed entry as its edits are made, and stores each chunk as soon as it is full.
struct FeedEntryWriter {
  /// The edits so far, until they outgrow ``Session/verbatimLimit``. The rest are then stored hollow.
  private(set) var verbatim: [(list: Key, edit: ResolvedEdit)]? = []
  private let session: Session
  private let revision: Int
  private var encoder: EditEncoder = .init()
  private var chunkCount: Int = 0
  private var chunkBytes: Int = 0

  private static let chunkSize: Int = 1 << 18
  /// What a feed row costs besides its edits, for retention by bytes.
  private static let rowOverhead: Int = 64

  init(revision: Int, in session: Session) { (self.revision, self.session) = (revision, session) }

  mutating func add(_ edit: ResolvedEdit, in list: Key) throws {
    if encoder.bytes.count + edit.byteCount > session.verbatimLimit { verbatim = nil }
    verbatim?.append((list, edit))
    encoder.add(verbatim == nil ? edit.hollowed : edit, in: list)
    guard encoder.bytes.count >= Self.chunkSize else { return }
    let chunk: [UInt8] = encoder.seal(revision: revision, number: chunkCount)
    try session.feed.append(chunk: chunk, revision: revision, number: chunkCount)
    chunkCount += 1
    chunkBytes += chunk.count
  }

  /// Visits the edits so far, newest first.
  func rewind(_ body: (Key, ResolvedEdit) throws -> Void) throws {
    var unsealed: EditEncoder = encoder
    let soFar: Commit = .init(
      info: CommitInfo(cursor: Cursor(revision: revision)), totalBytes: 0, chunkCount: chunkCount, lists: [],
      lastChunk: unsealed.seal(revision: revision, number: chunkCount))
    try session.feed.forEachEdit(of: soFar, reversed: true, body)
  }

  /// Stores the entry's own row.
  mutating func finish(_ info: CommitInfo, lists: [Session.List], queries: [Session.List]) throws -> Commit {
    let chunk: [UInt8] = encoder.seal(revision: revision, number: chunkCount)
    let commit: Commit = .init(
      info: info,
      totalBytes: session.head.totalBytes + chunkBytes + chunk.count + info.author.utf8.count + Self.rowOverhead,
      chunkCount: chunkCount, lists: (lists + queries).map { (Key($0.rows.name), $0.rows.revision) }, lastChunk: chunk,
      queryCount: queries.count)
    try session.feed.append(commit)
    return commit
  }
}
