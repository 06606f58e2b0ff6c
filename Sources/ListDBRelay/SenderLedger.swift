import ListDB

/// The senders' marks in a store, as bookmarks. Each is saved with its edit, and goes with that edit to the copies, so
/// that a copy which takes over still knows a retry when it sees one.
struct SenderLedger {
  /// How many of the latest marks are kept.
  static let capacity: Int = 10_000
  private static let savesBetweenTrims: Int = 1000

  private let prefix: String
  private var saveCount: Int = 0

  init(stream: String) { prefix = "listdb.relay.\(stream).sender." }

  func mark(of key: String, in reader: ListReader) throws -> SenderMark? {
    SenderMark(json: try reader.bookmark(prefix + key))
  }

  func marks(in reader: ListReader) throws -> [SenderMark] {
    try reader.bookmarks(withPrefix: prefix).compactMap { SenderMark(json: $0.value) }
  }

  /// Saves a mark with the revision at which the transaction leaves the store.
  mutating func save(_ mark: SenderMark, in writer: ListWriter) throws {
    try trimIfDue(in: writer)
    writer.setBookmark(prefix + mark.key) { mark.at(revision: $0).json }
  }

  /// Saves the mark of a sender whose edit was refused, which keeps its revision.
  mutating func saveRefusal(_ mark: SenderMark, in writer: ListWriter) throws {
    try trimIfDue(in: writer)
    try writer.setBookmark(prefix + mark.key, to: mark.json)
  }

  /// Forgets all but the latest marks.
  func trim(to count: Int, in writer: ListWriter) throws {
    for mark in try marks(in: writer).sorted(by: { $0.time < $1.time }).dropLast(count) {
      try writer.setBookmark(prefix + mark.key, to: nil)
    }
  }

  private mutating func trimIfDue(in writer: ListWriter) throws {
    if saveCount.isMultiple(of: Self.savesBetweenTrims) { try trim(to: Self.capacity, in: writer) }
    saveCount += 1
  }
}
