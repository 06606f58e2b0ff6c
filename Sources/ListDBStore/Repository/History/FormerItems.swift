/// Items that have been removed or overwritten. They wait on disk once they are many.
final class FormerItems {
  private let items: ItemSpool = .init()
  /// A hash of each id, which is all that looking for one has to keep in memory.
  private var hashes: [UInt32] = []

  func add(_ records: [Record]) throws -> PieceTable.Piece {
    for record in records {
      guard !record.isHollow else { throw FormerItems.lack }
      try items.append(NewItem(record))
      hashes.append(Self.hash(record.id))
    }
    return PieceTable.Piece(origin: nil, known: hashes.count - records.count, length: records.count)
  }

  func record(at position: Int) throws -> Record {
    let item: NewItem = try items.item(at: position)
    return Record(id: item.id ?? "", kind: item.kind, value: item.value)
  }

  func position(of id: String, among positions: Range<Int>) throws -> Int? {
    let hash: UInt32 = Self.hash(id)
    return try positions.first { try hashes[$0] == hash && record(at: $0).id.hasSameBytes(as: id) }
  }

  /// Up to `count` items from the start of a piece, and at least one. `base` is the list that origins refer to.
  func records(of piece: PieceTable.Piece, count: Int, base: ListEditor, allowingDamage: Bool) throws -> [Record] {
    let count: Int = min(count, piece.length, ListEditor.runLength)
    if let origin = piece.origin {
      return try base.run(at: origin, atMost: count, allowingDamage: allowingDamage).records
    }
    guard let first = piece.known else { throw FormerItems.lack }
    var (records, bytes): ([Record], Int) = ([], 0)
    for position in first..<first + count where bytes < ListEditor.runBytes {
      records.append(try record(at: position))
      bytes += records[records.count - 1].byteCount
    }
    return records
  }

  /// All the items of some pieces, damaged or not.
  func records(of pieces: [PieceTable.Piece], base: ListEditor) throws -> [Record] {
    var records: [Record] = []
    try forEachRun(of: pieces, base: base) { records += $0 }
    return records
  }

  func forEachRun(of pieces: [PieceTable.Piece], base: ListEditor, _ visit: ([Record]) throws -> Void) throws {
    for var piece in pieces {
      while piece.length > 0 {
        let run: [Record] = try records(of: piece, count: .max, base: base, allowingDamage: true)
        try visit(run)
        piece = piece.dropFirst(run.count)
      }
    }
  }

  private static var lack: ListDBError { .corrupt("the feed lacks an item that a list used to have") }

  private static func hash(_ id: String) -> UInt32 {
    id.withBytes { UInt32(truncatingIfNeeded: $0.fingerprint(seed: hashSeed)) }
  }
}
