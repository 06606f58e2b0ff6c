/// A line of backticks or tildes that opens or closes code in Markdown. What is copied from a chat or a README often
/// comes between two of them.
struct CodeFence {
  let mark: UInt8
  let length: Int
  /// What follows an opening fence, which is usually the name of a language.
  let label: String

  /// `text` is a line without its indentation.
  init?(_ text: some Collection<UInt8>) {
    guard let mark = text.first, mark == .backtick || mark == UInt8(ascii: "~") else { return nil }
    (self.mark, length) = (mark, text.prefix { $0 == mark }.count)
    guard length >= 3, mark != .backtick || !text.dropFirst(length).contains(.backtick) else { return nil }
    label = String(decoding: text.dropFirst(length), as: UTF8.self).trimmed
  }

  /// Takes the fence that the input starts with, if it does. Otherwise, where the reader is left is not defined.
  init?(opening reader: ByteReader) throws {
    guard let first = try reader.skipSpace(), "`~".utf8.contains(first), let line = try reader.readLine() else {
      return nil
    }
    self.init(line)
  }

  func isClosed(by text: some Collection<UInt8>) -> Bool {
    CodeFence(text).map { $0.mark == mark && $0.length >= length && $0.label.isEmpty } ?? false
  }

  /// Reads whatever follows a closing fence, and says what was passed over.
  static func note(passingOver reader: ByteReader) throws -> String {
    var count: Int = 0
    while let line = try reader.readLine() { if !line.allSatisfy(\.isJSONSpace) { count += 1 } }
    return "passed over a code fence" + (count > 0 ? ", and \(counted(count, "line")) after its end" : "")
  }
}

extension UInt8 {
  static var backtick: UInt8 { 0x60 }
}

extension TextInput {
  /// How many lines of prose come above an opening fence near the start, as in a chat's "Here it is:". A fence counts
  /// as opening if it names a language or follows a colon, and is not within a quoted cell.
  func introductionLength() throws -> Int {
    let reader: ByteReader = .init(bytes: try read(at: 0, length: 2048))
    var (count, quoteCount, lastByte): (Int, Int, UInt8?) = (0, 0, nil)
    while count < 12, let line = try reader.readLine() {
      if let fence = CodeFence(line) {
        return lastByte != nil && quoteCount % 2 == 0 && (lastByte == .colon || !fence.label.isEmpty) ? count : 0
      }
      (count, quoteCount) = (count + 1, quoteCount + line.count { $0 == .quote })
      lastByte = line.last { !$0.isJSONSpace } ?? lastByte
    }
    return 0
  }

  /// A reader from the line after the opening fence, or from the start if there is no such fence.
  func readerPastFence() throws -> (reader: ByteReader, fence: CodeFence?) {
    let ahead: ByteReader = reader()
    for _ in 0..<(try introductionLength()) { _ = try ahead.readLine() }
    guard let fence = try CodeFence(opening: ahead) else { return (reader(), nil) }
    return (ahead, fence)
  }
}
