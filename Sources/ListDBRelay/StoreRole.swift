import ListDB

/// What a store is to a stream. It is kept in a bookmark.
enum StoreRole: Equatable {
  case home(term: Int)
  /// `sequence` is only a hint of where to read on: that of the last message that was copied.
  case copy(FeedPlace, sequence: Int)
  /// A home that has seen another take its place, with that one's term.
  case formerHome(yieldedTo: Int)

  var term: Int {
    switch self {
    case .home(let term), .formerHome(let term): term
    case .copy(let place, _): place.term
    }
  }

  var homeTerm: Int? { if case .home(let term) = self { term } else { nil } }
  var copyPlace: FeedPlace? { if case .copy(let place, _) = self { place } else { nil } }

  /// `nil` if the store has had nothing to do with the stream.
  init?(in reader: ListReader, stream: String) throws {
    guard let saved = try reader.bookmark(Self.bookmark(stream)) else { return nil }
    if let place = FeedPlace(json: saved["copy"]) {
      self = .copy(place, sequence: max(1, saved["sequence"]?.int?.ifExact ?? 1))
    } else if let term = saved["home"]?.int?.ifExact {
      self = .home(term: term)
    } else if let term = saved["yieldedTo"]?.int?.ifExact {
      self = .formerHome(yieldedTo: term)
    } else {
      return nil
    }
  }

  func save(in writer: ListWriter, stream: String) throws {
    let json: JSON =
      switch self {
      case .home(let term): ["home": JSON(int: term)]
      case .copy(let place, let sequence): ["copy": place.json, "sequence": JSON(int: sequence)]
      case .formerHome(let term): ["yieldedTo": JSON(int: term)]
      }
    try writer.setBookmark(Self.bookmark(stream), to: json)
  }

  static func forget(in writer: ListWriter, stream: String) throws { try writer.setBookmark(bookmark(stream), to: nil) }

  private static func bookmark(_ stream: String) -> String { "listdb.relay.\(stream)" }
}
