import ListDB

extension ListDBError.Code {
  /// A commit cannot be copied, since its list was edited in the copy.
  static let editedCopy: Self = .init(rawValue: "edited_copy")
}

/// A store that is a copy of a stream's home. Its place is saved in the transaction of each commit that it copies.
final class CopyStore {
  /// An entry, where it leads, and the sequence number of its last message.
  typealias Delivery = (entry: FeedEntry, part: FeedPart, sequence: Int)

  private(set) var role: StoreRole?
  /// Whether a copied list has been edited here. Only a snapshot mends that.
  private(set) var isEdited: Bool = false
  private let store: ListStore
  private let stream: String
  private let replica: Replica
  private var ledger: SenderLedger

  private static let replicaPrefix: String = "relay."

  init(store: ListStore, stream: String, didOverwriteEdits: (([String]) -> Void)? = nil) {
    (self.store, self.stream, ledger) = (store, stream, SenderLedger(stream: stream))
    replica = Replica(store: store, name: Self.replicaPrefix + stream)
    replica.editedCode = .editedCopy
    replica.didOverwriteEdits = didOverwriteEdits
  }

  /// The store's lists that are exact copies from other streams, with those streams.
  static func sources(in reader: ListReader, besides stream: String) throws -> [Key: String] {
    var sources: [Key: String] = [:]
    for other in try Replica.names(withPrefix: replicaPrefix, in: reader) where other != stream {
      for list in try Replica.exactCopies(by: replicaPrefix + other, in: reader) { sources[list] = other }
    }
    return sources
  }

  var isHome: ListDBError {
    ListDBError(.conflict, "this store is the home of stream \(quoted(stream)), so it cannot follow it")
  }

  var place: FeedPlace? { role?.copyPlace }

  /// Reads where the store stands, and returns whether that is not where we left it.
  @discardableResult
  func refresh() throws -> Bool {
    let saved: StoreRole? = try store.read { try StoreRole(in: $0, stream: stream) }
    isEdited = try saved?.copyPlace != nil && replica.start().token == nil
    return exchange(&role, with: saved) != saved
  }

  /// Throws if the store is the home that `claim` speaks of, or a later one. A backup of that home becomes a copy.
  func giveUpBeingHome(to claim: HomeState?) throws {
    guard let term = role?.homeTerm, term >= claim?.term ?? .min else { return }
    guard let claim, claim.term == term, !claim.isAt(store) else { throw isHome }
    try store.write { try StoreRole.formerHome(yieldedTo: term).save(in: $0, stream: stream) }
    try refresh()
  }

  /// Whether a copy at `place` has use for a part.
  func wants(_ part: FeedPart, at place: FeedPlace?) -> Bool {
    guard let after = part.after else {
      return part.place.isLater(than: place) && part.place.term >= role?.term ?? .min
        || (isEdited && part.place == place)
    }
    return part.place.at(after) == place
  }

  /// Copies a snapshot, or commits that follow one another, all or none.
  func copy(_ deliveries: [Delivery]) throws {
    guard let last = deliveries.last else { return }
    let reached: StoreRole = .copy(last.part.place, sequence: last.sequence)
    try replica.copy(deliveries.map(\.entry)) { number, writer in
      if number == 0 { try requireUnmoved(in: writer, before: last.part.place) }
      if number == deliveries.count - 1 { try reached.save(in: writer, stream: stream) }
      if deliveries[number].entry.isSnapshot { try requireNoOtherSource(for: deliveries[number].entry, in: writer) }
      try saveMarks(of: deliveries[number].entry, in: writer)
    }
    role = reached
    if last.entry.isSnapshot { isEdited = false }
  }

  private func requireUnmoved(in writer: ListWriter, before next: FeedPlace) throws {
    let saved: StoreRole? = try .init(in: writer, stream: stream)
    if let term = saved?.homeTerm, term >= next.term { throw isHome }
    guard saved == role else { throw Self.moved }
  }

  /// Two followers would overwrite such a list in turn, for ever.
  private func requireNoOtherSource(for snapshot: FeedEntry, in writer: ListWriter) throws {
    let sources: [Key: String] = try Self.sources(in: writer, besides: stream)
    for list in try snapshot.snapshotLists() {
      guard let other = sources[list] else { continue }
      throw ListDBError(
        .conflict,
        "this store has list \(quoted(list.text)) from stream \(quoted(other)); if it no longer follows that, drop the list"
      )
    }
  }

  static let moved: ListDBError = .init(.busy, "the store was replaced, or another relay writes to it")

  private func saveMarks(of entry: FeedEntry, in writer: ListWriter) throws {
    if entry.isSnapshot { try ledger.trim(to: 0, in: writer) }
    for mark in try entry.fields.array("senders")?.compactMap(SenderMark.init(json:)) ?? [] {
      try ledger.save(mark, in: writer)
    }
  }
}
