/// All that a follower needs of a commit that touched only a few small items. The writer hands it to its own process's
/// followers, and to others' in the signal file.
struct SmallCommit: Sendable {
  var edits: [(list: Key, edit: FeedEdit)] = []
  var items: TouchedItems = .init()
  /// Those of its lists that are stored queries.
  var queries: [Key] = []
  /// The rows of the queries for which `items` will not do, because they include other items or take in untouched ones.
  var rows: [Key: TouchedItems] = [:]

  func items(of list: Key) -> TouchedItems { rows[list] ?? items }
}

/// As bytes: the items; the number of queries, each with its name and any rows of its own; and then the edits as the feed has
/// them. Items are their number, and each one's key and the records that it has.
extension SmallCommit {
  init(_ bytes: Bytes) throws {
    var decoder: EditDecoder = .init(bytes)
    items = try decoder.touchedItems()
    queries = try decoder.array { decoder in
      let name: Key = try decoder.key()
      if try decoder.number() != 0 { rows[name] = try decoder.touchedItems() }
      return name
    }
    edits = try decoder.edits()
  }

  var bytes: [UInt8] {
    var encoder: EditEncoder = .init()
    encoder.put(items)
    encoder.put(queries.count)
    for name in queries {
      encoder.put(name.text)
      encoder.put(rows[name] == nil ? 0 : 1)
      if let own = rows[name] { encoder.put(own) }
    }
    for (list, edit) in edits { encoder.add(edit, in: list) }
    return encoder.bytes
  }
}

extension EditEncoder {
  fileprivate mutating func put(_ touched: TouchedItems) {
    put(touched.items.count)
    for item in touched.items {
      put(item.key)
      for record in [item.before, item.after] {
        put(record == nil ? 0 : 1)
        if let record { put(row: record) }
      }
    }
  }

  private mutating func put(row: Record) {
    put(row)
    put(row.included?.fields.count ?? 0)
    for field in row.included?.fields ?? [] {
      put(field.name.text)
      put(field.isMany ? 1 : 0)
      put(field.items.count)
      for record in field.items { put(record) }
    }
  }
}

extension EditDecoder {
  fileprivate mutating func touchedItems() throws -> TouchedItems {
    TouchedItems(
      try array { try TouchedItems.Item(key: $0.number(), before: $0.optionalRow(), after: $0.optionalRow()) })
  }

  /// A count, and so many elements.
  fileprivate mutating func array<Element>(_ read: (inout EditDecoder) throws -> Element) throws -> [Element] {
    guard case let count = try number(), count <= remainingCount else { throw EditDecoder.malformed }
    return try (0..<count).map { _ in try read(&self) }
  }

  private mutating func optionalRow() throws -> Record? {
    guard try number() != 0 else { return nil }
    let row: Record = try wholeRecord()
    let fields: [Included.Field] = try array { decoder in
      try Included.Field(
        name: decoder.key(), isMany: decoder.number() != 0, items: decoder.array { try $0.wholeRecord() })
    }
    return row.including(Included(fields))
  }

  private mutating func wholeRecord() throws -> Record {
    guard case let record = try record(), !record.isPlaceholder else { throw EditDecoder.malformed }
    return record
  }
}
