/// An input as UTF-8 without a byte order mark, which can be read any number of times.
///
/// It takes from its source only as far as someone has read, so a reader's limits stop an endless input.
///
/// Its encoding is what a byte order mark says, or else the stated one, or else UTF-8.
final class TextInput {
  /// What made the input unreadable. Every later read throws it again.
  private(set) var failure: (any Error)?
  let encoding: TextEncoding
  let hasMark: Bool
  private let source: () throws -> [UInt8]
  private let remedy: String
  private let text: Spool = .init()
  private let converter: TextConverter
  private var isExhausted: Bool = false
  /// The start of a character that the last chunk cut off.
  private var carried: [UInt8] = []
  /// The line that the text has reached, and its last byte.
  private var (line, lastByte): (Int, UInt8) = (1, 0)

  /// `optionName` is what errors call the way to state an encoding, if there is a way.
  init(source: @escaping () throws -> [UInt8], encoding stated: TextEncoding?, optionName: String?) throws {
    var first: [UInt8] = []
    while first.count < 4, case let more = try source(), !more.isEmpty { first += more }
    let marked: (mark: [UInt8], encoding: TextEncoding)? = TextEncoding.marks.first { first.starts(with: $0.mark) }
    (self.source, encoding, hasMark) = (source, marked?.encoding ?? stated ?? .utf8, marked != nil)
    remedy = "fix it" + (optionName.map { ", or give \($0) with the name of its encoding" } ?? "")
    converter = try TextConverter(from: encoding, to: .utf8)
    try add(Array(first.dropFirst(marked?.mark.count ?? 0)))
  }

  /// Up to `length` bytes from `offset` on. Fewer come back only at the end.
  func read(at offset: Int, length: Int) throws -> [UInt8] {
    if let failure { throw failure }
    do {
      while !isExhausted && text.count < offset + length {
        let chunk: [UInt8] = try source()
        isExhausted = chunk.isEmpty
        try add(chunk)
      }
    } catch {
      failure = error
      throw error
    }
    return try text.read(at: offset, length: length)
  }

  /// A reader from the start.
  func reader() -> ByteReader { ByteReader(source: Spool.chunks(from: read)) }

  private func add(_ chunk: [UInt8]) throws {
    let result: (text: [UInt8], rest: [UInt8], isValid: Bool) = converter.convert(carried + chunk, isLast: isExhausted)
    // glibc lets through code points beyond Unicode's last, which start with 0xF4 0x90 or more.
    for (offset, byte) in result.text.enumerated() {
      guard byte != 0 else {
        throw ListDBError(.invalidInput, "this is not a text file: it has a zero byte; \(remedy)", line: line)
      }
      guard byte < 0xF4 || (byte == 0xF4 && result.text[offset + 1] < 0x90) else { throw invalid }
      if byte == .carriageReturn || (byte == .lineFeed && lastByte != .carriageReturn) { line += 1 }
      lastByte = byte
    }
    guard result.isValid else { throw invalid }
    try text.append(result.text)
    carried = result.rest
  }

  private var invalid: ListDBError {
    ListDBError(.invalidInput, "the text is not valid \(encoding.rawValue) here; \(remedy)", line: line)
  }
}
