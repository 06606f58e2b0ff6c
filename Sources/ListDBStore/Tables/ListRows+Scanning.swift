/// Looking at many of a list's items, for a query. They are read as they lie in the file, whatever their order in the
/// list, and a place's handle is the item's key.
extension ListRows {
  /// Stepping over this many rows costs about as much as seeking past them.
  private static let seekDistance: Int = 8
  /// How many keys are taken from the tree between two trims of its cache.
  private static let keysAtOnce: Int = 1 << 16

  func scan(
    _ range: Range<Int>, of editor: ListEditor, narrowedBy search: TextSearch?,
    _ visit: (ItemPlace, BorrowedItem) throws -> Void
  ) throws {
    var places: [ItemPlace] =
      try search.flatMap { try indexedPlaces(for: $0, in: range, of: editor.layout) }
      ?? allPlaces(in: range, of: editor.layout)
    places.sort { $0.handle < $1.handle }
    var next: Int = 0
    while next < places.count {
      let first: Int = next
      try db.sql("SELECT id, kind, value, key FROM items WHERE key >= ? AND +list = ?").bind(places[next].handle)
        .bind(id).eachWhile { row in
          let key: Int = row.int(3)
          guard key == places[next].handle else { return key < places[next].handle }
          try borrow(row) { try visit(places[next], $0) }
          next += 1
          return next < places.count && places[next].handle - key <= Self.seekDistance
        }
      guard next > first else { throw missingItem }
    }
  }

  func record(at place: ItemPlace, in layout: Layout) throws -> Record {
    let found: Record? = try db.sql("SELECT id, kind, value FROM items WHERE key = ?").bind(place.handle).first {
      try record(from: $0, allowsDamage: false)
    }
    guard let found else { throw missingItem }
    return found
  }

  private func allPlaces(in range: Range<Int>, of layout: Layout) throws -> [ItemPlace] {
    var places: [ItemPlace] = []
    places.reserveCapacity(min(range.count, 1 << 22))
    while places.count < range.count {
      try nodes.trimCache()
      let (spot, length): (Spot, Int) = layout.run(at: range.lowerBound + places.count)
      let rows: Range<Int> = spot.row..<spot.row + min(length, range.count - places.count, Self.keysAtOnce)
      places += try zip(spot.index..., tree.keys(in: rows, under: root(of: spot.section))).map(ItemPlace.init)
    }
    return places
  }

  /// `nil` if the list has no search index, or that leaves so many items that finding each one's place is no gain.
  private func indexedPlaces(for search: TextSearch, in range: Range<Int>, of layout: Layout) throws -> [ItemPlace]? {
    guard try CatalogTable(db: db).isIndexed(name) else { return nil }
    return try SearchTable(db: db).candidates(for: search, in: id, limit: 64 + range.count / 8)?.compactMap {
      try nodes.trimCache()
      guard let index = try index(ofKey: $0.key, inLeaf: $0.leaf, of: layout) else { throw missingItem }
      return range.contains(index) ? ItemPlace(index: index, handle: $0.key) : nil
    }
  }

  /// Only a value that another program has written can need a copy, in our own spelling.
  @inline(__always)
  private func borrow(_ row: SQLRow, _ body: (BorrowedItem) throws -> Void) throws {
    let value: Bytes = row.bytes(2)
    guard JSON.isCompact(value) else { return try record(from: row, allowsDamage: false).borrowed(body) }
    try body(BorrowedItem(id: row.bytes(0), kind: row.isNull(1) ? nil : row.bytes(1), value: value))
  }
}
