/// Senders' marks in a store, as bookmarks. Each is saved with its edit, and goes with that edit to the copies. So a device
/// learns that its edit has arrived, and a copy that takes over still knows a retry when it sees one.
package struct SenderLedger: Sendable {
  /// Those of the devices whose home the store is. They are never forgotten, since a device may be away for any time.
  static let devices: SenderLedger = .init(prefix: "listdb.device.", stream: nil)

  private let prefix: String
  /// Set if they are those of `listdb-relay apply`.
  private let stream: String?

  private init(prefix: String, stream: String?) { (self.prefix, self.stream) = (prefix, stream) }

  package init(inputsOf stream: String) { self.init(prefix: "listdb.relay.\(stream).sender.", stream: stream) }

  /// The devices' marks as a replica has heard of them.
  init(copiedBy replica: String) { self.init(prefix: "listdb.copied-device.\(replica).", stream: nil) }

  package func mark(of key: String, in reader: ListReader) throws -> SenderMark? {
    SenderMark(json: try reader.bookmark(prefix + key))
  }

  /// As they are now, without what this transaction has saved.
  package func marks(in reader: ListReader) throws -> [SenderMark] {
    try reader.bookmarks(withPrefix: prefix).compactMap { name, json in
      SenderMark(json: json).flatMap { $0.key.hasSameBytes(as: name) ? $0 : nil }
    }
  }

  /// As they were at the revision that is being read. Bookmarks have no history, but each commit has the mark before its own.
  package func pastMarks(in reader: ListReader) throws -> [SenderMark] {
    guard try reader.revision < reader.session().head.cursor.revision else { return try marks(in: reader) }
    return try marks(in: reader).compactMap { latest in
      var mark: SenderMark? = latest
      while let later = mark, later.revision > reader.revision {
        // After a recovery, a mark may be of a revision that the store has not reached again.
        guard try later.revision <= reader.session().head.cursor.revision else { break }
        mark = try reader.session().feed.commit(later.revision)?.note.flatMap(CommitNote.init)?.previousMark
        guard mark?.key == later.key, mark?.revision ?? 0 < later.revision else { return nil }
      }
      return mark
    }
  }

  /// Makes the transaction that of a sender's edit to some lists. A device's then takes a revision even if it changes nothing.
  package func advance(from previous: SenderMark?, to mark: SenderMark, editing lists: [Key], in writer: ListWriter)
    throws
  {
    var mark: SenderMark = mark
    mark.revision = writer.nextCursor.revision
    writer.transaction.changeNote {
      ($0.mark, $0.previousMark, $0.isOfDevice) = (mark, previous, stream == nil)
      ($0.stream, $0.lists) = (stream ?? $0.stream, $0.lists + lists)
    }
    try stream == nil ? save(mark, in: writer) : saveAtOwnRevision(mark, in: writer)
  }

  package func save(_ mark: SenderMark, in writer: ListWriter) throws {
    try writer.setBookmark(prefix + mark.key, to: mark.json)
  }

  /// Saves a mark with the revision at which the transaction leaves this store, whichever it had elsewhere.
  package func saveAtOwnRevision(_ mark: SenderMark, in writer: ListWriter) throws {
    var mark: SenderMark = mark
    // It counts at once, and gets its revision once it is known whether the transaction takes one.
    try save(mark, in: writer)
    writer.setBookmark(prefix + mark.key) { revision in
      mark.revision = revision
      return mark.json
    }
  }

  /// Forgets all but the latest marks.
  package func trim(to count: Int, in writer: ListWriter) throws {
    for mark in try marks(in: writer).sorted(by: { $0.time < $1.time }).dropLast(count) {
      try writer.setBookmark(prefix + mark.key, to: nil)
    }
  }
}
