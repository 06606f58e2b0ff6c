import ListDB

/// Joins the parts of a commit or snapshot. They wait on disk once they are large.
struct EntryAssembler {
  /// The part that must come next, and those before it.
  private var open: (next: FeedPart, bytes: Spool)?

  /// Whether a part begins an entry, or is the next of the one that is open.
  func takes(_ part: FeedPart) -> Bool { part.number == 1 || part == open?.next }

  /// Adds a part that it takes, and returns the entry if that was its last. It throws for a malformed one.
  mutating func add(_ part: FeedPart, payload: [UInt8]) throws -> FeedEntry? {
    let earlier: Spool? = exchange(&open, with: nil)?.bytes
    guard part.count > 1 else { return try entry(from: ByteReader(bytes: payload), for: part) }
    let bytes: Spool = (part.number == 1 ? nil : earlier) ?? .init()
    try bytes.append(payload)
    guard !part.isLast else { return try entry(from: ByteReader(source: bytes.chunks()), for: part) }
    open = (part, bytes)
    open?.next.number += 1
    return nil
  }

  private func entry(from reader: ByteReader, for part: FeedPart) throws -> FeedEntry {
    let entry: FeedEntry = try .init(from: reader)
    guard entry.cursor == part.place.cursor, entry.isSnapshot == part.isSnapshot else {
      throw ListDBError(.invalidInput, "its headers and its lines disagree")
    }
    return entry
  }
}
