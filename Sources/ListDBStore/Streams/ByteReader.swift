/// Reads a stream a byte, a line or a JSON value at a time, and counts its lines. LF, CRLF and CR all end a line.
///
/// It asks its source for more only when it must, so it can follow a pipe that is still being written.
package final class ByteReader {
  package static let chunkSize: Int = 1 << 16

  /// The line of the next byte.
  package private(set) var line: Int = 1
  private let source: () throws -> [UInt8]
  private var buffer: [UInt8] = []
  private var offset: Int = 0
  private var isAfterReturn: Bool = false
  private var isExhausted: Bool = false

  /// `source` returns no bytes at the end.
  package init(source: @escaping () throws -> [UInt8]) { self.source = source }

  package convenience init(file: OpenFile) { self.init { try file.read(upTo: ByteReader.chunkSize) } }

  package convenience init(bytes: [UInt8]) {
    var rest: [UInt8] = bytes
    self.init { exchange(&rest, with: []) }
  }

  package func peek() throws -> UInt8? {
    if offset == buffer.count {
      guard !isExhausted else { return nil }
      (buffer, offset) = (try source(), 0)
      isExhausted = buffer.isEmpty
    }
    return isExhausted ? nil : buffer[offset]
  }

  /// Whether another line can be read without asking the source, which might wait.
  package var hasWholeLine: Bool { buffer[offset...].drop(while: \.isJSONSpace).contains(.lineFeed) }

  /// Passes the byte that `peek` returned.
  package func advance() {
    let byte: UInt8 = buffer[offset]
    if byte == .carriageReturn || (byte == .lineFeed && !isAfterReturn) { line += 1 }
    isAfterReturn = byte == .carriageReturn
    offset += 1
  }

  package func skip(if byte: UInt8) throws -> Bool {
    guard try peek() == byte else { return false }
    advance()
    return true
  }

  /// The next byte that is not white space.
  package func skipSpace() throws -> UInt8? {
    var length: Int = 0
    while let byte = try peek() {
      guard byte.isJSONSpace else { return byte }
      length = byte.isLineEnd ? 0 : length + 1
      guard length <= Limits.lineBytes else { throw ByteReader.tooLong(at: line) }
      advance()
    }
    return nil
  }

  /// Passes the LF of a CRLF whose CR has been read. It is left until now so that reading a line never waits for more.
  package func finishLineEnd() throws {
    if isAfterReturn { _ = try skip(if: .lineFeed) }
  }

  /// The next line without its ending, or `nil` at the end.
  package func readLine() throws -> [UInt8]? {
    try finishLineEnd()
    guard try peek() != nil else { return nil }
    let bytes: [UInt8] = try read(upTo: { $0.isLineEnd })
    if try peek() != nil { advance() }
    return bytes
  }

  /// The JSON on the next line that is not blank, or `nil` at the end. `number` counts the lines that are read.
  package func readJSONLine(counting number: inout Int) throws -> JSON? {
    while let bytes = try readLine() {
      number += 1
      if !bytes.allSatisfy(\.isJSONSpace) { return try atLine(number) { try JSON(line: bytes) } }
    }
    return nil
  }

  /// Passes everything up to and including the next `end`, however far that is.
  package func skip(through end: UInt8) throws {
    while let byte = try peek() {
      advance()
      if byte == end { return }
    }
  }

  /// The bytes before the next line ending, or before either of two bytes if that comes first.
  package func readWithinLine(upTo first: UInt8, or second: UInt8? = nil) throws -> [UInt8] {
    let second: UInt8 = second ?? first
    return try read { $0 == first || $0 == second || $0.isLineEnd }
  }

  package func readAcrossLines(upTo end: UInt8) throws -> [UInt8] { try read { $0 == end } }

  /// The bytes before the first for which `isEnd` is true. What is long waits on disk, so that refusing a line that
  /// is past the limit takes little memory.
  @inline(__always)
  private func read(upTo isEnd: (UInt8) -> Bool) throws -> [UInt8] {
    let firstLine: Int = line
    var spool: Spool?
    while try peek() != nil {
      let start: Int = offset
      var (lines, wasReturn): (Int, Bool) = (0, isAfterReturn)
      offset = buffer.withUnsafeBufferPointer { bytes in
        for position in start..<bytes.count {
          let byte: UInt8 = bytes[position]
          if isEnd(byte) { return position }
          if byte == .carriageReturn || (byte == .lineFeed && !wasReturn) { lines += 1 }
          wasReturn = byte == .carriageReturn
        }
        return bytes.count
      }
      (line, isAfterReturn) = (line + lines, wasReturn)
      if offset < buffer.count && spool == nil { return Array(buffer[start..<offset]) }
      spool = spool ?? Spool()
      try spool?.append(Array(buffer[start..<offset]))
      guard (spool?.count ?? 0) <= Limits.lineBytes else { throw ByteReader.tooLong(at: firstLine) }
      if offset < buffer.count { break }
    }
    return try spool.map { try $0.read(at: 0, length: $0.count) } ?? []
  }

  package static func tooLong(at line: Int) -> ListDBError {
    ListDBError(
      .limitExceeded, "a line or record is longer than the limit of \(Limits.lineBytes) bytes (64 MiB)", line: line)
  }

  /// The JSON value that starts at the next byte, which may span lines. Errors carry the line on which it starts.
  package func readJSON() throws -> JSON {
    let firstLine: Int = line
    var (depth, length): (Int, Int) = (0, 0)
    var (isInString, isEscaped, isDone): (Bool, Bool, Bool) = (false, false, false)
    let bytes: [UInt8] = try read { byte in
      if isDone { return true }
      length += 1
      if isInString {
        // A string cannot span lines, so a missing quote does not swallow the rest of the file.
        if byte.isLineEnd { return true }
        isInString = isEscaped || byte != .quote
        isEscaped = !isEscaped && byte == .backslash
        isDone = !isInString && depth == 0
      } else if byte == .quote {
        isInString = true
      } else if byte == .openBrace || byte == .openBracket {
        depth += 1
        isDone = depth > 2 * Limits.valueDepth
      } else if depth == 0 {
        return length > 1
          && (byte.isJSONSpace || byte == .comma || byte == .closeBracket || byte == .closeBrace || byte == .colon)
      } else if byte == .closeBrace || byte == .closeBracket {
        depth -= 1
        isDone = depth == 0
      }
      return false
    }
    return try atLine(firstLine) { try JSON(line: bytes) }
  }

  /// Visits the elements of the array, or the members of the object, that starts at the next byte. `body` reads each
  /// value itself; it gets the member's key.
  package func forEachPart(_ body: (_ key: String) throws -> Void) throws {
    let isObject: Bool = try peek() == .openBrace
    let closer: UInt8 = isObject ? .closeBrace : .closeBracket
    func expect(_ what: String, _ isThere: Bool) throws {
      if !isThere { throw ListDBError(.invalidJSON, "invalid JSON: expected \(what)", line: line) }
    }
    try expect("an array or object", try skip(if: isObject ? .openBrace : .openBracket))
    if try skipSpace() == closer { return advance() }
    repeat {
      let commaLine: Int = line
      if try skipSpace() == closer { throw ListDBError.trailingComma(line: commaLine) }
      var key: String = ""
      if isObject {
        try expect("a key in double quotes", try skipSpace() == .quote)
        key = try readJSON().string ?? ""
        try expect("':'", try skipSpace() != nil && skip(if: .colon))
      }
      try expect("a value, but the text ends", try skipSpace() != nil)
      try body(key)
    } while try skipSpace() != nil && skip(if: .comma)
    try expect(isObject ? "',' or '}'" : "',' or ']'", try skip(if: closer))
  }
}

extension JSON {
  /// Parses a line of input, which may wrap values in an edit or a record, and may start with a byte order mark.
  package init(line: [UInt8]) throws {
    self = try line.withUnsafeBufferPointer {
      try JSON(bytes: $0.starts(with: [0xEF, 0xBB, 0xBF]) ? $0.part(3..<$0.count) : $0, envelope: Limits.envelopeDepth)
    }
  }
}
