/// Text without its case, accents, ligatures and width, the same in every locale.
enum TextFolding {
  /// Each folds all that the one before does.
  enum Purpose {
    case sorting
    /// `й` is `и`, and `ı` is `i`.
    case matching
    /// Hangul is the keys that type it, so that a syllable which is still being put together is a prefix.
    case searching
  }

  /// Appends the folded text, which is valid UTF-8 whatever `text` is.
  static func append(_ text: Bytes, for purpose: Purpose, to output: inout [UInt8]) {
    guard text.isASCII else {
      for scalar in scalars(of: text, for: purpose) { UTF8.encode(scalar) { output.append($0) } }
      return
    }
    let start: Int = output.count
    output.append(contentsOf: text)
    output.withUnsafeMutableBufferPointer { bytes in
      for offset in start..<bytes.count { bytes[offset] = bytes[offset].lowerCased }
    }
  }

  static func fold(_ text: String, for purpose: Purpose = .matching) -> [UInt8] {
    var output: [UInt8] = []
    text.withBytes { append($0, for: purpose, to: &output) }
    return output
  }

  static func scalars(of text: Bytes, for purpose: Purpose) -> [Unicode.Scalar] {
    var output: [Unicode.Scalar] = []
    output.reserveCapacity(text.count)
    for scalar in String(decoding: text, as: UTF8.self).unicodeScalars {
      if let byte = asciiForm(of: scalar) {
        output.append(Unicode.Scalar(byte.lowerCased))
      } else if scalar == "\u{306}" && purpose == .sorting && output.last == "и" {
        output[output.count - 1] = "й"
      } else if scalar.properties.changesWhenCaseFolded && !isAccent(scalar) {
        for small in smallLetters(of: scalar) { appendPlain(small, for: purpose, to: &output) }
      } else {
        appendPlain(scalar, for: purpose, to: &output)
      }
    }
    return output
  }

  /// Of ASCII itself, its full-width forms, and spaces that only differ in width or in breaking.
  private static func asciiForm(of scalar: Unicode.Scalar) -> UInt8? {
    switch scalar.value {
    case ..<0x80: UInt8(scalar.value)
    case 0xFF01...0xFF5E: UInt8(scalar.value - 0xFEE0)
    case 0xA0, 0x2000...0x200A, 0x202F, 0x3000: .space
    default: nil
    }
  }

  private static func smallLetters(of scalar: Unicode.Scalar) -> [Unicode.Scalar] {
    scalar.properties.lowercaseMapping.unicodeScalars.flatMap { lower -> [Unicode.Scalar] in
      // Going by way of capitals makes ﬁ into fi.
      let hasOtherSpelling: Bool = lower.properties.changesWhenCaseFolded && Letters.plainForms[lower] == nil
      return hasOtherSpelling ? Array(lower.properties.uppercaseMapping.lowercased().unicodeScalars) : [lower]
    }
  }

  private static func appendPlain(_ scalar: Unicode.Scalar, for purpose: Purpose, to output: inout [Unicode.Scalar]) {
    func appendHangul(_ value: UInt32) {
      output += (purpose == .searching ? Letters.hangulKeys[value] : nil) ?? [Unicode.Scalar(value) ?? scalar]
    }
    switch scalar.value {
    case 0xAC00...0xD7A3:
      // A Hangul syllable is its two or three letters, which is how some file systems spell it.
      let (start, final): (UInt32, UInt32) = (scalar.value - 0xAC00).quotientAndRemainder(dividingBy: 28)
      for letter in [0x1100 + start / 21, 0x1161 + start % 21, 0x11A7 + final].prefix(final == 0 ? 2 : 3) {
        appendHangul(letter)
      }
    case 0x1100...0x11FF, 0x3131...0x3163: appendHangul(scalar.value)
    default:
      if let plain = Letters.plainForms[scalar] {
        output += plain
        return
      }
      if !isAccent(scalar) { output.append(purpose == .sorting ? scalar : Letters.looseForms[scalar] ?? scalar) }
    }
  }

  /// Combining accents, Hebrew and Arabic vowel points, kana's voicing marks, variation selectors and the soft hyphen. The
  /// marks of other scripts are letters in all but name.
  private static func isAccent(_ scalar: Unicode.Scalar) -> Bool {
    switch scalar.value {
    case 0xAD, 0x300...0x36F, 0x1AB0...0x1AFF, 0x1DC0...0x1DFF, 0x64B...0x65F: true
    case 0x3099, 0x309A, 0xFF9E, 0xFF9F, 0xFE00...0xFE0F: true
    case 0x591...0x5C7: scalar.properties.generalCategory == .nonspacingMark
    default: false
    }
  }
}
