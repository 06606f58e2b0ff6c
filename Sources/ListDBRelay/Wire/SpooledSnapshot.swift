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

  /// With `replica`, the store is a copy that stands in for the home.
  init(
    of lists: Set<Key>?, from source: String?, in reader: ListReader, repeating published: Cursor?, author: String?,
    stream: String, replica: String? = nil
  ) throws {
    erasure = try reader.erasure()
    (isReset, cursor, read) = (published == nil, published ?? reader.cursor, reader.cursor)
    var encoder: FeedEncoder = .init(lists: lists, after: cursor.revision)
    (encoder.source, encoder.stream, encoder.standsInForReplica) = (FeedSource(id: source), stream, replica)
    let senders: [JSON] = try SenderLedger(inputsOf: stream).pastMarks(in: reader).map(\.json)
    encoder.extras = [
      ("author", author.map(JSON.init(string:))), ("senders", senders.isEmpty ? nil : JSON(elements: senders)),
    ]
    try encoder.start(at: cursor, isReset: isReset, snapshot: reader, write: line.append)
    try line.append([.lineFeed])
  }
}
