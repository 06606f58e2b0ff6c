import ListDB

/// A store that is a copy of a stream's home. Its place is saved in the transaction of each commit that it copies.
final class CopyStore {
  /// An entry, where it leads, and the sequence number of its last message.
  typealias Delivery = (entry: FeedEntry, part: FeedPart, sequence: Int)

  private(set) var role: StoreRole?
  /// Whether no commit can go on from its place, as after a list was detached.
  private(set) var needsSnapshot: Bool = false
  private let store: ListStore
  private let stream: String
  private let replica: Replica
  private var ledger: InputLedger

  init(store: ListStore, stream: String, didRelease: ((_ list: String) -> Void)? = nil) {
    (self.store, self.stream, ledger) = (store, stream, InputLedger(stream: stream))
    replica = Replica(store: store, name: Self.replicaName(for: stream))
    (replica.sourceName, replica.newSourceRemedy) = ("stream \(quoted(stream))", "give --new-source")
    replica.sharingRemedy = "listdb share --name \(Self.replicaName(for: stream))"
    replica.didRelease = didRelease
  }

  static func replicaName(for stream: String) -> String { "relay." + stream }

  private var homeCannotFollow: ListDBError {
    ListDBError(.conflict, "this store is the home of stream \(quoted(stream)), so it cannot follow it")
  }

  var place: FeedPlace? { role?.copyPlace }

  /// Reads where the store stands, and returns whether that is not where we left it.
  @discardableResult
  func refresh() throws -> Bool {
    let saved: StoreRole? = try store.read { try StoreRole(in: $0, stream: stream) }
    needsSnapshot = try saved?.copyPlace != nil && replica.cursor() == nil
    return exchange(&role, with: saved) != saved
  }

  func source() throws -> FeedSource { try replica.source() }

  func waitingCount() throws -> Int { try replica.waitingCount() }

  func lists() throws -> [Key] { try replica.lists() }

  /// Whether a home is the one that the copies came from, or has taken over from that.
  func isSameSource(as home: HomeState) throws -> Bool {
    try source().isSame(as: FeedSource(id: home.source)) ?? seemsSameSource(term: home.term)
  }

  /// Throws if the stream's home is not the copies' source. If a new source is allowed, the copy starts afresh instead.
  func requireSource(_ claim: HomeState?, allowsNewSource: Bool) throws {
    if place != nil, let claim, try !isSameSource(as: claim) {
      guard allowsNewSource else {
        throw ListDBError(
          .conflict,
          "the home of stream \(quoted(stream)), \(claim.location), is another store than the one that the copies came "
            + "from; to copy from it all the same, give --new-source")
      }
      try store.write { try StoreRole.forget(in: $0, stream: stream) }
      try refresh()
    }
    replica.allowsNewSource = allowsNewSource && (place == nil || needsSnapshot)
  }

  /// Throws if the store is the home that `claim` speaks of, or a later one. A backup of that home may become a copy.
  func giveUpBeingHome(to claim: HomeState?) throws {
    guard let term = role?.homeTerm, term >= claim?.term ?? .min else { return }
    guard let claim, claim.term == term, !claim.isAt(store) else { throw homeCannotFollow }
    try store.write { try StoreRole.formerHome(yieldedTo: term).save(in: $0, stream: stream) }
    try refresh()
  }

  /// Makes the copies editable or not, as their home says. `isHeard` tells its pulse from its claim, which may be old.
  func heed(_ home: HomeState, isHeard: Bool) throws {
    guard role?.homeTerm == nil, home.term >= role?.term ?? .min, try place == nil || isSameSource(as: home) else {
      return
    }
    try replica.noteHome(source: home.source, lists: home.lists, mergesEdits: home.mergesEdits, isHeard: isHeard)
  }

  /// Whether a copy at `place` has use for a part.
  func wants(_ part: FeedPart, at place: FeedPlace?) -> Bool {
    guard let after = part.after else {
      return part.place.isLater(than: place) && part.place.term >= role?.term ?? .min
        || (needsSnapshot && part.place == place)
    }
    return part.place.at(after) == place && !needsSnapshot
  }

  /// Copies a snapshot, or commits that follow one another, all or none.
  func copy(_ deliveries: [Delivery]) throws {
    guard let last = deliveries.last else { return }
    let reached: StoreRole = .copy(last.part.place, sequence: last.sequence)
    try replica.copy(deliveries.map(\.entry), seemsSameSource: seemsSameSource(term: last.part.place.term)) {
      [self] number, writer in
      if number == 0 { try requireUnmoved(in: writer, before: last.part.place) }
      try StoreRole.copy(deliveries[number].part.place, sequence: deliveries[number].sequence).save(
        in: writer, stream: stream)
      try saveMarks(of: deliveries[number].entry, in: writer)
    }
    role = reached
    if last.entry.isSnapshot { needsSnapshot = false }
  }

  /// All that it has copied, as one snapshot for another copy. `nil` if that is nothing.
  func snapshot() throws -> Delivery? {
    guard case .copy(let place, let sequence) = role else { return nil }
    let (source, lists): (String?, Set<Key>) = try (source().id, Set(lists()))
    let snapshot: SpooledSnapshot = try store.read { reader in
      try SpooledSnapshot(
        of: lists, from: source, in: reader, repeating: place.cursor, author: nil, stream: stream,
        replica: Self.replicaName(for: stream))
    }
    let entry: FeedEntry = try .init(from: ByteReader(source: snapshot.line.chunks()))
    return (entry, FeedPart(place: place, after: nil, number: 1, count: 1), sequence)
  }

  static let moved: ListDBError = .init(.busy, "the store was replaced, or another relay writes to it")

  /// For a copy or a home of a version that named no source. An unrelated home has a first term of its own.
  private func seemsSameSource(term: Int) -> Bool { place.map { term == $0.term || Term.isTakenOver(term) } ?? false }

  private func requireUnmoved(in writer: ListWriter, before next: FeedPlace) throws {
    let saved: StoreRole? = try .init(in: writer, stream: stream)
    if let term = saved?.homeTerm, term >= next.term { throw homeCannotFollow }
    guard saved == role else { throw Self.moved }
  }

  private func saveMarks(of entry: FeedEntry, in writer: ListWriter) throws {
    if entry.isSnapshot { try ledger.marks.trim(to: 0, in: writer) }
    for mark in try entry.fields.array("senders")?.compactMap(SenderMark.init(json:)) ?? [] {
      try ledger.makeRoom(in: writer)
      try ledger.marks.saveAtOwnRevision(mark, in: writer)
    }
  }
}
