/// The order of text: white space, punctuation and symbols; runs of digits, by their value; the letters of
/// ``Letters/alphabet``; and all others, by their code points. Texts that then tie are in the order of their bytes.
enum Collation {
  /// The first byte of a character's weight, which also says how many follow. The 0 ends a key. An ASCII letter has an even
  /// one from `firstLetter` on, and the letters between it and the next share the odd one behind it.
  private static let otherSymbol: UInt8 = 0x30
  private static let digits: UInt8 = 0x38
  private static let firstLetter: UInt8 = 0x40
  private static let otherLetter: UInt8 = 0xF0

  /// By ASCII code. The signs are in Unicode's default order, behind the control characters.
  private static let asciiWeights: [UInt8] = (0..<128).map { (code: UInt8) in
    let signs: [UInt8] = Array(##" _-,;:!?.'"()[]{}@*/\&#%`^+<=>|~$"##.utf8)
    return code.isLetter ? firstLetter + 2 * (code.lowerCased - 0x61) : UInt8((signs.firstIndex(of: code) ?? -1) + 2)
  }

  private static let letterWeights: [Unicode.Scalar: [UInt8]] = {
    var (weights, lead): ([Unicode.Scalar: [UInt8]], UInt8) = ([:], firstLetter)
    for (rank, letter) in Letters.alphabet.enumerated() {
      if letter.isASCII {
        lead = asciiWeights[Int(letter.value)] + 1
      } else {
        weights[letter] = [lead, UInt8(rank >> 8), UInt8(rank & 0xFF)]
      }
    }
    return weights
  }()

  /// Appends bytes that sort as the texts do, and that start no other text's.
  static func appendKey(of text: Bytes, to key: inout [UInt8]) {
    if text.isASCII {
      appendWeights(of: text, to: &key)
    } else {
      for run in TextFolding.scalars(of: text, for: .sorting).runsOfASCII {
        guard let other = run.first, !other.isASCII else {
          run.map { UInt8($0.value) }.withUnsafeBufferPointer { appendWeights(of: $0, to: &key) }
          continue
        }
        key += letterWeights[other] ?? [other.isWordPart ? otherLetter : otherSymbol] + Array(other.utf8)
      }
    }
    key.append(0)
    key.append(terminated: text)
  }

  /// What an index of names would file a text under.
  static func initial(of text: Bytes) -> String {
    guard let first = TextFolding.scalars(of: text, for: .sorting).first(where: \.isWordPart),
      first.properties.isAlphabetic
    else { return "#" }
    return String(Letters.hangulKeys[first.value]?.first ?? first).uppercased()
  }

  private static func appendWeights(of ascii: Bytes, to key: inout [UInt8]) {
    let weights: [UInt8] = asciiWeights
    var offset: Int = 0
    while offset < ascii.count {
      guard ascii[offset].isDigit else {
        key.append(weights[Int(ascii[offset])])
        offset += 1
        continue
      }
      // A number with more digits is greater.
      let run: Slice<Bytes> = ascii[offset...].prefix(while: \.isDigit)
      let figures: Slice<Bytes> = run.drop { $0 == UInt8(ascii: "0") }
      key.append(digits)
      key.append(UInt8(clamping: figures.count))
      if figures.count >= UInt8.max { withUnsafeBytes(of: figures.count.bigEndian) { key.append(contentsOf: $0) } }
      key.append(contentsOf: Bytes(rebasing: figures))
      offset = run.endIndex
    }
  }
}

extension [Unicode.Scalar] {
  /// Each run of ASCII, and each other character by itself.
  fileprivate var runsOfASCII: some Sequence<ArraySlice<Unicode.Scalar>> {
    sequence(state: self[...]) { rest in
      let run: ArraySlice<Unicode.Scalar> = rest.first?.isASCII == true ? rest.prefix(while: \.isASCII) : rest.prefix(1)
      rest = rest.dropFirst(run.count)
      return run.isEmpty ? nil : run
    }
  }
}
