/// The rows on a database file's table leaves, found by looking at every page instead of following the trees.
///
/// When an inner page of a tree is damaged, SQLite cannot reach any row below it, though those are intact. This reads
/// them by SQLite's documented file format. It does not read the WAL, so a row may be older than the store's last commit.
struct LeafPages {
  enum Value {
    case null
    case int(Int)
    case text([UInt8])
    /// A blob or a float.
    case other
  }

  /// Where a row is stored.
  struct Cell {
    let page: Int
    let offset: Int
  }

  private let db: Connection
  private let pageSize: Int
  /// A page's size without the bytes that are reserved at its end.
  private let usableSize: Int
  private let pageCount: Int
  private let firstFreeTrunk: Int

  private static let leafType: UInt8 = 0x0D

  init(db: Connection, fileSize: Int) throws {
    let header: [UInt8] = try db.fileBytes(100, at: 0)
    let statedSize: Int = header.bigEndian(at: 16, length: 2)
    self.db = db
    pageSize = statedSize == 1 ? 1 << 16 : max(512, statedSize)
    usableSize = pageSize - Int(header[20])
    pageCount = fileSize / pageSize
    firstFreeTrunk = header.bigEndian(at: 32)
  }

  /// Visits every row that is well formed. A leaf does not say which table it belongs to.
  func forEachRow(_ body: (_ key: Int, _ values: [Value], Cell) throws -> Void) throws {
    let free: Set<Int> = freePages()
    // The first page has the schema.
    for number in stride(from: 2, through: pageCount, by: 1) where !free.contains(number) {
      // A leaf whose own type has one wrong bit is worth a try, since nothing else has well-formed rows.
      guard let page = page(number), (page[0] ^ Self.leafType).nonzeroBitCount <= 1 else { continue }
      for position in 0..<min(page.bigEndian(at: 3, length: 2), (usableSize - 8) / 2) {
        let offset: Int = page.bigEndian(at: 8 + 2 * position, length: 2)
        if let row = row(at: offset, of: page) { try body(row.key, row.values, Cell(page: number, offset: offset)) }
      }
    }
  }

  func values(in cell: Cell) -> [Value]? { page(cell.page).flatMap { row(at: cell.offset, of: $0) }?.values }

  private func page(_ number: Int) -> [UInt8]? {
    guard number >= 1, number <= pageCount else { return nil }
    return try? db.fileBytes(usableSize, at: (number - 1) * pageSize)
  }

  /// These still have the rows that were deleted from them. Each trunk page names the next, and some more free pages.
  private func freePages() -> Set<Int> {
    var free: Set<Int> = []
    var next: Int = firstFreeTrunk
    while let trunk = page(next), free.insert(next).inserted {
      let count: Int = min(trunk.bigEndian(at: 4), usableSize / 4 - 2)
      free.formUnion((0..<count).map { trunk.bigEndian(at: 8 + 4 * $0) })
      next = trunk.bigEndian(at: 0)
    }
    return free
  }

  /// A cell is its payload's size, its key, the start of the payload and, if that is not all, the page with the rest.
  private func row(at offset: Int, of page: [UInt8]) -> (key: Int, values: [Value])? {
    var rest: ArraySlice<UInt8> = page.dropFirst(offset)
    guard let size = rest.popVarint(), let key = rest.popVarint(), size <= 2 * Limits.valueBytes else { return nil }
    var payload: [UInt8] = .init(rest.prefix(sizeOnLeaf(ofPayload: size)))
    var link: [UInt8] = .init(rest.dropFirst(payload.count).prefix(4))
    while payload.count < size {
      guard link.count == 4, let overflow = self.page(link.bigEndian(at: 0)) else { return nil }
      link = Array(overflow.prefix(4))
      payload += overflow.dropFirst(4).prefix(size - payload.count)
    }
    return Self.values(of: payload).map { (key, $0) }
  }

  /// SQLite's rule, which fills the last overflow page if the leaf has room for what is left over.
  private func sizeOnLeaf(ofPayload size: Int) -> Int {
    let (most, least): (Int, Int) = (usableSize - 35, (usableSize - 12) * 32 / 255 - 23)
    guard size > most else { return size }
    let leftOver: Int = least + (size - least) % (usableSize - 4)
    return leftOver <= most ? leftOver : least
  }

  /// A payload is a header with its own size and each column's type, and then the columns. They must fill it exactly.
  private static func values(of payload: [UInt8]) -> [Value]? {
    var types: ArraySlice<UInt8> = payload[...]
    guard let headerSize = types.popVarint(), (types.startIndex..<payload.count + 1).contains(headerSize) else {
      return nil
    }
    types = types[..<headerSize]
    var rest: ArraySlice<UInt8> = payload[headerSize...]
    var values: [Value] = []
    while let type = types.popVarint() {
      let size: Int = type >= 12 ? (type - 12) / 2 : [0, 1, 2, 3, 4, 6, 8, 8, 0, 0, 0, 0][type]
      guard size <= rest.count else { return nil }
      values.append(value(ofType: type, in: rest.prefix(size)))
      rest.removeFirst(size)
    }
    return rest.isEmpty ? values : nil
  }

  private static func value(ofType type: Int, in bytes: ArraySlice<UInt8>) -> Value {
    switch type {
    case 0: .null
    case 1...6: .int(bytes.reduce(bytes.first ?? 0 < 0x80 ? 0 : -1) { $0 << 8 | Int($1) })
    case 8, 9: .int(type - 8)
    case 13... where !type.isMultiple(of: 2): .text(Array(bytes))
    default: .other
    }
  }
}

extension ArraySlice<UInt8> {
  /// Takes one of SQLite's variable-length numbers, or gives `nil` if it is cut off or needs more than 56 bits.
  fileprivate mutating func popVarint() -> Int? {
    var number: Int = 0
    for _ in 0..<8 {
      guard let byte = popFirst() else { return nil }
      number = number << 7 | Int(byte & 0x7F)
      if byte < 0x80 { return number }
    }
    return nil
  }
}
