/// What a character is to a search.
enum SearchRole {
  case separator
  /// Part of a word that runs to the next separator.
  case spaced
  /// The start of a word, wherever it stands.
  case unspaced
}

extension Bytes {
  /// Whether a word begins at an offset of valid UTF-8, if one is there at all; or whether the one before it has ended.
  func hasWordBoundary(at offset: Int) -> Bool {
    guard offset < count, let previous = self[..<offset].lastIndex(where: { !UTF8.isContinuation($0) }) else {
      return true
    }
    return character(at: previous).role != .spaced || character(at: offset).role != .spaced
  }

  /// The runs of letters and digits in valid UTF-8.
  var wordRanges: [Range<Int>] {
    var (words, offset): ([Range<Int>], Int) = ([], 0)
    while offset < count {
      let (role, end): (SearchRole, Int) = character(at: offset)
      if role != .separator {
        words.append((words.last?.upperBound == offset ? words.removeLast().lowerBound : offset)..<end)
      }
      offset = end
    }
    return words
  }

  /// Whether the byte at an offset is all that parts two words which people also write as one: `don't`, `Wi-Fi`, `R.E.M`.
  func joinsWords(at offset: Int) -> Bool {
    guard offset > 0, offset + 1 < count else { return false }
    let isDot: Bool = self[offset] == UInt8(ascii: ".")
    guard self[offset] == .minus || self[offset] == UInt8(ascii: "'") || isDot && !self[offset + 1].isDigit else {
      return false
    }
    let previous: Int = self[..<offset].lastIndex { !UTF8.isContinuation($0) } ?? 0
    return character(at: previous).role == .spaced && character(at: offset + 1).role == .spaced
  }

  /// The character at an offset of valid UTF-8, and the offset of the next.
  func character(at offset: Int) -> (role: SearchRole, end: Int) {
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

  var searchRole: SearchRole {
    guard isWordPart else { return !isASCII && properties.isEmoji ? .unspaced : .separator }
    switch value {
    // Thai and Lao, Myanmar, Khmer; kana and Han, in their several blocks.
    case 0xE00...0xEFF, 0x1000...0x109F, 0x1780...0x17FF: return .unspaced
    // The keys of Hangul lie among those, and it has spaces.
    case 0x3131...0x3163: return .spaced
    case 0x3000...0x9FFF, 0xF900...0xFAFF, 0xFF66...0xFF9F, 0x20000...0x3FFFF: return .unspaced
    default: return .spaced
    }
  }
}
