import ListDB

/// A store that is a copy of a stream's home. Its place is saved in the transaction of each commit that it copies.
final class CopyStore {
  /// An entry, where it leads, and the sequence number of its last message.
  typealias Delivery = (entry: FeedEntry, part: FeedPart, sequence: Int)

  /// The store has become the home, or was it all along.
  struct IsHome: Error {}

  private(set) var role: StoreRole?
  /// Whether a copied list has been edited here. Only a snapshot mends that.
  private(set) var isEdited: Bool = false
  private let store: ListStore
  private let stream: String
  private let replica: Replica
  private var ledger: SenderLedger

  init(store: ListStore, stream: String, didOverwriteEdits: (([String]) -> Void)? = nil) {
    (self.store, self.stream, ledger) = (store, stream, SenderLedger(stream: stream))
    replica = Replica(store: store, name: "relay.\(stream)")
    replica.didOverwriteEdits = didOverwriteEdits
  }

  var place: FeedPlace? { role?.copyPlace }

  /// Reads where the store stands, and returns whether that is not where we left it.
  @discardableResult
  func refresh() throws -> Bool {
    let saved: StoreRole? = try store.read { try StoreRole(in: $0, stream: stream) }
    isEdited = try saved?.copyPlace != nil && replica.start().token == nil
    return exchange(&role, with: saved) != saved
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
      try saveMarks(of: deliveries[number].entry, in: writer)
    }
    role = reached
    if last.entry.isSnapshot { isEdited = false }
  }

  private func requireUnmoved(in writer: ListWriter, before next: FeedPlace) throws {
    let saved: StoreRole? = try .init(in: writer, stream: stream)
    if let term = saved?.homeTerm, term >= next.term { throw IsHome() }
    guard saved == role else { throw Self.moved }
  }

  static let moved: ListDBError = .init(.busy, "the store was replaced, or another relay writes to it")

  private func saveMarks(of entry: FeedEntry, in writer: ListWriter) throws {
    if entry.isSnapshot { try ledger.trim(to: 0, in: writer) }
    for mark in try entry.fields.array("senders")?.compactMap(SenderMark.init(json:)) ?? [] {
      try ledger.save(mark, in: writer)
    }
  }
}
