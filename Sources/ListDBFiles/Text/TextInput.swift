/// An input as UTF-8 without a byte order mark, which can be read any number of times.
///
/// It takes from its source only as far as someone has read, so a reader's limits stop an endless input.
///
/// Without a stated encoding, the text is UTF-16 if it starts like that, and otherwise UTF-8. If it stops being UTF-8
/// while all was still ASCII, it is Windows-1252, unless UTF-8 turns up in the rest.
final class TextInput {
  /// What made the input unreadable. Every later read throws it again.
  private(set) var failure: (any Error)?
  private let source: () throws -> [UInt8]
  private let optionName: String?
  private let text: Spool = .init()
  private var converter: TextConverter
  private var isExhausted: Bool = false
  /// The start of a character that the last chunk cut off.
  private var carried: [UInt8] = []
  /// The line that the text has reached, and its last byte.
  private var (line, lastByte): (Int, UInt8?) = (1, nil)
  private var mayFallBack: Bool
  /// Since falling back to Windows-1252: the line that caused it, and the last few bytes of the source.
  private var fallback: (line: Int, tail: [UInt8])?

  /// Whether the text was read as Windows-1252 without being asked to. This is certain only once all has been read.
  var hasFallenBack: Bool { fallback != nil }

  /// `optionName` is what errors call the way to state an encoding, if there is a way.
  init(source: @escaping () throws -> [UInt8], encoding stated: TextEncoding?, optionName: String?) throws {
    var first: [UInt8] = []
    while first.count < 4, case let more = try source(), !more.isEmpty { first += more }
    (self.source, self.optionName) = (source, optionName)
    converter = try TextConverter(from: stated ?? TextInput.utf16Order(of: first.prefix(1024)) ?? .utf8)
    mayFallBack = stated == nil && converter.encoding == .utf8
    try add(first)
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

  /// UTF-16 has a byte order mark, or is mostly ASCII with a zero beside each byte.
  private static func utf16Order(of sample: ArraySlice<UInt8>) -> TextEncoding? {
    if sample.starts(with: [0xFF, 0xFE]) { return .utf16LittleEndian }
    if sample.starts(with: [0xFE, 0xFF]) { return .utf16BigEndian }
    let zeros: [Int] = [0, 1].map { parity in sample.indices.count { $0 % 2 == parity && sample[$0] == 0 } }
    if zeros[1] * 8 > sample.count && zeros[0] * 4 < zeros[1] { return .utf16LittleEndian }
    return zeros[0] * 8 > sample.count && zeros[1] * 4 < zeros[0] ? .utf16BigEndian : nil
  }

  private func add(_ chunk: [UInt8]) throws {
    let bytes: [UInt8] = carried + chunk
    try refuseMixture(with: bytes)
    let result: (text: [UInt8], rest: [UInt8], isValid: Bool) = converter.convert(bytes, isLast: isExhausted)
    try keep(result.text)
    carried = result.isValid ? result.rest : []
    guard !result.isValid else { return }
    guard exchange(&mayFallBack, with: false) else { throw invalid(as: converter.encoding, at: line) }
    (converter, fallback) = (try TextConverter(from: .windows1252), (line, []))
    // What was kept is ASCII, so it is as long as its source.
    try add(Array(bytes.dropFirst(result.text.count)))
  }

  private func refuseMixture(with bytes: [UInt8]) throws {
    guard let (line, tail) = fallback else { return }
    let asUTF8: String = .init(decoding: tail + bytes, as: UTF8.self)
    if asUTF8.unicodeScalars.contains(where: { !$0.isASCII && $0 != "\u{FFFD}" }) { throw invalid(as: .utf8, at: line) }
    fallback?.tail = (tail + bytes).suffix(3)
  }

  /// Counts lines for the sake of errors, and stores the text.
  private func keep(_ bytes: [UInt8]) throws {
    let mark: [UInt8] = Array("\u{FEFF}".utf8)
    let hasMark: Bool = lastByte == nil && bytes.starts(with: mark)
    var (previous, allBits): (UInt8?, UInt8) = (lastByte, 0)
    for byte in bytes {
      guard byte != 0 else {
        let remedy: String = optionName.map { " (for UTF-16, give \($0))" } ?? ""
        throw ListDBError(.invalidInput, "this is not a text file: it has a zero byte\(remedy)", line: line)
      }
      if byte == .carriageReturn || (byte == .lineFeed && previous != .carriageReturn) { line += 1 }
      (previous, allBits) = (byte, allBits | byte)
    }
    lastByte = previous
    if allBits >= 0x80 { mayFallBack = false }
    try text.append(hasMark ? Array(bytes.dropFirst(mark.count)) : bytes)
  }

  private func invalid(as encoding: TextEncoding, at line: Int) -> ListDBError {
    let remedy: String = optionName.map { ", or give \($0) with the name of its encoding" } ?? ""
    return ListDBError(.invalidInput, "the text is not valid \(encoding.rawValue) here; fix it\(remedy)", line: line)
  }
}
