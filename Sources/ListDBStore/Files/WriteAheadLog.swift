import ListDBSQLite

/// A point in the life of a WAL. SQLite draws new salts each time that it starts the WAL over.
struct WALPosition: Equatable {
  let salts: Int
  /// How many frames, each a page, have been committed.
  let frames: Int
}

/// Reads a WAL file, as SQLite's "Database File Format" describes it. SQLite keeps no lock on this file, so unlike
/// the database and the index it is safe to open.
struct WriteAheadLog {
  let file: OpenFile

  static let headerSize: Int = 32
  private static let frameHeaderSize: Int = 24

  init(path: String) throws { file = try OpenFile(path: path, .readAtOnce) }

  /// 0 while the WAL is empty.
  func salts() throws -> Int { try file.words(1, at: 16)[0] }

  /// Visits what each frame with these salts says: a page's number, the database's length in pages if the frame ends
  /// a commit (or else 0), and a way to read the page. It stops when `body` returns false.
  func forEachFrame(
    salts: Int, pageSize: Int, _ body: (_ page: Int, _ pageCount: Int, _ read: () throws -> [UInt8]) throws -> Bool
  ) throws {
    for offset in stride(from: WriteAheadLog.headerSize, to: .max, by: WriteAheadLog.frameHeaderSize + pageSize) {
      let header: [UInt8] = try file.read(upTo: WriteAheadLog.frameHeaderSize, at: offset)
      guard header.count == WriteAheadLog.frameHeaderSize,
        header.withUnsafeBytes({ $0.loadUnaligned(fromByteOffset: 8, as: Int.self) }) == salts
      else { return }
      func read() throws -> [UInt8] { try file.read(upTo: pageSize, at: offset + header.count) }
      guard try body(header.bigEndian(at: 0), header.bigEndian(at: 4), read) else { return }
    }
  }
}

extension Connection {
  /// The WAL's index is never shorter than this.
  static let indexBlockSize: Int32 = 32768

  /// Where the WAL ends, by the header of the index that this connection has mapped ("WAL-mode File Format" describes
  /// it). `nil` if the header is not valid, in which case SQLite rebuilds the index before the next transaction.
  var indexedPosition: WALPosition? {
    var position: WALPosition?
    _ = withFile { file in
      var start: UnsafeMutableRawPointer?
      let result: Int32? = file.pointee.pMethods?.pointee.xShmMap(file, 0, Connection.indexBlockSize, 0, &start)
      // The block stays mapped while the connection is open, and these offsets lie within it.
      guard result == SQLITE_OK, let start, start.load(as: UInt32.self) == 3_007_000,
        start.load(fromByteOffset: 12, as: UInt8.self) == 1
      else { return result }
      position = WALPosition(
        salts: start.load(fromByteOffset: 32, as: Int.self),
        frames: Int(start.load(fromByteOffset: 16, as: UInt32.self)))
      return result
    }
    return position
  }
}

extension [UInt8] {
  /// A number as SQLite's files have them.
  func bigEndian(at offset: Int, length: Int = 4) -> Int {
    self[offset..<offset + length].reduce(0) { $0 << 8 | Int($1) }
  }
}
