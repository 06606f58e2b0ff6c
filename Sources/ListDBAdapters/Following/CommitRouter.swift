/// Takes all of a store's adapters through its commits together.
///
/// Commits come from the ``BackgroundFeedReader``, or straight from a write on the main actor. They wait in one queue, and
/// each is shown in a *round*: every follower of the lists that it changed advances, and only then are subscribers called.
///
/// All of this runs on the main actor, so the only concurrency is re-entry: a subscriber may edit, and so cause a commit,
/// in the middle of a round. The router is *busy* then, as it is during a batch, and only queues what comes. So each
/// subscriber hears of each commit in order, and while all the adapters show exactly that commit.
@MainActor
final class CommitRouter: MainActorFollower {
  /// A closure of the app's in which the store must not be written to.
  enum Restriction {
    case batch
    case modification
  }

  private struct WeakFollower {
    weak var object: (any CommitFollower)?
  }

  let store: ListStore
  let localCommits: LocalCommits = .init()
  private(set) var isBusy: Bool = false
  private var restriction: Restriction?
  /// Those of the commit whose round it is.
  private(set) var hints: LocalCommits.Hints = .init()
  /// Oldest first.
  private(set) var waiting: ArraySlice<ListCommit> = []
  var unshown: UnshownEdits = .init()

  private var followers: [Key: [WeakFollower]] = [:]
  private var attachmentsSinceSweep: Int = 0
  private lazy var background: BackgroundFeedReader = .init(store: store) { [weak self] in self?.receive($0) }
  /// Behind the last commit that is waiting. It is `nil` until the first follower comes.
  private var reader: CommitReader? { didSet { if let reader { background.move(to: reader) } } }
  /// The revision up to which the feed is to be read on the main actor.
  private var goal: Int?
  /// The read for which all the async writes wait that are yet to be shown. With one each, they would all read each other's
  /// commits, and starve the writes behind them.
  private var sharedRead: Task<Bool, Never>?
  private var isResetDue: Bool = false
  private var actionsWhenIdle: [@MainActor () -> Void] = []

  /// A router lives only as long as its adapters.
  static func of(_ store: ListStore) -> CommitRouter { store.follower as? CommitRouter ?? CommitRouter(store: store) }

  private init(store: ListStore) {
    self.store = store
    store.follower = self
  }

  /// The store's commit up to which all have been read.
  var cursor: Cursor? { reader?.cursor }

  var hasSeveralFollowers: Bool {
    followers.values.joined().lazy.filter { $0.object != nil }.dropFirst().first { _ in true } != nil
  }

  /// Has a follower get the commits after the one that it shows.
  func attach(_ follower: any CommitFollower) {
    var next: CommitReader = reader ?? CommitReader(after: follower.shown)
    attachmentsSinceSweep += 1
    if attachmentsSinceSweep > followers.count {
      followers = followers.mapValues { $0.filter { $0.object != nil } }.filter { !$0.value.isEmpty }
      (attachmentsSinceSweep, next.watches, next.namedLists) = (0, [:], [])
      for other in followers.values.joined().compactMap(\.object) {
        next.follow(other.target.list, watching: other.watch)
      }
    }
    followers[Key(follower.target.list), default: []].append(WeakFollower(object: follower))
    next.follow(follower.target.list, watching: follower.watch)
    // Going back is harmless: a follower passes over the commits that it has.
    if follower.shown.revision < next.cursor.revision {
      if isBusy { goal = max(goal ?? 0, next.cursor.revision) }
      waiting = waiting.prefix { $0.info.cursor.revision <= follower.shown.revision }
      if next.goBack(to: follower.shown, in: store) { requireReset() }
    }
    reader = next
    if isResetDue { deliverReportingErrors() }
    // A new store in memory has no commit that the follower could have missed.
    if store.path != nil || next.cursor.revision > 0 { background.lookForNews() }
  }

  /// A commit with all that a follower needs of it now, which may be more than when it was read.
  func completed(_ commit: ListCommit, watching watch: @autoclosure () -> Watch) throws -> ListCommit {
    guard commit.hasRenames || !commit.serves(watch()) else { return commit }
    let watch: Watch = watch()
    let again: ListCommit? = try store.read {
      try $0.commit(at: commit.info.cursor, of: commit.list.text, watching: watch)
    }
    guard let again else { throw CommitIsGone() }
    reader?.follow(commit.list.text, watching: watch.following(again.renames, in: commit.list.text))
    return again
  }

  /// Shows every commit made so far: now or, if it is busy, in their turn.
  func catchUp() throws {
    goal = try store.latestCursor().revision
    try deliver()
  }

  /// Keeps all rows as they are while `body` runs.
  func holdingCommits<Value>(_ body: () throws -> Value) rethrows -> Value {
    let wasBusy: Bool = exchange(&isBusy, with: true)
    defer {
      isBusy = wasBusy
      deliverReportingErrors()
    }
    return try body()
  }

  /// Runs a closure of the app's, and delivers nothing, not even afterwards: the write lock may be held.
  func restricted<Value>(by restriction: Restriction, _ body: () throws -> Value) rethrows -> Value {
    let outer: (Bool, Restriction?) = (exchange(&isBusy, with: true), exchange(&self.restriction, with: restriction))
    defer { (isBusy, self.restriction) = outer }
    return try body()
  }

  /// Runs an action once no commit is waiting: at once, unless it is busy. It is busy during the action.
  func whenIdle(_ action: @escaping @MainActor () -> Void) {
    actionsWhenIdle.append(action)
    deliverReportingErrors()
  }

  func refuseInsideModification() throws {
    if restriction == .modification {
      throw ListDBError(.misuse, "a store cannot be edited from inside modifyItem's closure")
    }
  }

  func storeWillWrite() throws {
    try refuseInsideModification()
    guard restriction == .batch else { return }
    throw ListDBError(
      .misuse,
      "a write, an undo or a new list's initial items cannot be part of a batch, which might still fail; "
        + "edit through an adapter there, or do all of it in one write")
  }

  func storeDidWrite(_ receipt: Receipt) {
    if let batch = reader?.batch(committedWith: receipt) {
      enqueue(batch)
    } else if reader?.cursor != receipt.cursor {
      goal = max(goal ?? 0, receipt.revision)
    }
    // The write has committed, so an error here is not its failure.
    deliverReportingErrors()
  }

  /// A lazy adapter can read no row until then, so this does not wait for the main actor's next turn.
  func storeDidResume() {
    guard let cursor, let latest = try? store.read({ try $0.continues(from: cursor) ? nil : $0.cursor }) else { return }
    receive(.success(.reset(to: latest)))
  }

  func catchUp(with receipt: Receipt) async {
    while let place = reader, place.cursor.revision < receipt.revision, place.batch(committedWith: receipt) == nil {
      guard await (sharedRead ?? beginSharedRead(from: place)).value else { break }
    }
    if reader?.cursor.revision ?? 0 > receipt.revision { deliverReportingErrors() } else { storeDidWrite(receipt) }
  }

  /// Reads the next batch off the main actor, and receives it. The task's value is whether there was one.
  private func beginSharedRead(from place: CommitReader) -> Task<Bool, Never> {
    let read: Task<Bool, Never> = .init {
      let batch: CommitReader.Batch? = try? await store.start(.reading) { [store] in try place.nextBatch(in: store) }
        .value
      sharedRead = nil
      if let batch, reader == place { receive(.success(batch)) }
      return batch != nil
    }
    sharedRead = read
    return read
  }

  private func receive(_ news: Result<CommitReader.Batch, ListDBError>) {
    switch news {
    case .failure(let error): holdingCommits { report(error) }
    case .success(let batch):
      enqueue(batch)
      deliverReportingErrors()
      if !batch.isCaughtUp { background.lookForNews() }
    }
  }

  private func enqueue(_ batch: CommitReader.Batch) {
    reader?.advance(past: batch)
    if batch.isReset { requireReset() }
    // An `ArraySlice` retains its whole buffer, so an empty one is replaced.
    if waiting.isEmpty { waiting = batch.commits[...] } else { waiting += batch.commits }
  }

  private func requireReset() {
    (waiting, isResetDue) = ([], true)
    for follower in followers.values.joined() { follower.object?.needsReset = true }
  }

  private func report(_ error: ListDBError) {
    for follower in followers.values.joined() { follower.object?.report(error) }
  }

  private func deliverReportingErrors() {
    do {
      try deliver()
    } catch {
      holdingCommits { report(ListDBError(wrapping: error)) }
    }
  }

  /// Works through all that is waiting, unless a round or a batch further up the stack will.
  private func deliver() throws {
    guard !isBusy else { return }
    isBusy = true
    defer { isBusy = false }
    while true {
      let shownRevision: Int = waiting.first.map { $0.info.cursor.revision - 1 } ?? reader?.cursor.revision ?? .max
      if exchange(&isResetDue, with: false) {
        round(followers.flatMap { list, all in all.compactMap(\.object).map { ($0, list, nil) } })
        while let action = localCommits.nextAction(upTo: .max) { action() }
      } else if let action = localCommits.nextAction(upTo: shownRevision) {
        action()
      } else if let cursor = waiting.first?.info.cursor {
        showCommit(at: cursor)
      } else if let wanted = exchange(&goal, with: nil), let batch = try reader?.nextBatch(in: store) {
        if !batch.isCaughtUp && batch.end.revision < wanted { goal = wanted }
        enqueue(batch)
      } else if !actionsWhenIdle.isEmpty {
        actionsWhenIdle.removeFirst()()
      } else {
        return unshown.forgetUnlessQueued()
      }
    }
  }

  private func showCommit(at cursor: Cursor) {
    var parts: [(follower: any CommitFollower, list: Key, commit: ListCommit?)] = []
    while let commit = waiting.first, commit.info.cursor.revision == cursor.revision {
      waiting.removeFirst()
      for follower in followers[commit.list] ?? [] {
        guard let follower = follower.object, follower.needsReset || follower.shown.revision < cursor.revision else {
          continue
        }
        parts.append((follower, commit.list, commit))
      }
    }
    if waiting.isEmpty { waiting = [] }
    hints = localCommits[cursor] ?? LocalCommits.Hints()
    round(parts)
    hints = LocalCommits.Hints()
  }

  private func round(_ parts: [(follower: any CommitFollower, list: Key, commit: ListCommit?)]) {
    unshown.forgetRemovals()
    var deliveries: [Delivery] = []
    for (follower, list, commit) in parts {
      advance(follower, through: commit, collecting: &deliveries)
      guard Key(follower.target.list) != list else { continue }
      followers[list]?.removeAll { $0.object === follower }
      attach(follower)
    }
    for delivery in deliveries { delivery.prepare() }
    for delivery in deliveries { delivery.callSubscribers() }
  }

  /// A commit that does not fit is made up for by a reset. A reset that fails is tried again with the next commit.
  private func advance(
    _ follower: any CommitFollower, through commit: ListCommit?, collecting deliveries: inout [Delivery]
  ) {
    let commit: ListCommit? = follower.needsReset ? nil : commit
    do {
      let delivery: Delivery? = if let commit { try follower.advance(through: commit) } else { try follower.reset() }
      if let delivery { deliveries.append(delivery) }
      follower.needsReset = false
    } catch {
      follower.needsReset = true
      if !(error is CommitIsGone) {
        deliveries.append(Delivery(prepare: {}, callSubscribers: { follower.report(ListDBError(wrapping: error)) }))
      }
      if commit != nil { advance(follower, through: nil, collecting: &deliveries) }
    }
  }
}
