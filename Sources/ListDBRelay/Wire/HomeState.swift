import ListDB
import ListDBBroker

/// What a home says of itself. In the stream it is its claim to be the home, and outside it a sign of life.
struct HomeState: Sendable {
  /// The latest whole snapshot.
  struct Snapshot: Sendable {
    /// The sequence number of its first message.
    let sequence: Int
    /// The stream's size in bytes at which the next is due.
    var nextAtBytes: Int
  }

  let term: Int
  /// When this process became the home, in microseconds.
  let started: Int
  let host: String
  let path: String
  /// The identity of its store, by which a backup from before the first publishing is told from another store.
  let store: String?
  /// The identity by which copies know their source: that of the first home's store, which each later home inherits.
  let source: String?
  /// Sorted, or `nil` for every list.
  let lists: [Key]?
  let acceptsEdits: Bool
  /// Whether copies may be edited. A home before 2.0.0 took only the edits of `apply`.
  var mergesEdits: Bool
  /// How far it has published, if at all.
  var place: FeedPlace?
  var snapshot: Snapshot?
  /// The store's latest erasure when the stream was last cleared. If it has another now, the stream is to be cleared.
  var erasure: Int = 0
  /// Whether the stream still has messages about a list that is no longer published, perhaps because it is private.
  var hasWithdrawnLists: Bool = false
  /// How many of the store's commits it has yet to look at.
  var unpublished: Int = 0

  var location: String { "\(quoted(path)) on \(quoted(host))" }

  var listsText: String {
    lists.map { ($0.count == 1 ? "list " : "lists ") + $0.map { quoted($0.text) }.joined(separator: ", ") }
      ?? "every list"
  }

  /// Within a term, a later process takes the place of an earlier one.
  func outranks(_ other: HomeState) -> Bool { (term, started) > (other.term, other.started) }

  var json: JSON {
    [
      "term": JSON(int: term), "started": JSON(int: started), "host": JSON(string: host), "path": JSON(string: path),
      "store": store.map(JSON.init(string:)), "source": source.map(JSON.init(string:)), "erased": JSON(int: erasure),
      "lists": lists.map { JSON(elements: $0.map { JSON(string: $0.text) }) }, "acceptsEdits": JSON(bool: acceptsEdits),
      "mergesEdits": mergesEdits ? true : nil,
      "epoch": place.map { JSON(int: $0.epoch) }, "cursor": place.map { JSON(string: $0.cursor.description) },
      "snapshot": snapshot.map { JSON(int: $0.sequence) },
      "nextSnapshotAtBytes": snapshot.map { JSON(int: $0.nextAtBytes) },
      "unpublished": JSON(int: unpublished), "withdrawn": hasWithdrawnLists ? true : nil,
    ]
  }
}

extension HomeState {
  /// `nil` if the message is malformed.
  init?(_ message: BrokerMessage?) {
    guard let json = try? message?.json(), let term = json["term"]?.int?.ifExact,
      let started = json["started"]?.int?.ifExact, let host = json["host"]?.string, let path = json["path"]?.string
    else { return nil }
    self.init(
      term: term, started: started, host: host, path: path, store: json["store"]?.string,
      source: json["source"]?.string,
      lists: json["lists"]?.elements?.compactMap(\.string).map(Key.init), acceptsEdits: json["acceptsEdits"] == true,
      mergesEdits: json["mergesEdits"] == true, place: FeedPlace(json: json), erasure: json["erased"]?.int ?? 0,
      hasWithdrawnLists: json["withdrawn"] == true,
      unpublished: json["unpublished"]?.int?.ifExact ?? 0)
    if let sequence = json["snapshot"]?.int?.ifExact, sequence > 0 {
      snapshot = Snapshot(sequence: sequence, nextAtBytes: json["nextSnapshotAtBytes"]?.int?.ifExact ?? 0)
    }
  }
}

/// A copy's word that the stream does not lead it to where the home is.
struct SnapshotRequest: Sendable {
  /// Where the copy is, unless it is new.
  let place: FeedPlace?
  /// The latest snapshot that it has heard of. If there is a later one, many copies' requests have been served at once.
  let snapshot: Int?

  var json: JSON { ["copy": place?.json, "snapshot": snapshot.map(JSON.init(int:))] }
}

extension SnapshotRequest {
  /// `nil` if the message is malformed.
  init?(_ message: BrokerMessage) {
    guard let json = try? message.json(), json.members != nil else { return nil }
    self.init(place: FeedPlace(json: json["copy"]), snapshot: json["snapshot"]?.int)
  }
}
