/// How far a copy has got. It is kept in a bookmark of the copy's store.
struct ReplicaProgress: Equatable {
  var cursor: Cursor
  /// The time of the last line that was applied, and of the last snapshot that took the copy back.
  var time: String = ""
  var rewound: String = ""
  /// The list that the feed is of, or `nil` if it is of all.
  var list: Key?
  /// That list's name in the copy, if it was given one.
  var listName: Key?
  /// The copy's own revision of each list, to notice other writers.
  var revisions: [Key: Int] = [:]

  mutating func advance(to line: FeedLine) { (cursor, time) = (line.cursor, line.time) }

  /// Whether anyone but the replica has written to a list of the copy.
  func isEdited(_ list: Key, in reader: ListReader) throws -> Bool {
    let exists: Bool = try reader.exists(Target(list: list.text))
    guard let copied = revisions[list] else { return exists }
    return try !exists || reader.revision(of: list.text) > copied
  }
}

extension ReplicaProgress {
  /// `nil` before the first line.
  init?(named name: String, in reader: ListReader) throws {
    guard let saved = try reader.bookmark(Self.bookmark(name)),
      let cursor = saved["cursor"]?.string.flatMap(Cursor.init)
    else { return nil }
    let revisions: [(Key, Int)] = saved["revisions"]?.members?.map { (Key($0), $1.int ?? 0) } ?? []
    self.init(
      cursor: cursor, time: saved["time"]?.string ?? "", rewound: saved["rewound"]?.string ?? "",
      list: saved["list"]?.string.map(Key.init), listName: saved["as"]?.string.map(Key.init),
      revisions: Dictionary(revisions) { $1 })
  }

  func save(as name: String, in writer: ListWriter) throws {
    try writer.setBookmark(
      Self.bookmark(name),
      to: [
        "cursor": JSON(string: cursor.description), "time": JSON(string: time), "rewound": JSON(string: rewound),
        "list": list.map { JSON(string: $0.text) }, "as": listName.map { JSON(string: $0.text) },
        "revisions": JSON(members: revisions.map { ($0.text, JSON(int: $1)) }),
      ])
  }

  static func bookmark(_ name: String) -> String { "listdb.replay.\(name)" }
}
