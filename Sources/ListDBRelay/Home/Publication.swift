import ListDB

/// What a home last published. It is kept in a bookmark, since the stream may be out of reach or lost.
struct Publication {
  let source: String?
  /// Those that were given by name.
  let lists: [Key]

  func save(in writer: ListWriter, stream: String) throws {
    try writer.setBookmark(
      Self.bookmark(stream),
      to: ["source": source.map(JSON.init(string:)), "lists": JSON(elements: lists.map { JSON(string: $0.text) })])
  }

  private static func bookmark(_ stream: String) -> String { "listdb.relay.\(stream).published" }
}

extension Publication {
  init(in reader: ListReader, stream: String) throws {
    let saved: JSON? = try reader.bookmark(Self.bookmark(stream))
    self.init(
      source: saved?["source"]?.string, lists: saved?["lists"]?.elements?.compactMap(\.string).map(Key.init) ?? [])
  }
}
