/// All that a follower needs of a commit that touched only a few small items. The writer hands it to its own process's
/// followers, and to others' in the signal file.
struct SmallCommit: Sendable {
  var edits: [(list: Key, edit: FeedEdit)] = []
  var items: TouchedItems = .init()
  /// Those of its lists that are stored queries.
  var queries: [Key] = []
}

/// As bytes: the number of items, each with its key and the records that it has; the number of queries, and their names;
/// and then the edits as the feed has them.
extension SmallCommit {
  init(_ bytes: Bytes) throws {
    var decoder: EditDecoder = .init(bytes)
    func record() throws -> Record? {
      guard try decoder.number() != 0 else { return nil }
      guard case let record = try decoder.record(), !record.isPlaceholder else { throw EditDecoder.malformed }
      return record
    }
    let count: Int = try decoder.number()
    guard count <= bytes.count else { throw EditDecoder.malformed }
    items = TouchedItems(
      try (0..<count).map { _ in try TouchedItems.Item(key: decoder.number(), before: record(), after: record()) })
    for _ in try 0..<min(decoder.number(), bytes.count) { queries.append(try decoder.key()) }
    edits = try decoder.edits()
  }

  var bytes: [UInt8] {
    var encoder: EditEncoder = .init()
    encoder.put(items.items.count)
    for item in items.items {
      encoder.put(item.key)
      for record in [item.before, item.after] {
        encoder.put(record == nil ? 0 : 1)
        if let record { encoder.put(record) }
      }
    }
    encoder.put(queries.count)
    for name in queries { encoder.put(name.text) }
    for (list, edit) in edits { encoder.add(edit, in: list) }
    return encoder.bytes
  }
}
