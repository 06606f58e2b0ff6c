/// A note, kept in the lock file, of which database a WAL belongs to. It goes by contents alone, so it stays true
/// when the files are copied, packed or moved.
///
/// It names the WAL by its salts, and the database by the page that holds its newest commit, whose random token no
/// other database has there. Only a checkpoint changes that page, and only to a version that is in the WAL. So a
/// database whose page is neither has taken the place of the WAL's own.
///
/// If we can't tell whether the WAL belongs to this database, we keep it: a note that is missing, torn or about other salts says nothing.
struct WALPairing {
  private let salts: Int
  private let page: Int
  /// One for each part of the page. A power cut can tear a page, but not a sector, which a part is.
  private let digests: [Int]

  /// The size of a page in every store that we make. One with another size gets no note.
  private static let pageSize: Int = 4096
  private static let partSize: Int = 512
  static let wordCount: Int = 3 + pageSize / partSize
  /// Another token changes about 32 bits of a digest. A few are damage, and no reason to set commits aside.
  private static let toleratedBits: Int = 8

  /// Describes the database file as it is, which must be how it is on the disk: after a checkpoint that left nothing.
  init?(salts: Int, db: Connection) throws {
    guard try db.fileBytes(2, at: 16).bigEndian(at: 0, length: 2) == WALPairing.pageSize else { return nil }
    var page: Int = try max(1, db.sql("SELECT rootpage FROM sqlite_master WHERE name = 'commits'").number())
    var bytes: [UInt8] = try WALPairing.read(page, of: db)
    // An inner page of a table starts with 5, and has its last child's number at 8. Damage must not make this loop.
    for _ in 0..<20 where bytes[0] == 5 && bytes.bigEndian(at: 8) > 0 {
      page = bytes.bigEndian(at: 8)
      bytes = try WALPairing.read(page, of: db)
    }
    (self.salts, self.page, digests) = (salts, page, WALPairing.digests(of: bytes))
  }

  init?(words: [Int]) {
    guard words[0] == WALPairing.checksum(of: words.dropFirst()), (1..<1 << 32).contains(words[2]) else { return nil }
    (salts, page, digests) = (words[1], words[2], Array(words[3...]))
  }

  var words: [Int] {
    let body: [Int] = [salts, page] + digests
    return [WALPairing.checksum(of: body[...])] + body
  }

  /// Whether this is a note of that WAL, and the database is not the one that it belongs to.
  func rulesOut(_ db: Connection, for wal: WriteAheadLog) throws -> Bool {
    guard try wal.salts() == salts else { return false }
    let actual: [Int] = try WALPairing.digests(of: WALPairing.read(page, of: db))
    // For each part, the fewest bits by which it differs from any version that it may have.
    var distances: [Int] = zip(actual, digests).map { ($0 ^ $1).nonzeroBitCount }
    var isExplained: Bool { distances.reduce(0, +) <= WALPairing.toleratedBits }
    guard !isExplained else { return false }
    var mayBeCutOff: Bool = false
    try wal.forEachFrame(salts: salts, pageSize: WALPairing.pageSize) { number, pageCount, read in
      mayBeCutOff = pageCount > 0 && pageCount < page
      for (part, digest) in WALPairing.digests(of: number == page ? try read() : []).enumerated() {
        distances[part] = min(distances[part], (actual[part] ^ digest).nonzeroBitCount)
      }
      return !isExplained && !mayBeCutOff
    }
    // A writer may have started the WAL over while it was being read.
    return try !isExplained && !mayBeCutOff && wal.salts() == salts
  }

  private static func read(_ page: Int, of db: Connection) throws -> [UInt8] {
    try db.fileBytes(pageSize, at: (page - 1) * pageSize)
  }

  /// Folds each whole part into one word, so that a flipped bit of the page is one flipped bit of its digests.
  private static func digests(of page: [UInt8]) -> [Int] {
    page.withUnsafeBytes { bytes in
      (0..<bytes.count / partSize).map { part in
        let offsets: StrideTo<Int> = stride(from: part * partSize, to: (part + 1) * partSize, by: 8)
        return offsets.reduce(0) { $0 ^ bytes.loadUnaligned(fromByteOffset: $1, as: Int.self) }
      }
    }
  }

  private static func checksum(of words: ArraySlice<Int>) -> Int {
    words.withUnsafeBytes { Int(truncatingIfNeeded: $0.bindMemory(to: UInt8.self).fingerprint(seed: 1)) }
  }
}
