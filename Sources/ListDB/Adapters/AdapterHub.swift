/// A store's link to its hub, which lives only as long as its adapters.
@MainActor
final class WeakHub {
  weak var hub: AdapterHub?

  nonisolated init() {}
}

/// Reads a store's feed once for all its adapters, and hands each the commits to its list.
@MainActor
final class AdapterHub {
  private struct Position: Sendable {
    var cursor: Cursor
    var lists: Set<Key>
  }

  private struct Batch: Sendable {
    var cursor: Cursor
    var commits: [(info: CommitInfo, edits: [Key: [ResolvedEdit]])] = []
    var isReset: Bool = false
    var isCaughtUp: Bool = true
  }

  private let store: ListStore
  private var position: Position?
  private var courier: Courier<Position, Batch>?
  private var mirrors: [Key: [Weak<ListMirror>]] = [:]
  private var windows: [Weak<WindowMirror>] = []
  private var attachments: Int = 0

  static func of(_ store: ListStore) -> AdapterHub {
    let hub: AdapterHub = store.adapterHub.hub ?? AdapterHub(store: store)
    store.adapterHub.hub = hub
    return hub
  }

  private init(store: ListStore) { self.store = store }

  func attach(_ mirror: ListMirror, loadedAt cursor: Cursor) {
    attachments += 1
    if attachments > mirrors.count {
      mirrors = mirrors.mapValues { $0.filter { $0.object != nil } }.filter { !$0.value.isEmpty }
      position?.lists = Set(mirrors.keys)
      attachments = 0
    }
    mirrors[Key(mirror.target.list), default: []].append(Weak(object: mirror))
    // Going back is harmless: a mirror passes over the commits that it has.
    var next: Position = position ?? Position(cursor: cursor, lists: [])
    var wasReplaced: Bool = false
    if cursor.revision < next.cursor.revision {
      // Our cursor is the only evidence, if the store was replaced by an older one.
      wasReplaced = (try? store.sessions.read { try $0.feed.resolve(next.cursor) }) == nil
      next.cursor = cursor
    }
    next.lists.insert(Key(mirror.target.list))
    courier =
      courier
      ?? Courier(store: store, fetch: AdapterHub.read, unpack: AdapterHub.unpack) { [weak self] in self?.receive($0) }
    position = next
    courier?.move(to: next)
    if wasReplaced { distribute(Batch(cursor: cursor, isReset: true)) }
    if store.path != nil || next.cursor.revision > 0 { courier?.hurry() }
  }

  func attach(_ window: WindowMirror) { windows = windows.filter { $0.object != nil } + [Weak(object: window)] }

  /// Delivers everything up to and including an adapter's own transaction.
  func deliver(through receipt: Receipt) {
    do {
      if let position, let (commit, previous) = receipt.entry, position.cursor.matches(previous), commit.chunkCount == 0
      {
        distribute(try AdapterHub.batch(of: commit.info, chunk: commit.lastChunk, for: position))
      } else if position?.cursor != receipt.cursor {
        try catchUp(through: receipt.revision)
      }
    } catch {
      // The edit is committed, so this is not its failure.
      receive(.failure(ListDBError(wrapping: error)))
    }
    for window in windows { window.object?.refreshReportingErrors() }
  }

  /// Delivers the commits up to a revision, or all that there are.
  func catchUp(through revision: Int? = nil) throws {
    let goal: Int = try revision ?? store.sessions.read { try $0.feed.head().cursor.revision }
    while let position, let batch = try store.sessions.read({ try AdapterHub.read(position, $0) }) {
      distribute(batch)
      if batch.isCaughtUp || batch.cursor.revision >= goal { return }
    }
  }

  private func receive(_ result: Result<Batch, ListDBError>) {
    switch result {
    case .success(let batch):
      distribute(batch)
      if !batch.isCaughtUp { courier?.hurry() }
    case .failure(let error):
      for mirror in mirrors.values.joined() { mirror.object?.report(error) }
    }
  }

  private func distribute(_ batch: Batch) {
    position?.cursor = batch.cursor
    if let position { courier?.move(to: position) }
    var served: [ListMirror] = []
    if batch.isReset {
      served = mirrors.values.joined().compactMap(\.object)
      for mirror in served { mirror.enqueueReset() }
    }
    for (info, lists) in batch.commits {
      for (list, edits) in lists {
        for mirror in mirrors[list]?.compactMap({ $0.object }) ?? [] {
          mirror.enqueue(info, edits: edits)
          served.append(mirror)
        }
      }
    }
    for mirror in served { mirror.drain() }
  }

  @Sendable private nonisolated static func unpack(_ position: Position, _ commit: Announcement) -> Batch? {
    position.cursor == commit.previous ? try? batch(of: commit.info, chunk: commit.chunk, for: position) : nil
  }

  /// The batch of a commit whose only chunk is at hand, so that the feed need not be read.
  private nonisolated static func batch(of info: CommitInfo, chunk: [UInt8], for position: Position) throws -> Batch {
    let all: [(list: Key, edit: ResolvedEdit)] = try chunk.withUnsafeBufferPointer {
      try FeedTable.decode($0, info.cursor.revision, 0)
    }
    var edits: [Key: [ResolvedEdit]] = [:]
    for (list, edit) in all where position.lists.contains(list) { edits[list, default: []].append(edit) }
    return Batch(cursor: info.cursor, commits: [(info, edits)])
  }

  /// The rows are still right if a feed entry is damaged, so that is a reset too.
  @Sendable private nonisolated static func read(_ position: Position, _ session: Session) throws -> Batch? {
    do {
      return try follow(position, session)
    } catch ListDBError.Code.corrupt {
      return Batch(cursor: try session.feed.head().cursor, isReset: true)
    }
  }

  private nonisolated static func follow(_ position: Position, _ session: Session) throws -> Batch? {
    guard let (commits, end, isCaughtUp) = try session.feed.batch(after: position.cursor) else {
      return Batch(cursor: try session.feed.head().cursor, isReset: true)
    }
    guard !commits.isEmpty else { return nil }
    var batch: Batch = Batch(cursor: end, isCaughtUp: isCaughtUp)
    for commit in commits where commit.lists.contains(where: { position.lists.contains($0.name) }) {
      var edits: [Key: [ResolvedEdit]] = [:]
      try session.feed.forEachEdit(of: commit) { if position.lists.contains($0) { edits[$0, default: []].append($1) } }
      batch.commits.append((commit.info, edits))
    }
    return batch
  }
}
