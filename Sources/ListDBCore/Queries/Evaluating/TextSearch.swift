/// A search: words, each of which must start some word in some string of a value.
///
/// A word is a run of letters and digits. In scripts that are written without spaces, and among emoji, every character
/// starts one.
///
/// An index has a value's ``terms(in:)``, and is asked for those that start with each of the search's ``terms``. It
/// gives every item that matches, and maybe a few more, so it only narrows down what ``matches(_:using:)`` looks at.
package struct TextSearch {
  /// Folded.
  private let words: [BytePattern]
  /// False if the search has only punctuation, which is then looked for as it is, anywhere.
  private let hasWords: Bool

  /// A longer term would narrow little more.
  private static let termLength: Int = 24

  /// `nil` if the text is blank, or has only accents.
  package init?(_ text: String) {
    let scalars: String.UnicodeScalarView = String(decoding: TextFolding.fold(text), as: UTF8.self).unicodeScalars
    hasWords = scalars.contains { $0.searchRole != .separator }
    let pieces: [Substring.UnicodeScalarView] =
      hasWords ? scalars.split { $0.searchRole == .separator } : scalars.split { $0.properties.isWhitespace }
    words = Set(pieces.map { Array(String($0).utf8) }).sorted { $0.count > $1.count }.map(BytePattern.init)
    if words.isEmpty { return nil }
  }

  /// What to ask an index, from the longest word on. With none, it cannot help.
  package var terms: [String] {
    var terms: [UInt8] = []
    for word in words { word.bytes.withUnsafeBufferPointer { Self.appendTerms(of: $0, to: &terms) } }
    return terms.split(separator: .space).map { String(decoding: $0, as: UTF8.self) }
  }

  /// What an index keeps of a value, with spaces between. Of ASCII, a term has only small letters and digits.
  package static func terms(in value: Bytes) -> String {
    var (text, terms): ([UInt8], [UInt8]) = ([], [])
    foldStrings(of: value, into: &text)
    text.withUnsafeBufferPointer { appendTerms(of: $0, to: &terms) }
    return String(decoding: terms, as: UTF8.self)
  }

  package func matches(_ value: JSON) -> Bool {
    var scratch: [UInt8] = []
    return value.text.withBytes { matches($0, using: &scratch) }
  }

  /// `value` is compact JSON.
  func matches(_ value: Bytes, using scratch: inout [UInt8]) -> Bool {
    scratch.removeAll(keepingCapacity: true)
    Self.foldStrings(of: value, into: &scratch)
    return scratch.withUnsafeBufferPointer { text in
      words.allSatisfy { word in
        word.occurs(in: text) { !hasWords || Self.startsWord(at: $0, in: text) }
      }
    }
  }

  /// Appends each string that is not a key, with a space after it.
  private static func foldStrings(of value: Bytes, into text: inout [UInt8]) {
    var offset: Int = 0
    while let start = value[offset...].firstIndex(of: .quote) {
      offset = JSONString.end(ofLiteralAt: start, in: value)
      guard offset == value.count || value[offset] != .colon else { continue }
      JSONString.withText(of: value.part(start..<offset)) { TextFolding.append($0, to: &text) }
      text.append(.space)
    }
  }

  private static func startsWord(at offset: Int, in text: Bytes) -> Bool {
    guard let previous = text[..<offset].lastIndex(where: { !UTF8.isContinuation($0) }) else { return true }
    return text.character(at: previous).role != .spaced || text.character(at: offset).role == .unspaced
  }

  /// A term is a word of a script with spaces, or else a character with the next of its kind.
  private static func appendTerms(of text: Bytes, to terms: inout [UInt8]) {
    var start: Int = 0
    while start < text.count {
      let (role, next): (SearchRole, Int) = text.character(at: start)
      var (end, termEnd): (Int, Int) = (next, next)
      while role != .separator, end < text.count, case (role, let after) = text.character(at: end) {
        if end - start < termLength { termEnd = after }
        guard role == .spaced else { break }
        end = after
      }
      if role != .separator {
        terms.append(contentsOf: text.part(start..<termEnd))
        terms.append(.space)
      }
      start = end
    }
  }
}

/// What a character is to a search.
private enum SearchRole {
  case separator
  /// Part of a word that runs to the next separator.
  case spaced
  /// The start of a word, wherever it stands.
  case unspaced
}

extension Bytes {
  /// The character at an offset of valid UTF-8, and the offset of the next.
  fileprivate func character(at offset: Int) -> (role: SearchRole, end: Int) {
    let first: UInt8 = self[offset]
    guard first >= 0x80 else { return (first.isAlphanumeric ? .spaced : .separator, offset + 1) }
    let end: Int = offset + (~first).leadingZeroBitCount
    return (String(decoding: part(offset..<end), as: UTF8.self).unicodeScalars.first?.searchRole ?? .separator, end)
  }
}

extension Unicode.Scalar {
  /// Whether it is a letter, a digit or a mark.
  var isWordPart: Bool {
    guard !isASCII else { return UInt8(value).isAlphanumeric }
    return properties.isAlphabetic || properties.numericType != nil || properties.isGraphemeExtend
  }

  fileprivate var searchRole: SearchRole {
    guard isWordPart else { return !isASCII && properties.isEmoji ? .unspaced : .separator }
    switch value {
    // Thai and Lao, Myanmar, Khmer; kana and Han, in their several blocks.
    case 0xE00...0xEFF, 0x1000...0x109F, 0x1780...0x17FF: return .unspaced
    case 0x3000...0x9FFF, 0xF900...0xFAFF, 0xFF66...0xFF9F, 0x20000...0x3FFFF: return .unspaced
    default: return .spaced
    }
  }
}
