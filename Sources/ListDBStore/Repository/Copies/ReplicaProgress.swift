/// How far a copy has got. It is kept in a bookmark of the copy's store.
struct ReplicaProgress {
  var cursor: Cursor
  /// The time of the last line that was applied, and of the last snapshot that took the copy back.
  var time: String = ""
  var rewound: String = ""
  /// The list that the feed is of, or `nil` if it is of all.
  var list: Key?
  /// That list's name in the copy, if it was given one.
  var listName: Key?
  var source: FeedSource = .init()
  /// Without `list`, the only lists that the feed has, unless it has all.
  var only: Set<Key>?
  /// Whether commits cannot go on from the cursor, since a list has been detached or the store recovered.
  var needsSnapshot: Bool = false

  static let bookmarkPrefix: String = "listdb.replay."
}

extension ReplicaProgress {
  /// `nil` before the first line.
  init?(named name: String, in reader: ListReader) throws {
    guard let saved = try reader.bookmark(Self.bookmarkPrefix + name),
      let cursor = saved["cursor"]?.string.flatMap(Cursor.init)
    else { return nil }
    let fields: Fields = try .init(saved, role: "a copy's cursor")
    try self.init(
      cursor: cursor, time: fields.string("time") ?? "", rewound: fields.string("rewound") ?? "",
      list: fields.string("list").map(Key.init), listName: fields.string("as").map(Key.init),
      source: FeedSource(fields), only: fields["only"]?.keys.map(Set.init),
      needsSnapshot: fields["needsSnapshot"] == true)
  }

  func save(as name: String, in writer: ListWriter) throws {
    let members: [(key: String, value: JSON?)] = [
      ("cursor", JSON(string: cursor.description)), ("time", JSON(string: time)), ("rewound", JSON(string: rewound)),
      ("list", list.map { JSON(string: $0.text) }), ("as", listName.map { JSON(string: $0.text) }),
      ("only", only.map { JSON(keys: $0.sorted { $0.text < $1.text }) }), ("needsSnapshot", needsSnapshot ? true : nil),
    ]
    try writer.setBookmark(Self.bookmarkPrefix + name, to: JSON(members: members + source.members))
  }
}
