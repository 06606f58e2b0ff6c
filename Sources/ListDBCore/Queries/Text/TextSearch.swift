/// A search: words, each of which must start some word in some string of a value. One that punctuation ends must be whole.
///
/// A word is a run of letters and digits. In scripts that are written without spaces, and among emoji, every character
/// starts one.
///
/// An index has a value's ``SearchScope/terms(in:)``, and is asked for those that start with each of the search's ``terms``.
/// It gives every item that matches, and maybe a few more, so it only narrows down what ``matches(_:using:)`` looks at.
package struct TextSearch {
  private struct Word {
    /// Folded.
    let pattern: BytePattern
    let isWhole: Bool

    func occurs(in text: Bytes) -> Bool {
      pattern.occurs(in: text) {
        text.hasWordBoundary(at: $0) && (!isWhole || text.hasWordBoundary(at: $0 + pattern.bytes.count))
      }
    }
  }

  /// One word, or several that hyphens or apostrophes join. Those also find the same written as one.
  private struct Compound {
    var parts: [Word]
    var joined: Word?
  }

  package let scope: SearchScope
  /// From the longest on.
  private var compounds: [Compound] = []
  /// A search of only punctuation, or for one UUID or timestamp, is looked for as it is, anywhere.
  private var verbatim: [BytePattern] = []

  /// `nil` if the text is blank, or has only accents.
  package init?(_ text: String, in scope: SearchScope = .wholeValue) {
    self.scope = scope
    let folded: [UInt8] = TextFolding.fold(text, for: .searching)
    let pieces: [Substring] = String(decoding: folded, as: UTF8.self).split(whereSeparator: \.isWhitespace)
    guard !pieces.isEmpty else { return nil }
    if pieces.count > 1 || !String(pieces[0]).withBytes(\.isIDOrTime) {
      compounds = folded.withUnsafeBufferPointer(Self.compounds)
    }
    if compounds.isEmpty { verbatim = Set(pieces.map { Array($0.utf8) }).map(BytePattern.init) }
  }

  /// What to ask an index, from the longest word on. With none, it cannot help.
  package var terms: [String] {
    var terms: [UInt8] = []
    // Both forms of a compound start with its first part.
    for compound in compounds {
      compound.parts[0].pattern.bytes.withUnsafeBufferPointer { SearchScope.appendTerms(of: $0, to: &terms) }
    }
    return terms.split(separator: .space).map { String(decoding: $0, as: UTF8.self) }
  }

  package func matches(_ value: JSON) -> Bool {
    var scratch: [UInt8] = []
    return value.text.withBytes { matches(BorrowedItem(value: $0), using: &scratch) }
  }

  func matches(_ item: BorrowedItem, using scratch: inout [UInt8]) -> Bool {
    scratch.removeAll(keepingCapacity: true)
    scope.appendText(of: item, keepingAll: compounds.isEmpty, to: &scratch)
    return scratch.withUnsafeBufferPointer { text in
      verbatim.allSatisfy { $0.occurs(in: text) }
        && compounds.allSatisfy { $0.parts.allSatisfy { $0.occurs(in: text) } || $0.joined?.occurs(in: text) == true }
    }
  }

  private static func compounds(in text: Bytes) -> [Compound] {
    var (compounds, parts, seen): ([Compound], [Word], Set<[UInt8]>) = ([], [], [])
    var start: Int?
    for range in text.wordRanges {
      let next: Character? = String(decoding: text[range.upperBound...].prefix(4), as: UTF8.self).first
      parts.append(Word(pattern: BytePattern(Array(text[range])), isWhole: next?.isWhitespace == false))
      start = start ?? range.lowerBound
      guard !text.joinsWords(at: range.upperBound), let first = exchange(&start, with: nil), let last = parts.last
      else { continue }
      let joined: Word? =
        parts.count == 1 ? nil : Word(pattern: BytePattern(parts.flatMap(\.pattern.bytes)), isWhole: last.isWhole)
      let compound: Compound = .init(parts: exchange(&parts, with: []), joined: joined)
      if seen.insert(text[first..<range.upperBound] + [last.isWhole ? 1 : 0]).inserted { compounds.append(compound) }
    }
    return compounds.sorted { $0.parts[0].pattern.bytes.count > $1.parts[0].pattern.bytes.count }
  }
}
