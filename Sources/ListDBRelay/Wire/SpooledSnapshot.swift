import ListDB

/// A snapshot's line, put aside so that no read transaction waits for the network.
struct SpooledSnapshot {
  let line: Spool = .init()
  let isReset: Bool
  /// The cursor that it names, and the one that it was read at. Only commits of other lists lie between them.
  let cursor: Cursor
  let read: Cursor
  /// The store's latest erasure by then.
  let erasure: Int
  /// All of the store's. Bookmarks have no history, so some may be of later commits, and the line leaves those out.
  let marks: [SenderMark]

  init(
    of lists: Set<Key>?, from source: String?, in reader: ListReader, repeating published: Cursor?, author: String?,
    marks: [SenderMark]
  ) throws {
    erasure = try reader.erasure()
    (isReset, cursor, read, self.marks) = (published == nil, published ?? reader.cursor, reader.cursor, marks)
    var encoder: FeedEncoder = .init(lists: lists, after: cursor.revision)
    encoder.source = FeedSource(id: source)
    let senders: [JSON] = marks.filter { $0.revision <= reader.revision }.map(\.json)
    encoder.extras = [
      ("author", author.map(JSON.init(string:))), ("senders", senders.isEmpty ? nil : JSON(elements: senders)),
    ]
    try encoder.start(at: cursor, isReset: isReset, snapshot: reader, write: line.append)
    try line.append([.lineFeed])
  }
}
