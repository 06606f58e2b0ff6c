/// Reads a store's feed once for all its adapters, and hands each mirror the commits to its list.
///
/// Commits come in two ways, both on the main actor: from the ``BackgroundFeedReader``, and straight from an adapter's
/// own transaction. Either moves `reader`, and the background reader then drops whatever it had read from the old
/// place. A batch is first put in all mirrors' queues and only then delivered, so that a subscriber's own edit queues
/// behind it everywhere.
@MainActor
final class CommitRouter: FeedFollower {
  private struct WeakMirror {
    weak var object: (any CommitFollower)?
  }

  let store: ListStore
  let pending: PendingCommits
  /// The store's batch that is in progress, which every edit through an adapter joins.
  var batch: AdapterBatch?
  /// How many batches, of the store or of an adapter, are running their closures.
  var openBatchCount: Int = 0
  /// Whether an ``AdapterCommit`` is running its steps.
  var isInTransaction: Bool = false
  private let background: BackgroundFeedReader<CommitRouter>
  /// `nil` until the first mirror comes.
  private var reader: CommitReader? { didSet { if let reader { background.move(self, to: reader) } } }
  private var mirrors: [Key: [WeakMirror]] = [:]
  private var attachmentsSinceSweep: Int = 0
  /// These read the feed by themselves.
  private var windows: [Weak<WindowMirror>] = []
  /// The adapters that may have a subscriber who wants waiting commits folded.
  private var folding: [Weak<AdapterCore>] = []

  /// A router lives only as long as its adapters. It keeps its store alive, so a live one's key is never reused.
  private static var routers: [ObjectIdentifier: Weak<CommitRouter>] = [:]
  private static var nextSweep: Int = 16

  static func of(_ store: ListStore) -> CommitRouter {
    if let known = routers[ObjectIdentifier(store)]?.object { return known }
    if routers.count >= nextSweep {
      routers = routers.filter { $0.value.object != nil }
      nextSweep = 2 * routers.count + 16
    }
    let router: CommitRouter = .init(store: store)
    routers[ObjectIdentifier(store)] = Weak(object: router)
    return router
  }

  private init(store: ListStore) {
    self.store = store
    pending = PendingCommits(of: store)
    background = BackgroundFeedReader(store: store)
  }

  func attach(_ mirror: any CommitFollower, loadedAt cursor: Cursor) {
    var next: CommitReader = reader ?? CommitReader(after: cursor)
    attachmentsSinceSweep += 1
    if attachmentsSinceSweep > mirrors.count {
      forgetReleasedMirrors()
      next.watches = mirrors.mapValues { $0.reduce(into: Watch()) { $0.formUnion($1.object?.watch ?? Watch()) } }
    }
    let list: Key = .init(mirror.target.list)
    mirrors[list, default: []].append(WeakMirror(object: mirror))
    next.watches[list, default: Watch()].formUnion(mirror.watch)
    // Going back is harmless: a mirror passes over the commits that it has.
    let wasReplaced: Bool = cursor.revision < next.cursor.revision && next.goBack(to: cursor, in: store)
    reader = next
    if wasReplaced { distribute(.reset(to: cursor)) }
    // A new store in memory has no commit that the mirror could have missed.
    if store.path != nil || next.cursor.revision > 0 { background.lookForNews() }
  }

  /// Has later commits read with all the items that a mirror needs.
  func widenWatch(for mirror: any CommitFollower) {
    reader?.watches[Key(mirror.target.list), default: Watch()].formUnion(mirror.watch)
  }

  /// Has a window refreshed after each edit through any adapter of the store.
  func attach(_ window: WindowMirror) { windows = windows.filter { $0.object != nil } + [Weak(object: window)] }

  /// Delivers everything up to and including an adapter's own transaction.
  func deliver(through receipt: Receipt) {
    do {
      if let batch = reader?.batch(committedWith: receipt) {
        distribute(batch)
      } else if reader?.cursor != receipt.cursor {
        try catchUp(through: receipt.revision)
      }
    } catch {
      // The edit is committed, so this is not its failure.
      report(ListDBError(wrapping: error))
    }
    for window in windows { window.object?.followOwnWrite() }
  }

  /// Has an adapter's source take all waiting commits in one go, however many batches of the feed they are.
  func foldCommits(for adapter: AdapterCore) {
    folding = folding.filter { $0.object != nil && $0.object !== adapter } + [Weak(object: adapter)]
  }

  /// Delivers the commits up to a revision, or all that there are.
  func catchUp(through revision: Int? = nil) throws {
    pending.settle()
    try foldingSources.holdingCommits {
      let goal: Int = try revision ?? store.latestCursor().revision
      while let batch = try reader?.nextBatch(in: store) {
        distribute(batch)
        if batch.isCaughtUp || batch.end.revision >= goal { return }
      }
    }
  }

  nonisolated static func news(after reader: CommitReader, in store: ListStore) throws -> CommitReader.Batch? {
    try reader.nextBatch(in: store)
  }

  nonisolated static func news(after reader: CommitReader, announcedBy announcement: Announcement) -> CommitReader
    .Batch?
  {
    reader.batch(announcedBy: announcement)
  }

  func receive(_ batch: CommitReader.Batch) {
    // That commit will be delivered with all that comes before it, or else the next look at the feed finds this again.
    guard !pending.isCommitting else { return }
    let folding: [any RowSource] = foldingSources
    folding.holdingCommits {
      distribute(batch)
      // More may have come while the batch waited for the main actor. The background reader reports any error.
      if !folding.isEmpty { try? catchUp() }
    }
    if !batch.isCaughtUp { background.lookForNews() }
  }

  func report(_ error: ListDBError) { for mirror in mirrors.values.joined() { mirror.object?.group.report(error) } }

  private var foldingSources: [any RowSource] {
    folding.isEmpty
      ? [] : folding.compactMap(\.object?.source).filter { $0.group.subscribers.hasSubscriber(to: .foldedChange) }
  }

  private func distribute(_ batch: CommitReader.Batch) {
    reader?.advance(past: batch)
    var served: [any CommitFollower] = []
    if batch.isReset {
      served = mirrors.values.joined().compactMap(\.object)
      for mirror in served { mirror.queue.requireReset() }
    }
    for commit in batch.commits {
      for mirror in mirrors[commit.list]?.compactMap({ $0.object }) ?? [] {
        mirror.queue.add(commit)
        served.append(mirror)
      }
    }
    for mirror in served { mirror.drain() }
  }

  private func forgetReleasedMirrors() {
    mirrors = mirrors.mapValues { $0.filter { $0.object != nil } }.filter { !$0.value.isEmpty }
    attachmentsSinceSweep = 0
  }
}
