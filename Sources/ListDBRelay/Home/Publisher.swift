import ListDB
import ListDBBroker

/// Publishes a store's feed for as long as one connection lasts: commits where the stream can go on from what it has,
/// and snapshots where it cannot, when a copy asks, and now and then so that old messages can go.
final class Publisher {
  /// How far a publisher has got, as the next one needs to know it.
  struct Progress: Sendable {
    /// Its `place` is that of the last commit or snapshot that the stream has acknowledged.
    var state: HomeState
    /// The last commit that was looked at, which may be a later one, of other lists.
    var read: Cursor?
    /// The highest epoch of this term that has been heard of.
    var highestEpoch: Int = 0
    /// The messages of a snapshot that is not complete. If the connection fails, they are of no use to anyone.
    var unfinishedParts: [Int] = []

    func currentState(of store: ListStore) throws -> HomeState {
      var current: HomeState = state
      current.unpublished = max(0, try store.read(\.revision) - (read?.revision ?? 0))
      return current
    }
  }

  private(set) var progress: Progress
  private let store: ListStore
  private let stream: RelayStream
  private let lists: Set<Key>?
  private let keepBytes: Int
  private var writer: FeedWriter
  /// `nil` until there is a place to go on from.
  private var feed: ListFeed?

  /// A commit that would take more memory is published as a snapshot, which streams.
  private static let commitLimit: Int = 16 << 20
  /// The least that the stream grows by between two snapshots. Past that it is a snapshot's size, so that what
  /// snapshots cost stays in proportion to the commits.
  private static let snapshotSpacing: Int = 1 << 20

  init(store: ListStore, stream: RelayStream, progress: Progress, keepBytes: Int) throws {
    (self.store, self.stream, self.progress, self.keepBytes) = (store, stream, progress, keepBytes)
    lists = progress.state.lists.map(Set.init)
    writer = try FeedWriter(to: stream, lastSequence: stream.requireInfo().lastSequence)
  }

  var isCaughtUp: Bool { feed?.isCaughtUp ?? false }

  /// Whether anyone else has written to the stream since the last call.
  func sawOtherWriter() -> Bool { exchange(&writer.sawOtherWriter, with: false) }

  /// Claims the stream, and finds the place to go on from. Without one, the first batch is a snapshot.
  func start(after claim: HomeState?) throws {
    hear(of: claim?.place)
    // A stream that lacks our claim may have begun its numbers again.
    if claim?.started != progress.state.started { progress.unfinishedParts = [] }
    while let sequence = progress.unfinishedParts.last {
      try stream.broker.delete(sequence)
      progress.unfinishedParts.removeLast()
    }
    let place: FeedPlace? = try placeToResume(after: claim)
    if place != progress.state.place { progress.read = place?.cursor }
    (progress.state.place, progress.state.snapshot) = (place, claim?.snapshot)
    // This comes first, since a server that is full takes nothing more.
    let isTrimmed: Bool = try trimStream(keeping: keepBytes)
    if isTrimmed || claim?.started != progress.state.started { try writeClaim() }
    guard place != nil, let read = progress.read else { return }
    try follow(after: read)
  }

  func writeClaim() throws { try writer.write(claim: progress.state) }

  /// Publishes the next few commits.
  func publishBatch() throws {
    guard let feed, var place = progress.state.place else { return try publishSnapshot(at: nil, isReset: true) }
    let changes: [ListChange]
    do {
      changes = try feed.poll()
    } catch ListDBError.Code.corrupt {
      // The rows are still right if a feed entry is damaged.
      return try publishSnapshot(at: nil, isReset: true)
    }
    var encoder: FeedEncoder = .init(lists: lists, after: place.cursor.revision)
    var (commits, lines): ([FeedWriter.Commit], [[UInt8]]) = ([], [])
    for change in changes where !change.isReset {
      lines.append(Array(encoder.line(for: change).text.utf8) + [.lineFeed])
      guard change.isLast else { continue }
      let after: Cursor = exchange(&place.cursor, with: change.cursor)
      commits.append(FeedWriter.Commit(place: place, after: after, lines: exchange(&lines, with: [])))
    }
    try writer.write(commits)
    // A reset ends its batch.
    guard let reset = changes.last, reset.isReset else {
      (progress.state.place, progress.read) = (place, feed.cursor)
      if writer.commitBytes >= Self.snapshotSpacing { try maintain() }
      return
    }
    if !commits.isEmpty { (progress.state.place, progress.read) = (place, place.cursor) }
    try publishSnapshot(at: reset.cursor, isReset: true, author: reset.author.isEmpty ? nil : reset.author)
  }

  /// Publishes a snapshot for the copies that ask, unless one has been published since they did.
  func serve(_ requests: [SnapshotRequest]) throws {
    let open: [SnapshotRequest] = requests.filter {
      $0.snapshot == nil || $0.snapshot == progress.state.snapshot?.sequence
    }
    guard !open.isEmpty, let place = progress.state.place else { return }
    // A copy that is no earlier than we are, and yet elsewhere, has commits that a restore took from us.
    let strays: [FeedPlace] = open.compactMap(\.place).filter {
      $0.term == place.term && $0 != place && !place.isLater(than: $0)
    }
    for stray in strays { hear(of: stray) }
    try publishSnapshot(at: progress.read, isReset: !strays.isEmpty)
  }

  /// Throws if the stream has lost what a new copy needs, and publishes a snapshot if one is due.
  func maintain() throws {
    guard let snapshot = progress.state.snapshot else { return }
    writer.commitBytes = 0
    if progress.state.hasWithdrawnLists && progress.state.place != nil {
      // The latest snapshot is of today's lists by now.
      try stream.broker.purge(before: snapshot.sequence)
      progress.state.hasWithdrawnLists = false
      try writeClaim()
    }
    let info: BrokerStream.Info = try stream.requireInfo()
    guard info.firstSequence <= snapshot.sequence, info.lastSequence >= writer.lastSequence else {
      throw stream.lostMessages
    }
    let isErased: Bool = try store.read { try $0.erasure() } != progress.state.erasure
    // A snapshot of a past revision takes going back to it, so one waits a while for a backlog to clear.
    let slack: Int = isCaughtUp ? 0 : keepBytes / 4
    if isErased || info.bytes - slack >= snapshot.nextAtBytes { try publishSnapshot(at: progress.read, isReset: false) }
  }

  /// The last place that the stream has, if it also has a snapshot of these lists that leads there.
  private func placeToResume(after claim: HomeState?) throws -> FeedPlace? {
    guard let claim, claim.term == progress.state.term, claim.lists == progress.state.lists, let claimed = claim.place,
      let snapshot = claim.snapshot, try stream.requireInfo().firstSequence <= snapshot.sequence
    else { return nil }
    let last: FeedPart? = try stream.lastPart()
    hear(of: last?.place)
    guard claimed.epoch == progress.highestEpoch else { return nil }
    let stored: FeedPlace? = last?.completedPlace
    // What was sent after our last acknowledgement may have holes, and the stream may have lost its end.
    return [progress.state.place, stored].compactMap { $0 }.filter { $0 == claimed.at($0.cursor) }
      .min { $1.isLater(than: $0) }
  }

  private func hear(of place: FeedPlace?) {
    // An epoch far past any clock must not use up the numbers.
    guard let place, place.term == progress.state.term, (2 * place.epoch).ifExact != nil else { return }
    progress.highestEpoch = max(progress.highestEpoch, place.epoch)
  }

  private func follow(after cursor: Cursor) throws {
    let feed: ListFeed = try .init(store: store, target: nil, resuming: cursor)
    (feed.lists, feed.commitLimit) = (lists, Self.commitLimit)
    (feed.isForCopies, feed.stream) = (true, stream.name)
    self.feed = feed
  }

  /// Publishes the lists as they were at a cursor. If that is `nil` or no longer kept, it is a reset to the latest.
  /// A reset begins an epoch, and any other snapshot repeats what the feed has led to.
  private func publishSnapshot(at cursor: Cursor?, isReset: Bool, author: String? = nil) throws {
    let snapshot: SpooledSnapshot
    do {
      snapshot = try store.read(atRevision: cursor?.revision) { reader in
        try progress.state.requireOwnStore(in: reader, stream: stream.name)
        let repeated: Cursor? = !isReset && reader.cursor == cursor ? progress.state.place?.cursor : nil
        return try SpooledSnapshot(
          of: lists, from: progress.state.source, in: reader, repeating: repeated, author: author, stream: stream.name)
      }
    } catch ListDBError.Code.historyUnavailable where cursor != nil {
      return try publishSnapshot(at: nil, isReset: true)
    }
    if snapshot.erasure != progress.state.erasure { try clearStream(for: snapshot.erasure) }
    if snapshot.isReset { progress.highestEpoch = laterTime(than: progress.highestEpoch) }
    let place: FeedPlace = .init(term: progress.state.term, epoch: progress.highestEpoch, cursor: snapshot.cursor)
    try writer.write(snapshot: snapshot.line, at: place, noting: &progress.unfinishedParts)
    let first: Int = exchange(&progress.unfinishedParts, with: [])[0]
    let spacing: Int = max(snapshot.line.count, min(Self.snapshotSpacing, keepBytes))
    var state: HomeState = progress.state
    state.place = place
    state.snapshot = HomeState.Snapshot(sequence: first, nextAtBytes: try stream.requireInfo().bytes + spacing)
    try writer.write(claim: state)
    (progress.state, progress.read) = (state, snapshot.read)
    try follow(after: snapshot.read)
    if try trimStream(keeping: keepBytes + min(snapshot.line.count, .max - keepBytes)) { try writeClaim() }
  }

  /// Takes out of the stream what the store has erased. A server that drops only some of a stream's messages may leave
  /// their bytes in its files, so all go, just before a snapshot.
  private func clearStream(for erasure: Int) throws {
    try stream.broker.purge()
    (progress.state.snapshot, progress.state.erasure) = (nil, erasure)
    try writeClaim()
  }

  /// Drops the oldest messages past about so many bytes, but none from the latest snapshot on. Returns whether any
  /// went: the claim must then say anew when the next snapshot is due.
  private func trimStream(keeping limit: Int) throws -> Bool {
    guard let snapshot = progress.state.snapshot else { return false }
    var info: BrokerStream.Info = try stream.requireInfo()
    let before: Int = info.bytes
    // The cut is found from the messages' mean size, so it may take a few.
    for _ in 0..<4 where info.bytes > limit && info.firstSequence < snapshot.sequence {
      let keptCount: Int = .init(Double(info.messages) * Double(limit) / Double(info.bytes))
      try stream.broker.purge(before: min(snapshot.sequence, info.lastSequence + 1 - keptCount))
      info = try stream.requireInfo()
    }
    progress.state.snapshot?.nextAtBytes -= before - info.bytes
    return info.bytes < before
  }
}
